import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax, xlogy

import pyca
from rbridge.strategies.responses import RESPONSE_TYPES, simulate


def formatted(test):
    return pyca.data_format(test.responses, response_type=test.response_type, key=test.key)


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


@pytest.fixture(scope="module")
def test():
    return simulate(200, 18, classes=3, fields=3)


@pytest.mark.parametrize("model", ["lca", "lra", "biclustering"])
def test_chances_are_recovered_with_30_percent_missing(model):
    truth = simulate(6000, 40, classes=3, fields=4, missing=0.3)
    sizes = {"lca": {"ncls": 3}, "lra": {"nrank": 3}}.get(model, {"ncls": 3, "nfld": 4})
    fit, chances = getattr(pyca, model)(truth.responses, **sizes), truth.chances[:, 1]
    if model == "biclustering":
        np.testing.assert_array_equal(fit.item_field, truth.item_field)
        np.testing.assert_allclose(fit.field_reference, chances, atol=0.015)
    else:
        np.testing.assert_allclose(fit.item_reference, chances[truth.item_field - 1], atol=0.05)
    assert (fit.student_class == truth.student_class).mean() > 0.95
    assert fit.test_reference.mean() / 40 == pytest.approx(
        truth.responses.mean(axis=None), abs=0.01
    )


@pytest.mark.parametrize("items", [24, 72, 900])
@pytest.mark.parametrize("response_type", ["ordinal", "nominal", "rated"])
def test_polytomous_fields_are_recovered_without_overflow(response_type, items):
    truth = simulate(1000, items, response_type, classes=3, fields=3, seed=1)
    method = None if response_type == "nominal" else "R"
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        fit = pyca.biclustering(formatted(truth), nfld=3, ncls=3, method=method)
    assert same_partition(fit.item_field, truth.item_field)
    assert np.isfinite(fit.loglik)


def test_fit_indices_count_only_the_answers_given():
    answers = simulate(300, 20, missing=0.3).responses
    fit = pyca.lca(answers, ncls=3)

    def own_loglik(groups):
        right, given = answers.groupby(groups).sum(), answers.groupby(groups).count()
        return (xlogy(right, right / given) + xlogy(given - right, 1 - right / given)).sum().sum()

    assert fit.fit_indices["null_log_like"] == pytest.approx(own_loglik(np.zeros(300)))
    assert fit.fit_indices["bench_log_like"] == pytest.approx(own_loglik(answers.sum(axis=1)))


def test_a_short_test_can_have_chances_near_0_and_1():
    answers = np.repeat([[0] * 5, [1] * 5], 20, axis=0)
    np.testing.assert_allclose(pyca.lca(answers).item_reference, [[0, 1]] * 5, atol=1e-5)


def test_an_unused_category_shifts_no_other():
    answers = simulate(300, 6, "ordinal", fields=1).responses
    answers["Item01"] = answers["Item01"].clip(lower=3)
    responses = pyca.data_format(answers, response_type="ordinal")
    fit = pyca.biclustering(responses, conf=[1, 2, 2, 2, 2, 2])
    np.testing.assert_allclose(fit.field_reference.loc[1].loc[[1, 2]], 0, atol=1e-9)


def test_new_students_are_placed_by_bayes_rule(test):
    fit = pyca.lra(test.responses, nrank=3)
    new = simulate(7, 18, missing=0.4, seed=5).responses.set_axis(list("abcdefg"))
    right, wrong, chance = (new == 1) * 1.0, (new == 0) * 1.0, fit.item_reference
    expected = softmax(right @ np.log(chance) + wrong @ np.log(1 - chance), axis=1)
    placed = fit.predict(new[new.columns[::-1]].assign(comment="none"))
    np.testing.assert_allclose(placed.membership, expected, atol=1e-5)
    assert placed.students().index.tolist() == list("abcdefg")
    assert placed.students().columns[-3:].tolist() == ["estimate", "rank_up_odds", "rank_down_odds"]
    np.testing.assert_allclose(fit.predict([None] * 18).membership, 1 / 3)
    with pytest.raises(pyca.InputError, match="'Item03' of newdata has the answer 7"):
        fit.predict(new.assign(Item03=7))
    with pytest.raises(pyca.InputError, match="lacks columns"):
        fit.predict(new.iloc[:, 1:])


@pytest.mark.parametrize("response_type", RESPONSE_TYPES)
@pytest.mark.parametrize("model", ["lca", "biclustering"])
def test_results_rescore_print_pickle_and_tabulate(model, response_type):
    truth = simulate(200, 20, response_type, classes=2, fields=2, missing=0.1)
    fit = pickle.loads(pickle.dumps(getattr(pyca, model)(formatted(truth))))
    np.testing.assert_allclose(fit.predict(truth.responses).membership, fit.membership, atol=0.01)
    assert f"200 students, 20 {response_type} items" in str(fit)
    assert len(fit.tables()["students"]) == 200
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["loglik"] == fit.loglik


