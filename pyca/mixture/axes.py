"""The orientations of the components, and their scatter along them.

Each row of `axes` is a direction. `spread[k, j]` is component k's weighted sum of squares along
its axis j.
"""

import math

import numpy as np

from pyca.core.arrays import Floats
from pyca.core.compiler import kernel

_ORTHOGONAL = 1e-30  # a squared cosine, and a squared length relative to the longest row
_FAINT = 1e-30  # a lone row's scatter comes from faint memberships, whose products underflow
_MOST_SWEEPS = 60


@kernel(reassociate=True)
def principal_axes(roots: Floats, spread: Floats, axes: Floats) -> None:
    """Each component's own axes, from the widest. Ties keep the order of the variables."""
    groups, d, _ = roots.shape
    work, lengths = np.empty((d, 2 * d)), np.empty(d)
    for k in range(groups):
        size = 0.0
        for a in range(d):
            size += abs(roots[k, a, a])
        unit = size if 0 < size < _FAINT else 1.0
        for a in range(d):
            for b in range(d):
                work[a, b], work[a, d + b] = roots[k, b, a] / unit, 1.0 if a == b else 0.0
        _orthogonalise(work, lengths)
        for a in range(d):
            rank = 0
            for b in range(d):
                rank += lengths[b] > lengths[a] or (lengths[b] == lengths[a] and b < a)
            spread[k, rank] = lengths[a] * unit * unit
            for b in range(d):
                axes[k, rank, b] = work[a, d + b]


@kernel(reassociate=True)
def turn_common_axes(
    scatters: Floats,
    widest: Floats,
    axes: Floats,
    shape: Floats,
    spread: Floats,
    objective: float,
    tol: float,
    least_shape: float,
    rounds: int,
) -> tuple[float, bool]:
    """Improve shared `axes` and each `shape` in turn; return the objective and whether it is done.

    A round takes both majorisation steps of Browne and McNicholas (2014) on the sum over
    components of trace(W D A^-1 D'). As in mclust, the shapes A leave out the volumes.
    `widest` holds the largest eigenvalue of each scatter W.
    """
    groups, d = shape.shape
    turned, slope, inverse = np.empty((groups, d, d)), np.empty((d, d)), 1 / shape
    bases, lengths = np.zeros((2, d, 2 * d)), np.empty(d)
    for a in range(d):
        bases[0, a, d + a] = bases[1, a, d + a] = 1.0
    _turn(axes, scatters, turned)
    for _ in range(rounds):
        for step in range(2):
            for a in range(d):
                for b in range(d):
                    slope[a, b] = 0.0
            for k in range(groups):
                steepest = 0.0
                for a in range(d):
                    steepest = max(steepest, inverse[k, a])
                for a in range(d):
                    along = inverse[k, a] * widest[k] if step == 0 else 0.0
                    against = inverse[k, a] if step == 0 else inverse[k, a] - steepest
                    for b in range(d):
                        slope[a, b] += along * axes[a, b] - against * turned[k, a, b]
            _nearest_rotation(slope, bases[step], lengths, axes)
            _turn(axes, scatters, turned)
        before, objective = objective, 0.0
        for k in range(groups):
            logs = 0.0
            for a in range(d):
                value = 0.0
                for b in range(d):
                    value += turned[k, a, b] * axes[a, b]
                spread[k, a] = value
                logs += math.log(value)
            size = math.exp(logs / d)
            objective += d * size
            for a in range(d):
                shape[k, a], inverse[k, a] = spread[k, a] / size, size / spread[k, a]
                if not shape[k, a] >= least_shape:
                    return objective, True
        if not abs(objective - before) > tol * (1 + objective):
            return objective, True
    return objective, False


@kernel(reassociate=True)
def _turn(axes: Floats, scatters: Floats, out: Floats) -> None:
    d = len(axes)
    for k in range(len(scatters)):
        for a in range(d):
            for b in range(d):
                value = 0.0
                for c in range(d):
                    value += axes[a, c] * scatters[k, b, c]
                out[k, a, b] = value


@kernel(reassociate=True)
def _nearest_rotation(matrix: Floats, work: Floats, lengths: Floats, out: Floats) -> None:
    """The orthogonal polar factor. The right half of `work` keeps a basis for the next call."""
    d = len(matrix)
    for a in range(d):
        for b in range(d):
            value = 0.0
            for c in range(d):
                value += work[a, d + c] * matrix[c, b]
            work[a, b] = value
    null = _orthogonalise(work, lengths)
    for a in range(d):
        factor = 1 / math.sqrt(lengths[a]) if lengths[a] > null else 0.0
        for b in range(d):
            work[a, b] *= factor
    for a in range(d):
        if not lengths[a] > null:
            _complete(work, a)
    for a in range(d):
        for b in range(d):
            value = 0.0
            for c in range(d):
                value += work[c, d + a] * work[c, b]
            out[a, b] = value


@kernel
def _complete(work: Floats, row: int) -> None:
    """Make a zero `row` a unit vector at right angles to the others, from the freest variable."""
    d = len(work)
    freest, room = 0, 0.0
    for b in range(d):
        left = 1.0
        for a in range(d):
            left -= work[a, b] * work[a, b]
        if left > room:
            freest, room = b, left
    for b in range(d):
        value = 1.0 if b == freest else 0.0
        for a in range(d):
            value -= work[a, freest] * work[a, b] if a != row else 0.0
        work[row, b] = value / math.sqrt(room)


@kernel(reassociate=True)
def _orthogonalise(work: Floats, lengths: Floats) -> float:
    """Rotate pairs of rows until their left halves are orthogonal (one-sided Jacobi).

    Fills in their squared lengths, and returns the one up to which a row counts as zero.
    """
    d, null, settled = len(work), 0.0, False
    for _ in range(_MOST_SWEEPS):
        for a in range(d):
            length = 0.0
            for c in range(d):
                length += work[a, c] * work[a, c]
            lengths[a] = length
            null = max(null, _ORTHOGONAL * length)
        if settled:
            break
        settled = True
        for a in range(d):
            for b in range(a + 1, d):
                product = 0.0
                for c in range(d):
                    product += work[a, c] * work[b, c]
                first, second = lengths[a], lengths[b]
                if min(first, second) <= null or product**2 <= _ORTHOGONAL * first * second:
                    continue
                settled = False
                half = 0.5 * (second - first)
                tangent = product / (half + math.copysign(math.sqrt(half**2 + product**2), half))
                cosine = 1 / math.sqrt(1 + tangent * tangent)
                sine = cosine * tangent
                for c in range(2 * d):
                    upper, lower = work[a, c], work[b, c]
                    work[a, c] = cosine * upper - sine * lower
                    work[b, c] = sine * upper + cosine * lower
                lengths[a], lengths[b] = first - tangent * product, second + tangent * product
    return null
