"""The leading eigenvectors of a large symmetric operator, to rounding error."""

from collections.abc import Callable

import numpy as np

from pyca.core.arrays import Floats
from pyca.core.parallel import one_blas_thread

EPSILON = float(np.finfo(np.float64).eps)
LANCZOS_FROM = 100


def noise_level(size: int) -> float:
    """Below this, a singular value of residuals with `size` rows or columns is rounding error."""
    return EPSILON * max(size, 256)


def worth_truncating(size: int, count: int) -> bool:
    """Whether finding `count` axes by iteration beats finding all `size` at once."""
    return size >= max(LANCZOS_FROM, 8 * count)


def eigenpairs(matrix: Floats) -> tuple[Floats, Floats]:
    """All eigenvalues of a symmetric matrix, largest first, and the eigenvectors as columns."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], vectors[:, ::-1]


def leading_eigenpairs(
    apply: Callable[[Floats], Floats], size: int, count: int
) -> tuple[Floats, Floats]:
    """The `count` largest eigenvalues of the operator, and their eigenvectors.

    Lanczos iteration can miss copies of a repeated eigenvalue, as in a table of several blocks.
    So what is left of the operator is searched, from a new start, until it holds nothing larger.
    """
    if not worth_truncating(size, count):
        values, vectors = eigenpairs(np.array([apply(unit) for unit in np.eye(size)]))
        return values[:count], vectors[:, :count]
    from scipy.sparse.linalg import LinearOperator, eigsh

    starts = np.random.default_rng(0)
    values, vectors = np.empty(0), np.empty((size, 0))

    def remainder(vector: Floats) -> Floats:
        # The pairs found so far move to -(the largest), below every eigenvalue that matters.
        shifts = values + values.max(initial=0)
        return np.asarray(apply(vector) - vectors @ (shifts * (vector @ vectors)))

    def search(wanted: int, tolerance: float) -> tuple[Floats, Floats]:
        operator = LinearOperator((size, size), remainder, dtype=float)
        basis = min(size, max(20, 4 * wanted))
        with one_blas_thread():
            found = eigsh(operator, wanted, which="LA", ncv=basis, tol=tolerance, rng=starts)
        return found[0], found[1]

    while True:
        more_values, more_vectors = search(count, 0)
        values, vectors = np.r_[values, more_values], np.c_[vectors, more_vectors]
        best = np.argsort(-values, kind="stable")[:count]
        values, vectors = values[best], vectors[:, best]
        slack = noise_level(size) * abs(values[0])
        if values[-1] >= values[0] - slack or search(1, 1e-3)[0][0] <= values[-1] + slack:
            return values, vectors
