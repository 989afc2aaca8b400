"""Correlation matrices, against polycor, lavaan, psych and Matrix."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import pyca
from rbridge import Comparison, Field, Inputs, KnownDifference, Trial, r_function
from rbridge.comparisons import correlation_evidence as evidence
from rbridge.comparisons.correlation import (
    BRENT,
    CURVATURE,
    EMPTY_CELL,
    MAXCOR,
    NAN_TRAP,
    QUANTILE,
    SEARCH,
    answered,
    is_right,
    model_of,
    with_options,
)
from rbridge.strategies.ordinal import answers_of, questionnaire, questionnaires, worded

R_FILE = Path(__file__).with_name("correlation.R")
USES = ["pairwise.complete.obs", "complete.obs"]
BFGS = "hetcor's BFGS search stops up to about 1e-3 from the maximum"

_STATE = {
    "n_dropped": "R does not count incomplete rows; n is compared",
    "boundary": "R has no such flag; the known difference on the boundary checks it",
    "positive_definite": "polychoric_matrix_derived compares it",
    "adjusted": "it repeats the option pd",
}


def _pair_fits(trial: Trial) -> Iterator[tuple[int, int, Inputs, Any]]:
    """Each pair that has an estimate, with its inputs and its own fit; None for Pearson's."""
    inputs, matrix = trial.inputs, trial.result
    data = pd.DataFrame(inputs["data"])
    weights = np.asarray(inputs.get("weights", np.ones(len(data))))
    if matrix.use == "complete.obs":
        weights = weights * data.notna().all(axis=1).to_numpy()
    ordinal = data.columns.isin(matrix.thresholds.index.get_level_values(0))
    for i, j in combinations(range(data.shape[1]), 2):
        if math.isnan(matrix.correlations.iloc[i, j]):
            continue
        x, y = (j, i) if ordinal[i] > ordinal[j] else (i, j)
        pair = {"x": data.iloc[:, x], "y": data.iloc[:, y], "weights": weights}
        pair |= {name: inputs[name] for name in ("ML", "maxcor", "levels") if name in inputs}
        with warnings.catch_warnings(action="ignore"):
            if ordinal[x]:
                yield i, j, pair, pyca.polychor(**pair, correct=inputs.get("correct", 0))
            elif ordinal[y]:
                pair |= {"bins": inputs.get("bins", 4), "std_err": inputs.get("std_err", True)}
                yield i, j, pair, pyca.polyserial(**pair)
            else:
                yield i, j, pair, None


def _every_pair_is_right(trial: Trial) -> bool:
    matrix, theirs = trial.result, np.asarray(trial.r["correlations"], float)
    for i, j, pair, fit in _pair_fits(trial):
        entry = [
            table.iloc[i, j] for table in (matrix.correlations, matrix.std_errors, matrix.tests)
        ]
        if fit is None:
            both = pd.concat([pair["x"], pair["y"]], axis=1)[pair["weights"] > 0]
            right = math.isclose(entry[0], both.corr().iloc[0, 1], abs_tol=1e-12)
            if not math.isnan(entry[2]):
                x, y = both.to_numpy().T
                p_value = evidence.pearson_p_value(x, y, trial.inputs.get("bins", 4))
                right &= math.isclose(entry[2], p_value, abs_tol=1e-8)
        else:
            own = [fit.rho, fit.std_error, fit.p_value]
            right = bool(np.allclose(entry, own, rtol=1e-7, atol=1e-9, equal_nan=True))
            if fit.method == "moment":
                right &= math.isclose(fit.rho, _by_moments(pair, fit), abs_tol=1e-12)
            else:
                right &= is_right(pair, fit, theirs[i, j])
        if not right:
            return False
    return not (np.isnan(matrix.correlations.to_numpy()) & ~np.isnan(theirs)).any()


