"""The look that all plots share, and names as they show them: the user's own, or shortened."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.font_manager import get_font_names
from matplotlib.lines import Line2D

from .._utils.checks import check_number
from .._utils.notices import listing, notify, plain_text
from .._utils.types import Floats

# The palette of Okabe and Ito (2008), which colour-blind readers can tell apart, and three more.
PALETTE = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9",
    "#332288", "#999933", "#882255", "#555555",
)  # fmt: skip
GREY, GRID = "#8c8c8c", "#e3e3e3"
# The eye tells few kinds of dash apart, so further lines also get markers.
DASHES = ("-", (0, (3.6, 1.4)), (0, (1, 1.2)), (0, (4.5, 1.3, 1, 1.3)))
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<")
WIDTHS_MM, FONT_SIZES = (40, 1000), (4, 40)

MAX_OWN_NAME = 200


class _Names(dict[str, str]):
    """New names by their old ones, with a note of all that were looked up."""

    def __init__(self, names: Mapping[str, str]) -> None:
        super().__init__(names)
        self.asked: dict[str, None] = {}


@dataclass(frozen=True)
class FigureStyle:
    """How the plots look that are drawn inside ``with FigureStyle(...):``.

    Parameters
    ----------
    width_mm : float, optional
        The width of each new figure, in millimetres. One column of a journal is about 85 mm, and
        two are about 170 mm. If None, each plot has its own width.
    colour : bool, default=True
        If False, all is black and grey. Lines differ in their dashes either way.
    font_size : float, default=9
        The size of the text at that width, in points.
    font : str, optional
        An installed font, such as ``"Arial"``. Letters that it lacks come from other fonts.
    names : dict, optional
        Your own names for templates, conditions, speakers, tiers and axes. Each key is a present
        name, as in ``{"q": "Question", "Normalised time": "Time (%)"}``.

    See Also
    --------
    save_figure : Write a figure with text that stays text.

    References
    ----------
    Okabe, M. and Ito, K. (2008). Color Universal Design: How to make figures and presentations
    that are friendly to colorblind people. The colours are theirs.

    Examples
    --------
    >>> import sklearn_prosody as sp
    >>> model = sp.TemplateClusterer(2).fit([[0, 1, 2], [0, 1, 3], [2, 1, 0], [3, 1, 0]])
    >>> with sp.plotting.FigureStyle(width_mm=85, colour=False):
    ...     ax = sp.plotting.plot_templates(model)
    >>> round(25.4 * ax.figure.get_figwidth())
    85
    """

    width_mm: float | None = None
    colour: bool = True
    font_size: float = 9
    font: str | None = None
    names: Mapping[Any, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.width_mm is not None:
            check_number("A figure's width", self.width_mm, *WIDTHS_MM, "millimetres")
        check_number("The font size", self.font_size, *FONT_SIZES, "points")
        if self.font is not None and self.font not in (fonts := sorted(get_font_names())):
            raise ValueError(f"No font is called {self.font!r}. There are {listing(fonts, 30)}.")
        if not isinstance(self.names, Mapping):
            raise ValueError(f"names must be a dict from old names to new; got {self.names!r}.")
        if not isinstance(self.names, _Names):  # copies of a style share it
            names = _Names({name_key(old): str(new) for old, new in self.names.items()})
            object.__setattr__(self, "names", names)

    def __enter__(self) -> "FigureStyle":
        settings: Any = {"font.size": self.font_size, "axes.titlesize": "medium"}
        if self.font is not None:
            settings["font.family"] = [self.font, "sans-serif"]
        undo = ExitStack()
        undo.enter_context(rc_context(settings))
        undo.callback(_ENTERED.reset, _ENTERED.set((self, undo)))
        return self

    def __exit__(self, *error: object) -> None:
        _ENTERED.get()[1].close()


_ENTERED: ContextVar[tuple[FigureStyle, ExitStack]] = ContextVar("figure_style")


def current_style() -> FigureStyle:
    return _ENTERED.get((FigureStyle(),))[0]


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)] if current_style().colour else "#000000"


def marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


def line_style(index: int) -> dict[str, Any]:
    """Options of ``ax.plot`` that tell 40 lines apart, with or without their colour."""
    turn, dash = divmod(int(index), len(DASHES))
    style: dict[str, Any] = {"color": colour(index), "linestyle": DASHES[dash]}
    if turn:
        # Each line's markers start at another place, so that they do not pile up.
        spacing = (0.04 + 0.05 * (index % 3), 0.2)
        style |= {"marker": marker(turn - 1), "markevery": spacing, "markersize": 4.5}
        style |= {"markerfacecolor": "white"}
    return style


def legend_line(index: int) -> Line2D:
    line = Line2D([], [], **line_style(index))
    line.set_markevery(None)
    return line


def band_style(index: int) -> dict[str, Any]:
    """Options of ``ax.fill_between`` for the band round that line."""
    return {"color": colour(index), "alpha": 0.16 if current_style().colour else 0.09, "lw": 0}


def normalised_time(contours: Any) -> Floats:
    return np.linspace(0, 1, np.shape(contours)[-1])


def name_key(name: Any) -> str:
    """How a name is looked up in ``names``. An axis may have its name on two lines."""
    return plain_text(name).replace("\n", " ")


def own_name(name: Any) -> str | None:
    """The user's own name for it, if there is one."""
    names: Any = current_style().names
    names.asked[text := name_key(name)] = None
    return shortened(names[text], MAX_OWN_NAME) if text in names else None


def renamed(name: Any, limit: int = 30) -> str:
    """The user's own name for it; or else its present name, shortened."""
    return all_renamed([name], limit)[0]


def all_renamed(names: Iterable[Any], limit: int = 30) -> list[str]:
    """The same for names that stand together, which stay different."""
    texts = [plain_text(name) for name in names]
    pairs = zip(map(own_name, texts), told_apart(texts, limit), strict=True)
    return [short if own is None else own for own, short in pairs]


def warn_of_unused_names(style: FigureStyle) -> None:
    names: Any = style.names
    if unused := [name for name in names if name not in names.asked]:
        notify(
            f"Nothing is called {listing(unused)}, so --rename left it. The names that were shown "
            f"are {listing(filter(None, names.asked), 30)}."
        )


def told_apart(names: Iterable[str], limit: int) -> list[str]:
    """Shorten each, but keep the place where it differs from any that it would then equal."""
    names, alike = list(names), defaultdict(list)
    for name in dict.fromkeys(names):
        alike[shortened(name, limit)].append(name)
    shown = {name: short for short, group in alike.items() for name in group}
    for short, group in alike.items():
        if len(group) > 1 and min(map(len, group)) > limit:
            columns = enumerate(zip_longest(*group))
            cut = max(
                1, next(place for place, letters in columns if len(set(letters)) > 1) - limit // 6
            )
            rests = told_apart((name[cut:] for name in group), limit)
            shown |= {
                name: f"{short[: limit // 2]}…{rest}"
                for name, rest in zip(group, rests, strict=True)
            }
    return [shown[name] for name in names]


def shortened(name: Any, limit: int = 30) -> str:
    """Cut in the middle, as names that are much alike mostly differ at an end."""
    # Control characters have no glyph, and an SVG that holds one does not open.
    text = re.sub("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", str(name))
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-(limit // 2) :]}"
