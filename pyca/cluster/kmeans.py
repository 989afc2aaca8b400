"""k-means with R's three algorithms, starts and ties."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from pyca.cluster import kmeans_kernels as kernels
from pyca.cluster.partition import Partition, drawn_centres, given_centres, is_count, observations
from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError, listed, warn
from pyca.core.inputs import transposed
from pyca.core.options import one_of, whole_number
from pyca.core.parallel import TERMS_AT_ONCE, blocks, stop_if_abandoned, stretches, thread_map
from pyca.core.random import RandomStream, SampleKind
from pyca.core.results import Section

CONVERGED, OUT_OF_ITERATIONS, OUT_OF_SWAPS = 0, 2, 4  # R's codes for ifault

_SWAP_PASSES = 50
_THREADS_FROM = 200_000  # rows x columns x clusters
_BLOCK = 16_384
_STARTS_AT_ONCE = 32
_NO_RIVALS = np.empty(0, np.int64)


class KMeans(Partition):
    """A k-means partition.

    Attributes
    ----------
    cluster, centers, size
        Each row's cluster (from 1), and each cluster's mean and number of rows.
    totss, withinss, tot_withinss, betweenss
        Sums of squares: in all, within each cluster, within all clusters, and between them.
    iter, ifault, converged, stopped
        R's iteration count and fault code (0 converged, 2 out of iterations, 4 out of quick
        transfers), and the same in plain words.
    algorithm, seed
        The algorithm that ran, and the seed of the starts (None for given centres).
    """

    algorithm: str
    ifault: int
    tot_withinss: float
    _withinss: Floats

    plots: ClassVar[Mapping[str, str]] = {
        "clusters": "partitions:clusters",
        "silhouette": "partitions:partition_silhouette",
    }
    guide: ClassVar[str] = (
        "Each row belongs to the cluster with the nearest mean. The larger the share of the sum "
        "of squares that lies between clusters, the tighter they are, but that share always rises "
        "with their number. The answer depends on the start: nstart tries several."
    )

    @cached_property
    def withinss(self) -> pd.Series:
        """The sum of squares within each cluster."""
        return pd.Series(self._withinss, self._clusters, name="withinss", copy=True)

    @cached_property
    def totss(self) -> float:
        """The sum of squares about the grand mean."""
        return float(np.square(self._data.values - self._data.values.mean(axis=0)).sum())

    @property
    def betweenss(self) -> float:
        """The sum of squares between clusters."""
        return self.totss - self.tot_withinss

    def predict(self, newdata: Any) -> pd.Series:
        """The cluster whose centre is nearest to each new row; columns are matched by name."""
        new = self._new_rows(newdata)
        labels = np.zeros(len(new.rows), np.int64)
        _assign(transposed(new.values), self._centres, labels)
        return pd.Series(labels + 1, new.rows, name="cluster")

    def fitted(self) -> pd.DataFrame:
        """Each row's centre."""
        return pd.DataFrame(self._centres[self._labels], self._data.rows, self._data.columns)

    def sections(self) -> Sequence[Section]:
        sizes = ", ".join(map(str, self.size))
        share = f"{100 * self.betweenss / self.totss:.1f}%" if self.totss else "undefined"
        start = "given centres" if self.seed is None else f"seed {self.seed}"
        return [
            f"K-means clustering with {len(self.size)} clusters of sizes {sizes}",
            f"{self.algorithm}, {start}. {self.stopped}",
            ("Cluster means", self.centers),
            ("Within-cluster sum of squares", self.withinss),
            f"between_SS / total_SS = {share}",
        ]


