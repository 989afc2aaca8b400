"""One method on a user's own data, in Python and in R, and the bundle that records it."""

import inspect
import json
import math
import secrets
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rbridge import store, summaries
from rbridge.codec import Node, encode, fingerprint
from rbridge.comparison import Comparison, Inputs
from rbridge.references import save_case
from rbridge.session import RError, RSession
from rbridge.verdicts import Outcome, Verdict, judge_live, run_python

_WARM_UP_SECONDS = 30
_FORMALS = "function(code) as.list(names(formals(match.fun(eval(parse(text = code), new.env())))))"


class NotComparable(ValueError):
    """The call cannot be given to R as it stands."""


@dataclass(frozen=True)
class Verification:
    """The verdict on one call, both timings in seconds, and the code of both sides."""

    outcome: Outcome
    python_seconds: float | None
    r_seconds: float | None
    python_code: str
    r_code: str
    bundle: Path | None = None

    @property
    def ok(self) -> bool:
        """Whether there was an answer, and nothing in it is left unexplained."""
        return not self.outcome.verdict.failed and self.outcome.verdict is not Verdict.REFUSED

    def __str__(self) -> str:
        sides = (("Python", self.python_seconds), ("the R code above", self.r_seconds))
        parts = [
            f"Python:\n{self.python_code}",
            f"R:\n{self.r_code}",
            summaries.table(summaries.field_rows(self.outcome)),
            "\n".join(f"R warned: {warning}" for warning in self.outcome.r_warnings),
            ", ".join(f"{side} took {seconds:.3g} s" for side, seconds in sides if seconds),
            f"Saved in {self.bundle}; `rbridge check` replays that folder." if self.bundle else "",
            str(self.outcome),
        ]
        return "\n\n".join(filter(None, parts))

    __repr__ = __str__


def verify(
    method: str | Comparison,
    /,
    *data: Any,
    bundle: str | Path | None = None,
    session: RSession | None = None,
    **options: Any,
) -> Verification:
    """Run a method in Python and in R on your own data, and compare every field.

    Parameters
    ----------
    method : str or Comparison
        The name of a pyca function, or your own comparison.
    *data, **options
        The function's arguments. A seeded method given no seed gets one, the same on both sides.
    bundle : path, optional
        A folder in which to save the inputs, R's answers, the versions and a plain R script.
    session : RSession, optional
        An R to use instead of starting one.
    """
    if session is None:
        with RSession() as session:
            return verify(method, *data, bundle=bundle, session=session, **options)
    if isinstance(method, str):
        from rbridge import comparisons

        method = comparisons.named(method)
        inputs = comparisons.plain_inputs(method.name, _by_name(method, data, options))
        method = comparisons.for_call(method.name, inputs)
    else:
        inputs = _by_name(method, data, options)
    session.require(method.packages)
    inputs, node = _for_both_sides(method, inputs, session)
    # Each side's first call loads or compiles code, so a quick one is timed again.
    run = run_python(method, node)
    run = run_python(method, node) if 0 < run.seconds < _WARM_UP_SECONDS else run
    answer = session.ask(method.r, node, method.packages)
    if answer.seconds is not None and answer.seconds < 1:
        answer = session.ask(method.r, node, method.packages)
    outcome = judge_live(method, node, run, answer, session)
    reasons = [f"{d.name}. {d.reason}" for d in method.known_differences if d.name in outcome.known]
    outcome = replace(outcome, detail="\n".join(reasons) or outcome.detail)
    saved = _save(method, node, Path(bundle), session) if bundle and not answer.failure else None
    codes = _python_code(method, inputs), _r_code(method, inputs)
    return Verification(outcome, run.seconds or None, answer.seconds, *codes, saved)


def _by_name(comparison: Comparison, data: tuple[Any, ...], options: Inputs) -> Inputs:
    parameters = inspect.signature(comparison.python).parameters.values()
    names = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    if len(data) > len(names) or options.keys() & names[: len(data)]:
        raise NotComparable(f"By position, {comparison.name} takes {', '.join(names)}, each once.")
    return dict(zip(names, data, strict=False)) | dict(options)


def _for_both_sides(comparison: Comparison, inputs: Inputs, r: RSession) -> tuple[Inputs, Node]:
    """The inputs with a seed, and encoded, once both sides are known to take them."""
    signature, in_r = inspect.signature(comparison.python), r.call(_FORMALS, code=comparison.r)
    if "..." not in in_r and (unknown := [name for name in inputs if name not in in_r]):
        raise NotComparable(
            f"The R side of {comparison.name} has no counterpart of {', '.join(unknown)}; "
            f"it takes {', '.join(in_r)}."
        )
    if "seed" in (*in_r, *signature.parameters) and inputs.get("seed") is None:
        default = getattr(signature.parameters.get("seed"), "default", None)
        seed = default if isinstance(default, int) else secrets.randbelow(10**6)
        inputs = {**inputs, "seed": seed}
    for name in signature.parameters.keys() & set(comparison.noisy) - inputs.keys():
        if isinstance(default := signature.parameters[name].default, float):
            inputs = {**inputs, name: default}  # only a given input can be jittered
    try:
        signature.bind(**inputs)
        return inputs, encode(inputs)
    except TypeError as error:
        raise NotComparable(f"This call of {comparison.name} cannot be verified: {error}") from None


def _save(comparison: Comparison, inputs: Node, folder: Path, session: RSession) -> Path:
    """The script reads the inputs from a file that R wrote, so no user's text becomes code."""
    case = f"data-{fingerprint(inputs)[:8]}"
    stem = f"{comparison.name}-{case}"
    versions = store.read(save_case(comparison, case, inputs, folder, session)).versions
    arguments = encode({"file": str((folder / f"{stem}.rds").resolve()), "inputs": None})
    arguments["values"][1] = inputs
    written = session.ask("function(file, inputs) saveRDS(inputs, file)", arguments)
    if written.value is None:
        raise RError(f"R could not write in {folder}: {written.error or written.failure}")
    used = ", ".join(f"{k} {v}" for k, v in {"R": versions["R"], **versions["packages"]}.items())
    lines = [
        f"# Run this in its own folder. Recorded with {used}.",
        f"analysis <- local({{\n{comparison.r}\n}})",
        f'answer <- do.call(analysis, readRDS("{stem}.rds"))',
        "print(answer)\n",
    ]
    store.write_whole(folder / f"{stem}.R", "\n\n".join(lines))
    return folder


def _python_code(comparison: Comparison, inputs: Inputs) -> str:
    arguments = [f"{k}={repr(v) if _r_literal(v) else k}" for k, v in inputs.items()]
    return f"{comparison.python_name or comparison.name}({', '.join(arguments)})"


def _r_code(comparison: Comparison, inputs: Inputs) -> str:
    """For reading: the function that ran, and its call."""
    arguments = ", ".join(f"{name} = {_r_literal(value) or name}" for name, value in inputs.items())
    defined = [
        line.split()[0]
        for line in comparison.r.splitlines()
        if " <- " in line and line[0].isalpha()
    ]
    return (
        f"{comparison.r}\n{defined[-1]}({arguments})"
        if defined
        else f"({comparison.r})({arguments})"
    )


def _r_literal(value: Any) -> str | None:
    """An option as R would write it; None for data."""
    if isinstance(value, list | tuple | range) and len(value) <= 20:
        items = [_r_literal(item) for item in value]
        return None if None in items else f"c({', '.join(map(str, items))})"
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value).upper()
    plain = isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    return json.dumps(value, ensure_ascii=False) if plain else None
