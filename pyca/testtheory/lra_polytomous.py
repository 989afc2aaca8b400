"""Latent rank analysis of ordinal and rated items.

Tables are items x categories x ranks, with zeros for the categories that an item lacks.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats, Ints
from pyca.core.errors import InputError
from pyca.core.inputs import counted_from_one
from pyca.core.memory import require_memory
from pyca.core.options import one_of, real_number, whole_number
from pyca.core.results import Section
from pyca.testtheory.em import Answers, run_em, softmax, warn_if_unfinished
from pyca.testtheory.fit_indices import INDEX_NAMES, category_counts, index_values, own_logliks
from pyca.testtheory.ordering import distinct_levels, rank_filter, stochastic_order
from pyca.testtheory.placement import LatentModel, Placement, class_labels
from pyca.testtheory.responses import MISSING, Responses
from pyca.testtheory.scores import answer_points, category_labels, category_points, quantiles, ratio

GUARD = 1e-6
POOLED = "(pooled)"


class PolytomousLRA(LatentModel):
    """Latent ranks of ordinal or rated answers. `LatentModel` has the students and the fit.

    Attributes
    ----------
    method : {"isotonic", "GTM"}
    category_reference : DataFrame
        Each rank's chance of each (item, category): exametrika's ICRP.
    boundary_reference : DataFrame or None
        For ordinal items, the chance of that category or a higher one: ICBR.
    test_reference : Series
        Each rank's expected score: TRP.
    item_fit : DataFrame
    score, quantile_rank : Series
        Each student's total, and their group when the totals are cut at evenly spaced quantiles.
    category_quantiles : DataFrame
        Each category's observed share of the answers in each of those groups: ``CatQuant``.
    """

    method: str
    category_reference: pd.DataFrame
    boundary_reference: pd.DataFrame | None
    test_reference: pd.Series
    item_fit: pd.DataFrame
    score: pd.Series
    quantile_rank: pd.Series
    category_quantiles: pd.DataFrame
    _table: Floats
    _log_prior: Floats

    guide: ClassVar = (
        "Students are placed in ordered ranks. The category reference profiles give each rank's "
        "chance of each answer: higher ranks should favour higher categories, or the keyed one. "
        "A student's memberships show how certain the placement is."
    )

    @property
    def score_rank(self) -> pd.DataFrame:
        """The number of students with each score in each rank."""
        return self._placed().groupby(self.score).sum()

    @property
    def score_membership(self) -> pd.DataFrame:
        """Memberships summed over the students with each score."""
        return self.membership.groupby(self.score).sum()

    @property
    def rank_quantile(self) -> pd.DataFrame:
        """The number of students in each rank (row) and quantile group."""
        return self._by_quantile(self._placed())

    @property
    def membership_quantile(self) -> pd.DataFrame:
        """Memberships of each rank (row) summed within each quantile group."""
        return self._by_quantile(self.membership)

    @property
    def score_rank_correlation(self) -> float:
        """Spearman's correlation of score and rank."""
        return _spearman(self.score, self.student_class)

    @property
    def rank_quantile_correlation(self) -> float:
        """Spearman's correlation of rank and quantile group."""
        return _spearman(self.quantile_rank, self.student_class)

    def students(self) -> pd.DataFrame:
        return super().students().assign(score=self.score, quantile_rank=self.quantile_rank)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {k: v for k, v in super().tables().items() if k not in ("score", "quantile_rank")}

    def predict(self, newdata: Any) -> Placement:
        placed = super().predict(newdata)
        weighted = placed.membership * np.exp(self._log_prior)
        return replace(placed, membership=weighted.div(weighted.sum(axis=1), axis=0))

    def sections(self) -> Sequence[Section]:
        return self._summary(
            f"Latent rank analysis ({self.method})",
            ("Item category reference profiles", self.category_reference),
            ("Test reference profile", self.test_reference),
            f"Spearman's correlation of score and rank: {self.score_rank_correlation:.4f}",
        )

    def _plot_kinds(self) -> dict[str, str]:
        ordinal = self.boundary_reference is not None
        return {
            "ICRP": "latent:category_profiles",
            **({"ICBR": "ranks:boundary_profiles"} if ordinal else {}),
            "TRP": "latent:test_profile",
            "ScoreFreq": "ranks:score_frequencies",
            "ScoreRank": "ranks:scores_by_rank",
            **super()._plot_kinds(),
        }

    def _log_chances(self) -> Floats:
        return self._table

    def _placed(self) -> pd.DataFrame:
        ranks = self.membership.columns
        marks = np.eye(len(ranks), dtype=int)[self.student_class.to_numpy() - 1]
        return pd.DataFrame(marks, self.membership.index, ranks)

    def _by_quantile(self, values: pd.DataFrame) -> pd.DataFrame:
        sums = values.groupby(self.quantile_rank).sum()
        return sums.reindex(self.category_quantiles.columns, fill_value=0).T