def _by_moments(pair: Inputs, fit: Any) -> float:
    codes, x = evidence.codes_of(pair["y"], pair.get("levels")), pair["x"].to_numpy()
    both = (codes >= 0) & ~np.isnan(x) & (pair["weights"] > 0)
    codes, heights = evidence.codes_of(codes[both]), np.exp(-(fit.cuts**2) / 2).sum()
    rho = np.corrcoef(x[both], codes)[0, 1] * codes.std() * math.sqrt(2 * math.pi) / heights
    return float(np.clip(rho, -MAXCOR, MAXCOR))


def _has_small_cells(trial: Trial) -> bool:
    warned = any(
        "NaN" in text or "NA/Inf" in text or "non-finite" in text for text in trial.r_warnings
    )
    return warned or any(
        isinstance(fit, pyca.Polychoric) and fit.expected.min(axis=None) < 1e-9 * fit.n
        for *_, fit in _pair_fits(trial)
    )


def _stops_short(trial: Trial) -> bool:
    """R's estimate of some pair is more than 1e-4 away, and less likely."""
    theirs = np.asarray(trial.r["correlations"], float).clip(-MAXCOR, MAXCOR)
    for i, j, pair, fit in _pair_fits(trial):
        if fit is not None and fit.method != "moment" and abs(theirs[i, j] - fit.rho) > 1e-4:
            model, at = model_of(pair, fit)
            if model.loglik(np.r_[theirs[i, j], at[1:]]) < model.loglik(at):
                return True
    return False


def _difference(
    name: str, reason: str, case: str, applies: Callable[[Trial], Any], *fields: str
) -> KnownDifference:
    return KnownDifference(
        name=name,
        reason=reason,
        evidence="For every pair, an independent likelihood is at its maximum at pyca's estimate, "
        "is no higher at R's, and gives pyca's standard error and test.",
        case=case,
        applies=answered(applies),
        check=_every_pair_is_right,
        fields=fields or ("correlations", "std_errors", "tests"),
    )


_PAIR_DIFFERENCES = (
    _difference(
        "estimate on the boundary",
        "As for polychor: R stops on the plateau, and pyca returns the bound and flags it.",
        "boundary",
        lambda trial: trial.result.boundary.any(axis=None),
    ),
    _difference(
        "cell probabilities lost to rounding",
        "As for polychor: R's small cell probabilities become 0 or noise.",
        "probability of zero",
        _has_small_cells,
    ),
)


def _hard_tables() -> dict[str, Inputs]:
    tables = {"boundary": EMPTY_CELL, "probability of zero": NAN_TRAP}
    return {name: {"data": answers_of(table).apply(worded)} for name, table in tables.items()}


def _weighted(data: pd.DataFrame, weighted: bool) -> Inputs:
    return {"data": data} | ({"weights": np.arange(len(data)) % 5 / 2} if weighted else {})


def _matrix_cases() -> dict[str, Inputs]:
    gaps = questionnaire(150, [2, 3, 4, 5], missing=0.1)
    apart = pd.DataFrame({"a": [1, 2, 1, None, None, None], "b": [None, None, None, 1, 2, 1]})
    return _hard_tables() | {
        "lsat6": {"data": pyca.datasets.load("lsat6")[::4]},
        "pairwise, weighted": _weighted(gaps, True),
        "listwise, corrected": {"data": gaps, "use": "complete.obs", "correct": 0.5},
        "joint": {"data": gaps.iloc[:, :2], "ML": True},
        "no shared rows": {"data": apart},
    }


MATRIX = Comparison(
    name="polychoric_matrix",
    python=pyca.polychoric_matrix,
    r=r_function("pair_matrix", R_FILE),
    packages=("polycor", "Matrix"),
    python_name="pyca.polychoric_matrix",
    r_name="polycor::polychor",
    fields=[
        Field("correlations", atol=1e-4, why=BRENT),
        Field("std_errors", rtol=1e-3, why=CURVATURE),
        Field("tests", atol=1e-4, why="a p-value is steep in a chi-square near zero"),
        Field("n", rtol=1e-14, why="weights are summed in another order"),
        Field("thresholds", atol=1e-12, why=QUANTILE, labels="none"),
    ],
    cases=_matrix_cases,
    strategy=lambda: with_options(
        st.builds(_weighted, questionnaires(), st.booleans()), use=USES, correct=[0, 0, 0.5]
    ),
    known_differences=_PAIR_DIFFERENCES,
    exempt=_STATE,
)


