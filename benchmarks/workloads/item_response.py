"""Item response models, classical test theory, and polytomous or SOM ranks."""

from collections.abc import Callable
from typing import Any

import pyca
from benchmarks.workload import Workload
from rbridge import r_function
from rbridge.comparisons.exametrika import SHARED_R, formatted
from rbridge.strategies.responses import simulate

R_NAMES = {
    "irt": "IRT",
    "grm": "GRM",
    "lra": "LRA",
    "ctt": "CTT",
    "test_statistics": "TestStatistics",
    "item_statistics": "ItemStatistics",
    "student_analysis": "StudentAnalysis",
    "inter_item_analysis": "InterItemAnalysis",
    "dimensionality": "Dimensionality",
}


def _job(
    function: str,
    students: int,
    items: int,
    response_type: str = "binary",
    *,
    comparison: str | None = None,
    missing: float = 0,
    target: float = 10,
    python: Callable[..., Any] | None = None,
    r_call: str | None = None,
    **options: Any,
) -> Workload:
    """One plain call on each side, from a table; the comparisons run exametrika twice."""
    described = "".join(f", {name}={value}" for name, value in options.items())
    gaps = f", {missing:.0%} missing" if missing else ""
    in_r = f"""{r_function("as_exametrika", SHARED_R)}
    function(responses, response_type, key = NULL, ...) {{
      data <- as_exametrika(responses, response_type, key)
      length({r_call or f"exametrika::{R_NAMES[function]}(data, ...)"})
    }}"""
    return Workload(
        name=f"{function}, {students:,} x {items}, {response_type}{gaps}{described}",
        inputs=lambda: simulate(
            students, items, response_type, classes=8, fields=6, missing=missing
        ).inputs(**options),
        comparison=comparison or function,
        python=formatted(python or getattr(pyca, function)),
        r={"exametrika": in_r},
        target=target,
    )


WORKLOADS = [
    _job("irt", 20_000, 60, model=2),
    _job("irt", 500, 15, model=2, target=2),
    _job("irt", 2000, 200, missing=0.3, model=3),
    _job("irt", 2000, 30, model=4),
    _job("grm", 1000, 5, "ordinal"),
    _job("grm", 300, 20, "ordinal", missing=0.1),
    _job("lra", 4000, 15, "ordinal", comparison="lra_polytomous", missing=0.3, nrank=4),
    _job("lra", 300, 21, "rated", comparison="lra_polytomous", nrank=5),
    _job("lra", 500, 15, comparison="lra_som", nrank=6, method="SOM"),
    _job(
        "distractor_analysis",
        2000,
        30,
        "rated",
        comparison="lra_polytomous",
        python=lambda data, nrank: pyca.distractor_analysis(pyca.lra(data, nrank=nrank)),
        r_call="exametrika::DistractorAnalysis(exametrika::LRA(data, ...))",
        nrank=5,
    ),
    _job("ctt", 400, 20),
    _job("ctt", 20_000, 12, missing=0.3),
    _job("inter_item_analysis", 2000, 20),
    _job("inter_item_analysis", 2000, 10, "ordinal"),
    _job("dimensionality", 2000, 20),
    *(
        _job(function, *size, target=2)
        for function in ("test_statistics", "item_statistics", "student_analysis")
        for size in ((500, 15), (20_000, 60))
    ),
    _job("item_statistics", 5000, 40, "ordinal", missing=0.1, target=2),
]
