"""`cholesky` and `triangular_solve`."""

import itertools

import numpy as np
import pytest

import cinn
from support.compare import Tolerance, assert_matches
from support.emulator import emulator_environment
from support.matrices import one_triangle, positive_definite
from support.processes import run_python
from support.processors import OLDER_LEVELS
from support.programs import check, compile_program, record, run
from support.samples import uniform, whole_numbers

TOLERANCES = {"float32": Tolerance(1e-5, 1e-6), "float64": Tolerance(1e-13, 1e-14)}
# left_side, upper, transpose_a and unit_diagonal.
MODES = list(itertools.product([False, True], repeat=4))


def check_cholesky(x):
    check(
        lambda b, lower, upper: [b.cholesky(lower), b.cholesky(upper, True)],
        one_triangle(x, upper=False),
        one_triangle(x, upper=True),
        tolerance=TOLERANCES[x.dtype.name],
    )


def check_solves(a, sides, modes=MODES):
    """`sides` is for the left side, and its transpose for the right."""

    def program(b, left, right, *triangles):
        return [
            b.triangular_solve(triangle, left if mode[0] else right, *mode)
            for triangle, mode in zip(triangles, modes, strict=True)
        ]

    triangles = [one_triangle(a, upper, unit) for _, upper, _, unit in modes]
    right = np.swapaxes(sides, -1, -2).copy()
    check(program, sides, right, *triangles, tolerance=TOLERANCES[a.dtype.name])


def triangles_for(dtype, shape):
    """Not symmetric, and well conditioned with a unit diagonal too."""
    noise = uniform("float64", shape, -0.5, 0.5) / np.sqrt(max(shape[-1], 1))
    return (noise + 2 * np.eye(shape[-1])).astype(dtype)


# On both sides of each size at which either target changes its method.
@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("order", [1, 2, 8, 9, 24, 25, 32, 33, 64, 101])
def test_cholesky_orders(order, dtype):
    check_cholesky(positive_definite(dtype, [2, order, order]))


# Smaller float32 matrices are computed in float64.
@pytest.mark.parametrize(("dtype", "order"), [("float32", 259), ("float64", 171)])
def test_cholesky_of_many_blocks(dtype, order):
    check_cholesky(positive_definite(dtype, [order, order]))


def test_float32_solve_of_many_blocks():
    sides = uniform("float32", [259, 19], -1, 1)
    check_solves(triangles_for("float32", [259, 259]), sides, MODES[::7])


@pytest.mark.parametrize(
    "shape", [[5, 5], [2, 1, 3, 1, 4, 4], [1001, 3, 3], [37, 12, 12], [0, 3, 3], [2, 0, 0]]
)
def test_cholesky_batches(shape):
    check_cholesky(positive_definite("float32", shape))


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("order", [3, 20, 70])
def test_only_a_matrix_that_is_not_positive_definite_gives_nan(order, dtype):
    x = positive_definite(dtype, [7, order, order])
    x[1, 0, 0] = -1
    x[2, -1, -1] = -1
    x[4, 1, :] = x[4, :, 1] = 0
    x[5, -1, 0] = x[5, 0, -1] = np.nan
    check_cholesky(x)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize(
    ("order", "columns"), [(1, 1), (1, 300), (3, 2), (8, 5), (9, 1), (12, 32), (33, 1), (50, 67)]
)
def test_solve_modes(order, columns, dtype):
    check_solves(triangles_for(dtype, [order, order]), uniform(dtype, [order, columns], -1, 1))


def test_solve_of_many_blocks():
    check_solves(triangles_for("float32", [2, 131, 131]), uniform("float32", [131, 70], -1, 1))


@pytest.mark.parametrize("order", [3, 35])
@pytest.mark.parametrize(
    ("a_batch", "b_batch"),
    [
        ([3], [3]),
        ([], [2, 3]),
        ([2, 3], []),
        ([2, 1], [3]),
        ([2, 1, 2, 2], [2, 1, 2]),
        ([0], [1]),
        ([1], [0]),
    ],
)
def test_solve_broadcasts(a_batch, b_batch, order):
    a = triangles_for("float32", [*a_batch, order, order])
    check_solves(a, uniform("float32", [*b_batch, order, 2], -1, 1), MODES[::5])


@pytest.mark.parametrize(("order", "columns"), [(0, 3), (3, 0)])
def test_empty_solve(order, columns):
    check_solves(triangles_for("float32", [order, order]), uniform("float32", [order, columns]))


@pytest.mark.parametrize("order", [4, 45, pytest.param(260, marks=pytest.mark.host_only)])
def test_singular_solve_is_plain_substitution(order):
    a = triangles_for("float64", [2, order, order])
    a[0, order // 2, order // 2] = 0
    sides = uniform("float64", [order, 5], -1, 1)
    sides[:, 1] = 0  # 0 / 0
    check_solves(a, sides, MODES[::2])


def test_solve_divides_exactly():
    """A product with a reciprocal would miss some of the quotients."""
    diagonal = whole_numbers("float32", [50], 1, 99)
    x = whole_numbers("float32", [50, 40], 1, 99)
    (solved,) = run(
        lambda b, *xs: b.triangular_solve(*xs), np.diag(diagonal), diagonal[:, None] * x
    )
    assert_matches(solved, x)


def test_neighbouring_ops_and_shared_operands():
    def program(b, x, y):
        factor = b.cholesky(b.scale(x, 2.0))
        halfway = b.triangular_solve(factor, b.transpose(y, [1, 0]))
        solution = b.triangular_solve(factor, halfway, transpose_a=True)
        return [factor, halfway, b.relu(solution), b.triangular_solve(x, x), x]

    x, y = positive_definite("float64", [40, 40]), uniform("float64", [3, 40])
    check(program, x, y, tolerance=TOLERANCES["float64"])


@pytest.mark.parametrize("order", [3, 50])
def test_unaligned_inputs(order):
    def unaligned(array):
        return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)

    def program(b, a, sides):
        return [b.cholesky(a), b.triangular_solve(a, sides), b.triangular_solve(a, a, upper=True)]

    a, sides = positive_definite("float64", [order, order]), uniform("float64", [order, 5])
    check(program, unaligned(a), unaligned(sides), tolerance=TOLERANCES["float64"])


