import numpy as np
import pytest

import cinn
from cinn.frontend import Instruction, NetBuilder, Program, Variable

IOTA = np.arange(6, dtype=np.float32).reshape(2, 3)


def test_program_lists_its_inputs_and_instructions(builder, x, y):
    total = builder.subtract(x, y)
    out = builder.relu(total)
    program = builder.build()
    assert builder.name() == "test"
    assert program.size() == 2
    assert program.get_inputs() == [x, y]
    assert [instruction.get_op_type() for instruction in program] == ["subtract", "relu"]
    assert (program[-1].get_inputs(), program[-1].get_outputs()) == ([total], [out])
    assert "relu" in str(program[1])
    assert "\n" not in str(program[1])
    assert str(program[1]) in str(program)


@pytest.mark.parametrize("position", [1, -2])
def test_position_outside_the_program_is_an_index_error(builder, x, position):
    builder.relu(x)
    with pytest.raises(IndexError, match=str(position)):
        builder.build()[position]


def test_empty_program_is_refused(builder, x):
    with pytest.raises(ValueError, match="instruction"):
        builder.build()


def test_refused_op_records_nothing(builder, x):
    with pytest.raises(ValueError, match=r"reshape.*\[2, 3\]"):
        builder.reshape(x, [5])
    builder.relu(x)
    assert builder.build().size() == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda b, x: b.relu(None),
        lambda b, x: b.relu(IOTA),
        lambda b, x: b.add(x, 1),
        lambda b, x: b.sum([x, None]),
        lambda b, x: b.reshape(x, [1.5, 4]),
        lambda b, x: b.reshape(x, [np.float32(1.5), 6]),
        lambda b, x: b.reshape(x, [2**70]),
        lambda b, x: b.reshape(x, "6"),
        lambda b, x: b.cast(x, None),
        lambda b, x: b.scale(x, "2"),
        lambda b, x: b.reduce_sum(x, axes=[0]),
        lambda b, x: b.constant(1, dtype=32),
        lambda b, x: NetBuilder.relu(None, x),
        lambda b, x: Variable.id(None),
        lambda b, x: Program(),
        lambda b, x: Instruction(),
    ],
)
def test_argument_of_the_wrong_kind_is_a_type_error(builder, x, call):
    with pytest.raises(TypeError):
        call(builder, x)


def test_reduction_has_two_spellings(builder, x):
    assert builder.reduce_sum(x, axis=[1], keepdim=True).shape() == [2, 1]
    assert builder.reduce_sum(x, dim=[1], keep_dim=True).shape() == [2, 1]
    assert builder.reduce_sum(x, [1], keep_dim=True).shape() == [2, 1]
    assert builder.reduce_sum(x).shape() == [1]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("int32", -3),
        ("fp32", 0.5),
        ("fp32", 2),
        ("str", "text"),
        ("int32s", [1, 2]),
        ("fp32s", [0.5, 2]),
        ("fp32s", [np.float32(0.5)]),
        ("fp32s", [1, 2]),
        ("strs", ["a", "b"]),
        ("strs", []),
    ],
)
def test_attribute_reads_back(builder, x, kind, value):
    builder.relu(x)
    program = builder.build()
    program[0].set_attr("note", value)
    assert getattr(program[0], f"get_attr_{kind}")("note") == value


def test_attribute_that_is_missing_or_of_another_kind_is_named(builder, x):
    builder.scale(x, 2.5)
    instruction = builder.build()[0]
    with pytest.raises(ValueError, match="absent"):
        instruction.get_attr_int32("absent")
    with pytest.raises(TypeError, match=r"'scale'.*not an int"):
        instruction.get_attr_int32("scale")


def test_changed_attribute_changes_the_result(builder, x, host):
    out = builder.scale(x, 2.0)
    program = builder.build()
    (before,) = program.build_and_get_output(host, [x], [IOTA], [out])
    program[0].set_attr("scale", 3.0)
    (after,) = program.build_and_get_output(host, [x], [IOTA], [out])
    np.testing.assert_array_equal(before.numpy(host), IOTA * 2)
    np.testing.assert_array_equal(after.numpy(host), IOTA * 3)


def test_dtype_attribute_is_a_string_that_cannot_change_the_result_s_type(builder, x):
    builder.cast(x, "int32")
    instruction = builder.build()[0]
    instruction.set_attr("dtype", "int")
    with pytest.raises(ValueError, match="int8"):
        instruction.set_attr("dtype", "int8")
    assert instruction.get_attr_str("dtype") == "int32"


def test_instruction_moves_to_another_builder(builder, x):
    out = builder.negative(x)
    other = NetBuilder()
    other.create_input(x)
    other.append_instruction(builder.build()[0])
    (result,) = cinn.compile(other.build(), [x], [out])(IOTA)
    np.testing.assert_array_equal(result, -IOTA)
