"""kmeans, cmeans and its validity measures, cmdscale and silhouette."""

from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import softmax

import pyca
from rbridge import Axes, Comparison, Field, Inputs, KnownDifference, Trial, r_function
from rbridge.strategies.observations import observations

_SEEDS = st.integers(-(2**31) + 1, 2**31 - 1)
_SAMPLERS = st.sampled_from(["Rejection", "Rejection", "Rounding"])
_ORDER = "sums are taken in another order"
_ITERATED = "rounding differences grow over the iterations"


def _iris() -> pd.DataFrame:
    return pyca.datasets.load("iris").iloc[:, :4]


def _rows(x: Any, on_distances: bool) -> Any:
    return pyca.dist(x) if on_distances else x


def _kmeans(x: Any, centers: Any, on_distances: bool = False, **options: Any) -> Any:
    return pyca.kmeans(_rows(x, on_distances), centers, **options)


def _cmeans(
    x: Any, centers: Any, on_distances: bool = False, seed: Any = None, **options: Any
) -> Any:
    return pyca.cmeans(_rows(x, on_distances), centers, seed=seed, **options)


@st.composite
def _starts(draw: st.DrawFn, max_rows: int = 80) -> dict[str, Any]:
    """Data, with a number of clusters or with centres: rows of the data, or points between two."""
    x = draw(observations(min_rows=4, max_rows=max_rows))
    k = draw(st.sampled_from([*range(2, min(9, len(x)) + 1), 1]))
    inputs: dict[str, Any] = {
        "x": x,
        "centers": k,
        "seed": draw(_SEEDS),
        "sample_kind": draw(_SAMPLERS),
    }
    if k > 1 and draw(st.integers(0, 3)) == 0:
        random, values = np.random.default_rng(abs(inputs["seed"])), np.asarray(x, float)
        rows = values[random.permutation(len(x))[:k]]
        inputs["centers"] = rows if draw(st.booleans()) else (rows + random.choice(values, k)) / 2
    return inputs


# kmeans


def _kmeans_cases() -> dict[str, Inputs]:
    x = _iris()
    first = {"x": x, "centers": x.iloc[:3]}
    likert = np.random.default_rng(1).integers(1, 6, (200, 4))
    line = np.arange(1000.0)[:, None] ** 3
    return {
        "iris-distances": {"x": x, "centers": 3, "seed": 20, "on_distances": True},
        "iris-first-rows": first,
        "iris-lloyd": {**first, "algorithm": "Lloyd", "iter_max": 50},
        "iris-macqueen": {**first, "algorithm": "MacQueen"},
        "one-cluster": {"x": pyca.datasets.load("usarrests"), "centers": 1, "seed": 1},
        "tied-starts": {"x": likert, "centers": 6, "seed": 2, "nstart": 8},
        "out-of-iterations": {"x": likert, "centers": 9, "seed": 3, "iter_max": 1},
        "out-of-quick-transfers": {"x": line[::-1], "centers": line[:12]},
        "empty-cluster": {
            "x": np.array([[0.0], [1], [5], [6]]),
            "centers": np.array([[0.0], [5], [99]]),
            "algorithm": "Lloyd",
        },
    }


@st.composite
def _kmeans_inputs(draw: st.DrawFn) -> Inputs:
    inputs = draw(_starts(max_rows=150))
    if isinstance(inputs["centers"], int):
        inputs["nstart"] = draw(st.sampled_from([1, 1, 2, 7]))
    algorithms = ["Hartigan-Wong"] * 4 + ["Lloyd", "Forgy", "MacQueen", "MacQueen"]
    inputs["algorithm"] = draw(st.sampled_from(algorithms))
    return {**inputs, "iter_max": draw(st.sampled_from([10, 10, 1, 2, 50]))}


KMEANS = Comparison(
    name="kmeans",
    python=_kmeans,
    r=r_function("hard", __file__),
    fields=[
        *map(Field, ("cluster", "size", "iter", "ifault", "converged")),
        Field("centers", atol=1e-13, scaled=True, why="R may be built to fuse multiply-adds"),
        Field("withinss", atol=1e-12, scaled=True, why="R may be built to fuse multiply-adds"),
        Field("tot_withinss", "tot.withinss", rtol=1e-12, why=_ORDER),
        Field("totss", rtol=1e-11, atol=1e-20, why=_ORDER),
        Field("betweenss", rtol=1e-11, atol=1e-9, why="a difference of two large sums"),
    ],
    cases=_kmeans_cases,
    strategy=_kmeans_inputs,
    exempt={"seed": "an input"},
    python_name="pyca.kmeans",
    r_name="stats::kmeans",
)


