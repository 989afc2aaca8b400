"""Where mclust is wrong, each with an independent check of pyca."""

from typing import Any

import numpy as np
import pandas as pd

import pyca
from rbridge import KnownDifference, Trial


def _data(trial: Trial) -> Any:
    return pd.DataFrame(trial.inputs["data"]).to_numpy(float)


def _refusal_says(trial: Trial, *words: str) -> bool:
    return any(word in (trial.python_error or "") for word in words)


def _has_rows_or_columns_to_drop(trial: Trial) -> bool:
    return bool(np.isnan(_data(trial)).any() or (np.ptp(_data(trial), axis=0) == 0).any())


def _is_collinear(trial: Trial) -> bool:
    x = _data(trial)
    if _has_rows_or_columns_to_drop(trial) or len(x) <= x.shape[1]:
        return False
    return bool(np.linalg.eigvalsh(np.atleast_2d(np.corrcoef(x.T)))[0] < 1e-13)


def _keeps_rs_fits_and_is_no_worse(trial: Trial) -> bool:
    from scipy.stats import multivariate_normal

    fit, x = trial.result, _data(trial)
    density = sum(
        fit.pro[k] * multivariate_normal(fit.mean[k], fit.sigma.loc[k]).pdf(x) for k in fit.mean
    )
    theirs = np.asarray(trial.r["BIC"], float)
    kept = np.isnan(theirs) | (np.abs(fit.bic_table.to_numpy() - theirs) < 1e-6)
    return bool(kept.all() and np.log(density).sum() > fit.loglik - 1e-6)


def _is_uniform(trial: Trial) -> bool:
    x = _data(trial)
    density = trial.inputs.get("vinv") or 1 / np.ptp(x)
    return bool(np.isclose(trial.result.bic, 2 * len(x) * np.log(density) - np.log(len(x))))


IN_FITS = (
    KnownDifference(
        name="dropped rows and columns",
        reason="R drops incomplete rows and constant columns without a word. pyca names them.",
        evidence="Given 49 rows with one value missing, R classifies 48.",
        case="incomplete row",
        applies=_has_rows_or_columns_to_drop,
        check=lambda trial: _refusal_says(trial, "missing value", "is constant"),
    ),
    KnownDifference(
        name="collinear columns",
        reason="With a collinear column the likelihood has no maximum, and R reports its rounding "
        "error as the best fit. pyca names the columns.",
        evidence="The correlation matrix has an eigenvalue below 1e-13.",
        case="collinear",
        applies=_is_collinear,
        check=lambda trial: _refusal_says(trial, "is collinear"),
    ),
    KnownDifference(
        name="small units",
        reason="R's limits for a singular fit are absolute, so in small units it rejects sound "
        "fits. pyca lowers them for a column whose standard deviation is under 0.01.",
        evidence="For a third of iris times 1e-8, R has no fit with two components. pyca keeps "
        "R's other cells, and SciPy's density confirms the likelihood of its better fit.",
        case="small units",
        applies=lambda trial: trial.r and trial.result and _data(trial).std(axis=0).min() < 0.01,
        check=_keeps_rs_fits_and_is_no_worse,
    ),
    KnownDifference(
        name="only noise in one column",
        reason="When noise alone is the best model of one column, R fails. pyca returns it.",
        evidence="For 20 even steps from 0 to 2, R stops with 'argument is of length zero'. "
        "pyca's BIC is the uniform distribution's, 40 log(1/2) - log(20).",
        case="only noise",
        applies=lambda trial: (
            "length zero" in (trial.r_error or "") and trial.result and trial.result.G == 0
        ),
        check=_is_uniform,
    ),
)


def _r_reports_no_variance(trial: Trial) -> bool:
    if trial.r is None or trial.result is None:
        return False
    sigma = np.reshape(np.asarray(trial.r["sigma"], float), (-1, trial.result.d, trial.result.d))
    return bool(np.linalg.eigvalsh(sigma).min() < 1e-16 * sigma.max())