class _Items(NamedTuple):
    """The answers as modelled, after any pooling, and what ordering them by rank needs."""

    data: Responses
    answers: Answers
    used: Bools
    points: Floats
    mic: bool

    def rising(self, chances: Floats, *, break_ties: bool = False) -> Floats:
        """With the abler end last; with `mic`, every item's profiles sorted.

        Rated items go by the key's chance and then, with `break_ties`, by each option's in turn.
        """
        if self.data.key is None:
            above = _at_or_above(chances)
            if self.mic:
                return _between(np.sort(above))
        else:
            above = (self.points[:, :, None] * chances).sum(axis=1, keepdims=True)
        if above[..., 0].sum() > above[..., -1].sum():
            chances, above = chances[..., ::-1], above[..., ::-1]
        if self.mic:
            keys = np.concatenate([above, chances], axis=1) if break_ties else above
            return np.take_along_axis(chances, np.lexsort(keys.swapaxes(0, 1)[::-1])[:, None], 2)
        return chances


def lra_polytomous(
    responses: Responses,
    *,
    nrank: int,
    method: str = "isotonic",
    mic: bool = False,
    maxiter: int | None = None,
    trapezoidal: float = 0,
    alpha: float = 1,
    eps: float = 1e-4,
    min_freq_ratio: float = 0,
) -> PolytomousLRA:
    """Fit ordinal or rated responses for `pyca.lra`, which documents the options."""
    rated, nrank = responses.key is not None, whole_number("nrank", nrank, 2)
    isotonic = one_of("method", method, ("isotonic", "GTM")) == "isotonic" and not rated
    if real_number("alpha", alpha, 1) != 1 and not isotonic:
        raise InputError("alpha applies only to ordinal responses with method='isotonic'.")
    if real_number("min_freq_ratio", min_freq_ratio, 0, 1) and not rated:
        raise InputError("min_freq_ratio applies only to rated responses.")
    if len(responses.items) < 2:
        raise InputError("lra needs at least 2 items whose answers vary; there is only one.")
    maxiter, eps = 100 if maxiter is None else maxiter, real_number("eps", eps, 0, strict=True)
    log_prior, smoother = _log_prior(trapezoidal, nrank), rank_filter(nrank)
    data, new_codes = _pooled(responses, min_freq_ratio)
    labels, used = category_labels(data.items, data.categories)
    items = _Items(data, Answers(data.codes, used.shape[1]), used, category_points(data), mic)

    def cycle(chances: Floats) -> tuple[Floats, None, float]:
        table = np.log(chances + GUARD)
        membership, counts, _ = items.answers.posterior(table, log_prior)
        expected = float((counts * table).sum() + membership.sum(axis=0) @ log_prior)
        if isotonic:
            counts = counts + (alpha - 1) * used[:, :, None]
            return stochastic_order(counts, tolerance=1e-6), None, expected
        return items.rising(_shares(counts @ smoother)), None, expected

    score = answer_points(responses).sum(axis=1)
    group = quantiles(score, np.arange(1, nrank) / nrank).searchsorted(score)
    by_group = category_counts(data.codes, group, nrank)
    run = run_em(cycle, _start(by_group, rated), maxiter, tolerance=eps, stop_on_fall=False)
    warn_if_unfinished(run.stop, run.cycles)

    table, above = np.log(run.parameters + GUARD), _at_or_above(run.parameters)
    membership, counts, _ = items.answers.posterior(table, log_prior)
    if isotonic:
        free: Any = distinct_levels(np.where(used[:, 1:, None], above[:, 1:], above[:, 1:2]))
    else:
        free = (data.n_categories - 1) * smoother.trace()
    benchmark = _benchmark(items, maxiter, eps)
    item_fit, fit_indices = _fit(data, (counts * table).sum(axis=(1, 2)), benchmark, free)
    fit_indices["model_log_like"] = run.criterion
    ranks = class_labels(nrank, True)
    return PolytomousLRA(
        method="isotonic" if isotonic else "GTM",
        membership=pd.DataFrame(membership, data.students, ranks),
        ranked=True,
        category_reference=pd.DataFrame(run.parameters[used], labels, ranks),
        boundary_reference=None if rated else pd.DataFrame(above[used], labels, ranks),
        test_reference=pd.Series(np.tensordot(items.points, run.parameters), ranks),
        item_fit=item_fit,
        fit_indices=fit_indices,
        score=pd.Series(score, data.students, name="score"),
        quantile_rank=pd.Series(group + 1, data.students, name="quantile"),
        category_quantiles=_observed_shares(responses, group, nrank),
        cycles=run.cycles,
        stop=run.stop,
        _responses=responses,
        _table=np.take_along_axis(table, new_codes[:, :, None], axis=1),
        _log_prior=log_prior,
    )


