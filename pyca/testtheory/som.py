"""Latent ranks by a self-organising map, which learns from one student at a time."""

from typing import NamedTuple

import numpy as np

from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError
from pyca.core.options import whole_number
from pyca.core.random import RandomStream
from pyca.testtheory.em import Answers, binary_log_chances
from pyca.testtheory.fit_indices import log_guard
from pyca.testtheory.responses import Responses

# The first and last epoch's learning rate, neighbourhood width and handicap for winning.
_FIRST, _LAST = (1, 1, 0.01), (0.01, 0.12, 0.0001)
_SETTLED_BIC = 1e-4


class SelfOrganised(NamedTuple):
    """The chances of a right answer (items x ranks), and how the learning ended."""

    reference: Floats
    cycles: int
    converged: bool
    seed: int | None


def self_organise(
    responses: Responses,
    nrank: int,
    *,
    mic: bool,
    maxiter: int,
    bic_check: bool,
    seed: int | None,
    fixed: Floats | None,
) -> SelfOrganised:
    """Learn for `maxiter` epochs or, with `bic_check`, until BIC settles or for ten times as long.

    As in exametrika, a `seed` gives every epoch one order of students. Without it, each epoch is
    seeded with its number plus the count of right answers, so the fit is still repeatable.
    """
    from pyca.testtheory.som_kernels import learn

    n_students, n_items = responses.codes.shape
    if nrank > n_students:
        raise InputError(f"nrank is {nrank}, but there are only {n_students} students.")
    maxiter, guard = whole_number("maxiter", maxiter, 2), log_guard(n_items)
    codes, n_right = np.array(responses.codes, order="C"), int(responses.correct().sum())
    answers = Answers(codes, 2) if bic_check else None
    order = None if seed is None else _shuffled(n_students, seed)
    by_rank = np.repeat(np.arange(1, nrank + 1)[:, None] / (nrank + 1), n_items, axis=1)
    reference, prior, bic = by_rank.T, np.full(nrank, 1 / nrank), np.inf
    if fixed is not None:
        np.copyto(reference, fixed, where=~np.isnan(fixed))
    schedule = np.linspace(_FIRST, _LAST, maxiter)
    for epoch in range(1, (10 if bic_check else 1) * maxiter + 1):
        rate, width, handicap = schedule[min(epoch, maxiter) - 1]
        pulls = rate * nrank / n_students * np.exp(-((np.arange(nrank) / (nrank * width)) ** 2) / 2)
        students = _shuffled(n_students, n_right + epoch) if order is None else order
        learn(codes, students, by_rank, prior, pulls, handicap, guard)
        if fixed is not None:
            np.copyto(reference, fixed, where=~np.isnan(fixed))
        if mic:
            reference.sort(axis=1)
        if answers is not None:
            table = binary_log_chances(reference, guard)
            before, bic = bic, -2 * (answers.posterior(table).counts * table).sum()  # + a constant
            if abs(bic - before) < _SETTLED_BIC:
                return SelfOrganised(reference, epoch, True, seed)
    return SelfOrganised(reference, epoch, not bic_check, seed)


def _shuffled(count: int, seed: int) -> Ints:
    """R's ``order(runif(count))``. Tagging each draw with its position keeps ties in order."""
    draws = (RandomStream(seed).peek(count) * 2**32).astype(np.int64)
    return np.sort(draws << 31 | np.arange(count)) & (2**31 - 1)
