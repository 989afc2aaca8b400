"""The network models and their structure searches against exametrika."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

import pyca
from rbridge.comparison import Comparison, Field, Inputs, KnownDifference, Trial
from rbridge.comparisons.exametrika import SHARED_R, SHORT_TEST, repaired_difference
from rbridge.rsource import r_function
from rbridge.strategies.networks import (
    easiest_first,
    field_networks,
    item_networks,
    random_edges,
    searches,
)
from rbridge.strategies.responses import simulate

NETWORKS_R = Path(__file__)
LATENT_R = NETWORKS_R.with_name("latent.R")
COUNTS = "Ratios of the same counts; sums differ in their order."
AFTER_EM = "One pass after the same EM cycles, over which rounding accumulates."


def close(atol: float, why: str, names: Mapping[str, str], **options: Any) -> list[Field]:
    options = {"labels": "rows"} | options
    return [Field(ours, r, atol=atol, rtol=atol, why=why, **options) for ours, r in names.items()]


def equal(names: Mapping[str, str]) -> list[Field]:
    return [Field(ours, r) for ours, r in names.items()]


def _columns(table: str, r: str, *names: str) -> dict[str, str]:
    return {f"{table}.{name}": f"{r}${name}" for name in names}


_FIT = {"loglik": "log_lik", "fit_indices": "TestFitIndices"}
_PLACED = {
    "membership": "Students$Membership",
    "membership_sizes": "RMD",
    "test_reference": "TRP",
    **_FIT,
}
_RANKED = {"rank_odds": "Students$Odds", **_PLACED}
_ASSIGNED = {"student_class": "Students$Estimate", "class_sizes": "LRD", "edges": "edges"}
_ALIGNED = {"weakly_aligned": "WOACflg", "strongly_aligned": "SOACflg"}
_CELLS = _columns("conditional_rates", "CCRR_table", "item", "n_parents", "parents", "pattern")
_RATES = _columns("conditional_rates", "CCRR_table", "rate") | {"crr": "crr"}
_FIELDS = {"item_field": "FieldEstimated", "field_sizes": "LFD"}

BNM_FIELDS = [
    *equal({"adjacency": "adj", "edges": "edges", "connected": "connectedFLG", **_CELLS}),
    *close(1e-10, COUNTS, {"params": "param", **_RATES, **_FIT}),
]
LDLRA_FIELDS = [
    *equal(_ASSIGNED | _ALIGNED | _CELLS),
    Field(
        "conditional_rates.rank", "CCRR_table$rank", get=lambda f: f.conditional_rates.iloc[:, 0]
    ),
    *close(
        1e-6, AFTER_EM, {"item_reference": "IRP", "params": "Estimation_table", **_RATES, **_RANKED}
    ),
    *close(1e-6, AFTER_EM, {"item_indices": "IRPIndex"}, labels="columns"),
]
LDB_FIELDS = [
    *equal(_ASSIGNED | _ALIGNED | _FIELDS | _columns("conditional_rates", "IRP", "field")),
    Field("conditional_rates.rank", "IRP$rank", get=lambda fit: fit.conditional_rates["rank"]),
    Field("conditional_rates.parents_correct", "IRP$score"),
    *close(
        1e-6,
        AFTER_EM,
        {"conditional_rates.rate": "IRP$rate"},
        get=lambda fit: fit.conditional_rates["rate"].fillna(0),
    ),
    *close(1e-6, AFTER_EM, {"field_reference": "FRP", "field_scores": "FRP", **_RANKED}),
    *close(1e-6, AFTER_EM, {"field_indices": "FRPIndex"}, labels="columns"),
]
BINET_FIELDS = [
    *equal(_ASSIGNED | _FIELDS | _columns("edge_rates", "LDPSR", "field", "item")),
    *equal({"edge_rates.from": "LDPSR$parent", "edge_rates.to": "LDPSR$child"}),
    *close(
        1e-6,
        AFTER_EM,
        {
            "field_reference": "FRP",
            "field_scores": "FRP",
            "item_reference": "PSRP",
            "edge_rates.from_rate": "LDPSR$pap",
            "edge_rates.to_rate": "LDPSR$chap",
            "next_stage": "NextStage",
            "saturated_fit_indices": "SM_FitIndices",
            **_PLACED,
        },
    ),
]


Fault: TypeAlias = tuple[Callable[[Trial], Any], str, str]
"""How to recognise a fault, what R and pyca do, and how R is repaired for the check."""


def _answers(trial: Trial) -> pd.DataFrame:
    """The items that were fitted."""
    frame = pd.DataFrame(trial.inputs["responses"])
    return frame.loc[:, frame.nunique() > 1]


def has_level_profile(trial: Trial) -> bool:
    """Whether two steps of a profile, a step and zero, or two distances from its middle, tie."""
    profiles = getattr(trial.result, "field_scores", None)
    values = (trial.result.item_reference if profiles is None else profiles).to_numpy()
    if trial.result.responses.response_type == "ordinal":
        values = (values - 1) / (len(trial.result.responses.scale()) - 1)
    totals = trial.result.test_reference.to_numpy()[None]
    tables = [np.diff(table, append=table[:, -1:]) for table in (values, totals)]
    return any((np.diff(np.sort(table)) < 1e-9).any() for table in [*tables, abs(values - 0.5)])


def _has_tie(trial: Trial) -> bool:
    best_two = np.sort(trial.result.membership)[:, -2:]
    return bool((np.diff(best_two) < 1e-9).any()) or has_level_profile(trial)


FAULTS: dict[str, Fault] = {
    "missing answers": (
        lambda trial: _answers(trial).isna().any(axis=None),
        "R counts a missing answer as -1 right answers or as a wrong one, or stops; pyca skips it.",
        "R is given ``U * Z``, and counts the answers given.",
    ),
    "short tests": (
        lambda trial: _answers(trial).shape[1] < SHORT_TEST,
        "R adds exp(-items) to every chance in its likelihoods, which on five items is 0.0067; "
        "pyca's guard is never above exp(-12).",
        "R's guard is replaced by pyca's.",
    ),
    "label order": (
        lambda trial: not _answers(trial).columns.astype(str).is_monotonic_increasing,
        "R sorts the graph's labels but not the data, and so fits other edges than those given "
        "unless the items stand in alphabetical order; pyca follows the labels.",
        "R's graph is kept in the order of the data.",
    ),
    "R stops": (
        lambda trial: "error" in trial.r,
        "R stops with an error on one field, one survivor, no edges, equal scores or an empty "
        "cell; pyca answers.",
        "R's arrays keep their shapes, and an empty cell has no rate.",
    ),
    "negative counts": (
        lambda trial: trial.inputs.get("ncls", 2) > 10 and trial.inputs.get("method") != "C",
        "Above 10 ranks the filter has negative weights, from which R can get negative counts of "
        "students and of parameters; pyca's counts stop at zero.",
        "R's counts stop at zero.",
    ),
    "item order": (
        lambda trial: not _answers(trial).mean().is_monotonic_decreasing,
        "R's search scores each graph on the items in the data's order but returns it on the items "
        "from the easiest, so it optimises another graph than it returns; pyca uses one order.",
        "R's search scores its graphs by their labels.",
    ),
    "final options": (
        lambda trial: trial.inputs.get("method") == "C" or {"beta1", "beta2"} & set(trial.inputs),
        "After the search R fits its graphs without the given method and betas; pyca keeps them.",
        "R passes them on.",
    ),
    "elites": (
        lambda trial: trial.inputs.get("elitism", 0) > 0,
        "R's first elites in BNM ignore the limit on parents, and in LDLRA its elites can get one "
        "another's scores; in pyca they respect the limit and keep their own.",
        "R ranks an elite with too many parents last, and sorts the scores with the graphs.",
    ),
    "one survivor": (
        lambda trial: (
            round(trial.inputs.get("population", 20) * trial.inputs.get("rs", 0.5) / 2) == 1
        ),
        "With one survivor R averages over the ranks instead of the survivors.",
        "R's array of survivors keeps its shape.",
    ),
    "cells without answers": (
        lambda trial: trial.inputs.get("beta1", 1) + trial.inputs.get("beta2", 1) > 2,
        "With a prior R counts a parameter for every cell of its array, even for scores that "
        "cannot occur; pyca counts the cells with answers, as R does without a prior.",
        "R counts the cells before it adds the prior.",
    ),
    "ties": (
        _has_tie,
        "R counts a student who ties between classes in each of them, and lets rounding break "
        "ties and make level steps fall; pyca takes the first, once.",
        "R treats values within about 1e-10 as equal.",
    ),
}


def _really_cyclic(trial: Trial) -> bool:
    """Whether stripping the edges whose parent is nobody's child leaves some."""
    edges = {tuple(edge) for edge in trial.inputs["graph"].to_numpy().tolist()}
    for _ in range(len(edges)):
        children = {edge[1:] for edge in edges}
        edges = {edge for edge in edges if (edge[0], *edge[2:]) in children}
    return bool(edges)


