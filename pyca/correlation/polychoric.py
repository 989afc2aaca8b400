"""The polychoric correlation of one pair of ordinal variables."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.errors import InputError, listed, warn
from pyca.core.inputs import Matrix, numeric_matrix, row_weights
from pyca.core.options import real_number, whole_number
from pyca.core.results import Section
from pyca.correlation.bivariate import bivariate_normal_cells
from pyca.correlation.estimate import LatentCorrelation, labelled_cuts
from pyca.correlation.likelihood import covariance, joint_fit
from pyca.correlation.ordinal import MOST_CATEGORIES, ordinal, require_variation, two_variables
from pyca.correlation.tables import MAXCOR, checked_maxcor, deviance, fit_tables, standard_errors


class Polychoric(LatentCorrelation):
    """A polychoric correlation; see `LatentCorrelation` for the estimate and its test.

    Attributes
    ----------
    row_cuts, col_cuts : Series
        The thresholds of the first and second variable.
    observed, expected : DataFrame
        The table that was fitted, with any correction, and the model's counts.
    """

    _counts: Matrix
    _cuts: tuple[Floats, Floats]

    plots: ClassVar = {"latent": "correlation:latent_normal"}

    @property
    def row_cuts(self) -> pd.Series:
        return labelled_cuts(self._cuts[0], self._counts.rows)

    @property
    def col_cuts(self) -> pd.Series:
        return labelled_cuts(self._cuts[1], self._counts.columns)

    @property
    def observed(self) -> pd.DataFrame:
        return pd.DataFrame(*self._counts, copy=True)

    @property
    def expected(self) -> pd.DataFrame:
        counts = bivariate_normal_cells(*self._cuts, self.rho) * self._counts.values.sum()
        return pd.DataFrame(counts, self._counts.rows, self._counts.columns)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "estimate": self._estimate_table(),
            "row_cuts": self._threshold_table(self.row_cuts, 1),
            "col_cuts": self._threshold_table(self.col_cuts, len(self._counts.rows)),
            "observed": self.observed,
            "expected": self.expected,
        }

    def sections(self) -> list[Section]:
        tables = self.tables()
        return [
            *self._heading("Polychoric" if self.df else "Tetrachoric"),
            ("Row thresholds", tables["row_cuts"]),
            ("Column thresholds", tables["col_cuts"]),
        ]


def polychor(
    x: Any,
    y: Any = None,
    *,
    ML: bool = False,
    maxcor: float = MAXCOR,
    correct: float = 0.0,
    weights: Any = None,
    levels: Sequence[str] | None = None,
    max_cat: int = 20,
) -> Polychoric:
    """The correlation of the two normal variables behind two ordinal ones.

    R: ``polycor::polychor(x, y, ML, std.err = TRUE)``. The estimate here is the true maximum.
    polycor's searches stop up to about 1e-3 short of it, and further when a cell's probability
    underflows.

    Parameters
    ----------
    x : vector or table
        The first variable or, without `y`, a table of counts with its categories in order.
    y : vector, optional
        The second variable. Rows in which either is missing are left out, and counted.
    ML : bool
        Estimate the thresholds together with rho, instead of from the margins first.
    maxcor : float
        The bound on the size of rho. An estimate that reaches it is flagged.
    correct : float
        The count that replaces each empty cell; psych uses 0.5.
    weights : vector, optional
        How many cases each row of `x` and `y` stands for.
    levels : list, optional
        The order of text categories, lowest first. Ordered categoricals keep their own.
    max_cat : int
        A numeric variable with more distinct values than this is refused as continuous.

    References
    ----------
    Olsson (1979), Maximum likelihood estimation of the polychoric correlation coefficient.
    Psychometrika 44, 443-460.

    Examples
    --------
    >>> import pyca
    >>> fit = pyca.polychor([[10, 5, 2], [3, 12, 4], [1, 6, 9]])
    >>> round(fit.rho, 3), round(fit.std_error, 3)
    (0.628, 0.108)
    """
    counts, n_missing = _counts(x, y, weights, levels, whole_number("max_cat", max_cat, 2))
    return _fit(counts, n_missing, ML, maxcor, correct)


def tetrachoric(
    x: Any,
    y: Any = None,
    *,
    correct: float = 0.5,
    maxcor: float = MAXCOR,
    weights: Any = None,
    levels: Sequence[str] | None = None,
) -> Polychoric:
    """The polychoric correlation of two binary variables, with 0.5 in any empty cell.

    R: ``psych::tetrachoric(table(x, y))``. For many items, use `polychoric_matrix`.

    Parameters
    ----------
    x : vector or table
        The first variable or, without `y`, a 2 x 2 table of counts.
    y : vector, optional
        The second variable.
    correct : float
        The count that replaces an empty cell. With 0, such a table fits on the boundary.
    maxcor, weights, levels
        As in `polychor`.

    References
    ----------
    Pearson (1900), On the correlation of characters not quantitatively measurable.
    Philosophical Transactions of the Royal Society A 195, 1-47.

    Examples
    --------
    >>> import pyca
    >>> round(pyca.tetrachoric([[20, 10], [0, 20]]).rho, 4)
    0.9168
    """
    counts, n_missing = _counts(x, y, weights, levels, 20)
    if counts.values.shape != (2, 2):
        raise InputError(
            f"A tetrachoric correlation needs a 2 x 2 table, and this is {len(counts.rows)} x "
            f"{len(counts.columns)}. Use pyca.polychor, or pyca.polychoric_matrix for many items."
        )
    return _fit(counts, n_missing, False, maxcor, correct)


def _fit(counts: Matrix, n_missing: int, ML: bool, maxcor: float, correct: float) -> Polychoric:
    maxcor = checked_maxcor(maxcor)
    fits = fit_tables(counts.values[None], maxcor, real_number("correct", correct, 0))
    table, height = np.array(fits.tables[0], order="C"), len(counts.rows)
    estimate = np.concatenate([fits.rho, fits.rows[0, 1:-1], fits.columns[0, 1:-1]])
    loglik, var, converged = fits.loglik[0], standard_errors(fits, maxcor)[None] ** 2, True
    if ML:
        top, converged = joint_fit(table, estimate[0], maxcor)
        estimate, loglik, var = top.parameters, top.loglik, covariance(top, maxcor, len(estimate))
    result = Polychoric(
        rho=float(estimate[0]),
        var=var,
        n=float(counts.values.sum()),
        n_missing=n_missing,
        loglik=float(loglik),
        chisq=float(deviance(fits.saturated[0], loglik)),
        df=int(fits.df[0]),
        method="maximum likelihood" if ML else "two-step",
        boundary=bool(abs(estimate[0]) >= maxcor),
        converged=converged,
        _counts=counts._replace(values=table),
        _cuts=(estimate[1:height], estimate[height:]),
    )
    result._warn_if_irregular("" if table.all() else " Pass correct=0.5 to fill the empty cells.")
    return result


def _counts(
    x: Any, y: Any, weights: Any, levels: Sequence[str] | None, max_cat: int
) -> tuple[Matrix, int]:
    """The table without empty margins, and the number of incomplete rows."""
    if y is None:
        return _given_table(x, weights, max_cat), 0
    first, second = two_variables(x, y)
    rows, columns = ordinal(first, levels, max_cat), ordinal(second, levels, max_cat)
    shape = len(rows.levels) + 1, len(columns.levels) + 1  # missing answers count in slot 0
    cells = rows.codes * shape[1]
    cells += columns.codes
    cells += shape[1] + 1
    cases = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    table = cases.astype(float)
    if weights is not None:
        table = np.bincount(cells, row_weights(weights, first.index), cases.size).reshape(shape)
    counts = _without_empty_margins(Matrix(table[1:, 1:], rows.levels, columns.levels))
    if not counts.values.size:
        raise InputError("No row has both x and y, so they have no correlation.")
    require_variation(first.name, counts.rows)
    require_variation(second.name, counts.columns)
    return counts, len(cells) - int(cases[1:, 1:].sum())


def _given_table(x: Any, weights: Any, max_cat: int) -> Matrix:
    if weights is not None:
        raise InputError("weights applies to the rows of x and y; a table holds its own counts.")
    given = numeric_matrix(x)
    if (negative := given.values < 0).any():
        raise InputError(f"The table has a negative count at {given.place(negative)}.")
    counts = _without_empty_margins(given)
    shape = counts.values.shape
    if min(shape) < 2 or max(shape) > min(max_cat, MOST_CATEGORIES):
        raise InputError(
            f"Without y, x is a table of counts, with 2 to max_cat = {max_cat} non-empty rows and "
            f"columns; this has {shape[0]:,} x {shape[1]:,}. For raw answers, pass two variables "
            "or use pyca.polychoric_matrix."
        )
    for side, axis, labels in (("rows", 1, given.rows), ("columns", 0, given.columns)):
        if (empty := ~given.values.any(axis=axis)).any():
            warn(f"These {side} of the table are empty and were left out: {listed(labels[empty])}.")
    return counts


def _without_empty_margins(counts: Matrix) -> Matrix:
    rows, columns = counts.values.any(axis=1), counts.values.any(axis=0)
    if rows.all() and columns.all():
        return counts
    return Matrix(counts.values[np.ix_(rows, columns)], counts.rows[rows], counts.columns[columns])
