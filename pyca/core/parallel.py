"""Threads for kernels, joblib for independent jobs. Neither changes an answer."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

from pyca.core.errors import InputError, quoted

T = TypeVar("T")
R = TypeVar("R")

QUIET_SECONDS = 2.0
TERMS_AT_ONCE = 2**26


class _Thread(threading.local):
    abandoned: threading.Event | None = None  # only a worker has one


class _OneBlasThread:
    """Keeps BLAS to one thread for as long as anyone is inside, for speed and for equal sums."""

    def __init__(self) -> None:
        self.lock, self.callers, self.before = threading.Lock(), 0, list[tuple[Any, int]]()

    def __enter__(self) -> None:
        with self.lock:
            if not self.callers:
                self.before = [(library, library.num_threads) for library in _blas_libraries()]
                for library, _ in self.before:
                    library.set_num_threads(1)
            self.callers += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.callers -= 1
            for library, threads in () if self.callers else self.before:
                library.set_num_threads(threads)


_this_thread, one_blas_thread = _Thread(), _OneBlasThread()


def thread_count() -> int:
    """Threads that a kernel may use here: one inside a pool or a job, else PYCA_NUM_THREADS."""
    return 1 if _this_thread.abandoned else _pool_size()


def thread_map(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Apply a GIL-free function on this thread and the shared pool; results keep their order.

    Choose the items (blocks) from the data alone, never from the number of threads.
    """
    if len(items) < 2:
        return [_in_turn(function, item) for item in items]
    if thread_count() == 1:
        with one_blas_thread:
            return [_in_turn(function, item) for item in items]
    waiting, abandoned = deque(enumerate(items)), threading.Event()
    results: dict[int, R] = {}
    errors: dict[int, Exception] = {}

    def work() -> None:
        with suppress(IndexError):  # nothing is waiting
            while not errors:
                position, item = waiting.popleft()
                try:
                    results[position] = _in_turn(function, item)
                except Exception as error:
                    errors[position] = error

    with one_blas_thread:
        try:
            helpers = []
            with suppress(RuntimeError):  # once the main thread has ended, the pool takes no work
                for _ in range(1, min(thread_count(), len(items))):
                    helpers.append(_pool().submit(_as_worker, abandoned, work))
            _as_worker(abandoned, work)
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        finally:
            abandoned.set()
    if errors:
        raise errors[min(errors)]
    return [results[position] for position in range(len(items))]


def stop_if_abandoned() -> None:
    """For long loops: Ctrl-C reaches only the main thread, which then abandons the others."""
    if _this_thread.abandoned and _this_thread.abandoned.is_set():
        raise CancelledError


def job_map(
    function: Callable[[T], R],
    items: Sequence[T],
    *,
    n_jobs: int | None = None,
    progress: str | None = None,
) -> list[R]:
    """Apply a picklable function through joblib, and so on any of its backends, in order.

    `n_jobs=None` follows `joblib.parallel_config`. Runs that last show the `progress` label.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a count, or -1 for every core; got {quoted(n_jobs)}.")
    results: Iterable[R] = map(function, items)
    if n_jobs not in (None, 1) or (n_jobs is None and "joblib" in sys.modules):
        import joblib

        if joblib.effective_n_jobs(n_jobs) > 1:
            run = joblib.Parallel(n_jobs, return_as="generator_unordered")
            jobs = (joblib.delayed(_numbered)(function, *pair) for pair in enumerate(items))
            done = dict(with_progress(run(jobs), len(items), progress))
            return [done[position] for position in range(len(items))]
    return list(with_progress(results, len(items), progress))


def with_progress(steps: Iterable[T], total: int, label: str | None) -> Iterator[T]:
    """Yield the steps, with a bar on stderr once they have taken a while. No label, no bar."""
    remaining, started = iter(steps), time.monotonic()
    for done, step in enumerate(remaining, 1):
        yield step
        if label and done < total and time.monotonic() - started > QUIET_SECONDS:
            from rich.console import Console
            from rich.progress import Progress

            with Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
                task = bar.add_task(label, total=total, completed=done)
                for step in remaining:
                    bar.advance(task)
                    yield step


def blocks(length: int, size: int) -> list[tuple[int, int]]:
    """The (start, stop) pairs that cut `length` rows into blocks of `size`."""
    return [(start, min(start + size, length)) for start in range(0, length, size)]


def stretches(length: int, terms_a_row: int) -> Iterator[tuple[int, int]]:
    """The blocks of a pass that must run in order, short enough for Ctrl-C to be seen between."""
    size = 1 + TERMS_AT_ONCE // terms_a_row
    for start in range(0, length, size):
        stop_if_abandoned()
        yield start, min(start + size, length)


def _numbered(function: Callable[[T], R], position: int, item: T) -> tuple[int, R]:
    return position, _as_worker(threading.Event(), lambda: function(item))


def _in_turn(function: Callable[[T], R], item: T) -> R:
    stop_if_abandoned()
    return function(item)


def _as_worker(abandoned: threading.Event, work: Callable[[], R]) -> R:
    before, _this_thread.abandoned = _this_thread.abandoned, abandoned
    try:
        return work()
    finally:
        _this_thread.abandoned = before


@cache
def _blas_libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


@cache
def _pool_size() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(os.environ.get("PYCA_NUM_THREADS") or cores or 1))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_pool_size() - 1, thread_name_prefix="pyca")


if hasattr(os, "register_at_fork"):  # a forked child inherits the pool but not its threads
    os.register_at_fork(after_in_child=_pool.cache_clear)
