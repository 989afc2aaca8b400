import numpy as np

from pyca.core.distinct import distinct_rows


def test_rows_are_numbered_by_first_appearance():
    rows = np.random.default_rng(0).integers(0, 4, (3000, 5))
    seen = {}
    expected = [seen.setdefault(tuple(row), len(seen)) for row in rows]
    firsts, kinds = distinct_rows(rows)
    assert kinds.tolist() == expected
    assert firsts.tolist() == [expected.index(kind) for kind in range(len(seen))]


def test_zero_has_no_sign():
    assert distinct_rows(np.array([[0.0, 1], [-0.0, 1], [0, -1]]))[1].tolist() == [0, 0, 1]
