"""Simple and multiple correspondence analysis."""

from typing import Any

import numpy as np
import pandas as pd

import pyca
from benchmarks.workload import Peer, Workload

MASS_CORRESP = {"MASS": "function(x, nf, ...) MASS::corresp(x, nf = nf)"}
R_MCA = {
    "MASS": "function(data, nf) MASS::mca(data, nf = nf)",
    "FactoMineR": "function(data, nf) FactoMineR::MCA(data, ncp = nf, graph = FALSE)",
}


def counts(rows: int, columns: int, signal: float = 0.3) -> np.ndarray[Any, Any]:
    """Poisson counts whose log means have five dimensions of association."""
    random = np.random.default_rng(0)
    association = random.normal(size=(rows, 5)) @ random.normal(size=(5, columns)) / np.sqrt(5)
    return random.poisson(5 * np.exp(signal * association)).astype(float)


def sparse_counts(rows: int, columns: int, cells: int) -> Any:
    """Documents by words: each document draws half its words from one of twelve topics."""
    from scipy.sparse import csr_array

    random = np.random.default_rng(0)
    down = np.arange(cells, dtype=np.int32) % rows
    across = random.integers(columns, size=cells, dtype=np.int32)
    on_topic = (across - across % 12 + down % 12) % columns
    across = np.where(random.random(cells) < 0.3 + down % 12 / 30, on_topic, across)
    return csr_array((np.ones(cells), (down, across)), (rows, columns))


def answers(rows: int, variables: int, levels: int, seed: int = 0) -> pd.DataFrame:
    """Categorical answers that follow three traits."""
    random = np.random.default_rng(seed)
    traits, names = random.random((3, rows), np.float32), [f"level {at}" for at in range(levels)]
    columns = {}
    for at in range(variables):
        trait = np.where(random.random(rows) < 0.6, traits[at % 3], random.random(rows, np.float32))
        columns[f"q{at + 1}"] = pd.Categorical.from_codes((trait * levels).astype(np.int8), names)
    return pd.DataFrame(columns)


def _prince(kind: str, table: Any, nf: int) -> Any:
    import prince

    table = pd.DataFrame(table)
    fit = getattr(prince, kind)(n_components=nf, random_state=0).fit(table)
    fit.row_coordinates(table)
    return fit


def _close_first_axis(fit: Any, peer: Any) -> bool:
    """prince's solver is randomised."""
    return bool(np.isclose(fit.eigenvalues[1], peer.eigenvalues_[0], rtol=0.1))


def _with_rows(data: Any, **options: Any) -> pyca.MultipleCorrespondence:
    fit = pyca.mca(data, **options)
    _ = fit.rows.principal
    return fit


def _ca(rows: int, columns: int, nf: int, target: float, signal: float = 0.3) -> Workload:
    peer = Peer(
        call=lambda x, nf: _prince("CA", x, nf),
        agrees=_close_first_axis,
        target=4 if target == 15 else 2,
    )
    return Workload(
        name=f"corresp, {rows:,} x {columns:,}, {nf} axes" + ("" if signal else ", noise only"),
        inputs=lambda: {"x": counts(rows, columns, signal), "nf": nf},
        comparison="corresp",
        python=pyca.corresp,
        r=MASS_CORRESP,
        target=target,
        peers={"prince": peer},
    )


def _mca(rows: int, variables: int, levels: int, nf: int, target: float = 2) -> Workload:
    peer = Peer(
        call=lambda data, nf: _prince("MCA", data, nf), agrees=_close_first_axis, target=target
    )
    return Workload(
        name=f"mca, {rows:,} x {variables} variables x {levels} levels, {nf} axes",
        inputs=lambda: {"data": answers(rows, variables, levels), "nf": nf},
        comparison="mca_mass",
        python=_with_rows,
        r=R_MCA,
        target=target,
        peers={"prince": peer},
    )


def _mjca(method: str, name: str) -> Workload:
    return Workload(
        name=f"mca {method}, 5,000 x 12 variables x 5 levels",
        inputs=lambda: {"data": answers(5000, 12, 5), "nf": 3, "method": method},
        comparison="mca_mjca",
        python=_with_rows,
        r={"ca": f"function(data, nf, method) ca::mjca(data, nd = nf, lambda = '{name}')"},
    )


WORKLOADS = [
    _ca(20, 12, 2, target=1),
    _ca(3000, 1000, 5, target=15),
    _ca(3000, 1000, 5, target=2, signal=0),
    _ca(50_000, 10, 2, target=2),
    _ca(40, 20_000, 2, target=2),
    _mca(30, 4, 3, 2),
    _mca(100_000, 20, 5, 5, target=15),
    _mca(300, 200, 4, 2),
    _mca(5000, 8, 100, 5),
    Workload(
        name="mca, 100,000 x 20 columns of text",
        inputs=lambda: {"data": answers(100_000, 20, 5).astype(str), "nf": 5},
        comparison="mca_mass",
        python=_with_rows,
        r={"MASS": "function(data, nf) MASS::mca(data.frame(lapply(data, factor)), nf = nf)"},
    ),
    _mjca("adjusted", "adjusted"),
    _mjca("joint", "JCA"),
    Workload(
        name="corresp, sparse 200,000 x 50,000, 10 million counts, 10 axes",
        inputs=lambda: {"x": sparse_counts(200_000, 50_000, 10_000_000), "nf": 10},
        python=pyca.corresp,
        scale=True,
    ),
]
