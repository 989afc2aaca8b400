"""The two-step polychoric estimate, for a stack of tables at once."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri, xlogy

from pyca.core.arrays import Bools, Floats, Ints
from pyca.core.options import real_number

MAXCOR = 0.9999


class TableFits(NamedTuple):
    """One entry a table. `rho` is NaN where a variable takes fewer than two values."""

    rho: Floats
    information: Floats
    loglik: Floats
    saturated: Floats
    df: Ints
    rows: Floats
    columns: Floats
    tables: Floats


def checked_maxcor(maxcor: Any) -> float:
    """The bound on |rho|, far enough from 1 for 1 - rho to keep its digits."""
    real_number("maxcor", maxcor, 0, 1, strict=True)
    return real_number("maxcor", maxcor, 0, 0.999999)


def normal_cuts(margins: Floats) -> Floats:
    """The cuts, from -inf to inf, that give a standard normal these margins (the last axis)."""
    below, above = np.zeros((2, *margins.shape[:-1], margins.shape[-1] + 1))
    margins.cumsum(axis=-1, out=below[..., 1:])
    margins[..., ::-1].cumsum(axis=-1, out=above[..., -2::-1])
    tail = np.minimum(below, above) / np.maximum(below + above, 1e-300)
    return np.asarray(np.copysign(ndtri(tail), below - above))


def fit_tables(
    tables: Floats,
    maxcor: float = MAXCOR,
    correct: float = 0.0,
    margins: tuple[Floats, Floats] | None = None,
) -> TableFits:
    """Fit each table, with `correct` in its empty cells, at the cuts of `margins` or its own."""
    from pyca.correlation.kernels import two_step

    own = tables.sum(axis=2), tables.sum(axis=1)
    in_row, in_column = (side > 0 for side in margins or own)
    usable = ((own[0] > 0).sum(axis=1) > 1) & ((own[1] > 0).sum(axis=1) > 1)
    if correct:
        empty = (tables == 0) & in_row[:, :, None] & in_column[:, None, :]
        tables = np.where(empty, correct, tables)
        own = tables.sum(axis=2), tables.sum(axis=1)
        if margins:  # the items' cuts and the filled cells define a fit even for a constant pair
            usable = ~(empty == (in_row[:, :, None] & in_column[:, None, :])).all(axis=(1, 2))
    rows, columns = (normal_cuts(side) for side in margins or own)
    found, fitted = np.full((len(tables), 3), np.nan), np.empty((usable.sum(), 3))
    two_step(np.ascontiguousarray(tables[usable]), rows[usable], columns[usable], maxcor, fitted)
    found[usable] = fitted
    totals = own[0].sum(axis=1)
    saturated = xlogy(tables, tables).sum(axis=(1, 2)) - xlogy(totals, totals)
    df = (in_row.sum(axis=1) - 1) * (in_column.sum(axis=1) - 1) - 1
    return TableFits(found[:, 0], found[:, 1], found[:, 2], saturated, df, rows, columns, tables)


def on_boundary(rho: Any, maxcor: float) -> Bools:
    """Whether the likelihood was still rising at the bound."""
    return np.asarray(np.abs(rho) >= maxcor)


def standard_errors(fits: TableFits, maxcor: float) -> Floats:
    """From the observed information, with the cuts taken as known; NaN on the boundary."""
    regular = (fits.information > 0) & ~on_boundary(fits.rho, maxcor)
    return np.where(regular, fits.information, np.nan) ** -0.5


def deviance(saturated: Any, loglik: Any) -> Any:
    """The likelihood-ratio statistic against the saturated model; 0 if it is rounding error."""
    gain = saturated - loglik
    return np.where(gain <= 1e-14 * np.abs(saturated), 0.0, 2 * gain)


def upper_tail(chisq: Any, df: Any) -> Any:
    """The p-value of a chi-square; NaN where there are no degrees of freedom to test."""
    return chdtrc(np.where(np.greater(df, 0), df, np.nan), chisq)
