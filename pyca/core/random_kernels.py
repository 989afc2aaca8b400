"""Draws whose use of the uniforms is sequential.

A kernel that takes `uniforms` fills `out` and returns how many it used, or `EXHAUSTED` when it
needs more than it was given.
"""

import math

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.compiler import kernel

EXHAUSTED = -1
LARGEST_INT = 2**31 - 1


@kernel(inline=True)
def _bits_below(n: int) -> int:
    return math.ceil(math.log2(n))


@kernel(inline=True)
def _below(uniforms: Floats, at: int, n: int, bits: int, rounding: bool) -> tuple[int, int]:
    """One position below `n`, and where the next uniform is."""
    if rounding:
        if at + 2 > len(uniforms):
            return 0, EXHAUSTED
        if n > LARGEST_INT:
            return int(n * ((math.floor(2**25 * uniforms[at]) + uniforms[at + 1]) / 2**25)), at + 2
        return int(n * uniforms[at]), at + 1
    chunks = bits // 16 + 1
    while at + chunks <= len(uniforms):
        value = 0
        for chunk in range(chunks):
            value = (value << 16) | int(65536 * uniforms[at + chunk])
        value &= (1 << bits) - 1
        at += chunks
        if value < n:
            return value, at
    return 0, EXHAUSTED


@kernel
def with_replacement(uniforms: Floats, out: Ints, n: int, rounding: bool) -> int:
    """Independent positions below `n`."""
    at, bits = 0, _bits_below(n)
    for draw in range(len(out)):
        out[draw], at = _below(uniforms, at, n, bits, rounding)
        if at == EXHAUSTED:
            break
    return at


@kernel
def without_replacement(uniforms: Floats, out: Ints, n: int, rounding: bool) -> int:
    """Distinct positions from a pool whose last item fills each slot that is drawn."""
    pool = np.empty(n, np.int64)
    for item in range(n):
        pool[item] = item
    at, bits = 0, _bits_below(n)
    for draw in range(len(out)):
        left = n - draw
        if 2 * left <= 1 << bits:
            bits -= 1
        slot, at = _below(uniforms, at, left, bits, rounding)
        if at == EXHAUSTED:
            break
        out[draw], pool[slot] = pool[slot], pool[left - 1]
    return at


