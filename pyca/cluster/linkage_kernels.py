"""Agglomeration on a stored matrix, with R's arithmetic and R's choice among ties.

Each row remembers its nearest later row. The first row with the least such distance absorbs that
neighbour. The formulas keep R's order of operations, because rounding makes and breaks ties.
"""

import numpy as np

from pyca.core.arrays import Bools, Floats, Ints
from pyca.core.compiler import kernel

WARD, SINGLE, COMPLETE, AVERAGE, MCQUITTY, MEDIAN, CENTROID = range(7)
LARGEST = 1e140

_CHUNK = 64


@kernel
def first_neighbours(
    matrix: Floats, square: bool, start: int, stop: int, neighbour: Ints, nearest: Floats
) -> bool:
    """Square these rows if asked, and find their neighbours. False if a distance is unusable."""
    n = len(nearest)
    nothing = np.zeros(n)
    for row in range(start, stop):
        later = _later(matrix, n, row)
        usable = 0
        for j in range(len(later)):
            usable += abs(later[j]) <= LARGEST
            later[j] = later[j] * later[j] if square else later[j]
        if usable < len(later):
            return False
        at, nearest[row] = _first_least(later, nothing, -np.inf)
        neighbour[row] = row + 1 + at
    return True


@kernel
def merge_steps(
    matrix: Floats,
    rule: int,
    start: int,
    stop: int,
    sizes: Floats,
    neighbour: Ints,
    nearest: Floats,
    shadowed: Bools,
    gone: Floats,
    pairs: Ints,
    heights: Floats,
) -> None:
    """Make merges `start` to `stop`.

    `gone` is infinite for absorbed rows, else 0. A row is `shadowed` when an earlier row has
    become as near as its neighbour: R keeps the neighbour, until the row is searched again.
    """
    n = len(sizes)
    live, stale, count = np.empty(n, np.int64), np.empty(n, np.int64), 0
    for row in range(n):
        live[count] = row
        count += gone[row] == 0
    updated = np.empty(n)
    for step in range(start, stop):
        i, height = _first_least(nearest, gone, -np.inf)
        j = neighbour[i]
        pairs[step, 0], pairs[step, 1], heights[step] = i, j, height
        gone[j] = np.inf
        at_i, at_j = _position(live, count, i), _position(live, count, j)
        count -= 1
        tail = live[at_j : count + 1]
        for at in range(len(tail) - 1):
            tail[at] = tail[at + 1]

        # Kept free of branches that depend on the data, so that its cache misses overlap.
        size_i, size_j, row_i, row_j = sizes[i], sizes[j], _offset(n, i), _offset(n, j)
        for at in range(count):
            k = live[at]
            if at != at_i:
                to_i = np.uint64(_offset(n, k) + i if at < at_i else row_i + k)
                to_j = np.uint64(_offset(n, k) + j if at < at_j else row_j + k)
                new = _joined(rule, matrix[to_i], matrix[to_j], height, size_i, size_j, sizes[k])
                matrix[to_i] = updated[at] = new
        sizes[i] += size_j

        stale[0], nearest[i], searches = i, -np.inf, 1
        for at in range(at_j):
            k = live[at]
            lost = at != at_i and (neighbour[k] == i or neighbour[k] == j)
            if at < at_i and updated[at] <= nearest[k]:
                if updated[at] < nearest[k] or (lost and not shadowed[k]):
                    neighbour[k], nearest[k], shadowed[k] = i, updated[at], False
                    continue
                shadowed[k] |= i < neighbour[k]
            if lost:
                stale[searches] = k
                searches += 1
        for k in stale[:searches]:
            at, nearest[k] = _first_least(_later(matrix, n, k), gone[k + 1 :], nearest[k])
            neighbour[k], shadowed[k] = k + 1 + at, False


@kernel(inline=True)
def _joined(rule: int, a: float, b: float, ab: float, na: float, nb: float, nk: float) -> float:
    """Lance and Williams' distance from k to the union of two clusters, at `a` and `b` from it."""
    if rule == WARD:
        return ((na + nk) * a + (nb + nk) * b - nk * ab) / (na + nb + nk)
    if rule == SINGLE:
        return min(a, b)
    if rule == COMPLETE:
        return max(a, b)
    if rule == AVERAGE:
        return (na * a + nb * b) / (na + nb)
    if rule == MCQUITTY:
        return (a + b) / 2
    if rule == MEDIAN:
        return (a + b - ab / 2) / 2
    return (na * a + nb * b - na * nb * ab / (na + nb)) / (na + nb)


@kernel
def _first_least(values: Floats, gone: Floats, floor: float) -> tuple[int, float]:
    """The first least live value and its place, stopping at a known `floor`; (-1, inf) if none."""
    place, least = -1, np.inf
    for start in range(0, len(values), _CHUNK):
        chunk, absent = values[start : start + _CHUNK], gone[start : start + _CHUNK]
        lower = 0
        for j in range(len(chunk)):
            lower += chunk[j] + absent[j] < least
        if lower:
            for j in range(len(chunk)):
                if chunk[j] + absent[j] < least:
                    place, least = start + j, chunk[j]
            if least <= floor:
                break
    return place, least


@kernel(inline=True)
def _position(live: Ints, count: int, row: int) -> int:
    low, high = 0, count
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if live[middle] < row else (low, middle)
    return low


@kernel(inline=True)
def _offset(n: int, row: int) -> int:
    return ((row * (2 * n - row - 3)) >> 1) - 1


@kernel(inline=True)
def _later(matrix: Floats, n: int, row: int) -> Floats:
    return matrix[_offset(n, row) + row + 1 : _offset(n, row) + n]
