"""Simple correspondence analysis, against MASS, ca and FactoMineR."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import pyca
from rbridge import Axes, Comparison, Field, Inputs, KnownDifference, Trial, r_function
from rbridge.strategies.tables import contingency_tables, surveys

VALUE: dict[str, Any] = {
    "atol": 1e-12,
    "why": "Singular values are at most 1, and well conditioned.",
}
VECTOR: dict[str, Any] = {"atol": 1e-9, "why": "Rounding error, divided by the gap between axes."}
SUM: dict[str, Any] = {"atol": 1e-12, "rtol": 1e-12, "why": "Sums taken in another order."}

CLOUDS = ("rows", "columns", "supplementary_rows", "supplementary_columns")


def geometry_fields(clouds: Sequence[str]) -> list[Field]:
    """The fields of a `pyca.Correspondence` with these clouds."""
    fields = [
        Field("singular_values", **VALUE),
        Field("eigenvalues", **VALUE),
        Field("percent", **VECTOR),
        Field("total_inertia", **SUM),
    ]
    for cloud in clouds:
        rules = {"principal": VECTOR, "standard": VECTOR, "cos2": VECTOR, "distance": SUM}
        if not cloud.startswith("supplementary"):
            rules |= {"contributions": VECTOR, "mass": SUM, "inertia": SUM}
        fields += [
            Field(f"{cloud}.{name}", f"{cloud}${name}", **rule) for name, rule in rules.items()
        ]
    return fields


def geometry_axes(coordinates: Sequence[str] = (), totals: Sequence[str] = ()) -> Axes:
    """The alignment of a `pyca.Correspondence`, and of any further fields that turn with it."""
    return Axes(
        [f"{cloud}.{name}" for cloud in CLOUDS for name in ("standard", "principal")]
        + [*coordinates],
        "singular_values",
        squares={
            f"{cloud}.{name}": f"{cloud}.standard"
            for cloud in CLOUDS
            for name in ("cos2", "contributions")
        },
        totals=totals,
        per_axis=["eigenvalues", "percent"],
    )


_TEST = [
    Field("n", **SUM),
    Field("chi_square", atol=1e-9, rtol=1e-9, why="Observed minus expected counts cancel."),
    Field("df"),
    Field("p_value", atol=1e-9, why="Follows the statistic."),
]
_MASS_NAMES = {"singular_values": "cor", "rows.standard": "rscore", "columns.standard": "cscore"}
_AXES = Field("axes", get=lambda fit: len(fit.singular_values))


def _corresp(x: pd.DataFrame, sparse: bool = False, **options: Any) -> pyca.SimpleCorrespondence:
    return pyca.corresp(x.astype(pd.SparseDtype(float, 0)) if sparse else x, **options)


def _geometry(x: pd.DataFrame, nf: int) -> dict[str, pd.DataFrame]:
    fit = pyca.corresp(x, nf=nf)
    names = ("row_profiles", "column_profiles", "row_distances", "column_distances")
    return {name: getattr(fit, name)() for name in names} | {"reconstruction": fit.reconstruct()}


def _table(inputs: Inputs) -> Any:
    x = inputs["x"]
    if "rows" not in inputs:
        return x.to_numpy(float)
    counts = x[inputs["counts"]] if inputs.get("counts") else pd.Series(1, x.index)
    cells = counts.groupby([x[inputs["rows"]], x[inputs["columns"]]], observed=True).sum()
    return cells.unstack(fill_value=0).to_numpy(float)


def _keeps_the_rank(trial: Trial) -> bool:
    table = _table(trial.inputs)
    rank = np.linalg.matrix_rank(table / np.sqrt(np.outer(table.sum(1), table.sum(0))), 6e-14)
    return bool(len(trial.result.singular_values) == rank - 1)


def _noise_axes(case: str) -> KnownDifference:
    return KnownDifference(
        name="axes of rounding error",
        reason="MASS returns as many axes as were asked for, even beyond the rank of the table, "
        "where the scores are arbitrary. pyca stops at the rank.",
        evidence="The number of axes is the table's matrix rank less one; all else is compared.",
        case=case,
        applies=lambda trial: len(trial.result.singular_values) < trial.r["axes"],
        check=_keeps_the_rank,
        fields=["axes"],
    )


def _subset_distances_are_chi_square(trial: Trial) -> bool:
    fit, x = trial.result, trial.inputs["x"]
    x = x.drop(columns=trial.inputs.get("supplementary_columns") or [])
    sides = [(fit.supplementary_rows, x, fit.columns.mass)]
    x = trial.inputs["x"].drop(index=trial.inputs.get("supplementary_rows") or [])
    for points, table, centre in [*sides, (fit.supplementary_columns, x.T, fit.rows.mass)]:
        if points is not None:
            profiles = table.div(table.sum(axis=1), axis=0).loc[points.distance.index, centre.index]
            squared = ((profiles - centre) ** 2 / centre).sum(axis=1)
            shown = points.cos2.fillna(0).mul(squared, axis=0)
            if not (
                np.allclose(points.distance**2, squared) and np.allclose(shown, points.principal**2)
            ):
                return False
    return True


def _agrees_without_empty_points(trial: Trial) -> bool:
    inputs = dict(trial.inputs)
    rows, columns = (inputs.pop(name, None) or [] for name in CLOUDS[2:])
    active = inputs.pop("x").drop(index=rows, columns=columns)
    ours = _corresp(active, **inputs, drop_empty=True).singular_values
    theirs = np.atleast_1d(trial.r["singular_values"])[: trial.inputs["nf"]]
    return len(ours) == len(theirs) and np.allclose(ours, theirs, rtol=0, atol=1e-12)


def _frame(cells: Any) -> pd.DataFrame:
    frame = pd.DataFrame(cells, dtype=float)
    return frame.rename(index=lambda at: f"r{at + 1}", columns=lambda at: f"c{at + 1}")


def _cases() -> dict[str, Inputs]:
    caith, smoke = pyca.datasets.load("caith"), pyca.datasets.load("smoke")
    tables = {
        "tied-axes": [[6, 1, 1], [1, 6, 1], [1, 1, 6]],
        "independent": [[2, 3, 5, 7], [4, 6, 10, 14], [6, 9, 15, 21]],
        "blocks": [[5, 1, 0, 0], [2, 7, 0, 0], [0, 0, 3, 1], [0, 0, 1, 4]],
        "empty-row": [[10, 5, 2], [0, 0, 0], [1, 6, 9]],
        "missing": [[10, 5, 2], [3, np.nan, 4], [1, 6, 9]],
        "negative": [[10, 5, 2], [3, -1, 4], [1, 6, 9]],
        "one-row": [[10, 5, 2]],
    }
    return {
        "caith": {"x": caith, "nf": 3},
        "caith-sparse": {"x": caith, "nf": 2, "sparse": True},
        "smoke": {"x": smoke, "nf": 1},
        **{name: {"x": _frame(cells)} for name, cells in tables.items()},
    }


@st.composite
def _large_tables(draw: st.DrawFn) -> Inputs:
    """Tables that take the truncated solver: noise, a gradient, blocks, and low rank."""
    random = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    rows, columns = draw(st.integers(100, 115)), draw(st.integers(100, 115))
    down, across = random.random((rows, 1)), random.random(columns)
    groups = draw(st.integers(2, 7))
    same_group = (groups * down).astype(int) == (groups * across).astype(int)
    counts = draw(
        st.sampled_from(
            [
                random.poisson(0.5, (rows, columns)),
                random.poisson(5 * np.exp(-20 * (down - across) ** 2)),
                (1 + random.poisson(2, (rows, columns))) * same_group,
                random.integers(1, 3, (rows, groups - 1))
                @ random.integers(1, 3, (groups - 1, columns)),
            ]
        )
    )
    return {
        "x": _frame(counts).astype(int),
        "nf": draw(st.integers(1, 5)),
        "sparse": draw(st.booleans()),
    }


def _large_cases() -> dict[str, Inputs]:
    down, across = np.ogrid[:104, :100]
    blocks = _frame((1 + (down * across) % 7) * (down % 4 == across % 4)).astype(int)
    low_rank = _frame(1 + (down % 2) * (across % 3)).astype(int)
    return {"blocks-sparse": {"x": blocks, "nf": 3, "sparse": True}, "low-rank": {"x": low_rank}}


@st.composite
def _long_frames(draw: st.DrawFn) -> Inputs:
    frame = draw(surveys())[["q1", "q2"]]
    counts = draw(st.lists(st.integers(1, 50), min_size=len(frame), max_size=len(frame)))
    options = {"rows": "q1", "columns": "q2", "counts": draw(st.sampled_from([None, "n"]))}
    return {"x": frame.assign(n=counts), "nf": draw(st.integers(1, 4)), **options}


def _long_cases() -> dict[str, Inputs]:
    caith = pyca.datasets.load("caith").rename_axis(columns="hair").stack().reset_index(name="n")
    caith = caith.astype({"eye": "category", "hair": "category"})
    crossed = pd.DataFrame({"a": list("xxyy"), "b": list("uvuv")})
    return {
        "caith": {"x": caith, "rows": "eye", "columns": "hair", "counts": "n"},
        "two-factors": {"x": pyca.datasets.load("farms"), "rows": "Mois", "columns": "Manag"},
        "independent": {"x": crossed, "rows": "a", "columns": "b"},
    }


@st.composite
def _partial_tables(draw: st.DrawFn) -> Inputs:
    x = draw(contingency_tables(["small", "sparse", "thin", "deficient", "tied"], min_size=4))
    inputs = {"x": x, "nf": draw(st.integers(1, 4)), "sparse": draw(st.booleans())}
    for side, labels in ("rows", x.index), ("columns", x.columns):
        shuffled = draw(st.permutations(list(labels)))
        extra = draw(st.integers(0, len(labels) // 2 - 1))
        subset = draw(st.none() | st.integers(2, len(labels) - extra))
        inputs[f"supplementary_{side}"] = shuffled[:extra] or None
        inputs[f"subset_{side}"] = shuffled[-subset:] if subset else None
    return inputs


def _partial_cases() -> dict[str, Inputs]:
    smoke = {"x": pyca.datasets.load("smoke"), "nf": 2}
    smokers = {"subset_columns": ["light", "medium", "heavy"]}
    return {
        "supplementary": {**smoke, "supplementary_rows": ["SC"], "supplementary_columns": ["none"]},
        "subset": {**smoke, **smokers},
        "both": {**smoke, **smokers, "supplementary_rows": ["SC"]},
        "empty-outside": {**smoke, **smokers, "x": smoke["x"].assign(none=0)},
    }


_SHARED: dict[str, Any] = {
    "align": geometry_axes(),
    "noisy": ["x"],
    "python_name": "pyca.corresp",
}
_MASS: dict[str, Any] = {
    **_SHARED,
    "fields": [
        *(replace(f, r=_MASS_NAMES.get(f.name, f.r)) for f in geometry_fields(CLOUDS[:2])),
        *_TEST,
        _AXES,
    ],
    "packages": ["MASS", "ca"],
    "r_name": "MASS::corresp",
}

COMPARISONS = [
    Comparison(
        name="corresp",
        python=_corresp,
        r=r_function("corresp_table", __file__),
        cases=_cases,
        strategy=st.fixed_dictionaries(
            {
                "x": contingency_tables(),
                "nf": st.none() | st.integers(1, 4),
                "sparse": st.booleans(),
            }
        ),
        corpus=30,
        known_differences=[
            _noise_axes("independent"),
            KnownDifference(
                name="negative cells",
                reason="MASS analyses a table with negative cells, with a warning. pyca refuses.",
                evidence="The input has a negative cell, so its rows are not profiles.",
                case="negative",
                applies=lambda trial: "negative" in (trial.python_error or ""),
                check=lambda trial: (_table(trial.inputs) < 0).any(),
            ),
            KnownDifference(
                name="a single row or column",
                reason="MASS returns an axis of rounding error. pyca refuses the table.",
                evidence="The input has one row or one column, and so no inertia.",
                case="one-row",
                applies=lambda trial: "only one" in (trial.python_error or ""),
                check=lambda trial: 1 in trial.inputs["x"].shape,
            ),
        ],
        **_MASS,
    ),
    Comparison(
        name="corresp_truncated",
        python=_corresp,
        r=r_function("corresp_table", __file__),
        cases=_large_cases,
        strategy=_large_tables(),
        corpus=1,
        known_differences=[_noise_axes("low-rank")],
        **_MASS,
    ),
    Comparison(
        name="corresp_long",
        python=pyca.corresp,
        r=r_function("corresp_long", __file__),
        cases=_long_cases,
        strategy=_long_frames(),
        corpus=8,
        known_differences=[_noise_axes("independent")],
        **_MASS,
    ),
    Comparison(
        name="corresp_subset",
        python=_corresp,
        r=r_function("ca_subset", __file__),
        fields=[*geometry_fields(CLOUDS), *_TEST],
        cases=_partial_cases,
        strategy=_partial_tables(),
        corpus=15,
        packages=["ca"],
        known_differences=[
            KnownDifference(
                name="supplementary distances in a subset",
                reason="ca places a supplementary point by its profile in the whole table, but "
                "measures its distance by its profile within the subset. pyca uses the first "
                "for both.",
                evidence="The distance and cos2 equal the chi-square formula on the whole profile.",
                case="both",
                applies=lambda t: t.inputs.get("subset_rows") or t.inputs.get("subset_columns"),
                check=_subset_distances_are_chi_square,
                fields=[f"{cloud}.{name}" for cloud in CLOUDS[2:] for name in ("distance", "cos2")],
            ),
            KnownDifference(
                name="an empty point outside the subset",
                reason="ca accepts an empty row or column that a subset leaves out, although the "
                "table then has no chi-square test. pyca asks for drop_empty=True, as always.",
                evidence="With that option, the singular values are ca's.",
                case="empty-outside",
                applies=lambda trial: "drop_empty" in (trial.python_error or ""),
                check=_agrees_without_empty_points,
            ),
        ],
        r_name="ca::ca",
        arguments={
            "nf": "nd",
            "supplementary_rows": "suprow",
            "supplementary_columns": "supcol",
            "subset_rows": "subsetrow",
            "subset_columns": "subsetcol",
        },
        **_SHARED,
    ),
    Comparison(
        name="corresp_geometry",
        python=_geometry,
        r=r_function("corresp_geometry", __file__),
        fields=[
            Field("row_profiles", **SUM),
            Field("column_profiles", **SUM),
            Field("row_distances", **VECTOR),
            Field("column_distances", **VECTOR),
            Field("reconstruction", **VECTOR, scaled=True),
        ],
        cases=lambda: {"caith": {"x": pyca.datasets.load("caith"), "nf": 1}},
        strategy=st.fixed_dictionaries(
            {
                "x": contingency_tables(["small", "sparse", "deficient", "fractional"], min_size=3),
                "nf": st.integers(1, 4),
            }
        ),
        corpus=8,
        packages=["FactoMineR"],
        noisy=["x"],
        python_name="pyca.SimpleCorrespondence.reconstruct",
        r_name="FactoMineR::reconst",
        arguments={"nf": "ncp"},
    ),
]
