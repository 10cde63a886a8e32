"""Indexing ops share kernels with their neighbours, and move whole vectors."""

import re

import numpy as np
import pytest

from support.compare import rounding_tolerance
from support.programs import check, compile_program, explain
from support.samples import uniform, whole_numbers

IMAGE_BORDER = [0, 0, 0, 0, 1, 1, 1, 1]


def floats(*shapes):
    return [uniform("float32", shape, 0.5, 1, seed) for seed, shape in enumerate(shapes)]


def ids(*shape):
    return whole_numbers("int32", shape, 0, 49)


def rotary(b, x, cos, sin):
    first, second = b.split(x, [2], -1)
    turned = b.concat([b.negative(second), first], -1)
    return b.add(b.multiply(turned, sin), b.multiply(x, cos))


ONE_KERNEL = {
    "gather_with_epilogue": (
        lambda b, x, bias, i: b.relu(b.add(b.gather(x, i), bias)),
        [*floats([50, 96], [96]), ids(300)],
    ),
    "embedding_bag": (
        lambda b, x, i: b.reduce_sum(b.lookup_table(x, i, 3), [1]),
        [*floats([50, 96]), ids(40, 9, 1)],
    ),
    "sum_of_gathered_columns": (
        lambda b, x, i: b.reduce_sum(b.gather(x, i, 1), [1]),
        [*floats([300, 50]), ids(70)],
    ),
    "softmax_of_embeddings": (
        lambda b, x, i: b.softmax(b.gather(x, i)),
        [*floats([50, 96]), ids(300)],
    ),
    "table_under_a_cast_and_views": (
        lambda b, x, i: b.gather(
            b.reshape(b.transpose(b.cast(b.reverse(x, [1]), "float32"), [1, 0, 2]), [50, 24]), i
        ),
        [uniform("float16", [5, 10, 24]), ids(300)],
    ),
    "few_rows_of_a_costly_table": (
        lambda b, x, i: b.gather(b.exp(x), i),
        [*floats([50, 96]), ids(7)],
    ),
    "indices_from_a_gather": (
        lambda b, x, i, j: b.gather(x, b.gather(i, j)),
        [*floats([50, 96]), ids(50), ids(20)],
    ),
    "gather_of_a_concat": (
        lambda b, x, y, i: b.gather(b.concat([x, y]), i),
        [*floats([20, 96], [30, 96]), ids(40)],
    ),
    "concat_between_maps": (
        lambda b, x, y: b.relu(b.concat([b.exp(x), y], 1)),
        floats([70, 100], [70, 37]),
    ),
    "sum_along_a_concat": (
        lambda b, x, y: b.reduce_sum(b.concat([x, y], 1), [1]),
        floats([70, 100], [70, 37]),
    ),
    "sum_across_a_concat": (
        lambda b, x, y: b.reduce_sum(b.concat([x, y], 1), [0]),
        floats([70, 100], [70, 37]),
    ),
    "concat_of_reductions": (
        lambda b, x: b.concat([b.reduce_max(x, [1], True), b.reduce_sum(x, [1], True)], 1),
        floats([70, 100]),
    ),
    "rotary": (rotary, floats([4, 30, 64], [30, 64], [30, 64])),
    "pad_between_maps": (
        lambda b, x: b.sqrt(b.pad(b.exp(x), IMAGE_BORDER, 4)),
        floats([2, 3, 30, 56]),
    ),
    "assignment_between_maps": (
        lambda b, x, y: b.sqrt(b.slice_assign(b.exp(x), b.exp(y), [1], [9], [46])),
        floats([70, 100], [70, 37]),
    ),
    "repeat_between_maps": (lambda b, x: b.sqrt(b.repeat(b.abs(x), 3, 1)), floats([70, 100])),
}


