"""Prints the peak memory of one op on 2 * 10^8 elements, over its inputs plus its outputs."""

import sys

import numpy as np

from support.processes import status_bytes
from support.programs import as_list, compile_program, evaluate

ROWS, COLUMNS = 20_000, 10_000

# Each program works row by row, so a few rows of the inputs give those of the results. Its inputs
# are given by their dtypes and their widths.
PROGRAMS = {
    "relu": (lambda b, x: b.relu(x), [("int8", COLUMNS)]),
    "select": (lambda b, *xs: b.select(*xs), [("bool", COLUMNS), *[("int8", COLUMNS)] * 2]),
    "split": (lambda b, x: b.split(x, [3001, -1, 7], 1), [("int8", COLUMNS)]),
    "repeat": (lambda b, x: b.repeat(x, 2, 1), [("int8", COLUMNS)]),
    "concat": (lambda b, x, y: b.concat([x, y], 1), [("int8", COLUMNS), ("int8", 3001)]),
    "slice_assign": (
        lambda b, x, y: b.slice_assign(x, y, [1], [3], [6004], [2]),
        [("int8", COLUMNS), ("int8", 3001)],
    ),
    "pad": (lambda b, x: b.pad(x, [0, 0, 1, 2], 1), [("bool", COLUMNS)]),
}


def filled(dtype, width, seed):
    """Repeats a block of rows in place, so that no temporary raises the peak."""
    block = np.random.default_rng(seed).integers(-1 if dtype == "int8" else 0, 2, [25, width])
    array = np.empty([ROWS, width], dtype)
    array.reshape(-1, *block.shape)[:] = block.astype(dtype)
    return array


def main(name):
    program, inputs = PROGRAMS[name]
    before = status_bytes("VmRSS")
    arrays = [filled(dtype, width, seed) for seed, (dtype, width) in enumerate(inputs)]
    results = as_list(compile_program(program, *arrays)(*arrays))
    peak = status_bytes("VmHWM") - before

    rows = np.s_[ROWS - 1 :: -997]
    for actual, expected in zip(
        results, evaluate(program, *(x[rows] for x in arrays)), strict=True
    ):
        np.testing.assert_array_equal(actual[rows], expected)
    print(peak / sum(array.nbytes for array in arrays + results))


if __name__ == "__main__":
    main(sys.argv[1])
