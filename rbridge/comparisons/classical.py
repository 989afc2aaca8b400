"""Test, item and student statistics, reliability and inter-item analysis against exametrika."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import pyca
from rbridge.comparison import Comparison, Field, Inputs, KnownDifference, Trial
from rbridge.comparisons.exametrika import SHARED_R, disagreements, formatted
from rbridge.rsource import r_function
from rbridge.strategies.responses import simulate, simulations

SCORED = ("binary", "ordinal", "rated")

_closed = partial(Field, atol=1e-9, rtol=1e-9, why="A closed form; only rounding differs.")
_searched = partial(Field, atol=1e-4, why="R's search for it stops at about that accuracy.")


def _students(*columns: str) -> Callable[[Any], Any]:
    return lambda result: result.students[list(columns)]


def _fault(
    name: str,
    case: str,
    reason: str,
    applies: Callable[[Trial], Any] = lambda trial: True,
    fields: Sequence[str] = (),
) -> Callable[[Sequence[Field]], KnownDifference]:
    """A fault of R's, where Python must agree with the textbook's formula instead."""
    return lambda compared: KnownDifference(
        name=name,
        reason=reason,
        evidence="Every field agrees with its textbook formula, computed in base R.",
        case=case,
        applies=lambda trial: trial.result and "repaired" in (trial.r or {}) and applies(trial),
        check=lambda trial: not disagreements(compared, trial, trial.r["repaired"]),
        fields=fields,
    )


def _comparison(
    name: str,
    r_name: str,
    fields: Sequence[Field],
    faults: Sequence[Callable[[Sequence[Field]], KnownDifference]],
    cases: Sequence[str],
    strategy: st.SearchStrategy[Inputs],
    python: Callable[..., Any] | None = None,
) -> Comparison:
    return Comparison(
        name=name,
        python=formatted(python or getattr(pyca, name)),
        r=r_function(name, SHARED_R, __file__),
        fields=fields,
        cases=lambda: {case: inputs for case, inputs in _cases().items() if case in cases},
        strategy=strategy,
        corpus=8,
        packages=["exametrika", "pbivnorm"],
        known_differences=[fault(fields) for fault in faults],
        python_name="pyca.ItemStatistics.biserial" if python else f"pyca.{name}",
        r_name=f"exametrika::{r_name}",
        arguments={"responses": "U"},
    )


def _cases() -> dict[str, Inputs]:
    binary, ordinal = simulate(100, 12, seed=1), simulate(100, 6, "ordinal", seed=1)
    silent = binary.responses.mask(np.arange(100)[:, None] + np.zeros(12) == 5)
    nested = np.repeat([[1, 1], [2, 1], [3, 1], [3, 2], [3, 3]], [9, 14, 34, 7, 12], axis=0)
    return {
        "lsat6": {"responses": pyca.datasets.load("lsat6").iloc[::4]},
        "binary": binary.inputs(),
        "missing answers": simulate(100, 8, missing=0.3, seed=2).inputs(),
        "weighted": binary.inputs(w=np.linspace(0.5, 3.25, 12).tolist()),
        "a student with no answer": binary.inputs(responses=silent),
        "ordinal": ordinal.inputs(),
        "ordinal, from zero": ordinal.inputs(responses=ordinal.responses - 1),
        "rated": simulate(100, 6, "rated", seed=1).inputs(),
        "a repeated item": binary.inputs(
            responses=binary.responses.iloc[:, [5, 5, 5, 6]].set_axis(list("abcd"), axis=1)
        ),
        "nested items": ordinal.inputs(responses=pd.DataFrame(nested, columns=["a", "b"])),
        "weak items": simulate(40, 4, separation=0.3, seed=1).inputs(),
    }


@st.composite
def _tests(draw: st.DrawFn, types: Sequence[str], most: int = 24, weighted: bool = False) -> Inputs:
    test = draw(simulations(types, items=(3, most)))
    inputs, count = test.inputs(), test.responses.shape[1]
    if test.response_type == "ordinal" and draw(st.booleans()):
        inputs["responses"] = test.responses - 1
    if weighted and draw(st.integers(0, 3)) == 3:
        weights = st.sampled_from([1.0, 2.0, 0.5])
        inputs["w"] = draw(st.lists(weights, min_size=count, max_size=count))
    return inputs


def _r_failed(trial: Trial) -> bool:
    return "error" in trial.r


def _has_gaps(trial: Trial) -> bool:
    return bool(trial.inputs["responses"].isna().any(axis=None))


def _has_silent_student(trial: Trial) -> bool:
    answers = trial.inputs["responses"]
    return bool(answers.loc[:, answers.nunique() > 1].isna().all(axis=1).any())


def _is_not_numbered_from_one(trial: Trial) -> bool:
    answers = trial.inputs["responses"]
    ordinal = trial.inputs.get("response_type") == "ordinal"
    return ordinal and ((answers.min() != 1) | (answers.max() != answers.nunique())).any()


def _is_undefined_somewhere(trial: Trial) -> bool:
    return bool(trial.result.items.filter(regex="total|correlation").isna().any(axis=None))


def _rounds_a_percentile_up(trial: Trial) -> bool:
    count = len(trial.result.students)
    exact = np.arange(1, count + 1)
    return bool((np.ceil(exact / count * 100) != -(-100 * exact // count)).any())


_SILENT = "One student with no answer makes R fail, or gives NaN for everyone."
_level_likelihood = partial(
    _fault,
    "correlations near 1",
    "nested items",
    "Where a pair's likelihood is almost level up to the limit of 0.99, the error of R's "
    "bivariate normal decides where its search stops. pyca finds the maximum.",
)

COMPARISONS = [
    _comparison(
        "test_statistics",
        "TestStatistics",
        [_closed("statistics"), _closed("stanines"), _closed("scores"), _closed("alpha")],
        [
            _fault("scores that R cannot rank", "a student with no answer", _SILENT, _r_failed),
            _fault(
                "ScoreReport's alpha",
                "ordinal",
                "R divides the items' variances by n but the total's by n - 1, and scores missing "
                "answers as 0 in the total. pyca's alpha is from pairwise covariances.",
                fields=["alpha"],
            ),
        ],
        ["lsat6", "missing answers", "weighted", "a student with no answer", "ordinal", "rated"],
        _tests(SCORED, weighted=True),
    ),
    _comparison(
        "item_statistics",
        "ItemStatistics",
        [_closed("items")],
        [
            _fault(
                "weighted rates",
                "weighted",
                "R multiplies each correct response rate by its item's weight, so it can pass 1.",
                lambda trial: "w" in trial.inputs,
            ),
            _fault(
                "categories that do not count from 1",
                "ordinal, from zero",
                "R drops category 0 and counts empty ones, so thresholds and entropy are wrong.",
                _is_not_numbered_from_one,
            ),
            _fault(
                "undefined correlations",
                "a student with no answer",
                f"{_SILENT} For an item that nobody got right, or a total that does not vary, R "
                "gives NaN or rounding noise, and pyca NaN only where the value is undefined.",
                lambda trial: _has_silent_student(trial) or _is_undefined_somewhere(trial),
            ),
        ],
        [name for name in _cases() if "item" not in name],
        _tests(SCORED, weighted=True),
    ),
    _comparison(
        "item_biserial",
        "ITBiserial",
        [_searched("biserial", get=lambda result: result.biserial())],
        [
            _fault(
                "biserials with a silent student",
                "a student with no answer",
                "R counts a student with no answer in the variance of the passage rates.",
                _has_silent_student,
            ),
            _fault(
                "biserials that R cannot find",
                "a repeated item",
                "R's likelihood becomes 0 log 0 as the correlation nears 1, so its search stops "
                "short, and it refuses scores with only two values. pyca works in logarithms.",
                lambda trial: _r_failed(trial) or trial.result.biserial().abs().max() > 0.9,
            ),
        ],
        ["lsat6", "missing answers", "a student with no answer", "a repeated item"],
        _tests(["binary"], 12),
        pyca.item_statistics,
    ),
    _comparison(
        "student_analysis",
        "StudentAnalysis",
        [
            Field("students.n_responses", "n_responses"),
            _closed("scores", get=_students("nrs", "passage", "standard_score")),
            Field("places", get=_students("percentile", "stanine")),
        ],
        [
            _fault("a student with no answer", "a student with no answer", _SILENT, _r_failed),
            _fault(
                "the count of answers",
                "missing answers",
                "R's NR is the test's length for every student, whatever they left out.",
                _has_gaps,
                ["students.n_responses"],
            ),
            _fault(
                "percentiles rounded up",
                "weighted",
                "In floating point 0.07 * 100 exceeds 7, so R puts the 7th of 100 students in the "
                "8th percentile. pyca computes in integers.",
                _rounds_a_percentile_up,
                ["places"],
            ),
        ],
        ["lsat6", "missing answers", "weighted", "a student with no answer", "rated"],
        _tests(["binary", "rated"], weighted=True),
    ),
    _comparison(
        "inter_item_analysis",
        "InterItemAnalysis",
        [
            Field("joint_size"),
            *map(_closed, ["joint_rate", "conditional_rate", "lift", "mutual_information", "phi"]),
            _searched("correlations"),
        ],
        [
            _fault(
                "pairs' rates with missing answers",
                "missing answers",
                "R divides a pair's joint rate by the rates of all who answered either item, so a "
                "conditional rate can pass 1. pyca uses the students who answered both.",
                _has_gaps,
                ["conditional_rate", "lift", "mutual_information"],
            ),
            _fault(
                "mutual information with an empty cell",
                "ordinal",
                "R takes 0 log 0 as NaN, as on the whole diagonal for ordinal items.",
                lambda trial: np.isnan(trial.r["mutual_information"]).any(),
                ["mutual_information"],
            ),
            _level_likelihood(fields=["correlations"]),
        ],
        ["lsat6", "missing answers", "ordinal", "rated", "nested items"],
        _tests(SCORED, 6),
    ),
    _comparison(
        "dimensionality",
        "Dimensionality",
        [_searched("components", rtol=1e-4, labels="columns")],
        [_level_likelihood()],
        ["lsat6", "missing answers", "ordinal", "rated", "nested items"],
        _tests(SCORED, 6),
    ),
    _comparison(
        "ctt",
        "CTT",
        [
            *(_searched(f"reliability.{name}", name) for name in ("alpha", "omega")),
            *map(_searched, ["alpha_without", "omega_without"]),
        ],
        [
            _fault(
                "omega's search",
                "weak items",
                "R searches for the loadings from a random start, for at most 100 steps. With weak "
                "items it fails or stops short, and it reports a number even if the loadings run "
                "to infinity. pyca converges, or gives NaN.",
                fields=["reliability.omega", "omega_without"],
            ),
            _level_likelihood(lambda trial: trial.r["strongest"] > 0.8),
        ],
        ["lsat6", "binary", "missing answers", "ordinal", "rated", "weak items", "nested items"],
        _tests(SCORED, 7),
    ),
]
