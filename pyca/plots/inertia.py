"""How the inertia of a correspondence analysis divides among the axes and the points."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from pyca.core.options import whole_number
from pyca.correspondence.result import Correspondence
from pyca.plots import canvas
from pyca.plots.labels import shortened
from pyca.plots.maps import cloud_of, side_name


def draw_scree(fit: Correspondence, ax: Axes | None = None, *, top: int = 15) -> Axes:
    """Each axis's share of the total inertia. The darker bars are the axes that the fit keeps."""
    fit._position(1)
    table = fit.scree().head(whole_number("top", top))
    ax = canvas.axes(ax, (min(7.0, 3.5 + 0.3 * len(table)), 3.6))
    colours = np.where(table.index <= len(fit.percent), canvas.colour(0), canvas.GUIDE_GREY)
    bars = ax.bar(table.index, table["percent"], 0.7, color=list(colours))
    ax.bar_label(bars, fmt="%.1f" if table["percent"].max() > 2 else "%.2g", fontsize=8, padding=2)
    ax.set(xticks=table.index, xlabel="Axis", ylabel="Share of inertia (%)")
    ax.margins(y=0.08)
    places = np.c_[table.index, table["percent"]]
    canvas.describe_points(ax, places, [f"inertia {value:.4g}" for value in table["eigenvalue"]])
    return ax


def draw_contributions(
    fit: Correspondence,
    ax: Axes | None = None,
    *,
    axis: int = 1,
    show: Literal["rows", "columns"] = "columns",
    top: int = 20,
) -> Axes:
    """The points that contribute most to an axis, by the side of it on which they lie. Those
    beyond the dashed line contribute more than the mean.
    """
    points, position = cloud_of(fit, show), fit._position(axis)
    shares = points.contributions.iloc[:, position].to_numpy()
    order = np.argsort(-shares, kind="stable")[: whole_number("top", top)]
    negative, places = points._principal[order, position] < 0, np.arange(len(order))
    ax = canvas.axes(ax, (6, 1.5 + 0.24 * len(order)))
    for at, (name, side) in enumerate(
        {"Positive side": ~negative, "Negative side": negative}.items()
    ):
        if side.any():
            ax.barh(places[side], shares[order][side], 0.7, color=canvas.colour(at), label=name)
    ax.axvline(1 / len(shares), color="black", linestyle="--", linewidth=0.8, label="Mean")
    ax.set_yticks(places, [shortened(label) for label in points._labels[order]])
    part = f" (top {len(order)} of {len(shares):,})" if len(order) < len(shares) else ""
    ax.set(xlabel=f"Contribution to axis {axis}", ylabel=side_name(fit, show) + part)
    ax.set_ylim(len(order) - 0.4, -0.6)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, fontsize=9)
    return ax
