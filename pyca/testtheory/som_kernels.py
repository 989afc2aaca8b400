"""One epoch of the self-organising map."""

import math

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.compiler import kernel
from pyca.testtheory.responses import Codes

_ITEMS_PER_PRODUCT = 32  # so few probabilities cannot underflow
_TIE = 1e-12  # the symmetric start can tie two ranks exactly; rounding must not choose


@kernel(reassociate=True)
def learn(
    codes: Codes,
    students: Ints,
    chances: Floats,
    prior: Floats,
    pulls: Floats,
    handicap: float,
    guard: float,
) -> None:
    """Pull each student's likeliest rank and its neighbours towards their answers, in place.

    `chances` are ranks x items and `pulls` go by distance from the winner, whose prior then falls.
    """
    n_ranks, n_items = chances.shape
    right, answered = np.empty(n_items), np.empty(n_items)
    base, sign = np.empty(n_items), np.empty(n_items)
    for student in students:
        for item in range(n_items):
            code = codes[student, item]
            right[item], answered[item] = code == 1, code >= 0
            base[item] = 1 - right[item] + guard * answered[item]
            sign[item] = 2 * right[item] - answered[item]
        winner, best = 0, -math.inf
        for rank in range(n_ranks):
            score, product = 0.0, prior[rank]
            for start in range(0, n_items, _ITEMS_PER_PRODUCT):
                for offset in range(min(_ITEMS_PER_PRODUCT, n_items - start)):
                    at = np.uint64(start + offset)
                    product *= base[at] + sign[at] * chances[rank, at]
                score, product = score + math.log(product), 1.0
            if score > best + _TIE:
                winner, best = rank, score
        for rank in range(n_ranks):
            pull = pulls[abs(rank - winner)]
            for item in range(n_items):
                chances[rank, item] += pull * answered[item] * (right[item] - chances[rank, item])
            shifted = prior[rank] + handicap / n_ranks - (handicap if rank == winner else 0.0)
            prior[rank] = min(max(shifted, guard), 1.0)
