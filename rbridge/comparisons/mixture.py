"""Gaussian mixtures, against mclust."""

from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import pyca
from rbridge import Comparison, Field, Inputs, r_function
from rbridge.comparisons import mixture_differences as differences
from rbridge.strategies.observations import KINDS, TIED, observations, simulate

DIAGONAL = ("EII", "VII", "EEI", "VEI", "EVI", "VVI")
WITH_PRIOR = (*DIAGONAL, "EEE", "EEV", "VEV", "VVV")
MODELS = (*DIAGONAL, "EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV")

_SEEDS = st.integers(0, 2**31 - 1)
_ROUNDING = "rounding grows over the EM steps, and M steps that iterate stop within 1.5e-8"

_score = partial(Field, atol=1e-6, why=_ROUNDING)
_estimate = partial(Field, atol=1e-7, scaled=True, why=_ROUNDING)
_probability = partial(Field, atol=1e-7, why=_ROUNDING)
_mclust = partial(Comparison, packages=("mclust",), noisy=("data",))


def _measurements(name: str) -> pd.DataFrame:
    return pyca.datasets.load(name).select_dtypes("number")


def _tree(data: Any) -> Any:
    return pyca.hc(data, use="SVD").pairs.to_numpy().T


def _fit_cases() -> dict[str, Inputs]:
    iris, diabetes, faithful = map(_measurements, ("iris", "diabetes", "faithful"))
    few, waiting = diabetes[::3], faithful["waiting"].to_numpy()
    species = pyca.datasets.load("iris")["Species"].cat.codes.tolist()
    strays = np.vstack([few, [[300, 100, 700], [90, 1500, 30], [340, 400, 400]]])
    return {
        "iris": {"data": iris},
        "diabetes": {"data": diabetes},
        "faithful from a fixed tree": {"data": faithful, "hc_pairs": _tree(faithful)},
        "waiting times": {"data": waiting},
        "by ICL": {"data": few, "criterion": "ICL", "G": [1, 2, 3]},
        "prior": {"data": few, "prior": True},
        "prior and subset": {
            "data": few,
            "prior": True,
            "subset": list(range(0, 49, 2)),
            "G": [2, 3],
        },
        "noise": {"data": strays, "noise": [49, 50, 51], "G": [0, 1, 2]},
        "only noise": {"data": np.linspace(0, 2, 20), "noise": [0, 1], "G": [0, 1]},
        "from the species": {"data": iris, "z": species, "model_names": ["EEE", "VVE"]},
        "wide": {"data": simulate("clustered", 8, 12)},
        "incomplete row": {"data": few.mask(few == few.iloc[3, 0]), "G": 2, "model_names": "EII"},
        "collinear": {"data": few.assign(again=few["sspg"]), "G": 1},
        "small units": {"data": iris[::3] * 1e-8, "G": [1, 2]},
    }


