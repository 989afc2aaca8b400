"""Latent classes, latent ranks and biclustering against exametrika."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from hypothesis import strategies as st

import pyca
from rbridge.comparison import Comparison, Field, Inputs, KnownDifference, Trial
from rbridge.comparisons.exametrika import (
    SHARED_R,
    fit_index_fields,
    formatted,
    has_missing,
    is_short,
    repaired_difference,
)
from rbridge.rsource import r_function
from rbridge.strategies.responses import RESPONSE_TYPES, simulate, simulations

SAME_CYCLES = "The same start and cycles; rounding accumulates over up to 1,000 of them."


def _rank_odds(fit: Any) -> Any:
    """exametrika gives none for ordinal Ranklustering."""
    return None if fit.responses.response_type == "ordinal" else fit.rank_odds


def _fields(atol: float, inexact: Sequence[str], exact: Sequence[str]) -> list[Field]:
    inexact = ["membership", "membership_sizes", "test_reference", "loglik", *inexact]
    exact = ["student_class", "class_sizes", "cycles", "converged", *exact]
    return [
        *(Field(name, atol=atol, rtol=atol, why=SAME_CYCLES, labels="rows") for name in inexact),
        Field("rank_odds", atol=atol, why=SAME_CYCLES, get=_rank_odds),
        *(Field(name) for name in exact),
        *fit_index_fields(atol, SAME_CYCLES, "fit_indices", "nominal_fit_indices"),
    ]


CLASS_FIELDS = [
    *_fields(1e-8, ["item_reference", "category_reference", "item_indices"], []),
    *fit_index_fields(1e-8, SAME_CYCLES, "item_fit"),
]
BICLUSTER_FIELDS = [
    *_fields(
        1e-6,
        [
            "field_reference",
            "field_membership",
            "item_reference",
            "weighted_scores",
            "observed_scores",
        ],
        ["item_field", "field_sizes", "weakly_aligned", "strongly_aligned"],
    ),
    Field("field_indices", atol=1e-6, why=SAME_CYCLES, labels="columns"),
    Field("field_scores", atol=1e-6, why=SAME_CYCLES, when=lambda inputs: "key" in inputs),
    Field(
        "smoothed_membership",
        atol=1e-6,
        why=SAME_CYCLES,
        get=lambda fit: fit.smoothed_membership if fit.estimation == "GTM" else None,
    ),
]

GRID_FIELDS = [
    Field("index_table", atol=1e-6, rtol=1e-6, why=SAME_CYCLES),
    Field("ncls"),
    Field("nfld"),
    Field("best.loglik", "loglik", atol=1e-6, rtol=1e-6, why=SAME_CYCLES),
]


def _maxiter_reached(trial: Trial) -> bool:
    return bool(trial.result.cycles == trial.inputs.get("maxiter", 1000))


def _categories_shift(trial: Trial) -> bool:
    """Whether some item's answers are not the whole numbers from 1 to the largest answer."""
    answers = trial.inputs["responses"][trial.result.responses.items]
    complete = (answers.nunique() == answers.max(axis=None)).all() and answers.min(axis=None) == 1
    kind = trial.result.responses.response_type
    pooled = kind != "binary" and isinstance(trial.result, pyca.Biclustering)
    return (pooled or kind == "rated") and not complete


def _has_empty_cell(trial: Trial) -> bool:
    fields = getattr(trial.result, "field_membership", np.ones((1, 1)))
    return bool(trial.result.membership_sizes.min() * fields.sum(axis=0).min() < 1e-6)


def _has_tie(trial: Trial) -> bool:
    """Whether a largest membership, or some step or distance in a profile, has an equal."""
    result = vars(trial.result)
    memberships = [
        np.sort(result[name])[:, -2:]
        for name in result
        if name.endswith("membership") and name != "smoothed_membership"
    ]
    profiles = [result.get(name) for name in ("item_reference", "field_scores")]
    profiles = [table.to_numpy() for table in profiles if table is not None]
    steps = [np.diff(table, append=table[:, -1:]) for table in profiles]
    middle = (
        0.5
        if trial.result.responses.key is not None
        else (len(trial.result.responses.scale()) + 1) / 2
    )
    tables = [*memberships, *steps, *(np.abs(table - middle) for table in profiles)]
    return any((np.diff(np.sort(table)) < 1e-5).any() for table in tables)


