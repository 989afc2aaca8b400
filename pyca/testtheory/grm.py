"""Samejima's graded response model for ordinal items.

Thresholds are items x boundaries; an item with fewer categories is padded with infinity.
"""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats
from pyca.core.errors import InputError, listed, warn
from pyca.core.options import whole_number
from pyca.core.results import Section
from pyca.testtheory.bfgs import minimise
from pyca.testtheory.em import Answers
from pyca.testtheory.fit_indices import category_counts, index_tables, own_logliks
from pyca.testtheory.responses import Responses, as_responses
from pyca.testtheory.scores import category_labels, category_points, pairwise_moments, quantiles
from pyca.testtheory.trait import TraitModel, abilities, ability_axis, normal_log_weights

NODES = np.linspace(-6, 6, 51)
SCORING_NODES = np.arange(-600, 601) / 100

_LEAST_CHANCE = 1e-10
_TINY = 1e-300
_USUAL_SLOPES = (0.05, 10)


class GRM(TraitModel):
    """A fitted graded response model. `TraitModel` has the other attributes and the methods.

    Attributes
    ----------
    params : DataFrame
        Each item's slope and thresholds; NaN beyond its last threshold.
    ability : DataFrame
        EAP, PSD and the posterior mode (MAP), to the nearest 0.01.
    loglik : float
        The marginal log-likelihood. The fit indices use the likelihood at the EAPs instead.
    """

    guide: ClassVar = (
        "An item's k-th threshold is the ability at which half the students answer above its k-th "
        "category, and its slope says how sharply the answers follow ability. Abilities are on a "
        "standard normal scale. The fit indices treat each student's ability as known, so they "
        "flatter the model, and a chi-square can be negative."
    )

    def item_response(self, theta: Any = None) -> pd.DataFrame:
        at, categories = ability_axis(theta), self._responses.categories
        labels, used = category_labels(self.params.index, categories)
        return pd.DataFrame(_chances(self._above(at.to_numpy()))[used].T, at, labels)

    def sections(self) -> Sequence[Section]:
        return self._summary("Graded response model", self.params)

    def _above(self, theta: Floats) -> Floats:
        values = np.nan_to_num(self.params.to_numpy(), nan=np.inf)
        return _at_or_above(values[:, 0], values[:, 1:], theta)

    def _information(self, theta: Floats) -> Floats:
        above = self._above(theta)
        rates = self.params[["slope"]].to_numpy()[:, None] * np.diff(above * (1 - above), axis=1)
        return np.asarray((rates**2 / np.maximum(_chances(above), _LEAST_CHANCE)).sum(axis=1))

    def _expected_points(self, theta: Floats) -> Floats:
        points = category_points(self._responses)[:, :, None]
        return np.asarray((points * _chances(self._above(theta))).sum(axis=1))

    def _scoring(self) -> tuple[Floats, Floats]:
        return _scoring_table(self._above(SCORING_NODES)), SCORING_NODES


def grm(responses: Any, *, maxiter: int = 500) -> GRM:
    """Fit the graded response model by marginal maximum likelihood.

    R's ``exametrika::GRM``, from the same start and with the same stopping rule. The chance of an
    answer above category k is ``1 / (1 + exp(-slope * (theta - threshold[k])))``.

    Parameters
    ----------
    responses : Responses, DataFrame or array
        Ordinal answers, a row a student. Items may differ in their categories.
    maxiter : int
        The most steps of the search.

    References
    ----------
    Samejima (1969), Estimation of latent ability using a response pattern of graded scores.
    Psychometrika Monograph Supplement 17.

    Examples
    --------
    >>> import pyca
    >>> fit = pyca.grm(pyca.datasets.load("lsat6"))
    >>> round(fit.loglik, 2)
    -2466.65
    """
    data = as_responses(responses, "grm", ("ordinal",))
    if len(data.items) < 2:
        raise InputError("grm needs at least 2 items whose answers vary; there is only one.")
    likelihood = _Likelihood(data)
    with np.errstate(over="ignore", invalid="ignore"):  # the line search rejects wild trial steps
        best = minimise(
            likelihood, _start(data), reltol=1e-8, maxit=whole_number("maxiter", maxiter)
        )
    if not best.converged:
        warn(f"Not converged after {best.steps} steps; raise maxiter.")
    slopes, thresholds = likelihood.parameters(best.point)
    if (odd := (slopes < _USUAL_SLOPES[0]) | (slopes > _USUAL_SLOPES[1])).any():
        warn(
            f"Item {listed(data.items[odd])} has a slope near zero or above 10, so its parameters "
            "are poorly determined. Is it reversed, unrelated to the others, or a repeat?"
        )
    table = _scoring_table(_at_or_above(slopes, thresholds, SCORING_NODES))
    ability = abilities(data, table, SCORING_NODES)
    item_fit, fit_indices = _fit(data, slopes, thresholds, ability["EAP"].to_numpy())
    names = ["slope", *(f"threshold{k + 1}" for k in range(thresholds.shape[1]))]
    values = np.column_stack([slopes, np.where(likelihood.free, thresholds, np.nan)])
    return GRM(
        params=pd.DataFrame(values, data.items, names),
        ability=ability,
        item_fit=item_fit,
        fit_indices=fit_indices,
        loglik=-best.value,
        cycles=best.steps,
        converged=best.converged,
        _responses=data,
    )


