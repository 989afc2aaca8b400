"""Model-based agglomeration in memory linear in the rows.

The cost of merging two clusters is fixed while both last, so each pair is the concern of its
younger member, which remembers only its cheapest partner. When that partner is merged away, the
remembered cost is still a lower bound, and the search is repeated only if it comes to the top.

Two habits of mclust decide which tree comes out, and are kept. Clusters sit in slots, the last
one moving into any that is vacated, and of equal costs the pair in the latest slots wins. And a
cluster's scatter is used in full only against the clusters present when it forms, and in the
very next merge; after that its triangular root is replaced by one whose rows repeat the first.
"""

import math

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.compiler import kernel

# Rows of `numbers`, which has one column a slot; the cluster's mean fills the rows from MEAN on.
SIZE, TRACE, TERM, COST, MEAN = range(5)
# Rows of `links`. LABEL is the cluster's first row, and its place in `roots`.
LABEL, BORN, PARTNER = range(3)
UNKNOWN = -1


@kernel
def merge_some(
    numbers: Floats, links: Ints, roots: Floats, alpha: float, pairs: Ints, done: int, searches: int
) -> int:
    """Go on from `done` merges for at most so many `searches`; return the merges done by then.

    With `alpha` zero the cost is the rise in the sum of squares. With no `roots` it leaves out
    the determinants.
    """
    n, d = numbers.shape[1], len(numbers) - MEAN
    bounds, work = np.empty(n), np.empty((roots.shape[1] + 1, d))
    while done < len(pairs) and searches > 0:
        live, owner, best, latest = n - done, n - done - 1, math.inf, -1
        for slot in range(live):
            if numbers[COST, slot] <= best:
                partner = links[PARTNER, slot]
                place = n * n if partner == UNKNOWN else max(slot, partner) * n + min(slot, partner)
                if numbers[COST, slot] < best or place > latest:
                    owner, best, latest = slot, numbers[COST, slot], place
        partner = links[PARTNER, owner]
        if partner == UNKNOWN:
            _search(numbers, links, roots, alpha, owner, live, bounds, work)
            searches -= 1
            continue
        low, high, last = min(owner, partner), max(owner, partner), live - 1
        labels = links[LABEL, low], links[LABEL, high]
        pairs[done, 0], pairs[done, 1] = min(labels), max(labels)
        if len(roots):
            newest = links[BORN, owner] == n + done - 1
            base = owner if newest else high
            _join_roots(numbers, links, roots, base, low + high - base, newest, work)
            for a in range(min(int(numbers[SIZE, low] + numbers[SIZE, high]) - 1, d)):
                for j in range(d):
                    roots[min(labels), a, j] = work[a, j]
        size = numbers[SIZE, low] + numbers[SIZE, high]
        numbers[TRACE, low] = _joint_trace(numbers, low, high)
        numbers[TERM, low] = best + (numbers[TERM, low] + numbers[TERM, high])
        for j in range(MEAN, MEAN + d):
            numbers[j, low] += (numbers[j, high] - numbers[j, low]) * numbers[SIZE, high] / size
        numbers[SIZE, low], numbers[COST, low] = size, -math.inf
        links[LABEL, low], links[BORN, low], links[PARTNER, low] = min(labels), n + done, UNKNOWN
        for j in range(len(numbers)):
            numbers[j, high] = numbers[j, last]
        for j in range(len(links)):
            links[j, high] = links[j, last]
        for slot in range(last):
            if links[PARTNER, slot] in (low, high, last):
                links[PARTNER, slot] = UNKNOWN
        done += 1
    return done


@kernel
def _search(
    numbers: Floats,
    links: Ints,
    roots: Floats,
    alpha: float,
    owner: int,
    live: int,
    bounds: Floats,
    work: Floats,
) -> None:
    """Find the owner's cheapest older partner. Determinants are left until they can matter."""
    d, own = len(numbers) - MEAN, numbers[SIZE, owner]
    for slot in range(live):
        bounds[slot] = 0.0
    for j in range(MEAN, MEAN + d):
        centre = numbers[j, owner]
        for slot in range(live):
            bounds[slot] += (numbers[j, slot] - centre) ** 2
    likely, least = UNKNOWN, math.inf
    for slot in range(live):
        bound = math.inf
        if links[BORN, slot] < links[BORN, owner]:
            size = own + numbers[SIZE, slot]
            bound = bounds[slot] * (own * numbers[SIZE, slot] / size)
            if alpha > 0:
                trace = numbers[TRACE, owner] + numbers[TRACE, slot] + bound
                bound = size * math.log((trace + alpha) / size)
                bound -= numbers[TERM, owner] + numbers[TERM, slot]
            if bound <= least:
                likely, least = slot, bound
        bounds[slot] = bound
    partner, best = likely, least
    if len(roots) and likely != UNKNOWN:
        best = math.inf
        for turn in range(-1, live):
            slot = likely if turn < 0 else turn
            cost, size = bounds[slot], own + numbers[SIZE, slot]
            if cost > best:
                continue
            if size > max(d, 2):
                _join_roots(numbers, links, roots, owner, slot, np.bool_(True), work)
                excess = -math.log((_joint_trace(numbers, owner, slot) + alpha) / size)
                for j in range(d):
                    excess += math.log(work[j, j] ** 2 / size)
                cost += size * (max(excess, 0.0) + math.log(1 + math.exp(-abs(excess))))
            if cost < best or (cost == best and slot > partner):
                partner, best = slot, cost
    numbers[COST, owner], links[PARTNER, owner] = best, partner


@kernel
def _joint_trace(numbers: Floats, first: int, second: int) -> float:
    squares = 0.0
    for j in range(MEAN, len(numbers)):
        squares += (numbers[j, first] - numbers[j, second]) ** 2
    sizes = numbers[SIZE, first], numbers[SIZE, second]
    between = squares * (sizes[0] * sizes[1] / (sizes[0] + sizes[1]))
    return float(numbers[TRACE, first] + numbers[TRACE, second] + between)


@kernel
def _join_roots(
    numbers: Floats,
    links: Ints,
    roots: Floats,
    base: int,
    other: int,
    in_full: bool | np.bool_,
    work: Floats,
) -> None:
    """The root of two clusters' joint scatter, in `work`, whose last row is scratch."""
    d, sizes = work.shape[1], (numbers[SIZE, base], numbers[SIZE, other])
    held, added = min(int(sizes[0]) - 1, d), min(int(sizes[1]) - 1, d)
    for a in range(d):
        for j in range(d):
            kept = a < held and j >= a
            work[a, j] = roots[links[LABEL, base], a if in_full else 0, j] if kept else 0.0
    weight = math.sqrt(sizes[0] * sizes[1] / (sizes[0] + sizes[1]))
    for new in range(added + 1):
        for j in range(d):
            if new == added:
                work[d, j] = weight * (numbers[MEAN + j, base] - numbers[MEAN + j, other])
            else:
                work[d, j] = roots[links[LABEL, other], 0, j] if j >= new else 0.0
        for a in range(new if new < added else 0, min(held + new, d)):
            length = math.sqrt(work[a, a] ** 2 + work[d, a] ** 2)
            if length > 0:
                cosine, sine = work[a, a] / length, work[d, a] / length
                for j in range(a, d):
                    upper, lower = work[a, j], work[d, j]
                    work[a, j] = cosine * upper + sine * lower
                    work[d, j] = cosine * lower - sine * upper
        for j in range(held + new, d):
            work[held + new, j] = work[d, j]
