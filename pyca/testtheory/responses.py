"""Students' answers to items, in the one form that every test model takes."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyca.core.arrays import Bools, Floats, Ints
from pyca.core.errors import InputError, listed, quoted, warn
from pyca.core.inputs import as_frame, new_rows, require_unique, row_weights
from pyca.core.options import one_of
from pyca.core.results import Record, Result, Section

ResponseType: TypeAlias = Literal["binary", "ordinal", "nominal", "rated"]
Codes: TypeAlias = NDArray[np.int8]

RESPONSE_TYPES: tuple[ResponseType, ...] = get_args(ResponseType)
FEWEST_STUDENTS = 10
MOST_CATEGORIES = 100
MISSING = -1

_WRONG_AND_RIGHT = pd.Index([0, 1])


class Responses(Result):
    """Checked answers of students (rows) to items (columns). `data_format` makes them.

    Attributes
    ----------
    response_type : {"binary", "ordinal", "nominal", "rated"}
    codes : ndarray
        Each answer's position among its item's `categories`; -1 if it is missing.
    students, items : Index
    categories : tuple of Index
        For each item, the answers that occur, in order.
    key : ndarray or None
        Each item's correct code: 1 if binary; -1 if nobody chose it; None without right answers.
    weights : ndarray
        Each item's weight in scores.
    dropped : Index
        Items left out because their answers do not vary.
    """

    response_type: ResponseType
    codes: Codes
    students: pd.Index
    items: pd.Index
    categories: tuple[pd.Index, ...]
    key: Ints | None
    weights: Floats
    dropped: pd.Index
    _na: tuple[Any, ...] = ()
    _scale: pd.Index | None = None

    @cached_property
    def n_categories(self) -> Ints:
        """The number of categories of each item."""
        return np.array([len(levels) for levels in self.categories])

    def observed(self) -> Bools:
        """Which cells hold an answer: exametrika's ``Z``."""
        return np.not_equal(self.codes, MISSING)

    def correct(self) -> Bools:
        """Which cells hold a correct answer: exametrika's ``U * Z``."""
        if self.key is None:
            raise InputError(f"{self.response_type} responses have no correct answers; give a key.")
        never = MISSING - 1
        return np.equal(self.codes, np.where(self.key == MISSING, never, self.key).astype(np.int8))

    def scored(self) -> "Responses":
        """Binary or rated responses as right (1) and wrong (0)."""
        if self.response_type == "binary":
            return self
        return replace(
            self,
            response_type="binary",
            codes=self.correct().view(np.int8) - ~self.observed(),
            categories=(_WRONG_AND_RIGHT,) * len(self.items),
            key=np.ones(len(self.items), np.int64),
            _scale=_WRONG_AND_RIGHT,
        )

    def on_one_scale(self) -> "Responses":
        """The same answers with every item on one list of categories, for models that pool items.

        Items whose labels share no scale are matched by position.
        """
        if self._scale is None or (self.n_categories == len(self._scale)).all():
            return self
        maps = [np.append(self._scale.get_indexer(own), MISSING) for own in self.categories]
        codes = [new.astype(np.int8)[old] for new, old in zip(maps, self.codes.T, strict=True)]
        key = self.key
        if key is not None:
            key = np.array([new[old] for new, old in zip(maps, key, strict=True)])
        categories = (self._scale,) * len(maps)
        return replace(self, codes=np.column_stack(codes), categories=categories, key=key)

    def scale(self) -> pd.Index:
        """The labels of the categories that `on_one_scale` gives; positions if there are none."""
        labels = pd.RangeIndex(1, self.n_categories.max() + 1)
        return (labels if self._scale is None else self._scale).rename("category")

    def recode(self, newdata: Any) -> "Responses":
        """New students' answers to these items, with the same categories and missing codes."""
        if isinstance(newdata, Responses):
            newdata = newdata.to_frame()
        elif isinstance(newdata, pd.DataFrame) and self.students.name in newdata.columns:
            newdata = newdata.set_index(self.students.name)
        frame = new_rows(newdata, self.items)
        codes = np.empty(frame.shape, np.int8)
        for position, (item, column) in enumerate(frame.items()):
            own, levels = _categorise(column, self._na)
            known = pd.Index(self.categories[position], dtype=object).get_indexer(levels)
            if (known == MISSING).any():
                raise InputError(
                    f"Item {quoted(item)} of newdata has the answer {listed(levels[known < 0])}, "
                    f"but the fit knows only {listed(self.categories[position])}. "
                    "Correct it, or make it missing."
                )
            codes[:, position] = np.append(known, MISSING)[own]
        return replace(self, codes=codes, students=frame.index)

    def to_frame(self) -> pd.DataFrame:
        """The answers under their own labels, a categorical column an item."""
        ordered = self.response_type == "ordinal"
        columns = [
            pd.Categorical.from_codes(codes, levels, ordered=ordered)
            for codes, levels in zip(self.codes.T, self.categories, strict=True)
        ]
        return pd.DataFrame(dict(enumerate(columns)), self.students).set_axis(self.items, axis=1)

    def tables(self) -> dict[str, pd.DataFrame]:
        items = {
            "answers": self.observed().sum(axis=0),
            "categories": self.n_categories,
            "weight": self.weights,
        }
        return {"items": pd.DataFrame(items, self.items)}

    def sections(self) -> Sequence[Section]:
        return [
            f"{self.response_type.capitalize()} responses of {len(self.students):,} students to "
            f"{len(self.items):,} items, {1 - self.observed().mean():.1%} missing",
            ("Items", self.tables()["items"]),
        ]


