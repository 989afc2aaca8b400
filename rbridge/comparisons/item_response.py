"""Logistic and graded item response models against exametrika."""

from dataclasses import replace
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import pyca
from rbridge.comparison import Comparison, Field, Inputs, KnownDifference, Trial
from rbridge.comparisons.exametrika import (
    SHARED_R,
    SHORT_TEST,
    fit_index_fields,
    formatted,
    repaired_difference,
)
from rbridge.rsource import r_function
from rbridge.strategies.responses import simulate, simulations

ABILITIES = [-4, -1.5, 0, 0.5, 3]
STOPS_SHORT = "Both stop short of the optimum; one step more or fewer moves the fourth decimal."

_close = partial(Field, atol=1e-3, why=STOPS_SHORT)


def _shared_fields(*curves: str) -> list[Field]:
    return [
        _close("params", labels="rows"),
        _close("ability", get=lambda fit: fit.ability[["EAP", "PSD"]]),
        Field("loglik", atol=0.01, why=STOPS_SHORT),
        *fit_index_fields(1e-3, STOPS_SHORT, "item_fit", "fit_indices"),
        *(
            _close(name, get=methodcaller(name, ABILITIES))
            for name in ("item_response", "item_information", *curves)
        ),
    ]


IRT_FIELDS = [
    *_shared_fields("test_information", "test_response"),
    _close("item_psd", labels="rows"),
    _close("q3"),
]
GRM_FIELDS = [
    *_shared_fields(),
    Field("mode", atol=0.0101, why="One step of its grid.", get=lambda fit: fit.ability["MAP"]),
]


def _has_gaps(trial: Trial) -> bool:
    return bool(trial.inputs["responses"].isna().any(axis=None))


def _starts_badly(trial: Trial) -> bool:
    return "error" in trial.r or not trial.r["lowest_item_total"] > 0.02


_irt_fault = partial(repaired_difference, IRT_FIELDS)

IRT_DIFFERENCES = [
    _irt_fault(
        name="a start that IRT cannot leave",
        reason="A slope starts at twice the item's correlation with the total. If that is not "
        "positive, R's search stays there and reports random numbers; a student with no answer "
        "makes it fail. pyca finds the posterior mode, and warns of a falling item.",
        evidence="R leaves the reversed item a negative slope, where its prior is zero.",
        case="reversed item",
        applies=_starts_badly,
    ),
    _irt_fault(
        name="IRT's guard on short tests",
        reason="R adds exp(-items) to each probability in the E-step, 0.0067 for five items, "
        "which biases the estimates. pyca adds at most exp(-12).",
        evidence="The case has five items.",
        case="lsat6",
        applies=lambda trial: len(trial.result.params) < SHORT_TEST,
    ),
    replace(
        _irt_fault(
            name="IRT's log-likelihood",
            reason="R removes the largest slope's prior from every item's log posterior, and "
            "counts missing answers in the null and benchmark models. pyca removes each item's "
            "own prior and counts only answers.",
            evidence="The parameters agree with R as it is.",
            case="two parameters",
            applies=lambda trial: True,
        ),
        fields=("loglik", "item_fit", "fit_indices"),
    ),
    replace(
        _irt_fault(
            name="Q3's centring",
            reason="R subtracts the items' mean residuals down the students. pyca centres each "
            "item on its own mean.",
            evidence="With complete data pyca's Q3 is the residuals' correlation matrix.",
            case="two parameters",
            applies=lambda trial: True,
        ),
        fields=("q3",),
    ),
    replace(
        _irt_fault(
            name="posterior SDs with missing answers",
            reason="R credits each item with the information of every student, whether or not "
            "they answered it, so its SDs are too small. pyca counts those who answered.",
            evidence="The case has 30% missing.",
            case="missing answers",
            applies=_has_gaps,
        ),
        fields=("item_psd",),
    ),
]


def _irt_cases() -> dict[str, Inputs]:
    test = simulate(80, 14, classes=9, seed=1)
    flipped = test.responses.assign(Item03=1 - test.responses["Item03"])
    # Every item is like every other, so the faults that mix items up leave no trace.
    rotations = np.vstack([np.roll(test.responses[:8], shift, axis=1) for shift in range(14)])
    return {
        "exchangeable items": {
            "responses": pd.DataFrame(rotations, columns=test.responses.columns)
        },
        "lsat6": {"responses": pyca.datasets.load("lsat6").iloc[::4]},
        "two parameters": test.inputs(model=2),
        "three parameters": test.inputs(model=3),
        "four parameters": test.inputs(model=4),
        "missing answers": simulate(80, 14, classes=9, missing=0.3, seed=2).inputs(),
        "reversed item": {"responses": flipped},
        "one parameter": test.inputs(model=1),
    }


