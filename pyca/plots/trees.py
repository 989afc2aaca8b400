"""Plots of trees and distances."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from pyca.cluster.distance import Distances
from pyca.cluster.tree import ClusterTree, cutree
from pyca.core.options import whole_number
from pyca.plots.canvas import GUIDE_GREY, axes, colour, describe_points

_LABELLED_LEAVES = 150
_LABELLED_CELLS = 60
_LARGEST_IMAGE = 1000
_TRUNK = "#404040"


def dendrogram(tree: ClusterTree, ax: Axes | None, *, k: int | None = None) -> Axes:
    """The tree: each join merges two groups, at the height of their distance.

    With `k`, the groups of that cut are coloured. Up to 150 leaves are labelled.
    """
    n = len(tree.labels)
    labelled = n <= _LABELLED_LEAVES
    ax = axes(ax, (float(np.clip(1 + 0.13 * n, 6, 13)) if labelled else 9, 5))
    children = tree.to_scipy()[:, :2].astype(int)
    x, y = np.empty(2 * n - 1), np.append(np.zeros(n), tree.height)
    x[tree.order] = np.arange(n)
    group = np.zeros(2 * n - 1, int)
    if k is not None:
        group[:n] = cutree(tree, whole_number("k", k, 1, n))
    for node, (left, right) in enumerate(children.tolist(), n):
        x[node] = (x[left] + x[right]) / 2
        group[node] = group[left] if group[left] == group[right] else 0
    corners = children[:, [0, 0, 1, 1]]
    lines = np.stack([x[corners], y[corners]], axis=-1)
    lines[:, 1:3, 1] = tree.height[:, None]
    colours = [colour(g - 1) if g else _TRUNK for g in group.tolist()]
    width = 1.1 if labelled else 0.6
    ax.add_collection(
        LineCollection(list(lines), colors=colours[n:], linewidths=width, rasterized=n > 3000)
    )
    ax.autoscale()
    ax.set(xlim=(-0.5 - n / 100, n - 0.5 + n / 100), ylabel=f"Height ({tree.method})", xticks=[])
    ax.set_ylim(bottom=min(0, tree.height.min()))
    ax.spines["bottom"].set_visible(False)
    if k is not None and 1 < k < n:
        ax.axhline(tree.height[n - k - 1 : n - k + 1].mean(), color=GUIDE_GREY, ls="--", lw=1)
    if labelled:
        names = [str(label) for label in tree.labels[tree.order]]
        ax.set_xticks(range(n), names, rotation=90, fontsize=min(9, 820 / n))
        ax.tick_params(axis="x", length=0)
        for text, leaf in zip(ax.get_xticklabels(), tree.order, strict=True):
            text.set_color(colours[leaf])
        describe_points(ax, np.column_stack([np.arange(n), np.zeros(n)]), names)
    else:
        ax.set_xlabel(f"{n:,} rows")
    return ax


def heights(tree: ClusterTree, ax: Axes | None, *, most: int = 15) -> Axes:
    """The height at which each number of groups loses one. Cut just before a steep drop ends."""
    ax = axes(ax, (6, 4))
    last = tree.height[::-1][: whole_number("most", most, 2) - 1]
    ax.plot(np.arange(len(last)) + 2, last, marker="o")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Number of groups", ylabel=f"Height of the next merge ({tree.method})")
    ax.set_ylim(bottom=min(0, last.min()))
    return ax


def distance_heatmap(distances: Distances, ax: Axes | None) -> Axes:
    """The distance between each two rows; darker is nearer.

    Of more than 1,000 rows, evenly spaced ones are shown.
    """
    ax = axes(ax, (7.5, 6.5))
    step = -(-distances.size // _LARGEST_IMAGE)
    square = distances.among(np.arange(0, distances.size, step))
    edges = (-0.5, distances.size - 0.5)
    image = ax.imshow(square.to_numpy(), cmap="viridis", extent=(*edges, *edges[::-1]))
    ax.figure.colorbar(image, ax=ax, label=f"Distance ({distances.method or 'given'})", shrink=0.8)
    if distances.size <= _LABELLED_CELLS:
        names, size = [str(label) for label in square.index], min(9, 330 / distances.size)
        ax.set_xticks(range(len(names)), names, rotation=90, fontsize=size)
        ax.set_yticks(range(len(names)), names, fontsize=size)
    else:
        ax.set(xlabel="Row", ylabel="Row" if step == 1 else f"Row (one in {step} is shown)")
    return ax
