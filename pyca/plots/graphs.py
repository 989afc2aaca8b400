"""Drawing graphs: directed acyclic ones in layers, weighted ones by springs or on a circle."""

import textwrap
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Text

from pyca.core.arrays import Bools, Floats
from pyca.core.options import one_of
from pyca.plots.canvas import axes, colour, describe_points

_FONT_SIZE = 8
_ROW_INCHES = 0.5
_BENDS = np.array([0, 0.08, -0.08, 0.16, -0.16, 0.25, -0.25, 0.35, -0.35])
_WIDEST_EDGE = 5.0


def draw_directed(
    adjacency: pd.DataFrame,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    details: Sequence[str] | None = None,
    edge_labels: Mapping[tuple[int, int], str] | None = None,
) -> Axes:
    """Draw an acyclic graph from left to right; rows are parents and columns children.

    `details` has each node's hover text, and `edge_labels` is keyed by (parent, child) position.
    Nodes without edges are listed underneath.
    """
    edges = adjacency.to_numpy(bool)
    names = [str(label) for label in adjacency.index]
    joined = edges.any(0) | edges.any(1)
    points = _layered(edges, joined) * (_column_inches(names), _ROW_INCHES)
    ax = axes(ax, directed_size(adjacency))
    shown = np.flatnonzero(joined).tolist()
    boxes = {node: _node(ax, points[node], names[node]) for node in shown}
    arcs = {}
    for parent, child in np.argwhere(edges).tolist():
        others = points[[node for node in shown if node not in (parent, child)]]
        bend = _clearest_bend(points[parent], points[child], others)
        arrow = FancyArrowPatch(
            points[parent],
            points[child],
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={bend}",
            patchA=boxes[parent].get_bbox_patch(),
            patchB=boxes[child].get_bbox_patch(),
            mutation_scale=10,
            color="#555555",
            linewidth=0.9,
            clip_on=False,
            zorder=4,  # after the boxes, whose drawn outlines clip it
        )
        ax.add_artist(arrow).set_in_layout(False)
        arcs[parent, child] = _arc(points[parent], points[child], bend)
    for edge, label in (edge_labels or {}).items():
        x, y = _clearest_spot(arcs[edge], [arc for key, arc in arcs.items() if key != edge])
        blank = {"boxstyle": "round,pad=0.1", "color": "white"}
        ax.text(x, y, label, size=7, c=colour(1), ha="center", va="center", bbox=blank, zorder=5)
    _frame(ax, points[shown], (_column_inches(names) / 2, _ROW_INCHES), title)
    if not joined.all():
        alone = ", ".join(name for name, linked in zip(names, joined, strict=True) if not linked)
        note = f"Without edges: {alone}" if shown else "No edges"
        ax.set_xlabel(textwrap.fill(note, 60, max_lines=3), size=_FONT_SIZE, color="#555555")
    describe_points(ax, points[shown], [(details or names)[node] for node in shown])
    return ax


def directed_size(adjacency: pd.DataFrame) -> tuple[float, float]:
    """The inches in which `draw_directed` keeps the nodes apart."""
    edges = adjacency.to_numpy(bool)
    columns, rows = np.ptp(_layered(edges, edges.any(0) | edges.any(1)), axis=0) + 1
    width = columns * _column_inches([str(label) for label in adjacency.index])
    return max(width + 0.3, 4), max(rows * _ROW_INCHES + 1.2, 2.4)


def draw_weighted(
    weights: pd.DataFrame,
    ax: Axes | None = None,
    *,
    title: str | None = None,
    layout: Literal["spring", "circle"] = "spring",
) -> Axes:
    """Draw a symmetric matrix: wider edges are stronger, and negative ones are dashed.

    Zero is no edge, and the diagonal is ignored.
    """
    upper = np.triu(weights.to_numpy(float), 1)
    names = [str(label) for label in weights.index]
    turns = 2 * np.pi * np.arange(len(names)) / len(names)
    points = np.column_stack([np.sin(turns), np.cos(turns)])
    if one_of("layout", layout, ("spring", "circle")) == "spring" and upper.any():
        points = _relaxed(points, np.abs(upper + upper.T) / np.abs(upper).max())
    side = max(5.5, 1.25 * len(names) ** 0.5)
    ax = axes(ax, (side + 1.2, side))
    pairs = np.argwhere(upper)
    values = upper[upper != 0]
    strongest = np.abs(values).max(initial=0)
    keys = []
    for sign, shade, dashes in ((1, colour(0), "solid"), (-1, colour(1), "dashed")):
        if (chosen := sign * values > 0).any():
            share = np.abs(values[chosen]) / strongest
            lines = LineCollection(list(points[pairs[chosen]]), colors=shade, linestyles=dashes)
            lines.set(linewidth=_WIDEST_EDGE * np.maximum(share, 0.08), alpha=0.3 + 0.6 * share)
            ax.add_collection(lines)
            keys += [
                Line2D([], [], c=shade, ls=dashes, lw=_WIDEST_EDGE * part, label=f"{value:.2f}")
                for part in (share.max(), share.max() / 3)
                for value in [sign * part * strongest]
            ]
    for point, name in zip(points, names, strict=True):
        _node(ax, point, name)
    if keys:
        ax.legend(handles=keys, title="Weight", loc="center left", bbox_to_anchor=(1, 0.5))
    _frame(ax, points, (0.15, 0.1), title)
    describe_points(ax, points, names)
    described = [f"{names[a]} and {names[b]}: {upper[a, b]:.3f}" for a, b in pairs]
    describe_points(ax, points[pairs].mean(1), described)
    return ax


