"""pyca's comparisons with R. Each module is a family, and lists its own in `COMPARISONS`."""

import pkgutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

import pyca
from rbridge.comparison import Comparison, Inputs

_HERE = Path(__file__).parent
_SHIPPED = _HERE.with_name("reference_outputs")

REFERENCES = _SHIPPED if _SHIPPED.is_dir() else _HERE.parent.with_name("reference_outputs")
"""The stored answers: inside the package when installed, beside it in a checkout."""

REFUSAL = pyca.InputError
FAMILIES = [module.name for module in pkgutil.iter_modules(__path__)]


class UnknownComparison(LookupError):
    """No comparison or family has that name."""


@cache
def family(name: str) -> list[Comparison]:
    """The comparisons of one module. Only `pyca.InputError` counts as a refusal."""
    declared = getattr(import_module(f"{__name__}.{name}"), "COMPARISONS", ())
    return [replace(comparison, refusal=REFUSAL) for comparison in declared]


def named(name: str) -> Comparison:
    """One comparison. The modules that mention it are searched first, to import few."""
    for module in sorted(FAMILIES, key=lambda module: f'"{name}"' not in _source(module)):
        for comparison in family(module):
            if comparison.name == name:
                return comparison
    known = ", ".join(comparison.name for comparison in select())
    raise UnknownComparison(f"There is no comparison named {name!r}. Choose from: {known}.")


def select(names: Sequence[str] = ()) -> list[Comparison]:
    """The comparisons of the named families and methods; all of them by default."""
    if not names:
        return [comparison for module in FAMILIES for comparison in family(module)]
    groups = [(family(name) if name in FAMILIES else None) or [named(name)] for name in names]
    return list({comparison.name: comparison for group in groups for comparison in group}.values())


def inputs_from_file(method: str, file: Path, words: Sequence[str]) -> dict[str, Any]:
    """The arguments that ``pyca METHOD FILE WORDS...`` would pass to the method."""
    from pyca.cli import arguments

    return arguments(method, file, words)


def plain_inputs(method: str, inputs: Inputs) -> Inputs:
    """The same call, with pyca's own objects as the tables that R can be given."""
    plain = dict(inputs)
    for name, value in inputs.items():
        if isinstance(value, pyca.Distances):
            plain |= {name: value.to_frame(), **({"metric": "given"} if method == "hclust" else {})}
        elif isinstance(value, pyca.Responses):
            plain |= _plain_responses(name, value)
    return plain


def for_call(method: str, inputs: Inputs) -> Comparison:
    """The comparison that covers a call: some options are another function in R."""
    variants = {
        ("corresp", "corresp_long"): "rows" in inputs,
        ("mca", "mca_mjca"): inputs.get("method", "indicator") != "indicator",
        ("polychor", "polychor_ml"): inputs.get("ML"),
        ("lra", "lra_polytomous"): inputs.get("response_type") in ("ordinal", "rated"),
        ("lra", "lra_som"): inputs.get("method") == "SOM",
    }
    chosen = (name for (base, name), applies in variants.items() if base == method and applies)
    return named(next(chosen, method))


def _plain_responses(name: str, responses: "pyca.Responses") -> Inputs:
    """Answers as category numbers, since R would put text in alphabetical order."""
    coded, first = responses.on_one_scale(), int(responses.response_type != "binary")
    frame = pd.DataFrame(coded.codes.astype(int) + first, coded.students, coded.items)
    plain = {name: frame.where(coded.observed()), "response_type": coded.response_type}
    if coded.response_type == "rated" and coded.key is not None:
        plain["key"] = (coded.key + first).tolist()
    return plain | ({"w": coded.weights} if (coded.weights != 1).any() else {})


def _source(module: str) -> str:
    return (_HERE / f"{module}.py").read_text(encoding="utf-8")
