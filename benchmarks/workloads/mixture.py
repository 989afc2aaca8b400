"""Gaussian mixtures."""

from functools import partial
from typing import Any

import numpy as np

import pyca
from benchmarks.workload import Peer, Workload
from rbridge.comparisons.mixture import generated


def clusters(rows: int, columns: int) -> Any:
    """Four normal components."""
    return generated(1, rows, 4, np.ones(columns))


def _search(rows: int, columns: int, target: float, note: str = "", **options: Any) -> Workload:
    return Workload(
        name=f"mclust, {rows:,} x {columns}{note}",
        inputs=lambda: {"data": clusters(rows, columns), "seed": 1, **options},
        comparison="mclust",
        target=target,
    )


def _gaussian_mixture(data: Any, G: int, **_: Any) -> Any:
    from sklearn.mixture import GaussianMixture

    return GaussianMixture(G, tol=1e-4, random_state=1).fit_predict(data)


def _adjusted_rand_score(x: Any, y: Any) -> Any:
    from sklearn.metrics import adjusted_rand_score

    return adjusted_rand_score(x, y)


def _labels(rows: int) -> dict[str, Any]:
    x, y = np.random.default_rng(1).integers(0, 10, (2, rows))
    return {"x": x, "y": np.minimum(x, y)}


def _new_rows() -> dict[str, Any]:
    return {"data": clusters(500, 5), "G": 4, "model_names": "VVV"}


WORKLOADS = [
    Workload(
        name="mclust, iris",
        inputs=lambda: {"data": pyca.datasets.load("iris").iloc[:, :4]},
        comparison="mclust",
        target=5,
    ),
    _search(2000, 6, 10),
    _search(10_000, 5, 20),
    _search(10_000, 1, 2),
    _search(500, 12, 2),
    _search(40, 500, 2),
    _search(2000, 6, 2, ", with a prior", prior=True),
    Workload(
        name="mclust, VVV with 4 components, 100,000 x 10",
        inputs=lambda: {"data": clusters(100_000, 10), "G": 4, "model_names": "VVV", "seed": 1},
        comparison="mclust",
        peers={"scikit-learn": Peer(call=_gaussian_mixture)},
    ),
    Workload(name="hc, 150 x 4", inputs=lambda: {"data": clusters(150, 4)}, comparison="hc"),
    Workload(name="hc, 2,000 x 6", inputs=lambda: {"data": clusters(2000, 6)}, comparison="hc"),
    Workload(
        name="mclust fit, predict and densities, 200,000 x 5",
        inputs=lambda: {**_new_rows(), "newdata": clusters(200_000, 5)},
        comparison="mclust_predict",
    ),
    Workload(
        name="mclust fit and simulate, 500,000 x 5",
        inputs=lambda: {**_new_rows(), "nsim": 500_000, "seed": 1},
        comparison="mclust_simulate",
    ),
    Workload(
        name="mclust_bootstrap_lrt, faithful, 999 replicates",
        inputs=lambda: {"data": pyca.datasets.load("faithful"), "model_name": "VVV", "seed": 1},
        comparison="mclust_bootstrap_lrt",
    ),
    *(
        Workload(
            name=f"adjusted_rand_index, {rows:,} labels",
            inputs=partial(_labels, rows),
            comparison="adjusted_rand_index",
            peers={"scikit-learn": Peer(call=_adjusted_rand_score, agrees=np.isclose)},
        )
        for rows in (150, 10**6)
    ),
]
