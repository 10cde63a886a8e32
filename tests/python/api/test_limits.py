"""Each limit in docs/api.md: what is at it works, and what is past it raises."""

import numpy as np
import pytest

import cinn
from cinn.frontend import NetBuilder, Variable
from support.processes import run_python


def test_rank(builder):
    x = builder.create_input("int8", [1] * 31 + [2], "x")
    y = builder.transpose(x, list(reversed(range(32))))
    data = np.array([3, 4], "int8").reshape(x.shape())
    np.testing.assert_array_equal(cinn.compile(builder.build(), [x], [y])(data)[0], data.T)
    with pytest.raises(ValueError, match="'shape' has more than 32 dimensions"):
        builder.create_input("int8", [1] * 33, "y")
    with pytest.raises(ValueError, match=r"more than 32 dimensions.*'x' = int32"):
        builder.bitcast_convert(builder.cast(x, "int32"), "int8")


@pytest.mark.parametrize(
    "shape", [[2**48 + 1], [2**32, 2**32], [2**62, 4], [2**63 - 1] * 32, [0, 2**62, 2**62]]
)
def test_shape_whose_size_is_too_large_or_overflows(builder, shape):
    with pytest.raises(ValueError, match=r"'shape' has more than 2\^48 elements"):
        builder.create_input("int8", shape, "x")


def test_result_that_is_too_large_names_what_it_comes_from(builder):
    x = builder.create_input("int8", [2**30, 1], "x")
    y = builder.create_input("int8", [2**30], "y")
    with pytest.raises(ValueError, match=r"2\^48 elements.*'x' = int8\[1073741824, 1\], 'y' ="):
        builder.add(x, y)


def test_largest_tensor_compiles_and_cannot_be_allocated(builder, x):
    huge, small = builder.fill_constant([2**48], 1.0), builder.negative(x)
    program = builder.build()
    executable = cinn.compile(program, [], [huge])
    with pytest.raises(MemoryError):
        executable()
    (result,) = cinn.compile(program, [x], [small])(np.ones([2, 3], "float32"))
    assert (result == -1).all()


def test_variables_in_a_builder_and_parts_of_a_split(builder):
    x = builder.create_input("int8", [2**21], "x")
    with pytest.raises(ValueError, match=r"'num_or_sections' .* 1 to 1048576 parts"):
        builder.split(x, [2**21])
    with pytest.raises(ValueError, match="'num_or_sections' has more than 1048576 sizes"):
        builder.split(x, [0] * 2**20 + [-1])
    assert len(builder.split(x, [2**20])) == 2**20
    with pytest.raises(ValueError, match=r"split: builder 'test' would hold more than 2097152"):
        builder.split(x, [2**20])
    assert builder.negative(x).shape() == [2**21]


@pytest.mark.parametrize(
    ("argument", "named"),
    [
        ("name", NetBuilder),
        ("id", Variable),
        ("id_hint", lambda name: NetBuilder().create_input("int8", [1], name)),
        ("name", lambda name: NetBuilder().constant(1, name)),
    ],
)
def test_length_of_a_name(argument, named):
    assert named("é" * 2**15).name() == "é" * 2**15
    with pytest.raises(ValueError, match=f"'{argument}' has 65537 bytes"):
        named("é" * 2**15 + "a")


@pytest.mark.parametrize("innermost", [1.0, []])
def test_nested_lists_that_share_their_items(builder, innermost):
    value = innermost
    for _ in range(29):
        value = [value, value]
    with pytest.raises(ValueError, match="'value' has more than 268435456 items"):
        builder.constant(value)


def test_window_attribute(builder):
    x = builder.create_input("float32", [1, 1, 2, 2], "x")
    y = builder.pool2d(x, "max", [2**31 - 1] * 2, [2**31 - 1] * 2, [2**30] * 2)
    data = np.float32([[[[1, 4], [3, 2]]]])
    assert cinn.compile(builder.build(), [x], [y])(data)[0].tolist() == [[[[4]]]]
    with pytest.raises(ValueError, match="'stride' must have entries from 1 to 2147483647"):
        builder.pool2d(x, "max", [1, 1], [2**31] * 2)


def test_jobs_under_memory_caps_work_or_raise_and_then_work():
    process = run_python("-m", "api.memory_caps", 0.125, OPENBLAS_NUM_THREADS="1")
    assert process.returncode == 0, process.stdout
