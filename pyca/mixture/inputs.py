"""Checks of the data, the candidates, the prior and the start."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError, listed, quoted
from pyca.core.inputs import Matrix, factor, new_rows, numeric_matrix
from pyca.core.options import one_of, real_number, whole_number
from pyca.mixture.models import MULTIVARIATE, UNIVARIATE, WITHOUT_PRIOR, is_diagonal
from pyca.mixture.prior import Prior

_EXTREME = 1e35  # the eighth power of a value must stay in range
_COLLINEAR = 1e-7


def observations(data: Any) -> Matrix:
    """Complete numeric data in which every column varies."""
    matrix = within_range(numeric_matrix(data, "data", min_rows=2), "data")
    ranges = np.ptp(matrix.values, axis=0)
    if (constant := ranges <= 1e-14 * np.abs(matrix.values[0])).any():
        raise InputError(
            f"Column {listed(matrix.columns[constant])} of data is constant, so it has no "
            "normal density. Drop it."
        )
    if (tiny := ranges < 1 / _EXTREME).any():
        raise InputError(
            f"Column {listed(matrix.columns[tiny])} of data varies by less than "
            f"{1 / _EXTREME:g}. Change its units."
        )
    return matrix


def within_range(matrix: Matrix, name: str) -> Matrix:
    """Refuse values whose powers would overflow."""
    if (huge := np.abs(matrix.values) > _EXTREME).any():
        raise InputError(
            f"{name} is beyond {_EXTREME:g} at {matrix.place(huge)}. Change its units."
        )
    return matrix


def require_independent(matrix: Matrix) -> None:
    """Refuse a column that earlier ones determine, unless so few rows make that certain."""
    n, d = matrix.values.shape
    if n <= d:
        return
    centred = matrix.values - matrix.values.mean(axis=0)
    root = np.asarray(np.linalg.qr(centred / np.linalg.norm(centred, axis=0), "r"))
    if (dependent := np.abs(root.diagonal()) < _COLLINEAR).any():
        at = dependent.argmax()
        weights = np.abs(np.linalg.solve(root[:at, :at], root[:at, at]))
        raise InputError(
            f"Column {quoted(matrix.columns[at])} of data is collinear with "
            f"{listed(matrix.columns[:at][weights > 1e-5 * weights.max()])}, so the likelihood "
            "has no maximum. Drop one of them, or fit only spherical and diagonal models."
        )


def candidate_models(model_names: Any, n: int, d: int, has_prior: bool) -> list[str]:
    """The models to try, in the order given."""
    if model_names is None:
        usual = UNIVARIATE if d == 1 else MULTIVARIATE
        barred = WITHOUT_PRIOR if has_prior else ()
        return [name for name in usual if name not in barred and (n > d or is_diagonal(name))]
    choices = MULTIVARIATE + (UNIVARIATE if d == 1 else ())
    names = [
        str(one_of("model_names", name, choices)) for name in _several("model_names", model_names)
    ]
    if d == 1 and any(len(name) > 1 for name in names):
        return sorted({name[0] for name in names})
    if has_prior and (barred_names := [name for name in names if name in WITHOUT_PRIOR]):
        raise InputError(f"Model {listed(barred_names)} has no prior. Leave it out of model_names.")
    return list(dict.fromkeys(names))


def candidate_sizes(sizes: Any, rows: int, has_noise: bool) -> list[int]:
    """The numbers of components to try, in order; as in R, those above the `rows` are left out."""
    least = 0 if has_noise else 1
    given = range(least, 10) if sizes is None else _several("G", sizes)
    if not (
        kept := {size for size in (whole_number("G", g, least) for g in given) if size <= rows}
    ):
        raise InputError(f"Every G is above the {rows:,} rows there are to start from. Lower it.")
    return sorted(kept)


def conjugate_prior(shrinkage: Any, mean: Any, scale: Any, columns: pd.Index) -> Prior:
    """The prior; a number as `scale` stands for that multiple of the identity."""
    d = len(columns)
    if mean is not None:
        row = new_rows(np.atleast_1d(mean) if np.ndim(mean) == 0 else mean, columns, "prior_mean")
        if len(mean := numeric_matrix(row, "prior_mean").values) != 1:
            raise InputError(f"prior_mean must be one value for each of the {d} columns.")
        mean = mean[0]
    if isinstance(scale, Real):
        scale = real_number("prior_scale", scale, 0, strict=True) * np.eye(d)
    elif scale is not None:
        scale = numeric_matrix(scale, "prior_scale").values
        symmetric = scale.shape == (d, d) and np.allclose(scale, scale.T, atol=0)
        if not symmetric or np.linalg.eigvalsh(scale)[0] <= 0:
            raise InputError(
                f"prior_scale must be a positive number or a positive definite {d} x {d} matrix."
            )
    return Prior(real_number("shrinkage", shrinkage, 0), mean, scale)


def row_positions(chosen: Any, rows: pd.Index, name: str) -> Ints:
    """Distinct positions, from positions or a mask."""
    values, n = np.asarray(by_label(chosen, rows, masks_only=True)), len(rows)
    if values.dtype == bool and values.shape == (n,):
        values = np.flatnonzero(values)
    if values.ndim != 1 or (len(values) and values.dtype.kind not in "iu"):
        raise InputError(
            f"{name} must be row positions, or one True or False for each of {n} rows."
        )
    if not len(values):
        raise InputError(f"{name} selects no rows. Select some, or leave it out.")
    if (outside := (values < 0) | (values >= n)).any():
        raise InputError(f"{name} holds {values[outside][0]}; positions run from 0 to {n - 1}.")
    if len(np.unique(values)) < len(values):
        raise InputError(
            f"{name} repeats a position. For a mask, give True and False, not 1 and 0."
        )
    return values.astype(np.int64)


def merge_pairs(tree: Any, rows: int) -> Ints:
    """Merges counted from 0, from the result of `hc` or from R's two-row matrix."""
    given = getattr(tree, "pairs", tree)
    values = numeric_matrix(given, "hc_pairs").values
    if len(values) == 2 and not isinstance(given, pd.DataFrame):
        values = values.T
    if values.shape != (rows - 1, 2):
        raise InputError(
            f"hc_pairs must hold {rows - 1:,} merges of the {rows:,} starting rows (those in "
            f"subset, and not in noise); its shape is {np.shape(given)}."
        )
    low, high = np.sort(values - 1, axis=1).T
    if np.array_equal(np.sort(high), np.arange(1, rows)) and np.isin(low, np.arange(rows)).all():
        ended = np.r_[rows, np.argsort(high)]
        if (ended[low.astype(np.int64)] > np.arange(rows - 1)).all():
            return np.column_stack([low, high]).astype(np.int64)
    raise InputError("hc_pairs is not a tree: name each cluster by its first row, counted from 1.")


