"""Published analyses, with the printed figures beside R's and pyca's.

Each module has a function ``run() -> Example``. ``rbridge example NAME`` prints one and saves its
plots, and the parity report shows them all.
"""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

import pyca.io
from rbridge import store, summaries
from rbridge.comparisons import REFERENCES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NAMES = ("caith", "geometry", "survey", "polychoric", "clustering")


@dataclass(frozen=True)
class Row:
    """One quantity. `printed` is text as published, whose decimals say how closely to agree."""

    quantity: str
    printed: str
    r: float | str | None
    pyca: float | str
    note: str = ""
    """Why the printed figure differs, if it does: a misprint, or another random sample."""

    @property
    def as_printed(self) -> bool:
        """Whether pyca's value rounds to the printed one."""
        if isinstance(self.pyca, str) or not re.fullmatch(r"-?\d+(\.\d+)?", self.printed):
            return self.pyca == self.printed
        return abs(self.pyca - float(self.printed)) <= 0.5000001 * 10.0**-self._decimals

    @property
    def _decimals(self) -> int:
        return len(self.printed.partition(".")[2])

    def shown(self) -> dict[str, str]:
        """The row as text, with two more decimals than were printed."""

        def text(value: float | str | None) -> str:
            if value is None or isinstance(value, str):
                return value or ""
            return f"{value:.0f}" if value % 1 == 0 else f"{value:.{max(self._decimals, 2) + 2}f}"

        values = {"printed": self.printed, "R": text(self.r), "pyca": text(self.pyca)}
        return {"quantity": self.quantity, **values, "note": self.note}


@dataclass(frozen=True)
class Example:
    """A reproduced analysis: a paragraph, the figures, and tables and plots by caption."""

    title: str
    text: str
    rows: Sequence[Row]
    plots: Mapping[str, "Axes"]
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    def __str__(self) -> str:
        tables = [f"{caption}\n{table.to_string()}" for caption, table in self.tables.items()]
        figures = summaries.table([row.shown() for row in self.rows])
        return "\n\n".join([self.title, textwrap.fill(self.text, 100), figures, *tables])

    def as_svg(self) -> dict[str, str]:
        """Each plot as an element for a page."""
        return {caption: pyca.io.inline_svg(figure) for caption, figure in self._figures()}

    def save_plots(self, folder: Path, stem: str) -> list[Path]:
        """Write each plot as a numbered PNG file."""
        folder.mkdir(parents=True, exist_ok=True)
        paths = [folder / f"{stem}-{number + 1}.png" for number in range(len(self.plots))]
        for (_, figure), path in zip(self._figures(), paths, strict=True):
            figure.savefig(path, dpi=150)
        return paths

    def _figures(self) -> Iterator[tuple[str, Any]]:
        from matplotlib import pyplot

        for caption, ax in self.plots.items():
            yield caption, (figure := ax.get_figure(root=True))
            pyplot.close(figure)


def r_answer(comparison: str, case: str) -> Any:
    """R's stored answer to a named case."""
    return store.read(store.path_of(REFERENCES, comparison)).cases[case].answer.decoded


def run(name: str, *arguments: Any) -> Example:
    """Run one of the `NAMES`."""
    example: Example = import_module(f"{__name__}.{name}").run(*arguments)
    return example