def _grm_cases() -> dict[str, Inputs]:
    test = simulate(120, 5, "ordinal", classes=9, separation=1.5, seed=1)
    answers = test.responses
    mixed = answers.assign(
        Item01=answers["Item01"].clip(2, 3), Item02=answers["Item02"].replace(3, 2)
    )
    booklets = answers.mask(np.eye(2, 5, dtype=bool)[np.arange(len(answers)) % 2])
    tables: dict[str, pd.DataFrame] = {
        "four categories": answers,
        "from zero, with gaps and mixed lengths": mixed - 1,
        "missing answers": simulate(120, 6, "ordinal", classes=9, missing=0.3, seed=2).responses,
        "booklets": booklets,
        "lsat6": pyca.datasets.load("lsat6").iloc[::3],
    }
    rows = "32313 4-4-4 4-334 31-14 12412 13444 -2443 21--- -1311 4-414 -2444 --3-2 32-3- -1222"
    few = pd.DataFrame(map(list, rows.split()), columns=answers.columns)
    tables["runaway slope"] = few.mask(few == "-").astype(float)
    return {name: test.inputs(responses=table, nudge=1.0) for name, table in tables.items()}


def _grm(nudge: float = 1.0, **inputs: Any) -> Any:
    """`nudge` is for R, whose start it moves when its stability is measured."""
    return formatted(pyca.grm)(**inputs)


def _is_as_likely_as_rs(trial: Trial) -> bool:
    """The marginal likelihood, summed answer by answer, is pyca's and is not below R's."""
    nodes = np.linspace(-6, 6, 51)
    joint = np.exp(-(nodes**2) / 2) / np.exp(-(nodes**2) / 2).sum()
    for item, (slope, *cuts) in trial.result.params.iterrows():
        codes = pd.factorize(trial.inputs["responses"][item], sort=True)[0]
        edges = np.nan_to_num([-np.inf, *cuts, np.inf], nan=np.inf, posinf=np.inf, neginf=-np.inf)
        chances = -np.diff(np.tanh(slope * (nodes - edges[:, None]) / 2), axis=0) / 2
        joint = joint * np.where(codes[:, None] < 0, 1, chances[codes])
    loglik = np.log(joint.sum(axis=1)).sum()
    theirs = trial.r.get("repaired", trial.r)["loglik"]
    return bool(abs(loglik - trial.result.loglik) < 1e-5 and loglik > theirs - 1e-3)


RUNAWAY_SLOPE = KnownDifference(
    name="a slope that runs to infinity",
    reason="In a small sample an item can separate the students perfectly. The likelihood then has "
    "no maximum, and rounding decides where on its plateau each side stops. pyca warns.",
    evidence="In the case, the slopes are 4230.6 and 4231.2. An independent sum gives pyca's "
    "log-likelihood, which is not below R's by the tolerance of 0.001.",
    case="runaway slope",
    applies=lambda trial: trial.r and trial.result and trial.result.params["slope"].max() > 100,
    check=_is_as_likely_as_rs,
)

COMPARISONS = [
    Comparison(
        name="irt",
        python=formatted(pyca.irt),
        r=r_function("irt", SHARED_R, __file__),
        fields=IRT_FIELDS,
        cases=_irt_cases,
        strategy=st.builds(
            lambda test, model: test.inputs(model=model),
            simulations(["binary"], students=(10, 100), items=(3, 18)),
            st.sampled_from([2, 3, 4]),
        ),
        corpus=2,
        packages=["exametrika"],
        known_differences=IRT_DIFFERENCES,
        exempt={"model": "An argument.", "cycles": "R does not return it."},
        python_name="pyca.irt",
        r_name="exametrika::IRT",
        arguments={"responses": "U"},
    ),
    Comparison(
        name="grm",
        python=_grm,
        r=r_function("grm", SHARED_R, __file__),
        fields=GRM_FIELDS,
        cases=_grm_cases,
        strategy=simulations(["ordinal"], items=(3, 6)).map(lambda test: test.inputs(nudge=1.0)),
        corpus=10,
        packages=["exametrika"],
        known_differences=[
            repaired_difference(
                GRM_FIELDS,
                name="GRM's start without a correlation",
                reason="R fails if two items have no correlation, as in a booklet design, or if a "
                "starting loading reaches 1. pyca starts from 0, or the steepest slope.",
                evidence="In the case no student answers both of the first two items.",
                case="booklets",
                applies=lambda trial: "error" in trial.r,
            ),
            RUNAWAY_SLOPE,
        ],
        noisy=["nudge"],
        exempt={"cycles": "The last steps gain less than rounding decides."},
        python_name="pyca.grm",
        r_name="exametrika::GRM",
        arguments={"responses": "U"},
    ),
]
