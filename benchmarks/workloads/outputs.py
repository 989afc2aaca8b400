"""Plots, reports, tables, work on a fit, and ``rbridge check``."""

import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import pyca
from benchmarks.workload import Workload
from benchmarks.workloads.correspondence import answers, counts
from benchmarks.workloads.interfaces import folder
from benchmarks.workloads.partitions import blobs
from pyca.io.figures import figure_bytes, new_figure
from rbridge.strategies.networks import random_edges
from rbridge.strategies.ordinal import questionnaire
from rbridge.strategies.responses import simulate


def _test() -> Any:
    return simulate(20_000, 60, classes=8, fields=6).responses


FITS: dict[str, Callable[[], Any]] = {
    "CA of caith": lambda: pyca.corresp(pyca.datasets.load("caith")),
    "CA of 3,000 x 1,000": lambda: pyca.corresp(counts(3000, 1000)),
    "MCA of 100,000 x 20": lambda: pyca.mca(answers(100_000, 20, 5)),
    "bootstrap of 5,000 x 20": lambda: pyca.mca(answers(5000, 20, 5)).bootstrap(seed=1),
    "tree of 20,000 rows": lambda: pyca.hclust(blobs(20_000, 10), "ward.D2"),
    "kmeans of 20,000 x 10": lambda: pyca.kmeans(blobs(20_000, 10), 8, seed=1),
    "Mclust of 10,000 x 5": lambda: pyca.mclust(blobs(10_000, 5), seed=1),
    "polychoric matrix of 100 items": lambda: pyca.polychoric_matrix(
        questionnaire(2000, [5] * 100)
    ),
    "IRT of lsat6": lambda: pyca.irt(pyca.datasets.load("lsat6")),
    "IRT of 20,000 x 60": lambda: pyca.irt(_test()),
    "LRA of 20,000 x 60": lambda: pyca.lra(_test(), nrank=6),
    "biclustering of 20,000 x 60": lambda: pyca.biclustering(_test(), nfld=6, ncls=8),
    "BNM of 60 items": lambda: pyca.bnm(_test(), graph=random_edges(list(_test()), 60, 1, None)),
}


def _on_fit(action: str, fit: str, call: Callable[..., Any], **data: Callable[[], Any]) -> Workload:
    def inputs() -> dict[str, Any]:
        return {"result": FITS[fit]()} | {name: make() for name, make in data.items()}

    return Workload(name=f"{action}, {fit}", inputs=inputs, python=call)


def _every_plot(result: Any) -> None:
    for kind in result.plots:
        with suppress(pyca.InputError), new_figure(result, kind, {}) as figure:
            figure_bytes(figure, "png")


def _write(function: Callable[..., None], name: str, result: Any) -> None:
    function(result, folder() / name)


def _predict(result: Any, new: Any) -> Any:
    return result.predict(new)


def _project(result: Any, new: Any) -> Any:
    return result.project_rows(new).principal


def _check(*words: str) -> Workload:
    command = [sys.executable, "-c", "from rbridge.cli import main; main()", "check", *words]
    return Workload(
        name=" ".join(["rbridge check", *words]),
        inputs=dict,
        python=lambda: subprocess.run(command, check=True, capture_output=True, cwd=folder()),
    )


_report, _csv, _xlsx = (
    partial(_write, pyca.write_report, "report.html"),
    partial(_write, pyca.write_tables, "tables"),
    partial(_write, pyca.write_tables, "tables.xlsx"),
)

WORKLOADS = [
    *(_on_fit("every plot", fit, _every_plot) for fit in FITS),
    *(
        _on_fit(action, fit, call)
        for action, call in (
            ("write_report", _report),
            ("write_tables csv", _csv),
            ("write_tables xlsx", _xlsx),
        )
        for fit in ("CA of caith", "MCA of 100,000 x 20")
    ),
    _on_fit("write_report", "biclustering of 20,000 x 60", _report),
    _on_fit("project_rows", "CA of 3,000 x 1,000", _project, new=lambda: counts(3000, 1000)),
    _on_fit("project_rows", "MCA of 100,000 x 20", _project, new=lambda: answers(10**5, 20, 5)),
    _on_fit("predict", "kmeans of 20,000 x 10", _predict, new=lambda: blobs(20_000, 10)),
    _on_fit("predict", "IRT of 20,000 x 60", _predict, new=_test),
    _on_fit("predict", "biclustering of 20,000 x 60", _predict, new=_test),
    _check("corresp"),
    _check("--report", "parity.html"),
]
