"""Reference files: one strict JSON file per comparison, with the inputs and R's answers."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from rbridge.codec import Node, as_json, fingerprint
from rbridge.session import Answer

FORMAT = 1

Origin: TypeAlias = Literal["declared", "generated", "saved"]


class BadReference(ValueError):
    """A reference file is missing, damaged or from a later release."""


@dataclass(frozen=True)
class Case:
    """One input with R's answer, and the answers that differed under noise."""

    origin: Origin
    inputs: Node
    answer: Answer
    reruns: Sequence[Answer] = ()


@dataclass(frozen=True)
class Reference:
    """What R answered, with the code and the versions. A bundle holds saved cases alone."""

    comparison: str
    call: str
    fields: Sequence[str]
    versions: Mapping[str, Any]
    cases: Mapping[str, Case]
    bundle: bool = False


def path_of(folder: Path, comparison: str) -> Path:
    """Where a comparison's reference is kept."""
    return folder / f"{comparison}.json"


def write(folder: Path, reference: Reference) -> Path:
    """Replace the file in one step, so that an interruption leaves the old one whole."""
    header = {
        "format": FORMAT,
        "comparison": reference.comparison,
        "bundle": reference.bundle,
        "call": reference.call,
        "call_hash": fingerprint(reference.call),
        "fields": reference.fields,
        "versions": reference.versions,
    }
    lines = [f"{as_json(key)}:{as_json(value)}," for key, value in header.items()]
    cases = [f"{as_json(name)}:{as_json(_plain(case))}" for name, case in reference.cases.items()]
    text = "\n".join(["{", *lines, '"cases":{', ",\n".join(cases), "}}\n"])
    return write_whole(path_of(folder, reference.comparison), text)


def write_whole(path: Path, text: str) -> Path:
    """Write all of the text or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_text(text, encoding="utf-8")
        return draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read(path: Path) -> Reference:
    """Read a reference. It is data alone: nothing in it is run."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT:
            raise BadReference(
                f"{path} has format {stored['format']} and this release reads {FORMAT}; upgrade."
            )
        if fingerprint(stored["call"]) != stored["call_hash"]:
            raise BadReference(f"The R code in {path} was changed after recording.")
        cases = {name: _case(f"{name!r} in {path}", case) for name, case in stored["cases"].items()}
        if not cases:
            raise BadReference(f"{path} holds no cases.")
        header = {
            key: stored[key] for key in ("comparison", "call", "fields", "versions", "bundle")
        }
        return Reference(cases=cases, **header)
    except FileNotFoundError:
        raise BadReference(f"{path} is missing.") from None
    except BadReference:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise BadReference(f"{path} is not a whole reference file: {error!r}.") from None


def _plain(case: Case) -> dict[str, Any]:
    answers = [
        {"value": answer.value, "error": answer.error, "warnings": answer.warnings}
        for answer in (case.answer, *case.reruns)
    ]
    seeds = dict(zip(case.inputs["names"], case.inputs["values"], strict=True)).get("seed", {})
    return {
        "origin": case.origin,
        "seed": seeds.get("values", [None])[0],
        "input_hash": fingerprint(case.inputs),
        "answer_hash": fingerprint(answers),
        "inputs": case.inputs,
        "answer": answers[0],
        "reruns": answers[1:],
    }


def _case(where: str, stored: Mapping[str, Any]) -> Case:
    answers = [stored["answer"], *stored["reruns"]]
    hashes = fingerprint(stored["inputs"]), fingerprint(answers)
    if hashes != (stored["input_hash"], stored["answer_hash"]):
        raise BadReference(f"The case {where} was changed after recording.")
    answer, *reruns = (Answer(**fields) for fields in answers)
    return Case(stored["origin"], stored["inputs"], answer, reruns)
