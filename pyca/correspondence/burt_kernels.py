"""Products with the indicator matrix, from category codes: a row of codes for each variable."""

import numpy as np
from numpy.typing import NDArray

from pyca.core.arrays import Floats
from pyca.core.compiler import kernel

ROWS_IN_CACHE = 2048


@kernel
def count_pairs(
    codes: NDArray[np.uint16], weights: Floats, start: int, stop: int, burt: Floats
) -> None:
    """Add to `burt` the tables of variables `start` to `stop` by themselves and by later ones."""
    variables, respondents = codes.shape
    for low in range(0, respondents, ROWS_IN_CACHE):
        weight = weights[low : low + ROWS_IN_CACHE]
        for first in range(start, stop):
            down = codes[first, low : low + ROWS_IN_CACHE]
            for second in range(first, variables):
                across = codes[second, low : low + ROWS_IN_CACHE]
                for i in range(len(weight)):
                    burt[down[i], across[i]] += weight[i]


@kernel
def add_scores(
    codes: NDArray[np.uint16], scores: Floats, start: int, stop: int, sums: Floats
) -> None:
    """Add to `sums`, for respondents `start` to `stop`, each row of scores of their categories."""
    for low in range(start, stop, ROWS_IN_CACHE):
        high = min(low + ROWS_IN_CACHE, stop)
        for axis in range(len(scores)):
            score, total = scores[axis], sums[axis, low:high]
            for variable in range(len(codes)):
                answers = codes[variable, low:high]
                for i in range(len(total)):
                    total[i] += score[answers[i]]
