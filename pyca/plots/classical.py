"""Plots of scores, items and reliability."""

from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pyca.core.options import one_of
from pyca.plots.canvas import GUIDE_GREY, axes, colour, describe_points, marker
from pyca.plots.correlation import coloured

if TYPE_CHECKING:
    from pyca.testtheory.association import Dimensionality, InterItemAnalysis
    from pyca.testtheory.descriptive import ItemStatistics, TestStatistics
    from pyca.testtheory.reliability import CTT

_MOST_NAMED = 60


def score_histogram(result: "TestStatistics", ax: Axes | None) -> Axes:
    """The distribution of total scores, with their mean."""
    ax, mean = score_bars(axes(ax), result.scores), result.statistics["mean"]
    ax.axvline(mean, color=colour(1), linestyle="--", label=f"Mean {mean:.2f}")
    ax.legend()
    return ax


def score_bars(ax: Axes, scores: pd.Series) -> Axes:
    """A histogram whose bars each hold equally many whole scores."""
    low, high = scores.min(), scores.max()
    if (scores % 1 == 0).all():
        width = 1 + (high - low) // 80
        bins = np.arange(low - 0.5, high + width, width).tolist()
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    else:
        bins = np.histogram_bin_edges(scores, 25).tolist()
    ax.hist(scores, bins, color=colour(5), edgecolor="white", linewidth=0.5)
    ax.set(title="Score distribution", xlabel="Total score", ylabel="Students")
    return ax


def item_map(result: "ItemStatistics", ax: Axes | None) -> Axes:
    """Each item's easiness, and its correlation with the score on the other items."""
    items, keyed = result.items, "crr" in result.items
    easiness = items["crr" if keyed else "mean"]
    ax = _by_item(ax, items.index)
    rows = np.arange(len(items))
    ax.axvline(0, color=GUIDE_GREY, linewidth=0.8)
    ax.plot(items["rest_correlation"], rows, "o", label="Correlation with the rest")
    if keyed:
        ax.plot(easiness, rows, "^", color=colour(1), label="Correct response rate")
    details = [f"{item}: mean {mean:.2f}" for item, mean in easiness.items()]
    describe_points(ax, np.c_[items["rest_correlation"], rows], details)
    ax.set_xlim(right=1)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax


def reliability_without(
    result: "CTT", ax: Axes | None, *, coefficient: Literal["alpha", "omega"] = "alpha"
) -> Axes:
    """Reliability without each item. A point right of its line marks an item that lowers it."""
    table = getattr(result, f"{one_of('coefficient', coefficient, ('alpha', 'omega'))}_without")
    ax, rows = _by_item(ax, table.index), np.arange(len(table))
    for place, (name, values) in enumerate(table.items()):
        ax.axvline(result.reliability.loc[name, coefficient], color=colour(place), linewidth=0.8)
        ax.plot(values, rows, marker(place), color=colour(place), ms=5, label=name.capitalize())
        details = [f"Without {item}, {name}: {value:.3f}" for item, value in values.items()]
        describe_points(ax, np.c_[values, rows], details)
    ax.set_xlabel(f"{coefficient.capitalize()} without the item (lines: with every item)")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    return ax


def item_correlations(result: "InterItemAnalysis", ax: Axes | None) -> Axes:
    """The correlations of the continuous variables assumed behind the answers."""
    kind = "Polychoric" if result.phi is None else "Tetrachoric"
    return coloured(result.correlations, ax, f"{kind} correlation", None)


def scree(result: "Dimensionality", ax: Axes | None) -> Axes:
    """The eigenvalues in order. One far above the rest supports a single ability."""
    ax, table = axes(ax), result.components
    ax.axhline(1, color=GUIDE_GREY, linewidth=0.8)
    ax.plot(table["eigenvalue"], "o-")
    details = [f"Component {k}: {share:.1f}%" for k, share in table["percent"].items()]
    describe_points(ax, np.c_[table.index, table["eigenvalue"]], details)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(title="Scree plot", xlabel="Component", ylabel="Eigenvalue")
    return ax


def _by_item(ax: Axes | None, items: pd.Index) -> Axes:
    """Axes with a row for each item, from the top."""
    ax = axes(ax, (7, 1.8 + 0.2 * min(len(items), _MOST_NAMED)))
    named = range(0, len(items), -(-len(items) // _MOST_NAMED))
    ax.set_yticks(named, [f"{items[row]!s:.30}" for row in named])
    ax.set(ylim=(len(items) - 0.4, -0.6), axisbelow=True)
    ax.grid(axis="y", color="0.92")
    return ax
