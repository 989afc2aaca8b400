import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import pyca

N = pd.DataFrame([[10, 5, 2], [3, 12, 4], [1, 6, 9]], list("abc"), list("xyz"))


@pytest.fixture
def caith():
    return pyca.datasets.load("caith")


def with_cell(value):
    table = N.astype(object if isinstance(value, str) else float)
    table.loc["b", "z"] = value
    return table


def peak_memory(job):
    tracemalloc.start()
    try:
        return job(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_an_empty_row_is_named_and_can_be_dropped():
    table = N.reindex(["a", "nobody", "b", "c"], fill_value=0)
    with pytest.raises(pyca.InputError, match=r"row 'nobody'.*drop_empty=True"):
        pyca.corresp(table)
    fit = pyca.corresp(table, drop_empty=True)
    assert_allclose(fit.eigenvalues, [0.28188083, 0.07719689], atol=5e-9)
    assert list(fit.rows.mass.index) == list("abc")


def test_percentages_are_of_the_total_whatever_is_kept():
    fit = pyca.corresp(N, nf=1)
    assert fit.total_inertia == pytest.approx(0.359078, abs=5e-7)
    assert_allclose(fit.percent, [100 * 0.28188083 / fit.total_inertia], rtol=1e-7)
    assert fit.scree()["cumulative"].iloc[-1] == pytest.approx(100)


def test_memory_is_linear_in_the_rows():
    table = np.random.default_rng(0).poisson(5, (50_000, 10)) + 1.0
    _, peak = peak_memory(lambda: pyca.corresp(table).rows.cos2)
    assert peak < 6 * table.nbytes


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("size", [3, 150])
def test_an_independent_table_has_no_axes(convert, size):
    fit = pyca.corresp(convert(np.outer(np.arange(1, size + 1), np.arange(2, size + 3)) / 7))
    assert fit.rows.principal.shape == (size, 0)
    assert (fit.total_inertia, fit.p_value) == (0, 1)
    assert "no axes" in fit.summary()
    with pytest.raises(pyca.InputError, match="no axes"):
        fit.plot()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (with_cell(-1), "negative value at row 'b', column 'z'"),
        (with_cell(np.nan), "missing value at row 'b', column 'z'"),
        (with_cell(np.inf), "infinite value at row 'b', column 'z'"),
        (with_cell("many"), "'z' of x is not numeric: row 'b' holds 'many'"),
        (sparse.csr_array(with_cell(-1)), "negative value at row 1, column 2"),
        (sparse.coo_array(with_cell(np.nan)), "missing value at row 1, column 2"),
        (sparse.csc_matrix(with_cell(np.inf)), "infinite value at row 1, column 2"),
        (N.astype(pd.SparseDtype(float, np.nan)), "fill value 0"),
        (N.iloc[:0], "empty"),
        (N.iloc[:1], "only one row to analyse, 'a'"),
        (N[["x"]], "only one column to analyse, 'x'"),
        (N * 0, "Every cell"),
        (N * 1e307, "scale the table down"),
        (np.ones((2, 2, 2)), "3 dimensions"),
    ],
)
def test_bad_tables(table, message):
    with pytest.raises(pyca.InputError, match=message):
        pyca.corresp(table)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((N,), {"nf": 0}, "nf must be"),
        ((N, 2), {}, "by keyword"),
        ((N,), {"supplementary_rows": ["d"]}, "supplementary_rows names 'd'"),
        ((N,), {"supplementary_rows": [True, False, False]}, "not a mask"),
        ((N,), {"supplementary_rows": ["a", "b"]}, "only one row"),
        ((N,), {"subset_columns": []}, "subset_columns is empty"),
        ((N,), {"rows": "x"}, "both rows= and columns="),
        ((N,), {"counts": "x"}, "counts goes with"),
        ((["a", "b"], ["u"]), {}, "x has 2 values and y has 1"),
        ((["a", None], ["u", "v"]), {}, "x is missing in row 1"),
        ((N["x"], N["y"].iloc[::-1]), {}, "different indexes"),
        ((["a", "b"], ["u", "v"]), {"counts": [1, -1]}, "counts is negative for row 1"),
    ],
)
def test_bad_arguments(arguments, options, message):
    with pytest.raises(pyca.InputError, match=message):
        pyca.corresp(*arguments, **options)


