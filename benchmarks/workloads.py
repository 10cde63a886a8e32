"""What is raced: each workload's name, the program that it runs and its inputs."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# The most relative error in norm, by the results' dtype. A rounding adds at most u / sqrt(3) of it
# on average, where u is the unit roundoff, and independent errors add in squares. A half gets 2u,
# for a dozen roundings, since sums of halves are kept in float32. The wider floats are their own
# accumulators, so theirs allow for sums of 100,000 terms.
_TOLERANCES = {"bfloat16": 2**-7, "float16": 2**-10, "float32": 1e-5, "float64": 1e-13}


def numpy_dtype(name: str) -> np.dtype[Any]:
    if name != "bfloat16":
        return np.dtype(name)
    import ml_dtypes  # It comes with JAX, which the race on a GPU does without.

    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


@dataclass(frozen=True)
class Input:
    """Normal floats, or integers from their dtype's whole range."""

    shape: tuple[int, ...]
    dtype: str = "float32"
    nonnegative: bool = False
    deviation: float = 1.0  # Of floats.
    classes: int = 0  # If any, the integers are labels from 0 to classes - 1.

    def draw(self, rng: np.random.Generator) -> Array:
        values: Array
        dtype = numpy_dtype(self.dtype)
        if self.classes:
            values = rng.integers(self.classes, size=self.shape)
        elif np.issubdtype(dtype, np.integer):
            limits = np.iinfo(self.dtype)
            values = rng.integers(limits.min, limits.max, self.shape, endpoint=True)
        else:
            values = rng.standard_normal(self.shape, dtype=np.float32) * self.deviation
        return (np.abs(values) if self.nonnegative else values).astype(dtype, copy=False)


@dataclass(frozen=True)
class Workload:
    name: str
    inputs: list[Input]
    program: str = ""  # A function of every module in programs/, if it is not called `name`.
    gives: str = ""  # The results' dtype, if it is not the first input's.
    memory_bound: bool = True  # If so, it is also compared with the streaming limit.
    multiply_adds: int = 0  # If any, it is compared with their peak rate instead.
    is_random: bool = False  # If so, each call draws a new dropout mask.

    @property
    def function_name(self) -> str:
        return self.program or self.name

    @property
    def result_dtype(self) -> str:
        return self.gives or self.inputs[0].dtype

    @property
    def tolerance(self) -> float:
        """On the relative error in norm, against float64. Integers must be exact."""
        return _TOLERANCES.get(self.result_dtype, 0.0)

    def draw_inputs(self) -> list[Array]:
        """Returns the same values in every process."""
        rng = np.random.default_rng(0)
        return [spec.draw(rng) for spec in self.inputs]


def f32(*shape: int) -> Input:
    return Input(shape)


STANDARD = [
    Workload("tiny_add", 2 * [f32(1024)], program="add", memory_bound=False),
    Workload("dropout_infer", [f32(128, 64, 32)]),
    Workload("add_dropout_relu", 2 * [f32(2048, 2048)]),
    Workload("channel_bias_relu", [f32(16, 64, 56, 56), f32(64, 1, 1)], program="bias_relu"),
    Workload("bias_gelu", [f32(512, 3072), f32(3072)]),
    Workload("adam", [*3 * [f32(2097152)], Input((2097152,), nonnegative=True)]),
    Workload("softmax", [f32(48, 256, 256)], program="scaled_softmax"),
    Workload("residual_layernorm", 2 * [f32(2048, 768)] + 2 * [f32(768)]),
    Workload("rmsnorm", [f32(512, 4096), f32(4096)]),
    Workload("logsumexp", [f32(128, 32000)]),
    Workload("column_sum", [f32(4096, 1024)]),
    Workload("channel_moments", [f32(16, 64, 56, 56)]),
    Workload("transpose_add", 2 * [f32(2048, 2048)]),
]

# Shapes and dtypes that a schedule tuned only for the table above would handle badly.
AWKWARD = [
    Workload("bias_relu_rows_of_3", [f32(1000000, 3), f32(3)], program="bias_relu"),
    Workload("rmsnorm_rows_of_3", [f32(1000000, 3), f32(3)], program="rmsnorm"),
    Workload("softmax_rows_of_10", [f32(200000, 10)], program="scaled_softmax"),
    Workload("softmax_one_row", [f32(1, 4000037)], program="scaled_softmax"),
    Workload("softmax_middle_axis", [f32(64, 37, 1021)]),
    Workload(
        "layernorm_prime", 2 * [f32(1009, 1013)] + 2 * [f32(1013)], program="residual_layernorm"
    ),
    Workload("column_sum_tall", [f32(500000, 7)], program="column_sum"),
    Workload("transpose_add_prime", [f32(1531, 1021), f32(1021, 1531)], program="transpose_add"),
    Workload("nchw_to_nhwc", [f32(16, 48, 57, 57)]),
    Workload("group_norm", [f32(8, 96, 57, 57), f32(96), f32(96)]),
    Workload("strided_product", [f32(2047, 2050)]),
    Workload(
        "bias_gelu_float16",
        [Input((1024, 3072), "float16"), Input((3072,), "float16")],
        program="bias_gelu",
    ),
    Workload("softmax_float64", [Input((2003, 509), "float64")], program="scaled_softmax"),
    Workload("add_relu_int8", 2 * [Input((2047, 2049), "int8")], program="bias_relu"),
]

