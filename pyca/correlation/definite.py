"""The nearest positive-definite correlation matrix."""

import numpy as np

from pyca.core.arrays import Floats
from pyca.core.errors import warn

# The settings of R's Matrix::nearPD, whose answer depends on them.
_NEGLIGIBLE, _TOLERANCE, _FLOOR, _MOST_ROUNDS = 1e-6, 1e-7, 1e-8, 100


def is_positive_definite(matrix: Floats) -> bool:
    """Whether no entry is missing and every eigenvalue is clear of rounding error."""
    return not np.isnan(matrix).any() and bool(np.linalg.eigvalsh(matrix)[0] > 1e-14 * len(matrix))


def nearest_correlations(matrix: Floats) -> Floats:
    """Higham's (2002) projections, in turn onto semidefinite matrices and onto unit diagonals.

    Dykstra's correction leaves the off-diagonal entries of the projected matrix at their original
    values, so only its diagonal changes from round to round.
    """
    shifted, nearest = matrix.copy(), matrix
    for _ in range(_MOST_ROUNDS):
        values, vectors = np.linalg.eigh(shifted)
        root = vectors * np.sqrt(np.where(values > _NEGLIGIBLE * values[-1], values, 0))
        previous, nearest = nearest, root @ root.T
        shifted[np.diag_indices_from(shifted)] += 1 - nearest.diagonal()
        np.fill_diagonal(nearest, 1)
        change = np.linalg.norm(nearest - previous, np.inf)
        if change <= _TOLERANCE * np.linalg.norm(previous, np.inf):
            break
    else:
        warn("The adjusted matrix is positive definite, but the search for the nearest ran out.")
    values, vectors = np.linalg.eigh(nearest)
    root = vectors * np.sqrt(np.maximum(values, _FLOOR * values[-1]))
    root /= np.linalg.norm(root, axis=1, keepdims=True)
    nearest = root @ root.T
    np.fill_diagonal(nearest, 1)
    return np.asarray(nearest)
