import copy
import pickle

import numpy as np
import pytest

import pyca


def test_published_draws():
    assert pyca.set_seed(1).runif(3) == pytest.approx([0.26550866, 0.3721239, 0.57285336], abs=5e-9)
    assert pyca.set_seed(42).runif(1)[0] == 0.9148060434963554
    assert pyca.set_seed(42).sample(10).tolist() == [1, 5, 10, 8, 2, 4, 6, 9, 7, 3]


def test_a_drawn_seed_is_kept():
    stream = pyca.RandomStream()
    assert stream.runif(5).tolist() == pyca.set_seed(stream.seed).runif(5).tolist()


def test_copies_continue_alike_and_apart():
    stream = pyca.set_seed(3)
    stream.sample(50, 7)
    twins = [copy.deepcopy(stream), pickle.loads(pickle.dumps(stream))]
    expected = stream.rnorm(900).tolist()
    assert [twin.rnorm(900).tolist() for twin in twins] == [expected, expected]


def test_draws_do_not_depend_on_how_they_are_split():
    whole, parts = pyca.set_seed(5), pyca.set_seed(5)
    pieces = [parts.positions(1025, size, replace=True) for size in (1, 400, 0, 599)]
    assert np.array_equal(whole.positions(1025, 1000, replace=True), np.concatenate(pieces))
    assert whole.runif(1) == parts.runif(1)


def test_items_keep_their_type():
    assert set(pyca.set_seed(1).sample(["a", 2, 3.5])) == {"a", 2, 3.5}
    assert pyca.set_seed(1).sample([7]).tolist() == [7]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda s: pyca.set_seed(2**31), "seed must be a whole number"),
        (lambda s: pyca.set_seed(1, sample_kind="Even"), "sample_kind must be one of"),
        (lambda s: s.sample(3, 4), "replace=True"),
        (lambda s: s.sample(3, 3, prob=[1, 0, 1]), "positive for only 2"),
        (lambda s: s.sample(3, 1, prob=[1, 1]), "2 values for 3 items"),
        (lambda s: s.sample(2, 1, prob=[1, np.nan]), "position 1"),
        (lambda s: s.runif(2, 3, 1), "min is above max"),
        (lambda s: s.rnorm(2, sd=-1), "sd must be finite"),
        (lambda s: s.rbinom(2, 2.5, 0.5), "size must be a whole number"),
        (lambda s: s.runif(10**13), "GiB"),
    ],
)
def test_bad_input(draw, message):
    with pytest.raises(pyca.InputError, match=message):
        draw(pyca.set_seed(1))
