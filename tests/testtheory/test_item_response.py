import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime, minimize, rosen, rosen_der
from scipy.special import expit

import pyca
from pyca.testtheory import logistic
from pyca.testtheory.bfgs import minimise

LSAT = pyca.datasets.load("lsat6")
NODES = np.linspace(-3.2, 3.2, 17)


def answers(slopes, thresholds, students, missing=0.0, lower=0.0, upper=1.0):
    """Answers from 0 under a graded model, or a logistic one if there is one threshold."""
    random = np.random.default_rng(1)
    theta = random.normal(size=students)
    logits = slopes[:, None] * (theta[:, None, None] - thresholds.reshape(len(slopes), -1))
    draws = random.random((students, len(slopes), 1))
    frame = pd.DataFrame((draws < lower + (upper - lower) * expit(logits)).sum(axis=2))
    return frame.mask(random.random(frame.shape) < missing).add_prefix("Q"), theta


@pytest.fixture(scope="module")
def fit():
    return pyca.irt(answers(np.linspace(0.8, 2, 12), np.linspace(-1, 1, 12), 300)[0], model=4)


@pytest.mark.parametrize(("model", "loglik"), [(2, -3897.199), (3, -3890.267)])
def test_exametrikas_sample(shared, model, loglik):
    folder = shared / "data" / "exametrika"
    expected = json.loads((folder / "expected.json").read_text())["cases"][f"irt_{model}pl"]
    fit = pyca.irt(pd.read_csv(folder / "J15S500.csv"), model=model)
    assert fit.cycles == expected["n_cycle"]
    assert_allclose(fit.params, expected["params"], atol=1e-6)
    assert_allclose(fit.item_psd, expected["itemPSD"], atol=1e-6)
    assert_allclose(fit.ability.T, [expected["EAP"], expected["PSD"]], atol=1e-6)
    for name in ("bench_log_like", "null_log_like", "model_df", "null_df"):
        assert fit.fit_indices[name] == pytest.approx(expected["TestFitIndices"][name])
    assert fit.loglik == pytest.approx(loglik, abs=1e-3)
    # R's value is this one with the steepest item's prior removed in place of each item's own.
    log_slopes = np.log(fit.params["slope"].to_numpy())
    priors = -2 * log_slopes**2 - log_slopes
    fault = (priors - priors[log_slopes.argmax()]).sum()
    assert fit.loglik + fault == pytest.approx(expected["log_lik"], abs=1e-4)


def test_two_parameters_are_recovered_with_30_percent_missing():
    slopes, locations = np.tile([0.8, 1.2, 1.8], 10), np.linspace(-1.5, 1.5, 30)
    data, theta = answers(slopes, locations, 5000, missing=0.3)
    fit = pyca.irt(data)
    errors = (fit.params - np.c_[slopes, locations]).to_numpy()
    assert np.sqrt((errors**2).mean(axis=0)).max() < 0.08
    assert 0.7 < (errors / fit.item_psd.to_numpy()).std() < 1.5
    assert ((fit.ability["EAP"] - theta) / fit.ability["PSD"]).std() == pytest.approx(1, abs=0.05)
    assert fit.fit_indices["model_Chi_sq"] > 0


@pytest.mark.parametrize(("model", "upper"), [(3, 1), (4, 0.92)])
def test_asymptotes_are_recovered_with_30_percent_missing(model, upper):
    slopes, locations = np.full(30, 2.0), np.linspace(-1, 1, 30)
    fit = pyca.irt(answers(slopes, locations, 8000, 0.3, 0.2, upper)[0], model=model)
    truth = np.c_[slopes, locations, np.full(30, 0.2), np.full(30, upper)][:, :model]
    errors = np.sqrt(((fit.params - truth) ** 2).mean())
    assert (errors < {3: [0.3, 0.1, 0.04], 4: [0.4, 0.1, 0.05, 0.04]}[model]).all()


def test_graded_parameters_are_recovered_with_30_percent_missing():
    slopes = np.linspace(1, 2, 8)
    thresholds = np.linspace(-0.5, 0.5, 8)[:, None] + [-1, 0, 1]
    fit = pyca.grm(answers(slopes, thresholds, 3000, missing=0.3)[0])
    assert fit.converged
    assert np.sqrt(((fit.params - np.c_[slopes, thresholds]) ** 2).mean()).max() < 0.1


def test_graded_model_of_binary_items_is_bock_and_liebermans():
    fit = pyca.grm(LSAT)
    assert fit.loglik == pytest.approx(-2466.653, abs=1e-3)
    assert_allclose(fit.params["slope"], [0.825, 0.723, 0.890, 0.689, 0.657], atol=3e-3)


