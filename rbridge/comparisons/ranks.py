"""Latent ranks of polytomous items and by SOM, and distractor analysis, against exametrika."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import pyca
from rbridge.comparison import Comparison, Field, Inputs, Trial
from rbridge.comparisons.exametrika import (
    SHARED_R,
    fit_index_fields,
    formatted,
    has_missing,
    is_short,
    repaired_difference,
)
from rbridge.rsource import r_function
from rbridge.strategies.responses import Simulation, simulate, simulations

SAME_STEPS = "The same start and steps; only rounding and the order solver's last digits differ."


def _fields(atol: float, inexact: Sequence[str], exact: Sequence[str] = ()) -> list[Field]:
    inexact = ["membership", "membership_sizes", "rank_odds", "test_reference", "loglik", *inexact]
    return [
        *(Field(name, atol=atol, rtol=atol, why=SAME_STEPS, labels="rows") for name in inexact),
        *(Field(name) for name in ["student_class", "class_sizes", "cycles", "converged", *exact]),
        *fit_index_fields(atol, SAME_STEPS, "fit_indices", "item_fit"),
    ]


POLYTOMOUS_FIELDS = _fields(
    1e-6,
    [
        *("category_reference", "boundary_reference", "category_quantiles", "score_membership"),
        *("membership_quantile", "score_rank_correlation", "rank_quantile_correlation"),
    ],
    ["score", "quantile_rank", "score_rank", "rank_quantile"],
)
SOM_FIELDS = _fields(1e-8, ["item_reference", "item_indices"])
DISTRACTOR_FIELDS = [
    Field("frequencies"),
    *(
        Field(name, atol=1e-10, why="Closed forms.", labels="rows")
        for name in ("proportions", "chisq", "p_value", "cramers_v")
    ),
]


def _has_tied_ranks(trial: Trial) -> bool:
    top = np.sort(trial.result.membership.to_numpy())[:, -2:]
    return bool((np.diff(top) < 1e-10).any())


def _is_unsorted_ordinal_gtm(trial: Trial) -> bool:
    inputs = trial.inputs
    return inputs.get("method") == "GTM" and "key" not in inputs and not inputs.get("mic")


def _can_tie_at_the_start(trial: Trial) -> bool:
    correct = trial.result.responses.correct()
    return bool((2 * correct.sum(axis=1) == correct.shape[1]).any())


_polytomous_fault = partial(repaired_difference, POLYTOMOUS_FIELDS)
_som_fault = partial(repaired_difference, SOM_FIELDS)

POLYTOMOUS_DIFFERENCES = [
    _polytomous_fault(
        name="a key that nobody chose",
        reason="R fails. pyca warns, and gives every rank no chance of a right answer there.",
        evidence="The case keys its first item with an option that does not occur.",
        case="unchosen key",
        applies=lambda trial: "key" in trial.inputs and (trial.result.responses.key < 0).any(),
    ),
    _polytomous_fault(
        name="small score groups",
        reason="R fails if one of the score groups that it starts from has a single student, or "
        "no answer to an item. pyca uses that student, or the nearest group with every item.",
        evidence="The case has 12 students in six ranks.",
        case="small groups",
        applies=lambda trial: "error" in trial.r,
    ),
    _polytomous_fault(
        name="ordinal GTM reverses its ranks",
        reason="R checks the ranks' direction by comparing two rows instead of two columns, so it "
        "reverses them in every cycle, and rank 1 is the ablest after an odd number. pyca keeps "
        "the ablest last.",
        evidence="In the case R's ranks correlate negatively with the score.",
        case="ordinal, GTM, reversed in R",
        applies=_is_unsorted_ordinal_gtm,
    ),
    _polytomous_fault(
        name="missing answers pooled with rare ones",
        reason="With minFreqRatio, R counts a missing answer as the pooled rare option.",
        evidence="The case has 20% missing.",
        case="rated, pooled, missing answers",
        applies=lambda trial: has_missing(trial) and trial.inputs.get("min_freq_ratio"),
    ),
    _polytomous_fault(
        name="one cycle past maxiter",
        reason="R runs maxiter + 1 cycles, in the model and in its benchmark.",
        evidence="With maxiter = 2, R runs 3.",
        case="two cycles",
        applies=lambda trial: trial.r["ran_out"] or trial.r["repaired"]["ran_out"],
    ),
    _polytomous_fault(
        name="equally likely ranks",
        reason="R lets rounding choose between equally likely ranks, or counts the student in "
        "each. pyca takes the first.",
        evidence="In the case a student has no answer.",
        case="a student with no answer",
        applies=_has_tied_ranks,
    ),
]

SOM_DIFFERENCES = [
    replace(
        _som_fault(
            name="SOM's convergence flag",
            reason="R reports no convergence after the epochs that were planned.",
            evidence="The other fields agree with R as it is.",
            case="seed from the data",
            applies=lambda trial: not trial.inputs.get("bic_check"),
        ),
        fields=("converged",),
    ),
    _som_fault(
        name="SOM with missing answers",
        reason="R learns a missing answer as -1 right answers. pyca learns nothing from it.",
        evidence="The case has 20% missing.",
        case="missing answers",
        applies=has_missing,
    ),
    _som_fault(
        name="SOM's guard on short tests",
        reason="R adds exp(-items) to each probability, 0.0067 for five items; pyca less.",
        evidence="The case has five items.",
        case="short test",
        applies=is_short,
    ),
    _som_fault(
        name="one epoch past the limit",
        reason="With BIC.check, R gives up after ten times maxiter epochs and one more.",
        evidence="With maxiter = 3, R runs 31.",
        case="BIC check",
        applies=lambda trial: trial.inputs.get("bic_check") and not trial.result.converged,
    ),
    _som_fault(
        name="SOM's first winner",
        reason="The start is symmetric, so a first student with half the items right ties the two "
        "middle ranks, and rounding in BLAS decides R's winner. pyca takes the lower.",
        evidence="The case starts with such a student.",
        case="tied start",
        applies=_can_tie_at_the_start,
    ),
]


@st.composite
def _polytomous_inputs(draw: st.DrawFn) -> Inputs:
    test, nrank = draw(simulations(["ordinal", "rated"], items=(3, 10))), draw(st.integers(2, 5))
    options = {
        "trapezoidal": st.sampled_from([0.05, 0.15]),
        "maxiter": st.integers(1, 8),
        "eps": st.sampled_from([1e-3, 1e-5]),
    }
    if test.key is not None:
        options["min_freq_ratio"] = st.sampled_from([0.05, 0.2])
    chosen = draw(st.fixed_dictionaries({"mic": st.booleans()}, optional=options))
    if test.key is None:
        variants: list[dict[str, Any]] = [{}, {"method": "GTM"}, {"alpha": 2.0}]
        chosen |= draw(st.sampled_from(variants))
    return test.inputs(nrank=nrank, **chosen)


def _polytomous_cases() -> dict[str, Inputs]:
    ordinal, rated = simulate(60, 8, "ordinal", seed=1), simulate(60, 8, "rated", seed=1)
    gaps, few = simulate(40, 6, "rated", missing=0.2, seed=2), simulate(30, 5, "rated", seed=1)
    silent = ordinal.responses.mask(np.arange(60)[:, None] + np.zeros(8) == 5)
    return {
        "ordinal": ordinal.inputs(nrank=3),
        "ordinal, from zero": ordinal.inputs(nrank=4, alpha=2.0, responses=ordinal.responses - 1),
        "ordinal, GTM, sorted": ordinal.inputs(nrank=4, method="GTM", mic=True, trapezoidal=0.15),
        "ordinal, GTM, reversed in R": simulate(60, 8, "ordinal").inputs(nrank=3, method="GTM"),
        "ordinal, missing answers": simulate(60, 8, "ordinal", missing=0.3, seed=2).inputs(nrank=3),
        "rated": rated.inputs(nrank=3, mic=True),
        "rated, pooled": rated.inputs(nrank=3, min_freq_ratio=0.15),
        "rated, pooled, missing answers": gaps.inputs(nrank=3, min_freq_ratio=0.15),
        "unchosen key": few.inputs(nrank=2, key=[9, *(few.key or [])[1:]]),
        "two cycles": few.inputs(nrank=3, maxiter=2),
        "small groups": simulate(12, 5, "ordinal").inputs(nrank=6),
        "a student with no answer": ordinal.inputs(nrank=3, responses=silent),
    }


@st.composite
def _som_inputs(draw: st.DrawFn) -> Inputs:
    options = st.fixed_dictionaries(
        {"nrank": st.integers(2, 6), "maxiter": st.integers(2, 12), "mic": st.booleans()},
        optional={"seed": st.integers(0, 10**6), "bic_check": st.booleans()},
    )
    return draw(simulations(["binary"], students=(10, 50))).inputs(method="SOM", **draw(options))


def _som_cases() -> dict[str, Inputs]:
    som = partial(Simulation.inputs, method="SOM", nrank=4, maxiter=30)
    test, fixed = simulate(40, 13, seed=1), np.full((13, 4), np.nan)
    fixed[0] = [0.2, np.nan, np.nan, 0.9]
    return {
        "seed from the data": som(test),
        "given seed, sorted": som(test, seed=7, mic=True),
        "fixed cells": som(test, conf=fixed),
        "BIC check": som(test, maxiter=3, bic_check=True),
        "missing answers": som(simulate(40, 13, missing=0.2, seed=2)),
        "short test": som(simulate(60, 5, seed=3)),
        "tied start": som(simulate(20, 14, separation=0.3, seed=46), maxiter=3),
    }


def _with_ranks(test: Simulation) -> Inputs:
    return test.inputs(ranks=test.student_class.tolist(), nrank=test.chances.shape[2])


def _distractors(data: Any, ranks: Sequence[int], nrank: int) -> Any:
    """The analysis of given ranks, so that it is compared apart from the model that finds them."""
    fit = pyca.lca(data, ncls=nrank, maxiter=1)
    certain = pd.DataFrame(np.eye(nrank)[np.asarray(ranks) - 1], *fit.membership.axes)
    return pyca.distractor_analysis(replace(fit, membership=certain))


def _distractor_cases() -> dict[str, Inputs]:
    test = simulate(80, 6, "rated", missing=0.1, seed=1)
    shorter = test.responses.assign(Item02=test.responses["Item02"].clip(upper=2))
    return {
        "four options": _with_ranks(test),
        "one item with two options": {**_with_ranks(test), "responses": shorter},
    }


_comparison = partial(Comparison, packages=["exametrika"], corpus=4)

COMPARISONS = [
    _comparison(
        name="lra_polytomous",
        python=formatted(pyca.lra),
        r=r_function("lra_polytomous", SHARED_R, __file__),
        fields=POLYTOMOUS_FIELDS,
        cases=_polytomous_cases,
        strategy=_polytomous_inputs(),
        known_differences=POLYTOMOUS_DIFFERENCES,
        python_name="pyca.lra",
        r_name="exametrika::LRA",
        arguments={"responses": "U", "min_freq_ratio": "minFreqRatio"},
    ),
    _comparison(
        name="lra_som",
        python=formatted(pyca.lra),
        r=r_function("lra_som", SHARED_R, __file__),
        fields=SOM_FIELDS,
        cases=_som_cases,
        strategy=_som_inputs(),
        known_differences=SOM_DIFFERENCES,
        exempt={"seed": "An argument."},
        python_name="pyca.lra",
        r_name="exametrika::LRA",
        arguments={"responses": "U", "bic_check": "BIC.check"},
    ),
    _comparison(
        name="distractor_analysis",
        python=formatted(_distractors),
        r=r_function("distractor_analysis", SHARED_R, __file__),
        fields=DISTRACTOR_FIELDS,
        cases=_distractor_cases,
        strategy=simulations(["rated"], items=(3, 10)).map(_with_ranks),
        known_differences=[
            repaired_difference(
                DISTRACTOR_FIELDS,
                name="items with fewer options",
                reason="R tests every item against the test's largest number of options, so pure "
                "guessing on a true-false item looks significant. pyca uses the item's own.",
                evidence="The repair is chisq.test on the options that anyone chose.",
                case="one item with two options",
                applies=lambda trial: True,
            )
        ],
        exempt={"key": "An argument."},
        python_name="pyca.distractor_analysis",
        r_name="exametrika::DistractorAnalysis",
    ),
]
