"""The programs in `fixtures`. Those files stand for what users have saved, and never change.

A new op gets a new function here. `python -m saving.fixture_programs` then writes the files that
are missing. Given `NumpyBuilder` and arrays, the same functions compute the expected results.
Attributes differ from their defaults, so that one that is no longer read changes a result.
"""

import inspect
import pickle
from pathlib import Path

import numpy as np

import cinn
from cinn.frontend import NetBuilder
from saving import layout
from support.programs import as_list
from support.reference import NumpyBuilder

FOLDER = Path(__file__).parent / "fixtures"


def _wave(*shape, low=-2.0, high=2.0):
    """Distinct values in no order, which no version of NumPy changes."""
    fractions = (np.arange(1, np.prod(shape) + 1) * (5**0.5 - 1) / 2 + len(shape) / 7) % 1
    return (low + (high - low) * fractions).reshape(shape)


# A program's parameters name its inputs.
ARRAYS = {
    "x": _wave(3, 5),
    "y": _wave(3, 5, low=1.7, high=-1.1),
    "unit": _wave(3, 5, low=0.1, high=0.9),
    "column": _wave(3, low=0.6, high=2.4),
    "row": _wave(5, low=0.3, high=1.8),
    "special": np.array([np.nan, np.inf, -np.inf, 0, 1.5]),
    "whole": _wave(3, 5, low=-100, high=100).astype("int32"),
    "counts": np.array([1, 7, 2], "int32"),
    "index": np.array([2, 0, 2], "int64"),
    "flags": _wave(3, 5) > 0,
    "images": _wave(2, 5, 6, 4),
    "filters": _wave(4, 2, 3, 2, low=-1, high=1.5),
    "channels": _wave(4, low=0.5, high=1.5),
    "features": np.array([[1, 2, 3], [-4, 0.5, 0]], "float32"),
}


def _each(b, ops, *arguments):
    return {op: getattr(b, op)(*arguments) for op in ops.split()}


def v1_pointwise(b, x, y, unit, column, special, whole, counts, flags):
    small = b.cast(whole, "int8")
    scales = {"scale_x": 2.0, "scale_y": 4.0, "scale_out": 0.25}
    return {
        **_each(b, "sqrt rsqrt cbrt reciprocal log log2 log10 log1p asin acos atanh", unit),
        **_each(b, "exp expm1 erf sin cos tan sinh cosh tanh atan asinh sigmoid gelu silu", x),
        **_each(b, "floor ceil trunc round abs negative sign relu identity", x),
        "acosh": b.acosh(b.scale(unit, 2, 1)),
        **_each(b, "is_nan is_inf is_finite", special),
        **_each(b, "bitwise_not clz popc", whole),
        "logical_not": b.logical_not(flags),
        **_each(b, "add subtract multiply divide max min pow atan2", unit, column, 0),
        **_each(b, "floor_divide mod remainder equal not_equal", whole, counts, 0),
        **_each(b, "greater_than less_than greater_equal less_equal", whole, counts, 0),
        **_each(b, "bitwise_and bitwise_or bitwise_xor", whole, counts, 0),
        **_each(b, "left_shift right_shift logical_right_shift", whole, counts, 0),
        **_each(b, "logical_and logical_or logical_xor", flags, b.less_than(x, unit)),
        "scale": b.scale(x, 2.5, -0.75, False),
        "bitcast_convert": b.bitcast_convert(whole, "uint16"),
        "select": b.select(flags, x, y),
        "sum": b.sum([x, y, unit]),
        "isclose": b.isclose(x, y, 0.5, 0.7, True),
        "relu6": b.relu6(x, 1.25),
        "softplus": b.softplus(x, 2.0, 1.5),
        "clip": b.clip(x, -0.5, 1.0),
        "clip_above": b.clip(x, max=0.25),
        "dropout_infer": b.dropout_infer(x, 0.25, "downgrade_in_infer"),
        "relu_grad": b.relu_grad(y, x),
        "elementwise_add_grad": b.elementwise_add_grad(y, x, column, 0),
        "quantize": b.quantize(x, 30.0, "uint8"),
        "dequantize": b.dequantize(small, 8.0, "float64"),
        "quantized_add": b.add(small, b.cast(counts, "int8"), 0, **scales),
        "quantized_subtract": b.subtract(small, b.cast(counts, "int8"), 0, **scales),
        "quantized_multiply": b.multiply(small, b.cast(counts, "int8"), 0, **scales),
    }


