"""The graphical lasso and Chatterjee's xi, against exametrika."""

import math
import warnings
from collections.abc import Callable
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import pyca
from rbridge import Comparison, Field, Inputs, KnownDifference, Trial, r_function
from rbridge.comparisons import correlation_evidence as evidence
from rbridge.comparisons.correlation import answered, with_options
from rbridge.comparisons.exametrika import SHARED_R
from rbridge.strategies.ordinal import answers_of, questionnaire, questionnaires, worded

R_FILES = Path(__file__).with_name("correlation.R"), SHARED_R
GOLDEN = "exametrika's correlations are accurate to about 1e-6, and both fits stop at eps = 1e-6"
SUMS = "the mean is summed in another order"
_OUTLYING = np.array([[300.0, 25, 0, 1], [20, 200, 25, 0], [0, 25, 200, 20], [0, 0, 25, 300]])
SEEDS = st.integers(-(2**31) + 1, 2**31 - 1)


def _responses(frame: pd.DataFrame) -> Inputs:
    return {"responses": frame}


def _has_best_correlations(trial: Trial) -> bool:
    ours, data = trial.result.correlations, trial.inputs["responses"]
    theirs = np.asarray(trial.r["correlations"], float) if trial.r else np.full(ours.shape, np.nan)
    for (i, x), (j, y) in combinations(enumerate(ours.columns), 2):
        model = evidence.table_model(pd.crosstab(data[x], data[y]).to_numpy(float))
        if not evidence.is_maximum(
            model, np.r_[ours.iloc[i, j], model.cuts], 1, 0.99, theirs[i, j]
        ):
            return False
    return True


def _solves(fit: Any, diagonal: bool, n: int, ebic: float, edges: float) -> bool:
    """Whether a fit meets the lasso's optimality conditions, and has this EBIC and these edges."""
    theta, target, penalty = fit.theta.to_numpy(), fit.correlations.to_numpy(), fit.lambda_opt
    gap, slack = np.linalg.inv(theta) - target, 1e-5 * np.abs(theta).max() + 1e-5
    allowed = penalty * (1 - np.eye(len(theta)) * (not diagonal))
    wanted = np.where(theta != 0, allowed * np.sign(theta), gap.clip(-allowed, allowed))
    price = math.log(n) + 4 * fit.gamma * math.log(len(theta))
    misfit = n * (np.sum(theta * target) - np.log(np.linalg.eigvalsh(theta)).sum())
    sure, possible = np.abs(theta) > slack, np.abs(gap) > penalty - slack
    return bool(
        np.abs(gap - wanted).max() < slack
        and np.triu(sure, 1).sum() <= edges <= np.triu(possible, 1).sum()
        and abs(misfit + edges * price - ebic) < 1e-2 + n * slack
    )


def _has_no_solution(target: Any, penalty: float, diagonal: bool) -> bool:
    """Whether no positive-definite matrix lies within the penalty, proved by cutting planes."""
    from scipy.optimize import linprog

    above, base = np.triu_indices(len(target), 1), target + np.eye(len(target)) * penalty * diagonal
    change, planes, limits = np.zeros(target.shape), [], []
    for _ in range(300):
        values, vectors = np.linalg.eigh(base + change, "U")
        if values[0] > 1e-5:
            return False
        for vector in vectors.T[:2]:
            planes.append(np.r_[1, -2 * np.outer(vector, vector)[above]])
            limits.append(vector @ base @ vector)
        bounds = [(None, None)] + [(-penalty, penalty)] * len(above[0])
        best = linprog(-np.eye(len(bounds))[0], planes, limits, bounds=bounds).x
        if best[0] < 1e-5:
            return True
        change[above] = best[1:]
    return False


def _path_is_optimal(trial: Trial) -> bool:
    fit, n = trial.result, len(trial.inputs["responses"])
    diagonal = trial.inputs.get("penalize_diagonal", True)
    for at, (penalty, ebic, edges) in enumerate(fit.path.to_numpy()):
        if math.isnan(ebic):
            # Running out of sweeps is excused only where R has no answer either.
            ran_out = "max_iter" in fit.stop and trial.r and pd.isna(trial.r["path"]["ebic"][at])
            if not (ran_out or _has_no_solution(fit.correlations.to_numpy(), penalty, diagonal)):
                return False
            break
        with warnings.catch_warnings(action="ignore"):
            options = {"lambdas": [penalty], "eps": 1e-8, "max_iter": 10_000}
            alone = pyca.glasso(**{**trial.inputs, **options})
        if not _solves(alone, diagonal, n, ebic, edges):
            return False
    chosen = fit.path.loc[fit.path["ebic"].idxmin()].tolist()
    return (
        chosen == [fit.lambda_opt, fit.ebic_opt, fit.n_edge]
        and _solves(fit, diagonal, n, fit.ebic_opt, fit.n_edge)
        and _has_best_correlations(trial)
    )


def _difference(
    name: str, reason: str, case: str, applies: Callable[[Trial], Any]
) -> KnownDifference:
    return KnownDifference(
        name=name,
        reason=reason,
        evidence="Each correlation maximises an independent likelihood; each point of the path "
        "meets the lasso's optimality conditions; and where the path ends for want of a solution, "
        "linear programming proves that there is none.",
        case=case,
        applies=lambda trial: trial.result is not None and applies(trial),
        check=_path_is_optimal,
    )


def _smallest_eigenvalue(trial: Trial) -> float:
    return float(np.linalg.eigvalsh(trial.result.correlations)[0])


