"""Where each candidate model starts, and the search over them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.parallel import job_map, thread_map
from pyca.core.random import RandomStream
from pyca.mixture.agglomeration import agglomerate, cut
from pyca.mixture.em import ROWS_A_TASK, Fit, Sample
from pyca.mixture.inputs import indicators
from pyca.mixture.models import Control, Parameters, Statistics, Unfit, is_diagonal, single_normal

Cell: TypeAlias = tuple[int, str]
"""A number of components and a model."""

_SUBSET_ROWS = 2000
_NOT_REFRESHED = ("VEE", "EVE", "VVE", "VEV")
_VALUES_FOR_THREADS = 5000


@dataclass
class Search:
    """A sample with its start: a tree or memberships `z` on the `subset` rows that are not `noise`.

    With neither, `run` builds mclust's default.
    """

    sample: Sample
    subset: Ints | None = None
    noise: Ints | None = None
    pairs: Ints | None = None
    z: Floats | None = None
    _started: dict[tuple[int, bool, bool], tuple[Floats, Statistics]] = field(default_factory=dict)

    @cached_property
    def rows(self) -> Ints:
        """The rows that the start partitions."""
        rows = np.arange(self.sample.columns.shape[1]) if self.subset is None else self.subset
        return rows if self.noise is None else rows[~np.isin(rows, self.noise)]

    @cached_property
    def _starting_sample(self) -> Sample:
        return replace(self.sample, columns=self.sample.columns.take(self.rows, axis=1))

    def run(
        self, sizes: Sequence[int], models: Sequence[str], n_jobs: int | None
    ) -> dict[Cell, Fit | str]:
        """Each candidate's fit, or the reason that it has none."""
        d, n = self.sample.columns.shape
        if self.pairs is None and self.z is None and d > 1 and max(sizes) > 1:
            values = self._starting_sample.columns.T.copy()
            self.pairs = agglomerate(values, "VVV" if n > d else "EII", "SVD")
        # The slowest models go first, so that the threads finish together.
        batches = [list(dict.fromkeys(self.alias(g, m) for m in models[::-1])) for g in sizes]
        threaded = n * d >= _VALUES_FOR_THREADS and n < 4 * ROWS_A_TASK
        attempt = partial(self._attempt_all, threaded)
        done = job_map(attempt, batches, n_jobs=n_jobs, progress="Fitting mixtures")
        found = {
            cell: fit
            for batch, fits in zip(batches, done, strict=True)
            for cell, fit in zip(batch, fits, strict=True)
        }
        return {(g, model): found[self.alias(g, model)] for g in sizes for model in models}

    def alias(self, groups: int, model: str) -> Cell:
        """The candidate under the name of what is really fitted."""
        return groups, single_normal(model) if groups == 1 and self.noise is None else model

    def finished(self, model: str, fit: Fit) -> Fit:
        """The fit with the parameters that mclust reports: at times those of one more M step."""
        if "X" in model or model in _NOT_REFRESHED or self.noise is not None or self.z is not None:
            return fit
        # As in R, this step has the default tolerances.
        sample = replace(self.sample, control=Control(eps=self.sample.control.eps))
        try:
            parameters = sample.lone_step(model, sample.statistics(model, fit.parameters))
        except Unfit:
            return fit
        drift = np.square(parameters.pro - fit.parameters.pro).sum()
        if self.subset is None and drift <= math.sqrt(np.finfo(float).eps):
            return fit
        return fit._replace(parameters=parameters, source=fit.parameters, lone=True)

    def _attempt_all(self, threaded: bool, cells: Sequence[Cell]) -> list[Fit | str]:
        return thread_map(self._attempt, cells) if threaded else list(map(self._attempt, cells))

    def _attempt(self, cell: Cell) -> Fit | str:
        try:
            return self._fit(*cell)
        except Unfit as reason:
            return str(reason)

    def _fit(self, groups: int, model: str) -> Fit:
        sample = self.sample
        d, n = sample.columns.shape
        if groups == 0:
            only_noise = Parameters(np.ones(1), np.empty((0, d)), np.empty((0, 1, d)))
            return Fit(only_noise, only_noise, n * sample.log_noise, 0.0, 0, True)
        if "X" in model:
            return sample.single(model)
        if groups > len(self.rows):
            raise Unfit("more components than starting rows")
        key = groups, is_diagonal(model), model == "EEE"
        if key not in self._started:
            z = self._partition(groups)
            self._started[key] = z, self._starting_sample.statistics(model, z)
        source: Parameters | Floats
        source, statistics = self._started[key]
        if self.subset is not None:
            source = self._starting_sample.lone_step(model, statistics)
            statistics = self._signal.statistics(model, source)
        if self.noise is not None:
            statistics = statistics._replace(counts=np.append(statistics.counts, len(self.noise)))
        return sample.em(model, source, statistics)

    @cached_property
    def _signal(self) -> Sample:
        if self.noise is None:
            return self.sample
        return replace(self.sample, columns=np.delete(self.sample.columns, self.noise, 1).copy())

    def _partition(self, groups: int) -> Floats:
        if self.z is not None:
            return self.z.take(self.rows, axis=1)
        if self.pairs is not None:
            return indicators(cut(self.pairs, groups), groups)
        return indicators(quantile_classes(self._starting_sample.columns[0], groups), groups)


def starting_subset(n: int, stream: RandomStream) -> Ints | None:
    """The random rows on which mclust finds its start, if there are too many to use them all."""
    return stream.positions(n, _SUBSET_ROWS) if n > _SUBSET_ROWS else None


def quantile_classes(x: Floats, groups: int) -> Ints:
    """Classes between quantiles. With ties, finer quantiles are taken until enough differ."""
    ordered = np.sort(x)
    if groups == 1 or ordered[0] == ordered[-1]:
        return np.zeros(len(x), np.int64)
    # Few distinct values need several cuts in each gap between them, and so a fine grid.
    gaps = int(np.count_nonzero(np.diff(ordered)))
    steps, cuts = max(groups, (groups // gaps - 2) * (len(x) - 1)), ordered[:0]
    while len(cuts) <= groups:
        if steps > groups * len(x):
            raise Unfit("too few distinct values")
        # R's own arithmetic for its default quantile: a cut often falls on a value.
        places = 1 + (len(x) - 1) * np.linspace(0, 1, steps + 1)
        low, high = ordered[places.astype(int) - 1], ordered[np.ceil(places).astype(int) - 1]
        share = places % 1
        cuts = np.unique(np.where(low == high, low, (1 - share) * low + share * high))
        steps += 1
    narrowest = np.argsort(np.diff(cuts), kind="stable")[: len(cuts) - groups - 1]
    return np.delete(cuts, narrowest)[1:-1].searchsorted(x, "right")
