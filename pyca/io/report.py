"""One self-contained HTML page for one or more results."""

import inspect
import platform
from collections.abc import Iterator, Mapping, Sequence
from importlib import metadata, resources
from os import PathLike
from pkgutil import resolve_name
from typing import Any, NamedTuple

import jinja2
import pandas as pd
from markupsafe import Markup

from pyca.core.errors import InputError
from pyca.core.parallel import with_progress
from pyca.core.results import Result
from pyca.io.figures import inline_svg, new_figure
from pyca.io.tables import flat
from pyca.io.writing import atomic_write

MOST_ROWS, MOST_COLUMNS = 300, 60
"""A report shows this much of a table."""


class _Table(NamedTuple):
    caption: str
    names: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]
    shape: tuple[int, int]
    cut: bool


class _Figure(NamedTuple):
    kind: str
    caption: str
    svg: Markup | None
    wide: bool


def write_report(
    results: Result | Sequence[Result],
    path: str | PathLike[str],
    *,
    title: str | None = None,
    code: str | None = None,
    plots: Mapping[str, Mapping[str, Any]] | None = None,
) -> None:
    """Write an HTML page with the summary, figures, tables, seed and versions of each result.

    The page needs no other file and no network. Its maps show a point's details on hover.

    Parameters
    ----------
    results
        A result, or several, such as a fit and its bootstrap.
    path
        The file to write.
    title
        The heading. By default it is the first result's.
    code
        The Python that made the results, shown so that readers can reproduce them.
    plots
        The kinds of plot to draw, each with its options. By default every kind is drawn, but the
        silhouette of more than 100,000 rows, whose time grows with their square.

    Examples
    --------
    >>> import pyca
    >>> pyca.write_report(pyca.corresp(pyca.datasets.load("caith")), "caith.html")
    """
    results = list(results) if isinstance(results, list | tuple) else [results]  # type: ignore[list-item]
    if not results or not all(isinstance(result, Result) for result in results):
        raise InputError("results must be a pyca result, or a list of them.")
    if unknown := set(plots or ()).difference(*(result.plots for result in results)):
        raise InputError(f"There is no plot of kind {min(unknown)!r} for these results.")
    atomic_write(path, report_html(results, [plots] * len(results), title=title, code=code))


def report_html(
    results: Sequence[Result],
    plots: Sequence[Mapping[str, Mapping[str, Any]] | None],
    *,
    title: str | None = None,
    code: str | None = None,
    command: str | None = None,
    source: str | None = None,
    notes: Sequence[str] = (),
) -> str:
    """The page, given each result's plots. `notes` are the warnings of the run."""
    parts = [_part(*pair) for pair in zip(results, plots, strict=True)]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    packages = ("pyca-stats", "numpy", "scipy", "pandas", "numba", "matplotlib")
    versions = [f"{name} {metadata.version(name)}" for name in packages]
    return environment.from_string(template).render(
        title=title or parts[0]["title"],
        parts=parts,
        code=code,
        command=command,
        source=source,
        notes=notes,
        seeds=list(dict.fromkeys(p["seed"] for p in parts if p["seed"] is not None)),
        versions=[*versions, f"Python {platform.python_version()}"],
    )


def _part(result: Result, plots: Mapping[str, Mapping[str, Any]] | None) -> dict[str, Any]:
    title, *sections = result.sections()
    return {
        "title": title if isinstance(title, str) else type(result).__name__,
        "summary": [
            part if isinstance(part, str) else _table(*part)
            for part in (sections if isinstance(title, str) else [title, *sections])
        ],
        "guide": result.guide,
        "figures": list(_figures(result, plots)),
        "tables": [_table(name, table) for name, table in result.tables().items()],
        "seed": getattr(result, "seed", None),
    }


def _figures(result: Result, plots: Mapping[str, Mapping[str, Any]] | None) -> Iterator[_Figure]:
    slow = result._slow_plots()
    kinds = [
        kind for kind in result.plots if (kind not in slow if plots is None else kind in plots)
    ]
    for kind in slow.keys() - kinds:
        yield _Figure(kind, f"{slow[kind]} Ask for this kind of plot by name.", None, False)
    for kind in with_progress(kinds, len(kinds), "Drawing"):
        options = (plots or {}).get(kind, {})
        try:
            with new_figure(result, kind, options) as figure:
                svg, wide = Markup(inline_svg(figure)), figure.get_figwidth() > 8
        except InputError as error:  # Not every kind suits every fit, such as a map of one axis.
            if options:
                raise
            yield _Figure(kind, str(error), None, False)
        else:
            about = inspect.getdoc(resolve_name(f"pyca.plots.{result.plots[kind]}")) or ""
            yield _Figure(kind, about.split("\n\n")[0].replace("`", ""), svg, wide)


def _table(caption: str, table: pd.DataFrame | pd.Series) -> _Table:
    if isinstance(table, pd.Series):
        table = table.to_frame("").T.infer_objects() if len(table) <= 12 else table.to_frame("")
    shown = flat(table.iloc[:MOST_ROWS, :MOST_COLUMNS])
    levels = table.index.nlevels
    columns = [
        list(map(str if at < levels else _text, cells.tolist()))
        for at, (_, cells) in enumerate(shown.items())
    ]
    return _Table(
        caption,
        names=list(shown.columns),
        numeric=[at >= levels and dtype.kind in "iuf" for at, dtype in enumerate(shown.dtypes)],
        rows=list(zip(*columns, strict=True)),
        shape=table.shape,
        cut=len(table) > MOST_ROWS or table.shape[1] > MOST_COLUMNS,
    )


def _text(cell: Any) -> str:
    if cell is None or cell is pd.NA or (isinstance(cell, float) and cell != cell):
        return "NA"
    if isinstance(cell, float):
        return f"{cell:z.4f}" if abs(cell) < 1e9 else f"{cell:.4e}"
    return str(cell)
