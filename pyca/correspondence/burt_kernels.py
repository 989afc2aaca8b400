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
            rest = first + (variables - first) % 4
            for second in range(rest, variables, 4):  # four sums need not wait for each other
                a, b = codes[second, low:], codes[second + 1, low:]
                c, d = codes[second + 2, low:], codes[second + 3, low:]
                for i in range(len(weight)):
                    row, amount = down[i], weight[i]
                    burt[row, a[i]] += amount
                    burt[row, b[i]] += amount
                    burt[row, c[i]] += amount
                    burt[row, d[i]] += amount
            for second in range(first, rest):
                across = codes[second, low : low + ROWS_IN_CACHE]
                for i in range(len(weight)):
                    burt[down[i], across[i]] += weight[i]


@kernel
def mirror(table: Floats) -> None:
    """Copy the upper triangle to the lower, a few columns at a time."""
    for first in range(0, len(table), 16):
        for row in range(first, len(table)):
            for column in range(first, min(first + 16, row)):
                table[row, column] = table[column, row]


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