def kmeans(
    x: Any,
    centers: Any,
    *,
    iter_max: int = 10,
    nstart: int = 1,
    algorithm: Literal["Hartigan-Wong", "Lloyd", "Forgy", "MacQueen"] = "Hartigan-Wong",
    seed: int | None = None,
    sample_kind: SampleKind = "Rejection",
) -> KMeans:
    """Partition rows so that the sum of squares about the cluster means is small.

    Gives the labels, centres and iteration count of R's ``set.seed(seed); kmeans(x, centers)``.

    Parameters
    ----------
    x : table or Distances
        Numeric rows. As in R, distances are taken as a square table of data.
    centers : int or table
        The number of clusters, or their distinct starting centres.
    iter_max : int
        The most iterations for each start.
    nstart : int
        The number of random starts; the first with the least sum of squares is kept.
    algorithm : {"Hartigan-Wong", "Lloyd", "Forgy", "MacQueen"}
        "Forgy" is another name for "Lloyd". One cluster always uses "MacQueen".
    seed : int, optional
        R's seed for the starts. Without one, a seed is drawn and kept on the result.
    sample_kind : {"Rejection", "Rounding"}
        "Rounding" gives the starts of R before 3.6.0.

    Notes
    -----
    R warns about every start that stops early; pyca only about the one it keeps. `ifault` is 0
    where R leaves it NULL. R ignores `nstart` with given centres; pyca refuses it.

    References
    ----------
    Hartigan and Wong (1979), A k-means clustering algorithm. Applied Statistics 28, 100-108.

    Examples
    --------
    >>> import pyca
    >>> x = pyca.datasets.load("iris").iloc[:, :4]
    >>> fit = pyca.kmeans(x, 3, seed=1)
    >>> fit.size.tolist(), round(fit.tot_withinss, 4)
    ([62, 38, 50], 78.8514)
    """
    data = observations(x)
    iter_max, nstart = whole_number("iter_max", iter_max), whole_number("nstart", nstart)
    one_of("algorithm", algorithm, ("Hartigan-Wong", "Lloyd", "Forgy", "MacQueen"))
    stream = RandomStream(seed, sample_kind=sample_kind)
    if is_count(centers):
        starts = drawn_centres(data.values, centers, stream, nstart)
    elif nstart > 1:
        raise InputError("nstart needs random starts: give centers as a number, or drop nstart.")
    else:
        starts = [given_centres(centers, data)]
    if len(starts[0]) == 1:
        algorithm = "MacQueen"
    best = _best_run(data.values, starts, algorithm, iter_max)
    stopped = _why_stopped(best, iter_max)
    if best.fault != CONVERGED:
        warn(f"kmeans: {stopped}")
    if empty := _empty_clusters(best.sizes):
        warn(f"kmeans: cluster {empty} is empty and has no centre. Try another start.")
    return KMeans(
        seed=stream.seed if is_count(centers) else None,
        iter=best.iterations,
        converged=best.fault == CONVERGED,
        stopped=stopped,
        algorithm=algorithm,
        ifault=best.fault,
        tot_withinss=best.total,
        _data=data,
        _labels=best.labels,
        _centres=best.centres,
        _withinss=best.withinss,
    )