_FAULTS: dict[str, tuple[Callable[[Trial], Any], str, str]] = {
    "missing answers": (
        has_missing,
        "R counts a missing answer as -1 right answers in binary LCA and LRA and in the order of "
        "rated classes, and as a wrong one in the null and benchmark likelihoods; pyca skips it.",
        "R is given ``U * Z``, and its fit indices count the answers given.",
    ),
    "short tests": (
        is_short,
        "R adds exp(-items) to every chance and keeps estimates that far from 0 and 1, which on "
        "five items is 0.0067; pyca's guard is never above exp(-12).",
        "R's guard is replaced by pyca's.",
    ),
    "category numbers": (
        _categories_shift,
        "R numbers each item's categories afresh, so an unused or zero-based category shifts the "
        "others, within a field or against the key; pyca goes by the answers themselves.",
        "R's renumbering is replaced by one scale for all items, and the key is looked up.",
    ),
    "cycle limit": (
        _maxiter_reached,
        "R runs maxiter + 1 cycles of biclustering and nominal LCA, and calls a binary fit that "
        "settles in its last cycle unconverged; pyca runs maxiter at most.",
        "R's loop is left at maxiter.",
    ),
    "item weights": (
        lambda trial: (
            "w" in trial.inputs
            and trial.inputs["response_type"] == "binary"
            and "nfld" in trial.inputs
        ),
        "R multiplies the rates of right answers by the weights before it cuts the first fields.",
        "R's rates are left unweighted.",
    ),
    "empty cells": (
        _has_empty_cell,
        "A field or class that no answer reaches gives R 0 / 0, which ends the fit as unconverged "
        "or with an error; pyca gives it equal chances and goes on.",
        "R's empty cells are given equal chances.",
    ),
    "ties": (
        _has_tie,
        "R counts a student or item that ties between classes or fields in each of them, and lets "
        "rounding break ties and make level steps fall; pyca takes the first, once.",
        "R treats values within 1e-10 as equal (1e-6 for steps after its ordinal solver).",
    ),
}


def _differences(fields: Sequence[Field], cases: Mapping[str, Inputs]) -> list[KnownDifference]:
    """The faults that have a case of their name."""
    return [
        repaired_difference(
            fields, name=name, reason=reason, evidence=evidence, case=name, applies=applies
        )
        for name, (applies, reason, evidence) in _FAULTS.items()
        if name in cases
    ]


def _shared_cases(**options: Any) -> dict[str, Inputs]:
    blank = simulate(30, 12, seed=3)
    return {
        "missing answers": simulate(40, 14, missing=0.2).inputs(**options),
        "short tests": {
            "responses": pyca.datasets.load("lsat6")[::16].reset_index(drop=True),
            "response_type": "binary",
            **options,
        },
        "one right answer": blank.inputs(**options) | {"responses": blank.responses * 0 + 1},
    }


def _twins() -> Inputs:
    """Two classes whose chances are all fixed and equal, so that students tie between them."""
    return simulate(20, 12).inputs(conf=np.tile([0.3, 0.3, np.nan], (12, 1)))


def _lca_cases() -> dict[str, Inputs]:
    rated = simulate(40, 12, "rated")
    hopeless = np.full((20, 3), np.nan)
    hopeless[1:, 2] = 1 - 1e-9
    from_zero = {"responses": rated.responses - 1, "key": [key - 1 for key in rated.key or ()]}
    return _shared_cases(ncls=3) | {
        "binary": simulate(60, 15).inputs(ncls=3),
        "nominal": simulate(40, 12, "nominal").inputs(ncls=3),
        "rated": rated.inputs(ncls=3),
        "category numbers": rated.inputs() | from_zero,
        "cycle limit": simulate(20, 12, "nominal").inputs(maxiter=2),
        "empty cells": simulate(12, 20, separation=0.3).inputs(ncls=3, conf=hopeless),
        "ties": {**_twins(), "ncls": 3},
    }


