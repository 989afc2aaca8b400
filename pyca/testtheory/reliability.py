"""Classical reliability: Cronbach's alpha and McDonald's omega, with and without each item."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats
from pyca.core.errors import listed, warn
from pyca.core.results import Result, Section
from pyca.testtheory.association import latent_correlations, paired_responses, require_every_pair
from pyca.testtheory.scores import answer_points, centred_correlations, pairwise_moments, ratio

_MOST_STEPS = 5000
_MOST_STARTS = 8
_DOMINANCE = 4  # of the first eigenvalue over the second
_RUNAWAY_COMMUNALITY = 4  # a standardised loading of 2


class CTT(Result):
    """Reliability from three matrices: covariance, phi or pearson, and tetrachoric or polychoric.

    Attributes
    ----------
    reliability : DataFrame
        Alpha and omega, a row for each matrix. Omega is NaN where one factor has no solution:
        with fewer than 3 items, or when a standardised loading runs past 2.
    alpha_without, omega_without : DataFrame
        The same without each item: items by matrices.
    """

    reliability: pd.DataFrame
    alpha_without: pd.DataFrame
    omega_without: pd.DataFrame

    plots: ClassVar = {"without": "classical:reliability_without"}
    guide: ClassVar = (
        "The covariance row is the reliability of the total score. The last row describes the "
        "continuous variables assumed behind the answers, and is higher. Alpha assumes that all "
        "items load equally and omega does not. An item without which they rise weakens the test."
    )

    def sections(self) -> Sequence[Section]:
        return [
            f"Classical reliability of {len(self.alpha_without):,} items",
            ("Reliability", self.reliability),
            ("Alpha without each item", self.alpha_without),
            ("Omega without each item", self.omega_without),
        ]


def ctt(responses: Any) -> CTT:
    """Estimate reliability by alpha and omega, for the whole test and without each item.

    R's ``exametrika::CTT``, which takes only binary data, has no omega without an item, and
    searches for omega's loadings from a random start. Here the search runs to convergence.

    Parameters
    ----------
    responses : Responses, DataFrame or array
        Binary or ordinal answers, a row a student. Rated ones count as right or wrong. Each pair
        of items uses the students who answered both.

    References
    ----------
    Cronbach (1951), Psychometrika 16, 297-334. McDonald (1999), Test Theory. Erlbaum.

    Examples
    --------
    >>> import pyca
    >>> pyca.ctt(pyca.datasets.load("lsat6")).reliability["alpha"].round(3).tolist()
    [0.295, 0.293, 0.476]
    """
    data = paired_responses(responses, "ctt")
    points, observed = answer_points(data), data.observed()
    matrices = [
        pairwise_moments(points, observed)[0],
        centred_correlations(points, observed),
        latent_correlations(data),
    ]
    kinds = ["phi", "tetrachoric"] if data.response_type == "binary" else ["pearson", "polychoric"]
    names = pd.Index(["covariance", *kinds], name="matrix")
    alpha = np.array([alphas(require_every_pair(matrix, data)) for matrix in matrices])
    omega, communality = np.array([omegas(matrix) for matrix in matrices]).swapaxes(0, 1)
    if (improper := communality[:, -1] > 1).any():
        warn(
            f"Omega from the {listed(names[improper])} matrix is not to be trusted: one factor "
            "leaves an item a negative error variance."
        )
    return CTT(
        reliability=pd.DataFrame({"alpha": alpha[:, -1], "omega": omega[:, -1]}, names),
        alpha_without=pd.DataFrame(alpha[:, :-1].T, data.items, names),
        omega_without=pd.DataFrame(omega[:, :-1].T, data.items, names),
    )


def alphas(matrix: Floats) -> Floats:
    """Alpha without each item in turn, and last with them all."""
    own = np.append(matrix.diagonal(), 0)
    total = matrix.sum() - 2 * np.append(matrix.sum(axis=0), 0) + own
    count = np.append(np.full(len(matrix), len(matrix) - 1), len(matrix))
    total[np.abs(total) < 1e-12 * own.sum()] = np.nan  # the total score is constant
    return np.asarray(ratio(count, count - 1) * (1 - (own.sum() - own) / total))


def omegas(matrix: Floats) -> tuple[Floats, Floats]:
    """Omega without each item in turn and last with them all, and each fit's top communality."""
    kept, variances = 1 - np.eye(len(matrix) + 1, len(matrix)), matrix.diagonal()
    kept[kept.sum(axis=1) < 3] = np.nan
    loadings = _one_factor(matrix - np.diag(variances), variances, kept)
    common, communality = loadings.sum(axis=1) ** 2, (loadings**2 / variances).max(axis=1)
    with np.errstate(invalid="ignore"):
        omega = common / (common + kept @ variances - (loadings**2).sum(axis=1))
    return np.where(communality < _RUNAWAY_COMMUNALITY, omega, np.nan), communality


