"""Correlations of one pair of variables, against polycor and psych."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import pyca
from rbridge import Comparison, Field, Inputs, KnownDifference, Trial, r_function
from rbridge.comparisons import correlation_evidence as evidence
from rbridge.strategies.ordinal import ordinal_tables, questionnaire, questionnaires, worded

MAXCOR = 0.9999
BRENT = "R's optimise stops within about 1e-4 of the maximum"
CURVATURE = "R differentiates the likelihood numerically"
QUANTILE = "the normal quantile differs in the last bits"
SEARCH = "R's optim stops when the likelihood no longer changes, about 1e-6 from the maximum"

NAN_TRAP = np.array(
    [[5, 2, 0, 0, 0], [1, 35, 6, 0, 0], [0, 2, 76, 0, 0], [0, 0, 0, 54, 3], [0, 0, 0, 2, 14]], float
)
PLAIN = np.array([[10, 5, 2], [3, 12, 4], [1, 6, 9]], float)
EMPTY_CELL = np.array([[20, 10], [0, 20]], float)
OUTLIER = np.array([[3000, 40, 1], [35, 4000, 30], [0, 45, 2900]], float)

COUNTED = {"n_missing": "R does not count incomplete rows; n is compared"}
FLAGS = {
    "boundary": "R has no such flag; the known difference on the boundary checks it",
    "converged": "R does not report it",
}


def model_of(inputs: Inputs, fit: Any) -> tuple[evidence.Model, Any]:
    """The independent model of a pair's inputs, and pyca's estimate as its parameters."""
    if isinstance(fit, pyca.Polychoric):
        at = np.r_[fit.rho, fit.row_cuts, fit.col_cuts]
        return evidence.table_model(fit.observed.to_numpy()), at
    codes = evidence.codes_of(inputs["y"], inputs.get("levels"))
    weights = inputs.get("weights")
    repeats = 1 if weights is None else np.asarray(weights, int)
    x, codes = np.repeat(np.asarray(inputs["x"], float), repeats), np.repeat(codes, repeats)
    both = ~np.isnan(x) & (codes >= 0)
    model = evidence.serial_model(x[both], evidence.codes_of(codes[both]), inputs.get("bins", 4))
    return model, np.r_[fit.rho, fit.cuts]


def is_right(inputs: Inputs, fit: Any, rival: float) -> bool:
    """Whether an independent likelihood confirms the estimate, its covariance and its test."""
    (model, at), maxcor = model_of(inputs, fit), inputs.get("maxcor", MAXCOR)
    return (
        fit.converged
        and fit.boundary == (abs(fit.rho) == maxcor)
        and (len(fit.var) > 1 or np.allclose(at[1:], model.cuts, rtol=0, atol=1e-10))
        and math.isclose(model.loglik(at), fit.loglik, rel_tol=1e-9, abs_tol=1e-9)
        and evidence.is_maximum(model, at, len(fit.var), maxcor, rival)
        and evidence.has_covariance(model, at, fit.var, maxcor)
        and _has_test(model, at, fit)
    )


def _has_test(model: evidence.Model, at: Any, fit: Any) -> bool:
    same = math.isclose(model.chisq(at), fit.chisq, rel_tol=1e-7, abs_tol=1e-9 * (1 + fit.n))
    return same and model.df == fit.df and evidence.has_p_value(model, at, fit.p_value)


def _confirmed(trial: Trial) -> bool:
    return is_right(trial.inputs, trial.result, trial.r["rho"])


def answered(recognise: Callable[[Trial], Any]) -> Callable[[Trial], Any]:
    """`recognise`, where both sides gave an answer."""
    return lambda trial: trial.result is not None and trial.r is not None and recognise(trial)


def _has_lost_cells(trial: Trial) -> bool:
    """R met a probability of 0 or less, or one so small that it has few digits left."""
    warned = any("NaN" in text or "NA/Inf" in text for text in trial.r_warnings)
    fit = trial.result
    small = isinstance(fit, pyca.Polychoric) and fit.expected.min(axis=None) < 1e-9 * fit.n
    return bool(warned or small or pd.isna(trial.r["std_error"]))


def _stops_short(trial: Trial) -> bool:
    model, at = model_of(trial.inputs, trial.result)
    cuts = [trial.r[name] for name in ("row_cuts", "col_cuts", "cuts") if name in trial.r]
    theirs = np.r_[np.clip(trial.r["rho"], -MAXCOR, MAXCOR), *cuts]
    return model.loglik(theirs) < model.loglik(at) - 1e-10


def _likelihood_difference(
    name: str, reason: str, case: str, figures: str, applies: Callable[[Trial], Any]
) -> KnownDifference:
    return KnownDifference(
        name=name,
        reason=reason,
        evidence="An independent likelihood is at its maximum at pyca's estimate, is no higher at "
        f"R's, and gives pyca's standard errors and test. {figures}",
        case=case,
        applies=answered(applies),
        check=_confirmed,
        fields=(
            *("rho", "row_cuts", "col_cuts", "cuts", "var", "std_error"),
            *("loglik", "chisq", "p_value", "expected"),
        ),
    )


ON_THE_BOUNDARY = _likelihood_difference(
    "estimate on the boundary",
    "When the likelihood rises all the way to the bound, R stops somewhere on its plateau and may "
    "give a standard error. pyca returns the bound, flags it, and gives no standard error.",
    "boundary",
    "",
    lambda trial: trial.result.boundary,
)
LOST_CELLS = _likelihood_difference(
    "cell probabilities lost to rounding",
    "R's small cell probabilities become 0 or negative, and the NaN or noise that follows misleads "
    "its search and its derivatives. pyca keeps their relative accuracy.",
    "probability of zero",
    "polycor gives 0.9627, with a log-likelihood of -347.71; pyca gives 0.9943, with -336.19.",
    _has_lost_cells,
)
STOPS_SHORT = _likelihood_difference(
    "search stops short",
    "R's general optimiser can stall away from the maximum, even with tight settings. pyca takes "
    "Newton steps with exact derivatives.",
    "stalled search",
    "",
    _stops_short,
)
NEAR_THE_BOUND = replace(
    _likelihood_difference(
        "curvature near the bound",
        "R's finite differences lose digits when the bound is within a standard error of the "
        "estimate. pyca's derivatives are exact.",
        "near the bound",
        "At a correlation of 0.997, R's standard error is 0.01098 and pyca's 0.01101.",
        lambda trial: trial.result.std_error > 1 - abs(trial.result.rho),
    ),
    fields=("var", "std_error"),
)


def _likelihood_fields(rho: Field, *cuts: str) -> list[Field]:
    return [
        rho,
        *(replace(rho, name=name, labels="none") for name in cuts),
        Field("var", atol=2e-3, scaled=True, why=CURVATURE),
        Field("std_error", rtol=1e-3, why=CURVATURE),
        Field("n", rtol=1e-14, why="weights are summed in another order"),
        Field("chisq", atol=1e-5, rtol=1e-7, why=SEARCH),
        Field("df"),
        Field("p_value", atol=1e-4, why="it is steep in a chi-square near zero"),
    ]


def _table_fields(why: str) -> list[Field]:
    return [
        *_likelihood_fields(Field("rho", atol=1e-4, why=why), "row_cuts", "col_cuts"),
        Field("loglik", atol=1e-5, rtol=1e-9, why=SEARCH),
        Field("observed", rtol=1e-14, why="weights are summed in another order", labels="none"),
        Field(
            "expected",
            "shares",
            get=lambda fit: fit.expected / fit.observed.sum(axis=None),
            atol=1e-4,
            why=why,
            labels="none",
        ),
    ]


def _two_columns(frame: pd.DataFrame, words: bool, weighted: bool) -> Inputs:
    x, y = frame["q1"], worded(frame["q2"]) if words else frame["q2"]
    return {"x": x, "y": y} | ({"weights": np.arange(len(x)) % 4} if weighted else {})


def _pairs(**limits: Any) -> st.SearchStrategy[Inputs]:
    frames = questionnaires(items=(2, 2), **limits)
    return st.builds(_two_columns, frames, st.booleans(), st.booleans())


def with_options(inputs: st.SearchStrategy[Inputs], **options: Any) -> st.SearchStrategy[Inputs]:
    """The inputs, with one of the listed values for each option."""
    drawn = st.fixed_dictionaries({name: st.sampled_from(each) for name, each in options.items()})
    return st.builds(lambda data, chosen: {**data, **chosen}, inputs, drawn)


def _tables(largest: int) -> st.SearchStrategy[Inputs]:
    return st.fixed_dictionaries({"x": ordinal_tables(largest=largest)})


CELLS = Comparison(
    name="bivariate_normal_cells",
    python=pyca.bivariate_normal_cells,
    r=r_function("normal_cells", __file__),
    packages=("polycor",),
    python_name="pyca.bivariate_normal_cells",
    r_name="mvtnorm::pmvnorm",
    fields=[Field(atol=1e-14, why="each side is accurate to about 1e-15")],
    cases={
        f"rho {rho}": {"row_cuts": [-4.0, -1.0, 0.0, 2.5], "col_cuts": [-1.0, 0.01], "rho": rho}
        for rho in (0.0, 0.3, -0.93, 0.9999)
    },
    strategy=lambda: st.fixed_dictionaries(
        {
            "row_cuts": (cuts := st.lists(st.floats(-7, 7), min_size=1, max_size=4).map(sorted)),
            "col_cuts": cuts,
            "rho": st.floats(-5, 5).map(math.tanh),
        }
    ),
)

POLYCHOR = Comparison(
    name="polychor",
    python=pyca.polychor,
    r=r_function("polychoric", __file__),
    packages=("polycor",),
    python_name="pyca.polychor",
    r_name="polycor::polychor",
    fields=_table_fields(BRENT),
    cases=lambda: {
        "plain": {"x": PLAIN},
        "caith": {"x": pyca.datasets.load("caith")},
        "empty margin": {"x": np.insert(PLAIN, 1, 0, axis=0)},
        "one category": {"x": PLAIN[:1]},
        "corrected": {"x": EMPTY_CELL, "correct": 0.5},
        "boundary": {"x": EMPTY_CELL},
        "probability of zero": {"x": NAN_TRAP},
        "one outlying answer": {"x": OUTLIER},
        "words, gaps and weights": _two_columns(questionnaire(80, [4, 5], missing=0.1), True, True),
    },
    strategy=lambda: with_options(_tables(7) | _pairs(), correct=[0, 0, 0, 0.5]),
    corpus=40,
    known_differences=(ON_THE_BOUNDARY, LOST_CELLS),
    exempt=COUNTED | FLAGS,
)

POLYCHOR_ML = replace(
    POLYCHOR,
    name="polychor_ml",
    r_name="polycor::polychor(ML = TRUE)",
    fields=_table_fields(SEARCH),
    cases=lambda: {
        "plain": {"x": PLAIN, "ML": True},
        "caith": {"x": pyca.datasets.load("caith"), "ML": True},
        "boundary": {"x": EMPTY_CELL, "ML": True},
        "probability of zero": {"x": NAN_TRAP, "ML": True},
    },
    strategy=lambda: with_options(_tables(3) | _pairs(categories=(2, 3, 4)), ML=[True]),
    corpus=15,
    known_differences=(
        ON_THE_BOUNDARY,
        replace(LOST_CELLS, evidence=ON_THE_BOUNDARY.evidence),
        replace(STOPS_SHORT, case="caith"),
    ),
)

TETRACHORIC = Comparison(
    name="tetrachoric",
    python=pyca.tetrachoric,
    r=r_function("tetrachoric", __file__),
    packages=("psych",),
    python_name="pyca.tetrachoric",
    r_name="psych::tetrachoric",
    fields=[
        Field("rho", atol=1e-4, why=BRENT),
        *(Field(name, atol=1e-12, why=QUANTILE) for name in ("row_cuts", "col_cuts")),
    ],
    cases={"empty cell": {"x": EMPTY_CELL}, "plain": {"x": PLAIN[:2, :2]}, "3 x 3": {"x": PLAIN}},
    strategy=lambda: with_options(_tables(2) | _pairs(categories=(2,)), correct=[0.5, 0.1]),
    exempt=COUNTED
    | FLAGS
    | dict.fromkeys(
        ("var", "std_error", "n", "loglik", "chisq", "df", "p_value", "observed", "expected"),
        "psych does not report it; polychor compares the same calculation with polycor",
    ),
)


def _serial(frame: pd.DataFrame, weighted: bool = False, **options: Any) -> Inputs:
    return {**_two_columns(frame, True, weighted), **options}


@st.composite
def _serial_pairs(draw: st.DrawFn, categories: tuple[int, ...], weights: bool) -> Inputs:
    random = np.random.default_rng(seed := draw(st.integers(0, 2**32 - 1)))
    frame = questionnaire(
        int(10 ** random.uniform(0.9, 2.5)),
        [0, draw(st.sampled_from(categories))],
        loading=draw(st.sampled_from([0.7, 0.3, 0.9, 0.99])),
        missing=draw(st.sampled_from([0, 0.1])),
        skew=draw(st.sampled_from([0.3, 1])),
        seed=seed,
    )
    return _two_columns(frame, draw(st.booleans()), weights and draw(st.booleans()))


def _tests_the_categories(trial: Trial) -> bool:
    return _has_test(*model_of(trial.inputs, trial.result), trial.result)


def _by_likelihood(trial: Trial) -> bool:
    return bool(trial.result.method != "moment")


SERIAL_TEST = KnownDifference(
    name="polyserial test of normality",
    reason="R standardises the category codes and cuts them again at the thresholds, which can "
    "merge categories, and its two-step test uses the moment estimate. pyca tests the categories "
    "themselves, at the estimate that it reports.",
    evidence="An independent calculation gives pyca's chi-square. On these exactly normal data, "
    "R's p-value is 2e-28 and pyca's 0.996.",
    case="skewed categories",
    applies=answered(_by_likelihood),
    check=_tests_the_categories,
    fields=("chisq", "p_value"),
)

_SEPARATED = {"x": np.arange(12.0), "y": np.arange(12) // 6, "std_err": True}

POLYSERIAL = Comparison(
    name="polyserial",
    python=pyca.polyserial,
    r=r_function("polyserial", __file__),
    packages=("polycor",),
    python_name="pyca.polyserial",
    r_name="polycor::polyserial",
    fields=_likelihood_fields(Field("rho", atol=1e-5, why=SEARCH), "cuts"),
    cases=lambda: {
        "moments": _serial(questionnaire(120, [0, 4], missing=0.05)),
        "two-step": _serial(questionnaire(120, [0, 4]), True, std_err=True),
        "joint": _serial(questionnaire(120, [0, 3]), ML=True),
        "skewed categories": _serial(questionnaire(400, [0, 6], skew=1.2, seed=3), std_err=True),
        "boundary": _SEPARATED,
        "stalled search": _serial(questionnaire(150, [0, 4], loading=0.99, seed=4), std_err=True),
    },
    strategy=lambda: with_options(
        _serial_pairs((2, 3, 4, 6), True),
        std_err=[False, True],
        ML=[False, False, True],
        bins=[4, 3],
    ),
    known_differences=(
        SERIAL_TEST,
        replace(
            ON_THE_BOUNDARY, applies=answered(lambda t: _by_likelihood(t) and t.result.boundary)
        ),
        replace(STOPS_SHORT, applies=answered(lambda t: _by_likelihood(t) and _stops_short(t))),
        NEAR_THE_BOUND,
    ),
    exempt=COUNTED | FLAGS | {"loglik": "R does not report it; the known differences check it"},
)

BISERIAL = Comparison(
    name="biserial",
    python=pyca.biserial,
    r=r_function("biserial", __file__),
    packages=("psych",),
    python_name="pyca.biserial",
    r_name="psych::biserial",
    fields=[Field("rho", atol=1e-12, why="the moments are summed in another order"), Field("n")],
    cases=lambda: {
        "plain": _serial(questionnaire(60, [0, 2], missing=0.1)),
        "beyond 1": {"x": np.arange(12.0) // 6 + np.arange(12) / 99, "y": np.arange(12) // 6},
    },
    strategy=lambda: _serial_pairs((2,), False),
    corpus=10,
    exempt=COUNTED
    | FLAGS
    | {"cuts": "psych does not report it; polyserial compares the same calculation"}
    | dict.fromkeys(
        ("var", "std_error", "loglik", "chisq", "df", "p_value"), "a moment estimate has none"
    ),
)

COMPARISONS = [CELLS, POLYCHOR, POLYCHOR_ML, TETRACHORIC, POLYSERIAL, BISERIAL]
