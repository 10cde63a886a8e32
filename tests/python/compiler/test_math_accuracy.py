"""The math functions, against those of a wider type. `scripts/math_accuracy.sh` tries more."""

import math
import re

import numpy as np
import pytest

import cinn
from compiler.worst_errors import RUN, compiled, sample, worst_in_runs, worst_of
from support.accuracy import INLINE, LIBRARY, goal, reference, ulp_errors
from support.compare import assert_matches
from support.processes import run_python
from support.processors import OLDER_LEVELS
from support.programs import record, run
from support.targets import chosen_target

FLOAT32 = np.finfo(np.float32)
INF = math.inf
NAN = math.nan
SAMPLES = 100_003  # Odd, so that the last vector is a partial one.

POLYNOMIALS = ["exp", "log", "log2", "log10", "tanh", "erf"]

# In ULPs: with fused multiply-add, and without it.
ERROR_BOUNDS = {
    "exp": (1.0, 1.5),
    "log": (1.25, 1.5),
    "log2": (1.5, 2.5),
    "log10": (1.5, 2.5),
    "tanh": (2.5, 3.0),
    "erf": (2.5, 3.0),
}


def evaluate(op, x):
    (result,) = run(lambda b, argument: getattr(b, op)(argument), x)
    return result


def rounded(x, dtype):
    with np.errstate(over="ignore"):
        return x.astype(dtype)


def uniform(low, high):
    return np.random.default_rng(0).uniform(low, high, SAMPLES).astype(np.float32)


def any_bits(end=2**32):
    return np.random.default_rng(0).integers(0, end, SAMPLES, dtype=np.uint32).view(np.float32)


def neighbours(center):
    steps = np.arange(SAMPLES, dtype=np.int32) - SAMPLES // 2
    return (np.float32(center).view(np.int32) + steps).view(np.float32)


# Of all 2^32, with fused multiply-add.
WORST_ARGUMENTS = {
    "exp": 5.2016387,
    "log": 1.5593206,
    "log2": 1.325181,
    "log10": 1.329148,
    "tanh": 0.48619148,
    "erf": 0.38371995,
    "expm1": 1.0676112,
    "log1p": -9.685754e-08,
    "rsqrt": 8.559683e37,
    "sigmoid": -4.157294,
    "silu": -16.684786,
    "softplus": -2.7570076,
    "gelu": 1.1437434,
}
ARGUMENTS = {
    "any_bits": any_bits(),
    "denormal": any_bits(end=2**FLOAT32.nmant),
    "below_two": uniform(-2, 2),
    "up_to_saturation": uniform(-12, 12),
    "whole_range_of_exp": uniform(-110, 95),
    "worst_of_all": np.float32(list(WORST_ARGUMENTS.values())),
    "around_one": neighbours(1),
    "around_root_two": neighbours(math.sqrt(2)),
    "exp_starts_to_overflow": neighbours(math.log(FLOAT32.max)),
    "exp_turns_denormal": neighbours(math.log(FLOAT32.smallest_normal)),
    "exp_turns_zero": neighbours(math.log(FLOAT32.smallest_subnormal) - math.log(2)),
}


@pytest.fixture(scope="module")
def has_fused_multiply_add():
    if chosen_target() == "cuda":
        return True
    program, signature = record(lambda b, x: b.exp(x), np.zeros(64, np.float32))
    assembly = cinn.explain(program, **signature, stage="asm")
    return "fmadd" in assembly or "fmla" in assembly


@pytest.mark.parametrize("arguments", ARGUMENTS)
@pytest.mark.parametrize("op", POLYNOMIALS)
def test_error_is_within_bound(op, arguments, has_fused_multiply_add):
    x = ARGUMENTS[arguments]
    errors = ulp_errors(op, x, evaluate(op, x))
    fused_bound, unfused_bound = ERROR_BOUNDS[op]
    bound = fused_bound if has_fused_multiply_add else unfused_bound
    assert errors.max() <= bound, f"at x = {x[errors.argmax()]!r}"


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "op", [*INLINE, *(pytest.param(op, marks=pytest.mark.host_only) for op in LIBRARY)]
)
def test_sample_meets_the_goal(op, dtype):
    x = np.append(sample(dtype, 500), np.array(WORST_ARGUMENTS.get(op, 1), dtype))
    error, argument = worst_of(op, x, evaluate(op, x))
    assert error <= goal(op), f"at x = {argument!r}"


