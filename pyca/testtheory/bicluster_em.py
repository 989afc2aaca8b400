"""EM that sorts students into classes and items into fields at once (Shojima 2022, chapter 7)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyca.core.arrays import Floats
from pyca.testtheory.class_em import beta_mode, dirichlet_mode, shares, starting_chances
from pyca.testtheory.em import Answers, Run, binary_log_chances, run_em, softmax
from pyca.testtheory.fit_indices import category_counts, log_guard
from pyca.testtheory.ordering import isotonic, stochastic_order
from pyca.testtheory.responses import Responses

EPSILON = float(np.finfo(float).eps)
_LEAST_ORDINAL_COUNT = 1e-10


class Layout(NamedTuple):
    """How many fields and classes there are, which memberships are given, and what orders them.

    `smoother` filters the class memberships, `monotone` takes the isotonic step, and `mic` sorts.
    """

    n_fields: int
    n_classes: int
    fields: Floats | None = None
    classes: Floats | None = None
    smoother: Floats | None = None
    monotone: bool = False
    mic: bool = False


class Sorting(NamedTuple):
    """One cycle's memberships, the items' unsmoothed counts by class, and the updated chances."""

    classes: Floats
    fields: Floats
    counts: Floats
    updated: Floats


def fit_binary_biclusters(
    responses: Responses,
    layout: Layout,
    *,
    maxiter: int,
    beta1: float = 1,
    beta2: float = 1,
    pinned: Floats | None = None,
) -> Run[Floats, Sorting]:
    """Chances of a right answer, fields x classes. `pinned` fixes classes; NaN leaves one free."""

    def held(chance: Floats) -> Floats:
        return chance if pinned is None else np.where(np.isnan(pinned), chance, pinned)

    def maximise(counts: Floats) -> Floats:
        counts = np.maximum(counts, EPSILON)
        chance = held(beta_mode(counts, beta1, beta2).clip(1e-16, 1 - 1e-16))
        if layout.monotone:
            return isotonic(chance, counts.sum(axis=1))
        return np.sort(chance, axis=1) if layout.mic else chance

    def log_chances(chance: Floats) -> Floats:
        return binary_log_chances(chance, EPSILON)

    def criterion(sorting: Sorting, counts: Floats) -> float:
        return float(np.vdot(counts, log_chances(sorting.updated)))

    steps = np.arange(1, layout.n_classes + 1) + np.arange(layout.n_fields)[::-1, None]
    start = held(steps / (layout.n_fields + layout.n_classes))
    answers, ease = Answers(responses.codes, 2), correct_rates(responses)
    return _alternate(answers, layout, ease, start, log_chances, maximise, criterion, maxiter)


def fit_categorical_biclusters(
    responses: Responses, layout: Layout, *, maxiter: int, alpha: float = 1
) -> Run[Floats, Sorting]:
    """Chances of each answer, fields x categories x classes, for responses on one scale."""
    n_categories, guard = int(responses.n_categories.max()), log_guard(len(responses.items))
    answers = Answers(responses.codes, n_categories)

    def maximise(counts: Floats) -> Floats:
        if responses.response_type != "ordinal":
            return dirichlet_mode(counts, alpha)
        weights = np.maximum(counts + alpha - 1, _LEAST_ORDINAL_COUNT)
        if layout.monotone:
            return stochastic_order(weights, tolerance=1e-6)
        chances = shares(weights)
        if layout.mic:
            return chances[:, :, expected_scores(chances).sum(axis=0).argsort(kind="stable")]
        return chances

    def criterion(sorting: Sorting, _: Floats) -> float:
        by_item = spread(sorting.fields, sorting.updated)
        return answers.predictive_loglik(sorting.classes, by_item, guard)

    return _alternate(
        answers,
        layout,
        _medians(responses),
        starting_chances(layout.n_fields, n_categories, layout.n_classes),
        lambda chances: np.log(chances + guard),
        maximise,
        criterion,
        maxiter,
    )


def spread(weights: Floats, table: Floats) -> Floats:
    """Weighted sums of a table's rows: from fields to items, or with `weights.T` the reverse."""
    return (weights @ table.reshape(len(table), -1)).reshape(-1, *table.shape[1:])


def expected_scores(chances: Floats) -> Floats:
    """The mean position, from 1, of the answer in each cell of a table."""
    return np.arange(1.0, chances.shape[1] + 1) @ chances


def correct_rates(responses: Responses) -> Floats:
    """Each item's share of right answers among those given."""
    return np.asarray(responses.correct().sum(axis=0) / responses.observed().sum(axis=0))


def _alternate(
    answers: Answers,
    layout: Layout,
    ease: Floats,
    start: Floats,
    log_chances: Callable[[Floats], Floats],
    maximise: Callable[[Floats], Floats],
    criterion: Callable[[Sorting, Floats], float],
    maxiter: int,
) -> Run[Floats, Sorting]:
    """Update classes, then fields, then chances, from fields cut in the order of `ease`."""

    def cycle(now: tuple[Floats, Floats]) -> tuple[tuple[Floats, Floats], Sorting, float]:
        chances, fields = now
        logs = log_chances(chances)
        classes, counts = given or answers.posterior(spread(fields, logs))[:2]
        smoothed = counts if given or layout.smoother is None else counts @ layout.smoother
        if layout.fields is None:
            fields = softmax(smoothed.reshape(len(counts), -1) @ logs.reshape(len(logs), -1).T)
        by_field = spread(fields.T, smoothed)
        sorting = Sorting(classes, fields, counts, maximise(by_field))
        return (sorting.updated, fields), sorting, criterion(sorting, by_field)

    given = None if layout.classes is None else (layout.classes, answers.counts(layout.classes))
    fields = _cut(ease, layout.n_fields) if layout.fields is None else layout.fields
    run = run_em(cycle, (start, fields), maxiter)
    return Run(run.parameters[0], run.state, run.criterion, run.cycles, run.stop)


def _cut(ease: Floats, n_fields: int) -> Floats:
    """Memberships of fields of nearly equal size, with the easiest items in the first."""
    places = 1 + np.argsort(np.argsort(-ease, kind="stable"))
    fields = np.ceil(places / (len(ease) / n_fields)).clip(max=n_fields).astype(int)
    return np.asarray(np.eye(n_fields)[fields - 1])


def _medians(responses: Responses) -> Floats:
    """Each item's median answer, from 1, as exametrika's start takes it: missing ones are -1."""
    counts, n_students = category_counts(responses.codes)[:, :, 0], len(responses.students)
    from_top = counts[:, ::-1].cumsum(axis=1)
    middle = [(from_top > place).sum(axis=1) for place in ((n_students - 1) // 2, n_students // 2)]
    return np.asarray(np.where(np.equal(middle, 0), -1, middle).mean(axis=0))
