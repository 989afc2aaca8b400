"""Plots of latent ranks of ordinal and rated items, and of distractors."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from pyca.plots.canvas import axes, colour, describe_points, label_grid, panels
from pyca.plots.classical import score_bars
from pyca.plots.latent import category_panels, chosen

if TYPE_CHECKING:
    from pyca.testtheory.distractors import DistractorAnalysis
    from pyca.testtheory.lra_polytomous import PolytomousLRA

_LABELLED_SHARE = 0.09


def boundary_profiles(
    fit: "PolytomousLRA", ax: Axes | None, *, items: Sequence[str] | None = None
) -> Axes:
    """Item category boundary profiles: each rank's chance of each answer or a higher one."""
    assert fit.boundary_reference is not None
    table = fit.boundary_reference.groupby(level=0).tail(-1)
    shown = chosen(table.index.unique(0), items, "items")
    return category_panels(fit, ax, table, shown, "{}", key="At least")


def score_frequencies(fit: "PolytomousLRA", ax: Axes | None) -> Axes:
    """The distribution of total scores, with each rank's mean."""
    ax = score_bars(axes(ax), fit.score)
    means = fit.score.groupby(fit.student_class).mean()
    for mean in means:
        ax.axvline(mean, color=colour(1), linestyle="--", linewidth=1)
    top = ax.secondary_xaxis("top")
    top.set_ticks(means.to_numpy(), map(str, means.index))
    top.set_xlabel("Mean score of each rank", color=colour(1))
    top.spines["top"].set_visible(False)
    ax.set_title("")
    return ax


def scores_by_rank(fit: "PolytomousLRA", ax: Axes | None) -> Axes:
    """How many students of each rank have each total score."""
    ax, table = axes(ax), fit.score_rank
    counts = table.stack()
    counts = counts[counts > 0]
    scores, ranks = (counts.index.get_level_values(level) for level in (0, 1))
    step = np.diff(table.index).min(initial=1)
    shades = colormaps["Blues"]
    scale = ScalarMappable(Normalize(0, counts.max()), shades)
    ax.bar(ranks, step, 0.92, scores - step / 2, color=scale.to_rgba(counts.to_numpy()))
    ax.figure.colorbar(scale, ax=ax, label="Students")
    details = [f"Rank {rank}, score {score:g}: {n}" for (score, rank), n in counts.items()]
    describe_points(ax, np.c_[ranks, scores], details)
    ax.set(title="Scores by rank", xlabel="Latent rank", ylabel="Total score", xticks=table.columns)
    return ax


def distractors(
    result: "DistractorAnalysis", ax: Axes | None, *, items: Sequence[str] | None = None
) -> Axes:
    """Each rank's or class's shares of the options. The keyed answer is blue, at the bottom."""
    shown, groups = chosen(result.key.index, items, "items"), result.proportions.columns
    columns = min(len(shown), 3 if len(shown) < 10 else 5)
    drawn = panels(ax, len(shown), columns, (max(2.5, 0.3 * len(groups)), 2.3))
    for panel, item in zip(drawn, shown, strict=True):
        shares, key = result.proportions.loc[item], result.key[item]
        shares = shares.iloc[np.argsort(shares.index != key, kind="stable")]
        for row, (option, share) in enumerate(shares.iterrows()):
            fill, ink = (
                (colour(0), "white") if option == key else (("0.75", "0.88")[row % 2], "black")
            )
            bottom = shares.iloc[:row].sum()
            panel.bar(groups, share, 0.85, bottom, color=fill, edgecolor="white", linewidth=0.6)
            for group, middle in (bottom + share / 2)[share >= _LABELLED_SHARE].items():
                panel.text(group, middle, f"{option!s:.5}", ha="center", va="center", size=7, c=ink)
        panel.set(xticks=groups, ylim=(0, 1))
    titles = [f"{item!s:.18} (key {result.key[item]!s:.8})" for item in shown]
    label_grid(drawn, columns, titles, f"Latent {groups.name}", "Share")
    return drawn[0]