def _lra_cases() -> dict[str, Inputs]:
    test = simulate(60, 15)
    return _shared_cases(nrank=3) | {
        "isotonic": test.inputs(nrank=4),
        "GTM": test.inputs(nrank=4, method="GTM", mic=True),
        "cycle limit": test.inputs(maxiter=19),
        "ties": {**_twins(), "nrank": 3},
    }


def _bicluster_cases() -> dict[str, Inputs]:
    chapter, small = simulate(120, 20, classes=6, fields=5, separation=2.5), simulate(24, 12)
    ranks = {"nfld": 5, "ncls": 6, "method": "R"}
    ordinal = simulate(40, 12, "ordinal", fields=3)
    shifted = ordinal.responses.assign(Item01=ordinal.responses["Item01"].clip(lower=2))
    return _shared_cases(nfld=2, ncls=3) | {
        "isotonic ranks": chapter.inputs(**ranks),
        "GTM ranks": chapter.inputs(**ranks, estimation="GTM"),
        "ordinal": ordinal.inputs(nfld=3, ncls=3),
        "nominal": simulate(40, 12, "nominal", fields=3).inputs(nfld=3, ncls=3),
        "rated": simulate(40, 12, "rated", fields=3).inputs(nfld=2, ncls=3),
        "category numbers": ordinal.inputs(nfld=3) | {"responses": shifted},
        "cycle limit": small.inputs(nfld=2, maxiter=2),
        "item weights": small.inputs(nfld=3, w=[1.0] * 11 + [9.0]),
        "empty cells": simulate(30, 12, "nominal", categories=3, separation=1).inputs(
            conf=[1, 3] * 6
        ),
        "ties": simulate(24, 12, fields=1, seed=1).inputs(nfld=3, ncls=5, method="R"),
    }


def _grid_cases() -> dict[str, Inputs]:
    test = simulate(60, 14, classes=3, fields=3)
    return {
        "biclustering": test.inputs(max_ncls=4, max_nfld=4),
        "LCA": test.inputs(max_ncls=4, fun="LCA", index="AIC"),
        "LRA": test.inputs(max_ncls=4, fun="LRA"),
        "missing answers": simulate(40, 12, missing=0.2).inputs(max_ncls=3, max_nfld=3),
    }


def _sometimes(draw: st.DrawFn, **options: st.SearchStrategy[Any]) -> dict[str, Any]:
    """Each option, about one time in five."""
    return {name: draw(values) for name, values in options.items() if draw(st.integers(0, 4)) == 4}


def _common_options(draw: st.DrawFn, response_type: str, n_items: int) -> dict[str, Any]:
    priors = ("beta1", "beta2") if response_type == "binary" else ("alpha",)
    return _sometimes(
        draw,
        maxiter=st.integers(1, 30),
        w=st.lists(st.sampled_from([1.0, 2.0, 0.5]), min_size=n_items, max_size=n_items),
        **dict.fromkeys(priors, st.sampled_from([2.0, 1.5, 5.0])),
    )


@st.composite
def _class_inputs(draw: st.DrawFn, ranked: bool) -> Inputs:
    test = draw(simulations(["binary"]) if ranked else simulations())
    n_classes, items = draw(st.integers(2, 6)), test.responses.columns
    options = _common_options(draw, test.response_type, len(items))
    varying = items[test.responses.nunique() > 1]
    if test.response_type == "binary" and len(varying) and draw(st.integers(0, 5)) == 5:
        chances = st.sampled_from([np.nan, 0.2, 0.5, 0.9])
        row = draw(st.lists(chances, min_size=n_classes, max_size=n_classes))
        options["conf"] = np.full((len(varying), n_classes), np.nan)
        options["conf"][0] = row
    if not ranked:
        return test.inputs(ncls=n_classes, **options)
    method = draw(st.sampled_from(["isotonic", "GTM"]))
    return test.inputs(nrank=n_classes, method=method, mic=draw(st.booleans()), **options)


