import json
import math
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

import pyca
from rbridge.comparisons.correlation import EMPTY_CELL, NAN_TRAP, OUTLIER, PLAIN, is_right
from rbridge.strategies.ordinal import answers_of, questionnaire, worded

WORDS = ["never", "rarely", "sometimes"]


def test_the_table_on_which_polycor_goes_wrong():
    assert pyca.polychor(NAN_TRAP).rho == pytest.approx(0.9943, abs=5e-5)


@pytest.mark.parametrize("ML", [False, True])
def test_one_outlier_among_millions_leaves_the_estimate_at_the_maximum(ML):
    table = np.where(OUTLIER == 1, 1, OUTLIER * 1000)
    fit = pyca.polychor(table, ML=ML)
    assert fit.expected.iloc[0, 2] == 0  # too small for a float, yet it enters the likelihood
    assert is_right({}, fit, math.nan)


@pytest.mark.parametrize("ML", [False, True])
@pytest.mark.parametrize("sign", [1, -1])
def test_an_empty_cell_is_a_flagged_boundary_fit(ML, sign):
    with pytest.warns(pyca.PycaWarning, match="boundary.*correct=0.5"):
        fit = pyca.polychor(EMPTY_CELL[::sign], ML=ML)
    assert (fit.rho, fit.boundary, fit.converged) == (sign * 0.9999, True, True)
    assert np.isnan([fit.std_error, *fit.confint()]).all()
    assert "on the boundary" in fit.summary()


def test_the_correction_gives_psychs_value():
    for fit in (pyca.polychor(EMPTY_CELL, correct=0.5), pyca.tetrachoric(EMPTY_CELL)):
        assert fit.rho == pytest.approx(0.91683495, abs=2e-5)
        assert (fit.n, fit.boundary) == (50, False)


def test_a_median_split_has_a_closed_form():
    assert pyca.tetrachoric([[40, 10], [10, 40]]).rho == pytest.approx(
        math.cos(0.2 * math.pi), 1e-14
    )


def test_every_form_of_the_same_answers_gives_the_same_fit():
    x, y = answers_of(PLAIN).T.to_numpy()
    words = worded(pd.Series(y))
    forms = [
        (x, y, {}),
        (list(x * 10 - 70), (y / 4).astype(np.float32), {}),
        (x.astype(np.int8) * 60 - 127, pd.array(y, "Int64"), {}),
        (x, words, {}),
        (x, words.astype(str), {"levels": WORDS}),
        (x, words.cat.reorder_categories(words.cat.categories[::-1], False), {"levels": WORDS}),
        (pd.Series(x), pd.Series(y)[::-1], {}),
        (np.repeat([1, 2, 3], 3), [1, 2, 3] * 3, {"weights": PLAIN.ravel()}),
    ]
    for first, second, options in forms:
        assert pyca.polychor(first, second, **options).rho == pyca.polychor(PLAIN).rho


def test_the_declared_order_is_used_and_labels_the_thresholds():
    x, y = answers_of(PLAIN).T.to_numpy()
    fit = pyca.polychor(x, pd.Categorical.from_codes(y - 1, ["low", "mid", "high"], ordered=True))
    assert fit.col_cuts.index.tolist() == ["low|mid", "mid|high"]
    assert fit.observed.to_numpy().tolist() == PLAIN.tolist()


def test_missing_is_never_a_category():
    data = answers_of(PLAIN)
    gaps = pd.concat([data, pd.DataFrame({"q1": [1, None], "q2": [None, 9]}, dtype=float)])
    fit = pyca.polychor(gaps["q1"], gaps["q2"])
    assert (fit.rho, fit.n, fit.n_missing) == (pyca.polychor(PLAIN).rho, 52, 2)
    assert fit.row_cuts.index.tolist() == ["1|2", "2|3"]
    assert "2 incomplete rows" in fit.summary()


def test_an_empty_row_of_a_table_is_named():
    table = pd.DataFrame(np.insert(PLAIN, 1, 0, axis=0), list("abcd"))
    with pytest.warns(pyca.PycaWarning, match="rows.*empty.*'b'"):
        assert pyca.polychor(table).rho == pyca.polychor(PLAIN).rho


def test_results_travel_and_do_not_share_the_input():
    table = PLAIN.copy()
    fit = pyca.polychor(table, ML=True)
    table[:] = 0
    assert pickle.loads(pickle.dumps(fit)).observed.iloc[0, 0] == 10
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["df"] == 3
    assert fit.tables()["col_cuts"]["std_error"].round(4).tolist() == [0.1874, 0.1826]


