"""How well a model fits, between a null model and a benchmark (Shojima 2022, chapter 4).

Indices carry exametrika's names. Missing answers count in no likelihood.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats, Ints
from pyca.testtheory.em import Answers
from pyca.testtheory.responses import Codes, Responses

INDEX_NAMES = pd.Index(
    [
        *("model_log_like", "bench_log_like", "null_log_like"),
        *("model_Chi_sq", "null_Chi_sq", "model_df", "null_df"),
        *("NFI", "RFI", "IFI", "TLI", "CFI", "RMSEA", "AIC", "CAIC", "BIC"),
    ]
)

SHORTEST_GUARDED_TEST = 12
_LONGEST_GUARDED_TEST = 700


def log_guard(n_items: int) -> float:
    """What is added to a probability before its logarithm: exametrika's exp(-items).

    On a short test that is large enough to bias the estimates, and on a very long one it
    underflows, so the number of items is held between two bounds.
    """
    return math.exp(-min(max(n_items, SHORTEST_GUARDED_TEST), _LONGEST_GUARDED_TEST))


def bernoulli_loglik(right: Any, wrong: Any, chance: Any, guard: float) -> Floats:
    """The log-likelihood of each cell's counts of right and wrong answers."""
    return np.asarray(right * np.log(chance + guard) + wrong * np.log(1 - chance + guard))


def index_values(
    model: Any, benchmark: Any, null: Any, model_df: Any, null_df: Any, n_students: Any
) -> Floats:
    """The values of `INDEX_NAMES`, on the last axis, from three log-likelihoods and two df."""
    given = np.broadcast_arrays(model, benchmark, null, model_df, null_df)
    model, benchmark, null, df, null_df = np.array(given, float)
    chi, null_chi = 2 * (benchmark - model), 2 * (benchmark - null)
    with np.errstate(divide="ignore", invalid="ignore"):
        positive_df = np.where(df > 0, df, np.nan)
        ratio, null_ratio = chi / positive_df, null_chi / null_df
        misfit = [
            chi / null_chi,
            ratio / null_ratio,
            (chi - df) / (null_chi - df),
            (ratio - 1) / (null_ratio - 1),
            (chi - df) / (null_chi - null_df),
        ]
        rmsea = np.sqrt(np.maximum(chi - df, 0) / (positive_df * (n_students - 1)))
    criteria = [chi - df * penalty for penalty in _penalties(n_students)]
    relative = 1 - np.clip(misfit, 0, 1)
    values = [model, benchmark, null, chi, null_chi, df, null_df, *relative, rmsea, *criteria]
    return np.array(values).T


def index_series(
    model: float, benchmark: float, null: float, model_df: float, null_df: float, n_students: int
) -> pd.Series:
    """A test's indices: exametrika's ``TestFitIndices``."""
    values = index_values(model, benchmark, null, model_df, null_df, n_students)
    return pd.Series(values, INDEX_NAMES)


def index_tables(
    model: Any, benchmark: Any, null: Any, model_df: Any, null_df: Any, responses: Responses
) -> tuple[pd.DataFrame, pd.Series]:
    """Each item's indices and the whole test's, from values by item or common to all items."""
    n_students = len(responses.students)
    values = index_values(model, benchmark, null, model_df, null_df, n_students)
    model, benchmark, null, _, _, model_df, null_df = values[:, :7].sum(axis=0)
    whole = index_series(model, benchmark, null, model_df, null_df, n_students)
    return pd.DataFrame(values, responses.items, INDEX_NAMES), whole


def binary_item_fit(
    responses: Responses, item_loglik: Floats, item_parameters: Any
) -> tuple[pd.DataFrame, pd.Series]:
    """``ItemFitIndices`` and ``TestFitIndices`` against students grouped by total score."""
    benchmark, null, groups = _score_group_logliks(responses)
    df = groups - np.asarray(item_parameters)
    return index_tables(item_loglik, benchmark, null, df, groups - 1, responses)


