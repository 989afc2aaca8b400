import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import pyca
from rbridge.strategies.responses import simulations

pytestmark = pytest.mark.filterwarnings("ignore::pyca.PycaWarning")
few = settings(max_examples=10)


@few
@given(simulations(["binary"], students=(30, 60), items=(4, 10)), st.sampled_from([2, 3, 4]))
def test_irt_ignores_the_order_of_students_and_items(test, model):
    fit, turned = (
        pyca.irt(x, model=model) for x in (test.responses, test.responses.iloc[::-1, ::-1])
    )
    assert_allclose(turned.params[::-1], fit.params, atol=1e-6)
    assert_allclose(turned.ability[::-1], fit.ability, atol=1e-6)
    assert (fit.params["slope"] > 0).all()


@few
@given(simulations(["ordinal"], students=(30, 60), items=(3, 5)))
def test_graded_curves_are_distributions_that_rise(test):
    fit = pyca.grm(test.responses)
    assert_allclose(fit.item_response().T.groupby(level="item").sum(), 1)
    assert np.diff(fit.test_response()).min() > -1e-12


@few
@given(simulations(["ordinal"], items=(3, 8)), st.integers(2, 5))
def test_isotonic_ranks_never_lower_an_answer(test, nrank):
    fit = pyca.lra(pyca.data_format(test.responses, response_type="ordinal"), nrank=nrank)
    assert np.diff(fit.boundary_reference).min() > -1e-4
    assert fit.score_rank.to_numpy().sum() == len(test.responses)
