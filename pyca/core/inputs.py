"""From users' tables to plain, checked arrays with their labels."""

from collections.abc import Mapping
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats, Ints
from pyca.core.errors import InputError, listed, quoted
from pyca.core.parallel import blocks


class Matrix(NamedTuple):
    """Writable C-ordered floats with labels. `values` may be the user's own: never write to it."""

    values: Floats
    rows: pd.Index
    columns: pd.Index

    def place(self, faulty: Bools) -> str:
        """Where the first faulty cell is, for a message."""
        row, column = np.unravel_index(np.argmax(faulty), faulty.shape)
        others = int(faulty.sum()) - 1
        more = f" (and {others:,} more)" if others else ""
        return f"row {quoted(self.rows[row])}, column {quoted(self.columns[column])}{more}"


class Factor(NamedTuple):
    """A categorical variable: codes from 0, with -1 for missing, into the levels that occur."""

    codes: Ints
    levels: pd.Index


def as_frame(data: Any, name: str = "x") -> pd.DataFrame:
    """A non-empty DataFrame from a frame (pandas, Polars, Arrow), array, mapping or nested list."""
    if isinstance(data, pd.DataFrame):
        pass  # a column may have any name that is probed below
    elif hasattr(data, "to_pandas"):
        data = data.to_pandas()
    elif hasattr(data, "toarray"):
        raise InputError(f"{name} is a sparse matrix, which this method needs dense: .toarray().")
    elif isinstance(data, list | tuple) and data and isinstance(data[0], list | tuple | np.ndarray):
        _require_equal_rows(data, name)
    elif isinstance(data, str | bytes) or hasattr(data, "__fspath__"):
        raise InputError(f"{name} must be a table, not a path or text; see pyca.read_table.")
    try:
        frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data)
    except (TypeError, ValueError) as error:
        kind = "mapping" if isinstance(data, Mapping) else type(data).__name__
        raise InputError(
            f"{name} must be a table of rows and columns; got {kind}: {error}"
        ) from None
    if 0 in frame.shape:
        raise InputError(f"{name} is empty: {frame.shape[0]} rows and {frame.shape[1]} columns.")
    return frame


def numeric_matrix(
    data: Any, name: str = "x", *, allow_missing: bool = False, min_rows: int = 1
) -> Matrix:
    """Finite numbers with their labels; a vector is one column. Missing values become NaN."""
    if type(data) is np.ndarray and data.ndim == 2 and data.size and data.dtype.kind in "biuf":
        values, rows, columns = data, positions(len(data)), positions(data.shape[1])
    else:
        frame = as_frame(data, name)
        values, rows, columns = _numbers(frame, name), frame.index, frame.columns
    matrix = Matrix(np.require(values, np.float64, ["C", "W", "A"]), rows, columns)
    if len(rows) < min_rows:
        count = "only one row" if len(rows) == 1 else f"only {len(rows)} rows"
        raise InputError(f"{name} has {count}; at least {min_rows} are needed.")
    if not np.isfinite(matrix.values).all():
        if (infinite := np.isinf(matrix.values)).any():
            raise InputError(f"{name} has an infinite value at {matrix.place(infinite)}.")
        if not allow_missing:
            raise InputError(
                f"{name} has a missing value at {matrix.place(np.isnan(matrix.values))}. "
                "Fill it in, or drop incomplete rows with .dropna()."
            )
    return matrix


def transposed(x: Floats) -> Floats:
    """A copy with a row for each column, made in blocks so that `x` is read only once."""
    columns = np.empty(x.shape[::-1])
    for start, stop in blocks(len(x), 2048):
        columns[:, start:stop] = x[start:stop].T
    return columns


def new_rows(data: Any, columns: pd.Index, name: str = "newdata") -> pd.DataFrame:
    """Rows for a fitted model, in the fit's column order: by name if labelled, else by position."""
    if isinstance(data, pd.Series) and len(columns) > 1:
        data = data.to_frame().T.infer_objects()
    frame = as_frame(data, name)
    if not (is_labelled(frame.columns) and is_labelled(columns)) and not _reordered(frame, columns):
        if frame.shape == (len(columns), 1) and np.ndim(data) == 1:
            frame = frame.T
        if frame.shape[1] != len(columns):
            raise InputError(f"{name} has {frame.shape[1]} columns; the fit has {len(columns)}.")
        return frame.set_axis(columns, axis=1)
    if frame.columns.equals(columns):
        return frame
    if len(absent := columns.difference(frame.columns, sort=False)):
        raise InputError(f"{name} lacks columns that the fit has: {listed(absent)}.")
    require_unique(columns, "The fit's columns")
    require_unique(frame.columns[frame.columns.isin(columns)], f"The columns of {name}")
    return frame[columns]