# cmeans


def _cmeans_cases() -> dict[str, Inputs]:
    x = _iris()
    few, seeded = x.iloc[::3], {"centers": 3, "seed": 1}
    return {
        "iris-distances": {"x": x, "centers": 3, "seed": 1667, "on_distances": True},
        "iris": {"x": x, **seeded},
        "manhattan": {"x": few, **seeded, "dist": "manhattan", "m": 1.4},
        "on-line": {"x": few, **seeded, "method": "ufcl"},
        "weighted": {"x": few, **seeded, "weights": [i % 4 for i in range(50)], "m": 3},
        "one-cluster": {"x": few, "centers": 1, "seed": 1},
        "nearly-hard": {"x": few, **seeded, "m": 1.001},
        "tiny-scale": {"x": few * 1e-8, **seeded},
        "weightless-cluster": {
            "x": np.array([[0.0, 5], [1, 1], [5, 0]]),
            "centers": np.array([[0.0, 5], [1, 1], [5, 0]]),
            "weights": [1, 0, 1],
            "dist": "manhattan",
            "seed": 1,
        },
        "double-centre": {
            "x": np.c_[[0.0, 0, 0, 0, 1, 10, 10, 10], np.zeros(8)],
            "centers": np.array([[-0.1, 0], [0.1, 0], [10, 0]]),
            "dist": "manhattan",
            "seed": 1,
        },
    }


@st.composite
def _cmeans_inputs(draw: st.DrawFn) -> Inputs:
    inputs = draw(_starts(max_rows=50))
    if draw(st.integers(0, 2)) == 0:
        random = np.random.default_rng(abs(inputs["seed"]))
        inputs["weights"] = random.integers(0, 5, len(inputs["x"])) * draw(st.floats(0.1, 9))
    options = {
        "m": st.sampled_from([2, 2, 1.5, 3]) | st.floats(1.05, 4),
        "dist": st.sampled_from(["euclidean", "euclidean", "manhattan"]),
        "method": st.sampled_from(["cmeans", "cmeans", "ufcl"]),
        "iter_max": st.sampled_from([100, 100, 1, 7]),
        "rate_par": st.sampled_from([0.3, 0.9]),
        "reltol": st.sampled_from([2**-26, 2**-26, 1e-4]),
    }
    return inputs | draw(st.fixed_dictionaries(options))


def _gaps(trial: Trial, centres: Any) -> Any:
    metric = "cityblock" if trial.result.dist == "manhattan" else "sqeuclidean"
    return cdist(np.asarray(trial.inputs["x"], float), centres, metric)


def _spread(trial: Trial) -> float:
    weights = trial.inputs.get("weights")
    mean = np.average(np.asarray(trial.inputs["x"], float), axis=0, weights=weights)
    return float(np.average(_gaps(trial, [mean])[:, 0], weights=weights))


def _solves_its_equations(trial: Trial) -> bool:
    """Memberships and objective by the textbook formulas, and centres that are nearly optimal."""
    fit, x = trial.result, np.asarray(trial.inputs["x"], float)
    shares, gaps = fit.membership.to_numpy(), _gaps(trial, fit.centers)
    if not np.allclose(shares.sum(axis=1), 1, rtol=0, atol=1e-12):
        return False
    if fit.method == "ufcl":  # its memberships date from earlier centres
        return bool(np.isfinite(gaps).all())
    exact = softmax(np.log(gaps, np.full_like(gaps, -1e290), where=gaps > 0) / (1 - fit.m), axis=1)
    weights = np.asarray(trial.inputs.get("weights", np.ones(len(x))))
    pulls = shares**fit.m * (weights / weights.sum())[:, None]
    if fit.dist == "manhattan":
        best = sum((abs(c[:, None] - c) @ pulls).min(axis=0).sum() for c in x.T)
    else:
        means = pulls.T @ x / np.maximum(pulls.sum(axis=0), 1e-300)[:, None]
        best = (pulls * _gaps(trial, means)).sum()
    slack = 100 * trial.inputs.get("reltol", 2**-26) * _spread(trial) + 1e-20 * (x**2).max()
    return bool(
        np.allclose(shares, exact, rtol=0, atol=1e-9)
        and np.isclose(fit.withinerror, (pulls * gaps).sum(), rtol=1e-9, atol=1e-300)
        and (not fit.converged or fit.withinerror - best <= slack)
    )


