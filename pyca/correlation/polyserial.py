"""The correlation of a continuous variable with the normal variable behind an ordinal one."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import ndtri, xlogy

from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError
from pyca.core.inputs import Factor, numeric_matrix, row_weights
from pyca.core.options import whole_number
from pyca.core.results import Section
from pyca.correlation.estimate import LatentCorrelation, labelled_cuts
from pyca.correlation.likelihood import covariance, maximise, serial_likelihood
from pyca.correlation.ordinal import MOST_CATEGORIES, ordinal, require_variation, two_variables
from pyca.correlation.tables import MAXCOR, checked_maxcor, deviance, normal_cuts

Estimator: TypeAlias = Literal["moment", "biserial", "two-step", "maximum likelihood"]


class Polyserial(LatentCorrelation):
    """A polyserial correlation; see `LatentCorrelation` for the estimate and its test.

    A moment estimate has no standard error, likelihood or test: they are NaN.

    Attributes
    ----------
    cuts : Series
        The thresholds of the ordinal variable.
    loglik : float
        The log-likelihood of the categories given the continuous variable.
    """

    _cuts: Floats
    _levels: pd.Index

    @property
    def cuts(self) -> pd.Series:
        return labelled_cuts(self._cuts, self._levels)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"estimate": self._estimate_table(), "cuts": self._threshold_table(self.cuts, 1)}

    def sections(self) -> list[Section]:
        kind = "Biserial" if len(self._cuts) == 1 else "Polyserial"
        return [*self._heading(kind), ("Thresholds", self.tables()["cuts"])]


def polyserial(
    x: Any,
    y: Any,
    *,
    ML: bool = False,
    std_err: bool = False,
    maxcor: float = MAXCOR,
    bins: int = 4,
    weights: Any = None,
    levels: Sequence[str] | None = None,
    max_cat: int = 20,
) -> Polyserial:
    """The correlation of continuous `x` with the normal variable behind ordinal `y`.

    R: ``polycor::polyserial``. Its test of bivariate normality cuts the standardised codes of `y`
    again, which can merge categories; the test here uses the categories, at the estimate.

    Parameters
    ----------
    x, y : vector
        Rows in which either is missing are left out, and counted.
    ML : bool
        Estimate the thresholds together with rho, with standard errors.
    std_err : bool
        As in R, this changes the estimator: from a moment formula to the two-step likelihood,
        which has a standard error and a test.
    bins : int
        The test cuts `x` into this many classes, equally likely under normality.
    maxcor, weights, levels, max_cat
        As in `polychor`.

    References
    ----------
    Olsson, Drasgow and Dorans (1982), The polyserial correlation coefficient. Psychometrika 47,
    337-347.

    Examples
    --------
    >>> import pyca
    >>> round(pyca.polyserial([1.2, 0.3, 2.2, 1.9, 3.1, 1.0], [1, 1, 2, 3, 3, 2]).rho, 4)
    0.8869
    """
    method: Estimator = "maximum likelihood" if ML else "two-step" if std_err else "moment"
    values, answers, counts = _pair(x, y, weights, levels, whole_number("max_cat", max_cat, 2))
    bins = checked_bins(bins)
    result = fit_serial(values, answers, counts, method, checked_maxcor(maxcor), bins)
    result._warn_if_irregular()
    return result


def biserial(
    x: Any, y: Any, *, weights: Any = None, levels: Sequence[str] | None = None
) -> Polyserial:
    """The classical biserial correlation of continuous `x` with binary `y`.

    R: ``psych::biserial``. It is the moment estimate of `polyserial` times sqrt((n - 1) / n), and
    is held within -1 to 1. For a standard error, use ``polyserial(x, y, std_err=True)``.

    Parameters
    ----------
    x, y : vector
        Rows in which either is missing are left out, and counted.
    weights, levels
        As in `polychor`.

    References
    ----------
    Pearson (1909), On a new method of determining correlation between a measured character A and
    a character B. Biometrika 7, 96-105.

    Examples
    --------
    >>> import pyca
    >>> round(pyca.biserial([1.2, 0.3, 2.2, 1.9, 3.1, 1.0], [0, 0, 0, 1, 1, 1]).rho, 4)
    0.4849
    """
    values, answers, counts = _pair(x, y, weights, levels, 20)
    result = fit_serial(values, answers, counts, "biserial", 1.0, 2)
    if len(result._levels) != 2:
        raise InputError(f"y has {len(result._levels)} categories, not 2. Use pyca.polyserial.")
    result._warn_if_irregular()
    return result


def checked_bins(bins: Any) -> int:
    """The number of classes of a continuous variable in the test of normality."""
    return whole_number("bins", bins, 2, MOST_CATEGORIES)


def fit_serial(
    x: pd.Series, y: Factor, weights: Floats, method: Estimator, maxcor: float, bins: int
) -> Polyserial:
    """Fit checked variables on the rows that have both; `y.levels` carries its name."""
    values, (codes, levels) = x.values, y
    incomplete = np.isnan(values) | (codes < 0)
    if (unused := incomplete | (weights == 0)).any():
        values, codes, weights = values[~unused], codes[~unused], weights[~unused]
        occurs = np.bincount(codes, minlength=len(levels)) > 0
        codes, levels = (occurs.cumsum() - 1)[codes], levels[occurs]
    require_variation(levels.name, levels)
    z, n = standard_scores(values, weights, x.name), float(weights.sum())
    cuts = normal_cuts(np.bincount(codes, weights).astype(float))
    rho = (weights * z) @ codes / np.exp(cuts * cuts / -2).sum() * math.sqrt(2 * math.pi)
    rho /= n if method == "biserial" else math.sqrt(n * (n - 1))
    estimate = np.concatenate([[min(max(rho, -maxcor), maxcor)], cuts[1:-1]])
    loglik, chisq, var, converged = math.nan, math.nan, np.full((1, 1), np.nan), True
    if method in ("two-step", "maximum likelihood"):
        free = 1 if method == "two-step" else len(estimate)
        estimate[0] = min(max(estimate[0], -0.95), 0.95)
        top, converged = maximise(
            partial(serial_likelihood, z, codes, weights), estimate, maxcor, free
        )
        estimate, loglik, var = top.parameters, top.loglik, covariance(top, maxcor, free)
        cuts[1:-1] = estimate[1:]
        chisq = binned_deviance((codes, cuts), binned(z, bins), weights, estimate[0])
    return Polyserial(
        rho=float(estimate[0]),
        var=var,
        n=n,
        n_missing=int(np.count_nonzero(incomplete)),
        loglik=loglik,
        chisq=chisq,
        df=len(levels) * (bins - 1) - 1,
        method="moment" if method == "biserial" else method,
        boundary=bool(abs(estimate[0]) >= maxcor),
        converged=converged,
        _cuts=estimate[1:],
        _levels=levels,
    )


def standard_scores(values: Floats, weights: Floats, name: object) -> Floats:
    """Values centred and scaled as by R's ``scale``, with the weights as frequencies."""
    if not len(values) or values.min() == values.max():
        require_variation(name, values[:1].tolist())
    if (n := weights.sum()) <= 1:
        raise InputError(f"weights count cases, but sum to {n:g}. Scale them to the sample size.")
    centred = values - weights @ values / n
    centred /= np.abs(centred).max()  # so that no square overflows
    return np.asarray(centred / math.sqrt(weights @ centred**2 / (n - 1)))


