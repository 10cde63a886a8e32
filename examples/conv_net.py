"""A small convolutional classifier with random weights, checked against NumPy in float64.

Usage: conv_net.py [host | cuda]
"""

import sys
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

import cinn
from cinn.frontend import NetBuilder, Variable

Array = NDArray[Any]

IMAGES = (4, 3, 32, 32)
CHANNELS, FEATURES, CLASSES = 16, 48, 10
EPSILON = 1e-5
STATISTICS = ("gain", "shift", "mean", "variance")

WEIGHT_SHAPES = {
    "stem": (CHANNELS, IMAGES[1], 3, 3),
    **dict.fromkeys(STATISTICS, (CHANNELS,)),
    "depthwise": (CHANNELS, 1, 3, 3),
    "pointwise": (CHANNELS, CHANNELS, 1, 1),
    "strided": (FEATURES, CHANNELS, 3, 3),
    "classifier": (FEATURES, CLASSES),
    "bias": (CLASSES,),
}


def network(b: NetBuilder, images: Variable, w: dict[str, Variable]) -> list[Variable]:
    """Returns each class's probability, and the likeliest class."""
    x = b.conv2d(images, w["stem"], paddings=[1, 1])
    (x,) = b.batchnorm(x, w["gain"], w["shift"], w["mean"], w["variance"], EPSILON)
    x = b.pool2d(b.relu(x), "max", kernel_size=[2, 2], stride=[2, 2])
    separable = b.conv2d(b.depthwise_conv2d(x, w["depthwise"], paddings=[1, 1]), w["pointwise"])
    x = b.relu(x + separable)
    x = b.relu(b.conv2d(x, w["strided"], strides=[2, 2], paddings=[1, 1]))
    logits = b.matmul(b.reduce_mean(x, [2, 3]), w["classifier"]) + w["bias"]
    return [b.softmax(logits), b.argmax(logits, axis=1)]


def network_in_numpy(images: Array, w: dict[str, Array]) -> Array:
    def windows(x: Array) -> Array:
        return sliding_window_view(np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), (2, 3))

    gain, shift, mean, variance = (w[name][:, None, None] for name in STATISTICS)
    x = np.einsum("ncyxij,ocij->noyx", windows(images), w["stem"])
    x = np.maximum((x - mean) / np.sqrt(variance + EPSILON) * gain + shift, 0)
    x = sliding_window_view(x, (2, 2), (2, 3))[:, :, ::2, ::2].max((4, 5))
    filtered = np.einsum("ncyxij,cij->ncyx", windows(x), w["depthwise"][:, 0])
    x = np.maximum(x + np.einsum("ncyx,oc->noyx", filtered, w["pointwise"][:, :, 0, 0]), 0)
    x = np.maximum(np.einsum("ncyxij,ocij->noyx", windows(x)[:, :, ::2, ::2], w["strided"]), 0)
    weights = np.exp(x.mean((2, 3)) @ w["classifier"] + w["bias"])
    probabilities: Array = weights / weights.sum(1, keepdims=True)
    return probabilities


def main(target: str = "host") -> None:
    b = NetBuilder("conv_net")
    images = b.create_input("float32", IMAGES, "images")
    weights: dict[str, Variable] = {
        name: b.create_input("float32", shape, name) for name, shape in WEIGHT_SHAPES.items()
    }
    outputs = network(b, images, weights)
    program = b.build()
    executable = cinn.compile(
        program, inputs=[images, *weights.values()], outputs=outputs, target=target
    )
    print(f"{program.size()} ops became {executable.num_kernels} kernels.")

    rng = np.random.default_rng(0)
    pixels = rng.standard_normal(IMAGES, np.float32)
    arrays = {
        name: rng.normal(0, 0.3, shape).astype(np.float32) for name, shape in WEIGHT_SHAPES.items()
    }
    arrays["variance"] = 1 + arrays["variance"] ** 2
    probabilities, classes = executable(pixels, **arrays)
    exact = {name: w.astype(np.float64) for name, w in arrays.items()}
    expected = network_in_numpy(pixels.astype(np.float64), exact)
    np.testing.assert_allclose(probabilities, expected, rtol=1e-5, atol=1e-6)
    np.testing.assert_array_equal(classes, expected.argmax(1))
    print("The result matches NumPy's.")


if __name__ == "__main__":
    main(*sys.argv[1:])