def _derived(data: Any, correct: float) -> dict[str, Any]:
    fit = pyca.polychoric_matrix(data, correct=correct)
    return {
        "positive_definite": fit.positive_definite,
        "nearest": fit.nearest_positive_definite().correlations,
        "partial": fit.partial_correlations() if fit.positive_definite else None,
        "alpha": fit.ordinal_alpha(),
    }


DERIVED = Comparison(
    name="polychoric_matrix_derived",
    python=_derived,
    r=r_function("derived", R_FILE),
    packages=("polycor", "psych", "Matrix"),
    python_name="pyca.CorrelationMatrix",
    r_name="Matrix::nearPD, psych::partial.r, psych::alpha",
    fields=[
        Field("positive_definite"),
        Field("nearest", atol=1e-5, why=SEARCH),
        Field("partial", atol=1e-4, why=f"{SEARCH}, and inverting magnifies that"),
        Field("alpha", atol=1e-5, rtol=1e-4, why=SEARCH),
    ],
    cases=lambda: {
        "definite": {"data": questionnaire(200, [3] * 4), "correct": 0.0},
        "indefinite": {
            "data": questionnaire(40, [2] * 9, loading=0.9, missing=0.3),
            "correct": 0.5,
        },
    },
    strategy=lambda: with_options(
        questionnaires(rows=(20, 80), items=(3, 7), categories=(2, 3)).map(lambda d: {"data": d}),
        correct=[0.5],
    ),
    corpus=10,
)


def _item_models(trial: Trial, correct: float) -> Iterator[tuple[float, float, evidence.Model]]:
    """Each pair's two estimates, and its model at the thresholds of the whole items."""
    data = trial.inputs["data"]
    codes = [evidence.codes_of(column) for _, column in data.items()]
    theirs = np.asarray(trial.r["correlations"], float)
    for (i, x), (j, y) in combinations(enumerate(codes), 2):
        table = np.zeros((x.max() + 2, y.max() + 2))
        np.add.at(table, (x, y), 1)
        cuts = [evidence.margin_cuts(table.sum(axis=axis)[:-1]) for axis in (1, 0)]
        table = np.where(table == 0, correct, table)[:-1, :-1]
        ours = trial.result.correlations.iloc[i, j]
        yield ours, theirs[i, j], evidence.table_model(table, np.concatenate(cuts))


def _item_margins(name: str, r_name: str, correct: float, **declared: Any) -> Comparison:
    def is_best(trial: Trial) -> bool:
        return all(
            evidence.is_maximum(model, np.r_[ours, model.cuts], 1, MAXCOR, theirs)
            for ours, theirs, model in _item_models(trial, correct)
            if not math.isnan(ours)
        )

    return Comparison(
        name=f"polychoric_matrix_{name}",
        python=lambda data: pyca.polychoric_matrix(data, margins="item", correct=correct),
        r=r_function(f"{name}_matrix", R_FILE),
        packages=(name,),
        python_name=f'pyca.polychoric_matrix(margins="item", correct={correct:g})',
        r_name=r_name,
        fields=[
            Field("correlations", atol=1e-4, why="R's search stops within about 1e-4"),
            Field("thresholds", atol=1e-12, why=QUANTILE, labels="none"),
        ],
        corpus=10,
        exempt=_STATE
        | dict.fromkeys(("std_errors", "tests", "n"), "polychoric_matrix compares it with polycor"),
        known_differences=[
            replace(each, check=is_best) for each in declared.pop("differences", ())
        ],
        **declared,
    )


