"""Multiple correspondence analysis, against MASS, FactoMineR and ca. Each scales in its own way."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import pyca
from rbridge import Axes, Comparison, Field, Inputs, KnownDifference, Trial, r_function
from rbridge.comparisons.correspondence import (
    CLOUDS,
    SUM,
    VALUE,
    VECTOR,
    geometry_axes,
    geometry_fields,
)
from rbridge.strategies.tables import surveys

_FILES = (Path(__file__).with_name("correspondence.R"), __file__)
_SMALL = pd.DataFrame({"q1": list("aaabbbcc"), "q2": list("xxyyyxyy"), "q3": list("uuuvvvvu")})
_DISCONNECTED = pd.DataFrame({"q1": list("11223344"), "q2": list("12123433")})


def _in_mass_scale(data: pd.DataFrame, nf: int) -> dict[str, Any]:
    fit = pyca.mca(data, nf=nf)
    count, values = data.shape[1], fit.singular_values
    scale = count * np.sqrt(len(data))
    return {
        "singular_values": values,
        "rs": fit.rows.principal / scale,
        "cs": fit.columns.standard / scale,
        "fs": fit.rows.standard / values / scale,
        "predicted_rows": fit.project_rows(data).principal / scale,
        "predicted_categories": fit.project_columns(data).standard / scale,
    }


def _description(data: pd.DataFrame, **options: Any) -> dict[str, Any]:
    fit = pyca.mca(data, **options)
    found = fit.describe(1, proba=1)
    variables, categories = found.variables.loc[fit.eta2.index], found.categories
    categories = categories.loc[fit.categories.index]
    return {
        "description": found,
        "eta2": variables[["eta2"]],
        "R2": variables[["eta2"]],
        "variable_p": variables[["p_value"]],
        "estimate": categories[["estimate"]],
        "category_p": categories[["p_value"]],
        "correlation": found.numeric[["correlation"]],
        "numeric_p": found.numeric[["p_value"]],
    }


def _indicator(inputs: Inputs) -> pd.DataFrame:
    """The indicator matrix of the active variables, as a textbook has it."""
    data = inputs["data"].drop(columns=inputs.get("supplementary") or []).astype("category")
    dummies = pd.get_dummies(data, prefix_sep=":", dtype=float)
    return dummies.loc[:, dummies.any()]


def _solves_the_indicator_matrix(trial: Trial) -> bool:
    """Whether the axes are centred, and are the leading singular vectors of the dense matrix."""
    indicator, (size, count) = _indicator(trial.inputs), trial.inputs["data"].shape
    scaled = (indicator - indicator.mean()) / np.sqrt(count * indicator.sum())
    values, rows, ours = (
        np.linalg.svd(scaled)[1],
        trial.result["rs"],
        trial.result["singular_values"],
    )
    return bool(
        np.allclose(ours, values[: len(ours)], rtol=0, atol=1e-12)
        and np.allclose(rows.mean(), 0, rtol=0, atol=1e-12)
        and np.allclose(scaled @ (scaled.T @ rows), rows * ours**2, rtol=0, atol=1e-12)
        and np.allclose(count**2 * rows.T @ rows, np.diag(ours**2), rtol=0, atol=1e-9)
        and len(rows) == size
    )


def _has_the_specific_values(trial: Trial) -> bool:
    fit, ours = trial.result, trial.result.singular_values
    active = fit.categories.query("role != 'supplementary'")["variable"].unique()
    data = trial.inputs["data"].loc[fit.rows.mass.index]
    weight = data[trial.inputs["weights"]] if trial.inputs.get("weights") else np.ones(len(data))
    weight = np.asarray(weight / weight.sum())
    indicator = _indicator({"data": data[active].astype(object).fillna("NA")})
    chosen = indicator[fit.columns.mass.index].to_numpy()
    share = weight @ chosen
    scaled = (chosen - share) * np.sqrt(weight[:, None] / share / len(active))
    return bool(np.allclose(ours, np.linalg.svd(scaled)[1][: len(ours)], rtol=0, atol=1e-12))


def _adjusted_shares(trial: Trial) -> pd.DataFrame:
    """Each category's squared adjusted coordinates, over its inertia between variables."""
    every_axis: Inputs = {**trial.inputs, "nf": None}
    fit, indicator = pyca.mca(**every_axis), _indicator(trial.inputs)
    share, labels = indicator.mean(), fit.columns.mass.index
    count, variable = round(share.sum()), fit.categories["variable"][labels].to_numpy()
    ratios = (indicator.T @ indicator / len(indicator) / np.outer(share, share)).loc[labels, labels]
    squares = ((ratios - 1) ** 2).where(variable[:, None] != variable, 0)
    distances = squares @ share[labels] / (count - 1)
    return (fit.columns.principal**2).div(distances, axis=0)