def _cmeans_fault(name: str, case: str, reason: str, applies: Any) -> KnownDifference:
    return KnownDifference(
        name=name,
        case=case,
        reason=reason,
        evidence="pyca's memberships, objective and centres satisfy the equations of c-means.",
        applies=lambda trial: trial.result is not None and applies(trial),
        check=_solves_its_equations,
    )


CMEANS = Comparison(
    name="cmeans",
    python=_cmeans,
    r=r_function("fuzzy", __file__),
    packages=["e1071"],
    fields=[
        *map(Field, ("cluster", "iter", "converged")),
        Field("size", get=lambda fit: fit.size[fit.size > 0].to_numpy()),  # R omits empty clusters
        Field("membership", atol=1e-8, why=_ITERATED, labels="columns"),
        Field("centers", atol=1e-8, scaled=True, why=_ITERATED),
        Field("withinerror", rtol=1e-8, atol=1e-20, why=_ITERATED),
    ],
    cases=_cmeans_cases,
    strategy=_cmeans_inputs,
    noisy=["x"],
    known_differences=[
        _cmeans_fault(
            "a row on several centres",
            "double-centre",
            "R gives such a row no membership at all; pyca shares it equally between them.",
            lambda trial: trial.r is not None and trial.r["lost_row"],
        ),
        _cmeans_fault(
            "overflowing memberships",
            "nearly-hard",
            "Powers of the distances overflow in R, chiefly for m near 1; pyca takes ratios first.",
            lambda trial: trial.r is not None and np.isnan(trial.r["withinerror"]),
        ),
        _cmeans_fault(
            "a cluster with no weight",
            "weightless-cluster",
            "R's median divides by zero and jumps to each column's minimum; pyca's centre stays.",
            lambda trial: (
                not np.average(trial.result.membership, 0, trial.inputs.get("weights")).all()
            ),
        ),
        _cmeans_fault(
            "one cluster",
            "one-cluster",
            "R fails on one cluster; pyca returns its mean or median.",
            lambda trial: trial.r_error is not None and len(trial.result.size) == 1,
        ),
        _cmeans_fault(
            "early stop on a tiny scale",
            "tiny-scale",
            "R's stopping rule has an absolute term, which ends the fit at once when the data's "
            "spread is below reltol; pyca caps that term at the spread.",
            lambda trial: _spread(trial) < trial.inputs.get("reltol", 2**-26),
        ),
    ],
    exempt={"seed": "an input", "m": "an input"},
    python_name="pyca.cmeans",
    r_name="e1071::cmeans",
    arguments={"reltol": "control$reltol"},
)


def _validity(x: Any, centers: Any, **options: Any) -> Any:
    return pyca.fclust_index(pyca.cmeans(x, centers, **options)).to_dict()


@st.composite
def _validity_inputs(draw: st.DrawFn) -> Inputs:
    random, k = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(2, 5))
    n, p = draw(st.integers(15, 30)), draw(st.integers(1, 4))
    x = random.normal(size=(n, p)) + draw(st.floats(0, 4)) * random.integers(0, 2, (n, p))
    m = draw(st.sampled_from([2, 1.6, 2.5]))
    return {"x": x.round(2) * draw(st.sampled_from([1, 100])), "centers": k, "m": m, "seed": n}


def _misdefined(index: str, name: str, reason: str) -> KnownDifference:
    return KnownDifference(
        name=name,
        case="iris",
        reason=reason,
        evidence="R's function gives pyca's value when handed the quantities of the definition.",
        applies=lambda trial: trial.r is not None and trial.result is not None,
        check=lambda trial: np.isclose(trial.result[index], trial.r["defined"][index], 1e-7, 1e-9),
        fields=[index],
    )