DENSE = [
    Workload("matmul", 2 * [f32(1024, 1024)], multiply_adds=1024**3),
    Workload(
        "mlp",
        [f32(128, 768), f32(768, 3072), f32(3072), f32(3072, 768), f32(768)],
        multiply_adds=2 * 128 * 768 * 3072,
    ),
    Workload("attention", 3 * [f32(12, 512, 64)], multiply_adds=2 * 12 * 512 * 512 * 64),
    Workload(
        "conv_relu",
        [f32(8, 64, 56, 56), f32(64, 64, 3, 3)],
        multiply_adds=8 * 64 * 56 * 56 * 64 * 3 * 3,
    ),
]


def classifier_step(batch: int, features: int, hidden: int, classes: int) -> Workload:
    """Adam's moments have the size of the gradients, which they would otherwise hide."""
    shapes = [(features, hidden), (hidden,), (hidden, classes), (classes,)]
    return Workload(
        "training_step",
        [
            f32(batch, features),
            Input((batch,), "int64", classes=classes),
            *(Input(shape, deviation=features**-0.5) for shape in shapes),
            *(Input(shape, deviation=1e-3) for shape in shapes),
            *(Input(shape, nonnegative=True, deviation=1e-5) for shape in shapes),
        ],
        multiply_adds=batch * hidden * (2 * features + 3 * classes),
        is_random=True,
    )


TRAINING = [
    Workload("bias_dropout_residual", [f32(2048, 768), f32(768), f32(2048, 768)], is_random=True),
    Workload("layernorm_and_gradients", 2 * [f32(2048, 768)] + 2 * [f32(768)]),
    classifier_step(batch=256, features=784, hidden=512, classes=10),
]


def _recurrent_cell(name: str, gates: int, states: int) -> Workload:
    """The inputs are x, the states, and the weights and biases for x and for the hidden state."""
    batch, features, hidden = 64, 256, 512
    weights = [Input((gates * hidden, n), deviation=n**-0.5) for n in (features, hidden)]
    return Workload(
        name,
        [
            f32(batch, features),
            *states * [f32(batch, hidden)],
            *weights,
            *2 * [f32(gates * hidden)],
        ],
        multiply_adds=batch * gates * hidden * (features + hidden),
    )


def _product(name: str, *shape: int, dtype: str = "float32") -> Workload:
    """`shape` is any batch dimensions, then the rows, the depth and the columns."""
    *batch, rows, depth, columns = shape
    inputs = [Input((*batch, rows, depth), dtype), Input((*batch, depth, columns), dtype)]
    return Workload(name, inputs, program="matmul", multiply_adds=math.prod(shape))


_GATED = [
    _recurrent_cell("lstm_cell", gates=4, states=2),
    _recurrent_cell("gru_cell", gates=3, states=1),
    Workload("swiglu", [f32(256, 2 * 5504)]),
    Workload("rotary_embedding", [f32(32, 384, 128), f32(384, 64), f32(384, 64)]),
]

_BACKWARD = [
    Workload("softmax_backward", 2 * [f32(24, 197, 197)]),
    Workload("bias_gelu_backward", [f32(394, 3072), f32(3072), f32(394, 3072)]),
    Workload("batchnorm_and_gradients", 2 * [f32(16, 96, 28, 28)] + 2 * [f32(96)]),
    Workload(
        "linear_backward",
        [f32(200, 784), f32(300, 784), f32(200, 300)],
        multiply_adds=2 * 200 * 784 * 300,
    ),
    Workload(
        "conv_backward",
        [f32(8, 32, 28, 28), f32(64, 32, 3, 3), f32(8, 64, 28, 28)],
        multiply_adds=2 * 8 * 64 * 28 * 28 * 32 * 3 * 3,
    ),
]

_LOSSES_AND_DISTANCES = [
    Workload("cross_entropy", [f32(64, 50257), Input((64,), "int64", classes=50257)]),
    Workload("binary_cross_entropy", [f32(1024, 1000), Input((1024, 1000), classes=2)]),
    Workload("point_distances", [f32(1021, 3), f32(1531, 3)], memory_bound=False),
    Workload("cosine_similarity", 2 * [f32(4096, 384)]),
]

_LAYOUTS = [
    Workload("split_heads", [f32(16, 197, 12, 64)]),
    Workload("images_to_planes", [Input((16, 224, 224, 3), "uint8"), f32(3)], gives="float32"),
    Workload("upsample_concat", [f32(4, 64, 28, 28), f32(4, 64, 56, 56)]),
    Workload(
        "embedding_lookup",
        [f32(10007, 300), Input((32, 128), "int64", classes=10007)],
        memory_bound=False,  # It reads only a part of the table.
    ),
]

