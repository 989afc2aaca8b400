"""Generated inputs: against live R, and for the recorded corpus."""

import contextlib
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import hypothesis
from hypothesis import HealthCheck, Phase

from rbridge.codec import Node, as_json, decode, encode, fingerprint
from rbridge.comparison import Comparison, Inputs
from rbridge.references import save_case
from rbridge.session import RSession
from rbridge.verdicts import Outcome, Verdict, compare

BATCH = 2000  # hypothesis remembers what it has tried, so a long run goes in batches
RESTART = 400


@dataclass
class FuzzResult:
    """The verdicts on distinct inputs, and the first disagreement, shrunk, if there was one."""

    comparison: str
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    disagreement: Outcome | None = None
    inputs: Inputs | None = None
    saved: Path | None = None

    def counts(self) -> dict[str, int]:
        """How many inputs were really compared, refused by both sides, excused, or failed."""
        seen = self.verdicts
        return {
            "compared": seen[Verdict.MATCH] + seen[Verdict.ALIGNED],
            "refused": seen[Verdict.REFUSED],
            "known": seen[Verdict.KNOWN],
            "unstable": seen[Verdict.UNSTABLE],
            "failed": sum(count for verdict, count in seen.items() if verdict.failed),
        }


def fuzz(
    comparison: Comparison,
    session: RSession,
    *,
    examples: int = 100,
    seed: int = 0,
    save: str | Path | None = None,
    shrink: bool = True,
    progress: Callable[[], object] = lambda: None,
) -> FuzzResult:
    """Compare on `examples` distinct generated inputs, or until one disagrees.

    A disagreement is shrunk and, given a folder in `save`, stored there as a named case.
    """
    session.require(comparison.packages)
    result, seen = FuzzResult(comparison.name), dict[str, Outcome | None]()

    smallest = math.inf

    def attempt(inputs: Inputs) -> None:
        node = encode(inputs)
        if _size(node) >= smallest:
            return
        if (key := fingerprint(node)) not in seen:
            if result.disagreement is None and result.verdicts.total() == examples:
                raise _Enough
            outcome = compare(comparison, inputs, session)
            seen[key] = outcome if outcome.verdict.failed else None
            if result.disagreement is None:
                result.verdicts[outcome.verdict] += 1
                progress()
        if failure := seen[key]:
            result.disagreement, result.inputs = (
                replace(failure, case=f"fuzz-{key[:8]}"),
                decode(node),
            )
            if not shrink or failure.verdict is Verdict.R_FAILED:  # each hang costs the time limit
                raise _Enough
            raise _Disagreement

    before = -1
    while result.disagreement is None and before < result.verdicts.total() < examples:
        before = result.verdicts.total()
        _explore(comparison, attempt, min(2 * examples, BATCH), hash((seed, before)))
    # Shrinking ends where no small step keeps the fault, so look afresh among smaller inputs.
    while shrink and result.verdicts[Verdict.MISMATCH] and _size(encode(result.inputs)) < smallest:
        smallest = _size(encode(result.inputs))
        _explore(comparison, attempt, RESTART, hash((seed, -smallest)))
    if save and (found := result.disagreement) and found.verdict is Verdict.MISMATCH:
        result.saved = save_case(comparison, found.case, encode(result.inputs), Path(save), session)
    return result


def corpus(comparison: Comparison) -> list[Node]:
    """Generated inputs to record, spread from the smallest to the largest of a seeded run."""
    if comparison.strategy is None or not comparison.corpus:
        return []
    found: dict[str, Node] = {}

    def keep(inputs: Inputs) -> None:
        node = encode(inputs)
        found[as_json(node)] = node

    _explore(comparison, keep, 6 * comparison.corpus, 0)
    ranked = sorted(found, key=len)
    count = min(comparison.corpus, len(ranked))
    return [found[ranked[(2 * step + 1) * len(ranked) // (2 * count)]] for step in range(count)]


def _size(node: Node) -> int:
    values = node.get("values", ())
    return sum(map(_size, values)) if node["type"] in ("list", "frame") else len(values)


class _Disagreement(Exception):
    """Makes hypothesis shrink."""


class _Enough(BaseException):
    """Makes hypothesis stop."""


def _explore(
    comparison: Comparison, attempt: Callable[[Inputs], None], examples: int, seed: int
) -> None:
    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(comparison.generated_inputs())
    def run(inputs: Inputs) -> None:
        attempt(inputs)

    with contextlib.suppress(_Disagreement, _Enough):
        run()