def _correlation_gap(trial: Trial) -> float:
    return float(
        np.abs(trial.result.correlations - np.asarray(trial.r["correlations"])).max(axis=None)
    )


_GLASSO_DIFFERENCES = (
    _difference(
        "inexact correlations",
        "exametrika raises cell probabilities to 1e-10 and searches a flat likelihood by golden "
        "section, so some correlations miss the maximum.",
        "outlying answer",
        answered(lambda trial: _correlation_gap(trial) > 2e-6),
    ),
    _difference(
        "nearly singular correlations",
        "R starts each penalty from a matrix that may be indefinite. It then gives up on penalties "
        "that have a solution, or scores an indefinite matrix at ones that have none; and near "
        "singularity the error of 1e-6 in its correlations is magnified.",
        "indefinite",
        lambda trial: _smallest_eigenvalue(trial) < 0.05 or "diverged" in str(trial.r_warnings),
    ),
    _difference(
        "two items",
        "R fails on a network of two items.",
        "two items",
        lambda trial: trial.r is None and len(trial.result.theta) == 2,
    ),
)

GLASSO = Comparison(
    name="glasso",
    python=pyca.glasso,
    r=r_function("network", *R_FILES),
    packages=("exametrika",),
    python_name="pyca.glasso",
    r_name="exametrika::Glasso",
    fields=[
        Field("correlations", atol=2e-6, why=GOLDEN),
        Field("theta", atol=1e-4, scaled=True, why=f"{GOLDEN}; inverting magnifies that"),
        Field("W", atol=1e-5, why=GOLDEN),
        Field("partial_correlations", atol=1e-4, why=f"{GOLDEN}; inverting magnifies that"),
        Field("lambda_opt", atol=2e-6, why=GOLDEN),
        Field("ebic_opt", atol=1e-2, rtol=1e-5, why=f"{GOLDEN}; the EBIC multiplies that by n"),
        Field("n_edge"),
        Field("gamma"),
        Field("path.lambda", "path$lambda", atol=2e-6, why=GOLDEN),
        Field(
            "path.ebic",
            "path$ebic",
            atol=1e-2,
            rtol=1e-5,
            why=f"{GOLDEN}; the EBIC multiplies that by n",
        ),
        Field("path.n_edge", "path$n_edge"),
    ],
    cases=lambda: {
        "plain": _responses(questionnaire(400, [4] * 8, loading=0.6)),
        "options": {
            **_responses(questionnaire(200, [3, 4, 5, 3, 4], missing=0.1)),
            "gamma": 0,
            "n_lambda": 12,
            "lambda_ratio": 0.1,
            "penalize_diagonal": False,
        },
        "no edges": _responses(questionnaire(100, [3] * 4, loading=0.1)),
        "outlying answer": {
            **_responses((pair := answers_of(_OUTLYING)).assign(q3=np.arange(len(pair)) % 3 + 1)),
            "n_lambda": 5,
        },
        "two items": _responses(questionnaire(100, [3, 4])),
        "indefinite": {
            **_responses(questionnaire(25, [3, 4, 3, 4], loading=0.98, seed=1)),
            "n_lambda": 8,
        },
    },
    strategy=lambda: with_options(
        questionnaires(rows=(20, 400), items=(2, 6), categories=(3, 4, 5)).map(_responses),
        gamma=[0.5, 0, 1],
        n_lambda=[8, 3, 20],
        lambda_ratio=[0.01, 0.1],
        penalize_diagonal=[True, False],
    ),
    known_differences=_GLASSO_DIFFERENCES,
)

XI = Comparison(
    name="chatterjee_xi",
    python=pyca.chatterjee_xi,
    r=r_function("xi", *R_FILES),
    packages=("exametrika",),
    python_name="pyca.chatterjee_xi",
    r_name="exametrika::chatterjee_xi, xi_stable",
    fields=[*(Field(n, atol=1e-14, why=SUMS) for n in ("xi", "sd", "se")), Field("B"), Field("n")],
    cases=lambda: {
        "parabola": {"x": np.arange(-20.0, 21), "y": np.arange(-20.0, 21) ** 2, "seed": 1},
        "ties and gaps": {
            "x": worded((frame := questionnaire(150, [5, 4], missing=0.1))["q1"]),
            "y": frame["q2"],
            "B": 200,
            "seed": 42,
        },
    },
    strategy=lambda: st.builds(
        lambda frame, B, seed: {"x": frame["q1"], "y": frame["q2"], "B": B, "seed": seed},
        questionnaires(rows=(3, 200), items=(2, 2), categories=(0, 2, 5)),
        st.integers(1, 8),
        SEEDS,
    ),
    corpus=10,
    exempt={"seed": "it repeats the input", "n_missing": "R does not count them; n is compared"},
)

XI_MATRIX = Comparison(
    name="chatterjee_matrix",
    python=pyca.chatterjee_matrix,
    r=r_function("xi_matrix", *R_FILES),
    packages=("exametrika",),
    python_name="pyca.chatterjee_matrix",
    r_name="exametrika::chatterjee_matrix",
    fields=[Field("correlations", atol=1e-14, why=SUMS), Field("B")],
    cases=lambda: {
        "gaps": {"responses": questionnaire(120, [3, 4, 5, 4], missing=0.1), "B": 50, "seed": 7}
    },
    strategy=lambda: st.fixed_dictionaries(
        {"responses": questionnaires(categories=(3, 4, 5)), "B": st.integers(1, 4), "seed": SEEDS}
    ),
    corpus=10,
    exempt={"seed": "it repeats the input"},
)

COMPARISONS = [GLASSO, XI, XI_MATRIX]
