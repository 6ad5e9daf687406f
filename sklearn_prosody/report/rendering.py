"""From a template that extends ``base.html`` to a page that works offline, with its figures."""

import base64
import os
import platform
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from .. import __version__
from .._utils.notices import Notice, sentences
from .._utils.types import Floats
from ..editing.source import PreparedSegments
from ..io.files import write_text
from ..plotting.layout import MM_PER_INCH, Draw, Size, drawn, mark_landmarks
from ..plotting.lettering import render
from ..plotting.style import FigureStyle, shortened, warn_of_unused_names
from .examples import Examples
from .prose import choice_sentences, left_out, references

MAX_TEXT, MAX_NOTICES = 400, 50
LIBRARIES = ("scikit-learn", "numpy", "scipy", "numba", "torch")
KINDS = ("pdf", "svg")
# At this width, 9-point type is 12 pixels high on a screen of 375.
NARROW_MM = 90
PIXELS_PER_INCH = 112  # on a wide screen, where 9 points are then 14 pixels
MAX_SVG_BYTES = 500_000
# More take minutes to lay out, and no page holds them. A figure that lacks any says so.
MAX_PANELS = 120


@dataclass(frozen=True)
class PageFigure:
    """For the macro ``picture`` in ``parts.html``."""

    wide: str  # a data URI
    narrow: str
    width: int  # in pixels
    figure: Any  # as in the files


def write_page(template: str, path: Path, **values: Any) -> None:
    """All values are escaped. The filter ``short`` bounds a user's text, and so the page's size."""
    pages = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["short"] = lambda text, limit=MAX_TEXT: shortened(text, limit)
    pages.filters["breakable"] = _breakable
    write_text(path, pages.get_template(template).render(**values))


@dataclass(frozen=True)
class Report:
    """What the user asked of a run's ``report.html``, and what the run has told them."""

    folder: Path
    loaded: PreparedSegments
    style: FigureStyle
    has_sound: bool
    notices: Sequence[Notice]

    def examples(self, tokens: pd.DataFrame, contours: Floats) -> Examples:
        return Examples(tokens, contours, self.loaded.source.settings.channel, self.has_sound)

    def write(self, template: str, examples: Examples, **values: Any) -> None:
        """With the ``facts`` of any run: what it left out, its notices, and the versions."""
        versions = {"sklearn-prosody": __version__, "Python": platform.python_version()}
        told = _without_folders(self.notices, self.loaded.source.path)
        facts = {
            "left_out": left_out(examples.tokens["status"]),
            "notices": told[:MAX_NOTICES],
            "n_more_notices": len(told[MAX_NOTICES:]),
            "choices": choice_sentences(self.loaded),
            "has_voices": any(item["sound"] for item in examples.shown),
            "references": references,
            "versions": versions | {name: version(name) for name in LIBRARIES},
        }
        title = self.loaded.source.title()
        write_page(template, self.folder / "report.html", facts=facts, title=title, **values)
        warn_of_unused_names(self.style)

    def figure(self, name: str, draw: Draw, size: Size, step: Any = None) -> PageFigure:
        """Write the files of ``figure_files([name])``, and return the figure for the page.

        ``draw`` is called for each width, on new axes. ``size`` is in inches, for a wide screen.
        If each panel shows the contours of a ``step``, it gets that step's landmarks.
        """

        def marked(ax: Any) -> None:
            draw(ax)
            mark_landmarks(ax.figure.axes, step)

        (folder := self.folder / "figures").mkdir(exist_ok=True)
        figure = drawn(marked, size, style := self.style)
        files = {kind: _rendered(figure, kind, style) for kind in reversed(KINDS)}
        for kind, content in files.items():
            (folder / f"{name}.{kind}").write_bytes(content)
        on_screen = replace(style, width_mm=None, font_size=FigureStyle.font_size)
        if on_screen == style:
            narrow = wide = _data_uri(figure, style, files["svg"])
        else:
            narrow = wide = _data_uri(drawn(marked, size, on_screen), on_screen)
        if size[0] * MM_PER_INCH > 1.05 * NARROW_MM:
            on_phone = replace(on_screen, width_mm=NARROW_MM)
            narrow = _data_uri(drawn(marked, size, on_phone), on_phone)
        return PageFigure(wide, narrow, round(size[0] * PIXELS_PER_INCH), figure)


def _without_folders(notices: Sequence[Notice], source: Path) -> list[str]:
    """A report is passed on to others, so it names a file by its last folder alone."""
    folders = {Path(notice.audio).parent.parent for notice in notices} | {source.resolve().parent}
    starts = [rf"(?<![\w/\\]){re.escape(f'{each}{os.sep}')}" for each in folders if each.name]
    pattern = re.compile("|".join(sorted(starts, key=len, reverse=True)))
    return [pattern.sub("", sentence) for sentence in sentences(notices)]


def _breakable(name: str) -> Markup:
    """A line may break after a path's separators, and so seldom has to in a word."""
    return Markup("<wbr>").join(re.split(r"(?<=[/_])(?=\w)", name))


def figure_files(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"figures/{name}.{kind}" for name in names for kind in KINDS)


def _rendered(figure: Any, kind: str, style: FigureStyle, dpi: float = 300) -> bytes:
    with style:  # ticks are made as late as this
        return render(figure, kind, dpi)


def _data_uri(figure: Any, style: FigureStyle, svg: bytes | None = None) -> str:
    """An SVG is sharp and has the browser's fonts, but grows with what is drawn."""
    kind, content = "svg+xml", svg or _rendered(figure, "svg", style, 200)
    if len(content) > MAX_SVG_BYTES:
        kind, content = "png", _rendered(figure, "png", style, 150)
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