def _residuals(inputs: Inputs) -> tuple[Any, Any]:
    """The Burt table's standardised residuals, and which cells are between variables."""
    indicator = _indicator(inputs)
    scaled = (indicator - indicator.mean()) / np.sqrt(indicator.sum() * indicator.sum(axis=1).max())
    variable = np.array([label.split(":")[0] for label in indicator])
    return (scaled.T @ scaled).to_numpy(), variable[:, None] != variable


def _has_an_independent_category(trial: Trial) -> bool:
    residuals, between = _residuals(trial.inputs)
    active = _indicator(trial.inputs).columns.isin(trial.result.columns.mass.index)
    return bool((np.abs(residuals * between)[np.ix_(active, active)].max(axis=1) < 1e-14).any())


def _starts_tied(trial: Trial) -> bool:
    values, kept = np.linalg.eigvalsh(_residuals(trial.inputs)[0])[::-1], len(trial.result.percent)
    return trial.inputs["method"] == "joint" and kept > 0 and values[kept - 1] - values[kept] < 1e-9


def _fits_between_variables(trial: Trial) -> bool:
    (residuals, between), fit = _residuals(trial.inputs), trial.result
    vectors = fit.columns.standard.mul(np.sqrt(fit.columns.mass), axis=0).to_numpy()
    left = residuals - (vectors * fit.singular_values.to_numpy()) @ vectors.T
    gap = 1 - (left[between] ** 2).sum() / (residuals[between] ** 2).sum() - fit.joint.explained
    return bool(-1e-12 < gap < (1e-8 if fit.joint.converged else 1e-3))


def _cos2_is_capped(trial: Trial) -> bool:
    shares, cos2 = _adjusted_shares(trial), trial.result.columns.cos2
    capped = shares.div(np.maximum(shares.sum(axis=1), 1), axis=0)
    return bool(np.allclose(capped[cos2.columns], cos2, rtol=0, atol=1e-9, equal_nan=True))


def _eta2_is_weighted(trial: Trial) -> bool:
    data, ours = trial.inputs["data"], trial.result["eta2"]["eta2"]
    axis, weight = pyca.mca(**trial.inputs).rows.principal[1], data["weight"]

    def eta2(name: str) -> float:
        sums, sizes = (x.groupby(data[name], observed=True).sum() for x in (weight * axis, weight))
        return float((sums**2 / sizes).sum() / (weight * axis**2).sum())

    return bool(np.allclose(ours, [eta2(name) for name in ours.index], rtol=0, atol=1e-12))


def _tests_are_t_tests(trial: Trial) -> bool:
    from scipy.special import stdtr

    data, ours = trial.inputs["data"], trial.result["category_p"]["p_value"]
    members = _indicator({"data": data.drop(columns=["weight", "income"])})[ours.index]
    axis, df = pyca.mca(**trial.inputs).rows.principal[1], len(data) - 2
    covariances = np.cov(axis, members.T, aweights=data["weight"])
    shared = covariances[0, 1:] ** 2 / (covariances[0, 0] * covariances.diagonal()[1:])
    t = np.sqrt(df * shared / np.maximum(1 - shared, 1e-300))
    return bool(np.allclose(ours, 2 * stdtr(df, -t), rtol=0, atol=1e-9))


