"""Maps of a correspondence analysis."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from pyca.core.arrays import Floats
from pyca.core.errors import InputError
from pyca.core.options import one_of, whole_number
from pyca.correspondence.categories import owners
from pyca.correspondence.multiple import MultipleCorrespondence
from pyca.correspondence.points import Points, Projection
from pyca.correspondence.result import Correspondence
from pyca.correspondence.tables import chosen
from pyca.plots import canvas
from pyca.plots.labels import place_labels, shortened

Side: TypeAlias = Literal["rows", "columns"]
Scaling: TypeAlias = Literal[
    "symmetric", "rows", "columns", "row_contribution", "column_contribution"
]

MOST_LABELS = 40
MOST_GROUPS = 12
CROWD = 3000
"""More points than this are drawn as a density."""
_GREY = "#707070"


class _Layer(NamedTuple):
    """Points that share a legend entry."""

    name: str
    colour: str
    marker: str
    points: Projection
    places: Floats
    members: Any
    named: Any  # for all of `points`, whether to label each


def draw_map(
    fit: Correspondence,
    ax: Axes | None = None,
    *,
    axes: Sequence[int] | None = None,
    scaling: Scaling = "symmetric",
    show: Literal["rows", "columns", "both"] | None = None,
    top: int | None = None,
    underlay: Callable[[Axes], object] | None = None,
) -> Axes:
    """The points on two principal axes, drawn to the same scale. Points of a kind that lie close
    together have similar profiles. Hollow points are supplementary or passive.

    Parameters
    ----------
    axes : pair of int
        The axes to show; by default 1 and 2, or a line if there is only one.
    scaling
        "symmetric": both clouds in principal coordinates. "rows" or "columns": that cloud in
        principal and the other in standard coordinates. "row_contribution" and
        "column_contribution": the same, with standard coordinates times the root of the mass.
    show
        The clouds to draw: by default both of a table, and the categories of an MCA.
    top : int
        Label only this many points of each cloud, those that contribute most to the two axes.
    underlay : callable
        Draws on the axes first, so that the limits include it.
    """
    multiple = isinstance(fit, MultipleCorrespondence)
    show = one_of("show", show or ("columns" if multiple else "both"), ("rows", "columns", "both"))
    one_of("scaling", scaling, get_args(Scaling))
    plane = _plane(fit, axes)
    sides: list[Side] = [side for side in get_args(Side) if show in (side, "both")]
    layers = []
    for side in sides:
        crowded = multiple and side == "rows" and (show == "both" or len(fit.rows) > MOST_LABELS)
        layers += _layers(fit, side, plane, scaling, 0 if crowded and top is None else top)
    return _draw(fit, ax, plane, layers, underlay)


def draw_respondents(
    fit: MultipleCorrespondence,
    ax: Axes | None = None,
    *,
    axes: Sequence[int] | None = None,
    by: str | None = None,
    top: int | None = None,
) -> Axes:
    """The respondents on two principal axes. Those who lie close together gave similar answers.

    Parameters
    ----------
    by : str
        An active or supplementary variable whose categories colour the respondents.
    """
    if by is None:
        return draw_map(fit, ax, axes=axes, show="rows", top=top)
    answers, plane = fit._kept_answers("This plot"), _plane(fit, axes)
    position = chosen([by], fit.eta2.index, "by").argmax()
    codes, labels = answers.codes[position], fit.categories.index
    if len(groups := np.unique(codes)) > MOST_GROUPS:
        raise InputError(f"{by!r} has {len(groups)} categories; colours can show {MOST_GROUPS}.")
    everyone, *extra = _layers(fit, "rows", plane, "symmetric", top or 0)
    layers = [
        everyone._replace(
            name=labels[code],
            colour=canvas.colour(at),
            marker=canvas.marker(at),
            members=codes == code,
        )
        for at, code in enumerate(groups)
    ]
    return _draw(fit, ax, plane, layers + extra, None)


def draw_variables(
    fit: MultipleCorrespondence, ax: Axes | None = None, *, axes: Sequence[int] | None = None
) -> Axes:
    """How strongly each variable goes with two axes: the share of the respondents' variance that
    its categories account for, or the squared correlation of a numeric variable.
    """
    plane, active = _plane(fit, axes), fit._burt.variables
    kinds = {
        "Active": fit.eta2.iloc[:active],
        "Supplementary": fit.eta2.iloc[active:],
        "Numeric": fit.correlations.dropna() ** 2,
    }
    ax, colours = canvas.axes(ax, (6.2, 5.4)), []
    for at, (name, table) in enumerate(kinds.items()):
        if len(table):
            places = _on_plane(table.to_numpy(), plane)
            ax.scatter(
                places[:, 0],
                places[:, 1],
                s=30,
                c=canvas.colour(at),
                marker=canvas.marker(at),
                label=name,
            )
            colours += [canvas.colour(at)] * len(table)
    _label_variables(ax, pd.concat(kinds.values()), plane, colours)
    _frame(ax, fit, plane, "Squared correlation ratio with axis")
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03) if len(plane) == 2 else (-0.3, 0.3), aspect=1)
    if len(set(colours)) > 1:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def draw_correlations(
    fit: MultipleCorrespondence, ax: Axes | None = None, *, axes: Sequence[int] | None = None
) -> Axes:
    """The correlations of the supplementary numeric variables with two axes. An arrow that
    reaches the circle lies wholly in this plane.
    """
    plane, table = _plane(fit, axes), fit.correlations.dropna()
    if not len(table):
        raise InputError("The fit has no numeric variables; name some in supplementary_numeric.")
    ax = canvas.axes(ax, (5.4, 5.4))
    ax.add_patch(Circle((0, 0), 1, fill=False, color=canvas.GUIDE_GREY))
    _arrows(ax, _on_plane(table.to_numpy(), plane), canvas.colour(0), 1.2)
    x, y = _on_plane(table.to_numpy(), plane).T
    ax.scatter(x, y, s=14, c=canvas.colour(0))
    _label_variables(ax, table, plane, [canvas.colour(0)] * len(table))
    ax.set_yticks(np.linspace(-1, 1, 5))
    _frame(ax, fit, plane, "Correlation with axis")
    ax.set(xlim=(-1.1, 1.1), ylim=(-1.1, 1.1), aspect=1, xticks=np.linspace(-1, 1, 5))
    return ax


def point_colours(fit: Correspondence, side: Side) -> list[str]:
    """The colour of each active row or column on the map."""
    colours = np.empty(len(getattr(fit, side)), object)
    for _, colour, _, members in _groups(fit, side):
        colours[members] = colour
    return list(colours)


def side_name(fit: Correspondence, side: Side) -> str:
    """What the rows or the columns are called."""
    if isinstance(fit, MultipleCorrespondence):
        return "Respondents" if side == "rows" else "Categories"
    name = getattr(fit, side)._labels.name
    return side.capitalize() if name is None else shortened(name)


def cloud_of(fit: Correspondence, side: Side) -> Points:
    """The active rows or columns, which a plot needs."""
    if side == "rows" and isinstance(fit, MultipleCorrespondence):
        fit._kept_answers("This plot")
    return fit.rows if one_of("show", side, get_args(Side)) == "rows" else fit.columns


def _plane(fit: Correspondence, axes: Sequence[int] | None) -> list[int]:
    if axes is None:
        axes = (1, 2) if len(fit.singular_values) > 1 else (1,)
    if np.ndim(axes) != 1 or len(axes) not in (1, 2) or len(set(axes)) < len(axes):
        raise InputError(f"axes must be two different axes, such as (1, 3); got {axes}.")
    return [fit._position(axis) for axis in axes]


def _on_plane(coordinates: Floats, plane: list[int]) -> Floats:
    return np.pad(coordinates[:, plane], [(0, 0), (0, 2 - len(plane))])


def _groups(fit: Correspondence, side: Side) -> list[tuple[str, str, str, Any]]:
    """The name, colour, marker and members of each group of active points."""
    name, everyone = side_name(fit, side), np.ones(len(getattr(fit, side)), bool)
    if not isinstance(fit, MultipleCorrespondence):
        at = int(side == "columns")
        return [(name, canvas.colour(at), canvas.marker(at), everyone)]
    if side == "rows":
        return [(name, _GREY, "o", everyone)]
    if fit._burt.variables > MOST_GROUPS:
        return [(name, canvas.colour(0), "^", everyone)]
    owner = fit._burt.owner[fit._burt.active]
    return [
        (shortened(variable), canvas.colour(at), canvas.marker(at), owner == at)
        for at, variable in enumerate(fit._roles.active)
    ]


def _layers(
    fit: Correspondence, side: Side, plane: list[int], scaling: Scaling, top: int | None
) -> list[_Layer]:
    points, extra = cloud_of(fit, side), getattr(fit, f"supplementary_{side}")
    principal = scaling == "symmetric" or scaling.startswith(side[:-1])
    places = _on_plane(points._principal if principal else points._standard, plane)
    shrunk = not principal and scaling.endswith("contribution")
    places = places * np.sqrt(points._mass)[:, None] if shrunk else places
    count = MOST_LABELS if top is None else whole_number("top", top, 0)
    inertia = points._mass * (points._principal[:, plane] ** 2).sum(axis=1)
    layers = [
        _Layer(name, colour, marker, points, places, members, _largest(inertia, count))
        for name, colour, marker, members in _groups(fit, side)
    ]
    if extra and not shrunk:  # a supplementary point has no mass, and so no contribution
        places = _on_plane(extra._principal if principal else extra._standard, plane)
        named = _largest((places**2).sum(axis=1), count or MOST_LABELS)
        name, everyone = f"Supplementary {side}", np.ones(len(extra), bool)
        if isinstance(fit, MultipleCorrespondence) and side == "columns":
            passive = (
                owners(fit._tally.variables)[fit.categories["role"] != "active"]
                < fit._burt.variables
            )
            kinds = [("Passive", _GREY, "D", passive), ("Supplementary", "black", "s", ~passive)]
        else:
            kinds = [(name, layers[0].colour, layers[0].marker, everyone)]
        layers += [_Layer(*kind[:3], extra, places, kind[3], named) for kind in kinds]
    if shrunk or not principal:
        suffix = " (contribution)" if shrunk else " (standard)"
        layers = [layer._replace(name=layer.name + suffix) for layer in layers]
    return [layer for layer in layers if layer.members.any()]


def _largest(values: Floats, count: int) -> Any:
    marked = np.zeros(len(values), bool)
    marked[np.argsort(-values, kind="stable")[:count] if count else []] = True
    return marked


def _draw(
    fit: Correspondence,
    ax: Axes | None,
    plane: list[int],
    layers: list[_Layer],
    underlay: Callable[[Axes], object] | None,
) -> Axes:
    width, height = np.ptp(np.vstack([[0, 0], *(layer.places for layer in layers)]), axis=0)
    inches = np.clip(1.6 + 5.4 * height / width, 4, 7) if len(plane) == 2 else 3
    ax = canvas.axes(ax, (7.5, float(inches)))
    if underlay is not None:
        underlay(ax)
    handles = [_scatter(ax, layer, plane) for layer in layers]
    labelled = [
        (layer.places[at], layer.points._labels[at], layer.colour)
        for layer in layers
        for at in np.flatnonzero(layer.members & layer.named)
    ]
    labelled.sort(key=lambda label: -np.hypot(*label[0]))
    others = np.vstack([layer.places[layer.members & ~layer.named][:300] for layer in layers])
    if labelled:
        place_labels(ax, *zip(*labelled, strict=True), others=others)
    _frame(ax, fit, plane)
    ax.margins(0.1)
    ax.set_aspect(1, adjustable="datalim")
    if len(layers) > 1:
        names = [layer.name for layer in layers]
        ax.legend(
            handles, names, loc="upper left", bbox_to_anchor=(1, 1), fontsize=9, handletextpad=0.2
        )
    return ax


def _scatter(ax: Axes, layer: _Layer, plane: list[int]) -> Line2D:
    """Draw a layer, with the points that have no label fainter, and return its legend key."""
    fill = layer.colour if isinstance(layer.points, Points) else "white"
    style: dict[str, Any] = {"marker": layer.marker, "edgecolors": layer.colour}
    quiet, named = (layer.places[layer.members & marks] for marks in (~layer.named, layer.named))
    if len(quiet) > CROWD and len(plane) == 2:
        shades = LinearSegmentedColormap.from_list(
            "", [to_rgba(layer.colour, a) for a in (0.06, 0.55)]
        )
        width, height = np.maximum(np.ptp(layer.places, axis=0), 1e-9)
        side, (left, bottom) = max(width, height), layer.places.min(axis=0)
        limits = ax.dataLim.frozen()
        ax.hexbin(
            *quiet.T,
            gridsize=70,
            extent=(left, left + side, bottom, bottom + side),
            cmap=shades,
            norm=PowerNorm(0.6),
            mincnt=1,
            linewidths=0,
            zorder=0.5,
        )
        ax.dataLim.set(limits)
        ax.update_datalim(quiet)
    elif len(quiet):
        alpha = float(np.clip(8 / np.sqrt(len(quiet)), 0.2, 0.55))
        ax.scatter(
            quiet[:, 0],
            quiet[:, 1],
            s=12,
            c=fill,
            alpha=alpha,
            linewidths=0.8 * (fill == "white"),
            **style,
        )
    ax.scatter(named[:, 0], named[:, 1], s=28, c=fill, linewidths=1, zorder=3, **style)
    if layer.name.endswith("(contribution)"):
        _arrows(ax, named, layer.colour, 0.6)
    shown = np.flatnonzero(layer.members & (layer.named | (len(quiet) <= CROWD)))
    canvas.describe_points(ax, layer.places[shown], _details(layer.points, shown, plane))
    return Line2D([], [], ls="", marker=layer.marker, color=layer.colour, markerfacecolor=fill)


def _details(points: Projection, shown: Any, plane: list[int]) -> list[str]:
    tables = {"coordinate": points.principal, "cos2": points.cos2}
    if isinstance(points, Points):
        tables["contribution"] = points.contributions
    columns = [
        [
            f"{name}: " + ", ".join(f"{value:.3f}" for value in row)
            for row in table.iloc[shown, plane].to_numpy()
        ]
        for name, table in tables.items()
    ]
    return [
        "\n".join(map(str, lines)) for lines in zip(points._labels[shown], *columns, strict=True)
    ]


def _arrows(ax: Axes, tips: Floats, colour: str, width: float) -> None:
    for x, y in tips:
        ax.plot([0, x], [0, y], color=colour, linewidth=width, alpha=0.7, zorder=1)


def _label_variables(ax: Axes, table: pd.DataFrame, plane: list[int], colours: list[str]) -> None:
    places = _on_plane(table.to_numpy(), plane)
    order = np.argsort(-np.hypot(*places.T))[: 2 * MOST_LABELS]
    place_labels(ax, places[order], list(table.index[order]), [colours[at] for at in order])
    details = [
        f"{name}\n{x:.3f}, {y:.3f}" for name, (x, y) in zip(table.index, places, strict=True)
    ]
    canvas.describe_points(ax, places, details)


def _frame(ax: Axes, fit: Correspondence, plane: list[int], prefix: str = "Axis") -> None:
    """Lines through the origin, and axis titles that give the inertia."""
    for line in ax.axhline, ax.axvline:
        line(0, color=canvas.GUIDE_GREY, linewidth=0.6, zorder=0.6)
    kind = "adjusted inertia" if getattr(fit, "method", "") == "adjusted" else "inertia"
    for position, set_title in zip(
        plane, (ax.xaxis.set_label_text, ax.yaxis.set_label_text), strict=False
    ):
        value, percent = fit.eigenvalues.iloc[position], fit.percent.iloc[position]
        share = f" ({kind} {value:#.3g}, {percent:.1f}%)" if prefix == "Axis" else ""
        set_title(f"{prefix} {position + 1}{share}")
    if len(plane) == 1:
        ax.set_yticks([])
        ax.spines["left"].set_visible(False)
