"""Fits the coefficients in cinn/lower/math.cc and prints them.

Each formula below mirrors the one in math.cc, for finite arguments and with fused multiply-add.
Its coefficients are fitted for the least worst error in float32 ULPs and rounded to float32 one at
a time. Then their last bits are nudged until every float16 and bfloat16 argument gives the half
that a correctly rounded float32 function gives.

Needs NumPy, SciPy and ml_dtypes. Another LAPACK may arrive at different, equally good, digits.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np
import scipy.optimize
import scipy.special
from numpy.typing import NDArray

Array = NDArray[Any]
Rounding = Callable[[Any], Any]
Formula = Callable[[Array, Array, Rounding], Array]  # (coefficients, x, rounding) -> y

LN2 = math.log(2)


def unrounded(value: Any) -> Any:
    return value


def to_float32(value: Any) -> Any:
    """Rounds but stays in float64, where `a * b + c` is as good as a fused multiply-add."""
    return np.float64(np.float32(value))


def split(constant: float, rounded: Rounding) -> tuple[float, float]:
    """A head of 16 fractional bits, and the rest."""
    head = round(constant * 2**16) / 2**16
    return head, rounded(constant - head)


def polynomial(coefficients: Sequence[Any] | Array, x: Array, rounded: Rounding) -> Any:
    result = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        result = rounded(result * x + coefficient)
    return result


def exp(coefficients: Array, x: Array, rounded: Rounding) -> Any:
    n = np.rint(x * rounded(1 / LN2))
    head, rest = split(LN2, rounded)
    r = rounded(x - n * head - n * rest)
    return rounded(polynomial([1, 1, *coefficients], r, rounded) * np.exp2(n))


def exp2(coefficients: Array, x: Array, rounded: Rounding) -> Any:
    n = np.rint(x)
    return rounded(polynomial([1, *coefficients], x - n, rounded) * np.exp2(n))


def log_parts(coefficients: Array, x: Array, rounded: Rounding) -> tuple[Any, Any, Any, Any]:
    exponent = np.floor(np.log2(x) + 0.5)
    f = x / np.exp2(exponent) - 1
    return exponent, f, rounded(f * f), polynomial(coefficients, f, rounded)


def log(coefficients: Array, x: Array, rounded: Rounding) -> Any:
    exponent, f, square, curvature = log_parts(coefficients, x, rounded)
    return rounded(exponent * rounded(LN2) + rounded(square * curvature + f))


def log_to_base(base: float, coefficients: Array, x: Array, rounded: Rounding) -> Any:
    exponent, f, square, curvature = log_parts(coefficients, x, rounded)
    log_e = 1 / math.log(base)
    log_e_head, log_e_rest = split(log_e, rounded)
    log_2_head, log_2_rest = split(math.log(2, base), rounded)
    total = rounded(f * log_e_rest + rounded(exponent * log_2_rest))
    total = rounded(rounded(square * curvature) * rounded(log_e) + total)
    total = rounded(f * log_e_head + total)
    return rounded(exponent * log_2_head + total)


def s_curve(
    rise: float, run: float, squarings: int, coefficients: Array, x: Array, rounded: Rounding
) -> Any:
    """The coefficients are a polynomial's, then an offset and a constant for each squaring."""
    root = polynomial(coefficients[: -2 * squarings], x, rounded)
    for offset, constant in coefficients[-2 * squarings :].reshape(-1, 2):
        root = rounded(rounded(root * root + offset) * x + constant)
    odds = rounded(x * to_float32(rise) + rounded(rounded(root * x) ** 2))
    return rounded(odds / rounded(odds + to_float32(run)))


@dataclass(frozen=True)
class Function:
    formula: Formula
    reference: Callable[[Array], Array]
    domain: tuple[float, float]  # Outside it, math.cc clamps or mirrors the argument.

    def errors(self, coefficients: Array, x: Array, rounded: Rounding) -> Any:
        """Signed, in float32 ULPs."""
        expected = self.reference(x)
        ulp = np.exp2(np.floor(np.log2(np.abs(expected))) - 23)
        return (self.formula(coefficients, x, rounded) - expected) / ulp

    def matches_on_halves(self, coefficients: Array) -> bool:
        low, high = self.domain
        for half in (np.float16, ml_dtypes.bfloat16):
            x = np.arange(2**16, dtype=np.uint16).view(half).astype(np.float64)
            x = x[(low < x) & (x < high)]
            actual = self.formula(coefficients, x, to_float32).astype(np.float32)
            expected = self.reference(x).astype(np.float32)
            if np.any(actual.astype(half) != expected.astype(half)):
                return False
        return True


@dataclass(frozen=True)
class Problem:
    name: str
    functions: Sequence[Function]  # They share the coefficients, which are fitted to the first.
    interval: tuple[float, float]
    guess: Sequence[float]

    def sample(self, count: int) -> Any:
        """Chebyshev nodes, which crowd at the ends of the interval, as the error's peaks do."""
        low, high = self.interval
        nodes = np.polynomial.chebyshev.chebpts1(count)
        return to_float32(low + (high - low) * (nodes + 1) / 2)