def data_format(
    data: Any,
    *,
    response_type: ResponseType | None = None,
    id: Hashable | None = None,
    na: Any = None,
    key: Any = None,
    z: Any = None,
    w: Any = None,
) -> Responses:
    """Check a table of answers, a row a student and a column an item.

    R's ``exametrika::dataFormat``. As there, an item whose answers do not vary is left out with a
    warning. Unlike there, ordinal and nominal data are never told apart by guessing, and -1 is
    missing only if `na` says so.

    Parameters
    ----------
    data : DataFrame, array or nested list
        At least 10 students. NaN and None are missing answers.
    response_type : {"binary", "ordinal", "nominal", "rated"}, optional
        Needed unless the answers are all 0 or 1, are ordered categoricals, or come with a `key`.
    id : column label, optional
        The column of students' names. By default it is the first column if that holds distinct
        text or distinct consecutive integers; otherwise the index names the students.
    na : value or list of values, optional
        Codes that mean "no answer".
    key : sequence, Series or mapping, optional
        Each item's correct answer, by position or by item; R's ``CA``.
    z : array, optional
        1 where an answer counts and 0 where it is to be treated as missing.
    w : sequence or Series, optional
        Items' weights in scores.

    References
    ----------
    Shojima (2022), Test Data Engineering, chapter 2. Springer.

    Examples
    --------
    >>> import pyca
    >>> pyca.data_format(pyca.datasets.load("lsat6")).response_type
    'binary'
    """
    if response_type is not None:
        one_of("response_type", response_type, RESPONSE_TYPES)
    allowed = RESPONSE_TYPES if response_type is None else (response_type,)
    return _checked(data, allowed, id=id, na=na, key=key, z=z, w=w)


