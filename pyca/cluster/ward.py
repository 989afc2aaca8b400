"""Ward's tree from centroids, in linear memory.

Two clusters that are each other's nearest stay so whatever else merges, so each round merges all
such pairs. Sorted by height, these are R's merges, provided that no choice is within rounding of
a tie.
"""

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.compiler import kernel
from pyca.core.distinct import distinct_rows
from pyca.core.parallel import blocks, thread_map

_CANDIDATES = 256
_QUERIES = 128
_TIE = 1e-12  # relative; some thousand times the rounding seen in R's updates
_EPS = float(np.finfo(float).eps)


def ward_merges(
    points: Floats, *, stop_at_ties: bool, weights: Floats | None = None
) -> tuple[Ints, Floats] | None:
    """The (kept, absorbed) rows and the height of each merge; None if stopped by a tie."""
    rows, kinds = distinct_rows(points)
    copies = np.argsort(kinds, kind="stable")
    copies = copies[rows[kinds[copies]] != copies]
    pairs, heights = [np.column_stack([rows[kinds[copies]], copies])], [np.zeros(len(copies))]
    sizes = np.bincount(kinds, weights).astype(float)
    centres = np.zeros((-(-points.shape[1] // 4) * 4, len(rows)))
    centres[: points.shape[1]] = (points[rows] - points.mean(axis=0)).T
    rounding = 32 * _EPS * np.sqrt((centres**2).sum(axis=0).max())

    def slack(height: Floats, size: Floats) -> Floats:
        return np.asarray(_TIE * height + rounding * np.sqrt(size))

    slacks = [np.zeros(len(copies))]
    neighbour, cost = np.zeros(len(rows), np.int64), np.empty((len(rows), 2))
    stale = np.arange(len(rows))
    while len(rows) > 1:
        # Tied data give themselves away in the first few searches.
        for queries in np.split(stale, [_QUERIES]) if len(pairs) == 1 else [stale]:
            _search(centres, sizes, queries, neighbour, cost)
            best, second = cost[queries].T
            if stop_at_ties and (second - best <= slack(best, sizes[queries])).any():
                return None
        places = np.arange(len(rows))
        kept = np.flatnonzero((neighbour[neighbour] == places) & (places < neighbour))
        if not len(kept):  # remembered neighbours can form a ring among ties
            stale = places
            continue
        absorbed = neighbour[kept]
        pairs.append(np.column_stack([rows[kept], rows[absorbed]]))
        heights.append(cost[kept, 0])
        sizes[kept] += sizes[absorbed]
        slacks.append(slack(heights[-1], sizes[kept]))
        if stop_at_ties and _any_tied(heights[-1], slacks[-1]):
            return None
        centres[:, kept] += (centres[:, absorbed] - centres[:, kept]) * (
            sizes[absorbed] / sizes[kept]
        )
        changed, live = np.zeros(len(rows), bool), np.ones(len(rows), bool)
        changed[kept], changed[absorbed], live[absorbed] = True, True, False
        stale = np.flatnonzero(changed[neighbour][live])
        neighbour = (np.cumsum(live) - 1)[neighbour[live]]
        rows, sizes, cost, centres = rows[live], sizes[live], cost[live], centres.compress(live, 1)
    height, merged = np.concatenate(heights), np.concatenate(pairs)
    if stop_at_ties and _any_tied(height[len(copies) :], np.concatenate(slacks)[len(copies) :]):
        return None
    _keep_parents_above(merged, height)
    order = np.argsort(height, kind="stable")
    return merged[order], height[order]


def _search(centres: Floats, sizes: Floats, queries: Ints, neighbour: Ints, cost: Floats) -> None:
    inverse = 1 / sizes
    tasks = [queries[start:stop] for start, stop in blocks(len(queries), _QUERIES)]
    thread_map(lambda task: _two_nearest(centres, inverse, task, neighbour, cost), tasks)


def _any_tied(heights: Floats, slacks: Floats) -> bool:
    order = np.argsort(heights)
    return bool((np.diff(heights[order]) <= slacks[order[1:]] + slacks[order[:-1]]).any())


@kernel
def _keep_parents_above(pairs: Ints, heights: Floats) -> None:
    """Among ties, rounding can put a merge a hair below one that it contains."""
    reached = np.zeros(len(pairs) + 1)
    for step in range(len(pairs)):
        kept, absorbed = pairs[step, 0], pairs[step, 1]
        heights[step] = reached[kept] = max(heights[step], reached[kept], reached[absorbed])


@kernel(reassociate=True)
def _two_nearest(
    centres: Floats, inverse: Floats, queries: Ints, neighbour: Ints, cost: Floats
) -> None:
    """Each query's nearest cluster, and the heights of merging with its nearest two."""
    width, n = centres.shape
    squares = np.empty(_CANDIDATES)
    for query in queries:
        cost[query, 0] = cost[query, 1] = np.inf
    for start in range(0, n, _CANDIDATES):
        stop = min(start + _CANDIDATES, n)
        others = inverse[start:stop]
        for query in queries:
            mine, best, second = inverse[query], cost[query, 0], cost[query, 1]
            for j in range(stop - start):
                squares[j] = 0.0
            for d in range(0, width, 4):
                a, b = centres[d, start:stop], centres[d + 1, start:stop]
                c, e = centres[d + 2, start:stop], centres[d + 3, start:stop]
                qa, qb = centres[d, query], centres[d + 1, query]
                qc, qe = centres[d + 2, query], centres[d + 3, query]
                for j in range(stop - start):
                    squares[j] += (
                        (a[j] - qa) ** 2 + (b[j] - qb) ** 2 + (c[j] - qc) ** 2 + (e[j] - qe) ** 2
                    )
            closer = 0
            for j in range(stop - start):
                closer += squares[j] < second * (mine + others[j])
            for j in range(stop - start if closer else 0):
                if squares[j] < second * (mine + others[j]) and start + j != query:
                    value = squares[j] / (mine + others[j])
                    second = max(best, value)
                    if value < best:
                        best, neighbour[query] = value, start + j
            cost[query, 0], cost[query, 1] = best, second
    for query in queries:
        cost[query, 0], cost[query, 1] = np.sqrt(2 * cost[query, 0]), np.sqrt(2 * cost[query, 1])
