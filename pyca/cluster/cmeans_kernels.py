"""The passes of fuzzy c-means.

Data are transposed (`columns`) and taken a few hundred rows at a time, so that loops over rows
vectorise. Memberships keep R's order of operations, because a weighted median can turn on their
last bit.
"""

import math

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.compiler import kernel

ROWS = 256


@kernel(inline=True)
def _power(base: float, exponent: float) -> float:
    return base if exponent == 1 else base * base if exponent == 2 else base**exponent


@kernel(inline=True)
def _unit(nearest: float, safe: float) -> float:
    """What a row's dissimilarities are divided by, so that their powers cannot overflow."""
    return 1.0 if (nearest < safe) & (nearest * safe > 1) else nearest


@kernel(inline=True)
def _safe_range(m: float) -> float:
    return float(10.0 ** min(280.0 * (m - 1), 280.0))


@kernel(inline=True)
def _closeness(gap: float, unit: float, exponent: float) -> float:
    """Proportional to membership. With a unit of 0 it is 1 for the centres that the row is on."""
    closeness = unit / gap if exponent == 1 else 1 / _power(gap / unit, exponent)
    return 1.0 if gap == 0 else closeness


@kernel
def _memberships(
    columns: Floats,
    start: int,
    count: int,
    centres: Floats,
    m: float,
    manhattan: bool,
    gaps: Floats,
    shares: Floats,
    work: Floats,
) -> None:
    """Fill `gaps` and `shares` (clusters x rows), and `work` with each row's unit and total."""
    unit, total = work[0], work[1]
    exponent, safe = 1 / (m - 1), _safe_range(m)
    for cluster in range(len(centres)):
        gap = gaps[cluster]
        for row in range(count):
            gap[row] = 0.0
        fours = 0 if manhattan else len(columns) // 4 * 4
        for column in range(0, fours, 4):  # four at once spares loads and stores
            a, b = columns[column, start:], columns[column + 1, start:]
            c, d = columns[column + 2, start:], columns[column + 3, start:]
            at_a, at_b = centres[cluster, column], centres[cluster, column + 1]
            at_c, at_d = centres[cluster, column + 2], centres[cluster, column + 3]
            for row in range(count):
                partial = gap[row] + (a[row] - at_a) ** 2 + (b[row] - at_b) ** 2
                gap[row] = partial + (c[row] - at_c) ** 2 + (d[row] - at_d) ** 2
        for column in range(fours, len(columns)):
            values, centre = columns[column, start:], centres[cluster, column]
            if manhattan:
                for row in range(count):
                    gap[row] += abs(values[row] - centre)
            else:
                for row in range(count):
                    gap[row] += (values[row] - centre) ** 2
        # The running minimum goes to a new line each time, as updating in place vectorises badly.
        before, after = shares[cluster - 1] if cluster else gap, shares[cluster]
        for row in range(count):
            after[row] = min(before[row], gap[row])
    least = shares[len(centres) - 1]
    for row in range(count):
        unit[row], total[row] = _unit(least[row], safe), 0.0
    for cluster in range(len(centres)):
        gap, share = gaps[cluster], shares[cluster]
        if exponent == 1:  # without a call to pow, the loop vectorises
            for row in range(count):
                share[row] = _closeness(gap[row], unit[row], 1.0)
        else:
            for row in range(count):
                share[row] = _closeness(gap[row], unit[row], exponent)
        for row in range(count):
            total[row] += share[row]
    for cluster in range(len(centres)):
        share = shares[cluster]
        for row in range(count):
            share[row] /= total[row]


@kernel(reassociate=True)
def _dot(one: Floats, other: Floats, count: int) -> float:
    total = 0.0
    for row in range(count):
        total += one[row] * other[row]
    return total


