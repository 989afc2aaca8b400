import numpy as np

import pyca
from rbridge.strategies.ordinal import questionnaire

DATA = questionnaire(300, [3, 4, 3]).rename(columns={"q1": "$a^$"})


def texts(ax):
    ax.get_figure(root=True).draw_without_rendering()
    return [text.get_text() for text in ax.texts]


def test_the_heat_map_shows_the_matrix_on_a_fixed_scale():
    fit = pyca.polychoric_matrix(DATA)
    ax = fit.plot(partial=True)
    assert np.array_equal(ax.images[0].get_array(), fit.partial_correlations())
    assert ax.images[0].get_clim() == (-1, 1)
    assert texts(ax)[::4] == ["1.00"] * 3
    assert ax.get_yticklabels()[0].get_text() == "$a^$"


def test_a_large_heat_map_thins_its_labels_and_drops_the_numbers():
    ax = pyca.chatterjee_matrix(questionnaire(20, [3] * 64), B=1, seed=1).plot()
    assert (len(ax.get_xticks()), len(ax.texts)) == (32, 0)


def test_the_latent_plot_shows_each_count():
    assert texts(pyca.polychor([[10, 5, 2], [3, 12, 4]]).plot()) == ["10", "5", "2", "3", "12", "4"]


def test_the_simulation_has_a_line_for_each_estimator_and_number_of_categories():
    study = pyca.simulate_polychoric(rho=0.5, categories=[2, 5], n=[90, 50], replications=9, seed=1)
    for kind in ("bias", "rmse"):
        lines = [bars.lines[0] for bars in study.plot(kind).containers]
        assert [list(line.get_xdata()) for line in lines] == [[50, 90]] * 4
        drawn = sorted(np.concatenate([line.get_ydata() for line in lines]))
        assert drawn == sorted(study.results[kind].abs())


def test_with_one_sample_size_the_skews_are_the_axis():
    study = pyca.simulate_polychoric(rho=0.5, categories=5, n=50, skew=[0, 1], replications=2)
    assert [label.get_text() for label in study.plot().get_xticklabels()] == ["0 / 0", "1 / 1"]


def test_the_network_names_its_items_and_the_path_marks_the_choice():
    fit = pyca.glasso(DATA)
    assert set(DATA) <= set(texts(fit.plot()))
    assert fit.plot("path").lines[1].get_xydata().tolist() == [[fit.lambda_opt, fit.ebic_opt]]
