"""A textbook chapter on clustering: four methods on iris, then Ranklustering of a test."""

import os
from typing import Any

import numpy as np
import pandas as pd

import pyca
from rbridge.comparisons import named
from rbridge.examples import Example, Row, r_answer
from rbridge.session import RSession, RUnavailable

RANKS: dict[str, Any] = {"nfld": 5, "ncls": 6, "method": "R"}
PRINTED_LOGLIK: dict[Any, str] = {"GTM": "-7273.063", "isotonic": "-6941.061"}
_SAMPLE_IN_R = "function() as.data.frame(exametrika::J35S515$U)"


def run(file: str | os.PathLike[str] | None = None, use_r: bool = True) -> Example:
    """The chapter. Its test, J35S515, comes from `file` or from R, or else is simulated."""
    iris = pyca.datasets.load("iris")
    x, species = iris.iloc[:, :4], iris["Species"]
    d = pyca.dist(x)
    tree, hard = pyca.hclust(d, method="ward.D2"), pyca.kmeans(d, 3, seed=20)
    fuzzy, mixture = pyca.cmeans(d, 3, m=2, seed=1667), pyca.mclust(x)
    r_hard, r_fuzzy = (r_answer(name, "iris-distances") for name in ("kmeans", "cmeans"))
    partitions = {
        "Ward": ("50 0 0 / 0 49 15 / 0 1 35", r_answer("cutree", "iris"), pyca.cutree(tree, 3)),
        "k-means": ("50 0 0 / 0 49 13 / 0 1 37", r_hard["cluster"], hard.cluster),
        "c-means": ("50 0 0 / 0 48 13 / 0 2 37", r_fuzzy["cluster"], fuzzy.cluster),
    }
    rows = [
        Row(f"{name} by species", printed, _by_species(r, species), _by_species(ours, species))
        for name, (printed, r, ours) in partitions.items()
    ]
    for row, printed in (
        (1, "0.9961596 0.002333843 0.001506518"),
        (6, "0.9753691 0.015285985 0.009344885"),
    ):
        shares = (table.iloc[row - 1] for table in (r_fuzzy["membership"], fuzzy.membership))
        rows += _rows(f"c-means membership of row {row} in cluster", printed, *shares)
    rows += _mixture_rows(mixture, r_answer("mclust", "iris"))

    answers, source, r_logliks = _test(file, use_r)
    fits = {name: pyca.biclustering(answers, **RANKS, estimation=name) for name in PRINTED_LOGLIK}
    note = "" if source != "simulated" else "simulated responses, not the chapter's"
    rows += [
        Row(f"Ranklustering loglik, {name}", printed, r_logliks.get(name), fits[name].loglik, note)
        for name, printed in PRINTED_LOGLIK.items()
    ]
    plots = {
        "Ward's dendrogram": tree.plot("dendrogram", k=3),
        "c-means memberships": fuzzy.plot("membership"),
        "Mixtures by BIC": mixture.plot("bic"),
        "The mixture's classification": mixture.plot("classification"),
        "A mixture for petal length": pyca.mclust(x.iloc[:, [2]]).plot("density"),
    }
    captions = {"Array": "Answers", "FRP": "Field profiles", "RMP": "Memberships of students 1-9"}
    for name, fit in fits.items():
        plots |= {f"{text}, {name} ({source})": fit.plot(kind) for kind, text in captions.items()}
    return Example(
        title="A clustering chapter",
        text="Ward's method, k-means, fuzzy c-means and Gaussian mixtures on iris; a partition is "
        "shown as clusters by species. The chapter gives k-means and c-means the distance matrix "
        "as data, and sets no seeds: 20 and 1667 give its results. Its Ranklustering is "
        "estimation='GTM'; exametrika 2.0.0 defaults to isotonic, so both are shown. "
        + (
            "Its data, J35S515, are not shipped, so these ranks are of simulated responses; give "
            "the file, or install exametrika, to reproduce its figures."
            if note
            else f"The responses are {source}."
        ),
        rows=rows,
        plots=plots,
        tables={
            f"Students 1-9, {name} ({source})": fit.students().head(9).round(3)
            for name, fit in fits.items()
        },
    )


def _test(file: Any, use_r: bool) -> tuple[pd.DataFrame, str, dict[str, float]]:
    """The answers, where they are from, and R's log-likelihoods if R has seen them."""
    if file is not None:
        return pyca.read_table(file), os.path.basename(file), {}
    comparison = named("biclustering")
    if use_r:
        try:
            with RSession() as r:
                r.require(comparison.packages)
                answers = r.call(_SAMPLE_IN_R).set_axis(pd.RangeIndex(1, 516))
                fits = {
                    name: r.call(comparison.r, responses=answers, **RANKS, estimation=name)
                    for name in PRINTED_LOGLIK
                }
            return answers, "J35S515", {name: fit["log_lik"] for name, fit in fits.items()}
        except RUnavailable:
            pass
    answers = comparison.named_cases()["GTM ranks"]["responses"]
    logliks = {
        name: r_answer("biclustering", f"{name} ranks")["log_lik"] for name in PRINTED_LOGLIK
    }
    return answers.set_axis(answers.index + 1), "simulated", logliks


def _by_species(clusters: Any, species: pd.Series) -> str:
    counts = pd.crosstab(np.asarray(clusters), species.to_numpy()).to_numpy()
    return " / ".join(" ".join(map(str, row)) for row in counts)


def _rows(quantity: str, printed: str, r: Any, ours: Any) -> list[Row]:
    values = zip(printed.split(), r, ours, strict=True)
    return [Row(f"{quantity} {number}", *row) for number, row in enumerate(values, 1)]


def _mixture_rows(fit: Any, r: Any) -> list[Row]:
    printed = {"G": "2", "loglik": "-215.726", "df": "26", "bic": "-561.7285", "icl": "-561.7289"}
    means = "5.0060022 3.4280049 1.4620007 0.2459998"
    return [
        Row("Mclust model", "VEV", r["modelName"], fit.model_name),
        *(
            Row(f"Mclust {name}", text, r[name], getattr(fit, name))
            for name, text in printed.items()
        ),
        *_rows("Mclust proportion", "0.3333319 0.6666681", r["pro"], fit.pro),
        *_rows("Mclust first mean, variable", means, r["mean"][:, 0], fit.mean.iloc[:, 0]),
        Row("Mclust first variance", "0.15065114", r["sigma"][0, 0], fit.sigma.iloc[0, 0]),
    ]