def _has_one_column_volumes(trial: Trial) -> bool:
    fit = pyca.cmeans(**trial.inputs)
    shares, offsets = fit.membership.to_numpy(), cdist(trial.inputs["x"], fit.centers)
    sd = np.sqrt(np.average(offsets**2, axis=0, weights=shares))
    found = [trial.result[name] for name in ("fhv", "apd", "pd")]
    if not sd.all():
        return bool(np.isnan(found).all())
    central = (shares * (offsets < sd)).sum(axis=0)
    expected = [sd.sum(), np.mean(central / sd), central.sum() / sd.sum()]
    return np.allclose(found, expected, 1e-9, 0)


FCLUST_INDEX = Comparison(
    name="fclust_index",
    python=_validity,
    r=r_function("validity", __file__),
    packages=["e1071"],
    fields=[
        Field(name, rtol=1e-7, why="the fits agree to 1e-8")
        for name in ("fhv", "apd", "pd", "xb", "fs", "pc", "pe", "pre", "si")
    ]
    + [
        Field(f"{n} as defined", f"defined${n}", get=itemgetter(n), rtol=1e-7, why=_ITERATED)
        for n in ("xb", "fs", "pre")
    ],
    cases=lambda: {
        "iris": {"x": _iris(), "centers": 3, "seed": 1},
        "no-error": {"x": np.array([[0.0], [0], [1], [1]]), "centers": 2, "seed": 1},
        "one-column": {"x": _iris().iloc[::3, 2:3], "centers": 2, "seed": 1},
    },
    strategy=_validity_inputs,
    corpus=10,
    noisy=["x"],
    known_differences=[
        _misdefined("xb", "Xie-Beni index", "R divides by the number of rows twice; pyca once."),
        _misdefined(
            "fs",
            "Fukuyama-Sugeno index",
            "R subtracts a sum over rows from a mean over rows, and ignores m; pyca uses two sums.",
        ),
        _misdefined(
            "pre",
            "proportion exponent",
            "R counts columns instead of clusters, and its product underflows; pyca sums logs.",
        ),
        KnownDifference(
            name="hypervolume of one column",
            case="one-column",
            reason="R fails on Gath and Geva's measures for one column; pyca gives them.",
            evidence="They equal the formulas with each cluster's fuzzy standard deviation.",
            applies=lambda trial: trial.r is not None and trial.inputs["x"].shape[1] == 1,
            check=_has_one_column_volumes,
            fields=["fhv", "apd", "pd"],
        ),
    ],
    python_name="pyca.fclust_index",
    r_name="e1071::fclustIndex",
)


# cmdscale and silhouette


def _given_distances(inputs: Inputs) -> Any:
    if "d" in inputs:
        return pyca.as_dist(inputs["d"])
    return pyca.dist(inputs["x"], inputs.get("method", "euclidean"))


def _cmdscale(k: int = 2, eig: bool = False, add: bool = False, **inputs: Any) -> Any:
    return pyca.cmdscale(_given_distances(inputs), k, eig=eig, add=add)


def _cmdscale_cases() -> dict[str, Inputs]:
    arrests = pyca.datasets.load("usarrests")
    grid = np.indices((11, 11)).reshape(2, -1).T
    return {
        "usarrests": {"x": arrests, "k": 3, "eig": True},
        "additive": {"x": arrests, "method": "manhattan", "add": True, "eig": True},
        "iris": {"x": _iris()},
        "square": {"d": pyca.dist(arrests.iloc[:9], "maximum").to_frame()},
        "tied-axes": {"x": grid, "method": "manhattan", "k": 4},
        "already-euclidean": {"x": np.array([[-0.7], [0.1], [0.1], [2]]), "k": 2, "add": True},
        "beyond-the-rank": {"x": arrests.iloc[:12, :2], "k": 4},
    }


@st.composite
def _cmdscale_inputs(draw: st.DrawFn) -> Inputs:
    large = draw(st.integers(0, 9)) == 0
    x = draw(
        observations(min_rows=100, max_rows=120) if large else observations(min_rows=3, max_rows=25)
    )
    return {
        "x": x,
        "method": draw(st.sampled_from(["euclidean", "manhattan", "maximum"])),
        "k": draw(st.integers(1, min(5, len(x) - 1))),
        "eig": draw(st.booleans()),
        "add": not large and draw(st.booleans()),
    }


