"""The EM loop of the latent class models, and the sums over students that a cycle needs."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, Generic, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from pyca.core.arrays import Floats
from pyca.core.errors import warn
from pyca.core.options import whole_number
from pyca.core.parallel import blocks, thread_map
from pyca.testtheory.responses import Codes

P = TypeVar("P")
S = TypeVar("S")

BLOCK = 5120
MOST_PATTERNS = 256

Stop: TypeAlias = Literal["converged", "likelihood fell", "maxiter"]

_ROUNDING = 1e-14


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

    It stops when the criterion gains no more than `tolerance` of its size. If it rose by no more
    than rounding, `undo_fall` restores the parameters from before that cycle, as exametrika does.
    Without `stop_on_fall`, a fall is a change like any other.
    """
    parameters, before = start, -math.inf
    for cycles in range(1, whole_number("maxiter", maxiter) + 1):
        updated, state, criterion = cycle(parameters)
        gain = criterion - before if stop_on_fall else abs(criterion - before)
        if cycles == 1 or gain > _ROUNDING * abs(before) or not (undo_fall and stop_on_fall):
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

    Neighbouring items are joined into groups, and a student's answers to a group into one pattern.
    A pass then costs one look-up for each group, in a table with a row for each pattern.
    """

    def __init__(self, codes: Codes, n_categories: int) -> None:
        from pyca.testtheory import em_kernels

        self._kernels, self._codes = em_kernels, _plain(codes, np.int8)
        (n_students, n_items), self.shape = codes.shape, (codes.shape[1], n_categories)
        most = min(MOST_PATTERNS, n_students // 16)
        # The digit after the categories means a missing answer, where there is any.
        radix = n_categories + int(codes.min(initial=0) < 0 or n_categories < 2)
        width = max(1, int(math.log(most + 0.5, radix)))
        self._groups = -(-n_items // width)
        width = -(-n_items // self._groups)
        digits = np.indices([radix] * width).reshape(width, -1).T
        chosen = digits[:, :, None] == np.arange(n_categories)
        self._patterns = chosen.reshape(len(digits), -1).astype(float)
        self._rows = em_kernels.pattern_rows(self._codes, width, radix)
        self._blocks = [slice(*block) for block in blocks(n_students, BLOCK)]

    def scores(self, table: Floats) -> Floats:
        """For each student and class, the sum of the table's entries at the student's answers."""
        out = np.empty((len(self._rows), table.shape[2]))
        self._kernels.sum_chosen(self._rows, self._by_pattern(table), out)
        return out

    def counts(self, membership: Floats) -> Floats:
        """The table of the memberships summed over the students who gave each answer."""
        return self._by_item(self._tally(slice(None), _plain(membership)))

    def posterior(self, log_chances: Floats, log_prior: Floats | None = None) -> Posterior:
        """The E-step for a table of log-probabilities. Classes are equally likely by default."""
        logs, n_classes = self._by_pattern(log_chances), log_chances.shape[2]
        logs[: len(self._patterns)] += -math.log(n_classes) if log_prior is None else log_prior
        factors, tops = np.empty_like(logs), np.empty(len(logs))
        self._kernels.scale_rows(logs, tops, factors)
        membership = np.empty((len(self._rows), n_classes))

        def weigh(block: slice) -> tuple[Floats, float]:
            loglik = self._kernels.weigh_classes(
                self._rows[block], logs, factors, membership[block]
            )
            return self._tally(block, membership), loglik

        tallies, logliks = zip(*thread_map(weigh, self._blocks), strict=True)
        tally = reduce(np.add, tallies)
        return Posterior(
            membership, self._by_item(tally), math.fsum([*logliks, (tops @ tally).sum()])
        )

    def predictive_loglik(self, membership: Floats, chances: Floats, guard: float) -> float:
        """The log-likelihood of the answers, each at its student's membership-weighted chance."""
        membership, chances = _plain(membership), _plain(chances)

        def add(block: slice) -> float:
            codes = self._codes[block]
            return float(self._kernels.predictive_loglik(codes, membership[block], chances, guard))

        return math.fsum(thread_map(add, self._blocks))

    def _by_pattern(self, table: Floats) -> Floats:
        """Sums of the table's entries, a row for each pattern of each group."""
        cells = np.zeros((self._groups * self._patterns.shape[1], table.shape[2]))
        cells[: math.prod(self.shape)] = table.reshape(math.prod(self.shape), -1)
        sums = self._patterns @ cells.reshape(self._groups, -1, table.shape[2])
        return np.asarray(sums).reshape(-1, table.shape[2])

    def _tally(self, block: slice, membership: Floats) -> Floats:
        tally = np.zeros((self._groups * len(self._patterns), membership.shape[1]))
        self._kernels.add_to_chosen(self._rows[block], membership[block], tally)
        return tally

    def _by_item(self, tally: Floats) -> Floats:
        cells = self._patterns.T @ tally.reshape(self._groups, -1, tally.shape[1])
        return np.asarray(cells).reshape(-1, self.shape[1], tally.shape[1])[: self.shape[0]]


def binary_log_chances(chance: Floats, guard: float) -> Floats:
    """The table of log-probabilities for chances of a right answer, items x classes."""
    table = np.empty((len(chance), 2, *chance.shape[1:]))
    table[:, 0], table[:, 1] = 1 - chance, chance
    return np.log(table + guard)


def _plain(values: Any, dtype: Any = np.float64) -> Any:
    return np.require(values, dtype, ["C", "W"])
