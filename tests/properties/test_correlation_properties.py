import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import pyca
from rbridge.strategies.ordinal import ordinal_tables

pytestmark = pytest.mark.filterwarnings("ignore::pyca.PycaWarning")

CUTS = st.lists(st.floats(-6, 6), min_size=1, max_size=5).map(sorted)


def varies(table):
    return min(table.any(axis=0).sum(), table.any(axis=1).sum()) > 1


@given(ordinal_tables())
def test_rho_follows_the_symmetries_of_the_table(table):
    assume(varies(table))
    rho = pyca.polychor(table).rho
    for changed, sign in ((table.T, 1), (table[::-1], -1), (table * 1e6, 1)):
        assert pyca.polychor(changed).rho == pytest.approx(sign * rho, abs=1e-10)


@given(ordinal_tables())
def test_the_joint_fit_converges_and_is_at_least_as_likely(table):
    assume(varies(table))
    joint = pyca.polychor(table, ML=True)
    assert joint.converged
    assert joint.loglik >= pyca.polychor(table).loglik - 1e-8


@given(st.lists(st.floats(-1.5, 1.5), min_size=2, max_size=2), st.floats(-0.8, 0.8), st.booleans())
def test_exact_probabilities_give_back_their_parameters(cuts, rho, ML):
    shares = pyca.bivariate_normal_cells([cuts[0], cuts[0] + 1], [cuts[1]], rho)
    fit = pyca.polychor(1000 * shares, ML=ML)
    found = [fit.rho, fit.row_cuts.iloc[0], fit.col_cuts.iloc[0], fit.chisq]
    assert found == pytest.approx([rho, *cuts, 0], abs=1e-8)


@given(CUTS, CUTS, st.floats(-0.9999, 0.9999))
def test_cells_add_up_to_their_margins(rows, columns, rho):
    margins = pyca.bivariate_normal_cells(rows, columns, rho).sum(axis=1)
    alone = pyca.bivariate_normal_cells(rows, [0], 0).sum(axis=1)
    assert np.allclose(margins, alone, rtol=1e-9, atol=1e-15)
