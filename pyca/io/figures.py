"""Figures as files, and as SVG to place in a page."""

import io
import secrets
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure

from pyca.core.results import Result
from pyca.plots.canvas import house_style, hover_details

MOST_HOVER_POINTS = 3000
"""A set of more points than this has no details on hover."""
MOST_VECTOR_SHAPES = 5000
"""A set of more shapes than this is embedded as a picture, which keeps files small."""

_POINTS_PER_INCH = 72
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r"))  # XML has no place for them.


@contextmanager
def new_figure(result: Result, kind: str | None, options: Mapping[str, Any]) -> Iterator[Figure]:
    """Draw a plot on a figure that never opens a window and is closed afterwards."""
    before = set(pyplot.get_fignums())
    try:
        with pyplot.ioff():
            yield cast(Figure, result.plot(kind, **options).get_figure(root=True))
    finally:
        for number in set(pyplot.get_fignums()) - before:
            pyplot.close(number)


def figure_bytes(figure: Figure, kind: str) -> bytes:
    """A figure as the content of a "png", "svg" or "pdf" file. Text stays text."""
    for ax in figure.axes:
        for shapes in ax.collections:
            if (
                max(len(np.asarray(shapes.get_offsets())), len(shapes.get_paths()))
                > MOST_VECTOR_SHAPES
            ):
                shapes.set_rasterized(True)
        for line in ax.lines:
            if len(np.asarray(line.get_xdata())) > MOST_VECTOR_SHAPES:
                line.set_rasterized(True)
    settings: dict[Any, Any] = {"svg.fonttype": "none", "pdf.fonttype": 42}
    content = io.BytesIO()
    with house_style(), mpl.rc_context(settings), warnings.catch_warnings():
        if kind == "svg":  # The viewer's fonts draw the text.
            warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(content, format=kind, dpi=200)
    return content.getvalue().translate(None, _CONTROL_BYTES if kind == "svg" else b"")


def inline_svg(figure: Figure) -> str:
    """A figure as an ``<svg>`` element that scales with the page.

    Each described point gets an invisible ``circle.point`` whose ``<title>`` shows on hover.
    """
    root = ElementTree.fromstring(figure_bytes(figure, "svg"))
    prefix = f"f{secrets.token_hex(3)}-"  # Several figures share one page's ids.
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {
            name.rpartition("}")[2]: _prefixed(name, value, prefix)
            for name, value in element.attrib.items()
        }
    for metadata in root.findall("metadata"):
        root.remove(metadata)
    for style in root.iter("style"):
        style.text = (style.text or "").replace("*", "svg *")
    root.set("style", f"width:100%;height:auto;max-width:{figure.get_figwidth() * 100:.0f}px")
    del root.attrib["width"], root.attrib["height"]
    _add_hover_targets(root, figure)
    return ElementTree.tostring(root, encoding="unicode")


def _prefixed(name: str, value: str, prefix: str) -> str:
    if name == "id":
        return prefix + value
    if value.startswith("#") and name.endswith("href"):
        return f"#{prefix}{value[1:]}"
    return value.replace("url(#", f"url(#{prefix}")


def _add_hover_targets(root: ElementTree.Element, figure: Figure) -> None:
    scale, height = _POINTS_PER_INCH / figure.dpi, figure.get_figheight() * _POINTS_PER_INCH
    layer = ElementTree.SubElement(root, "g", fill="transparent")
    for ax in figure.axes:
        # Smaller sets go on top, so a crowd of respondents does not hide the categories.
        for points, details in sorted(hover_details.get(ax, []), key=lambda set_: -len(set_[0])):
            if not 0 < len(points) <= MOST_HOVER_POINTS:
                continue
            places: dict[tuple[str, str], list[str]] = {}
            for (x, y), detail in zip(ax.transData.transform(points), details, strict=True):
                if ax.bbox.padded(1).contains(x, y):
                    place = f"{x * scale:.1f}", f"{height - y * scale:.1f}"
                    places.setdefault(place, []).append(detail)
            for (x, y), shared in places.items():
                circle = ElementTree.SubElement(
                    layer, "circle", {"class": "point"}, cx=x, cy=y, r="6"
                )
                more = [f"and {len(shared) - 3:,} more at this point"] if len(shared) > 3 else []
                ElementTree.SubElement(circle, "title").text = "\n\n".join(shared[:3] + more)
