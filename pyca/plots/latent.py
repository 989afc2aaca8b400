"""Plots of latent classes and ranks. Each reads the result's fields by name."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from pyca.core.errors import InputError, listed
from pyca.core.options import one_of
from pyca.plots.canvas import COLOURS, axes, colour, describe_points, label_grid, marker, panels

MOST_PANELS = 60
_BAR_GREY = "#D9D9D9"
_MISSING_TINT = "#F6D9C0"
_MOST_IMAGE_ROWS = 2000
_IMAGE_COLUMNS = 400


def array(fit: Any, ax: Axes | None) -> Axes:
    """The answers, a row a student: as given, and sorted by class and field.

    With over 2,000 students, a row of pixels is the mean colour of neighbouring students.
    """
    raw, ordered = panels(ax, 2, size=(4.4, 5.6))
    responses, classes, fields = fit.responses, fit.student_class, fit.item_field
    scale = responses.scale()
    if responses.response_type == "binary":
        names, shades = ["Wrong", "Right"], to_rgba_array(["white", "#222222"])
    else:
        names, shades = list(map(str, scale)), _category_colours(len(scale), responses)
    palette = np.vstack([shades, to_rgba_array(_MISSING_TINT)])  # code -1 takes the last
    rows, columns = (np.argsort(x.to_numpy(), kind="stable") for x in (classes, fields))
    n_students, n_items = responses.codes.shape
    for panel, codes in ((raw, responses.codes), (ordered, responses.codes[rows][:, columns])):
        bands = np.array_split(codes, min(n_students, _MOST_IMAGE_ROWS))
        image = np.array([palette[band].mean(axis=0) for band in bands]).clip(0, 1)
        image = image.repeat(-(-_IMAGE_COLUMNS // n_items), axis=1)  # keeps the items' edges sharp
        extent = (0.5, n_items + 0.5, n_students + 0.5, 0.5)
        panel.imshow(image, aspect="auto", extent=extent, interpolation_stage="rgba")
        panel.spines[:].set_visible(True)
    raw.set(title="Original data", xlabel="Item", ylabel="Student")
    raw.xaxis.set_major_locator(MaxNLocator(integer=True))
    raw.yaxis.set_major_locator(MaxNLocator(integer=True))
    ordered.set(title="Sorted data", xlabel="Field", ylabel=_group(fit))
    for assigned, axis, line in (
        (fields, ordered.xaxis, ordered.axvline),
        (classes, ordered.yaxis, ordered.axhline),
    ):
        counts = assigned.value_counts().sort_index()
        ends = counts.cumsum().to_numpy() + 0.5
        axis.set_ticks(ends - counts.to_numpy() / 2, list(map(str, counts.index)))
        for end in ends[:-1]:
            line(end, color="white", linewidth=2.6)
            line(end, color=COLOURS[1] if responses.response_type == "binary" else "black", lw=1.2)
    names += [] if responses.observed().all() else ["Missing"]
    keys = [Patch(fc=shade, ec="grey", label=n) for n, shade in zip(names, palette, strict=False)]
    _legend_beside(ordered, handles=keys)
    return ordered


def item_profiles(fit: Any, ax: Axes | None, *, items: Sequence[str] | None = None) -> Axes:
    """Item reference profiles: each class's chance of a right answer to each item."""
    table = fit.item_reference.loc[chosen(fit.item_reference.index, items, "items")]
    return _profiles(fit, ax, table, "{}", "Chance of a right answer", (0, 1))


def field_profiles(fit: Any, ax: Axes | None, *, fields: Sequence[int] | None = None) -> Axes:
    """Field reference profiles: how each class does on the items of each field."""
    table, measure, limits = _field_scores(fit)
    return _profiles(
        fit, ax, table.loc[chosen(table.index, fields, "fields")], "Field {}", measure, limits
    )


