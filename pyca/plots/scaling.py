"""Plots of classical scaling."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pyca.cluster.mds import Scaling
from pyca.core.errors import InputError
from pyca.core.options import whole_number
from pyca.plots import canvas
from pyca.plots.labels import place_labels

_MOST_LABELS = 60
_CROWD = 2000
_BARS_AT_EACH_END = 15


def draw_map(fit: Scaling, ax: Axes | None, *, axes: Sequence[int] | None = None) -> Axes:
    """The points on two axes, to the same scale. Their distances approximate the given ones."""
    kept = fit._points.shape[1]
    axes = (1, 2)[:kept] if axes is None else axes
    if np.shape(axes) not in ((1,), (2,)):
        raise InputError(f"axes must be one or two of the fit's {kept} axes; got {axes}.")
    plane = [whole_number("axes", axis, 1, kept) - 1 for axis in axes]
    places = np.pad(fit._points[:, plane], [(0, 0), (0, 2 - len(plane))])
    ax, crowded = canvas.axes(ax), len(places) > _CROWD
    x, y = places.T
    ax.scatter(x, y, 4 if crowded else 16, linewidths=0, alpha=0.8, rasterized=crowded)
    if len(places) <= _MOST_LABELS:
        place_labels(ax, places, list(fit._labels), size=8)
    if not crowded:
        canvas.describe_points(ax, places, [str(label) for label in fit._labels])
    for axis, side in zip(axes, (ax.xaxis, ax.yaxis), strict=False):
        share = "" if fit.eig is None else f" ({fit.eig[axis] / fit.eig.abs().sum():.1%})"
        side.set_label_text(f"Principal coordinate {axis}{share}")
    ax.margins(0.1)
    ax.set_aspect(1, adjustable="datalim")
    return ax


def draw_scree(fit: Scaling, ax: Axes | None) -> Axes:
    """The largest eigenvalues. Negative ones show how far the distances are from Euclidean."""
    if fit.eig is None:
        raise InputError("The scree plot needs every eigenvalue: pass eig=True to cmdscale.")
    ax, values = canvas.axes(ax, (6, 4)), fit.eig.to_numpy()
    largest = values[:_BARS_AT_EACH_END]
    negative = values[values < -1e-9 * values[0]][::-1][:_BARS_AT_EACH_END]
    for name, bars in ("Largest", largest.clip(0)), ("Most negative", negative):
        if len(bars):
            ax.bar(np.arange(1, len(bars) + 1), bars, label=name)
    ax.axhline(0, color="black", linewidth=0.6)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Rank", ylabel="Eigenvalue", xlim=(0.4, len(largest) + 0.6))
    if len(negative):
        ax.legend()
    return ax
