"""The count after fusion. It needs no GPU, so each test asks for both targets."""

import numpy as np
import pytest

from cinn import _core
from cinn.common import DefaultHostTarget, DefaultNVGPUTarget
from passes.rewriting import FUSION, Recorded

pytestmark = pytest.mark.host_only

SHAPES = [(1, 1, 1), (4, 5, 20), (3, 0, 7), (1000, 3, 2), (2, 4096, 4096)]
AXES = [[], [0], [1], [2], [0, 2]]


def groups(program, *shapes, passes=("AutoCast", "Decomposer", *FUSION)):
    arrays = [np.broadcast_to(np.float32(0), shape) for shape in shapes]
    compilations = _core._compilation_count()
    on_host, on_gpu = (
        Recorded(program, *arrays).apply(passes, on=target)
        for target in (DefaultHostTarget(), DefaultNVGPUTarget())
    )
    assert _core._compilation_count() == compilations
    assert on_host == on_gpu
    return on_host


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("axes", AXES)
def test_reduction_and_the_elementwise_ops_around_it_are_one_group(shape, axes):
    def program(b, x, row):
        costly = b.broadcast_to(b.tanh(b.exp(row)), shape, [2])
        ones = b.fill_constant(shape, 1, dtype="float32")
        chosen = b.select(b.less_than(x, costly), b.gelu(x), ones)
        return chosen, b.cast(b.relu(b.reduce_sum(chosen, axes)), "float16")

    assert groups(program, shape, shape[2:]) == 1


def test_long_chain_into_a_reduction_is_one_group():
    def program(b, x):
        for _ in range(300):
            x = b.tanh(x)
        return b.reduce_max(x, [1])

    assert groups(program, [64, 64]) == 1


@pytest.mark.parametrize(
    ("out_shape", "fetches", "expected"),
    [
        ([8, 12, 16], "before", 2),
        ([8, 12, 16], "after", 1),
        ([8, 12, 16], "", 1),
        ([8, 1, 16], "before", 1),
    ],
)
def test_value_fetched_before_an_enlarging_broadcast_adds_a_group(out_shape, fetches, expected):
    def program(b, x):
        before = b.cast(x, "float16")
        after = b.broadcast_to(before, out_shape, [0, 1, 2])
        extra = {"before": [before], "after": [after], "": []}[fetches]
        return [*extra, b.reduce_max(b.cast(after, "float32"), [2])]

    assert groups(program, [8, 1, 16]) == expected


def test_implicit_broadcast_counts_as_one_too():
    def program(b, x, row):
        before = b.exp(row)
        return before, b.reduce_sum(b.multiply(x, b.negative(before)), [1])

    assert groups(program, [8, 16], [16]) == 2


def test_unrelated_reductions_are_groups_of_their_own():
    def program(b, x, y):
        return b.reduce_sum(b.relu(x), [0]), b.reduce_sum(b.relu(y), [1])

    assert groups(program, [8, 16], [5, 7], passes=[]) == 2


def test_other_programs_count_the_compiler_s_kernels():
    def both_ways(b, x):
        return b.reduce_sum(b.subtract(x, b.reduce_max(x, [0], True)), [1])

    assert groups(lambda b, x: b.softmax(x), [512, 512]) == 1
    assert groups(both_ways, [512, 512]) == 2
    assert groups(lambda b, x: b.matmul(b.matmul(x, x), x), [512, 512]) == 2


@pytest.mark.parametrize(
    ("passes", "expected"),
    [([], 1), (["OpFusionPass"], 1), (["FusionMergePass"], 1), (["OpFusion"], 4)],
)
def test_without_fusion_every_instruction_is_a_group(passes, expected):
    def program(b, x):
        return b.exp(b.broadcast_to(b.reshape(b.identity(x), [2, 3]), [4, 2, 3]))

    assert groups(program, [6], passes=passes) == expected