def _log_prior(trapezoidal: float, nrank: int) -> Floats:
    """`trapezoidal` for each end rank and the rest shared; zeros for a flat prior."""
    if real_number("trapezoidal", trapezoidal, 0, 1 / nrank) == 0:
        return np.zeros(nrank)
    inner = np.full(nrank - 2, (1 - 2 * trapezoidal) / max(nrank - 2, 1))
    return np.asarray(np.log([trapezoidal, *inner, trapezoidal]))


def _pooled(responses: Responses, least_share: float) -> tuple[Responses, Ints]:
    """Each item's rare wrong answers as one last category, and the new code of each old one."""
    sizes, key = responses.n_categories, responses.key
    positions = np.arange(sizes.max())
    if key is None or not least_share:
        return responses, np.tile(positions, (len(sizes), 1))
    common = category_counts(responses.codes)[:, :, 0] >= least_share * len(responses.students)
    kept = common | (positions == key[:, None])
    new_codes = np.where(kept, kept.cumsum(axis=1) - 1, kept.sum(axis=1, keepdims=True))
    new_codes[positions >= sizes[:, None]] = 0
    with_missing = np.pad(new_codes, ((0, 0), (0, 1)), constant_values=MISSING)
    categories = tuple(
        own if keep[: len(own)].all() else pd.Index([*own[keep[: len(own)]], POOLED])
        for own, keep in zip(responses.categories, kept, strict=True)
    )
    every = np.arange(len(sizes))
    codes = with_missing.astype(np.int8)[every, responses.codes]
    return replace(
        responses, codes=codes, categories=categories, key=with_missing[every, key]
    ), new_codes


def _start(by_group: Ints, rated: bool) -> Floats:
    """The score groups' shares. A group that skipped an item borrows the nearest full group."""
    answered = by_group.sum(axis=1, keepdims=True) > 0
    if len(full := np.flatnonzero(answered.all(axis=(0, 1)))):
        distances = np.abs(np.arange(by_group.shape[2])[:, None] - full)
        shares = _shares(by_group[:, :, full[distances.argmin(axis=1)]])
    else:
        shares = _shares(np.where(answered, by_group, by_group.sum(axis=2, keepdims=True)))
    return shares if rated else _between(np.sort(_at_or_above(shares)))


