"""Ordinal and mixed data, cut from normal variables."""

from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.typing import NDArray

_SEEDS = st.integers(0, 2**32 - 1)
_WORDS = ("never", "rarely", "sometimes", "often", "mostly", "always", "без конца")


def questionnaire(
    rows: int,
    categories: Any,
    *,
    loading: float = 0.7,
    missing: float = 0.0,
    skew: float = 0.3,
    seed: int = 0,
) -> pd.DataFrame:
    """Items on one factor, a column for each count in `categories`; 0 leaves it continuous."""
    random = np.random.default_rng(seed)
    factor, columns = random.normal(size=rows), {}
    for number, count in enumerate(categories, 1):
        weight = loading * random.choice([1, 1, 0.8, -1])
        values = weight * factor + (1 - weight**2) ** 0.5 * random.normal(size=rows)
        cuts = np.linspace(-2, 2, count + 1)[1:-1] + skew * random.normal()
        columns[f"q{number}"] = (
            np.digitize(values, cuts) + 1 if count else (10 + 3 * values).round(2)
        )
    frame = pd.DataFrame(columns)
    return frame.mask(random.random(frame.shape) < missing) if missing else frame


def answers_of(table: NDArray[np.float64]) -> pd.DataFrame:
    """The two columns of answers, from 1, that a table counts."""
    cells = np.repeat(list(np.ndindex(table.shape)), table.ravel().astype(int), axis=0)
    return pd.DataFrame(cells + 1, columns=["q1", "q2"])


def worded(column: pd.Series) -> pd.Series:
    """Codes from 1 as an ordered categorical whose order is not alphabetical."""
    codes = column.fillna(0).astype(int) - 1
    return pd.Series(pd.Categorical.from_codes(codes, _WORDS, ordered=True), name=column.name)


@st.composite
def questionnaires(
    draw: st.DrawFn,
    *,
    rows: tuple[int, int] = (15, 300),
    items: tuple[int, int] = (2, 4),
    categories: tuple[int, ...] = (2, 3, 4, 5),
) -> pd.DataFrame:
    """Weakly to almost perfectly related items, some skewed and some with missing answers."""
    # Sizes come from the seed, because hypothesis favours the smallest.
    random = np.random.default_rng(seed := draw(_SEEDS))
    return questionnaire(
        int(np.exp(random.uniform(*np.log(rows)))),
        random.choice(categories, random.integers(items[0], items[1] + 1)),
        loading=draw(st.sampled_from([0.7, 0.5, 0.2, 0.85, 0.98])),
        missing=draw(st.sampled_from([0, 0, 0.05, 0.3])),
        skew=draw(st.sampled_from([0.3, 0, 0.9])),
        seed=seed,
    )


@st.composite
def ordinal_tables(draw: st.DrawFn, *, largest: int = 7) -> NDArray[np.float64]:
    """Counts from a cut normal, at times with one outlying answer; or any small counts at all."""
    shape = draw(st.integers(2, largest)), draw(st.integers(2, largest))
    kind = draw(st.sampled_from(["normal", "normal", "outlier", "any"]))
    if kind == "any":
        counts = arrays(np.int64, shape, elements=st.integers(0, 30), fill=st.nothing())
        return draw(counts).astype(float)
    random = np.random.default_rng(draw(_SEEDS))
    rho, n = np.tanh(1.2 * random.normal()), int(10 ** random.uniform(1.3, 4.5))
    x, noise = random.normal(size=(2, n))
    edges = [np.r_[-np.inf, np.sort(random.uniform(-2, 2, size - 1)), np.inf] for size in shape]
    table: NDArray[np.float64] = np.histogram2d(x, rho * x + (1 - rho**2) ** 0.5 * noise, edges)[0]
    table[0, -1 if rho > 0 else 0] += kind == "outlier"
    return table
