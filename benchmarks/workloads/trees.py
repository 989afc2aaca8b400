"""Distances, trees and cuts."""

from functools import cache, partial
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


@cache
def _fitted(rows: int) -> pyca.ClusterTree:
    return pyca.hclust(simulate("continuous", rows, 5))


def _scipy(function: str, rows: int, **options: Any) -> Any:
    from scipy.cluster import hierarchy

    return getattr(hierarchy, function)(_linkage(rows), **options)


@cache
def _linkage(rows: int) -> Any:
    return _fitted(rows).to_scipy()


def _tree_inputs(rows: int) -> dict[str, Any]:
    tree = _fitted(rows)
    return {"merge": tree.merge, "height": tree.height, "order": tree.order + 1}


def _on_tree(rows: int) -> list[Workload]:
    in_r = "function(...) {tree <- structure(list(...), class = 'hclust'); %s}"
    cut = Peer(
        call=lambda **_: _scipy("fcluster", rows, t=8, criterion="maxclust"),
        agrees=lambda ours, theirs: pyca.adjusted_rand_index(ours, theirs) == 1,
    )
    return [
        Workload(
            name=f"cutree, {rows:,} rows",
            inputs=partial(_tree_inputs, rows),
            python=lambda **_: pyca.cutree(_fitted(rows), 8),
            r={"stats": in_r % "cutree(tree, 8)"},
            peers={"scipy": cut},
        ),
        Workload(
            name=f"cophenetic, {rows:,} rows",
            inputs=partial(_tree_inputs, rows),
            python=lambda **_: pyca.cophenetic(_fitted(rows)),
            r={"stats": in_r % "cophenetic(tree)"},
            peers={"scipy": Peer(call=lambda **_: _scipy("cophenet", rows), agrees=np.allclose)},
        ),
    ]


def _as_dist(rows: int) -> Workload:
    return Workload(
        name=f"as_dist, {rows:,} x {rows:,}",
        inputs=lambda: {"m": np.array(pyca.dist(simulate("continuous", rows, 5)).to_frame())},
        python=pyca.as_dist,
        r={"stats": "function(m) as.dist(m)"},
    )


WORKLOADS = [
    _tree("continuous", 10_000, 10, "ward.D2"),
    _tree("likert", 10_000, 10, "ward.D2"),
    *(_tree("continuous", 10_000, 10, m) for m in ("complete", "average", "single", "centroid")),
    _tree("binary", 3000, 200, "average"),
    _tree("rounded", 150, 4, "ward.D2", target=2),
    _distances(1500, 200, "euclidean"),
    _distances(1500, 20, "canberra"),
    _distances(4000, 10, "manhattan"),
    _distances(150, 4, "euclidean"),
    _as_dist(50),
    _as_dist(2000),
    *_on_tree(150),
    *_on_tree(3000),
    Workload(
        name="hclust ward.D2, 200,000 x 10, continuous",
        inputs=lambda: {"d": simulate("continuous", 200_000, 10), "method": "ward.D2"},
        python=pyca.hclust,
        scale=True,
    ),
]
