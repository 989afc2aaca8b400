import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import pyca
from rbridge.strategies.observations import observations

MONOTONE = st.sampled_from(["ward.D2", "single", "complete", "average", "mcquitty"])


@given(observations(), MONOTONE, st.data())
def test_cuts_have_k_nested_groups(x, method, data):
    tree = pyca.hclust(pyca.dist(x), method)
    k = data.draw(st.integers(2, len(x)))
    cuts = pyca.cutree(tree, [k - 1, k])
    assert cuts[k].unique().tolist() == list(range(1, k + 1))
    assert cuts.groupby(k)[k - 1].nunique().max() == 1
    assert (np.diff(tree.height) > -1e-12).all()


@given(observations())
def test_wards_heights_add_up_to_the_sum_of_squares(x):
    height = pyca.hclust(pyca.dist(x), "ward.D2").height
    np.testing.assert_allclose((height**2).sum() / 2, ((x - x.mean(axis=0)) ** 2).sum(), atol=1e-12)


@given(observations())
def test_single_and_complete_linkage_bracket_the_distances(x):
    d = pyca.dist(x)
    low, high = (pyca.cophenetic(pyca.hclust(d, m)).values for m in ("single", "complete"))
    assert (low <= d.values).all()
    assert (d.values <= high).all()


@given(observations(), MONOTONE)
def test_doubling_the_data_changes_no_merge(x, method):
    once, twice = (pyca.hclust(pyca.dist(x * scale), method) for scale in (1, 2))
    assert np.array_equal(once.merge, twice.merge)
    assert np.array_equal(2 * once.height, twice.height)
