"""The EM loop of the latent class models, and the sums over students that a cycle needs."""

import math
from collections.abc import Callable
from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from pyca.core.arrays import Floats
from pyca.core.errors import warn
from pyca.core.options import whole_number
from pyca.testtheory.responses import Codes

P = TypeVar("P")
S = TypeVar("S")

Stop: TypeAlias = Literal["converged", "likelihood fell", "maxiter"]


class Run(NamedTuple, Generic[P, S]):
    """Where an EM loop ended. `state` and `criterion` are always those of the last cycle."""

    parameters: P
    state: S
    criterion: float
    cycles: int
    stop: Stop


def run_em(
    cycle: Callable[[P], tuple[P, S, float]],
    start: P,
    maxiter: int,
    *,
    tolerance: float = 1e-8,
    undo_fall: bool = True,
    stop_on_fall: bool = True,
) -> Run[P, S]:
    """Repeat `cycle`, from parameters to (new parameters, other state, criterion), until it stops.

    It stops when the criterion gains no more than `tolerance` of its size. If it did not rise at
    all, `undo_fall` restores the parameters from before that cycle, as exametrika does. Without
    `stop_on_fall`, a fall is a change like any other.
    """
    parameters, before = start, -math.inf
    for cycles in range(1, whole_number("maxiter", maxiter) + 1):
        updated, state, criterion = cycle(parameters)
        gain = criterion - before if stop_on_fall else abs(criterion - before)
        if gain > 0 or not (undo_fall and stop_on_fall):
            parameters = updated
        if cycles > 1 and not gain > tolerance * abs(before):
            fell = gain < -tolerance * abs(before)
            stop: Stop = "likelihood fell" if fell else "converged"
            return Run(parameters, state, criterion, cycles, stop)
        before = criterion
    return Run(parameters, state, criterion, cycles, "maxiter")


def describe_stop(stop: Stop, cycles: int) -> str:
    """Why a fit stopped, for its summary."""
    return {
        "converged": f"Converged after {cycles} cycles.",
        "likelihood fell": f"Stopped at cycle {cycles} because the likelihood fell; "
        "this is exametrika's rule, and not a fixed point.",
        "maxiter": f"Not converged after {cycles} cycles; raise maxiter.",
    }[stop]


def warn_if_unfinished(stop: Stop, cycles: int) -> None:
    """Warn of a fit that ran out of cycles."""
    if stop == "maxiter":
        warn(describe_stop(stop, cycles))


def softmax(scores: Floats) -> Floats:
    """Log-likelihoods as probabilities along the last axis."""
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


class Posterior(NamedTuple):
    """An E-step: memberships (students x classes), their `Answers.counts`, the marginal loglik."""

    membership: Floats
    counts: Floats
    loglik: float


class Answers:
    """Coded answers, arranged for sums over items and over students. Missing ones add nothing.

    Tables are items x categories x classes. Binary categories are wrong (0) and right (1).
    """

    def __init__(self, codes: Codes, n_categories: int) -> None:
        self.shape = (codes.shape[1], n_categories)
        chosen = codes[:, :, None] == np.arange(n_categories)
        self._chosen = chosen.reshape(len(codes), -1).astype(float)

    def scores(self, table: Floats) -> Floats:
        """For each student and class, the sum of the table's entries at the student's answers."""
        return self._chosen @ table.reshape(-1, table.shape[2])

    def counts(self, membership: Floats) -> Floats:
        """The table of the memberships summed over the students who gave each answer."""
        return (self._chosen.T @ membership).reshape(*self.shape, -1)

    def posterior(self, log_chances: Floats, log_prior: Floats | None = None) -> Posterior:
        """The E-step for a table of log-probabilities. Classes are equally likely by default."""
        prior = -math.log(log_chances.shape[2]) if log_prior is None else log_prior
        scores = self.scores(log_chances) + prior
        top = scores.max(axis=1, keepdims=True)
        weights = np.exp(scores - top)
        total = weights.sum(axis=1, keepdims=True)
        membership = weights / total
        return Posterior(membership, self.counts(membership), float((top + np.log(total)).sum()))

    def predictive_loglik(self, membership: Floats, chances: Floats, guard: float) -> float:
        """The log-likelihood of the answers, each at its student's membership-weighted chance."""
        predicted = membership @ chances.reshape(-1, chances.shape[2]).T
        return float(np.log(np.maximum(predicted[self._chosen == 1], guard)).sum())


def binary_log_chances(chance: Floats, guard: float) -> Floats:
    """The table of log-probabilities for chances of a right answer, items x classes."""
    return np.log(np.stack([1 - chance, chance], axis=1) + guard)
