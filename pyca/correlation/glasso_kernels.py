"""One sweep of the graphical lasso's block coordinate descent."""

import numpy as np

from pyca.core.arrays import Floats
from pyca.core.compiler import kernel

_MOST_PASSES = 1000


@kernel
def sweep(target: Floats, penalty: float, eps: float, fitted: Floats, slopes: Floats) -> float:
    """Update each variable's lasso regression on the others, and its row of the covariance.

    Returns the largest change in `fitted`, or in the slopes of a regression that has not settled.
    """
    size, largest = len(target), 0.0
    explained = np.empty(size)
    for j in range(size):
        explained[:] = 0
        for k in range(size):
            if slopes[j, k]:
                _add(explained, slopes[j, k], fitted[k])
        for _ in range(_MOST_PASSES):
            moved = 0.0
            for k in range(size):
                left = target[j, k] - explained[k] + fitted[k, k] * slopes[j, k]
                shrunk = (left - min(max(left, -penalty), penalty)) / fitted[k, k]
                if k != j and shrunk != slopes[j, k]:
                    _add(explained, shrunk - slopes[j, k], fitted[k])
                    moved += abs(shrunk - slopes[j, k])
                    slopes[j, k] = shrunk
            if moved < eps:
                break
        else:
            largest = max(largest, moved)
        for k in range(size):
            if k != j:
                largest = max(largest, abs(explained[k] - fitted[j, k]))
                fitted[j, k] = fitted[k, j] = explained[k]
    return largest


@kernel(inline=True)
def _add(total: Floats, factor: float, row: Floats) -> None:
    for i in range(len(total)):
        total[i] += factor * row[i]
