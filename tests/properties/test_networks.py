import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import pyca
from rbridge.comparisons.exametrika import formatted
from rbridge.strategies.networks import item_networks, relational_models, searches

pytestmark = pytest.mark.filterwarnings("ignore::pyca.PycaWarning")


@given(st.booleans(), st.data())
def test_the_order_of_the_columns_changes_no_fit(ranked, data):
    inputs, model = data.draw(item_networks(ranked=ranked)), pyca.ldlra if ranked else pyca.bnm
    turned = model(**inputs | {"responses": inputs["responses"].iloc[:, ::-1]})
    assert_allclose(turned.loglik, model(**inputs).loglik, rtol=1e-8)


@given(item_networks(ranked=False))
def test_edges_never_lower_the_likelihood(inputs):
    answers = inputs["responses"]
    assert pyca.bnm(answers, inputs["graph"]).loglik >= pyca.bnm(answers, []).loglik - 1e-6


@given(st.sampled_from(["bnm_ga", "bnm_pbil", "ldlra_pbil"]), st.data())
def test_a_search_returns_the_graph_that_it_scored(method, data):
    inputs = data.draw(searches(method))
    inputs.pop("estimate", None)
    fit = getattr(pyca, method)(**inputs)
    assert_allclose(fit.fit_indices["BIC"], fit.history.iloc[-1], atol=1e-8)
    assert fit.conditional_rates["n_parents"].max() <= inputs["max_parents"]
    assert (fit.crr[fit.edges["from"]].to_numpy() >= fit.crr[fit.edges["to"]].to_numpy()).all()


@given(relational_models())
def test_the_irm_places_everyone_and_gives_chances(inputs):
    fit = formatted(pyca.biclustering_irm)(**inputs)
    assert_allclose(fit.membership.sum(axis=1), 1)
    assert_allclose(fit.field_membership.sum(axis=1), 1)
    assert fit.field_reference.stack().between(0, 1).all()
    assert np.isfinite(fit.loglik)
