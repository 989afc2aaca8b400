"""Polars and Arrow tables give the answers of pandas, and results show in a notebook."""

import polars as pl
import pyarrow as pa
import pytest

import pyca

load = pyca.datasets.load
NUMBERS = load("faithful")
CALLS = {
    "corresp": (load("caith").reset_index(drop=True), {}),
    "mca": (load("farms"), {}),
    "hclust": (NUMBERS, {}),
    "dist": (NUMBERS[:9], {}),
    "kmeans": (NUMBERS, {"centers": 2, "seed": 1}),
    "cmeans": (NUMBERS, {"centers": 2, "seed": 1}),
    "mclust": (NUMBERS, {"G": 2, "model_names": "VVV"}),
    "polychoric_matrix": (load("survey29").mask(lambda frame: frame.cumsum() == 9), {}),
    "hetcor": (load("survey29"), {"ordinal": ["risk", "today"]}),
    "irt": (load("lsat6"), {}),
    "lca": (load("lsat6"), {}),
}


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table], ids=["polars", "arrow"])
@pytest.mark.parametrize("name", CALLS)
def test_frames(name, convert):
    frame, options = CALLS[name]
    function = getattr(pyca, name)
    assert function(convert(frame), **options).summary() == function(frame, **options).summary()


def test_the_order_of_a_polars_enum_is_kept():
    survey, words = load("survey29"), ["young", "middle", "old"]
    age = pl.Series([words[code - 1] for code in survey["age"]], dtype=pl.Enum(words))
    risk = pa.array(survey["risk"])
    assert pyca.polychor(age, risk).rho == pyca.polychor(survey["age"], survey["risk"]).rho


@pytest.mark.parametrize("name", CALLS)
def test_a_notebook_shows_tables_in_which_labels_stay_text(name):
    frame, options = CALLS[name]
    if name != "hetcor":
        frame = frame.add_prefix("<i>", axis=0).add_prefix("<i>", axis=1)
    shown = getattr(pyca, name)(frame, **options)._repr_html_()
    assert "<table" in shown
    assert "<i>" not in shown
