"""Partitions, scaling, the random stream, the bootstrap and typologies."""

from typing import Any

import numpy as np
import pandas as pd

import pyca
from benchmarks.workload import Peer, Workload
from rbridge.strategies.observations import simulate


def blobs(rows: int, columns: int, k: int = 8) -> Any:
    """Overlapping normal clusters."""
    random = np.random.default_rng(0)
    centres = 2 * random.normal(size=(k, columns))
    return centres[random.integers(0, k, rows)] + random.normal(size=(rows, columns))


def answers(rows: int, variables: int) -> pd.DataFrame:
    """Four-level answers that follow one trait."""
    random = np.random.default_rng(0)
    scores = random.normal(size=(rows, 1)) + random.normal(size=(rows, variables))
    levels = np.array(list("abcd"))[np.digitize(scores, [-1, 0, 1])]
    return pd.DataFrame(levels).add_prefix("q").astype("category")


def _sklearn(x: Any, centers: int, nstart: int, algorithm: str, **_: Any) -> Any:
    """Lloyd's algorithm from other starts; beside pyca's Lloyd, with R's limit of 10 passes."""
    from sklearn.cluster import KMeans

    passes = 10 if algorithm == "Lloyd" else 300
    return KMeans(centers, init="random", n_init=nstart, max_iter=passes, random_state=1).fit(x)


def _kmeans(kind: str, rows: int, columns: int, algorithm: str = "Hartigan-Wong") -> Workload:
    options = {"centers": 8, "nstart": 5, "seed": 1, "algorithm": algorithm}
    peer = Peer(call=_sklearn, target=2 if algorithm == "Lloyd" else None)
    return Workload(
        name=f"kmeans {algorithm}, {rows:,} x {columns}, {kind}, 5 starts",
        inputs=lambda: {
            "x": blobs(rows, columns) if kind == "blobs" else simulate(kind, rows, columns),
            **options,
        },
        comparison="kmeans",
        peers={"scikit-learn": peer} if kind == "blobs" or algorithm == "Lloyd" else {},
    )


def _skfuzzy(x: Any, centers: int, m: float = 2, **_: Any) -> Any:
    from skfuzzy import cmeans

    return cmeans(x.T, centers, m, error=1e-3, maxiter=100, seed=1)


def _cmeans(rows: int, columns: int, target: float = 2, **options: Any) -> Workload:
    named = "".join(f", {name}={value}" for name, value in options.items())
    return Workload(
        name=f"cmeans, {rows:,} x {columns}{named}",
        inputs=lambda: {"x": blobs(rows, columns), "centers": 8, "seed": 1, **options},
        comparison="cmeans",
        r={"e1071": "function(seed, ...) {set.seed(seed); e1071::cmeans(...)}"},
        target=target,
        peers={} if options.keys() - {"m"} else {"scikit-fuzzy": Peer(call=_skfuzzy)},
    )


def _classical_mds(x: Any, method: str) -> Any:
    from sklearn.manifold import ClassicalMDS

    return ClassicalMDS(metric=method).fit_transform(x)


def _same_map(fit: Any, points: Any) -> bool:
    return np.allclose(abs(fit.points), abs(points))


def _cmdscale(rows: int, **options: Any) -> Workload:
    return Workload(
        name=f"cmdscale, {rows:,} points" + "".join(f", {name}" for name in options),
        inputs=lambda: {"x": blobs(rows, 6), "method": "manhattan", **options},
        comparison="cmdscale",
        r={"stats": "function(x, method, ...) cmdscale(dist(x, method), ...)"},
        peers={} if options else {"scikit-learn": Peer(call=_classical_mds, agrees=_same_map)},
    )


def _sklearn_silhouette(x: Any, dist: Any) -> Any:
    from sklearn.metrics import silhouette_samples

    return silhouette_samples(dist, x)