def memberships(z: Any, rows: pd.Index) -> Floats:
    """Starting memberships, one row a component, from labels or a matrix of probabilities."""
    z = by_label(z, rows)
    if np.ndim(z) == 0 or len(z) != len(rows):
        raise InputError(f"z must hold a label, or probabilities, for each of {len(rows):,} rows.")
    if np.ndim(z) == 1:
        codes, levels = factor(z)
        if (codes < 0).any():
            raise InputError(f"z has no label for row {listed(rows[codes < 0])}.")
        return indicators(codes, len(levels))
    values = numeric_matrix(z, "z").values
    if (faulty := (values < 0).any(axis=1) | (abs(values.sum(axis=1) - 1) > 1e-6)).any():
        raise InputError(
            f"z must hold probabilities that sum to 1; see row {listed(rows[faulty])}."
        )
    return values.T.copy()


def indicators(codes: Ints, groups: int) -> Floats:
    """Hard memberships, one row a component."""
    return np.asarray(codes == np.arange(groups)[:, None], np.float64)


def by_label(values: Any, rows: pd.Index, masks_only: bool = False) -> Any:
    """Labelled values in the order of the data's rows, if they have the same labels."""
    if not isinstance(values, pd.Series | pd.DataFrame) or values.index.equals(rows):
        return values
    same = len(values) == len(rows) and values.index.is_unique and rows.isin(values.index).all()
    return (
        values.loc[rows]
        if same and not (masks_only and values.to_numpy().dtype != bool)
        else values
    )


def _several(name: str, values: Any) -> list[Any]:
    items = list(values) if pd.api.types.is_list_like(values) else [values]
    if not items:
        raise InputError(f"{name} is empty. Give at least one, or leave it out.")
    return items
