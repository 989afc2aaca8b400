"""The measurement of one workload, made in a process of its own."""

import math
import re
import signal
import time
import tracemalloc
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from itertools import pairwise
from typing import Any

from benchmarks.workload import Workload
from rbridge import RSession, RUnavailable, comparisons
from rbridge.codec import encode
from rbridge.verdicts import judge_live, run_python

BATCH_SECONDS = 0.05
BUDGET_SECONDS = 2.0
BATCHES = 4
TICK_SECONDS = 0.01
LONG_SECONDS = 5.0  # beside this, importing and loading are too small to need a second call


@dataclass
class Rival:
    """The time of R or of a peer, and whether its answer is pyca's."""

    label: str
    seconds: float
    answer: str
    target: float | None


@dataclass
class Measurement:
    """pyca's first call in a new process, its warm time, and what `traced` finds."""

    name: str
    cold: float
    warm: float
    memory: int
    wait: float
    rivals: list[Rival] = field(default_factory=list)
    not_run: str = ""


def first_call(family: str, position: int) -> float:
    """The seconds of pyca's first call in this process."""
    return _timed(_prepared(family, position)[2])[0]


def longest_wait(call: Callable[[], Any], watched: float = math.inf) -> float:
    """The longest that Ctrl-C would have waited in a call, which is stopped after `watched`.

    Python sees a timer's signal when it would see Ctrl-C: never inside compiled code.
    """
    seen = [time.perf_counter()]

    def tick(*_: Any) -> None:
        seen.append(time.perf_counter())
        if seen[-1] - seen[0] > watched:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise _Enough

    signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, TICK_SECONDS, TICK_SECONDS)
    try:
        with suppress(_Enough):
            call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return max(later - earlier for earlier, later in pairwise([*seen, time.perf_counter()]))


class _Enough(KeyboardInterrupt):
    """The timer's own Ctrl-C; the user's still ends the benchmark."""


def traced(call: Callable[[], Any]) -> tuple[float, int, float]:
    """A call's seconds, its peak allocation, and its longest wait."""
    tracemalloc.start()
    seconds, wait = _timed(partial(longest_wait, call))
    memory = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, memory, wait


def warm_seconds(call: Callable[[], Any]) -> float:
    """The time of a call that has run before."""
    return _best(partial(_mean, call))


def measure(family: str, position: int, with_rivals: bool) -> Measurement:
    """Time pyca, then R, then each peer."""
    workload, inputs, call = _prepared(family, position)
    cold, result = _timed(call)
    seconds, memory, wait = traced(call)
    warm = min(cold, seconds) if min(cold, seconds) > LONG_SECONDS else warm_seconds(call)
    measurement = Measurement(workload.name, cold, warm, memory, wait)
    if not with_rivals:
        return measurement
    try:
        measurement.rivals += _r_rivals(workload, inputs)
    except RUnavailable as absent:
        measurement.not_run = str(absent)
    for label, peer in workload.peers.items():
        rival = partial(peer.call, **inputs)
        first, theirs = _timed(rival)
        seconds = first if first > LONG_SECONDS else warm_seconds(rival)
        agreed = peer.agrees and ("match" if peer.agrees(result, theirs) else "mismatch")
        measurement.rivals.append(Rival(label, seconds, agreed or "not compared", peer.target))
    return measurement


def _prepared(family: str, position: int) -> tuple[Workload, Any, Callable[[], Any]]:
    warnings.simplefilter("ignore")
    workload: Workload = import_module(f"benchmarks.workloads.{family}").WORKLOADS[position]
    inputs = workload.inputs()
    python = workload.python or comparisons.named(str(workload.comparison)).python
    return workload, inputs, partial(python, **inputs)


def _r_rivals(workload: Workload, inputs: Any) -> list[Rival]:
    if not workload.comparison and not workload.r:
        return []
    node, sources, verdict, answers = encode(inputs), workload.r, "not compared", {}
    with RSession(time_limit=1800) as r:
        if workload.comparison:
            comparison = comparisons.named(workload.comparison)
            r.require(comparison.packages)
            answers[comparison.r] = answer = r.ask(comparison.r, node, comparison.packages)
            verdict = judge_live(comparison, node, run_python(comparison, node), answer, r).verdict
            sources = {comparison.r_name or "R": comparison.r} if sources is None else sources

        used = re.findall(r"(\w+)::", " ".join((sources or {}).values()))
        r.ask("function() NULL", encode({}), used)  # loading packages is not timed

        def mean(source: str, repeats: int) -> float:
            answer = r.ask(
                f"{source} -> f; function(...) {{ f(...); NULL }}", node, repeats=repeats
            )
            if answer.seconds is None:
                raise RUnavailable(answer.error or answer.failure)
            return answer.seconds

        rivals = []
        for label, source in sources.items() if sources else ():
            seconds = answers[source].seconds if source in answers else None
            if not seconds or seconds < LONG_SECONDS:
                seconds = _best(partial(mean, f"local({{\n{source}\n}})"))
            rivals.append(Rival(f"R: {label}", seconds, verdict, workload.target))
        return rivals


def _timed(call: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = call()
    return time.perf_counter() - started, result


def _mean(call: Callable[[], Any], repeats: int) -> float:
    started = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - started) / repeats


def _best(mean: Callable[[int], float]) -> float:
    """The best of a few batches, each long enough to time."""
    best = spent = mean(1)
    for _ in range(BATCHES):
        if spent > BUDGET_SECONDS:
            break
        repeats = max(1, int(BATCH_SECONDS / max(best, 1e-6)))
        seconds = mean(repeats)
        best, spent = min(best, seconds), spent + seconds * repeats
    return best
