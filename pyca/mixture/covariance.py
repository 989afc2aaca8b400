"""The covariance models of Celeux and Govaert (1995), as steps on sufficient statistics.

A covariance is a volume (`scale`) times a `shape` of determinant one along some axes. Matrices
are held as upper-triangular roots, and diagonal ones as a single row, as in `sweep`.
"""

import math

import numpy as np

from pyca.core.arrays import Floats
from pyca.core.compiler import kernel


@kernel
def weighted_scatter(
    columns: Floats, weights: Floats, resolution: Floats, mean: Floats, root: Floats
) -> None:
    """Find the weighted `mean`, and rotate every deviation from it into `root`: slow but exact.

    A pivot that is only the rounding error of the data becomes zero.
    """
    d, n = columns.shape
    count, row = 0.0, np.empty(d)
    for i in range(n):
        count += weights[i]
    for j in range(d):
        mean[j] = 0.0
        for _ in range(2):  # the second round removes the rounding of the first
            gaps = 0.0
            for i in range(n):
                gaps += weights[i] * (columns[j, i] - mean[j])
            mean[j] += gaps / count
    off_centre = 0.0  # a row exactly on the mean adds no rounding, however heavy it is
    for i in range(n):
        if weights[i] > 0:
            factor, away = math.sqrt(weights[i]), False
            for j in range(d):
                row[j] = factor * (columns[j, i] - mean[j])
                away |= row[j] != 0
            off_centre += weights[i] * away
            absorb(root, row)
    for j in range(d):
        if abs(root[min(j, len(root) - 1), j]) <= math.sqrt(off_centre) * resolution[j]:
            root[min(j, len(root) - 1), j] = 0.0


@kernel
def absorb(root: Floats, row: Floats) -> None:
    """Add `row`'s outer product by Givens rotations, with the signs of BLAS. Overwrites `row`."""
    diagonal = len(root) == 1
    for j in range(len(row)):
        held, new = root[0 if diagonal else j, j], row[j]
        length = math.sqrt(held * held + new * new)
        if diagonal:
            root[0, j] = length
        elif new != 0 and length > 0:
            root[j, j] = length = math.copysign(length, held if abs(held) > abs(new) else new)
            cosine, sine = held / length, new / length
            for later in range(j + 1, len(row)):
                upper, lower = root[j, later], row[later]
                root[j, later] = cosine * upper + sine * lower
                row[later] = cosine * lower - sine * upper


@kernel
def add_rows(roots: Floats, rows: Floats) -> None:
    """Add to each root the cross-product of its own matrix in `rows`."""
    row = np.empty(rows.shape[2])
    for k in range(len(rows)):
        for a in range(rows.shape[1]):
            for j in range(len(row)):
                row[j] = rows[k, a, j]
            absorb(roots[k], row)


@kernel
def constrain(
    spread: Floats,
    counts: Floats,
    extra: float,
    equal_volume: bool,
    spherical: bool,
    equal_shape: bool,
    scale: Floats,
    shape: Floats,
) -> None:
    """The volumes and shapes that have a closed form; `extra` is a prior's addition to a count."""
    groups, d = spread.shape
    sizes, total = 0.0, extra
    for k in range(groups):
        size = 0.0
        for j in range(d):
            value = spread[k, j]
            if equal_shape:
                value = 0.0
                for other in range(groups):
                    value += spread[other, j] / groups
            shape[k, j] = value
            size += (value if spherical else math.log(value)) / d
        size = size if spherical else math.exp(size)
        for j in range(d):
            shape[k, j] = 1.0 if spherical else shape[k, j] / size
        scale[k] = size / (counts[k] + extra)
        sizes += size
        total += counts[k]
    for k in range(groups if equal_volume else 0):
        scale[k] = sizes / total


@kernel
def share_shape(
    spread: Floats,
    counts: Floats,
    extra: float,
    scale: Floats,
    shape: Floats,
    tol: float,
    least_scale: float,
    least_shape: float,
    rounds: int,
) -> bool:
    """Update free volumes and one shape in turn; say whether they have settled or collapsed."""
    groups, d = spread.shape
    pooled = np.empty(d)
    for _ in range(rounds):
        change = logs = 0.0
        for k in range(groups):
            value = 0.0
            for j in range(d):
                value += spread[k, j] / shape[k, j]
            value /= d * (counts[k] + extra)
            change, scale[k] = max(change, abs(value - scale[k]) / (1 + value)), value
            if not value > least_scale:
                return True
        for j in range(d):
            pooled[j] = 0.0
            for k in range(groups):
                pooled[j] += spread[k, j] / scale[k]
            logs += math.log(pooled[j])
        size = math.exp(logs / d)
        for j in range(d):
            value = pooled[j] / size
            change = max(change, abs(value - shape[0, j]) / (1 + value))
            for k in range(groups):
                shape[k, j] = value
            if not value > least_shape:
                return True
        if change <= tol:
            return True
    return False


@kernel
def share_matrix(
    roots: Floats,
    counts: Floats,
    scale: Floats,
    common: Floats,
    objective: float,
    tol: float,
    rounds: int,
) -> tuple[float, bool]:
    """Update the root of a `common` matrix of determinant one and free volumes in turn.

    Returns the objective, and whether it has settled.
    """
    groups, d, _ = roots.shape
    row = np.empty(d)
    for _ in range(rounds):
        for a in range(d):
            for j in range(d):
                common[a, j] = 0.0
        for k in range(groups):
            factor = 1 / math.sqrt(scale[k])
            for a in range(d):
                for j in range(d):
                    row[j] = factor * roots[k, a, j]
                absorb(common, row)
        logs = 0.0
        for j in range(d):
            logs += math.log(abs(common[j, j]))
        factor = math.exp(-logs / d)
        for a in range(d):
            for j in range(d):
                common[a, j] *= factor
        before, objective = objective, 0.0
        for k in range(groups):
            squares = 0.0
            for a in range(d):
                for j in range(a, d):
                    value = roots[k, a, j]
                    for earlier in range(a, j):
                        value -= row[earlier] * common[earlier, j]
                    row[j] = value / common[j, j]
                    squares += row[j] * row[j]
            scale[k] = squares / (d * counts[k])
            objective += d * counts[k] * (1 + math.log(scale[k]))
        if not abs(objective - before) > tol * (1 + abs(objective)):
            return objective, True
    return objective, False


@kernel
def compose(
    scale: Floats,
    shape: Floats,
    axes: Floats,
    least_scale: float,
    least_shape: float,
    least_variance: float,
    roots: Floats,
) -> bool:
    """Fill zeroed `roots`, unless a volume, shape or variance is down to its least."""
    groups, rows, d = roots.shape
    row = np.empty(d)
    for k in range(groups):
        for a in range(d):
            variance = scale[k] * shape[k, a]
            sound = scale[k] > least_scale and shape[k, a] > least_shape
            if not (sound and variance > least_variance):
                return False
            deviation = math.sqrt(variance)
            if rows == 1:
                roots[k, 0, a] = deviation
                continue
            for j in range(d):
                row[j] = deviation * axes[min(k, len(axes) - 1), a, j]
            absorb(roots[k], row)
    return True


@kernel
def least_pivot(roots: Floats) -> float:
    """The least ratio in any root of its smallest pivot to one plus its largest."""
    least = math.inf
    for k in range(len(roots)):
        low, high = math.inf, 0.0
        for j in range(roots.shape[1]):
            low, high = min(low, abs(roots[k, j, j])), max(high, abs(roots[k, j, j]))
        least = min(least, low / (1 + high))
    return least
