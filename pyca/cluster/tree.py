"""A tree of merges, and what is read from it: groups and cophenetic distances."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyca.cluster.distance import Distances, empty_condensed
from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError
from pyca.core.inputs import counted_from_one
from pyca.core.options import real_number, whole_number
from pyca.core.parallel import blocks, thread_map
from pyca.core.results import Result, Section

_SHOWN_CUTS = 8


class ClusterTree(Result):
    """The result of `hclust`.

    Attributes
    ----------
    merge : ndarray
        A row for each step, in R's coding: -i is observation i, and j is the cluster made at step
        j, both counted from 1.
    height : ndarray
        The distance at which each merge is made.
    order : ndarray
        The positions of the observations from left to right in the dendrogram. They count from 0,
        so that ``labels[order]`` works: R's order is ``order + 1``.
    labels : Index
    method, dist_method : str
    """

    merge: Ints
    height: Floats
    order: Ints
    labels: pd.Index
    method: str
    dist_method: str | None

    plots: ClassVar = {"dendrogram": "trees:dendrogram", "heights": "trees:heights"}
    guide: ClassVar = (
        "Each join of the dendrogram merges two groups, at a height that shows how unlike they "
        "are. A long stretch with no join suggests a place to cut. The order from left to right "
        "means nothing beyond the joins."
    )

    def to_scipy(self) -> Floats:
        """The linkage matrix that ``scipy.cluster.hierarchy`` takes."""
        n = len(self.labels)
        children = np.where(self.merge < 0, -self.merge - 1, self.merge + n - 1)
        sizes = [1] * n
        for left, right in children.tolist():
            sizes.append(sizes[left] + sizes[right])
        return np.column_stack([children, self.height, sizes[n:]])

    def tables(self) -> dict[str, pd.DataFrame]:
        columns = {
            "left": self.merge[:, 0],
            "right": self.merge[:, 1],
            "height": self.height,
            "size": self.to_scipy()[:, 3].astype(int),
        }
        cuts = cutree(self, k=range(2, min(len(self.labels), _SHOWN_CUTS) + 1))
        return {
            "merges": pd.DataFrame(columns, counted_from_one(len(self.height), "step")),
            "groups": pd.DataFrame(cuts).add_prefix("k="),
        }

    def sections(self) -> Sequence[Section]:
        counts = pd.RangeIndex(2, min(len(self.labels), _SHOWN_CUTS) + 1, name="groups")
        sizes = [" ".join(map(str, np.bincount(cutree(self, k))[1:])) for k in counts]
        cuts = pd.DataFrame({"merged at": self.height[::-1][: len(counts)], "sizes": sizes}, counts)
        return [
            f"Hierarchical clustering of {len(self.labels):,} rows",
            f"Linkage: {self.method}. Distance: {self.dist_method or 'given'}.",
            ("The last merges", cuts),
        ]


def cutree(
    tree: ClusterTree,
    k: int | Sequence[int] | None = None,
    *,
    h: float | Sequence[float] | None = None,
) -> pd.Series | pd.DataFrame:
    """Cut a tree into groups, numbered from 1 in order of first appearance, as R's ``cutree``.

    Parameters
    ----------
    tree : ClusterTree
    k : int or sequence of int
        The number of groups; there are exactly that many, even among tied heights.
    h : float or sequence of float
        The height to cut at, instead. Merges at exactly `h` are made.

    Returns
    -------
    Series, or a DataFrame with a column for each cut if a sequence was given.

    Examples
    --------
    >>> import pyca
    >>> pyca.cutree(pyca.hclust([1, 2, 6, 7, 20]), h=1).tolist()
    [1, 1, 2, 2, 3]
    """
    joins, place = _layout(tree)
    if (k is None) == (h is None):
        raise InputError("Give either k, the number of groups, or h, the height to cut at.")
    n, cuts = len(place), np.asarray(h if k is None else k, dtype=object)
    if k is not None:
        merges = [n - whole_number("k", cut, 1, n) for cut in cuts.flat]
    elif (np.diff(tree.height) < 0).any():
        raise InputError(f"The heights of this {tree.method} tree fall at some steps; cut it by k.")
    else:
        merges = [int((tree.height <= real_number("h", cut)).sum()) for cut in cuts.flat]
    if not merges:
        raise InputError("No cut was given: the sequence is empty.")
    groups = [pd.factorize(np.append(0, np.cumsum(joins >= m))[place])[0] + 1 for m in merges]
    if cuts.ndim == 0:
        return pd.Series(groups[0], tree.labels, name="cluster", copy=False)
    return pd.DataFrame(np.column_stack(groups), tree.labels, cuts.tolist())


def cophenetic(tree: ClusterTree) -> Distances:
    """The height at which each two rows first share a cluster, as R's ``cophenetic``.

    Parameters
    ----------
    tree : ClusterTree

    Examples
    --------
    >>> import pyca
    >>> pyca.cophenetic(pyca.hclust([1, 4, 5])).values.tolist()
    [4.0, 4.0, 1.0]
    """
    from pyca.cluster.tree_kernels import fill_cophenetic

    joins, place = _layout(tree)
    out = empty_condensed(len(place), "Use cutree, which needs no matrix.")
    tasks = blocks(len(place) - 1, max(1, 2_000_000 // len(place)))
    thread_map(lambda rows: fill_cophenetic(joins, place, tree.height, *rows, out), tasks)
    out.flags.writeable = False
    return Distances(values=out, labels=tree.labels, method="cophenetic")


def _layout(tree: Any) -> tuple[Ints, Ints]:
    """The step that joins each two neighbouring leaves, and each observation's place among them."""
    from pyca.cluster.tree_kernels import joining_steps

    if not isinstance(tree, ClusterTree):
        raise InputError(f"tree must be the result of pyca.hclust; got {type(tree).__name__}.")
    place = np.empty_like(tree.order)
    place[tree.order] = np.arange(len(place))
    return joining_steps(tree.merge), place
