import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pyca
from pyca.testtheory.reliability import alphas, omegas
from rbridge.strategies.responses import simulate

LSAT = pyca.datasets.load("lsat6")
LIKERT = simulate(200, 6, "ordinal", seed=1).responses


def test_weights_change_scores_but_no_rate():
    weighted = pyca.data_format(LSAT, w=[3, 1, 1, 1, 1])
    assert_allclose(pyca.item_statistics(weighted).items["crr"], LSAT.mean())
    assert_allclose(pyca.test_statistics(weighted).scores, LSAT @ [3, 1, 1, 1, 1])


def test_weights_on_ordinal_items_are_not_dropped_silently():
    weighted = pyca.data_format(LIKERT, response_type="ordinal", w=[2] * 6)
    with pytest.warns(pyca.PycaWarning, match="unweighted"):
        pyca.test_statistics(weighted)


def test_only_the_mean_depends_on_how_categories_are_named():
    words = pd.CategoricalDtype(["never", "rarely", "often", "always"], ordered=True)
    named = LIKERT.map(lambda answer: words.categories[answer - 1]).astype(words)
    plain = pyca.item_statistics(LIKERT).items
    assert_allclose(pyca.item_statistics(named).items, plain)
    from_zero = pyca.item_statistics(LIKERT - 1).items
    assert_allclose(from_zero.assign(mean=from_zero["mean"] + 1), plain)


def test_a_hundred_different_scores_fill_each_percentile_once():
    students = pyca.student_analysis(np.tri(100, 99, -1)).students
    assert students["percentile"].tolist() == list(range(1, 101))
    assert students["stanine"].value_counts(sort=False).tolist() == [4, 7, 12, 17, 20, 17, 12, 7, 4]


def test_a_student_with_no_answer_moves_nobody():
    data = pd.DataFrame(np.tri(100, 99, -1))
    with pytest.warns(pyca.PycaWarning, match="answered no item"):
        students = pyca.student_analysis(data.reindex([-1, *data.index])).students
    assert students.loc[-1].isna().tolist() == [False, False, True, True, True, True]
    assert_allclose(students.iloc[1:], pyca.student_analysis(data).students)


def test_merged_stanines_are_announced():
    with pytest.warns(pyca.PycaWarning, match="stanines, not 9"):
        pyca.student_analysis(LSAT)


def test_omega_of_an_exact_factor():
    loadings = np.array([0.9, 0.7, 0.5, -0.3, 0.6])
    matrix = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    subsets = [*(np.delete(loadings, item) for item in range(5)), loadings]
    expected = [own.sum() ** 2 / (own.sum() ** 2 + (1 - own**2).sum()) for own in subsets]
    assert_allclose(omegas(matrix)[0], expected, atol=1e-8)


def test_alpha_and_omega_meet_for_parallel_items():
    matrix = np.full((6, 6), 0.3) + 0.7 * np.eye(6)
    assert_allclose(alphas(matrix), [1.5 / 2.2] * 6 + [1.8 / 2.5])
    assert_allclose(omegas(matrix)[0], alphas(matrix))


def test_omega_is_missing_where_no_factor_fits():
    assert np.isnan(omegas(np.array([[1, 0.4, 0.4], [0.4, 1, -0.2], [0.4, -0.2, 1]]))[0]).all()
    assert pyca.ctt(LSAT.iloc[:, :2]).reliability.notna().all().tolist() == [True, False]


@pytest.mark.parametrize("data", [LSAT, LIKERT])
def test_without_an_item_is_the_test_that_lacks_it(data):
    whole, rest = pyca.ctt(data), pyca.ctt(data.iloc[:, 1:]).reliability
    assert_allclose(whole.alpha_without.iloc[0], rest["alpha"])
    assert_allclose(whole.omega_without.iloc[0], rest["omega"], atol=1e-7)
    assert pyca.test_statistics(data).alpha == pytest.approx(whole.reliability["alpha"].iloc[0])


def test_conditional_rates_stay_rates_when_answers_are_missing():
    data = simulate(60, 8, missing=0.4, seed=3).responses.dropna(how="all")
    found = pyca.inter_item_analysis(data)
    assert found.conditional_rate.iloc[7, 0] == pytest.approx(
        data.loc[data["Item08"] == 1, "Item01"].mean()
    )
    assert_allclose(np.diag(found.mutual_information), pyca.item_statistics(data).items["entropy"])


@pytest.mark.parametrize("analysis", [pyca.ctt, pyca.dimensionality])
def test_a_pair_that_nobody_answered_is_named(analysis):
    booklets = LIKERT.mask(np.eye(2, 6, dtype=bool)[np.arange(200) % 2])
    with pytest.raises(pyca.InputError, match="'Item01' and 'Item02' have no correlation"):
        analysis(booklets)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pyca.student_analysis(np.eye(12)), "same passage rate"),
        (lambda: pyca.student_analysis(LIKERT), "not binary"),
        (lambda: pyca.ctt(LSAT.iloc[:, :1]), "at least 2 items"),
        (lambda: pyca.item_statistics(LIKERT).biserial(), "no correct answers"),
        (lambda: pyca.ctt(pyca.data_format(LIKERT, response_type="nominal")), "these are nominal"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(pyca.InputError, match=message):
        call()
