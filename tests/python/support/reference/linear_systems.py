"""Cholesky factors by LAPACK, and triangular solves by plain substitution."""

import numpy as np

from support.reference.casts import cast, widen


def _factor(matrix):
    """Reads only the lower triangle."""
    lower = np.tril(matrix)
    failure = np.tril(np.full_like(matrix, np.nan))
    if np.isnan(lower).any():
        return failure
    try:
        return np.linalg.cholesky(lower + np.tril(matrix, -1).T)
    except np.linalg.LinAlgError:
        return failure


def _swapped(x, applies=True):
    return np.swapaxes(x, -1, -2) if applies else x


class LinearSystemOps:
    @staticmethod
    def cholesky(x, upper=False):
        matrices = _swapped(widen(x), upper)
        factors = np.empty_like(matrices)
        for position in np.ndindex(x.shape[:-2]):
            factors[position] = _factor(matrices[position])
        return cast(_swapped(factors, upper), x.dtype)

    @staticmethod
    def triangular_solve(
        input1, input2, left_side=True, upper=False, transpose_a=False, unit_diagonal=False
    ):
        a = _swapped(_swapped(widen(input1), transpose_a), not left_side)
        is_upper = upper ^ transpose_a ^ (not left_side)
        b = _swapped(widen(input2), not left_side)
        x = np.empty(np.broadcast_shapes(a.shape[:-2], b.shape[:-2]) + b.shape[-2:])
        order = a.shape[-1]
        for i in reversed(range(order)) if is_upper else range(order):
            known = slice(i + 1, order) if is_upper else slice(i)
            rest = b[..., i, :] - np.einsum("...k,...kj->...j", a[..., i, known], x[..., known, :])
            x[..., i, :] = rest if unit_diagonal else rest / a[..., i, i, None]
        return cast(_swapped(x, not left_side), input1.dtype)