CYCLE = KnownDifference(
    name="cycle",
    reason="R fits a graph with a cycle, whose rates define no distribution; pyca refuses it.",
    evidence="Edges remain after those from items without parents are stripped again and again.",
    case="cycle",
    applies=lambda trial: "has a cycle" in (trial.python_error or ""),
    check=_really_cyclic,
)


def declared(
    name: str,
    r_name: str,
    fields: Sequence[Field],
    cases: Mapping[str, Inputs],
    faults: Mapping[str, Fault] = FAULTS,
    /,
    **others: Any,
) -> Comparison:
    """A comparison whose known differences are the faults with a case of their name."""
    differences = [
        repaired_difference(
            fields, name=fault, reason=reason, evidence=repair, case=fault, applies=applies
        )
        for fault, (applies, reason, repair) in faults.items()
        if fault in cases
    ]
    defaults = {"python": getattr(pyca, name), "corpus": 4}
    return Comparison(
        name=name,
        r=others.pop("r", None) or r_function(name, SHARED_R, LATENT_R, __file__),
        python_name=f"pyca.{name}",
        r_name=f"exametrika::{r_name}",
        fields=fields,
        cases=cases,
        packages=["exametrika", "igraph"],
        known_differences=differences + [CYCLE] * ("cycle" in cases),
        **defaults | others,
    )