@kernel
def sweep(
    columns: Floats,
    first: int,
    last: int,
    weights: Floats,
    centres: Floats,
    m: float,
    manhattan: bool,
    sums: Floats,
    out: Floats,
) -> float:
    """The objective over rows `first` to `last`, at the best memberships for these centres.

    Unless they are empty, `out` (clusters x rows) gets the memberships, and `sums` (clusters x
    columns + 1) gains the sums for the next weighted means, their denominators last.
    """
    k, p, size = len(centres), len(columns), min(ROWS, last - first)
    gaps, shares, work = np.empty((k, size)), np.empty((k, size)), np.empty((4, size))
    unit, total, level, pull = work[0], work[1], work[2], work[3]
    objective, ones = 0.0, np.ones(size)
    for start in range(first, last, ROWS):
        count, weight = min(ROWS, last - start), weights[start:]
        _memberships(columns, start, count, centres, m, manhattan, gaps, shares, work)
        for cluster in range(len(out)):
            kept, share = out[cluster, start:], shares[cluster]
            for row in range(count):
                kept[row] = share[row]
        # membership^(m-1) x gap is the same for all of a row's clusters: `level`, once weighted.
        for row in range(0 if m == 2 else count):
            total[row] **= m - 1
        for row in range(count):
            level[row] = weight[row] * unit[row] / total[row]
        objective += _dot(level, ones, count)
        for cluster in range(len(sums)):
            gap, share = gaps[cluster], shares[cluster]
            for row in range(count):
                on_centre = weight[row] / total[row]
                pull[row] = share[row] * (on_centre if gap[row] == 0 else level[row] / gap[row])
            sums[cluster, p] += _dot(pull, ones, count)
            for column in range(p):
                sums[cluster, column] += _dot(pull, columns[column, start:], count)
    return objective


@kernel
def online_pass(
    x: Floats,
    first: int,
    last: int,
    weights: Floats,
    centres: Floats,
    m: float,
    manhattan: bool,
    rate: float,
    out: Floats,
    objective: float,
) -> float:
    """Pull the centres towards rows `first` to `last` in turn, adding to `objective` as met."""
    k, p = centres.shape
    gaps, exponent, safe = np.empty(k), 1 / (m - 1), _safe_range(m)
    for row in range(first, last):
        nearest, total = math.inf, 0.0
        for cluster in range(k):
            gap = 0.0
            for column in range(p):
                offset = x[row, column] - centres[cluster, column]
                gap += abs(offset) if manhattan else offset * offset
            gaps[cluster], nearest = gap, min(nearest, gap)
        for cluster in range(k):
            out[cluster, row] = _closeness(gaps[cluster], _unit(nearest, safe), exponent)
            total += out[cluster, row]
        for cluster in range(k):
            out[cluster, row] /= total
            pull = _power(out[cluster, row], m)
            objective += weights[row] * pull * gaps[cluster]
            step = rate * weights[row] * pull
            for column in range(p):
                offset = x[row, column] - centres[cluster, column]
                centres[cluster, column] += step * (np.sign(offset) if manhattan else offset)
    return objective


@kernel
def shell_sort(values: Floats, order: Ints) -> None:
    """Sort both by `values` with Knuth's gaps, which leaves ties in the order R adds them up."""
    gap = 1
    while gap <= len(values) // 9:
        gap = 3 * gap + 1
    while gap:
        for item in range(gap, len(values)):
            at = item
            while at >= gap and values[at - gap] > values[at]:
                values[at - gap], values[at] = values[at], values[at - gap]
                order[at - gap], order[at] = order[at], order[at - gap]
                at -= gap
        gap //= 3


@kernel
def move_to_medians(
    ranked: Floats, orders: Ints, weights: Floats, shares: Floats, m: float, centre: Floats
) -> None:
    """Move a centre to the first value of each sorted column with the least weighted deviation."""
    n = len(weights)
    pulls = np.empty(n)
    for row in range(n):
        pulls[row] = weights[row] * _power(shares[row], m)
    for column in range(len(ranked)):
        values, order, total = ranked[column], orders[column], 0.0
        for rank in range(n):
            total += pulls[order[rank]]
        below, moment, least = 0.0, 0.0, math.inf
        for rank in range(n):
            part = pulls[order[rank]] / total
            below += part
            moment += part * values[rank]
            deviation = values[rank] * (below - 0.5) - moment  # halved, less a constant
            if deviation < least:
                centre[column], least = values[rank], deviation