def v1_sources(b, x):
    return {
        "constant": b.constant(np.array([[2**63 - 1, -(2**63)], [2**53 + 1, 0]])),
        "fill_constant": b.fill_constant([2, 1], -0.1, dtype="bfloat16"),
        "arange": b.arange(7, -2, -1.5, "float64"),
        "gaussian_random": b.gaussian_random([5], 1.5, 0.5, 11, "float64"),
        "uniform_random": b.uniform_random([3, 3], -2.0, 5.0, 11, "float64", 2, 3, 9.0),
        "randint": b.randint([7], -5, 1000, 2**64 - 3, "int32"),
        "dropout": b.dropout(x, 0.4, "upscale_in_train", False, 13),
        "dropout_in_test": b.dropout(x, 0.4, "downgrade_in_infer", True, 13),
    }


def v1_along_axes(b, x, row, unit, flags):
    return {
        **_each(b, "reduce_sum reduce_prod reduce_max reduce_min reduce_mean", x, [0], True),
        **_each(b, "reduce_all reduce_any", flags, [0], True),
        **_each(b, "argmax argmin", x, 1, True),
        **_each(b, "sort argsort", x, 0, False),
        **_each(b, "softmax log_softmax", x, [0]),
        "top_k": b.top_k(x, 2, 1, False),
        "cumsum": b.cumsum(x, 0, True, True),
        "layer_norm": b.layer_norm(x, unit, b.abs(x), 0.1, 0),
        "layer_norm_without_scale": b.layer_norm(x, None, row),
        "rms_norm": b.rms_norm(x, unit, 0.1, 0),
    }


def v1_shapes(b, x, y, column, index):
    one, zero = (b.fill_constant([1], value, dtype="int8") for value in (5, -3))
    return {
        "reshape": b.reshape(x, [5, -1]),
        "transpose": b.transpose(x, [1, 0]),
        "squeeze": b.squeeze(b.expand_dims(x, [0, -1]), [3]),
        "broadcast_to": b.broadcast_to(column, [3, 3], [1]),
        "broadcast_to_without_axes": b.broadcast_to(x, [2, 3, 5]),
        "slice": b.slice(x, [1, 0], [4, 1], [0, 2], strides=[-2, 1], decrease_axis=[0]),
        **_each(b, "reverse flip", x, [1]),
        "concat": b.concat([x, y], 1),
        "split": b.split(x, [1, -1, 2], 1),
        "split_evenly": b.split(x, [3]),
        "slice_assign": b.slice_assign(x, b.reshape(column, [3, 1]), [1], [1], [3], [2]),
        "repeat": b.repeat(x, 2, 1),
        "pad": b.pad(x, [1, 0, 0, 2], -7.5),
        "gather": b.gather(x, index, 1),
        "gather_nd": b.gather_nd(x, b.reshape(index, [3, 1])),
        **_each(b, "scatter_assign scatter_add", x, b.slice(y, [1], [0], [3]), index, 1),
        "lookup_table": b.lookup_table(x, b.reshape(index, [3, 1]), 0),
        "one_hot": b.one_hot(index, one, zero, 4, 0, "int16"),
    }