def test_the_interval_covers_and_the_test_holds_its_level():
    random = np.random.default_rng(0)
    shares = pyca.bivariate_normal_cells([-0.8, 0, 1], [-0.5, 0.6], 0.5)
    fits = [pyca.polychor(t.reshape(4, 3)) for t in random.multinomial(600, shares.ravel(), 600)]
    assert 0.92 < np.mean([low < 0.5 < high for low, high in (f.confint() for f in fits)]) < 0.975
    assert 0.025 < np.mean([fit.p_value < 0.05 for fit in fits]) < 0.08


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([1, 2, 1], pd.Series(["a", "b", "a"], name="mood")), {}, "'mood' has no declared order"),
        (([1, 2, 1], pd.Categorical(["a", "b", "a"])), {}, "ordered=True"),
        (([1, 2, 1], ["a", "b", "c"]), {"levels": ["a", "b"]}, "holds 'c'"),
        (([1, 2, 1], ["a", "b", "a"]), {"levels": ["a", "b", "a"]}, "repeated 'a'"),
        (([1, 2, 1], pd.Series([4, 4, 4], name="age")), {}, "'age' is constant"),
        (([1, 2, None], [1, 1, 2]), {}, "'y' is constant"),
        (([1, 2, None, None], [None, None, 1, 2]), {}, "No row has both"),
        (([1, 2], [None, None]), {}, "No row has both"),
        ((np.arange(50) % 2, np.arange(50)), {}, "'y' looks continuous"),
        (([1, 2, 1, 2], [0.3, 1.7, 2.2, 0.9]), {}, "'y' looks continuous"),
        (([1, 2, 1], [1, np.inf, 2]), {}, "infinite"),
        ((np.arange(300) % 2, np.arange(300)), {"max_cat": 999}, "the limit is 250"),
        (([1, 2, 1], [1, 2]), {}, "3 values and y has 2"),
        ((pd.Series([1, 2], [5, 6]), pd.Series([1, 2])), {}, "different row labels"),
        ((PLAIN, [1, 2, 3]), {}, "one variable"),
        (([], []), {}, "empty"),
        ((-PLAIN,), {}, "negative count at row 0"),
        (([1, 2, 3],), {}, "pass two variables"),
        ((questionnaire(100, [3, 3]),), {}, "polychoric_matrix"),
        ((PLAIN,), {"weights": [1, 1, 1]}, "weights"),
        ((PLAIN,), {"maxcor": 1}, "maxcor"),
        ((PLAIN,), {"correct": -1}, "correct"),
    ],
)
def test_bad_input_is_named(arguments, options, message):
    with pytest.raises(pyca.InputError, match=message):
        pyca.polychor(*arguments, **options)


def test_polyserial_estimators_recover_rho():
    z, noise = np.random.default_rng(1).normal(size=(2, 45_000))
    y = np.digitize(0.6 * z + 0.8 * noise, [-1, 0.2, 1.5])
    for options in ({}, {"std_err": True}, {"ML": True}):
        fit = pyca.polyserial(1e200 * z, y, **options)
        assert fit.rho == pytest.approx(0.6, abs=0.01)
        assert fit.cuts.tolist() == pytest.approx([-1, 0.2, 1.5], abs=0.03)
    assert pyca.biserial(z, y > 1).rho == pytest.approx(0.6, abs=0.015)


@pytest.mark.parametrize(
    ("rows", "categories", "seed"), [(9, 3, 1), (14, 3, 26), (22, 6, 34), (16, 5, 148)]
)
def test_a_threshold_in_a_gap_between_categories_still_converges(rows, categories, seed):
    data = questionnaire(rows, [0, categories], loading=0.99, seed=seed)
    inputs = {"x": data["q1"], "y": data["q2"]}
    with warnings.catch_warnings(action="ignore"):
        assert is_right(inputs, pyca.polyserial(**inputs, ML=True), math.nan)


def test_a_polyserial_outlier_far_beyond_underflow_still_counts():
    x = np.random.default_rng(2).normal(size=40_000)
    inputs = {"x": x, "y": np.digitize(x, np.linspace(-2, 2, 9))}
    inputs["y"][x.argmax()] = 0
    fit = pyca.polyserial(**inputs, ML=True)
    assert (x.max() - fit.cuts.iloc[0]) / math.sqrt(1 - fit.rho**2) > 40
    assert is_right(inputs, fit, math.nan)


@pytest.mark.parametrize(
    ("function", "x", "y", "options", "message"),
    [
        (pyca.polyserial, [1, 2, 1, 2], [0.3, 1.7, 2.2, 0.9], {}, "'y' looks continuous"),
        (pyca.polyserial, ["a", "b"], [1, 2], {}, "not numeric"),
        (pyca.polyserial, [2.5, 2.5], [1, 2], {}, "'x' is constant"),
        (pyca.polyserial, [1, np.inf], [1, 2], {}, "infinite"),
        (pyca.polyserial, [1, 2], [1, 2], {"weights": [0.5, 0.5]}, "sample size"),
        (pyca.biserial, [1, 5, 2], [1, 2, 3], {}, "3 categories"),
        (pyca.tetrachoric, [1, 2, 2], [1, 2, 3], {}, "2 x 3"),
    ],
)
def test_bad_input_to_the_other_estimators(function, x, y, options, message):
    with pytest.raises(pyca.InputError, match=message):
        function(x, y, **options)
