"""Biclustering by the infinite relational model against exametrika."""

from typing import Any

import pyca
from rbridge.comparison import Field, Inputs, Trial
from rbridge.comparisons.exametrika import SHARED_R, formatted
from rbridge.comparisons.networks import (
    FAULTS,
    LATENT_R,
    Fault,
    close,
    declared,
    equal,
    has_level_profile,
)
from rbridge.rsource import r_function
from rbridge.strategies.networks import relational_models
from rbridge.strategies.responses import simulate

SAME_PARTITION = "Shares of the same counts; R takes ordinal ones as differences of sums."


def _polytomous(inputs: Inputs) -> bool:
    return _rated(inputs) or inputs.get("response_type") in ("ordinal", "nominal")


def _rated(inputs: Inputs) -> bool:
    return "key" in inputs


FIELDS = [
    *equal(
        {
            "n_class": "n_class",
            "n_field": "n_field",
            "cycles": "n_cycle",
            "student_class": "ClassEstimated",
            "item_field": "FieldEstimated",
            "class_sizes": "LCD",
            "field_sizes": "LFD",
        }
    ),
    Field("weakly_aligned", "WOACflg", when=_polytomous),
    Field("strongly_aligned", "SOACflg", when=_polytomous),
    *close(
        1e-6,
        SAME_PARTITION,
        {
            "field_reference": "FRP",
            "test_reference": "TRP",
            "item_reference": "quasiFRP",
            "weighted_scores": "BFRP$Weighted",
            "observed_scores": "BFRP$Observed",
            "loglik": "log_lik",
            "fit_indices": "TestFitIndices",
            "nominal_fit_indices": "TestFitIndices_nominal",
        },
    ),
    *close(1e-6, SAME_PARTITION, {"field_indices": "FRPIndex"}, labels="columns"),
    *close(1e-6, SAME_PARTITION, {"field_scores": "FieldFRP", "rank_odds": "Odds"}, when=_rated),
    *close(
        1e-6,
        SAME_PARTITION,
        {
            "membership": "ClassMembership",
            "membership_sizes": "CMD",
            "field_membership": "FieldMembership",
        },
        when=_polytomous,
    ),
]


def _categories_shift(trial: Trial) -> bool:
    responses = trial.result.responses
    answers = trial.inputs["responses"][responses.items]
    return bool((answers.nunique() < responses.n_categories).any())


IRM_FAULTS: dict[str, Fault] = {
    **{name: FAULTS[name] for name in ("missing answers", "short tests")},
    "category numbers": (
        _categories_shift,
        "R numbers each item's categories afresh, so an unused one shifts the others within a "
        "field; pyca goes by the answers themselves.",
        "R's renumbering is replaced by one scale for all items.",
    ),
    "R stops": (
        lambda trial: "error" in trial.r or trial.result.n_class == 1,
        "R stops with an error when one field or class remains, no binary class is too small, the "
        "EM reaches its limit, or some category is nobody's commonest answer; pyca answers. For a "
        "single ordinal class R instead reports slopes that do not exist.",
        "R's arrays keep their shapes, the last class stays, and the EM ends at its limit.",
    ),
    "ties": (
        lambda trial: trial.r["tied"] or (_has_profiles(trial) and has_level_profile(trial)),
        "R gives a binary student who ties between classes the sum of their numbers, and lets "
        "rounding break other ties; pyca takes the first class.",
        FAULTS["ties"][2],
    ),
}


def _has_profiles(trial: Trial) -> bool:
    return trial.result.field_scores is not None


def _cases() -> dict[str, Inputs]:
    def test(kind: str, items: int = 12, missing: float = 0, **options: Any) -> Inputs:
        simulated = simulate(90, items, kind, classes=3, fields=3, missing=missing, separation=2.5)
        return simulated.inputs(**{"min_size": 8} | options)

    ordinal = test("ordinal")
    shifted = ordinal["responses"].assign(Item01=lambda answers: answers["Item01"].clip(lower=2))
    return {
        "binary": simulate(200, 16, classes=4, fields=4).inputs(),
        "nominal": test("nominal"),
        "ordinal": ordinal,
        "ordinal, sorted": test("ordinal", mic=True, alpha=0.5, seed=1),
        "rated": test("rated"),
        "missing answers": test("binary", missing=0.2),
        "short tests": test("ordinal", items=6),
        "category numbers": {**ordinal, "responses": shifted},
        "R stops": test("binary", min_size=0),
        "ties": simulate(20, 12, fields=2, seed=27).inputs(min_size=3),
    }


COMPARISONS = [
    declared(
        "biclustering_irm",
        "Biclustering_IRM",
        FIELDS,
        _cases(),
        IRM_FAULTS,
        python=formatted(pyca.biclustering_irm),
        r=r_function("biclustering_irm", SHARED_R, LATENT_R, __file__),
        strategy=relational_models(),
        corpus=10,
        arguments={"responses": "U", "min_size": "minSize", "em_limit": "EM_limit"},
        exempt={
            "seed": "It is an input.",
            "smoothed_membership": "It is `membership`.",
            **dict.fromkeys(["sweeps", "converged"], "R does not return how its sampler ended."),
        },
    )
]
