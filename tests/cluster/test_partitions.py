import pickle

import numpy as np
import pandas as pd
import pytest

import pyca
from pyca.core import parallel

IRIS = pyca.datasets.load("iris")
X = IRIS.iloc[:, :4]


def by_species(fit):
    return sorted(pd.crosstab(fit.cluster, IRIS["Species"]).to_numpy().tolist(), reverse=True)


def test_the_published_kmeans_of_iris_distances():
    assert by_species(pyca.kmeans(pyca.dist(X), 3, seed=20)) == [
        [50, 0, 0],
        [0, 49, 13],
        [0, 1, 37],
    ]


def test_the_published_cmeans_of_iris_distances():
    fit = pyca.cmeans(pyca.dist(X), 3, seed=1667)
    assert by_species(fit) == [[50, 0, 0], [0, 48, 13], [0, 2, 37]]
    shown = [
        [f"{u:.{d}f}" for u, d in zip(fit.membership.iloc[i], (7, 9, 9), strict=True)]
        for i in (0, 5)
    ]
    assert shown == [
        ["0.9961596", "0.002333843", "0.001506518"],
        ["0.9753691", "0.015285985", "0.009344885"],
    ]


@pytest.mark.parametrize(
    ("algorithm", "within"), [("Hartigan-Wong", 78.851441), ("Lloyd", 78.855666)]
)
def test_kmeans_from_the_first_rows(algorithm, within):
    fit = pyca.kmeans(X, X.iloc[:3], algorithm=algorithm, iter_max=20)
    assert fit.tot_withinss == pytest.approx(within, abs=1e-6)
    assert ((X - fit.fitted()) ** 2).sum(axis=None) == pytest.approx(within, abs=1e-6)


@pytest.mark.parametrize("method", [pyca.kmeans, pyca.cmeans])
class TestBoth:
    def test_a_drawn_seed_repeats_the_fit(self, method):
        fit = method(X, 2)
        assert method(X, 2, seed=fit.seed).centers.equals(fit.centers)

    def test_predict_matches_columns_by_name(self, method):
        fit = pickle.loads(pickle.dumps(method(X, 3, seed=1)))
        assert fit.predict(IRIS.iloc[:, ::-1]).tolist() == fit.cluster.tolist()
        with pytest.raises(pyca.InputError, match="lacks columns"):
            fit.predict(X.iloc[:, :3])

    def test_the_fit_and_its_inputs_are_independent(self, method):
        x = X.to_numpy(copy=True)
        centres = x[[0, 60, 120]]
        fit = method(x, centres)
        assert np.array_equal(centres, x[[0, 60, 120]])
        x[:] = 0
        assert pyca.silhouette(fit).avg_width > 0.5

    def test_an_early_stop_is_explained(self, method):
        with pytest.warns(pyca.PycaWarning, match="iter_max=1"):
            fit = method(X, 8, seed=1, iter_max=1)
        assert not fit.converged
        assert "Not converged" in fit.summary()

    @pytest.mark.filterwarnings("ignore::pyca.PycaWarning")
    def test_threads_do_not_change_the_answer(self, method, monkeypatch):
        x, fits = np.random.default_rng(0).normal(size=(30_000, 3)), []
        options = {"nstart": 3} if method is pyca.kmeans else {}
        for threads in 1, 3:
            monkeypatch.setattr(parallel, "_pool_size", lambda threads=threads: threads)
            fits.append(method(x, 4, seed=1, iter_max=5, **options))
        assert fits[0].centers.equals(fits[1].centers)

    @pytest.mark.parametrize(
        ("x", "centers", "message"),
        [
            (IRIS, 3, "Column 'Species'"),
            ([[1, 2], [np.nan, 3], [4, 5]], 2, "missing value at row 1"),
            ([1, 1, 2, 2], 3, "only 2 distinct rows"),
            (X, 0, "centers must be a whole number"),
            (X, 2.5, "centers must be a whole number"),
            (X, X.iloc[[0, 0]], "must be distinct"),
            (X, [[1, 2], [3, 4]], "2 columns; the fit has 4"),
            (X * 1e200, 2, "Rescale"),
        ],
    )
    def test_bad_input(self, method, x, centers, message):
        with pytest.raises(pyca.InputError, match=message):
            method(x, centers, seed=1)