def factor(column: Any) -> Factor:
    """Codes and levels of one variable, in the declared order if it has one, else sorted."""
    if type(column) is np.ndarray and column.dtype == np.int64:
        codes, levels = pd.factorize(column, sort=True)
        return Factor(codes, pd.Index(levels, copy=False))
    codes, levels = pd.factorize(pd.Series(column), sort=True)
    return Factor(codes.astype(np.int64, copy=False), pd.Index(list(levels), tupleize_cols=False))


def row_weights(weights: Any, rows: pd.Index, name: str = "weights") -> Floats:
    """One non-negative weight a row; ones for None. A labelled Series is matched by label."""
    if weights is None:
        return np.ones(len(rows))
    labelled = isinstance(weights, pd.Series) and not weights.index.equals(rows)
    if labelled and weights.index.is_unique and rows.isin(weights.index).all():
        weights = weights.loc[rows]
    matrix = numeric_matrix(weights, name)
    if matrix.values.shape != (len(rows), 1):
        raise InputError(f"{name} has {matrix.values.size} values for {len(rows)} rows.")
    values = matrix.values[:, 0].copy()
    if (values < 0).any():
        raise InputError(f"{name} is negative for row {listed(rows[values < 0])}.")
    if not values.any():
        raise InputError(f"{name} is zero for every row.")
    return values


def require_unique(labels: pd.Index, what: str) -> None:
    """Refuse labels that repeat."""
    if not labels.is_unique:
        repeated = listed(labels[labels.duplicated()].unique())
        raise InputError(f"{what} must have distinct names; rename the repeated {repeated}.")


def is_labelled(axis: pd.Index) -> bool:
    """Whether an index holds names, rather than pandas' default positions."""
    return not (isinstance(axis, pd.RangeIndex) and axis.equals(pd.RangeIndex(len(axis))))


def positions(count: int) -> pd.Index:
    """pandas' default labels."""
    return pd.RangeIndex.from_range(range(count))


def counted_from_one(count: int, name: str | None = None) -> pd.Index:
    """The labels 1 to `count`, for clusters, axes and ranks."""
    return pd.RangeIndex.from_range(range(1, count + 1), name)


def _reordered(frame: pd.DataFrame, columns: pd.Index) -> bool:
    """Whether the frame holds the fit's own columns, even numbered ones, in another order."""
    return len(frame.columns) == len(columns) and bool(columns.isin(frame.columns).all())


def _require_equal_rows(rows: Any, name: str) -> None:
    for position, row in enumerate(rows):
        size = len(row) if hasattr(row, "__len__") else 1
        if size != len(rows[0]):
            raise InputError(
                f"{name} has {size} values in row {position}, {len(rows[0])} in row 0."
            )


def _numbers(frame: pd.DataFrame, name: str) -> Any:
    values = frame.to_numpy()
    if values.dtype.kind in "biuf" and not _has_categorical(frame):
        return values
    return np.column_stack([_number_column(column, name) for _, column in frame.items()])


def _has_categorical(frame: pd.DataFrame) -> bool:
    return any(isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes.array)


def _number_column(column: pd.Series, name: str) -> Any:
    where = f"Column {quoted(column.name)} of {name}"
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind in "mMc":
        raise InputError(f"{where} holds {column.dtype} values, not numbers. Drop or convert it.")
    if column.dtype.kind not in "biuf":
        present = column.dropna()
        text = present[[not isinstance(value, Number | np.bool_) for value in present]]
        if len(text):
            unreadable = text[pd.to_numeric(text, errors="coerce").isna()]
            row, value = next(iter((unreadable if len(unreadable) else text).items()))
            raise InputError(
                f"{where} is not numeric: row {quoted(row)} holds {value!r}. "
                "Drop the column, convert it, or make it the index."
            )
    return column.to_numpy(np.float64, na_value=np.nan)
