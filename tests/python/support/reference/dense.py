"""Matrix products and convolutions. A convolution goes through its filter one tap at a time."""

import math

import numpy as np

from support.reference.casts import cast, widen


class _Taps:
    """What each tap reads of an NCHW input of `x_shape`, once that is padded."""

    def __init__(self, x_shape, w_shape, strides, paddings, dilations, algorithm):
        self.padding, self.counts, self.reads = [(0, 0), (0, 0)], [], []
        axes = zip(x_shape[2:], w_shape[2:], strides, paddings, dilations, strict=True)
        for extent, size, stride, padding, dilation in axes:
            span = dilation * (size - 1) + 1
            same = max((math.ceil(extent / stride) - 1) * stride + span - extent, 0)
            total = {"EXPLICIT": 2 * padding, "VALID": 0, "SAME": same}[algorithm]
            count = (extent + total - span) // stride + 1
            self.padding.append((total // 2, total - total // 2))
            self.counts.append(count)
            starts = range(0, span, dilation)
            self.reads.append([slice(start, start + count * stride, stride) for start in starts])

    def __iter__(self):
        """The tap's index into the filters, and into the padded input."""
        for i, rows in enumerate(self.reads[0]):
            for j, columns in enumerate(self.reads[1]):
                yield (..., i, j), (..., rows, columns)

    def unpad(self, x):
        (top, bottom), (left, right) = self.padding[2:]
        return x[..., top : x.shape[-2] - bottom, left : x.shape[-1] - right]


def _grouped(array, axis, groups):
    shape = array.shape
    return array.reshape(*shape[:axis], groups, shape[axis] // groups, *shape[axis + 1 :])


def _forward(x, w, _, groups, *window):
    taps = _Taps(x.shape, w.shape, *window)
    y = np.zeros([len(x), len(w), *taps.counts])
    x, w = _grouped(np.pad(x, taps.padding), 1, groups), _grouped(w, 0, groups)
    sums = _grouped(y, 1, groups)
    for tap, cells in taps:
        sums += np.einsum("ngchw,goc->ngohw", x[cells], w[tap])
    return y


def _backward_data(w, dy, shape, groups, *window):
    taps = _Taps(shape, w.shape, *window)
    dx = np.pad(np.zeros(shape), taps.padding)
    sums, w, dy = _grouped(dx, 1, groups), _grouped(w, 0, groups), _grouped(dy, 1, groups)
    for tap, cells in taps:
        sums[cells] += np.einsum("ngohw,goc->ngchw", dy, w[tap])
    return taps.unpad(dx)


def _backward_filter(x, dy, shape, groups, *window):
    taps = _Taps(x.shape, shape, *window)
    dw = np.zeros(shape)
    x, dy = _grouped(np.pad(x, taps.padding), 1, groups), _grouped(dy, 1, groups)
    for tap, cells in taps:
        _grouped(dw, 0, groups)[tap] = np.einsum("ngohw,ngchw->goc", dy, x[cells])
    return dw


_CONVOLUTIONS = {
    "forward": _forward,
    "backward_data": _backward_data,
    "backward_filter": _backward_filter,
}


def conv(
    x,
    w,
    strides=(1, 1),
    paddings=(0, 0),
    dilations=(1, 1),
    groups=1,
    conv_type="forward",
    data_format="NCHW",
    padding_algorithm="EXPLICIT",
    output_shape=(),
):
    order = [0, 3, 1, 2] if data_format == "NHWC" else [0, 1, 2, 3]
    shape = [output_shape[axis] for axis in order if output_shape]
    operands = [widen(operand).transpose(order) for operand in (x, w)]
    window = (strides, paddings, dilations, padding_algorithm)
    result = _CONVOLUTIONS[conv_type](*operands, shape, groups, *window)
    return cast(np.ascontiguousarray(result.transpose(np.argsort(order))), x.dtype)


class DenseOps:
    conv = staticmethod(conv)
    conv2d = staticmethod(conv)

    @staticmethod
    def depthwise_conv2d(x, w, data_format="NCHW", **options):
        channels = x.shape[3 if data_format == "NHWC" else 1]
        return conv(x, w, data_format=data_format, **{**options, "groups": channels})

    @staticmethod
    def matmul(x, y, transpose_x=False, transpose_y=False, alpha=1.0):
        left, right = (
            widen(operand).swapaxes(-1, -2) if swaps and operand.ndim > 1 else widen(operand)
            for operand, swaps in [(x, transpose_x), (y, transpose_y)]
        )
        return cast(np.atleast_1d(alpha * (left @ right)), x.dtype)

    @staticmethod
    def mul(x, y, x_num_col_dims=1, y_num_col_dims=1, is_infer=False):
        def matrix(array, cut):
            return widen(array).reshape(math.prod(array.shape[:cut]), math.prod(array.shape[cut:]))

        left, right = matrix(x, x_num_col_dims), matrix(y, y_num_col_dims)
        columns = y.shape[:y_num_col_dims] if is_infer else y.shape[y_num_col_dims:]
        product = left @ (right.T if is_infer else right)
        return cast(product.reshape(x.shape[:x_num_col_dims] + columns or 1), x.dtype)
