import numpy as np
import pandas as pd
import pytest

import pyca

SURVEY = pyca.datasets.load("survey29")


def test_the_survey_has_three_types_led_by_age():
    types = pyca.mca(SURVEY).typology()
    assert types.size.tolist() == [11, 8, 10]
    ages = types.description.categories.query("v_test > 0").index
    assert [x for x in ages if x[1].startswith("age")] == [(1, "age:3"), (2, "age:2"), (3, "age:1")]
    assert (types.cluster[types.paragons.index] == types.paragons["cluster"]).all()


def test_a_weight_of_two_is_a_repeated_respondent():
    weighted = pyca.mca(SURVEY, weights=[2] * 9 + [1] * 20).typology(5, consol=False)
    repeated = pyca.mca(pd.concat([SURVEY, SURVEY.iloc[:9]])).typology(5, consol=False)
    assert np.allclose(weighted.inertia_gain, repeated.inertia_gain.iloc[:28])
    assert weighted.between == pytest.approx(repeated.between)


def test_a_small_table_keeps_to_the_range_of_clusters():
    fit = pyca.corresp(pyca.datasets.load("caith"))
    assert fit.typology().cluster.to_dict() == {"blue": 1, "light": 1, "medium": 2, "dark": 3}
    assert fit.typology(points="columns").nb_clust == 3


def test_supplementary_variables_describe_the_clusters():
    types = pyca.mca(SURVEY, supplementary=["age"]).typology(3)
    assert "age" in types.description.variables.index
    same = pyca.catdes(SURVEY.astype("category"), types.cluster)
    assert np.allclose(same.categories["v_test"], types.description.categories["v_test"])


def test_constant_columns_describe_nothing():
    found = pyca.catdes(pd.DataFrame({"a": "x", "b": [0.1] * 6}), list("pppqqq"))
    assert "Nothing sets any group apart" in found.summary()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pyca.mca(SURVEY).typology(28), "nb_clust must be a whole number from 2 to"),
        (lambda: pyca.mca(SURVEY).typology(points="columns"), "points must be"),
        (lambda: pyca.mca(SURVEY, weights=[0] + [1] * 28).typology(), "weight zero"),
        (lambda: pyca.corresp([[1, 5], [6, 2]]).typology(), "at least 3 points"),
        (lambda: pyca.typology(SURVEY), "corresp or mca"),
        (lambda: pyca.catdes(SURVEY, "income"), "income"),
        (lambda: pyca.catdes(SURVEY, [1] * 29), "two groups"),
        (lambda: pyca.catdes({"a": ["x", None, "y"]}, [1, 2, 2]), "missing='category'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(pyca.InputError, match=message):
        call()
