"""Local dependence latent rank analysis: a Bayesian network of the items within each rank."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from pyca.core.arrays import Bools, Floats
from pyca.core.options import one_of, whole_number
from pyca.core.results import Section
from pyca.testtheory.class_em import fit_binary_classes
from pyca.testtheory.conditional import (
    ParentPatterns,
    Prior,
    exact_sums,
    labelled_correct_rates,
    rates_by_pattern,
)
from pyca.testtheory.em import softmax, warn_if_unfinished
from pyca.testtheory.fit_indices import bernoulli_loglik, binary_fit, log_guard
from pyca.testtheory.graph_input import Graph, Nodes, edge_table, read_graphs
from pyca.testtheory.placement import (
    MOST_CLASSES,
    LatentModel,
    Placement,
    class_labels,
    never_falls,
    profile_indices,
)
from pyca.testtheory.responses import Responses, as_responses
from pyca.testtheory.structure_search import Estimate, Search, Searched


class LDLRA(LatentModel):
    """Latent ranks, or classes, each with its own network of items.

    Attributes
    ----------
    conditional_rates : DataFrame
        In each rank, each item's correct response rate for each pattern of its parents, in which
        1 is a correct answer and 0 a wrong or missing one: exametrika's ``CCRR_table``.
    item_reference : DataFrame
        Those rates averaged over each rank's students, items by ranks: ``IRP``.
    crr : Series
        Each item's correct response rate.
    """

    conditional_rates: pd.DataFrame
    item_reference: pd.DataFrame
    crr: pd.Series
    _graphs: Bools

    guide: ClassVar = (
        "Students are placed in ranks, and within a rank the chance of answering an item correctly "
        "depends on the answers to its parents in that rank's graph. The item reference profiles "
        "average those chances over each rank's students. Of two sets of graphs, prefer the one "
        "with the lower BIC."
    )

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The graphs as rows of from, to and rank."""
        return edge_table(self._graphs, self.crr.index, self.membership.columns.name)

    @cached_property
    def params(self) -> pd.DataFrame:
        """The conditional rates, a row for each rank and item: ``Estimation_table``."""
        ranks = self.membership.columns
        rows = pd.MultiIndex.from_product([ranks, self.crr.index], names=[ranks.name, "item"])
        return rates_by_pattern(self.conditional_rates, rows)

    @cached_property
    def test_reference(self) -> pd.Series:
        """The expected number of correct answers in each rank: ``TRP``."""
        return self.item_reference.sum(skipna=False)

    @cached_property
    def item_indices(self) -> pd.DataFrame:
        """Where and how steeply each item's profile rises, and how much it falls: ``IRPIndex``."""
        return profile_indices(self.item_reference)

    @property
    def weakly_aligned(self) -> bool:
        """Whether the expected score never falls from one rank to the next: ``WOACflg``."""
        return never_falls(self.test_reference)

    @property
    def strongly_aligned(self) -> bool:
        """Whether no item's profile does: ``SOACflg``."""
        return never_falls(self.item_reference)

    def predict(self, newdata: Any) -> Placement:
        """Place new students by their answers to the same items, some of which may be missing."""
        new, rates = self.responses.recode(newdata), self.conditional_rates["rate"].to_numpy()
        chances = _membership(ParentPatterns(new), self._graphs, rates)
        membership = pd.DataFrame(chances, new.students, self.membership.columns)
        return Placement(membership=membership, ranked=self.ranked)

    def sections(self) -> Sequence[Section]:
        return self._summary(
            f"Local dependence latent {self.membership.columns.name} analysis",
            ("Edges", self.edges),
            ("Conditional correct response rates", self.conditional_rates),
            ("Marginal item reference profiles", self.item_reference),
            ("Test reference profile", self.test_reference),
        )

    def _plot_kinds(self) -> dict[str, str]:
        profiles = {"IRP": "latent:item_profiles", "TRP": "latent:test_profile"}
        return {"graph": "networks:rank_graphs"} | profiles | super()._plot_kinds()


class SearchedLDLRA(Searched, LDLRA):
    """An `LDLRA` on the graphs that a search found, with its `seed`, `history` and `settled`."""

    def _plot_kinds(self) -> dict[str, str]:
        return super()._plot_kinds() | {"search": "networks:search_history"}

    def sections(self) -> Sequence[Section]:
        return self._with_search(super().sections())


def ldlra(
    responses: Any,
    graph: Graph,
    *,
    ncls: int = 2,
    method: Literal["R", "C"] = "R",
    beta1: float = 2,
    beta2: float = 2,
    maxiter: int = 100,
) -> LDLRA:
    """Place students in latent ranks, and fit a given network of the items within each rank.

    R's ``exametrika::LDLRA``, with the differences of `bnm`. With more than 10 ranks the filter
    that smooths them has negative weights; unlike in R, a count that they take below zero is zero.

    Parameters
    ----------
    responses : Responses, DataFrame or array
        Binary answers, a row a student.
    graph : edge list, list of graphs, mapping or path
        Rows of (from, to, rank), or for each rank a graph in any form that `bnm` takes.
    ncls : int
        The number of ranks, from 2 to 20.
    method : {"R", "C"}
        Ordered ranks or unordered classes.
    beta1, beta2 : float
        The beta prior of each rate, for right and wrong answers; at least 1.
    maxiter : int
        The most cycles of the EM that finds the ranks; R always stops at 100.

    References
    ----------
    Shojima (2022), Test Data Engineering, chapter 9. Springer.

    Examples
    --------
    >>> import pyca
    >>> lsat = pyca.datasets.load("lsat6")
    >>> pyca.ldlra(lsat, [("Q1", "Q2", 1), ("Q2", "Q3", 2)], ncls=2).item_reference.shape
    (5, 2)
    """
    checked = as_responses(responses, "ldlra", ("binary",))
    labels = _labels(ncls, method)
    graphs = read_graphs(graph, Nodes.items_of(checked), Nodes(labels, labels.name))
    return LDLRA(**_Ranks(checked, labels, Prior(beta1, beta2), maxiter).fitted(graphs))


