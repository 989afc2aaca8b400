"""Eye and hair colour in Caithness: a simple correspondence analysis."""

import pyca
from rbridge.examples import Example, Row, r_answer


def run() -> Example:
    """``corresp(caith, nf = 3)``."""
    table = pyca.datasets.load("caith").rename_axis(index="Eye colour", columns="Hair colour")
    fit, r = pyca.corresp(table, nf=3), r_answer("corresp", "caith")
    printed = zip(("0.446368", "0.173455", "0.029317"), ("86.56", "13.07", "0.37"), strict=True)
    rows = []
    for axis, (correlation, share) in enumerate(printed, 1):
        rows += [
            Row(f"correlation {axis}", correlation, r["cor"][axis - 1], fit.singular_values[axis]),
            Row(f"share of axis {axis}, %", share, r["percent"][axis - 1], fit.percent[axis]),
        ]
    blue = abs(r["rscore"].loc["blue"].iloc[0]), abs(fit.rows.standard.loc["blue", 1])
    rows += [
        Row("n", "5387", r["n"], fit.n),
        Row("chi-square", "1240.039", r["chi_square"], fit.chi_square),
        Row(
            "n x total inertia", "1240.039", r["n"] * r["total_inertia"], fit.n * fit.total_inertia
        ),
        Row("blue on axis 1, standard, up to sign", "0.8968", *blue),
    ]
    return Example(
        title="Eye and hair colour",
        text="Fisher's table of 5,387 people in Caithness. The first axis runs from fair to dark "
        "in both eyes and hair, and the second sets the medium shades against the extremes.",
        rows=rows,
        plots={"Rows and columns": fit.plot("map"), "Shares of inertia": fit.plot("scree")},
        tables={"Counts": table},
    )
