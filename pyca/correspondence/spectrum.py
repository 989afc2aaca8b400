"""The leading eigenvectors of a large symmetric operator, to rounding error."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from pyca.core.arrays import Floats
from pyca.core.memory import require_memory

Operator: TypeAlias = Callable[[Floats], Floats]

EPSILON = float(np.finfo(np.float64).eps)
LANCZOS_FROM = 100

_SETTLED = 16 * EPSILON  # of the operator's norm: the rounding in one product
_CHANCE_OF_A_MISS = 1e-9
_CHECKS = 6  # of convergence, while a basis fills
_RESTARTS_A_WIDTH = 12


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


def leading_eigenpairs(apply: Operator, size: int, count: int) -> tuple[Floats, Floats]:
    """The `count` largest eigenvalues of the operator, and their eigenvectors.

    Lanczos iteration finds each distinct eigenvalue, but can miss copies of a repeated one, as in
    a table of several blocks. So the rest of the space is searched for copies from a new start.
    """
    if not worth_truncating(size, count):
        values, vectors = eigenpairs(np.array([apply(unit) for unit in np.eye(size)]))
        return values[:count], vectors[:, :count]
    starts = np.random.default_rng(0)
    values, rows, last, floor = np.empty(0), np.empty((0, size)), -np.inf, -np.inf
    while floor < np.inf:
        norm = float(np.abs(values).max(initial=0))
        more, more_rows = _lanczos(apply, starts.normal(size=size), rows, norm, count, last, floor)
        if not (more > last).any():
            break
        values, rows = np.concatenate([values, more]), np.concatenate([rows, more_rows])
        best = np.argsort(-values, kind="stable")[:count]
        values, rows = values[best], rows[best]
        if len(values) == count:  # a copy of the last value would change nothing
            last = values[-1] + noise_level(size) * np.abs(values).max()
            floor = values[values > last].min(initial=np.inf)
    return values, np.ascontiguousarray(rows.T)


def _lanczos(
    apply: Operator,
    start: Floats,
    known: Floats,
    norm: float,
    count: int,
    last: float,
    floor: float,
) -> tuple[Floats, Floats]:
    """Up to `count` leading pairs orthogonal to the `known` rows.

    It gives up, with none, once it has seen nothing above `last` and rules out a value at `floor`.
    Thick restarts (Wu and Simon 2000) bound the memory. `norm` is a lower bound on the operator's.
    ARPACK would do, but it cannot stop at a floor, and its BLAS threads would fight NumPy's.
    """
    first, width, steps, restarts = len(known), max(36, 4 * count), 0, 0
    space, projected = _room(known, width)
    _extend(space, first, start)
    while True:
        # Only the recurrence's own terms are kept; the rest are the operator's rounding.
        along, rest = _extend(space, first + steps + 1, apply(space[first + steps]))
        projected[steps, steps], projected[steps + 1, steps] = along, rest
        norm, steps = max(norm, abs(along), rest), steps + 1
        if steps % (width // _CHECKS) and steps < width and rest > _SETTLED * norm:
            continue
        values, mixes = eigenpairs(projected[:steps, :steps])
        errors, basis = rest * np.abs(mixes[-1, :count]), space[first : first + steps]
        if errors.max() <= _SETTLED * max(norm, values[0]) or first + steps == len(start):
            return values[:count], mixes[:, :count].T @ basis
        if values[0] <= last:
            # The most that the start can hold of an eigenvector at or above the floor.
            held = errors[0] * np.prod((values[0] - values[1:]) / (floor - values[1:]))
            if held * np.sqrt(len(start)) < _CHANCE_OF_A_MISS * (floor - values[0]):
                return values[:0], basis[:0]
        if steps == width:
            steps, restarts, latest = count + (width - count) // 3, restarts + 1, space[-1]
            if restarts % _RESTARTS_A_WIDTH == 0:  # a basis of the whole space must end the search
                width = min(2 * width, len(start) - first)
            space, projected = _room(known, width)
            space[first : first + steps], space[first + steps] = mixes[:, :steps].T @ basis, latest
            projected[:steps, :steps] = np.diag(values[:steps])
            projected[steps, :steps] = rest * mixes[-1, :steps]


def _room(known: Floats, width: int) -> tuple[Floats, Floats]:
    """The known rows with room for a basis after them, and for the operator in that basis."""
    shape = len(known) + width + 1, known.shape[1]
    require_memory(8 * math.prod(shape), "Telling these close axes apart", "Keep fewer axes.")
    space = np.empty(shape)
    space[: len(known)] = known
    return space, np.zeros((width + 1, width))


def _extend(space: Floats, filled: int, vector: Floats) -> tuple[float, float]:
    """Add a vector's direction to orthonormal rows; return its parts along the last and beyond."""
    rows = space[:filled]
    parts = rows.dot(vector)
    vector = vector - parts.dot(rows)
    vector -= rows.dot(vector).dot(rows)  # the second pass removes the first one's rounding
    rest = math.sqrt(vector.dot(vector))
    np.divide(vector, rest or 1.0, space[filled])
    return parts[-1] if filled else 0.0, rest
