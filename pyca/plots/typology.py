"""Plots of a typology, and of the description of groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pyca.core.errors import InputError
from pyca.core.options import whole_number
from pyca.correspondence.typology import Typology
from pyca.correspondence.typology_description import GroupDescription
from pyca.plots import canvas, maps, trees
from pyca.plots.labels import place_labels, shortened
from pyca.plots.partitions import draw_clusters

MOST_GROUPS = 12


def draw_map(types: Typology, ax: Axes | None = None, *, axes: Sequence[int] | None = None) -> Axes:
    """The points on two principal axes, coloured by cluster. Circled numbers are the centres."""
    plane, ax = maps._plane(types._fit, axes), canvas.axes(ax)
    places, labels = maps._on_plane(types._points._principal, plane), types._points._labels
    centres = maps._on_plane(types.centers.to_numpy(), plane)
    draw_clusters(ax, places, types._labels, centres, labels)
    if len(labels) <= maps.MOST_LABELS and not hasattr(types._fit, "categories"):
        place_labels(ax, places, list(labels), [canvas.colour(at) for at in types._labels])
    maps._frame(ax, types._fit, plane)
    ax.margins(0.1)
    ax.set_aspect(1, adjustable="datalim")
    return ax


def draw_dendrogram(types: Typology, ax: Axes | None = None) -> Axes:
    """Ward's tree and its cut, before k-means refines the clusters and they are numbered."""
    ax = trees.dendrogram(types.tree, ax)
    ax.axhline(types.tree.height[-types.nb_clust :][:2].mean(), color="black", ls="--", lw=0.8)
    ax.set_ylabel("Inertia of the merge")
    return ax


def draw_typology_description(types: Typology, ax: Axes | None = None, *, top: int = 8) -> Axes:
    """The categories that are most over-represented (right) or under-represented (left) in each
    cluster.
    """
    return _bars(types.description, ax, top, "Cluster ")


def draw_description(found: GroupDescription, ax: Axes | None = None, *, top: int = 8) -> Axes:
    """What is most above (right) or below (left) the overall level in each group."""
    return _bars(found, ax, top, "")


def _bars(found: GroupDescription, ax: Axes | None, top: int, prefix: str) -> Axes:
    tables = [table["v_test"] for table in (found.categories, found.numeric) if table is not None]
    groups = list(pd.concat(tables).groupby(level=0, sort=False))
    if not 0 < len(groups) <= MOST_GROUPS:
        raise InputError(
            f"{len(groups)} groups have a description; a plot shows 1 to {MOST_GROUPS}."
        )
    top, reach = whole_number("top", top), 1.05 * max(own.abs().max() for _, own in groups)
    rows = min(top, max(len(own) for _, own in groups))
    panels = canvas.panels(ax, len(groups), size=(3.4, 1 + 0.25 * rows))
    for panel, (group, own) in zip(panels, groups, strict=True):
        own = own.iloc[np.argsort(-own.abs().to_numpy())[:top]].sort_values(ascending=False)
        colours = [canvas.colour(int(value < 0)) for value in own]
        panel.barh(range(len(own)), own, color=colours)
        panel.set_yticks(range(len(own)), [shortened(name) for _, name in own.index], fontsize=9)
        panel.axvline(0, color="black", linewidth=0.6)
        panel.set(xlim=(-reach, reach), ylim=(rows - 0.4, -0.6), xlabel="Test value")
        panel.set_title(f"{prefix}{shortened(group)}", loc="left", fontsize=10)
    return panels[0]