def memberships(fit: Any, ax: Axes | None, *, students: Sequence[str] | None = None) -> Axes:
    """Membership profiles: a student's probability of each class; by default the first nine."""
    table = fit.membership.loc[chosen(fit.membership.index, students, "students", 9)]
    title = "Student {}" if table.index.dtype.kind in "iu" else "{}"
    return _profiles(fit, ax, table, title, "Membership", (0, 1))


def test_profile(fit: Any, ax: Axes | None) -> Axes:
    """The test reference profile: each class's expected score (line) over its size (bars)."""
    bars = _size_bars(fit, axes(ax))
    line, scores = bars.twinx(), fit.test_reference
    line.plot(scores.index, scores, "o-", color=colour(0))
    line.set_ylim(min(0, scores.min()), 1.08 * np.nanmax([*scores, 1]))
    line.set_ylabel("Expected score (line)", color=colour(0))
    line.spines["right"].set_visible(True)
    bars.set(title="Test reference profile", ylabel="Students (bars)")
    details = [f"{_group(fit)} {label}: {score:.2f}" for label, score in scores.fillna(0).items()]
    describe_points(line, np.c_[scores.index, scores], details)
    return line


def distribution(fit: Any, ax: Axes | None) -> Axes:
    """The students placed in each class (bars), and the sum of its memberships (line)."""
    ax, sums = _size_bars(fit, axes(ax)), fit.membership_sizes
    ax.plot(sums.index, sums, "o-", color=colour(0), label="Sum of memberships")
    ax.set(title=f"{_group(fit)} distribution", ylabel="Students", ymargin=0.15)
    ax.legend(ncols=2, loc="upper right")
    return ax


def class_vectors(fit: Any, ax: Axes | None) -> Axes:
    """Reference vectors: a line for each class or rank across the fields."""
    ax, (table, measure, limits) = axes(ax), _field_scores(fit)
    shades = _series_colours(table.shape[1], fit.ranked)
    _lines(ax, table.T, shades, "Field")
    ax.set(title=f"{_group(fit)} reference vectors", xlabel="Field", ylabel=measure)
    ax.set(xticks=table.index, ylim=_padded(limits))
    _legend_beside(ax, title=_group(fit), reverse=fit.ranked)
    return ax


def score_map(fit: Any, ax: Axes | None) -> Axes:
    """How each class does in each field; darker is higher."""
    ax, (table, measure, limits) = axes(ax), _field_scores(fit)
    _heat_map(ax, table, measure, "{:.2f}", "Blues", limits)
    ax.set(title="Scores by field", xlabel=_group(fit), ylabel="Field")
    return ax


def category_profiles(fit: Any, ax: Axes | None, *, items: Sequence[str] | None = None) -> Axes:
    """Item category reference profiles: each class's chance of each answer."""
    table = fit.category_reference
    return category_panels(fit, ax, table, chosen(table.index.unique(0), items, "items"), "{}")


def field_categories(
    fit: Any,
    ax: Axes | None,
    *,
    fields: Sequence[int] | None = None,
    style: Literal["line", "bar"] = "line",
) -> Axes:
    """Field category reference profiles: each class's chance of each answer in each field."""
    table, stacked = fit.field_reference, one_of("style", style, ("line", "bar")) == "bar"
    shown = chosen(table.index.unique(0), fields, "fields")
    return category_panels(fit, ax, table, shown, "Field {}", stacked=stacked)


def field_boundaries(fit: Any, ax: Axes | None, *, fields: Sequence[int] | None = None) -> Axes:
    """Field boundary profiles: each class's chance of each answer or a higher one."""
    upward = fit.field_reference[::-1].groupby(level=0).cumsum()[::-1]
    table = upward.groupby(level=0).tail(-1)
    shown = chosen(table.index.unique(0), fields, "fields")
    return category_panels(fit, ax, table, shown, "Field {}", key="At least")


