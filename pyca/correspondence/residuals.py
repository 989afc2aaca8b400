"""The singular value decomposition of a table's standardised residuals."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pyca.core.arrays import Floats
from pyca.core.memory import require_memory
from pyca.core.parallel import blocks
from pyca.correspondence.spectrum import leading_eigenpairs, noise_level, worth_truncating

SPARSE_BLOCK = 2**13
CELLS_IN_CACHE = 2**14
COLUMNS_PER_PRODUCT = 30


class Decomposition(NamedTuple):
    """Singular values, their vectors as columns, and the sum of all squared residuals."""

    left: Floats
    values: Floats
    right: Floats
    inertia: float


def decompose(
    counts: Any, total: float, row_root: Floats, column_root: Floats, nf: int | None
) -> Decomposition:
    """Decompose (P - rc') / sqrt(rc'), given the roots of the masses r and c.

    The masses may be those of a larger table. Returns every value found that is not rounding
    error, and the vectors of the first `nf`.
    """
    long, short = counts.shape
    if long < short:
        right, values, left, inertia = decompose(counts.T, total, column_root, row_root, nf)
        return Decomposition(left, values, right, inertia)
    count = short if nf is None else min(nf, short)
    require_memory(40 * long * count, "Keeping so many axes", "Lower nf.")
    solve = _dense if isinstance(counts, np.ndarray) else _sparse
    left, values, right, inertia = solve(counts, total, row_root, column_root, count)
    rank = np.count_nonzero(values > noise_level(long))
    kept, values = min(count, rank), np.minimum(values[:rank], 1.0)
    return Decomposition(left[:, :kept], values, right[:, :kept], inertia if rank else 0.0)


def squared_distances(counts: Any, totals: Floats, centre: Floats) -> Floats:
    """The squared chi-square distance from `centre` of each row divided by its total."""
    if isinstance(counts, np.ndarray):
        distances: Floats = (counts / totals[:, None] - centre) ** 2 @ (1 / centre)
        return distances
    counts, distances = counts.tocsr(), np.empty(len(totals))
    for start, stop in blocks(len(totals), SPARSE_BLOCK):
        stored = np.diff(counts.indptr[start : stop + 1])
        cells = slice(counts.indptr[start], counts.indptr[stop])
        row, expected = np.repeat(np.arange(len(stored)), stored), centre[counts.indices[cells]]
        terms = (counts.data[cells] / totals[start:stop][row] - expected) ** 2 / expected
        # A cell that is not stored adds its column's mass.
        unstored = centre.sum() - np.bincount(row, expected, len(stored))
        unstored[stored == len(centre)] = 0
        distances[start:stop] = np.bincount(row, terms, len(stored)) + np.maximum(unstored, 0)
    return distances


def _dense(
    counts: Floats, total: float, row_root: Floats, column_root: Floats, count: int
) -> Decomposition:
    residuals, step = np.empty_like(counts), 1 + CELLS_IN_CACHE // len(column_root)
    for start in range(0, len(counts), step):
        rows = slice(start, start + step)
        expected = row_root[rows, None] * column_root
        np.subtract(counts[rows] / (total * expected), expected, residuals[rows])
    inertia = float((cells := residuals.ravel("K")).dot(cells))
    if inertia and worth_truncating(len(column_root), count):
        _, basis = leading_eigenpairs(_Gram(residuals), len(column_root), count)
        left, values, right = _within(residuals @ basis, basis)
        # Squaring the matrix blurs axes that are far smaller than the first.
        if not (values[values > noise_level(len(row_root))] < values[0] ** 2 / 100).any():
            return Decomposition(left, values, right, inertia)
    left, values, right = np.linalg.svd(residuals, full_matrices=False)
    return Decomposition(left, values, right.T, inertia)


class _Gram:
    """Products with R'R, which is formed only once the products with R have cost about as much."""

    def __init__(self, residuals: Floats) -> None:
        self.residuals, self.products = residuals, 0

    @cached_property
    def formed(self) -> Floats:
        return self.residuals.T @ self.residuals

    def __call__(self, vector: Floats) -> Floats:
        self.products += 1
        if self.products * COLUMNS_PER_PRODUCT > len(vector):
            return self.formed @ vector
        return self.residuals @ vector @ self.residuals


def _sparse(
    counts: Any, total: float, row_root: Floats, column_root: Floats, count: int
) -> Decomposition:
    row_mass, transposed = row_root**2, counts.T
    row_totals = total * row_mass

    def centred_profiles_times(vector: Floats) -> Floats:
        product: Floats = counts @ (vector / column_root) / row_totals - column_root @ vector
        return product

    def gram_times(vector: Floats) -> Floats:
        scores = centred_profiles_times(vector)
        product: Floats = transposed @ scores / (total * column_root)
        return product - (row_mass @ scores) * column_root

    inertia = float(row_mass @ squared_distances(counts, row_totals, column_root**2))
    if inertia <= noise_level(len(row_mass)) ** 2:
        basis = np.eye(len(column_root), 1)  # an independent table has no leading direction
    else:
        _, basis = leading_eigenpairs(gram_times, len(column_root), count)
    image = np.array([centred_profiles_times(vector) for vector in basis.T]) * row_root
    return Decomposition(*_within(image.T, basis), inertia)


def _within(image: Floats, basis: Floats) -> tuple[Floats, Floats, Floats]:
    """The SVD within a subspace, which restores the digits that squaring the matrix lost."""
    left, values, rotation = np.linalg.svd(image, full_matrices=False)
    return left, values, basis @ rotation.T