SINGULAR_LAST_STEP = KnownDifference(
    name="a singular last step",
    reason="R reports the parameters of one more M step without checking them, so a fit that was "
    "stopped early can have no variance. pyca keeps the parameters that gave the likelihood.",
    evidence="For binary data and nine iterations, R reports a variance of 1e-41. SciPy's density "
    "confirms the likelihood of pyca's parameters.",
    case="a singular last step",
    applies=_r_reports_no_variance,
    check=_keeps_rs_fits_and_is_no_worse,
    fields=("pro", "mean", "sigma"),
)


def _r_stops_at_an_empty_class(trial: Trial) -> bool:
    failed = "missing value where" in (trial.r_error or "") and trial.result is not None
    return bool(failed and trial.result.d == 1 and trial.result.bic_table.isna().any(axis=None))


def _has_its_likelihood(trial: Trial) -> bool:
    from scipy.stats import norm

    fit, x = trial.result, _data(trial)
    parts = norm.pdf(x, np.ravel(fit.mean), np.sqrt(np.ravel(fit.sigma)))
    parts = parts if len(fit.pro) == fit.G else np.c_[parts, np.full(len(x), 1 / fit.hypvol)]
    return bool(np.log(parts @ fit.pro.to_numpy()).sum() > fit.loglik - 1e-6)


EMPTY_START = KnownDifference(
    name="an empty starting class",
    reason="Tied values in one column can leave a starting class empty, and R's whole search then "
    "stops with an error. pyca leaves that cell of the table empty, with the reason.",
    evidence="SciPy's density confirms the likelihood of the fit that pyca chooses.",
    case="an empty starting class",
    applies=_r_stops_at_an_empty_class,
    check=_has_its_likelihood,
)


def _first_test_is_restricted(trial: Trial) -> bool:
    return trial.inputs["model_name"].endswith("I") and trial.result is not None


def _differs_by_the_wider_null(trial: Trial) -> bool:
    """R's first replicate falls short by what a full covariance gains, and no other is above."""
    x, model, seed = _data(trial), trial.inputs["model_name"], trial.inputs["seed"]
    covariance = np.cov(pyca.mclust(x, G=1, model_names=model).simulate(len(x), seed=seed).T)
    variances = covariance.diagonal()
    variances = np.full(len(variances), variances.mean()) if model[1] == "I" else variances
    gain = len(x) * (np.log(variances).sum() - np.linalg.slogdet(covariance)[1])
    ours, theirs = (
        trial.result.boot.to_numpy(),
        np.reshape(trial.r["boot"], (len(trial.result.boot), -1)),
    )
    shared = min(ours.shape[1], theirs.shape[1])
    gaps = ours[:, :shared] - theirs[:, :shared]
    first = trial.result.redrawn > 0 or len(x) > 2000 or abs(gaps[0, 0] - gain) < 1e-6
    return bool(first and (gaps[:, 0] > 0).all() and (np.abs(gaps[:, 1:]) < 1e-6).all())


WIDER_NULL = KnownDifference(
    name="wider null in the replicates",
    reason="To test one spherical or diagonal component against two, R fits the replicates, but "
    "not the data, with a full covariance. Its null statistics are too small, often negative, "
    "and it rejects too often. pyca fits both with the same model.",
    evidence="R's replicate is below pyca's by n log(det(restricted) / det(full)), as computed "
    "by NumPy from the same draws; the later tests agree.",
    case="spheres",
    applies=_first_test_is_restricted,
    check=_differs_by_the_wider_null,
)

SINGLE_ROWS = KnownDifference(
    name="partitions into single rows",
    reason="When both partitions put every row alone, R divides zero by zero. pyca gives 1.",
    evidence="The partitions are the same, which is what 1 means.",
    case="single rows",
    applies=lambda trial: all(len(set(v)) == len(v) for v in trial.inputs.values()),
    check=lambda trial: trial.result == 1,
)