def grid(search: Any, ax: Axes | None) -> Axes:
    """The fit index of every size tried, with the best marked. Gaps did not converge."""
    ax, table = axes(ax), search.index_table
    groups = "Ranks" if search.best.ranked else "Classes"
    if search.nfld is None:
        values = table.iloc[:, 0]
        ax.plot(values.index, values, "o-")
        ax.plot(search.ncls, values[search.ncls], "o", ms=14, mfc="none", color=colour(1))
        ax.set(xticks=values.index, xlabel=groups, ylabel=search.index)
    else:
        best = table.loc[search.ncls, search.nfld]
        shades = "Blues" if best == table.max(axis=None) else "Blues_r"
        _heat_map(ax, table, search.index, "{:.0f}" if abs(best) > 50 else "{:.3f}", shades)
        ax.bar(
            search.nfld, 1, 1, search.ncls - 0.5, fill=False, ec=colour(1), lw=2.5, clip_on=False
        )
        ax.set(xlabel="Fields", ylabel=groups)
    ax.set_title(f"{search.index} by model size")
    return ax


def chosen(labels: pd.Index, wanted: Any, name: str, default: int = MOST_PANELS) -> list[Any]:
    """The labels that get a panel: those `wanted`, also when given as text, or the first few."""
    if wanted is None:
        return list(labels[:default])
    wanted = list(wanted) if pd.api.types.is_list_like(wanted) else [wanted]
    known = dict(zip(map(str, labels), labels, strict=True))
    if unknown := [label for label in wanted if str(label) not in known]:
        raise InputError(f"{name} has {listed(unknown)}; choose from {listed(labels)}.")
    if not 0 < len(wanted) <= MOST_PANELS:
        raise InputError(f"{name} must name from 1 to {MOST_PANELS}; got {len(wanted)}.")
    return [known[str(label)] for label in wanted]


def category_panels(
    fit: Any,
    ax: Axes | None,
    table: pd.DataFrame,
    shown: Sequence[Any],
    title: str,
    *,
    key: str = "Answer",
    stacked: bool = False,
) -> Axes:
    """A panel of chances by class for each of `shown`, from rows labelled (panel, category)."""
    parts = [table.loc[label] for label in shown]
    answers = list(dict.fromkeys(x for part in sorted(parts, key=len)[::-1] for x in part.index))
    common = len(answers) <= max(map(len, parts)) + 2  # else each panel has its own key
    palette = _category_colours(len(answers) if common else max(map(len, parts)), fit.responses)
    keys: dict[str, Any] = {}

    def draw(panel: Axes, position: int) -> None:
        part = parts[position]
        places = [answers.index(x) for x in part.index] if common else list(range(len(part)))
        if stacked:
            for place, (label, row), top in zip(
                places, part.iterrows(), part.cumsum().to_numpy(), strict=True
            ):
                panel.bar(row.index, row, 0.8, top - row, color=palette[place], label=str(label))
        else:
            _lines(panel, part, palette[places], _group(fit), places)
        handles, labels = panel.get_legend_handles_labels()
        keys.update(zip(labels, handles, strict=True))
        if not common:
            panel.legend(fontsize="x-small")

    drawn = _panels(fit, ax, [title.format(x) for x in shown], draw, "Chance", (0, 1))
    if common:
        names = list(map(str, answers))
        handles = [keys[name] for name in names]
        drawn.figure.legend(handles, names, title=key, loc="outside right upper")
    return drawn


def _profiles(
    fit: Any,
    ax: Axes | None,
    table: pd.DataFrame,
    title: str,
    measure: str,
    limits: tuple[float, float],
) -> Axes:
    def draw(panel: Axes, position: int) -> None:
        row = table.iloc[position]
        panel.plot(row.index, row, "o-", markersize=4.5)
        details = [f"{_group(fit)} {label}: {value:.3f}" for label, value in row.items()]
        describe_points(panel, np.c_[row.index, row], details)

    return _panels(fit, ax, [title.format(x) for x in table.index], draw, measure, limits)


