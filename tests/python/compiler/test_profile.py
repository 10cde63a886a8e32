"""`Executable.profile`. The expected bytes and FLOPs are worked out from the shapes."""

import math

import numpy as np
import pytest

import cinn
from support.compare import assert_matches
from support.programs import compile_program
from support.samples import uniform

X = uniform("float32", [24, 40])
W = uniform("float32", [40, 16])
BIAS = uniform("float32", [40])


def profile_of(program, *arrays):
    return compile_program(program, *arrays).profile(*arrays)


@pytest.mark.parametrize(
    ("program", "arrays", "ops", "size", "flops"),
    [
        pytest.param(
            lambda b, x, bias: b.tanh(b.subtract(x, bias)),
            [X, BIAS],
            {"subtract", "tanh"},
            2 * X.nbytes + BIAS.nbytes,
            2 * X.size,
            id="broadcast_is_read_once",
        ),
        pytest.param(
            lambda b, x: b.reduce_sum(x, [1]),
            [X],
            {"reduce_sum"},
            X.nbytes + 24 * 4,
            X.size,
            id="reduction",
        ),
        pytest.param(
            lambda b, x, w: b.matmul(x, w),
            [X, W],
            {"matmul"},
            X.nbytes + W.nbytes + 24 * 16 * 4,
            2 * 24 * 40 * 16,
            id="matmul",
        ),
        pytest.param(
            lambda b, x, w: b.matmul(b.abs(x), w),
            [X, W],
            {"abs", "matmul"},
            X.nbytes + W.nbytes + 24 * 16 * 4,
            2 * 24 * 40 * 16 + X.size,
            id="computed_factor_counts_once",
        ),
        pytest.param(
            lambda b, x: b.cast(b.abs(b.slice(x, [0], [0], [3])), "float64"),
            [X.astype("int32")],
            {"abs", "cast"},
            3 * 40 * (4 + 8),
            0,
            id="part_of_an_integer_input",
        ),
        pytest.param(
            lambda b, x: b.sort(x, 1, True), [X], {"sort"}, 2 * X.nbytes, None, id="routine"
        ),
    ],
)
def test_row_counts_the_work(program, arrays, ops, size, flops):
    (row,) = profile_of(program, *arrays).rows
    assert ops <= set(row.ops)
    assert (row.bytes, row.flops) == (size, flops)
    assert math.isfinite(row.seconds)


def test_work_that_the_tasks_of_a_convolution_share_counts_once():
    x, w = uniform("float32", [1, 3, 203, 97]), uniform("float32", [16, 3, 7, 7])
    rows = profile_of(lambda b, x, w: b.conv2d(b.abs(x), w, [2, 2], [3, 3]), x, w).rows
    products, padded = 102 * 49 * w.size, 3 * 209 * 103
    assert 2 * products + x.size <= sum(row.flops for row in rows) <= 2 * products + padded


def test_rows_follow_the_kernels_and_the_executable_still_works():
    executable = compile_program(lambda b, x: b.abs(b.sort(b.negative(x), 1, True)), X)
    profile = executable.profile(x0=X)
    assert [row.ops for row in profile.rows] == [("negative",), ("sort",), ("abs",)]
    assert len(profile.rows) == executable.num_kernels
    assert_matches(*executable(X), np.abs(np.sort(-X, 1)))


@pytest.mark.host_only
def test_table_gives_rates_where_there_are_any():
    rows = [
        cinn.KernelProfile(("matmul", "relu"), seconds=2e-3, bytes=5 * 10**6, flops=2 * 10**8),
        cinn.KernelProfile(("sort",), seconds=5e-4, bytes=10**6, flops=None),
        cinn.KernelProfile(("abs",), seconds=0.0, bytes=8, flops=1),
    ]
    assert str(cinn.Profile(rows)).splitlines() == [
        "kernel   time (us)     GB/s  GFLOP/s  ops",
        "     0      2000.0      2.5    100.0  matmul, relu",
        "     1       500.0      2.0        -  sort",
        "     2         0.0        -        -  abs",
        " total      2500.0      2.4     80.0",
    ]


def test_program_without_kernels_has_no_rows():
    profile = profile_of(lambda b, x: b.abs(x), X[:0])
    assert profile.rows == ()
    assert str(profile).splitlines()[-1].split() == ["total", "0.0", "-", "-"]


def test_bad_inputs_raise_as_in_a_call():
    index = np.int64([1, 23])
    executable = compile_program(lambda b, x, i: b.gather(x, i, 0), X, index)
    with pytest.raises(TypeError, match="'x1' is missing"):
        executable.profile(X)
    with pytest.raises(ValueError, match="x0"):
        executable.profile(W, index)
    with pytest.raises(IndexError, match="gather"):
        executable.profile(X, index + 1)
    (row,) = executable.profile(X, index).rows
    assert row.bytes == index.nbytes + 2 * X[index].nbytes
