"""Total scores and the moments of answers, which several test analyses start from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats
from pyca.core.memory import require_memory
from pyca.testtheory.responses import Responses


def category_labels(items: pd.Index, categories: Sequence[Any]) -> tuple[pd.MultiIndex, Bools]:
    """The (item, category) pairs, and their cells in a padded table of items x categories."""
    sizes = np.array([len(own) for own in categories])
    pairs = [(item, label) for item, own in zip(items, categories, strict=True) for label in own]
    used = np.arange(sizes.max()) < sizes[:, None]
    return pd.MultiIndex.from_tuples(pairs, names=["item", "category"]), used


def category_points(responses: Responses) -> Floats:
    """What each answer scores: items x categories, padded with zeros.

    A right answer scores 1. An ordinal answer scores its own value or, if it is text, its place
    on the scale counted from 1.
    """
    positions = np.arange(responses.n_categories.max())
    if responses.key is not None:
        return np.asarray(positions == responses.key[:, None], float)
    points = np.zeros((len(responses.items), len(positions)))
    scale = responses.scale()
    for row, own in zip(points, responses.categories, strict=True):
        if own.dtype.kind in "iuf":
            row[: len(own)] = own
        else:
            places = scale.get_indexer(own)
            row[: len(own)] = 1 + (places if (places >= 0).all() else positions[: len(own)])
    return points


def answer_points(responses: Responses) -> Floats:
    """What each student scores on each item; a missing answer scores 0."""
    if responses.key is not None:
        return responses.correct().astype(float)
    with_missing = np.pad(category_points(responses), ((0, 0), (0, 1)))
    return np.asarray(with_missing[np.arange(len(with_missing)), responses.codes])


def passage_rates(totals: Floats, observed: Bools) -> Floats:
    """Each student's score per item answered; NaN without any answer."""
    return ratio(totals, observed.sum(axis=1))


def standardised(values: Floats) -> Floats:
    """In sample standard deviations from the mean, passing over NaN."""
    return ratio(values - np.nanmean(values), np.nanstd(values, ddof=1))


def item_total_correlations(correct: Floats, observed: Bools, weights: Floats) -> Floats:
    """exametrika's ``ITCrr``: each binary item against the standardised passage rate.

    Its covariance divides by n and its SDs by n - 1, so it is (n - 1) / n of Pearson's.
    """
    standard = standardised(passage_rates(correct @ weights, observed))
    answers = observed.sum(axis=0)
    rate = correct.sum(axis=0) / answers
    spread = np.sqrt(rate * (1 - rate) * answers / (answers - 1))
    standard = np.where(observed.any(axis=1), standard, 0)
    return np.asarray((standard @ correct - rate * (standard @ observed)) / (spread * answers))


def joint_answers(observed: Bools) -> Floats:
    """For each pair of items, the number of students who answered both."""
    students, items = observed.shape
    require_memory(80 * items**2, f"A table of {items:,} items by items", "Use fewer items.")
    if observed.all():
        return np.full((items, items), float(students))
    mask = observed.astype(float)
    return np.asarray(mask.T @ mask)


def centred_correlations(values: Floats, observed: Bools) -> Floats:
    """Correlations about each column's own mean and SD, from the rows that a pair shares.

    `values` are 0 where missing. A pair with fewer than two rows gives NaN.
    """
    joint = joint_answers(observed)
    deviations = values - values.sum(axis=0) / joint.diagonal()
    deviations *= observed
    covariances = ratio(deviations.T @ deviations, joint - 1)
    spread = np.sqrt(covariances.diagonal())
    return ratio(covariances, np.outer(spread, spread))


def pairwise_moments(values: Floats, observed: Bools) -> tuple[Floats, Floats]:
    """R's ``cov`` and ``cor`` with ``use = "pairwise"``. `values` are 0 where missing."""
    joint, crossed = joint_answers(observed), values.T @ values
    if observed.all():
        sums, powers = values.sum(axis=0)[:, None], crossed.diagonal()[:, None]
    else:
        mask = observed.astype(float)
        sums, powers = values.T @ mask, (values**2).T @ mask
    products, squares = joint * crossed - sums * sums.T, joint * powers - sums**2
    return ratio(products, joint * (joint - 1)), ratio(products, np.sqrt(squares * squares.T))


def quantiles(values: Any, shares: Any) -> Floats:
    """R's default ``quantile``, to the last bit, since scores are compared with the result."""
    ordered, places = np.sort(values), 1 + (len(values) - 1) * np.asarray(shares)
    low, high = (ordered[end(places).astype(int) - 1] for end in (np.floor, np.ceil))
    part = places - np.floor(places)
    return np.asarray(np.where(low == high, low, (1 - part) * low + part * high))


def ratio(top: Any, bottom: Any) -> Floats:
    """`top / bottom`, and NaN where `bottom` is not positive."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))
