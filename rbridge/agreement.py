"""Element-by-element agreement of one field, after its shape, names and missing cells."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rbridge.cells import Cells
from rbridge.comparison import Field

ALL_DIGITS = 16.0


@dataclass(frozen=True)
class Agreement:
    """How one field agrees.

    `error` is the largest absolute difference, and `digits` how far that lies below R's largest
    value. `problem` names the worst cell that is out of tolerance; `excused` counts the cells
    that are out of tolerance where R itself is unstable.
    """

    field: str
    cells: int = 0
    error: float = 0.0
    digits: float = ALL_DIGITS
    problem: str | None = None
    excused: int = 0


def agree(
    field: Field, ours: Cells | None, theirs: Cells | None, unstable: Any = np.False_
) -> Agreement:
    """Compare Python's cells with R's. `unstable` masks the cells on which R moves."""
    if problem := structural_problem(field, ours, theirs):
        if np.ndim(unstable) == 0 and unstable:
            return Agreement(field.name, excused=1)
        return Agreement(field.name, problem=problem)
    assert ours is not None and theirs is not None
    ours = ours._replace(values=ours.values.reshape(theirs.values.shape))
    gaps, apart = differences(field, ours, theirs)
    faulty, excused = apart & ~unstable, apart & unstable
    error = float(gaps.max(initial=0, where=np.isfinite(gaps) & ~excused))
    size = _largest(theirs)
    digits = math.log10(max(size, error) / error) if error else ALL_DIGITS
    if size <= field.atol and not faulty.any():  # zero but for rounding: no digits to agree on
        digits = ALL_DIGITS
    problem = _worst_cell(field, ours, theirs, gaps, faulty) if faulty.any() else None
    return Agreement(
        field.name, gaps.size, error, min(digits, ALL_DIGITS), problem, int(excused.sum())
    )


def structural_problem(field: Field, ours: Cells | None, theirs: Cells | None) -> str | None:
    """Why the two cannot be compared cell by cell, if so."""
    if ours is None or theirs is None:
        return f"{field.name} is missing in {'Python' if ours is None else 'R'}"
    if not ours.values.size and not theirs.values.size:
        return None
    if ours.values.shape != theirs.values.shape:
        return f"{field.name} has shape {ours.values.shape} in Python, {theirs.values.shape} in R"
    axes = {"all": range(ours.values.ndim), "rows": [0], "columns": [-1], "none": []}
    for axis in axes[field.labels]:
        mine, other = ours.labels[axis], theirs.labels[axis]
        if mine is not None and other is not None and not mine.equals(other):
            for left, right in zip(map(str, mine), map(str, other), strict=True):
                if left != right:
                    return f"{field.name} has the name {left!r} in Python where R has {right!r}"
    return None


def differences(
    field: Field, ours: Cells, theirs: Cells
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Each cell's absolute difference (infinite if it has none), and whether that is too much."""
    left, right = ours.values, theirs.values
    if not (ours.numeric and theirs.numeric):
        unequal = np.asarray(_text(ours) != _text(theirs))
        return np.where(unequal, np.inf, 0.0), unequal
    same = (left == right) | (np.isnan(left) & np.isnan(right))
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.where(same, 0.0, np.abs(left - right))
    gaps[np.isnan(gaps)] = np.inf
    return gaps, gaps > tolerance(field, theirs)


def tolerance(field: Field, theirs: Cells) -> NDArray[np.float64]:
    """How far each cell may lie from R's."""
    sizes = np.where(np.isfinite(theirs.values), np.abs(theirs.values), 0.0)
    return field.atol * (_largest(theirs) if field.scaled else 1.0) + field.rtol * sizes


def _largest(cells: Cells) -> float:
    if not cells.numeric:
        return 0.0
    return float(np.abs(cells.values).max(initial=0, where=np.isfinite(cells.values)))


def _text(cells: Cells) -> NDArray[Any]:
    """R has only text for the levels of a factor, so 2 and "2" are one value."""
    if not cells.numeric:
        return cells.values
    text = np.char.mod("%.15g", cells.values).astype(object)
    return np.where(np.isnan(cells.values), np.array(None), text)


def _worst_cell(field: Field, ours: Cells, theirs: Cells, gaps: Any, faulty: Any) -> str:
    at = tuple(map(int, np.unravel_index(np.where(faulty, gaps, -1).argmax(), gaps.shape)))
    left, right = (side.values.item(at) for side in (ours, theirs))
    left, right = ("missing" if pd.isna(value) else repr(value) for value in (left, right))
    message = (
        f"{field.name}{ours.place(at) if gaps.size > 1 else ''} is {left} in Python, {right} in R"
    )
    if np.isfinite(gaps[at]):
        message += f" (off by {gaps[at]:.3g}, allowed {tolerance(field, theirs)[at]:.3g})"
    return message + (f"; {faulty.sum()} of {gaps.size} cells differ" if gaps.size > 1 else "")
