"""Reading files, the command line and the estimators."""

import atexit
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pyca
from benchmarks.workload import Peer, Workload
from rbridge.strategies.observations import simulate

WORDS = np.array(["never", "rarely", "at times", "often", "always"])


@cache
def folder() -> Path:
    """A folder that lasts as long as this process."""
    made = tempfile.TemporaryDirectory()
    atexit.register(made.cleanup)
    return Path(made.name)


def _table(kind: str, rows: int, columns: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    codes = random.integers(5, size=(rows, columns))
    frame = pd.DataFrame(random.normal(size=codes.shape) if kind == "numbers" else codes)
    if kind == "words":
        frame = pd.DataFrame(WORDS[codes])
    if kind == "codes with gaps":
        frame = frame.astype("Int64").mask(random.random(codes.shape) < 0.1)
    return frame.add_prefix("q")


def _file(kind: str, rows: int, columns: int, suffix: str) -> dict[str, str]:
    frame, path = _table(kind, rows, columns), folder() / f"table.{suffix}"
    if suffix == "csv":
        frame.to_csv(path, index=False, na_rep="NA")
    elif suffix == "sav":
        import pyreadstat

        labels = {name: dict(enumerate(WORDS.tolist())) for name in frame.columns}
        pyreadstat.write_sav(frame, path, variable_value_labels=labels)
    else:
        getattr(frame, "to_excel" if suffix == "xlsx" else "to_parquet")(path, index=False)
    return {"path": str(path)}


def _same_cells(ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    return bool(ours.astype(object).equals(theirs.astype(object)))


def _reading(kind: str, rows: int, columns: int, suffix: str) -> Workload:
    reader = {"csv": "read_csv", "xlsx": "read_excel", "sav": "read_spss"}.get(
        suffix, "read_parquet"
    )
    # pandas does the parsing, so it shows what the checks cost and sets no target.
    peer = Peer(call=lambda path: getattr(pd, reader)(path), agrees=_same_cells, target=None)
    return Workload(
        name=f"read_table {suffix}, {rows:,} x {columns:,} {kind}",
        inputs=partial(_file, kind, rows, columns, suffix),
        python=pyca.read_table,
        r={"read.csv": "function(path) read.csv(path)"} if suffix == "csv" else None,
        peers={f"pandas.{reader}": peer},
    )


def _python(*words: str) -> None:
    subprocess.run([sys.executable, *words], check=True, capture_output=True)


def _start(name: str, words: list[str], most: float) -> Workload:
    """A new process, which may take `most` times as long as one that imports pandas."""
    bare = Peer(call=partial(_python, "-c", "import pandas"), target=1 / most)
    return Workload(
        name=name, inputs=dict, python=partial(_python, *words), peers={"import pandas": bare}
    )


def _command(method: str, data: str, *options: str) -> Workload:
    path = str(Path(pyca.datasets.__file__).with_name(f"{data}.csv"))
    return _start(f"pyca {method} {data}.csv", ["-m", "pyca", method, path, *options], 3)


def _estimator(
    name: str, data: Any, size: str, peer: Peer | None = None, **options: Any
) -> Workload:
    def fit(x: Any) -> Any:
        import pyca.sklearn

        estimator = getattr(pyca.sklearn, name)(**options)
        return estimator.fit_transform(x) if hasattr(estimator, "transform") else estimator.fit(x)

    peers = {"prince" if "CA" in name else "scikit-learn": peer} if peer else {}
    return Workload(
        name=f"sklearn.{name}, {size}", inputs=lambda: {"x": data()}, python=fit, peers=peers
    )


def _prince(name: str, x: Any) -> Any:
    import prince

    return getattr(prince, name)(2).fit(x).row_coordinates(x)


def _ward(x: Any) -> Any:
    from sklearn.cluster import AgglomerativeClustering

    return AgglomerativeClustering(4).fit(x)


def _same_groups(ours: Any, theirs: Any) -> bool:
    return bool(pyca.adjusted_rand_index(ours.labels_, theirs.labels_) == 1)


_points = partial(simulate, "continuous")

WORKLOADS = [
    _reading("codes", 20, 12, "csv"),
    _reading("numbers", 100_000, 10, "csv"),
    _reading("words", 100_000, 20, "csv"),
    _reading("codes with gaps", 20_000, 60, "csv"),
    _reading("codes", 300, 3_000, "csv"),
    _reading("words", 10_000, 20, "xlsx"),
    _reading("codes", 100_000, 20, "sav"),
    _reading("words", 1_000_000, 20, "parquet"),
    Workload(
        name="read_chunks csv, 1,000,000 x 20 codes",
        inputs=partial(_file, "codes", 1_000_000, 20, "csv"),
        python=lambda path: sum(map(len, pyca.read_chunks(path))),
    ),
    _start("import pyca", ["-c", "import pyca"], 1.3),
    _command("corresp", "caith"),
    _command("mca", "survey29"),
    _command("hclust", "usarrests", "--k", "3"),
    _command("kmeans", "faithful", "--centers", "2"),
    _command("mclust", "faithful"),
    _command("polychoric-matrix", "lsat6"),
    _command("irt", "lsat6"),
    _command("biclustering", "lsat6"),
    _estimator(
        "CA",
        partial(_table, "codes", 3_000, 1_000),
        "3,000 x 1,000",
        Peer(call=partial(_prince, "CA")),
    ),
    _estimator(
        "MCA",
        partial(_table, "words", 100_000, 20),
        "100,000 x 20",
        Peer(call=partial(_prince, "MCA")),
    ),
    _estimator(
        "KMeans", partial(_points, 100_000, 10), "100,000 x 10", n_clusters=8, random_state=1
    ),
    _estimator(
        "CMeans", partial(_points, 100_000, 10), "100,000 x 10", n_clusters=8, random_state=1
    ),
    _estimator("Mclust", partial(_points, 2_000, 6), "2,000 x 6"),
    _estimator(
        "HierarchicalClustering",
        partial(_points, 5_000, 10),
        "5,000 x 10",
        Peer(call=_ward, agrees=_same_groups),
        n_clusters=4,
        linkage="ward.D2",
    ),
]
