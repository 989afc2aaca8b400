"""The singular value decomposition of a table's standardised residuals."""

from typing import Any, NamedTuple

import numpy as np

from pyca.core.arrays import Floats
from pyca.core.memory import require_memory
from pyca.core.parallel import blocks
from pyca.correspondence.spectrum import leading_eigenpairs, noise_level, worth_truncating

SPARSE_BLOCK = 2**13


class Decomposition(NamedTuple):
    """Singular values above rounding error, vectors for the kept ones, and squared distances."""

    values: Floats
    left: Floats
    right: Floats
    row_distances: Floats
    column_distances: Floats


def decompose(
    counts: Any, total: float, row_mass: Floats, column_mass: Floats, nf: int | None
) -> Decomposition:
    """Decompose (P - rc') / sqrt(rc'). The masses may be those of a larger table."""
    short, long = sorted(counts.shape)
    if counts.shape[0] < counts.shape[1]:
        values, right, left, *distances = decompose(counts.T, total, column_mass, row_mass, nf)
        return Decomposition(values, left, right, *distances[::-1])
    count = short if nf is None else min(nf, short)
    require_memory(40 * long * count, f"Keeping {count:,} axes", "Lower nf.")
    solve = _dense if isinstance(counts, np.ndarray) else _sparse
    values, left, right, *distances = solve(counts, total, row_mass, column_mass, count)
    rank = np.count_nonzero(values > noise_level(long))
    kept = min(count, rank)
    return Decomposition(np.minimum(values[:rank], 1), left[:, :kept], right[:, :kept], *distances)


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
    counts: Floats, total: float, row_mass: Floats, column_mass: Floats, count: int
) -> Decomposition:
    residuals = counts / (total * row_mass)[:, None]
    residuals -= column_mass
    residuals *= np.sqrt(row_mass)[:, None]
    residuals *= 1 / np.sqrt(column_mass)
    row_inertia = np.einsum("ij,ij->i", residuals, residuals)
    column_inertia = np.einsum("ij,ij->j", residuals, residuals)
    distances = row_inertia / row_mass, column_inertia / column_mass
    if worth_truncating(len(column_mass), count) and row_inertia.any():
        gram = residuals.T @ residuals
        _, basis = leading_eigenpairs(gram.dot, len(gram), count)
        return Decomposition(*_within(residuals @ basis, basis), *distances)
    left, values, right = np.linalg.svd(residuals, full_matrices=False)
    return Decomposition(values, left, right.T, *distances)


def _sparse(
    counts: Any, total: float, row_mass: Floats, column_mass: Floats, count: int
) -> Decomposition:
    row_totals, root_mass, transposed = total * row_mass, np.sqrt(column_mass), counts.T

    def centred_profiles_times(vector: Floats) -> Floats:
        product: Floats = counts @ (vector / root_mass) / row_totals - root_mass @ vector
        return product

    def gram_times(vector: Floats) -> Floats:
        scores = centred_profiles_times(vector)
        product: Floats = (
            transposed @ scores / (total * root_mass) - (row_mass @ scores) * root_mass
        )
        return product

    row_distances = squared_distances(counts, row_totals, column_mass)
    column_distances = squared_distances(transposed, total * column_mass, row_mass)
    if row_mass @ row_distances <= noise_level(len(row_mass)) ** 2:
        basis = np.eye(len(column_mass), 1)  # an independent table has no leading direction
    else:
        _, basis = leading_eigenpairs(gram_times, len(column_mass), count)
    image = np.array([centred_profiles_times(vector) for vector in basis.T]) * np.sqrt(row_mass)
    return Decomposition(*_within(image.T, basis), row_distances, column_distances)


def _within(image: Floats, basis: Floats) -> tuple[Floats, Floats, Floats]:
    """The SVD within a subspace, which restores the digits that squaring the matrix lost."""
    left, values, rotation = np.linalg.svd(image, full_matrices=False)
    return values, left, basis @ rotation.T
