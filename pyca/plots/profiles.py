"""The profiles of a table, as bars and in the triangle."""

from typing import Literal

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from pyca.core.arrays import Floats
from pyca.core.errors import InputError
from pyca.correspondence.ca import SimpleCorrespondence
from pyca.plots import canvas
from pyca.plots.labels import place_labels, shortened
from pyca.plots.maps import MOST_LABELS, Side, cloud_of

MOST_BARS = 60
MOST_SEGMENTS = 20


def draw_profiles(
    fit: SimpleCorrespondence, ax: Axes | None = None, *, show: Literal["rows", "columns"] = "rows"
) -> Axes:
    """Each profile as a bar of shares, in the order of the first axis, above the average profile.
    The more the bars differ, the higher the inertia.
    """
    points = cloud_of(fit, show)
    segments = len(fit.columns if show == "rows" else fit.rows)
    if len(points) > MOST_BARS or segments > MOST_SEGMENTS:
        raise InputError(
            f"Profile bars can show {MOST_BARS} profiles of {MOST_SEGMENTS} parts, and there are "
            f"{len(points):,} of {segments:,}. Choose some with subset_rows or subset_columns."
        )
    profiles, average = _profiles(fit, show)
    profiles = profiles.iloc[np.argsort(points._principal[:, :1].sum(axis=1), kind="stable")]
    shares, places = np.r_[profiles, [average]], np.r_[: len(profiles), len(profiles) + 0.4]
    ax = canvas.axes(ax, (7, 1.2 + max(0.3 * len(shares), 0.22 * segments)))
    many = segments > len(canvas.COLOURS)
    colours = colormaps["viridis"](np.linspace(0, 1, segments)) if many else canvas.COLOURS
    bars = [
        ax.barh(places, part, 0.75, left=end - part, color=colour, edgecolor="white", linewidth=0.5)
        for part, end, colour in zip(shares.T, shares.cumsum(axis=1).T, colours, strict=False)
    ]
    ax.set_yticks(places, [*map(shortened, profiles.index), "Average"])
    ax.set(xlim=(0, 1), ylim=(places[-1] + 0.6, -0.6), xlabel=f"Share of the {show[:-1]} total")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(bars, map(shortened, profiles.columns), loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def draw_ternary(
    fit: SimpleCorrespondence, ax: Axes | None = None, *, stretch: bool = False
) -> Axes:
    """Profiles of three parts in a triangle. Each is the weighted mean of the corners, and so lies
    nearest to its largest part; the cross is the average. The scale that rises towards a corner
    gives that part's share.

    Parameters
    ----------
    stretch : bool
        Stretch the triangle so that distances in it are chi-square distances.
    """
    rows, columns = fit._table.counts.shape
    show: Side = "rows" if columns == 3 else "columns"
    if 3 not in (rows, columns) or (len(fit.rows), len(fit.columns)) != (rows, columns):
        raise InputError("A ternary plot needs a whole table with three columns or three rows.")
    (profiles, average), points = _profiles(fit, show), cloud_of(fit, show)
    corners = _corners(average if stretch else np.ones(3))
    ax = canvas.axes(ax, (6, 5.4))
    for corner in range(3):
        own, *others = np.roll(corners, -corner, axis=0)
        for share in np.arange(0, 1, 0.2):
            colour, width = (canvas.GUIDE_GREY, 0.4) if share else ("black", 0.9)
            ends = share * own + (1 - share) * np.array(others)
            ax.plot(*ends.T, color=colour, linewidth=width, zorder=0.5)
            if share:
                outward = ends[0] - ends[1]
                _tick(ax, f"{share:.0%}", ends[0], outward / np.hypot(*outward))
    for corner, label, above in zip(corners, profiles.columns, (False, False, True), strict=True):
        ax.annotate(
            shortened(label),
            corner,
            (0, 6 if above else -6),
            textcoords="offset points",
            ha="center",
            va="bottom" if above else "top",
            color=canvas.colour(1),
        )
    places, centre = profiles.to_numpy() @ corners, average @ corners
    few = len(places) <= MOST_LABELS
    ax.scatter(
        places[:, 0],
        places[:, 1],
        s=28 if few else 10,
        c=canvas.colour(0),
        alpha=1 if few else 0.4,
        zorder=3,
        linewidths=0,
    )
    ax.scatter(centre[0], centre[1], 70, "black", marker="+", linewidths=1.2, zorder=4)
    named = np.argsort(-points.inertia.to_numpy(), kind="stable")[:MOST_LABELS]
    texts, colours = (
        [*profiles.index[named], "Average"],
        [canvas.colour(0)] * len(named) + ["black"],
    )
    place_labels(ax, [*places[named], centre], texts, colours)
    details = [
        f"{label}\n" + ", ".join(f"{share:.1%}" for share in profile)
        for label, profile in zip(profiles.index[named], profiles.to_numpy()[named], strict=True)
    ]
    canvas.describe_points(ax, places[named], details)
    ax.set(aspect=1, title=f"Total inertia {fit.total_inertia:#.3g}")
    ax.margins(0.08)
    ax.set_axis_off()
    return ax


def _tick(ax: Axes, text: str, place: Floats, direction: Floats) -> None:
    offset = tuple(13 * direction)
    ax.annotate(
        text,
        tuple(place),
        offset,
        textcoords="offset points",
        color="#707070",
        ha="center",
        va="center",
        fontsize=7,
    )


def _profiles(fit: SimpleCorrespondence, show: Side) -> tuple[pd.DataFrame, Floats]:
    """The profiles as rows, and their average."""
    if show == "rows":
        return fit.row_profiles(), fit.columns._mass
    return fit.column_profiles().T, fit.rows._mass


def _corners(centre: Floats) -> Floats:
    """A triangle whose sides are the chi-square distances between the three unit profiles."""
    first, second, third = 1 / centre
    base = np.sqrt(first + second)
    apex = first / base
    return np.array([[0, 0], [base, 0], [apex, np.sqrt(first + third - apex**2)]])
