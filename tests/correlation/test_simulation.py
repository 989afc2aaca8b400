import numpy as np
import pytest

import pyca
from rbridge.examples import polychoric

SMALL = {"rho": [0.3, -0.6], "categories": [2, 4], "n": 60, "replications": 20}


def test_a_drawn_seed_is_kept_and_repeats_the_study():
    study = pyca.simulate_polychoric(**SMALL)
    assert pyca.simulate_polychoric(**SMALL, seed=study.seed).results.equals(study.results)


def test_jobs_do_not_change_the_answer():
    import joblib

    with joblib.parallel_config("threading"):
        shared = pyca.simulate_polychoric(**SMALL, seed=5, n_jobs=2)
    assert shared.results.equals(pyca.simulate_polychoric(**SMALL, seed=5).results)


def test_estimates_approach_their_limits():
    study = pyca.simulate_polychoric(rho=0.7, categories=[3, 6], n=5000, skew=1, skew_y=-1, seed=1)
    results = study.results
    assert ((results["mean"] - results["limit"]).abs() < 3.5 * results["mc_error"]).all()
    spread = results["rmse"] ** 2 - results["bias"] ** 2
    assert np.allclose(spread, 99 * results["mc_error"] ** 2)


def test_samples_with_a_constant_variable_are_counted():
    study = pyca.simulate_polychoric(rho=0, categories=2, n=3, replications=4000, seed=1)
    assert study.results["undefined"].tolist() == pytest.approx([4000 * 7 / 16] * 2, rel=0.06)


@pytest.mark.parametrize(
    "options", [{"rho": 1}, {"categories": 1}, {"n": []}, {"skew_y": [0, 1]}, {"replications": 1}]
)
def test_bad_options_are_named(options):
    with pytest.raises(pyca.InputError, match=next(iter(options))):
        pyca.simulate_polychoric(**options)


def test_the_worked_example():
    example = polychoric.run()
    assert [row.as_printed for row in example.rows if row.printed] == [True] * 4
    assert all(row.pyca == pytest.approx(row.r, abs=1e-4) for row in example.rows)
    (claims,) = example.tables.values()
    assert claims["evidence"].iloc[0].startswith("in 84 of 84 cells")


@pytest.mark.slow
def test_every_published_claim_holds_at_ten_thousand_replications():
    assert polychoric.claims(*polychoric.experiments(10_000))["holds"].all()
