"""`dropout`: its values, the statistics of its mask, and how it fuses."""

import itertools

import numpy as np
import pytest

import cinn
from support.bits import assert_same_bits, check_bits
from support.compare import assert_matches
from support.dtypes import FLOATS
from support.programs import check, compile_program, explain, record, run
from support.reference.random import wide_philox
from support.samples import hard_values, uniform

MODES = ["downgrade_in_infer", "upscale_in_train"]
# Eight neighbours in a row share a counter.
SHAPES = {
    "zero_d": (),
    "empty": (3, 0, 2),
    "odd": (5, 7),
    "odd_rows_at_rank_six": (2, 3, 1, 5, 1, 7),
    "rows_of_ten": (41, 10),
    "rows_of_one": (19, 1, 1),
    "rows_of_two": (37, 2),
    "whole_counters": (9, 208),
    "part_of_a_counter": (7, 197),
}
# A normal variable exceeds this many deviations once in 1.7 million draws.
DEVIATIONS = 5


@pytest.fixture(autouse=True)
def no_global_seed():
    cinn.runtime.clear_seed()
    yield
    cinn.runtime.clear_seed()


def test_reference_gives_a_known_answer_of_random123():
    counter = np.array([0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344], np.uint32)[:, None]
    drawn = wide_philox(counter, [0xA4093822, 0x299F31D0])
    assert [word.item() for word in drawn] == [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(shape):
    check(
        lambda b, x: [*b.dropout(x, seed=1), *b.dropout(x, 0.1, MODES[1], False, 2**63 + 9)],
        uniform("float32", SHAPES[shape]),
    )


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("p", [0, 1e-4, 0.35, 0.999, 1])
def test_dtypes_and_probabilities(p, dtype):
    check(
        lambda b, x: [result for mode in MODES for result in b.dropout(x, p, mode, seed=-3)],
        hard_values(dtype),
    )


@pytest.mark.parametrize("mode", MODES)
def test_the_ends_are_exact(mode):
    x = hard_values("float32")
    results = run(lambda b, x: [*b.dropout(x, 0, mode), *b.dropout(x, 1, mode)], x)
    ones = np.ones(x.shape, np.uint8)
    assert_same_bits(results, [x, ones, np.zeros_like(x), 0 * ones])


@pytest.mark.parametrize("mode", MODES)
def test_a_dropped_infinity_or_nan_is_zero(mode):
    x = np.tile(np.array([np.inf, -np.inf, np.nan], np.float32), 50)
    out, mask = run(lambda b, x: b.dropout(x, 0.5, mode, seed=1), x)
    assert 0 < mask.sum() < x.size
    assert_matches(out, np.where(mask, x, 0))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("mode", MODES)
def test_is_test_is_dropout_infer(mode, dtype):
    x = hard_values(dtype)
    out, mask, inferred = run(
        lambda b, x: [*b.dropout(x, 0.3, mode, is_test=True), b.dropout_infer(x, 0.3, mode)], x
    )
    assert_matches(out, inferred)
    assert_matches(mask, np.ones(x.shape, np.uint8))


@pytest.mark.host_only
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_any_number_of_threads_draws_the_same_mask(threads):
    before = cinn.get_num_threads()
    cinn.set_num_threads(threads)
    try:
        check_bits(lambda b, x: b.dropout(x, 0.2, seed=4), uniform("float32", [521, 260]))
    finally:
        cinn.set_num_threads(before)


def test_neighbouring_ops_do_not_change_the_mask():
    def program(b, x):
        out, mask = b.dropout(b.transpose(x, [1, 0]), 0.4, seed=2)
        return [b.transpose(out, [1, 0]), b.reduce_max(out, [0]), b.reverse(mask, [1])]

    check(program, uniform("float32", [36, 19]))


def test_users_of_an_unseeded_mask_agree():
    def program(b, x):
        out, mask = b.dropout(x)
        return [b.transpose(out, [1, 0]), b.reverse(mask, [1])]

    transposed, mirrored = run(program, np.ones([33, 20], np.float32))
    assert_matches(transposed.T.astype(np.uint8), mirrored[:, ::-1])


def masks_of(shape, *draws):
    """An executable with a mask for each (probability, seed)."""

    def program(b):
        x = b.fill_constant(shape, 1.0, dtype="float32")
        return [b.dropout(x, p, seed=seed)[1] for p, seed in draws]

    return compile_program(program)


def assert_rate(events, chance):
    deviation = np.sqrt(events.size * chance * (1 - chance))
    assert abs(np.count_nonzero(events) - events.size * chance) < DEVIATIONS * deviation


def assert_independent(first, second, p):
    """Products of centred masks are uncorrelated, even where the two overlap."""
    products = (first - (1 - p)) * (second - (1 - p))
    assert abs(products.sum()) < DEVIATIONS * p * (1 - p) * np.sqrt(products.size)


def test_the_statistics_notice_a_small_bias_or_dependence():
    rng = np.random.default_rng(0)
    first, second = rng.random((2, 1024, 1024)) >= 0.3
    with pytest.raises(AssertionError):
        assert_rate(first, 0.704)
    with pytest.raises(AssertionError):
        assert_independent(first, np.where(rng.random(first.shape) < 0.01, first, second), 0.3)


@pytest.mark.host_only
@pytest.mark.parametrize("p", [1e-5, 4.5e-5, 0.01, 0.1, 0.5, 0.9, 1 - 1e-5])
def test_keep_rate(p):
    """The smallest are between multiples of 2^-15, the step of an element's own bits."""
    (mask,) = masks_of([2**24], (p, 7))()
    assert_rate(mask, 1 - p)
    for lane in range(8):
        assert_rate(mask[lane::8], 1 - p)


@pytest.mark.host_only
@pytest.mark.parametrize("p", [0.1, 0.5])
def test_neighbours_and_rows_are_independent(p):
    (mask,) = masks_of([1024, 1024], (p, 11))()
    flat = mask.ravel()
    for distance in [1, 2, 3, 4, 8, 16, 1023, 1024, 2048, 2**19]:
        assert_independent(flat[distance:], flat[:-distance], p)
    for first, second in itertools.combinations(range(8), 2):
        assert_independent(flat[first::8], flat[second::8], p)
    for axis in (0, 1):
        scores = (mask.sum(axis) - 1024 * (1 - p)) ** 2 / (1024 * p * (1 - p))
        assert abs(scores.sum() - 1024) < DEVIATIONS * np.sqrt(2 * 1024)  # Chi-squared.


@pytest.mark.host_only
def test_rows_that_end_within_a_counter_are_independent():
    (mask,) = masks_of([2**16, 21], (0.5, 13))()
    for first, second in itertools.product(range(16, 21), range(12)):
        assert_independent(mask[:-1, first], mask[1:, second], 0.5)


@pytest.mark.host_only
def test_ops_seeds_and_calls_are_independent():
    shape, p = [2**19], 0.3
    cinn.runtime.seed(3)
    unseeded = masks_of(shape, (p, 0), (p, 0))
    masks = [*unseeded(), *unseeded(), *masks_of(shape, (p, 1), (p, 1))()]
    masks += [masks_of(shape, (p, seed))()[0] for seed in (2, 2**32 + 1, -1)]
    for first, second in itertools.combinations(masks, 2):
        assert_independent(first, second, p)


def test_only_a_seed_repeats_the_mask():
    draw = masks_of([256], (0.5, 0), (0.5, 9))
    (fresh, seeded), (fresh_again, seeded_again) = draw(), draw()
    assert not np.array_equal(fresh, fresh_again)
    assert_matches(seeded, seeded_again)


@pytest.mark.parametrize("results", [1, 2], ids=["alone", "with_the_mask"])
@pytest.mark.parametrize("shape", [(2048, 768), (1009, 331), (5000, 10)])
def test_bias_dropout_and_residual_are_one_kernel(shape, results):
    def program(b, x, bias, residual):
        out, mask = b.dropout(b.add(x, bias), 0.1, "upscale_in_train")
        return [b.add(out, residual), mask][:results]

    x = np.empty(shape, np.float32)
    assert compile_program(program, x, x[0], x).num_kernels == 1


def test_the_backward_pass_does_not_run_the_generator_again():
    def multiplications(program):
        return explain("kernels", program, np.empty([64, 128], np.float32)).count(str(0xD2511F53))

    def forward_and_backward(b, x):
        out, _ = b.dropout(x, 0.2)
        return b.grad([b.tanh(b.matmul(out, x, transpose_y=True))], [x])

    once = multiplications(lambda b, x: b.dropout(x, 0.2)[0])
    assert multiplications(forward_and_backward) == once > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dropout_prob": -0.1}, "'dropout_prob' must be from 0 to 1"),
        ({"dropout_prob": 1.1, "is_test": True}, "'dropout_prob' must be from 0 to 1"),
        ({"dropout_prob": np.nan}, "'dropout_prob' must be from 0 to 1"),
        ({"dropout_implementation": "upscale"}, "'dropout_implementation' must be"),
        ({"seed": 1.5}, "'seed' must be an integer"),
    ],
)
def test_bad_attributes(options, message):
    with pytest.raises(ValueError, match=f"dropout: argument {message}"):
        record(lambda b, x: b.dropout(x, **options), np.ones(3))


def test_integers_are_refused():
    with pytest.raises(ValueError, match="dropout: argument 'x' must be floating point"):
        record(lambda b, x: b.dropout(x), np.ones(3, np.int32))
