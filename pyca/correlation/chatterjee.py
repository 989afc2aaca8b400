"""Chatterjee's xi: how nearly one variable is a function of another."""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError, warn
from pyca.core.memory import require_memory
from pyca.core.options import whole_number
from pyca.core.parallel import blocks, with_progress
from pyca.core.random import RandomStream
from pyca.core.results import Result, Section
from pyca.correlation.matrix_result import named_pairs
from pyca.correlation.ordinal import ranked, two_variables
from pyca.testtheory.responses import as_responses

_DRAWS_PER_BLOCK = 50_000
_GUIDE = (
    "Xi is near 0 for independent variables, and near 1 when the second is a function of the "
    "first, of any shape. It is not symmetric. Ties in the first are broken at random."
)


class Chatterjee(Result):
    """Chatterjee's xi of y on x.

    Attributes
    ----------
    xi : float
        The mean over `B` random ways of breaking the ties in x.
    sd, se : float
        The spread over those ways, and the error that it leaves in `xi`. Not sampling errors.
    n, n_missing : int
        The complete pairs, and the rows left out as incomplete.
    """

    xi: float
    sd: float
    se: float
    B: int
    n: int
    n_missing: int
    seed: int

    guide = _GUIDE

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"estimate": pd.DataFrame([self.fields()])}

    def sections(self) -> list[Section]:
        spread = f" (mean of {self.B:,} tie-breaks, error {self.se:.2g})" if self.B > 1 else ""
        left_out = f"; {self.n_missing:,} incomplete rows left out" if self.n_missing else ""
        return [
            "Chatterjee's correlation",
            f"xi = {self.xi:.4f}{spread}",
            f"n = {self.n:,}{left_out}; seed {self.seed}",
        ]


class ChatterjeeMatrix(Result):
    """Chatterjee's xi for every ordered pair of items.

    Attributes
    ----------
    correlations : DataFrame
        How nearly each column's item is a function of each row's, averaged over `B` tie-breaks.
    """

    correlations: pd.DataFrame
    B: int
    seed: int

    plots: ClassVar = {"heatmap": "correlation:xi_heat_map"}
    guide = _GUIDE

    def sections(self) -> list[Section]:
        return [
            "Chatterjee's correlations",
            f"Means of {self.B:,} tie-breaks; seed {self.seed}",
            ("Xi of the column on the row", self.correlations),
        ]


def chatterjee_xi(
    x: Any, y: Any, *, B: int = 1, seed: int | None = None, levels: Sequence[str] | None = None
) -> Chatterjee:
    """Chatterjee's rank correlation: how nearly `y` is a function of `x`.

    R: ``exametrika::chatterjee_xi``, and with ``B=1000`` its ``xi_stable``. Incomplete rows are
    left out and counted; R ranks missing values as if they were the largest.

    Parameters
    ----------
    x, y : vector
        Numbers or ordered categories.
    B : int
        How many random ways of breaking the ties in `x` to average over.
    seed : int, optional
        As in R's ``set.seed``.
    levels : list, optional
        The order of text categories, lowest first.

    References
    ----------
    Chatterjee (2021), A new coefficient of correlation. JASA 116, 2009-2022.

    Examples
    --------
    >>> import pyca
    >>> x = range(-50, 51)
    >>> round(pyca.chatterjee_xi(x, [value**2 for value in x]).xi, 2)
    0.94
    """
    first, second = (ranked(column, levels).codes for column in two_variables(x, y))
    stream = RandomStream(seed)
    values = _xi(first, second, _checked_repeats(B), stream)
    if np.isnan(values[0]):
        raise InputError("y must take at least two values in the rows that have both x and y.")
    sd, missing = values.std(ddof=1) if B > 1 else math.nan, np.count_nonzero((first | second) < 0)
    return Chatterjee(
        xi=float(values.mean()),
        sd=float(sd),
        se=float(sd / math.sqrt(B)),
        B=len(values),
        n=len(first) - int(missing),
        n_missing=int(missing),
        seed=stream.seed,
    )


def chatterjee_matrix(
    responses: Any, *, B: int = 1000, seed: int | None = None
) -> ChatterjeeMatrix:
    """Chatterjee's xi of every item on every other, each on the rows that have both.

    R: ``exametrika::chatterjee_matrix``.

    Parameters
    ----------
    responses : table or Responses
        Ordinal or binary answers, a row a respondent.
    B, seed
        As in `chatterjee_xi`.

    References
    ----------
    Chatterjee (2021), A new coefficient of correlation. JASA 116, 2009-2022.

    Examples
    --------
    >>> import pyca
    >>> pyca.chatterjee_matrix(pyca.datasets.load("lsat6"), B=10, seed=1).correlations.shape
    (5, 5)
    """
    answers = as_responses(responses, "chatterjee_matrix", ("binary", "ordinal"))
    repeats, stream, size = _checked_repeats(B), RandomStream(seed), len(answers.items)
    codes, matrix = answers.codes.T.astype(np.int64, order="C"), np.eye(size)
    for j, k in with_progress(permutations(range(size), 2), size * (size - 1), "Breaking ties"):
        matrix[j, k] = _xi(codes[j], codes[k], repeats, stream).mean()
    if (missing := np.isnan(matrix + matrix.T)).any():
        warn(
            f"Xi is missing for {named_pairs(answers.items, missing)}: one item does not vary in "
            "the rows that have both."
        )
    correlations = pd.DataFrame(matrix, answers.items, answers.items)
    return ChatterjeeMatrix(correlations=correlations, B=repeats, seed=stream.seed)


def _checked_repeats(B: Any) -> int:
    repeats = whole_number("B", B)
    require_memory(24 * repeats, f"B = {repeats:,}", "Lower it.")
    return repeats


def _xi(x: Ints, y: Ints, repeats: int, stream: RandomStream) -> Floats:
    """Xi for each tie-break; NaN if y is constant. As in R, each draws a uniform for every row."""
    from pyca.correlation.chatterjee_kernels import rank_jumps

    both = (x | y) >= 0
    x, y, n = x[both], y[both], int(both.sum())
    in_x, in_y = np.bincount(x), np.bincount(y)
    below, tied, ranks = (in_x.cumsum() - in_x)[x], in_x[x], in_y.cumsum()[y]
    lower = (in_y.cumsum() - in_y).astype(float)
    jumps, spread = np.empty(repeats), in_y @ (lower * (n - lower))
    for start, stop in blocks(repeats, _DRAWS_PER_BLOCK // (n + 1) + 1):
        uniforms = stream.peek(n * (stop - start))
        stream.skip(len(uniforms))
        rank_jumps(below, tied, ranks, uniforms.reshape(stop - start, n), jumps[start:stop])
    return np.asarray(1 - n * jumps / (2 * spread if spread else np.nan))
