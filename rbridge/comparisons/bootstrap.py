"""The bootstrap of CA and MCA, against a plain R loop after the same seed."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import pyca
from rbridge import Comparison, Field, Inputs, r_function
from rbridge.strategies.tables import surveys

METHODS = ("signs", "axes", "procrustes", "partial")
_SOLVERS = "R decomposes each resample, and pyca its cross-product"


def _bootstrap(
    x: Any, analysis: str = "corresp", nf: int = 2, scaling: Any = "indicator", **options: Any
) -> Any:
    options.pop("noise", None)
    if analysis == "corresp":
        return pyca.corresp(x, nf=nf).bootstrap(**options)
    roles = {name: options.pop(name, None) for name in ("weights", "passive", "supplementary")}
    return pyca.mca(x, nf=nf, method=scaling, **roles).bootstrap(**options)


def _ellipses(shape: str, boot: Any, points: str) -> Any:
    """Ellipses by their matrices, which unlike an angle are well defined for a circle."""
    if len(boot.stability) < 2:
        return None
    x, y, major, minor, angle, _, count = boot.ellipses(points=points, shape=shape).to_numpy().T
    middle, half = (major**2 + minor**2) / 2, (major**2 - minor**2) / 2
    turn = half * np.exp(2j * np.radians(angle))
    return np.column_stack([x, y, middle + turn.real, turn.imag, middle - turn.real, count])


_PER_CLOUD: dict[str, Callable[[Any, str], Any]] = {
    "last": lambda boot, points: boot.coordinates(points)[-1],
    "errors": lambda boot, points: boot.standard_errors(points).to_numpy(),
    "calibrated": partial(_ellipses, "calibrated"),
    "normal": partial(_ellipses, "normal"),
}


def _cloud_field(points: str, name: str) -> Field:
    return Field(
        f"{points}.{name}",
        f"{points}${name}",
        get=lambda boot: _PER_CLOUD[name](boot, points),
        when=lambda inputs: (
            points != "supplementary" or bool({"passive", "supplementary"} & inputs.keys())
        ),
        atol=1e-9,
        rtol=1e-9,
        why=_SOLVERS,
    )


def _cases() -> dict[str, Inputs]:
    smoke, farms = pyca.datasets.load("smoke"), pyca.datasets.load("farms")
    survey = {"x": pyca.datasets.load("survey29"), "analysis": "mca", "seed": 1}
    short = {"replicates": 40, "seed": 2}
    # Two groups that share no answer: a resample's axis is often at right angles to the fit's.
    answers = pyca.datasets.load("survey29").reset_index(drop=True)
    apart = {**survey, **short, "x": pd.concat([answers, answers[3:] + 10], ignore_index=True)}
    # Without two rare respondents the first question is constant, and no axis is left.
    lopsided = pd.DataFrame({"q1": [1] * 42 + [2, 3], "q2": [1] * 36 + [2] * 4 + [3] * 4})
    return {
        **{f"survey-{method}": {**survey, "method": method} for method in METHODS},
        **{f"apart-{method}": {**apart, "method": method} for method in ("signs", "procrustes")},
        "no-axis-left": {**survey, **short, "x": lopsided, "scaling": "adjusted", "nf": 1},
        "caith": {"x": pyca.datasets.load("caith"), "seed": 1, "replicates": 200},
        "fixed-rows": {"x": smoke, **short, "fixed": "rows", "method": "axes"},
        "fixed-columns": {"x": smoke.T, **short, "fixed": "columns", "method": "partial"},
        "absent-row": {"x": np.array([[9, 5, 2], [3, 12, 4], [1, 6, 9], [1, 0, 1]]), **short},
        "absent-categories": {"x": farms, "analysis": "mca", **short, "nf": 3},
        "specific": {**survey, **short, "passive": ["today:1"], "supplementary": ["age"]},
        "adjusted": {**survey, **short, "scaling": "adjusted", "weights": np.arange(29) % 3 + 0.5},
    }


@st.composite
def _inputs(draw: st.DrawFn) -> Inputs:
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    inputs: dict[str, Any] = {
        "replicates": draw(st.integers(5, 25)),
        "method": draw(st.sampled_from(METHODS)),
        "nf": draw(st.sampled_from([2, 2, 1, 3])),
        "seed": draw(st.integers(-(2**31) + 1, 2**31 - 1)),
    }
    if draw(st.booleans()):
        shape = draw(st.integers(2, 7)), draw(st.integers(2, 7))
        counts = random.poisson(random.gamma(1, draw(st.sampled_from([30, 3, 3000])), shape))
        counts[~counts.any(axis=1), 0] = counts[0, ~counts.any(axis=0)] = 1
        fixed = draw(st.sampled_from([{}, {"fixed": "rows"}, {"fixed": "columns"}]))
        return {"x": counts, "noise": np.ones(shape), **inputs, **fixed}
    x = draw(surveys(min_rows=25, max_rows=60))
    x = pd.DataFrame({name: column.cat.codes for name, column in x.items()})
    scaling = draw(st.sampled_from(["indicator", "burt", "adjusted"]))
    if x.shape[1] > 2 and draw(st.booleans()):
        inputs["supplementary"] = ["q1"]
    if scaling != "adjusted" and draw(st.booleans()):
        inputs["passive"] = [f"q2:{x['q2'].iloc[0]}"]
    return {
        "x": x,
        "analysis": "mca",
        "scaling": scaling,
        "noise": np.ones(len(x)),
        "weights": random.uniform(0.3, 3, len(x)) if draw(st.booleans()) else np.ones(len(x)),
        "sample_kind": draw(st.sampled_from(["Rejection", "Rounding"])),
        **inputs,
    }


COMPARISONS = [
    Comparison(
        name="bootstrap",
        python=_bootstrap,
        r=r_function("resampled", __file__),
        fields=[
            Field(
                "eigenvalues", get=lambda boot: boot.eigenvalues.head(30), atol=1e-9, why=_SOLVERS
            ),
            Field("stability", atol=1e-15, why="a mean of zeros and ones"),
            Field("absent", get=lambda boot: boot.absent.to_numpy()),
            Field(
                "intervals",
                get=lambda boot: boot.eigenvalue_intervals()[["lower", "upper"]],
                atol=1e-9,
                why=_SOLVERS,
            ),
            Field(
                "pairs",
                get=lambda boot: boot.pairs()["p_value"] if len(boot.stability) > 1 else None,
                atol=1e-15,
                why="a ratio of counts",
            ),
            *(
                _cloud_field(points, name)
                for points in ("columns", "rows", "supplementary")
                for name in _PER_CLOUD
            ),
        ],
        cases=_cases,
        strategy=_inputs,
        corpus=10,
        noisy=["noise"],
        exempt={
            "replicates": "an input",
            "seed": "an input",
            "close_axes": "the axes whose stability is below 99%",
        },
        python_name="pyca.bootstrap",
        r_name="a loop over base::svd",
    )
]
