"""What k-means and c-means share: their data, their starting centres and their results' base."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyca.cluster.distance import Distances
from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError, listed
from pyca.core.inputs import (
    Factor,
    Matrix,
    as_frame,
    counted_from_one,
    factor,
    new_rows,
    numeric_matrix,
)
from pyca.core.options import whole_number
from pyca.core.random import RandomStream
from pyca.core.results import Result

_LARGEST = 1e140  # sums of squares of larger numbers could overflow
_SILHOUETTE_ROWS = 100_000


class Partition(Result):
    """Rows in clusters around centres."""

    seed: int | None
    iter: int
    converged: bool
    stopped: str
    _data: Matrix
    _labels: Ints
    _centres: Floats

    @cached_property
    def cluster(self) -> pd.Series:
        """The cluster of each row, from 1."""
        return pd.Series(self._labels + 1, self._data.rows, name="cluster")

    @cached_property
    def centers(self) -> pd.DataFrame:
        """The centre of each cluster."""
        return pd.DataFrame(self._centres, self._clusters, self._data.columns, copy=True)

    @cached_property
    def size(self) -> pd.Series:
        """The number of rows in each cluster."""
        counts = np.bincount(self._labels, minlength=len(self._centres))
        return pd.Series(counts, self._clusters, name="size")

    @property
    def _clusters(self) -> pd.Index:
        return counted_from_one(len(self._centres), "cluster")

    def _slow_plots(self) -> Mapping[str, str]:
        slow = len(self._labels) > _SILHOUETTE_ROWS
        return {"silhouette": "Its time grows with the square of the rows."} if slow else {}

    def _new_rows(self, newdata: Any) -> Matrix:
        return observations(new_rows(newdata, self._data.columns), "newdata")


def observations(x: Any, name: str = "x") -> Matrix:
    """A private copy of the rows to cluster. As in R, distances count as a square table of data."""
    matrix = numeric_matrix(x.to_frame() if isinstance(x, Distances) else x, name)
    if max(matrix.values.max(), -matrix.values.min()) > _LARGEST:
        place = matrix.place(np.abs(matrix.values) > _LARGEST)
        raise InputError(f"{name} is too large to square at {place}. Rescale the data.")
    return matrix._replace(values=matrix.values.copy())


def read_groups(groups: Any, rows: pd.Index, name: str) -> Factor:
    """One group for each of `rows`. A Series that holds their labels is matched by label."""
    labelled = isinstance(groups, pd.Series) and not groups.index.equals(rows)
    if labelled and groups.index.is_unique and rows.isin(groups.index).all():
        groups = groups.loc[rows]
    if not (isinstance(groups, pd.Series | np.ndarray) and groups.shape == rows.shape):
        frame = as_frame(groups, name)
        if frame.shape != (len(rows), 1):
            raise InputError(f"{name} has {frame.size} values for {len(rows)} rows.")
        groups = frame.iloc[:, 0]
    coded = factor(groups)
    if (missing := coded.codes < 0).any():
        raise InputError(f"{name} is missing for row {listed(rows[missing])}. Drop those rows.")
    return coded


def is_count(centers: Any) -> bool:
    """Whether `centers` asks for a number of clusters rather than giving their centres."""
    return not hasattr(centers, "__len__") or isinstance(centers, str)


def given_centres(centers: Any, data: Matrix) -> Floats:
    """The user's starting centres, checked, in the column order of the data."""
    given = observations(new_rows(centers, data.columns, "centers"), "centers")
    if _has_repeats(given.values):
        repeats = given.rows[pd.DataFrame(given.values).duplicated().to_numpy()]
        raise InputError(f"centers must be distinct; row {listed(repeats)} repeats an earlier one.")
    if len(given.rows) > len(data.rows):
        raise InputError(f"centers has {len(given.rows)} rows, but x only {len(data.rows)}.")
    return given.values


def drawn_centres(x: Floats, k: Any, stream: RandomStream, starts: int = 1) -> list[Floats]:
    """R's random starts: a single one tries all rows first; otherwise distinct rows are drawn."""
    from pyca.core.distinct import distinct_rows

    k = whole_number("centers", k, 1, len(x))
    if starts == 1 and not _has_repeats(centres := x[stream.positions(len(x), k)]):
        return [centres]
    pool, _ = distinct_rows(x)
    if len(pool) < k:
        raise InputError(f"centers is {k}, but x has only {len(pool)} distinct rows. Lower it.")
    return [x[pool[stream.positions(len(pool), k)]] for _ in range(starts)]


def _has_repeats(centres: Floats) -> bool:
    return len({row.tobytes() for row in centres + 0.0}) < len(centres)
