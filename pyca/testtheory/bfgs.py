"""Variable-metric minimisation that stops where R's ``optim(method = "BFGS")`` does.

The method is Algorithm 21 of Nash (1990), Compact Numerical Methods for Computers. On a flat
likelihood the place where it stops shows in the third decimal, so SciPy's BFGS, with another line
search and another stopping rule, cannot stand in for it.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from pyca.core.arrays import Floats

Objective: TypeAlias = Callable[[Floats], tuple[float, Callable[[], Floats]]]
"""Gives the value at a point, and a function for the gradient there, which is not always needed."""

_SHRINK = 0.2
_ENOUGH_DESCENT = 1e-4


class Minimum(NamedTuple):
    """Where the search ended; `steps` counts the gradients."""

    point: Floats
    value: float
    steps: int
    converged: bool


class _Metric:
    """The inverse Hessian as a product of BFGS updates, in memory linear in the parameters."""

    def __init__(self) -> None:
        self.updates: list[tuple[Floats, Floats, float]] = []

    def times(self, vector: Floats) -> Floats:
        result, shares = vector.copy(), []
        for move, change, curvature in reversed(self.updates):
            shares.append(move @ result / curvature)
            result -= shares[-1] * change
        for (move, change, curvature), share in zip(self.updates, reversed(shares), strict=True):
            result += (share - change @ result / curvature) * move
        return result


def minimise(objective: Objective, start: Floats, *, reltol: float, maxit: int) -> Minimum:
    """Descend until even a steepest-descent step gains less than `reltol` of the value."""
    point = start
    value, gradient_here = objective(point)
    gradient, metric, steps = gradient_here(), _Metric(), 1
    while steps < maxit:
        direction = -metric.times(gradient)
        found = _backtrack(objective, point, value, direction, float(direction @ gradient))
        progressed = False
        if found is not None:
            move, reached, gradient_here = found
            progressed = abs(reached - value) > reltol * (abs(value) + reltol)
            point, value = point + move, reached
        if not progressed:
            if not metric.updates:
                return Minimum(point, value, steps, True)
            metric = _Metric()
            continue
        previous, gradient, steps = gradient, gradient_here(), steps + 1
        curvature = float(move @ (gradient - previous))
        if curvature > 0 and len(metric.updates) < 2 * len(point):
            metric.updates.append((move, gradient - previous, curvature))
        else:
            metric = _Metric()
    return Minimum(point, value, steps, False)


def _backtrack(
    objective: Objective, point: Floats, value: float, direction: Floats, slope: float
) -> tuple[Floats, float, Callable[[], Floats]] | None:
    """The first of ever shorter moves that descends enough, if any moves the point at all."""
    length = 1.0
    while slope < 0 and (10 + (point + length * direction) != 10 + point).any():
        reached, gradient = objective(point + length * direction)
        if math.isfinite(reached) and reached <= value + _ENOUGH_DESCENT * length * slope:
            return length * direction, reached, gradient
        length *= _SHRINK
    return None