def long_data_format(
    data: Any,
    *,
    student: Hashable,
    item: Hashable,
    response: Hashable,
    response_type: ResponseType | None = None,
    na: Any = None,
    key: Any = None,
    w: Hashable | None = None,
) -> Responses:
    """Check a table with a row for each answer. Students and items come out sorted.

    R's ``exametrika::longdataFormat``.

    Parameters
    ----------
    data : DataFrame
    student, item, response : column labels
        R's ``Sid``, ``Qid`` and ``Resp``. A pair of student and item with no row is missing.
    response_type, na, key
        As in `data_format`.
    w : column label, optional
        The column of items' weights.

    Examples
    --------
    >>> import pyca
    >>> rows = pyca.datasets.load("lsat6").rename_axis("who").reset_index().melt("who")
    >>> pyca.long_data_format(rows, student="who", item="variable", response="value").codes.shape
    (1000, 5)
    """
    frame = as_frame(data, "data")
    require_unique(frame.columns, "The columns of data")
    names = [_column(frame, "student", student), _column(frame, "item", item)]
    answers = _column(frame, "response", response)
    for column in names:
        _require_names(column)
    pairs = pd.MultiIndex.from_arrays(names).remove_unused_levels()
    if not pairs.is_unique:
        who, what = pairs[pairs.duplicated()][0]
        raise InputError(
            f"Student {quoted(who)} has several answers to item {quoted(what)}; keep one."
        )
    weights = None
    if w is not None:
        by_item = _column(frame, "w", w).groupby(names[1], observed=True)
        if (varies := by_item.nunique() > 1).any():
            raise InputError(f"Item {listed(varies.index[varies])} has several weights; keep one.")
        weights = by_item.first()
    wide = answers.set_axis(pairs).unstack().reset_index()
    return data_format(wide, response_type=response_type, id=student, na=na, key=key, w=weights)


def as_responses(
    data: Any, model: str, types: Sequence[ResponseType] = RESPONSE_TYPES
) -> Responses:
    """A model's first argument as `Responses` of one of the `types` that it fits.

    A plain table is ambiguous only if more than one of `types` could describe it.
    """
    if not isinstance(data, Responses):
        return _checked(data, types)
    if data.response_type not in types:
        hint = " Score them with .scored()." if data.key is not None and "binary" in types else ""
        raise InputError(
            f"{model} fits {' or '.join(types)} responses; these are {data.response_type}.{hint}"
        )
    return data


def _checked(
    data: Any,
    types: Sequence[ResponseType],
    *,
    id: Hashable | None = None,
    na: Any = None,
    key: Any = None,
    z: Any = None,
    w: Any = None,
) -> Responses:
    if isinstance(data, Record):
        raise InputError(f"data must be a table of answers; got a {type(data).__name__}.")
    frame = _with_students_as_index(as_frame(data, "data"), id)
    missing_codes = () if na is None else tuple(na) if pd.api.types.is_list_like(na) else (na,)
    if z is not None:
        frame = frame.where(_mask(z, frame))
    codes, categories = _coded(frame, missing_codes)
    response_type = _response_type(frame, categories, types, key is not None)
    if response_type == "binary":
        right: Ints | None = np.ones(len(categories), np.int64)
    else:
        right = None if key is None else _key_codes(key, frame.columns, categories)
    varies = np.array([len(levels) > 1 for levels in categories])
    if not varies.any():
        raise InputError("No item has two different answers, so there is nothing to analyse.")
    if not varies.all():
        warn(f"Left out because the answers do not vary: item {listed(frame.columns[~varies])}.")
        codes = np.ascontiguousarray(codes[:, varies])
    if len(silent := frame.index[codes.max(axis=1) == MISSING]):
        warn(f"Student {listed(silent)} answered no item; their estimates say nothing about them.")
    kept = tuple(levels for levels, keep in zip(categories, varies, strict=True) if keep)
    return Responses(
        response_type=response_type,
        codes=codes,
        students=frame.index,
        items=frame.columns[varies],
        categories=kept,
        key=None if right is None else right[varies],
        weights=row_weights(w, frame.columns, "w")[varies],
        dropped=frame.columns[~varies],
        _na=missing_codes,
        _scale=_shared_scale(kept, list(frame.dtypes[varies])),
    )