def minimax(problem: Problem, coefficients: Array, free: Sequence[int]) -> Array:
    """Improves the `free` coefficients. Least squares of a high power is close to minimax."""
    x = problem.sample(1000)

    def replace(values: Array) -> Array:
        result = coefficients.astype(values.dtype)
        result[free] = values
        return result

    def residuals(values: Array, power: int) -> Any:
        return problem.functions[0].errors(replace(values), x, unrounded) ** power

    values = coefficients[free]
    for power in (1, 3, 7):
        values = scipy.optimize.least_squares(
            residuals, values, jac="cs", method="lm", x_scale="jac", xtol=1e-14, args=(power,)
        ).x
    return replace(values)


def fit(problem: Problem) -> Array:
    """Rounds the largest coefficient first, so that the others make up for the change."""
    coefficients = np.array(problem.guess, dtype=np.float64)
    free = list(range(len(coefficients)))
    while free:
        coefficients = minimax(problem, coefficients, free)
        largest = free.pop(int(np.argmax(np.abs(coefficients[free]))))
        coefficients[largest] = to_float32(coefficients[largest])
    return coefficients


def neighbours(problem: Problem, coefficients: Array) -> Iterator[Array]:
    """The coefficients themselves, then random ones that move the curve by a fraction of a ULP."""
    yield coefficients
    x = problem.sample(len(coefficients) * 4)
    errors = partial(problem.functions[0].errors, x=x, rounded=unrounded)
    step = 1e-30j  # An imaginary step gives derivatives with no cancellation.
    probes = coefficients + step * np.eye(len(coefficients))
    inverse_jacobian = np.linalg.pinv([errors(probe).imag / step.imag for probe in probes])
    random = np.random.default_rng(0)
    while True:
        shift = random.normal(0, random.exponential(0.1), len(x))
        yield to_float32(coefficients + shift @ inverse_jacobian)


def nudge(problem: Problem, coefficients: Array) -> Array:
    """The most accurate of the neighbours that get every half right."""
    x = problem.sample(20_000)

    def worst_error(candidate: Array) -> float:
        return float(np.abs(problem.functions[0].errors(candidate, x, unrounded)).max())

    candidates = itertools.islice(neighbours(problem, coefficients), 1000)
    for candidate in sorted(candidates, key=worst_error):
        if all(function.matches_on_halves(candidate) for function in problem.functions):
            return candidate
    raise RuntimeError(f"{problem.name}: no nearby coefficients get every half right")


POSITIVE = (0, math.inf)
PROBLEMS = [
    Problem(
        name="exp",
        functions=[Function(exp, np.exp, (-104, 89))],
        interval=(-LN2 / 2, LN2 / 2),
        guess=[1 / math.factorial(power) for power in range(2, 7)],
    ),
    Problem(
        name="exp2",
        functions=[Function(exp2, np.exp2, (0, 0))],  # No op applies it to a half.
        interval=(-0.5, 0.5),
        guess=[LN2**power / math.factorial(power) for power in range(1, 6)],
    ),
    Problem(
        name="log",
        functions=[
            Function(log, np.log, POSITIVE),
            Function(partial(log_to_base, 2), np.log2, POSITIVE),
            Function(partial(log_to_base, 10), np.log10, POSITIVE),
        ],
        interval=(math.sqrt(0.5), math.sqrt(2)),
        guess=[-((-1) ** power) / power for power in range(2, 11)],
    ),
    # The last two have many local minima, so their guesses lie near good ones.
    Problem(
        name="tanh",
        functions=[Function(partial(s_curve, 1.5, 1.5, 1), np.tanh, (0, 10))],
        interval=(0, 9),
        guess=[0.572, 0.119, 0.0193, 0.00268, 1.53e-4, 2.03e-5, 3.32e-6, 0.0812, 1.22],
    ),
    Problem(
        name="erf",
        functions=[Function(partial(s_curve, 1.692568, 1.4999993, 2), scipy.special.erf, (0, 4.5))],
        interval=(0, 3.9),
        guess=[
            *(0.3444, -0.1858, 0.3109, -0.1448, 0.04981, -0.009309, 9.43e-4),
            *(0.3698, 0.3046, 0.4829, 1.382),
        ],
    ),
]


def float64_exp() -> list[float]:
    """Taylor's series, with all but its first two terms shortened as a Chebyshev series."""
    tail = np.polynomial.Polynomial([1 / math.factorial(power) for power in range(2, 20)])
    series = tail.convert(kind=np.polynomial.Chebyshev, domain=(-LN2 / 2, LN2 / 2))
    return [1, 1, *map(float, series.truncate(10).convert(kind=np.polynomial.Polynomial).coef)]


def main() -> None:
    # Halves include NaNs, and results that overflow.
    np.seterr(invalid="ignore", over="ignore")
    for problem in PROBLEMS:
        coefficients = nudge(problem, fit(problem))
        errors = partial(problem.functions[0].errors, coefficients, problem.sample(1_000_000))
        print(
            f"{problem.name}: {np.abs(errors(unrounded)).max():.2f} ULP from the fit, "
            f"{np.abs(errors(to_float32)).max():.2f} ULP in float32"
        )
        print("  " + ", ".join(f"{np.float32(value)!s}f" for value in coefficients))
    print("exp in float64:\n  " + ", ".join(map(str, float64_exp())))


if __name__ == "__main__":
    main()