def _categories(data: pd.DataFrame) -> list[str]:
    return [f"{name}:{level}" for name in data for level in data[name].dropna().unique()]


def _with_numbers(draw: st.DrawFn, data: pd.DataFrame) -> pd.DataFrame:
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    weight, income = random.uniform(0.2, 5, len(data)), random.normal(1000, 30, len(data))
    return data.assign(weight=weight.round(2), income=income.round(1))


@st.composite
def _survey_options(draw: st.DrawFn) -> Inputs:
    data = draw(surveys(min_rows=6, max_rows=40, missing=True))
    extra = list(data.columns[2:][: draw(st.integers(0, 2))])
    missing = draw(st.sampled_from(["category", "passive", "drop", "error"]))
    rows = draw(st.lists(st.sampled_from(data.index[2:].tolist()), unique=True, max_size=2))
    if missing == "passive":  # FactoMineR has no way to place a gap that only these rows have
        rows = rows if data.drop(index=rows).isna().any().equals(data.isna().any()) else []
    fitted = data.drop(index=rows, columns=extra)
    fitted = fitted.dropna() if missing == "drop" else fitted
    passive = draw(st.lists(st.sampled_from(_categories(fitted)), unique=True, max_size=2))
    data = _with_numbers(draw, data)
    unused = draw(st.sets(st.sampled_from(["weight", "income"])))
    return {
        "data": data.drop(columns=sorted(unused)),
        "nf": draw(st.integers(1, 4)),
        "missing": missing,
        "weights": None if "weight" in unused else "weight",
        "passive": passive or None,
        "supplementary": extra or None,
        "supplementary_numeric": None if "income" in unused else ["income"],
        "supplementary_rows": rows or None,
    }


@st.composite
def _described_surveys(draw: st.DrawFn) -> Inputs:
    data = draw(surveys(min_rows=14, max_rows=40))
    data = _with_numbers(draw, data.assign(group=pd.Categorical(np.arange(len(data)) % 3)))
    data = data if draw(st.booleans()) else data.assign(weight=1.0)
    roles = {"weights": "weight", "supplementary": ["group"], "supplementary_numeric": ["income"]}
    return {"data": data, **roles}


@st.composite
def _burt_options(draw: st.DrawFn) -> Inputs:
    data = draw(surveys(min_rows=8, max_rows=40))
    method = draw(st.sampled_from(["adjusted", "burt", "joint"]))
    inputs = {"data": data, "nf": draw(st.integers(1, 3)), "method": method}
    # mjca's indexing goes wrong with both, and its joint subset is another algorithm.
    if data.shape[1] > 2 and draw(st.booleans()):
        return {**inputs, "supplementary": [data.columns[-1]]}
    if method != "joint" and draw(st.booleans()):
        return {**inputs, "passive": [draw(st.sampled_from(_categories(data)))]}
    return inputs


def _survey() -> pd.DataFrame:
    return pyca.datasets.load("survey29").astype("category")


def _factominer_cases() -> dict[str, Inputs]:
    survey, farms = _survey(), pyca.datasets.load("farms")
    gaps = survey.mask(np.arange(survey.size).reshape(survey.shape) % 11 == 3)
    extra = survey.assign(weight=1 + np.arange(29) % 4, income=np.arange(29.0) ** 2)
    roles = {"weights": "weight", "supplementary": ["age"], "supplementary_numeric": ["income"]}
    return {
        "survey29": {"data": survey, "nf": 8},
        "farms": {"data": farms, "nf": 2},
        "weak-specific": {"data": _SMALL[["q1", "q2"]], "passive": ["q1:a", "q1:b", "q2:x"]},
        "specific": {"data": _SMALL, "nf": 4, "passive": ["q1:c"]},
        "disconnected": {"data": _DISCONNECTED, "nf": 2},
        "roles": {
            "data": extra.rename("r{}".format),
            "nf": 2,
            **roles,
            "supplementary_rows": ["r3"],
        },
        **{how: {"data": gaps, "nf": 2, "missing": how} for how in ("category", "passive", "drop")},
    }


