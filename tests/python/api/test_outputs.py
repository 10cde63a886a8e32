"""A program's outputs and their names."""

from collections import OrderedDict

import numpy as np
import pytest

import cinn
from cinn.frontend import NetBuilder

IOTA = np.arange(6, dtype=np.float32).reshape(2, 3)


def results_of(program, *arrays):
    executable = cinn.compile(program, program.get_inputs(), program.get_outputs())
    return [result.tolist() for result in executable(*arrays)]


def test_default_outputs_are_the_unread_results_in_order(builder, x, y):
    first, second, third = builder.split(x, [3], 1)
    last = builder.relu(second)
    program = builder.build()
    assert program.get_outputs() == [first, third, last]
    assert program.get_output_names() == [first.id(), third.id(), last.id()]


@pytest.mark.parametrize("kind", [list, tuple])
def test_listed_outputs_may_be_any_variables_and_repeat(builder, x, kind):
    inner = builder.relu(x)
    builder.exp(inner)
    program = builder.build(outputs=kind([inner, x, inner]))
    assert program.get_outputs() == [inner, x, inner]
    assert program.get_output_names() == [inner.id(), "x", inner.id()]


def test_dict_names_the_outputs_in_its_own_order(builder, x):
    inner = builder.relu(x)
    outputs = OrderedDict([("last", x), ("größe\0", inner), ("", inner)])
    outputs.move_to_end("last")
    program = builder.build(outputs=outputs)
    assert program.get_output_names() == ["größe\0", "", "last"]
    assert program.get_outputs() == [inner, inner, x]


@pytest.mark.parametrize("outputs", [[], {}])
def test_no_outputs_are_not_the_default_ones(builder, x, outputs):
    builder.relu(x)
    program = builder.build(outputs=outputs)
    assert (program.get_outputs(), program.get_output_names()) == ([], [])


@pytest.mark.parametrize(
    ("outputs", "kind", "message"),
    [
        (lambda x: x, TypeError, "must be a list of Variables, or a dict"),
        (lambda x: [x, None], TypeError, "must hold Variables, got NoneType"),
        (lambda x: {"a": "x"}, TypeError, "must hold Variables, got str"),
        (lambda x: {0: x}, TypeError, "strings as its keys, got int"),
        (lambda x: {"\ud800": x}, ValueError, "cannot be UTF-8"),
        (lambda x: {"a" * 70000: x}, ValueError, "a name of 70000 bytes"),
        (lambda x: [NetBuilder().constant(1, "far")], ValueError, "'far', which is not a variable"),
    ],
)
def test_bad_outputs_are_refused(builder, x, outputs, kind, message):
    builder.relu(x)
    with pytest.raises(kind, match=f"build: .*'outputs'.*{message}"):
        builder.build(outputs=outputs(x))


@pytest.mark.parametrize("fetches", [False, True])
def test_passes_keep_the_given_outputs(builder, x, host, fetches):
    turned = builder.transpose(x, [1, 0])
    back = builder.identity(builder.transpose(turned, [1, 0]))
    other = builder.scale(back, 2)
    program = builder.build(outputs={"turned": turned, "back": back})
    program.apply_pass([other.id()] if fetches else [], host)
    assert program.get_output_names() == ["turned", "back"]
    assert results_of(program, IOTA) == [IOTA.T.tolist(), IOTA.tolist()]


def test_default_output_stays_one_when_a_pass_reads_it(builder, host):
    fills = [builder.fill_constant([2], 1.5) for _ in range(2)]
    program = builder.build()
    for _ in range(2):
        program.apply_pass([], host, ["FillConstantFolding"])
        assert program[1].get_inputs() == [fills[0]]
        assert program.get_outputs() == fills


def test_fetched_variables_replace_the_default_outputs(builder, x, host):
    inner = builder.negative(x)
    kept, _ = builder.abs(inner), builder.exp(inner)
    program = builder.build()
    program.apply_pass({inner.id(), kept.id()}, host, ["DeadCodeEliminate"])
    assert (program.size(), program.get_outputs()) == (2, [inner, kept])
    program.apply_pass({inner.id()}, host, ["DeadCodeEliminate"])
    assert (program.size(), program.get_outputs()) == (1, [inner])
