"""Evolutionary searches for the graphs with the lowest BIC (Shojima 2022, sections 8.5 and 9.4).

Edges run from easier to harder items, so every candidate is acyclic. A candidate has a row of
genes for each of its graphs, and a gene for each such edge.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats, Ints
from pyca.core.errors import InputError
from pyca.core.inputs import counted_from_one
from pyca.core.options import one_of, real_number, whole_number
from pyca.core.random import RandomStream
from pyca.core.results import Result, Section
from pyca.testtheory.bicluster_em import correct_rates
from pyca.testtheory.conditional import MOST_PARENTS, ParentPatterns, exact_sums
from pyca.testtheory.fit_indices import binary_fit
from pyca.testtheory.responses import Responses

Crossover: TypeAlias = Literal[0, 1, 2]
Estimate: TypeAlias = Literal[1, 2, 3, 4]


class Searched(Result):
    """A model whose graph was found by a search.

    Attributes
    ----------
    seed : int
    history : Series
        The lowest BIC in each generation.
    settled : bool
        Whether the best candidate stood for `successive_limit` generations.
    """

    seed: int
    history: pd.Series
    settled: bool

    def _with_search(self, sections: Sequence[Section]) -> Sequence[Section]:
        why = "the best graph stopped changing" if self.settled else "max_generation was reached"
        note = f"Searched with seed {self.seed} for {len(self.history)} generations, until {why}."
        return [sections[0], note, *sections[1:]]


class Found(NamedTuple):
    """A search's graphs, and the fields of `Searched`."""

    graphs: Bools
    record: dict[str, Any]