LAVAAN = _item_margins(
    "lavaan",
    "lavaan::lavCor",
    0,
    cases=lambda: {
        "missing answers": {"data": questionnaire(150, [2, 3, 4, 5], missing=0.1)},
        "boundary": {"data": answers_of(EMPTY_CELL)},
    },
    strategy=lambda: st.fixed_dictionaries({"data": questionnaires()}),
    differences=[
        replace(
            _PAIR_DIFFERENCES[0],
            reason="lavaan stops on the plateau below the bound, or at its own bound of 0.999.",
            evidence="For every pair, an independent likelihood is at its maximum at pyca's "
            "estimate, and is no higher at R's.",
        )
    ],
)

PSYCH = _item_margins(
    "psych",
    "psych::tetrachoric",
    0.5,
    cases=lambda: {
        "missing answers": {"data": questionnaire(60, [2] * 5, loading=0.9, missing=0.1, skew=1)}
    },
    strategy=lambda: st.fixed_dictionaries({"data": questionnaires(categories=(2,))}),
)


def _mixed(frame: pd.DataFrame) -> Inputs:
    whole = (frame.fillna(0) % 1 == 0).all()
    return {"data": frame.assign(**{name: worded(frame[name]) for name in frame.columns[whole]})}


def _has_errors(inputs: Inputs) -> bool:
    return bool(inputs.get("std_err", True))


HETCOR = Comparison(
    name="hetcor",
    python=pyca.hetcor,
    r=r_function("hetcor", R_FILE),
    packages=("polycor",),
    python_name="pyca.hetcor",
    r_name="polycor::hetcor",
    fields=[
        Field("correlations", atol=1e-3, why=BFGS),
        Field("std_errors", rtol=1e-2, why=f"{BFGS}, and {CURVATURE}", when=_has_errors),
        Field("tests", atol=5e-3, why="R adds 1e-6 to each count in the test", when=_has_errors),
        Field("type"),
        Field("n"),
    ],
    cases=lambda: (
        _hard_tables()
        | {
            "continuous": {"data": pyca.datasets.load("usarrests")},
            "skewed categories": _mixed(questionnaire(400, [0, 6], skew=1.2, seed=3)),
            "continuous, pairwise": {
                "data": questionnaire(90, [0, 0], missing=0.3),
                "use": USES[0],
            },
            "mixed": _mixed(questionnaire(200, [0, 0, 2, 4, 5], missing=0.02)),
            "named, pairwise, moments": {
                "data": questionnaire(100, [3, 0, 4], missing=0.1),
                "ordinal": ["q1", "q3"],
                "use": USES[0],
                "std_err": False,
            },
            "absent category": {
                **_mixed((few := questionnaire(60, [0, 4])).assign(q1=few["q1"][few["q2"] != 2])),
                "use": USES[0],
                "std_err": False,
            },
            "stalled search": _mixed(questionnaire(150, [0, 4], loading=0.99, seed=4)),
            "joint": {**_mixed(questionnaire(100, [3, 0, 2])), "ML": True},
        }
    ),
    strategy=lambda: with_options(
        questionnaires(categories=(0, 0, 2, 3, 5)).map(_mixed), use=USES, std_err=[True, False]
    ),
    known_differences=(
        _difference(
            "polyserial test of normality",
            "As for polyserial: R cuts the standardised codes again, and pyca uses the categories.",
            "skewed categories",
            lambda trial: (trial.result.type == "Polyserial").any(axis=None),
            "tests",
        ),
        *_PAIR_DIFFERENCES,
        _difference(
            "category absent from a pair",
            "When a category has no cases beside a continuous variable, R's polyserial keeps it: "
            "it fails, or counts the gap in the codes. pyca uses the categories that occur, as R's "
            "polychor does.",
            "absent category",
            lambda trial: "no cases:" in str(trial.r_warnings),
        ),
        _difference(
            "search stops short",
            "hetcor's BFGS search can stall, or jump past 1 and then fail or return the bound.",
            "stalled search",
            lambda trial: "could not compute" in str(trial.r_warnings) or _stops_short(trial),
        ),
    ),
    exempt=_STATE | {"thresholds": "polychoric_matrix compares the same calculation"},
)

COMPARISONS = [MATRIX, DERIVED, LAVAAN, PSYCH, HETCOR]
