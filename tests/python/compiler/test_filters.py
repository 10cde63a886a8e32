"""Sizes that lead the host's schedule of depthwise convolutions to each of its parts.

The data is small whole numbers, so sums are exact in any order and one stray element shows.
"""

import re

import numpy as np
import pytest

import cinn
from compiler.test_host_contractions import whole_numbers
from support.compare import EQUAL
from support.processes import run_python
from support.processors import OLDER_LEVELS
from support.programs import check, explain, record

pytestmark = pytest.mark.host_only

# The input's shape in NCHW, the filters' sides, and options.
FILTERS = {
    "narrower_than_a_vector": ([3, 41, 7, 7], [7, 7], {"paddings": [3, 3]}),
    "uneven_tiles": ([2, 19, 23, 29], [5, 3], {"paddings": [2, 1]}),
    "uneven_boxes": ([1, 83, 67, 45], [3, 3], {"paddings": [1, 1]}),
    "unpadded": ([2, 37, 61, 75], [3, 4], {}),
    "strided": ([2, 35, 45, 38], [5, 5], {"paddings": [2, 2], "strides": [2, 2]}),
    "dilated": ([2, 20, 33, 27], [3, 3], {"paddings": [2, 3], "dilations": [2, 3]}),
    "uneven_taps": ([1, 3, 40, 51], [11, 13], {"paddings": [5, 6]}),
    "one_row": ([3, 24, 1, 301], [1, 31], {"paddings": [0, 15]}),
    "one_image": ([1, 1, 203, 311], [3, 3], {"paddings": [1, 1]}),
}

each_layout = pytest.mark.parametrize("layout", ["NCHW", "NHWC"])


def depthwise(name, layout, dtype="float32"):
    """A program with a producer and a consumer, and its inputs."""
    shape, sides, options = FILTERS[name]
    order = (0, 1, 2, 3) if layout == "NCHW" else (0, 2, 3, 1)
    x = whole_numbers(shape, dtype).transpose(order).copy()
    w = whole_numbers([shape[1], 1, *sides], dtype, seed=1).transpose(order).copy()

    def program(b, x, w):
        return b.relu(b.conv2d(b.abs(x), w, groups=shape[1], data_format=layout, **options))

    return program, x, w


@each_layout
@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16"])
def test_results(name, layout, dtype):
    check(*depthwise(name, layout, dtype), tolerance=EQUAL)


@pytest.mark.parametrize("level", OLDER_LEVELS)
def test_results_on_older_instruction_sets(level):
    script = (
        "from compiler.test_filters import EQUAL, FILTERS, check, depthwise\n"
        "for name in FILTERS:\n"
        "    for layout in ('NCHW', 'NHWC'):\n"
        "        check(*depthwise(name, layout), tolerance=EQUAL)\n"
    )
    process = run_python("-c", script, CINN_CPU=level)
    assert process.returncode == 0, process.stdout


@each_layout
@pytest.mark.parametrize("name", FILTERS)
def test_sums_stay_in_register_tiles(name, layout):
    assert re.search(r"stage \d+: filter", explain("schedule", *depthwise(name, layout)))


@each_layout
def test_tasks_pad_what_they_read(layout):
    program, x, w = depthwise("uneven_boxes", layout)
    built, signature = record(program, x, w)
    assert cinn.compile(built, **signature).workspace_bytes < x.nbytes / 4


def test_an_infinite_weight_meets_the_padding():
    program, x, w = depthwise("uneven_tiles", "NHWC")
    w[3, 0, 0, 0] = np.inf
    check(program, x, w, tolerance=EQUAL)


@pytest.mark.parametrize("channels", [4, 37])
@pytest.mark.parametrize("stride", [1, 2])
def test_depthwise_filters_are_read_along_the_channels(channels, stride):
    def program(b, x, w):
        return b.conv2d(x, w, [stride, stride], [1, 2], groups=channels, data_format="NHWC")

    x, w = whole_numbers([2, 19, 13, channels]), whole_numbers([channels, 3, 5, 1], seed=1)
    check(program, x, w, tolerance=EQUAL)
    convolution = explain("kernels", program, x, w).rpartition("stage")[2]
    assert "reduce by add" in convolution
    assert not re.search(r"\b15\*i", convolution), "neighbouring channels are a whole filter apart"


def test_a_sum_over_few_channels_follows():
    def program(b, x, w):
        return b.reduce_sum(b.abs(b.conv2d(x, w, paddings=[1, 1], groups=3)), [1])

    x, w = whole_numbers([1, 3, 203, 311]), whole_numbers([3, 1, 3, 3], seed=1)
    check(program, x, w, tolerance=EQUAL)
    assert not re.search(r"where mask.* = v", explain("ir", program, x, w))
