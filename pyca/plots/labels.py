"""Labels beside points, which overlap neither each other nor the points that they name."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.text import Annotation

from pyca.core.arrays import Bools, Floats

LONGEST_LABEL = 32
_MARKER_RADIUS = 3.5
_GAPS = np.array([5.0, 13, 22, 33, 46, 62, 80, 100, 125])  # from point to label, in points
_ANGLES = np.deg2rad(
    [
        0,
        180,
        90,
        270,
        45,
        135,
        315,
        225,
        *(a + b for b in (22.5, 11, 34) for a in range(0, 360, 45)),
    ]
)
_DIRECTIONS = np.tile(np.c_[np.cos(_ANGLES), np.sin(_ANGLES)], (len(_GAPS), 1))
_REACH = np.repeat(_GAPS, len(_ANGLES))
_ALONG_LEADER = np.linspace(0, 1, 12)[1:-1, None, None]


def shortened(label: object) -> str:
    """A label on one line, cut in the middle if it is long."""
    text, half = " ".join(str(label).split()), LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def place_labels(
    ax: Axes,
    points: Any,
    texts: Sequence[object],
    colours: Sequence[Any] | None = None,
    *,
    others: Any = (),
    size: float = 9,
) -> list[Annotation]:
    """Label points, the most important first, keeping off the `others` too where there is room.

    The places are chosen each time the figure is drawn, so they suit its final size and any
    zoom. A label that has to move away gets a leader line; one with no room is hidden.
    """
    points = np.reshape(points, (-1, 2))
    inks = [0.8 * np.array(to_rgb(colour)) for colour in colours or ["black"] * len(points)]
    labels = [
        ax.annotate(
            shortened(text),
            tuple(point),
            (0, 0),
            textcoords="offset points",
            ha="center",
            va="center",
            color=ink,
            fontsize=size,
            bbox={"boxstyle": "round,pad=0.05", "color": "white", "alpha": 0.6, "linewidth": 0},
            zorder=2.8,
            in_layout=False,
            annotation_clip=False,
        )
        for point, text, ink in zip(points, texts, inks, strict=True)
    ]
    ax.add_artist(_Layout(ax, labels, points, np.reshape(others, (-1, 2))))
    return labels


class _Layout(Artist):
    """Drawn before the labels: moves them to free places, and draws their leader lines."""

    def __init__(self, ax: Axes, labels: list[Annotation], points: Floats, others: Floats) -> None:
        super().__init__()
        self._ax, self._labels, self._points, self._others = ax, labels, points, others
        self.set(zorder=0.9, in_layout=False)

    def draw(self, renderer: RendererBase) -> None:
        unit = np.asarray(renderer.points_to_pixels(1.0)).item()
        points, others = (
            self._ax.transData.transform(p) / unit for p in (self._points, self._others)
        )
        low, high = self._ax.bbox.get_points() / unit
        taken = np.c_[points, np.full(points.shape, _MARKER_RADIUS)]  # centres and half sizes
        leaders, trail = [], np.empty((0, 2))
        for label, point in zip(self._labels, points, strict=True):
            label.set_visible(True)
            half = np.asarray(label.get_window_extent(renderer).size) / unit / 2 + (1, 0.3)
            ends = point + _REACH[:, None] * _DIRECTIONS
            centres = ends + half * np.clip(2 * _DIRECTIONS, -1, 1)
            free = ((centres - half >= low) & (centres + half <= high)).all(axis=1)
            free &= ~_overlap(centres, taken[:, :2], half + taken[:, 2:]).any(axis=1)
            if not (free.any() and (low <= point).all() and (point <= high).all()):
                label.set_visible(False)
                continue
            ends, centres, reach = ends[free], centres[free], _REACH[free]
            paths, texts = point + _ALONG_LEADER * (ends - point), taken[len(points) :]
            # A label without a leader must not seem to belong to a neighbouring point.
            neighbours = _overlap(centres, points, half + 7).sum(axis=1)
            cost = (
                reach
                + 3 * np.minimum(neighbours, 3)
                + 12 * np.sqrt(_overlap(centres, others, half + 1).sum(axis=1))
                + 40 * _overlap(centres, trail, half).any(axis=1)
                + 40 * _overlap(paths, texts[:, :2], texts[:, 2:]).any(axis=(0, 2))
            )
            best = cost.argmin()
            label.xyann = tuple(centres[best] - point)
            taken = np.r_[taken, [[*centres[best], *half]]]
            if reach[best] > _GAPS[0]:
                leaders.append(np.array([point, ends[best]]) * unit)
                trail = np.r_[trail, paths[:, best]]
        lines = LineCollection(leaders, colors="#808080", linewidths=0.5)
        lines.set_figure(self._ax.figure)
        lines.draw(renderer)


def _overlap(centres: Floats, others: Floats, reach: Floats) -> Bools:
    """For each centre and each of the others, whether they are within reach in both directions."""
    near: Bools = (np.abs(centres[..., None, 0] - others[:, 0]) < reach[..., 0]) & (
        np.abs(centres[..., None, 1] - others[:, 1]) < reach[..., 1]
    )
    return near