@pytest.mark.parametrize("model", [2, 3, 4])
def test_the_m_step_finds_the_mode_also_at_the_locations_limit(model):
    truth = np.array([[1.5, 0.3, 0.2, 0.9], [0.3, 9, 0.01, 0.99]])[:, :model]
    right = 5000 * logistic.curves(truth, NODES).right
    wrong, start = 5000 - right, np.tile([0.2, -3, 0.05, 0.95][:model], (2, 1))
    best, value = logistic.maximise(start, NODES, right, wrong)
    for item in range(2):

        def loss(x, item=item):
            fitted = logistic.log_likelihood(x[None], NODES, right[item], wrong[item])
            return -(fitted + logistic.log_prior(x[None]))[0]

        bounds = [(1e-3, 20), (-5, 5), (1e-9, 1 - 1e-9), (1e-9, 1 - 1e-9)][:model]
        assert -minimize(loss, best[item], bounds=bounds).fun < value[item] + 1e-6
    assert best[1, 1] == 5 or model > 2


def test_bfgs_takes_rs_steps_on_rosenbrocks_function():
    start = np.array([-1.2, 1])
    best = minimise(lambda x: (rosen(x), lambda: rosen_der(x)), start, reltol=2**-26, maxit=100)
    assert (best.steps, best.converged) == (43, True)  # the count in R's example for optim
    assert_allclose(best.point, 1, atol=1e-6)


def test_information_is_the_squared_slope_over_the_variance(fit):
    slope = approx_fprime([0.4], lambda theta: fit.item_response(theta).iloc[0]).ravel()
    chance = fit.item_response(0.4).iloc[0]
    assert_allclose(fit.item_information(0.4).iloc[0], slope**2 / chance / (1 - chance), rtol=1e-5)
    assert np.isfinite(fit.test_information([-1e4, 1e4])).all()


def test_q3_is_the_correlation_of_the_residuals():
    fit = pyca.irt(LSAT)
    residuals = LSAT.to_numpy() - fit.item_response(fit.ability["EAP"]).to_numpy()
    assert_allclose(fit.q3, np.corrcoef(residuals.T), atol=1e-12)


@pytest.mark.parametrize("model", [pyca.irt, pyca.grm])
def test_new_students_are_scored_by_item_name(model):
    fit = pickle.loads(pickle.dumps(model(LSAT)))
    assert_allclose(fit.predict(LSAT.iloc[-3:, ::-1]), fit.ability.iloc[-3:], atol=1e-12)
    blank = fit.predict(LSAT.iloc[:1] * np.nan).iloc[0]
    assert_allclose(blank[["EAP", "PSD"]], [0, 1], atol=0.005)
    with pytest.raises(pyca.InputError, match="has the answer 7"):
        fit.predict(LSAT.iloc[:1] * 0 + 7)


def test_a_very_long_test_does_not_underflow():
    data, theta = answers(np.ones(1500), np.linspace(-1, 1, 1500), 40)
    with pytest.warns(pyca.PycaWarning):
        fit = pyca.irt(data, maxiter=2)
    assert np.corrcoef(fit.ability["EAP"], theta)[0, 1] > 0.98


def test_a_reversed_item_is_named():
    data = answers(np.full(12, 1.5), np.zeros(12), 300)[0]
    data["Q3"] = 1 - data["Q3"]
    with pytest.warns(pyca.PycaWarning, match="'Q3' falls"):
        assert pyca.irt(data).params["slope"].idxmin() == "Q3"
    with pytest.warns(pyca.PycaWarning, match="'Q3' has a slope near zero"):
        pyca.grm(data)


@pytest.mark.parametrize("model", [pyca.irt, pyca.grm])
def test_an_unfinished_fit_says_so(model):
    with pytest.warns(pyca.PycaWarning, match="raise maxiter"):
        assert "Not converged" in model(LSAT, maxiter=2).summary()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pyca.irt(LSAT, model=1), "model must be one of 2, 3, 4"),
        (lambda: pyca.irt(LSAT * 2), "not binary"),
        (lambda: pyca.irt(LSAT.iloc[:, :1]), "at least 2 items"),
        (lambda: pyca.grm(LSAT.iloc[:, :1]), "at least 2 items"),
        (lambda: pyca.grm(LSAT.replace({0: "no", 1: "yes"})), "no order"),
        (lambda: pyca.irt(LSAT).test_information([0, np.nan]), "theta has a missing value"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(pyca.InputError, match=message):
        call()
