"""Plots of hard and fuzzy partitions."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pyca.cluster import silhouettes
from pyca.cluster.cmeans import CMeans
from pyca.cluster.partition import Partition
from pyca.core.arrays import Floats, Ints
from pyca.core.errors import InputError, listed
from pyca.core.signs import axis_signs
from pyca.plots import canvas

_CROWD = 2000  # points from which a cloud is drawn as an image, without details on hover
_MOST_STEPS = 1000


def clusters(fit: Partition, ax: Axes | None, *, columns: Sequence[Hashable] | None = None) -> Axes:
    """Rows and centres on two `columns`; by default on the first two principal components."""
    x, rows, names = fit._data
    if columns is None and len(names) > 2:
        mean = x.mean(axis=0)
        _, spreads, directions = np.linalg.svd(x - mean, full_matrices=False)
        plane = directions[:2].T * axis_signs(directions[:2].T)
        shares = spreads[:2] ** 2 / (np.sum(spreads**2) or 1)
        titles = [f"Principal component {i} ({share:.1%})" for i, share in enumerate(shares, 1)]
        points, centres = (x - mean) @ plane, (fit._centres - mean) @ plane
    else:
        if columns is not None and (len(columns) != 2 or not all(c in names for c in columns)):
            raise InputError(f"columns must name two of {listed(names)}.")
        chosen = range(len(names)) if columns is None else [list(names).index(c) for c in columns]
        titles = [
            f"Column {names[j]}" if isinstance(names, pd.RangeIndex) else str(names[j])
            for j in chosen
        ]
        points, centres = x[:, chosen], fit._centres[:, chosen]
    ax = canvas.axes(ax)
    if points.shape[1] == 1:
        titles.append("Cluster")
        points, centres = np.c_[points, fit._labels + 1], np.c_[centres, fit._clusters]
        ax.set_yticks(fit._clusters)
    elif columns is None and len(names) > 2:
        ax.set_aspect("equal", adjustable="datalim")
    draw_clusters(ax, points, fit._labels, centres, rows)
    ax.set(xlabel=titles[0], ylabel=titles[1])
    return ax


def draw_clusters(ax: Axes, points: Floats, labels: Ints, centres: Floats, rows: pd.Index) -> None:
    """Points in their cluster's colour and marker, with each centre as its number."""
    crowded = len(points) > _CROWD
    for cluster, centre in enumerate(centres):
        own = points[labels == cluster]
        ax.scatter(
            own[:, 0],
            own[:, 1],
            s=4 if crowded else 22,
            color=canvas.colour(cluster),
            marker=canvas.marker(cluster),
            alpha=0.3 if crowded else 0.75,
            linewidths=0,
            rasterized=crowded,
            label=f"{cluster + 1} (n = {len(own):,})",
        )
        if len(own):
            disc = {"boxstyle": "circle,pad=0.2", "fc": "white", "ec": canvas.colour(cluster)}
            ax.text(
                centre[0], centre[1], str(cluster + 1), ha="center", va="center", size=9, bbox=disc
            )
    if not crowded:
        details = [f"{row}: cluster {label + 1}" for row, label in zip(rows, labels, strict=True)]
        canvas.describe_points(ax, points, details)
    _legend(ax, len(centres), markerscale=3 if crowded else 1.3)


def membership(fit: CMeans, ax: Axes | None) -> Axes:
    """Each row's memberships as a stacked bar, by cluster and from the most typical row down."""
    ax = canvas.axes(ax, (8, 4))
    order = np.lexsort((-fit._shares.max(axis=0), fit._labels))
    edges = _steps(len(order))
    tops = fit._shares[:, order[edges[:-1]]].cumsum(axis=0)
    for cluster, (low, high) in enumerate(zip([0, *tops[:-1]], tops, strict=True)):
        style: dict[str, Any] = {"color": canvas.colour(cluster), "label": str(cluster + 1)}
        ax.stairs(high, edges, baseline=low, fill=True, linewidth=0, **style)
    ax.vlines(fit.size.cumsum().iloc[:-1], 0, 1, color="white", linewidth=1.5)
    ax.set(xlim=(0, len(order)), ylim=(0, 1), ylabel="Membership")
    ax.set_xlabel("Rows, by cluster and by falling membership")
    _legend(ax, len(tops))
    return ax


def silhouette(fit: silhouettes.Silhouette, ax: Axes | None) -> Axes:
    """The widths in each cluster as falling bars, with the overall mean."""
    ax = canvas.axes(ax)
    top, middles, gap = 0.0, [], 0.02 * len(fit._widths)
    for cluster in range(len(fit.clus_sizes)):
        widths = -np.sort(-fit._widths[fit._groups.codes == cluster])
        edges = _steps(len(widths))
        ax.stairs(
            widths[edges[:-1]],
            top + edges,
            orientation="horizontal",
            fill=True,
            color=canvas.colour(cluster),
        )
        middles.append(top + len(widths) / 2)
        top += len(widths) + gap
    summary = zip(fit.clus_sizes.items(), fit.clus_avg_widths, strict=True)
    ax.set_yticks(middles, [f"{name} (n = {n:,}, mean {mean:.2f})" for (name, n), mean in summary])
    ax.tick_params(axis="y", length=0)
    ax.axvline(fit.avg_width, color="black", linestyle="--", linewidth=1)
    ax.set(xlim=(min(0, fit._widths.min() * 1.1), 1), ylim=(top, -gap), ylabel="Cluster")
    ax.set_xlabel(f"Silhouette width (dashed: overall mean, {fit.avg_width:.2f})")
    return ax


def partition_silhouette(fit: Partition, ax: Axes | None) -> Axes:
    """The silhouette of a fit, on Euclidean distances between its rows."""
    return silhouette(silhouettes.silhouette(fit), ax)


def _steps(count: int) -> Ints:
    """Edges of bars: one a row, or as many as can be seen."""
    return np.linspace(0, count, min(count, _MOST_STEPS) + 1).round().astype(np.int64)


def _legend(ax: Axes, count: int, markerscale: float = 1) -> None:
    if count <= 20:
        ax.legend(title="Cluster", loc="upper left", bbox_to_anchor=(1, 1), markerscale=markerscale)
