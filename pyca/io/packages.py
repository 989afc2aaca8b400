"""The files of statistical packages, which declare their columns' types."""

import warnings
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyca.core.errors import InputError, listed
from pyca.io.cells import clean, whole_if_possible
from pyca.io.workbooks import choose

# A variable with some values unlabelled is a rating scale up to this many, and a measure beyond.
_LONGEST_SCALE = 11


def read_labelled(path: Path, value_labels: bool) -> pd.DataFrame:
    """An SPSS or Stata file. Missing codes become missing, and labelled values categories."""
    import pyreadstat

    suffix = path.suffix.lower()
    read = {".dta": pyreadstat.read_dta, ".por": pyreadstat.read_por}.get(
        suffix, pyreadstat.read_sav
    )
    frame, about = read(str(path))
    for name, column in frame.items():
        labels = about.variable_value_labels.get(name, {}) if value_labels else {}
        if column.dtype.kind == "O":
            column = column.mask(column == "").infer_objects()
        observed = sorted(column.dropna().unique()) if labels else []
        labelled = [code in labels for code in observed]
        if any(labelled) and (all(labelled) or len(observed) <= _LONGEST_SCALE):
            ordered = about.variable_measure.get(name) != "nominal"
            categories = pd.Categorical(column, observed, ordered)
            frame[name] = categories.rename_categories(_category_names(observed, labels))
        else:
            frame[name] = _plain(column)
    return frame


def read_r(path: Path, sheet: str | int | None) -> pd.DataFrame:
    """A data frame, matrix or two-way table saved by R. No R code is run."""
    import rdata

    with warnings.catch_warnings():  # about classes such as "table", read as plain arrays
        warnings.simplefilter("ignore", UserWarning)
        found = rdata.read_rds(path)
    if path.suffix.lower() != ".rds":
        tables = [str(name) for name, value in found.items() if getattr(value, "ndim", 0) == 2]
        if sheet is None and len(tables) != 1:
            raise InputError(f"It holds {listed(map(str, found))}. Name a table with sheet=.")
        found = found[tables[0] if sheet is None else choose(list(map(str, found)), sheet)]
    if getattr(found, "ndim", 0) != 2:
        raise InputError("It must hold a data frame, a matrix or a two-way table.")
    frame = found.to_pandas() if hasattr(found, "to_pandas") else pd.DataFrame(found)
    if isinstance(frame.columns, pd.RangeIndex):
        frame.columns = [f"V{at + 1}" for at in frame.columns]
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    if isinstance(frame.index, pd.RangeIndex):
        frame = frame.reset_index(drop=True)
    else:
        name = None if frame.index.name in (None, "dim_0") else str(frame.index.name)
        frame.index = pd.Index(np.asarray(frame.index).tolist(), name=name)
    for name, column in frame.items():
        frame[name] = _plain(column)
    return frame


def _category_names(codes: list[Any], labels: Mapping[Any, str]) -> list[str]:
    names = [clean(labels.get(code, code)) for code in codes]
    uses = Counter(names)
    return [
        name if uses[name] == 1 else f"{name} ({clean(code)})"
        for name, code in zip(names, codes, strict=True)
    ]


def _plain(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.rename_categories(str)
    if column.dtype.kind in "iuf":
        return whole_if_possible(column.to_numpy(float, na_value=np.nan))
    return column
