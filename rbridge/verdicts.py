"""From both sides' answers to a verdict."""

import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np

from rbridge.agreement import Agreement, agree, differences, structural_problem
from rbridge.cells import Cells, cells
from rbridge.codec import Node, decode, encode
from rbridge.comparison import Comparison, Field, Inputs, Trial
from rbridge.session import Answer, RSession

NOISE = 1e-13
RERUNS = 12
MOST_RERUNS = 100


class Verdict(StrEnum):
    """What came of one input."""

    MATCH = "match"
    ALIGNED = "match after alignment"
    REFUSED = "refused by both"
    KNOWN = "known difference"
    UNSTABLE = "unstable in R"
    NOT_RUN = "not run"
    MISMATCH = "mismatch"
    R_FAILED = "R failed"
    BAD_REFERENCE = "bad reference"

    @property
    def failed(self) -> bool:
        return self in (Verdict.MISMATCH, Verdict.R_FAILED, Verdict.BAD_REFERENCE)


@dataclass(frozen=True)
class Outcome:
    """The verdict on one case, with its reason and each field's agreement."""

    verdict: Verdict
    detail: str = ""
    fields: Sequence[Agreement] = ()
    known: Sequence[str] = ()
    r_warnings: Sequence[str] = ()
    comparison: str = ""
    case: str = ""

    @property
    def error(self) -> float:
        """The largest absolute difference in the fields that agree."""
        return max((field.error for field in self.fields if not field.problem), default=0.0)

    def __str__(self) -> str:
        where = " ".join(filter(None, [self.comparison, self.case and f"[{self.case}]"]))
        return ": ".join(filter(None, [where, self.verdict, self.detail]))


@dataclass(frozen=True)
class PythonRun:
    """The Python side's result, or its refusal or crash."""

    result: Any = None
    refusal: str | None = None
    crash: str | None = None
    seconds: float = 0.0


def compare(comparison: Comparison, inputs: Inputs, session: RSession) -> Outcome:
    """Run Python and R on one input, and judge them."""
    node = encode(inputs)
    answer = session.ask(comparison.r, node, comparison.packages)
    return judge_live(comparison, node, run_python(comparison, node), answer, session)


def judge_live(
    comparison: Comparison, inputs: Node, run: PythonRun, answer: Answer, session: RSession
) -> Outcome:
    """Judge, and measure R's stability only if there is a disagreement to explain."""
    outcome = judge(comparison, inputs, run, answer)
    if outcome.verdict is Verdict.MISMATCH and comparison.noisy and not run.crash:
        reruns = []
        for rerun in noisy_reruns(comparison, inputs, answer, session, MOST_RERUNS):
            reruns.append(rerun)
            outcome = judge(comparison, inputs, run, answer, reruns)
            if not outcome.verdict.failed:
                break
    return outcome


def run_python(comparison: Comparison, inputs: Node) -> PythonRun:
    """Call the Python side on its own copy of the inputs."""
    arguments = decode(inputs)
    with warnings.catch_warnings(action="ignore"):
        try:
            started = time.perf_counter()
            return PythonRun(comparison.python(**arguments), seconds=time.perf_counter() - started)
        except comparison.refusal as error:
            return PythonRun(refusal=str(error))
        except Exception as error:
            return PythonRun(crash=_described(error))


def judge(
    comparison: Comparison,
    inputs: Node,
    run: PythonRun,
    answer: Answer,
    reruns: Sequence[Answer] = (),
) -> Outcome:
    """The verdict on one input. `reruns` are R's differing answers under noise."""
    if run.crash:
        outcome = Outcome(Verdict.MISMATCH, f"Python raised {run.crash}")
    elif answer.failure:
        outcome = Outcome(Verdict.R_FAILED, answer.failure)
    else:
        trial = Trial(
            decode(inputs), run.result, run.refusal, answer.decoded, answer.error, answer.warnings
        )
        try:
            refused = run.refusal is not None or answer.error is not None
            outcome = (_judge_refusal if refused else _judge_fields)(comparison, trial, reruns)
            if outcome.verdict is Verdict.MISMATCH:
                outcome = _explain(comparison, trial, outcome)
        except Exception as error:
            outcome = Outcome(Verdict.MISMATCH, f"The comparison raised {_described(error)}")
    return replace(outcome, comparison=comparison.name, r_warnings=answer.warnings)


def noisy_reruns(
    comparison: Comparison, inputs: Node, answer: Answer, session: RSession, fewest: int = RERUNS
) -> Iterator[Answer]:
    """R's answers that move past tolerance when the noisy inputs move by 1e-13.

    Once R has moved at all, it gets more reruns, to find the cells that move only now and then.
    """
    moved: list[Answer] = []
    for seed in range(MOST_RERUNS if comparison.noisy else 0):
        if seed == fewest and not moved:
            return
        random = np.random.default_rng(seed)
        values = [
            _jittered(value, random) if name in comparison.noisy else value
            for name, value in zip(inputs["names"], inputs["values"], strict=True)
        ]
        rerun = session.ask(comparison.r, {**inputs, "values": values}, comparison.packages)
        if not rerun.failure and drift(comparison, inputs, answer, rerun, moved):
            moved.append(rerun)
            yield rerun


