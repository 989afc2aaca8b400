"""From a frame of answers to category codes."""

from collections.abc import Hashable, Sequence
from itertools import accumulate
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyca.core.arrays import Bools, Floats, Ints
from pyca.core.errors import InputError, listed, quoted
from pyca.core.inputs import numeric_matrix, require_unique, row_weights
from pyca.core.memory import require_memory
from pyca.core.parallel import thread_map
from pyca.correspondence.tables import chosen, named_column

Missing: TypeAlias = Literal["error", "category", "passive", "drop"]
Codes: TypeAlias = NDArray[np.uint16]

MOST_CATEGORIES = 10_000
IDENTIFIER_FROM = 100
"""A column with more values than this, nearly one for each row, is not categorical."""
THREADS_FROM = 20_000
_NO_LABELS = pd.Index([])


class Variable(NamedTuple):
    """A categorical variable. Its levels are those that occur; None, if last, is no answer."""

    name: Hashable
    levels: list[Any]
    declared: pd.Index | None = None

    def labels(self) -> list[str]:
        return [f"{self.name}:{_level_text(level)}" for level in self.levels]


class Answers(NamedTuple):
    """Respondents' answers, as positions among the categories of all the variables."""

    variables: list[Variable]
    codes: Codes  # variables x respondents
    weights: Floats
    rows: pd.Index


class Roles(NamedTuple):
    """What each column of the data is for."""

    active: pd.Index
    supplementary: pd.Index
    numeric: pd.Index
    weights: Any
    missing: Missing


def assign_roles(
    frame: pd.DataFrame, supplementary: Any, numeric: Any, weights: Any, missing: Missing
) -> Roles:
    """Every column is active unless an argument names it."""
    require_unique(frame.columns, "The columns")
    arguments = {
        "supplementary": supplementary,
        "supplementary_numeric": numeric,
        "weights": weights if isinstance(weights, str) else None,
    }
    if frame.shape[1] > 1 and all(names is None for names in arguments.values()):
        return Roles(frame.columns, _NO_LABELS, _NO_LABELS, weights, missing)
    named = np.zeros((len(arguments), frame.shape[1]), bool)
    for marks, (argument, names) in zip(named, arguments.items(), strict=True):
        if names is not None:
            marks |= chosen(names, frame.columns, argument)
    if (twice := named.sum(axis=0) > 1).any():
        raise InputError(f"Column {listed(frame.columns[twice])} is given two roles; choose one.")
    active = frame.columns[~named.any(axis=0)]
    if len(active) < 2:
        has = f"only one active variable, {listed(active)}" if len(active) else "no active variable"
        raise InputError(f"The data have {has}; at least 2 are needed.")
    categorical, measured = (frame.columns[marks] for marks in named[:2])
    return Roles(active, categorical, measured, weights, missing)


def usable_rows(frame: pd.DataFrame, roles: Roles) -> Bools:
    """The rows that the policy for missing answers keeps."""
    if roles.missing != "drop":
        return np.ones(len(frame), bool)
    return np.array(frame[roles.active].notna().all(axis=1))


def respondent_weights(frame: pd.DataFrame, roles: Roles) -> Floats:
    """The weights as given, or from the column that they name."""
    if not isinstance(roles.weights, str):
        return row_weights(roles.weights, frame.index)
    column = named_column(frame, roles.weights, "weights")
    # One chunk of many may have no weight at all.
    return np.zeros(len(frame)) if (column == 0).all() else row_weights(column, frame.index)


def encode(
    frame: pd.DataFrame, names: Sequence[Hashable], weights: Floats, missing: str
) -> Answers:
    """Code the named columns by the levels that occur in them."""
    by_name = dict(frame.items())
    columns = [by_name[name] for name in names]
    codes = np.empty((len(columns), len(frame)), np.uint16)

    def code(position: int) -> Variable:
        return _encode_column(columns[position], missing, codes[position])

    positions = range(len(columns))
    variables = (
        thread_map(code, positions) if len(frame) > THREADS_FROM else [*map(code, positions)]
    )
    require_few_categories(variables)
    codes += starts(variables)[:-1, None].astype(np.uint16)
    return Answers(variables, codes, weights, frame.index)


def recode(frame: pd.DataFrame, variables: Sequence[Variable], *, passive_missing: bool) -> Codes:
    """Code new respondents by the categories of a fit.

    A passive gap in a variable that had none gets the code after the last category.
    """
    spare = starts(variables)[-1]
    codes = np.empty((len(variables), len(frame)), np.uint16)
    for out, variable, start in zip(codes, variables, starts(variables), strict=False):
        column = frame[variable.name]
        found, values = _factorize(column)
        known = {level: position for position, level in enumerate(variable.levels, start)}
        if passive_missing:
            known.setdefault(None, spare)
        positions = np.array([known.get(value, -1) for value in [*values, None]])[found]
        if (unseen := positions < 0).any():
            row = unseen.argmax()
            value = None if found[row] < 0 else values[found[row]]
            answer = "has no answer" if value is None else f"has the category {quoted(value)}"
            raise InputError(
                f"Row {quoted(frame.index[row])} {answer} in column {quoted(variable.name)}, which "
                f"the fit has not seen; it knows {listed(variable.levels)}. Recode or drop the row."
            )
        out[:] = positions
    return codes


