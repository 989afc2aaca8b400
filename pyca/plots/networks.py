"""Plots of the network models: their graphs, conditional rates and searches."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from pyca.core.errors import InputError
from pyca.plots.canvas import GUIDE_GREY, axes, colour, describe_points, marker, panels
from pyca.plots.graphs import directed_size, draw_directed

if TYPE_CHECKING:
    from pyca.testtheory.bayesian_network import BNM
    from pyca.testtheory.class_network import BINET
    from pyca.testtheory.field_network import LDB
    from pyca.testtheory.rank_network import LDLRA
    from pyca.testtheory.structure_search import Searched

_RATE = "Correct response rate"
_RATE_LIMITS = (-0.04, 1.04)
_WIDEST_ROW = 13  # inches


def item_graph(fit: "BNM", ax: Axes | None) -> Axes:
    """The network of items. An arrow runs from a parent to an item that depends on it."""
    details = [f"{item}: {rate:.1%} correct" for item, rate in fit.crr.items()]
    return draw_directed(fit.adjacency, ax, title="Bayesian network", details=details)


def conditional_rates(fit: "BNM", ax: Axes | None) -> Axes:
    """Each item's correct response rate by the answers to its parents, which are in brackets.

    A wide spread means that the item depends strongly on them.
    """
    table = fit.conditional_rates.dropna()
    families = table.drop_duplicates("item")
    ax = axes(ax, (7.5, 1.4 + 0.27 * len(families)))
    row = pd.Index(families["item"]).get_indexer(table["item"])
    right = table["pattern"].str.count("1")
    groups = {
        "No parents": table["n_parents"] == 0,
        "No parent correct": (right == 0) & (table["n_parents"] > 0),
        "Some correct": (right > 0) & (right < table["n_parents"]),
        "All correct": (right > 0) & (right == table["n_parents"]),
    }
    spans = table["rate"].groupby(row).agg(["min", "max"])
    ax.hlines(spans.index, spans["min"], spans["max"], color=GUIDE_GREY, zorder=1)
    for (label, chosen), style in zip(groups.items(), (7, 1, 2, 0), strict=True):
        if chosen.any():
            look: dict[str, Any] = {"color": colour(style), "marker": marker(style), "s": 28}
            ax.scatter(table["rate"][chosen], row[chosen], label=label, **look)
    names = [
        f"{family.item} ({family.parents})" if family.parents else str(family.item)
        for family in families.itertuples()
    ]
    ax.set_yticks(range(len(names)), names, size=8)
    ax.set(xlim=_RATE_LIMITS, ylim=(len(names) - 0.4, -0.6), xlabel=_RATE)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, fontsize=8, columnspacing=0.8)
    details = [
        f"{names[at]} {cell.pattern}: {cell.rate:.3f} from {cell.answers:,} answers"
        for at, cell in zip(row, table.itertuples(), strict=True)
    ]
    describe_points(ax, np.column_stack([table["rate"], row]), details)
    return ax


def search_history(fit: "Searched", ax: Axes | None) -> Axes:
    """The lowest BIC in each generation. If it still falls at the end, search for longer."""
    ax = axes(ax, (6, 4))
    ax.plot(fit.history.index, fit.history.to_numpy(), marker="o", markersize=3)
    ax.set(xlabel="Generation", ylabel="Lowest BIC", title=f"Search with seed {fit.seed}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def rank_graphs(fit: "LDLRA", ax: Axes | None) -> Axes:
    """The network of items within each rank. An arrow runs from a parent to its dependant."""
    return _graph_panels(fit, ax, fit.crr.index)


def field_graphs(fit: "LDB", ax: Axes | None) -> Axes:
    """The network of fields within each rank. An arrow runs from a parent to its dependant."""
    return _graph_panels(fit, ax, pd.Index([f"Field {n}" for n in fit.field_reference.index]))


def field_rates(fit: "LDB", ax: Axes | None) -> Axes:
    """Each field's correct response rate against the correct answers in its parent fields.

    Larger points rest on more answers. Fields without parents, and rates that rest on less than
    one answer, are left out.
    """
    dependent = fit.edges[["to", "rank"]].drop_duplicates().rename(columns={"to": "field"})
    table = fit.conditional_rates.merge(dependent).query("answers >= 1")
    if table.empty:
        raise InputError("No field has a parent, so there are no conditional rates to draw.")
    grid = panels(ax, table["rank"].nunique(), columns=2, size=(4.6, 3))
    for panel, (rank, within) in zip(grid, table.groupby("rank"), strict=True):
        keys = []
        for field, line in within.groupby("field"):
            points = line[["parents_correct", "rate"]].to_numpy()
            look: dict[str, Any] = {"color": colour(field - 1), "marker": marker(field - 1)}
            panel.plot(*points.T, color=look["color"], linewidth=1)
            areas = 6 + 70 * line["answers"] / table["answers"].max()
            panel.scatter(points[:, 0], points[:, 1], areas, **look)
            keys.append(Line2D([], [], label=str(field), markersize=5, linewidth=1, **look))
            details = [
                f"Field {field}: {cell.rate:.3f} from {cell.answers:.1f} answers"
                for cell in line.itertuples()
            ]
            describe_points(panel, points, details)
        panel.legend(handles=keys, title="Field", loc="center left", bbox_to_anchor=(1, 0.5))
        panel.set(title=f"Rank {rank}", ylim=_RATE_LIMITS, ylabel=_RATE)
        panel.set_xlabel("Correct answers in the parent fields")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    return grid[0]


def class_graph(fit: "BINET", ax: Axes | None) -> Axes:
    """The steps from class to class, each labelled with the fields (F) in which it is taken."""
    names = [f"Class {number}" for number in fit.class_sizes.index]
    labels = {
        (parent - 1, child - 1): ", ".join(f"F{field}" for field in step["field"])
        for (parent, child), step in fit.edges.groupby(["from", "to"])
    }
    details = [f"{name}: {n:,} students" for name, n in zip(names, fit.class_sizes, strict=True)]
    adjacency = pd.DataFrame(fit._graphs.any(axis=0), names, names)
    return draw_directed(adjacency, ax, title="Class network", details=details, edge_labels=labels)


def edge_rates(fit: "BINET", ax: Axes | None) -> Axes:
    """For each step, the rates of the class before and the class after on its field's items."""
    steps = fit.edge_rates.groupby(["field", "from", "to"])
    if not len(steps):
        raise InputError("The graph has no edges, so there are no steps to draw.")
    grid = panels(ax, len(steps), columns=4, size=(2.7, 2.3))
    for at, ((field, parent, child), step) in enumerate(steps):
        panel, names = grid[at], [str(item) for item in step["item"]]
        places = np.arange(len(names))
        panel.vlines(places, step["from_rate"], step["to_rate"], color=GUIDE_GREY, zorder=1)
        for style, (end, label) in enumerate((("to_rate", "After"), ("from_rate", "Before"))):
            panel.plot(places, step[end], marker(style), color=colour(style), label=label)
            details = [f"{n}: {rate:.3f}" for n, rate in zip(names, step[end], strict=True)]
            describe_points(panel, np.column_stack([places, step[end]]), details)
        panel.set_xticks(places, names, size=8, rotation=45, ha="right", rotation_mode="anchor")
        panel.set_title(f"Field {field}: class {parent} → {child}", size=10)
        panel.set(ylim=_RATE_LIMITS, xlim=(-0.6, len(names) - 0.4), ylabel="" if at % 4 else _RATE)
    grid[min(3, len(grid) - 1)].legend(loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0)
    return grid[0]


def _graph_panels(fit: "LDLRA | LDB", ax: Axes | None, names: pd.Index) -> Axes:
    graphs = [pd.DataFrame(graph, names, names) for graph in fit._graphs]
    width, height = np.max([directed_size(graph) for graph in graphs], axis=0)
    grid = panels(ax, len(graphs), max(1, int(_WIDEST_ROW // width)), (width, height))
    noun = fit.membership.columns.name.title()
    for number, (panel, graph) in enumerate(zip(grid, graphs, strict=True), 1):
        draw_directed(graph, panel, title=f"{noun} {number}")
        panel.set(frame_on=True, facecolor="#F6F6F6")
        panel.spines[:].set_visible(False)
    return grid[0]
