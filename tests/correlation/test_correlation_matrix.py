import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import pyca
from rbridge.strategies.ordinal import questionnaire, worded

DATA = questionnaire(300, [2, 3, 7, 5], missing=0.1)
INDEFINITE = questionnaire(40, [2] * 9, loading=0.9, missing=0.3)


@pytest.mark.parametrize(
    "options", [{}, {"correct": 0.5}, {"ML": True}, {"weights": np.arange(300) % 3}]
)
def test_each_entry_is_its_pairs_own_fit(options):
    matrix = pyca.polychoric_matrix(DATA, **options)
    for x, y in combinations(DATA, 2):
        fit = pyca.polychor(DATA[x], DATA[y], **options)
        tables = matrix.correlations, matrix.std_errors, matrix.tests, matrix.n
        entry = [table.loc[y, x] for table in tables]
        assert entry == pytest.approx([fit.rho, fit.std_error, fit.p_value, fit.n], rel=1e-9)


def test_listwise_deletion_is_counted():
    fit = pyca.polychoric_matrix(DATA, use="complete.obs")
    assert fit.correlations.equals(pyca.polychoric_matrix(DATA.dropna()).correlations)
    assert f"{300 - len(DATA.dropna())} incomplete rows" in fit.summary()
    with pytest.warns(pyca.PycaWarning, match=f"{fit.n_dropped} of 300 rows"):
        assert pyca.hetcor(DATA, ordinal=list(DATA)).correlations.equals(fit.correlations)


def test_many_blocks_of_pairs_give_the_same_entries():
    data = questionnaire(3000, [5, 2, 9, 3] * 6)
    whole = pyca.polychoric_matrix(data).correlations
    part = pyca.polychoric_matrix(data.iloc[:, -3:]).correlations
    assert np.allclose(whole.iloc[-3:, -3:], part, rtol=0, atol=1e-14)


@pytest.mark.parametrize("options", [{}, {"margins": "item", "correct": 0.5}])
def test_a_pair_with_no_shared_rows_is_missing_and_named(options):
    data = pd.DataFrame({"a": [1, 2, 1, None, None, None], "b": [None, None, None, 1, 2, 1]})
    with pytest.warns(pyca.PycaWarning, match="missing: 'a' with 'b'"):
        fit = pyca.polychoric_matrix(data, **options)
    assert np.isnan(fit.correlations.loc["a", "b"])
    assert fit.n.to_numpy().tolist() == [[3, 0], [0, 3]]
    for method in (fit.ordinal_alpha, fit.partial_correlations, fit.nearest_positive_definite):
        with pytest.raises(pyca.InputError, match="'a' with 'b'"):
            method()


def test_boundary_pairs_are_named():
    with pytest.warns(pyca.PycaWarning, match="boundary.*'a' with 'b'"):
        fit = pyca.polychoric_matrix({"a": [0, 0, 1, 1], "b": [0, 1, 1, 1]})
    assert fit.boundary.to_numpy().tolist() == [[False, True], [True, False]]


def test_an_indefinite_matrix_is_flagged_and_adjusted_on_request():
    with pytest.warns(pyca.PycaWarning, match="not positive definite"):
        raw = pyca.polychoric_matrix(INDEFINITE, correct=0.5)
    fixed = pyca.polychoric_matrix(INDEFINITE, correct=0.5, pd=True)
    assert (raw.positive_definite, raw.adjusted) == (False, False)
    assert (fixed.positive_definite, fixed.adjusted) == (True, True)
    assert np.linalg.eigvalsh(fixed.correlations)[0] > 0 > np.linalg.eigvalsh(raw.correlations)[0]
    assert fixed.correlations.equals(fixed.correlations.T)
    assert "adjusted" in fixed.summary()
    for fit in (raw, fixed):
        with pytest.raises(pyca.InputError, match="glasso"):
            fit.partial_correlations()


def test_hetcor_chooses_by_the_type_of_column():
    data = questionnaire(200, [0, 0, 2, 4, 3]).assign(
        q3=lambda d: d.q3 > 1, q4=lambda d: worded(d.q4)
    )
    fit = pyca.hetcor(data, ordinal=["q5"])
    assert fit.type["q2"].tolist() == ["Pearson", "", "Polyserial", "Polyserial", "Polyserial"]
    assert fit.type.loc["q3", "q5"] == "Polychoric"
    assert fit.correlations.loc["q4", "q1"] == pyca.polyserial(data.q1, data.q4, std_err=True).rho
    assert fit.thresholds["q4"].index[0] == "never|rarely"
    assert len(fit.tables()["pairs"]) == 10
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["n_dropped"] == 0


def test_weights_are_frequencies_for_every_type_of_pair():
    data, weights = questionnaire(90, [0, 0, 3, 4]), np.arange(90) % 4
    weighted = pyca.hetcor(data, ordinal=["q3", "q4"], weights=weights)
    repeated = pyca.hetcor(data.loc[data.index.repeat(weights)], ordinal=["q3", "q4"])
    for name in ("correlations", "std_errors", "tests", "n"):
        assert np.allclose(getattr(weighted, name), getattr(repeated, name), equal_nan=True)


@pytest.mark.parametrize(
    ("function", "data", "options", "message"),
    [
        (pyca.polychoric_matrix, DATA.assign(same=3), {}, "'same' is constant"),
        (pyca.polychoric_matrix, DATA.assign(none=np.nan), {}, "'none' has no values"),
        (pyca.polychoric_matrix, DATA.assign(id=range(300)), {}, "'id' looks continuous"),
        (pyca.polychoric_matrix, DATA.assign(sex=["f", "m"] * 150), {}, "'sex' has no declared"),
        (pyca.polychoric_matrix, DATA[["q1"]], {}, "only one column"),
        (pyca.polychoric_matrix, DATA[["q1", "q1"]], {}, "repeated 'q1'"),
        (pyca.polychoric_matrix, DATA, {"use": "all"}, "use must be"),
        (pyca.polychoric_matrix, DATA, {"ML": True, "margins": "item"}, "margins"),
        (pyca.polychoric_matrix, np.zeros((2, 300_000)), {}, "memory"),
        (pyca.hetcor, DATA, {"ordinal": ["q9"]}, "lack: 'q9'"),
        (pyca.hetcor, DATA.assign(same=0.5), {}, "'same' is constant"),
        (pyca.hetcor, {"a": [1, None], "b": [None, 1]}, {}, "No row has every answer"),
    ],
)
def test_bad_input_is_named(function, data, options, message):
    with pytest.raises(pyca.InputError, match=message):
        function(data, **options)
