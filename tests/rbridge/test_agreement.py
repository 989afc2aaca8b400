"""The rules of agreement, on answers made up to pass or to fail."""

import numpy as np
import pandas as pd
import pytest

from rbridge import Axes, Comparison, Field, KnownDifference, Partition, Permutation, Verdict
from rbridge.codec import encode
from rbridge.session import Answer
from rbridge.verdicts import PythonRun, judge

RANDOM = np.random.default_rng(0)
ROWS, COLUMNS = RANDOM.normal(size=(6, 3)), RANDOM.normal(size=(4, 3))
TURN = np.array([[1, 0, 0], [0, 0.6, -0.8], [0, 0.8, 0.6]])
AXES = Axes(("rows", "columns"), "values", squares={"cos2": "rows"}, totals=("eta2",))


def verdict(ours, theirs, reruns=(), atol=1e-9, **declared):
    names = list(theirs) if isinstance(theirs, dict) else ["value"]
    fields = [Field(name, atol=atol) for name in names]
    comparison = Comparison(name="a", python=print, r="", fields=fields, **declared)
    answers = [Answer(encode(answer)) for answer in (theirs, *reruns)]
    return judge(comparison, encode({}), PythonRun(ours), answers[0], answers[1:])


def solution(values, turn=None, columns=None, keep=3):
    turn = np.eye(3) if turn is None else turn
    rows = ROWS @ turn
    fields = {
        "values": np.array(values),
        "rows": rows,
        "columns": COLUMNS @ (turn if columns is None else columns),
        "cos2": rows**2,
        "eta2": (rows**2).reshape(2, 3, 3).sum(axis=1),
    }
    return {name: field[..., :keep] for name, field in fields.items()}


def test_a_mismatch_names_the_field_the_cell_and_both_values():
    theirs = pd.DataFrame(np.ones((50, 2)), columns=["x", "y"])
    ours = theirs.copy()
    ours.iloc[7, 1] += 0.9e-9
    assert verdict({"f": ours}, {"f": theirs}).verdict is Verdict.MATCH
    ours.iloc[7, 1] = 1.0000000011
    assert (
        "f[7, 'y'] is 1.0000000011 in Python, 1.0 in R"
        in verdict({"f": ours}, {"f": theirs}).detail
    )


@pytest.mark.parametrize(
    ("ours", "theirs", "said"),
    [
        ([1, np.nan], [1, 2], "is missing in Python, 2.0 in R"),
        ([1, 2], [1, np.nan], "2.0 in Python, missing in R"),
        ([np.inf], [-np.inf], "inf in Python"),
        ([1e308], [np.inf], "inf in R"),
        ([-1, 1], [1, 1], "-1.0 in Python"),
        (np.ones((2, 3)), np.ones((3, 2)), "shape (2, 3) in Python, (3, 2) in R"),
        ([], [1], "shape (0,)"),
        (pd.Series([1], ["a"]), pd.Series([1], ["b"]), "name 'a' in Python where R has 'b'"),
        ("VEV", "VVV", "'VEV' in Python, 'VVV' in R"),
        ({"a": 1}, {"a": 1, "b": 2}, "b is missing in Python"),
        ({"a": 1, "b": 2}, {"a": 1, "b": None}, "b is missing in R"),
        ({}, {"a": None}, "Neither side"),
    ],
)
def test_each_kind_of_difference_is_reported(ours, theirs, said):
    outcome = verdict(ours, theirs)
    assert outcome.verdict is Verdict.MISMATCH
    assert said in outcome.detail


def test_equal_missing_and_infinite_cells_match():
    assert verdict([np.nan, np.inf], [np.nan, np.inf]).verdict is Verdict.MATCH


@pytest.mark.parametrize(
    ("values", "ours", "expected"),
    [
        ([3, 2, 1], {}, Verdict.MATCH),
        ([3, 2, 1], {"turn": np.diag([1, -1, 1])}, Verdict.ALIGNED),
        ([3, 2, 1], {"turn": np.diag([1, -1, 1]), "columns": np.eye(3)}, Verdict.MISMATCH),
        ([3, 2, 1], {"turn": TURN}, Verdict.MISMATCH),
        ([3, 2, 1], {"keep": 2}, Verdict.MISMATCH),
        ([3, 2, 2], {"turn": TURN}, Verdict.ALIGNED),
        ([3, 2, 2], {"turn": TURN, "keep": 2}, Verdict.ALIGNED),
        ([3, 2, 2], {"turn": TURN, "columns": TURN.T}, Verdict.MISMATCH),
        ([3, 2, 2], {"turn": TURN * [1, 1, 1.001]}, Verdict.MISMATCH),
        ([3, 3, 2], {"turn": TURN}, Verdict.MISMATCH),
    ],
)
def test_axes_turn_together_and_only_within_ties(values, ours, expected):
    assert verdict(solution(values, **ours), solution(values), align=AXES).verdict is expected


def test_partitions_agree_under_any_names():
    assert verdict(list("bbac"), [1, 1, 2, 3], align=Partition()).verdict is Verdict.ALIGNED
    assert verdict([1, 2, 2, 3], [1, 1, 2, 3], align=Partition()).verdict is Verdict.MISMATCH
    assert verdict([1, 1, 2, 2], [1, 1, 2, 3], align=Partition()).verdict is Verdict.MISMATCH
    assert verdict([2, 2, 1], [1, 1, 2]).verdict is Verdict.MISMATCH


def test_a_permutation_moves_the_linked_fields():
    align, theirs = Permutation("group", {"mean": 0}), {"group": [1, 2, 3], "mean": [10, 20, 30]}
    for means, expected in [([30, 10, 20], Verdict.ALIGNED), ([10, 20, 30], Verdict.MISMATCH)]:
        assert verdict({"group": [1, 2, 0], "mean": means}, theirs, align=align).verdict is expected


def test_only_cells_that_move_in_r_are_excused():
    assert verdict([1, 5], [1, 2], reruns=[[1, 3]]).verdict is Verdict.UNSTABLE
    assert verdict([4, 5], [1, 2], reruns=[[1, 3]]).verdict is Verdict.MISMATCH


@pytest.mark.parametrize(
    ("ours", "expected"),
    [((5, 2), Verdict.KNOWN), ((6, 2), Verdict.MISMATCH), ((5, 3), Verdict.MISMATCH)],
)
def test_a_known_difference_needs_its_check_and_covers_its_fields_alone(ours, expected):
    known = KnownDifference(
        **dict.fromkeys(["name", "reason", "evidence", "case"], "k"),
        applies=lambda trial: trial.r["a"] == 1,
        check=lambda trial: trial.result["a"] == 5,
        fields=("a",),
    )
    result = dict(zip("ab", ours, strict=True))
    assert verdict(result, {"a": 1, "b": 2}, known_differences=[known]).verdict is expected


@pytest.mark.parametrize(
    ("run", "answer", "expected"),
    [
        (PythonRun(refusal="no"), Answer(error="no"), Verdict.REFUSED),
        (PythonRun(refusal="no"), Answer(encode(1)), Verdict.MISMATCH),
        (PythonRun(1), Answer(error=""), Verdict.MISMATCH),
        (PythonRun(crash="KeyError"), Answer(error="no"), Verdict.MISMATCH),
    ],
)
def test_refusals_must_be_mutual(run, answer, expected):
    assert (
        judge(Comparison(name="a", python=print, r=""), encode({}), run, answer).verdict is expected
    )
