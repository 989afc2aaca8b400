"""What turns classes into ranks: the smoothing filter and the isotonic step."""

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.parallel import blocks, thread_map

ORDER_SLACK = 1e-6
"""How far the chances from `stochastic_order` may breach the order."""


def rank_filter(n_ranks: int) -> Floats:
    """Shojima's tridiagonal filter. Smooth with ``membership @ filter``; columns sum to 1."""
    if n_ranks < 5:
        centre = 1.05 - 0.05 * n_ranks
    else:
        centre = 1 - 0.04 * n_ranks if n_ranks < 10 else 0.8 - 0.02 * n_ranks
    neighbours = np.eye(n_ranks, k=1) + np.eye(n_ranks, k=-1)
    weights = centre * np.eye(n_ranks) + (1 - centre) / 2 * neighbours
    weights[:, [0, -1]] /= weights[:, [0, -1]].sum(axis=0)
    return weights


def isotonic(values: Floats, weights: Floats) -> Floats:
    """Each row's closest non-decreasing row in weighted least squares.

    Entry i is the largest, over starts up to i, of the smallest weighted mean of a run from that
    start to i or beyond. Pooled entries are exactly equal.
    """
    size = values.shape[1]
    onward = np.arange(size)[:, None] <= np.arange(size)
    mass = onward * np.maximum(weights, 1e-290)[:, None, :]
    with np.errstate(invalid="ignore"):
        means = (mass * values[:, None, :]).cumsum(axis=2) / mass.cumsum(axis=2)
    means[:, range(size), range(size)] = values
    lowest = np.minimum.accumulate(means[:, :, ::-1], axis=2)[:, :, ::-1]
    # An entry no higher than the one before shares its run. Rounding must not part them: EM would
    # grow that last bit into two different ranks.
    rises = np.diff(values, axis=1, prepend=-np.inf) > 2e-15 * values
    first = np.maximum.accumulate(rises * np.arange(size), axis=1)
    return np.take_along_axis(np.fmax.reduce(lowest, axis=1), first, axis=1)


def stochastic_order(counts: Floats, *, tolerance: float = 1e-7, sweeps: int = 1000) -> Floats:
    """The likeliest category probabilities under which higher ranks give higher answers.

    `counts` and the result are tables x categories x ranks. A table is finished when its
    log-likelihood moves by less than `tolerance` of its size and the order holds to 1e-6.
    """
    from pyca.testtheory.ordering_kernels import ordered_tables

    by_rank = np.array(counts.swapaxes(1, 2), float, order="C")
    parts = [by_rank[start:stop] for start, stop in blocks(len(by_rank), 4)]
    fitted = thread_map(lambda part: ordered_tables(part, tolerance, ORDER_SLACK, sweeps), parts)
    return np.concatenate(fitted).swapaxes(1, 2)


def distinct_levels(profiles: Floats) -> Ints:
    """Each row's number of different values to ten decimals: an isotonic fit's parameters."""
    rounded = np.sort(profiles.reshape(len(profiles), -1).round(10), axis=1)
    return np.asarray(1 + np.count_nonzero(np.diff(rounded, axis=1), axis=1))
