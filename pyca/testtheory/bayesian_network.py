"""The Bayesian network model of binary items, on a given graph or on one found by a search."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats
from pyca.core.results import Result, Section
from pyca.testtheory.conditional import (
    FLAT,
    ParentPatterns,
    Prior,
    exact_sums,
    labelled_correct_rates,
    rates_by_pattern,
)
from pyca.testtheory.fit_indices import binary_fit
from pyca.testtheory.graph_input import Graph, Nodes, edge_table, read_graph
from pyca.testtheory.responses import Responses, as_responses
from pyca.testtheory.structure_search import Crossover, Estimate, Search, Searched


class BNM(Result):
    """A Bayesian network of items.

    Attributes
    ----------
    adjacency : DataFrame
        1 where the row's item is a parent of the column's.
    conditional_rates : DataFrame
        Each item's correct response rate for each pattern of its parents, in which 1 is a correct
        answer and 0 a wrong or missing one: exametrika's ``CCRR_table``.
    crr : Series
        Each item's correct response rate.
    fit_indices : Series
        exametrika's ``TestFitIndices``.
    """

    adjacency: pd.DataFrame
    conditional_rates: pd.DataFrame
    crr: pd.Series
    fit_indices: pd.Series

    plots: ClassVar = {"graph": "networks:item_graph", "CCRR": "networks:conditional_rates"}
    guide: ClassVar = (
        "An arrow says that the chance of answering an item correctly depends on the answer to "
        "its parent. Each rate belongs to one pattern of the parents, in which 1 is a correct "
        "answer; rates that rest on few answers are unreliable. Of two graphs, prefer the one "
        "with the lower BIC."
    )

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The graph as rows of from and to."""
        return edge_table(self.adjacency.to_numpy(bool), self.adjacency.index)

    @cached_property
    def params(self) -> pd.DataFrame:
        """The conditional rates, an item a row: exametrika's ``param``."""
        return rates_by_pattern(self.conditional_rates, self.adjacency.index)

    @property
    def loglik(self) -> float:
        """The log-likelihood of the answers given."""
        return float(self.fit_indices["model_log_like"])

    @cached_property
    def connected(self) -> bool:
        """Whether edges, followed either way, join every item to every other."""
        from scipy.sparse.csgraph import connected_components

        return bool(connected_components(self.adjacency.to_numpy(), directed=False)[0] == 1)

    def sections(self) -> Sequence[Section]:
        return [
            f"Bayesian network model: {len(self.crr):,} items, {len(self.edges):,} edges",
            ("Conditional correct response rates", self.conditional_rates),
            ("Fit indices", self.fit_indices.dropna().to_frame("value")),
        ]


class SearchedBNM(Searched, BNM):
    """A `BNM` on the graph that a search found, with its `seed`, `history` and `settled`."""

    plots: ClassVar = {**BNM.plots, "search": "networks:search_history"}

    def sections(self) -> Sequence[Section]:
        return self._with_search(super().sections())


def bnm(responses: Any, graph: Graph, *, beta1: float = 1, beta2: float = 1) -> BNM:
    """Fit each item's correct response rate given the answers to its parents in a graph.

    R's ``exametrika::BNM``. Unlike there, edges follow the items' labels in any order, a missing
    answer adds nothing to its item's counts, and a cycle or an unknown item is an error.

    Parameters
    ----------
    responses : Responses, DataFrame or array
        Binary answers, a row a student.
    graph : edge list, adjacency matrix, networkx.DiGraph or path
        Rows of (from, to), or a 0/1 matrix with parents as rows. An item may have 16 parents.
    beta1, beta2 : float
        The beta prior of each rate, for right and wrong answers; at least 1.

    References
    ----------
    Shojima (2022), Test Data Engineering, chapter 8. Springer.

    Examples
    --------
    >>> import pyca
    >>> lsat = pyca.datasets.load("lsat6")
    >>> pyca.bnm(lsat, [("Q1", "Q2"), ("Q2", "Q3")]).params.loc["Q3"].round(3).tolist()
    [0.464, 0.59]
    """
    checked = as_responses(responses, "bnm", ("binary",))
    adjacency = read_graph(graph, Nodes.items_of(checked))
    return BNM(**_fitted(checked, adjacency, Prior(beta1, beta2)))


