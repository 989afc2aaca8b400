"""Model-based hierarchical clustering, which gives EM its starting partitions."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError
from pyca.core.inputs import counted_from_one, numeric_matrix
from pyca.core.memory import require_memory
from pyca.core.options import one_of, whole_number
from pyca.core.results import Result, Section
from pyca.mixture.inputs import within_range

Criterion: TypeAlias = Literal["VVV", "VII", "EII"]
Transform: TypeAlias = Literal["VARS", "STD", "SPH", "PCS", "PCR", "SVD"]

_EPS = float(np.finfo(float).eps)
_WORK_BETWEEN_INTERRUPTS = 10**8


class Agglomeration(Result):
    """The merges of `hc`.

    Attributes
    ----------
    pairs : DataFrame
        One row a merge: the two clusters, each named by its first row, counted from 1. This is
        R's matrix, transposed.
    model_name, use : str
        The criterion, and the transform of the data.
    """

    pairs: pd.DataFrame
    model_name: str
    use: str
    _rows: pd.Index

    guide = (
        "Each merge joins the two clusters that cost the least classification likelihood. "
        "A cluster is named by its first row, counted from 1."
    )

    def hclass(self, G: int) -> pd.Series:
        """Each row's cluster when there are `G`, numbered by first appearance: R's ``hclass``."""
        groups = whole_number("G", G, 1, len(self._rows))
        return pd.Series(cut(self.pairs.to_numpy() - 1, groups) + 1, self._rows, name="cluster")

    def sections(self) -> Sequence[Section]:
        return [
            "Model-based agglomerative hierarchical clustering",
            f"Model {self.model_name}, transform {self.use}, {len(self._rows):,} rows",
            ("Last merges", self.pairs.tail(9)),
        ]


def hc(data: Any, *, model_name: Criterion = "VVV", use: Transform = "VARS") -> Agglomeration:
    """Merge rows by Gaussian classification likelihood, as R's ``mclust::hc``.

    Pass the result to `mclust` as `hc_pairs`. Time grows with the square of the rows, and memory
    linearly. Where two merges tie to within rounding, R's choice depends on its BLAS.

    Parameters
    ----------
    data : table
        Complete numeric observations, one a row.
    model_name : {"VVV", "VII", "EII"}
        Clusters are ellipsoids, spheres of any size, or equal spheres (Ward's criterion).
    use : {"VARS", "STD", "SPH", "PCS", "PCR", "SVD"}
        Merge on the variables, or on them standardised, sphered, turned to the principal axes
        of their covariances or correlations, or scaled as `mclust` does by default.

    References
    ----------
    Fraley (1998), Algorithms for model-based Gaussian hierarchical clustering. SIAM Journal on
    Scientific Computing 20, 270-281.

    Examples
    --------
    >>> import pyca
    >>> tree = pyca.hc(pyca.datasets.load("iris").iloc[:, :4], use="SVD")
    >>> tree.hclass(2).value_counts().tolist()
    [101, 49]
    """
    one_of("model_name", model_name, get_args(Criterion))
    one_of("use", use, get_args(Transform))
    matrix = within_range(numeric_matrix(data, "data", min_rows=2), "data")
    if use not in ("VARS", "PCS") and not np.ptp(matrix.values, axis=0).any():
        raise InputError(f"Every row of data is the same, so use={use!r} cannot scale them.")
    pairs = agglomerate(matrix.values, model_name, use)
    merges = pd.DataFrame(pairs + 1, counted_from_one(len(pairs), "merge"), ["first", "second"])
    return Agglomeration(pairs=merges, model_name=model_name, use=use, _rows=matrix.rows)


def agglomerate(values: Floats, model_name: Criterion, use: Transform) -> Ints:
    """The pairs of clusters merged, each named by the position of its first row."""
    from pyca.mixture import merging

    points = _transformed(values, use)
    n, d = points.shape
    alpha = 0.0 if model_name == "EII" else max(float(points.var(axis=0).mean()), _EPS)
    numbers = np.zeros((merging.MEAN + d, n))
    numbers[merging.SIZE], numbers[merging.COST], numbers[merging.MEAN :] = 1, -np.inf, points.T
    numbers[merging.TERM] = np.log(alpha or 1)
    links = np.array([np.arange(n), np.arange(n), np.full(n, merging.UNKNOWN)])
    shape = (n, d, d) if model_name == "VVV" and n > d else (0, 0, d)
    require_memory(
        8 * shape[0] * d * d, f"Merging {n:,} rows of {d:,} columns", "Use fewer columns."
    )
    roots, pairs, done = np.zeros(shape), np.empty((n - 1, 2), np.int64), 0
    searches = 1 + _WORK_BETWEEN_INTERRUPTS // (n * (d + 10) + shape[1] ** 3)
    while done < n - 1:
        done = merging.merge_some(numbers, links, roots, alpha, pairs, done, searches)
    return pairs


def cut(pairs: Ints, groups: int) -> Ints:
    """Codes from 0, by first appearance, after all but the last ``groups - 1`` merges."""
    parent = np.arange(len(pairs) + 1)
    made = pairs[: len(parent) - groups]
    parent[made[:, 1]] = made[:, 0]
    while not np.array_equal(above := parent[parent], parent):
        parent = above
    return np.unique(parent, return_inverse=True)[1]


def _transformed(values: Floats, use: Transform) -> Floats:
    varies = np.ptp(values, axis=0) > 0
    if use == "VARS" or not varies.any():
        return values
    # Extended precision, as in R: the last bit can decide between merges that tie.
    x: Floats = values - values.mean(axis=0, dtype=np.longdouble).astype(float)
    if use in ("STD", "PCR", "SVD"):
        x = x[:, varies]
        x /= np.sqrt((x * x).sum(axis=0, dtype=np.longdouble).astype(float) / (len(x) - 1))
    if use == "STD":
        return x
    _, singular, axes = np.linalg.svd(x, full_matrices=False)
    real = singular > singular[0] * max(x.shape) * _EPS
    divisors = {"SVD": np.sqrt(singular), "SPH": singular / np.sqrt(len(x))}.get(use, 1.0)
    return np.asarray(x @ axes.T * np.divide(1, divisors, out=np.zeros(len(real)), where=real))
