"""`uniform_random`, `gaussian_random` and `randint`."""

import math

import numpy as np
import pytest

import cinn
from cinn.frontend import NetBuilder
from support.compare import Tolerance, assert_matches
from support.programs import check, compile_program, record, run
from support.reference.random import philox, words

DTYPES = ["float32", "float64"]
TOLERANCES = {"float32": Tolerance(1e-5, 1e-6), "float64": Tolerance(1e-13, 1e-14)}
SAMPLES = 200_000
# Neighbours share a counter, so it matters which extents are even.
SHAPES = {
    "zero_d": (),
    "empty": (3, 0, 2),
    "odd": (5, 7),
    "odd_rows_at_rank_six": (2, 3, 1, 5, 1, 7),
    "even_rows": (67, 202),
}


@pytest.fixture(autouse=True)
def no_global_seed():
    cinn.runtime.clear_seed()
    yield
    cinn.runtime.clear_seed()


@pytest.mark.parametrize(
    ("counter", "key", "expected"),
    [
        ((0, 0), 0, (0xFF1DAE59, 0x6CD10DF2)),
        ((0xFFFFFFFF, 0xFFFFFFFF), 0xFFFFFFFF, (0x2C3F628B, 0xAB4FD7AD)),
        ((0x243F6A88, 0x85A308D3), 0x13198A2E, (0xDD7CE038, 0xF62A4C12)),
    ],
)
def test_reference_gives_the_known_answers_of_random123(counter, key, expected):
    drawn = philox(*np.array(counter, np.uint32)[:, None], key)
    assert tuple(word.item() for word in drawn) == expected


@pytest.mark.parametrize("shape", SHAPES)
def test_integers_and_unit_uniforms_are_exact(shape):
    shape = SHAPES[shape]
    check(
        lambda b: [
            b.uniform_random(shape, 0, 1, 1),
            b.uniform_random(shape, 0, 1, -7, "float64"),
            b.randint(shape, -5, 1000, 2**63 + 5, "int32"),
            b.randint(shape, -(2**62), 2**62 + 12345, 1),
        ]
    )


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SHAPES)
def test_floats(shape, dtype):
    shape = SHAPES[shape]
    check(
        lambda b: [
            b.uniform_random(shape, -2.7, 5.1, 3, dtype),
            b.gaussian_random(shape, 10.5, 0.3, 4, dtype),
        ],
        tolerance=TOLERANCES[dtype],
    )


def test_defaults_and_no_deviation():
    check(
        lambda b: [
            b.uniform_random([38], seed=3),
            b.gaussian_random([38], seed=3),
            b.gaussian_random([38], -1.5, 0, 4),
        ],
        tolerance=TOLERANCES["float32"],
    )


@pytest.mark.host_only
def test_threads_draw_the_same_values():
    shape = [521, 258]
    check(lambda b: [b.uniform_random(shape, 0, 1, 1), b.randint(shape, -9, 9, 1)])


def test_integer_ranges():
    wide = [(0, 1), (-1, 1), (0, 2**32 - 1), (0, 2**32), (-3, 2**32), (-(2**63), 2**63 - 1)]
    narrow = [(-(2**31), 2**31), (2**31 - 2, 2**31), (-(2**31), -(2**31) + 3)]
    check(
        lambda b: [
            *(b.randint([301], *ends, 9) for ends in wide),
            *(b.randint([301], *ends, 9, "int32") for ends in narrow),
        ]
    )


