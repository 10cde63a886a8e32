"""`delete_dropout_op_pass`, and training dropout under lists of passes."""

import numpy as np
import pytest

import cinn
from cinn.frontend import get_default_graph_pass, get_default_program_pass
from passes.rewriting import FUSION, UNFUSED, Recorded, assert_all_match
from support.bits import assert_same_bits
from support.dtypes import FLOATS
from support.programs import evaluate
from support.samples import hard_values, special_values, uniform

PASS = ["delete_dropout_op_pass"]
DEFAULT = get_default_program_pass() + get_default_graph_pass()
UP, DOWN = "upscale_in_train", "downgrade_in_infer"
SPELLINGS = {
    "dropout": lambda b, x, p, mode: b.dropout(x, p, mode, is_test=True)[0],
    "dropout_infer": lambda b, x, p, mode: b.dropout_infer(x, p, mode),
}


@pytest.fixture(params=SPELLINGS)
def infer(request):
    return SPELLINGS[request.param]


def ops_left(program, x=None, passes=PASS):
    """Also checks that no bit of a result has changed."""
    recorded = Recorded(program, special_values("float32") if x is None else x)
    before = recorded.run([])
    recorded.apply(passes)
    assert_same_bits(recorded.run([]), before)
    return recorded.ops()


@pytest.mark.parametrize(("mode", "left"), [(UP, []), (DOWN, ["scale"])])
def test_several_consumers(infer, mode, left):
    def program(b, x):
        dropped = infer(b, b.abs(x), 0.1, mode)
        return [b.relu(dropped), b.relu6(dropped), b.add(dropped, dropped)]

    assert ops_left(program) == ["abs", *left, "relu", "relu6", "elementwise_add"]


@pytest.mark.parametrize("dtype", FLOATS)
def test_scale_rounds_alike_and_keeps_the_sign_of_zero(infer, dtype):
    def program(b, x):
        return [infer(b, x, p, DOWN) for p in (0, 0.35, 1)]

    assert ops_left(program, hard_values(dtype)) == ["scale"] * 3


def test_chain(infer):
    def program(b, x):
        for mode in [UP, DOWN, UP, UP, DOWN, UP]:
            x = infer(b, x, 0.3, mode)
        return x

    assert ops_left(program) == ["scale", "scale"]


def test_fetched_result(infer):
    def with_its_operand(b, x):
        operand = b.abs(x)
        return [operand, infer(b, operand, 0.5, UP)]

    assert ops_left(lambda b, x: infer(b, b.abs(x), 0.5, UP)) == ["abs"]
    assert ops_left(lambda b, x: infer(b, x, 0.5, UP)) == ["identity"]
    assert ops_left(with_its_operand) == ["abs", "identity"]


@pytest.mark.parametrize("passes", [PASS, DEFAULT], ids=["alone", "default"])
@pytest.mark.parametrize("mode", [UP, DOWN])
def test_training_and_a_used_mask_stay(mode, passes):
    def program(b, x):
        trained, _ = b.dropout(x, 0.5, mode, seed=1)
        out, read = b.dropout(x, 0.5, mode, is_test=True)
        return [trained, out, b.cast(read, "int32"), *b.dropout(x, 0.5, mode, is_test=True)]

    assert ops_left(program, passes=passes) == ["dropout", "dropout", "cast", "dropout"]


def test_default_pipeline_removes_a_dropout_whose_mask_only_dead_code_reads():
    def program(b, x):
        out, mask = b.dropout(x, 0.5, DOWN, is_test=True)
        b.cast(mask, "int32")
        return out

    assert ops_left(program, passes=[]) == ["scale"]


def training(seed):
    def program(b, x):
        inferred, _ = b.dropout(x, 0.5, UP, is_test=True)
        first, mask = b.dropout(inferred, 0.25, UP, seed=seed)
        second, _ = b.dropout(b.negative(first), 0.25, DOWN, seed=seed)
        return [first, mask, second, b.uniform_random([9], 0, 1, seed)]

    return program


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("passes", [UNFUSED, PASS, FUSION, DEFAULT], ids=lambda names: names[-1])
def test_a_seed_gives_one_mask_under_any_list(passes, dtype):
    x = uniform(dtype, [7, 19])
    assert_all_match(Recorded(training(6), x).run(passes), evaluate(training(6), x))


def test_the_global_seed_gives_one_mask_under_any_list():
    def draw(passes):
        cinn.runtime.seed(5)
        return recorded.run(passes)

    recorded = Recorded(training(0), uniform("float32", [7, 19]))
    try:
        fused = draw([])
        assert_all_match(draw(DEFAULT), fused)
        assert_all_match(draw(UNFUSED), fused)
        assert not np.array_equal(recorded.run(UNFUSED)[1], fused[1])
    finally:
        cinn.runtime.clear_seed()


@pytest.mark.parametrize(("passes", "groups"), [(UNFUSED, 3), (FUSION, 1), ([], 1)])
def test_groups(passes, groups):
    def program(b, x):
        out, mask = b.dropout(b.exp(x), 0.1, UP)
        return [b.add(out, x), mask]

    assert Recorded(program, uniform("float32", [32, 64])).apply(passes) == groups