@pytest.mark.host_only
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_several_host_blocks(dtype):
    check_cholesky(positive_definite(dtype, [531, 531]))
    check_solves(triangles_for(dtype, [491, 491]), uniform(dtype, [491, 37], -1, 1), MODES[::3])


@pytest.mark.host_only
@pytest.mark.parametrize(("dtype", "order", "columns"), [("float32", 763, 1), ("float64", 251, 3)])
def test_few_columns_of_several_host_blocks(dtype, order, columns):
    sides = uniform(dtype, [order, columns], -1, 1)
    check_solves(triangles_for(dtype, [order, order]), sides, MODES[::2])


@pytest.mark.host_only
def test_more_columns_than_are_packed_at_once():
    check_solves(
        triangles_for("float32", [243, 243]), uniform("float32", [243, 4100]) / 4, MODES[:1]
    )


@pytest.mark.host_only
@pytest.mark.parametrize("shape", [[700, 700], [9, 250, 250], [3000, 5, 5]])
def test_results_do_not_depend_on_the_threads(shape):
    x = positive_definite("float32", shape)
    executable = compile_program(lambda b, x: [b.cholesky(x), b.triangular_solve(x, x)], x)
    before = cinn.get_num_threads()
    try:
        cinn.set_num_threads(1)
        alone = executable(x)
        cinn.set_num_threads(3)
        together = executable(x)
    finally:
        cinn.set_num_threads(before)
    assert [y.tobytes() for y in together] == [y.tobytes() for y in alone]


@pytest.mark.host_only
@pytest.mark.parametrize("cpu", OLDER_LEVELS)
def test_older_instruction_sets(cpu):
    done = run_python(
        "-m",
        "pytest",
        __file__,
        "-k",
        "cholesky_of_many or (few_columns and float64)",
        CINN_CPU=cpu,
    )
    assert done.returncode == 0, done.stdout


def solve_with_few_blocks():
    def program(b, x):
        return [b.cholesky(x), b.triangular_solve(x, x)]

    for shape in ([300, 2, 2], [3, 99, 99]):
        check(program, positive_definite("float32", shape), tolerance=TOLERANCES["float32"])


@pytest.mark.emulator
def test_kernels_stride_over_a_small_grid():
    script = f"""
from support.targets import choose_target
from {__name__} import solve_with_few_blocks
choose_target("cuda")
solve_with_few_blocks()
"""
    done = run_python("-c", script, **emulator_environment(max_grid=1))
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("dtype", "shape", "message"),
    [
        ("float16", [2, 2], "must be float32 or float64"),
        ("int32", [2, 2], "must be float32 or float64"),
        ("float32", [], "must hold square matrices"),
        ("float32", [3], "must hold square matrices"),
        ("float32", [2, 2, 3], "must hold square matrices"),
    ],
)
def test_refused_matrices(dtype, shape, message):
    x = np.zeros(shape, dtype)
    with pytest.raises(ValueError, match=f"cholesky: argument 'x' {message}"):
        record(lambda b, x: b.cholesky(x), x)
    with pytest.raises(ValueError, match=f"triangular_solve: argument 'input1' {message}"):
        record(lambda b, x: b.triangular_solve(x, x), x)


@pytest.mark.parametrize(
    ("dtype", "shape", "left_side", "message"),
    [
        ("float64", [3, 1], True, "must have the dtype"),
        ("float32", [3], True, "must hold matrices of 3 rows"),
        ("float32", [2, 3], True, "must hold matrices of 3 rows"),
        ("float32", [3, 2], False, "must hold matrices of 3 columns"),
        ("float32", [4, 3, 1], True, "does not broadcast"),
        ("float32", [2**46, 1, 3, 1], True, r"more than 2\^48"),
    ],
)
def test_refused_sides(dtype, shape, left_side, message):
    a, sides = np.zeros([2, 3, 3], "float32"), np.broadcast_to(np.zeros([], dtype), shape)
    with pytest.raises(ValueError, match=f"triangular_solve: argument 'input2' .*{message}"):
        record(lambda b, a, sides: b.triangular_solve(a, sides, left_side), a, sides)


def test_small_float32_systems_meet_the_tolerance_though_ill_conditioned():
    rng = np.random.default_rng(0)
    factors = rng.random((4, 8, 8))
    check_cholesky((factors @ factors.swapaxes(1, 2)).astype("float32"))
    a, sides = rng.random((2, 30, 30), "float32")
    check_solves(a + np.eye(30, dtype="float32") / 4, sides, MODES[:1])
