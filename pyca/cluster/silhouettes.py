"""Silhouette widths of any partition."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyca.cluster import distance_kernels as kernels
from pyca.cluster.distance import Distances
from pyca.cluster.mds import require_usable
from pyca.cluster.partition import Partition, observations, read_groups
from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError
from pyca.core.inputs import Factor
from pyca.core.parallel import blocks, thread_map
from pyca.core.results import Result, Section

_ROWS = 256


class Silhouette(Result):
    """How well each row sits in its cluster.

    Attributes
    ----------
    cluster, neighbor : Series
        Each row's cluster, and the other cluster that is nearest to it on average.
    sil_width : Series
        (b - a) / max(a, b), for the row's mean distances a to the rest of its cluster and b to
        its neighbour; 0 for a row alone in its cluster.
    avg_width : float
        The mean width.
    clus_avg_widths, clus_sizes : Series
        The mean width and the size of each cluster.
    """

    _rows: pd.Index
    _groups: Factor
    _neighbours: Ints
    _widths: Floats

    plots: ClassVar[Mapping[str, str]] = {"silhouette": "partitions:silhouette"}
    guide: ClassVar[str] = (
        "A width near 1 marks a row deep inside its cluster, near 0 a row between two clusters, "
        "and below 0 a row that is closer to another cluster. A mean above 0.5 suggests a clear "
        "structure, and one below 0.25 hardly any."
    )

    @cached_property
    def cluster(self) -> pd.Series:
        return pd.Series(self._groups.levels[self._groups.codes], self._rows, name="cluster")

    @cached_property
    def neighbor(self) -> pd.Series:
        return pd.Series(self._groups.levels[self._neighbours], self._rows, name="neighbor")

    @cached_property
    def sil_width(self) -> pd.Series:
        return pd.Series(self._widths, self._rows, name="sil_width", copy=True)

    @property
    def avg_width(self) -> float:
        return float(self._widths.mean())

    @cached_property
    def clus_sizes(self) -> pd.Series:
        levels = self._groups.levels.rename("cluster")
        return pd.Series(np.bincount(self._groups.codes), levels, name="size")

    @cached_property
    def clus_avg_widths(self) -> pd.Series:
        return (np.bincount(self._groups.codes, self._widths) / self.clus_sizes).rename("width")

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "rows": pd.concat([self.cluster, self.neighbor, self.sil_width], axis=1),
            "clusters": pd.concat([self.clus_sizes, self.clus_avg_widths], axis=1),
        }

    def sections(self) -> Sequence[Section]:
        return [
            f"Silhouette of {len(self._rows):,} rows in {len(self.clus_sizes)} clusters",
            ("Cluster sizes and mean widths", self.tables()["clusters"]),
            f"Mean width {self.avg_width:.4f}; negative for {(self._widths < 0).sum():,} rows",
        ]


def silhouette(x: Any, dist: Any = None) -> Silhouette:
    """Silhouette widths of a partition; R's ``cluster::silhouette``.

    Parameters
    ----------
    x : vector or fit
        Each row's cluster, as from `cutree`; or a result of `kmeans`, `cmeans` or `mclust`.
    dist : Distances or table
        The distances between the rows; or the rows themselves, for Euclidean distances that are
        never stored. A fit of `kmeans` or `cmeans` defaults to its own data.

    Notes
    -----
    R returns NA for one cluster, or as many clusters as rows; pyca raises an error.

    References
    ----------
    Rousseeuw (1987), Silhouettes. Journal of Computational and Applied Mathematics 20, 53-65.

    Examples
    --------
    >>> import pyca
    >>> fit = pyca.kmeans(pyca.datasets.load("iris").iloc[:, :4], 3, seed=1)
    >>> round(pyca.silhouette(fit).avg_width, 4)
    0.5528
    """
    add_up: Callable[[Floats, Ints, int, Floats], None]
    if isinstance(dist, Distances):
        require_usable(dist, "dist")
        rows, source, add_up = dist.labels, dist.values, kernels.sums_from_distances
    else:
        data = x._data if dist is None and isinstance(x, Partition) else _observations(dist)
        rows, source, add_up = data.rows, data.values.T, kernels.sums_from_observations
    source = np.require(source, np.float64, ["C", "W"])
    if isinstance(x, Result):
        x = getattr(x, "classification", getattr(x, "cluster", x))
    groups = read_groups(x, rows, "x")
    labels, sizes = groups.codes, np.bincount(groups.codes)
    if not 1 < len(sizes) < len(rows):
        raise InputError(
            f"A silhouette needs from 2 to {len(rows) - 1} clusters; x has {len(sizes)}."
        )

    def widths(block: tuple[int, int]) -> tuple[Ints, Floats]:
        own = labels[slice(*block)]
        sums, each = np.zeros((len(sizes), len(own))), np.arange(len(own))
        add_up(source, labels, block[0], sums)
        within = sums[own, each] / np.maximum(sizes[own] - 1, 1)
        sums /= sizes[:, None]
        sums[own, each] = np.inf
        neighbours, between = sums.argmin(axis=0), sums.min(axis=0)
        defined = (sizes[own] > 1) & (within != between)
        larger = np.maximum(within, between)
        return neighbours, np.divide(between - within, larger, np.zeros(len(own)), where=defined)

    parts = zip(*thread_map(widths, blocks(len(rows), _ROWS)), strict=True)
    neighbours, width = map(np.concatenate, parts)
    return Silhouette(_rows=rows, _groups=groups, _neighbours=neighbours, _widths=width)


def _observations(dist: Any) -> Any:
    if dist is None:
        raise InputError("dist is missing: give the distances between the rows, or the rows.")
    data = observations(dist, "dist")
    values = data.values
    if len(values) == len(values.T) and not values.diagonal().any() and (values == values.T).all():
        raise InputError("dist looks like a square table of distances. Pass pyca.as_dist(dist).")
    return data
