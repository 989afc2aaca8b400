import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

import pyca
from rbridge.comparisons.mixture import MODELS, generated

IRIS = pyca.datasets.load("iris")
X = IRIS.iloc[:, :4]
FAITHFUL = pyca.datasets.load("faithful")


@pytest.fixture(scope="module")
def fit():
    return pyca.mclust(X)


def test_published_iris_fit(fit):
    assert (fit.model_name, fit.G, fit.df) == ("VEV", 2, 26)
    assert round(fit.loglik, 3) == -215.726
    assert (round(fit.bic, 4), round(fit.icl, 4)) == (-561.7285, -561.7289)
    assert fit.pro.round(7).tolist() == [0.3333319, 0.6666681]
    assert fit.mean[1].round(7).tolist() == [5.0060022, 3.4280049, 1.4620007, 0.2459998]
    assert round(fit.sigma.loc[1].iat[0, 0], 8) == 0.15065114


def test_every_empty_cell_has_a_reason(fit):
    assert fit.bic_table.isna().to_numpy().sum() == 5
    assert fit.reasons.notna().equals(fit.bic_table.isna())
    assert fit.reasons.at[5, "EVV"] == "singular covariance"


def test_summary_tables_and_pickle(fit):
    assert "Mclust VEV (ellipsoidal, equal shape) model with 2 components" in str(fit)
    assert fit.best(2)[["G", "model"]].to_numpy().tolist() == [[2, "VEV"], [3, "VEV"]]
    tables = fit.tables()
    assert tables["components"]["size"].tolist() == [50, 100]
    assert tables["rows"].columns.tolist() == ["classification", "uncertainty", "z1", "z2"]
    assert tables["models"].at[(2, "VEV"), "bic"] == fit.bic
    assert_allclose(tables["parameters"].loc[2, "variance"], np.diag(fit.sigma.loc[2]))
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["model_name"] == "VEV"
    assert pickle.loads(pickle.dumps(fit)).predict(X[:3]).z.equals(fit.predict(X[:3]).z)


@pytest.mark.parametrize(
    "layout", [np.ascontiguousarray, np.asfortranarray, lambda x: x.repeat(2, 0)[::2]]
)
def test_memory_layout_does_not_matter(layout):
    fit = pyca.mclust(layout(X.to_numpy()), G=3, model_names="EEE")
    assert round(fit.loglik, 5) == -256.35474
    assert np.bincount(fit.classification).tolist() == [0, 50, 49, 51]


def test_one_component_is_the_same_in_both_univariate_models():
    fit = pyca.mclust(FAITHFUL["waiting"], G=1)
    assert fit.model_name == "X"
    assert fit.bic_table.round(4).to_numpy().tolist() == [[-2201.7892] * 2]


@pytest.mark.parametrize("unit", [1e-30, 1e-8, 1e-4, 1e8, 1e30])
def test_units_do_not_decide_which_fits_are_singular(fit, unit):
    scaled = pyca.mclust(X * unit, G=[1, 2, 3])
    assert scaled.bic_table.notna().all(axis=None)
    expected = fit.bic_table.loc[2] - 2 * X.size * np.log(unit)
    assert_allclose(
        scaled.bic_table.loc[2].drop(["EVE", "VVE"]), expected.drop(["EVE", "VVE"]), atol=0.5
    )
    assert pyca.adjusted_rand_index(scaled.classification, fit.classification) == 1


def test_columns_in_very_different_units():
    fit = pyca.mclust(X * [1e9, 1, 1, 1e-3], G=2, model_names=["VVV", "EVV", "VEE"])
    assert fit.bic_table.notna().all(axis=None)
    assert np.bincount(fit.classification).tolist() == [0, 50, 100]


@pytest.mark.parametrize("unit", [0.1, 1e12 / 3])
def test_a_component_on_one_repeated_value_is_singular_in_any_unit(unit):
    x = unit * np.r_[np.full(23, 7.0), np.linspace(20, 30, 23)]
    assert pyca.mclust(x, G=2).reasons.loc[2].tolist() == [None, "singular covariance"]


