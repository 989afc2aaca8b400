"""How soon very long jobs answer Ctrl-C: ``python -m benchmarks.interrupt``."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import pyca
from benchmarks.growth import answered_test
from benchmarks.measure import longest_wait
from benchmarks.tables import duration, row
from benchmarks.workloads.correspondence import answers
from benchmarks.workloads.partitions import blobs
from rbridge.strategies.ordinal import questionnaire

WATCHED_SECONDS = 4


_wide = partial(blobs, 300_000, 100)

JOBS: dict[str, tuple[Callable[[], Any], Callable[[Any], Any]]] = {
    "kmeans, 300,000 x 100, 300 centres": (_wide, partial(pyca.kmeans, centers=300)),
    "kmeans MacQueen, the same": (_wide, partial(pyca.kmeans, centers=300, algorithm="MacQueen")),
    "cmeans, the same": (_wide, partial(pyca.cmeans, centers=300)),
    "cmeans ufcl, the same": (_wide, partial(pyca.cmeans, centers=300, method="ufcl")),
    "dist minkowski, 10,000 x 100": (
        partial(blobs, 10_000, 100),
        lambda x: pyca.dist(x, "minkowski", p=3),
    ),
    "hclust average, 30,000 x 10": (
        partial(blobs, 30_000, 10),
        lambda x: pyca.hclust(x, "average"),
    ),
    "hclust ward.D2, 300,000 x 100": (_wide, lambda x: pyca.hclust(x, "ward.D2")),
    "silhouette, 300,000 x 100": (_wide, lambda x: pyca.silhouette(x[:, 0] > 0, x)),
    "hc, 30,000 x 20": (partial(blobs, 30_000, 20), pyca.hc),
    "mclust, 3,000 x 100": (partial(blobs, 3000, 100), pyca.mclust),
    "bootstrap of an MCA, 200,000 x 40": (
        lambda: pyca.mca(answers(200_000, 40, 5)),
        pyca.bootstrap,
    ),
    "glasso, 2,000 x 200": (lambda: questionnaire(2000, [4] * 200), pyca.glasso),
    "lra SOM, 100,000 x 60": (
        partial(answered_test, 100_000),
        partial(pyca.lra, nrank=10, method="SOM"),
    ),
    "lra, 5,000 x 100 ordinal, 20 ranks": (
        partial(answered_test, 5000, "ordinal", 100),
        partial(pyca.lra, nrank=20),
    ),
    "biclustering_irm, 200,000 x 60": (partial(answered_test, 200_000), pyca.biclustering_irm),
    "bnm_pbil, 200,000 x 60": (partial(answered_test, 200_000), pyca.bnm_pbil),
}


def main() -> None:
    warnings.simplefilter("ignore")
    print("| Job | Longest wait |\n|---|--:|")
    for name, (data, call) in JOBS.items():
        wait = longest_wait(partial(call, data()), WATCHED_SECONDS)
        print(row([name, duration(wait)]), flush=True)


if __name__ == "__main__":
    main()