_REDUCTIONS = [
    Workload("sum_middle_axis", [f32(256, 61, 257)]),
    Workload("max_outer_axes", [f32(509, 127, 31)]),
    Workload("sum_rows_of_10", [f32(400000, 10)], program="row_sum"),
    Workload("vector_norm", [f32(1000003)]),
    Workload("argmax_rows", [f32(32, 50257)], gives="int32"),
    Workload("cumsum_rows", [f32(1000, 1009)]),
]

_PRODUCTS = [
    Workload("matmul_single_row", [f32(1, 2048), f32(2048, 2048)], program="matmul"),
    Workload("linear_single_row", [f32(1, 1024), f32(4096, 1024), f32(4096)], program="linear"),
    _product("matmul_8_rows", 8, 1024, 3072),
    _product("matmul_10_columns", 8192, 256, 10),
    _product("matmul_prime", 509, 521, 523),
    _product("matmul_many_small", 2048, 17, 17, 17),
    Workload("attention_one_query", [f32(32, 1, 64), *2 * [f32(32, 1021, 64)]], "attention"),
    Workload("attention_causal", 3 * [f32(8, 1024, 64)], memory_bound=False),
]

_WINDOWS = [
    Workload(
        "conv_7x7_stride_2",
        [f32(2, 3, 224, 224), f32(64, 3, 7, 7)],
        multiply_adds=2 * 64 * 112 * 112 * 3 * 7 * 7,
    ),
    Workload(
        "conv_1x1",
        [f32(4, 256, 28, 28), f32(128, 256, 1, 1)],
        multiply_adds=4 * 128 * 28 * 28 * 256,
    ),
    Workload(
        "conv_nhwc",
        [f32(1, 14, 14, 256), f32(256, 3, 3, 256)],
        multiply_adds=14 * 14 * 256 * 3 * 3 * 256,
    ),
    Workload("depthwise_conv", [f32(4, 144, 56, 56), f32(144, 1, 3, 3)]),
    Workload("depthwise_conv_nhwc", [f32(4, 56, 56, 144), f32(144, 3, 3, 1)]),
    Workload(
        "conv_dilated",
        [f32(1, 128, 33, 33), f32(128, 128, 3, 3)],
        multiply_adds=33 * 33 * 128 * 128 * 3 * 3,
    ),
    Workload("max_pool", [f32(4, 64, 112, 112)]),
    Workload("average_pool_nhwc", [f32(8, 56, 56, 128)]),
    Workload("global_average_pool", [f32(32, 1280, 7, 7)]),
]

_DTYPES = [
    _product("matmul_float64", 400, 400, 400, dtype="float64"),
    Workload(
        "rms_norm_bfloat16",
        [Input((512, 4096), "bfloat16"), Input((4096,), "bfloat16")],
        program="native_rmsnorm",
    ),
    Workload("quantize_int8", [f32(1024, 3072)], gives="int8"),
    Workload("linear_int8_weights", [f32(1, 2048), Input((4096, 2048), "int8"), f32(4096)]),
]

# A cross-section of users' programs.
GENERAL = [
    *_GATED,
    *_BACKWARD,
    *_LOSSES_AND_DISTANCES,
    *_LAYOUTS,
    *_REDUCTIONS,
    *_PRODUCTS,
    *_WINDOWS,
    *_DTYPES,
    *AWKWARD,
]

# The standard fused workloads with more rows, for a GPU: each reads at least 512 MiB, which is many
# times its L2 cache.
GPU_SIZED = [
    Workload("dropout_infer", [f32(65536, 64, 32)]),
    Workload("add_dropout_relu", 2 * [f32(32768, 2048)]),
    Workload("channel_bias_relu", [f32(672, 64, 56, 56), f32(64, 1, 1)], program="bias_relu"),
    Workload("bias_gelu", [f32(45056, 3072), f32(3072)]),
    Workload("adam", [*3 * [f32(2**25)], Input((2**25,), nonnegative=True)]),
    Workload("softmax", [f32(2048, 256, 256)], program="scaled_softmax"),
    Workload("residual_layernorm", 2 * [f32(98304, 768)] + 2 * [f32(768)]),
    Workload("rmsnorm", [f32(32768, 4096), f32(4096)]),
    Workload("logsumexp", [f32(4224, 32000)]),
    Workload("column_sum", [f32(131072, 1024)]),
    Workload("channel_moments", [f32(672, 64, 56, 56)]),
    Workload("transpose_add", 2 * [f32(8192, 8192)]),
]

SUITES = {
    "standard": STANDARD,
    "awkward": AWKWARD,
    "dense": DENSE,
    "training": TRAINING,
    "general": GENERAL,
}
