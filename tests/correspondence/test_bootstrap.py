import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pyca

pytestmark = pytest.mark.filterwarnings("ignore:Axes .* too close")

N = np.array([[10, 5, 2], [3, 12, 4], [1, 6, 9]])
CAITH = pyca.corresp(pyca.datasets.load("caith"))
SURVEY = pyca.datasets.load("survey29")


def test_a_hundredfold_sample_shrinks_the_ellipses_tenfold():
    small, large, huge = (
        pyca.corresp(N * k).bootstrap(seed=1).ellipses()[["major", "minor"]]
        for k in (1, 100, 10**4)
    )
    assert np.allclose(small / large, 10, rtol=0.4)  # 52 cases also leave the axes in doubt
    assert np.allclose(large / huge, 10, rtol=0.1)


def test_hulls_lie_within_the_ellipses_and_hold_the_level():
    from matplotlib.path import Path

    boot = CAITH.bootstrap(399, seed=1)
    hull, cloud = boot.hulls(0.9).loc["red", ["x", "y"]], boot.coordinates()[:, 1]
    assert Path(hull).contains_points(cloud, radius=1e-9).sum() == 360


def test_pairs_tell_equal_profiles_from_different_ones():
    table = pd.DataFrame(10 * np.r_[N, 2 * N[:1]], list("abcd"))
    pairs = pyca.corresp(table).bootstrap(seed=1).pairs(points="rows")
    assert pairs.loc[~pairs["distinguishable"], ["first", "second"]].to_numpy().tolist() == [
        ["a", "d"]
    ]


def test_an_absent_category_is_counted_and_left_out():
    data = SURVEY.copy()
    data.loc[data.index[0], "age"] = 4
    boot = pyca.mca(data).bootstrap(300, seed=1)
    missed = boot.absent["columns", "age:4"]
    assert missed == pytest.approx(300 / np.e, abs=25)
    assert boot.ellipses().loc["age:4", "replicates"] == 300 - missed
    assert boot.ellipses(points="rows")["replicates"].iloc[0] == 300 - missed
    assert boot.ellipses().notna().all(axis=None)


def test_tied_axes_are_reported():
    with pytest.warns(pyca.PycaWarning, match="Axes 1 and 2 are too close"):
        boot = pyca.corresp(10 + 50 * np.eye(3)).bootstrap(200, seed=1)
    assert boot.close_axes == [(1, 2)]
    assert CAITH.bootstrap(200, seed=1).close_axes == []


def test_a_flipped_fit_flips_its_replicates():
    fit = pyca.mca(SURVEY)
    plain, flipped = (f.bootstrap(20, seed=1).coordinates("rows") for f in (fit, fit.flip(2)))
    assert np.allclose(flipped, plain * [1, -1])


@pytest.mark.parametrize("method", ["signs", "partial"])
def test_a_subset_or_a_sparse_table_scatters_around_its_own_fit(method):
    table = pyca.datasets.load("caith") * 10**5
    subset = pyca.corresp(
        table, subset_columns=["fair", "red", "dark"], subset_rows=table.index[:3]
    )
    for fit in subset, pyca.corresp(sparse.csr_array(table)):
        boot = fit.bootstrap(10, method=method, seed=1)
        assert np.allclose(boot.coordinates("rows"), fit.rows.principal, atol=2e-3)
        assert np.allclose(boot.coordinates("columns"), fit.columns.principal, atol=2e-3)


def test_a_large_table_is_refitted_exactly():
    random = np.random.default_rng(0)
    table = random.poisson(
        3 * np.exp(random.normal(size=(230, 2)) @ random.normal(size=(2, 210)) / 4)
    )
    resample = pyca.set_seed(1).rmultinom(1, table.sum(), table.ravel("F")).reshape(210, 230).T
    refit = pyca.corresp(table).bootstrap(3, seed=1).eigenvalues.loc[1]
    assert np.allclose(refit, pyca.corresp(resample).eigenvalues, rtol=1e-10)


def test_workers_do_not_change_the_replicates():
    import joblib

    fit = pyca.mca(SURVEY)
    serial = fit.bootstrap(600, seed=1)
    with joblib.parallel_config("threading"):
        shared = pickle.loads(pickle.dumps(fit.bootstrap(600, seed=1, n_jobs=2)))
    assert np.array_equal(serial.coordinates(), shared.coordinates(), equal_nan=True)


def test_one_axis_has_standard_errors():
    boot = pyca.corresp(N[:2]).bootstrap(50, seed=1)
    assert "Standard errors" in boot.summary()
    with pytest.raises(pyca.InputError, match="standard_errors"):
        boot.ellipses()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pyca.corresp(N / 2).bootstrap(), "fraction at row 0, column 1"),
        (lambda: pyca.corresp(np.ones((3, 3))).bootstrap(), "no axes"),
        (lambda: pyca.mca(SURVEY).bootstrap(fixed="rows"), "whole respondents"),
        (lambda: pyca.mca(SURVEY, method="joint", maxit=999).bootstrap(), "adjusted"),
        (lambda: pyca.mca(iter([SURVEY])).bootstrap(), "chunks"),
        (lambda: CAITH.bootstrap(10**12), "GiB"),
        (lambda: CAITH.bootstrap(9).ellipses(95), "level"),
        (lambda: CAITH.bootstrap(9).ellipses(axes=(1, 3)), "larger nf"),
        (lambda: CAITH.bootstrap(9).ellipses(points="supplementary"), "points must be"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(pyca.InputError, match=message):
        call()


@pytest.mark.slow
@pytest.mark.parametrize("population", ["CA 5 x 4", "MCA 6 items"])
@pytest.mark.parametrize("n", [200, 1000])
def test_the_default_ellipses_cover_the_truth(population, n):
    from benchmarks.coverage import study

    assert study(population, n, 300, ["signs"])["signs", "calibrated"].between(92, 98).all()


@pytest.mark.filterwarnings("ignore::pyca.PycaWarning")
def test_points_that_differ_only_by_rounding_are_not_told_apart():
    patterns = [[1, 1], [2, 2], [1, 2], [1, 1], [3, 3], [3, 4], [4, 3], [4, 4]]
    fit = pyca.mca(pd.DataFrame(patterns * 20, columns=["a", "b"]))
    # Axes that nearly tie round by this much.
    rounded = fit.columns._principal + 1e-11 * np.arange(8)[:, None]
    fit = dataclasses.replace(fit, columns=dataclasses.replace(fit.columns, _principal=rounded))
    pairs = fit.bootstrap(50, seed=1).pairs()
    same = ["a:3", "a:4", "b:3", "b:4"]
    within = pairs[pairs["first"].isin(same) & pairs["second"].isin(same)]
    assert within["p_value"].tolist() == [1] * 6