@st.composite
def _model_choices(draw: st.DrawFn, most: int = 3, sizes: int = 5, noise: bool = True) -> Inputs:
    """Data with a few models. Tied data come with a tree, since R's own is not reproducible."""
    # Sizes and options come from the seed, because hypothesis favours the smallest.
    random = np.random.default_rng(seed := draw(_SEEDS))
    kind = draw(st.sampled_from(("clustered", "clustered", "continuous", *KINDS)))
    n, d = int(random.integers(12, 70)), int(random.integers(1, 6))
    units: Any = draw(st.sampled_from([1, 1, 0.1, 30, 1 + np.arange(d) * 4]))
    data = simulate(kind, n, d, seed) * units
    inputs: dict[str, Any] = {"data": data, "prior": draw(st.integers(0, 3)) == 3}
    names = ("E", "V") if d == 1 else WITH_PRIOR if inputs["prior"] else MODELS
    inputs["model_names"] = random.permutation(names)[: random.integers(1, most + 1)].tolist()
    inputs["G"] = sorted(set(random.integers(1, sizes + 1, most).tolist()))
    rows = np.arange(n)
    if inputs["prior"]:
        inputs["shrinkage"] = draw(st.sampled_from([0.01, 0, 2]))
        if draw(st.booleans()):
            inputs["prior_scale"] = float(data.var() * random.random())
            inputs["prior_mean"] = data[0].tolist() if inputs["shrinkage"] else None
    if random.random() < 0.25:
        inputs["subset"] = (rows := random.permutation(n)[: 2 * n // 3 + 2]).tolist()
    if noise and random.random() < 0.25:
        inputs["noise"] = random.permutation(n)[:3].tolist()
        inputs["vinv"] = (
            None if random.random() < 0.7 else float(np.prod(1 / (1 + np.ptp(data, 0))))
        )
        rows = rows[~np.isin(rows, inputs["noise"])]
    if kind in TIED and d > 1:
        inputs["hc_pairs"] = _tree(data[rows])
    return inputs


@st.composite
def _fits(draw: st.DrawFn) -> Inputs:
    inputs = dict(draw(_model_choices()))
    variant = draw(st.sampled_from(["plain", "plain", "ICL", "control", "partition", "only noise"]))
    if variant == "ICL":
        inputs["criterion"] = "ICL"
    elif variant == "control":
        inputs |= {"tol": draw(st.sampled_from([1e-3, 1e-7])), "itmax": draw(st.integers(1, 60))}
        inputs |= draw(st.sampled_from([{}, {"inner_tol": 1e-4}, {"inner_itmax": 3}]))
    elif variant == "only noise" and "noise" in inputs:
        inputs["G"] = [0, *inputs["G"]]
    elif variant == "partition":
        groups, random = draw(st.integers(2, 4)), np.random.default_rng(draw(_SEEDS))
        z = random.dirichlet(np.full(groups, 0.3), len(inputs["data"]))
        inputs = {
            k: v for k, v in inputs.items() if k not in ("G", "subset", "noise", "vinv", "hc_pairs")
        }
        inputs["z"] = z if draw(st.booleans()) else (np.arange(len(z)) % groups).tolist()
    return inputs


_UNCOMPARED = {
    "seed": "an input",
    "converged": "R's Mclust does not report it",
    "reasons": "text for the empty cells of bic_table, which are compared",
}
_CHOICE = (Field("model_name", "modelName"), Field("G"), _score("bic_table", "BIC"))

MCLUST = _mclust(
    name="mclust",
    python=pyca.mclust,
    r=r_function("mixture", __file__),
    python_name="pyca.mclust",
    r_name="mclust::Mclust",
    arguments={
        "model_names": "modelNames",
        "criterion": "mclustICL()",
        "prior": "prior = priorControl()",
        "shrinkage": "priorControl(shrinkage)",
        "prior_mean": "priorControl(mean)",
        "prior_scale": "priorControl(scale)",
        "noise": "initialization$noise",
        "vinv": "Vinv",
        "subset": "initialization$subset",
        "hc_pairs": "initialization$hcPairs",
        "z": "me(z)",
        "tol": "emControl(tol[1])",
        "inner_tol": "emControl(tol[2])",
        "itmax": "emControl(itmax[1])",
        "inner_itmax": "emControl(itmax[2])",
        "eps": "emControl(eps)",
    },
    fields=(
        *_CHOICE,
        *map(Field, ("n", "d", "df", "classification")),
        *map(_score, ("loglik", "bic", "icl")),
        _score("icl_table", "ICL", when=lambda inputs: inputs.get("criterion") == "ICL"),
        *map(_estimate, ("mean", "sigma", "hypvol")),
        *map(_probability, ("pro", "z", "uncertainty")),
        Field("iterations", when=lambda inputs: inputs.get("z") is not None),
    ),
    exempt=_UNCOMPARED,
    cases=_fit_cases,
    strategy=_fits,
    corpus=12,
    known_differences=(
        *differences.IN_FITS,
        differences.SINGULAR_LAST_STEP,
        differences.EMPTY_START,
    ),
)


def generated(seed: int, rows: int, groups: int, units: Any) -> Any:
    """Normal clusters of random shapes, which R can draw too."""
    stream, d = pyca.set_seed(seed), np.size(units)
    x = stream.rnorm(rows * d).reshape(d, rows).T.copy()
    for k in range(groups):
        mixing = np.eye(d) + stream.rnorm(d * d, sd=0.4).reshape(d, d).T
        x[k::groups] = x[k::groups] @ mixing + stream.rnorm(d, sd=3)
    return x * units


def _search(seed: int, rows: int, groups: int, units: Any, **options: Any) -> Any:
    return pyca.mclust(generated(seed, rows, groups, units), seed=seed, **options)


def _searched(seed: int) -> Inputs:
    random = np.random.default_rng(seed)
    rows, groups, d = random.integers((60, 1, 2), (200, 5, 6)).tolist()
    return {"seed": seed, "rows": rows, "groups": groups, "units": random.uniform(0.5, 5, d)}


_LARGE = {"seed": 1, "rows": 2300, "groups": 3, "G": [2, 3]}

SEARCH = _mclust(
    name="mclust_search",
    python=_search,
    r=r_function("default_search", __file__),
    python_name="pyca.mclust",
    r_name="mclust::Mclust",
    fields=(*_CHOICE, Field("classification")),
    cases={
        "random subset": {**_LARGE, "units": np.array([1.0, 2, 3])},
        "random subset of one column": {**_LARGE, "units": np.ones(1), "sample_kind": "Rounding"},
    },
    strategy=lambda: _SEEDS.map(_searched),
    corpus=12,
    noisy=("units",),
    exempt=_UNCOMPARED,
)


def _predictions(data: Any, newdata: Any, **options: Any) -> dict[str, Any]:
    fit = pyca.mclust(data, **options)
    return {
        **fit.predict(newdata).fields(),
        "density": fit.density(newdata, logarithm=True),
        "component_densities": fit.component_densities(newdata, logarithm=True),
    }


def _with_new_rows(inputs: Inputs) -> Inputs:
    return {**inputs, "newdata": 1.3 * inputs["data"][:4] - 0.3 * inputs["data"][4:8]}


_log_density = partial(Field, atol=1e-6, rtol=1e-7, why=_ROUNDING)

PREDICT = _mclust(
    name="mclust_predict",
    python=_predictions,
    r=r_function("predictions", __file__),
    python_name="pyca.Mclust.predict",
    r_name="mclust::predict.Mclust",
    fields=(
        Field("classification"),
        *map(_probability, ("z", "uncertainty")),
        *map(_log_density, ("density", "component_densities")),
    ),
    cases=lambda: {"iris": _with_new_rows({"data": _measurements("iris").to_numpy(), "G": 3})},
    strategy=lambda: _model_choices(most=1).map(_with_new_rows),
)


def _simulation(data: Any, nsim: int, seed: int, **options: Any) -> dict[str, Any]:
    drawn = pyca.mclust(data, **options).simulate(nsim, seed=seed)
    return {"group": drawn.index.to_numpy(), "x": drawn.to_numpy()}


SIMULATE = _mclust(
    name="mclust_simulate",
    python=_simulation,
    r=r_function("simulation", __file__),
    python_name="pyca.Mclust.simulate",
    r_name="mclust::simulate.Mclust",
    fields=(Field("group"), _estimate("x")),
    cases=lambda: {
        model: {"data": _measurements("diabetes")[::2], "G": 2, "model_names": model}
        | {"nsim": 8, "seed": 1}
        for model in MODELS
    },
    strategy=lambda: st.builds(
        lambda inputs, nsim, seed: {**inputs, "nsim": nsim, "seed": seed},
        _model_choices(most=1, sizes=3, noise=False),
        st.integers(2, 12),
        _SEEDS,
    ),
    corpus=10,
)


def _history(tree: Any) -> list[int]:
    """A running checksum of the merges: once a tie goes another way, every later one differs."""
    codes = tree.pairs.to_numpy() @ [len(tree.pairs) + 1, 1]
    return list(
        accumulate(codes.tolist(), lambda sum, code: (31 * sum + code) % 1000003, initial=0)
    )[1:]


HC = _mclust(
    name="hc",
    python=pyca.hc,
    r=r_function("agglomeration", __file__),
    python_name="pyca.hc",
    r_name="mclust::hc",
    arguments={"model_name": "modelName"},
    fields=(Field("pairs", "history", get=_history),),
    cases=lambda: {
        f"{name}, {use}": {"data": _measurements(name), "use": use}
        for name, use in [("iris", "SVD"), ("diabetes", "VARS"), ("faithful", "SVD")]
    },
    strategy=lambda: st.fixed_dictionaries(
        {
            "data": observations(min_rows=3, max_rows=60, max_columns=7),
            "model_name": st.sampled_from(["VVV", "VVV", "VII", "EII"]),
            "use": st.sampled_from(["SVD", "VARS", "STD", "SPH", "PCS", "PCR"]),
        }
    ),
)


def _tested(seed: int) -> Inputs:
    random = np.random.default_rng(seed)
    d = int(random.integers(1, 4))
    return {
        "data": generated(seed, int(random.integers(50, 90)), 2, np.ones(d)),
        "model_name": str(random.choice(("E", "V") if d == 1 else MODELS)),
        "nboot": 3,
        "max_g": int(random.integers(1, 3)),
        "seed": seed,
    }


LRT = _mclust(
    name="mclust_bootstrap_lrt",
    python=pyca.mclust_bootstrap_lrt,
    r=r_function("bootstrap_lrt", __file__),
    python_name="pyca.mclust_bootstrap_lrt",
    r_name="mclust::mclustBootstrapLRT",
    arguments={"model_name": "modelName", "max_g": "maxG"},
    fields=(_score("obs"), _score("boot"), Field("p_value", "p.value")),
    exempt={"seed": "an input", "level": "an input", "redrawn": "R does not count them"},
    cases=lambda: {
        name: {"data": data, "model_name": model, "nboot": 39, "seed": 1}
        for name, data, model in [
            ("diabetes", _measurements("diabetes"), "VVV"),
            ("waiting times", _measurements("faithful")["waiting"].to_numpy(), "E"),
            ("spheres", simulate("continuous", 60, 4, 3), "EII"),
        ]
    },
    strategy=lambda: _SEEDS.map(_tested),
    corpus=15,
    known_differences=(differences.WIDER_NULL,),
)


@st.composite
def _partitions(draw: st.DrawFn) -> Inputs:
    n = draw(st.integers(1, 30))
    x, y = (
        draw(st.lists(st.integers(0, draw(st.integers(0, 9))), min_size=n, max_size=n))
        for _ in "xy"
    )
    return {"x": x, "y": [f"group {label}" for label in y] if draw(st.booleans()) else y}


RAND_INDEX = Comparison(
    name="adjusted_rand_index",
    python=pyca.adjusted_rand_index,
    r=r_function("rand_index", __file__),
    packages=("mclust",),
    python_name="pyca.adjusted_rand_index",
    r_name="mclust::adjustedRandIndex",
    fields=(Field(atol=1e-14, why="pyca counts pairs in exact integers"),),
    cases={
        "letters": {"x": [1, 1, 2, 2, 3], "y": list("aabcc")},
        "one group": {"x": [1, 1, 1], "y": [2, 2, 2]},
        "single rows": {"x": [1, 2, 3], "y": [3, 1, 2]},
    },
    strategy=_partitions,
    known_differences=(differences.SINGLE_ROWS,),
)

COMPARISONS = [MCLUST, SEARCH, PREDICT, SIMULATE, HC, LRT, RAND_INDEX]
