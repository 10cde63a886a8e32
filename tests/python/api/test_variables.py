import gc

import numpy as np
import pytest

import cinn
from cinn.common import Float, Int
from cinn.frontend import NetBuilder, Placeholder, Variable


def test_input_is_a_placeholder_with_the_given_id(x):
    assert isinstance(x, Placeholder)
    assert (x.id(), x.name(), str(x)) == ("x", "x", "x")
    assert (x.type(), x.shape()) == ("float32", [2, 3])


def test_op_returns_a_variable_with_a_new_id(builder, x):
    results = [builder.relu(x), builder.relu(x), builder.identity(x)]
    assert {type(result) for result in results} == {Variable}
    assert len({result.id() for result in results}) == 3


def test_generated_ids_restart():
    cinn.reset_name_id()
    first, second = Variable().id(), Variable().id()
    cinn.reset_name_id()
    assert first != second
    assert Variable().id() == first


def test_variable_is_described_and_then_made_an_input(builder):
    variable = Variable("v")
    assert variable.set_type(Int(8)).set_shape((4, 5)) is variable
    made = builder.create_input(variable)
    assert (made.id(), made.type(), made.shape()) == ("v", "int8", [4, 5])


def test_placeholder_is_made_an_input(builder):
    made = builder.create_input(Placeholder(Float(64), [7], "p"))
    assert (made.id(), made.type(), made.shape()) == ("p", "float64", [7])


def test_type_that_an_op_relies_on_cannot_change(builder, x):
    builder.relu(x)
    with pytest.raises(ValueError, match="x"):
        x.set_shape([100, 100])
    assert x.shape() == [2, 3]


def test_equality_is_identity_and_not_the_id(builder, x):
    assert Variable(x) == x
    assert {x: 1}[Variable(x)] == 1
    assert x != Variable("x")
    assert x != "x"


def test_variable_outlives_its_builder():
    builder = NetBuilder()
    result = builder.relu(builder.create_input("float32", [4], "x"))
    del builder
    gc.collect()
    assert result.shape() == [4]
    with pytest.raises(ValueError, match="NetBuilder that still exists"):
        result + 1


@pytest.mark.parametrize(
    "shape", [[3, 2], (3, 2), np.array([3, 2]), [np.int8(3), np.uint64(2)], range(3, 1, -1)]
)
def test_int_list_is_any_sequence_of_integers(builder, x, shape):
    assert builder.reshape(x, shape).shape() == [3, 2]
