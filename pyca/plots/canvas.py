"""What every plot shares: style, colours, axes and the details shown on hover."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.text import Text

from pyca.core.arrays import Floats

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*", "<")
GUIDE_GREY = "#B0B0B0"

_CJK_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Source Han Sans",
    "Hiragino Sans",
    "PingFang SC",
    "Yu Gothic",
    "Microsoft YaHei",
    "Malgun Gothic",
    "IPAexGothic",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
)

hover_details: WeakKeyDictionary[Axes, list[tuple[Floats, Sequence[str]]]] = WeakKeyDictionary()
"""For each axes, points in data coordinates with the text that a report shows on hover."""


def house_style() -> AbstractContextManager[None]:
    """The settings under which plots are drawn. Labels stay text: `$` starts no formula."""
    settings: dict[Any, Any] = {
        "text.parse_math": False,
        "text.usetex": False,
        "font.family": [*mpl.rcParams["font.family"], *_installed_cjk_fonts()],
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
    }
    return mpl.rc_context(settings)


def keep_as_text(ax: Axes) -> None:
    """Extend the style to the titles and ticks that a user's own axes were made with."""
    for text in ax.findobj(Text):
        text.set_parse_math(False)


def colour(position: int) -> str:
    """The colour of the group at `position`; pair it with `marker` so many groups stay apart."""
    return COLOURS[position % len(COLOURS)]


def marker(position: int) -> str:
    """The marker of the group at `position`."""
    return MARKERS[position % len(MARKERS)]


def axes(ax: Axes | None, size: tuple[float, float] = (7, 5)) -> Axes:
    """The user's axes, or those of a new figure of `size` inches."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained").add_subplot()


def panels(
    ax: Axes | None, count: int, columns: int = 3, size: tuple[float, float] = (3.2, 2.6)
) -> list[Axes]:
    """A grid of `count` axes in the place of `ax`, or on a new figure with `size` inches each."""
    columns = min(columns, count)
    rows = -(-count // columns)
    if count == 1:
        return [axes(ax)]
    whole = axes(ax, (size[0] * columns, size[1] * rows))
    figure, place = whole.figure, whole.get_subplotspec()
    grid = place.subgridspec(rows, columns) if place else figure.add_gridspec(rows, columns)
    whole.remove()
    return [figure.add_subplot(grid[divmod(position, columns)]) for position in range(count)]


def label_grid(grid: Sequence[Axes], columns: int, titles: Sequence[str], x: str, y: str) -> None:
    """Title panels that share their scales, and label those along the left and the bottom.

    Laying out text is most of the time that a large grid takes.
    """
    for place, (panel, title) in enumerate(zip(grid, titles, strict=True)):
        left, bottom = place % columns == 0, place >= len(grid) - columns
        panel.set_title(title, fontsize="medium", y=1)
        panel.set(xlabel=x if bottom else "", ylabel=y if left else "")
        panel.tick_params(labelleft=left, labelbottom=bottom)
        for axis, labelled in (panel.xaxis, bottom), (panel.yaxis, left):
            if not labelled:
                axis.set_in_layout(False)
                axis.set_label_coords(0, 0)


def describe_points(ax: Axes, points: Any, details: Sequence[str]) -> None:
    """Give each (x, y) point the text that a report shows on hover."""
    hover_details.setdefault(ax, []).append((np.asarray(points, dtype=float), details))


@cache
def _installed_cjk_fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in _CJK_FONTS if name in installed]