def binned(z: Floats, bins: int) -> tuple[Ints, Floats]:
    """The class of each standard score among `bins` equally likely ones, and their cuts."""
    cuts = ndtri(np.arange(bins + 1) / bins)
    # A score that equals a cut, as the mean often does, belongs below it whatever the rounding.
    return cuts[1:-1].searchsorted(z - 1e-12), cuts


def binned_deviance(
    first: tuple[Ints, Floats], second: tuple[Ints, Floats], weights: Floats, rho: float
) -> float:
    """The likelihood-ratio statistic of two variables' classes, against a bivariate normal."""
    from pyca.correlation.kernels import log_cells

    (x, rows), (y, columns) = first, second
    height, width = len(rows) - 1, len(columns) - 1
    table: Any = np.bincount(x * width + y, weights, height * width).reshape(height, width)
    loglik = np.sum(table * log_cells(rows, columns, rho, table))
    return float(deviance(xlogy(table, table / table.sum()).sum(), loglik))


def continuous(column: pd.Series) -> pd.Series:
    """A numeric variable as floats, with NaN for missing."""
    if column.dtype == np.float64 and not np.isinf(column.values).any():
        return column
    values = numeric_matrix(column.to_frame(), "the data", allow_missing=True).values
    return pd.Series(values[:, 0], name=column.name)


def _pair(
    x: Any, y: Any, weights: Any, levels: Sequence[str] | None, max_cat: int
) -> tuple[pd.Series, Factor, Floats]:
    first, second = two_variables(x, y)
    return continuous(first), ordinal(second, levels, max_cat), row_weights(weights, first.index)
