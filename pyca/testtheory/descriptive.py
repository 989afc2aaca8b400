"""Descriptive statistics of a test, of its items and of its students."""

import math
from collections.abc import Sequence
from functools import partial
from statistics import NormalDist
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats
from pyca.core.errors import InputError, warn
from pyca.core.results import Result, Section
from pyca.testtheory.fit_indices import category_counts
from pyca.testtheory.reliability import alphas
from pyca.testtheory.responses import Responses, ResponseType, as_responses
from pyca.testtheory.scores import (
    answer_points,
    item_total_correlations,
    pairwise_moments,
    passage_rates,
    quantiles,
    ratio,
    standardised,
)

SCORED_TYPES: tuple[ResponseType, ...] = ("binary", "ordinal", "rated")

_STANINE_WIDTHS = (0.04, 0.07, 0.12, 0.17, 0.20, 0.17, 0.12, 0.07)
_STANINE_SHARES = [math.fsum(_STANINE_WIDTHS[:k]) for k in range(1, 9)]
_STANINES = pd.RangeIndex(2, 10, name="stanine")
_TEST_STATISTICS = pd.Index(
    [
        *("test_length", "sample_size", "mean", "se_of_mean", "variance", "sd", "skewness"),
        *("kurtosis", "min", "q1", "median", "q3", "max", "range", "iqr"),
    ]
)


class TestStatistics(Result):
    """The distribution of total scores.

    Attributes
    ----------
    statistics : Series
        Moments and quartiles. Kurtosis is the excess over a normal distribution's.
    stanines : Series
        The score at which each stanine from 2 to 9 begins.
    scores : Series
        Each student's total; a missing answer scores 0.
    alpha : float
        Cronbach's alpha of that total, from pairwise covariances; `ctt` has more.
    """

    __test__ = False  # for pytest, which goes by the name

    statistics: pd.Series
    stanines: pd.Series
    scores: pd.Series
    alpha: float

    plots: ClassVar = {"scores": "classical:score_histogram"}
    guide: ClassVar = (
        "Negative skewness marks an easy test and positive a hard one. Stanines cut the students "
        "into nine groups of 4, 7, 12, 17, 20, 17, 12, 7 and 4 percent."
    )

    def sections(self) -> Sequence[Section]:
        return [
            "Test statistics",
            ("Total scores", self.statistics.to_frame("value")),
            ("Lowest score of each stanine", self.stanines),
            f"Cronbach's alpha: {self.alpha:.4f}",
        ]


class ItemStatistics(Result):
    """Each item's difficulty and its relation to the total score.

    Attributes
    ----------
    items : DataFrame
        For every type: n_responses; sd, dividing by n; entropy, from 0 to 1; item_total; and
        Pearson's score_correlation with the total and rest_correlation with the other items'.
        Binary and rated items have crr (the correct response rate), odds and threshold, and their
        item_total is against the passage rate. Ordinal ones have mean and threshold1, threshold2
        and so on, and their item_total is polyserial.
    """

    items: pd.DataFrame
    _responses: Responses

    plots: ClassVar = {"items": "classical:item_map"}
    guide: ClassVar = (
        "A threshold is the difficulty on a standard normal scale. An item whose rest correlation "
        "is near zero or negative does not measure what the others do: check its key and wording."
    )

    def biserial(self) -> pd.Series:
        """Each binary or rated item's biserial correlation with the standardised passage rate.

        R's ``exametrika::ITBiserial``: maximum likelihood, given the item's threshold.
        """
        from pyca.correlation.likelihood import maximise, serial_likelihood

        data = self._responses
        correct, observed = data.correct(), data.observed()
        standard = standardised(passage_rates(correct @ _weights(data), observed))
        values = np.full(len(data.items), np.nan)
        for item, (cut, given) in enumerate(zip(self.items["threshold"], observed.T, strict=True)):
            if math.isfinite(cut) and not np.isnan(standard[given]).any():
                # Students with one score and one answer count as one weighted row.
                rows, counts = np.unique(
                    standard[given] + 1j * correct[given, item], return_counts=True
                )
                likelihood = partial(
                    serial_likelihood, rows.real, rows.imag.astype(int), counts.astype(float)
                )
                values[item] = maximise(likelihood, np.array([0, cut]), 1 - 1e-8, 1)[0].parameters[
                    0
                ]
        return pd.Series(values, data.items, name="biserial")

    def sections(self) -> Sequence[Section]:
        return ["Item statistics", ("Items", self.items)]