def _benchmark(items: _Items, maxiter: int, eps: float) -> Floats:
    """Each item's log-likelihood under as many unordered classes as there are items."""
    n_students, n_items = items.data.codes.shape
    size = 64 * n_items * max(items.used.size, n_students)
    require_memory(size, f"The benchmark model for {n_items:,} items", "Use fewer items.")

    def cycle(chances: Floats) -> tuple[Floats, None, float]:
        scores = items.answers.scores(np.log(chances + GUARD))
        membership = softmax(scores)
        floored = float((membership * np.log(np.exp(scores) + GUARD)).sum())  # exametrika's rule
        return _shares(items.answers.counts(membership)), None, floored

    run = run_em(cycle, _benchmark_start(items), maxiter, tolerance=eps, stop_on_fall=False)
    table = np.log(items.rising(run.parameters, break_ties=True) + GUARD)
    return np.asarray((items.answers.posterior(table).counts * table).sum(axis=(1, 2)))


def _benchmark_start(items: _Items) -> Floats:
    """Logistic curves from 0.1 to 0.9 over the classes, for each boundary or for the key."""
    count, sizes = len(items.used), items.data.n_categories[:, None, None]
    classes, used = np.arange(1, count + 1), items.used[:, :, None]
    if items.data.key is not None:
        right = 0.5 + 0.4 * np.tanh((classes - count / 2) / 6)
        return (
            np.where(items.points[:, :, None], right, (1 - right) / np.maximum(sizes - 1, 1)) * used
        )
    above = 0.5 + 0.4 * np.tanh((classes - count * np.arange(used.shape[1])[:, None] / sizes) / 2)
    above[:, 0] = 1
    return _between(above * used)


def _fit(
    data: Responses, model: Floats, benchmark: Floats, free: Any
) -> tuple[pd.DataFrame, pd.Series]:
    """Indices as exametrika defines them here: chi-squares stay positive, and n counts answers."""
    counts, boundaries = category_counts(data.codes), data.n_categories - 1
    logliks = np.array([model, benchmark, own_logliks(counts, GUARD)])
    chi, null_chi = np.maximum(2 * (benchmark - logliks[::2]), GUARD)
    df, null_df = boundaries * len(counts) - free, boundaries * (len(counts) - 1)
    by_item = np.array([*logliks, chi, null_chi + GUARD, df, null_df, counts.sum(axis=(1, 2))])
    parts = np.column_stack([by_item, by_item.sum(axis=1)])
    null_chi = np.append(parts[4, :-1], parts[4, -1] + GUARD)
    values = index_values(-parts[3] / 2, 0, -null_chi / 2, *parts[5:])
    values[:, :5] = parts[:5].T
    return pd.DataFrame(values[:-1], data.items, INDEX_NAMES), pd.Series(values[-1], INDEX_NAMES)


def _observed_shares(responses: Responses, group: Ints, n_groups: int) -> pd.DataFrame:
    labels, used = category_labels(responses.items, responses.categories)
    counts = category_counts(responses.codes, group, n_groups)
    shares = ratio(counts, counts.sum(axis=1, keepdims=True))
    return pd.DataFrame(shares[used], labels, counted_from_one(n_groups, "quantile"))


def _shares(counts: Any) -> Floats:
    return np.nan_to_num(ratio(counts, counts.sum(axis=1, keepdims=True)))


def _at_or_above(chances: Floats) -> Floats:
    return chances[:, ::-1].cumsum(axis=1)[:, ::-1]


def _between(at_or_above: Floats) -> Floats:
    return np.abs(np.diff(at_or_above, axis=1, append=0))


def _spearman(first: pd.Series, second: pd.Series) -> float:
    x, y = (values.rank().to_numpy() - (len(values) + 1) / 2 for values in (first, second))
    return float(ratio(x @ y, np.sqrt((x @ x) * (y @ y))))
