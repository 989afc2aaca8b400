import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import pyca

D = pd.DataFrame({"q1": list("aaabbbcc"), "q2": list("xxyyyxyy"), "q3": list("uuuvvvvu")})
GAP = D.assign(q2=[None, *"xyyyxyy"])
METHODS = ["indicator", "burt", "adjusted", "joint"]

pytestmark = pytest.mark.filterwarnings("ignore:The joint analysis")


@pytest.fixture
def survey():
    return pyca.datasets.load("survey29")


def test_eigenvalues_ignore_an_unused_level():
    unused = D.assign(q1=pd.Categorical(D["q1"], ["c", "never", "b", "a"]))
    for data in D, unused:
        fit = pyca.mca(data, nf=None)
        assert_allclose(
            fit.eigenvalues, [0.68230934, 0.44215549, 0.16469586, 0.04417265], atol=5e-9
        )
    assert list(fit.columns.mass.index[:3]) == ["q1:c", "q1:b", "q1:a"]


def test_a_respondents_cos2():
    cos2 = pyca.mca(D, nf=None).rows.cos2.iloc[0]
    assert_allclose(cos2, [0.91917584, 0.06417526, 0.01532093, 0.00132797], atol=5e-9)


@pytest.mark.parametrize("nf", [1, 2, None])
def test_adjusted_percentages_do_not_depend_on_nf(nf):
    fit = pyca.mca(D, nf=nf, method="adjusted")
    assert_allclose(fit.eigenvalues, [0.27401456, 0.02664509][:nf], atol=5e-9)
    assert_allclose(fit.percent, [74.3557, 7.2303][:nf], atol=5e-5)
    assert_allclose(fit.columns.contributions.sum(), 1)
    assert_allclose(pyca.mca(D, nf=nf).greenacre_percent, [74.3557, 7.2303], atol=5e-5)


def test_a_passive_category_keeps_its_mass():
    fit = pyca.mca(D, nf=None, passive=["q1:c"])
    assert_allclose(fit.eigenvalues, [0.67394755, 0.30460638, 0.06086763, 0.04391177], atol=5e-9)
    assert list(fit.supplementary_columns.principal.index) == ["q1:c"]


def test_projection_of_one_row_and_of_an_unseen_category():
    fit = pyca.mca(D)
    for row in D.iloc[:1], D.iloc[0], D.iloc[:1, ::-1].astype("category"), [["a", "x", "u"]]:
        assert_allclose(
            fit.project_rows(row).principal.abs(), [[1.15225798, 0.30446281]], atol=5e-9
        )
    with pytest.raises(pyca.InputError, match="category 'z' in column 'q1'"):
        fit.project_rows(D.iloc[:1].assign(q1="z"))
    with pytest.raises(pyca.InputError, match="Row 0 has no answer in column 'q2'"):
        fit.project_rows(GAP)


def test_a_new_passive_gap_adds_nothing():
    fit = pyca.mca(D, missing="passive")
    expected = fit.columns.standard.loc[["q1:a", "q3:u"]].sum() / 3
    assert_allclose(fit.project_rows(GAP[:1]).principal.iloc[0], expected)


def test_an_identifier_is_refused_by_name():
    data = pd.DataFrame({"q": np.arange(60_000) % 3, "person": np.arange(60_000)})
    with pytest.raises(pyca.InputError, match="'person' has 60,000 different values"):
        pyca.mca(data)


def test_an_identifier_is_judged_on_all_the_chunks():
    chunk = pd.DataFrame({"q": np.arange(120) % 3, "town": np.arange(120)})
    assert pyca.mca([chunk, chunk]).n == 240
    with pytest.raises(pyca.InputError, match="'town' has 120 different values in 120 rows"):
        pyca.mca([chunk[:60], chunk[60:]])


def test_disconnected_respondents_are_centred():
    fit = pyca.mca(pd.DataFrame({"a": list("11223344"), "b": list("12123433")}))
    assert_allclose(fit.rows.principal[1].abs(), 1)
    assert fit.rows.principal[1].mean() == pytest.approx(0, abs=1e-14)


