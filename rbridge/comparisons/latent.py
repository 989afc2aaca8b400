"""Latent classes, latent ranks and biclustering against exametrika."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

import pyca
from rbridge.comparison import Comparison, Field, Inputs, KnownDifference, Trial
from rbridge.comparisons.exametrika import (
    SHARED_R,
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


def _fields(atol: float, inexact: Mapping[str, str], exact: Mapping[str, str]) -> list[Field]:
    """What every fit has, and a model's own fields, by their names in Python and in R."""
    close = partial(Field, atol=atol, rtol=atol, why=SAME_CYCLES)
    placed = {"membership": "Students$Membership", "membership_sizes": "CMD", "loglik": "log_lik"}
    counted = {"student_class": "Students$Estimate", "class_sizes": "LCD", "cycles": "n_cycle"}
    inexact = {**placed, "test_reference": "TRP", "fit_indices": "TestFitIndices", **inexact}
    return [
        *(
            close(name, r, labels="columns" if "Ind" in r else "rows", get=_GETTERS.get(name))
            for name, r in inexact.items()
        ),
        *(Field(*names) for names in {**counted, "converged": "converge", **exact}.items()),
    ]


_GETTERS: dict[str, Callable[[Any], Any]] = {
    "rank_odds": _rank_odds,
    "field_scores": lambda fit: fit.field_scores if fit.item_reference is not None else None,
    "smoothed_membership": lambda fit: fit.smoothed_membership if fit.estimation == "GTM" else None,
}
_BY_ITEM = {"item_reference": "IRP", "item_fit": "ItemFitIndices"}
_ODDS, _NOMINAL = {"rank_odds": "Students$Odds"}, {"nominal_fit_indices": "TestFitIndicesNominal"}

LCA_FIELDS = _fields(1e-8, {**_BY_ITEM, **_NOMINAL, "category_reference": "ICRP"}, {})
LRA_FIELDS = _fields(1e-8, {**_BY_ITEM, **_ODDS, "item_indices": "IRPIndex"}, {})
BICLUSTER_FIELDS = _fields(
    1e-6,
    {
        **_ODDS,
        **_NOMINAL,
        "field_reference": "FRP",
        "field_indices": "FRPIndex",
        "field_membership": "FieldMembership",
        "smoothed_membership": "SmoothedMembership",
        "field_scores": "FieldFRP",
        "item_reference": "quasiFRP",
        "weighted_scores": "BFRP$Weighted",
        "observed_scores": "BFRP$Observed",
    },
    {
        "item_field": "FieldEstimated",
        "field_sizes": "LFD",
        "weakly_aligned": "WOACflg",
        "strongly_aligned": "SOACflg",
    },
)
GRID_FIELDS = [
    Field("index_table", "index_matrix", atol=1e-6, rtol=1e-6, why=SAME_CYCLES),
    Field("ncls", "optimal_ncls"),
    Field("nfld", "optimal_nfld"),
    Field("best.loglik", "optimal_result$log_lik", atol=1e-6, rtol=1e-6, why=SAME_CYCLES),
]


def _maxiter_reached(trial: Trial) -> bool:
    return bool(trial.result.cycles == trial.inputs.get("maxiter", 1000))


def _categories_shift(trial: Trial) -> bool:
    """Whether items are pooled or keyed, and some item's answers are not 1 to the largest."""
    kind = trial.result.responses.response_type
    if kind != "rated" and (kind == "binary" or not isinstance(trial.result, pyca.Biclustering)):
        return False
    answers = trial.result.responses.to_frame()
    complete = set(range(1, len(trial.result.responses.scale()) + 1))
    return any(set(column.dropna()) != complete for _, column in answers.items())


def _has_empty_cell(trial: Trial) -> bool:
    """Whether a field or class is all but empty, at the end or after one of the first cycles."""
    if not isinstance(trial.result, pyca.Biclustering):
        return bool(trial.result.membership_sizes.min() < 1e-6)
    refit = formatted(pyca.biclustering)
    with warnings.catch_warnings(action="ignore"):
        early = [refit(**{**trial.inputs, "maxiter": cycles}) for cycles in range(1, 9)]
    fits = [trial.result, *early]
    return any(f.membership_sizes.min() * f.field_membership.sum().min() < 1e-6 for f in fits)


def _has_tie(trial: Trial) -> bool:
    """Whether a largest membership, or some step or distance in a profile, has an equal."""
    result, responses = trial.result.fields(), trial.result.responses
    tables = [np.sort(result[n])[:, -2:] for n in ("membership", "field_membership") if n in result]
    if result["test_reference"] is not None:
        tables.append(result["test_reference"].to_numpy())
    middle = 0.5 if responses.key is not None else (len(responses.scale()) + 1) / 2
    for profiles in (result.get("item_reference"), result.get("field_scores")):
        if profiles is not None:
            tables += [np.diff(profiles, append=profiles.iloc[:, -1:]), np.abs(profiles - middle)]
    return any((np.diff(np.sort(table)) < 1e-5).any() for table in tables)


def _has_weights(trial: Trial) -> bool:
    responses, pooled = trial.result.responses, isinstance(trial.result, pyca.Biclustering)
    return pooled and responses.response_type == "binary" and np.ptp(responses.weights) > 0


_FAULTS: dict[str, tuple[Callable[[Trial], Any], str, str]] = {
    "students without answers": (
        lambda trial: (
            "error" in trial.r and not trial.result.responses.observed().any(axis=1).all()
        ),
        "R's binary biclustering stops with an error, in test statistics that it does not use, if "
        "a student answered nothing; pyca warns and gives that student equal memberships.",
        "R skips those statistics.",
    ),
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
        _has_weights,
        "R multiplies the rates of right answers by the weights before it cuts the first fields.",
        "R's rates are left unweighted.",
    ),
    "empty cells": (
        _has_empty_cell,
        "A field or class that no answer reaches gives R 0 / 0, which ends the fit as unconverged "
        "or with an error, and a nearly empty one gets chances that do not sum to 1; pyca gives "
        "the first equal chances, scales the second, and goes on.",
        "R's empty cells are given equal chances, and the others are divided by their sum.",
    ),
    "ties": (
        _has_tie,
        "R counts a student or item that ties between classes or fields in each of them, and lets "
        "rounding break ties and make level steps fall; pyca takes the first, once.",
        "R treats values within 1e-10 as equal (1e-6 for steps after its ordinal solver), and "
        "its isotonic step pools ranks that differ only in their last bits.",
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
        "rated": simulate(40, 12, "rated", fields=3, categories=3, separation=1).inputs(
            nfld=2, ncls=3
        ),
        "category numbers": ordinal.inputs(nfld=3) | {"responses": shifted},
        "students without answers": small.inputs() | {"responses": small.responses.shift()},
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
        "no converged fit": simulate(30, 12, missing=0.3).inputs(max_ncls=2, fun="LCA", maxiter=5),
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
    KnownDifference(
        name="no converged fit",
        reason="A fit that R's faults end early can count as converged there, and not in pyca.",
        evidence="With those faults repaired, exametrika finds no converged fit either.",
        case="no converged fit",
        applies=lambda trial: "No fit in the grid converged" in (trial.python_error or ""),
        check=lambda trial: "convergence failure" in trial.r.get("repaired", {}).get("error", ""),
    ),
]


COMPARISONS = [
    _model(
        "lca",
        "LCA",
        LCA_FIELDS,
        _lca_cases(),
        _class_inputs(ranked=False),
    ),
    _model(
        "lra",
        "LRA",
        LRA_FIELDS,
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
