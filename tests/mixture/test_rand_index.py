import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import pyca


def test_many_rows_and_many_labels():
    x, y = np.random.default_rng(0).integers(0, 2, (2, 200_000))
    assert pyca.adjusted_rand_index(x, x * y) == pytest.approx(adjusted_rand_score(x, x * y))
    assert pyca.adjusted_rand_index(np.arange(200_000), np.arange(200_000) // 2) == 0


def test_series_are_matched_by_label():
    x = pd.Series([1, 1, 2, 2, 2], list("abcde"))
    assert pyca.adjusted_rand_index(x, x[::-1]) == 1


@pytest.mark.parametrize(
    ("x", "message"),
    [([1, None], "no label for row 1"), ([1], "x has 1 labels"), ([], "empty"), ("ab", "vector")],
)
def test_bad_labels_are_named(x, message):
    with pytest.raises(pyca.InputError, match=message):
        pyca.adjusted_rand_index(x, [1, 2])
