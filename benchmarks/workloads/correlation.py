"""Ordinal correlations, their simulation, the graphical lasso and Chatterjee's xi."""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.workload import Peer, Workload
from rbridge import Inputs
from rbridge.comparisons.correlation import PLAIN
from rbridge.strategies.ordinal import questionnaire, worded

LAVAAN = 'function(data) lavaan::lavCor(data, ordered = names(data), missing = "%s")'
GLASSO = """function(responses) exametrika::Glasso(exametrika::dataFormat(
  cbind(ID = seq_len(nrow(responses)), responses), response.type = "ordinal"
))"""


def _ordinalcorr(function: str, **inputs: Any) -> Any:
    import ordinalcorr

    data = [np.asarray(inputs[name]) for name in "xy"] if "x" in inputs else [inputs["data"]]
    return getattr(ordinalcorr, function)(*data)


def _close(fit: Any, theirs: Any) -> bool:
    return np.allclose(fit.rho if hasattr(fit, "rho") else fit.correlations, theirs, atol=1e-3)


def _peer(function: str) -> dict[str, Peer]:
    return {"ordinalcorr": Peer(call=partial(_ordinalcorr, function), agrees=_close)}


def _pair(rows: int, categories: list[int], **options: Any) -> Inputs:
    frame = questionnaire(rows, categories) - 1
    return {"x": frame["q1"], "y": frame["q2"], **options}


def _pairs(rows: int) -> list[Workload]:
    return [
        Workload(
            name=f"polychor, {rows:,} answers of 5 levels",
            inputs=lambda: _pair(rows, [5, 5]),
            comparison="polychor",
            r={"polycor": "function(x, y) polycor::polychor(x, y)"},
            peers=_peer("polychoric"),
        ),
        Workload(
            name=f"tetrachoric, {rows:,} answers",
            inputs=lambda: _pair(rows, [2, 2]),
            comparison="tetrachoric",
            r={"psych": "function(x, y) psych::tetrachoric(table(x, y))"},
            peers=_peer("tetrachoric"),
        ),
        Workload(
            name=f"polyserial by moments, {rows:,} answers",
            inputs=lambda: _pair(rows, [0, 5]),
            comparison="polyserial",
            r={"polycor": "function(x, y) polycor::polyserial(x, y)"},
        ),
        Workload(
            name=f"polyserial by likelihood, {rows:,} answers",
            inputs=lambda: _pair(rows, [0, 5], std_err=True),
            comparison="polyserial",
            r={"polycor": "function(x, y, std_err) polycor::polyserial(x, y, std.err = TRUE)"},
            peers=_peer("polyserial"),
        ),
        Workload(
            name=f"biserial, {rows:,} answers",
            inputs=lambda: _pair(rows, [0, 2]),
            comparison="biserial",
            r={"psych": "function(x, y) psych::biserial(x, y)"},
            peers=_peer("biserial"),
        ),
        Workload(
            name=f"chatterjee_xi, {rows:,} answers, 20 tie-breaks",
            inputs=lambda: _pair(rows, [5, 5], B=20, seed=1),
            comparison="chatterjee_xi",
            r={"exametrika": "function(x, y, B, seed) exametrika::xi_stable(x, y, B, seed)"},
        ),
    ]


def _matrix(rows: int, items: int, levels: int, missing: float = 0, **more: Any) -> Workload:
    gaps = f", {missing:.0%} missing" if missing else ""
    return Workload(
        name=f"polychoric_matrix, {rows:,} x {items}, {levels} levels{gaps}",
        inputs=lambda: {"data": questionnaire(rows, [levels] * items, missing=missing)},
        comparison="polychoric_matrix_lavaan",
        r={"lavaan": LAVAAN % ("pairwise" if missing else "listwise")},
        **more,
    )


def _mixed(rows: int, items: int) -> Inputs:
    frame = questionnaire(rows, [0, 5] * (items // 2))
    return {"data": frame.assign(**{name: worded(frame[name]) for name in frame.columns[1::2]})}


WORKLOADS = [
    *_pairs(500),
    *_pairs(200_000),
    Workload(
        name="polychor by joint likelihood, 3 x 3",
        inputs=lambda: {"x": PLAIN, "ML": True},
        comparison="polychor_ml",
        r={"polycor": "function(x, ML) polycor::polychor(x, ML = TRUE, std.err = TRUE)"},
    ),
    Workload(
        name="bivariate_normal_cells, 7 x 7",
        inputs=lambda: {
            **dict.fromkeys(("row_cuts", "col_cuts"), np.linspace(-2, 2, 6)),
            "rho": 0.8,
        },
        comparison="bivariate_normal_cells",
    ),
    _matrix(300, 5, 5, peers=_peer("hetcor")),
    _matrix(5000, 50, 5, target=50, peers=_peer("hetcor")),
    _matrix(5000, 30, 7, 0.1),
    _matrix(500, 100, 2),
    _matrix(200_000, 10, 5),
    Workload(name="hetcor, 200 x 4", inputs=lambda: _mixed(200, 4), comparison="hetcor"),
    Workload(
        name="hetcor, 5,000 x 20", inputs=lambda: _mixed(5000, 20), comparison="hetcor", target=10
    ),
    Workload(
        name="simulate_polychoric, 2 cells of 100 replications",
        inputs=lambda: {"rho": 0.5, "categories": [3, 5], "n": 400, "seed": 1},
        comparison="simulate_polychoric",
        target=10,
    ),
    *(
        Workload(
            name=f"glasso, {rows:,} x {items}",
            inputs=partial(lambda n, p: {"responses": questionnaire(n, [4] * p)}, rows, items),
            comparison="glasso",
            r={"exametrika": GLASSO},
            target=10,
        )
        for rows, items in ((300, 5), (4000, 15))
    ),
    Workload(
        name="chatterjee_matrix, 1,000 x 5, 1,000 tie-breaks",
        inputs=lambda: {"responses": questionnaire(1000, [4] * 5), "seed": 1},
        comparison="chatterjee_matrix",
        target=10,
    ),
]
