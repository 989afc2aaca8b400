"""The network models, their structure searches and the infinite relational model."""

from collections.abc import Callable
from typing import Any

import pyca
from benchmarks.workload import Workload
from rbridge import Inputs, r_function
from rbridge.comparisons.exametrika import SHARED_R, formatted
from rbridge.comparisons.networks import NETWORKS_R
from rbridge.strategies.networks import easiest_first, random_edges
from rbridge.strategies.responses import simulate

FIELDS = 6

# One plain call each: the comparisons run exametrika twice.
R_CALLS = {
    "bnm": "BNM(data, adj_matrix = adjacency_of(graph, data$ItemLabel))",
    "ldlra": "LDLRA(data, ncls = ncls, adj_list = adjacencies_of(graph, data$ItemLabel, ncls))",
    "ldb": """LDB(data, ncls = ncls, conf = conf,
        adj_list = adjacencies_of(graph, sprintf("Field%02d", 1:max(conf)), ncls, TRUE))""",
    "binet": """BINET(data, ncls = ncls, nfld = max(conf), conf = conf,
        adj_list = adjacencies_of(graph, sprintf("Class%02d", 1:ncls), max(conf), TRUE))""",
    "bnm_ga": "BNM_GA(data)",
    "bnm_pbil": "BNM_PBIL(data)",
    "ldlra_pbil": "LDLRA_PBIL(data, ncls = ncls)",
    "biclustering_irm": "Biclustering_IRM(data, EM_limit = em_limit, ...)",
}


def _workload(model: str, size: str, inputs: Callable[[], Inputs], target: float) -> Workload:
    source = f"""{r_function("as_exametrika", SHARED_R)}
    {r_function("adjacencies_of", NETWORKS_R)}
    function(responses, response_type = NULL, key = NULL, graph, conf, ncls, em_limit = 20, ...) {{
      data <- as_exametrika(responses, response_type, key)
      exametrika::{R_CALLS[model]}$log_lik
    }}"""
    return Workload(
        name=f"{model}, {size}",
        inputs=inputs,
        comparison=model,
        python=formatted(getattr(pyca, model)),
        r={"exametrika": source},
        target=target,
    )


def _network(model: str, students: int, items: int, ncls: int = 0, target: float = 10) -> Workload:
    def inputs() -> Inputs:
        test = simulate(students, items, classes=8, fields=FIELDS)
        options: dict[str, Any] = {"ncls": ncls} if ncls else {}
        if model in ("bnm", "ldlra"):
            options["graph"] = random_edges(list(test.responses), items, 1, ncls or None)
        elif model in ("ldb", "binet"):
            nodes, loci = (FIELDS, ncls) if model == "ldb" else (ncls, FIELDS)
            options["graph"] = random_edges(range(1, nodes + 1), 16, 1, loci)
            options["conf"] = test.item_field.tolist()
        else:
            return {"responses": easiest_first(test.responses), **options}
        return {"responses": test.responses, **options}

    size = f"{students:,} x {items}" + (f", ncls={ncls}" if ncls else "")
    return _workload(model, size, inputs, target)


def _irm(
    students: int, items: int, kind: str, missing: float = 0, target: float = 10, **options: Any
) -> Workload:
    def inputs() -> Inputs:
        test = simulate(students, items, kind, classes=6, fields=FIELDS, missing=missing)
        return test.inputs(**options)

    size = f"{students:,} x {items}, {kind}" + (f", {missing:.0%} missing" if missing else "")
    return _workload("biclustering_irm", size, inputs, target)


WORKLOADS = [
    _network("bnm", 100, 12, target=2),
    _network("bnm", 20_000, 60),
    _network("ldlra", 200, 12, 3, target=2),
    _network("ldlra", 5000, 30, 5),
    _network("ldb", 500, 35, 5, target=2),
    _network("ldb", 5000, 60, 6),
    _network("binet", 500, 35, 8, target=2),
    _network("binet", 20_000, 60, 8),
    _network("bnm_ga", 500, 35),
    _network("bnm_pbil", 100, 12),
    _network("bnm_pbil", 3000, 20),
    _network("ldlra_pbil", 500, 15, 3),
    _irm(500, 35, "binary", em_limit=100),
    _irm(300, 21, "rated", target=2),
    _irm(3000, 30, "nominal"),
    _irm(2000, 15, "ordinal", 0.3, maxiter=5),
]
