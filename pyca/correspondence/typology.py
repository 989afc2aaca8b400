"""Clusters of respondents or rows, found on the principal axes and described by the data."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from pyca.cluster.kmeans import kmeans
from pyca.cluster.tree import ClusterTree, cutree
from pyca.cluster.tree_kernels import code_merges
from pyca.cluster.ward import ward_merges
from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError, listed
from pyca.core.inputs import Factor, Matrix, counted_from_one
from pyca.core.options import one_of, real_number, whole_number
from pyca.core.results import Result, Section
from pyca.correspondence.ca import SimpleCorrespondence
from pyca.correspondence.multiple import MultipleCorrespondence
from pyca.correspondence.points import Points, by_axis
from pyca.correspondence.result import Correspondence
from pyca.correspondence.typology_description import (
    GroupDescription,
    by_answers,
    by_counts,
    by_numbers,
)

MOST_CLUSTERS = 10
_SAME_PLACE = 1e-20  # a share of the inertia that is rounding error


class Typology(Result):
    """Clusters on the axes of a correspondence analysis, numbered along its first axis.

    Attributes
    ----------
    nb_clust : int
    cluster : Series
        Each point's cluster.
    size, mass : Series
        Each cluster's number of points, and its share of their mass.
    centers : DataFrame
        The plain mean of each cluster's principal coordinates.
    between : float
        The share of the inertia on the kept axes that lies between clusters.
    inertia_gain : Series
        The inertia that the tree gains by each further cluster.
    tree : ClusterTree
        Ward's tree, with the inertia of each merge as its height.
    description, axes : GroupDescription
        The clusters by the categories (or the other side of the table), and by the axes.
    paragons, specific : DataFrame
        Each cluster's points that are nearest to its centre, and furthest from any other centre.
    """

    tree: ClusterTree
    _fit: Correspondence
    _side: str
    _labels: Ints
    _proba: float
    _nb_par: int

    plots: ClassVar[Mapping[str, str]] = {
        "map": "typology:draw_map",
        "description": "typology:draw_typology_description",
        "dendrogram": "typology:draw_dendrogram",
    }
    guide: ClassVar[str] = (
        "Each cluster gathers points that lie close together on the kept axes. Name a cluster "
        "from its over-represented categories, those with the largest test values, and picture it "
        "by its paragons. The same data made the clusters, so those values rank but test nothing."
    )

    @property
    def nb_clust(self) -> int:
        return int(self._labels.max()) + 1

    @cached_property
    def cluster(self) -> pd.Series:
        return pd.Series(self._labels + 1, self._points._labels, name="cluster")

    @cached_property
    def size(self) -> pd.Series:
        return pd.Series(np.bincount(self._labels), self._groups.levels, name="size")

    @cached_property
    def mass(self) -> pd.Series:
        mass = np.bincount(self._labels, self._points._mass)
        return pd.Series(mass / mass.sum(), self._groups.levels, name="mass")

    @cached_property
    def centers(self) -> pd.DataFrame:
        return by_axis(_means(self._points._principal, self._labels), self._groups.levels)

    @cached_property
    def between(self) -> float:
        x, mass = self._points._principal, self._points._mass
        within = mass @ np.square(x - _means(x, self._labels, mass)[self._labels]).sum(axis=1)
        return float(1 - within / (mass.sum() * self.tree.height.sum()))

    @cached_property
    def inertia_gain(self) -> pd.Series:
        clusters = pd.RangeIndex(2, len(self._labels) + 1, name="clusters")
        return pd.Series(self.tree.height[::-1], clusters, name="inertia_gain", copy=True)

    @cached_property
    def description(self) -> GroupDescription:
        fit = self._fit
        if isinstance(fit, MultipleCorrespondence):
            answers = fit._kept_answers("A typology")
            return GroupDescription(**by_answers(answers, self._groups, self._proba))
        assert isinstance(fit, SimpleCorrespondence)
        table = fit._table.part(fit._row_subset, fit._column_subset)
        table = table if self._side == "rows" else table.transposed()
        counts = np.array([(self._labels == at) @ table.counts for at in range(self.nb_clust)])
        margins = counts.sum(axis=1), self._groups.levels, table.columns
        return GroupDescription(categories=by_counts(counts, *margins, self._proba, mid_p=False))

    @cached_property
    def axes(self) -> GroupDescription:
        points, cases = self._points, getattr(self._fit, "n")  # noqa: B009
        data = Matrix(points._principal, points._labels, self.centers.columns)
        return GroupDescription(**by_numbers(data, cases * points._mass, self._groups, self._proba))

    @cached_property
    def paragons(self) -> pd.DataFrame:
        return self._ranked(self._distances[np.arange(len(self._labels)), self._labels], 1)

    @cached_property
    def specific(self) -> pd.DataFrame:
        others = self._labels[:, None] != np.arange(self.nb_clust)
        return self._ranked(self._distances.min(axis=1, initial=np.inf, where=others), -1)

    def tables(self) -> dict[str, pd.DataFrame]:
        return super().tables() | self.description.tables()

    def sections(self) -> Sequence[Section]:
        overview = pd.concat([self.size, self.mass, self.centers.add_prefix("axis ")], axis=1)
        return [
            f"Typology of {len(self._labels):,} points in {self.nb_clust} clusters",
            f"{self.between:.1%} of the inertia on the kept axes lies between clusters.",
            ("Clusters", overview),
            *self.description._parts("Cluster"),
        ]

    @property
    def _points(self) -> Points:
        return self._fit.rows if self._side == "rows" else self._fit.columns

    @property
    def _groups(self) -> Factor:
        return Factor(self._labels, counted_from_one(self.nb_clust, "cluster"))

    @cached_property
    def _distances(self) -> Floats:
        from scipy.spatial.distance import cdist

        return np.asarray(cdist(self._points._principal, self.centers))

    def _ranked(self, distances: Floats, direction: int) -> pd.DataFrame:
        order = np.lexsort((direction * distances, self._labels))
        ranks = np.arange(len(order)) - self._labels[order].searchsorted(self._labels[order])
        kept = order[ranks < self._nb_par]
        table = {"cluster": self._labels[kept] + 1, "distance": distances[kept]}
        return pd.DataFrame(table, self._points._labels[kept])


def typology(
    fit: Correspondence,
    nb_clust: int | None = None,
    *,
    consol: bool = True,
    iter_max: int = 10,
    min: int = 3,
    max: int | None = None,
    nb_par: int = 5,
    proba: float = 0.05,
    points: Literal["rows", "columns"] = "rows",
) -> Typology:
    """Cluster the points of a `corresp` or `mca` fit; R's ``FactoMineR::HCPC``.

    Ward's method runs on all the kept axes, with each point weighted by its mass. FactoMineR keeps
    five axes by default, so fit with ``nf=5`` for its clusters.

    Parameters
    ----------
    fit : Correspondence
    nb_clust : int, optional
        The number of clusters. By default, the one that most reduces the inertia within clusters
        relative to one cluster fewer.
    consol : bool
        Refine the cut by k-means. As in R, that step counts every point once, whatever its mass.
    iter_max : int
        The most iterations of that k-means.
    min, max : int
        The range for the default number; `max` defaults to half the points, and at most 10.
    nb_par : int
        The paragons and specific points to list for each cluster.
    proba : float
        The largest p-value to list in the descriptions.
    points : {"rows", "columns"}
        The side of a table to cluster. An MCA clusters its respondents.

    Notes
    -----
    With unequal masses, HCPC describes the clusters by the axes with its weights out of order;
    pyca keeps each point's own.

    References
    ----------
    Husson, Lê and Pagès (2017), Exploratory Multivariate Analysis by Example Using R.

    Examples
    --------
    >>> import pyca
    >>> types = pyca.mca(pyca.datasets.load("survey29")).typology()
    >>> types.description.categories.loc[1].index[0]
    'adventure:1'
    """
    if isinstance(fit, MultipleCorrespondence):
        fit._kept_answers("A typology")
    elif not isinstance(fit, SimpleCorrespondence):
        raise InputError(f"fit must be a result of corresp or mca; got {type(fit).__name__}.")
    one_of("points", points, ("rows", "columns")[: 1 + isinstance(fit, SimpleCorrespondence)])
    proba, nb_par = real_number("proba", proba, 0, 1), whole_number("nb_par", nb_par)
    fit._position(1)
    cloud = fit.rows if points == "rows" else fit.columns
    if not cloud._mass.all():
        weightless = listed(cloud._labels[cloud._mass == 0])
        raise InputError(f"Respondent {weightless} has weight zero. Drop such rows and fit again.")
    tree, x = _ward(cloud), cloud._principal
    within = np.append(tree.height.cumsum()[::-1], 0)
    most = int(np.clip(np.argmax(within < _SAME_PLACE * within[0]) + 1, 1, len(x) - 1))
    if most < 2:
        raise InputError(f"A typology needs at least 3 points, in 2 places; there are {len(x)}.")
    if nb_clust is None:
        nb_clust = _best_cut(within, most, whole_number("min", min, 2), max)
    labels = cutree(tree, whole_number("nb_clust", nb_clust, 2, most)).to_numpy() - 1
    if consol:
        labels = _consolidated(x, labels, whole_number("iter_max", iter_max))
    numbers = _means(x, labels)[:, 0].argsort(kind="stable").argsort()
    return Typology(
        tree=tree, _fit=fit, _side=points, _labels=numbers[labels], _proba=proba, _nb_par=nb_par
    )


def _ward(cloud: Points) -> ClusterTree:
    weights = cloud._mass / cloud._mass.mean()
    found = ward_merges(cloud._principal, stop_at_ties=False, weights=weights)
    assert found is not None
    merge, order = code_merges(found[0])
    return ClusterTree(
        merge=merge,
        height=found[1] ** 2 / (2 * len(weights)),
        order=order,
        labels=cloud._labels,
        method="Ward's inertia",
        dist_method="euclidean",
    )


def _best_cut(within: Floats, most: int, low: int, high: int | None) -> int:
    """`within` is the inertia within 1, 2, ... clusters, of which there can be `most`."""
    default = max(low, min(MOST_CLUSTERS, round(len(within) / 2)))
    high = min(most, default if high is None else whole_number("max", high, low))
    counts = np.arange(min(low, high), high + 1)
    return int(counts[np.argmin(within[counts - 1] / within[counts - 2])])


def _consolidated(x: Floats, labels: Ints, iter_max: int) -> Ints:
    """K-means depends on the order of the rows, which R takes along the first axis."""
    order = x[:, 0].argsort(kind="stable")
    centres = _means(x[order], pd.factorize(labels[order])[0])
    try:
        return kmeans(x[order], centres, iter_max=iter_max)._labels[order.argsort()]
    except InputError:
        raise InputError("K-means would empty one of the clusters. Pass consol=False.") from None


def _means(x: Floats, labels: Ints, weights: Floats | None = None) -> Floats:
    weights = np.ones(len(x)) if weights is None else weights
    sums = np.transpose([np.bincount(labels, weights * column) for column in x.T])
    return np.asarray(sums / np.bincount(labels, weights)[:, None])
