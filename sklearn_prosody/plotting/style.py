"""Colours and axes that all plots share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._utils.types import Floats

# The palette of Okabe and Ito (2008), which colour-blind readers can tell apart, and three more.
PALETTE = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9",
    "#332288", "#999933", "#882255", "#555555",
)  # fmt: skip
GREY = "#8a8f98"
BESIDE = {"frameon": False, "loc": "center left", "bbox_to_anchor": (1, 0.5)}


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (6, 4)) -> Axes:
    if ax is None:
        from matplotlib import pyplot  # it picks a backend, which a caller with axes never needs

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def normalised_time(contours: Any) -> Floats:
    return np.linspace(0, 1, np.shape(contours)[-1])


def literal_legend(ax: Axes, options: dict[str, Any]) -> None:
    """A legend of the user's own names, in which a dollar sign starts no formula."""
    for text in ax.legend(**options).get_texts():
        text.set_parse_math(False)


def shortened(name: Any, limit: int = 30) -> str:
    text = str(name)
    return text if len(text) <= limit else text[:limit] + "…"
