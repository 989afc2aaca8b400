"""Confidence regions on the map of a correspondence analysis."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array

from pyca.core.arrays import Floats
from pyca.core.options import one_of
from pyca.correspondence.bootstrap import VARIANTS, Bootstrap, Cloud
from pyca.plots import canvas, maps

MOST_REGIONS = 150


def draw_ellipses(
    boot: Bootstrap,
    ax: Axes | None = None,
    *,
    points: Literal["columns", "rows", "supplementary", "both"] | None = None,
    level: float = 0.95,
    axes: Sequence[int] = (1, 2),
    shape: Literal["calibrated", "normal"] = "calibrated",
) -> Axes:
    """A confidence ellipse around each point: where it may lie in the map of the
    whole population.
    """
    turn = np.exp(1j * np.linspace(0, 2 * np.pi, 91))
    outlines = {}
    for cloud in _clouds(boot, points):
        table = boot.ellipses(level, points=cloud, axes=axes, shape=shape).to_numpy()
        x, y, major, minor, angle = table[_shown(boot, cloud)].T[:5, :, None]
        rim = (major * turn.real + 1j * minor * turn.imag) * np.exp(1j * np.radians(angle))
        outlines[cloud] = list(np.dstack([x + rim.real, y + rim.imag]))
    name = "confidence ellipses" if shape == "calibrated" else "normal ellipses"
    return _draw(boot, ax, axes, outlines, f"{100 * level:g}% {name}")


def draw_rows(
    boot: Bootstrap, ax: Axes | None = None, *, level: float = 0.95, axes: Sequence[int] = (1, 2)
) -> Axes:
    """A confidence ellipse around each row. For a respondent, it shows where someone with those
    answers may lie in the map of the whole population.
    """
    return draw_ellipses(boot, ax, points="rows", level=level, axes=axes)


def draw_hulls(
    boot: Bootstrap,
    ax: Axes | None = None,
    *,
    points: Literal["columns", "rows", "supplementary", "both"] | None = None,
    level: float = 0.95,
    axes: Sequence[int] = (1, 2),
) -> Axes:
    """The outline of the central replicates of each point."""
    outlines = {}
    for cloud in _clouds(boot, points):
        hulls = boot._hulls(level, cloud, axes)
        outlines[cloud] = [hulls[at] for at in _shown(boot, cloud)]
    return _draw(boot, ax, axes, outlines, f"Convex hulls of {100 * level:g}% of the replicates")


def draw_eigenvalues(boot: Bootstrap, ax: Axes | None = None, *, level: float = 0.95) -> Axes:
    """Each axis's eigenvalue, with its confidence interval."""
    table = boot.eigenvalue_intervals(level)
    ax = canvas.axes(ax, (min(9, 3.6 + 0.5 * len(table)), 4))
    ax.vlines(table.index, table["lower"], table["upper"], color=canvas.colour(0))
    for name, marker in ("lower", "_"), ("upper", "_"), ("eigenvalue", "o"):
        ax.plot(table.index, table[name], marker, color=canvas.colour(0))
    ax.set(xlabel="Axis", ylabel="Eigenvalue", xticks=table.index, xlim=(0.5, len(table) + 0.5))
    ax.set_ylim(bottom=0)
    title = f"{100 * level:g}% bootstrap intervals, {boot.replicates:,} replicates"
    ax.set_title(title, loc="left", fontsize=10)
    return ax


def _clouds(boot: Bootstrap, points: Cloud | Literal["both"] | None) -> list[Cloud]:
    points = points or ("columns" if boot._are_respondents("rows") else "both")
    one_of("points", points, ("columns", "rows", "supplementary", "both"))
    return ["rows", "columns"] if points == "both" else [points]


def _shown(boot: Bootstrap, cloud: Cloud) -> list[int]:
    """One point for each distinct place; of very many, an even selection."""
    _, distinct = np.unique(boot._cloud(cloud)._principal, axis=0, return_index=True)
    distinct = distinct if boot._are_respondents(cloud) else np.arange(len(boot._cloud(cloud)))
    return list(distinct[:: -(-len(distinct) // MOST_REGIONS)])


def _draw(
    boot: Bootstrap,
    ax: Axes | None,
    axes: Sequence[int],
    outlines: dict[Cloud, list[Floats]],
    title: str,
) -> Axes:
    def underlay(ax: Axes) -> None:
        for cloud, shapes in outlines.items():
            colours = ["black"] * len(shapes)
            if cloud != "supplementary":
                own = maps.point_colours(boot._fit, cloud)
                colours = [own[at] for at in _shown(boot, cloud)]
            faint = min(1, 20 / len(shapes))
            fill, edge = (to_rgba_array(colours, a) for a in (0.1 * faint, 0.9 * faint**0.4))
            ax.add_collection(PolyCollection(shapes, facecolors=fill, linewidths=0, zorder=0.7))
            # Outlines go above the labels, whose halos would break them.
            rims = PolyCollection(shapes, facecolors="none", edgecolors=edge, zorder=2.9)
            rims.set_linewidth(0.8 * faint**0.3)
            ax.add_collection(rims)

    show: Literal["rows", "columns", "both"]
    show = "both" if len(outlines) > 1 else "rows" if "rows" in outlines else "columns"
    ax = maps.draw_map(boot._fit, ax, axes=axes, show=show, underlay=underlay)
    if any(MOST_REGIONS / 2 <= len(shapes) < len(boot._cloud(c)) for c, shapes in outlines.items()):
        title += f" for {sum(map(len, outlines.values()))} of the points"
    method = f"Bootstrap: {VARIANTS[boot.method]}; {boot.replicates:,} replicates"
    ax.set_title(f"{title}\n{method}", loc="left", fontsize=10)
    return ax
