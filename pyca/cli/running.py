"""Running a command: the analysis, its follow-ups and its outputs."""

import argparse
import inspect
import json
import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from pyca.cli.catalogue import METHODS
from pyca.cli.options import alternatives, convert, given
from pyca.cli.parsing import RUN_SETTINGS, data_parameters, follow_up_function
from pyca.cli.preparing import Preparation
from pyca.cli.script import Named
from pyca.core.errors import InputError, listed, warn
from pyca.core.results import Result, Section
from pyca.io.tables import table_files, table_format
from pyca.io.writing import write_files

_PICTURES = (".png", ".svg", ".pdf")


class Table(Result):
    """A plain table or vector, shown like any other result."""

    _name: str
    _title: str
    _summary: Sequence[Section]
    values: pd.DataFrame | pd.Series

    def sections(self) -> Sequence[Section]:
        """The title and the summary."""
        return [self._title, *self._summary]

    def tables(self) -> dict[str, pd.DataFrame]:
        """The one table."""
        values = self.values
        return {self._name: values.to_frame(self._name) if values.ndim == 1 else values}

    def to_dict(self) -> dict[str, Any]:
        """The table as plain values."""
        plain: dict[str, Any] = super().to_dict()["values"]
        return plain


def run(name: str, options: Mapping[str, Any], words: Sequence[str], notes: Sequence[str]) -> str:
    """Run a command, write its files, and return the text to print."""
    _check_outputs(options)
    job = Preparation(name, options)
    results = _analyse(name, job, options)
    files: dict[Path, str | bytes] = {}
    if "out" in options:
        files |= _table_files(results, options)
    if "plot" in options or "report" in options:
        import matplotlib

        from pyca.io.figures import figure_bytes, new_figure

        matplotlib.use("agg")
        plots = _plot_options(results, options)
        for position, path in enumerate(options.get("plot", ())):
            owner, kind = _plot_kind(results, options.get("kind", [])[position:])
            with new_figure(owner, kind, plots[owner][kind]) as figure:
                files[path] = figure_bytes(figure, path.suffix.lower()[1:])
    if "report" in options:
        from pyca.io.report import report_html

        seed = [] if job.script.drawn_seed is None else ["--seed", str(job.script.drawn_seed)]
        rows, columns = job.data.value.shape
        source = f"{Path(options.get('file', '')).name}: {rows:,} rows and {columns:,} columns"
        files[options["report"]] = report_html(
            list(results.values()),
            [_quick(result, kinds) for result, kinds in plots.items()],
            code=str(job.script),
            command=shlex.join(["pyca", *words, *seed]),
            source=source if rows else None,
            notes=notes,
        )
    for path in files:
        if path.exists() and any(path.samefile(read) for read in _inputs(options)):
            raise InputError(f"{path} is an input, and would be overwritten. Choose another name.")
    write_files(files)
    if "json" not in options:
        return "\n\n".join(result.summary() for result in results.values())
    extras = {key: result.to_dict() for key, result in results.items() if key != "fit"}
    return json.dumps(results["fit"].to_dict() | extras, allow_nan=False)


def _analyse(name: str, job: Preparation, options: Mapping[str, Any]) -> dict[str, Result]:
    script, method, keywords = job.script, METHODS[name], dict(job.arguments)
    data = [keywords.pop(key) for key in data_parameters(name) if key in keywords]
    fit = script.call("fit", None, name, *data, **keywords)
    for axis in options.get("flip", ()):
        fit = script.call("fit", fit, "flip", axis)
    made = {"fit": fit, "x": data[0] if data else fit}
    results = {"fit": fit.value}
    for step in method.then:
        keywords = given(options, step.name)
        if set(keywords) <= set(RUN_SETTINGS) and step.name not in options:
            continue
        if not set(step.takes) <= set(made):
            raise InputError(f"--{step.name} needs groups: give --k or --h.")
        if "seed" in inspect.signature(follow_up_function(step, name)).parameters:
            keywords.setdefault("seed", None)
        owner, takes = fit if "." in step.function else None, [made[key] for key in step.takes]
        made[step.name] = script.call(
            step.name, owner, step.function.lstrip("."), *takes, **keywords
        )
        results[step.name] = _as_result(step.name, step.about, made[step.name].value)
    if job.groups is not None:
        field = str(method.clusters)
        found = made.get(field) or Named(getattr(fit.value, field, None), f"fit.{field}")
        if not isinstance(found.value, pd.Series):
            raise InputError("--against needs one set of groups: give one --k or --h.")
        results["against"] = _compare(job, found, job.groups)
    return results


def _as_result(name: str, about: str, value: Any) -> Result:
    if isinstance(value, Result):
        return value
    summary: list[Section] = [("Values", value)]
    if name == "cluster" and value.ndim == 2:
        summary = [("Sizes", value.apply(pd.Series.value_counts).astype("Int64").sort_index())]
    elif name == "cluster":
        groups = value.groupby(value.to_numpy()).groups
        summary = [f"{k}: size {len(rows):,}; {listed(rows, 12)}" for k, rows in groups.items()]
    return Table(_name=name, _title=about.capitalize(), _summary=summary, values=value)


