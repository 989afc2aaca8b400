"""The Gibbs sampler that finds the classes and fields of the infinite relational model."""

import math
from typing import NamedTuple

import numpy as np

from pyca.core.arrays import Ints
from pyca.core.memory import require_memory
from pyca.core.random import RandomStream
from pyca.testtheory.responses import Codes

_SPARE_GROUPS = 16
_UNIFORMS_AT_ONCE = 2**13


class Chain(NamedTuple):
    """Where the sampler ended. Classes and fields count from 0."""

    classes: Ints
    fields: Ints
    sweeps: int
    settled: bool


class Sampler:
    """Sweeps students and items in turn, each joining groups by a Chinese restaurant process.

    `alpha` is the Dirichlet prior of polytomous answers, and None for binary ones. With those, as
    in exametrika, the lowest and highest classes stay as they start and no new field opens.
    """

    def __init__(
        self, codes: Codes, n_categories: int, alpha: float | None, stream: RandomStream
    ) -> None:
        from pyca.testtheory.irm_kernels import log_gammas, logarithms

        require_memory(
            codes.size * (8 * n_categories + 34), "This IRM", "Fit a sample of the students."
        )
        self._by_student, self._by_item = np.array(codes, order="C"), np.array(codes.T, order="C")
        self._n_categories, self._stream, self._binary = n_categories, stream, alpha is None
        size = codes.size + codes.shape[1] + 2
        if alpha is None:
            self._tables, self._guard = logarithms(1.0, size)[None], 0.0
        else:
            self._tables = np.stack([log_gammas(k * alpha, size) for k in (1, n_categories)])
            self._guard = math.exp(-codes.shape[1])

    def run(
        self,
        classes: Ints,
        fields: Ints,
        gammas: tuple[float, float],
        maxiter: int,
        stable_limit: int,
    ) -> Chain:
        """Sweep until no item has changed its field's number for `stable_limit` sweeps."""
        classes, fields, stable = classes.copy(), fields.copy(), 0
        by_field = self.student_counts(fields)
        blocks = pooled(by_field, classes)
        for sweep in range(1, maxiter + 1):
            blocks = self._sweep(by_field, classes, blocks, gammas[0], pinned=self._binary)
            before = fields.copy()
            by_class = self._counts(self._by_item, classes)
            blocks = self._sweep(by_class, fields, blocks.swapaxes(0, 1), gammas[1]).swapaxes(0, 1)
            stable = stable + 1 if np.array_equal(before, fields) else 0
            if stable == stable_limit:
                return Chain(classes, fields, sweep, True)
            if not stable:
                by_field = self.student_counts(fields)
        return Chain(classes, fields, maxiter, False)

    def student_counts(self, fields: Ints) -> Ints:
        """How often each student gave each answer in each field."""
        return self._counts(self._by_student, fields)

    def item_counts(self, classes: Ints, n_classes: int) -> Ints:
        """How often each item got each answer in each class."""
        return self._counts(self._by_item, classes, n_classes)

    def _counts(self, codes: Codes, groups: Ints, count: int | None = None) -> Ints:
        from pyca.testtheory.irm_kernels import tally

        out = np.zeros((len(codes), count or groups.max() + 1, self._n_categories), np.int64)
        tally(codes, groups, out)
        return out

    def _sweep(
        self, own: Ints, groups: Ints, blocks: Ints, gamma: float, *, pinned: bool = False
    ) -> Ints:
        """Redraw every unit's group in place, in random order, and return the new blocks."""
        from pyca.testtheory.irm_kernels import reseat

        waiting = self._stream.positions(len(own))
        while len(waiting):
            count = len(blocks)
            sizes = np.bincount(groups, minlength=count + _SPARE_GROUPS)
            roomy = np.zeros((len(sizes), *blocks.shape[1:]), np.int64)
            roomy[:count] = blocks
            wanted = min(len(waiting) * count, max(_UNIFORMS_AT_ONCE, len(own))) + len(sizes)
            state = own, groups, sizes, roomy, count
            prior = self._tables, gamma, self._guard, self._binary, pinned
            done, used, count = reseat(self._stream.peek(wanted), waiting, *state, *prior)
            self._stream.skip(used)
            waiting, blocks = waiting[done:], roomy[:count]
        return blocks


def pooled(own: Ints, groups: Ints, count: int | None = None) -> Ints:
    """The units' counts summed within each of `count` groups."""
    from pyca.testtheory.irm_kernels import pool

    blocks = np.empty((count or groups.max() + 1, *own.shape[1:]), np.int64)
    pool(own, groups, blocks)
    return blocks
