"""The passes of k-means.

Ties decide labels, so a squared distance is always summed column by column, and centres move by
the published updating formulas. `sizes` holds counts as floats.
"""

import math

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.compiler import kernel

ROWS = 256
SLACK = 1e-9  # far more than the rounding that a bound on a distance can gather


@kernel(inline=True)
def _squared_to_all(x: Floats, row: int, centres: Floats, out: Floats) -> None:
    """Four centres at a time, so that the sums do not wait for each other."""
    last = len(centres) - 1
    for a in range(0, last + 1, 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        to_a = to_b = to_c = to_d = 0.0
        for column in range(x.shape[1]):
            value = x[row, column]
            to_a += (value - centres[a, column]) ** 2
            to_b += (value - centres[b, column]) ** 2
            to_c += (value - centres[c, column]) ** 2
            to_d += (value - centres[d, column]) ** 2
        out[a], out[b], out[c], out[d] = to_a, to_b, to_c, to_d


@kernel
def assign(
    columns: Floats, first: int, last: int, centres: Floats, labels: Ints, rivals: Ints
) -> int:
    """Label rows `first` to `last` by their nearest centre, and count the changes.

    Fills `rivals`, if not empty. Of equals the first wins, and an empty cluster's NaN never does.
    The data are transposed and the choices are sums, so that the loops over rows vectorise.
    """
    work, changes = np.empty((5, ROWS)), 0
    squares, least, second, nearest, rival = work[0], work[1], work[2], work[3], work[4]
    for start in range(first, last, ROWS):
        count = min(ROWS, last - start)
        for row in range(count):
            least[row], second[row], nearest[row], rival[row] = math.inf, math.inf, 0, 0
        for cluster in range(len(centres)):
            for row in range(count):
                squares[row] = 0.0
            for column in range(len(columns)):
                values, at = columns[column, start:], centres[cluster, column]
                for row in range(count):
                    squares[row] += (values[row] - at) ** 2
            for row in range(count):
                new, best, next_best, own = squares[row], least[row], second[row], nearest[row]
                wins, places = new < best, new < next_best
                least[row] = new if wins else best
                second[row] = best if wins else new if places else next_best
                nearest[row] += wins * (cluster - own)
                rival[row] += places * ((own if wins else cluster) - rival[row])
        for row in range(count):
            changes += nearest[row] != labels[start + row]
            labels[start + row] = nearest[row]
            if len(rivals):
                rivals[start + row] = rival[row]
    return changes


@kernel
def centre(x: Floats, labels: Ints, centres: Floats, sizes: Floats) -> None:
    """Set each centre to the mean of its rows."""
    for cluster in range(len(centres)):
        sizes[cluster] = 0
        for column in range(x.shape[1]):
            centres[cluster, column] = 0
    for row in range(len(x)):
        cluster = labels[row]
        sizes[cluster] += 1
        for column in range(x.shape[1]):
            centres[cluster, column] += x[row, column]
    for cluster in range(len(centres)):
        for column in range(x.shape[1]):
            centres[cluster, column] /= sizes[cluster]


@kernel
def add_squares(x: Floats, labels: Ints, centres: Floats, out: Floats) -> None:
    """Add each cluster's sum of squares to `out`, row by row."""
    for row in range(len(x)):
        cluster = labels[row]
        total = out[cluster]
        for column in range(x.shape[1]):
            total += (x[row, column] - centres[cluster, column]) ** 2
        out[cluster] = total


@kernel
def add_squares_by_column(columns: Floats, labels: Ints, centres: Floats, out: Floats) -> None:
    """The same from transposed data, in the order that decides between Hartigan-Wong's starts."""
    for column in range(len(columns)):
        for row in range(len(labels)):
            out[labels[row]] += (columns[column, row] - centres[labels[row], column]) ** 2


@kernel
def macqueen_pass(x: Floats, centres: Floats, sizes: Floats, labels: Ints) -> int:
    """Move each row to its nearest centre, which follows at once; count the moves."""
    distances, moves = np.empty(len(centres)), 0
    for row in range(len(x)):
        _squared_to_all(x, row, centres, distances)
        old, new, least = labels[row], 0, math.inf
        for cluster in range(len(centres)):
            closer = distances[cluster] < least
            new, least = cluster if closer else new, distances[cluster] if closer else least
        if old != new:
            moves += 1
            labels[row] = new
            sizes[old] -= 1
            sizes[new] += 1
            for column in range(x.shape[1]):
                centres[old, column] += (centres[old, column] - x[row, column]) / sizes[old]
                centres[new, column] += (x[row, column] - centres[new, column]) / sizes[new]
    return moves


@kernel(inline=True)
def _resize(x: Floats, row: int, centres: Floats, sizes: Floats, cluster: int, by: float) -> None:
    """Add the row to a cluster (by 1) or take it out (by -1)."""
    size = sizes[cluster]
    for column in range(x.shape[1]):
        total = centres[cluster, column] * size + by * x[row, column]
        centres[cluster, column] = total / (size + by)
    sizes[cluster] += by


@kernel
def optimal_transfers(
    x: Floats,
    centres: Floats,
    sizes: Floats,
    labels: Ints,
    rivals: Ints,
    fresh: Ints,
    first: int,
    last: int,
    calm: int,
) -> int:
    """Move rows `first` to `last`, each to the cluster where that lowers the squares most.

    A cluster counts as changed for the rows before `fresh[cluster]`; only changed pairs of
    clusters are compared. Returns `calm`, the rows visited since the last move, which ends the
    pass on reaching all of them.
    """
    n, k = len(x), len(centres)
    distances, joining = np.empty(k), np.empty(k)
    for cluster in range(k):
        joining[cluster] = sizes[cluster] / (sizes[cluster] + 1)
        if first == 0:
            fresh[cluster] = min(fresh[cluster], n)
    for row in range(first, last):
        calm += 1
        own, best = labels[row], rivals[row]
        if sizes[own] > 1:
            _squared_to_all(x, row, centres, distances)
            cost = distances[best] * joining[best]
            for other in range(k):
                worth_a_look = (distances[other] * joining[other] <= cost * (1 + SLACK)) & (
                    (other != own) & (other != rivals[row])
                )
                if (
                    worth_a_look
                    and row < max(fresh[own], fresh[other])
                    and distances[other] < cost / joining[other]
                ):
                    best, cost = other, distances[other] * joining[other]
            rivals[row] = best
            if cost < distances[own] * (sizes[own] / (sizes[own] - 1)):
                labels[row], rivals[row], calm = best, own, 0
                for cluster, by in ((own, -1.0), (best, 1.0)):
                    _resize(x, row, centres, sizes, cluster, by)
                    joining[cluster] = sizes[cluster] / (sizes[cluster] + 1)
                    fresh[cluster] = n + row
        if calm == n:
            break
    for cluster in range(k if last == n else 0):
        fresh[cluster] -= n
    return calm


@kernel
def quick_transfers(
    x: Floats,
    centres: Floats,
    sizes: Floats,
    labels: Ints,
    rivals: Ints,
    fresh: Ints,
    bounds: Floats,
    travel: Floats,
    step: int,
    end: int,
    limit: int,
    pause: int,
) -> tuple[int, int]:
    """Passes from `step` that swap each row between its cluster and its rival where that gains.

    They are done at step `end`, which each swap puts a whole pass ahead, or at `limit`. Returns
    `step` and `end`, early once past `pause`. `travel` adds up how far each centre moves in each
    pass. With it, `bounds` limits a row's distance to its own centre from above and to its rival's
    from below, which clears most rows without reading them.
    """
    n, k = len(x), len(sizes)
    origins, moved = np.empty(centres.shape), np.empty(k)
    leaving, joining = np.empty(k), np.empty(k)
    if step == 0:
        for row in range(n):
            bounds[row, 0], bounds[row, 1] = math.inf, 0
    while step < min(end, limit, pause):
        for cluster in range(k):
            leaving[cluster] = sizes[cluster] / (sizes[cluster] - 1)
            joining[cluster] = sizes[cluster] / (sizes[cluster] + 1)
            moved[cluster] = 0
            for column in range(x.shape[1]):
                origins[cluster, column] = centres[cluster, column]
        for row in range(min(n, limit - step)):
            own, rival = np.uint64(labels[row]), np.uint64(rivals[row])
            at_most = bounds[row, 0] + (travel[own] + moved[own]) * (1 + SLACK)
            at_least = bounds[row, 1] - (travel[rival] + moved[rival]) * (1 + SLACK)
            if at_least * abs(at_least) * joining[rival] > at_most * at_most * leaving[own]:
                continue
            if sizes[own] == 1 or step + row >= max(fresh[own], fresh[rival]):
                continue
            to_own = to_rival = 0.0
            for column in range(x.shape[1]):
                to_own += (x[row, column] - centres[own, column]) ** 2
                to_rival += (x[row, column] - centres[rival, column]) ** 2
            if to_rival < to_own * leaving[own] / joining[rival]:
                labels[row], rivals[row], end = rival, own, step + row + n + 1
                bounds[row, 0] = math.inf
                for cluster, by in ((rivals[row], -1.0), (labels[row], 1.0)):
                    _resize(x, row, centres, sizes, cluster, by)
                    squares = 0.0
                    for column in range(x.shape[1]):
                        squares += (centres[cluster, column] - origins[cluster, column]) ** 2
                    moved[cluster] = math.sqrt(squares)
                    leaving[cluster] = sizes[cluster] / (sizes[cluster] - 1)
                    joining[cluster] = sizes[cluster] / (sizes[cluster] + 1)
                    fresh[cluster] = n + step + row
            else:
                bounds[row, 0] = math.sqrt(to_own) * (1 + SLACK) + moved[own] - travel[own]
                bounds[row, 1] = math.sqrt(to_rival) * (1 - SLACK) - moved[rival] + travel[rival]
        for cluster in range(k):
            travel[cluster] += moved[cluster]
        step += n
    return step, end
