"""Typologies and the description of groups, against FactoMineR."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from scipy.special import log_ndtr, logsumexp

import pyca
from rbridge import Comparison, Field, Inputs, KnownDifference, Trial, r_function
from rbridge.strategies.tables import surveys

_R_FILES = Path(__file__).with_name("bootstrap"), __file__
_SUMS = "sums are taken in another order"


def _by_name(table: pd.DataFrame | None, separator: str = ":") -> Any:
    """Rows named and sorted as on R's side, where tied test values fall in any order."""
    if table is None or not len(table):
        return np.empty(0)
    if table.index.nlevels > 1:
        names = [f"{group} {str(name).replace(':', separator, 1)}" for group, name in table.index]
        table = table.set_axis(names)
    return table.rename(index=str).sort_index()


def _listing(name: str, get: Callable[[Any], Any], labels: Any = "rows", r: str = "") -> Field:
    return Field(
        name, r or name.replace(".", "$"), get=get, atol=1e-9, rtol=1e-9, why=_SUMS, labels=labels
    )


def _catdes_cases() -> dict[str, Inputs]:
    farms = pyca.datasets.load("farms")
    groups = np.repeat(["a", "b"], 600)
    return {
        "iris": {"data": pyca.datasets.load("iris"), "groups": "Species"},
        "farms": {"data": farms, "groups": "Manag", "proba": 0.2},
        "weighted": {"data": farms, "groups": "Use", "weights": np.arange(20) % 4 + 0.71},
        "overwhelming": {"data": pd.DataFrame({"g": groups, "copy": groups}), "groups": "g"},
    }


@st.composite
def _catdes_inputs(draw: st.DrawFn) -> Inputs:
    x, random = (
        draw(surveys(min_rows=12, missing=True)),
        np.random.default_rng(draw(st.integers(0, 99))),
    )
    data = pd.DataFrame(
        {name: ("l" + q.cat.codes.astype(str)).mask(q.isna()) for name, q in x.items()}
    )
    data["q1"] = data["q1"].fillna("none")
    for number in range(draw(st.integers(0, 2))):
        data[f"x{number}"] = random.normal(x["q1"].cat.codes * number, 1.5)
    inputs = {"data": data, "groups": "q1", "missing": "category"}
    if draw(st.booleans()):
        inputs["weights"] = random.uniform(0.6, 3, len(x))
    return {**inputs, "proba": draw(st.sampled_from([0.05, 0.3, 0.9]))}


def _has_exact_log_tails(trial: Trial) -> bool:
    from scipy.stats import hypergeom

    data, found = trial.inputs["data"], trial.result.categories
    weights = np.asarray(trial.inputs.get("weights", np.ones(len(data))))
    for (group, label), v_test in found["v_test"].items():
        name, level = label.split(":", 1)
        members = data[trial.inputs["groups"]] == group
        chose = data[name].astype(object).fillna("NA").astype(str) == level
        sets = members & chose, members | True, members, chose
        count, total, size, kind = (round(weights[x].sum()) for x in sets)
        counts = np.arange(max(0, size + kind - total), min(size, kind) + 1)
        count, logs = np.clip(count, *counts[[0, -1]]), hypergeom.logpmf(counts, total, size, kind)
        tail = min(logsumexp(logs, b=np.heaviside(s * (counts - count), 0.5)) for s in (1, -1))
        if not np.isclose(tail, log_ndtr(-abs(v_test)), rtol=1e-9):
            return False
    return True


CATDES = Comparison(
    name="catdes",
    python=pyca.catdes,
    r=r_function("catdes", *_R_FILES),
    packages=["FactoMineR"],
    fields=[
        _listing("categories", lambda found: _by_name(found.categories, "=")),
        _listing("variables", lambda found: _by_name(found.variables)),
        _listing("numeric", lambda found: _by_name(found.numeric)),
        _listing("numeric_variables", lambda found: _by_name(found.numeric_variables)),
    ],
    cases=_catdes_cases,
    strategy=_catdes_inputs,
    corpus=12,
    noisy=["proba"],
    known_differences=[
        KnownDifference(
            name="infinite test values",
            case="overwhelming",
            reason="R's test value is infinite once its p-value underflows, or where rounding "
            "the weights gives an impossible count. pyca works in logs, and takes the nearest "
            "possible count.",
            evidence="The test values follow from SciPy's log hypergeometric probabilities.",
            applies=lambda trial: np.isinf(trial.r["categories"]).any(axis=None),
            check=_has_exact_log_tails,
            fields=["categories"],
        )
    ],
    python_name="pyca.catdes",
    r_name="FactoMineR::catdes",
    arguments={"data": "donnee", "groups": "num.var", "weights": "row.w"},
)