@pytest.mark.parametrize("name", ONE_KERNEL)
def test_one_kernel_and_no_workspace(name):
    program, arrays = ONE_KERNEL[name]
    executable = compile_program(program, *arrays)
    assert (executable.num_kernels, executable.workspace_bytes) == (1, 0)
    check(program, *arrays, tolerance=rounding_tolerance("float32", cancels=True))


def test_a_costly_table_that_is_read_many_times_is_stored():
    def program(b, x, i):
        return b.gather(b.exp(x), i)

    arrays = *floats([50, 96]), ids(300)
    assert compile_program(program, *arrays).num_kernels == 2
    assert "read at positions that depend on data" in explain("kernels", program, *arrays)
    check(program, *arrays, tolerance=rounding_tolerance("float32"))


@pytest.mark.parametrize("count", [3, 30])
def test_a_slice_within_one_piece_needs_no_other(count):
    def program(b, x, y):
        whole = b.concat([b.exp(x)] * (count - 2) + [y, b.exp(x)], 1)
        return b.slice(b.pad(whole, [0, 0, 0, 5]), [1], [-24], [-16])

    arrays = floats([4, 10], [4, 12])
    assert not re.search(r"= (exp|concat|overlay)", explain("primitives", program, *arrays))
    check(program, *arrays)


def test_the_producers_of_many_pieces_write_into_the_result():
    def program(b, *xs):
        return b.concat([b.negative(x) for x in xs], 1)

    arrays = floats(*[[3, 5 + i % 3] for i in range(20)])
    assert compile_program(program, *arrays).workspace_bytes == 0
    check(program, *arrays)


@pytest.mark.host_only
def test_concat_of_a_thousand_inputs():
    check(lambda b, *xs: b.concat(list(xs), 0), *floats(*[[2, 24]] * 1000))


def window_maximum(b, x):
    """Over 3x3 cells of the padded image."""
    padded = b.pad(x, IMAGE_BORDER)
    result = x
    for i, j in np.ndindex(3, 3):
        result = b.max(result, b.slice(padded, [2, 3], [i, j], [i + 30, j + 56]))
    return result


CONTIGUOUS = {
    **{
        name: ONE_KERNEL[name]
        for name in (
            "gather_with_epilogue",
            "embedding_bag",
            "concat_between_maps",
            "sum_along_a_concat",
            "sum_across_a_concat",
            "rotary",
            "pad_between_maps",
            "assignment_between_maps",
        )
    },
    "narrow_concat": (lambda b, x, y: b.concat([x, y], 1), floats([5000, 3], [5000, 1])),
    "long_concat": (lambda b, x, y: b.concat([x, y]), floats([50_001], [30_007])),
    "doubled_image": (lambda b, x: b.resize(x, [60, 112], "bicubic"), floats([2, 3, 30, 56])),
    "windows_of_a_pad": (window_maximum, floats([2, 3, 30, 56])),
}


@pytest.mark.host_only
@pytest.mark.parametrize("name", CONTIGUOUS)
def test_the_host_reads_consecutive_lanes(name):
    program, arrays = CONTIGUOUS[name]
    loads = re.findall(
        r"float32x\d+ = (?:in|out|tile)\d+\[(.*?)\]", explain("ir", program, *arrays)
    )
    assert loads
    for offset in loads:
        assert re.search(r"(^| \+ )lane( [+-] |$)", offset), offset
        assert offset.count("lane") == 1, offset
    assert not re.search(r"int64x\d+ = in", explain("ir", program, *arrays))
    check(program, *arrays, tolerance=rounding_tolerance("float32", cancels=True))


@pytest.mark.cuda
@pytest.mark.parametrize("name", ["gather_with_epilogue", "rotary"])
def test_a_gpu_reads_128_bits_at_a_time(name):
    program, arrays = ONE_KERNEL[name]
    source = explain("cuda", program, *arrays)
    assert "const Pack<float, 4>" in source
    assert not re.search(r"const float v\w+ = b\d+\[", source)
