"""Work on constants is done at compile time, and weights are packed once and shared.

The data of products is small whole numbers, so sums are exact in any order.
"""

import numpy as np
import pytest

import cinn
from cinn import _core
from support.compare import EQUAL
from support.processes import status_bytes
from support.programs import check, compile_program, explain, run
from support.samples import whole_numbers

# Columns that make panels of each width, and some that no width divides.
COLUMNS = [2, 37, 64, 80, 96, 160, 320]


@pytest.mark.parametrize("columns", COLUMNS)
@pytest.mark.parametrize(("transposes", "dtype"), [(False, "float32"), (True, "float64")])
def test_a_product_with_constant_weights(columns, transposes, dtype):
    w = whole_numbers(dtype, (columns, 411) if transposes else (411, columns), seed=1)
    bias = whole_numbers(dtype, [columns], seed=2)

    def program(b, x):
        return b.relu(b.add(b.matmul(x, b.constant(w), False, transposes), b.constant(bias)))

    check(program, whole_numbers(dtype, [3, 11, 411]), tolerance=EQUAL)


W = whole_numbers("float32", [128, 192], seed=1)
PRODUCTS = {
    "on_the_left": (lambda b, x: b.matmul(b.constant(W), x), [192, 45]),
    "one_row": (lambda b, x: b.matmul(x, b.constant(W)), [1, 128]),
    "batched": (lambda b, x: b.matmul(x, b.constant(W.reshape(3, 128, 64))), [3, 7, 128]),
    "computed": (lambda b, x: b.matmul(x, b.scale(b.constant(W), 2, 1)), [9, 128]),
    "widened": (
        lambda b, x: b.matmul(x, b.cast(b.constant(W.astype("int8")), "float32")),
        [9, 128],
    ),
    "sliced": (lambda b, x: b.matmul(x, b.slice(b.constant(W), [1], [5], [133])), [9, 128]),
    "joined": (lambda b, x: b.matmul(x, b.concat([b.constant(W), b.constant(-W)], 1)), [9, 128]),
    "broadcast": (
        lambda b, x: b.matmul(x, b.broadcast_to(b.constant(W[:1]), [128, 192], [0, 1])),
        [9, 128],
    ),
    "read_twice": (
        lambda b, x: [b.matmul(x, w := b.constant(W)), b.matmul(b.abs(x), w), b.negative(w)],
        [9, 128],
    ),
    "of_two_constants": (
        lambda b, x: b.add(b.matmul(b.constant(W), b.constant(W), False, True), x),
        [128],
    ),
    "under_a_row_sum": (lambda b, x: b.reduce_sum(b.matmul(x, b.constant(W)), [1]), [77, 128]),
    "of_a_constant_image": (
        lambda b, w: b.conv2d(b.constant(W.reshape(2, 3, 64, 64)), w),
        [8, 3, 3, 3],
    ),
}


@pytest.mark.parametrize("name", PRODUCTS)
def test_other_products_with_constants(name):
    program, shape = PRODUCTS[name]
    check(program, whole_numbers("float32", shape), tolerance=EQUAL)


