"""What is raced: each workload's name, the program that it runs and its inputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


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
        if self.classes:
            values = rng.integers(self.classes, size=self.shape)
        elif np.issubdtype(self.dtype, np.integer):
            limits = np.iinfo(self.dtype)
            values = rng.integers(limits.min, limits.max, self.shape, endpoint=True)
        else:
            values = rng.standard_normal(self.shape, dtype=np.float32) * self.deviation
        return (np.abs(values) if self.nonnegative else values).astype(self.dtype)


@dataclass(frozen=True)
class Workload:
    name: str
    inputs: list[Input]
    program: str = ""  # A function of every module in programs/, if it is not called `name`.
    tolerance: float = 1e-5  # On the relative error in norm, against float64.
    memory_bound: bool = True  # If so, it is also compared with the streaming limit.
    multiply_adds: int = 0  # If any, it is compared with their peak rate instead.
    is_random: bool = False  # If so, each call draws a new dropout mask.

    @property
    def function_name(self) -> str:
        return self.program or self.name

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
        tolerance=1e-3,
    ),
    Workload(
        "softmax_float64",
        [Input((2003, 509), "float64")],
        program="scaled_softmax",
        tolerance=1e-13,
    ),
    Workload(
        "add_relu_int8", 2 * [Input((2047, 2049), "int8")], program="bias_relu", tolerance=0.0
    ),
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

SUITES = {"standard": STANDARD, "awkward": AWKWARD, "dense": DENSE, "training": TRAINING}
