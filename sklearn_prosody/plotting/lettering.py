"""Users' text in a figure: in any script, never a formula, and still text in the file."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.font_manager import FontProperties, findfont, findSystemFonts, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from .._utils.notices import listing, notify
from ..io.files import replacing, suffix_of

FORMATS = ("pdf", "svg", "eps", "png", "tif", "tiff", "jpg", "jpeg")
# Journals refuse matplotlib's default fonts, of Type 3. The salt makes an SVG the same each time.
REAL_TEXT: Any = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": ""}
REAL_TEXT |= {"savefig.bbox": None}  # "tight" would change the width
UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def save_figure(figure: Any, path: str | PathLike[str], *, dpi: float = 600) -> Path:
    """Write a figure at its exact size, with text that can be searched and edited.

    Parameters
    ----------
    figure : matplotlib Figure or Axes
        What a plot returned, or its figure.
    path : path
        Its suffix gives the format: ``.pdf``, ``.svg``, ``.eps``, ``.png``, ``.tif`` or ``.jpg``.
        The first three hold real text, and a PDF embeds its fonts as TrueType.
    dpi : float, default=600
        Dots per inch, for images and for a spectrogram inside a PDF or an SVG.

    Returns
    -------
    Path
        The file that was written.

    See Also
    --------
    FigureStyle : Set the width, the font and the names.

    Examples
    --------
    >>> import sklearn_prosody as sp, tempfile
    >>> model = sp.TemplateClusterer(2).fit([[0, 1, 2], [0, 1, 3], [2, 1, 0], [3, 1, 0]])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = save_figure(sp.plotting.plot_templates(model), f"{folder}/templates.svg")
    ...     "Normalised time</text>" in path.read_text("utf-8")
    True
    """
    content = render(figure.figure.figure, format_of(path), dpi)
    with replacing(Path(path)) as partial:
        partial.write_bytes(content)
    return Path(path)


def format_of(path: str | PathLike[str]) -> str:
    if (kind := suffix_of(str(path)).lstrip(".")) not in FORMATS:
        raise ValueError(f"A figure's name must end in one of .{', .'.join(FORMATS)}; got {path}.")
    return kind


def render(figure: Any, kind: str, dpi: float) -> bytes:
    file = io.BytesIO()
    with rc_context(REAL_TEXT), glyph_warnings_off():
        options = {"metadata": UNDATED[kind]} if kind in UNDATED else {}
        figure.savefig(file, format=kind, dpi=dpi, **options)
    if kind != "svg":  # whatever shows an SVG brings its own fonts
        shown = (text for text in figure.findobj(Text) if text.get_visible())
        if lacking := sorted({letter for text in shown for letter in _lacking(text)}):
            notify(
                f"No installed font has {listing(lacking)}, so figures show boxes in their place. "
                "Install one that does, such as a Noto font, or use the SVG."
            )
    return file.getvalue()


@contextmanager
def glyph_warnings_off() -> Iterator[None]:
    """Matplotlib warns of each missing letter, each time that it measures it."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|Matplotlib currently does not")
        yield


def literal(text: Text) -> Text:
    """Let a dollar sign start no formula, and take letters that the font lacks from others."""
    text.set_parse_math(False)
    for letter in _lacking(text):
        if letter in _lacking(text) and (family := _family_with(letter)):
            # The generic name is for a program that shows an SVG without these fonts.
            named = [name for name in text.get_fontfamily() if name != "sans-serif"]
            text.set_fontfamily([*(named or ["DejaVu Sans"]), family, "sans-serif"])
    return text


def _lacking(text: Text) -> list[str]:
    if (content := text.get_text()).isascii():
        return []
    fonts = [_letters_of(family) for family in text.get_fontfamily()]
    letters = (letter for letter in dict.fromkeys(content) if letter.isprintable())
    return [letter for letter in letters if not any(ord(letter) in font for font in fonts)]


@cache
def _letters_of(family: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(findfont(FontProperties(family=[family]))).get_charmap())
    except (OSError, RuntimeError):  # removed since matplotlib listed it, or broken
        return frozenset()


@cache
def _family_with(letter: str) -> str | None:
    return next((family for family in _families() if ord(letter) in _letters_of(family)), None)


@cache
def _families() -> list[str]:
    """The plain ones first. Matplotlib's own list lacks those installed since its first run."""
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, NotImplementedError):
            fontManager.addfont(path)
    names = {
        font.name for font in fontManager.ttflist if (font.style, font.weight) == ("normal", 400)
    }
    # Those of last resort have every letter, as a box.
    usable = [name for name in names if "lastresort" not in name.replace(" ", "").lower()]
    return sorted(usable, key=lambda name: ("Sans" not in name, "Mono" in name, name))
