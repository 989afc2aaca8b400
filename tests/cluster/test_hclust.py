import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy

import pyca
from pyca.cluster import hclust as module
from pyca.cluster.ward import ward_merges
from rbridge.strategies.observations import simulate

IRIS = pyca.datasets.load("iris")
X = IRIS.iloc[:, :4]


def ward_groups(x, k):
    return "".join(map(str, pyca.cutree(pyca.hclust(x, "ward.D2"), k)))


def test_iris_gives_the_printed_table():
    groups = pyca.cutree(pyca.hclust(pyca.dist(X), method="ward.D2"), k=3)
    table = pd.crosstab(groups, IRIS.iloc[:, 4]).to_numpy().tolist()
    assert table == [[50, 0, 0], [0, 49, 15], [0, 1, 35]]


def test_ties_break_as_in_r():
    assert ward_groups([5, 0, 0, 5, 2, 3], 2) == "122111"
    assert set(ward_groups([[0, 0], [0, 1], [1, 0], [1, 1]], 3)) == set("123")


@pytest.mark.parametrize(("name", "groups"), [("ties", "1111122"), ("rounding", "11211122")])
def test_hard_cases(shared, name, groups):
    x = np.loadtxt(shared / f"data/hard-cases/ward_{name}.csv", delimiter=",")
    assert ward_groups(x, 2) == groups


@pytest.mark.parametrize("d", [[[0, 3, 4], [3, 0, 1], [4, 1, 0]], np.array([3.0, 4, 1])])
def test_distances_are_not_taken_for_observations(d):
    with pytest.raises(pyca.InputError, match="as_dist"):
        pyca.hclust(d, "ward.D2")
    assert pyca.hclust(pyca.as_dist(d), "ward.D2").height == pytest.approx([1, 4.0414519])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pyca.hclust(IRIS), "Species"),
        (lambda: pyca.hclust([[1, 2]]), "only one row"),
        (lambda: pyca.hclust([]), "empty"),
        (lambda: pyca.hclust([[1, 2], [np.inf, 0]]), "infinite value at row 1, column 0"),
        (lambda: pyca.hclust([[0, 0], [1, np.nan], [np.nan, 1]]), "rows 1 and 2 is missing"),
        (lambda: pyca.hclust(pyca.as_dist([1, 1e200, 1]), "ward.D2"), "rows 0 and 2 is above"),
        (lambda: pyca.hclust(X, "ward"), "one of 'ward.D'"),
        (lambda: pyca.hclust([1, 2, 3], members=[1, 0, 1]), "members.*row 1"),
        (lambda: pyca.hclust([1, 2, 3], members=[1, 1]), "2 values for 3 rows"),
        (lambda: pyca.dist(X * 1e-170), "Rescale"),
        (lambda: pyca.dist(X, "minkowski", p=0), "p must be"),
        (lambda: pyca.dist(np.zeros((2_000_000, 1))), "2,000,000 rows needs about"),
        (lambda: pyca.as_dist([[0, 1], [2, 0]]), "not symmetric at row 0, column 1"),
        (lambda: pyca.as_dist(X), "square"),
        (lambda: pyca.cutree(pyca.hclust(X)), "either k"),
        (lambda: pyca.cutree(pyca.hclust(X), 151), "from 1 to 150"),
        (lambda: pyca.cutree(pyca.hclust(X, "centroid"), h=1), "cut it by k"),
        (lambda: pyca.cutree(X, 2), "result of pyca.hclust"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(pyca.InputError, match=message):
        call()


def test_similarities_get_a_warning():
    with pytest.warns(pyca.PycaWarning, match="diagonal"):
        pyca.as_dist(X.corr())


def test_scipy_reads_the_tree():
    x = simulate("continuous", 40, 3)
    tree = pyca.hclust(x, "average")
    linkage = tree.to_scipy()
    assert hierarchy.is_valid_linkage(linkage)
    assert hierarchy.leaves_list(linkage).tolist() == tree.order.tolist()
    expected = hierarchy.cophenet(hierarchy.linkage(x, "average"))
    np.testing.assert_allclose(pyca.cophenetic(tree).values, expected)


def test_labels_survive_and_inputs_are_kept():
    arrests = pyca.datasets.load("usarrests")
    d = pyca.dist(arrests)
    before = d.values.copy()
    tree = pickle.loads(pickle.dumps(pyca.hclust(d, "ward.D2")))
    assert np.array_equal(d.values, before)
    assert pyca.cutree(tree, [2, 3]).index.equals(arrests.index)
    assert pyca.as_dist(d.to_frame()).labels.equals(arrests.index)
    assert "Alabama" in repr(d)
    assert "ward.D2" in repr(tree)
    assert tree.tables()["merges"]["size"].iloc[-1] == 50


@pytest.mark.parametrize(
    ("kind", "columns", "by_centroids"),
    [("clustered", 9, True), ("continuous", 1, True), ("repeated", 3, True), ("likert", 6, False)],
)
def test_centroids_give_the_tree_of_the_matrix(kind, columns, by_centroids):
    x = simulate(kind, 1200, columns) + 1000
    assert (ward_merges(x, stop_at_ties=True) is not None) == by_centroids
    direct, stored = pyca.hclust(x, "ward.D2"), pyca.hclust(pyca.dist(x), "ward.D2")
    assert np.array_equal(direct.merge, stored.merge)
    np.testing.assert_allclose(direct.height, stored.height, rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("kind", ["likert", "binary", "rounded"])
def test_without_exact_ties_each_merge_is_still_wards(kind, monkeypatch):
    x = simulate(kind, 1100, 4)
    monkeypatch.delattr(module, "condensed")
    tree = pyca.hclust(x, "ward.D2", exact_ties=False)
    assert hierarchy.is_valid_linkage(tree.to_scipy())
    for k in (1, 7, 60):
        groups = pd.DataFrame(x).groupby(pyca.cutree(tree, k))
        within = ((x - groups.transform("mean").to_numpy()) ** 2).sum()
        assert (tree.height[: len(x) - k] ** 2).sum() / 2 == pytest.approx(within)


def test_plots_show_every_merge_and_keep_labels_as_text():
    x = pd.DataFrame({"x": [1, 2, 6, 9]}, ["$a$", "b", "c", "d"])
    tree = pyca.hclust(x)
    ax = tree.plot(k=2)
    assert len(ax.collections[0].get_segments()) == 3
    assert [text.get_text() for text in ax.get_xticklabels()] == list(x.index[tree.order])
    assert not ax.get_xticklabels()[0].get_parse_math()
    assert tree.plot("heights").lines[0].get_ydata().tolist() == [8, 3, 1]
    assert pyca.dist(x).plot().images[0].get_array()[0, 3] == 8