class StudentAnalysis(Result):
    """Each student's score on several scales.

    Attributes
    ----------
    students : DataFrame
        n_responses; nrs, the weighted number right; passage, which is nrs per answer; and that
        rate's standard_score, percentile and stanine. A student with no answer has NaN.
    """

    students: pd.DataFrame

    guide: ClassVar = (
        "Students are compared by passage rate, so an unanswered item does not count against them. "
        "A percentile is the share of students at or below that rate, rounded up."
    )

    def sections(self) -> Sequence[Section]:
        return ["Student analysis", ("Students", self.students)]


def test_statistics(responses: Any) -> TestStatistics:
    """Describe the distribution of total scores.

    R's ``exametrika::TestStatistics`` and ``ScoreReport``. The latter's alpha mixes variances
    over n and n - 1 and scores missing answers as 0; here it comes from pairwise covariances.

    Parameters
    ----------
    responses : Responses, DataFrame or array
        Binary, ordinal or rated answers, a row a student.

    References
    ----------
    Shojima (2022), Test Data Engineering, chapter 2. Springer.

    Examples
    --------
    >>> import pyca
    >>> float(pyca.test_statistics(pyca.datasets.load("lsat6")).statistics["mean"])
    3.819
    """
    data = as_responses(responses, "test_statistics", SCORED_TYPES)
    points, weights = answer_points(data), _weights(data)
    covariances = pairwise_moments(points, data.observed())[0] * np.outer(weights, weights)
    scores = points @ weights
    count, mean = len(scores), scores.mean()
    second = float(np.mean((scores - mean) ** 2))
    standard, variance = ratio(scores - mean, math.sqrt(second)), second * count / (count - 1)
    squares = standard**2
    low, q1, median, q3, high, *stanines = quantiles(
        scores, [0, 0.25, 0.5, 0.75, 1, *_STANINE_SHARES]
    )
    values = [
        *(len(data.items), count, mean, math.sqrt(variance / count), variance, math.sqrt(variance)),
        *(squares @ standard / count, squares @ squares / count - 3),
        *(low, q1, median, q3, high, high - low, q3 - q1),
    ]
    return TestStatistics(
        statistics=pd.Series(np.array(values), _TEST_STATISTICS),
        stanines=pd.Series(np.array(stanines), _STANINES),
        scores=pd.Series(scores, data.students, name="score"),
        alpha=float(alphas(covariances)[-1]),
    )


test_statistics.__test__ = False  # type: ignore[attr-defined]


def item_statistics(responses: Any) -> ItemStatistics:
    """Describe each item, from the students who answered it.

    R's ``exametrika::ItemStatistics`` and ``ItemReport``. Unlike there, weights change only the
    total scores, never an item's rate; categories may start at 0 or have gaps; and rated items
    are described as right or wrong.

    Parameters
    ----------
    responses : Responses, DataFrame or array
        Binary, ordinal or rated answers, a row a student.

    References
    ----------
    Shojima (2022), Test Data Engineering, chapter 2. Springer.

    Examples
    --------
    >>> import pyca
    >>> pyca.item_statistics(pyca.datasets.load("lsat6")).items["crr"].tolist()
    [0.924, 0.709, 0.553, 0.763, 0.87]
    """
    data = as_responses(responses, "item_statistics", SCORED_TYPES)
    points, observed, weights = answer_points(data), data.observed(), _weights(data)
    scores, answers = points @ weights, observed.sum(axis=0)
    mean, (own, shared, total) = points.sum(axis=0) / answers, _moments(points, scores, observed)
    if data.key is None:
        shares = category_counts(data.codes)[:, :, 0] / answers[:, None]
        last = np.arange(1, shares.shape[1]) >= data.n_categories[:, None]
        cuts = _normal_quantiles(np.where(last, np.nan, shares.cumsum(axis=1)[:, :-1]))
        density = np.nansum(np.exp(-(cuts**2) / 2), axis=1) / math.sqrt(2 * math.pi)
        with_codes = _moments(np.maximum(data.codes, 0.0, dtype=float), scores, observed)[1]
        item_total = ratio(with_codes, np.sqrt(total) * density).clip(-1, 1)
        level = {"mean": mean, **{f"threshold{k + 1}": cut for k, cut in enumerate(cuts.T)}}
    else:
        shares = np.column_stack([1 - mean, mean])
        item_total = item_total_correlations(points, observed, weights)
        level = {
            "crr": mean,
            "odds": ratio(mean, 1 - mean),
            "threshold": _normal_quantiles(1 - mean),
        }
    nats = -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=1)
    rest = total - 2 * weights * shared + weights**2 * own
    columns = {
        "n_responses": answers,
        **level,
        "sd": np.sqrt(own),
        "entropy": nats / np.log(data.n_categories if data.key is None else 2),
        "item_total": item_total,
        "score_correlation": ratio(shared, np.sqrt(own * total)),
        "rest_correlation": ratio(
            shared - weights * own, np.sqrt(own * _without_noise(rest, total + own))
        ),
    }
    return ItemStatistics(items=pd.DataFrame(columns, data.items), _responses=data)