@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize(
    ("filters", "size", "stride", "groups"),
    [(128, 3, 1, 1), (96, 3, 2, 2), (64, 1, 2, 1), (19, 5, 1, 1), (24, 3, 1, 12)],
)
def test_a_convolution_with_constant_filters(layout, filters, size, stride, groups):
    order = (0, 1, 2, 3) if layout == "NCHW" else (0, 2, 3, 1)
    w = whole_numbers("float32", [filters, 12 // groups, size, size], seed=1).transpose(order)

    def program(b, x):
        options = {"groups": groups, "data_format": layout}
        return b.relu(b.conv2d(x, b.constant(w), [stride] * 2, [size // 2] * 2, **options))

    check(program, whole_numbers("float32", [2, 12, 13, 15]).transpose(order), tolerance=EQUAL)


def test_ops_on_constants_leave_no_kernel():
    table = whole_numbers("float32", [300, 200], seed=1)

    def program(b, x):
        return b.add(x, b.cumsum(b.reduce_sum(b.abs(b.constant(table)), [0]), 0))

    x = whole_numbers("float32", [5, 200])
    check(program, x, tolerance=EQUAL)
    executable = compile_program(program, x)
    assert [row.ops for row in executable.profile(x).rows] == [("elementwise_add",)]


@pytest.mark.host_only
def test_a_product_reads_constant_weights_without_packing_them():
    def schedule(program, *arrays):
        return explain("schedule", program, *arrays)

    x, w = whole_numbers("float32", [256, 512]), whole_numbers("float32", [1024, 512])
    assert "pack" in schedule(lambda b, x, w: b.matmul(x, w, False, True), x, w)
    assert "pack" not in schedule(lambda b, x: b.matmul(x, b.constant(w), False, True), x)


def test_one_array_recorded_twice_is_one_constant():
    nearly = W.copy()
    nearly[77, 5] += 1

    def program(b, x):
        first, second, third = (b.matmul(x, b.constant(w)) for w in (W, W.copy(), nearly))
        return b.add(b.add(first, second), third)

    x = whole_numbers("float32", [9, 128])
    check(program, x, tolerance=EQUAL)
    assert explain("primitives", program, x).count("= contract") == 2


def test_a_value_far_larger_than_its_constants_is_not_stored():
    """It would take 4 TB."""
    side = whole_numbers("float32", [2**20])

    def program(b, rows):
        table = b.multiply(b.constant(side[:, None]), b.constant(side))
        return b.gather(table, rows, 0)

    rows = np.array([3, 2**20 - 1])
    np.testing.assert_array_equal(run(program, rows)[0], np.outer(side[rows], side))


def test_a_bad_constant_index_raises_in_the_call():
    def program(b, x):
        return b.add(x, b.gather(b.constant(W[0]), b.constant([0, 192]), 0))

    x = whole_numbers("float32", [2])
    executable = compile_program(program, x)
    with pytest.raises(IndexError, match="192"):
        executable(x)


def product_with(w, rows):
    x = whole_numbers("float32", [rows, len(w)])
    executable = compile_program(lambda b, x: b.matmul(x, b.constant(w)), x)
    np.testing.assert_array_equal(executable(x)[0], x.astype("float64") @ w)
    return executable


@pytest.mark.host_only
def test_executables_share_the_packed_form_of_frozen_weights():
    w = _core._freeze(whole_numbers("float32", [4096, 4096], seed=1))
    executables = [product_with(w, 2)]
    before = status_bytes("VmRSS")
    executables += [product_with(w, rows) for rows in range(3, 15)]
    assert status_bytes("VmRSS") - before < 4 * w.nbytes


@pytest.mark.host_only
def test_weights_that_are_stored_as_panels():
    w = whole_numbers("float32", [4096, 4096], seed=1)
    width = _core._panel_width("float32", 4096, False, cinn.DefaultHostTarget())
    panels = _core._freeze(w.reshape(4096, -1, width).transpose(1, 0, 2))

    def program(b, x):
        return b.matmul(x, b.reshape(b.transpose(b.constant(panels), [1, 0, 2]), w.shape))

    x = whole_numbers("float32", [5, 4096])
    np.testing.assert_array_equal(run(program, x)[0], x.astype("float64") @ w)


def test_views_of_frozen_weights_are_told_apart():
    w = _core._freeze(whole_numbers("float32", [256, 128], seed=1))
    views = [w, w[:128], w[128:], w.reshape(128, 256), w.T, w[::-1]]
    alive = []
    for view in views:
        alive.append(product_with(view, 4))


def test_a_frozen_array_is_a_copy_that_cannot_be_written():
    source = np.arange(6, dtype=">f4").reshape(2, 3).T
    frozen = _core._freeze(source)
    source[:] = 0
    np.testing.assert_array_equal(frozen, [[0, 3], [1, 4], [2, 5]])
    with pytest.raises(ValueError, match="WRITEABLE"):
        frozen.flags.writeable = True
