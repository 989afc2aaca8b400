"""Contingency tables and categorical surveys."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

TableKind: TypeAlias = Literal[
    "small", "sparse", "huge", "2x2", "thin", "blocks", "deficient", "tied", "fractional", "empty"
]

ODD_LABELS = (
    *("a", "A", "b c", " ", "1", "01", "TRUE", "NA", "x.y", "да", "日本", "é", "$x$", "<b>"),
    *('"', "a'b", "\\", "-1", "if", "X1", "%s", "a,b"),
)

_SEEDS = st.integers(0, 2**32 - 1).map(np.random.default_rng)


@st.composite
def contingency_tables(
    draw: st.DrawFn, kinds: Sequence[TableKind] = get_args(TableKind), min_size: int = 2
) -> pd.DataFrame:
    """Tables of counts with ordinary or odd labels.

    Parameters
    ----------
    kinds : sequence of str
        Any of: "small" counts; "sparse"; "huge", with counts up to 1e12; "2x2"; long and "thin";
        diagonal "blocks"; rank-"deficient"; with "tied" singular values; "fractional"; and with
        an "empty" row or column, which no other kind has.
    min_size : int
        The fewest rows and columns, except of "2x2".
    """
    kind = draw(st.sampled_from(kinds))
    rows, columns = (draw(st.integers(min_size, max(min_size, 8))) for _ in range(2))
    counts = _counts(draw, kind, rows, columns).astype(float)
    if kind != "empty":
        counts[~counts.any(axis=1), 0] = 1
        counts[0, ~counts.any(axis=0)] = 1
    counts = counts.T if draw(st.booleans()) else counts
    return pd.DataFrame(counts, _labels(draw, len(counts), "r"), _labels(draw, len(counts.T), "c"))


@st.composite
def surveys(
    draw: st.DrawFn, *, min_rows: int = 4, max_rows: int = 60, missing: bool = False
) -> pd.DataFrame:
    """Two to six Categorical columns, each with at least two levels in use.

    The answers are unrelated, related, copied from another question, or split the respondents
    into groups with nothing in common. Levels are declared in any order, and some go unused.
    """
    rows, random = draw(st.integers(min_rows, max_rows)), draw(_SEEDS)
    kind = draw(st.sampled_from(["related", "free", "copied", "disconnected"]))
    trait, columns = random.random(rows), dict[str, Any]()
    for number in range(1, draw(st.integers(2, 6)) + 1):
        size = draw(st.integers(2, 5))
        if kind == "free":
            codes = draw(arrays(np.int64, rows, elements=st.integers(0, size - 1)))
        elif kind == "copied" and number == 2:
            codes = np.maximum(columns["q1"].codes, 0) % size
        else:
            follows = random.random(rows) < draw(st.sampled_from([0.5, 0.8, 0.2]))
            codes = np.where(follows, (trait * size).astype(int), random.integers(size, size=rows))
        if missing and draw(st.booleans()):
            codes[2:][random.random(rows - 2) < 0.15] = -1
        codes[1] = (codes[0] + 1) % size if codes[1] == codes[0] else codes[1]
        if kind == "disconnected":
            codes, size = np.where((trait > 0.6) & (codes >= 0), codes + size, codes), 2 * size
        levels = random.permutation(_labels(draw, size, "l")).tolist()
        columns[f"q{number}"] = pd.Categorical.from_codes(codes, levels)
    return pd.DataFrame(columns, [f"r{number}" for number in range(1, rows + 1)])


def _counts(draw: st.DrawFn, kind: TableKind, rows: int, columns: int) -> Any:
    def cells(shape: Any, most: int, least: int = 0) -> Any:
        return draw(arrays(np.int64, shape, elements=st.integers(least, most), fill=st.nothing()))

    random = draw(_SEEDS)
    match kind:
        case "sparse":
            return random.integers(1, 9, (2 * rows, columns)) * (
                random.random((2 * rows, columns)) < 0.2
            )
        case "huge":
            digits = draw(st.sampled_from([(9, 12), (3, 9), (0, 12)]))
            return np.round(10 ** random.uniform(*digits, (rows, columns)))
        case "2x2":
            return cells((2, 2), 1000)
        case "thin":
            return random.poisson(random.gamma(2, 3, (draw(st.integers(20, 80)), min(columns, 4))))
        case "blocks":
            groups = draw(st.integers(2, 4))
            same = np.arange(rows)[:, None] % groups == np.arange(columns) % groups
            return cells((rows, columns), 20, 1) * same
        case "deficient":
            rank = draw(st.integers(1, 3))
            return cells((rows, rank), 9, 1) @ cells((rank, columns), 9, 1)
        case "tied":  # a circulant table's singular values come in pairs
            return cells(rows, 9)[(np.arange(rows)[:, None] - np.arange(rows)) % rows]
        case "fractional":
            return random.random((rows, columns)) * 10.0 ** draw(st.integers(-6, 3))
        case "empty":
            return cells((rows, columns), 9) * (np.arange(columns) != draw(st.integers(0, 1)))
    return cells((rows, columns), 30)


def _labels(draw: st.DrawFn, count: int, prefix: str) -> list[str]:
    if count <= len(ODD_LABELS) and draw(st.booleans()):
        return [str(label) for label in draw(_SEEDS).permutation(ODD_LABELS)[:count]]
    return [f"{prefix}{number}" for number in range(1, count + 1)]
