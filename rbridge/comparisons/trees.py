"""Distances and hierarchical clustering, against stats::dist, hclust, cutree and cophenetic."""

from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import pyca
from rbridge import Comparison, Field, Inputs, KnownDifference, Trial, r_function
from rbridge.strategies.observations import observations, simulate

METRICS = ("euclidean", "maximum", "manhattan", "canberra", "binary", "minkowski")
LINKAGES = ("ward.D2", "ward.D", "single", "complete", "average", "mcquitty", "median", "centroid")


def _iris() -> pd.DataFrame:
    return pyca.datasets.load("iris").iloc[:, :4]


def _distance_cases() -> dict[str, Inputs]:
    gaps = pd.DataFrame(
        [[1, np.nan, -3], [0, 2, np.nan], [np.nan, np.nan, 4], [0, 0, 0], [0, 0, 0], [1.5, -2, 0]],
        index=["a", "b", "c", "d", "ё", "日本"],
    )
    arrests = pyca.datasets.load("usarrests")[:12]
    tables = {"arrests": arrests, "missing": gaps}
    return {
        f"{name}, {method}": {"x": x, "method": method, "p": 3}
        for name, x in tables.items()
        for method in METRICS
    }


def _is_minkowski(inputs: Inputs) -> bool:
    return inputs.get("method") == "minkowski"


DIST = Comparison(
    name="dist",
    python=pyca.dist,
    r=r_function("distances", __file__),
    python_name="pyca.dist",
    r_name="stats::dist",
    fields=(
        Field("values", when=lambda inputs: not _is_minkowski(inputs)),
        Field(
            "minkowski values",
            "values",
            get=lambda d: d.values,
            when=_is_minkowski,
            rtol=1e-14,
            why="pow is rounded differently by different C libraries",
        ),
        Field("size", "Size"),
    ),
    cases=_distance_cases,
    strategy=lambda: st.fixed_dictionaries(
        {
            "x": observations(max_rows=15, max_columns=9, missing=True),
            "method": st.sampled_from(METRICS),
            "p": st.sampled_from([2, 1, 3, 0.5, 1.7]),
        }
    ),
)


def _symmetric(x: Any) -> Inputs:
    return {"m": np.abs(x[:, :1] - x[:, 0])}


def _is_asymmetric(trial: Trial) -> bool:
    m = np.asarray(trial.inputs["m"])
    return not np.allclose(m, m.T)


AS_DIST = Comparison(
    name="as_dist",
    python=pyca.as_dist,
    r=r_function("given_distances", __file__),
    python_name="pyca.as_dist",
    r_name="stats::as.dist",
    fields=(Field("values"), Field("size", "Size")),
    cases={
        "three points": _symmetric(np.array([[1.0], [4], [5]])),
        "lower triangle": {"m": np.tril(np.arange(16.0).reshape(4, 4), -1)},
        "upper triangle": {"m": np.triu(np.arange(9.0).reshape(3, 3), 1)},
    },
    strategy=lambda: observations(max_rows=8, max_columns=1).map(_symmetric),
    corpus=5,
    known_differences=(
        KnownDifference(
            name="asymmetric distances",
            reason="R reads the lower triangle and ignores the rest. pyca refuses a matrix whose "
            "upper triangle says something else.",
            evidence="Given the distances 1, 2 and 5 in the upper triangle, R returns 0, 0 and 0.",
            case="upper triangle",
            applies=_is_asymmetric,
            check=lambda trial: "not symmetric" in (trial.python_error or ""),
        ),
    ),
)


def _tree(d: Any, method: Any = "complete", members: Any = None, metric: Any = "euclidean") -> Any:
    if metric == "given":
        return pyca.hclust(pyca.as_dist(d), method, members=members)
    direct = _by_centroids({"d": d, "method": method, "metric": metric})
    return pyca.hclust(d if direct else pyca.dist(d, metric), method, members=members)


def _by_centroids(inputs: Inputs) -> bool:
    ward = (inputs.get("method"), inputs.get("metric", "euclidean")) == ("ward.D2", "euclidean")
    return ward and len(inputs["d"]) > 1000


def _large_ward(seed: int, columns: int, digits: int, copies: int) -> Inputs:
    x = simulate("clustered", 1010, columns, seed).round(digits)
    return {"d": np.vstack([x, x[:copies]]), "method": "ward.D2"}