def _shared_cases(**options: Any) -> dict[str, Inputs]:
    """Items that stand easiest first, and the same with one thing that R gets wrong."""
    tests = {
        "plain": simulate(40, 12),
        "missing answers": simulate(30, 12, missing=0.2),
        "short tests": simulate(30, 6),
    }
    return {
        name: {"responses": easiest_first(test.responses), **options}
        for name, test in tests.items()
    }


def _item_cases(**options: Any) -> dict[str, Inputs]:
    cases = _shared_cases(**options)
    plain = cases["plain"]
    return cases | {"label order": {**plain, "responses": plain["responses"].iloc[:, ::-1]}}


def _with_cycle(inputs: Inputs) -> Inputs:
    edges = inputs["graph"]
    back = edges[:1].rename(columns={"from": "to", "to": "from"})
    return {**inputs, "graph": pd.concat([edges, back], ignore_index=True)}


_ITEMS = [f"Item{number:02}" for number in range(1, 7)]
_SMALL_SEARCH = {"population": 8, "max_generation": 6}
_SEARCH_ARGUMENTS = {
    "responses": "U",
    "rs": "Rs",
    "rm": "Rm",
    "max_parents": "maxParents",
    "max_generation": "maxGeneration",
    "successive_limit": "successiveLimit",
}
_ANSWERS = {"conditional_rates.answers": "R does not return the counts behind its rates."}
_CYCLES = dict.fromkeys(["cycles", "converged", "ranked"], "R does not return how its EM ended.")
_SEARCH = {
    "seed": "It is an input.",
    **dict.fromkeys(["history", "settled"], "R does not return the course of its search."),
}
_GIVEN_FIELDS = {
    "field_membership": "It is `conf`, which `item_field` compares.",
    "smoothed_membership": "It is `membership`.",
}


def _bnm() -> Comparison:
    cases = _item_cases(graph=random_edges(_ITEMS, 9, seed=1))
    cases["prior"] = {**cases["plain"], "beta1": 2.0, "beta2": 3.0}
    cases["cycle"] = _with_cycle(cases["plain"])
    arguments = {"responses": "U", "graph": "g, adj_matrix or adj_file"}
    strategy = item_networks(ranked=False)
    return declared(
        "bnm", "BNM", BNM_FIELDS, cases, strategy=strategy, arguments=arguments, exempt=_ANSWERS
    )


def _bnm_search(name: str, extra: Mapping[str, Mapping[str, Any]]) -> Comparison:
    cases = _item_cases(**_SMALL_SEARCH)
    cases["defaults"] = {"responses": simulate(150, 13, seed=2).responses}
    cases |= {case: {**cases["plain"], **options} for case, options in extra.items()}
    others = {"arguments": _SEARCH_ARGUMENTS, "exempt": _ANSWERS | _SEARCH}
    return declared(name, name.upper(), BNM_FIELDS, cases, strategy=searches(name), **others)


_GRAPHS = {"responses": "U", "graph": "g_list, adj_list or adj_file"}
_TWINS = pd.DataFrame(
    np.tile(np.eye(2, dtype=int), (6, 6)), columns=[f"Item{n:02}" for n in range(1, 13)]
)


