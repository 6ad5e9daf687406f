"""The code space, and what each of its dimensions means."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from ..metrics.model_parts import ContourModel
from ..neural.split import SplitAutoencoder
from .layout import axes_or_new
from .style import GREY, colour, normalised_time

MAX_CODES = 4_000
PERCENTILES = (5, 25, 50, 75, 95)


def plot_codes(
    model: Any, X: Any, dimensions: tuple[int, int] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Scatter the code of at most 4,000 rows of ``X``, coloured by cluster or predicted class.

    Of the code's ``dimensions``, the first two that vary are shown if none are named.
    """
    parts, ax = ContourModel(model), axes_or_new(ax)
    found = parts.apply(X).sample(MAX_CODES)
    is_split = isinstance(parts.last, SplitAutoencoder)
    codes = found.call_last("transform") if is_split else found.codes
    shown = _varying(codes)[:2] if dimensions is None else list(dimensions)
    if len(shown) != 2 or not all(0 <= dimension < codes.shape[1] for dimension in shown):
        raise ValueError(f"dimensions must be two numbers below {codes.shape[1]}; got {shown}.")
    x, y = codes[:, shown].T
    has_labels = len(parts.last.classes_) if is_split else hasattr(parts.last, "predict")
    if has_labels:
        names, numbers = np.unique(found.labels, return_inverse=True)
        inks = np.array([colour(k) for k in (range(len(names)) if is_split else names)])
        for k, name in enumerate(names):
            shape = "circle" if len(str(name)) <= 2 else "round,pad=0.15"
            box = {"boxstyle": shape, "facecolor": "white", "edgecolor": inks[k]}
            middle = np.median(x[numbers == k]), np.median(y[numbers == k])
            ax.text(*middle, str(name), ha="center", va="center", bbox=box, parse_math=False)
    ax.scatter(x, y, s=6, c=inks[numbers] if has_labels else colour(0), alpha=0.55, linewidths=0)
    # A few outliers must not set the scale.
    for values, limit in (x, ax.set_xlim), (y, ax.set_ylim):
        low, high = np.percentile(values, [0.5, 99.5])
        if high > low:
            limit(low - 0.1 * (high - low), high + 0.1 * (high - low))
    ax.set(xlabel=f"code{shown[0]}", ylabel=f"code{shown[1]}")
    return ax


def plot_code_dimensions(
    model: Any, X: Any, *, track: str | int | None = None, ax: Axes | None = None
) -> Axes:
    """Show what each number of the code does to the contour.

    In each panel one number runs from its 5th percentile in ``X`` (blue) to its 95th (red),
    while the others stay at their medians. ``track`` is as in :func:`plot_templates`.
    """
    parts, ax = ContourModel(model), axes_or_new(ax, (9, 3))
    levels = np.percentile(parts.apply(X).sample(MAX_CODES).codes, PERCENTILES, axis=0)
    inks = [*colormaps["RdBu_r"]([0.05, 0.25]), GREY, *colormaps["RdBu_r"]([0.75, 0.95])]
    shown, middle = _varying(levels), np.median(levels, axis=0)
    points = parts.part(track)[1]
    curves = {
        i: parts.decode(np.where(np.arange(len(middle)) == i, levels, middle))[:, points]
        for i in shown
    }
    # Among joined contours, the numbers of another one do nothing to this one.
    shown = [i for i in shown if np.ptp(curves[i], axis=0).any()] or shown
    for panel, dimension in enumerate(shown):
        for contour, ink in zip(curves[dimension], inks, strict=True):
            ax.plot(panel + 0.85 * (normalised_time(contour) - 0.5), contour, color=ink)
    ax.set_xticks(range(len(shown)), [f"code{i}" for i in shown])
    ax.tick_params(axis="x", length=0)
    ax.spines["bottom"].set_visible(False)
    ax.set_ylabel(parts.axis_label(track))
    return ax


def _varying(codes: np.ndarray) -> list[int]:
    """The mean of a centred contour, for one, is always 0."""
    varying = np.flatnonzero(np.ptp(codes, axis=0)).tolist()
    return varying if len(varying) > 1 else list(range(codes.shape[1]))
