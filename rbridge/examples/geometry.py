"""The geometry of correspondence analysis, after Benzécri and Greenacre."""

import numpy as np
import pandas as pd

import pyca
from rbridge.examples import Example, Row, r_answer


def run() -> Example:
    """Profiles, distances, inertia and axes of the Caithness table."""
    table = pyca.datasets.load("caith").rename_axis(index="Eye colour", columns="Hair colour")
    fit = pyca.corresp(table, nf=None)
    r, r_geometry = r_answer("corresp", "caith"), r_answer("corresp_geometry", "caith")
    profiles, average = fit.row_profiles(), fit.columns.mass
    from_centre = ((profiles - average) ** 2 / average).sum(axis=1)
    r_profiles = r_geometry["row_profiles"]

    def largest(gaps: pd.DataFrame) -> float:
        return float(np.abs(gaps.to_numpy()).max())

    rows = [
        Row(
            "chi-square distance, blue to light",
            "0.1294",
            r_geometry["row_distances"].loc["blue", "light"],
            fit.row_distances().loc["blue", "light"],
        ),
        Row(
            "n x mean squared distance from the centre",
            "1240.039",
            r["n"] * r["rows"]["inertia"].sum(),
            fit.n * (fit.rows.mass @ from_centre),
        ),
        Row(
            "transition formula, largest error",
            "0.000000000",
            largest(r_profiles @ r["cscore"] - r["rscore"] * r["cor"]),
            largest(profiles @ fit.columns.standard - fit.rows.principal),
        ),
        Row(
            "table from all axes, largest error",
            "0.000000000",
            None,
            largest(fit.reconstruct() - table),
        ),
        Row(
            "contributions to axis 1, sum",
            "1.000000000",
            r["rows"]["contributions"].iloc[:, 0].sum(),
            fit.rows.contributions[1].sum(),
        ),
        Row(
            "cos2 of blue, sum",
            "1.000000000",
            r["rows"]["cos2"].loc["blue"].sum(),
            fit.rows.cos2.loc["blue"].sum(),
        ),
    ]

    three = table[["fair", "medium", "dark"]]
    independent = pyca.corresp(three).reconstruct(0)
    weak = independent + (three - independent) / 4
    held_out = pyca.corresp(table, supplementary_rows=["blue"])
    assert held_out.supplementary_rows is not None
    return Example(
        title="The geometry of correspondence analysis",
        text="A row divided by its total is a profile: a point with a mass, at the weighted mean "
        "of the corners of a simplex. Squared distances weight each column by 1 / its mass (the "
        "printed 1 / root of the mass is a misprint). Inertia is their weighted mean from the "
        "average profile. The SVD finds the axes that hold most of it. A supplementary point has a "
        "place and a cos2 on them, but no contribution.",
        rows=rows,
        plots={
            "Row profiles": fit.plot("profiles"),
            "Column profiles": fit.plot("profiles", show="columns"),
            "Three hair colours": pyca.corresp(three).plot("ternary"),
            "The same margins at low inertia": pyca.corresp(weak).plot("ternary"),
            "Rows at the weighted means of the columns": fit.plot("map", scaling="rows"),
            "Contributions to axis 1": fit.plot("contributions"),
            "Blue eyes as a supplementary row": held_out.plot("map"),
        },
        tables={
            "Row profiles and masses": profiles.assign(mass=fit.rows.mass).round(4),
            "Chi-square distances": fit.row_distances().round(4),
            "The table from one axis": fit.reconstruct(1).round(1),
            "The supplementary row": held_out.supplementary_rows.table().round(4),
        },
    )