def _ldlra() -> Comparison:
    cases = _item_cases(graph=random_edges(_ITEMS, 12, seed=1, loci=3), ncls=3)
    plain = cases["plain"]
    cases |= {
        "classes": {**plain, "method": "C"},
        "R stops": {**plain, "beta1": 1.0, "beta2": 1.0},
        "negative counts": {
            **plain,
            "ncls": 13,
            "responses": simulate(14, 24, separation=3).responses,
        },
        "ties": {**plain, "responses": _TWINS, "ncls": 4},
        "cycle": _with_cycle(plain),
    }
    others = {"arguments": _GRAPHS, "exempt": _ANSWERS | _CYCLES}
    strategy = item_networks(ranked=True)
    return declared("ldlra", "LDLRA", LDLRA_FIELDS, cases, strategy=strategy, **others)


def _ldlra_pbil() -> Comparison:
    cases = _item_cases(**_SMALL_SEARCH)
    plain = cases["plain"]
    cases |= {
        "item order": {**plain, "responses": simulate(30, 12, fields=3).responses},
        "final options": {**plain, "method": "C"},
        "elites": {**plain, "population": 12, "elitism": 3, "seed": 0, "max_generation": 12},
        "one survivor": {**plain, "population": 5},
        "R stops": {**plain, "beta1": 1.0, "beta2": 1.0},
        "ties": {**plain, "responses": _TWINS},
    }
    others = {"arguments": _SEARCH_ARGUMENTS, "exempt": _ANSWERS | _CYCLES | _SEARCH}
    strategy = searches("ldlra_pbil")
    return declared("ldlra_pbil", "LDLRA_PBIL", LDLRA_FIELDS, cases, strategy=strategy, **others)


def _field_cases(graph: pd.DataFrame, ncls: int) -> dict[str, Inputs]:
    cases = _shared_cases(graph=graph, ncls=ncls, conf=[1] * 4 + [2] * 4 + [3] * 4)
    cases["short tests"] = {**cases["short tests"], "conf": [1, 1, 2, 2, 3, 3]}
    plain = cases["plain"]
    return cases | {
        "R stops": {**plain, "conf": [1] * 12, "graph": graph[:0]},
        "cycle": _with_cycle(plain),
    }


def _ldb() -> Comparison:
    cases = _field_cases(random_edges([1, 2, 3], 9, seed=1, loci=3), ncls=3)
    cases["cells without answers"] = {**cases["plain"], "beta1": 2.0}
    # Swapping the fields, and right with wrong, swaps the ranks; the first student is on the axis.
    half = np.vstack([np.repeat([1, 0], 6), simulate(8, 12).responses])
    mirrored = pd.DataFrame(np.vstack([half, 1 - half[:, ::-1]]), columns=_TWINS.columns)
    graph = pd.DataFrame([(1, 2, 1), (2, 1, 2)], columns=["from", "to", "rank"])
    cases["ties"] = {"responses": mirrored, "graph": graph, "conf": [1] * 6 + [2] * 6}
    others = {"arguments": _GRAPHS, "exempt": _ANSWERS | _CYCLES | _GIVEN_FIELDS}
    strategy = field_networks(of_classes=False)
    return declared("ldb", "LDB", LDB_FIELDS, cases, strategy=strategy, **others)


def _binet() -> Comparison:
    steps = [(1, 2, 1), (2, 3, 2), (2, 4, 2), (2, 4, 3), (3, 5, 3), (4, 5, 3)]
    cases = _field_cases(pd.DataFrame(steps, columns=["from", "to", "field"]), ncls=5)
    few = simulate(12, 12, separation=3, seed=4).responses
    cases["ties"] = {**cases["plain"], "ncls": 6, "responses": few}
    cases["cycle refused by both"] = cases.pop("cycle")
    profiles = ["field_indices", "weakly_aligned", "strongly_aligned"]
    exempt = _CYCLES | _GIVEN_FIELDS | dict.fromkeys(profiles, "R does not return it for BINET.")
    others = {"arguments": _GRAPHS, "exempt": exempt, "strategy": field_networks(of_classes=True)}
    return declared("binet", "BINET", BINET_FIELDS, cases, **others)


COMPARISONS = [
    _bnm(),
    _bnm_search(
        "bnm_ga", {"one cut": {"crossover": 1, "elitism": 1}, "two cuts": {"crossover": 2}}
    ),
    _bnm_search(
        "bnm_pbil",
        {
            "chances": {"estimate": 4, "alpha": 0.4},
            "elites": {"elitism": 2, "responses": _TWINS, "max_parents": 1},
            "R stops": {"population": 5},
        },
    ),
    _ldlra(),
    _ldlra_pbil(),
    _ldb(),
    _binet(),
]
