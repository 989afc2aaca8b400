"""From users' columns to ordered codes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyca.core.errors import InputError, listed, quoted
from pyca.core.inputs import Factor, as_frame, require_unique

MOST_CATEGORIES = 250  # codes are held in a byte

_NUMBER_KINDS = ("integer", "floating", "mixed-integer-float", "boolean", "decimal", "empty")


def ordinal(column: pd.Series, levels: Sequence[Any] | None, max_cat: int) -> Factor:
    """`ranked`, for a variable that must have few categories."""
    codes, seen = found = ranked(column, levels)
    where = f"Variable {quoted(column.name)}"
    suspect = len(seen) > max_cat or seen.dtype.kind != "i"
    if suspect and seen.inferred_type in _NUMBER_KINDS and not getattr(column.dtype, "ordered", 0):
        _require_discrete(seen.to_numpy(np.float64), codes, max_cat, where)
    if len(seen) > MOST_CATEGORIES:
        raise InputError(
            f"{where} has {len(seen):,} categories, and the limit is {MOST_CATEGORIES}. "
            "Merge some, or treat it as continuous with pyca.hetcor."
        )
    return found


def ranked(column: pd.Series, levels: Sequence[Any] | None) -> Factor:
    """Codes from 0, with -1 for missing, into the values that occur, lowest first."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        places, found = _distinct(column.array.codes)
        codes, seen = places - int(found[0] < 0), column.dtype.categories[found[found >= 0]]
    elif isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        codes, seen = _distinct(column.values)
    else:
        codes, found = pd.factorize(column)
        seen = pd.Index(list(found), tupleize_cols=False)
        numbers = seen.inferred_type in _NUMBER_KINDS
        order = seen.argsort() if numbers else _declared_order(seen, levels, column.name)
        codes, seen = np.append(np.argsort(order), -1)[codes], seen[order]
    if seen.dtype.kind == "f" and (np.abs(seen) < 2**53).all() and not np.asarray(seen % 1).any():
        seen = seen.astype(np.int64)  # missing answers made the column floating
    return Factor(codes, pd.Index(seen, name=column.name, copy=False))


def require_variation(name: object, distinct: Sequence[Any]) -> None:
    """Refuse a variable that takes fewer than two `distinct` values."""
    if len(distinct) < 2:
        state = f"is constant (always {quoted(distinct[0])})" if len(distinct) else "has no values"
        raise InputError(
            f"Variable {quoted(name)} {state} in the rows used, so it has no correlation. Drop it."
        )


def two_variables(x: Any, y: Any) -> tuple[pd.Series, pd.Series]:
    """Two named vectors of one length. Two Series must carry the same row labels."""
    first, second = _vector(x, "x"), _vector(y, "y")
    if len(first) != len(second):
        raise InputError(f"x has {len(first):,} values and y has {len(second):,}; they must pair.")
    if isinstance(x, pd.Series) and isinstance(y, pd.Series) and not x.index.equals(y.index):
        if not (y.index.is_unique and x.index.is_unique and x.index.isin(y.index).all()):
            raise InputError(
                "x and y have different row labels. To pair them by position, pass y.array."
            )
        second = second.loc[first.index]
    return first, second


def _vector(values: Any, name: str) -> pd.Series:
    if isinstance(values, np.ndarray | pd.api.extensions.ExtensionArray) and values.ndim == 1:
        values = pd.Series(values, name=name, copy=False)
    if not isinstance(values, pd.Series) or values.empty:
        frame = as_frame(values, name)
        if frame.shape[1] != 1:
            raise InputError(f"{name} must be one variable; it has {frame.shape[1]} columns.")
        values = frame.iloc[:, 0].rename(None if frame.columns[0] == 0 else frame.columns[0])
    return values.rename(name) if values.name is None else values


def _distinct(values: Any) -> Any:
    """Each value's place among the sorted distinct values, and those; NaN gets -1."""
    if values.dtype.kind == "i" and int(values.max()) - (least := int(values.min())) < 1000:
        offsets = np.subtract(values, least, dtype=np.int64)
        found = np.bincount(offsets).nonzero()[0]
        return offsets if found[-1] < len(found) else found.searchsorted(offsets), found + least
    return pd.factorize(values, sort=True)


def _declared_order(seen: pd.Index, levels: Sequence[Any] | None, name: object) -> Any:
    where = f"Variable {quoted(name)}"
    if levels is None:
        raise InputError(
            f"{where} has no declared order for {listed(seen)}. Give the categories, lowest "
            "first, as levels=[...], or make it pd.Categorical(values, [...], ordered=True)."
        )
    if isinstance(levels, str):
        raise InputError(f"levels must be a list of categories, lowest first; got {levels!r}.")
    require_unique(order := pd.Index(list(levels)), "The levels")
    places = order.get_indexer(seen)
    if (places < 0).any():
        raise InputError(
            f"{where} holds {listed(seen[places < 0])}, which levels does not list. "
            "Add it to levels, or make it missing."
        )
    return np.argsort(places)


def _require_discrete(seen: Any, codes: Any, max_cat: int, where: str) -> None:
    if np.isinf(seen).any():
        raise InputError(f"{where} has an infinite value. Make it missing, or recode it.")
    never_repeats = len(seen) > 2 and (seen % 1).any() and len(seen) == np.sum(codes >= 0)
    if len(seen) > max_cat or never_repeats:
        raise InputError(
            f"{where} looks continuous: it has {len(seen):,} distinct values. Use pyca.polyserial "
            "or pyca.hetcor; if it is ordinal, raise max_cat or make it an ordered categorical."
        )
