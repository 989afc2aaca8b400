import numpy as np
import pytest
from matplotlib.figure import Figure

import pyca

X = pyca.datasets.load("iris").iloc[:, :4]
CAITH = pyca.corresp(pyca.datasets.load("caith"))


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_clusters_show_every_row_on_the_named_columns(ax):
    fit = pyca.kmeans(X, 3, seed=1)
    fit.plot(ax=ax, columns=["Petal.Length", "Sepal.Width"])
    shown = ax.collections[0].get_offsets()
    assert np.array_equal(shown, X.loc[fit.cluster == 1, ["Petal.Length", "Sepal.Width"]])
    assert ax.get_xlabel() == "Petal.Length"


def test_one_column_is_drawn_against_the_cluster(ax):
    assert pyca.kmeans(X.iloc[:, 0], 2, seed=1).plot(ax=ax).get_ylabel() == "Cluster"


def test_memberships_stack_to_one(ax):
    pyca.cmeans(X, 3, seed=1).plot("membership", ax=ax)
    assert np.allclose(ax.patches[-1].get_data().values, 1)


def test_the_silhouette_marks_its_mean(ax):
    pyca.kmeans(X, 3, seed=1).plot("silhouette", ax=ax)
    assert ax.lines[0].get_xdata()[0] == pytest.approx(0.5528, abs=1e-4)


def test_the_scree_of_a_scaling_shows_negative_eigenvalues(ax):
    fit = pyca.cmdscale(pyca.dist(X, "manhattan"), eig=True)
    assert min(bar.get_height() for bar in fit.plot("scree", ax=ax).patches) == fit.eig.min()


def test_a_scaling_labels_its_points(ax):
    pyca.cmdscale(pyca.dist(pyca.datasets.load("usarrests"))).plot(ax=ax)
    assert "Ohio" in [text.get_text() for text in ax.texts]


def test_ellipses_have_their_area_and_state_method_and_level(ax):
    boot = CAITH.bootstrap(200, method="partial", seed=1)
    boot.plot(ax=ax, level=0.9, points="columns")
    x, y = ax.collections[0].get_paths()[1].vertices.T
    area = abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2
    assert area == pytest.approx(boot.ellipses(0.9)["area"].iloc[1], rel=2e-3)
    assert "90% confidence ellipses\nBootstrap: partial" in ax.get_title("left")


@pytest.mark.parametrize(("kind", "count"), [("ellipses", 9), ("rows", 4), ("hulls", 9)])
def test_there_is_a_region_for_each_point(ax, kind, count):
    CAITH.bootstrap(50, seed=1).plot(kind, ax=ax)
    assert sum(len(c.get_paths()) for c in ax.collections if c.zorder == 0.7) == count


def test_eigenvalue_intervals_are_drawn(ax):
    boot = CAITH.bootstrap(50, seed=1)
    (_, low), (_, high) = boot.plot("eigenvalues", ax=ax).collections[0].get_segments()[1]
    assert [low, high] == boot.eigenvalue_intervals().loc[2, ["lower", "upper"]].tolist()


def test_a_typology_has_a_panel_for_each_cluster(ax):
    types = pyca.mca(pyca.datasets.load("survey29")).typology()
    titles = [panel.get_title("left") for panel in types.plot("description", ax=ax).figure.axes]
    assert titles == ["Cluster 1", "Cluster 2", "Cluster 3"]
    assert len(types.plot(ax=Figure().add_subplot()).collections) == 3
    cut = types.plot("dendrogram", ax=Figure().add_subplot()).lines[-1].get_ydata()[0]
    assert (types.tree.height > cut).sum() == 2
