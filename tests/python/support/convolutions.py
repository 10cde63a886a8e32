"""Convolutions to sweep over. Each is described in NCHW, and serves all three directions."""

from dataclasses import dataclass, field

import numpy as np

from support.reference.dense import conv
from support.samples import whole_numbers

DIRECTIONS = ("forward", "backward_data", "backward_filter")


@dataclass(frozen=True)
class Convolution:
    x_shape: list
    w_shape: list
    options: dict = field(default_factory=dict)

    def arrays(self, layout="NCHW", dtype="float32", draw=whole_numbers):
        """x, w and dy."""
        order = [0, 2, 3, 1] if layout == "NHWC" else [0, 1, 2, 3]
        y_shape = conv(np.zeros(self.x_shape), np.zeros(self.w_shape), **self.options).shape
        shapes = [
            [shape[axis] for axis in order] for shape in (self.x_shape, self.w_shape, y_shape)
        ]
        return [draw(dtype, shape, seed=seed) for seed, shape in enumerate(shapes)]

    def program(self, arrays, layout="NCHW", directions=DIRECTIONS):
        """Takes x, w and dy, and gives a result for each direction."""
        shapes = [[], list(arrays[0].shape), list(arrays[1].shape)]

        def convolve(b, x, w, dy):
            calls = zip(DIRECTIONS, [(x, w), (w, dy), (x, dy)], shapes, strict=True)
            return [
                b.conv(
                    *pair, conv_type=name, data_format=layout, output_shape=shape, **self.options
                )
                for name, pair, shape in calls
                if name in directions
            ]

        return convolve


def _case(x_shape, w_shape, **options):
    return Convolution(x_shape, w_shape, options)


CONVOLUTIONS = {
    "plain": _case([2, 3, 7, 9], [5, 3, 3, 2]),
    "pointwise": _case([2, 8, 4, 6], [12, 8, 1, 1]),
    "padded": _case([2, 4, 6, 8], [8, 4, 3, 3], paddings=[1, 1]),
    "padding_wider_than_filter": _case([1, 2, 3, 4], [3, 2, 2, 1], paddings=[4, 2]),
    "strided": _case([2, 4, 9, 8], [4, 4, 3, 3], strides=[2, 2], paddings=[1, 1]),
    "stride_leaves_cells_unread": _case([2, 3, 10, 12], [4, 3, 1, 2], strides=[2, 4]),
    "patches": _case([2, 3, 8, 12], [6, 3, 4, 4], strides=[4, 4]),
    "stride_beyond_the_input": _case([2, 2, 5, 6], [3, 2, 3, 3], strides=[2**31 - 1, 100]),
    "dilated": _case([1, 3, 9, 11], [4, 3, 3, 2], dilations=[2, 4], paddings=[2, 1]),
    "coprime_steps": _case([1, 2, 17, 19], [3, 2, 4, 3], strides=[3, 5], dilations=[2, 3]),
    "steps_share_a_factor": _case(
        [1, 2, 16, 19], [3, 2, 3, 4], strides=[2, 6], dilations=[2, 4], paddings=[1, 3]
    ),
    "reads_only_padding": _case([2, 2, 1, 1], [2, 2, 1, 1], strides=[2, 2], paddings=[1, 1]),
    "grouped": _case([2, 6, 6, 7], [9, 2, 3, 3], groups=3, paddings=[1, 0], strides=[1, 2]),
    "depthwise": _case([2, 5, 7, 18], [5, 1, 3, 3], groups=5, paddings=[1, 1]),
    "depthwise_multiplied": _case([1, 3, 8, 8], [6, 1, 3, 3], groups=3, strides=[2, 2]),
    "one_result_cell": _case([3, 4, 5, 5], [6, 4, 5, 5]),
    "one_filter": _case([2, 3, 6, 6], [1, 3, 3, 3], paddings=[1, 1]),
    "valid": _case([1, 2, 7, 7], [3, 2, 3, 3], paddings=[2, 2], padding_algorithm="VALID"),
    "same": _case([1, 2, 8, 7], [3, 2, 3, 4], strides=[2, 1], padding_algorithm="SAME"),
    "same_dilated": _case([1, 2, 6, 7], [3, 2, 2, 3], dilations=[3, 2], padding_algorithm="SAME"),
    "no_images": _case([0, 2, 5, 5], [3, 2, 3, 3]),
    "no_channels": _case([2, 0, 5, 5], [3, 0, 3, 3]),
    "no_filters": _case([2, 2, 5, 5], [0, 2, 3, 3]),
    "no_rows": _case([2, 2, 0, 5], [3, 2, 1, 3]),
    "no_rows_but_padding": _case([2, 2, 0, 5], [3, 2, 2, 3], paddings=[2, 0]),
}


def random_convolution(seed):
    rng = np.random.default_rng(seed)

    def draw(low, high, count=None):
        return np.asarray(rng.integers(low, high, count, endpoint=True)).tolist()

    groups, channels, filters = draw(1, 3), draw(1, 9), draw(1, 20)
    sizes, dilations, paddings = draw(1, 5, 2), draw(1, 3, 2), draw(0, 3, 2)
    extents = [(k - 1) * d + draw(1, 14) for k, d in zip(sizes, dilations, strict=True)]
    return _case(
        [draw(1, 3), groups * channels, *extents],
        [groups * filters, channels, *sizes],
        strides=draw(1, 4, 2),
        paddings=paddings,
        dilations=dilations,
        groups=groups,
        padding_algorithm=["EXPLICIT", "EXPLICIT", "SAME", "VALID"][draw(0, 3)],
    )