def _silhouette(rows: int) -> Workload:
    return Workload(
        name=f"silhouette, {rows:,} x 10",
        inputs=lambda: {"x": np.arange(rows) % 8, "dist": blobs(rows, 10)},
        comparison="silhouette",
        r={"cluster": "function(x, dist) cluster::silhouette(x, stats::dist(dist))"},
        peers={
            "scikit-learn": Peer(
                call=_sklearn_silhouette, agrees=lambda fit, peer: np.allclose(fit.sil_width, peer)
            )
        },
    )


def _draws(draw: str, **arguments: Any) -> Workload:
    return Workload(
        name=f"set_seed and {draw}, a million draws",
        inputs=lambda: {
            "seed": 1,
            "sample_kind": "Rejection",
            "steps": [{"draw": draw, **arguments}],
        },
        comparison="set_seed",
        python=lambda seed, **_: getattr(pyca.set_seed(seed), draw)(**arguments),
        r={"R": "function(steps, ...) do.call(steps[[1]]$draw, steps[[1]][-1])"},
    )


_MCA_LOOP = """function(x, seed, ...) {
  set.seed(seed)
  replicate(1000, MASS::mca(x[sample(nrow(x), replace = TRUE), ])$cs)
}"""
_CA_LOOP = """function(x, seed, ...) {
  set.seed(seed)
  x <- as.matrix(x)
  replicate(1000, MASS::corresp(matrix(rmultinom(1, sum(x), x), nrow(x)), nf = 2)$cscore)
}"""

WORKLOADS = [
    _kmeans("blobs", 100_000, 10),
    _kmeans("likert", 20_000, 6),
    _kmeans("continuous", 2000, 300),
    _kmeans("continuous", 50_000, 10, "Lloyd"),
    _kmeans("continuous", 50_000, 10, "MacQueen"),
    _kmeans("rounded", 150, 4),
    _cmeans(100_000, 10, target=20),
    _cmeans(20_000, 10, m=1.7),
    _cmeans(3000, 5, dist="manhattan"),
    _cmeans(5000, 10, method="ufcl"),
    _cmeans(150, 4),
    Workload(
        name="fclust_index, 300 x 4",
        inputs=lambda: {"x": blobs(300, 4), "centers": 4, "seed": 1},
        comparison="fclust_index",
        r={"e1071": "function(x, centers, ...) e1071::fclustIndex(e1071::cmeans(x, centers), x)"},
    ),
    _cmdscale(50),
    _cmdscale(1500),
    _cmdscale(1500, eig=True),
    _cmdscale(400, add=True),
    _silhouette(150),
    _silhouette(5000),
    _draws("runif", n=10**6),
    _draws("rnorm", n=10**6),
    _draws("sample", x=1000, size=10**6, replace=True),
    _draws("rbinom", n=10**6, size=20, prob=0.3),
    Workload(
        name="bootstrap of an MCA, 1,000 x 10 x 4 levels, 1,000 refits",
        inputs=lambda: {"x": answers(1000, 10), "analysis": "mca", "seed": 1},
        comparison="bootstrap",
        r={"a loop over MASS::mca": _MCA_LOOP},
        target=15,
    ),
    Workload(
        name="bootstrap of caith, 1,000 refits",
        inputs=lambda: {"x": pyca.datasets.load("caith"), "seed": 1},
        comparison="bootstrap",
        r={"a loop over MASS::corresp": _CA_LOOP},
    ),
    Workload(
        name="typology of an MCA, 3,000 x 10, 5 axes",
        inputs=lambda: {"x": answers(3000, 10), "nf": 5},
        comparison="typology",
        python=lambda x, nf: pyca.mca(x, nf=nf).typology().tables(),
        r={
            "FactoMineR": "function(x, nf) "
            "FactoMineR::HCPC(FactoMineR::MCA(x, nf, graph = FALSE), graph = FALSE)"
        },
    ),
    Workload(
        name="catdes, 20,000 x 20",
        inputs=lambda: {"data": answers(20_000, 20), "groups": "q0"},
        comparison="catdes",
    ),
]