class _Likelihood:
    """Minus the marginal log-likelihood, at a point without constraints.

    A point holds the log slopes, then each item's first threshold and the logs of its gaps.
    """

    def __init__(self, data: Responses) -> None:
        most = int(data.n_categories.max())
        self.answers, self.prior = Answers(data.codes, most), normal_log_weights(NODES)
        self.free: Bools = np.arange(1, most) < data.n_categories[:, None]

    def parameters(self, point: Floats) -> tuple[Floats, Floats]:
        return np.exp(point[: len(self.free)]), self._gaps(point).cumsum(axis=1)

    def __call__(self, point: Floats) -> tuple[float, Callable[[], Floats]]:
        slopes, thresholds = self.parameters(point)
        above = _at_or_above(slopes, thresholds, NODES)
        chances = np.maximum(_chances(above), _LEAST_CHANCE)
        posterior = self.answers.posterior(np.log(chances), self.prior)

        def gradient() -> Floats:
            by_logit = np.diff(posterior.counts / chances, axis=1) * (above * (1 - above))[:, 1:-1]
            distances = NODES - np.where(self.free, thresholds, 0)[:, :, None]
            by_log_slope = slopes * (by_logit * distances).sum(axis=(1, 2))
            by_gap = -slopes[:, None] * by_logit.sum(axis=2)[:, ::-1].cumsum(axis=1)[:, ::-1]
            by_gap[:, 1:] *= self._gaps(point)[:, 1:]
            return -np.concatenate([by_log_slope, by_gap[self.free]])

        return -posterior.loglik, gradient

    def _gaps(self, point: Floats) -> Floats:
        gaps = np.full(self.free.shape, np.inf)
        gaps[self.free] = point[len(self.free) :]
        gaps[:, 1:] = np.exp(gaps[:, 1:])
        return gaps


def _start(data: Responses) -> Floats:
    """Slopes from the first principal component; thresholds from quantiles of the answers."""
    numbers = data.codes.astype(float) + 1
    correlations = np.nan_to_num(pairwise_moments(numbers, data.observed())[1])
    np.fill_diagonal(correlations, 1)
    variances, components = np.linalg.eigh(correlations)
    explained = variances[-1] * components[:, -1] ** 2
    slopes = np.sqrt(explained / np.maximum(1 - explained, _LEAST_CHANCE)).clip(0.3, 2.5)
    parts = [np.log(slopes)]
    for codes, size in zip(data.codes.T, data.n_categories, strict=True):
        given = codes[codes >= 0] + 1.0
        if size == 2:
            parts.append(quantiles(given, [0.5]) - given.mean())
            continue
        cuts = quantiles(given, np.linspace(0.1, 0.9, size - 1))
        cuts -= np.median(cuts)
        for k in range(1, len(cuts)):
            if cuts[k] <= cuts[k - 1]:
                cuts[k] = cuts[k - 1] + 0.1
        parts += [cuts[:1], np.log(np.maximum(np.diff(cuts), 0.01))]
    return np.concatenate(parts)


def _fit(
    data: Responses, slopes: Floats, thresholds: Floats, theta: Floats
) -> tuple[pd.DataFrame, pd.Series]:
    """The likelihood at the students' abilities, against students grouped by total score."""
    edges = np.pad(thresholds, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
    model = []
    for slope, own, codes in zip(slopes, edges, data.codes.T, strict=True):
        given = codes >= 0
        below, above = (_logistic(slope * (theta[given] - own[codes[given] + k])) for k in (0, 1))
        model.append(np.log(below - above + 1e-16).sum())
    totals, group = np.unique((data.codes + 1).sum(axis=1), return_inverse=True)
    counts, boundaries = category_counts(data.codes, group, len(totals)), data.n_categories - 1
    benchmark, null = (own_logliks(c, _TINY) for c in (counts, counts.sum(axis=2, keepdims=True)))
    null_df = (len(totals) - 1) * boundaries
    return index_tables(model, benchmark, null, null_df - 1, null_df, data)


def _at_or_above(slopes: Floats, thresholds: Floats, theta: Floats) -> Floats:
    """The chance of each category or a higher one, then a zero: items x categories x abilities."""
    above = np.zeros((len(slopes), thresholds.shape[1] + 2, len(theta)))
    above[:, 0] = 1
    positive = np.maximum(slopes, _TINY)[:, None, None]
    above[:, 1:-1] = _logistic(positive * (theta - thresholds[:, :, None]))
    return above


def _chances(at_or_above: Floats) -> Floats:
    return np.asarray(at_or_above[:, :-1] - at_or_above[:, 1:])


def _scoring_table(at_or_above: Floats) -> Floats:
    return np.asarray(np.log(_chances(at_or_above).clip(_TINY)))


def _logistic(logits: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-logits)))