def drift(
    comparison: Comparison, inputs: Node, before: Answer, after: Answer, reruns: Sequence[Answer]
) -> str | None:
    """How two answers of R's differ, beyond the cells that `reruns` show to be unstable."""
    if before.value is None or after.value is None:
        states = {answer.value is None for answer in (before, *reruns)}
        changed = (after.value is None) not in states
        return f"R's error is {after.error!r}, and was {before.error!r}" if changed else None
    fields = _wanted(comparison, decode(inputs))
    old, new = (_gather(fields, Field.from_r, answer.decoded) for answer in (before, after))
    agreements, _ = _agreements(comparison, fields, new, old, reruns)
    problem = next((agreement.problem for agreement in agreements if agreement.problem), None)
    return problem and problem.replace("in Python", "now").replace(" in R", " before")


def _judge_refusal(comparison: Comparison, trial: Trial, reruns: Sequence[Answer]) -> Outcome:
    if trial.python_error is not None and trial.r_error is not None:
        return Outcome(Verdict.REFUSED, f"Python: {trial.python_error} R: {trial.r_error}")
    if any((rerun.error is None) != (trial.r_error is None) for rerun in reruns):
        return Outcome(Verdict.UNSTABLE, "Whether R refuses this input changes with the noise.")
    side, message = (
        ("R", trial.r_error) if trial.python_error is None else ("Python", trial.python_error)
    )
    return Outcome(Verdict.MISMATCH, f"Only {side} refused: {message}")


def _judge_fields(comparison: Comparison, trial: Trial, reruns: Sequence[Answer]) -> Outcome:
    fields = _wanted(comparison, trial.inputs)
    ours = _gather(fields, Field.from_python, trial.result)
    theirs = _gather(fields, Field.from_r, trial.r)
    agreements, transform = _agreements(comparison, fields, ours, theirs, reruns)
    if not agreements:
        return Outcome(Verdict.MISMATCH, "Neither side has any of the declared fields.")
    if problems := [agreement.problem for agreement in agreements if agreement.problem]:
        return Outcome(Verdict.MISMATCH, "\n".join(problems), agreements)
    if excused := [agreement.field for agreement in agreements if agreement.excused]:
        return Outcome(Verdict.UNSTABLE, f"R moves in {', '.join(excused)}", agreements)
    return Outcome(Verdict.ALIGNED if transform else Verdict.MATCH, transform, agreements)


def _agreements(
    comparison: Comparison,
    fields: Sequence[Field],
    ours: Mapping[str, Cells],
    theirs: Mapping[str, Cells],
    reruns: Sequence[Answer],
) -> tuple[list[Agreement], str]:
    def aligned(answer: Mapping[str, Cells]) -> tuple[Mapping[str, Cells], str]:
        return comparison.align(ours, answer) if comparison.align else (answer, "")

    theirs, transform = aligned(theirs)
    others = [
        aligned(_gather(fields, Field.from_r, rerun.decoded))[0] for rerun in reruns if rerun.value
    ]
    agreements = [
        agree(field, ours.get(field.name), theirs.get(field.name), _moves(field, theirs, others))
        for field in fields
        if field.name in ours or field.name in theirs
    ]
    return agreements, transform


def _moves(field: Field, base: Mapping[str, Cells], others: Sequence[Mapping[str, Cells]]) -> Any:
    """The cells that move in any rerun; a plain True if the field's shape or names do."""
    moved: Any = np.False_
    for other in others:
        old, new = base.get(field.name), other.get(field.name)
        if (old or new) and structural_problem(field, new, old):
            return np.True_
        if old and new and old.values.size:
            moved = moved | differences(field, new, old)[1]
    return moved


def _explain(comparison: Comparison, trial: Trial, mismatch: Outcome) -> Outcome:
    """Let the known differences account for a mismatch, each only if its own check passes."""
    open_problems = {field.field: field.problem for field in mismatch.fields if field.problem}
    open_problems = open_problems or {"": mismatch.detail}
    known = []
    for difference in comparison.known_differences:
        covered = [n for n in open_problems if not difference.fields or n in difference.fields]
        if covered and difference.applies(trial):
            if not difference.check(trial):
                failed = f"Python fails the independent check of {difference.name!r}."
                return replace(mismatch, detail=f"{mismatch.detail}\n{failed}")
            known.append(difference.name)
            open_problems = {n: p for n, p in open_problems.items() if n not in covered}
    if open_problems:
        return replace(mismatch, detail="\n".join(open_problems.values()))
    return replace(mismatch, verdict=Verdict.KNOWN, detail="; ".join(known), known=known)


def _wanted(comparison: Comparison, inputs: Inputs) -> list[Field]:
    return [field for field in comparison.fields if field.when is None or field.when(inputs)]


def _gather(
    fields: Sequence[Field], take: Callable[[Field, Any], Any], answer: Any
) -> dict[str, Cells]:
    gathered = {}
    for field in fields:
        try:
            if (value := take(field, answer)) is not None:
                gathered[field.name] = cells(value)
        except (TypeError, ValueError) as error:
            raise TypeError(f"{field.name} cannot be compared: {error}") from error
    return gathered


def _jittered(node: Node, random: np.random.Generator) -> Node:
    if node["type"] in ("list", "frame"):
        return {**node, "values": [_jittered(item, random) for item in node["values"]]}
    if node["type"] not in ("double", "integer"):
        return node
    factors = (1 + NOISE * random.uniform(-1, 1, len(node["values"]))).tolist()
    values = [
        x * factor if isinstance(x, int | float) else x
        for x, factor in zip(node["values"], factors, strict=True)
    ]
    return {**node, "type": "double", "values": values}


def _described(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({frame.filename}, line {frame.lineno})"