@st.composite
def _bicluster_inputs(draw: st.DrawFn) -> Inputs:
    test = draw(simulations())
    varying = (test.responses.nunique() > 1).to_numpy()
    options = _common_options(draw, test.response_type, len(varying)) | _sometimes(
        draw,
        conf=st.just((np.arange(varying.sum()) % 3 + 1).tolist()),
        conf_class=st.just(test.student_class.tolist()),
    )
    if test.response_type != "nominal":
        options["method"] = draw(st.sampled_from(["R", "B"]))
    if test.response_type in ("binary", "ordinal"):
        options["estimation"] = draw(st.sampled_from(["isotonic", "GTM"]))
        options["mic"] = draw(st.booleans())
    nfld = draw(st.integers(2, max(2, min(4, varying.sum()))))
    return test.inputs(nfld=nfld, ncls=draw(st.integers(2, 5)), **options)


@st.composite
def _grid_inputs(draw: st.DrawFn) -> Inputs:
    fun = draw(st.sampled_from(["Biclustering", "LCA", "LRA"]))
    types = ["binary"] if fun == "LRA" else RESPONSE_TYPES
    test = draw(simulations(types, students=(20, 50), items=(6, 16)))
    options = _sometimes(
        draw,
        index=st.sampled_from(["AIC", "CAIC", "model_log_like", "CFI", "RMSEA"]),
        maxiter=st.integers(5, 40),
    )
    return test.inputs(
        fun=fun, max_ncls=draw(st.integers(2, 4)), max_nfld=draw(st.integers(2, 3)), **options
    )


def _model(
    name: str,
    r_name: str,
    fields: Sequence[Field],
    cases: Mapping[str, Inputs],
    strategy: st.SearchStrategy[Inputs],
    **others: Any,
) -> Comparison:
    return Comparison(
        name=name,
        python=formatted(getattr(pyca, name)),
        r=r_function(name, SHARED_R, __file__),
        python_name=f"pyca.{name}",
        r_name=f"exametrika::{r_name}",
        arguments={"responses": "obj" if name == "grid_search" else "U"},
        fields=fields,
        cases=cases,
        strategy=strategy,
        corpus=7,
        packages=["exametrika"],
        **{"known_differences": _differences(fields, cases), **others},
    )


_GRID_DIFFERENCES = [
    repaired_difference(
        GRID_FIELDS,
        name="ranks in a search",
        reason="R's search passes LRA an argument that it ignores, and so always fits two ranks.",
        evidence="R's search passes the number of ranks.",
        case="LRA",
        applies=lambda trial: trial.inputs.get("fun") == "LRA",
    ),
    repaired_difference(
        GRID_FIELDS,
        name="differences in the fits",
        reason="The known differences of LCA and biclustering carry over to their indices.",
        evidence="The repairs are those of the single fits, and indices within 1e-8 tie.",
        case="missing answers",
        applies=lambda trial: trial.inputs.get("fun") != "LRA",
    ),
]


COMPARISONS = [
    _model(
        "lca",
        "LCA",
        [f for f in CLASS_FIELDS if f.name not in ("rank_odds", "item_indices")],
        _lca_cases(),
        _class_inputs(ranked=False),
    ),
    _model(
        "lra",
        "LRA",
        [f for f in CLASS_FIELDS if f.name not in ("category_reference", "nominal_fit_indices")],
        _lra_cases(),
        _class_inputs(ranked=True),
    ),
    _model(
        "biclustering", "Biclustering", BICLUSTER_FIELDS, _bicluster_cases(), _bicluster_inputs()
    ),
    _model(
        "grid_search",
        "GridSearch",
        GRID_FIELDS,
        _grid_cases(),
        _grid_inputs(),
        known_differences=_GRID_DIFFERENCES,
    ),
]
