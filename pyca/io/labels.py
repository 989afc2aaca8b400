"""The parts of a table that are not data: row labels and totals."""

import re
from collections.abc import Collection
from typing import Literal

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.errors import InputError, listed, quoted, warn
from pyca.io.cells import clean, is_identifier, kinds

Totals = Literal["auto", "drop", "keep"]

_TOTAL = re.compile(
    r"((grand|row|column|col)[ _.]?)?(totals?|sums?|totale|totaal|gesamt|insgesamt|summe|somme"
    r"|suma|razem|итого|всего|сумма|合計|総計|計|合计|总计|합계|active margin)[:.]?",
    re.IGNORECASE,
)
# Printed cells are rounded, so a row that is called a total may miss the sum by this fraction.
_ROUNDING = 0.02


def label_column(frame: pd.DataFrame, named: bool, chosen: Collection[str]) -> str | None:
    """The column that labels the rows, if one does. Columns `chosen` for analysis never do.

    `named` says that the table has a header.
    """
    name = _likely_labels(frame) if frame.shape[1] > 1 else None
    first: str = frame.columns[0]
    if name is None and named and first not in chosen and _counts_up(frame):
        warn(
            f"Column {quoted(first)} counts up by one, so it labels the rows. "
            "To analyse it, give index=False."
        )
        return first
    return None if name in chosen else name


def _counts_up(frame: pd.DataFrame) -> bool:
    first = frame.iloc[:, 0]
    return min(frame.shape) > 2 and first.dtype.kind == "i" and bool((np.diff(first) == 1).all())


def _likely_labels(frame: pd.DataFrame) -> str | None:
    first: str = frame.columns[0]
    if first == "":
        return first
    for name in filter(is_identifier, frame.columns.tolist()):
        if str(name).lower() == "id" or frame[name].dropna().is_unique:
            return str(name)
    texts = [frame.columns[at] for at, kind in enumerate(kinds(frame)) if kind == "O"]
    candidate: str = texts[0] if len(texts) == 1 else first
    if candidate in texts:
        cells = frame[candidate]
        distinct = cells.head(1000).is_unique and cells.is_unique
        # A few answers can differ by chance, and a number with a slip in it is no label.
        enough = len(texts) == 1 or len(frame) > 7 or 2 * len(texts) < frame.shape[1]
        mostly_words = distinct and pd.to_numeric(cells.head(1000), "coerce").isna().mean() > 0.5
        if enough and (mostly_words or (distinct and _TOTAL.fullmatch(str(cells.iloc[-1])))):
            return candidate
    return None


def with_labels(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Move a column to the index."""
    cells = frame[name]
    if cells.dtype.kind not in "iu":
        cells = ["NA" if pd.isna(cell) else clean(cell) for cell in cells.tolist()]
    return frame.drop(columns=name).set_axis(pd.Index(cells).rename(name or None))


def without_totals(frame: pd.DataFrame, totals: Totals, *, columns_too: bool) -> pd.DataFrame:
    """Leave out a row or column that holds the sums of the others, and say so."""
    numeric = [at for at, kind in enumerate(kinds(frame)) if kind in "iuf"]
    if totals == "keep" or not numeric:
        return frame
    values = frame.iloc[:, numeric].to_numpy(float, na_value=0.0)
    labels = frame.index
    texts = [at for at, kind in enumerate(kinds(frame)) if kind == "O"]
    if isinstance(labels, pd.RangeIndex) and texts:
        labels = pd.Index(frame.iloc[:, texts[0]])
    row = _total(values, labels, "row", totals)
    if row is not None:
        frame = frame.iloc[np.delete(np.arange(len(frame)), row)]
    column = _total(values.T, frame.columns[numeric], "column", totals) if columns_too else None
    return frame if column is None else frame.drop(columns=frame.columns[numeric[column]])


def _total(values: Floats, labels: pd.Index, side: str, totals: Totals) -> int | None:
    """The position of the first or last row of `values`, if it is the total of the others."""
    if len(values) < 3:
        return None
    unlabelled = isinstance(labels, pd.RangeIndex) or labels[0] == "V1"
    for at, others in ((len(values) - 1, values[:-1]), (0, values[1:])):
        with np.errstate(invalid="ignore", over="ignore"):
            sums = others.sum(axis=0)
        called_total = _TOTAL.fullmatch(str(labels[at])) is not None
        label = at + 1 if isinstance(labels, pd.RangeIndex) else quoted(labels[at])
        if called_total:
            if totals == "auto" and not np.allclose(values[at], sums, _ROUNDING, 0):
                if at == 0:
                    continue
                raise _ambiguous(f"The {side} {label} is not the sum of the other {side}s")
        elif not np.allclose(values[at], sums, 1e-9, 0):
            continue
        else:
            real_sums = int((np.count_nonzero(others, axis=0) > 1).sum())
            if real_sums < 2:
                continue
            if len(others) == 2 and real_sums < 5 and totals == "auto":  # It may be chance.
                if unlabelled:
                    continue
                pair = listed(labels.delete(at))
                raise _ambiguous(f"The {side} {label} is the sum of {pair}, perhaps by chance")
        warn(f"Left out the {side} {label}, a total. To analyse it, give totals='keep'.")
        return at
    return None


def _ambiguous(cause: str) -> InputError:
    return InputError(f"{cause}. Give totals='drop' to leave it out, or totals='keep'.")
