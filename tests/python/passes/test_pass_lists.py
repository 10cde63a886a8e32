"""What holds for every list of passes."""

import numpy as np
import pytest

import cinn
from cinn import _core
from cinn.frontend import (
    NetBuilder,
    get_default_graph_pass,
    get_default_opfusion_pass,
    get_default_program_pass,
)
from passes.rewriting import FUSION, UNFUSED, Recorded, assert_all_match, target
from support.compare import Tolerance
from support.dlpack import CUDA
from support.gpu_peer import GpuPeer
from support.programs import evaluate
from support.samples import iota, uniform

WITHOUT_EFFECT = [
    *("ExpandZeroDim", "GemmRewriter", "BuildNonFusedGroupsPass"),
    *("TransToCustomCallPass", "ConstantFolding", "CommonSubexpressionEliminationPass"),
    *("DCE", "InferShape", "ConstPropagate"),
    *("AlterLayout", "OpFusion", "DenseMergePass"),
    *("DotMerger", "ReduceSplit", "SingleGroupOptimizePass"),
    *("CheckFusionAccuracyPass",),
]
DEFAULT = get_default_program_pass() + get_default_graph_pass()


def mixed(b, x, bias, scalar):
    product = b.matmul(b.scale(b.transpose(x, [1, 0]), 0.5), b.identity(x))
    hidden = b.relu(b.add(b.transpose(product, [1, 0]), bias))
    two = b.reshape(b.fill_constant([16], 2, dtype="float32"), [4, 4])
    return b.softmax(b.divide(hidden, two)), hidden, b.exp(b.identity(scalar)), x, hidden


ARRAYS = uniform("float32", [3, 4], 0, 1), uniform("float32", [4], 0, 1), uniform("float32", [])


@pytest.mark.parametrize(
    "passes",
    [[], DEFAULT, DEFAULT[::-1] * 2, *([name] for name in sorted(set(DEFAULT)))],
    ids=lambda passes: passes[0] if len(passes) == 1 else f"{len(passes)}_passes",
)
def test_every_list_gives_the_same_results(passes):
    expected = evaluate(mixed, *ARRAYS)
    recorded = Recorded(mixed, *ARRAYS)
    listing = str(recorded.program)
    assert_all_match(recorded.run(passes), expected, Tolerance(1e-5))
    assert str(recorded.program) == listing
    recorded.apply(passes)
    assert_all_match(recorded.run(UNFUSED), expected, Tolerance(1e-5))


@pytest.mark.host_only
@pytest.mark.parametrize("name", WITHOUT_EFFECT)
def test_accepted_name_changes_nothing(name):
    recorded = Recorded(mixed, *ARRAYS)
    listing, size = str(recorded.program), recorded.program.size()
    assert recorded.apply([name]) == size
    assert str(recorded.program) == listing


def test_empty_list_is_the_default_lists():
    by_default, by_name = Recorded(mixed, *ARRAYS), Recorded(mixed, *ARRAYS)
    assert by_default.apply([]) == by_name.apply(DEFAULT)
    assert by_default.ops() == by_name.ops()
    assert get_default_opfusion_pass() == FUSION == DEFAULT[-2:]


def test_program_passes_run_in_the_order_given():
    def program(b, x):
        return b.negative(b.transpose(b.identity(b.transpose(x, [1, 0])), [1, 0]))

    passes = ["RemoveIdentity", "TransposeCollapsing"]
    assert Recorded(program, iota(2, 3)).apply(passes) == 1
    assert Recorded(program, iota(2, 3)).apply(passes[::-1]) == 3


def test_list_without_fusion_compiles_each_instruction_alone():
    recorded = Recorded(lambda b, x: b.scale(b.scale(b.scale(x, 8191), 8209), 8219), iota(3))
    before = _core._compilation_count()
    recorded.run(UNFUSED)
    assert _core._compilation_count() - before == 3
    recorded.run(FUSION)
    assert _core._compilation_count() - before == 4


@pytest.mark.parametrize("axis", [0, 1])
def test_unfused_sum_has_the_same_bits_with_and_without_auto_cast(axis):
    recorded = Recorded(lambda b, x: b.reduce_sum(x, [axis]), uniform("float16", [300, 1000]))
    assert_all_match(recorded.run(["AutoCast"]), recorded.run(UNFUSED))


