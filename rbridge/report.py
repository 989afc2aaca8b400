"""The parity report: one self-contained HTML page."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import jinja2

from rbridge import examples, store
from rbridge.agreement import ALL_DIGITS, Agreement
from rbridge.comparison import Comparison
from rbridge.documentation import known_differences, tolerance_text
from rbridge.verdicts import Outcome, Verdict


def write_report(
    path: Path,
    work: Sequence[tuple[Comparison, Path]],
    outcomes: Sequence[Outcome],
    *,
    live_versions: Mapping[str, Any] | None = None,
    example_names: Sequence[str] = (),
) -> Path:
    """Write the verdicts, digits of agreement, known differences, versions and worked examples."""
    declared = list({comparison.name: comparison for comparison, _ in work}.values())
    by_method = defaultdict(list)
    for outcome in outcomes:
        by_method[outcome.comparison].append(outcome)
    totals = Counter(outcome.verdict for outcome in outcomes)
    loader = jinja2.PackageLoader("rbridge", ".")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = environment.get_template("report.html").render(
        today=date.today(),
        live=live_versions is not None,
        all_digits=ALL_DIGITS,
        totals={verdict: totals[verdict] for verdict in Verdict if totals[verdict]},
        failures=[outcome for outcome in outcomes if outcome.verdict.failed],
        methods=[_method(comparison, by_method[comparison.name]) for comparison in declared],
        known=known_differences(declared),
        versions=_versions(work, live_versions),
        examples=[_example(name) for name in example_names],
    )
    return store.write_whole(path, page)


def _method(comparison: Comparison, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """A field's digits are those of its worst case, leaving out known differences."""
    found: dict[str, list[Agreement]] = defaultdict(list)
    for outcome in outcomes:
        for agreement in outcome.fields:
            if agreement.cells and (outcome.verdict.failed or not agreement.problem):
                found[agreement.field].append(agreement)
    fields = [
        {
            "name": field.name,
            "digits": min(0 if a.problem and not a.error else a.digits for a in agreements),
            "error": max(a.error for a in agreements),
            "cells": sum(a.cells for a in agreements),
            "failed": any(a.problem for a in agreements),
            "tolerance": tolerance_text(field),
            "why": field.why,
        }
        for field in comparison.fields
        if (agreements := found[field.name])
    ]
    counts = Counter(outcome.verdict for outcome in outcomes)
    return {"comparison": comparison, "counts": counts, "fields": fields}


def _versions(
    work: Sequence[tuple[Comparison, Path]], live: Mapping[str, Any] | None
) -> dict[str, str]:
    recorded: dict[str, set[str]] = defaultdict(set)
    for comparison, folder in work:
        try:
            versions = store.read(store.path_of(folder, comparison.name)).versions
        except store.BadReference:
            continue  # it is among the failures
        for name, number in _flat(versions).items():
            recorded[name].add(number)
    libraries = {
        name: version(name) for name in ("pyca-stats", "numpy", "scipy", "pandas", "numba")
    }
    groups = {
        "Python side": {"Python": python_version(), **libraries},
        "Stored answers": {name: " and ".join(sorted(seen)) for name, seen in recorded.items()},
        "Live R": _flat(live) if live else {},
    }
    return {
        side: ", ".join(f"{name} {number}" for name, number in group.items() if number)
        for side, group in groups.items()
        if group
    }


def _flat(versions: Mapping[str, Any]) -> dict[str, str]:
    return {key: versions[key] for key in ("R", "platform", "BLAS")} | dict(versions["packages"])


def _example(name: str) -> dict[str, Any]:
    example = examples.run(name)
    return {
        "title": example.title,
        "text": example.text,
        "rows": [row.shown() for row in example.rows],
        "tables": {
            k: t.to_html(border=0, float_format="{:.4f}".format) for k, t in example.tables.items()
        },
        "plots": example.as_svg(),
    }