def _typology(
    x: Any, analysis: str = "mca", nf: int = 2, weights: Any = None, **options: Any
) -> Any:
    fit = pyca.mca(x, nf=nf, weights=weights) if analysis == "mca" else pyca.corresp(x, nf=nf)
    return fit.typology(**options)


def _categories(types: Any) -> Any:
    table = types.description.categories
    return _by_name(table if types.description.variables is not None else table.iloc[:, 1:])


def _typology_cases() -> dict[str, Inputs]:
    survey, random = pyca.datasets.load("survey29"), np.random.default_rng(3)
    table = (
        pd.DataFrame(random.poisson(random.gamma(2, 9, (14, 9))))
        .add_prefix("c")
        .add_prefix("r", axis=0)
    )
    return {
        "survey": {"x": survey},
        "farms": {"x": pyca.datasets.load("farms"), "nf": 5, "nb_clust": 4, "consol": False},
        "weighted": {"x": survey, "nf": 3, "weights": random.uniform(0.5, 2, 29)},
        "table-rows": {"x": table, "analysis": "corresp", "nf": 5},
        "table-columns": {"x": table, "analysis": "corresp", "points": "columns"},
    }


@st.composite
def _typology_inputs(draw: st.DrawFn) -> Inputs:
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    inputs: dict[str, Any] = {"nf": draw(st.integers(2, 5)), "consol": draw(st.booleans())}
    inputs["proba"] = draw(st.sampled_from([0.05, 0.2]))
    inputs |= draw(st.sampled_from([{}, {"nb_clust": 2}, {"nb_clust": 4}, {"min": 2, "max": 5}]))
    if draw(st.booleans()):
        counts = 1 + random.poisson(random.gamma(2, 9, random.integers(6, 14, 2)))
        table = pd.DataFrame(counts).add_prefix("c").add_prefix("r", axis=0)
        points = draw(st.sampled_from(["rows", "columns"]))
        return {"x": table, "analysis": "corresp", "points": points, **inputs}
    n, trait = draw(st.integers(25, 60)), draw(st.floats(0, 2))
    scores = trait * random.normal(size=(n, 1)) + random.normal(size=(n, draw(st.integers(3, 5))))
    x = pd.DataFrame(np.digitize(scores, [-0.6, 0.6])).add_prefix("q")
    weights = random.uniform(0.6, 2, n) if draw(st.booleans()) else np.ones(n)
    return {"x": x, "weights": weights, **inputs}


TYPOLOGY = Comparison(
    name="typology",
    python=_typology,
    r=r_function("hcpc", *_R_FILES),
    packages=["FactoMineR"],
    fields=[
        *map(Field, ("nb_clust", "cluster", "size")),
        *(Field(n, atol=1e-9, why=_SUMS) for n in ("mass", "centers", "between", "inertia_gain")),
        _listing("description.categories", _categories),
        Field(
            "description.variables",
            "description$variables",
            get=lambda types: _by_name(types.description.variables),
            when=lambda inputs: inputs.get("analysis", "mca") == "mca",
            atol=1e-9,
            why=_SUMS,
        ),
        _listing("axes.numeric", lambda types: _by_name(types.axes.numeric), "none"),
        _listing("axes.numeric_variables", lambda t: _by_name(t.axes.numeric_variables), "none"),
        _listing("axes_in_hcpc", lambda types: _by_name(types.axes.numeric), "none", "desc.axes"),
        # Respondents with the same answers are tied, so only the distances are defined.
        _listing("paragons", lambda types: types.paragons["distance"].to_numpy()),
        _listing("specific", lambda types: types.specific["distance"].to_numpy()),
    ],
    cases=_typology_cases,
    strategy=_typology_inputs,
    corpus=10,
    noisy=["weights", "proba"],
    known_differences=[
        KnownDifference(
            name="shuffled weights in the description by axes",
            case="weighted",
            reason="HCPC sorts the points along axis 1 but not their weights; pyca keeps each "
            "point's own.",
            evidence="R's catdes gives pyca's table when each point has its own weight.",
            applies=lambda trial: (
                trial.inputs.get("analysis") == "corresp"
                or np.ptp(trial.inputs.get("weights", 1)) > 0
            ),
            check=lambda trial: np.allclose(
                _by_name(trial.result.axes.numeric), trial.r["axes"]["numeric"], 1e-9, 1e-9
            ),
            fields=["axes_in_hcpc"],
        )
    ],
    exempt={"tree": "its heights are inertia_gain, and its cut is cluster without consol"},
    python_name="pyca.typology",
    r_name="FactoMineR::HCPC",
    arguments={"points": "cluster.CA"},
)

COMPARISONS = [CATDES, TYPOLOGY]