def v1_dense(b, x, y, images, filters, channels):
    positive = b.add(b.matmul(x, x, False, True), b.constant(np.eye(3)))
    window = {"strides": [2, 1], "paddings": [1, 2], "dilations": [1, 2], "data_format": "NHWC"}
    convolved = b.conv2d(images, filters, groups=2, **window)
    pooling = {"stride": [2, 2], "padding": [1, 0], "ceil_mode": True, "data_format": "NHWC"}
    pooled = b.pool2d(images, "avg", [2, 3], exclusive=False, **pooling)
    others = [b.scale(channels, factor) for factor in (-1, 0.5, 2)]
    return {
        "matmul": b.matmul(x, positive, True, True, 0.5),
        "mul": b.mul(images, b.reshape(images, [2, 5, 24]), 2, 2, True),
        "cholesky": b.cholesky(positive, True),
        "triangular_solve": b.triangular_solve(
            positive, b.transpose(y, [1, 0]), False, True, True, True
        ),
        "conv2d": convolved,
        "conv2d_same": b.conv2d(
            images, filters, groups=2, data_format="NHWC", padding_algorithm="SAME"
        ),
        "depthwise_conv2d": b.depthwise_conv2d(images, b.slice(filters, [3], [0], [1]), **window),
        "conv_backward_data": b.conv(
            filters,
            convolved,
            groups=2,
            conv_type="backward_data",
            output_shape=[2, 5, 6, 4],
            **window,
        ),
        "conv_backward_filter": b.conv(
            images,
            convolved,
            groups=2,
            conv_type="backward_filter",
            output_shape=[4, 2, 3, 2],
            **window,
        ),
        "pool2d": pooled,
        "pool2d_adaptive": b.pool2d(images, "max", [4, 3], adaptive=True),
        "pool2d_global": b.pool2d(images, "max", [1, 1], global_pooling=True),
        "pool2d_grad": b.pool2d_grad(
            images, pooled, b.abs(pooled), "avg", [2, 3], exclusive=False, **pooling
        ),
        "resize": b.resize(images, [3, 8], "nearest"),
        "batchnorm": b.batchnorm(images, channels, *others, 0.1, 0.7, "NHWC", False),
        "batchnorm_in_test": b.batchnorm(images, channels, *others, 0.1, 0.7, "NHWC", True),
        "batch_norm_grad": b.batch_norm_grad(b.abs(images), images, *others, 0.1, "NHWC"),
    }


def v1_pow_slope(b, unit, y):
    """Only a gradient records this op."""
    if isinstance(b, NumpyBuilder):
        return {"slope": y * unit ** (y - 1)}
    return {"slope": b.grad(b.pow(unit, y), unit)}


def v1_dropout_halves(b, x):
    """Its file holds the two ops into which an unfused run splits this one."""
    return {"dropout": b.dropout(x, 0.4, "upscale_in_train", False, 13)}


def v1_affine(b, features):
    """Also pickled, and run by scripts/check_cpp_package.sh."""
    weights = b.constant(np.array([[1, -1], [0.5, 2], [0, 3]], "float32"))
    scores = b.add(b.matmul(features, weights), b.constant(np.array([10, 0.25], "float32")))
    return {"scores": scores, "best": b.argmax(scores, 1)}


PROGRAMS = {name: function for name, function in globals().items() if name.startswith("v1_")}


def arrays_of(name):
    _, *parameters = inspect.signature(PROGRAMS[name]).parameters
    return {parameter: ARRAYS[parameter] for parameter in parameters}


def _flattened(results):
    return {
        name if len(as_list(result)) == 1 else f"{name}[{position}]": each
        for name, result in results.items()
        for position, each in enumerate(as_list(result))
    }


def expected_results(name):
    with np.errstate(all="ignore"):
        return _flattened(PROGRAMS[name](NumpyBuilder(), **arrays_of(name)))


def record(name):
    b = NetBuilder(name)
    inputs = {key: b.create_input(x.dtype.name, x.shape, key) for key, x in arrays_of(name).items()}
    return b.build(outputs=_flattened(PROGRAMS[name](b, **inputs)))


def _split_dropout(path):
    contents = layout.read(path.read_bytes())
    (dropout,) = contents.instructions
    out, mask = dropout.results
    attributes = sorted([*dropout.attributes, (b"shape", ("ints", mask[1][1]))])
    contents.instructions = [
        layout.Instruction(b"dropout_draw_mask", [], attributes, [mask]),
        layout.Instruction(b"dropout_apply_mask", [0, 1], attributes, [out]),
    ]
    contents.outputs = [(name, 3 - variable) for name, variable in contents.outputs]
    path.write_bytes(layout.write(contents))


def main():
    for name in PROGRAMS:
        if not (path := FOLDER / f"{name}.cinn").exists():
            record(name).save(path)
            if name == "v1_dropout_halves":
                _split_dropout(path)
    if not (path := FOLDER / "v1_affine.pickle").exists():
        program = record("v1_affine")
        executable = cinn.compile(program, program.get_inputs(), program.get_outputs())
        path.write_bytes(pickle.dumps((program, executable), protocol=4))


if __name__ == "__main__":
    main()
