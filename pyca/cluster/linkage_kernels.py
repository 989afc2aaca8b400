"""Agglomeration on a stored matrix, with R's arithmetic and R's choice among ties.

Each row remembers its nearest later row. The first row with the least such distance absorbs that
neighbour. The formulas keep R's order of operations, because rounding makes and breaks ties.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pyca.core.arrays import Bools, Floats, Ints
from pyca.core.compiler import kernel

WARD, SINGLE, COMPLETE, AVERAGE, MCQUITTY, MEDIAN, CENTROID = range(7)
LARGEST = 1e140

_CHUNK = 64
_AHEAD = 32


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
    offsets = np.empty(n, np.int64)
    for row in range(n):
        live[count], offsets[row] = row, _offset(n, row)
        count += gone[row] == 0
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

        # An earlier row holds its distances to i and j far from those of the next row, and
        # waiting for that memory is most of the work.
        size_i, size_j, row_i, row_j = sizes[i], sizes[j], _offset(n, i), _offset(n, j)
        stale[0], nearest[i], searches = i, -np.inf, 1
        for at in range(at_i):
            k, ahead = np.uint64(live[at]), offsets[np.uint64(live[min(at + _AHEAD, at_i)])]
            _prefetch(matrix, ahead + i)
            _prefetch(matrix, ahead + j)
            to_i, to_j = np.uint64(offsets[k] + i), np.uint64(offsets[k] + j)
            new = _joined(rule, matrix[to_i], matrix[to_j], height, size_i, size_j, sizes[k])
            matrix[to_i], lost = new, neighbour[k] == i or neighbour[k] == j
            if new < nearest[k] or (new == nearest[k] and lost and not shadowed[k]):
                neighbour[k], nearest[k], shadowed[k] = i, new, False
            elif lost:
                stale[searches], searches = live[at], searches + 1
            elif new == nearest[k] and i < neighbour[k]:
                shadowed[k] = True
        for at in range(at_i + 1, at_j):
            k = np.uint64(live[at])
            _prefetch(matrix, offsets[np.uint64(live[min(at + _AHEAD, at_j)])] + j)
            to_i, to_j = np.uint64(row_i + live[at]), np.uint64(offsets[k] + j)
            matrix[to_i] = _joined(
                rule, matrix[to_i], matrix[to_j], height, size_i, size_j, sizes[k]
            )
            if neighbour[k] == j:
                stale[searches], searches = live[at], searches + 1
        for row in live[at_j:count]:
            to_i, to_j, size = np.uint64(row_i + row), np.uint64(row_j + row), sizes[np.uint64(row)]
            matrix[to_i] = _joined(rule, matrix[to_i], matrix[to_j], height, size_i, size_j, size)
        sizes[i] += size_j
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


@kernel(never_nan=True)
def _first_least(values: Floats, gone: Floats, floor: float) -> tuple[int, float]:
    """The first least live value and its place, stopping at a known `floor`; (-1, inf) if none."""
    first, least = len(values), np.inf
    for start in range(0, len(values), _CHUNK):
        lowest = np.inf
        for j in range(np.uint64(start), np.uint64(min(start + _CHUNK, len(values)))):
            value = values[j] + gone[j]
            lowest = value if value < lowest else lowest
        if lowest < least:
            first, least = start, lowest
            if least <= floor:
                break
    for place in range(np.uint64(first), np.uint64(len(values))):
        if values[place] + gone[place] == least:
            return np.int64(place), least  # type: ignore[return-value]
    return -1, least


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


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask the processor for ``array[index]`` ahead of its use."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address, flag = builder.gep(data, [arguments[1]]), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(prefetch, [address, flag(0), flag(3), flag(1)])  # read, keep, data

    return types.void(array, index), generate
