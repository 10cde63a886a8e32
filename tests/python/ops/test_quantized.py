"""Quantised add, subtract and multiply, and `quantize` and `dequantize`."""

import numpy as np
import pytest

from support.bits import check_bits
from support.compare import assert_matches
from support.dtypes import FLOATS
from support.programs import check, compile_program, record, run
from support.samples import SHAPES, hard_values, random_bits, uniform

BYTES = ["int8", "uint8"]
# scale_x, scale_y and scale_out.
SCALES = {
    "ones": (1, 1, 1),
    "exact_ties": (2, 4, 0.5),
    "inexact_ties": (10, 10, 5),
    "thirds": (3, 6, 1.5),
    "below_one": (0.1, 0.3, 0.05),
    "calibrated": (127 / 6, 127 / 2.64, 255 / 9.1),
    "products_in_range": (100, 30, 25),
    "infinite_reals": (5e-324, 1e-307, 1e-308),
    "subnormal_reals": (1.7e308, 1e308, 1.1e308),
}


def every_value(dtype):
    return np.arange(256, dtype=np.uint8).view(dtype)


def arithmetic(scales, axis=-1):
    named = dict(zip(["scale_x", "scale_y", "scale_out"], scales, strict=True))
    return lambda b, x, y: [op(x, y, axis, **named) for op in (b.add, b.subtract, b.multiply)]


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize("scales", SCALES)
def test_every_pair(scales, dtype):
    values = every_value(dtype)
    check(arithmetic(SCALES[scales]), np.repeat(values, 256), np.tile(values, 256))


@pytest.mark.host_only
@pytest.mark.parametrize("dtype", BYTES)
def test_every_pair_at_random_scales(dtype):
    values = every_value(dtype)
    for scales in 10 ** np.random.default_rng(0).uniform(-1, 3, (8, 3)):
        check(arithmetic(scales), values[:, None], values)


def test_ties_go_to_even_and_the_ends_saturate():
    x = np.array([1, 3, 5, -1, -3, 127, -128], np.int8)
    halved, doubled, wrapped = run(
        lambda b, x: [b.add(x, x, scale_out=0.25), b.add(x, x, scale_x=1), b.add(x, x)], x
    )
    assert halved.tolist() == [0, 2, 2, 0, -2, 64, -64]
    assert doubled.tolist() == [2, 6, 10, -2, -6, 127, -128]
    assert wrapped.tolist() == [2, 6, 10, -2, -6, -2, 0]


@pytest.mark.parametrize("scale", ["scale_x", "scale_y", "scale_out"])
def test_other_scales_default_to_one(scale):
    check(
        lambda b, x, y: [op(x, y, **{scale: 0.7}) for op in (b.elementwise_add, b.elementwise_mul)],
        uniform("int8", [101], -20, 20),
        uniform("int8", [101], -20, 20, seed=1),
    )


@pytest.mark.parametrize(
    ("x_shape", "y_shape", "axis"),
    [
        ((), (), -1),
        ((), (67,), -1),
        ((3, 0, 2), (2,), -1),
        ((2, 5, 1), (2, 1, 33), -1),
        ((2, 10, 12, 3), (10, 12), 1),
        ((3,), (3, 4, 5), 0),
    ],
)
def test_broadcasting(x_shape, y_shape, axis):
    x, y = random_bits("int8", x_shape), random_bits("int8", y_shape, seed=1)
    check(arithmetic((7, 20, 2.5), axis), x, y)


@pytest.mark.parametrize("dtype", FLOATS)
def test_quantize(dtype):
    near_ties = (np.arange(-300, 600) / 20).astype(dtype)
    check(
        lambda b, x: [b.quantize(x, scale, to) for scale in (1, 10, 1e300) for to in BYTES],
        np.concatenate([hard_values(dtype), near_ties]),
    )


def test_nan_quantises_to_zero():
    x = np.array([np.nan, -np.nan, np.inf, -np.inf, 0.25, 0.75], np.float32)
    assert run(lambda b, x: b.quantize(x, 2), x)[0].tolist() == [0, 0, 127, -128, 0, 2]


@pytest.mark.parametrize("dtype", BYTES)
@pytest.mark.parametrize("scale", [1, 3, 0.1, 127 / 6, 1e-3, 5e-324, 1e-306, 1.7e308])
def test_dequantize(scale, dtype):
    check_bits(lambda b, x: [b.dequantize(x, scale, to) for to in FLOATS], every_value(dtype))


@pytest.mark.parametrize("shape", SHAPES)
def test_round_trip(shape):
    x = random_bits("int8", SHAPES[shape])
    assert_matches(run(lambda b, x: b.quantize(b.dequantize(x, 21.3), 21.3), x)[0], x)


def test_conversions_fuse_with_the_arithmetic():
    def program(b, x, y):
        return b.dequantize(b.add(b.quantize(x, 30), y, scale_x=30, scale_y=9, scale_out=7), 7)

    arrays = uniform("float32", [37, 50]), random_bits("int8", [50])
    check(program, *arrays)
    assert compile_program(program, *arrays).num_kernels == 1


@pytest.mark.parametrize("scale", [0, -0.0, -1, np.inf, np.nan])
def test_bad_scales(scale):
    x = every_value("int8")
    for key in ["scale_x", "scale_y", "scale_out"]:
        with pytest.raises(ValueError, match=f"quantized_add: argument '{key}' must be finite"):
            record(lambda b, x, key=key: b.add(x, x, **{key: scale}), x)
    with pytest.raises(ValueError, match="dequantize: argument 'scale' must be finite"):
        record(lambda b, x: b.dequantize(x, scale), x)
    with pytest.raises(ValueError, match="quantize: argument 'scale' must be finite"):
        record(lambda b, x: b.quantize(x, scale), x.astype(np.float32))


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (lambda b, i, u, f: b.add(f, f, scale_x=1), "'x' must be int8 or uint8, got float32"),
        (lambda b, i, u, f: b.subtract(i, u, scale_x=1), "quantized_subtract: argument 'y'"),
        (lambda b, i, u, f: b.multiply(i, i, 2, scale_y=1), "quantized_multiply: argument 'axis'"),
        (lambda b, i, u, f: b.quantize(i, 1), "'x' must be floating point"),
        (lambda b, i, u, f: b.quantize(f, 1, "int16"), "'dtype' must be int8 or uint8, got int16"),
        (lambda b, i, u, f: b.dequantize(f, 1), "'x' must be int8 or uint8"),
        (lambda b, i, u, f: b.dequantize(u, 1, "int8"), "'dtype' must be floating point"),
    ],
)
def test_bad_operands(program, message):
    with pytest.raises(ValueError, match=message):
        record(program, *(np.zeros(3, dtype) for dtype in ["int8", "uint8", "float32"]))
