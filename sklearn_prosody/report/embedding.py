"""A figure for a page, drawn for wide and for narrow screens, and its files for a paper."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..plotting.layout import MM_PER_INCH, Draw, Size, drawn
from ..plotting.lettering import render
from ..plotting.style import FigureStyle

KINDS = ("pdf", "svg")
# At this width, 9-point type is 12 pixels high on a screen of 375.
NARROW_MM = 90
PIXELS_PER_INCH = 112  # on a wide screen, where 9 points are then 14 pixels
MAX_SVG_BYTES = 500_000


@dataclass(frozen=True)
class PageFigure:
    """For the macro ``picture`` in ``parts.html``."""

    wide: str  # a data URI
    narrow: str
    width: int  # in pixels
    figure: Any  # as in the files


def figure_files(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"figures/{name}.{kind}" for name in names for kind in KINDS)


def publish_figure(
    name: str, draw: Draw, size: Size, folder: Path, style: FigureStyle | None = None
) -> PageFigure:
    """Write the files of ``figure_files([name])``, and return the figure for a page.

    ``draw`` is called for each width, on new axes. ``size`` is in inches, for a wide screen.
    """
    style = style or FigureStyle()
    (folder / "figures").mkdir(exist_ok=True)
    figure = drawn(draw, size, style)
    files = {kind: _rendered(figure, kind, style) for kind in reversed(KINDS)}
    for kind, content in files.items():
        (folder / "figures" / f"{name}.{kind}").write_bytes(content)
    on_screen = replace(style, width_mm=None, font_size=FigureStyle.font_size)
    if on_screen == style:
        wide = _data_uri(figure, style, files["svg"])
    else:
        wide = _data_uri(drawn(draw, size, on_screen), on_screen)
    narrow = wide
    if size[0] * MM_PER_INCH > 1.05 * NARROW_MM:
        on_phone = replace(on_screen, width_mm=NARROW_MM)
        narrow = _data_uri(drawn(draw, size, on_phone), on_phone)
    return PageFigure(wide, narrow, round(size[0] * PIXELS_PER_INCH), figure)


def _rendered(figure: Any, kind: str, style: FigureStyle, dpi: float = 300) -> bytes:
    with style:  # ticks are made as late as this
        return render(figure, kind, dpi)


def _data_uri(figure: Any, style: FigureStyle, svg: bytes | None = None) -> str:
    """An SVG is sharp and has the browser's fonts, but grows with what is drawn."""
    kind, content = "svg+xml", svg or _rendered(figure, "svg", style, 200)
    if len(content) > MAX_SVG_BYTES:
        kind, content = "png", _rendered(figure, "png", style, 150)
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