def test_counters_go_past_32_bits():
    elements = 2**40 + 4

    def program(b):
        draws = [b.randint([elements], 0, 2**31, 5, "int32"), b.uniform_random([elements], 0, 1, 5)]
        return [b.slice(drawn, [0], [1], [elements], strides=[2**31]) for drawn in draws]

    positions = np.arange(1, elements, 2**31)
    integers, uniforms = run(program)
    _, second = words(5, 0, 2, elements, positions)
    assert_matches(integers, (second >> 1).astype(np.int32))
    _, second = words(5, 1, 2, elements // 2, positions // 2)
    assert_matches(uniforms, ((second >> 8) / 2**24).astype(np.float32))


@pytest.mark.parametrize("dtype", DTYPES)
def test_uniforms_stay_in_their_range_after_rounding(dtype):
    info = np.finfo(dtype)
    largest, eps, least = float(info.max), float(info.eps), float(info.smallest_subnormal)
    ranges = [
        (1, 1 + eps),
        (1, 1 + 4 * eps),
        (0.7, 0.7 + 3 * eps),
        (-0.1 - eps, -0.1),
        (-least, 3 * least),
        (-largest, largest),
        (largest / 2, largest),
    ]
    draws = run(lambda b: [b.uniform_random([2000], *ends, 1, dtype) for ends in ranges])
    for (low, high), x in zip(ranges, draws, strict=True):
        assert low <= float(x.min()) <= float(x.max()) < high
        assert x.max() < np.array(high, dtype)
    assert min(-draws[-2].min(), draws[-2].max()) > 0.9 * largest


def test_equal_bounds_give_that_value():
    assert_matches(*run(lambda b: b.uniform_random([5], 0.1, 0.1)), np.full(5, 0.1, np.float32))


@pytest.mark.parametrize("dtype", DTYPES)
def test_gaussians_are_finite_however_wide(dtype):
    largest = float(np.finfo(dtype).max)
    (x,) = run(lambda b: b.gaussian_random([1000], 0, largest, 1, dtype))
    assert (x.min(), x.max()) == (-largest, largest)


@pytest.mark.parametrize("dtype", DTYPES)
def test_diagonals(dtype):
    cases = [([7, 7], 7, 7), ([7, 9], 3, 9), ([37], 37, 0), ([5, 4], 2, 18), ([], 1, 2**63 - 1)]
    check(
        lambda b: [
            b.uniform_random(shape, 2, 3, 1, dtype, count, step, -8.5)
            for shape, count, step in cases
        ],
        tolerance=TOLERANCES[dtype],
    )


def assert_unit_uniform(x):
    """By Kolmogorov's test, which a right sample fails with a chance of about 10^-5."""
    distance = np.abs(np.sort(x) - (np.arange(x.size) + 0.5) / x.size).max()
    assert distance * math.sqrt(x.size) < 2.5


def assert_uncorrelated(x, y):
    assert abs(np.corrcoef(x, y)[0, 1]) * math.sqrt(x.size) < 4.5


# The draws are the same on every target, as the tests above show.
@pytest.mark.host_only
@pytest.mark.parametrize("dtype", DTYPES)
def test_distributions(dtype):
    uniform, gaussian = run(
        lambda b: [
            b.uniform_random([SAMPLES], -3, 5, 11, dtype),
            b.gaussian_random([SAMPLES], 2, 3, 11, dtype),
        ]
    )
    normal = (gaussian.astype(np.float64) - 2) / 3
    assert_unit_uniform((uniform.astype(np.float64) + 3) / 8)
    assert_unit_uniform(np.vectorize(math.erfc)(-normal / math.sqrt(2)) / 2)
    expected_outliers = SAMPLES * math.erfc(3 / math.sqrt(2))
    assert abs((abs(normal) > 3).sum() - expected_outliers) < 4.5 * math.sqrt(expected_outliers)
    assert_uncorrelated(uniform, abs(normal))
    for half in (normal[0::2], normal[1::2]):
        assert abs(half.mean()) * math.sqrt(half.size) < 4.5
    for x in (uniform, normal, normal**2):
        assert_uncorrelated(x[1:], x[:-1])


@pytest.mark.host_only
def test_integers_have_no_modulo_bias():
    """A remainder favours the lowest third of these ranges, and a short product every third."""
    sizes = [3, 3 * 2**30, 3 * 2**62]
    low = -(2**63)
    draws = run(lambda b: [b.randint([SAMPLES], low, low + size, 13) for size in sizes])
    for size, x in zip(sizes, draws, strict=True):
        offsets = (x - low).view(np.uint64)
        for classes in (offsets // (size // 3), offsets % 3):
            counts = np.bincount(classes.astype(np.int64), minlength=3)
            assert np.abs(counts - SAMPLES / 3).max() < 4.5 * math.sqrt(SAMPLES * 2 / 9)


@pytest.mark.host_only
def test_neighbouring_seeds_are_independent():
    seeds = [1, 2, 1 + 2**32]
    draws = [run(lambda b, seed=seed: b.uniform_random([20_000], seed=seed))[0] for seed in seeds]
    for other in draws[1:]:
        assert_uncorrelated(draws[0], other)


def seeded_and_not(b):
    return [b.randint([64], 0, 2**62, 5), b.randint([64], 0, 2**62)]


def test_calls_differ_unless_the_op_has_a_seed():
    executable = compile_program(seeded_and_not)
    first, second = executable(), executable()
    assert (first[0] == second[0]).all()
    assert (first[1] != second[1]).all()


def test_global_seed_repeats_a_sequence_of_calls():
    executable = compile_program(seeded_and_not)

    def two_calls(seed):
        cinn.runtime.seed(seed)
        return np.array([executable(), executable()])

    first, other, again = two_calls(7), two_calls(8), two_calls(7)
    assert (first == again).all()
    assert (first[0, 1] != first[1, 1]).all()
    assert (first[:, 1] != other[:, 1]).all()
    assert (first[:, 0] == other[:, 0]).all()


@pytest.mark.host_only
def test_unseeded_draws_have_the_distribution():
    cinn.runtime.seed(3)
    executable = compile_program(lambda b: [b.uniform_random([50], 0, 1) for _ in range(2)])
    draws = np.array([executable() for _ in range(200)])
    assert_unit_uniform(draws.ravel())
    assert_uncorrelated(draws[:, 0].ravel(), draws[:, 1].ravel())
    assert_uncorrelated(draws[1:].ravel(), draws[:-1].ravel())


@pytest.mark.parametrize(
    ("op", "keywords", "message"),
    [
        ("gaussian_random", {"shape": [-1]}, "'shape' has a negative"),
        ("gaussian_random", {"dtype": "float16"}, "'dtype' must be float32 or float64"),
        ("gaussian_random", {"std": -1}, "'std' must not be negative"),
        ("gaussian_random", {"std": math.nan}, "'std' must be finite"),
        ("gaussian_random", {"mean": 1e39}, "'mean' must be finite in float32"),
        ("uniform_random", {"dtype": "int32"}, "'dtype' must be float32 or float64"),
        ("uniform_random", {"min": 2}, "'max' must not be less than 'min'"),
        ("uniform_random", {"min": -math.inf}, "'min' must be finite"),
        ("uniform_random", {"min": 1 + 1e-10, "max": 1 + 2e-10}, "'max' leaves no float32"),
        ("uniform_random", {"diag_num": -1}, "'diag_num' must not be negative"),
        ("uniform_random", {"diag_num": 1, "diag_step": -1}, "'diag_step' must not be negative"),
        ("uniform_random", {"diag_num": 3, "diag_step": 2}, "'diag_num' .* room for only 2"),
        ("uniform_random", {"diag_num": 2, "diag_step": 2**63 - 1}, "'diag_num' .* only 1"),
        ("uniform_random", {"shape": [0], "diag_num": 1}, "'diag_num' .* only 0"),
        ("randint", {}, "'max' must be greater than 'min'"),
        ("randint", {"min": 3, "max": -3}, "'max' must be greater than 'min'"),
        ("randint", {"max": 2, "dtype": "uint8"}, "'dtype' must be int32 or int64"),
        ("randint", {"max": 2**31 + 1, "dtype": "int32"}, "'max' must be at most"),
        ("randint", {"min": -(2**31) - 1, "dtype": "int32"}, "'min' must be at least"),
    ],
)
def test_refusals(op, keywords, message):
    with pytest.raises(ValueError, match=f"{op}: argument {message}"):
        record(lambda b: getattr(b, op)(**{"shape": [2, 3], **keywords}))


def test_appended_op_draws_its_own_values():
    other = NetBuilder()
    appended = other.uniform_random([64], seed=5)

    def program(b):
        own = b.uniform_random([64], seed=5)
        b.append_instruction(other.build()[0])
        return [own, appended, b.uniform_random([64], seed=5)]

    assert len({values.tobytes() for values in run(program)}) == 3
