import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import pyca
from rbridge.strategies.observations import observations

pytestmark = pytest.mark.filterwarnings("ignore::pyca.PycaWarning")


@given(observations(min_rows=8), st.integers(2, 4), st.integers(0, 99))
def test_no_single_move_improves_hartigan_wong(x, k, seed):
    assume(len(np.unique(x, axis=0)) >= k)
    fit = pyca.kmeans(x, k, seed=seed, iter_max=100)
    assume(fit.converged)
    own, sizes = fit.cluster.to_numpy() - 1, fit.size.to_numpy()
    squares = ((x[:, None] - fit.centers.to_numpy()) ** 2).sum(axis=2)
    saving = squares[np.arange(len(x)), own] * sizes[own] / np.maximum(sizes[own] - 1, 1)
    cost = np.where(own[:, None] == np.arange(k), np.inf, squares * sizes / (sizes + 1))
    assert (cost.min(axis=1) >= saving - 1e-9).all()


@given(observations(min_rows=6, kinds=["continuous", "clustered"]), st.floats(1.2, 3))
def test_a_cmeans_weight_of_two_is_a_repeated_row(x, m):
    options = {"m": m, "iter_max": 4, "reltol": 1e-300}
    weighted = pyca.cmeans(x, x[:2], weights=[1] * (len(x) - 1) + [2], **options)
    assert np.allclose(weighted.centers, pyca.cmeans(np.r_[x, x[-1:]], x[:2], **options).centers)


@given(observations(min_rows=4, max_rows=15))
def test_the_additive_constant_makes_distances_euclidean(x):
    d = pyca.dist(x, "manhattan")
    assume(d.values.any())
    fit = pyca.cmdscale(d, len(x) - 1, add=True)
    assert np.allclose(pyca.dist(fit.points).values, d.values + fit.ac, atol=1e-5)