class _Run:
    """The clusters that one start leads to. `columns` is `x` transposed."""

    def __init__(self, x: Floats, columns: Floats, algorithm: str, most: int, centres: Floats):
        self.x, self.columns, self.centres = x, columns, centres
        self.labels = labels = np.full(len(x), -1, np.int64)
        self.sizes, self.withinss = np.zeros(len(centres)), np.zeros(len(centres))
        if algorithm == "Hartigan-Wong":
            self.iterations, self.fault = self._hartigan_wong(most)
            kernels.centre(x, labels, centres, self.sizes)
            kernels.add_squares_by_column(columns, labels, centres, self.withinss)
        else:
            iterate = self._macqueen if algorithm == "MacQueen" else self._lloyd
            self.iterations, self.fault = iterate(most)
            kernels.add_squares(x, labels, centres, self.withinss)
        # Summed in R's extended precision, so that equally good starts stay tied.
        self.total = float(np.add.accumulate(self.withinss, dtype=np.longdouble)[-1])

    def _lloyd(self, most: int) -> tuple[int, int]:
        for iteration in range(1, most + 1):
            stop_if_abandoned()
            if not _assign(self.columns, self.centres, self.labels):
                return iteration, CONVERGED
            kernels.centre(self.x, self.labels, self.centres, self.sizes)
        return most + 1, OUT_OF_ITERATIONS

    def _macqueen(self, most: int) -> tuple[int, int]:
        self._lloyd(1)
        for iteration in range(1, most + 1):
            moves = sum(
                kernels.macqueen_pass(self.x[a:b], self.centres, self.sizes, self.labels[a:b])
                for a, b in stretches(len(self.x), self.centres.size)
            )
            if not moves:
                return iteration, CONVERGED
        return most + 1, OUT_OF_ITERATIONS

    def _hartigan_wong(self, most: int) -> tuple[int, int]:
        n, k = len(self.x), len(self.centres)
        if k == n:
            raise InputError(
                f"Hartigan-Wong needs fewer clusters than the {n} rows. Lower centers."
            )
        rivals, fresh, bounds = np.empty(n, np.int64), np.full(k, n, np.int64), np.empty((n, 2))
        _assign(self.columns, self.centres, self.labels, rivals)
        kernels.centre(self.x, self.labels, self.centres, self.sizes)
        if empty := _empty_clusters(self.sizes):
            raise InputError(f"No row is nearest to starting centre {empty}. Choose other centers.")
        state, calm = (self.x, self.centres, self.sizes, self.labels, rivals, fresh), 0
        for iteration in range(1, most + 1):
            for first, last in stretches(n, self.centres.size):
                if (calm := kernels.optimal_transfers(*state, first, last, calm)) == n:
                    return iteration, CONVERGED
            travel, step, end, limit = np.zeros(k), 0, n, _SWAP_PASSES * n - 1
            while step < min(end, limit):
                stop_if_abandoned()
                pause = step + 1 + TERMS_AT_ONCE // self.x.shape[1]
                step, end = kernels.quick_transfers(*state, bounds, travel, step, end, limit, pause)
            if end > limit:
                return iteration, OUT_OF_SWAPS
            if k == 2:  # the rival is the only other cluster
                return iteration, CONVERGED
            calm = calm if end == n else 0
        return most + 1, OUT_OF_ITERATIONS


def _best_run(x: Floats, starts: list[Floats], algorithm: str, iter_max: int) -> _Run:
    run = partial(_Run, x, transposed(x), algorithm, iter_max)
    if x.size * len(starts[0]) < _THREADS_FROM:
        return min(map(run, starts), key=attrgetter("total"))
    batches = (thread_map(run, starts[a:b]) for a, b in blocks(len(starts), _STARTS_AT_ONCE))
    return min((done for batch in batches for done in batch), key=attrgetter("total"))


def _assign(columns: Floats, centres: Floats, labels: Ints, rivals: Ints = _NO_RIVALS) -> int:
    if len(labels) <= _BLOCK:
        return kernels.assign(columns, 0, len(labels), centres, labels, rivals)
    parts = blocks(len(labels), _BLOCK)
    return sum(thread_map(lambda b: kernels.assign(columns, *b, centres, labels, rivals), parts))


def _empty_clusters(sizes: Floats) -> str:
    return "" if np.count_nonzero(sizes) == len(sizes) else listed(np.flatnonzero(sizes == 0) + 1)


def _why_stopped(run: _Run, iter_max: int) -> str:
    if run.fault == OUT_OF_ITERATIONS:
        return f"Not converged: rows were still moving at iter_max={iter_max}. Raise iter_max."
    if run.fault == OUT_OF_SWAPS:
        return (
            f"Not converged: rows were still swapping clusters after {_SWAP_PASSES} passes, where "
            "R stops too. Continue with centers=fit.centers, or use another algorithm."
        )
    return f"Converged at iteration {run.iterations}."
