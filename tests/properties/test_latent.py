import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import isotonic_regression
from scipy.special import logsumexp, softmax

import pyca
from pyca.testtheory.em import Answers
from pyca.testtheory.ordering import isotonic, rank_filter, stochastic_order
from rbridge.strategies.responses import simulations

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)
pytestmark = pytest.mark.filterwarnings("ignore::pyca.PycaWarning")


def test_the_filter_for_six_ranks_is_the_published_one():
    np.testing.assert_allclose(
        rank_filter(6)[:3, :2].T, [[0.864, 0.136, 0], [0.12, 0.76, 0.12]], atol=5e-4
    )


@given(seeds, st.integers(2, 20))
def test_the_isotonic_step_is_weighted_isotonic_regression(random, size):
    values, weights = random.random((3, size)).round(1), 10 ** random.uniform(-9, 4, (3, size))
    fitted = isotonic(values, weights)
    expected = [isotonic_regression(y, weights=w).x for y, w in zip(values, weights, strict=True)]
    np.testing.assert_allclose(fitted, expected, atol=1e-12)
    assert (np.diff(fitted) >= 0).all()
    assert (np.diff(fitted)[np.diff(values) <= 0] == 0).all()


@given(seeds, st.integers(2, 6))
def test_two_ordered_categories_are_the_isotonic_step(random, ranks):
    counts = random.uniform(1, 30, (2, 2, ranks))
    totals = counts.sum(axis=1)
    expected = isotonic(counts[:, 1] / totals, totals)
    np.testing.assert_allclose(stochastic_order(counts)[:, 1], expected, atol=1e-5)


@given(seeds, st.sampled_from([1, 40, 6000]), st.integers(2, 5), st.integers(1, 9), st.booleans())
def test_the_e_step_is_the_plain_formula(random, students, categories, classes, gaps):
    codes = random.integers(-gaps, categories, (students, random.integers(1, 14)), np.int8)
    logs = -random.exponential(random.choice([1, 200]), (codes.shape[1], categories, classes))
    chosen = (codes[:, :, None] == np.arange(categories)).reshape(students, -1) * 1.0
    scores = chosen @ logs.reshape(-1, classes) - np.log(classes)
    membership, counts, loglik = Answers(codes, categories).posterior(logs)
    np.testing.assert_allclose(membership, softmax(scores, axis=1), atol=1e-11)
    np.testing.assert_allclose(counts.reshape(-1, classes), chosen.T @ membership, atol=1e-9)
    assert loglik == pytest.approx(logsumexp(scores, axis=1).sum(), rel=1e-12)


@given(simulations(["binary", "ordinal"], students=(30, 80), items=(8, 20)), st.integers(2, 5))
def test_isotonic_ranks_are_aligned_distributions(test, ranks):
    responses = pyca.data_format(test.responses, response_type=test.response_type)
    fit = pyca.biclustering(responses, ncls=ranks, method="R")
    assert (np.diff(fit.field_scores) > -1e-5).all()
    np.testing.assert_allclose(fit.membership.sum(axis=1), 1)
    assert fit.class_sizes.sum() == len(test.responses)
    assert fit.field_sizes.sum() == len(responses.items)


@given(simulations(students=(30, 80), items=(8, 20)), seeds)
def test_the_order_of_students_does_not_matter(test, random):
    shuffled = test.responses.sample(frac=1, random_state=random)
    first, second = (
        pyca.lca(pyca.data_format(answers, response_type=test.response_type, key=test.key))
        for answers in (test.responses, shuffled)
    )
    np.testing.assert_allclose(second.membership.sort_index(), first.membership, atol=1e-7)
