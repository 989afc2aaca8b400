"""EM for latent classes and ranks in which every item has its own profile."""

from collections.abc import Callable

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.testtheory.em import Answers, Posterior, Run, binary_log_chances, run_em
from pyca.testtheory.fit_indices import log_guard
from pyca.testtheory.ordering import isotonic
from pyca.testtheory.responses import Responses


def fit_binary_classes(
    responses: Responses,
    n_classes: int,
    *,
    maxiter: int,
    beta1: float = 1,
    beta2: float = 1,
    smoother: Floats | None = None,
    monotone: bool = False,
    mic: bool = False,
    fixed: Floats | None = None,
) -> Run[Floats, Posterior]:
    """Chances of a right answer (items x classes), with the last cycle's unsmoothed E-step.

    `smoother` filters the memberships, `monotone` takes the isotonic step and `mic` sorts each
    profile. `fixed` holds given chances, with NaN for those to estimate.
    """
    n_items = len(responses.items)
    guard = log_guard(n_items)

    def held(chance: Floats) -> Floats:
        return chance if fixed is None else np.where(np.isnan(fixed), chance, fixed)

    def maximise(counts: Floats) -> Floats:
        counts = counts if smoother is None else counts @ smoother
        chance = beta_mode(counts, beta1, beta2).clip(guard, 1 - guard)
        chance = held(isotonic(chance, counts.sum(axis=1)) if monotone else chance)
        return np.sort(chance, axis=1) if mic else chance

    start = held(np.tile(np.arange(1, n_classes + 1) / (n_classes + 1), (n_items, 1)))
    answers = Answers(responses.codes, 2)
    return _mixture_em(
        lambda chance: answers.posterior(binary_log_chances(chance, guard)),
        maximise,
        start,
        maxiter,
        undo_fall=True,
    )


def fit_nominal_classes(
    responses: Responses, n_classes: int, *, maxiter: int, alpha: float = 1
) -> Run[Floats, Posterior]:
    """Chances of each answer (items x categories x classes), with the last cycle's E-step."""
    sizes, guard = responses.n_categories, log_guard(len(responses.items))
    exists = _existing(sizes)
    start = exists * starting_chances(len(sizes), exists.shape[1], n_classes)
    answers = Answers(responses.codes, exists.shape[1])
    return _mixture_em(
        lambda chances: answers.posterior(np.log(chances + guard)),
        lambda counts: dirichlet_mode(counts, alpha, exists),
        shares(start),
        maxiter,
        undo_fall=False,
    )


def beta_mode(counts: Floats, beta1: float, beta2: float) -> Floats:
    """The posterior mode of the chance of a right answer, from counts of (wrong, right) on axis 1.

    A cell with neither answers nor prior weight gets one half.
    """
    wrong, right = np.maximum(counts[:, 0], 1 - beta2), np.maximum(counts[:, 1], 1 - beta1)
    total = right + wrong + beta1 + beta2 - 2
    halves = np.full(total.shape, 0.5)
    return np.asarray(np.divide(right + beta1 - 1, total, out=halves, where=total > 0))


def dirichlet_mode(counts: Floats, alpha: float, exists: Floats | float = 1.0) -> Floats:
    """The posterior mode of the chances of the categories, on axis 1, that exist.

    A cell with neither answers nor prior weight gets equal chances.
    """
    weights = exists * np.maximum(counts + alpha - 1, 0)
    return shares(np.where(weights.any(axis=1, keepdims=True), weights, exists))


def shares(weights: Floats) -> Floats:
    """A table scaled to sum to 1 over its categories."""
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def starting_chances(n_rows: int, n_categories: int, n_classes: int) -> Floats:
    """exametrika's start: later classes lean to later categories, and early rows to early ones."""
    rising = np.arange(1, n_categories + 1)[:, None] / n_categories
    classes = np.arange(1, n_classes + 1) / n_classes
    rows = np.arange(n_rows, 0, -1)[:, None, None] / n_rows
    return shares(rising * classes + rising[::-1] * rows)


def _existing(sizes: Ints) -> Floats:
    return np.asarray(np.arange(sizes.max())[:, None] < sizes[:, None, None], float)


def _mixture_em(
    expect: Callable[[Floats], Posterior],
    maximise: Callable[[Floats], Floats],
    start: Floats,
    maxiter: int,
    *,
    undo_fall: bool,
) -> Run[Floats, Posterior]:
    """EM on the marginal likelihood. One E-step both judges a cycle and begins the next."""

    def cycle(now: tuple[Floats, Posterior]) -> tuple[tuple[Floats, Posterior], Posterior, float]:
        chances = maximise(now[1].counts)
        following = expect(chances)
        return (chances, following), now[1], following.loglik

    run = run_em(cycle, (start, expect(start)), maxiter, undo_fall=undo_fall)
    return Run(run.parameters[0], run.state, run.criterion, run.cycles, run.stop)
