"""The transforms allowed between two answers. Each moves R's fields together, and says how."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rbridge.cells import Cells

Fields = Mapping[str, Cells]


@dataclass(frozen=True)
class Axes:
    """One sign per axis, and a rotation only among axes whose values are tied.

    Axes run along the last dimension of each field. Where the last axis kept is tied with later
    ones, R should return those too: Python's axes must then lie in their span.

    Parameters
    ----------
    coordinates : sequence of str
        The fields that turn with the axes.
    values : str, optional
        The field of eigenvalues or singular values. Without it, only signs may differ.
    squares : mapping
        Fields that are a weighted square of a coordinate field, such as cos2, each with it.
    totals : sequence of str
        Fields of which only the sum over tied axes is defined.
    per_axis : sequence of str
        Other fields with an entry per axis, from which R's further axes are cut.
    tie : float
        Values closer than this, times the larger of 1 and the largest value, are tied.
    """

    coordinates: Sequence[str]
    values: str | None = None
    squares: Mapping[str, str] = field(default_factory=dict)
    totals: Sequence[str] = ()
    per_axis: Sequence[str] = ()
    tie: float = 1e-6

    def __call__(self, ours: Fields, theirs: Fields) -> tuple[Fields, str]:
        linked = [name for name in self.coordinates if _same_rows(ours, theirs, name)]
        if not linked:
            return theirs, ""
        kept, given = (side[linked[0]].values.shape[-1] for side in (ours, theirs))
        groups = self._tied_groups(theirs, given)
        if kept == 0 or kept > given or groups[-1].start >= kept:
            return theirs, ""

        def fitting(names: Any) -> list[str]:
            return [
                name
                for name in names
                if _same_rows(ours, theirs, name)
                and (ours[name].values.shape[-1], theirs[name].values.shape[-1]) == (kept, given)
            ]

        linked = fitting(linked)
        target, source = _stacked(ours, theirs, linked)
        turns = [(group, _best_turn(source[:, group], target[:, group])) for group in groups]
        moved = {name: _turned(theirs[name].values, turns) for name in linked}
        for name in fitting(self.squares):
            if self.squares[name] in linked:
                signs = theirs[self.squares[name]].values
                moved[name] = _turned(np.copysign(np.sqrt(theirs[name].values), signs), turns) ** 2
        for name in fitting(self.totals):
            moved[name] = _shared_totals(ours[name].values, theirs[name].values, groups)
        for name in fitting([self.values, *self.per_axis]):
            moved[name] = theirs[name].values[..., :kept]
        aligned = {name: theirs[name].moved(values) for name, values in moved.items()}
        return {**theirs, **aligned}, _describe(turns)

    def _tied_groups(self, theirs: Fields, count: int) -> list[slice]:
        starts = list(range(count))
        if self.values in theirs and count:
            values = theirs[str(self.values)].values[:count]
            apart = ~(np.abs(np.diff(values)) <= self.tie * np.abs(values).max(initial=1))
            starts = [0, *(np.flatnonzero(apart) + 1).tolist()]
        return [slice(a, b) for a, b in zip(starts, [*starts[1:], count], strict=False)]


@dataclass(frozen=True)
class Partition:
    """The same groups under any names.

    Parameters
    ----------
    labels : str
        The field that gives each observation's group.
    """

    labels: str = "value"

    def __call__(self, ours: Fields, theirs: Fields) -> tuple[Fields, str]:
        pairs = _matched_groups(ours, theirs, self.labels)
        if all(old == new for old, new in pairs.items()):
            return theirs, ""
        cells = theirs[self.labels]
        renamed = [pairs.get(label, label) for label in cells.values.tolist()]
        values = np.array(renamed, dtype=ours[self.labels].values.dtype)
        moved = {self.labels: cells._replace(values=values), **self._linked(theirs, pairs)}
        return {**theirs, **moved}, "groups relabelled"

    def _linked(self, theirs: Fields, pairs: Mapping[Any, Any]) -> Fields:
        return {}


@dataclass(frozen=True)
class Permutation(Partition):
    """One permutation of the groups, applied to the labels and to every field that has groups.

    Parameters
    ----------
    labels : str
        The field that gives each observation's group. Groups are listed in sorted order.
    along : mapping
        Each linked field, with the dimension along which its groups run.
    """

    along: Mapping[str, int] = field(default_factory=dict)

    def _linked(self, theirs: Fields, pairs: Mapping[Any, Any]) -> Fields:
        order = np.argsort([pairs[old] for old in sorted(pairs)])
        return {
            name: theirs[name].moved(np.take(theirs[name].values, order, axis), axis)
            for name, axis in self.along.items()
            if name in theirs and theirs[name].values.shape[axis] == len(order)
        }


def _matched_groups(ours: Fields, theirs: Fields, name: str) -> dict[Any, Any]:
    """Python's name for each of R's groups, by largest overlap; nothing if their numbers differ."""
    from scipy.optimize import linear_sum_assignment

    if (
        name not in ours
        or name not in theirs
        or ours[name].values.shape != theirs[name].values.shape
    ):
        return {}
    overlap = pd.crosstab(theirs[name].values, ours[name].values)
    if overlap.shape[0] != overlap.shape[1]:
        return {}
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    return dict(zip(overlap.index[rows], overlap.columns[columns], strict=True))


def _same_rows(ours: Fields, theirs: Fields, name: Any) -> bool:
    present = name in ours and name in theirs and ours[name].numeric and theirs[name].numeric
    return present and ours[name].values.shape[:-1] == theirs[name].values.shape[:-1]


def _stacked(ours: Fields, theirs: Fields, names: Sequence[str]) -> tuple[Any, Any]:
    """The finite rows of all the fields on each side, scaled so that no row dominates."""
    target, source = (
        np.vstack([side[name].values.reshape(-1, side[name].values.shape[-1]) for name in names])
        for side in (ours, theirs)
    )
    finite = np.isfinite(target).all(axis=1) & np.isfinite(source).all(axis=1)
    sizes = np.abs(source[finite]).max(axis=1, keepdims=True)
    sizes = np.maximum(sizes, sizes.max(initial=1e-300) * 1e-3)
    return target[finite] / sizes, source[finite] / sizes


def _best_turn(source: NDArray[Any], target: NDArray[Any]) -> NDArray[Any]:
    """The matrix with orthonormal columns that takes `source` nearest to `target`."""
    if source.shape[1] == 1:
        return np.where(source.T @ target < 0, -1.0, 1.0)
    left, _, right = np.linalg.svd(np.linalg.lstsq(source, target)[0], full_matrices=False)
    return np.asarray(left @ right)


def _turned(values: NDArray[Any], turns: Sequence[tuple[slice, Any]]) -> NDArray[Any]:
    return np.concatenate([values[..., group] @ turn for group, turn in turns], axis=-1)


def _shared_totals(ours: NDArray[Any], theirs: NDArray[Any], groups: Sequence[slice]) -> Any:
    """R's total over each tie, shared out as Python shares it. Part of a tie may have less."""
    parts = []
    for group in groups:
        mine, other = ours[..., group], theirs[..., group]
        gap = other.sum(axis=-1, keepdims=True) - mine.sum(axis=-1, keepdims=True)
        gap = gap if mine.shape == other.shape else np.minimum(gap, 0)
        parts.append(other if other.shape[-1] == 1 else mine + gap)
    return np.concatenate(parts, axis=-1)


def _describe(turns: Sequence[tuple[slice, Any]]) -> str:
    flipped = [str(group.stop) for group, turn in turns if len(turn) == 1 and turn[0, 0] < 0]
    tied = [f"{group.start + 1}-{group.stop}" for group, turn in turns if len(turn) > 1]
    steps = (("flipped axis", flipped), ("rotated tied axes", tied))
    return "; ".join(f"{what} {', '.join(axes)}" for what, axes in steps if axes)
