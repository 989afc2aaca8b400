"""Outcomes as rows and as text."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rbridge.verdicts import Outcome, Verdict

if TYPE_CHECKING:
    from rbridge.fuzzing import FuzzResult

SHOWN_FAILURES = 5


def parity_rows(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """A row per method and verdict, with the number of cases and the largest error."""
    groups: dict[str, dict[Verdict, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
    for outcome in outcomes:
        groups[outcome.comparison][outcome.verdict].append(outcome)
    return [
        {"method": method, "verdict": verdict, "cases": len(cases), "largest error": _error(cases)}
        for method, verdicts in groups.items()
        for verdict in Verdict
        if (cases := verdicts.get(verdict))
    ]


def parity_text(outcomes: Sequence[Outcome]) -> str:
    """The parity table, then what failed or was not run, then the totals."""
    lines, shown = [table(parity_rows(outcomes)), ""], Counter[str]()
    for outcome in outcomes:
        if outcome.verdict.failed:
            shown[outcome.comparison] += 1
            if shown[outcome.comparison] <= SHOWN_FAILURES:
                lines.append(str(outcome).replace("\n", "\n    "))
    lines += [
        f"{method}: {count - SHOWN_FAILURES} more; --json lists them all."
        for method, count in shown.items()
        if count > SHOWN_FAILURES
    ]
    lines += sorted({f"Not run live: {o.detail}" for o in outcomes if o.verdict is Verdict.NOT_RUN})
    counts = Counter(outcome.verdict for outcome in outcomes)
    totals = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in Verdict if counts[verdict])
    return "\n".join([*lines, f"{'FAILED' if shown else 'OK'}: {totals}."])


def field_rows(outcome: Outcome) -> list[dict[str, Any]]:
    """A row per field of one case."""
    differs = Verdict.KNOWN if outcome.verdict is Verdict.KNOWN else Verdict.MISMATCH
    return [
        {
            "field": field.field,
            "verdict": differs
            if field.problem
            else Verdict.UNSTABLE
            if field.excused
            else Verdict.MATCH,
            "cells": field.cells,
            "largest error": field.error,
        }
        for field in outcome.fields
    ]


def fuzz_rows(results: Sequence["FuzzResult"]) -> list[dict[str, Any]]:
    """A row of counts per method."""
    return [{"method": result.comparison, **result.counts()} for result in results]


def fuzz_text(results: Sequence["FuzzResult"], skipped: Mapping[str, str]) -> str:
    """The counts, then each disagreement with its inputs."""
    rows = fuzz_rows(results)
    if len(rows) > 1:
        totals = {key: sum(row[key] for row in rows) for key in results[0].counts()}
        rows.append({"method": "total", **totals})
    lines = [table(rows), *(f"{name}: not run. {reason}" for name, reason in skipped.items())]
    return "\n".join([*lines, *(f"\n{disagreement_text(r)}" for r in results if r.disagreement)])


def disagreement_text(result: "FuzzResult") -> str:
    """A disagreement, its inputs, and how to replay it."""
    inputs = [f"{name} = {value!r}" for name, value in (result.inputs or {}).items()]
    lines = [str(result.disagreement), textwrap.indent("\n".join(inputs), "    ")]
    return "\n".join([*lines, f"Saved in {result.saved}."] if result.saved else lines)


def table(rows: Sequence[Mapping[str, Any]]) -> str:
    """Rows as aligned columns: text to the left, numbers to the right."""
    columns = []
    for key in rows[0] if rows else ():
        texts = [key, *(_text(row[key]) for row in rows)]
        pad = str.ljust if isinstance(rows[0][key], str) else str.rjust
        width = max(map(len, texts))
        columns.append([pad(text, width) for text in texts])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.1e}" if value else "0"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def _error(cases: Sequence[Outcome]) -> float | None:
    """A known difference's own fields are left out; a mismatch's are not."""
    fields = [f for case in cases for f in case.fields if case.verdict.failed or not f.problem]
    return max((field.error for field in fields), default=None)
