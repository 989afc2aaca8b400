"""Distances between rows, as R's dist and as.dist give them."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.errors import InputError, quoted, warn
from pyca.core.inputs import Matrix, is_labelled, numeric_matrix
from pyca.core.memory import require_memory
from pyca.core.options import one_of, real_number
from pyca.core.parallel import blocks, thread_map
from pyca.core.results import Result, Section

Metric: TypeAlias = Literal["euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski"]
METRICS = get_args(Metric)

_SHOWN_ROWS = 10
_TERMS_PER_TASK = 4_000_000
_SMALLER_JOB = 'Use kmeans or a sample; hclust(x, method="ward.D2") on the rows needs no matrix.'


class Distances(Result):
    """The distances between all pairs of rows.

    Attributes
    ----------
    values : ndarray
        The pairs (0, 1), (0, 2), ... (1, 2), ...: the order of both R and SciPy.
    labels : Index
    method : str or None
        The metric, if known.
    """

    values: Floats
    labels: pd.Index
    method: str | None

    plots: ClassVar = {"heatmap": "trees:distance_heatmap"}
    guide: ClassVar = "Each cell is the distance between two rows; 0 means that they are alike."

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.labels)

    def to_frame(self) -> pd.DataFrame:
        """The full symmetric matrix, as R's ``as.matrix``."""
        from scipy.spatial.distance import squareform

        require_memory(8 * self.size**2, "The full matrix", "Use .values, which is half of it.")
        return pd.DataFrame(squareform(self.values), self.labels, self.labels, copy=False)

    def among(self, rows: Any) -> pd.DataFrame:
        """The symmetric matrix of the rows at these positions."""
        low, high = np.minimum.outer(rows, rows), np.maximum.outer(rows, rows)
        square = np.zeros(low.shape)
        pairs = low < high
        square[pairs] = self.values[row_offset(low[pairs], self.size) + high[pairs]]
        return pd.DataFrame(square, self.labels[rows], self.labels[rows])

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"distances": self.to_frame()}

    def sections(self) -> Sequence[Section]:
        shown = min(self.size, _SHOWN_ROWS)
        caption = "Distances" if shown == self.size else f"The first {shown} rows"
        title = f"Distances between {self.size:,} rows ({self.method or 'given'})"
        return [title, (caption, self.among(np.arange(shown)))]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype=dtype, copy=copy)


def dist(x: Any, method: Metric = "euclidean", *, p: float = 2) -> Distances:
    """Distances between the rows of a table, equal to R's ``dist`` bit for bit.

    A pair of rows is compared on the columns that both have, and a sum is scaled up to all the
    columns. With no such column, the distance is NaN.

    Parameters
    ----------
    x : table of numbers
        A vector is one column.
    method : {"euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski"}
        The metric. "canberra" sums ``|x - y| / (|x| + |y|)`` and treats 0/0 as missing. "binary" is
        the share of columns with just one non-zero value among those with any.
    p : float
        The power of the Minkowski distance.

    Examples
    --------
    >>> import pyca
    >>> pyca.dist([[0, 0], [3, 4], [6, 8]]).values.tolist()
    [5.0, 10.0, 5.0]
    """
    matrix = numeric_matrix(x, allow_missing=True, min_rows=2)
    one_of("method", method, METRICS)
    values = condensed(matrix.values, method, real_number("p", p, 0, strict=True))
    values.flags.writeable = False
    return Distances(values=values, labels=matrix.rows, method=method)


def as_dist(m: Any) -> Distances:
    """Distances that you already have, as R's ``as.dist``.

    Parameters
    ----------
    m : table or vector
        A symmetric matrix, its lower triangle with the rest empty or zero, or SciPy's condensed
        vector. R reads the lower triangle of any matrix; here an asymmetric one is an error.

    Examples
    --------
    >>> import pyca
    >>> pyca.as_dist([[0, 3, 4], [3, 0, 1], [4, 1, 0]]).values.tolist()
    [3.0, 4.0, 1.0]
    """
    if isinstance(m, Distances):
        return m
    matrix = numeric_matrix(m, "m", allow_missing=True)
    rows, columns = matrix.values.shape
    if columns == 1 and np.ndim(m) == 1 and (size := size_of_condensed(rows)):
        values, labels = matrix.values[:, 0].copy(), pd.RangeIndex(size)
    elif rows == columns > 1:
        values = _lower_triangle(matrix)
        labels = matrix.columns if not is_labelled(matrix.rows) else matrix.rows
    else:
        raise InputError(
            f"m has {rows} rows and {columns} columns, but distances form a square matrix of two "
            "rows or more, or a vector of n(n-1)/2 pairs. For observations, use pyca.dist."
        )
    values.flags.writeable = False
    return Distances(values=values, labels=labels, method=None)


def condensed(points: Floats, method: Metric = "euclidean", power: float = 2.0) -> Floats:
    """The distances between checked rows, in a new array."""
    from pyca.cluster.distance_kernels import fill_rows

    out, gaps = empty_condensed(len(points)), bool(np.isnan(points).any())
    columns, metric = np.array(points.T, order="C"), METRICS.index(method)
    exponent = {"euclidean": 2, "minkowski": max(power, 1)}.get(method, 1)
    largest = np.fmax.reduce(np.abs(columns), axis=None)
    if largest > 0 and abs(math.log10(largest)) * exponent > 290 and method != "binary":
        raise InputError(
            f"x has values of size {largest:.1e}, whose power of {exponent:g} is beyond the range "
            "of floating point. Rescale x."
        )
    rows = blocks(len(points) - 1, max(4, _TERMS_PER_TASK // points.size))
    thread_map(lambda block: fill_rows(columns, metric, power, gaps, *block, out), rows)
    return out


def empty_condensed(size: int, alternative: str = _SMALLER_JOB) -> Floats:
    """Room for the distances between `size` rows, if it fits in memory."""
    pairs = size * (size - 1) // 2
    require_memory(8 * pairs, f"A distance matrix for {size:,} rows", alternative)
    return np.empty(pairs)


def row_offset(row: Any, size: int) -> Any:
    """The pair (row, later) is at ``row_offset(row, size) + later`` in the condensed vector."""
    return row * (2 * size - row - 3) // 2 - 1


def size_of_condensed(length: int) -> int | None:
    """The number of rows that have `length` pairs, if there is one."""
    size = (1 + math.isqrt(1 + 8 * length)) // 2
    return size if size * (size - 1) // 2 == length else None


def _lower_triangle(matrix: Matrix) -> Floats:
    from scipy.linalg import issymmetric
    from scipy.spatial.distance import squareform

    square = matrix.values
    upper = squareform(square, checks=False)
    lower = upper if issymmetric(square) else squareform(square.T, checks=False)
    slack = 1e-8 * max(np.fmax.reduce(lower), -np.fmin.reduce(lower))
    if lower is not upper and np.nan_to_num(upper).any():
        uneven = ~np.isclose(lower, upper, rtol=0, atol=np.nan_to_num(slack), equal_nan=True)
        if uneven.any():
            raise InputError(
                f"m is not symmetric at {matrix.place(np.triu(squareform(uneven)))}. Pass "
                "(m + m.T) / 2, or the lower triangle alone, which is what R would read."
            )
    if (nonzero := np.abs(np.diag(square)) > slack).any():
        row = quoted(matrix.rows[nonzero.argmax()])
        warn(f"m is not zero on its diagonal at row {row}. Does it hold similarities?")
    return np.asarray(lower)
