"""R in a separate process with a time limit, so that a crash or a hang is only an answer."""

import contextlib
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import psutil

from rbridge.codec import Node, as_json, decode, encode, fingerprint

STARTUP_SECONDS = 120


class RUnavailable(RuntimeError):
    """R, rpy2 or a package is missing; the message says what was found and what to do."""


class RError(RuntimeError):
    """R raised an error, crashed, quit or ran out of time."""


@dataclass(frozen=True)
class Answer:
    """What came of one call: a value, an R error, or a `failure` of the R process itself."""

    value: Node | None = None
    error: str | None = None
    failure: str | None = None
    warnings: Sequence[str] = ()
    seconds: float | None = None

    @cached_property
    def decoded(self) -> Any:
        return None if self.value is None else decode(self.value)


class RSession:
    """An R process, started on first use and again after a crash. Threads may share it.

    Parameters
    ----------
    time_limit : float
        Seconds that one call may take.
    python : path, optional
        A Python that has rpy2; by default $RBRIDGE_PYTHON, or else the running one.
    """

    def __init__(self, time_limit: float = 600, python: str | Path | None = None) -> None:
        self.time_limit = time_limit
        self.python = str(python or os.environ.get("RBRIDGE_PYTHON") or sys.executable)
        self._worker: _Worker | None = None
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop R."""
        if self._worker is not None:
            self._worker.stop()
            self._worker = None

    def call(self, source: str, /, **inputs: Any) -> Any:
        """Call the R function that `source` ends with, and return its value or raise `RError`."""
        answer = self.ask(source, encode(inputs))
        if answer.value is None:
            raise RError(answer.failure or answer.error)
        return answer.decoded

    def ask(
        self, source: str, inputs: Node, packages: Sequence[str] = (), repeats: int = 1
    ) -> Answer:
        """Call a function on encoded inputs; `seconds` is R's own mean over the repeats."""
        request = {"key": fingerprint(source), "source": source, "packages": list(packages)}
        try:
            return Answer(**self._exchange({**request, "inputs": inputs, "repeats": repeats}))
        except RError as failure:
            return Answer(failure=str(failure))

    def describe(self, packages: Sequence[str] = ()) -> dict[str, Any]:
        """The versions of R, BLAS and the packages (None if absent), and where R looks."""
        found: dict[str, Any] = decode(self._exchange({"packages": list(packages)}))
        return found | {"packages": found["packages"] or {}}

    def require(self, packages: Sequence[str]) -> dict[str, Any]:
        """The versions to store with answers. Raises `RUnavailable` if a package is absent."""
        found = self.describe(packages)
        if absent := [name for name, version in found["packages"].items() if version is None]:
            raise MissingPackages(absent, found["R"])
        return {key: value for key, value in found.items() if key not in ("home", "libraries")}

    def _exchange(self, request: Mapping[str, Any]) -> Any:
        with self._lock:
            try:
                self._worker = self._worker or self._start()
                return self._worker.exchange(request, self.time_limit)
            except BaseException:
                self.close()
                raise

    def _start(self) -> "_Worker":
        try:
            self._worker = _Worker(self.python)
            self._worker.exchange({"packages": []}, STARTUP_SECONDS)
        except (OSError, RError) as error:
            raise RUnavailable(
                f"R did not start under {self.python} (R_HOME is "
                f"{os.environ.get('R_HOME') or 'not set'}). {error}\n"
                'Install R and `pip install "pyca-stats[r]"`, or set RBRIDGE_PYTHON to the Python '
                "of an environment that has R and rpy2."
            ) from None
        return self._worker


class MissingPackages(RUnavailable):
    """R runs, but lacks packages."""

    def __init__(self, packages: Sequence[str], r_version: str) -> None:
        calls = "; ".join(f'install.packages("{name}")' for name in packages)
        super().__init__(f"R {r_version} lacks {', '.join(packages)}. In R, run {calls}.")


class _Worker:
    def __init__(self, python: str) -> None:
        folder = tempfile.TemporaryDirectory(prefix="rbridge-", ignore_cleanup_errors=True)
        self._log = Path(folder.name, "log")
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [python, "-P", str(Path(__file__).with_name("worker.py")), folder.name],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env={**os.environ, "TMPDIR": folder.name, "LANGUAGE": "en"},
                start_new_session=True,
            )
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.stop = weakref.finalize(self, _stop, self._process, folder, os.getpid())
        threading.Thread(target=_relay, args=(self._process, self._replies), daemon=True).start()

    def exchange(self, request: Mapping[str, Any], seconds: float) -> Any:
        assert self._process.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(as_json(request).encode() + b"\n")
            self._process.stdin.flush()
        try:
            reply = self._replies.get(timeout=seconds)
        except queue.Empty:
            raise RError(f"R gave no answer within {seconds:g} s.") from None
        if not reply:
            said = self._log.read_text(errors="replace").strip().splitlines()[-1:]
            raise RError(
                " ".join([f"R's process ended with status {self._process.wait()}.", *said])
            )
        return json.loads(reply)


def _relay(process: "subprocess.Popen[bytes]", replies: "queue.SimpleQueue[bytes]") -> None:
    assert process.stdout is not None
    with process.stdout:
        for line in process.stdout:
            replies.put(line)
    replies.put(b"")


def _stop(
    process: "subprocess.Popen[bytes]", folder: "tempfile.TemporaryDirectory[str]", owner: int
) -> None:
    if os.getpid() != owner:  # a forked child must not stop its parent's R
        return
    if process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        process.kill()
    process.wait()
    assert process.stdin is not None
    with contextlib.suppress(BrokenPipeError):
        process.stdin.close()
    folder.cleanup()
