import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import pyca
from rbridge.comparisons.mixture import MODELS, generated

samples = st.builds(
    generated, st.integers(0, 10**6), st.just(120), st.just(2), st.integers(2, 7).map(np.ones)
)
START = np.arange(120) % 2


@given(samples, st.sampled_from(MODELS))
def test_covariances_obey_their_letters(x, model):
    sigma = pyca.mclust(x, z=START, model_names=model).covariances(range(x.shape[1]))
    volumes = np.linalg.det(sigma) ** (1 / x.shape[1])
    shapes = np.linalg.eigvalsh(sigma) / volumes[:, None]
    assert np.isclose(*volumes, rtol=1e-9) == (model[0] == "E")
    assert np.allclose(*shapes, rtol=1e-9) == (model[1] != "V")
    assert np.allclose(sigma[0] @ sigma[1], sigma[1] @ sigma[0], rtol=1e-9) == (model[2] != "V")
    assert np.allclose(shapes, 1) == (model[1] == "I")


@given(samples, st.sampled_from([model for model in MODELS if model != "VVE"]))
def test_more_steps_never_lower_the_likelihood(x, model):
    loose, tight = (pyca.mclust(x, z=START, model_names=model, tol=tol) for tol in (1e-2, 1e-8))
    assert tight.loglik >= loose.loglik - 1e-5
    assert_allclose(tight.density(logarithm=True).sum(), tight.loglik, rtol=1e-12)
    assert_allclose(tight.z.sum(axis=1), 1, rtol=1e-14)


@given(samples, st.sampled_from(["EII", "VII", "EEE", "VEE", "EEV", "VEV", "EVV", "VVV"]))
def test_turning_and_moving_the_data_changes_nothing(x, model):
    rotation = np.linalg.qr(x[: x.shape[1]])[0]
    fit, moved = (pyca.mclust(y, z=START, model_names=model) for y in (x, x @ rotation + 1e5))
    assert_allclose(moved.loglik, fit.loglik, atol=1e-6)
