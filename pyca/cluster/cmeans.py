"""Fuzzy c-means, as in R's e1071."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from pyca.cluster import cmeans_kernels as kernels
from pyca.cluster.partition import Partition, drawn_centres, given_centres, is_count, observations
from pyca.core.arrays import Floats
from pyca.core.errors import InputError, warn
from pyca.core.inputs import row_weights, transposed
from pyca.core.memory import require_memory
from pyca.core.options import one_of, real_number, whole_number
from pyca.core.parallel import blocks, stretches, thread_map
from pyca.core.random import RandomStream, SampleKind
from pyca.core.results import Section

_BLOCK = 50 * kernels.ROWS
_NOTHING = np.empty((0, 0))
_COLLAPSED = 0.01  # the largest membership, as a share above 1/k, of a fit with no structure


class CMeans(Partition):
    """A fuzzy partition.

    Attributes
    ----------
    membership
        Each row's share in each cluster; a row's shares sum to 1.
    cluster, centers, size
        Each row's likeliest cluster (from 1), the centres, and the rows in each cluster.
    withinerror
        The objective: the weighted mean over rows of the sum of membership^m x dissimilarity.
    iter, converged, stopped
        R's iteration count (the updates less one, or `iter_max`), and why the fit stopped.
    m, dist, method, seed
        The options of the fit.
    """

    withinerror: float
    m: float
    dist: str
    method: str
    _shares: Floats

    plots: ClassVar[Mapping[str, str]] = {
        "clusters": "partitions:clusters",
        "membership": "partitions:membership",
        "silhouette": "partitions:partition_silhouette",
    }
    guide: ClassVar[str] = (
        "Each row belongs partly to every cluster, the more so the nearer its centre. A membership "
        "near 1 marks a typical row, and similar memberships a row between clusters. If every "
        "membership is near 1/k, the centres have collapsed and m is too large for these data."
    )

    @cached_property
    def membership(self) -> pd.DataFrame:
        """Each row's share in each cluster."""
        return pd.DataFrame(self._shares.T, self._data.rows, self._clusters, copy=True)

    def predict(self, newdata: Any) -> pd.Series:
        """The likeliest cluster of each new row; columns are matched by name."""
        return self.predict_membership(newdata).idxmax(axis=1).rename("cluster")

    def predict_membership(self, newdata: Any) -> pd.DataFrame:
        """The memberships of new rows, given the fitted centres."""
        new = self._new_rows(newdata)
        problem = _Problem(new.values, np.ones(len(new.rows)), self.m, self.dist)
        shares = np.empty((len(self._centres), len(new.rows)))
        problem.sweep(self._centres, shares)
        return pd.DataFrame(shares.T, new.rows, self._clusters)

    def sections(self) -> Sequence[Section]:
        sizes = ", ".join(map(str, self.size))
        return [
            f"Fuzzy c-means clustering with {len(self.size)} clusters of sizes {sizes}",
            f"m = {self.m:g}, {self.dist} distance, seed {self.seed}. {self.stopped}",
            ("Cluster centres", self.centers),
            ("Memberships (first rows)", self.membership.head(10)),
            f"Within-cluster error: {self.withinerror:.6g}",
        ]


