"""Every comparison: against its stored answers, against live R, and made to fail."""

from dataclasses import replace
from numbers import Number

import numpy as np
import pandas as pd
import pytest

import pyca
import rbridge
from pyca.core.results import Record
from rbridge import Verdict, comparisons, store, summaries
from rbridge.agreement import tolerance
from rbridge.cells import cells
from rbridge.codec import decode
from rbridge.doctor import CRAN_ONLY
from rbridge.verdicts import judge, run_python

DECLARED = comparisons.select()

# A family's tests share a process, so that its kernels compile once.
every_comparison = pytest.mark.parametrize(
    "comparison",
    [
        pytest.param(comparison, id=comparison.name, marks=pytest.mark.xdist_group(family))
        for family in comparisons.FAMILIES
        for comparison in comparisons.family(family)
    ],
)


def stored_cases(comparison):
    return store.read(store.path_of(comparisons.REFERENCES, comparison.name)).cases.values()


def test_references_and_comparisons_pair_up():
    files = sorted(path.stem for path in comparisons.REFERENCES.glob("*.json"))
    assert files == sorted(comparison.name for comparison in DECLARED)


@every_comparison
def test_replay(comparison):
    outcomes = rbridge.check(comparison, comparisons.REFERENCES)
    assert not any(outcome.verdict.failed for outcome in outcomes), summaries.parity_text(outcomes)


@every_comparison
def test_declaration_is_complete(comparison):
    assert comparison.python_name.startswith("pyca.")
    assert comparison.r_name
    assert comparison.strategy is not None
    assert {case.origin for case in stored_cases(comparison)} >= {"declared", "generated"}
    assert not [f.name for f in comparison.fields if (f.atol or f.rtol) and not f.why]
    assert all(comparison.exempt.values())


def nudged(comparison, name):
    """The comparison, with one of Python's cells put just past the tolerance from R's."""
    field = next(field for field in comparison.fields if field.name == name)

    def align(ours, theirs):
        theirs, transform = comparison.align(ours, theirs) if comparison.align else (theirs, "")
        values, target = ours[name].values.copy(), theirs[name]
        if target.numeric and ours[name].numeric:
            at = np.argmax(np.isfinite(target.values))
            start = np.nan_to_num(target.values.flat[at], posinf=0, neginf=0)
            edge = start + 1.001 * tolerance(field, target).flat[at]
            values.flat[at] = np.nextafter(edge, np.inf)
        else:
            values = values.astype(object)
            values.flat[0] = "another"
        ours[name] = ours[name]._replace(values=values)
        return theirs, transform

    return replace(comparison, align=align, known_differences=())


@every_comparison
def test_each_field_fails_just_past_its_tolerance(comparison):
    untested = {field.name for field in comparison.fields}
    for case in stored_cases(comparison):
        run = run_python(comparison, case.inputs)
        for field in judge(comparison, case.inputs, run, case.answer).fields:
            if field.field in untested and field.cells and not field.problem:
                outcome = judge(nudged(comparison, field.field), case.inputs, run, case.answer)
                assert outcome.verdict is Verdict.MISMATCH
                assert field.field in [other.field for other in outcome.fields if other.problem]
                untested.remove(field.field)
        if not untested:
            break
    assert not untested, "these fields match R in no stored case"


def is_numeric(value):
    if isinstance(value, pd.DataFrame):
        return any(is_numeric(column) for _, column in value.items())
    if isinstance(value, Number | np.ndarray | pd.Series) and not isinstance(value, bool):
        return np.size(value) > 0 and cells(value).numeric
    return isinstance(value, list | tuple) and any(map(is_numeric, value))


def numeric_fields(value, path="", owner=None):
    """The path of each numeric value in a result, with the class and the field that hold it."""
    if isinstance(value, Record):
        for name, item in value.fields().items():
            home = next(cls for cls in reversed(type(value).__mro__) if defines(cls, name))
            yield from numeric_fields(item, f"{path}{name}.", f"{home.__name__}.{name}")
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from numeric_fields(item, f"{path}{name}.", owner)
    elif owner and is_numeric(value):
        yield path, owner


def defines(cls, name):
    return name in vars(cls) or name in vars(cls).get("__annotations__", ())


def result_types(value):
    if isinstance(value, Record):
        yield from type(value).__mro__
        value = value.fields()
    for item in value.values() if isinstance(value, dict) else ():
        yield from result_types(item)


def test_every_numeric_result_field_is_compared_or_exempt():
    seen, covered, reached = set(), set(), set()
    for comparison in DECLARED:
        paths = [f"{name}." for name in [*(f.name for f in comparison.fields), *comparison.exempt]]
        shapes = {
            tuple(decode(c.inputs)): c for c in stored_cases(comparison) if not c.answer.error
        }
        declared = [case for case in stored_cases(comparison) if case.origin == "declared"]
        for case in [*declared[:8], *shapes.values()]:
            result = run_python(comparison, case.inputs).result
            reached.update(result_types(result))
            for path, owner in numeric_fields(result):
                seen.add(owner)
                if any(path.startswith(named) or named.startswith(path) for named in paths):
                    covered.add(owner)
    assert not sorted(seen - covered)
    public = [getattr(pyca, name) for name in pyca.__all__]
    results = {item for item in public if isinstance(item, type) and issubclass(item, Record)}
    assert not sorted(cls.__name__ for cls in results - reached), "no comparison returns these"


@pytest.mark.live
@every_comparison
def test_live(comparison, r_session):
    installed = r_session.describe(comparison.packages)["packages"]
    if absent := [name for name in CRAN_ONLY if installed.get(name, "") is None]:
        pytest.skip(f"not run: {absent[0]} is on CRAN only")
    found = rbridge.fuzz(comparison, r_session, examples=20, seed=1, shrink=False)
    assert found.disagreement is None, summaries.disagreement_text(found)
    assert found.counts()["compared"] + found.counts()["known"] > 0
    outcomes = rbridge.check(comparison, comparisons.REFERENCES, r_session)
    assert not any(outcome.verdict.failed for outcome in outcomes), summaries.parity_text(outcomes)
