"""Sums of distances from rows to clusters. Each adds in row order, so ties fall as in R."""

import math

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.compiler import kernel


@kernel
def from_observations(columns: Floats, labels: Ints, first: int, sums: Floats) -> None:
    """Fill `sums` (clusters x rows from `first`) with Euclidean distances; data are transposed."""
    count = sums.shape[1]
    squares = np.empty(count)
    for other in range(len(labels)):
        for row in range(count):
            squares[row] = 0.0
        for column in range(len(columns)):
            values, value = columns[column, first:], columns[column, other]
            for row in range(count):
                squares[row] += (values[row] - value) ** 2
        total = sums[labels[other]]
        for row in range(count):
            total[row] += math.sqrt(squares[row])


@kernel
def from_distances(condensed: Floats, labels: Ints, first: int, sums: Floats) -> None:
    """The same from the distances of the pairs (0, 1), (0, 2), ..., (1, 2), ..."""
    n, count = len(labels), sums.shape[1]
    for earlier in range(first + count):
        skipped = max(earlier + 1 - first, 0)
        start = earlier * (2 * n - earlier - 3) // 2 + first + skipped - 1
        total, distances = sums[labels[earlier], skipped:], condensed[start:]
        for row in range(count - skipped):
            total[row] += distances[row]
    for row in range(count):
        at = first + row
        distances, later = condensed[at * (2 * n - at - 1) // 2 :], labels[at + 1 :]
        for other in range(len(later)):
            sums[later[other], row] += distances[other]
