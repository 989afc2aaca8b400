"""Plots of item response models."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from pyca.core.errors import InputError
from pyca.plots.canvas import COLOURS, GUIDE_GREY, axes, colour, describe_points, label_grid, panels
from pyca.plots.correlation import coloured
from pyca.plots.latent import chosen

if TYPE_CHECKING:
    from pyca.testtheory.irt import IRT
    from pyca.testtheory.trait import TraitModel

_DASHES = ("-", "--", ":", "-.")
_MOST_IN_A_KEY = 32


def item_curves(
    fit: "TraitModel", ax: Axes | None, *, items: Sequence[str] | None = None, overlay: bool = False
) -> Axes:
    """Item response functions: the chance of a right answer, or of each category, by ability."""
    curves = fit.item_response()
    graded = "threshold1" in fit.params
    if graded and overlay:
        raise InputError("Graded items have several curves each, so they cannot be overlaid.")
    measure = "Chance" if graded else "Chance correct"
    return _by_item(fit, ax, curves, items, overlay, measure, 1)


def item_information(
    fit: "TraitModel", ax: Axes | None, *, items: Sequence[str] | None = None, overlay: bool = False
) -> Axes:
    """Item information functions: the abilities at which each item measures best."""
    return _by_item(fit, ax, fit.item_information(), items, overlay, "Information", None)


def test_information(fit: "TraitModel", ax: Axes | None) -> Axes:
    """The test information function, and the standard error of ability that it implies."""
    information = fit.test_information()
    left = _curve(axes(ax), information, "Test information", "Information (solid)")
    right, errors = left.twinx(), information.clip(1e-12) ** -0.5
    right.plot(errors, "--", color=colour(1))
    right.set_ylim(0, min(1.05 * errors.max(), 4 * errors.min()))
    right.set_ylabel("Standard error (dashed)", color=colour(1))
    right.spines["right"].set_visible(True)
    left.yaxis.label.set_color(colour(0))
    return left


def test_response(fit: "TraitModel", ax: Axes | None) -> Axes:
    """The test response function: the expected total score at each ability."""
    return _curve(axes(ax), fit.test_response(), "Test response function", "Expected score")


def abilities(fit: "TraitModel", ax: Axes | None) -> Axes:
    """The students' abilities, with a tick beneath for each item's location or threshold."""
    ax = axes(ax)
    ax.hist(fit.ability["EAP"], 48, range=(-6, 6), color=colour(0), ec="white", label="Students")
    places = fit.params.filter(regex="location|threshold").stack().dropna()
    places = places[places.abs() < 6]
    level = np.full(len(places), -0.04 * ax.get_ylim()[1])
    ax.plot(places.to_numpy(), level, "|", color=colour(1), ms=12, mew=1.2, label="Items")
    details = [f"{item}, {name}: {value:.2f}" for (item, name), value in places.items()]
    describe_points(ax, np.c_[places, level], details)
    reach = 0.3 + np.abs([3, *places, *fit.ability["EAP"]]).max()
    ax.set(title="Abilities and items", xlabel="Ability (EAP)", ylabel="Students")
    ax.set(xlim=(-reach, reach), ylim=(-0.08 * ax.get_ylim()[1], None))
    ax.legend()
    return ax


def residual_correlations(fit: "IRT", ax: Axes | None) -> Axes:
    """Yen's Q3: what pairs of items share besides ability. It should be near zero."""
    return coloured(fit.q3, ax, "Q3", None)


def _curve(ax: Axes, values: pd.Series, title: str, measure: str) -> Axes:
    ax.plot(values, color=colour(0))
    ax.set(title=title, xlabel="Ability", ylabel=measure, xlim=(-4, 4), ylim=(0, None))
    marks = values.iloc[::10]
    details = [f"Ability {at:g}: {value:.2f}" for at, value in marks.items()]
    describe_points(ax, np.c_[marks.index, marks], details)
    return ax


def _by_item(
    fit: "TraitModel",
    ax: Axes | None,
    curves: pd.DataFrame,
    items: Sequence[str] | None,
    overlay: bool,
    measure: str,
    top: float | None,
) -> Axes:
    shown = chosen(fit.params.index, items, "items")
    top = top or float(curves[shown].to_numpy().max())
    scales = {"xlim": (-4, 4), "ylim": (-0.02 * top, 1.04 * top), "xticks": range(-4, 5, 2)}
    if overlay:
        ax = axes(ax)
        for place, item in enumerate(shown):
            dashes = _DASHES[place // len(COLOURS) % len(_DASHES)]
            ax.plot(curves[item], dashes, color=colour(place))
        if len(shown) <= _MOST_IN_A_KEY:
            key: dict[str, Any] = {"bbox_to_anchor": (1, 1), "ncols": 1 + len(shown) // 21}
            ax.legend(ax.lines[-len(shown) :], map(str, shown), loc="upper left", fontsize=8, **key)
        ax.set(xlabel="Ability", ylabel=measure, **scales)
        return ax
    columns = min(len(shown), 3 if len(shown) < 10 else 5)
    drawn = panels(ax, len(shown), columns, (2.9, 2.4) if len(shown) < 10 else (2.3, 2.0))
    for panel, item in zip(drawn, shown, strict=True):
        panel.axvline(0, color=GUIDE_GREY, linewidth=0.6)
        _draw_item(panel, curves[item])
        panel.set(**scales)
    label_grid(drawn, columns, [f"{item!s:.26}" for item in shown], "Ability", measure)
    return drawn[0]


def _draw_item(panel: Axes, curves: pd.Series | pd.DataFrame) -> None:
    """One curve, or one for each category, named at its peak."""
    if isinstance(curves, pd.Series):
        panel.plot(curves, color=colour(0))
        return
    shades = colormaps["viridis"](np.linspace(0.8, 0.05, curves.shape[1]))
    for (label, curve), shade in zip(curves.items(), shades, strict=True):
        panel.plot(curve, color=shade)
        peak = curve.loc[-3.3:3.3].idxmax()
        side = "left" if peak <= -3.3 else "right" if peak >= 3.3 else "center"
        backing = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": shade, "lw": 0.6}
        panel.text(peak, curve[peak], f"{label!s:.12}", ha=side, va="center", size=8, bbox=backing)
