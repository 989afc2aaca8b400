import json

import numpy as np
import pandas as pd
import pytest

from rbridge.codec import as_json, decode, encode

GRID = np.arange(24.0).reshape(4, 6) / 7
FRAME = pd.DataFrame(
    {
        "число": [0.1, np.nan, -np.inf],
        "count": pd.array([1, None, 3], "Int64"),
        "yes": pd.array([True, None, False]),
        "a b": ["日本", None, "NA"],
        "level": pd.Categorical(["low", None, "high"], ["low", "unused", "high"], ordered=True),
    },
    index=["ё", "\"); stop('run'); (\"", "c\\"],
)
VALUES = {
    "none": None,
    "text": "é\n'\"",
    "extreme floats": np.array([5e-324, 1.7976931348623157e308, 0.1 + 0.2, np.inf, np.nan]),
    "NA and NaN": np.ma.MaskedArray([1.0, np.nan, 2.0], [False, False, True]),
    "integers": np.array([[1, -(2**31) + 1], [2**31 - 1, 0]]),
    "C order": GRID,
    "Fortran order": np.asfortranarray(GRID),
    "strided": GRID[::-2, 1::2],
    "three dimensions": GRID.reshape(2, 3, 4),
    "series": pd.Series([1.5, 2], ["a", "b"]),
    "frame": FRAME,
    "repeated names": pd.DataFrame(GRID[:, :2], columns=["a", "a"]),
    "nested": {"a": {"b": True, "c": None}},
}
each_value = pytest.mark.parametrize("value", VALUES.values(), ids=VALUES)


def assert_same(actual, expected):
    if isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(actual, expected, check_exact=True)
    elif isinstance(expected, pd.Series):
        pd.testing.assert_series_equal(actual, expected, check_exact=True)
    elif isinstance(expected, np.ma.MaskedArray):
        assert repr(actual) == repr(expected)
    else:
        np.testing.assert_equal(actual, expected, strict=True)


@each_value
def test_round_trip_through_json(value):
    assert_same(decode(json.loads(as_json(encode(value)))), value)


@pytest.mark.parametrize("value", [2**53 + 1, [1, "a", object()], pd.Series([1, "a"]), 1j])
def test_what_r_cannot_hold_is_refused(value):
    with pytest.raises(TypeError, match=r"R (cannot|has no)"):
        encode(value)


@pytest.mark.live
@each_value
def test_round_trip_through_r(value, r_session):
    assert_same(r_session.call("function(x) x", x=value), value)


@pytest.mark.live
@pytest.mark.parametrize(
    ("value", "in_r"),
    [
        ([1, None, 3], "c(1L, NA, 3L)"),
        ([True, None], "c(TRUE, NA)"),
        (["NA", None], "c('NA', NA)"),
        (np.array([3 * 10**10, -(2**31)]), "c(3e10, -2^31)"),
        (np.ma.MaskedArray([np.nan, 0, np.inf], [0, 1, 0]), "c(NaN, NA, Inf)"),
        (np.array([np.nan]), "NA_real_"),
        (np.array([[1, 2, 3], [4, 5, 6]]), "rbind(1:3, 4:6)"),
        (pd.Categorical([10, None, 2], [10, 2]), "factor(c(10, NA, 2), c(10, 2))"),
        (pd.DataFrame({"é": [1.0]}, ["r"]), "data.frame(é = 1, row.names = 'r')"),
    ],
)
def test_r_sees_what_it_would_have_written(value, in_r, r_session):
    assert r_session.call(f"function(x) identical(x, {in_r})", x=value) is True


@pytest.mark.live
def test_dimnames_come_back(r_session):
    matrix = r_session.call("function() matrix(1:4, 2, dimnames = list(c('é', 'b'), c('x', 'y')))")
    assert matrix.loc["é", "y"] == 3
