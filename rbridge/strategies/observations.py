"""Tables of observations, from continuous to heavily tied."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.typing import NDArray

TIED = ("binary", "likert", "rounded", "repeated")
KINDS = (*TIED, "continuous", "clustered")


def simulate(kind: str, rows: int, columns: int, seed: int = 0) -> NDArray[np.float64]:
    """A seeded table of one of the `KINDS`."""
    random, shape = np.random.default_rng(seed), (rows, columns)
    if kind in ("binary", "likert"):
        return random.integers(*((0, 2) if kind == "binary" else (1, 6)), shape).astype(float)
    values = random.normal(size=shape)
    if kind == "clustered":
        return values + 4 * random.normal(size=(4, columns))[random.integers(0, 4, rows)]
    if kind == "repeated":
        return values[random.integers(0, max(2, rows // 2), rows) % rows]
    return {"rounded": values.round(1), "continuous": values}[kind]


@st.composite
def observations(
    draw: st.DrawFn,
    *,
    min_rows: int = 2,
    max_rows: int = 40,
    min_columns: int = 1,
    max_columns: int = 5,
    kinds: Sequence[str] = KINDS,
    missing: bool = False,
) -> NDArray[np.float64]:
    """A matrix of floats. With `missing`, some tables have NaN in about a tenth of their cells.

    Small tied tables are drawn cell by cell, so that a failure shrinks well.
    """
    kind = draw(st.sampled_from(kinds))
    shape = draw(st.integers(min_rows, max_rows)), draw(st.integers(min_columns, max_columns))
    seed = st.integers(0, 2**32 - 1)
    values: Any
    if kind in ("binary", "likert") and shape[0] * shape[1] <= 40:
        cells = st.integers(0, 1) if kind == "binary" else st.integers(1, 5)
        values = draw(arrays(np.int64, shape, elements=cells, fill=st.nothing())).astype(float)
    else:
        values = simulate(kind, *shape, draw(seed))
    if missing and draw(st.booleans()):
        values[np.random.default_rng(draw(seed)).random(shape) < 0.1] = np.nan
    return np.asarray(values)


def tied_observations(**limits: Any) -> st.SearchStrategy[NDArray[np.float64]]:
    """Binary, Likert, rounded or repeated rows, where many distances are equal."""
    return observations(kinds=TIED, **limits)
