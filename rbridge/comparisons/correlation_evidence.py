"""Likelihoods of polychoric and polyserial correlations that share no code or method with pyca.

Cell probabilities are conditional integrals by tanh-sinh quadrature, and derivatives are finite
differences. They settle which side is right when pyca and R disagree.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, log_ndtr, logsumexp, ndtr, ndtri, xlogy

_STEPS = np.arange(-3.2, 3.21, 0.05)
_SPREAD = np.pi / 2 * np.sinh(_STEPS)
_NODES = 1 / (1 + np.exp(-2 * _SPREAD))
_LOG_WEIGHTS = np.log(0.05 * np.pi / 4 * np.cosh(_STEPS) / np.cosh(_SPREAD) ** 2)
_REACH = 12.0


class Model(NamedTuple):
    """Functions of rho followed by the thresholds; `cuts` are those of the margins."""

    loglik: Callable[[Any], float]
    chisq: Callable[[Any], float]
    cuts: Any
    df: int


def table_loglik(table: Any, rows: Any, columns: Any, rho: float) -> float:
    """The log-likelihood of a table of counts at finite thresholds."""
    i, j = np.nonzero(table)
    x0, x1 = np.r_[-_REACH, rows][i], np.r_[rows, _REACH][i]
    y0, y1 = np.r_[-np.inf, columns][j], np.r_[columns, np.inf][j]
    slope, spread = rho or 1e-300, math.sqrt(1 - rho**2)
    with np.errstate(all="ignore"):
        # The integrand peaks or turns sharply only at these points, so they end the pieces.
        marks = [x0, x1, 0 * x0, y0 * slope, y1 * slope]
        marks += [(y + away * spread) / slope for y in (y0, y1) for away in (-8, 0, 8)]
        ends = np.sort(np.clip(marks, x0, x1), axis=0)[..., None]
        widths = np.diff(ends, axis=0)
        x = ends[:-1] + widths * _NODES
        given = _log_interval(*((y[:, None] - rho * x) / spread for y in (y0, y1)))
        terms = given - x**2 / 2 - math.log(2 * math.pi) / 2 + np.log(widths) + _LOG_WEIGHTS
    return float(table[i, j] @ logsumexp(terms, axis=(0, 2)))


def table_model(table: Any, cuts: Any = None) -> Model:
    """The polychoric model of a table, by default at the thresholds of its margins."""
    height, width = table.shape
    if cuts is None:
        cuts = np.r_[margin_cuts(table.sum(axis=1)), margin_cuts(table.sum(axis=0))]

    def loglik(at: Any) -> float:
        return table_loglik(table, at[1:height], at[height:], at[0])

    saturated = float(xlogy(table, table / table.sum()).sum())
    return Model(loglik, lambda at: 2 * (saturated - loglik(at)), cuts, table.size - height - width)


def serial_model(x: Any, codes: Any, bins: int) -> Model:
    """The polyserial model of complete data, with codes from 0 that all occur."""
    z, count = (x - x.mean()) / x.std(ddof=1), codes.max() + 1

    def loglik(at: Any) -> float:
        cuts, spread = np.r_[-np.inf, at[1:], np.inf], math.sqrt(1 - at[0] ** 2)
        return float(_log_interval(*((cuts[codes + e] - at[0] * z) / spread for e in (0, 1))).sum())

    classes, edges = _classes(z, bins)
    table = np.zeros((count, bins))
    np.add.at(table, (codes, classes), 1)
    binned = table_model(table, edges)
    cuts = margin_cuts(np.bincount(codes))
    return Model(loglik, lambda at: binned.chisq(np.r_[at, edges]), cuts, count * (bins - 1) - 1)


def pearson_p_value(x: Any, y: Any, bins: int) -> float:
    """The test of bivariate normality of two continuous variables."""
    both = ~np.isnan(x + y)
    scores = [((v - np.nanmean(v)) / np.nanstd(v, ddof=1))[both] for v in (x, y)]
    (first, edges), (second, _) = (_classes(z, bins) for z in scores)
    table = np.zeros((bins, bins))
    np.add.at(table, (first, second), 1)
    at = np.r_[np.corrcoef(x[both], y[both])[0, 1], edges, edges]
    return float(chdtrc(bins**2 - 2, table_model(table, edges).chisq(at)))


def margin_cuts(margin: Any) -> Any:
    """The thresholds of a margin."""
    return ndtri(np.cumsum(margin)[:-1] / np.sum(margin))


def skewed_cuts(count: int, skew: float) -> Any:
    """Equal steps on -3 to 3, shifted so that the category codes have this skewness."""
    from scipy.optimize import brentq

    steps, codes = np.linspace(-3, 3, count + 1), np.arange(count)

    def excess(shift: float) -> float:
        shares = np.diff(np.r_[0, ndtr(steps[1:-1] + shift), 1])
        centred = codes - shares @ codes
        return float(shares @ centred**3 / (shares @ centred**2) ** 1.5 - skew)

    return steps[1:-1] + (skew and brentq(excess, *np.copysign([1e-3, 6], skew), xtol=1e-14))


def codes_of(column: Any, levels: Sequence[Any] | None = None) -> Any:
    """Codes from 0 in the variable's order, with -1 for missing."""
    column = pd.Series(column)
    if levels is not None and pd.api.types.infer_dtype(column) == "string":
        column = column.astype(pd.CategoricalDtype(levels))
    return pd.factorize(column, sort=True)[0]