def _described_cases() -> dict[str, Inputs]:
    data = _survey().assign(weight=1.0, income=np.arange(29.0) ** 2)
    roles = {"weights": "weight", "supplementary": ["age"], "supplementary_numeric": ["income"]}
    towns = list("abbcccddddeeeeeffabc")
    side = np.where(np.arange(20) % 3, "b", "a")
    separated = pd.DataFrame({"first": side, "again": side, "age": np.arange(20) % 2})
    separated = separated.join(data[["weight", "income"]])
    return {
        "survey29": {"data": data, **roles},
        "weighted": {"data": data.assign(weight=1.0 + np.arange(29) % 4), **roles},
        "tied": {"data": separated.assign(first=towns, again=towns), **roles},
        "separated": {"data": separated, **roles},
    }


def _mjca_cases() -> dict[str, Inputs]:
    survey = {"data": _survey(), "nf": 2}
    flat = pd.DataFrame({"q1": list("abbccbbb"), "q2": list("yxyxyxyx")})
    tied = pd.DataFrame({"q1": list("abbcccddddeeeeeff"), "q2": list("zxxvvvyyyyuuuuuww")})
    return {
        **{method: {**survey, "method": method} for method in ("burt", "adjusted", "joint")},
        "small": {"data": _SMALL, "nf": 2, "method": "adjusted"},
        "subset": {**survey, "method": "adjusted", "passive": ["today:3"]},
        "supplementary": {**survey, "method": "joint", "supplementary": ["today"], "maxit": 500},
        "tied-start": {"data": tied, "nf": 1, "method": "joint"},
        "independent-category": {"data": flat, "nf": 2, "method": "adjusted"},
        "one-axis": {"data": _SMALL[["q2", "q3"]], "nf": 1, "method": "adjusted"},
    }


def _has_axes(value: str) -> Any:
    """Takes a field that means nothing in a fit without axes."""
    return lambda fit: Field(value).from_python(fit) if len(fit.singular_values) else None


_JOINT: dict[str, Any] = {"atol": 1e-9, "why": "Both sides take the same steps, and stop together."}

