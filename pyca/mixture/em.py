"""The one EM loop that every model shares."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyca.core.arrays import Bools, Floats
from pyca.core.inputs import transposed
from pyca.core.parallel import blocks, stop_if_abandoned, thread_map
from pyca.mixture.covariance import add_rows, weighted_scatter
from pyca.mixture.models import (
    SINGULAR,
    VANISHED,
    WITHOUT_PRIOR,
    Control,
    Parameters,
    Statistics,
    Unfit,
    is_diagonal,
)
from pyca.mixture.prior import Prior, PriorRows
from pyca.mixture.steps import CovarianceStep, Leeway
from pyca.mixture.sweep import centre_moments, sweep

ROWS_A_TASK = 2**14
_ROUNDING = 1e-15
_NO_Z, _NO_DENSITY = np.empty((0, 0)), np.empty(0)


class Fit(NamedTuple):
    """Where EM stopped.

    The last M step used the memberships that `source` holds or implies, and was `lone` if it was
    no part of EM. `certainty` is the sum of the top log memberships.
    """

    parameters: Parameters
    source: Parameters | Floats
    loglik: float
    certainty: float
    iterations: int
    converged: bool
    lone: bool = False


@dataclass(frozen=True)
class Sample:
    """Observations, one a column, and the settings under which models are fitted to them."""

    columns: Floats
    control: Control
    leeway: Leeway
    prior: Prior | None = None
    log_noise: float = 0.0

    @classmethod
    def of(
        cls, values: Floats, control: Control, prior: Prior | None = None, log_noise: float = 0.0
    ) -> "Sample":
        """From observations, one a row."""
        columns = transposed(values)
        return cls(columns, control, Leeway.of(columns.var(axis=1)), prior, log_noise)

    @cached_property
    def resolution(self) -> Floats:
        """For each variable, the spread that rounding alone can cause."""
        return np.asarray(_ROUNDING * np.abs(self.columns).max(axis=1))

    def em(self, model: str, start: Parameters | Floats, first: Statistics | None = None) -> Fit:
        """Run EM from parameters or memberships, whose statistics may be given as `first`."""
        statistics = first or self.statistics(model, start)
        step, source = MStep(self, model, len(statistics.means)), start
        before, iterations = math.inf, 0
        while True:
            stop_if_abandoned()
            parameters = step(statistics)
            loglik, certainty, moments = self._moments(parameters)
            iterations += 1
            if not math.isfinite(loglik):
                raise Unfit(SINGULAR)
            converged = abs(loglik - before) <= self.control.tol * (1 + abs(loglik))
            if converged or iterations >= self.control.itmax:
                return Fit(parameters, source, loglik, certainty, iterations, converged)
            statistics = self._centred(model, parameters, moments)
            before, source = loglik, parameters

    def single(self, model: str) -> Fit:
        """One normal distribution, which needs no iteration."""
        z = np.ones((1, self.columns.shape[1]))
        parameters = self.lone_step(model, self.statistics(model, z))
        return Fit(parameters, z, self.loglik(parameters), 0.0, 0, True, lone=True)

    def lone_step(self, model: str, statistics: Statistics) -> Parameters:
        """One M step that starts from nothing."""
        return MStep(self, model, len(statistics.means), lone=True)(statistics)

    def statistics(self, model: str, source: Parameters | Floats) -> Statistics:
        """Sufficient statistics, from parameters or from memberships, one row a component."""
        if isinstance(source, Parameters):
            return self._centred(model, source, self._moments(source)[2])
        groups, d = len(source), len(self.columns)
        roots = np.zeros((groups, 1 if is_diagonal(model) else d, d))
        statistics = Statistics(source.sum(axis=1), np.empty((groups, d)), roots)
        self._redo_exactly(model, source, statistics, np.ones(groups, bool))
        return statistics

    def loglik(self, parameters: Parameters) -> float:
        """The log-likelihood."""
        return e_step(self.columns, parameters, self.log_noise)[0]

    def memberships(self, source: Parameters | Floats) -> Floats:
        """The memberships that `source` holds or implies, one row a component."""
        if not isinstance(source, Parameters):
            return source
        z = np.empty((len(source.pro), self.columns.shape[1]))
        e_step(self.columns, source, self.log_noise, z=z)
        return z

    def _moments(self, parameters: Parameters) -> tuple[float, float, Floats]:
        _, rows, d = parameters.roots.shape
        shape = len(parameters.pro), rows + 2, d
        return e_step(self.columns, parameters, self.log_noise, shape)

    def _centred(self, model: str, parameters: Parameters, moments: Floats) -> Statistics:
        pro, centres, roots, _ = parameters
        statistics = Statistics(np.empty(len(pro)), np.empty(centres.shape), np.zeros(roots.shape))
        doubtful, pooled = np.zeros(len(roots), bool), model == "EEE"
        if centre_moments(moments, centres, pooled, self.resolution, *statistics, doubtful):
            self._redo_exactly(model, self.memberships(parameters), statistics, doubtful | pooled)
        return statistics

    def _redo_exactly(self, model: str, z: Floats, statistics: Statistics, which: Bools) -> None:
        counts, means, roots = statistics
        roots[which] = 0
        for k in np.flatnonzero(which & (counts[: len(roots)] > 0)):
            weighted_scatter(self.columns, z[k], self.resolution, means[k], roots[k])
        if model == "EEE":
            add_rows(roots, roots[1:].reshape(1, -1, len(self.columns)))


class MStep:
    """Parameters from statistics, for one run of EM or for a `lone` step."""

    def __init__(self, sample: Sample, model: str, groups: int, lone: bool = False) -> None:
        d, self.n = len(sample.columns), np.array(sample.columns.shape[1], float)
        self.covariances = CovarianceStep(model, groups, d, sample.control, sample.leeway)
        self.prior = sample.prior and PriorRows(sample.prior, sample.columns, model, groups, lone)
        self.least_count = math.sqrt(sample.control.eps)
        if lone and model == "EEE":  # mclust asks for more than one row, or one under a prior
            self.least_count = math.nextafter(1, 0) if sample.prior else 1.0
        # In mclust, only these models also fail when the noise is empty.
        self.checked = groups + (model in WITHOUT_PRIOR)
        self.shares_axes = model in ("EVE", "VVE")

    def __call__(self, statistics: Statistics) -> Parameters:
        if not min(statistics.counts.tolist()[: self.checked]) > self.least_count:
            raise Unfit(VANISHED)
        statistics, extra = self.prior.added_to(statistics) if self.prior else (statistics, 0.0)
        counts, means, scatter = statistics
        roots = self.covariances(counts, scatter, extra)
        axes = self.covariances.shared_axes[0].copy() if self.shares_axes else None
        return Parameters(counts / self.n, means, roots, axes)


def e_step(
    columns: Floats,
    parameters: Parameters,
    log_noise: float,
    moments_shape: tuple[int, int, int] = (0, 0, 0),
    z: Floats = _NO_Z,
    log_density: Floats = _NO_DENSITY,
) -> tuple[float, float, Floats]:
    """The log-likelihood, the sum of the top log memberships, and moments of the given shape."""
    pro, means, roots, _ = parameters

    def part(start: int, stop: int) -> "tuple[float, float, Floats]":
        moments = np.zeros(moments_shape)
        loglik, certainty = sweep(
            columns, start, stop, pro, means, roots, log_noise, moments, z, log_density
        )
        return loglik, certainty, moments

    if (n := columns.shape[1]) <= ROWS_A_TASK:
        return part(0, n)
    parts = thread_map(lambda rows: part(*rows), blocks(n, ROWS_A_TASK))
    logliks, certainties, moments = zip(*parts, strict=True)
    return sum(logliks), sum(certainties), np.sum(moments, axis=0)
