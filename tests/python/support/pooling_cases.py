"""Poolings by the risk they carry: an image's height and width, and the keywords."""

from support.samples import uniform, whole_numbers


def _case(size, kernel_size, **keywords):
    return size, {"kernel_size": kernel_size, **keywords}


POOLINGS = {
    "tiles": _case((8, 36), [2, 2], stride=[2, 2]),
    "rest_is_dropped": _case((7, 11), [2, 3], stride=[2, 3]),
    "one_entry": _case((9, 37), [3], stride=[2], padding=[1, 1]),
    "default_stride": _case((5, 19), [3, 3], padding=[1, 1]),
    "one_cell": _case((3, 5), [1, 1]),
    "gaps": _case((9, 11), [2, 1], stride=[3, 4]),
    "inclusive": _case((7, 9), [3, 4], stride=[2, 3], padding=[1, 2], exclusive=False),
    "four_paddings": _case((6, 7), [3, 4], stride=[1, 2], padding=[2, 0, 1, 3]),
    "ceil": _case((8, 9), [3, 2], stride=[2, 2], ceil_mode=True),
    "ceil_inclusive": _case(
        (8, 9), [3, 4], stride=[2, 3], padding=[1, 1], ceil_mode=True, exclusive=False
    ),
    "ceil_beyond_the_image": _case((2, 3), [3, 4], stride=[2, 2], ceil_mode=True),
    "same": _case((7, 10), [4, 3], stride=[2, 3], padding=[9, 9], padding_algorithm="SAME"),
    "same_inclusive": _case(
        (7, 10), [3, 3], stride=[2, 3], exclusive=False, padding_algorithm="SAME"
    ),
    "valid_ceil": _case(
        (8, 7), [3, 2], stride=[2, 2], padding=[1, 1], ceil_mode=True, padding_algorithm="VALID"
    ),
    "whole_image": _case((7, 7), [7, 7]),
    "much_overlap": _case((12, 21), [7, 9], padding=[3, 4]),
    "larger_than_the_image": _case((3, 4), [9, 7], stride=[1, 2], padding=[4, 3]),
    "one_pixel": _case((1, 1), [3, 3], padding=[1, 1], exclusive=False),
    "global": _case((13, 17), [2, 2], stride=[2, 2], padding=[1, 1], global_pooling=True),
    "global_over_adaptive": _case((5, 3), [2, 2], global_pooling=True, adaptive=True),
    "adaptive_even": _case((6, 20), [3, 4], adaptive=True),
    "adaptive_uneven": _case(
        (13, 22), [5, 6], stride=[3, 3], padding=[1, 1], exclusive=False, adaptive=True
    ),
    "adaptive_enlarging": _case((3, 5), [7, 10], adaptive=True),
    "adaptive_mixed": _case((23, 2), [2, 3], adaptive=True),
}


def images(dtype, size, layout, has_ties=False, channels=3):
    shape = [2, *size, channels] if layout == "NHWC" else [2, channels, *size]
    return whole_numbers(dtype, shape, -9, -6) if has_ties else uniform(dtype, shape)