def test_confirmatory_memberships_go_by_label(test):
    fields = pd.Series(test.item_field, test.responses.columns)
    classes = pd.get_dummies(test.student_class)
    fit = pyca.biclustering(test.responses, conf=fields[::-1], conf_class=classes)
    means = test.responses.groupby(test.student_class).mean().T.groupby(fields).mean()
    np.testing.assert_allclose(fit.field_reference, means)


def test_confirmatory_chances_may_name_a_few_items(test):
    conf = pd.DataFrame([[0.2, np.nan]], ["Item05"])
    chances = pyca.lca(test.responses, conf=conf).item_reference.loc["Item05"]
    assert chances[1] == 0.2
    assert chances[2] > 0.5


def test_a_fit_says_why_it_stopped(test):
    with pytest.warns(pyca.PycaWarning, match="Not converged after 3 cycles"):
        cut = pyca.biclustering(test.responses, nfld=3, ncls=4, maxiter=3)
    assert (cut.cycles, cut.stop, cut.converged) == (3, "maxiter", False)
    fell = pyca.biclustering(test.responses, nfld=3, ncls=6, method="R", estimation="GTM")
    assert fell.stop == "likelihood fell"
    assert "because the likelihood fell" in str(fell)


def test_empty_fields_and_unordered_ranks_are_reported():
    responses = formatted(simulate(60, 6, "nominal"))
    with pytest.warns(pyca.PycaWarning, match="No item falls in field 2 of 3"):
        assert pyca.biclustering(responses, conf=[1, 3] * 3).converged
    with pytest.warns(pyca.PycaWarning, match="no order"):
        assert not pyca.biclustering(responses, method="R").ranked
    with pytest.raises(pyca.InputError, match=r"use pyca\.lca"):
        pyca.lra(responses)


def test_the_answer_does_not_depend_on_threads():
    from pyca.core.parallel import thread_map

    answers = simulate(12_000, 16).responses
    alone, _ = thread_map(lambda size: pyca.lca(answers, ncls=size), [3, 2])
    np.testing.assert_array_equal(pyca.lca(answers, ncls=3).membership, alone.membership)


def test_grid_search_keeps_the_best_of_the_single_fits(test):
    import joblib

    search = pyca.grid_search(test.responses, max_ncls=4, max_nfld=3, method="R")
    single = pyca.biclustering(test.responses, ncls=4, nfld=2, method="R")
    assert search.index_table.loc[4, 2] == single.fit_indices["BIC"]
    assert search.best.fit_indices["BIC"] == search.index_table.min(axis=None)
    assert search.best.field_reference.shape == (search.nfld, search.ncls)
    with joblib.parallel_config("threading"):
        spread = pyca.grid_search(test.responses, max_ncls=4, max_nfld=3, method="R", n_jobs=2)
    pd.testing.assert_frame_equal(spread.index_table, search.index_table, check_exact=True)


@pytest.mark.parametrize("response_type", ["binary", "ordinal"])
def test_grid_search_varies_the_ranks(response_type):
    responses = formatted(simulate(150, 12, response_type))
    search = pyca.grid_search(responses, fun="LRA", max_ncls=4, index="model_log_like")
    assert search.index_table["model_log_like"].is_unique
    assert f"best with {search.ncls} ranks" in str(search)


def test_grid_search_skips_unfinished_fits(test):
    limit = pyca.lca(test.responses).cycles
    with pytest.warns(pyca.PycaWarning, match="Skipped as not converged"):
        search = pyca.grid_search(test.responses, fun="LCA", max_ncls=5, maxiter=limit)
    assert search.index_table["BIC"].hasnans


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("lca", {"ncls": 21}, "ncls must be a whole number from 2 to 20"),
        ("lca", {"maxiter": 0}, "maxiter"),
        ("lca", {"beta1": 0}, "beta1"),
        ("lca", {"conf": np.ones((18, 2))}, "between 0 and 1"),
        ("lca", {"conf": np.full((18, 3), 0.5)}, "a column for each of the 2 classes"),
        ("lca", {"conf": pd.DataFrame([[0.5, 0.5]], ["Q1"])}, "data lack: 'Q1'"),
        ("lra", {"method": "gtm"}, "method must be one of"),
        ("biclustering", {"nfld": 19}, "nfld must be a whole number from 1 to 18"),
        ("biclustering", {"conf": [1, 2]}, "2 entries for the 18"),
        ("biclustering", {"conf": [0, 1] * 9}, "it has 0 for 'Item01'"),
        ("biclustering", {"conf": {"Item01": 1}}, "conf lacks 'Item02'"),
        ("biclustering", {"conf": np.ones((18, 2))}, "one 1 among 0s"),
        ("biclustering", {"conf_class": [1] * 200}, "conf_class must have from 2 to 20"),
        ("grid_search", {"ncls": 3}, "cannot take 'ncls'"),
        ("grid_search", {"fun": "LCA", "method": "R"}, "cannot take 'method'"),
        ("grid_search", {"maxiter": 1, "max_ncls": 2}, "raise maxiter"),
    ],
)
def test_bad_options_name_their_cause(test, model, options, message):
    with pytest.raises(pyca.InputError, match=message):
        getattr(pyca, model)(test.responses, **options)