@kernel
def heap_order(weights: Floats) -> Ints:
    """Positions by falling weight, with ties where a heapsort leaves them."""
    n = len(weights)
    heap = np.empty(n, np.int64)
    for item in range(n):
        heap[item] = item
    for root in range(n // 2 - 1, -1, -1):
        _sink(weights, heap, root, n)
    for end in range(n - 1, 0, -1):
        heap[0], heap[end] = heap[end], heap[0]
        _sink(weights, heap, end - end, end)  # a literal 0 would compile a second version
    return heap


@kernel
def _sink(weights: Floats, heap: Ints, at: int, end: int) -> None:
    item = heap[at]
    while 2 * at + 1 < end:
        child = 2 * at + 1
        if child + 1 < end and weights[heap[child]] > weights[heap[child + 1]]:
            child += 1
        if weights[item] <= weights[heap[child]]:
            break
        heap[at], at = heap[child], child
    heap[at] = item


@kernel
def weighted_without_replacement(uniforms: Floats, weights: Floats, items: Ints) -> Ints:
    """One of `items` a uniform, by inversion among those left. Uses up `weights` and `items`."""
    out = np.empty(len(uniforms), np.int64)
    total, last = 1.0, len(items) - 1
    for first in range(len(out)):
        target, slot, mass = total * uniforms[first], first, weights[first]
        while slot < last and target > mass:
            slot += 1
            mass += weights[slot]
        out[first] = items[slot]
        total -= weights[slot]
        for gap in range(slot, first, -1):
            weights[gap], items[gap] = weights[gap - 1], items[gap - 1]
    return out


@kernel
def alias_table(heights: Floats, queue: Ints, short: int) -> Ints:
    """Walker's aliases (Ripley 1987, algorithm 3.13B); cuts `heights` down to the thresholds.

    `queue` lists the `short` columns lower than 1 and then the rest, which top them up in turn.
    """
    alias = np.empty(len(queue), np.int64)
    for column in range(len(alias)):
        alias[column] = column
    donor = short
    for turn in range(len(queue) - 1 if short else 0):
        if donor == len(queue):
            break
        alias[queue[turn]] = queue[donor]
        heights[queue[donor]] += heights[queue[turn]] - 1
        donor += heights[queue[donor]] < 1
    return alias


@kernel
def by_alias(uniforms: Floats, out: Ints, limits: Floats, alias: Ints, rounding: bool) -> int:
    """Pick a column evenly; keep it if a place within it is below its limit, else its alias."""
    at, n = 0, len(alias)
    for draw in range(len(out)):
        column, at = _below(uniforms, at, n, _bits_below(n), rounding)
        if at == EXHAUSTED or at == len(uniforms):
            return EXHAUSTED
        place = n * uniforms[at - 1] if rounding else column + uniforms[at]
        at += not rounding
        out[draw] = column if place < column + limits[column] else alias[column]
    return at


@kernel
def binomials(uniforms: Floats, out: Ints, sizes: Ints, chances: Floats) -> int:
    """Binomial counts, for one size and chance or for one of each a count."""
    at, at_zero = 0, 0.0
    for draw in range(len(out)):
        which = min(draw, len(sizes) - 1)
        if draw == which:
            at_zero = _at_zero(sizes[which], chances[which])
        out[draw], at = _binomial(uniforms, at, sizes[which], chances[which], at_zero)
        if at == EXHAUSTED:
            break
    return at


@kernel
def multinomials(uniforms: Floats, out: Ints, chances: Floats, sizes: Ints, ends: Ints) -> int:
    """Fill each row of `out` with multinomials side by side, of `sizes`, that stop at `ends`.

    `chances` holds each cell's probability given that no earlier cell of its part was chosen.
    """
    at = 0
    for row in range(len(out)):
        start = 0
        for part in range(len(sizes)):
            left = sizes[part]
            for cell in range(start, ends[part] - 1):
                count, at = _binomial(
                    uniforms, at, left, chances[cell], _at_zero(left, chances[cell])
                )
                if at == EXHAUSTED:
                    return at
                out[row, cell] = count
                left -= count
            start = ends[part]
            out[row, start - 1] = left
    return at


@kernel(inline=True)
def _at_zero(n: int, chance: float) -> float:
    """The probability that the rarer outcome never occurs, where inversion starts; else 0."""
    p = min(chance, 1 - chance)
    return (1 - p) ** n if n * p < 30 else 0.0


@kernel
def _binomial(uniforms: Floats, at: int, n: int, chance: float, at_zero: float) -> tuple[int, int]:
    if n == 0 or chance <= 0 or chance >= 1:
        return (n if chance >= 1 else 0), at
    p = min(chance, 1 - chance)
    if at_zero:
        count, at = _binomial_by_inversion(uniforms, at, n, p, at_zero)
    else:
        count, at = _binomial_by_rejection(uniforms, at, n, p)
    return (n - count if chance > 0.5 else count), at


@kernel
def _binomial_by_inversion(
    uniforms: Floats, at: int, n: int, p: float, at_zero: float
) -> tuple[int, int]:
    odds = p / (1 - p)
    for used in range(at, len(uniforms)):
        rest, mass = uniforms[used], at_zero
        for count in range(112):
            if rest < mass:
                return count, used + 1
            rest -= mass
            mass *= odds * (n + 1) / (count + 1) - odds
    return 0, EXHAUSTED


@kernel
def _binomial_by_rejection(uniforms: Floats, at: int, n: int, p: float) -> tuple[int, int]:
    """BTPE (Kachitvichyanukul and Schmeiser 1988): a triangle, two shoulders and two tails."""
    q = 1 - p
    peak = n * p + p
    mode = int(peak)
    middle = mode + 0.5
    triangle = int(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
    left, right = middle - triangle, middle + triangle
    shoulder = 0.134 + 20.5 / (15.3 + mode)
    left_rate, right_rate = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    left_rate *= 1 + 0.5 * left_rate
    right_rate *= 1 + 0.5 * right_rate
    body = triangle * (1 + shoulder + shoulder)
    body_and_left = body + shoulder / left_rate
    area = body_and_left + shoulder / right_rate
    for used in range(at, len(uniforms) - 1, 2):
        place, height = uniforms[used] * area, uniforms[used + 1]
        if place <= triangle:
            return int(middle - triangle * height + place), used + 2
        if place <= body:
            x = left + (place - triangle) / shoulder
            height = height * shoulder + 1 - abs(middle - x) / triangle
        elif place <= body_and_left:
            x = left + math.log(height) / left_rate
            height = height * (place - body) * left_rate
        else:
            x = right - math.log(height) / right_rate
            height = height * (place - body_and_left) * right_rate
        if 0 < height <= 1 and 0 <= int(x) <= n and _under_curve(height, int(x), mode, n, p):
            return int(x), used + 2
    return 0, EXHAUSTED


@kernel
def _under_curve(height: float, count: int, mode: int, n: int, p: float) -> bool:
    """Whether `height` is at most the probability of `count` over that of the mode."""
    q = 1 - p
    variance, gap = n * p * q, abs(count - mode)
    if gap <= 20 or gap >= variance / 2 - 1:
        ratio = 1.0
        for step in range(min(count, mode) + 1, max(count, mode) + 1):
            factor = p / q * (n + 1) / step - p / q
            ratio = ratio * factor if count > mode else ratio / factor
        return height <= ratio
    excess = math.log(height) + gap * gap / (2 * variance)
    margin = gap / variance * ((gap * (gap / 3 + 0.625) + 0.1666666666666) / variance + 0.5)
    if abs(excess) > margin:
        return excess < 0
    bound = (
        (mode + 0.5) * math.log((mode + 1) / (count + 1))
        + (n - mode + 0.5) * math.log((n + 1 - mode) / (n + 1 - count))
        + (count - mode) * math.log((n + 1 - count) * p / ((count + 1) * q))
    )
    for argument in (mode + 1, n + 1 - mode, count + 1, n + 1 - count):  # added, as in the paper
        s = float(argument) ** 2
        bound += (13860 - (462 - (132 - (99 - 140 / s) / s) / s) / s) / argument / 166320
    return math.log(height) <= bound