def test_ties_go_to_the_first_model_by_name():
    assert pyca.mclust(X, G=1).best(2)["model"].tolist() == ["EEE", "EEV"]


def test_icl_chooses_fewer_overlapping_components():
    options = {"G": [2, 3], "model_names": "EEE"}
    by_icl = pyca.mclust(FAITHFUL, criterion="ICL", **options)
    assert (pyca.mclust(FAITHFUL, **options).G, by_icl.G) == (3, 2)
    assert by_icl.icl == pytest.approx(by_icl.bic + 2 * np.log(by_icl.z.max(axis=1)).sum())


def test_the_prior_prevents_singular_fits():
    with pytest.raises(pyca.InputError, match=r"singular covariance.*prior=True"):
        pyca.mclust(X[::10], G=5, model_names="VVV")
    assert pyca.mclust(X[::10], G=5, model_names="VVV", prior=True).G == 5


def test_noise_takes_the_outliers():
    x = np.vstack([FAITHFUL, [[1, 100], [6, 40], [1.2, 95], [5.8, 45]]])
    fit = pyca.mclust(x, G=2, model_names="VVV", noise=np.arange(276) >= 272)
    assert fit.classification[272:].tolist() == [0] * 4
    assert fit.pro.index.tolist() == [1, 2, 0]
    assert fit.density([[100, 100]]).item() == pytest.approx(fit.pro[0] / fit.hypvol)
    with pytest.raises(pyca.InputError, match="no region"):
        fit.simulate(3)


def test_uniform_data_are_only_noise():
    fit = pyca.mclust(np.linspace(0, 2, 50), G=[0, 1], noise=[0, 1])
    assert (fit.G, fit.df, fit.hypvol, fit.sigma.size) == (0, 1, 2, 0)
    assert "only a noise component" in str(fit)
    assert fit.predict([0.3]).classification.tolist() == [0]
    assert fit.density(0.3).tolist() == pytest.approx([0.5])


def test_a_labelled_start_is_matched_by_row():
    start = IRIS["Species"].sample(frac=1, random_state=0)
    fit = pyca.mclust(X, z=start, model_names="EEE")
    assert pyca.adjusted_rand_index(fit.classification, start) > 0.9


def test_stopping_early_is_reported():
    with pytest.warns(pyca.PycaWarning, match="itmax=2"):
        fit = pyca.mclust(X, G=3, model_names="VVV", itmax=2)
    assert (fit.converged, fit.iterations) == (False, 2)
    assert "before converging" in str(fit)


def test_an_m_step_without_an_optimum_ends():
    x = np.array([[0, 0], [1, 0], [2, 0], [3, 0], [9, 5], [11, 6], [10, 8], [12, 4.5]])
    fit = pyca.mclust(x, z=[1] * 4 + [2] * 4, model_names="VEI", inner_itmax=1000)
    assert fit.classification.tolist() == [1] * 4 + [2] * 4


def test_large_data_keep_their_seed_and_sum_their_blocks():
    x = generated(1, 40_000, 2, np.ones(1))
    first = pyca.mclust(x, G=2, model_names="V")
    assert pyca.mclust(x, G=2, model_names="V", seed=first.seed).loglik == first.loglik
    fit = pyca.mclust(x, z=np.arange(len(x)) % 2, model_names="V")
    assert fit.seed is None
    assert fit.loglik == pytest.approx(fit.density(logarithm=True).sum(), rel=1e-12)


def test_threads_do_not_change_the_answer():
    import joblib

    x = generated(2, 600, 3, np.ones(4))
    with joblib.parallel_config("threading"):
        jobs = pyca.mclust(x, G=[2, 3], n_jobs=2)
    assert jobs.bic_table.equals(pyca.mclust(x, G=[2, 3]).bic_table)


@pytest.mark.slow
def test_processes_do_not_change_the_answer(fit):
    assert pyca.mclust(X, n_jobs=2).bic_table.equals(fit.bic_table)