def _solves_the_eigenproblem(trial: Trial) -> bool:
    """The points are the leading eigenvectors; with `add`, no eigenvalue is negative."""
    d = _given_distances(trial.inputs).to_frame()
    centring, points = np.eye(len(d)) - 1 / len(d), trial.result.points.to_numpy()
    squares = (d.to_numpy() + trial.result.ac * (1 - np.eye(len(d)))) ** 2
    products = -centring @ squares @ centring / 2
    values, found = np.linalg.eigvalsh(products)[::-1], trial.result.eigenvalues.to_numpy()
    k, slack = trial.inputs.get("k", 2), 1e-11 * values[0]
    return bool(
        np.allclose(np.pad(found, (0, k - len(found))), values[:k].clip(0), 0, slack)
        and np.allclose(products @ points, points * found, 0, slack * np.sqrt(values[0]))
        and (not trial.inputs.get("add") or values[-1] >= -slack)
    )


_EIGEN = "the eigensolvers differ"

CMDSCALE = Comparison(
    name="cmdscale",
    python=_cmdscale,
    r=r_function("scaling", __file__),
    fields=[
        *(Field(n, atol=1e-9, scaled=True, why=_EIGEN) for n in ("points", "eigenvalues", "eig")),
        Field("gof", "GOF", atol=1e-9, why=_EIGEN),
        Field("ac", rtol=1e-9, why=_EIGEN),
    ],
    align=Axes(["points"], "eigenvalues"),
    cases=_cmdscale_cases,
    strategy=_cmdscale_inputs,
    noisy=["x"],
    known_differences=[
        KnownDifference(
            name="axes of rounding error",
            case="beyond-the-rank",
            reason="R keeps an axis whose eigenvalue is positive only by rounding; pyca drops it.",
            evidence="pyca's points leave no positive eigenvalue in the inner products.",
            applies=lambda trial: (
                trial.r is not None
                and np.min(trial.r["eigenvalues"]) < 1e-12 * np.max(trial.r["eigenvalues"])
            ),
            check=_solves_the_eigenproblem,
            fields=["points", "eigenvalues"],
        ),
        KnownDifference(
            name="an additive constant of rounding error",
            case="already-euclidean",
            reason="To distances that are already Euclidean R adds up to 1e-7; pyca adds nothing.",
            evidence="The inner products have no negative eigenvalue without it.",
            applies=lambda trial: (
                trial.r is not None
                and trial.result.ac == 0
                and 0 < abs(trial.r["ac"]) < 1e-6 * _given_distances(trial.inputs).values.max()
            ),
            check=_solves_the_eigenproblem,
        ),
    ],
    python_name="pyca.cmdscale",
    r_name="stats::cmdscale",
)


def _silhouette(x: Any, dist: Any, method: Any = None) -> Any:
    return pyca.silhouette(x, dist if method is None else pyca.dist(dist, method))


def _silhouette_cases() -> dict[str, Inputs]:
    species = np.repeat([1, 2, 3], 50)
    random = np.random.default_rng(2)
    tied = {"dist": random.integers(0, 2, (300, 3)), "x": random.integers(1, 5, 300)}
    return {
        "iris": {"dist": _iris(), "x": species},
        "tied": {**tied, "method": "manhattan"},
        "singleton": {"dist": np.array([[0.0], [1], [1], [5], [9]]), "x": [7, 7, 0, 0, 3]},
    }


@st.composite
def _silhouette_inputs(draw: st.DrawFn) -> Inputs:
    x = draw(observations(min_rows=3, max_rows=draw(st.sampled_from([40, 40, 600]))))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    groups = random.integers(0, draw(st.integers(2, 7)), len(x)) + draw(st.integers(-1, 2))
    method = draw(st.sampled_from([None, "euclidean", "manhattan"]))
    return {"dist": x, "x": groups, "method": method}


SILHOUETTE = Comparison(
    name="silhouette",
    python=_silhouette,
    r=r_function("widths", __file__),
    packages=["cluster"],
    fields=[
        *map(Field, ("cluster", "neighbor", "clus_sizes")),
        *(Field(n, atol=1e-13, why=_ORDER) for n in ("sil_width", "avg_width", "clus_avg_widths")),
    ],
    cases=_silhouette_cases,
    strategy=_silhouette_inputs,
    corpus=10,
    python_name="pyca.silhouette",
    r_name="cluster::silhouette",
)

COMPARISONS = [KMEANS, CMEANS, FCLUST_INDEX, CMDSCALE, SILHOUETTE]
