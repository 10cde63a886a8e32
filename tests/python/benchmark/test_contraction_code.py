"""What NVRTC makes of large matrix products and convolutions for sm_90. This needs no GPU."""

import re
from functools import cache

import pytest
from test_device_code import access_widths, local_memory_bytes, ptxas  # noqa: F401

import cinn
from cinn.frontend import NetBuilder


def dense_layer(b, x, w):
    return b.relu(b.matmul(x, w, transpose_y=True))


def convolution(b, x, w):
    return b.conv2d(x, w, paddings=[1, 1], data_format="NHWC")


# The program, its dtype and its operands' shapes.
PRODUCTS = {
    "float32": (NetBuilder.matmul, "float32", [4096, 4096], [4096, 4096]),
    "float64": (NetBuilder.matmul, "float64", [2048, 2048], [2048, 2048]),
    "float16": (dense_layer, "float16", [4096, 1024], [4096, 1024]),
    "wide_totals": (NetBuilder.matmul, "float32", [4096, 32768], [32768, 4096]),
    "convolution": (convolution, "float32", [32, 56, 56, 64], [64, 3, 3, 64]),
    "unaligned": (NetBuilder.matmul, "float32", [4097, 4099], [4099, 4095]),
}


@cache
def ptx_of(name):
    """Of the last kernel. One before it only pads."""
    program, dtype, *shapes = PRODUCTS[name]
    builder = NetBuilder(name)
    inputs = [builder.create_input(dtype, shape, f"x{i}") for i, shape in enumerate(shapes)]
    outputs = [program(builder, *inputs)]
    listing = cinn.explain(builder.build(), inputs, outputs, target="cuda", stage="ptx")
    return re.split(r"(?m)^kernel \d+ .*\n", listing)[-1]


@pytest.mark.parametrize("name", PRODUCTS)
def test_nothing_spills(ptxas, name):  # noqa: F811
    assert set(local_memory_bytes(ptxas, ptx_of(name))) == {0}


@pytest.mark.parametrize("name", PRODUCTS)
def test_each_shared_load_is_128_bits_and_feeds_many_products(name):
    loads = re.findall(r"\bld\.shared\.(\S+)", ptx_of(name))
    assert {re.sub(r"\.[bf]", "x", load) for load in loads} in ({"v4x32"}, {"v2x64"})
    assert ptx_of(name).count("fma.rn.") >= 5 * len(loads)


@pytest.mark.parametrize("name", [name for name in PRODUCTS if name != "unaligned"])
def test_factors_are_read_128_bits_at_a_time(name):
    assert access_widths("ld", ptx_of(name)) == {128}


@pytest.mark.parametrize("name", PRODUCTS)
def test_the_next_slice_is_loaded_before_the_arithmetic(name):
    ptx = ptx_of(name)
    assert ptx.index("st.shared") < ptx.rindex("ld.global") < ptx.index("fma.rn.")
