"""The polychoric simulation, against the same draws and polycor in R."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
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
    answered,
    is_right,
)

R_FILE = Path(__file__).with_name("correlation.R")
WORKED_SLICE = {"rho": 0.5, "categories": [2, 3, 5, 7], "n": 400, "replications": 25, "seed": 1}

SIMULATION = Comparison(
    name="simulate_polychoric",
    python=pyca.simulate_polychoric,
    r=r_function("simulation", R_FILE),
    packages=("polycor",),
    python_name="pyca.simulate_polychoric",
    r_name="a loop over rnorm, cor and polycor::polychor",
    fields=[
        Field(
            "results",
            get=lambda study: study.results.drop(columns=["estimator", "boundary"]),
            atol=1e-4,
            why=BRENT,
            labels="columns",
        )
    ],
    cases={
        "equal steps": {
            "rho": [0.2, 0.5],
            "categories": [2, 5],
            "n": 300,
            "replications": 5,
            "seed": 1,
        },
        "worked example": WORKED_SLICE,
        "skewed": {
            "rho": 0.5,
            "categories": 5,
            "n": 400,
            "replications": 5,
            "seed": 2,
            "skew": [-1, 1],
            "skew_y": [-1, -1],
        },
        "boundary": {"rho": 0.9, "categories": 2, "n": 12, "replications": 8, "seed": 3},
    },
    strategy=lambda: st.fixed_dictionaries(
        {
            "rho": st.floats(-0.9, 0.9),
            "categories": st.integers(2, 5),
            "n": st.integers(10, 500),
            "skew": st.sampled_from([0, 1, -0.5]),
            "skew_y": st.sampled_from([0, 1, -1.5]),
            "replications": st.integers(2, 3),
            "seed": st.integers(-(2**31) + 1, 2**31 - 1),
        }
    ),
    corpus=10,
    exempt=dict.fromkeys(("replications", "seed"), "it repeats the input"),
)


def _redrawn(inputs: Inputs) -> Iterator[Any]:
    """The polychoric fits of a one-cell study, from its samples drawn again one at a time."""
    rho, count, n = inputs["rho"], inputs["categories"], inputs["n"]
    stream = pyca.set_seed(int(pyca.set_seed(inputs["seed"]).sample(2**31 - 1, 1)[0]))
    skews = inputs.get("skew", 0), inputs.get("skew_y", inputs.get("skew", 0))
    rows, columns = (evidence.skewed_cuts(count, skew) for skew in skews)
    for _ in range(inputs["replications"]):
        z, noise = stream.rnorm(2 * n).reshape(2, n)
        x, y = np.digitize(z, rows), np.digitize(rho * z + math.sqrt(1 - rho**2) * noise, columns)
        if np.ptp(x) and np.ptp(y):
            with warnings.catch_warnings(action="ignore"):
                fit = pyca.polychor(x, y)
            yield fit


def _summarises_true_maxima(trial: Trial) -> bool:
    fits = list(_redrawn(trial.inputs))
    estimates, rho = pd.Series([fit.rho for fit in fits]), trial.inputs["rho"]
    errors = estimates - rho
    expected = trial.r["results"].astype(float)
    summary = estimates.mean(), errors.mean(), estimates.sem(), (errors**2).mean() ** 0.5
    expected.iloc[1, expected.columns.get_indexer(["mean", "bias", "mc_error", "rmse"])] = summary
    ours = trial.result.results[expected.columns]
    same = np.allclose(ours, expected, rtol=0, atol=1e-9, equal_nan=True)
    return same and all(is_right({}, fit, math.nan) for fit in fits)


SIMULATION = replace(
    SIMULATION,
    known_differences=[
        KnownDifference(
            name="polychor's differences in a sample",
            reason="Some samples fit on the boundary, or have cells that R loses to rounding.",
            evidence="Drawn again one at a time, each sample's estimate maximises an independent "
            "likelihood, and their summaries are pyca's. The Pearson row still equals R's.",
            case="boundary",
            applies=answered(
                lambda trial: (
                    len(trial.result.results) == 2
                    and (trial.result.results["boundary"].any() or "NaN" in str(trial.r_warnings))
                )
            ),
            check=_summarises_true_maxima,
            fields=("results",),
        )
    ],
)

COMPARISONS = [SIMULATION]
