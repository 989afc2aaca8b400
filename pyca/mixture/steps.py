"""The M step of each covariance model, with mclust's rules for a singular fit."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyca.core.arrays import Floats
from pyca.mixture.axes import principal_axes, turn_common_axes
from pyca.mixture.covariance import compose, constrain, least_pivot, share_matrix, share_shape
from pyca.mixture.models import SINGULAR, WITHOUT_PRIOR, Control, Unfit, letters

_WORK_BETWEEN_INTERRUPTS = 10**7
_HEADROOM = 1e4
_SAFE_PIVOT = 1e-3
# VEE needs a Cholesky factor of each scatter, which mclust's rounding destroys at about this
# eigenvalue of its correlations.
_FACTORISABLE = 5e-17


class Leeway(NamedTuple):
    """Factors on mclust's limits for a variance, a shape and a pivot.

    Those limits are absolute, so data in small units would be singular before any fit. Each
    factor is one unless the whole data's own figure is small.
    """

    variance: float
    shape: float
    pivot: float

    @classmethod
    def of(cls, variances: Floats) -> "Leeway":
        """From the variances of the columns."""
        least, typical = variances.min(), np.exp(np.log(variances).mean())
        own = least, least / typical, np.sqrt(least) / (1 + np.sqrt(variances.max()))
        return cls(*(min(1.0, _HEADROOM * float(figure)) for figure in own))


class CovarianceStep:
    """One run's M steps. The iterative models start each from the one before."""

    def __init__(self, model: str, groups: int, d: int, control: Control, leeway: Leeway) -> None:
        self.name = name = letters(model)
        self.rules = name[0] == "E", name[1] == "I", name[1] == "E"
        self.tol = control.inner_tol
        self.most_rounds = control.inner_itmax + (name == "VEI")  # as mclust counts them
        self.rounds_a_call = 1 + _WORK_BETWEEN_INTERRUPTS // ((groups + 20) * d**3)
        limit = math.sqrt(control.eps) if name in WITHOUT_PRIOR else control.eps
        self.least_scale, self.least_shape = limit * leeway.variance, limit * leeway.shape
        self.least_pivot = math.sqrt(control.eps) * leeway.pivot
        self.floors = (
            0.0 if name == "EVE" else self.least_scale,
            self.least_shape,
            self.least_scale if name == "EEV" else 0.0,
        )
        self.scale, self.shape = np.ones(groups), np.ones((groups, d))
        self.spread = np.empty((groups, d))
        self.shared_axes = np.eye(1 if name[2] == "I" else d)[None]
        self.own_axes = self.shared_axes.repeat(groups, axis=0)
        self.needs_first_shape = name == "VEV"

    def __call__(self, counts: Floats, scatter: Floats, extra: float) -> Floats:
        """The roots of the covariances, from those of the scatter.

        `extra` is what a prior adds to each count.
        """
        name, axes = self.name, self.shared_axes
        if name in ("EEE", "VVV"):
            return self._unconstrained(counts[: len(scatter)], scatter, extra)
        if name[2] == "I":
            np.square(scatter[:, 0], self.spread)
        elif name[2] == "V":
            axes = self.own_axes
            principal_axes(scatter, self.spread, axes)
        elif name != "VEE":
            self._common_axes(scatter)
        if name == "VEE":
            self._proportional(counts, scatter)
        elif name in ("VEI", "VEV"):
            self._common_shape(counts, extra)
        else:
            constrain(self.spread, counts, extra, *self.rules, self.scale, self.shape)
        roots = np.zeros(scatter.shape)
        if not compose(self.scale, self.shape, axes, *self.floors, roots):
            raise Unfit(SINGULAR)
        # In EVV mclust also checks the scatters' own volumes, but for the first.
        if name == "EVV" and (self.spread[1:, 0] <= self.least_scale * self.shape[1:, 0]).any():
            raise Unfit(SINGULAR)
        return roots

    def _unconstrained(self, counts: Floats, scatter: Floats, extra: float) -> Floats:
        if self.name == "EEE":  # the scatter is pooled in the first root
            roots = (scatter[:1] / math.sqrt(counts.sum() + extra)).repeat(len(counts), axis=0)
        else:
            roots = scatter / np.sqrt(counts + extra)[:, None, None]
        if not least_pivot(roots) > self.least_pivot:
            raise Unfit(SINGULAR)
        return roots

    def _common_shape(self, counts: Floats, extra: float) -> None:
        if self.needs_first_shape:
            constrain(self.spread, counts, extra, *self.rules, self.scale, self.shape)
            self.needs_first_shape = False
        limits = self.tol, self.least_scale, self.least_shape
        for rounds in self._instalments():
            if share_shape(self.spread, counts, extra, self.scale, self.shape, *limits, rounds):
                break

    def _proportional(self, counts: Floats, scatter: Floats) -> None:
        if least_pivot(scatter) < _SAFE_PIVOT:
            lengths = np.linalg.norm(scatter, axis=1, keepdims=True)
            principal_axes(scatter / np.where(lengths, lengths, 1), self.spread, self.own_axes)
            if not self.spread.min() > _FACTORISABLE:
                raise Unfit(SINGULAR)
        common, objective = np.empty(self.shared_axes.shape), math.inf
        self.scale.fill(1)
        for rounds in self._instalments():
            objective, done = share_matrix(
                scatter, counts, self.scale, common[0], objective, self.tol, rounds
            )
            if done:
                break
        principal_axes(common, self.spread, self.shared_axes)
        self.shape[:] = self.spread[0]

    def _common_axes(self, scatter: Floats) -> None:
        principal_axes(scatter, self.spread, self.own_axes)
        if not min(self.spread[:, -1].tolist()) >= self.least_scale:
            raise Unfit(SINGULAR)
        given = scatter.mT @ scatter, self.spread[:, 0].copy()
        found, objective = (self.shared_axes[0], self.shape, self.spread), math.inf
        for rounds in self._instalments():
            objective, done = turn_common_axes(
                *given, *found, objective, self.tol, self.least_shape, rounds
            )
            if done:
                break

    def _instalments(self) -> Iterator[int]:
        """The rounds allowed, in numbers small enough to let Ctrl-C through."""
        for left in range(self.most_rounds, 0, -self.rounds_a_call):
            yield min(left, self.rounds_a_call)