ONCE_WRONG = {
    "denormal_sigmoid": ("sigmoid", np.float32([-88.72355, -95, -103])),
    "denormal_sigmoid_in_float64": ("sigmoid", np.float64([-709.8448517691277, -740])),
    "worst_exp_of_libmvec": ("exp", np.float64([-2.8480640781442554])),
    "expm1_doubles_the_error_of_exp": ("expm1", np.float64([0.6021006901110121])),
    "softplus_adds_to_the_error_of_exp": ("softplus", np.float64([-3.4606510195213])),
}


@pytest.mark.parametrize(("op", "x"), ONCE_WRONG.values(), ids=ONCE_WRONG)
def test_hard_arguments_meet_the_goal(op, x):
    assert ulp_errors(op, x, evaluate(op, x)).max() <= goal(op)


def test_float64_exp_at_the_ends_of_its_range():
    info = np.finfo(np.float64)
    ends = np.log([info.max, info.smallest_normal, info.smallest_subnormal]) - [0, 0, math.log(2)]
    x = (ends.view(np.int64)[:, None] + np.arange(-50, 50)).view(np.float64).ravel()
    assert ulp_errors("exp", x, evaluate("exp", x)).max() <= 1.5


def runs_around(argument):
    middle = int(np.float32(argument).view(np.uint32)) // RUN * RUN
    return range(middle - 2 * RUN, middle + 3 * RUN, RUN)


@pytest.mark.host_only
@pytest.mark.parametrize(
    ("op", "argument"),
    [("log", 1), ("exp", 88.72), ("exp", -87.3), ("erf", 1e-20), ("silu", -1.28), ("gelu", -5.4)],
)
def test_sweep_finds_what_measuring_every_element_does(op, argument):
    function, runs = compiled(op, "float32"), runs_around(argument)
    x = np.arange(runs.start, runs.stop, dtype=np.uint32).view(np.float32)
    with np.errstate(all="ignore"):
        found = worst_in_runs(op, function, runs)
    assert found.error == ulp_errors(op, x, evaluate(op, x)).max()


PLANTED_FAULTS = {
    "six_ulps": ("log", 3.3, lambda y: y + 6 * np.spacing(y)),
    "nan": ("log", 3.3, lambda y: NAN),
    "number_for_nan": ("log", -3.3, lambda y: 0),
    "finite_for_overflow": ("exp", 100.1, lambda y: FLOAT32.max),
    "sign_of_zero": ("exp", -200.1, lambda y: -y),
    "flushed_denormal": ("exp", -95.1, lambda y: 0),
}


@pytest.mark.host_only
@pytest.mark.parametrize(("op", "argument", "spoil"), PLANTED_FAULTS.values(), ids=PLANTED_FAULTS)
def test_sweep_finds_one_wrong_element(op, argument, spoil):
    right, argument = compiled(op, "float32"), np.float32(argument)

    def wrong(x):
        return np.where(x == argument, np.float32(spoil(right(x))), right(x))

    with np.errstate(all="ignore"):
        found = worst_in_runs(op, wrong, runs_around(argument))
    assert found.argument == argument
    assert found.error > 4


@pytest.mark.host_only
def test_command_prints_a_row_for_each_dtype():
    done = run_python("-m", "compiler.worst_errors", "--quick", "--samples=10", "tanh")
    assert done.returncode == 0, done.stdout
    assert re.findall(r"\| tanh \| (\w+) .* met", done.stdout) == ["float32", "float64"]


