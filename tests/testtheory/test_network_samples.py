"""The network models on exametrika's sample data, against R itself."""

import pandas as pd
import pytest

import pyca
import rbridge
from rbridge import Verdict, comparisons
from rbridge.strategies.networks import easiest_first


def edges(*columns):
    names = ["from", "to", "locus"][: len(columns)]
    return pd.DataFrame(dict(zip(names, columns, strict=True)))


def numbers(text):
    return [int(word) for word in text.split()]


# The graphs of exametrika's help pages.
LDB = {
    "graph": edges(
        numbers("6 4 5 1 1 4 3 4 6 2 4 4 3 6 4 1 7 9 6 7"),
        numbers("8 7 8 7 2 5 5 8 8 4 6 7 5 8 5 8 10 10 8 9"),
        [2] * 6 + [3] * 6 + [4] * 4 + [5] * 4,
    ),
    "conf": numbers("1 6 6 8 9 9 4 7 7 7 5 8 9 10 10 9 9 10 10 10 2 2 3 3 5 5 6 9 9 10 1 1 7 9 10"),
    "ncls": 5,
}
BINET = {
    "graph": edges(
        numbers("1 2 3 4 5 7 2 4 6 8 10 6 6 11 8 9 12"),
        numbers("2 4 5 5 6 11 3 7 9 12 12 10 8 12 12 11 13"),
        numbers("1 2 2 3 4 4 5 5 5 5 5 7 8 8 9 9 12"),
    ),
    "conf": numbers(
        "1 5 5 5 9 9 6 6 6 6 2 7 7 11 11 7 7 12 12 12 2 2 3 3 4 4 4 8 8 12 1 1 6 10 10"
    ),
    "ncls": 13,
}
ITEMS = [f"Item0{number}" for number in range(1, 6)]


@pytest.fixture
def sample(shared):
    return lambda name: pd.read_csv(shared / "data" / "exametrika" / f"{name}.csv", index_col=0)


@pytest.mark.parametrize(("seed", "classes"), [(123, 16), (1, 14)])
def test_the_irm_finds_as_many_classes_as_r(sample, seed, classes):
    assert pyca.biclustering_irm(sample("J35S515"), seed=seed).n_class == classes


@pytest.mark.live
@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "data", "options", "known"),
    [
        ("bnm", "J15S500", {"graph": edges(ITEMS[:-1], ITEMS[1:])}, []),
        ("bnm_ga", "J5S10", {}, ["short tests"]),
        ("bnm_ga", "J15S500", {}, []),
        ("bnm_pbil", "J15S500", {}, []),
        ("ldlra", "J12S5000", {"graph": edges(ITEMS[:-1], ITEMS[1:], [1, 2, 3, 3]), "ncls": 3}, []),
        ("ldlra_pbil", "J15S500", {"ncls": 3, "max_generation": 20}, []),
        ("ldb", "J35S515", LDB, []),
        ("binet", "J35S515", BINET, []),
        ("biclustering_irm", "J35S515", {}, []),
        ("biclustering_irm", "J20S600", {"response_type": "nominal"}, []),
        ("biclustering_irm", "J35S500", {"response_type": "ordinal"}, ["missing answers"]),
        ("biclustering_irm", "J21S300", {"response_type": "rated"}, []),
    ],
)
def test_sample_data_agree_with_r(sample, r_session, method, data, options, known):
    responses = easiest_first(sample(data)) if method == "ldlra_pbil" else sample(data)
    if data == "J21S300":
        options = {**options, "key": sample("J21S300_key").iloc[:, -1].tolist()}
    inputs = {"responses": responses, **options}
    outcome = rbridge.compare(comparisons.named(method), inputs, r_session)
    assert outcome.verdict is (Verdict.KNOWN if known else Verdict.MATCH), outcome.detail
    assert list(outcome.known) == known
