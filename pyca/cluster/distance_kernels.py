"""Distances from one row to all later rows, and their sums by cluster.

Terms are added column by column and never fused, as in R: the last bit decides ties in a tree.
"""

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.compiler import kernel

EUCLIDEAN, MAXIMUM, MANHATTAN, CANBERRA, BINARY, MINKOWSKI = range(6)

_BLOCK = 512
_TINY = float(np.finfo(float).tiny)


@kernel
def fill_rows(
    columns: Floats, metric: int, power: float, gaps: bool, start: int, stop: int, out: Floats
) -> None:
    """Write rows `start` to `stop` of the condensed matrix. `columns` is the transposed data."""
    width, n = columns.shape
    used, present = np.empty(_BLOCK), np.empty(_BLOCK)
    for first in range(start + 1, n, _BLOCK):  # a block of later rows stays in the cache
        last = min(first + _BLOCK, n)
        for row in range(start, min(stop, last - 1)):
            low = max(first, row + 1)
            offset = row * (2 * n - row - 3) // 2 - 1
            total = out[offset + low : offset + last]
            for j in range(len(total)):
                total[j], used[j], present[j] = 0.0, 0.0, 0.0
            fours = width // 4 * 4 if metric in (EUCLIDEAN, MANHATTAN) and not gaps else 0
            for column in range(0, fours, 4):
                _add_four(columns, column, row, low, metric == EUCLIDEAN, total)
            for column in range(fours, width):
                mine, others = columns[column, row], columns[column, low:last]
                if not np.isnan(mine):
                    _add_terms(mine, others, metric, power, total, used)
                    if gaps:
                        for j in range(len(others)):
                            present[j] += not np.isnan(others[j])
            _finish(metric, power, gaps, width, total, used, present)


@kernel(inline=True)
def _add_four(
    columns: Floats, first: int, row: int, low: int, squared: bool, total: Floats
) -> None:
    """Four columns at once spare loads and stores."""
    a, b = columns[first, low:], columns[first + 1, low:]
    c, d = columns[first + 2, low:], columns[first + 3, low:]
    my_a, my_b = columns[first, row], columns[first + 1, row]
    my_c, my_d = columns[first + 2, row], columns[first + 3, row]
    if squared:
        for j in range(len(total)):
            partial = total[j] + (my_a - a[j]) ** 2 + (my_b - b[j]) ** 2
            total[j] = partial + (my_c - c[j]) ** 2 + (my_d - d[j]) ** 2
    else:
        for j in range(len(total)):
            partial = total[j] + abs(my_a - a[j]) + abs(my_b - b[j])
            total[j] = partial + abs(my_c - c[j]) + abs(my_d - d[j])


@kernel(inline=True)
def _add_terms(
    mine: float, others: Floats, metric: int, power: float, total: Floats, used: Floats
) -> None:
    """A missing value makes each comparison false, and so adds nothing."""
    if metric == EUCLIDEAN or (metric == MINKOWSKI and power == 2):
        for j in range(len(others)):
            term = (mine - others[j]) * (mine - others[j])
            total[j] += term if term > 0 else 0.0
    elif metric == MANHATTAN or (metric == MINKOWSKI and power == 1):
        for j in range(len(others)):
            term = abs(mine - others[j])
            total[j] += term if term > 0 else 0.0
    elif metric == MAXIMUM:
        for j in range(len(others)):
            term = abs(mine - others[j])
            total[j] = term if term > total[j] else total[j]
    elif metric == CANBERRA:
        for j in range(len(others)):
            size = abs(mine) + abs(others[j])
            term = abs(mine - others[j]) / size
            total[j] += term if size > _TINY else 0.0
            used[j] += size > _TINY
    elif metric == BINARY:
        for j in range(len(others)):
            either = abs(mine) + abs(others[j]) > 0
            total[j] += either & ((mine == 0) | (others[j] == 0))
            used[j] += either
    else:
        for j in range(len(others)):
            term = abs(mine - others[j])
            if term > 0:
                total[j] += term**power


@kernel(inline=True)
def _finish(
    metric: int, power: float, gaps: bool, width: int, total: Floats, used: Floats, present: Floats
) -> None:
    """Scale a sum up to all the columns, and take the root. No column in common gives NaN."""
    if metric == BINARY:
        for j in range(len(total)):
            total[j] /= max(used[j], 1.0)
    elif metric == CANBERRA or (gaps and metric != MAXIMUM):
        counted = used if metric == CANBERRA else present
        for j in range(len(total)):
            total[j] /= counted[j] / width
    if gaps:
        for j in range(len(total)):
            total[j] = total[j] if present[j] > 0 else np.nan
    if metric == EUCLIDEAN:
        for j in range(len(total)):
            total[j] = np.sqrt(total[j])
    elif metric == MINKOWSKI and power != 1:
        for j in range(len(total)):
            total[j] = total[j] ** (1 / power)


@kernel
def sums_from_observations(columns: Floats, labels: Ints, first: int, sums: Floats) -> None:
    """Add up, in row order, the distances from the rows from `first` to each cluster's rows."""
    squares, fours = np.empty(sums.shape[1]), len(columns) // 4 * 4
    for other in range(len(labels)):
        for row in range(len(squares)):
            squares[row] = 0.0
        for column in range(0, fours, 4):
            _add_four(columns, column, other, first, True, squares)
        for column in range(fours, len(columns)):
            values, value = columns[column, first:], columns[column, other]
            for row in range(len(squares)):
                squares[row] += (values[row] - value) ** 2
        total = sums[labels[other]]
        for row in range(len(squares)):
            total[row] += np.sqrt(squares[row])


@kernel
def sums_from_distances(condensed: Floats, labels: Ints, first: int, sums: Floats) -> None:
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
