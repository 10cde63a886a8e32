"""Values at the edges, where onnxruntime is no judge."""

import ml_dtypes
import numpy as np
import pytest
from onnx import helper

import cinn
from onnx_models.making import assert_close, one_node

NARROW_FLOATS = [
    *("float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"),
    *("float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn"),
]


def run(op_type, *inputs, opset=29, **options):
    model, feeds = one_node(op_type, opset, inputs, **options)
    return cinn.onnx.load(model).run(None, feeds)


@pytest.mark.parametrize("saturate", [0, 1])
@pytest.mark.parametrize("source", ["float16", "float64"])
@pytest.mark.parametrize("name", NARROW_FLOATS)
def test_every_half_rounds_to_a_narrow_float_as_in_ml_dtypes(name, source, saturate):
    dtype = np.dtype(getattr(ml_dtypes, name))
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    x = x[~np.isnan(x)].astype(source)
    largest = float(ml_dtypes.finfo(dtype).max) if saturate else np.inf
    expected = np.clip(x, -largest, largest).astype(dtype).astype(np.float32)

    (narrow,) = run("Cast", x, to=helper.np_dtype_to_tensor_dtype(dtype), saturate=saturate)
    (wide,) = run("Cast", narrow, to=1)
    assert narrow.dtype == dtype
    np.testing.assert_array_equal(wide, expected)
    assert (np.signbit(wide) == np.signbit(expected))[expected == 0].all()


@pytest.mark.parametrize("op_type", ["Add", "Sub", "Mul", "Div", "Mod", "Max", "Min", "Less"])
@pytest.mark.parametrize("dtype", ["int8", "int64", "uint64", "float16", "float32"])
def test_folding_gives_what_a_kernel_gives(op_type, dtype):
    if dtype.startswith("float"):
        edges = np.array([-np.inf, -7, -0.0, 0.1, 2, 60000, np.inf, np.nan], dtype)
    else:
        limits = np.iinfo(dtype)
        edges = np.array([limits.min, limits.min // 2 | 1, limits.max, 0, 2, 7], dtype)
        edges = np.append(edges, ~edges[3:])
    operands = edges[:, None], edges
    assert_close(run(op_type, *operands, as_constants=True), run(op_type, *operands), 0, 0)


def test_integer_mean_of_updates_does_not_overflow():
    x = np.array([2**63 - 1, -(2**63), 5])
    indices, updates = np.array([0, 0, 1]), np.array([2**63 - 1, 2**63 - 3, 1 - 2**63])
    (y,) = run("ScatterElements", x, indices, updates, reduction="mean")
    assert y.tolist() == [2**63 - 2, -(2**63), 5]


@pytest.mark.parametrize(
    ("op_type", "inputs"),
    [
        ("GatherElements", [np.int64([[0, 2]])]),
        ("GatherND", [np.int64([[0, -4]])]),
        ("ScatterND", [np.int64([[0, 3]]), np.float32([1])]),
        ("ScatterElements", [np.int64([[-3]]), np.float32([[1]])]),
        ("ReverseSequence", [np.int64([1, 3, 1])]),
        ("ReverseSequence", [np.int64([1, -1, 1])]),
    ],
)
@pytest.mark.parametrize("as_constants", [False, True])
def test_index_out_of_range_raises(op_type, inputs, as_constants):
    with pytest.raises(IndexError):
        run(op_type, np.zeros((2, 3), np.float32), *inputs, as_constants=as_constants)


def test_log_softmax_with_ties_masks_and_nan():
    x = np.float32([[0, 0, -np.inf], [0, -30, -np.inf], [np.nan, 1, 2], [-np.inf] * 3])
    expected = [[-np.log(2)] * 2 + [-np.inf], [-np.exp(-30), -30, -np.inf], *[[np.nan] * 3] * 2]
    assert_close(run("LogSoftmax", x), [np.float32(expected)], atol=0)


def test_long_float16_softmax_does_not_overflow():
    (y,) = run("Softmax", np.zeros(2**17, np.float16))
    assert (y == 2.0**-17).all()


def test_float16_softmax_of_wide_logits_is_accurate():
    x = np.random.default_rng(0).normal(0, 4, (64, 512)).astype(np.float16)
    terms = np.exp(x.astype(np.float64))
    exact = terms / terms.sum(1, keepdims=True)
    (y,) = run("Softmax", x)
    # The term's rounding and the sum's may each cost an ULP, and the quotient's half of one.
    assert (np.abs(y - exact) <= 2.5 * np.spacing(exact.astype(np.float16))).all()


@pytest.mark.parametrize(
    ("element", "c", "alpha", "beta"), [(128, 0, 2**-10, 1), (2**-16, 0, 2**20, 1), (8, -1, 1, 2)]
)
def test_float16_gemm_scales_before_it_rounds(element, c, alpha, beta):
    a, c = np.full((1, 1024), element, np.float16), np.float16([c * 2**15])
    (y,) = run("Gemm", a, a, c, transB=1, alpha=float(alpha), beta=float(beta))
    assert_close([y], [np.float16([[alpha * 1024 * element**2 + beta * c.item()]])], 0, 0)


def test_ambiguous_reshape_of_an_empty_batch_says_why():
    with pytest.raises(ValueError, match=r"empty \[0, 4\] to \[0, -1\], where -1 could be any"):
        run("Reshape", np.ones((0, 4), np.float32), np.array([0, -1]))


@pytest.mark.parametrize("scales", [(0.5, 1.5), (-1.0, 2.0)])
def test_gemm_of_integers(scales):
    a, c = np.arange(6, dtype=np.uint32).reshape(2, 3), np.uint32([100, 200])
    (y,) = run("Gemm", a, a, c, transB=1, alpha=scales[0], beta=scales[1])
    assert_close([y], [(scales[0] * (a @ a.T) + scales[1] * c).astype(np.uint32)])


@pytest.mark.parametrize(
    ("op_type", "shapes", "options", "expected"),
    [
        ("Conv", [(0, 2, 5, 5, 5), (3, 2, 2, 2, 2)], {}, (0, 3, 4, 4, 4)),
        ("ConvTranspose", [(0, 2, 5), (2, 3, 2)], {}, (0, 3, 6)),
        ("MaxPool", [(0, 2, 5)], {"kernel_shape": [2], "num_outputs": 2}, (0, 2, 4)),
        ("AveragePool", [(0, 2, 5, 5)], {"kernel_shape": [2, 2]}, (0, 2, 4, 4)),
        ("BatchNormalization", [(0, 2), *[(2,)] * 4], {}, (0, 2)),
        ("LayerNormalization", [(0, 2), (2,)], {}, (0, 2)),
        ("GRU", [(2, 0, 3), (1, 6, 3), (1, 6, 2)], {"hidden_size": 2}, (2, 1, 0, 2)),
        ("Attention", [(0, 2, 3, 4)] * 3, {}, (0, 2, 3, 4)),
        ("Einsum", [(0, 3, 3), (3,)], {"equation": "bii,i->b"}, (0,)),
        ("GridSample", [(0, 2, 3, 3), (0, 4, 4, 2)], {}, (0, 2, 4, 4)),
    ],
)
def test_empty_batch(op_type, shapes, options, expected):
    results = run(op_type, *(np.ones(shape, np.float32) for shape in shapes), **options)
    assert {y.shape for y in results} == {expected}
