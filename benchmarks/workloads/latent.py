"""Tables of answers, latent classes and ranks, and biclustering."""

from typing import Any

import pyca
from benchmarks.workload import Workload
from rbridge import r_function
from rbridge.comparisons.exametrika import SHARED_R, formatted
from rbridge.strategies.responses import simulate

R_NAMES = {"lca": "LCA", "lra": "LRA", "biclustering": "Biclustering", "grid_search": "GridSearch"}


def _in_r(call: str) -> dict[str, str]:
    """One plain call: the comparisons run exametrika twice."""
    return {
        "exametrika": f"""{r_function("as_exametrika", SHARED_R)}
        function(responses, response_type, key = NULL, ...) {{
          data <- as_exametrika(responses, response_type, key)
          {call}
        }}"""
    }


def _fit(
    model: str,
    students: int,
    items: int,
    response_type: str = "binary",
    *,
    missing: float = 0,
    target: float = 10,
    **options: Any,
) -> Workload:
    described = "".join(f", {name}={value}" for name, value in options.items())
    gaps = f", {missing:.0%} missing" if missing else ""
    call = f"exametrika::{R_NAMES[model]}(data, ..., maxiter = 1000)$log_lik"
    return Workload(
        name=f"{model}, {students:,} x {items}, {response_type}{gaps}{described}",
        inputs=lambda: simulate(
            students, items, response_type, classes=8, fields=6, missing=missing
        ).inputs(**options),
        comparison=model,
        python=formatted(getattr(pyca, model)),
        r=_in_r(call),
        target=target,
    )


def _long_table() -> dict[str, Any]:
    rows = simulate(5000, 40).responses.rename_axis("who").reset_index().melt("who")
    return {"data": rows, "student": "who", "item": "variable", "response": "value"}


WORKLOADS = [
    _fit("biclustering", 20_000, 60, nfld=6, ncls=8, target=20),
    _fit("biclustering", 500, 35, nfld=5, ncls=6, method="R", target=2),
    _fit(
        "biclustering",
        300,
        600,
        missing=0.3,
        nfld=6,
        ncls=5,
        method="R",
        estimation="GTM",
        target=2,
    ),
    _fit("biclustering", 5000, 40, "ordinal", missing=0.1, nfld=6, ncls=5, method="R"),
    _fit("biclustering", 5000, 40, "nominal", nfld=6, ncls=8),
    _fit("biclustering", 300, 21, "rated", nfld=3, ncls=5, target=2),
    _fit("lca", 20_000, 60, ncls=5),
    _fit("lca", 500, 15, ncls=5, target=2),
    _fit("lca", 5000, 40, "rated", ncls=5),
    _fit("lra", 20_000, 60, nrank=6),
    _fit("lra", 500, 15, nrank=6, method="GTM", target=2),
    _fit("grid_search", 500, 35, max_ncls=6, max_nfld=6),
    Workload(
        name="data_format, 20,000 x 60, ordinal, 10% missing",
        inputs=lambda: simulate(20_000, 60, "ordinal", missing=0.1).inputs(),
        python=formatted(lambda data: data),
        r=_in_r("data$categories"),
    ),
    Workload(
        name="long_data_format, 200,000 answers",
        inputs=_long_table,
        python=pyca.long_data_format,
        r={
            "exametrika": """function(data, student, item, response)
            exametrika::longdataFormat(data, Sid = student, Qid = item, Resp = response)$w"""
        },
    ),
]
