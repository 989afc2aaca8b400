"""Graphs and inputs for the network models and their structure searches."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from rbridge.comparison import Inputs
from rbridge.strategies.responses import RESPONSE_TYPES, Simulation, simulations

_SEEDS = st.integers(0, 2**31 - 1)


def random_edges(
    nodes: Sequence[Any], count: int, seed: int, loci: int | None = None
) -> pd.DataFrame:
    """Up to `count` edges of an acyclic graph; with `loci`, each also has one, counted from 1."""
    random = np.random.default_rng(seed)
    order = np.asarray(nodes)[random.permutation(len(nodes))]
    ends = np.sort(random.integers(max(len(nodes), 1), size=(count, 2)), axis=1)
    ends = ends[ends[:, 0] < ends[:, 1]]
    edges = pd.DataFrame(order[ends], columns=["from", "to"])
    if loci is not None:
        edges["locus"] = random.integers(loci, size=len(edges)) + 1
    return edges.drop_duplicates(ignore_index=True)


def easiest_first(responses: pd.DataFrame) -> pd.DataFrame:
    """The columns' answers reordered from the easiest, under the same labels."""
    order = responses.mean().sort_values(ascending=False, kind="stable").index
    return responses[order].set_axis(responses.columns, axis=1)


@st.composite
def item_networks(draw: st.DrawFn, *, ranked: bool) -> Inputs:
    """Inputs of `bnm`, or of `ldlra` if `ranked`."""
    responses = draw(_answers())
    options = draw(_ranks() if ranked else _priors())
    items = responses.columns[responses.nunique() > 1].tolist()
    count = draw(st.integers(0, 2 * len(items)))
    graph = random_edges(items, count, draw(_SEEDS), options.get("ncls"))
    return {"responses": responses, "graph": graph, **options}


@st.composite
def searches(draw: st.DrawFn, method: str) -> Inputs:
    """Inputs of "bnm_ga", "bnm_pbil" or "ldlra_pbil", with small populations."""
    responses = draw(_answers(students=60, items=15))
    population, share = draw(st.integers(5, 10)), draw(st.sampled_from([0.5, 0.4, 0.6]))
    options: dict[str, Any] = {
        "seed": draw(_SEEDS),
        "population": population,
        "rs": share,
        "rm": draw(st.sampled_from([0.005, 0.1, 0.0, 0.7])),
        "max_parents": draw(st.sampled_from([2, 1, 3])),
        "max_generation": draw(st.integers(1, 8)),
        "successive_limit": draw(st.integers(1, 5)),
        "elitism": draw(st.just(0) | st.integers(0, round(population * share / 2))),
    }
    if method == "bnm_ga":
        return {"responses": responses, "crossover": draw(st.integers(0, 2)), **options}
    options["alpha"] = draw(st.sampled_from([0.05, 0.4, 1.0]))
    options["estimate"] = draw(st.integers(1, 4))
    if method == "ldlra_pbil":
        options |= draw(_ranks(most=4))
        responses = responses if draw(st.integers(0, 3)) == 3 else easiest_first(responses)
    return {"responses": responses, **options}


@st.composite
def field_networks(draw: st.DrawFn, *, of_classes: bool) -> Inputs:
    """Inputs of `ldb`, or of `binet` if the graph is `of_classes`."""
    responses, ncls, seed = draw(_answers()), draw(st.integers(2, 7)), draw(_SEEDS)
    n_items = max(1, int((responses.nunique() > 1).sum()))
    nfld = min(n_items, draw(st.integers(1, 6)))
    conf = np.random.default_rng(seed).permutation(n_items) % nfld + 1
    nodes, loci = (ncls, nfld) if of_classes else (nfld, ncls)
    graph = random_edges(range(1, nodes + 1), draw(st.integers(2, 16)), seed, loci)
    options = {"conf": conf.tolist(), "ncls": ncls, **draw(_priors())}
    return {"responses": responses, "graph": graph, **options}


def _tests(types: Sequence[str], students: int, items: int) -> st.SearchStrategy[Simulation]:
    """Any test up to that size; half are complete and long, so that R needs no repair."""
    plain = simulations(types, students=(10, students), items=(12, items), missing=[0.0])
    return plain | simulations(types, students=(10, students), items=(3, items))


@st.composite
def _answers(draw: st.DrawFn, students: int = 80, items: int = 24) -> pd.DataFrame:
    """Binary answers, whose labels are sometimes out of alphabetical order."""
    responses = draw(_tests(["binary"], students, items)).responses
    return responses.iloc[:, ::-1] if draw(st.integers(0, 4)) == 4 else responses


@st.composite
def _priors(draw: st.DrawFn) -> dict[str, Any]:
    betas = st.sampled_from([1.0, 2.0, 1.5, 4.0])
    return {"beta1": draw(betas), "beta2": draw(betas)} if draw(st.integers(0, 3)) == 3 else {}


@st.composite
def _ranks(draw: st.DrawFn, most: int = 13) -> dict[str, Any]:
    ncls = draw(st.integers(2, 4) | st.integers(2, most))
    return {"ncls": ncls, "method": draw(st.sampled_from(["R", "R", "C"])), **draw(_priors())}


@st.composite
def relational_models(draw: st.DrawFn) -> Inputs:
    """Inputs of `biclustering_irm`, with few sweeps."""
    test = draw(_tests(RESPONSE_TYPES, students=60, items=18))
    options: dict[str, Any] = {
        "seed": draw(_SEEDS),
        "maxiter": draw(st.integers(1, 6)),
        "stable_limit": draw(st.integers(1, 3)),
        "min_size": draw(st.sampled_from([4, 2, 8, 20, 0])),
        "em_limit": draw(st.sampled_from([20, 20, 3, 1])),
        "gamma_c": draw(st.sampled_from([1.0, 0.1, 10.0])),
        "gamma_f": draw(st.sampled_from([1.0, 0.1, 10.0])),
    }
    if test.response_type != "binary":
        options["alpha"] = draw(st.sampled_from([1.0, 0.5, 2.0, 0.3]))
    if test.response_type == "ordinal":
        options["mic"] = draw(st.booleans())
    return test.inputs(**options)