def _node(ax: Axes, point: Floats, name: str) -> Text:
    box = {"boxstyle": "round,pad=0.35", "facecolor": "#EAF3F9", "edgecolor": colour(0)}
    return ax.text(
        point[0], point[1], name, size=_FONT_SIZE, ha="center", va="center", bbox=box, zorder=3
    )


def _frame(ax: Axes, points: Floats, margin: tuple[float, float], title: str | None) -> None:
    if len(points):
        low, high = points.min(0) - margin, points.max(0) + margin
        ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    ax.set(xticks=[], yticks=[], title=title or "", frame_on=False)


def _column_inches(names: Sequence[str]) -> float:
    return 0.7 + 0.07 * max(map(len, names))


def _layered(edges: Bools, joined: Bools) -> Floats:
    """Columns by longest path; in each, nodes sit near the mean height of their neighbours."""
    parents = {child: np.flatnonzero(column).tolist() for child, column in enumerate(edges.T)}
    depth = np.zeros(len(edges))
    for node in TopologicalSorter(parents).static_order():
        depth[node] = depth[parents[node]].max(initial=-1) + 1
    for source in np.flatnonzero(joined & ~edges.any(0)):
        depth[source] = depth[edges[source]].min() - 1
    layers = [np.flatnonzero(joined & (depth == level)) for level in np.unique(depth[joined])]
    neighbours = (edges | edges.T).astype(float)
    height = np.where(joined, -np.arange(len(edges), dtype=float), 0)
    for layer in (layers + layers[::-1]) * 4:
        wanted = neighbours[layer] @ height / neighbours[layer].sum(1)
        ranks = np.argsort(np.argsort(wanted, kind="stable"))
        height[layer] = ranks - (len(layer) - 1) / 2
    return np.column_stack([depth, height])


def _arc(start: Floats, end: Floats, bend: float) -> Floats:
    """Points along matplotlib's "arc3" connection, a quadratic Bezier curve."""
    dx, dy = end - start
    control = (start + end) / 2 + bend * np.array([dy, -dx])
    t = np.linspace(0, 1, 41)[:, None]
    return np.asarray((1 - t) ** 2 * start + 2 * t * (1 - t) * control + t**2 * end)


def _clearest_bend(start: Floats, end: Floats, others: Floats) -> float:
    """The least bend that passes clear of the other nodes, or failing that the clearest."""
    half_box = np.array([0.36, 0.17])
    gaps = [
        (np.abs(_arc(start, end, bend)[:, None] - others) / half_box).max(2).min(initial=1)
        for bend in _BENDS
    ]
    return float(_BENDS[np.argmax(gaps)])


def _clearest_spot(arc: Floats, others: Sequence[Floats]) -> Floats:
    """A point near the middle of an arc that other arcs stay away from."""
    spots = arc[[20, 18, 22, 16, 24, 14, 26]]
    gaps = np.linalg.norm(spots[:, None] - np.reshape(others, (-1, 2)), axis=2)
    return np.asarray(spots[gaps.min(axis=1, initial=0.15).argmax()])


def _relaxed(points: Floats, strengths: Floats, steps: int = 300) -> Floats:
    """Fruchterman and Reingold's (1991) forces, with a pull to the centre that holds strays."""
    spacing = 2 / len(points) ** 0.5
    for heat in np.linspace(0.2, 0.001, steps):
        offsets = points[:, None] - points
        lengths = np.maximum(np.linalg.norm(offsets, axis=2), 1e-3)
        push = spacing**2 / lengths**2 - strengths * lengths / spacing
        force = (offsets * push[..., None]).sum(1) - 2 * points
        size = np.linalg.norm(force, axis=1, keepdims=True)
        points = points + force * heat / np.maximum(size, 1)
    centred = points - points.mean(0)
    return np.asarray(centred / np.abs(centred).max())
