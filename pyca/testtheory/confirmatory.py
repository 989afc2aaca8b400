"""What a confirmatory model is told in advance: memberships, or some of the chances."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.errors import InputError, listed, quoted
from pyca.core.inputs import numeric_matrix, require_unique
from pyca.testtheory.responses import Responses


def given_memberships(given: Any, labels: pd.Index, name: str) -> Floats:
    """One-hot rows from group numbers (from 1) or a 0/1 table; labelled input goes by label."""
    matrix = numeric_matrix(pd.Series(given) if isinstance(given, Mapping) else given, name)
    values = matrix.values
    if _is_labelled(given, matrix.rows, labels):
        require_unique(matrix.rows, f"The rows of {name}")
        if len(absent := labels.difference(matrix.rows, sort=False)):
            raise InputError(f"{name} lacks {listed(absent)}.")
        values = values[matrix.rows.get_indexer(labels)]
    elif len(values) != len(labels):
        raise InputError(
            f"{name} has {len(values)} entries for the {len(labels)} that are analysed "
            f"({listed(labels, 3)}). Give one for each, or a Series with their labels."
        )
    if values.shape[1] > 1:
        faulty = ~np.isin(values, (0, 1)).all(axis=1) | (values.sum(axis=1) != 1)
        if faulty.any():
            raise InputError(f"{name} needs one 1 among 0s in each row: {listed(labels[faulty])}.")
        return values.copy()
    numbers = values[:, 0]
    if (faulty := (numbers < 1) | (numbers > len(labels)) | (numbers % 1 != 0)).any():
        raise InputError(
            f"{name} must hold whole numbers from 1 to at most {len(labels)}; it has "
            f"{numbers[faulty][0]:g} for {quoted(labels[faulty][0])}."
        )
    if len(labels) * numbers.max() > 1e8:
        raise InputError(f"{name} goes up to {numbers.max():g}, which is too many groups.")
    return np.asarray(numbers[:, None] == np.arange(1, numbers.max() + 1), float)


def given_chances(conf: Any, responses: Responses, n_classes: int) -> Floats | None:
    """Items x classes with NaN where free. A labelled table may leave items out."""
    if conf is None:
        return None
    matrix, items = numeric_matrix(conf, "conf", allow_missing=True), responses.items
    if (faulty := (matrix.values <= 0) | (matrix.values >= 1)).any():
        raise InputError(f"conf must lie between 0 and 1, or be NaN; see {matrix.place(faulty)}.")
    chances = matrix.values
    if _is_labelled(conf, matrix.rows, items):
        require_unique(matrix.rows, "The rows of conf")
        if len(unknown := matrix.rows.difference(items.append(responses.dropped), sort=False)):
            raise InputError(f"conf names items that the data lack: {listed(unknown)}.")
        chances = pd.DataFrame(chances, matrix.rows).reindex(items).to_numpy()
    if chances.shape != (len(items), n_classes):
        raise InputError(
            f"conf has the shape {matrix.values.shape}; it needs a column for each of the "
            f"{n_classes} classes, and {len(items)} rows or the items' labels."
        )
    return chances


def _is_labelled(given: Any, rows: pd.Index, labels: pd.Index) -> bool:
    """Whether the rows are labels. A default index counts only if it is the data's own labels."""
    if not isinstance(given, pd.Series | pd.DataFrame | Mapping):
        return False
    return not rows.equals(pd.RangeIndex(len(rows))) or bool(labels.isin(rows).all())
