import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import sparse

import pyca
from rbridge.strategies.tables import contingency_tables, surveys

tables = contingency_tables(
    ["small", "sparse", "2x2", "thin", "blocks", "deficient", "tied", "fractional"]
)


def assert_close(left, right):
    np.testing.assert_allclose(left, right, rtol=1e-9, atol=1e-9)


def shape(points):
    """The scalar products of a cloud, which no turn of the axes changes."""
    return points.principal.to_numpy() @ points.principal.to_numpy().T


def whole(table, **options):
    return pyca.corresp(table, nf=None, **options)


@given(tables)
def test_n_times_inertia_is_chi_square(table):
    expected = np.outer(table.sum(axis=1), table.sum()) / table.sum().sum()
    fit = whole(table)
    assert_close(fit.n * fit.eigenvalues.sum(), ((table - expected) ** 2 / expected).sum().sum())
    assert_close(fit.chi_square, fit.n * fit.eigenvalues.sum())


@given(tables)
def test_transition_formulas(table):
    fit = whole(table)
    assert_close(fit.row_profiles() @ fit.columns.standard, fit.rows.principal)
    assert_close(fit.column_profiles().T @ fit.rows.standard, fit.columns.principal)


@given(tables)
def test_all_axes_give_back_the_table_and_its_distances(table):
    fit = whole(table)
    assert_close(fit.reconstruct(), table)
    rows = fit.rows.principal.to_numpy()
    assert_close(np.linalg.norm(rows[:, None] - rows, axis=2), fit.row_distances())
    assert_close(fit.columns.contributions.sum(), 1)


@given(tables)
def test_transposition(table):
    assert_close(shape(whole(table.T).columns), shape(whole(table).rows))


@given(tables, st.randoms(use_true_random=True))
def test_permutation(table, random):
    rows, columns = (random.sample(range(size), size) for size in table.shape)
    expected = shape(whole(table).rows)[np.ix_(rows, rows)]
    assert_close(shape(whole(table.iloc[rows, columns]).rows), expected)


@given(tables, st.sampled_from([1e-200, 0.1, 7, 1e200]))
def test_scaling(table, factor):
    assert_close(shape(whole(table * factor).columns), shape(whole(table).columns))


@given(tables, st.floats(0.01, 0.99))
def test_distributional_equivalence(table, share):
    split = np.r_[table[:1] * share, table[:1] * (1 - share), table[1:]]
    assert_close(shape(whole(split).columns), shape(whole(table).columns))


@given(tables)
def test_signs_follow_the_rule_on_both_code_paths(table):
    fit = whole(table)
    assume(len(fit.percent) and np.all(np.diff(fit.singular_values) < -1e-4))
    assert_close(whole(sparse.csr_array(table)).rows.standard, fit.rows.standard)
    assert (fit.columns.standard.max() > -fit.columns.standard.min() * (1 - 1e-6)).all()


@given(tables)
def test_subsets_share_out_the_inertia(table):
    parts = (whole(table, subset_rows=rows) for rows in (table.index[:1], table.index[1:]))
    assert_close(sum(part.eigenvalues.sum() for part in parts), whole(table).total_inertia)


@given(surveys())
def test_mca_is_the_ca_of_the_indicator_matrix_and_of_the_burt_table(data):
    fit, table = pyca.mca(data, nf=None), whole(pd.get_dummies(data), drop_empty=True)
    assert_close(shape(fit.rows), shape(table.rows))
    assert_close(shape(fit.columns), shape(table.columns))
    assert_close(
        shape(pyca.mca(data, nf=None, method="burt").columns), shape(whole(fit.burt()).rows)
    )


@given(surveys(), st.sampled_from(["indicator", "burt", "adjusted"]))
def test_weights_repeat_respondents(data, method):
    weights = 1 + np.arange(len(data)) % 3
    weighted = pyca.mca(data, nf=None, method=method, weights=weights / 10)
    repeated = pyca.mca(data.iloc[np.repeat(np.arange(len(data)), weights)], nf=None, method=method)
    assert_close(shape(weighted.columns), shape(repeated.columns))
    assert_close(weighted.rows.contributions.sum(), 1)


@pytest.mark.parametrize("missing", ["category", "drop"])
@given(surveys(min_rows=8, max_rows=24, missing=True), st.integers(3, 9), st.booleans())
def test_chunks_change_nothing(missing, data, size, as_text):
    data = data.apply(lambda column: column.cat.rename_categories("_{}".format))
    data = data.astype(object) if as_text else data
    data = data.assign(
        income=np.where(np.arange(len(data)) % 4, 1e6 + np.arange(len(data)), np.nan)
    )
    options = {"nf": None, "missing": missing, "supplementary_numeric": ["income"]}
    fit = pyca.mca(data, **options)
    chunked = pyca.mca((data[at : at + size] for at in range(0, len(data), size)), **options)
    assert_frame_equal(chunked.columns.table(), fit.columns.table())
    assert_close(chunked.correlations, fit.correlations)
    assert chunked.dropped == fit.dropped