def _one_factor(shared: Floats, variances: Floats, kept: Floats) -> Floats:
    """Loadings whose products best fit the off-diagonal cells, for each row's set of items.

    Unless one factor dominates there may be several minima, so single items are tried as well.
    """
    sizes, directions = np.linalg.eigh(shared)
    starts = directions[:, -1:].T * np.sqrt(sizes[-1])
    if len(shared) < _MOST_STARTS or _DOMINANCE * sizes[-2] > sizes[-1]:
        by_item = (shared + np.diag(variances)) / np.sqrt(variances)[:, None]
        starts = np.vstack([starts, by_item[(shared**2).sum(axis=1).argsort()[-_MOST_STARTS:]]])
    loadings = (starts[:, None] * kept).reshape(-1, len(shared))
    _descend(loadings, shared, variances, np.tile(kept, (len(starts), 1)))
    misfits = np.nan_to_num(_misfit(shared, loadings), nan=np.inf).reshape(len(starts), -1)
    best = loadings[misfits.argmin(axis=0) * len(kept) + np.arange(len(kept))]
    # As one loading runs to infinity, its item's cells are fitted exactly and no others at all.
    at_infinity = -2 * (kept * (kept @ shared**2)).max(axis=1)
    best[misfits.min(axis=0) >= at_infinity * (1 + 1e-9)] = np.inf
    return np.asarray(best)


def _descend(loadings: Floats, shared: Floats, variances: Floats, kept: Floats) -> None:
    """Gauss-Newton steps in place. Their matrix is a diagonal plus an outer product."""
    rounding = 1e-15 * (shared**2).sum()
    going = np.flatnonzero(~np.isnan(loadings[:, 0]))
    lengths = np.ones((len(kept), 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        for _ in range(_MOST_STEPS):
            if not len(going):
                break
            now, length = loadings[going], lengths[going]
            squares = now**2
            others = squares.sum(axis=1, keepdims=True) - squares
            downhill = kept[going] * (now @ shared) - others * now
            diagonal = others * (1 + 1e-9) - squares
            plain, bent = downhill / diagonal, now / diagonal
            step = length * (plain - bent * _dots(now, plain) / (1 + _dots(now, bent)))
            better = _misfit(shared, now + step) <= _misfit(shared, now) + rounding
            loadings[going] = now = np.where(better, now + step, now)
            lengths[going] = np.where(better, np.minimum(2 * length, 1), length / 4)
            moving = (step**2 / variances).max(axis=1) > 1e-17
            going = going[moving & ((now**2 / variances).max(axis=1) < 10 * _RUNAWAY_COMMUNALITY)]


def _misfit(shared: Floats, loadings: Floats) -> Floats:
    """The sum of squared off-diagonal residuals, less that of the cells themselves."""
    squares = loadings**2
    products = _dots(loadings, loadings) ** 2 - _dots(squares, squares)
    return products - 2 * _dots(loadings @ shared, loadings)


def _dots(first: Floats, second: Floats) -> Floats:
    return np.asarray((first * second).sum(axis=1, keepdims=True))
