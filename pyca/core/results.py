"""The base of every result: frozen, labelled, printable and plottable."""

import dataclasses
import html
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, dataclass_transform

import numpy as np
import pandas as pd

from pyca.core.errors import InputError
from pyca.core.options import one_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Section: TypeAlias = str | tuple[str, pd.DataFrame | pd.Series]
"""A part of a summary: a line of text, or a table with its caption."""

SUMMARY_ROWS = 40


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
class Record:
    """A frozen group of values. Subclasses become keyword-only dataclasses."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)

    def fields(self) -> dict[str, Any]:
        """Every public field and property, by name. Anything costly is a method instead."""
        cls: Any = type(self)
        names = [field.name for field in dataclasses.fields(cls)]
        for base in reversed(cls.__mro__):
            names += [n for n, v in vars(base).items() if isinstance(v, property | cached_property)]
        return {name: getattr(self, name) for name in names if not name.startswith("_")}

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain values that strict JSON can hold.

        A table becomes ``{"index", "columns", "data"}``, a missing value None, and an infinite
        one "Inf" or "-Inf".
        """
        return {name: _plain(value) for name, value in self.fields().items()}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {', '.join(self.fields())}>"


class Result(Record):
    """What an analysis returns. Print it for a summary."""

    plots: ClassVar[Mapping[str, str]] = {}
    """Each kind of plot, the default first, with its "module:function" in `pyca.plots`."""

    guide: ClassVar[str] = ""
    """A few sentences on how to read the result, for reports."""

    def sections(self) -> Sequence[Section]:
        """The parts of the summary; the first is its title."""
        raise NotImplementedError

    def tables(self) -> dict[str, pd.DataFrame]:
        """The result as tidy tables, by name."""
        return {
            name: pd.DataFrame({name: value}) if isinstance(value, pd.Series) else value
            for name, value in self.fields().items()
            if isinstance(value, pd.DataFrame | pd.Series)
        }

    def _slow_plots(self) -> Mapping[str, str]:
        """The kinds of plot that a report draws only when asked, each with the reason."""
        return {}

    def summary(self) -> str:
        """The summary as text."""
        blocks = [
            part if isinstance(part, str) else f"\n{part[0]}\n{_shown(part[1], 'to_string')}\n"
            for part in self.sections()
        ]
        return "\n".join(blocks).replace("\n\n\n", "\n\n").rstrip()

    def plot(self, kind: str | None = None, *, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw one of the kinds in `plots`, on `ax` or on a new figure, and return the axes."""
        from pyca.plots.canvas import house_style, keep_as_text

        if not self.plots:
            raise InputError(f"A {type(self).__name__} has no plots.")
        kind = next(iter(self.plots)) if kind is None else one_of("kind", kind, self.plots)
        untouched = set() if ax is None else set(ax.figure.axes) - {ax}
        with house_style():
            drawn: Axes = resolve_name(f"pyca.plots.{self.plots[kind]}")(self, ax, **options)
            for panel in set(drawn.figure.axes) - untouched:
                keep_as_text(panel)
        return drawn

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        blocks = [
            f"<p>{html.escape(part)}</p>"
            if isinstance(part, str)
            else f"<p><b>{html.escape(part[0])}</b></p>{_shown(part[1], 'to_html')}"
            for part in self.sections()
        ]
        return f'<div class="pyca tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _shown(table: pd.DataFrame | pd.Series, writer: str) -> str:
    if isinstance(table, pd.Series):
        table = table.to_frame("").T if len(table) <= 12 else table.to_frame(table.name or "")
    text: str = getattr(table, writer)(
        max_rows=SUMMARY_ROWS, max_cols=24, float_format=_number, na_rep="NA"
    )
    return text


def _number(value: float) -> str:
    return f"{value:.4f}" if abs(value) < 1e9 else f"{value:.4e}"


def _plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, pd.DataFrame):
        data = value.to_numpy(object).tolist()
        return _plain({"index": value.index, "columns": value.columns, "data": data})
    if isinstance(value, pd.Series):
        return _plain({"index": value.index, "data": value.tolist()})
    if isinstance(value, np.ndarray | np.generic | pd.Index | pd.Categorical):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    if isinstance(value, str | int | float):
        return value
    return None if value is None or value is pd.NA else str(value)
