"""From cells as people type them to columns of numbers, truth values or text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache, partial
from itertools import filterfalse
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyca.core.errors import InputError, listed, quoted, warn
from pyca.core.parallel import thread_map

MISSING = frozenset({"", "NA"})
# Among numbers these can only mean "no value". Among words they are answers.
MISSING_NUMBER = frozenset({"nan", "n/a", "#n/a", "na", "<na>", "null", "#null!", "."})

_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?id|student|respondent|participant|subject|row[ _.]?names?|unnamed: 0|№|#|番号"
    r"|学籍番号|(student|respondent|participant|subject|response|case|person)"
    r"[ _.-]?(id|no\.?|number))|.*[a-z]I[Dd]|.+\\.+"
)
_TRUTH = {"true": True, "false": False}
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d+)?|[{mark}]\d+)"
        r"(?:e[+-]?\d+)?|[+-]?inf",
        re.IGNORECASE,
    )
    for mark, group in (".,", ",.")
}


def clean(cell: Any) -> str:
    """A cell as text, without stray spaces and with accents in one form."""
    if isinstance(cell, float):
        return "" if cell != cell else repr(float(cell)).removesuffix(".0")
    return "" if cell is None else unicodedata.normalize("NFC", str(cell)).strip()


def is_identifier(name: object) -> bool:
    """Whether a column's name says that it identifies the rows."""
    return name == "" or _IDENTIFIER.fullmatch(str(name)) is not None


def has_leading_zero(cell: Any) -> bool:
    """Whether a cell would lose a digit as a number."""
    return re.match(r"0\d", str(cell)) is not None


@lru_cache(4096)
def is_number(text: str) -> bool:
    """Whether text is a number with either decimal mark."""
    return any(number(text, mark) is not None for mark in _NUMBER)


def number(text: str, mark: str) -> float | None:
    """The value of `text` with `mark` as its decimal mark, or None if it has none."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if not _NUMBER[mark].fullmatch(text):
        return None
    return float(re.sub(rf"[^\w+{mark}-]", "", text).replace(mark, "."))


def kinds(frame: pd.DataFrame) -> list[str]:
    """NumPy's letter for each column's kind of value."""
    return [dtype.kind for dtype in frame.dtypes.tolist()]


class Column:
    """A column that the parser left as text, examined by its distinct cells."""

    def __init__(self, cells: pd.Series, na_values: Collection[str]) -> None:
        self.name, self.cells = cells.name, cells
        self.codes, distinct = pd.factorize(cells)
        gaps = [None] if len(cells) and self.codes.min() < 0 else []  # which the code -1 finds
        self.distinct = distinct.tolist() + gaps
        self.texts = [clean(cell) for cell in self.distinct]
        self.absent = [text in MISSING or text in na_values for text in self.texts]
        self.readings = {mark: found for mark in _NUMBER if (found := self._numbers(mark))}

    def values(self, marks: Collection[str]) -> Any:
        """The column's values, given the decimal marks that the table may use."""
        readings = [found for mark, found in self.readings.items() if mark in marks]
        if readings := readings or list(self.readings.values()):
            first, last = np.array(readings[0]), np.array(readings[-1])
            if (differ := (first != last) & ~np.isnan(first)).any():
                at = int(differ.argmax())
                raise InputError(
                    f"Column {quoted(self.name)} holds {self.texts[at]!r}, which is either "
                    f"{first[at]:g} or {last[at]:g}. Name the decimal mark: decimal='.' or "
                    "decimal=','."
                )
            return whole_if_possible(first)[self.codes]
        texts = [None if gone else text for text, gone in zip(self.texts, self.absent, strict=True)]
        present = {text for text in texts if text is not None}
        if all(text.lower() in _TRUTH for text in present):
            truths = pd.array([text and _TRUTH[text.lower()] for text in texts], "boolean")
            return (truths if None in texts else truths.to_numpy(bool))[self.codes]
        if len(present) < len(self.codes):
            self._warn_of_near_duplicates(present)
        if texts == self.distinct and isinstance(self.cells.dtype, pd.StringDtype):
            return self.cells
        return pd.Series(texts).array[self.codes]

    def _numbers(self, mark: str) -> list[float]:
        found = []
        for cell, text, gone in zip(self.distinct, self.texts, self.absent, strict=True):
            if gone or text.lower() in MISSING_NUMBER:
                found.append(np.nan)
            elif (value := float(cell) if _is_real(cell) else number(text, mark)) is None:
                return []
            else:
                found.append(value)
        return found

    def _warn_of_near_duplicates(self, texts: set[str]) -> None:
        spellings = defaultdict(list)
        for text in sorted(texts):
            spellings[unicodedata.normalize("NFKC", text).casefold().rstrip(".")].append(text)
        if alike := next((group for group in spellings.values() if len(group) > 1), None):
            warn(
                f"Column {quoted(self.name)} holds {listed(alike)}, which count as different "
                "categories. If they are one answer, spell them alike."
            )


def typed(
    frame: pd.DataFrame,
    decimal: str | None,
    parsed_with: str | None,
    na_values: Collection[str],
) -> pd.DataFrame:
    """Give each column its type. `parsed_with` is the decimal mark that the parser assumed."""
    kind_of = dict(zip(frame.columns.tolist(), kinds(frame), strict=True))
    texts = [frame[name] for name, kind in kind_of.items() if kind not in "biuf"]
    loose = thread_map(partial(Column, na_values=na_values), [*filterfalse(_is_code, texts)])
    marks = {decimal} if decimal else _decimal_marks(frame, loose, parsed_with)
    changed = {column.name: column.values(marks) for column in loose}
    for name in [name for name, kind in kind_of.items() if kind == "f"]:
        if (whole := whole_if_possible(frame[name].to_numpy())).dtype.kind == "i":
            changed[name] = whole
    return pd.DataFrame(dict(frame.items()) | changed, copy=False) if changed else frame


def whole_if_possible(values: Any) -> Any:
    """Integers, if the floats are all whole, so that a category prints as 2 and not as 2.0."""
    whole = (values == np.floor(values)).all() and (np.abs(values) < 2**53).all()
    return values.astype(np.int64) if whole else values


def _decimal_marks(frame: pd.DataFrame, loose: Collection[Column], parsed: str | None) -> set[str]:
    """The marks that the table shows it uses; both if it shows neither."""
    shown = {next(iter(c.readings)): c.name for c in loose if len(c.readings) == 1}
    if parsed and any(column.readings for column in loose):
        floats = frame.select_dtypes("float")
        fractional = (floats > np.floor(floats)).any()
        if fractional.any():
            shown[parsed] = fractional.idxmax()
    if len(shown) == 2 and parsed:
        raise InputError(
            f"Column {quoted(shown['.'])} seems to have decimal points and column "
            f"{quoted(shown[','])} decimal commas. Name the decimal mark: decimal='.' or "
            "decimal=','."
        )
    return set(shown or _NUMBER)


def _is_code(cells: pd.Series) -> bool:
    """Whether a column holds identifiers such as 007, which must stay text."""
    return is_identifier(cells.name) and any(map(has_leading_zero, cells.head(100)))


def _is_real(cell: Any) -> bool:
    return not isinstance(cell, str | bool) and isinstance(cell, Real)
