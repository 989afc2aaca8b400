"""Write api.md from the docstrings: ``python docs/make_api.py``."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pyca
import pyca.cli
import pyca.io
import pyca.sklearn

PAGE = Path(__file__).with_name("api.md")
FAMILIES = {
    "correspondence": "Correspondence analysis",
    "cluster": "Clustering",
    "mixture": "Gaussian mixtures",
    "correlation": "Correlation",
    "testtheory": "Test theory",
    "io": "Files and reports",
    "datasets": "Data sets",
    "cli": "Command line",
    "sklearn": "scikit-learn",
    "core": "Results, errors and random numbers",
}


def public_objects() -> dict[str, Any]:
    """Every public function and class, by its full name."""
    found = {f"pyca.{name}": getattr(pyca, name) for name in pyca.__all__}
    found |= {f"pyca.datasets.{n}": getattr(pyca.datasets, n) for n in ("names", "load", "credit")}
    for module in (pyca.io, pyca.cli, pyca.sklearn):
        names = [name for name in module.__all__ if name not in pyca.__all__]
        found |= {f"{module.__name__}.{name}": getattr(module, name) for name in names}
    return {name: value for name, value in found.items() if callable(value)}


def render() -> str:
    """The whole page."""
    objects = sorted(public_objects().items(), key=lambda item: (inspect.isclass(item[1]), item[0]))
    contents, body = ["| Family | Names |", "|---|---|"], []
    for package, title in FAMILIES.items():
        members = [(n, value) for n, value in objects if value.__module__.split(".")[1] == package]
        links = ", ".join(f"[{name[5:]}](#{_anchor(name, value)})" for name, value in members)
        contents.append(f"| {title} | {links} |")
        body.append(f"## {title}")
        for name, value in members:
            body += [f'<a id="{_anchor(name, value)}"></a>', f"### {name}", *_entry(name, value)]
    intro = "`python docs/make_api.py` writes this page from the docstrings."
    return "\n\n".join(["# API reference", intro, "\n".join(contents), *body]) + "\n"


def _anchor(name: str, value: Any) -> str:
    return name[5:].lower().replace(".", "-") + "-class" * inspect.isclass(value)


def _entry(name: str, value: Any) -> Iterator[str]:
    if inspect.isfunction(value) or name.startswith("pyca.sklearn"):
        call = _call(name, value if inspect.isfunction(value) else value.__init__)
        yield f"```text\n{textwrap.fill(call, 96, subsequent_indent='    ')}\n```"
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(value) or "", flags=re.M)
    yield parts[0].strip().replace("``", "`")
    for title, text in zip(parts[1::2], parts[2::2], strict=True):
        if title == "Examples":
            yield f"```pycon\n{text.strip()}\n```"
        elif title in ("Parameters", "Attributes"):
            yield "\n".join([f"| {title[:-1]} | Type | Meaning |", "|---|---|---|", *_rows(text)])
        else:
            yield f"**{title}.** {' '.join(text.split())}".replace("``", "`")
    if inspect.isclass(value):
        if members := list(_members(value)):
            yield "\n".join(members)
        if isinstance(plots := getattr(value, "plots", None), dict) and plots:
            yield f"Plots: {', '.join(f'`{kind}`' for kind in plots)}."


def _rows(text: str) -> Iterator[str]:
    for names, kind, meaning in re.findall(r"^(\S[^:\n]*):?(.*)\n?((?: +.*\n?)*)", text, re.M):
        cells = [f"`{names.strip()}`", kind.strip(), " ".join(meaning.split())]
        yield "| " + " | ".join(c.replace("``", "`").replace("|", r"\|") for c in cells) + " |"


def _members(cls: type) -> Iterator[str]:
    """The methods and described properties that pyca defines, less those of every result."""
    for name, member in inspect.getmembers(cls):
        is_property = isinstance(member, property | cached_property)
        function = getattr(member, "fget", None) or getattr(member, "func", member)
        ours = inspect.isfunction(function) and function.__module__.startswith("pyca.")
        common = cls is not pyca.Result and hasattr(pyca.Result, name)
        if ours and not common and not name.startswith("_") and (text := inspect.getdoc(member)):
            summary = " ".join(text.split("\n\n")[0].split()).replace("``", "`")
            yield f"- `{name if is_property else _call(name, function)}`: {summary}"


def _call(name: str, function: Any) -> str:
    """A call with the defaults as the source spells them, and no annotations."""
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(definition, ast.FunctionDef)
    for node in ast.walk(definition.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"{name}({re.sub('^self(, )?', '', ast.unparse(definition.args))})"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
