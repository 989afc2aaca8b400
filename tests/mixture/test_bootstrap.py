import numpy as np
import pytest

import pyca
from rbridge.strategies.observations import simulate

FAITHFUL = pyca.datasets.load("faithful")


def test_the_tests_stop_at_the_first_that_is_not_rejected():
    test = pyca.mclust_bootstrap_lrt(FAITHFUL, model_name="VVV", nboot=29, seed=1)
    assert test.obs.round(4).to_dict() == {1: 319.0654, 2: 6.1305}
    assert test.p_value[1] == 1 / 30
    assert "the first G not rejected is 2" in str(test)


def test_the_drawn_seed_repeats_the_test():
    options = {"model_name": "E", "nboot": 5, "max_g": 1}
    test = pyca.mclust_bootstrap_lrt(FAITHFUL["waiting"], **options)
    again = pyca.mclust_bootstrap_lrt(FAITHFUL["waiting"], seed=test.seed, **options)
    assert again.boot.equals(test.boot)


def test_the_null_of_a_spherical_model_is_nested():
    x = simulate("continuous", 60, 6)
    test = pyca.mclust_bootstrap_lrt(x, model_name="EII", nboot=30, max_g=1, seed=1)
    assert test.boot[1].min() > -0.5


def test_a_model_without_a_fit_ends_the_tests():
    x = np.r_[np.linspace(0, 1, 20), np.linspace(5, 6, 20), np.full(20, 9)]
    with pytest.warns(pyca.PycaWarning, match="no fit with G = 3"):
        test = pyca.mclust_bootstrap_lrt(x, model_name="V", nboot=5, max_g=4, seed=1)
    assert test.obs.index.tolist() == [1]
    with pytest.raises(pyca.InputError, match="no fit with G = 2"):
        pyca.mclust_bootstrap_lrt(FAITHFUL[:4], model_name="VVV")
