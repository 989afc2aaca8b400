"""Wide and long tables of answers against exametrika's data format."""

from typing import Any

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import pyca
from rbridge.comparison import Comparison, Field, Inputs
from rbridge.rsource import r_function
from rbridge.strategies.responses import Simulation, simulate, simulations

FIELDS = [
    Field("response_type", "response.type"),
    Field("students", "ID", get=lambda data: data.students.to_numpy()),
    Field("items", "ItemLabel", get=lambda data: data.items.to_numpy()),
    Field("codes", "Q", get=lambda data: data.to_frame().astype(float).to_numpy()),
    Field("key", "U", get=lambda data: None if data.key is None else data.correct()),
    Field("n_categories", "categories"),
    Field("weights", "w"),
]


def _named(test: Simulation) -> pd.DataFrame:
    names = pd.Index([f"S{row:03}" for row in range(len(test.responses))], name="ID")
    return test.responses.set_axis(names).reset_index()


def _wide(test: Simulation, **options: Any) -> Inputs:
    frame = _named(test).fillna(options["na"]) if "na" in options else _named(test)
    stated = {"response_type": test.response_type} if test.key is None else {"key": test.key}
    return {"data": frame, **stated, **options}


def _long(test: Simulation) -> Inputs:
    rows = _named(test).melt("ID").dropna().sample(frac=1, random_state=0).reset_index(drop=True)
    columns = {"student": "ID", "item": "variable", "response": "value"}
    return {"data": rows, "response_type": test.response_type, **columns}


@st.composite
def _wide_inputs(draw: st.DrawFn) -> Inputs:
    test = draw(simulations(students=(8, 30), items=(2, 8)))
    shape = test.responses.shape
    options = {
        "id": st.just("ID"),
        "na": st.sampled_from([-1, 99]),
        "w": st.lists(st.sampled_from([1.0, 0.5, 3.0]), min_size=shape[1], max_size=shape[1]),
        "z": st.just(np.arange(np.prod(shape)).reshape(shape) % 11 > 0),
    }
    return _wide(test, **draw(st.fixed_dictionaries({}, optional=options)))


def _varies(test: Simulation) -> bool:
    """longdataFormat checks neither that items vary nor that ten students answer."""
    return bool(test.responses.nunique().min() > 1 and test.responses.any(axis=1).sum() >= 10)


COMPARISONS = [
    Comparison(
        name="data_format",
        python=pyca.data_format,
        r=r_function("data_format", __file__),
        python_name="pyca.data_format",
        r_name="exametrika::dataFormat",
        arguments={"key": "CA", "z": "Z"},
        fields=FIELDS,
        cases=lambda: {
            "binary": _wide(simulate(12, 4, missing=0.2), na=-99),
            "rated": _wide(simulate(12, 4, "rated", missing=0.2)),
            "nine students": _wide(simulate(9, 4)),
        },
        strategy=_wide_inputs,
        packages=["exametrika"],
    ),
    Comparison(
        name="long_data_format",
        python=pyca.long_data_format,
        r=r_function("long_data_format", __file__),
        python_name="pyca.long_data_format",
        r_name="exametrika::longdataFormat",
        arguments={"student": "Sid", "item": "Qid", "response": "Resp", "key": "CA"},
        fields=FIELDS,
        cases=lambda: {"binary": _long(simulate(20, 4, missing=0.2, separation=1))},
        strategy=lambda: (
            simulations(["binary", "ordinal", "nominal"], students=(12, 30), items=(2, 6))
            .filter(_varies)
            .map(_long)
        ),
        corpus=10,
        packages=["exametrika"],
    ),
]