@pytest.mark.parametrize("method", METHODS)
def test_constant_answers_give_no_axes(method):
    fit = pyca.mca(pd.DataFrame({"a": ["x"] * 5, "b": [1] * 5}), method=method)
    assert fit.rows.principal.shape == (5, 0)
    assert "no axes" in fit.summary()
    json.dumps(fit.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (GAP, {}, "'q2' has no answer in row 0.*missing='category'"),
        (GAP.assign(q3=None), {"missing": "drop"}, "no respondent to analyse once 8"),
        (GAP.replace("y", "NA"), {"missing": "category"}, "share the label 'q2:NA'"),
        (D[["q1"]], {}, "only one active variable, 'q1'"),
        (D[:1], {}, "only one respondent"),
        (D[:0], {}, "empty"),
        (D.set_axis(list("aab"), axis=1), {}, "repeated 'a'"),
        (D.assign(q3=[[1]] * 8), {}, "'q3' does not hold categories"),
        (D, {"method": "Burt"}, "method must be one of"),
        (D, {"passive": ["c"]}, "passive names 'c', not among 'q1:a'"),
        (D, {"supplementary": ["q4"]}, "supplementary names 'q4'"),
        (D, {"supplementary": "q1", "supplementary_numeric": "q1"}, "two roles"),
        (D, {"supplementary_numeric": ["q1"]}, "'q1' of data is not numeric"),
        (D, {"weights": [1, 2]}, "2 values for 8 rows"),
        (D, {"weights": [1] * 6 + [0, 0]}, "weight zero chose 'q1:c'"),
        (D, {"weights": [1e308] * 8}, "rescale them"),
        (D.assign(w=-1), {"weights": "w"}, "negative"),
        ([D, D[["q1", "q2"]]], {}, "Chunks 1 and 2 differ in their columns: 'q3'"),
        ([D, GAP], {}, "In chunk 2: Column 'q2'"),
        ([D, D], {"weights": [1] * 16}, "must name a column"),
        (iter([]), {}, "no chunks"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(pyca.InputError, match=message):
        pyca.mca(data, **options)


def test_dropped_respondents_and_rare_categories_are_reported(survey):
    data = survey.mask(survey.index.to_series() == 3, axis=0)
    data.loc[0, "age"] = 9
    fit = pyca.mca(data, missing="drop")
    assert (fit.n, fit.dropped) == (28, 1)
    assert "missing answer: 1 " in fit.summary()
    assert "under 5%: 'age:9'" in fit.summary()


@pytest.mark.parametrize("method", METHODS)
def test_supplementary_variables_leave_the_axes_alone(survey, method):
    data = survey.assign(age=survey["age"].mask(survey.index < 3))
    plain = pyca.mca(survey.drop(columns="age"), method=method, missing="drop")
    fit = pyca.mca(data, method=method, missing="drop", supplementary=["age"])
    assert_frame_equal(fit.rows.table(), plain.rows.table())
    assert_frame_equal(
        plain.project_columns(data["age"]).table(), fit.supplementary_columns.table()
    )


def test_new_variables_are_matched_to_the_respondents(survey):
    survey = survey.rename("r{}".format)
    fit = pyca.mca(survey, supplementary_rows=["r2"])
    for new in survey[::-1], survey.to_numpy(), survey.drop("r2").to_numpy():
        assert_allclose(fit.project_columns(new).principal, fit.columns.principal)
    with pytest.raises(pyca.InputError, match="each of the fit's respondents"):
        fit.project_columns(survey[5:])


def test_flip_turns_what_is_derived(survey):
    fit = pyca.mca(survey, supplementary_numeric=["age"])
    before = fit.v_tests, fit.correlations, fit.project_rows(survey).principal
    flipped = pickle.loads(pickle.dumps(fit.flip(1)))
    after = flipped.v_tests, flipped.correlations, flipped.project_rows(survey).principal
    for old, new in zip(before, after, strict=True):
        assert_allclose(new, old * [-1, 1])


def test_axes_are_read_from_their_poles(survey):
    description = pyca.mca(survey).describe(2)
    assert set(description.poles.index) == {"age:2", "risk:3", "adventure:3"}
    assert set(description.poles["pole"]) == {"positive"}
    assert (description.categories["p_value"] <= 0.05).all()


def test_a_joint_analysis_says_why_it_stopped(survey):
    with pytest.warns(pyca.PycaWarning, match="not converged after 2 iterations"):
        assert not pyca.mca(survey, method="joint", maxit=2).joint.converged
    assert "Converged in" in pyca.mca(survey, method="joint", maxit=5000).summary()


def test_a_joint_analysis_of_a_subset_fits_better_than_the_adjusted(survey):
    joint = pyca.mca(survey, method="joint", passive=["today:3"], maxit=5000)
    adjusted = pyca.mca(survey, method="adjusted", passive=["today:3"])
    assert adjusted.percent.sum() < 100 * joint.joint.explained <= 100


def test_many_categories_are_solved_exactly():
    data = np.random.default_rng(0).integers(45, size=(900, 10))
    fit, whole = pyca.mca(data, nf=3), pyca.mca(data, nf=None)
    assert len(fit.scree()) == 3
    assert_allclose(fit.rows.principal, whole.rows.principal.iloc[:, :3], atol=1e-10)


@pytest.mark.parametrize("source", ["csv", "parquet", "dask"])
def test_files_and_dask_frames(survey, source, tmp_path):
    data = survey.assign(weight=1 + np.arange(29) % 3)
    if source == "dask":
        chunks = pytest.importorskip("dask.dataframe").from_pandas(data, npartitions=11)
    else:
        getattr(data, f"to_{source}")(chunks := tmp_path / f"survey.{source}", index=False)
    fit, whole = pyca.mca(chunks, weights="weight"), pyca.mca(data, weights="weight")
    assert_frame_equal(fit.columns.table(), whole.columns.table())
    assert_allclose(fit.project_rows(survey).standard, whole.rows.standard)
    with pytest.raises(pyca.InputError, match="from chunks"):
        fit.plot("respondents")


def test_memory_is_flat_in_chunks():
    def peak(count):
        random = np.random.default_rng(0)
        chunks = (pd.DataFrame(random.integers(4, size=(10_000, 5))) for _ in range(count))
        tracemalloc.start()
        try:
            assert pyca.mca(chunks).n == 10_000 * count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(30) < 1.2 * peak(3)