def test_every_form_of_input_gives_the_same_fit(caith):
    long = caith.rename_axis(columns="hair").stack().reset_index(name="n")
    people = long.loc[long.index.repeat(long["n"])]
    expected = pyca.corresp(caith).columns.principal
    for fit in (
        pyca.corresp(long, rows="eye", columns="hair", counts="n"),
        pyca.corresp(long["eye"], long["hair"], counts=long["n"]),
        pyca.corresp(people["eye"], people["hair"]),
        pyca.corresp(caith.astype(pd.SparseDtype(int, 0))),
    ):
        assert_allclose(fit.columns.principal.loc[expected.index], expected, atol=1e-12)
    for table in caith.to_numpy().tolist(), sparse.coo_matrix(caith), np.asfortranarray(caith):
        assert_allclose(pyca.corresp(table).columns.principal, expected, atol=1e-12)


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array])
def test_a_fit_is_independent_of_its_input(convert):
    table = convert(N.astype(float))
    fit = pyca.corresp(table)
    table[0, 0] = 1000
    assert fit.row_profiles().iloc[0, 0] == 10 / 17


def test_flip_turns_every_cloud(caith):
    fit = pyca.corresp(caith, supplementary_rows=["blue"], supplementary_columns=["red"])
    flipped = fit.flip(2)
    for name in "rows", "columns", "supplementary_rows", "supplementary_columns":
        assert_allclose(getattr(flipped, name).standard, getattr(fit, name).standard * [1, -1])
    assert_allclose(
        flipped.project_rows(caith).principal, fit.project_rows(caith).principal * [1, -1]
    )
    with pytest.raises(pyca.InputError, match="keeps only 2"):
        fit.flip(3)


def test_projection_matches_by_name(caith):
    fit = pyca.corresp(caith)
    assert_allclose(fit.project_rows(caith.iloc[:, ::-1]).cos2, fit.rows.cos2)
    assert_allclose(fit.project_rows(caith.loc["blue"]).principal, fit.rows.principal[:1])
    assert_allclose(fit.project_columns(caith["red"][::-1]).principal, fit.columns.principal[1:2])
    assert_allclose(fit.project_columns(sparse.csr_array(caith)).cos2, fit.columns.cos2)
    with pytest.raises(pyca.InputError, match=r"lacks columns.*'red'"):
        fit.project_rows(caith.drop(columns="red"))
    with pytest.raises(pyca.InputError, match=r"lacks rows.*'blue'"):
        fit.project_columns(caith.drop(index="blue"))
    with pytest.raises(pyca.InputError, match=r"'blue'.* no counts"):
        fit.project_rows(caith * 0)


def test_reordered_positions_are_labels(caith):
    table = pd.DataFrame(caith.to_numpy())
    fit = pyca.corresp(table)
    assert_allclose(fit.project_columns(table[::-1]).principal, fit.columns.principal)


def test_results_pickle_print_and_export(caith):
    fit = pickle.loads(pickle.dumps(pyca.corresp(caith, supplementary_rows="blue")))
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["n"] == 5387 - 718
    assert list(fit.tables()) == ["axes", "rows", "columns", "supplementary_rows"]
    assert "Supplementary rows" in fit.summary()
    assert "holds only for counts" in pyca.corresp(caith / 7).summary()


@pytest.mark.parametrize("convert", [np.asarray, sparse.csc_array])
def test_the_truncated_solver_finds_every_copy_of_a_repeated_value(convert):
    block = np.random.default_rng(1).poisson(2, (40, 30)) + np.eye(40, 30)
    table = np.kron(np.eye(5), block)
    fit, whole = pyca.corresp(convert(table), nf=9), pyca.corresp(table, nf=None)
    assert len(fit.scree()) == 9
    assert_allclose(fit.singular_values, whole.singular_values[:9], atol=1e-13)
    assert_allclose(fit.rows.cos2.sum(axis=1), whole.rows.cos2.iloc[:, :9].sum(axis=1), atol=1e-11)


def test_the_truncated_solver_resolves_axes_of_very_different_size():
    random = np.random.default_rng(2)
    blocks = np.kron(np.eye(2), np.ones((70, 60)))
    table = 1e12 * blocks + 1e6 * random.poisson(3, blocks.shape)
    fit, whole = pyca.corresp(table, nf=3), pyca.corresp(table, nf=None)
    assert_allclose(fit.singular_values, whole.singular_values[:3], atol=1e-14, rtol=0)
    assert_allclose(fit.columns.standard, whole.columns.standard.iloc[:, :3], atol=1e-9)


def test_a_sparse_table_is_never_made_dense():
    random = np.random.default_rng(0)
    rows = np.arange(200_000) % 20_000
    columns = random.integers(5000, size=len(rows))
    columns = np.where(random.random(len(rows)) < 0.8, columns - columns % 2 + rows % 2, columns)
    table = sparse.csr_array((np.ones(len(rows)), (rows, columns)))
    pyca.corresp(table[:200], nf=1, drop_empty=True)
    fit, peak = peak_memory(lambda: pyca.corresp(table, nf=1))
    assert peak < 5 * (table.data.nbytes + table.indices.nbytes)
    assert_allclose(fit.project_rows(table).principal, fit.rows.principal, atol=1e-10)
    assert_allclose(fit.project_columns(table).principal, fit.columns.principal, atol=1e-10)
