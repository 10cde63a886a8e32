"""Well-conditioned matrices for the solvers."""

import numpy as np

from support.samples import uniform


def positive_definite(dtype, shape, seed=0):
    """Symmetric, with eigenvalues between about 0.3 and 3.7."""
    noise = uniform("float64", shape, -1, 1, seed) / np.sqrt(max(shape[-1], 16))
    return (2 * np.eye(shape[-1]) + noise + np.swapaxes(noise, -1, -2)).astype(dtype)


def one_triangle(matrices, upper, unit_diagonal=False):
    """Put NaN wherever an op must not read."""
    is_read = np.tri(matrices.shape[-1], k=-unit_diagonal, dtype=bool)
    return np.where(is_read.T if upper else is_read, matrices, np.nan).astype(matrices.dtype)