LOG_CASES = {NAN: NAN, INF: INF, -INF: NAN, 0.0: -INF, 1: 0.0, -1: NAN, -1e-45: NAN}
EXACT_CASES = {
    "exp": [
        (NAN, NAN),
        (INF, INF),
        (-INF, 0),
        (0, 1),
        (-0.0, 1),
        (200, INF),
        (-200, 0),
        (-3e38, 0),
    ],
    "log": [*LOG_CASES.items(), (-0.0, -INF)],
    "log2": [*LOG_CASES.items(), *((2.0**power, power) for power in range(-149, 128))],
    "log10": [*LOG_CASES.items()],
    "tanh": [(NAN, NAN), (INF, 1), (-INF, -1), (0, 0), (-0.0, -0.0), (200, 1), (-200, -1)],
    "erf": [(NAN, NAN), (INF, 1), (-INF, -1), (0, 0), (-0.0, -0.0), (5, 1), (-5, -1)],
    "gelu": [(NAN, NAN), (0, 0), (200, 200), (-200, -0.0)],
}


@pytest.mark.parametrize("op", EXACT_CASES)
def test_special_values_are_exact_in_every_lane(op):
    x, expected = np.repeat(np.array(EXACT_CASES[op], np.float32).T, 37, axis=1)
    assert_matches(evaluate(op, x), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_softmax_keeps_tiny_shares_down_to_the_last_denormal(dtype):
    """Beside a 0, each of these is too small to change the sum, so its share is its exp."""
    limits = np.finfo(dtype)
    vanishing = math.log(limits.smallest_subnormal)
    x = np.append(np.linspace(-40, vanishing - 10, 20_001), [-1e4, limits.min, -INF]).astype(dtype)
    (shares,) = run(lambda b, rows: b.softmax(rows), np.stack([np.zeros_like(x), x], axis=1))
    assert ulp_errors("exp", x, shares[:, 1]).max() <= ERROR_BOUNDS["exp"][1]
    assert not shares[-3:, 1].any()


def test_log10_of_a_power_of_ten_is_exact_in_every_lane():
    powers = np.repeat(np.arange(11), 37)
    assert_matches(evaluate("log10", np.float32(10**powers)), np.float32(powers))


@pytest.mark.parametrize("op", ["tanh", "erf"])
def test_tiny_arguments_keep_relative_accuracy(op):
    x = np.array([3e-9, -3e-9, 1e-20, 1e-37], np.float32)
    np.testing.assert_allclose(evaluate(op, x), reference(op, x), rtol=3e-7, atol=0)


@pytest.mark.parametrize("op", ["tanh", "erf"])
def test_rises_to_one_and_no_further(op):
    assert evaluate(op, uniform(3, 12)).max() == 1


@pytest.mark.parametrize("op", ["tanh", "erf"])
def test_is_odd(op):
    x = uniform(0, 12)
    assert_matches(evaluate(op, -x), -evaluate(op, x))


@pytest.mark.parametrize("length", [1, 3, 17])
@pytest.mark.parametrize("op", POLYNOMIALS)
def test_result_does_not_depend_on_vector_width(op, length):
    x = uniform(0, 4)
    assert_matches(evaluate(op, x[:length]), evaluate(op, x)[:length])


@pytest.mark.parametrize("op", POLYNOMIALS)
def test_every_float16_gives_the_nearest_result(op, has_fused_multiply_add):
    """The coefficients are chosen to make this hold with fused multiply-add."""
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    expected = rounded(rounded(reference(op, x), np.float32), np.float16)
    actual = evaluate(op, x)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(actual[~finite], expected[~finite])
    bound = 0 if has_fused_multiply_add else 1
    np.testing.assert_array_max_ulp(actual[finite], expected[finite], maxulp=bound)


@pytest.mark.host_only
@pytest.mark.parametrize("cpu", OLDER_LEVELS)
def test_older_instruction_sets(cpu):
    """They scale exp's result in another way, and the oldest has no fused multiply-add."""
    done = run_python(
        "-m",
        "pytest",
        __file__,
        "-k",
        "not older_instruction_sets and not sweep and not command",
        CINN_CPU=cpu,
    )
    assert done.returncode == 0, done.stdout
