import gc

import numpy as np
import pytest

from cinn import _core
from cinn.framework import Scope, Tensor
from cinn.frontend import NetBuilder

IOTA = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture
def negate(builder, x, host):
    """Runs -x through build_and_get_output."""
    out = builder.negative(x)
    program = builder.build()
    return lambda *feeds, **keywords: program.build_and_get_output(
        host, [x], feeds, [out], **keywords
    )[0]


def test_tensors_come_in_the_order_of_the_fetch_list(builder, x, y, host):
    doubled = x + x
    total = builder.reduce_sum(doubled, [1])
    tensors = builder.build().build_and_get_output(
        target=host, feed_list=[y, x], feed_datas=[-IOTA, IOTA], fetch_list=[total, x, doubled]
    )
    assert [type(tensor) for tensor in tensors] == [Tensor] * 3
    assert [tensor.shape() for tensor in tensors] == [[2], [2, 3], [2, 3]]
    for tensor, expected in zip(tensors, [np.float32([6, 24]), IOTA, 2 * IOTA], strict=True):
        np.testing.assert_array_equal(tensor.numpy(host), expected, strict=True)


@pytest.mark.parametrize("feed", [IOTA.ravel(), IOTA.T, IOTA[::-1]], ids=["flat", "T", "reversed"])
def test_feed_is_read_in_c_order_under_the_variable_s_shape(negate, host, feed):
    np.testing.assert_array_equal(negate(feed).numpy(host), -feed.reshape(2, 3), strict=True)


@pytest.mark.parametrize("shape", [(), (1,)])
def test_numpy_scalar_is_a_feed(builder, host, shape):
    x = builder.create_input("int8", shape, "x")
    out = -x
    (tensor,) = builder.build().build_and_get_output(host, [x], [np.int8(5)], [out])
    np.testing.assert_array_equal(tensor.numpy(host), np.full(shape, -5, np.int8), strict=True)


@pytest.mark.parametrize(
    ("feeds", "message"),
    [
        ([IOTA.astype(np.float64)], r"'x' must be float32\[2, 3\], got float64\[2, 3\]"),
        ([IOTA[0]], r"'x' must be float32\[2, 3\], got float32\[3\]"),
        ([], r"\(x\), got 0"),
        ([IOTA, IOTA], r"\(x\), got 2"),
    ],
)
def test_wrong_feed_is_named(negate, feeds, message):
    with pytest.raises(ValueError, match=message):
        negate(*feeds)


def test_program_is_compiled_once_whatever_its_names(host):
    def run(name, factor):
        builder = NetBuilder(name)
        x = builder.create_input("float32", [2, 3], name)
        out = x * factor
        before = _core._compilation_count()
        (tensor,) = builder.build().build_and_get_output(host, [x], [IOTA], [out])
        np.testing.assert_array_equal(tensor.numpy(host), IOTA * factor)
        return _core._compilation_count() - before

    assert [run("a", 4093), run("a", 4093), run("b", 4093), run("a", 4091)] == [1, 0, 0, 1]


def test_tensor_outlives_its_program_and_gives_fresh_arrays(host):
    builder = NetBuilder()
    out = builder.fill_constant([3], 7)
    (tensor,) = builder.build().build_and_get_output(host, [], [], [out])
    del builder, out
    gc.collect()
    tensor.numpy(host)[:] = 0
    assert tensor.numpy(host).tolist() == [7, 7, 7]


def test_from_numpy_copies_in(negate, host):
    tensor = negate(IOTA)
    source = np.arange(12, dtype=np.float32)[::2]
    tensor.from_numpy(source, host)
    source[:] = 0
    with pytest.raises(ValueError, match=r"from_numpy.*float32\[2, 3\].*float32\[7\]"):
        tensor.from_numpy(np.zeros(7, np.float32), host)
    np.testing.assert_array_equal(tensor.numpy(host), 2 * IOTA)


def test_scope_keeps_copies_of_what_was_fed_and_fetched(builder, x, host):
    out = builder.negative(x)
    scope, feed = Scope(), IOTA.copy()
    builder.build().build_and_get_output(host, [x], [feed], [out], scope=scope)
    feed[:] = 0
    assert set(scope.var_names()) == {"x", out.id()}
    np.testing.assert_array_equal(scope.get_tensor("x", host), IOTA, strict=True)
    np.testing.assert_array_equal(scope.get_tensor(out.id(), host), -IOTA, strict=True)
    with pytest.raises(KeyError, match="absent"):
        scope.get_tensor("absent", host)
