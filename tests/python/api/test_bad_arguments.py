"""A seeded run of the fuzzer of arguments, and the messages that it cannot judge."""

import itertools
import re

import numpy as np
import pytest

import cinn
from api.bad_arguments.calls import FUNCTIONS
from api.bad_arguments.campaign import findings
from api.bad_arguments.oracle import Call, failure
from cinn.frontend import NetBuilder
from compiler.random_programs.worker import Worker

TIMEOUT = 600  # Only so that a hang ends.
SEEDS = range(0, 24, 4)  # They spoil one valid call, and the first is also compiled and run.


def test_fuzzed_calls_name_an_argument_or_work():
    with Worker(TIMEOUT) as worker:
        lines = [line for each in FUNCTIONS for line in findings(worker, each, SEEDS, 24)]
    assert not lines, "\n".join(lines)


@pytest.mark.parametrize(
    "error", [ValueError("too large"), TypeError("argument 'x' is bad"), KeyError("'axis'")]
)
def test_fuzzer_refuses_a_vague_or_misplaced_error(error, monkeypatch):
    def refuse(*_, **__):
        raise error

    call = Call("b.flip", {"x": "var('int8', [2])", "axis": "None"}, ("axis",), ("x", "axis"))
    assert failure(call) is None
    monkeypatch.setattr(NetBuilder, "flip", refuse)
    assert "names no argument" in failure(call)


MESSAGES = [
    (lambda b, x: b.relu(None), TypeError, "relu: argument 'x' must be an object of class Var"),
    (lambda b, x: b.add(x), TypeError, "add: argument 'y' is missing"),
    (lambda b, x: b.add(x, x, x=x), TypeError, "add: argument 'x' is given twice"),
    (lambda b, x: b.relu(x, axis=1), TypeError, "no argument 'axis'; the arguments are (x)"),
    (lambda b, x: b.relu(x, x), TypeError, "at most 1 arguments by position, got 2"),
    (lambda b, x: b.reshape(x, [3, 2.0]), TypeError, "'shape[1]' must be an integer, got float"),
    (lambda b, x: b.reshape(x, 6), TypeError, "'shape' must be a list, got int 6"),
    (lambda b, x: b.reshape(x, [2**63]), TypeError, "'shape[0]' must fit in int64"),
    (lambda b, x: b.reduce_sum(x, dim=["a"]), TypeError, "'dim[0]' must be an integer"),
    (lambda b, x: b.cast(x, "real"), ValueError, "'dtype' is an unknown dtype 'real'"),
    (lambda b, x: b.cast(x, np.float32), TypeError, "'dtype' must be a Type or a dtype's name"),
    (lambda b, x: b.layer_norm(x, 2), TypeError, "'scale' must be an object of class Variable or"),
    (lambda b, x: b.resize(x, [1, 1], "\ud800"), ValueError, "'mode' cannot be UTF-8"),
    (lambda b, x: b.softmax(x, data_format=b"\xff"), ValueError, "'data_format' cannot be UTF-8"),
    (lambda b, x: b.fill_constant([1], 1, force_cpu=1.5), TypeError, "'force_cpu' must be True"),
    (lambda b, x: b.constant(np.array([1j])), ValueError, "'value' has an unknown dtype"),
    (lambda b, x: b.reshape(x, range(2**40)), ValueError, "'shape' has more than 2097152 items"),
    (lambda b, x: cinn.frontend.Placeholder("int8", None), TypeError, "Placeholder: argument 'sh"),
]


@pytest.mark.parametrize(("call", "kind", "message"), MESSAGES)
def test_error_says_what_is_wrong(builder, x, call, kind, message):
    with pytest.raises(kind, match=re.escape(message)):
        call(builder, x)
    assert builder.relu(x).shape() == [2, 3]


def test_unread_attribute_that_is_no_text_is_printed_escaped(builder):
    x = builder.create_input("float32", [1, 1, 2, 2], "x")
    builder.pool2d(x, "avg", [1], global_pooling=True, padding_algorithm=b"\xff")
    program = builder.build()
    assert r'padding_algorithm="\xff"' in str(program[0])
    assert str(program[0]) in str(program)


def test_generator_of_axes_is_read(builder, x):
    assert builder.reduce_sum(x, (axis for axis in [1])).shape() == [2]


def test_rest_of_a_refused_generator_is_not_taken_for_all_axes(builder, x):
    with pytest.raises(TypeError, match="'axis' gave items of the wrong kind"):
        builder.reduce_sum(x, (axis for axis in [1.0]))


def test_endless_generator_is_refused(builder, x):
    with pytest.raises(TypeError, match=r"'shape' gave items .* or more than"):
        builder.reshape(x, map(abs, itertools.repeat(1)))


def test_integer_beyond_float64_is_infinite(builder):
    values = [builder.constant([10**400, -(10**400)], dtype="float32")]
    (result,) = cinn.compile(builder.build(), [], values)()
    assert result.tolist() == [np.inf, -np.inf]
