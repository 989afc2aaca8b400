"""Recording R's answers, and checking Python against them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rbridge import store
from rbridge.codec import Node, encode
from rbridge.comparison import Comparison
from rbridge.session import MissingPackages, RError, RSession
from rbridge.store import BadReference, Case, Origin, Reference
from rbridge.verdicts import Outcome, Verdict, drift, judge, judge_live, noisy_reruns, run_python


def record(comparison: Comparison, folder: str | Path, session: RSession) -> Path:
    """Write R's answers to the declared cases, a generated corpus and any saved cases."""
    from rbridge.fuzzing import corpus

    versions = session.require(comparison.packages)
    inputs: dict[str, tuple[Origin, Node]] = {
        name: ("declared", encode(case)) for name, case in comparison.named_cases().items()
    }
    for number, node in enumerate(corpus(comparison), 1):
        inputs[f"generated-{number}"] = "generated", node
    if (path := store.path_of(Path(folder), comparison.name)).exists():
        kept = store.read(path).cases.items()
        inputs |= {name: ("saved", case.inputs) for name, case in kept if case.origin == "saved"}
    if not inputs:
        raise ValueError(f"{comparison.name} has nothing to record: give it cases or a strategy.")
    cases = {name: _ask(comparison, name, *case, session) for name, case in inputs.items()}
    return store.write(Path(folder), _reference(comparison, versions, cases))


def save_case(
    comparison: Comparison, name: str, inputs: Node, folder: Path, session: RSession
) -> Path:
    """Add a named case to the reference in `folder`, or start a bundle there."""
    path, versions = store.path_of(folder, comparison.name), session.require(comparison.packages)
    old = store.read(path) if path.exists() else None
    if old and (old.call, old.versions) != (comparison.r, versions):
        raise BadReference(f"{path} is from other R code or versions; choose another folder.")
    cases = {**(old.cases if old else {}), name: _ask(comparison, name, "saved", inputs, session)}
    reference = _reference(comparison, versions, cases)
    return store.write(folder, replace(reference, bundle=old.bundle if old else True))


def check(
    comparison: Comparison,
    folder: str | Path,
    session: RSession | None = None,
    *,
    record_with: str = "rbridge.record",
) -> list[Outcome]:
    """Judge Python against the stored answers; with a session, against today's R and its drift.

    A missing or stale reference is a failed outcome, whose message points to `record_with`.
    """
    try:
        reference = store.read(store.path_of(Path(folder), comparison.name))
        if reference.bundle:  # it outlives the declaration that it was recorded with
            fields = [field for field in comparison.fields if field.name in reference.fields]
            comparison = replace(comparison, r=reference.call, fields=fields or comparison.fields)
        elif stale := next(_staleness(comparison, reference), None):
            raise BadReference(f"The reference is stale: {stale}.")
    except BadReference as error:
        detail = f"{error} Record it with `{record_with}`."
        return [Outcome(Verdict.BAD_REFERENCE, detail, comparison=comparison.name)]
    outcomes = {}
    if session is not None:
        try:
            session.require(comparison.packages)
        except MissingPackages as absent:
            session = None
            outcomes["live"] = Outcome(Verdict.NOT_RUN, str(absent), comparison=comparison.name)
    outcomes |= {name: _judge(comparison, case, session) for name, case in reference.cases.items()}
    for difference in () if reference.bundle else comparison.known_differences:
        shown = outcomes.get(difference.case, Outcome(Verdict.MATCH, comparison=comparison.name))
        if difference.name not in shown.known and not shown.verdict.failed:
            detail = f"It no longer shows the known difference {difference.name!r}."
            outcomes[difference.case] = replace(shown, verdict=Verdict.MISMATCH, detail=detail)
    return [replace(outcome, case=name) for name, outcome in outcomes.items()]


def _judge(comparison: Comparison, case: Case, session: RSession | None) -> Outcome:
    run = run_python(comparison, case.inputs)
    outcome = judge(comparison, case.inputs, run, case.answer, case.reruns)
    if session is None or outcome.verdict.failed:
        return outcome
    answer = session.ask(comparison.r, case.inputs, comparison.packages)
    outcome = judge_live(comparison, case.inputs, run, answer, session)
    arbitrary = any(d.arbitrary and d.name in outcome.known for d in comparison.known_differences)
    if not (answer.failure or arbitrary) and (
        moved := drift(comparison, case.inputs, case.answer, answer, case.reruns)
    ):
        return replace(outcome, verdict=Verdict.BAD_REFERENCE, detail=f"R has drifted: {moved}")
    return outcome


def _ask(comparison: Comparison, name: str, origin: Origin, inputs: Node, r: RSession) -> Case:
    answer = r.ask(comparison.r, inputs, comparison.packages)
    if answer.failure:
        raise RError(f"{comparison.name} [{name}]: {answer.failure} Nothing was written.")
    return Case(origin, inputs, answer, list(noisy_reruns(comparison, inputs, answer, r)))


def _reference(
    comparison: Comparison, versions: Mapping[str, Any], cases: Mapping[str, Case]
) -> Reference:
    fields = [field.name for field in comparison.fields]
    return Reference(comparison.name, comparison.r, fields, versions, cases)


def _staleness(comparison: Comparison, reference: Reference) -> Iterator[str]:
    if reference.call != comparison.r:
        yield "the R code has changed"
    declared = comparison.named_cases()
    for name, inputs in declared.items():
        if name not in reference.cases:
            yield f"it lacks the case {name!r}"
        elif not _same_inputs(encode(inputs), reference.cases[name].inputs):
            yield f"the inputs of {name!r} have changed"
    for name, case in reference.cases.items():
        if case.origin == "declared" and name not in declared:
            yield f"the case {name!r} is no longer declared"


def _same_inputs(new: Any, old: Any) -> bool:
    """Equal but for the last bits, in which computed inputs vary between machines.

    Replay always uses the stored inputs.
    """
    if new == old:
        return True
    if isinstance(new, dict) and isinstance(old, dict):
        return new.keys() == old.keys() and all(_same_inputs(new[key], old[key]) for key in new)
    if isinstance(new, list) and isinstance(old, list):
        return len(new) == len(old) and all(map(_same_inputs, new, old))
    return (
        isinstance(new, float) and isinstance(old, float) and math.isclose(new, old, rel_tol=1e-10)
    )
