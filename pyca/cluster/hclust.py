"""Hierarchical clustering with R's merges, ties included."""

from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from pyca.cluster.distance import (
    Distances,
    condensed,
    empty_condensed,
    row_offset,
    size_of_condensed,
)
from pyca.cluster.tree import ClusterTree
from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError, listed, quoted
from pyca.core.inputs import Matrix, numeric_matrix, row_weights
from pyca.core.memory import require_memory
from pyca.core.options import one_of
from pyca.core.parallel import blocks, thread_map

Linkage: TypeAlias = Literal[
    "ward.D", "single", "complete", "average", "mcquitty", "median", "centroid", "ward.D2"
]
LINKAGES = get_args(Linkage)

CENTROIDS_ABOVE = 1000
R_LARGEST = 65_536


def hclust(
    d: Any, method: Linkage = "complete", *, members: Any = None, exact_ties: bool = True
) -> ClusterTree:
    """Agglomerative clustering with the merges, heights and order of R's ``hclust``.

    Parameters
    ----------
    d : Distances or table
        The result of `dist` or `as_dist`, or observations, which get Euclidean distances.
    method : str
        The linkage. "ward.D2" is Ward's criterion; the others are "complete", "single", "average"
        and "mcquitty", and "ward.D", "median" and "centroid", which expect squared distances.
    members : vector, optional
        The size of each starting cluster, when `d` holds distances between clusters.
    exact_ties : bool
        Break ties as R does, even where that needs the whole distance matrix. With False, Ward's
        method on observations always runs in linear memory.

    Notes
    -----
    Ward's method on more than 1,000 complete observations works from centroids, in linear memory,
    and then heights equal R's to rounding rather than bit for bit. If any choice is within
    rounding of a tie it starts again on the matrix, up to R's own limit of 65,536 rows.

    References
    ----------
    Murtagh and Legendre (2014), Ward's hierarchical agglomerative clustering method. Journal of
    Classification 31, 274-295.

    Examples
    --------
    >>> import pyca
    >>> tree = pyca.hclust(pyca.dist([5, 0, 0, 5, 2, 3]), "ward.D2")
    >>> pyca.cutree(tree, k=2).tolist()
    [1, 2, 2, 1, 1, 1]
    """
    from pyca.cluster.tree_kernels import code_merges

    one_of("method", method, LINKAGES)
    if isinstance(d, Distances):
        labels, metric, sizes = d.labels, d.method, _sizes(members, d.labels)
        pairs, height = _stored_merges(_copy(d), labels, method, sizes)
    else:
        points = _observations(d)
        labels, metric, sizes = points.rows, "euclidean", _sizes(members, points.rows)
        by_centroids = method == "ward.D2" and members is None
        found = _centroid_merges(points.values, exact_ties) if by_centroids else None
        pairs, height = found or _stored_merges(condensed(points.values), labels, method, sizes)
    merge, order = code_merges(pairs)
    return ClusterTree(
        merge=merge, height=height, order=order, labels=labels, method=method, dist_method=metric
    )


def _observations(d: Any) -> Matrix:
    points = numeric_matrix(d, "d", allow_missing=True, min_rows=2)
    x, form = points.values, None
    if len(x) == x.shape[1] and (np.abs(np.diag(x)) <= 1e-12 * np.abs(x).max()).all():
        form = "a square distance matrix" if x.any() and np.allclose(x, x.T, atol=0) else None
    elif isinstance(d, np.ndarray) and d.ndim == 1 and d.dtype == float and (d >= 0).all():
        form = "a condensed distance vector" if size_of_condensed(len(d)) else None
    if form:
        raise InputError(
            f"d looks like {form}. Pass pyca.as_dist(d) if it is, or pyca.dist(d) if it holds "
            "observations."
        )
    return points


def _sizes(members: Any, labels: pd.Index) -> Floats:
    sizes = row_weights(members, labels, "members")
    if len(faulty := labels[(sizes == 0) | (sizes > 1e50)] if members is not None else ()):
        raise InputError(f"members must be above 0 and at most 1e50; see row {listed(faulty)}.")
    return sizes


def _copy(d: Distances) -> Floats:
    matrix = empty_condensed(d.size)
    parts = [slice(*block) for block in blocks(len(matrix), 1 << 21)]
    thread_map(lambda part: np.copyto(matrix[part], d.values[part]), parts)
    return matrix


def _centroid_merges(points: Floats, exact_ties: bool) -> tuple[Ints, Floats] | None:
    n = len(points)
    if n <= CENTROIDS_ABOVE or not 1e-100 < np.abs(points).max() < 1e100:
        return None
    from pyca.cluster.ward import ward_merges

    found = ward_merges(points, stop_at_ties=exact_ties and n <= R_LARGEST)
    if found is None:
        job = f"Breaking the ties among these {n:,} rows as R does"
        require_memory(4 * n * n, job, "With exact_ties=False no matrix is needed.")
    return found


def _stored_merges(
    matrix: Floats, labels: pd.Index, method: Linkage, sizes: Floats
) -> tuple[Ints, Floats]:
    """Agglomerate, overwriting `matrix` and `sizes`."""
    from pyca.cluster.linkage_kernels import LARGEST, WARD, first_neighbours, merge_steps

    n, square = len(labels), method == "ward.D2"
    neighbour, nearest = np.full(n, -1), np.full(n, np.inf)
    tasks = blocks(n - 1, max(1, 2_000_000 // n))
    if not all(
        thread_map(lambda b: first_neighbours(matrix, square, *b, neighbour, nearest), tasks)
    ):
        row = int(np.argmax(neighbour < 0))
        later = matrix[row_offset(row, n) + row + 1 :][: n - row - 1]
        at = int(np.argmax(~(np.abs(later) <= LARGEST ** (1 + square))))
        fault = (
            "is missing, as it is for rows with no column to compare. Drop or complete one of them."
            if np.isnan(later[at])
            else f"is above {LARGEST:g}. Rescale the data."
        )
        pair = f"{quoted(labels[row])} and {quoted(labels[row + 1 + at])}"
        raise InputError(f"The distance between rows {pair} {fault}")
    state = sizes, neighbour, nearest, np.zeros(n, bool), np.zeros(n)
    pairs, height = np.empty((n - 1, 2), np.int64), np.empty(n - 1)
    for start, stop in tasks:  # Ctrl-C is seen between these
        merge_steps(
            matrix, WARD if square else LINKAGES.index(method), start, stop, *state, pairs, height
        )
    return pairs, np.sqrt(height) if square else height