def _compare(job: Preparation, found: Named, known: Named) -> Result:
    if known.value.isna().any():
        raise InputError(f"Column {known.value.name!r} has missing values; see --dropna.")
    index = job.script.call("agreement", None, "adjusted_rand_index", found, known).value
    table = pd.crosstab(found.value.to_numpy(), known.value.to_numpy())
    table = table.rename_axis(index=found.value.name, columns=None)
    summary: list[Section] = [("Rows in both", table), f"Adjusted Rand index: {index:.4f}"]
    return Table(
        _name="against", _title=f"Against {known.value.name}", _summary=summary, values=table
    )


def _check_outputs(options: Mapping[str, Any]) -> None:
    """Refuse at once what would fail only after a long analysis."""
    if "out" in options:
        table_format(options["out"])
    for path in options.get("plot", ()):
        if path.suffix.lower() not in _PICTURES:
            raise InputError(f"--plot writes {listed(_PICTURES)} files; got {path}.")
    if "report" in options and options["report"].suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report writes an .html file; got {options['report']}.")
    if len(options.get("kind", ())) > len(options.get("plot", ())):
        raise InputError("Each --kind needs a --plot FILE to draw it in.")
    if "table" in options and "out" not in options:
        raise InputError("--table needs --out FILE.")
    if "plot_option" in options and not {"plot", "report"} & set(options):
        raise InputError("--plot-option needs --plot FILE or --report FILE.")


def _inputs(options: Mapping[str, Any]) -> list[str]:
    return [word for word in options.values() if isinstance(word, str) and os.path.isfile(word)]


def _table_files(results: Mapping[str, Result], options: Mapping[str, Any]) -> dict[Path, bytes]:
    tables: dict[str, pd.DataFrame] = {}
    for key in sorted(results, key=lambda key: key != "cluster"):  # A cut is what people want.
        for name, table in results[key].tables().items():
            tables[name if key in ("fit", name) else f"{key}_{name}"] = table
    files = table_files(tables, options["out"], options.get("table"))
    if table_format(options["out"]) == ".csv" and "table" not in options and len(tables) > 1:
        first, *others = tables
        warn(f"A CSV file holds one table: {first!r}. --table chooses from {listed(others, 20)}.")
    return files


def _plot_kind(results: Mapping[str, Result], wanted: Sequence[str]) -> tuple[Result, str]:
    """The result to draw and the kind: the first wanted, or the last result's default."""
    owners = {kind: result for result in results.values() for kind in result.plots}
    if not owners:
        raise InputError("This result has no plots.")
    if not wanted:
        return next((r, next(iter(r.plots))) for r in reversed(list(results.values())) if r.plots)
    for kind, owner in owners.items():
        if kind.lower() == wanted[0].lower():
            return owner, kind
    raise InputError(f"--kind must be one of {listed(owners, 20)}; got {wanted[0]!r}.")


def _plot_options(
    results: Mapping[str, Result], options: Mapping[str, Any]
) -> dict[Result, dict[str, dict[str, Any]]]:
    """For each result and kind of plot, those of the --plot-option values that it takes."""
    asked = dict(pair.partition("=")[::2] for pair in options.get("plot_option", ()))
    asked = {name.replace("-", "_"): word for name, word in asked.items()}
    plots: dict[Result, dict[str, dict[str, Any]]] = {result: {} for result in results.values()}
    known: dict[str, None] = {}
    for result in results.values():
        for kind, place in result.plots.items():
            function = resolve_name(f"pyca.plots.{place}")
            _, _, *parameters = inspect.signature(function).parameters.values()
            known |= dict.fromkeys(p.name for p in parameters)
            plots[result][kind] = {
                p.name: _plot_value(function, p, asked[p.name])
                for p in parameters
                if p.name in asked
            }
    if unknown := [name for name in asked if name not in known]:
        raise InputError(
            f"No plot has the option {unknown[0]!r}; they have {listed(known, 20) or 'none'}."
        )
    if "cluster" in results and (cut := results["cluster"].tables()["cluster"]).shape[1] == 1:
        plots[results["fit"]]["dendrogram"].setdefault("k", int(cut.iloc[:, 0].max()))
    return plots


def _quick(result: Result, kinds: Mapping[str, Any]) -> dict[str, Any]:
    return {kind: options for kind, options in kinds.items() if kind not in result._slow_plots()}


def _plot_value(function: Any, parameter: inspect.Parameter, word: str) -> Any:
    try:
        return convert(alternatives(parameter.annotation, function), word)
    except argparse.ArgumentTypeError as error:
        raise InputError(f"The plot option {parameter.name} {error}.") from None