@pytest.mark.parametrize("model", MODELS)
def test_densities_and_draws_follow_the_parameters(model):
    fit = pyca.mclust(X, G=2, model_names=model)
    parts = np.transpose(
        [multivariate_normal(fit.mean[k], fit.sigma.loc[k]).pdf(X) for k in (1, 2)]
    )
    assert_allclose(fit.component_densities(), parts, rtol=1e-9)
    assert_allclose(fit.density(), parts @ fit.pro, rtol=1e-9)
    assert_allclose(fit.predict().z[1], parts[:, 0] * fit.pro[1] / fit.density(), atol=1e-12)
    drawn = fit.simulate(6000, seed=1).loc[2]
    assert_allclose(drawn.cov(), fit.sigma.loc[2], atol=0.05)


def test_new_rows_are_matched_by_name(fit):
    new = X.iloc[[0, 149], ::-1].set_axis(["first", "last"])
    assert fit.predict(new).classification.to_dict() == {"first": 1, "last": 2}
    assert fit.predict([1e6] * 4).z.sum(axis=1).item() == 1
    with pytest.raises(pyca.InputError, match=r"Petal\.Width"):
        fit.predict(X.iloc[:, :3])


def test_the_fit_does_not_share_the_callers_array():
    x = FAITHFUL[["waiting"]].to_numpy(float, copy=True)
    fit = pyca.mclust(x, G=2)
    before, x[:] = fit.density(), 0
    assert fit.density().equals(before)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (X.assign(again=X["Petal.Width"]), "'again' of data is collinear with 'Petal.Width', so"),
        (X.assign(sum=X.iloc[:, :2].sum(axis=1)), "with 'Sepal.Length', 'Sepal.Width', so"),
        (X.assign(one=1), "'one' of data is constant"),
        (X.mask(X == 7.9), "missing value at row 131, column 'Sepal.Length'"),
        (IRIS, "'Species'"),
        (X[:1], "only one row"),
        (X * 1e200, "Change its units"),
        (X * 1e-200, "Change its units"),
    ],
)
def test_bad_data_are_named(data, message):
    with pytest.raises(pyca.InputError, match=message):
        pyca.mclust(data)


def test_diagonal_models_take_collinear_columns():
    assert pyca.mclust(X.assign(again=X["Petal.Width"]), G=2, model_names="VVI").d == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"G": 0}, "G must be"),
        ({"G": []}, "G is empty"),
        ({"G": 151}, "above the 150 rows"),
        ({"model_names": "E"}, "model_names must be one of"),
        ({"model_names": "VVE", "prior": True}, "'VVE' has no prior"),
        ({"criterion": "AIC"}, "criterion"),
        ({"shrinkage": 1}, "Add prior=True"),
        ({"prior": True, "prior_mean": [1, 2]}, "prior_mean"),
        ({"prior": True, "prior_scale": np.ones((4, 4))}, "positive definite"),
        ({"vinv": 1}, "which rows start as noise"),
        ({"noise": range(150)}, "every starting row"),
        ({"noise": [150]}, "from 0 to 149"),
        ({"noise": [0, 1] * 75}, "give True and False"),
        ({"noise": [False] * 150}, "no rows"),
        ({"subset": [0.5]}, "row positions"),
        ({"subset": [1, 2], "G": 3}, "more components than starting rows"),
        ({"hc_pairs": np.ones((2, 5))}, "149 merges"),
        ({"hc_pairs": np.ones((2, 149))}, "not a tree"),
        ({"z": [1, 2]}, "each of 150 rows"),
        ({"z": np.ones((150, 2))}, "sum to 1"),
        ({"z": pd.Series([None, *"ab" * 74, "a"])}, "no label for row 0"),
        ({"z": IRIS["Species"], "G": 2}, "fixes G"),
        ({"z": IRIS["Species"], "hc_pairs": 1}, "only one"),
        ({"tol": 0}, "tol"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(pyca.InputError, match=message):
        pyca.mclust(X, **options)
