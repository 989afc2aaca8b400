import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import pyca
from pyca.correspondence.spectrum import leading_eigenpairs

SIZE = 120
BULKS = {
    "none": np.zeros(SIZE),
    "dense": np.linspace(0, 0.5, SIZE),
    "crowded at the top": 0.5 - np.linspace(0, 0.7, SIZE) ** 2,
    "falling fast": 0.5 ** np.arange(1, SIZE + 1),
    "mostly negative": np.linspace(-40, 0.5, SIZE),
}


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from([1, 1 - 1e-9, 0.9, 0.5001, 0.5]), max_size=12),
    st.sampled_from(list(BULKS)),
    st.integers(1, 12),
    st.sampled_from([1, 1e-20, 1e20]),
)
@example([], "none", 3, 1)
@example([0.9, 0.5, 0.5], "dense", 3, 1)
@example([0.5], "mostly negative", 2, 1)
@example([0.5001] * 4, "crowded at the top", 5, 1)
def test_lanczos_finds_every_copy_of_every_leading_eigenvalue(top, bulk, count, scale):
    spectrum = scale * np.r_[top, BULKS[bulk][len(top) :]]
    axes = np.linalg.qr(np.random.default_rng(count).normal(size=(SIZE, SIZE)))[0]
    # On the diagonal, rounding gives Lanczos no help in finding the copies.
    for matrix in np.diag(spectrum), axes * spectrum @ axes.T:
        values, vectors = leading_eigenpairs(matrix.dot, SIZE, count)
        rounding = 1e-13 * np.abs(spectrum).max()
        np.testing.assert_allclose(values, np.sort(spectrum)[::-1][:count], rtol=0, atol=rounding)
        np.testing.assert_allclose(matrix @ vectors, vectors * values, rtol=0, atol=rounding)
        np.testing.assert_allclose(vectors.T @ vectors, np.eye(count), rtol=0, atol=1e-13)


def test_lanczos_ends_where_the_leading_eigenvalues_crowd_around_zero():
    spectrum = np.r_[1, -(0.8 ** np.arange(199))]
    values, _ = leading_eigenpairs(np.diag(spectrum).dot, 200, 5)
    np.testing.assert_allclose(values, np.sort(spectrum)[::-1][:5], rtol=0, atol=1e-13)


@pytest.mark.parametrize("association", [1e-4, 1e-6, 1e-8])
def test_a_nearly_independent_table_has_the_same_axes_sparse_as_dense(association):
    random = np.random.default_rng(0)
    table = np.outer(random.random(170) + 1, random.random(150) + 1)
    table *= 1 + association * random.normal(size=table.shape)
    sparse, full = pyca.corresp(csr_array(table)), pyca.corresp(table, nf=None)
    np.testing.assert_allclose(sparse.singular_values, full.singular_values[:2], rtol=1e-5)
