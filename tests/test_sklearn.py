import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import pyca
from pyca.sklearn import CA, MCA, CMeans, HierarchicalClustering, KMeans, Mclust

IRIS = pyca.datasets.load("iris").iloc[:, :4]
CAITH = pyca.datasets.load("caith")
SURVEY = pyca.datasets.load("survey29")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        CA(),
        MCA(),
        MCA(missing="passive"),
        KMeans(),
        CMeans(),
        Mclust([1, 2]),
        HierarchicalClustering(),
        pytest.param(Mclust(), marks=pytest.mark.slow),
    ],
    ids=repr,
)
def test_estimator_checks(estimator):
    outcomes = check_estimator(estimator, on_fail=None)
    assert [(o["check_name"], o["exception"]) for o in outcomes if o["status"] == "failed"] == []
    assert len(outcomes) > 35


def test_the_estimators_give_the_functions_answers():
    assert np.allclose(CA().fit_transform(CAITH), pyca.corresp(CAITH).rows.principal)
    assert np.allclose(MCA().fit_transform(SURVEY), pyca.mca(SURVEY).rows.principal)
    hard = pyca.kmeans(IRIS, 3, seed=20)
    assert np.array_equal(KMeans(3, random_state=20).fit_predict(IRIS) + 1, hard.cluster)
    assert KMeans(3, random_state=20).fit(IRIS).score(IRIS) == pytest.approx(-hard.tot_withinss)
    fuzzy, estimator = pyca.cmeans(IRIS, 3, seed=1), CMeans(3, random_state=1).fit(IRIS)
    assert np.allclose(estimator.transform(IRIS), fuzzy.membership)
    assert estimator.score(IRIS) == pytest.approx(-150 * fuzzy.withinerror)
    assert 150 * Mclust(2, model_names="VEV").fit(IRIS).score(IRIS) == pytest.approx(-215.726, 1e-5)
    groups = pyca.cutree(pyca.hclust(distances := pyca.dist(IRIS, "manhattan"), "average"), 3)
    for metric, data in [("manhattan", IRIS), ("precomputed", distances.to_frame().to_numpy())]:
        found = HierarchicalClustering(3, linkage="average", metric=metric).fit_predict(data)
        assert np.array_equal(found + 1, groups)


def test_a_pipeline_in_a_grid_search():
    pipeline = make_pipeline(MCA(missing="passive"), LogisticRegression())
    search = GridSearchCV(pipeline, {"mca__n_components": [1, 2]}, cv=3, error_score="raise")
    assert search.fit(SURVEY.drop(columns="age"), SURVEY["age"]).best_params_ == {
        "mca__n_components": 2
    }


def test_a_grid_search_by_held_out_likelihood():
    folds = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(Mclust(model_names="VVV"), {"n_components": [1, 2]}, cv=folds)
    assert search.fit(pyca.datasets.load("faithful")).best_params_ == {"n_components": 2}


@pytest.mark.parametrize("kind", ["pandas", "polars"])
def test_set_output(kind):
    pipeline = make_pipeline(MCA(), CMeans(3, random_state=1)).set_output(transform=kind)
    found = pipeline.fit_transform(SURVEY.astype(str))
    assert list(found.columns) == ["cmeans0", "cmeans1", "cmeans2"]
    assert list(pipeline[1].result_.centers.columns) == ["mca0", "mca1"]
    assert pipeline.score(SURVEY.astype(str)) < 0


def test_an_unseen_category_is_an_error_or_no_answer():
    new = pd.DataFrame({"age": [9, None], "risk": 1, "today": 2, "adventure": 1})
    with pytest.raises(pyca.InputError, match="9"):
        MCA().fit(SURVEY).transform(new[:1])
    unseen, blank = MCA(missing="passive").fit(SURVEY).transform(new)
    assert np.array_equal(unseen, blank)


def test_sparse_counts_with_empty_rows_and_columns():
    padded = sparse.csr_array(np.pad(CAITH, (1, 0)))
    with pytest.warns(pyca.PycaWarning):
        found = CA().fit_transform(padded)
    assert np.allclose(found, [[0, 0], *pyca.corresp(CAITH).rows.principal.to_numpy()])
