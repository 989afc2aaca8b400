"""The M step of each covariance model, with mclust's rules for a singular fit."""

import math
from typing import NamedTuple

import numpy as np

from pyca.core.arrays import Floats
from pyca.mixture import axes, covariance
from pyca.mixture.models import SINGULAR, WITHOUT_PRIOR, Control, Statistics, Unfit, letters

_WORK_BETWEEN_INTERRUPTS = 10**7
_HEADROOM = 1e4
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
        self.letters = letters(model)
        self.tol = control.inner_tol
        self.rounds = 1 + _WORK_BETWEEN_INTERRUPTS // ((groups + 20) * d**3)
        limit = math.sqrt(control.eps) if model in WITHOUT_PRIOR else control.eps
        self.least_scale, self.least_shape = limit * leeway.variance, limit * leeway.shape
        self.least_pivot = math.sqrt(control.eps) * leeway.pivot
        self.floors = np.array(
            [
                0.0 if model == "EVE" else self.least_scale,
                self.least_shape,
                self.least_scale if model == "EEV" else 0.0,
            ]
        )
        self.scale, self.shape = np.ones(groups), np.ones((groups, d))
        self.spread = np.empty((groups, d))
        self.axes = np.eye(d)[None] if self.letters[2] != "I" else np.empty((1, 1, 1))
        self.own_axes = np.empty((groups, *self.axes.shape[1:]))
        self.started = False

    def __call__(self, statistics: Statistics, extra: float) -> Floats:
        """The roots of the covariances; `extra` is what a prior adds to each count."""
        counts, _, scatter = statistics
        if self.letters in ("EEE", "VVV"):
            return self._unconstrained(counts[: len(scatter)], scatter, extra)
        directions = self.axes
        if self.letters == "VEE":
            self._proportional(counts, scatter)
        else:
            if self.letters[2] == "I":
                np.square(scatter[:, 0], out=self.spread)
            elif self.letters[2] == "V":
                directions = self.own_axes
                axes.principal_axes(scatter, self.spread, directions)
            else:
                self._common_axes(scatter)
            self._volumes_and_shapes(counts, extra)
        roots = np.zeros(scatter.shape)
        if not covariance.compose(self.scale, self.shape, directions, self.floors, roots):
            raise Unfit(SINGULAR)
        return roots

    def _unconstrained(self, counts: Floats, scatter: Floats, extra: float) -> Floats:
        if self.letters == "EEE":  # the scatter is pooled in the first root
            roots = (scatter[:1] / math.sqrt(counts.sum() + extra)).repeat(len(counts), axis=0)
        else:
            roots = scatter / np.sqrt(counts + extra)[:, None, None]
        if not covariance.least_pivot(roots) > self.least_pivot:
            raise Unfit(SINGULAR)
        return roots

    def _volumes_and_shapes(self, counts: Floats, extra: float) -> None:
        volume, shape, orientation = self.letters
        given, found = (self.spread, counts, extra), (self.scale, self.shape)
        iterative = (volume, shape) == ("V", "E")
        if not iterative or (orientation == "V" and not self.started):
            covariance.constrain(*given, volume == "E", shape == "I", shape == "E", *found)
        self.started = True
        limits = self.tol, self.least_scale, self.least_shape, self.rounds
        while iterative and not covariance.share_shape(*given, *found, *limits):
            pass
        if self.letters == "EVV":  # mclust also checks the scatters' own volumes, but for the first
            floors = self.least_scale * self.shape[1:, 0]
            if not (self.spread[1:, 0] > floors).all():
                raise Unfit(SINGULAR)

    def _proportional(self, counts: Floats, scatter: Floats) -> None:
        lengths = np.sqrt(np.square(scatter).sum(axis=1, keepdims=True))
        axes.principal_axes(scatter / np.maximum(lengths, 1e-300), self.spread, self.own_axes)
        if not self.spread.min() > _FACTORISABLE:
            raise Unfit(SINGULAR)
        common, objective, done = np.empty(self.axes.shape), math.inf, False
        self.scale.fill(1)
        while not done:
            objective, done = covariance.share_matrix(
                scatter, counts, self.scale, common[0], objective, self.tol, self.rounds
            )
        axes.principal_axes(common, self.spread, self.axes)
        self.shape[:] = self.spread[0]

    def _common_axes(self, scatter: Floats) -> None:
        axes.principal_axes(scatter, self.spread, self.own_axes)
        if not self.spread.min() >= self.least_scale:
            raise Unfit(SINGULAR)
        given = scatter.mT @ scatter, self.spread[:, 0].copy()
        found, objective, done = (self.axes[0], self.shape, self.spread), math.inf, False
        while not done:
            objective, done = axes.turn_common_axes(
                *given, *found, objective, self.tol, self.least_shape, self.rounds
            )
        if not self.shape.min() >= self.least_shape:
            raise Unfit(SINGULAR)
