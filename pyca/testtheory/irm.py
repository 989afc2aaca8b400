"""Biclustering by the infinite relational model, which finds the numbers of fields and classes.

Tables here are classes x fields x categories.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError, listed, warn
from pyca.core.options import real_number, whole_number
from pyca.core.random import RandomStream
from pyca.core.results import Section
from pyca.testtheory.bicluster_em import Layout, Sorting, correct_rates, spread
from pyca.testtheory.biclustering import Biclustering, bicluster_fields
from pyca.testtheory.em import Answers, Run, Stop, softmax
from pyca.testtheory.fit_indices import log_guard
from pyca.testtheory.irm_sampler import Chain, Sampler, pooled
from pyca.testtheory.placement import first_largest
from pyca.testtheory.responses import Responses, as_responses

_TIED = 1e-9
_BINARY_GUARD = 1e-100
_LEAST_ORDINAL_COUNT = 1e-10


class IRM(Biclustering):
    """A `Biclustering` whose numbers of fields and classes were found by Gibbs sampling.

    Attributes
    ----------
    seed : int
    sweeps : int
        The sampler's sweeps. `stop` says whether the fields settled before `maxiter`.
    cycles : int
        exametrika's count of the EM cycles that dissolved small classes.

    With binary answers every membership is 0 or 1.
    """

    seed: int
    sweeps: int

    guide: ClassVar = (
        "The sampler chose the numbers of fields and classes, and small classes were then "
        "dissolved. Another seed can give other numbers, so compare a few by BIC: lower is better. "
        "The array plot shows the answers before and after sorting, and a field's reference "
        "profile gives each class's chances on its items."
    )

    @property
    def n_field(self) -> int:
        """The number of fields found."""
        return len(self.field_membership.columns)

    @property
    def n_class(self) -> int:
        """The number of classes found."""
        return len(self.membership.columns)

    @cached_property
    def field_indices(self) -> pd.DataFrame | None:
        """As in `Biclustering`; a single class has no profiles to describe."""
        return super().field_indices if self.n_class > 1 else None

    def sections(self) -> Sequence[Section]:
        students, items = self.responses.codes.shape
        classes = "1 class" if self.n_class == 1 else f"{self.n_class} classes"
        fields = "1 field" if self.n_field == 1 else f"{self.n_field} fields"
        ending = "the fields settled" if self.converged else "maxiter was reached"
        return [
            f"Infinite relational model: {students:,} students in {classes}, "
            f"{items:,} {self.responses.response_type} items in {fields}",
            f"Sampled with seed {self.seed} for {self.sweeps} sweeps, until {ending}.",
            *super().sections()[2:],
        ]


def biclustering_irm(
    responses: Any,
    *,
    gamma_c: float = 1,
    gamma_f: float = 1,
    alpha: float = 1,
    mic: bool = False,
    maxiter: int = 100,
    stable_limit: int = 5,
    min_size: int = 20,
    em_limit: int = 20,
    seed: int | None = 123,
) -> IRM:
    """Sort items into fields and students into classes, and find how many there are of each.

    R's ``exametrika::Biclustering_IRM``, seed for seed, with the differences of `biclustering`.
    It also answers where R stops: with one field or class, with no small class to dissolve, and at
    `em_limit`. A student whom two classes suit equally joins the first.

    Parameters
    ----------
    responses : Responses or table
        Any type; see `data_format`.
    gamma_c, gamma_f : float
        How readily a new class or field opens. As in R, binary items start in a field each, and no
        new field opens.
    alpha : float
        The Dirichlet prior on the chances of the categories, for data that are not binary.
    mic : bool
        Sort the classes of ordinal data by expected score. Binary and rated classes always are.
    maxiter : int
        The most Gibbs sweeps.
    stable_limit : int
        Stop after this many sweeps in which no item changed its field.
    min_size : int
        Dissolve smaller classes, except those of students with no or all binary answers correct.
    em_limit : int
        The most cycles of the EM that moves their students.
    seed : int or None
        As in R's ``set.seed``. None draws one, which the result keeps.

    References
    ----------
    Kemp, Tenenbaum, Griffiths, Yamada and Ueda (2006), Learning systems of concepts with an
    infinite relational model. AAAI 21. Shojima (2022), Test Data Engineering, section 7.8.

    Examples
    --------
    >>> import pyca
    >>> fit = pyca.biclustering_irm(pyca.datasets.load("lsat6"), seed=1)
    >>> fit.field_reference.shape == (fit.n_field, fit.n_class)
    True
    """
    data = as_responses(responses, "biclustering_irm").on_one_scale()
    kind, stream = data.response_type, RandomStream(seed)
    gammas = (
        real_number("gamma_c", gamma_c, 0, strict=True),
        real_number("gamma_f", gamma_f, 0, strict=True),
    )
    alpha = real_number("alpha", alpha, 0, strict=True)
    sweeps = whole_number("maxiter", maxiter), whole_number("stable_limit", stable_limit)
    limits = whole_number("min_size", min_size, 0), whole_number("em_limit", em_limit)
    if mic and kind == "nominal":
        raise InputError("mic sorts classes by score, which nominal answers lack; leave it out.")
    n_categories = int(data.n_categories.max())
    sampler = Sampler(data.codes, n_categories, None if kind == "binary" else alpha, stream)
    chain = sampler.run(*_start(data, sampler), gammas, *sweeps)
    tidier = _Tidier(data, sampler, chain, *limits)
    if kind == "binary":
        chances, classes, fields = tidier.binary()
    else:
        chances = tidier.ordinal(alpha, mic) if kind == "ordinal" else tidier.nominal(alpha)
        classes, fields = tidier.memberships(chances)
        chances = chances.transpose(1, 2, 0)
    answers, loglik = Answers(data.codes, n_categories), math.nan
    if kind == "ordinal":
        loglik = answers.predictive_loglik(classes, spread(fields, chances), tidier.guard)
    stop: Stop = "converged" if chain.settled else "maxiter"
    sorting = Sorting(classes, fields, answers.counts(classes), chances)
    run = Run(chances, sorting, loglik, tidier.cycles, stop)
    layout, ranked = Layout(fields.shape[1], classes.shape[1]), mic or data.key is not None
    fit = IRM(**bicluster_fields(data, run, layout, ranked), seed=stream.seed, sweeps=chain.sweeps)
    if not chain.settled:
        warn(f"The fields had not settled after {chain.sweeps} sweeps; raise maxiter.")
    if len(empty := fit.field_sizes.index[fit.field_sizes == 0]):
        warn(f"Once small classes were dissolved, no item stayed in field {listed(empty)}.")
    return fit


def _start(responses: Responses, sampler: Sampler) -> tuple[Ints, Ints]:
    """A field for each item, and classes by score, mean answer or commonest answer."""
    fields = np.arange(len(responses.items))
    counts = sampler.student_counts(np.zeros_like(fields))[:, 0]
    if responses.response_type == "binary":
        fields = np.argsort(np.argsort(-correct_rates(responses), kind="stable"))
        level = counts[:, 1]
    elif responses.response_type == "ordinal":
        level = counts @ np.arange(counts.shape[1]) / np.maximum(counts.sum(axis=1), 1)
    else:
        level = counts.argmax(axis=1)
    return np.unique(level, return_inverse=True)[1], fields


class _Tidier:
    """Dissolves a chain's small classes one at a time, by EM with hard assignments.

    Each response type keeps exametrika's own estimates, stopping rule and count of cycles.
    """

    def __init__(
        self, responses: Responses, sampler: Sampler, chain: Chain, min_size: int, em_limit: int
    ) -> None:
        self._responses, self._sampler, self._chain = responses, sampler, chain
        self._min_size, self._em_limit = min_size, em_limit
        self._own = sampler.student_counts(chain.fields)
        self._flat = self._own.reshape(len(self._own), -1).astype(float)
        self.guard, self.cycles = log_guard(len(responses.items)), 0

    def binary(self) -> tuple[Floats, Floats, Floats]:
        """Chances (fields x classes) and memberships; easy fields and low classes come first."""
        scores = self._own[:, :, 1].sum(axis=1)
        none, full = scores == 0, scores == len(self._responses.items)
        low, high = int(none.any()), int(full.any())

        def estimate(blocks: Ints, extra: int = 0) -> Floats:
            total = blocks.sum(axis=2) + extra
            rate = np.where(total > 0, blocks[:, :, 1] / np.maximum(total, 1), 0.5)
            rate[:low], rate[len(rate) - high :] = 0, 1
            return np.stack([1 - rate, rate], axis=2)

        def cycle(chances: Floats) -> tuple[Ints, Floats, float]:
            free = np.log(chances[low : len(chances) - high] + _BINARY_GUARD)
            classes = np.select([none, full], [0, len(chances) - 1], low + self._likeliest(free))
            blocks = pooled(self._own, classes, len(chances))
            chances = estimate(blocks, 2)
            return classes, chances, float(np.vdot(blocks, np.log(chances + _BINARY_GUARD)))

        classes, fields = self._chain.classes, self._chain.fields
        class_order, field_order = _by_rate(estimate(pooled(self._own, classes))[:, :, 1])
        classes = latest = class_order.argsort()[classes]
        chances = estimate(pooled(self._own, classes), 2)
        while (smallest := self._too_small(latest, low, len(chances) - high)) is not None:
            start = np.delete(chances, smallest, axis=0)
            (classes, chances), (latest, _), self.cycles = _climb(cycle, start, self._em_limit)
        classes = np.unique(classes, return_inverse=True)[1]
        rates = estimate(pooled(self._own, classes))[:, field_order, 1]
        class_order, again = _by_rate(rates)
        return (
            rates[class_order][:, again].T,
            np.asarray(classes[:, None] == class_order, float),
            np.asarray(fields[:, None] == field_order[again], float),
        )

    def nominal(self, alpha: float) -> Floats:
        """Posterior mean chances. All the dissolved classes share one allowance of cycles."""
        classes = self._chain.classes
        chances = _shares(pooled(self._own, classes) + alpha)
        cycle = self._cycle(lambda blocks: _shares(blocks + alpha))
        while (smallest := self._too_small(classes, 0, len(chances))) is not None:
            start, allowed = np.delete(chances, smallest, axis=0), self._em_limit - self.cycles
            (classes, chances), _, cycles = _climb(cycle, start, allowed)
            self.cycles += cycles
        return chances

    def ordinal(self, alpha: float, mic: bool) -> Floats:
        """Posterior modes, always from the last cycle. The count of cycles starts at 1."""

        def estimate(blocks: Ints) -> Floats:
            chances = _shares(np.maximum(blocks + alpha - 1, _LEAST_ORDINAL_COUNT))
            expected = (chances @ np.arange(chances.shape[2])).sum(axis=1)
            return chances[_ascending(expected)] if mic else chances

        chances, cycle = (
            _shares(pooled(self._own, self._chain.classes) + alpha),
            self._cycle(estimate),
        )
        while True:
            best, last, cycles = _climb(cycle, chances, self._em_limit - 1)
            classes, chances = last
            self.cycles += cycles + (best is last)
            if (smallest := self._too_small(classes, 0, len(chances))) is None:
                return chances
            chances = np.delete(chances, smallest, axis=0)

    def memberships(self, chances: Floats) -> tuple[Floats, Floats]:
        """Students' given the chain's fields, then items' given the students' likeliest classes."""
        logs = np.log(chances)
        classes = softmax(_scores(self._flat, logs))
        counts = self._sampler.item_counts(first_largest(classes), len(chances))
        return classes, softmax(_scores(counts.reshape(len(counts), -1), logs.swapaxes(0, 1)))

    def _cycle(self, estimate: Callable[[Ints], Floats]) -> "_Cycle":
        def cycle(chances: Floats) -> tuple[Ints, Floats, float]:
            classes = self._likeliest(np.log(chances))
            blocks = pooled(self._own, classes, len(chances))
            chances = estimate(blocks)
            return classes, chances, float(np.vdot(blocks, np.log(chances.clip(self.guard))))

        return cycle

    def _likeliest(self, log_chances: Floats) -> Ints:
        return first_largest(softmax(_scores(self._flat, log_chances)))

    def _too_small(self, classes: Ints, first: int, stop: int) -> int | None:
        """The smallest class in that range, if it must go and another can take its students."""
        sizes = np.bincount(classes, minlength=stop)[first:stop]
        if len(sizes) > 1 and sizes.min() < self._min_size:
            return first + int(sizes.argmin())
        return None


_Cycle = Callable[[Floats], tuple[Ints, Floats, float]]


def _climb(
    cycle: _Cycle, chances: Floats, allowed: int
) -> tuple[tuple[Ints, Floats], tuple[Ints, Floats], int]:
    """Cycle, at least once, while the likelihood rises: the best state, the last and the count."""
    classes, chances, highest = cycle(chances)
    best = classes, chances
    for cycles in range(2, allowed + 1):
        classes, chances, loglik = cycle(chances)
        if loglik <= highest + _TIED:
            return best, (classes, chances), cycles
        best, highest = (classes, chances), loglik
    return best, best, max(allowed, 1)


def _scores(counts: Floats | Ints, log_chances: Floats) -> Floats:
    """Each row's log-likelihood in each group."""
    return np.asarray(counts @ log_chances.reshape(len(log_chances), -1).T, float)


def _shares(weights: NDArray[np.floating[Any]]) -> Floats:
    return np.asarray(weights / weights.sum(axis=2, keepdims=True))


def _ascending(values: Floats) -> Ints:
    """Positions from the least value; those that differ only by rounding keep their order."""
    return np.argsort((values[:, None] > values + 1e-13).sum(axis=1), kind="stable")


def _by_rate(rates: Floats) -> tuple[Ints, Ints]:
    """Classes from the lowest, and fields from the easiest. Wide sums keep ties as in R."""
    by_class, by_field = (rates.astype(np.longdouble).sum(axis).astype(float) for axis in (1, 0))
    return by_class.argsort(kind="stable"), (-by_field).argsort(kind="stable")