def _tree_cases() -> dict[str, Inputs]:
    tables = {"iris": _iris()[::2], "likert": simulate("likert", 60, 4)}
    return {
        **{
            f"{name}, {method}": {"d": x, "method": method}
            for name, x in tables.items()
            for method in LINKAGES
        },
        "iris": {"d": _iris(), "method": "ward.D2"},
        "arrests": {"d": pyca.datasets.load("usarrests"), "method": "average"},
        "a thousand rows, some repeated": _large_ward(1, 2, 7, 10),
        "six tied points": {"d": [5, 0, 0, 5, 2, 3], "method": "ward.D2"},
        "unit square": {"d": np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), "method": "ward.D2"},
        "given distances": {"d": np.abs(np.subtract.outer(*[[1, 4, 5]] * 2)), "metric": "given"},
        "no shared column": {"d": np.array([[1, np.nan], [np.nan, 1], [2, 2]])},
        "one row": {"d": np.ones((1, 3))},
    }


@st.composite
def _trees(draw: st.DrawFn) -> Inputs:
    if draw(st.integers(0, 99)) == 57:
        limits = (0, 10**6), (1, 12), (0, 12), (0, 50)
        return _large_ward(*(draw(st.integers(*bounds)) for bounds in limits))
    x = draw(observations(max_rows=80, missing=draw(st.integers(0, 4)) == 4))
    sizes = st.lists(st.integers(1, 9), min_size=len(x), max_size=len(x))
    return {
        "d": x,
        "method": draw(st.sampled_from(LINKAGES)),
        "metric": draw(st.just("euclidean") | st.sampled_from(METRICS[:-1])),
        "members": draw(sizes) if draw(st.integers(0, 4)) == 4 else None,
    }


HCLUST = Comparison(
    name="hclust",
    python=_tree,
    r=r_function("tree", __file__),
    python_name="pyca.hclust",
    r_name="stats::hclust",
    fields=(
        Field("merge"),
        Field("order", get=lambda tree: tree.order + 1),
        Field("height", when=lambda inputs: not _by_centroids(inputs)),
        Field(
            "height from centroids",
            "height",
            get=lambda tree: tree.height,
            when=_by_centroids,
            atol=1e-13,
            scaled=True,
            why="centroids round otherwise than R's updates of the matrix",
        ),
    ),
    cases=_tree_cases,
    strategy=_trees,
    corpus=40,
)


def _groups(d: Any, method: Any = "complete", k: Any = None, h: Any = None) -> Any:
    return pyca.cutree(_tree(d, method), k, h=h)


@st.composite
def _cuts(draw: st.DrawFn) -> Inputs:
    x = draw(observations(max_rows=25))
    cut = draw(st.sampled_from(["k", "h"]))
    one = st.integers(1, len(x) + 1) if cut == "k" else st.sampled_from([1, 0, 0.5, 2, 3, 2**0.5])
    where = draw(one | st.lists(one, min_size=2, max_size=3, unique=True))
    return {"d": x, "method": draw(st.sampled_from(LINKAGES)), cut: where}


CUTREE = Comparison(
    name="cutree",
    python=_groups,
    r=r_function("groups", __file__),
    python_name="pyca.cutree",
    r_name="stats::cutree",
    fields=(Field(labels="rows"),),
    cases=lambda: {
        "iris": {"d": _iris(), "method": "ward.D2", "k": 3},
        "arrests": {"d": pyca.datasets.load("usarrests"), "k": [1, 4, 50]},
        "at a merge": {"d": [1, 2, 6, 7, 20], "h": 1},
    },
    strategy=_cuts,
)

COPHENETIC = Comparison(
    name="cophenetic",
    python=lambda d, method="complete": pyca.cophenetic(_tree(d, method)),
    r=r_function("cophenetic_distances", __file__),
    python_name="pyca.cophenetic",
    r_name="stats::cophenetic",
    fields=(Field("values"),),
    cases=lambda: {"arrests": {"d": pyca.datasets.load("usarrests")[:20], "method": "centroid"}},
    strategy=lambda: st.fixed_dictionaries(
        {"d": observations(max_rows=15), "method": st.sampled_from(LINKAGES)}
    ),
    corpus=10,
)

COMPARISONS = [DIST, AS_DIST, HCLUST, CUTREE, COPHENETIC]