@pytest.mark.emulator
def test_unfused_results_stay_on_the_gpu_if_an_input_is_there():
    def program(b, x):
        two = b.fill_constant([3], 2, dtype="float32")
        return b.negative(b.multiply(x, two)), two, x

    peer, recorded = GpuPeer(), Recorded(program, iota(3))
    arguments = recorded.inputs, [peer.tensor(iota(3))], recorded.outputs
    tensors = recorded.program.build_and_get_output(target(), *arguments, UNFUSED)
    assert [tensor.__dlpack_device__() for tensor in tensors] == [(CUDA, 0)] * 3
    assert [tensor.numpy().tolist() for tensor in tensors] == [[0, -2, -4], [2, 2, 2], [0, 1, 2]]
    peer.wait()


def test_unfused_results_share_no_memory():
    recorded = Recorded(lambda b, x: [x, *[b.negative(x)] * 2], iota(3))
    arguments = recorded.inputs, recorded.arrays, recorded.outputs
    tensors = recorded.program.build_and_get_output(target(), *arguments, UNFUSED)
    for tensor in tensors[:2]:
        tensor.from_numpy(np.float32([7, 7, 7]), target())
    assert tensors[2].numpy().tolist() == [0, -1, -2]
    assert recorded.arrays[0].tolist() == [0, 1, 2]


def test_unfused_run_needs_only_the_inputs_that_its_results_do():
    builder = NetBuilder()
    x, y = (builder.create_input("float32", [3], name) for name in "xy")
    minus_x, minus_y = -x, -y
    run = builder.build().build_and_get_output
    assert run(target(), [x], [iota(3)], [minus_x], UNFUSED)[0].numpy().tolist() == [0, -1, -2]
    with pytest.raises(ValueError, match="need input 'y'"):
        run(target(), [x], [iota(3)], [minus_y], UNFUSED)


def test_random_ops_stay_apart_and_draw_the_same_under_any_list():
    def draw(passes):
        cinn.runtime.seed(5)
        return recorded.run(passes)

    recorded = Recorded(lambda b: [b.uniform_random([64]) for _ in range(2)])
    try:
        first, second = draw([])
        assert not np.array_equal(first, second)
        assert_all_match(draw(DEFAULT), [first, second])
        assert_all_match(draw(UNFUSED), [first, second])
    finally:
        cinn.runtime.clear_seed()


def test_no_fetch_ids_means_the_results_that_nothing_reads():
    recorded = Recorded(lambda b, x: [b.identity(b.abs(x)), b.negative(x)], iota(3))
    assert (
        recorded.program.apply_pass(set(), target(), ["RemoveIdentity", "DeadCodeEliminate"]) == 2
    )
    assert [result.tolist() for result in recorded.run([])] == [[0, 1, 2], [0, -1, -2]]


def test_new_variables_take_no_id_of_the_program():
    builder = NetBuilder()
    out = builder.exp(builder.create_input("float16", [2], "var_0"))
    program = builder.build()
    cinn.reset_name_id()
    program.apply_pass({str(out)}, target(), ["AutoCast"])
    ids = [program[i].get_outputs()[0].id() for i in range(3)]
    assert len({"var_0", *ids}) == 4
    assert ids[-1] == out.id()


def test_mistakes_are_named_and_change_nothing():
    recorded = Recorded(mixed, *ARRAYS)
    listing = str(recorded.program)
    with pytest.raises(ValueError, match=r"unknown pass 'Decompose'.*Decomposer"):
        recorded.apply(["RemoveIdentity", "Decompose"])
    with pytest.raises(ValueError, match="unknown pass 'Decompose'"):
        recorded.run(["Decompose"])
    with pytest.raises(ValueError, match="'fetch_ids' holds 'absent'"):
        recorded.program.apply_pass({"absent"}, target(), ["RemoveIdentity"])
    with pytest.raises(TypeError):
        recorded.program.apply_pass("x0", target(), ["RemoveIdentity"])
    assert str(recorded.program) == listing


@pytest.mark.host_only
def test_long_program_is_rewritten_without_recursion():
    def program(b, x):
        for _ in range(5000):
            x = b.cast(b.cast(b.identity(b.transpose(x, [1, 0])), "float64"), "float32")
        return b.negative(x)

    recorded = Recorded(program, iota(2, 3))
    assert recorded.apply([]) == 1
    assert recorded.ops() == ["negative"]