def _with_students_as_index(frame: pd.DataFrame, id: Hashable | None) -> pd.DataFrame:
    require_unique(frame.columns, "Items")
    if len(frame) < FEWEST_STUDENTS:
        raise InputError(f"data has {len(frame)} students; at least {FEWEST_STUDENTS} are needed.")
    if id is None and _names_students(frame.iloc[:, 0]):
        id = frame.columns[0]
    if id is not None:
        _require_names(_column(frame, "id", id))
        frame = frame.set_index([id])
    require_unique(frame.index, "Students")
    if frame.empty:
        raise InputError("data has a column of students' names but no items.")
    return frame


def _names_students(column: pd.Series) -> bool:
    if not column.iloc[:FEWEST_STUDENTS].is_unique or not column.is_unique or column.hasnans:
        return False
    return column.dtype.kind not in "iuf" or bool((np.diff(np.sort(column)) == 1).all())


def _column(frame: pd.DataFrame, argument: str, label: Hashable) -> pd.Series:
    if not isinstance(label, Hashable) or label not in frame.columns:
        raise InputError(
            f"{argument} must name one of the columns {listed(frame.columns)}; got {quoted(label)}."
        )
    return frame[label]


def _require_names(column: pd.Series) -> None:
    if column.hasnans:
        rows = listed(column.index[column.isna()])
        raise InputError(f"Column {quoted(column.name)} is empty in row {rows}; fill it in.")


def _mask(z: Any, frame: pd.DataFrame) -> Bools:
    mask = np.asarray(z)
    if mask.shape != frame.shape or not np.isin(mask, (0, 1)).all():
        raise InputError(f"z must hold 0 or 1 for each answer, in the shape {frame.shape}.")
    return mask.astype(bool)


def _coded(frame: pd.DataFrame, na: tuple[Any, ...]) -> tuple[Codes, list[pd.Index]]:
    """Each column's codes and categories. Tables of 0, 1 and NaN are coded in one pass."""
    if not na and all(isinstance(t, np.dtype) and t.kind in "biuf" for t in set(frame.dtypes)):
        values = frame.to_numpy()
        if values.dtype != object:
            ones, zeros, gaps = values == 1, values == 0, values != values
            if (ones | zeros | gaps).all() and (ones.any(axis=0) & zeros.any(axis=0)).all():
                codes = np.ascontiguousarray(ones.view(np.int8) - gaps.view(np.int8))
                return codes, [_WRONG_AND_RIGHT] * frame.shape[1]
    columns = [_categorise(column, na) for _, column in frame.items()]
    return np.column_stack([own for own, _ in columns]), [levels for _, levels in columns]


def _categorise(column: pd.Series, na: tuple[Any, ...]) -> tuple[Codes, pd.Index]:
    plain = isinstance(column.dtype, np.dtype)
    codes, found = pd.factorize(column.to_numpy() if plain else column.array, sort=True)
    labels = [_label(value) for value in found.tolist()]
    kept = np.array([label not in na for label in labels], bool)
    if kept.sum() > MOST_CATEGORIES:
        raise InputError(
            f"Item {quoted(column.name)} has {kept.sum():,} different answers; the limit is "
            f"{MOST_CATEGORIES}. If it names the students, pass it as id to pyca.data_format."
        )
    if {np.inf, -np.inf} & set(labels) - set(na):
        raise InputError(f"Item {quoted(column.name)} has an infinite answer; correct it.")
    renumbered = np.append(np.where(kept, kept.cumsum() - 1, MISSING), MISSING).astype(np.int8)
    levels = [label for label in labels if label not in na]
    return renumbered[codes], pd.Index(levels, tupleize_cols=False)


def _label(value: Any) -> Any:
    """Whole numbers stay whole in a column that missing answers made floating."""
    return int(value) if isinstance(value, bool | float) and value % 1 == 0 else value