COMPARISONS = [
    Comparison(
        name="mca_mass",
        python=_in_mass_scale,
        r=r_function("mass_mca", *_FILES),
        fields=[
            Field("singular_values", **VALUE),
            *(Field(name, **VECTOR) for name in ("rs", "cs", "fs")),
            *(Field(f"predicted_{name}", **VECTOR) for name in ("rows", "categories")),
        ],
        cases=lambda: {
            "farms": {"data": pyca.datasets.load("farms"), "nf": 3},
            "small": {"data": _SMALL, "nf": 4},
            "disconnected": {"data": _DISCONNECTED, "nf": 2},
        },
        strategy=st.fixed_dictionaries({"data": surveys(), "nf": st.integers(1, 4)}),
        corpus=12,
        packages=["MASS"],
        align=Axes(["rs", "cs", "fs", "predicted_rows", "predicted_categories"], "singular_values"),
        known_differences=[
            KnownDifference(
                name="disconnected respondents",
                arbitrary=True,
                reason="MASS drops the first singular vector as the trivial one. If respondents "
                "form groups with no category in common, that vector is tied with a real axis, and "
                "the axis that MASS keeps is off centre. pyca centres first.",
                evidence="pyca's axes have mean 0 and are the leading singular vectors of the "
                "centred indicator matrix.",
                case="disconnected",
                applies=lambda trial: np.max(trial.r["singular_values"]) > 1 - 1e-12,
                check=_solves_the_indicator_matrix,
                fields=["rs", "cs", "fs", "predicted_rows", "predicted_categories"],
            )
        ],
        python_name="pyca.mca",
        r_name="MASS::mca",
        arguments={"data": "df"},
    ),
    Comparison(
        name="mca",
        python=pyca.mca,
        r=r_function("factominer_mca", *_FILES),
        fields=[
            *geometry_fields(CLOUDS),
            Field("n"),
            Field("dropped"),
            *(Field(f"categories.{name}", name, **SUM) for name in ("share",)),
            Field("categories.count", "count", get=lambda fit: fit.categories["count"], **SUM),
            Field("categories.rare", "rare"),
            Field("v_tests", **VECTOR),
            Field("eta2", **VECTOR),
            Field(
                "correlations",
                when=lambda inputs: bool(inputs.get("supplementary_numeric")),
                **VECTOR,
            ),
        ],
        cases=_factominer_cases,
        strategy=_survey_options(),
        corpus=10,
        packages=["FactoMineR"],
        align=geometry_axes(["v_tests", "correlations"], totals=["eta2"]),
        known_differences=[
            KnownDifference(
                name="a specific MCA with no axis above the average",
                reason="FactoMineR stops with an error while it works out Benzécri's rates. pyca "
                "returns the axes, and no such rates.",
                evidence="The singular values are those of the dense, centred indicator matrix.",
                case="weak-specific",
                applies=lambda trial: (
                    trial.r_error == "replacement has length zero"
                    and trial.result is not None
                    and trial.result.benzecri_percent.empty
                ),
                check=_has_the_specific_values,
            )
        ],
        python_name="pyca.mca",
        r_name="FactoMineR::MCA",
        arguments={
            "data": "X",
            "nf": "ncp",
            "weights": "row.w",
            "passive": "excl",
            "supplementary": "quali.sup",
            "supplementary_numeric": "quanti.sup",
            "supplementary_rows": "ind.sup",
        },
    ),
    Comparison(
        name="mca_dimdesc",
        python=_description,
        r=r_function("factominer_dimdesc", *_FILES),
        fields=[
            Field(name, labels="rows", **VECTOR)
            for name in (
                "eta2",
                "R2",
                "variable_p",
                "estimate",
                "category_p",
                "correlation",
                "numeric_p",
            )
        ],
        cases=_described_cases,
        strategy=_described_surveys(),
        corpus=8,
        packages=["FactoMineR"],
        align=Axes(["estimate", "correlation"]),
        exempt={"description": "Its columns are the fields above; `poles` selects from the fit's."},
        known_differences=[
            KnownDifference(
                name="the description of a tied axis",
                arbitrary=True,
                reason="An axis tied with the next is arbitrary, so each side describes another.",
                evidence="pyca's eta2 and t tests are recomputed from its own respondents.",
                case="tied",
                applies=lambda trial: trial.r["gap"] < 1e-9,
                check=lambda trial: _eta2_is_weighted(trial) and _tests_are_t_tests(trial),
            ),
            KnownDifference(
                name="dimdesc ignores an MCA's weights",
                reason="It describes weighted axes by unweighted statistics; pyca weights them.",
                evidence="eta2 is the weighted variance of the category means over that of the "
                "respondents. Every other field is compared with dimdesc given the weights.",
                case="weighted",
                applies=lambda trial: trial.inputs["data"]["weight"].nunique() > 1,
                check=_eta2_is_weighted,
                fields=["R2"],
            ),
        ],
        python_name="pyca.MultipleCorrespondence.describe",
        r_name="FactoMineR::dimdesc",
    ),
    Comparison(
        name="mca_mjca",
        python=pyca.mca,
        r=r_function("ca_mjca", *_FILES),
        fields=[
            Field("runs", get=lambda fit: True),
            Field("singular_values", **_JOINT),
            Field("eigenvalues", **_JOINT),
            Field("total_inertia", get=_has_axes("total_inertia"), **_JOINT),
            Field("percent", get=_has_axes("percent"), **VECTOR),
            Field("benzecri_percent", **VECTOR),
            Field("greenacre_percent", **VECTOR),
            Field("burt", get=lambda fit: fit.burt().to_numpy()),
            Field("columns.mass", "mass", **SUM),
            Field("columns.standard", "standard", **VECTOR),
            Field("columns.principal", "principal", **VECTOR),
            *(
                Field(
                    f"columns.{name}",
                    name,
                    get=_has_axes(f"columns.{name}"),
                    when=lambda inputs: inputs["method"] != "joint",
                    **VECTOR,
                )
                for name in ("contributions", "cos2")
            ),
            Field("rows.principal", "respondents", **VECTOR),
            Field(
                "supplementary_columns.principal",
                "supplementary",
                when=lambda inputs: "supplementary" in inputs,
                **VECTOR,
            ),
            *(
                Field(f"joint.{name}", f"joint${name}", get=_has_axes(f"joint.{name}"), **_JOINT)
                for name in ("iterations", "converged", "explained", "quality", "contributions")
            ),
        ],
        cases=_mjca_cases,
        strategy=_burt_options(),
        corpus=15,
        packages=["ca"],
        align=geometry_axes(),
        known_differences=[
            KnownDifference(
                name="a category independent of the other variables",
                reason="Its adjusted cos2 is 0 / 0, at which mjca stops with an error. pyca "
                "leaves that cos2 missing.",
                evidence="Its counts in the Burt table are the expected ones. Every other field "
                "is compared with an mjca whose max() skips the gap.",
                case="independent-category",
                applies=lambda trial: (
                    not trial.r["runs"] and trial.result.columns.cos2.isna().any(axis=None)
                ),
                check=_has_an_independent_category,
                fields=["runs"],
            ),
            KnownDifference(
                name="a single axis",
                reason="mjca stops with an error where only one axis exists or is kept.",
                evidence="With its matrix functions taught to take a vector, mjca runs, and every "
                "other field is compared with that answer.",
                case="one-axis",
                applies=lambda trial: not trial.r["runs"],
                check=lambda trial: (
                    min(map(len, (trial.result.percent, trial.result.greenacre_percent))) <= 1
                ),
                fields=["runs"],
            ),
            KnownDifference(
                name="a joint analysis from tied axes",
                arbitrary=True,
                reason="If the last axis to be fitted starts tied with the next, rounding chooses "
                "between them, in mjca as in pyca, and the iteration goes on from that choice.",
                evidence="pyca's axes account for the share that it reports of the inertia "
                "between variables, recomputed from the dense Burt table.",
                case="tied-start",
                applies=_starts_tied,
                check=_fits_between_variables,
            ),
            KnownDifference(
                name="adjusted cos2 above 1",
                reason="The adjustment can give a category cos2 values that sum to more than 1. "
                "mjca keeps them, or puts 1 on the first axis if any single one is above 1. pyca "
                "scales them to sum to 1.",
                evidence="They equal the ratios from the dense Burt table, scaled where need be.",
                case="adjusted",
                applies=lambda trial: (
                    trial.inputs["method"] == "adjusted"
                    and (_adjusted_shares(trial).sum(axis=1) > 1 - 1e-12).any()
                ),
                check=_cos2_is_capped,
                fields=["columns.cos2"],
            ),
        ],
        python_name="pyca.mca",
        r_name="ca::mjca",
        arguments={
            "data": "obj",
            "nf": "nd",
            "method": "lambda",
            "passive": "subsetcat",
            "supplementary": "supcol",
        },
    ),
]