def student_analysis(responses: Any) -> StudentAnalysis:
    """Score each student: number right, passage rate, standard score, percentile and stanine.

    R's ``exametrika::StudentAnalysis``, which also counts missing answers as given, and whose
    rounding puts the 7th of 100 students in the 8th percentile.

    Parameters
    ----------
    responses : Responses, DataFrame or array
        Binary or rated answers, a row a student.

    References
    ----------
    Shojima (2022), Test Data Engineering, chapter 2. Springer.

    Examples
    --------
    >>> import pyca
    >>> answers = [[1] * right + [0] * (24 - right) for right in range(25)]
    >>> pyca.student_analysis(answers).students["percentile"].tolist()[:3]
    [4, 8, 12]
    """
    data = as_responses(responses, "student_analysis", ("binary", "rated"))
    observed, totals = data.observed(), data.correct() @ _weights(data)
    rates, scored = passage_rates(totals, observed), observed.any(axis=1)
    if np.ptp(known := rates[scored]) <= 1e-12 * known.max():
        raise InputError("Every student has the same passage rate, so they cannot be ranked.")
    at_or_below = np.sort(known).searchsorted(known * (1 + 1e-12), side="right")
    percentile = -(-100 * at_or_below // len(known))
    bounds = np.unique(quantiles(percentile, _STANINE_SHARES))
    if len(bounds) < len(_STANINE_SHARES):
        warn(f"Tied scores leave {len(bounds) + 1} stanines, not 9; they are numbered from 1.")
    places = np.array([percentile, 1 + bounds.searchsorted(percentile, side="right")])
    if not scored.all():
        places = np.where(scored, places[:, scored.cumsum() - 1], np.nan)
    columns = {
        "n_responses": observed.sum(axis=1),
        "nrs": totals,
        "passage": rates,
        "standard_score": standardised(rates),
        "percentile": places[0],
        "stanine": places[1],
    }
    return StudentAnalysis(students=pd.DataFrame(columns, data.students))


def _weights(data: Responses) -> Floats:
    if data.response_type == "binary" or (data.weights == 1).all():
        return data.weights
    warn(f"Weights count only in binary responses; these {data.response_type} ones are unweighted.")
    return np.ones(len(data.items))


def _moments(points: Floats, scores: Floats, observed: Bools) -> Floats:
    """Each item's variance, its covariance with the score, and the score's among its takers."""
    centred = scores - scores.mean()
    answers, score_sum, score_squares = (
        np.array([np.ones(len(scores)), centred, centred**2]) @ observed
    )
    mean, score_mean = points.sum(axis=0) / answers, score_sum / answers
    own = np.einsum("ij,ij->j", points, points) / answers - mean**2
    total = _without_noise(score_squares / answers - score_mean**2, score_squares / answers)
    return np.array([own, centred @ points / answers - mean * score_mean, total])


def _without_noise(variance: Floats, scale: Floats) -> Floats:
    """Zero for a variance that is only the rounding of a difference of this `scale`."""
    return np.where(variance > 1e-12 * scale, variance, 0)


def _normal_quantiles(shares: Floats) -> Floats:
    quantile = NormalDist().inv_cdf
    values = [quantile(p) if 0 < p < 1 else (p - 0.5) * math.inf for p in shares.ravel().tolist()]
    return np.reshape(values, shares.shape)
