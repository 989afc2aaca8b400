"""Distances, trees and cuts."""

from functools import partial
from typing import Any

import numpy as np

import pyca
from benchmarks.workload import Peer, Workload
from rbridge.strategies.observations import simulate

SCIPY_NAMES = {"ward.D2": "ward", "mcquitty": "weighted", "manhattan": "cityblock"}


def _fastcluster(function: str, d: Any, method: str) -> Any:
    import fastcluster

    return getattr(fastcluster, function)(d, SCIPY_NAMES.get(method, method))


def _pdist(x: Any, method: str) -> Any:
    from scipy.spatial.distance import pdist

    return pdist(x, SCIPY_NAMES.get(method, method))


def _same_heights(tree: Any, linkage: Any) -> bool:
    return np.allclose(tree.height, linkage[:, 2], rtol=1e-9, atol=0)


def _tree(kind: str, rows: int, columns: int, method: str, target: float = 6) -> Workload:
    comparable = kind == "continuous" and method != "centroid"  # peers break ties otherwise
    agrees, vector = _same_heights if comparable else None, comparable and method == "ward.D2"
    function = "linkage_vector" if vector else "linkage"
    return Workload(
        name=f"hclust {method}, {rows:,} x {columns}, {kind}",
        inputs=lambda: {"d": simulate(kind, rows, columns), "method": method},
        comparison="hclust",
        python=pyca.hclust,
        target=target,
        peers={
            f"fastcluster {function}": Peer(
                call=partial(_fastcluster, function), agrees=agrees, target=2 if vector else 1
            )
        },
    )


def _distances(rows: int, columns: int, method: str) -> Workload:
    return Workload(
        name=f"dist {method}, {rows:,} x {columns}",
        inputs=lambda: {"x": simulate("continuous", rows, columns), "method": method},
        comparison="dist",
        r={"stats::dist": "function(x, method) dist(x, method)"},
        peers={"scipy": Peer(call=_pdist, agrees=np.allclose)},
    )


def _cut_and_cophenetic(d: Any) -> Any:
    tree = pyca.hclust(d)
    return pyca.cutree(tree, range(2, 21)), pyca.cophenetic(tree)


WORKLOADS = [
    _tree("continuous", 10_000, 10, "ward.D2"),
    _tree("likert", 10_000, 10, "ward.D2"),
    *(_tree("continuous", 10_000, 10, m) for m in ("complete", "average", "single", "centroid")),
    _tree("binary", 3000, 200, "average"),
    _tree("rounded", 150, 4, "ward.D2", target=2),
    _distances(1500, 200, "euclidean"),
    _distances(1500, 20, "canberra"),
    Workload(
        name="hclust, 19 cuts and cophenetic, 3,000 x 5",
        inputs=lambda: {"d": simulate("continuous", 3000, 5)},
        python=_cut_and_cophenetic,
        r={"stats": "function(d) {t <- hclust(dist(d)); cutree(t, 2:20); length(cophenetic(t))}"},
    ),
    Workload(
        name="hclust ward.D2, 200,000 x 10, continuous",
        inputs=lambda: {"d": simulate("continuous", 200_000, 10), "method": "ward.D2"},
        python=pyca.hclust,
        scale=True,
    ),
]