def bnm_ga(
    responses: Any,
    *,
    seed: int | None = 123,
    population: int = 20,
    rs: float = 0.5,
    rm: float = 0.005,
    max_parents: int = 2,
    max_generation: int = 100,
    successive_limit: int = 5,
    crossover: Crossover = 0,
    elitism: int = 0,
) -> SearchedBNM:
    """Search for the Bayesian network with the lowest BIC by a genetic algorithm.

    R's ``exametrika::BNM_GA``, seed for seed, with the differences of `bnm`. Edges run from easier
    to harder items.

    Parameters
    ----------
    responses : Responses, DataFrame or array
        Binary answers, a row a student.
    seed : int or None
        As in R's ``set.seed``. None draws one, which the result keeps.
    population : int
        Graphs in each generation.
    rs : float
        The share of them that survives.
    rm : float
        Each edge's chance of mutating.
    max_parents : int
        The most parents of one item.
    max_generation : int
        The most generations after the first.
    successive_limit : int
        Stop after this many generations without a better graph.
    crossover : {0, 1, 2}
        Mix two parents edge by edge (0), at one cut (1) or at two (2).
    elitism : int
        How many of the best survive twice; at most half of the survivors.

    References
    ----------
    Shojima (2022), Test Data Engineering, section 8.5. Springer.

    Examples
    --------
    >>> import pyca
    >>> len(pyca.bnm_ga(pyca.datasets.load("lsat6"), seed=1).edges)
    3
    """
    checked = as_responses(responses, "bnm_ga", ("binary",))
    found = _search(
        checked,
        seed=seed,
        population=population,
        rs=rs,
        rm=rm,
        max_parents=max_parents,
        max_generation=max_generation,
        successive_limit=successive_limit,
        elitism=elitism,
    ).genetic(crossover)
    return SearchedBNM(**_fitted(checked, found.graphs[0], FLAT), **found.record)


def bnm_pbil(
    responses: Any,
    *,
    seed: int | None = 123,
    population: int = 20,
    rs: float = 0.5,
    rm: float = 0.002,
    max_parents: int = 2,
    max_generation: int = 100,
    successive_limit: int = 5,
    elitism: int = 0,
    alpha: float = 0.05,
    estimate: Estimate = 1,
) -> SearchedBNM:
    """Search for the Bayesian network with the lowest BIC by population-based learning.

    R's ``exametrika::BNM_PBIL``, seed for seed, with the differences of `bnm`. Unlike there, an
    elite never has more than `max_parents` parents.

    Parameters
    ----------
    responses : Responses, DataFrame or array
        Binary answers, a row a student.
    seed, population, rm, max_parents, max_generation, successive_limit
        As in `bnm_ga`.
    rs : float
        As in R, the edges' chances learn from the best ``rs / 2`` of each generation.
    elitism : int
        How many of the best graphs pass to the next generation; at most those learnt from.
    alpha : float
        The learning rate.
    estimate : {1, 2, 3, 4}
        Return the last generation's best graph (1), the edges in most of its graphs (2) or in most
        of its best ones (3), or those with a chance above one half (4). Only the first is sure to
        respect `max_parents`.

    References
    ----------
    Shojima (2022), Test Data Engineering, section 8.5. Springer.

    Examples
    --------
    >>> import pyca
    >>> pyca.bnm_pbil(pyca.datasets.load("lsat6"), seed=1).settled
    True
    """
    checked = as_responses(responses, "bnm_pbil", ("binary",))
    found = _search(
        checked,
        elitism=elitism,
        seed=seed,
        population=population,
        rs=rs,
        rm=rm,
        max_parents=max_parents,
        max_generation=max_generation,
        successive_limit=successive_limit,
    ).incremental(alpha, estimate, judge_start=False)
    return SearchedBNM(**_fitted(checked, found.graphs[0], FLAT), **found.record)


def _search(responses: Responses, **options: Any) -> Search:
    everyone = np.ones((1, len(responses.students)))
    logliks = partial(_cell_logliks, prior=FLAT, n_items=len(responses.items))
    return Search(responses, everyone, logliks, **options)


def _fitted(responses: Responses, adjacency: Bools, prior: Prior) -> dict[str, Any]:
    patterns, items = ParentPatterns(responses), responses.items
    counts = patterns.counts(adjacency[None], np.ones((1, len(responses.students))))
    table = patterns.table(adjacency[None], counts, prior.mode(counts[:, 2], counts[:, 1]))
    table["answers"] = table["answers"].astype(np.int64)
    loglik = exact_sums(_cell_logliks(counts, prior, len(items)))[0]
    return {
        "adjacency": pd.DataFrame(adjacency.astype(np.int64), items, items),
        "conditional_rates": table,
        "crr": labelled_correct_rates(responses),
        "fit_indices": binary_fit(responses, loglik, (table["answers"] > 0).sum()),
    }


def _cell_logliks(counts: Floats, prior: Prior, n_items: int) -> Floats:
    _, wrong, right = counts.T
    guard = min(math.exp(-n_items), 1e-10)
    rates = np.fmin(prior.mode(right, wrong) + guard, 1 - guard)
    logs = np.log(np.maximum([rates, 1 - rates], 1e-300))
    return np.asarray(right * logs[0] + wrong * logs[1])
