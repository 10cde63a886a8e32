"""The tiles and splits of a matrix product that only large shapes get, and what fuses with it."""

import numpy as np
import pytest

from support.compare import EQUAL
from support.convolutions import Convolution
from support.emulator import is_emulated
from support.programs import check, explain
from support.samples import whole_numbers

pytestmark = pytest.mark.cuda


def check_with_schedule(wanted, program, *arrays):
    """Another device may choose another schedule, but the emulator always has an H100's sizes."""
    if is_emulated():
        schedule = explain("schedule", program, *arrays)
        assert all(text in schedule for text in wanted), schedule
    check(program, *arrays, tolerance=EQUAL)


# The dtype, the batch, rows, columns and terms, and whether each operand is transposed.
TILES = {
    "128 by 128": ("float32", 132, 124, 124, 20, False, False),
    "64 by 128": ("bfloat16", 132, 60, 124, 24, False, True),
    "128 by 64": ("float64", 132, 123, 61, 19, True, False),
    "64 by 32": ("float32", 33, 187, 27, 21, True, True),
    "16 by 128": ("float32", 132, 14, 252, 20, True, False),
    "128 by 8": ("float32", 66, 188, 5, 20, False, False),
}


@pytest.mark.parametrize("tile", TILES)
def test_ragged_tiles_with_an_epilogue(tile):
    dtype, batch, m, n, k, transpose_x, transpose_y = TILES[tile]
    x = whole_numbers(dtype, [batch, k, m] if transpose_x else [batch, m, k], seed=1)
    y = whole_numbers(dtype, [batch, n, k] if transpose_y else [batch, k, n], seed=2)
    x[0, -1, -1] = y[1, -1, -1] = np.inf

    def layer(b, x, y, bias):
        return b.add(b.matmul(x, y, transpose_x, transpose_y), bias)

    check_with_schedule([f"tile of {tile} "], layer, x, y, whole_numbers(dtype, [n]))


@pytest.mark.parametrize("terms", [5001, 5002, 5004])
def test_the_short_last_piece_of_a_split(terms):
    x, y = whole_numbers("float32", [12, terms]), whole_numbers("float32", [16, terms], seed=1)
    x[0, -1] = y[0, -1] = np.inf
    check_with_schedule(
        ["tile of", "min(", "kernel 1"], lambda b, x, y: b.matmul(x, y, transpose_y=True), x, y
    )


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
def test_a_split_of_an_inner_axis_of_the_terms(layout):
    case = Convolution([3, 4, 103, 10], [8, 4, 3, 3])
    arrays = case.arrays(layout)
    program = case.program(arrays, layout, ["backward_filter"])
    check_with_schedule(["tile of", "min(", "kernel 1"], program, *arrays)


REFUSALS = {
    "need results of a matrix product that other threads hold": (
        lambda b, x, y: b.softmax(b.matmul(x, y))
    ),
    "need the registers of two matrix products": (
        lambda b, x, y: b.add(b.matmul(x, y), b.matmul(y, x))
    ),
    "repeat earlier work for each tile of a matrix product": (
        lambda b, x, y: b.matmul(b.softmax(x), y)
    ),
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_a_refused_merge_says_why(reason):
    square = np.zeros([512, 512], "float32")
    assert reason in explain("kernels", REFUSALS[reason], square, square)


def test_neighbouring_threads_follow_a_transposed_result():
    def program(b, x, y):
        return b.transpose(b.relu(b.matmul(x, y)), [1, 0])

    x, y = np.zeros([2048, 64], "float32"), np.zeros([64, 2047], "float32")
    schedule = explain("schedule", program, x, y)
    assert "stored 4 at a time" in schedule
    assert "kernel 1" not in schedule
