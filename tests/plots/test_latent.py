import numpy as np
import pytest

import pyca
from rbridge.strategies.responses import simulate


def fitted(model, response_type="binary", students=80, **options):
    test = simulate(students, 4, response_type, fields=2, missing=0.05)
    answers = test.responses.rename(columns={"Item01": r"$\cost_{"})
    return model(pyca.data_format(answers, response_type=response_type, key=test.key), **options)


@pytest.mark.parametrize(
    ("model", "response_type", "kinds"),
    [
        (pyca.biclustering, "ordinal", "Array FRP CRV TRP ScoreField FCRP FCBR LCD CMP"),
        (pyca.biclustering, "nominal", "Array FCRP LCD CMP"),
        (pyca.lca, "rated", "IRP TRP ICRP LCD CMP"),
    ],
)
def test_every_kind_draws(model, response_type, kinds):
    fit = fitted(model, response_type)
    assert list(fit.plots) == kinds.split()
    for kind in list(fit.plots)[:-1]:
        ax = fit.plot(kind)
        assert ax.has_data()
    fit.plot().figure.canvas.draw()


def test_the_array_sorts_students_and_items():
    fit = fitted(pyca.biclustering, method="R")
    image = fit.plot("Array").images[0].get_array()
    rows, columns = (
        np.argsort(x.to_numpy(), stable=True) for x in (fit.student_class, fit.item_field)
    )
    dark = image[:, :: image.shape[1] // 4, 0] < 0.5
    np.testing.assert_array_equal(dark, fit.responses.correct()[rows][:, columns])


def test_profiles_show_the_chosen_rows_under_either_name():
    fit = fitted(pyca.lra, nrank=3)
    ax = fit.plot("CMP", students=["7"])
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), fit.membership.loc[7])
    assert (ax.get_title(), ax.get_xlabel()) == ("Student 7", "Latent rank")
    assert len(fit.plot("RMP").figure.axes) == 9
    with pytest.raises(pyca.InputError, match="items has 'Q9'"):
        fit.plot("IRP", items=["Q9"])


def test_boundaries_are_upper_sums_and_bars_stack_to_one():
    fit = fitted(pyca.biclustering, "ordinal")
    lines = [line.get_ydata() for line in fit.plot("FCBR", fields=[2]).lines]
    np.testing.assert_allclose(lines, 1 - fit.field_reference.loc[2].cumsum()[:-1])
    top = fit.plot("FCRP", fields=[1], style="bar").patches[-1]
    assert top.get_y() + top.get_height() == pytest.approx(1)


@pytest.mark.parametrize("fun", ["Biclustering", "LCA"])
def test_a_search_draws_its_index(fun):
    search = fitted(pyca.grid_search, fun=fun, max_ncls=3)
    ax = search.plot()
    drawn = ax.images[0].get_array() if ax.images else ax.lines[0].get_ydata()
    np.testing.assert_array_equal(np.ravel(drawn), search.index_table.to_numpy().ravel())
