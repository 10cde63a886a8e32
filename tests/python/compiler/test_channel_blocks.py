"""Between convolutions with constant filters, the host keeps channels in blocks.

The data is small whole numbers, so sums are exact in any order.
"""

import random
import re

import pytest

import cinn
from cinn.common import DefaultHostTarget
from support.compare import EQUAL
from support.programs import check, explain
from support.samples import whole_numbers


def shape_of(x):
    return list(x.shape() if callable(x.shape) else x.shape)


class Layers:
    """Each method applies one layer to an NCHW image, with sizes that it draws."""

    def __init__(self, builder, seed=0, dtype="float32"):
        self.b = builder
        self.rng = random.Random(seed)
        self.dtype = dtype

    def constant(self, shape):
        return self.b.constant(whole_numbers(self.dtype, shape, seed=self.rng.randrange(1000)))

    def convolve(self, x, filters=32, size=3, stride=1, groups=1):
        w = self.constant([filters, shape_of(x)[1] // groups, size, size])
        y = self.b.conv2d(x, w, [stride] * 2, [size // 2] * 2, groups=groups)
        # Keeps the numbers small, and unlike a clip still shows a wrong term.
        return self.b.remainder(y, self.b.fill_constant([1], 7, dtype=self.dtype))

    def any_convolution(self, x):
        choose = self.rng.choice
        filters = choose([8, 16, 20, 24, 32, 48, 64, 96])
        groups = choose([1, 1, 2]) if shape_of(x)[1] % 2 == 0 else 1
        return self.convolve(x, filters, choose([1, 3, 3, 5]), choose([1, 1, 2]), groups)

    def depthwise(self, x):
        return self.convolve(x, shape_of(x)[1], groups=shape_of(x)[1])

    def bias(self, x):
        return self.b.subtract(x, self.constant([1, shape_of(x)[1], 1, 1]))

    def constant_image(self, x):
        return self.b.add(x, self.constant([1, *shape_of(x)[1:]]))

    def residual(self, x):
        return self.b.subtract(x, self.convolve(x, shape_of(x)[1], self.rng.choice([1, 3])))

    def pool(self, x):
        return self.b.pool2d(x, "max", [3, 3], [self.rng.choice([1, 2])] * 2, [1, 1])

    def gate(self, x):
        return self.b.subtract(x, self.b.reduce_max(x, [2, 3], True))

    def channel_maximum(self, x):
        return self.b.subtract(x, self.b.reduce_max(x, [1], True))

    def concat_channels(self, x):
        return self.b.concat([x, self.convolve(x, self.rng.choice([16, 20, 24, 32]))], 1)

    def concat_24_channels(self, x):
        return self.b.concat([x, self.convolve(x, 24)], 1)

    def concat_rows(self, x):
        return self.b.concat([x, self.bias(x)], 2)

    def upsample(self, x):
        return self.b.repeat(x, 2, self.rng.choice([2, 3]))

    def pad_image(self, x):
        return self.b.pad(x, [0, 0, 0, 0, 1, 0, 0, 2], 3.0)

    def pad_channels(self, x):
        return self.b.pad(x, [0, 0, 16, 0, 0, 0, 0, 0], 3.0)

    def slice_channels(self, x):
        channels = shape_of(x)[1]
        return self.b.slice(x, [1], [self.rng.choice([1, channels // 2])], [channels])

    def reverse(self, x):
        return self.b.reverse(x, [self.rng.choice([0, 1, 3])])

    def transpose(self, x):
        return self.b.transpose(x, self.rng.choice([[0, 1, 3, 2], [0, 3, 2, 1]]))


KEEP_BLOCKS = ["bias", "residual", "pool", "gate", "concat_rows", "upsample", "pad_image"]
NEED_PLAIN_ORDER = ["depthwise", "constant_image", "channel_maximum", "pad_channels"]
DEPEND_ON_SIZES = ["any_convolution", "concat_channels", "slice_channels", "reverse", "transpose"]

X = whole_numbers("float32", [2, 5, 9, 14])


def between_convolutions(layer):
    def program(b, x):
        layers = Layers(b)
        return layers.convolve(getattr(layers, layer)(layers.convolve(x)))

    return program


@pytest.mark.parametrize("layer", KEEP_BLOCKS + NEED_PLAIN_ORDER + DEPEND_ON_SIZES)
def test_results(layer):
    check(between_convolutions(layer), X, tolerance=EQUAL)


def keeps_blocks(layer):
    """In the plain order, the last convolution's taps along a row read neighbouring elements."""
    kernels = explain("kernels", between_convolutions(layer), X)
    stage = kernels.rpartition(" contracting ")[2].partition("reduce by")[0]
    tap = re.findall(r"(i\d+) < 3", stage.partition(" where ")[0])[-1]
    offsets = re.findall(r"= b\d+\[(.*)\]", stage)
    return not any(tap in offset.split(" + ") for offset in offsets)


@pytest.mark.host_only
@pytest.mark.parametrize("layer", KEEP_BLOCKS + NEED_PLAIN_ORDER)
def test_which_layers_keep_the_blocks(layer):
    assert keeps_blocks(layer) == (layer in KEEP_BLOCKS)


@pytest.mark.host_only
def test_only_blocks_of_one_width_are_joined():
    widths = {
        cinn._core._panel_width("float32", count, True, DefaultHostTarget()) for count in (24, 32)
    }
    assert keeps_blocks("concat_24_channels") == (len(widths) == 1)


def random_network(seed):
    def program(b, x):
        layers = Layers(b, seed, "float64" if seed % 4 == 0 else "float32")
        names = 2 * KEEP_BLOCKS + NEED_PLAIN_ORDER + 2 * DEPEND_ON_SIZES
        images = [layers.any_convolution(b.cast(x, layers.dtype))]
        for name in layers.rng.choices(names, k=5):
            if shape_of(images[-1])[1] > 1:
                images.append(getattr(layers, name)(images[-1]))
        taken_out = layers.rng.sample(images, layers.rng.choice([0, 0, 1]))
        return [layers.any_convolution(images[-1]), *taken_out]

    return program


@pytest.mark.host_only
@pytest.mark.parametrize("seed", range(40))
def test_random_networks(seed):
    rng = random.Random(seed)
    shape = [rng.randint(1, 3), rng.choice([3, 16]), rng.randint(1, 15), rng.randint(1, 15)]
    check(random_network(seed), whole_numbers("float32", shape), tolerance=EQUAL)