def ldlra_pbil(
    responses: Any,
    *,
    seed: int | None = 123,
    ncls: int = 2,
    method: Literal["R", "C"] = "R",
    population: int = 20,
    rs: float = 0.5,
    rm: float = 0.002,
    max_parents: int = 2,
    max_generation: int = 100,
    successive_limit: int = 5,
    elitism: int = 0,
    alpha: float = 0.05,
    estimate: Estimate = 1,
    beta1: float = 2,
    beta2: float = 2,
    maxiter: int = 100,
) -> SearchedLDLRA:
    """Search for each rank's network, by population-based incremental learning on the BIC.

    R's ``exametrika::LDLRA_PBIL``, seed for seed when the items stand easiest first. In any other
    order R scores one graph and returns another; here they are the same graph. R's final fit also
    ignores `method` and the betas, and it gives elites one another's scores.

    Parameters
    ----------
    responses : Responses, DataFrame or array
        Binary answers, a row a student.
    ncls, method, beta1, beta2, maxiter
        As in `ldlra`.
    seed, population, rs, rm, max_parents, max_generation, successive_limit, elitism, alpha
        As in `bnm_pbil`.
    estimate : {1, 2, 3, 4}
        As in `bnm_pbil`.

    References
    ----------
    Shojima (2022), Test Data Engineering, section 9.4. Springer.

    Examples
    --------
    >>> import pyca
    >>> list(pyca.ldlra_pbil(pyca.datasets.load("lsat6"), ncls=2, seed=1).edges)
    ['from', 'to', 'rank']
    """
    checked = as_responses(responses, "ldlra_pbil", ("binary",))
    ranks = _Ranks(checked, _labels(ncls, method), Prior(beta1, beta2), maxiter)
    found = Search(
        checked,
        ranks.weights,
        ranks.cell_logliks,
        seed=seed,
        population=population,
        rs=rs,
        rm=rm,
        elitism=elitism,
        max_parents=max_parents,
        max_generation=max_generation,
        successive_limit=successive_limit,
    ).incremental(alpha, estimate, judge_start=True)
    return SearchedLDLRA(**ranks.fitted(found.graphs), **found.record)


class _Ranks:
    """The ranks of a model without edges, whose smoothed memberships weigh every graph's counts."""

    def __init__(self, responses: Responses, labels: pd.Index, prior: Prior, maxiter: int) -> None:
        self._responses, self._labels, self._prior = responses, labels, prior
        self._ranked = labels.name == "rank"
        smoother = _five_band_filter(len(labels)) if self._ranked else np.eye(len(labels))
        betas: dict[str, Any] = {"beta1": prior.beta1, "beta2": prior.beta2}
        self._run = fit_binary_classes(
            responses, len(labels), maxiter=maxiter, smoother=smoother, **betas
        )
        warn_if_unfinished(self._run.stop, self._run.cycles)
        self.weights = np.ascontiguousarray(smoother.T @ self._run.state.membership.T)

    def cell_logliks(self, counts: Floats) -> Floats:
        _, wrong, right = counts.T
        rates = np.nan_to_num(self._prior.mode(right, wrong))
        return bernoulli_loglik(right, wrong, rates, log_guard(len(self._responses.items)))

    def fitted(self, graphs: Bools) -> dict[str, Any]:
        responses, labels = self._responses, self._labels
        patterns = ParentPatterns(responses)
        counts = patterns.counts(graphs, self.weights)
        rates = self._prior.mode(counts[:, 2], counts[:, 1])
        table = patterns.table(graphs, counts, rates, labels.name)
        membership = _membership(patterns, graphs, rates)
        profiles = patterns.marginal(graphs, rates, membership.T)
        loglik = exact_sums(self.cell_logliks(counts))[0]
        return {
            "membership": pd.DataFrame(membership, responses.students, labels),
            "ranked": self._ranked,
            "fit_indices": binary_fit(responses, loglik, (table["answers"] > 0).sum()),
            "cycles": self._run.cycles,
            "stop": self._run.stop,
            "conditional_rates": table,
            "item_reference": pd.DataFrame(profiles, responses.items, labels),
            "crr": labelled_correct_rates(responses),
            "_responses": responses,
            "_graphs": graphs,
        }


def _labels(ncls: int, method: str) -> pd.Index:
    ranked = one_of("method", method, ("R", "C")) == "R"
    return class_labels(whole_number("ncls", ncls, 2, MOST_CLASSES), ranked)


def _membership(patterns: ParentPatterns, graphs: Bools, rates: Floats) -> Floats:
    return softmax(patterns.log_likelihoods(graphs, rates, log_guard(len(patterns.items))))


def _five_band_filter(n_ranks: int) -> Floats:
    """Weights that run linearly from (.1, .2, .4, .2, .1) at 5 ranks to thirds at 10, and on."""
    at_five, at_ten = np.array([0.4, 0.2, 0.1, 0]), np.array([1 / 3, 1 / 3, 0, 0])
    bands = at_five + (at_ten - at_five) * (n_ranks - 5) / 5
    ranks = np.arange(n_ranks)
    weights = bands[np.abs(ranks[:, None] - ranks).clip(max=3)]
    return np.asarray(weights / weights.sum(axis=0))
