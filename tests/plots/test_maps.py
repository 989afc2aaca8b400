from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection, PolyCollection
from numpy.testing import assert_allclose

import pyca
from rbridge import examples


@pytest.fixture(scope="module")
def caith():
    return pyca.corresp(pyca.datasets.load("caith"), nf=3)


@pytest.fixture(scope="module")
def crowded():
    rows = np.random.default_rng(0).multinomial(3000, [0.3, 0.3, 0.2, 0.2], 30)
    table = np.r_[rows, [[900, 20, 30, 50], [20, 30, 700, 100]]]
    return pyca.corresp(pd.DataFrame(table, [*map("row {}".format, range(30)), "Москва", "$_$"]))


def drawn_points(ax):
    return np.vstack([c.get_offsets() for c in ax.collections if isinstance(c, PathCollection)])


def visible_labels(ax):
    ax.figure.draw_without_rendering()
    return {text.get_text(): text.get_window_extent() for text in ax.texts if text.get_visible()}


def test_a_map_has_equal_axes_and_their_inertia(caith):
    ax = caith.plot(axes=(1, 3))
    assert ax.get_aspect() == 1
    assert ax.get_xlabel() == "Axis 1 (inertia 0.199, 86.6%)"
    assert ax.get_ylabel().startswith("Axis 3")
    assert_allclose(
        drawn_points(ax), np.r_[caith.rows.principal, caith.columns.principal][:, [0, 2]]
    )


def test_asymmetric_and_contribution_maps(caith):
    rows, columns = caith.rows, caith.columns
    assert_allclose(
        drawn_points(caith.plot(scaling="rows")), np.r_[rows.principal, columns.standard][:, :2]
    )
    points = drawn_points(caith.plot(scaling="column_contribution"))
    assert_allclose(points[:4] ** 2, rows.contributions[[1, 2]])
    assert_allclose(points[4:], columns.principal[[1, 2]])


def test_crowded_labels_do_not_overlap_at_any_size(crowded):
    ax = crowded.plot()
    for size, fewest in ((7.5, 6), 36), ((4, 3), 10):
        ax.figure.set_size_inches(size)
        boxes = visible_labels(ax)
        assert len(boxes) >= fewest
        assert not any(first.overlaps(second) for first, second in combinations(boxes.values(), 2))


def test_a_filter_keeps_the_top_contributors(crowded):
    ax = crowded.plot(show="rows", top=2)
    assert set(visible_labels(ax)) == {"Москва", "$_$"}
    assert len(drawn_points(ax)) == 32


def test_one_axis_is_drawn_on_a_line():
    ax = pyca.corresp([[5, 1], [2, 7], [3, 3]]).plot()
    assert not drawn_points(ax)[:, 1].any()
    assert len(ax.get_yticks()) == 0


def test_a_crowd_of_respondents_is_a_density():
    ax = pyca.mca(np.random.default_rng(0).integers(4, size=(5000, 6))).plot(show="both")
    (density,) = [c for c in ax.collections if isinstance(c, PolyCollection)]
    assert density.get_array().sum() == 5000
    assert len(drawn_points(ax)) == 24


def test_plots_of_an_mca():
    survey = pyca.datasets.load("survey29").assign(income=np.arange(29))
    fit = pyca.mca(survey, supplementary="age", supplementary_numeric="income", passive="today:3")
    names = [text.get_text() for text in fit.plot().get_legend().get_texts()]
    assert names == ["risk", "today", "adventure", "Passive", "Supplementary"]
    by_age = fit.rows.principal.loc[survey.sort_values("age", kind="stable").index]
    assert_allclose(drawn_points(fit.plot("respondents", by="age")), by_age)
    assert_allclose(drawn_points(fit.plot("variables")), np.r_[fit.eta2, fit.correlations**2])
    assert_allclose(drawn_points(fit.plot("correlations")), fit.correlations)


def test_bars_show_the_fits_numbers(caith):
    assert_allclose([bar.get_height() for bar in caith.plot("scree").patches], caith.percent)
    widths = [bar.get_width() for bar in caith.plot("contributions", axis=2, show="rows").patches]
    assert_allclose(sorted(widths), sorted(caith.rows.contributions[2]))
    widths = np.reshape([bar.get_width() for bar in caith.plot("profiles").patches], (5, 5))
    assert_allclose(widths[:, -1], caith.columns.mass)


def test_the_stretched_triangle_shows_chi_square_distances():
    fit = pyca.corresp(pyca.datasets.load("caith")[["fair", "medium", "black"]])
    points = drawn_points(fit.plot("ternary", stretch=True))[:4]
    assert_allclose(
        np.linalg.norm(points[:, None] - points, axis=2), fit.row_distances(), atol=1e-12
    )


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("map", {"axes": (1, 4)}, "keeps only 3"),
        ("map", {"axes": (1, 1)}, "two different axes"),
        ("map", {"scaling": "rowgreen"}, "scaling must be one of"),
        ("ternary", {}, "three columns or three rows"),
    ],
)
def test_bad_options(caith, kind, options, message):
    with pytest.raises(pyca.InputError, match=message):
        caith.plot(kind, **options)


@pytest.mark.parametrize("name", ["caith", "geometry"])
def test_worked_examples_come_out_as_printed(name):
    for row in examples.run(name).rows:
        assert row.as_printed, row
        assert row.r is None or row.pyca == pytest.approx(row.r, abs=1e-9)