def is_maximum(model: Model, at: Any, free: int, maxcor: float, rival: float) -> bool:
    """Whether no other rho, R's `rival` among them, and no nearby threshold is more likely."""
    top = model.loglik(at)
    z = math.atanh(at[0])
    others = np.r_[np.tanh(np.r_[z - 1e-4, z + 1e-4, np.linspace(-5, 5, 11)]), rival]
    points = [np.r_[rho, at[1:]] for rho in others[~np.isnan(others)].clip(-maxcor, maxcor)]
    step = _step(at)
    points += [at + sign * step * unit for unit in np.eye(len(at))[1:free] for sign in (-1, 1)]
    return all(model.loglik(point) <= top + 1e-11 * (1 + abs(top)) for point in points)


def has_covariance(model: Model, at: Any, var: Any, maxcor: float) -> bool:
    """Whether `var` inverts the likelihood's curvature; on the boundary, whether it is missing."""
    if abs(at[0]) >= maxcor:
        return bool(np.isnan(var).all())
    steps = np.eye(len(at))[: len(var)] * _step(at) * 3
    steps[0, 0] = 1e-3 * (1 - abs(at[0]))
    curvature = np.empty(var.shape)
    for i, j in zip(*np.triu_indices(len(var)), strict=True):
        corners = [(a * b, a * steps[i] + b * steps[j]) for a in (-1, 1) for b in (-1, 1)]
        change = sum(sign * model.loglik(at + move) for sign, move in corners)
        curvature[i, j] = curvature[j, i] = -change / (4 * steps[i, i] * steps[j, j])
    scale = np.sqrt(np.abs(np.outer(curvature.diagonal(), curvature.diagonal())))
    noise = 1e-15 * (1 + abs(model.loglik(at))) / np.outer(steps.diagonal(), steps.diagonal())
    units = np.outer(*[np.sqrt(var.diagonal())] * 2)
    information = np.linalg.inv(var / units) / units
    return bool((np.abs(information - curvature) <= 1e-3 * scale + noise).all())


def has_p_value(model: Model, at: Any, p_value: float) -> bool:
    """Whether the test of bivariate normality gives this p-value."""
    if model.df == 0:
        return math.isnan(p_value)
    return math.isclose(chdtrc(model.df, max(model.chisq(at), 0)), p_value, abs_tol=1e-5)


def _step(at: Any) -> float:
    gaps = np.abs(np.diff(at[1:]))
    return float(
        min(3e-4 * math.sqrt(1 - at[0] ** 2), 1e-3 * gaps.min(initial=1, where=gaps > 1e-7))
    )


def _classes(z: Any, bins: int) -> tuple[Any, Any]:
    edges = margin_cuts(np.ones(bins))
    return np.digitize(z.round(11), edges, right=True), edges


def _log_interval(low: Any, high: Any) -> Any:
    upper = low > 0
    low, high = np.where(upper, -high, low), np.where(upper, -low, high)
    return log_ndtr(high) + np.log1p(-np.exp(log_ndtr(low) - log_ndtr(high)))