def numeric_columns(frame: pd.DataFrame, roles: Roles) -> Floats:
    """The supplementary numeric variables, a column each."""
    if not len(roles.numeric):
        return np.empty((len(frame), 0))
    return numeric_matrix(
        frame[roles.numeric], "data", allow_missing=roles.missing != "error"
    ).values


def starts(variables: Sequence[Variable]) -> Ints:
    """The position of each variable's first category, and last the number of categories."""
    return np.array([0, *accumulate(len(variable.levels) for variable in variables)])


def category_labels(variables: Sequence[Variable]) -> pd.Index:
    """Labels such as "age:2"."""
    texts = [label for variable in variables for label in variable.labels()]
    labels = pd.Index(np.array(texts, object), dtype=np.dtype(object), copy=False)
    if len(set(texts)) < len(texts):
        raise InputError(
            f"Different categories would share the label {listed(labels[labels.duplicated()])}. "
            "Recode so that no column mixes numbers with text, or missing answers with 'NA'."
        )
    return labels


def require_few_categories(variables: Sequence[Variable]) -> None:
    """Refuse variables whose Burt table would be too large to decompose."""
    if (count := starts(variables)[-1]) > MOST_CATEGORIES:
        largest = max(variables, key=lambda variable: len(variable.levels))
        raise InputError(
            f"There are {count:,} categories, and the limit is {MOST_CATEGORIES:,}. Column "
            f"{quoted(largest.name)} has the most, {len(largest.levels):,}: drop or recode it."
        )
    require_memory(48 * count**2, "The Burt table", "Drop or recode the columns with most levels.")


def require_categorical(variables: Sequence[Variable], rows: int) -> None:
    """Refuse a variable with nearly as many levels as there are rows."""
    for name, levels, _ in variables:
        if len(levels) > max(IDENTIFIER_FROM, 0.9 * rows):
            raise _not_categorical(name, len(levels), rows)


def _not_categorical(name: Hashable, values: int, rows: int) -> InputError:
    return InputError(
        f"Column {quoted(name)} has {values:,} different values in {rows:,} rows, like an "
        "identifier or a measurement. Make it the index, cut it into classes, or name it in "
        "supplementary_numeric."
    )


def _factorize(column: pd.Series) -> tuple[Any, list[Any]]:
    """Codes, with -1 for no answer, into values that may include unused declared levels."""
    values = column.array
    if isinstance(values, pd.Categorical):
        return values.codes, list(values.categories.array)
    try:
        codes, levels = values.factorize()
    except TypeError as error:
        raise InputError(
            f"Column {quoted(column.name)} does not hold categories: {error}."
        ) from None
    return codes, levels.tolist()


def in_order(levels: Sequence[Any]) -> list[int]:
    """The positions of the levels when sorted; numbers come before text."""
    positions = range(len(levels))
    try:
        return sorted(positions, key=lambda at: (isinstance(levels[at], str), levels[at]))
    except TypeError:
        return sorted(positions, key=lambda at: str(levels[at]))


def _encode_column(column: pd.Series, missing: str, out: Codes) -> Variable:
    codes, values = _factorize(column)
    declared = getattr(column.dtype, "categories", None)
    codes = np.add(codes, 1, dtype=np.intp)  # no answer becomes 0
    counts = np.bincount(codes)
    order = counts[1:].nonzero()[0]
    used = len(order)
    if used > MOST_CATEGORIES:
        raise _not_categorical(column.name, used, len(codes))
    if declared is None:
        order = np.array(in_order(values), np.intp)
    levels = [values[position] for position in order.tolist()]
    if counts[0]:
        if missing == "error":
            raise InputError(
                f"Column {quoted(column.name)} has no answer in row "
                f"{listed(column.index[codes == 0])}. Pass missing='category', 'passive' or 'drop'."
            )
        levels.append(None)
    renumbered = np.full(len(values) + 1, used, np.uint16)
    renumbered[order + 1] = np.arange(used)
    renumbered.take(codes, out=out, mode="clip")
    return Variable(column.name, levels, declared)


def _level_text(level: Any) -> str:
    """Missing values turn a column of integers into floats; the labels stay the same."""
    if isinstance(level, str):
        return str(level)
    if isinstance(level, float | np.floating) and level.is_integer():
        return str(int(level))
    return "NA" if level is None else str(level)
