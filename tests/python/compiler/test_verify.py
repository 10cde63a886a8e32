"""`cinn.verify` finds planted faults, and passes programs that are only sensitive.

Its judgement is the same on every target, so the tests that compile much run on the host only.
"""

import numpy as np
import pytest

import cinn
from cinn import _verify
from cinn.frontend import NetBuilder
from compiler.random_programs.generator import generate
from compiler.random_programs.verification import verify
from support.programs import record
from support.samples import uniform
from support.targets import chosen_target

X = uniform("float32", [8, 64], -1, 1, 1)
W = uniform("float32", [64, 64], -1, 1, 2)


@pytest.fixture
def plant(monkeypatch):
    """Makes verify's compiled programs come from another one, with the same variables in order."""

    def variables(program):
        results = (y for i in range(program.size()) for y in program[i].get_outputs())
        return [*program.get_inputs(), *results]

    def substitute(faulty, arrays, only_if=lambda outputs: True):
        other, _ = record(faulty, *arrays)

        def compile_other(program, inputs, outputs, target):
            if not only_if(outputs):
                return cinn.compile(program, inputs, outputs, target)
            twins = dict(zip(variables(program), variables(other), strict=True))
            return cinn.compile(
                other, *([twins[v] for v in vs] for vs in (inputs, outputs)), target
            )

        monkeypatch.setattr(_verify, "compile", compile_other)

    return substitute


def network(b, x, w, gain=1.0, late_gain=1.0):
    hidden = b.tanh(b.scale(b.matmul(x, w), gain))
    return b.softmax(b.scale(b.matmul(hidden, w), late_gain))


def test_right_program_passes():
    assert verify(network, X, W) is None


@pytest.mark.parametrize(
    ("fault", "position"), [({"gain": 1.01}, 1), ({"late_gain": 1.01}, 4), ({"gain": np.nan}, 1)]
)
@pytest.mark.host_only
def test_first_wrong_value_is_named(plant, fault, position):
    plant(lambda b, x, w: network(b, x, w, **fault), [X, W])
    with pytest.raises(AssertionError, match=rf"'var_\d+' \(scale, instruction {position}\) diff"):
        verify(network, X, W)


@pytest.mark.parametrize("dtype", ["int64", "bfloat16", "float64"])
def test_message_has_the_position_and_both_values(plant, dtype):
    def program(b, x, wrong=0):
        offsets = b.constant([[0, 0, 0], [0, wrong, 0]], "offsets", dtype)
        return b.abs(b.add(x, offsets))

    x = np.arange(6).reshape(2, 3).astype(dtype)
    plant(lambda b, x: program(b, x, wrong=1), [x])
    expected = r"'offsets' \(constant, instruction 0\) differs at \[1, 1\]: 0(.0)? op by op, but 1"
    with pytest.raises(AssertionError, match=expected + r"(.0)? compiled; 1 of the 6 elements"):
        verify(program, x)


def test_last_bit_of_an_elementwise_result_counts(plant):
    plant(lambda b, x: b.scale(x, 1 + 2**-23), [X])
    with pytest.raises(AssertionError, match="scale"):
        verify(lambda b, x: b.scale(x, 1), X)


@pytest.mark.host_only
def test_fault_that_fetching_other_values_hides_is_still_found(plant):
    built, signature = record(network, X, W)
    plant(lambda b, x, w: network(b, x, w, gain=1.01), [X, W], signature["outputs"].__eq__)
    with pytest.raises(AssertionError, match=r"\(softmax, instruction 5\)"):
        cinn.verify(built, feeds=[X, W], **signature)


SENSITIVE = {
    "floor": lambda b, s: b.floor(s),
    "sign": lambda b, s: b.sign(s),
    "reciprocal": lambda b, s: b.reciprocal(s),
    "sqrt": lambda b, s: b.sqrt(s),
    "argmax": lambda b, s: b.argmax(b.reshape(s, [16, 4]), 1),
    "argsort": lambda b, s: b.argsort(s, 0, True)[0],
    "to_bool": lambda b, s: b.cast(s, "bool"),
    "equal": lambda b, s: b.equal(s, b.reverse(s, [0])),
    "bits": lambda b, s: b.bitcast_convert(s, "int32"),
}


@pytest.mark.parametrize("hides_sums", [False, True])
@pytest.mark.parametrize("name", SENSITIVE)
@pytest.mark.host_only
def test_another_order_of_a_cancelling_sum_is_no_alarm(plant, name, hides_sums):
    """The compiled program adds rows backwards. With `hides_sums`, only if none is fetched."""
    terms = uniform("float32", [64, 50], -100, 100, 3)
    x = np.random.default_rng(0).permuted(np.hstack([terms, -terms]), axis=1)

    def program(b, x, axes=()):
        return SENSITIVE[name](b, b.reduce_sum(b.reverse(x, axes), [1]))

    built, signature = record(program, x)
    plant(lambda b, x: program(b, x, [1]), [x], lambda ys: not hides_sums or len(ys) == 1)
    (reordered,) = _verify.compile(built, **signature)(x)
    assert reordered.tobytes() != cinn.compile(built, **signature)(x)[0].tobytes()
    cinn.verify(built, feeds=[x], **signature)


def test_random_ops_draw_the_same_values_and_are_free_afterwards():
    def program(b, x):
        noise = b.gaussian_random([8, 64]) + b.uniform_random([8, 64])
        return [b.dropout(x + noise)[0], b.randint([5], 0, 1000)]

    verify(program, X)
    built, signature = record(program, X)
    executable = cinn.compile(built, **signature)
    assert (executable(X)[0] != executable(X)[0]).any()


@pytest.mark.host_only
def test_nan_and_infinity_are_no_alarm():
    x = np.float32([[np.nan, 1, 2], [np.inf, -np.inf, 0], [3e38, 3e38, -3e38]])
    verify(lambda b, x: [b.log(x), b.softmax(x), b.reduce_sum(x * x, [1]) / 2], x)


def test_feeds_may_be_named_and_are_checked():
    b = NetBuilder()
    x = b.create_input("float32", [8, 64], "x")
    y = b.exp(x)
    arguments = (b.build(), [x], [y, x, y])
    cinn.verify(*arguments, {"x": X}, chosen_target())
    cinn.verify(*arguments, {x: X}, chosen_target())
    with pytest.raises(ValueError, match=r"input 'x' must be float32\[8, 64\]"):
        cinn.verify(*arguments, [W], chosen_target())
    with pytest.raises(TypeError, match="'feeds' needs one array for each"):
        cinn.verify(*arguments, [], chosen_target())


@pytest.mark.parametrize("seed", [0, 1, 2, 4, 5, 6])
@pytest.mark.host_only
def test_fuzzed_program_is_no_alarm(seed):
    script = generate(seed)
    verify(script.program, *script.arrays())