class Search:
    """The options, candidates and stopping rule that the searches share.

    `weights` has the students' weights in each graph, and `cell_logliks` maps counts to the terms
    of the log-likelihood.
    """

    def __init__(
        self,
        responses: Responses,
        weights: Floats,
        cell_logliks: Callable[[Floats], Floats],
        *,
        seed: int | None,
        population: int,
        rs: float,
        rm: float,
        max_parents: int,
        max_generation: int,
        successive_limit: int,
        elitism: int,
    ) -> None:
        self._size = whole_number("population", population, 2)
        self._surviving = self._size * real_number("rs", rs, 0, 1)
        self._rm = real_number("rm", rm, 0, 1)
        self._max_parents = whole_number("max_parents", max_parents, 1, MOST_PARENTS)
        self._max_generation = whole_number("max_generation", max_generation)
        self._successive_limit = whole_number("successive_limit", successive_limit)
        self._elites = whole_number("elitism", elitism, 0, round(self._surviving / 2))
        self._stream = RandomStream(seed)
        if len(responses.items) < 3:
            raise InputError(f"A search needs 3 items or more; there are {len(responses.items)}.")
        easiest_first = np.argsort(-correct_rates(responses), kind="stable")
        self._children, self._parents = easiest_first[
            np.array(np.tril_indices(len(easiest_first), -1))
        ]
        self._shape = (len(weights), len(self._children))
        self._patterns, self._weights = ParentPatterns(responses), weights
        self._cell_logliks = cell_logliks
        empty = binary_fit(responses, 0, 0)
        self._benchmark, self._benchmark_df = empty["bench_log_like"], empty["model_df"]
        self._history: list[float] = []
        self._stale = 0

    def genetic(self, crossover: Crossover) -> Found:
        """Keep the best candidates, and replace the others by their mutated children."""
        one_of("crossover", crossover, (0, 1, 2))
        survivors = round(self._surviving)
        kept = survivors + self._elites
        if not 2 <= kept < self._size:
            raise InputError(
                f"rs and elitism keep {kept} of a population of {self._size}; breeding needs at "
                "least 2 parents and room for a child. Change rs or population."
            )
        if crossover == 2 and self._shape[1] < 6:
            raise InputError("crossover=2 needs 4 items or more; use 0 or 1.")
        genes = self._draw(self._size, np.full(self._shape, 0.5), need_edge=False)
        mutation = np.full(self._shape, self._rm)
        scores = self._bics(genes)
        while True:
            order = np.argsort(scores, kind="stable")
            best = scores[order[0]]
            if self._finished(best, unchanged=self._history[-1:] == [best]):
                return self._found(genes[order[0]])
            chosen = np.r_[order[:survivors], order[: self._elites]]
            genes[:kept], scores[:kept] = genes[chosen], scores[chosen]
            for child in range(kept, self._size):
                first, second = genes[self._stream.positions(kept, 2), 0]
                mixed = np.where(self._from_second_parent(crossover), second, first)
                genes[child] = self._draw(1, mutation, mixed)[0]
            scores[kept:] = self._bics(genes[kept:])

    def incremental(self, alpha: float, estimate: Estimate, *, judge_start: bool) -> Found:
        """Draw candidates from a chance for each edge, and move the chances to the best ones.

        `judge_start` ranks a first population of valid candidates, as LDLRA does; BNM starts from
        unranked coin tosses.
        """
        alpha = real_number("alpha", alpha, 0, 1)
        one_of("estimate", estimate, (1, 2, 3, 4))
        if (survivors := round(self._surviving / 2)) < 1:
            raise InputError(
                "PBIL learns from the best rs / 2 of the population, which is nobody here. "
                "Raise rs or population."
            )
        chances = np.full(self._shape, 0.5)
        if judge_start:
            genes = self._draw(self._size, chances)
            genes = genes[np.argsort(self._bics(genes), kind="stable")]
        else:
            tosses = self._stream.rbinom(self._size * chances.size, 1, 0.5)
            genes = tosses.reshape(self._size, *self._shape)
        while True:
            leader = genes[0].copy()
            genes[self._elites :] = self._draw(self._size - self._elites, chances)
            scores = self._bics(genes)
            genes = genes[np.argsort(scores, kind="stable")]
            majority = genes[:survivors].mean(axis=0) > 0.5
            chances = chances + alpha * (majority - chances)
            noise = self._stream.runif(chances.size).reshape(self._shape, order="F")
            mutates = self._stream.rbinom(chances.size, 1, self._rm).reshape(self._shape, order="F")
            chances = np.where(mutates, (chances + noise) / 2, chances)
            if self._finished(scores.min(), unchanged=np.array_equal(leader, genes[0])):
                estimates = genes[0], genes.mean(axis=0), majority, chances
                return self._found(estimates[estimate - 1] > 0.5)

    def _draw(
        self, count: int, chances: Floats, base: Ints | None = None, *, need_edge: bool = True
    ) -> Ints:
        from pyca.testtheory.network_kernels import vary_genes

        graphs, length = self._shape
        out = np.empty((count * graphs, length), np.int64)
        base = np.zeros(length, np.int64) if base is None else base
        likely = len(out) * (length + 2 * self._max_parents * len(self._patterns.items))
        options = np.ascontiguousarray(chances), self._max_parents, need_edge
        return self._stream.consume(vary_genes, likely, out, base, *options).reshape(
            count, graphs, -1
        )

    def _from_second_parent(self, crossover: Crossover) -> Bools:
        length = self._shape[1]
        if crossover == 0:
            return self._stream.positions(2, length, replace=True).astype(bool)
        genes = np.arange(length)
        if crossover == 1:
            cuts = (1, 2) if length == 3 else range(2, length)
            return np.asarray(genes >= cuts[self._stream.positions(len(cuts), 1)[0]])
        # A run of three genes or more that touches neither end; runs are numbered by their start.
        runs_before = np.r_[0, np.cumsum(np.arange(length - 4, 0, -1))]
        run = self._stream.positions(runs_before[-1], 1)[0]
        start = runs_before.searchsorted(run, "right")
        return np.asarray((genes >= start) & (genes <= start + 2 + run - runs_before[start - 1]))

    def _graphs(self, genes: Any) -> Bools:
        n_items = len(self._patterns.items)
        graphs = np.zeros((*genes.shape[:-1], n_items, n_items), bool)
        graphs[..., self._parents, self._children] = genes
        return graphs

    def _bics(self, genes: Ints) -> Floats:
        """Each candidate's BIC; infinite for one with too many parents."""
        graphs = self._graphs(genes)
        valid = graphs.sum(axis=2).max(axis=(1, 2)) <= self._max_parents
        counts, starts = self._patterns.counts_of_each(graphs[valid], self._weights)
        logliks = exact_sums(self._cell_logliks(counts), starts)
        df = self._benchmark_df - np.add.reduceat(counts[:, 1] + counts[:, 2] > 0, starts)
        scores = np.full(len(genes), np.inf)
        scores[valid] = 2 * (self._benchmark - logliks) - df * math.log(self._weights.shape[1])
        return scores

    def _finished(self, best: float, *, unchanged: bool) -> bool:
        self._history.append(best)
        self._stale = self._stale + 1 if unchanged else 0
        return self._stale >= self._successive_limit or len(self._history) > self._max_generation

    def _found(self, genes: Any) -> Found:
        generations = counted_from_one(len(self._history), "generation")
        record = {
            "seed": self._stream.seed,
            "history": pd.Series(self._history, generations, name="BIC"),
            "settled": self._stale >= self._successive_limit,
        }
        return Found(self._graphs(genes), record)
