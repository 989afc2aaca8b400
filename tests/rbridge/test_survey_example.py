import pytest
from matplotlib import pyplot

from rbridge import examples


def test_the_survey_is_reproduced():
    example = examples.run("survey")
    pyplot.close("all")
    assert sum(row.as_printed for row in example.rows) == 34
    for row in example.rows:
        assert row.as_printed != bool(row.note), row
        assert row.pyca == pytest.approx(row.r, abs=1e-9), row