def test_kmeans_names_an_empty_cluster():
    with pytest.raises(pyca.InputError, match="starting centre 3"):
        pyca.kmeans([0, 1, 5, 6], [0, 5, 99])
    with pytest.warns(pyca.PycaWarning, match="cluster 3 is empty"):
        fit = pyca.kmeans([0, 1, 5, 6], [0, 5, 99], algorithm="Lloyd")
    assert fit.predict([100, -1]).tolist() == [2, 1]


def test_cmeans_warns_when_the_centres_collapse():
    with pytest.warns(pyca.PycaWarning, match="collapsed"):
        fit = pyca.cmeans(np.random.default_rng(1).normal(size=(100, 50)), 3, seed=1)
    assert np.allclose(fit.membership, 1 / 3, atol=1e-3)


def test_cmeans_near_one_is_kmeans():
    fit = pyca.cmeans(X, 3, m=1.01, seed=1)
    assert np.allclose(fit.membership.sum(axis=1), 1)
    assert fit.cluster.equals(pyca.kmeans(X, fit.centers, algorithm="Lloyd").cluster)
    with pytest.raises(pyca.InputError, match="m must be a finite number above 1"):
        pyca.cmeans(X, 3, m=0.8)


@pytest.mark.parametrize("scale", [1e-8, 1e100])
def test_cmeans_does_not_depend_on_the_unit(scale):
    fits = [pyca.cmeans(X * factor, 3, m=1.2, seed=1) for factor in (1, scale)]
    assert np.allclose(fits[0].membership, fits[1].membership, atol=1e-3)


def test_memberships_of_new_rows():
    fit = pyca.cmeans(X, 3, seed=1)
    assert np.allclose(fit.predict_membership(X), fit.membership)
    assert np.array_equal(fit.predict_membership(fit.centers), np.eye(3))


def test_validity_of_flat_data_says_what_is_undefined():
    with pytest.warns(pyca.PycaWarning, match="flat"):
        index = pyca.fclust_index(pyca.cmeans(X.assign(copy=X.iloc[:, 0]), 3, seed=1))
    assert index.index[index.isna()].tolist() == ["fhv", "apd", "pd"]


def test_silhouette_takes_any_partition():
    shuffled = IRIS["Species"].sample(frac=1, random_state=0)
    found = pyca.silhouette(shuffled, X)
    assert found.avg_width == pytest.approx(0.5034774)
    assert found.neighbor[0] == "versicolor"
    mixture = pyca.mclust(X, G=2, model_names=["EII"])
    assert pyca.silhouette(mixture, pyca.dist(X)).cluster.equals(
        mixture.classification.rename("cluster")
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pyca.silhouette([1] * 150, X), "from 2 to 149 clusters"),
        (lambda: pyca.silhouette([1, 2], X), "2 values for 150 rows"),
        (lambda: pyca.silhouette([1, None, 2], [1, 2, 3]), "missing for row 1"),
        (lambda: pyca.silhouette([1, 1, 2]), "dist is missing"),
        (lambda: pyca.silhouette([1, 1, 2], pyca.dist([1, 2, 5]).to_frame()), "as_dist"),
        (lambda: pyca.cmdscale(X), "pyca.dist"),
        (lambda: pyca.cmdscale(pyca.dist([[1, 1], [1, np.nan], [np.nan, 2]])), "between 1 and 2"),
        (lambda: pyca.cmdscale(pyca.dist([1, 2, 5]), 3), "from 1 to 2"),
    ],
)
def test_bad_distances_and_groups(call, message):
    with pytest.raises(pyca.InputError, match=message):
        call()


def test_cmdscale_recovers_a_configuration():
    with pytest.warns(pyca.PycaWarning, match="only 4 of the first 6"):
        fit = pyca.cmdscale(pyca.dist(X), 6)
    assert np.allclose(pyca.dist(fit.points).values, pyca.dist(X).values)
    assert fit.flip(2).points[2].equals(-fit.points[2])
