"""Age and attitudes: an MCA with bootstrap ellipses."""

import warnings
from typing import Any

import numpy as np

import pyca
from rbridge.examples import Example, Row, r_answer

TEXT = """\
Twenty-nine respondents of the Insurance Compass survey (RADAR, Moscow, 2008) gave their age \
and their views on risk, living for today and adventure. Axis 1 sets the young and daring \
against the old and careful, and axis 2 picks out the middle-aged who partly agree. The paper \
names no bootstrap variant, so the mean area of the categories' ellipses is given for three. \
Its two least certain categories, and its three separate clouds of respondents, appear when the \
axes are taken as known. Allowing for their uncertainty, the clouds overlap. The signs of the \
axes are the paper's."""

EIGENVALUES = ("0.7582", "0.5288", "0.2683", "0.1839", "0.1428", "0.0629", "0.0337", "0.0215")
POLES = {
    (1, "age:1"): ("-1.24", "0.69"),
    (1, "age:3"): ("1.17", "0.62"),
    (1, "risk:1"): ("1.06", "0.69"),
    (1, "risk:2"): ("-1.18", "0.53"),
    (1, "today:2"): ("-0.98", "0.43"),
    (1, "adventure:1"): ("1.11", "0.76"),
    (1, "adventure:2"): ("-1.15", "0.42"),
    (2, "age:2"): ("-1.16", "0.82"),
    (2, "risk:3"): ("-0.96", "0.49"),
    (2, "adventure:3"): ("-0.97", "0.57"),
}
MISPRINT = "misprint: the paper inverts the factor Q / (Q - 1)"


def run() -> Example:
    """Fit, bootstrap and cluster the survey."""
    data = pyca.datasets.load("survey29")
    every_axis, fit = pyca.mca(data, nf=None), pyca.mca(data).flip(1).flip(2)
    with warnings.catch_warnings(action="ignore", category=pyca.PycaWarning):
        boots = {
            method: fit.bootstrap(1000, method=method, seed=1)
            for method in ("partial", "procrustes", "signs")
        }
    boot, r = boots["signs"], r_answer("mca", "survey29")
    rows = [*_inertia_rows(every_axis, r), *_category_rows(fit, r)]
    for method, run in boots.items():
        areas, r_areas = run.ellipses(shape="normal")["area"], _r_areas(method)
        largest = [", ".join(sorted(areas.index[np.argsort(a)[-2:]])) for a in (r_areas, areas)]
        note = "this variant adds the uncertainty of the axes" if method == "signs" else ""
        rows += [
            Row(f"largest ellipses, {method}", "today:1, today:3", largest[0], largest[1], note),
            Row(f"mean ellipse area, {method}", "", r_areas.mean(), areas.mean(), "not printed"),
        ]
    return Example(
        title="Age and attitudes",
        text=TEXT,
        rows=rows,
        tables={
            "Eigenvalues": boot.tables()["axes"],
            "Axis 1": fit.poles(1),
            "Axis 2": fit.poles(2),
        },
        plots={
            "The categories, with ellipses from refits": boot.plot(),
            "The same from the partial bootstrap, which is too sure": boots["partial"].plot(),
            "The respondents, with ellipses from refits": boot.plot("rows"),
            "The respondents from the partial bootstrap": boots["partial"].plot("rows"),
            "The three types": fit.typology(3).plot("description"),
        },
    )


def _inertia_rows(fit: Any, r: Any) -> list[Row]:
    values = np.asarray(r["eigenvalues"])
    sides = [(4 / 3 * (x[:3] - 1 / 4)) ** 2 for x in (values, fit.eigenvalues.to_numpy())]
    rows = [
        Row(f"eigenvalue {axis}", printed, values[axis - 1], fit.eigenvalues[axis])
        for axis, printed in enumerate(EIGENVALUES, 1)
    ]
    for at, (raw, corrected) in enumerate([("38", "77"), ("26", "23")]):
        r_corrected = 100 * sides[0][at] / sides[0].sum()
        rows += [
            Row(
                f"percent, axis {at + 1}", raw, 100 * values[at] / values.sum(), fit.percent[at + 1]
            ),
            Row(
                f"Benzécri's percent, axis {at + 1}",
                corrected,
                r_corrected,
                fit.benzecri_percent[at + 1],
            ),
        ]
    return rows + [
        Row(f"Benzécri's inertia {at + 1}", printed, sides[0][at], sides[1][at], MISPRINT)
        for at, printed in enumerate(("0.145", "0.043", "0.0001"))
    ]


def _category_rows(fit: Any, r: Any) -> list[Row]:
    rows, labels = [], fit.columns.principal.index
    principal, cos2 = (np.asarray(r["columns"][name])[:, :2] for name in ("principal", "cos2"))
    principal = principal * np.sign((principal * fit.columns.principal.to_numpy()).sum(axis=0))
    for (axis, label), printed in POLES.items():
        at, ours = (labels.get_loc(label), axis - 1), fit.poles(axis).loc[label]
        rows += [
            Row(f"{label} on axis {axis}", printed[0], principal[at], ours["principal"]),
            Row(f"{label} cos2 on axis {axis}", printed[1], cos2[at], ours["cos2"]),
        ]
    return rows


def _r_areas(method: str) -> Any:
    xx, xy, yy = r_answer("bootstrap", f"survey-{method}")["columns"]["normal"].T[2:5]
    return np.pi * np.sqrt(xx * yy - xy**2)
