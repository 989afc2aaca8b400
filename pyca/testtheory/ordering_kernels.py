"""Multinomials under a stochastic order, by ascent on the dual (El Barmi and Dykstra 1994).

Each boundary between categories and pair of neighbouring ranks has a multiplier. Given them all, a
rank's probabilities are count / (level + price), where a category's price sums the multipliers of
the boundaries below it and the level makes the probabilities sum to 1.
"""

import math

import numpy as np

from pyca.core.arrays import Floats
from pyca.core.compiler import kernel


@kernel
def ordered_tables(counts: Floats, tolerance: float, slack: float, sweeps: int) -> Floats:
    """Fit each table of ranks x categories, taking the multipliers boundary by boundary."""
    n_tables, n_ranks, n_categories = counts.shape
    chances, prices = np.empty_like(counts), np.empty(n_categories)
    for table in range(n_tables):
        own, fitted = counts[table], chances[table]
        multipliers = np.zeros((n_ranks + 1, n_categories))  # row r lies below rank r
        for rank in range(n_ranks):
            _fit_rank(own, multipliers, rank, 1, prices, fitted)
        before = -math.inf
        for _ in range(sweeps):
            for boundary in range(1, n_categories):
                for rank in range(1, n_ranks):
                    _balance(own, multipliers, rank, boundary, prices, fitted)
            loglik, disorder = _progress(own, fitted)
            settled = abs(loglik - before) <= tolerance * (abs(loglik) + tolerance)
            if settled and disorder <= slack:
                break
            before = loglik
    return chances


@kernel
def _balance(
    counts: Floats, multipliers: Floats, rank: int, boundary: int, prices: Floats, chances: Floats
) -> None:
    """Set one multiplier so that `rank` passes the boundary as often as the rank below, or to 0.

    The excess of the lower rank falls as the multiplier grows: Newton's method, in a bracket.
    """
    value, low, high = multipliers[rank, boundary], -1.0, math.inf
    if value == 0 and _excess(chances, rank, boundary) <= 1e-12:
        return
    for _ in range(200):
        multipliers[rank, boundary] = value
        slope = _fit_rank(counts, multipliers, rank - 1, boundary, prices, chances)
        slope += _fit_rank(counts, multipliers, rank, boundary, prices, chances)
        excess = _excess(chances, rank, boundary)
        if abs(excess) <= 1e-14 or (value == 0 and excess <= 1e-12):
            return
        low, high = (value, high) if excess > 0 else (low, value)
        step = min(max(value + excess / slope, 0.0), 4 * value + 16)
        if not low < step < high:
            step = (max(low, 0.0) + high) / 2
        if not low < step < high or step > 1e9:
            return
        value = step


@kernel
def _fit_rank(
    counts: Floats, multipliers: Floats, rank: int, boundary: int, prices: Floats, chances: Floats
) -> float:
    """Fill one rank's chances; return how fast its share above the boundary answers its price."""
    size = counts.shape[1]
    price, cheapest = 0.0, math.inf
    for k in range(size):
        price += multipliers[rank + 1, k] - multipliers[rank, k]
        prices[k] = price
        chances[rank, k] = 0.0
        if counts[rank, k] > 0:
            cheapest = min(cheapest, price)
    if cheapest == math.inf:
        return 0.0
    level = total = cost = 0.0
    for k in range(size):
        if counts[rank, k] > 0:
            prices[k] -= cheapest
            level = max(level, counts[rank, k] - prices[k])
            total += counts[rank, k]
            cost += counts[rank, k] * prices[k]
    # Both starts lie below the root, and 1 / sum is concave in the level: Newton climbs to it.
    level = max(level, (total - cost / total) - 1e-15 * total)
    below = above = 0.0
    for _ in range(200):
        mass = below = above = 0.0
        for k in range(size):
            if counts[rank, k] > 0:
                inverse = 1 / (level + prices[k])
                chance = chances[rank, k] = counts[rank, k] * inverse
                mass += chance
                if k < boundary:
                    below += chance * inverse
                else:
                    above += chance * inverse
        if mass - 1 <= 2e-15:
            break
        level += mass * (mass - 1) / (below + above)
    return below * above / (below + above)


@kernel
def _excess(chances: Floats, rank: int, boundary: int) -> float:
    excess = 0.0
    for k in range(boundary, chances.shape[1]):
        excess += chances[rank - 1, k] - chances[rank, k]
    return excess


@kernel
def _progress(counts: Floats, chances: Floats) -> tuple[float, float]:
    """The log-likelihood, and the largest breach of the order."""
    loglik = disorder = 0.0
    for rank in range(counts.shape[0]):
        for k in range(counts.shape[1]):
            loglik += counts[rank, k] * math.log(max(chances[rank, k], 1e-300))
            if rank > 0 and k > 0:
                disorder = max(disorder, _excess(chances, rank, k))
    return loglik, disorder
