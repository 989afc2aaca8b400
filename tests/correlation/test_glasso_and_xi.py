import numpy as np
import pandas as pd
import pytest

import pyca
from rbridge.strategies.ordinal import questionnaire


@pytest.fixture(scope="module")
def chain():
    """Six items, each tied directly to its neighbours only."""
    values = np.random.default_rng(0).normal(size=(3000, 6))
    for item in range(1, 6):
        values[:, item] = 0.5 * values[:, item - 1] + 0.75**0.5 * values[:, item]
    return pd.DataFrame(np.digitize(values, [-1, 0, 1]), columns=list("abcdef"))


def test_glasso_finds_a_chain(chain):
    fit = pyca.glasso(chain)
    edges = fit.edges()
    assert fit.stop == "every penalty was fitted"
    assert sorted(edges["first"][:5] + edges["second"][:5]) == ["ab", "bc", "cd", "de", "ef"]
    assert len(edges) == fit.n_edge
    assert (edges["weight"][5:].abs() < 0.05).all()
    assert np.allclose(fit.theta @ fit.W, np.eye(6), atol=1e-5)


def test_given_penalties_span_the_empty_network_and_the_plain_inverse(chain):
    assert pyca.glasso(chain, lambdas=[2]).edges().empty
    plain = pyca.polychoric_matrix(chain).partial_correlations()
    assert np.allclose(pyca.glasso(chain, lambdas=[1e-9]).partial_correlations, plain, atol=1e-5)


def test_the_search_ends_where_an_indefinite_matrix_has_no_solution():
    data = questionnaire(40, [3] * 9, loading=0.9, missing=0.3)
    with pytest.warns(pyca.PycaWarning) as caught:
        fit = pyca.glasso(data, max_iter=2000)
    assert "not positive definite" in str([str(each.message) for each in caught])
    assert "no solution" in fit.stop
    assert np.isnan(fit.path["ebic"].iloc[-1])
    assert np.linalg.eigvalsh(fit.theta)[0] > 0
    with pytest.warns(pyca.PycaWarning), pytest.raises(pyca.InputError, match="larger lambdas"):
        pyca.glasso(data, lambdas=[1e-4], max_iter=5)


def test_running_out_of_sweeps_is_reported(chain):
    with pytest.warns(pyca.PycaWarning, match="max_iter = 1 "):
        assert "did not converge" in pyca.glasso(chain, max_iter=1).stop


def test_glasso_names_bad_input(chain):
    apart = chain.assign(a=chain["a"][:100], b=chain["b"][100:])
    for data, options, message in [
        (apart, {}, "'a' with 'b'"),
        (chain[["a"]], {}, "two items"),
        (chain, {"lambdas": [0]}, "lambdas"),
        (chain, {"lambda_ratio": 2}, "lambda_ratio"),
    ]:
        with pytest.raises(pyca.InputError, match=message):
            pyca.glasso(data, **options)


@pytest.mark.parametrize(
    ("name", "lambda_opt", "ebic", "edges"), [("J15S3810", 0.005241616, 44870.17, 98)]
)
def test_glasso_of_exametrikas_sample(shared, name, lambda_opt, ebic, edges):
    fit = pyca.glasso(pd.read_csv(shared / "data" / "exametrika" / f"{name}.csv"))
    assert (fit.lambda_opt, fit.ebic_opt) == pytest.approx((lambda_opt, ebic), rel=1e-6)
    assert fit.n_edge == edges


def test_xi_of_a_monotone_relation_has_a_closed_form():
    assert pyca.chatterjee_xi(np.arange(99), -np.exp(np.arange(99))).xi == pytest.approx(0.97)


def test_xi_is_directed_and_its_seed_is_kept():
    x = np.arange(200) % 8
    forward, back = pyca.chatterjee_xi(x, x % 2, B=30), pyca.chatterjee_xi(x % 2, x, B=30, seed=1)
    assert forward.xi > 0.9 > 0.2 > back.xi
    assert pyca.chatterjee_xi(x, x % 2, B=30, seed=forward.seed).xi == forward.xi


def test_xi_names_what_it_cannot_measure(chain):
    with pytest.raises(pyca.InputError, match="two values"):
        pyca.chatterjee_xi([1, 2, None], [1, 1, 2])
    with pytest.warns(pyca.PycaWarning, match="'a' with 'b'"):
        fit = pyca.chatterjee_matrix(chain.assign(a=chain["a"][:99], b=chain["b"][99:]), B=1)
    assert fit.correlations.isna().sum(axis=None) == 2