def _response_type(
    frame: pd.DataFrame, categories: list[pd.Index], types: Sequence[ResponseType], keyed: bool
) -> ResponseType:
    answers = [levels.tolist() for levels in categories]
    beyond = [[answer for answer in own if answer not in (0, 1)] for own in answers]
    declared = [getattr(dtype, "ordered", None) for dtype in frame.dtypes]
    if keyed != (tuple(types) == ("rated",)) and not (keyed and "rated" in types):
        raise InputError("Rated responses, and only those, take a key of correct answers.")
    if not keyed and "binary" in types and not any(beyond):
        return "binary"
    negative = {x for own in beyond for x in own if isinstance(x, int | float) and x < 0}
    if negative == {-1} and all(order is None for order in declared):
        raise InputError(
            "The answers include -1. If it means no answer, use pyca.data_format(data, na=-1); "
            "if it is a category, make the columns categorical."
        )
    possible = [kind for kind in types if kind in (("rated",) if keyed else ("ordinal", "nominal"))]
    if len(possible) > 1 and all(declared):
        return "ordinal"
    if len(possible) != 1:
        item, own = next(p for p in zip(frame.columns, beyond, strict=True) if p[1])
        ask = "response_type='ordinal' or 'nominal', or a key of correct answers"
        raise InputError(
            f"Item {quoted(item)} has the answer {listed(own)}, so the responses are not binary. "
            + (f"Use pyca.data_format with {ask}; " if possible else "Score them as 0 and 1; ")
            + "give pyca.data_format any missing code as na, and a column of names as id."
        )
    if possible == ["ordinal"]:
        for item, levels, ordered in zip(frame.columns, categories, declared, strict=True):
            if len(levels) > 1 and levels.dtype.kind not in "iuf" and not ordered:
                raise InputError(
                    f"The answers to item {quoted(item)} ({listed(levels)}) have no order. "
                    "Use numbers, or pd.Categorical(..., categories, ordered=True)."
                )
    return possible[0]


def _key_codes(key: Any, items: pd.Index, categories: list[pd.Index]) -> Ints:
    if isinstance(key, Mapping) or (isinstance(key, pd.Series) and items.isin(key.index).any()):
        if absent := [item for item in items if item not in key]:
            raise InputError(f"key lacks item {listed(absent)}.")
        key = [key[item] for item in items]
    answers = np.ravel(np.asarray(key, dtype=object))
    if len(answers) != len(items) or pd.isna(answers).any():
        given = int(pd.notna(answers).sum())
        raise InputError(f"key has {given} answers for {len(items)} items; give one for each.")
    pairs = zip(categories, answers, strict=True)
    codes = np.array([own.tolist().index(x) if x in own else MISSING for own, x in pairs])
    if (codes == MISSING).all():
        raise InputError(
            f"No answer matches the key: it has {quoted(answers[0])} for item {quoted(items[0])}, "
            f"whose answers are {listed(categories[0])}."
        )
    if (codes == MISSING).any():
        warn(f"Nobody gave the keyed answer to item {listed(items[codes < 0])}; check the key.")
    return codes


def _shared_scale(categories: tuple[pd.Index, ...], dtypes: list[Any]) -> pd.Index | None:
    """The one ordered list that every item's categories come from, if there is one."""
    own = {tuple(levels.tolist()) for levels in categories}
    if len(own) == 1:
        return categories[0]
    used = {label for labels in own for label in labels}
    orders = {tuple(dtype.categories) for dtype in dtypes if hasattr(dtype, "categories")} or own
    scale = [label for label in max(sorted(orders, key=str), key=len) if label in used]
    if len(scale) < len(used):
        # Numbers and single letters are the same options in every item.
        numbers = all(isinstance(label, int | float) for label in used)
        if not numbers and not all(isinstance(label, str) and len(label) == 1 for label in used):
            return None
        scale = sorted(used)
    return pd.Index(scale, tupleize_cols=False) if len(scale) <= MOST_CATEGORIES else None
