import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import pyca
from rbridge.strategies.responses import simulate

BINARY = simulate(120, 4, separation=1.5).responses.rename(columns={"Item01": r"$\bad{$"})
ORDINAL = pyca.data_format(simulate(120, 4, "ordinal").responses, response_type="ordinal")
CHOICES = simulate(120, 4, "rated")
RATED = pyca.data_format(CHOICES.responses, key=CHOICES.key)

pytestmark = pytest.mark.filterwarnings("ignore::pyca.PycaWarning")


def drawn(result, kind=None, **options):
    return result.plot(kind, ax=Figure().add_subplot(), **options)


@pytest.mark.parametrize(
    "make",
    [
        lambda: pyca.irt(BINARY, model=3),
        lambda: pyca.grm(ORDINAL),
        lambda: pyca.lra(ORDINAL),
        lambda: pyca.distractor_analysis(pyca.lra(RATED)),
        lambda: pyca.ctt(BINARY),
        lambda: pyca.test_statistics(pyca.data_format(BINARY, w=[0.3, 1, 1, 1])),
        lambda: pyca.item_statistics(RATED),
        lambda: pyca.inter_item_analysis(ORDINAL),
        lambda: pyca.dimensionality(BINARY),
    ],
)
def test_every_kind_draws_and_the_result_prints(make):
    result = make()
    assert result.summary() and result.tables() and result.to_dict()
    for kind in result.plots:
        ax = drawn(result, kind)
        ax.figure.draw_without_rendering()
        assert ax.has_data()


def test_curves_are_the_models():
    fit = pyca.irt(BINARY)
    lines = drawn(fit, "IRF", items=["Item03", "Item02"], overlay=True).lines
    assert_allclose([line.get_ydata() for line in lines], fit.item_response().iloc[:, [2, 1]].T)
    assert_allclose(drawn(fit, "TIF").lines[0].get_ydata(), fit.test_information())
    with pytest.raises(pyca.InputError, match="items has 'Item99'"):
        drawn(fit, items=["Item99"])


def test_graded_curves_cannot_be_overlaid():
    with pytest.raises(pyca.InputError, match="cannot be overlaid"):
        drawn(pyca.grm(ORDINAL), overlay=True)


def test_the_key_is_at_the_bottom_of_the_distractors():
    found = pyca.distractor_analysis(pyca.lra(RATED))
    bars = drawn(found, items=["Item02"]).containers[0]
    assert_allclose(bars.datavalues, found.proportions.loc["Item02", found.key["Item02"]])
    assert not np.any([bar.get_y() for bar in bars])


def test_rated_ranks_offer_no_boundaries():
    assert "ICBR" not in pyca.lra(RATED).plots
