"""From users' data to a checked two-way table, dense or sparse."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats
from pyca.core.errors import InputError, listed, quoted
from pyca.core.inputs import as_frame, factor, numeric_matrix, positions, row_weights

DENSE_CELLS = 2**22
"""Factors with more pairs of levels than this are cross-tabulated into a sparse table."""
_NUMBERS = {np.dtype(np.float64), np.dtype(np.int64), np.dtype(np.int32)}


class Table(NamedTuple):
    """Non-negative counts, as an array or a SciPy sparse array that no one else holds."""

    counts: Any
    rows: pd.Index
    columns: pd.Index

    def transposed(self) -> "Table":
        return Table(self.counts.T, self.columns, self.rows)

    def row_totals(self) -> Floats:
        totals: Floats = self.counts.dot(np.ones(self.counts.shape[1]))
        return totals

    def column_totals(self) -> Floats:
        totals: Floats = self.counts.T.dot(np.ones(self.counts.shape[0]))
        return totals

    def part(self, rows: Bools | None = None, columns: Bools | None = None) -> "Table":
        """The chosen rows and columns; None chooses all."""
        table = self
        if rows is not None and not rows.all():
            table = Table(table.counts[rows], table.rows[rows], table.columns)
        if columns is not None and not columns.all():
            table = Table(table.counts[:, columns], table.rows, table.columns[columns])
        return table


def _is_sparse(data: Any) -> bool:
    """Whether this is a SciPy sparse matrix, or a DataFrame of sparse columns."""
    if isinstance(data, pd.DataFrame):
        return bool(data.size) and isinstance(data.dtypes.array[0], pd.SparseDtype)
    return hasattr(data, "tocsr")


def read_counts(data: Any, name: str = "x") -> Table:
    """A table of counts from a frame, an array, a nested list or a sparse matrix."""
    if (table := _plain_counts(data)) is not None:
        return table
    if _is_sparse(data):
        return _sparse_counts(data, name)
    if getattr(data, "ndim", 2) > 2:
        raise InputError(f"{name} has {data.ndim} dimensions; sum over all but two, or use mca.")
    matrix = numeric_matrix(data, name)
    if matrix.values.min() < 0:
        raise _not_a_count(name, "a negative", matrix.place(matrix.values < 0))
    return Table(matrix.values.copy(), matrix.rows, matrix.columns)


def long_table(frame: Any, rows: Hashable, columns: Hashable, counts: Any) -> Table:
    """The table of two columns of a frame; `counts` may name a third."""
    if rows is None or columns is None:
        raise InputError("A long table needs both rows= and columns=, each naming a column of x.")
    frame = as_frame(frame)
    if isinstance(counts, str | int):
        counts = named_column(frame, counts, "counts")
    first, second = named_column(frame, rows, "rows"), named_column(frame, columns, "columns")
    return cross_table(first, second, counts)


def cross_table(x: Any, y: Any, counts: Any) -> Table:
    """The table of two factors, each pair counted once or `counts` times."""
    first, second = _variable(x, "x"), _variable(y, "y")
    if len(first) != len(second):
        raise InputError(f"x has {len(first):,} values and y has {len(second):,}.")
    labelled = isinstance(x, pd.Series) and isinstance(y, pd.Series)
    if labelled and not first.index.equals(second.index):
        raise InputError("x and y have different indexes; align them, or pass .to_numpy().")
    weights = None if counts is None else row_weights(counts, first.index, "counts")
    (down, rows), (across, columns) = _levels(first, "x"), _levels(second, "y")
    shape = len(rows), len(columns)
    if shape[0] * shape[1] <= DENSE_CELLS:
        cells = np.bincount(down * shape[1] + across, weights, shape[0] * shape[1])
        return Table(cells.reshape(shape).astype(float), rows, columns)
    from scipy.sparse import csr_array

    weights = np.ones(len(down)) if weights is None else weights
    return Table(csr_array((weights, (down, across)), shape), rows, columns)


def named_column(frame: pd.DataFrame, label: Hashable, argument: str) -> pd.Series:
    """The one column of `frame` that an argument names."""
    found = chosen([label], frame.columns, argument)
    if found.sum() > 1:
        raise InputError(f"{argument} names {quoted(label)}, and several columns have that name.")
    return frame.iloc[:, found.argmax()]


def chosen(names: Any, labels: pd.Index, argument: str) -> Bools:
    """Which labels an argument names. As on the command line, "3" may stand for the label 3."""
    several = isinstance(names, Iterable) and not isinstance(names, str)
    wanted = pd.Index(list(names) if several else [names], dtype=object, tupleize_cols=False)
    if any(isinstance(name, bool | np.bool_) for name in wanted) and labels.dtype != bool:
        raise InputError(f"{argument} takes labels, not a mask; pass frame.index[mask].")
    labels = labels.to_flat_index()
    found: Bools = labels.isin(wanted)
    if len(unknown := wanted[~wanted.isin(labels[found])]):
        texts = labels.map(str)
        if len(absent := unknown[~unknown.isin(texts)]):
            raise InputError(f"{argument} names {listed(absent)}, not among {listed(labels)}.")
        found = found | texts.isin(unknown)
    return found


def _plain_counts(data: Any) -> Table | None:
    """A sound array or frame of numbers. The general checks cost as much as a small analysis."""
    if type(data) is np.ndarray and data.ndim == 2 and data.dtype in _NUMBERS:
        values, (rows, columns) = data, map(positions, data.shape)
    elif type(data) is pd.DataFrame and _NUMBERS.issuperset(data.dtypes.to_numpy()):
        values, rows, columns = data.to_numpy(), data.index, data.columns
    else:
        return None
    counts = values.astype(float, order="C")
    sound = counts.size and counts.min() >= 0 and counts.max() < np.inf
    return Table(counts, rows, columns) if sound else None


def _variable(values: Any, name: str) -> pd.Series:
    if np.ndim(values) != 1:
        raise InputError(
            f"With two arguments, x and y must each be one variable, and {name} is not. "
            "Give options by keyword: corresp(table, nf=3)."
        )
    if not len(values):
        raise InputError(f"{name} is empty.")
    return values if isinstance(values, pd.Series) else pd.Series(values)


def _levels(variable: pd.Series, name: str) -> tuple[Any, pd.Index]:
    codes, levels = factor(variable)
    if codes.min() < 0:
        raise InputError(
            f"{name if variable.name is None else quoted(variable.name)} is missing in row "
            f"{listed(variable.index[codes < 0])}. Drop those rows, or fill them with a level."
        )
    return codes, levels.rename(variable.name)


def _sparse_counts(data: Any, name: str) -> Table:
    from scipy.sparse import csr_array

    if data.ndim != 2 or 0 in data.shape:
        raise InputError(f"{name} must have rows and columns; its shape is {data.shape}.")
    rows, columns = map(positions, data.shape)
    if isinstance(data, pd.DataFrame):
        if not all(isinstance(t, pd.SparseDtype) and t.fill_value == 0 for t in data.dtypes):
            raise InputError(
                f"The columns of {name} must all be sparse with fill value 0, or all be dense: "
                "use .astype(pd.SparseDtype(float, 0)) once missing values are filled."
            )
        rows, columns, data = data.index, data.columns, data.sparse.to_coo()
    if data.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {data.dtype} values, not counts.")
    counts = csr_array(data.astype(np.float64))
    counts.sum_duplicates()
    if (faulty := ~(counts.data >= 0) | np.isinf(counts.data)).any():
        cell = faulty.argmax()
        row, value = counts.indptr.searchsorted(cell, "right") - 1, counts.data[cell]
        kind = "a missing" if np.isnan(value) else "an infinite" if value > 0 else "a negative"
        place = f"row {quoted(rows[row])}, column {quoted(columns[counts.indices[cell]])}"
        raise _not_a_count(name, kind, place)
    return Table(counts, rows, columns)


def _not_a_count(name: str, kind: str, place: str) -> InputError:
    return InputError(f"{name} has {kind} value at {place}. Every cell must be zero or more.")
