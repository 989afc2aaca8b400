import pytest

from rbridge import examples

pytestmark = pytest.mark.filterwarnings("ignore:More than 20 figures")


def test_iris_is_as_printed_and_simulated_ranks_say_so():
    example = examples.run("clustering", None, False)
    assert [row.quantity for row in example.rows if not row.as_printed] == [
        row.quantity for row in example.rows if "simulated" in row.note
    ]
    for row in example.rows:
        assert row.pyca == (row.r if isinstance(row.r, str) else pytest.approx(row.r, rel=1e-8))
    assert "simulated" in example.text
    assert len(example.plots) == 11


@pytest.mark.slow
def test_the_chapters_file_gives_every_printed_figure(shared):
    example = examples.run("clustering", shared / "data" / "exametrika" / "J35S515.csv")
    assert all(row.as_printed for row in example.rows)
