"""Small public tables, each with its credit."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from pyca.core.options import one_of

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    """The names that `load` accepts."""
    return list(_catalogue())


def load(name: str) -> pd.DataFrame:
    """Load a data set.

    Examples
    --------
    >>> import pyca
    >>> pyca.datasets.load("caith").shape
    (4, 5)
    """
    entry = _entry(name)
    frame = pd.read_csv(_FOLDER / f"{name}.csv", index_col=entry.get("index"))
    for column, levels in entry.get("levels", {}).items():
        frame[column] = pd.Categorical(frame[column], categories=levels)
    return frame


def credit(name: str) -> str:
    """What a data set holds and who collected it."""
    entry = _entry(name)
    return f"{entry['about']} Source: {entry['source']}"


def _entry(name: str) -> dict[str, Any]:
    entry: dict[str, Any] = _catalogue()[one_of("name", name, _catalogue())]
    return entry


@cache
def _catalogue() -> dict[str, Any]:
    return tomllib.loads((_FOLDER / "catalogue.toml").read_text(encoding="utf-8"))