def binary_fit(responses: Responses, loglik: float, parameters: float) -> pd.Series:
    """``TestFitIndices`` against students grouped by total score."""
    benchmark, null, groups = _score_group_logliks(responses)
    return _against_groups(responses, loglik, parameters, benchmark.sum(), null.sum(), groups)


def rated_fit(responses: Responses, membership: Floats, chance: Floats) -> pd.Series:
    """`binary_fit` of rated answers, from each class's chance of each item's right answer."""
    answers, chances = Answers(responses.scored().codes, 2), np.stack([1 - chance, chance], axis=1)
    loglik = answers.predictive_loglik(membership, chances, log_guard(len(chance)))
    return binary_fit(responses, loglik, chance.size)


def saturated_fit(responses: Responses, loglik: float, parameters: float) -> pd.Series:
    """``TestFitIndices`` against a benchmark that gives each answer pattern its own group."""
    codes = np.ascontiguousarray(responses.codes)
    groups = len(np.unique(codes.view(f"V{codes.shape[1]}")))
    benchmark = 0.0
    if responses.response_type != "binary":  # exametrika guards log(1) for these alone
        benchmark = responses.observed().sum() * math.log(1 + log_guard(codes.shape[1]))
    null = null_logliks(responses).sum()
    return _against_groups(responses, loglik, parameters, benchmark, null, groups)


def nominal_fit(responses: Responses, loglik: float, parameters: float) -> pd.Series:
    """``TestFitIndices`` with no benchmark: the criteria are -2 loglik plus a penalty."""
    values = np.full(len(INDEX_NAMES), np.nan)
    values[0], values[2] = loglik, null_logliks(responses).sum()
    values[-3:] = parameters * _penalties(len(responses.students)) - 2 * loglik
    return pd.Series(values, INDEX_NAMES)


def null_logliks(responses: Responses) -> Floats:
    """Each item's log-likelihood if all students share one distribution of answers."""
    counts = category_counts(responses.codes)[:, :, 0]
    return own_logliks(counts[:, :, None], log_guard(len(counts)))


def category_counts(codes: Codes, groups: Ints | None = None, n_groups: int = 1) -> Ints:
    """Counts of answers by item, category and the students' group, which counts from 0."""
    slots = int(codes.max()) + 2
    step = np.int64(n_groups)
    offsets = step if groups is None else step + groups
    columns = np.ascontiguousarray(codes.T)
    counts = np.array(
        [np.bincount(own * step + offsets, minlength=slots * n_groups) for own in columns]
    )
    return counts.reshape(len(columns), slots, n_groups)[:, 1:]


def _score_group_logliks(responses: Responses) -> tuple[Floats, Floats, int]:
    """Each item's benchmark and null log-likelihood, and the number of distinct total scores."""
    totals = responses.correct().sum(axis=1)
    groups = (np.bincount(totals) > 0).cumsum() - 1
    counts = category_counts(responses.scored().codes, groups[totals], int(groups[-1]) + 1)
    guard = log_guard(len(counts))
    null = own_logliks(counts.sum(axis=2, keepdims=True), guard)
    return own_logliks(counts, guard), null, counts.shape[2]


def own_logliks(counts: Ints, guard: float) -> Floats:
    """Each item's log-likelihood when every group has its own observed shares."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return np.asarray((counts * np.log(shares + guard)).sum(axis=(1, 2)))


def _against_groups(
    responses: Responses,
    loglik: float,
    parameters: float,
    benchmark: float,
    null: float,
    groups: int,
) -> pd.Series:
    n_students, n_items = responses.codes.shape
    df, null_df = groups * n_items - parameters, (groups - 1) * n_items
    return index_series(loglik, benchmark, null, df, null_df, n_students)


def _penalties(n_students: Any) -> Floats:
    """What a parameter costs in AIC, CAIC and BIC."""
    size = np.log(n_students)
    return np.array([np.full_like(size, 2), size + 1, size])
