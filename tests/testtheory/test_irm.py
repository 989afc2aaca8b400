import numpy as np
import pandas as pd
import pytest

import pyca
from pyca.testtheory.irm_kernels import _extended_sum
from rbridge.strategies.responses import simulate


def formatted(test):
    return pyca.data_format(test.responses, response_type=test.response_type, key=test.key)


@pytest.mark.parametrize("kind", ["binary", "ordinal", "nominal", "rated"])
def test_planted_fields_and_classes_are_found(kind):
    test = simulate(300, 45, kind, classes=3, fields=3, separation=2.5, missing=0.05)
    fit = pyca.biclustering_irm(formatted(test), min_size=70)
    assert pd.crosstab(fit.item_field.to_numpy(), test.item_field).gt(0).sum(axis=None) == 3
    assert fit.n_field == 3
    assert pd.crosstab(fit.student_class, test.student_class).max(axis=1).sum() > 0.95 * 300
    assert (fit.class_sizes >= 70).sum() == 3


def test_noise_gives_one_field_and_one_class():
    test = simulate(100, 12, "ordinal", separation=0)
    fit = pyca.biclustering_irm(formatted(test), stable_limit=40, maxiter=400, seed=1)
    assert (fit.n_field, fit.n_class) == (1, 1)
    assert fit.field_indices is None
    assert "100 students in 1 class," in fit.summary()


def test_unsettled_fields_are_reported():
    with pytest.warns(pyca.PycaWarning, match="not settled after 2 sweeps"):
        fit = pyca.biclustering_irm(simulate(60, 12).responses, maxiter=2)
    assert not fit.converged


def test_a_drawn_seed_is_kept():
    answers = simulate(80, 12, fields=2).responses
    first = pyca.biclustering_irm(answers, seed=None, min_size=5, stable_limit=1)
    again = pyca.biclustering_irm(answers, seed=first.seed, min_size=5, stable_limit=1)
    assert again.student_class.equals(first.student_class)


@pytest.mark.skipif(np.finfo(np.longdouble).nmant != 63, reason="needs x86's long double")
def test_sums_round_as_in_long_double():
    random = np.random.default_rng(0)
    for weights in np.exp(-random.exponential(15, (500, 6))):
        pair, wide = (0.0, 0.0), np.longdouble(0)
        for term in np.r_[weights, -weights[:-1]] / weights.sum():
            pair, wide = _extended_sum(*pair, term), wide + term
            assert np.longdouble(pair[0]) + pair[1] == wide
