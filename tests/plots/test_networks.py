import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import FancyArrowPatch

import pyca
from pyca.plots.graphs import draw_directed, draw_weighted
from rbridge.strategies.responses import simulate

ANSWERS = simulate(120, 12, fields=3).responses
CONF = [1, 2, 3] * 4
FITS = {
    "bnm": lambda: pyca.bnm_ga(ANSWERS, max_generation=3),
    "ldlra": lambda: pyca.ldlra(ANSWERS, {2: [("Item01", "Item02")]}),
    "ldb": lambda: pyca.ldb(ANSWERS, [(1, 2, 1), (2, 3, 2)], conf=CONF),
    "binet": lambda: pyca.binet(ANSWERS, [(1, 2, 1), (2, 3, 2), (2, 3, 3)], conf=CONF, ncls=4),
    "irm": lambda: pyca.biclustering_irm(ANSWERS),
}


@pytest.mark.parametrize("model", FITS)
def test_every_kind_draws_something(model):
    fit = FITS[model]()
    for kind in fit.plots:
        drawn = fit.plot(kind).figure.axes
        assert any(panel.has_data() or panel.texts for panel in drawn), kind


def test_arrows_point_right_and_nodes_stay_apart():
    fit = FITS["bnm"]()
    ax = fit.plot("graph")
    ax.figure.draw_without_rendering()
    places = {text.get_text(): text.get_position()[0] for text in ax.texts}
    assert all(places[parent] < places[child] for parent, child in fit.edges.to_numpy())
    assert len(ax.findobj(FancyArrowPatch)) == len(fit.edges)
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


def test_steps_are_labelled_with_their_fields_and_loose_classes_listed():
    ax = FITS["binet"]().plot("graph")
    assert {"F1", "F2, F3"} <= {text.get_text() for text in ax.texts}
    assert ax.get_xlabel() == "Without edges: Class 4"


def test_graphs_without_edges():
    empty = pd.DataFrame(np.zeros((3, 3)))
    assert draw_directed(empty).get_xlabel() == "No edges"
    assert len(draw_weighted(empty).texts) == 3
    with pytest.raises(pyca.InputError, match="No field has a parent"):
        pyca.ldb(ANSWERS, [], conf=CONF).plot("FieldPIRP")


def test_width_shows_strength_and_dashes_show_sign():
    weights = pd.DataFrame([[1, 0.6, -0.3], [0.6, 1, 0], [-0.3, 0, 1]])
    positive, negative = draw_weighted(weights).collections
    assert positive.get_linewidth()[0] == pytest.approx(2 * negative.get_linewidth()[0])
    assert [lines.get_linestyle()[0][1] is None for lines in (positive, negative)] == [True, False]