def _panels(
    fit: Any,
    ax: Axes | None,
    titles: Sequence[str],
    draw: Callable[[Axes, int], None],
    measure: str,
    limits: tuple[float, float],
) -> Axes:
    """Panels on common scales, labelled along the left and the bottom; returns the first."""
    count, classes = len(titles), fit.membership.columns
    columns = 3 if count <= 9 else 5 if count <= 35 else 6
    drawn = panels(ax, count, columns, (2.9, 2.5) if count <= 9 else (2.3, 2.1))
    for position, panel in enumerate(drawn):
        draw(panel, position)
        panel.set(xlim=(0.5, len(classes) + 0.5), ylim=_padded(limits))
        panel.set_xticks(classes[:: 1 + len(classes) // 11])
    short = [title if len(title) < 26 else f"{title[:24]}…" for title in titles]
    label_grid(drawn, columns, short, _group(fit), measure)
    return drawn[0]


def _lines(
    ax: Axes, table: pd.DataFrame, shades: Any, along: str, styles: Sequence[int] | None = None
) -> None:
    """A labelled line for each row."""
    for position, (label, row) in enumerate(table.iterrows()):
        shape = marker(styles[position] if styles else position)
        ax.plot(row.index, row, marker=shape, ms=4.5, color=shades[position], label=str(label))
        details = [f"{label}, {along.lower()} {at}: {value:.3f}" for at, value in row.items()]
        describe_points(ax, np.c_[row.index, row], details)


def _heat_map(
    ax: Axes,
    table: pd.DataFrame,
    measure: str,
    number: str,
    shades: str,
    limits: Sequence[float | None] = (None, None),
) -> None:
    """A table with consecutive whole labels as shaded cells, with their values if they fit."""
    rows, columns = table.index, table.columns
    extent = (columns[0] - 0.5, columns[-1] + 0.5, rows[-1] + 0.5, rows[0] - 0.5)
    image = ax.imshow(table, shades, aspect="auto", extent=extent, vmin=limits[0], vmax=limits[1])
    ax.figure.colorbar(image, ax=ax, label=measure)
    ax.set(xticks=columns, yticks=rows)
    if len(columns) <= 12 and len(rows) <= 25:
        for (row, column), value in table.stack().dropna().items():
            ink = "white" if sum(image.cmap(image.norm(value))[:3]) < 1.6 else "black"
            ax.text(column, row, number.format(value), ha="center", va="center", c=ink, size=8)


def _size_bars(fit: Any, ax: Axes) -> Axes:
    counts = fit.class_sizes
    ax.bar(counts.index, counts, color=_BAR_GREY, label="Students placed")
    ax.set(xticks=counts.index, xlabel=_group(fit))
    ax.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    return ax


def _field_scores(fit: Any) -> tuple[pd.DataFrame, str, tuple[float, float]]:
    """One value for each field and class, with its name and range."""
    table = getattr(fit, "field_scores", fit.field_reference)
    if fit.responses.response_type == "ordinal":
        return table, "Expected answer (from 1)", (1, len(fit.responses.scale()))
    return table, "Chance of a right answer", (0, 1)


def _category_colours(count: int, responses: Any) -> Any:
    return _series_colours(count, responses.response_type == "ordinal")


def _series_colours(count: int, ordered: bool) -> Any:
    if ordered or count > len(COLOURS):
        return colormaps["viridis" if ordered else "turbo"](np.linspace(0.9, 0.05, count))
    return to_rgba_array(COLOURS[:count])


def _legend_beside(ax: Axes, **options: Any) -> None:
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), **options)


def _padded(limits: tuple[float, float]) -> tuple[float, float]:
    margin = 0.04 * (limits[1] - limits[0])
    return limits[0] - margin, limits[1] + margin


def _group(fit: Any) -> str:
    return "Latent rank" if fit.ranked else "Latent class"
