import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chisquare

import pyca
import rbridge
from rbridge import comparisons
from rbridge.strategies.responses import simulate


def responses(test):
    return pyca.data_format(test.responses, response_type=test.response_type, key=test.key)


ORDINAL = responses(simulate(150, 8, "ordinal", seed=1))
RATED = responses(simulate(150, 8, "rated", missing=0.2, seed=1))


def test_ordinal_ranks_are_recovered_with_30_percent_missing():
    test = simulate(2000, 30, "ordinal", classes=3, missing=0.3)
    fit = pyca.lra(responses(test), nrank=3)
    assert (fit.student_class == test.student_class).mean() > 0.97
    assert np.abs(fit.category_reference.to_numpy() - test.chances.reshape(-1, 3)).mean() < 0.02


def test_som_learns_nothing_from_missing_answers():
    test = simulate(400, 20, classes=3, missing=0.3)
    fit = pyca.lra(test.responses, nrank=3, method="SOM", maxiter=100)
    assert fit.converged
    assert_allclose(fit.item_reference.mean(axis=1), test.responses.mean(), atol=0.05)
    assert (fit.student_class == test.student_class).mean() > 0.8


@pytest.mark.filterwarnings("ignore:Not converged")
@pytest.mark.parametrize("maxiter", [1, 2, 3])
def test_the_ablest_rank_is_last_after_any_number_of_cycles(maxiter):
    fit = pyca.lra(ORDINAL, nrank=3, method="GTM", maxiter=maxiter)
    assert fit.cycles == maxiter
    assert fit.test_reference.is_monotonic_increasing


@pytest.mark.parametrize(("data", "options"), [(ORDINAL, {}), (RATED, {"min_freq_ratio": 0.12})])
def test_prediction_uses_the_prior_and_the_pooling(data, options):
    fit = pyca.lra(data, nrank=4, trapezoidal=0.1, **options)
    assert_allclose(fit.predict(data.to_frame()).membership, fit.membership, atol=1e-12)
    blank = pd.DataFrame(np.nan, [0], data.items)
    assert_allclose(fit.predict(blank).membership, [[0.1, 0.4, 0.4, 0.1]])


def test_rare_options_are_pooled_but_never_the_key():
    fit = pyca.lra(RATED, min_freq_ratio=1)
    assert fit.category_reference.loc["Item01"].index.tolist() == [RATED.key[0] + 1, "(pooled)"]


@pytest.mark.parametrize("model", [pyca.lra, pyca.lca, pyca.biclustering])
def test_distractors_are_tested_against_each_items_own_options(model):
    frame = RATED.to_frame().astype(float)
    frame["Item01"] = frame["Item01"].clip(upper=2)
    fit = model(pyca.data_format(frame, key=[1, *RATED.key[1:] + 1]))
    counts = pd.crosstab(frame["Item01"], fit.student_class)
    found = pyca.distractor_analysis(fit)
    assert_allclose(found.frequencies.loc["Item01"], counts)
    assert_allclose(found.p_value.loc["Item01"], chisquare(counts).pvalue)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pyca.lra(ORDINAL, nrank=4, trapezoidal=0.3), "trapezoidal .* at most 0.25"),
        (lambda: pyca.lra(ORDINAL, method="SOM"), "method must be one of"),
        (lambda: pyca.lra(ORDINAL, min_freq_ratio=0.1), "min_freq_ratio"),
        (lambda: pyca.lra(RATED, alpha=2), "alpha"),
        (lambda: pyca.lra(np.tri(10, 9, -1), nrank=11, method="SOM"), "only 10 students"),
        (lambda: pyca.distractor_analysis(pyca.lra(ORDINAL)), "rated responses"),
        (lambda: pyca.distractor_analysis(RATED), "rated responses"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(pyca.InputError, match=message):
        call()


@pytest.mark.slow
@pytest.mark.live
@pytest.mark.parametrize(
    ("name", "data", "response_type", "options"),
    [
        ("grm", "J5S1000", "ordinal", {}),
        ("irt", "J15S500", "binary", {"model": 4}),
        ("lra_polytomous", "J15S3810", "ordinal", {"nrank": 3}),
        ("lra_polytomous", "J5S1000", "ordinal", {"nrank": 3, "method": "GTM", "mic": True}),
        ("lra_polytomous", "J21S300", "rated", {"nrank": 5}),
        ("lra_som", "J15S500", "binary", {"nrank": 6, "method": "SOM", "maxiter": 100}),
        ("ctt", "J15S500", "binary", {}),
        ("item_statistics", "J15S3810", "ordinal", {}),
    ],
)
def test_exametrikas_samples(shared, r_session, name, data, response_type, options):
    if r_session.describe(["exametrika"])["packages"]["exametrika"] is None:
        pytest.skip("not run: exametrika is on CRAN only")
    folder = shared / "data" / "exametrika"
    inputs = {"responses": pd.read_csv(folder / f"{data}.csv", index_col=0), **options}
    if response_type == "rated":
        inputs["key"] = pd.read_csv(folder / f"{data}_key.csv")["correct"].tolist()
    (comparison,) = comparisons.select([name])
    outcome = rbridge.compare(comparison, {**inputs, "response_type": response_type}, r_session)
    assert not outcome.verdict.failed, outcome
