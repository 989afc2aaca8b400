import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyca
from pyca.core.inputs import new_rows, numeric_matrix, row_weights
from pyca.core.options import real_number, whole_number


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([[1, 2], [3]], "1 values in row 1, 2 in row 0"),
        ("table.csv", "read_table"),
        (pd.DataFrame({"a": [1, "two"]}, ["x", "y"]), "Column 'a' .* row 'y' holds 'two'"),
        (pd.DataFrame({"a": pd.array([1, None])}), "missing value at row 1, column 'a'"),
        (pd.DataFrame({"a": pd.Categorical([1, 2])}), "category values"),
        (np.ones((2, 2, 2)), "table of rows and columns"),
        (np.ones((0, 2)), "empty"),
        (np.ma.MaskedArray([[1, 2]], [[False, True]]), "missing value at row 0, column 1"),
    ],
)
def test_a_bad_table_is_named_with_its_place(data, message):
    with pytest.raises(pyca.InputError, match=message):
        numeric_matrix(data)


@pytest.mark.parametrize("value", [True, 1.5, "2", None, np.nan, 0])
def test_only_whole_numbers_are_counts(value):
    with pytest.raises(pyca.InputError, match="k must be a whole number"):
        whole_number("k", value)


def test_strict_bounds_exclude_their_ends():
    assert real_number("level", 1, 0, 1) == 1
    with pytest.raises(pyca.InputError, match="above 0 and below 1"):
        real_number("level", 1, 0, 1, strict=True)


def test_new_rows_and_weights_follow_labels():
    names = pd.Index(["a", "b"])
    assert new_rows(pd.DataFrame({"b": [2], "c": [3], "a": [1]}), names).to_numpy().tolist() == [
        [1, 2]
    ]
    assert new_rows(pd.DataFrame([[1, 2]]).iloc[:, ::-1], pd.RangeIndex(2)).iloc[0, 0] == 1
    assert row_weights(pd.Series({"b": 2, "a": 1}), names).tolist() == [1, 2]
    with pytest.raises(pyca.InputError, match=r"lacks columns .* 'b'"):
        new_rows(pd.DataFrame({"a": [1]}), names)


def test_every_data_set_has_its_credit():
    assert all(
        len(pyca.datasets.load(n)) and pyca.datasets.credit(n) for n in pyca.datasets.names()
    )


def test_importing_pyca_is_light():
    script = "import sys, pyca; pyca.corresp; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "matplotlib", "rbridge", "rpy2"} & set(loaded)


def test_only_comparisons_and_examples_use_pyca():
    root = Path(pyca.__file__).parents[1]

    def importers(files, name):
        return [
            f.name for f in files if any(f"{w} {name}" in f.read_text() for w in ("import", "from"))
        ]

    assert not importers(root.glob("pyca/**/*.py"), "rbridge")
    assert not importers(
        [*root.glob("rbridge/*.py"), *root.glob("rbridge/strategies/*.py")], "pyca"
    )
    assert importers(root.glob("rbridge/**/*.py"), "rpy2") == ["worker.py"]
