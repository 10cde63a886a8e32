"""`build_and_get_output` compiles a program once, and never confuses two programs."""

import numpy as np
import pytest

from cinn import _core
from cinn.frontend import NetBuilder
from cinn.testing._settings import settings
from support.compare import assert_matches
from support.programs import evaluate, record
from support.samples import uniform


def get_output(built, signature, *arrays):
    target = settings.target()
    (tensor,) = built.build_and_get_output(
        target, signature["inputs"], arrays, signature["outputs"]
    )
    return tensor.numpy(target)


def shifted_by(offset):
    return lambda b, x: b.add(x, b.fill_constant([1], offset, dtype="float32"))


def test_second_run_of_a_program_does_not_compile():
    x, y = uniform("float32", [23], seed=1), uniform("float32", [23], seed=2)
    recorded = record(shifted_by(1001.5), x)
    before = _core._compilation_count()
    assert_matches(get_output(*recorded, x), x + np.float32(1001.5))
    assert _core._compilation_count() == before + 1
    assert_matches(get_output(*recorded, y), y + np.float32(1001.5))
    assert _core._compilation_count() == before + 1


def test_an_equal_program_built_again_does_not_compile():
    x = uniform("float32", [23])
    get_output(*record(shifted_by(1002.5), x), x)
    before = _core._compilation_count()
    assert_matches(get_output(*record(shifted_by(1002.5), x), x), x + np.float32(1002.5))
    assert _core._compilation_count() == before


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param(shifted_by(1.0), shifted_by(1.0000001), id="constant"),
        pytest.param(
            lambda b, x: b.divide(x, b.fill_constant([1], 0.0, dtype="float32")),
            lambda b, x: b.divide(x, b.fill_constant([1], -0.0, dtype="float32")),
            id="sign_of_zero",
        ),
        pytest.param(
            lambda b, x: b.subtract(x, b.abs(x)), lambda b, x: b.subtract(b.abs(x), x), id="order"
        ),
        pytest.param(
            lambda b, x: b.reduce_max(x, [0]), lambda b, x: b.reduce_max(x, [1]), id="axis"
        ),
        pytest.param(
            lambda b, x: b.slice(x, [0], [0], [3]),
            lambda b, x: b.slice(x, [0], [1], [4]),
            id="offset",
        ),
        pytest.param(
            lambda b, x: [b.abs(x), b.negative(x)][0],
            lambda b, x: [b.abs(x), b.negative(x)][1],
            id="fetch",
        ),
    ],
)
def test_nearly_equal_programs_keep_their_own_results(first, second):
    x = uniform("float32", [5, 5])
    for program in (first, second, first):
        assert_matches(get_output(*record(program, x), x), *evaluate(program, x))


def test_constant_tables_that_differ_in_one_element():
    for last in (1, 2):
        table = [*range(999), last]
        recorded = record(lambda b, table=table: b.negative(b.constant(table)))
        assert_matches(get_output(*recorded), -np.int64(table))


def test_feed_order_is_part_of_the_program():
    builder = NetBuilder("feeds")
    x, y = (builder.create_input("int32", [1], name) for name in "xy")
    outputs = [builder.subtract(x, y)]
    built = builder.build()
    arrays = np.int32([5]), np.int32([3])
    assert get_output(built, {"inputs": [x, y], "outputs": outputs}, *arrays).tolist() == [2]
    assert get_output(built, {"inputs": [y, x], "outputs": outputs}, *arrays).tolist() == [-2]
