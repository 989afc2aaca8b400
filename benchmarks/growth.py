"""Time and memory at ten times the usual size: ``python -m benchmarks.growth``."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import pyca
from benchmarks.measure import traced, warm_seconds
from benchmarks.tables import duration, megabytes, row
from benchmarks.workloads.correspondence import answers
from benchmarks.workloads.mixture import clusters
from benchmarks.workloads.partitions import blobs
from rbridge.strategies.networks import random_edges
from rbridge.strategies.ordinal import questionnaire
from rbridge.strategies.responses import simulate

MOST_GROWTH = 12


class Job(NamedTuple):
    """A call on data of `rows` rows; `steps` names the field of its result that counts them."""

    name: str
    rows: int
    data: Callable[[int], Any]
    call: Callable[[Any], Any]
    steps: str | None = None


def answered_test(rows: int, kind: str = "binary", items: int = 60) -> Any:
    """Simulated answers, already formatted."""
    table = simulate(rows, items, kind, classes=8, fields=6).responses
    return pyca.data_format(table, response_type=kind)


def _ldlra(test: Any) -> Any:
    return pyca.ldlra(test, ncls=5, graph=random_edges(list(test.items), 60, 1, 5))


def _chunked_mca(rows: int) -> Any:
    chunk = answers(100_000, 20, 5)
    return lambda: pyca.mca((chunk.copy() for _ in range(rows // len(chunk))), nf=5)


_points, _ordinal = partial(blobs, columns=10), partial(answered_test, kind="ordinal", items=10)
_kmeans = partial(pyca.kmeans, centers=8, seed=1)
_irm = partial(pyca.biclustering_irm, maxiter=10, stable_limit=10)

JOBS = [
    Job("mca, 20 variables", 10**6, lambda n: answers(n, 20, 5), partial(pyca.mca, nf=5)),
    Job("mca in chunks, 20 variables", 10**6, _chunked_mca, lambda fit: fit()),
    # An iteration of Hartigan and Wong's holds anything from 1 to 51 passes, so it is no unit.
    Job("kmeans Hartigan-Wong, 10 columns", 10**5, _points, _kmeans),
    Job("kmeans Lloyd, 10 columns", 10**5, _points, partial(_kmeans, algorithm="Lloyd"), "iter"),
    Job("cmeans, 10 columns", 10**5, _points, partial(pyca.cmeans, centers=8, seed=1), "iter"),
    Job("mclust, 5 columns", 10**4, lambda n: clusters(n, 5), partial(pyca.mclust, seed=1)),
    Job(
        "polychoric_matrix, 50 items",
        5000,
        lambda n: questionnaire(n, [5] * 50),
        pyca.polychoric_matrix,
    ),
    Job(
        "biclustering, 60 items",
        20_000,
        answered_test,
        partial(pyca.biclustering, nfld=6, ncls=8),
        "cycles",
    ),
    Job("lca, 60 items", 20_000, answered_test, partial(pyca.lca, ncls=5), "cycles"),
    Job("lra, 60 items", 20_000, answered_test, partial(pyca.lra, nrank=6), "cycles"),
    Job("lra, 10 ordinal items", 20_000, _ordinal, partial(pyca.lra, nrank=6), "cycles"),
    Job("irt, 60 items", 20_000, answered_test, pyca.irt, "cycles"),
    Job("grm, 10 items", 5000, _ordinal, pyca.grm, "cycles"),
    Job("ldlra, 60 items", 20_000, answered_test, _ldlra),
    Job("bnm_ga, 60 items", 20_000, answered_test, pyca.bnm_ga),
    Job("biclustering_irm, 60 items, 10 sweeps", 20_000, answered_test, _irm),
]


def main() -> None:
    warnings.simplefilter("ignore")
    print("| Job | Rows | Steps | Warm | Growth a step | Memory | Growth | Longest wait |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for job in JOBS:
        (few, short, small, _), (many, long, large, wait) = (
            _measure(job, rows) for rows in (job.rows, 10 * job.rows)
        )
        cells = [
            job.name,
            f"{job.rows:,} → {10 * job.rows:,}",
            f"{few} → {many}" if job.steps else "",
            f"{duration(short)} → {duration(long)}",
            _growth(long / many / (short / few)),
            f"{megabytes(small)} → {megabytes(large)}",
            _growth(large / small),
            duration(wait),
        ]
        print(row(cells), flush=True)


def _measure(job: Job, rows: int) -> tuple[int, float, int, float]:
    call = partial(job.call, job.data(rows))
    result = call()
    _, memory, wait = traced(call)
    return getattr(result, job.steps) if job.steps else 1, warm_seconds(call), memory, wait


def _growth(factor: float) -> str:
    return f"{factor:.1f}x" + " missed" * (factor > MOST_GROWTH)


if __name__ == "__main__":
    main()