def cmeans(
    x: Any,
    centers: Any,
    *,
    iter_max: int = 100,
    dist: Literal["euclidean", "manhattan"] = "euclidean",
    method: Literal["cmeans", "ufcl"] = "cmeans",
    m: float = 2,
    rate_par: float = 0.3,
    weights: Any = None,
    reltol: float = 2**-26,
    seed: int | None = None,
    sample_kind: SampleKind = "Rejection",
) -> CMeans:
    """Give every row a degree of membership in each cluster.

    Gives the result of R's ``set.seed(seed); e1071::cmeans(x, centers)``.

    Parameters
    ----------
    x : table or Distances
        Numeric rows. As in R, distances are taken as a square table of data.
    centers : int or table
        The number of clusters, or their distinct starting centres.
    iter_max : int
        The most updates of the centres.
    dist : {"euclidean", "manhattan"}
        Squared Euclidean distance to weighted means, or absolute distance to weighted medians.
    method : {"cmeans", "ufcl"}
        Update the centres from all rows at once, or on-line, one shuffled row at a time.
    m : float
        The fuzziness, above 1. Near 1 the partition is hard.
    rate_par : float
        The starting learning rate of "ufcl", which falls to 0 at `iter_max`.
    weights : vector, optional
        A non-negative weight for each row.
    reltol : float
        Stop when the objective changes by less than this share; R's ``control$reltol``.
    seed : int, optional
        R's seed for the start and the shuffle. Without one, a seed is drawn and kept.
    sample_kind : {"Rejection", "Rounding"}
        "Rounding" gives the draws of R before 3.6.0.

    Notes
    -----
    Unlike in R, a row on several centres is shared between them, `m` near 1 gives finite
    memberships, data on a tiny scale do not stop early, and `size` lists empty clusters.

    References
    ----------
    Bezdek (1981), Pattern Recognition with Fuzzy Objective Function Algorithms. Plenum.

    Examples
    --------
    >>> import pyca
    >>> x = pyca.datasets.load("iris").iloc[:, :4]
    >>> fit = pyca.cmeans(pyca.dist(x), 3, seed=1667)
    >>> fit.membership.iloc[0].round(4).tolist()
    [0.9962, 0.0023, 0.0015]
    """
    data = observations(x)
    iter_max = whole_number("iter_max", iter_max)
    m, reltol = real_number("m", m, 1, strict=True), real_number("reltol", reltol, 0, strict=True)
    rate_par = real_number("rate_par", rate_par, 0, 1)
    one_of("dist", dist, ("euclidean", "manhattan"))
    online = one_of("method", method, ("cmeans", "ufcl")) == "ufcl"
    masses = row_weights(weights, data.rows)
    masses /= float(masses.cumsum(dtype=np.longdouble)[-1])
    stream = RandomStream(seed, sample_kind=sample_kind)
    if is_count(centers):
        (centres,) = drawn_centres(data.values, centers, stream)
    else:
        centres = given_centres(centers, data)
    n, k = len(masses), len(centres)
    require_memory(24 * n * k, f"cmeans of {n:,} rows in {k:,} clusters", "Lower centers.")

    shares = np.empty((k, n))
    # R always shuffles the rows, but weighted means do not depend on their order.
    shuffled = online or dist == "manhattan"
    order = stream.positions(n) if shuffled else slice(None)
    problem = _Problem(data.values[order], masses[order], m, dist)
    if online:
        objectives = problem.online(centres, shares, rate_par, iter_max)
    else:
        objectives = problem.medians(centres, shares) if shuffled else problem.means(centres)
    objective, iterations = _iterate(objectives, iter_max, reltol, min(reltol, problem.spread()))
    if shuffled:
        shares[:, order] = shares.copy()
    else:
        problem.sweep(centres, shares)
    if not np.isfinite(objective):
        raise InputError("The dissimilarities overflow. Rescale x.")

    stopped = f"Converged at iteration {iterations}."
    if iterations == iter_max:
        stopped = f"Not converged: the objective was still changing at iter_max={iter_max}."
        warn(f"cmeans: {stopped} Raise iter_max.")
    if k > 1 and shares.max() * k < 1 + _COLLAPSED:
        warn(f"cmeans: the centres collapsed, and every membership is near 1/{k}. Lower m.")
    return CMeans(
        seed=stream.seed,
        iter=iterations,
        converged=iterations < iter_max,
        stopped=stopped,
        withinerror=objective,
        m=m,
        dist=dist,
        method=method,
        _data=data,
        _labels=shares.argmax(axis=0),
        _centres=centres,
        _shares=shares,
    )


def _iterate(
    objectives: Iterator[float], most: int, reltol: float, floor: float
) -> tuple[float, int]:
    """Update until the objective settles; `floor` stands in for it when it is near zero."""
    before = next(objectives)
    for iteration in range(most):
        after = next(objectives)
        if after == before or abs(before - after) < reltol * (before + floor):
            return after, iteration
        before = after
    return before, most


class _Problem:
    """The data of a fit. Each method yields the objective, moves `centres`, and yields again."""

    def __init__(self, x: Floats, weights: Floats, m: float, dist: str) -> None:
        self.x, self.columns, self.weights = x, transposed(x), weights
        self.m, self.manhattan = m, dist == "manhattan"
        self.blocks = blocks(len(x), _BLOCK)

    def sweep(self, centres: Floats, shares: Floats = _NOTHING, sums: Any = None) -> float:
        """The objective; fills `shares` and each block's `sums`, where given."""

        def sweep_block(block: int) -> float:
            return kernels.sweep(
                self.columns,
                *self.blocks[block],
                self.weights,
                centres,
                self.m,
                self.manhattan,
                _NOTHING if sums is None else sums[block],
                shares,
            )

        return sum(thread_map(sweep_block, range(len(self.blocks))))

    def spread(self) -> float:
        """The mean dissimilarity to the grand mean."""
        return self.sweep(np.einsum("ji,i->j", self.columns, self.weights)[None])

    def means(self, centres: Floats) -> Iterator[float]:
        while True:
            sums = np.zeros((len(self.blocks), len(centres), len(self.columns) + 1))
            yield self.sweep(centres, sums=sums)
            total = sums.sum(axis=0)
            np.divide(total[:, :-1], total[:, -1:], out=centres, where=total[:, -1:] > 0)

    def medians(self, centres: Floats, shares: Floats) -> Iterator[float]:
        ranked = self.columns.copy()
        orders = np.tile(np.arange(len(self.x), dtype=np.int64), (len(ranked), 1))
        each = thread_map if len(self.blocks) > 1 else lambda f, items: list(map(f, items))
        each(lambda j: kernels.shell_sort(ranked[j], orders[j]), range(len(ranked)))

        def move(cluster: int) -> None:
            pull = self.weights, shares[cluster], self.m
            kernels.move_to_medians(ranked, orders, *pull, centres[cluster])

        while True:
            yield self.sweep(centres, shares)
            each(move, range(len(centres)))

    def online(self, centres: Floats, shares: Floats, rate: float, most: int) -> Iterator[float]:
        yield self.sweep(centres)
        for iteration in range(1, most + 1):
            step = self.weights, centres, self.m, self.manhattan, rate * (1 - iteration / most)
            objective = 0.0
            for first, last in stretches(len(self.x), centres.size):
                objective = kernels.online_pass(self.x, first, last, *step, shares, objective)
            yield objective
