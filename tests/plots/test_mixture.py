import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import pyca

FAITHFUL = pyca.datasets.load("faithful")


def draw(fit, kind, **options):
    return fit.plot(kind, ax=Figure().add_subplot(), **options)


@pytest.fixture(scope="module")
def fit():
    return pyca.mclust(FAITHFUL, G=[1, 2], model_names=["EII", "VVV"])


@pytest.mark.parametrize("kind", ["bic", "icl"])
def test_criterion_curves(fit, kind):
    lines = {line.get_label(): line.get_ydata().tolist() for line in draw(fit, kind).lines}
    assert lines == getattr(fit, f"{kind}_table").to_dict("list")


def test_ellipses_are_one_standard_deviation_out(fit):
    gaps = draw(fit, "classification").lines[0].get_xydata() - fit.mean[1].to_numpy()
    assert_allclose((gaps @ np.linalg.inv(fit.sigma.loc[1]) * gaps).sum(axis=1), 1)


def test_doubtful_rows_are_larger(fit):
    sizes = draw(fit, "uncertainty").collections[0].get_sizes()
    assert sizes.argmax() == fit.uncertainty[fit.classification == 1].argmax()


def test_a_marginal_density_has_unit_area(fit):
    x, y = draw(fit, "density", dimens=["waiting"]).lines[-1].get_data()
    assert np.trapezoid(y, x) == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("kind", ["classification", "uncertainty", "density"])
@pytest.mark.parametrize(("columns", "panels"), [(1, 1), (3, 3)])
def test_a_panel_for_each_pair_also_with_noise(kind, columns, panels):
    x = pyca.datasets.load("iris").iloc[:, :columns].add_prefix("$")
    ax = draw(pyca.mclust(x, G=2, noise=[15, 131]), kind)
    assert (len(ax.figure.axes), ax.get_xlabel()) == (panels, "$Sepal.Length")


def test_an_unknown_column_is_named(fit):
    with pytest.raises(pyca.InputError, match="dimens holds 'height'"):
        draw(fit, "density", dimens=["height"])


def test_the_observed_statistic_is_marked():
    test = pyca.mclust_bootstrap_lrt(FAITHFUL, model_name="EEE", nboot=9, max_g=1, seed=1)
    assert draw(test, "null").lines[0].get_xdata()[0] == test.obs[1]
