"""The code space, and what each of its dimensions means."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from ..features.matrix import has_contour, sample_rows
from ..metrics.model import ContourModel
from .style import GREY, axes_or_new, colour, normalised_time

MAX_POINTS = 4_000
PERCENTILES = (5, 25, 50, 75, 95)


def plot_codes(
    model: Any, X: Any, dimensions: tuple[int, int] = (0, 1), *, ax: Axes | None = None
) -> Axes:
    """Scatter two dimensions of the code of at most 4,000 rows of ``X``, coloured by cluster."""
    parts, ax = ContourModel(model), axes_or_new(ax)
    contours = _sample(parts, X)
    codes = parts.encode(contours)
    if not all(0 <= dimension < codes.shape[1] for dimension in dimensions):
        raise ValueError(f"dimensions must be below {codes.shape[1]}; got {dimensions}.")
    x, y = codes[:, dimensions].T
    labels = parts.predict(contours) if hasattr(parts.last, "predict") else None
    inks = colour(0) if labels is None else [colour(label) for label in labels]
    ax.scatter(x, y, s=6, c=inks, alpha=0.55, linewidths=0)
    for k in () if labels is None else np.unique(labels):
        box = {"boxstyle": "circle", "facecolor": "white", "edgecolor": colour(k)}
        ax.text(
            np.median(x[labels == k]),
            np.median(y[labels == k]),
            str(k),
            ha="center",
            va="center",
            bbox=box,
        )
    # A few outliers must not set the scale.
    for values, limit in (x, ax.set_xlim), (y, ax.set_ylim):
        low, high = np.percentile(values, [0.5, 99.5])
        if high > low:
            limit(low - 0.1 * (high - low), high + 0.1 * (high - low))
    ax.set(xlabel=f"code{dimensions[0]}", ylabel=f"code{dimensions[1]}")
    return ax


def plot_code_dimensions(model: Any, X: Any, *, ax: Axes | None = None) -> Axes:
    """Show what each number of the code does to the contour.

    In each panel one number runs from its 5th percentile in ``X`` (blue) to its 95th (red),
    while the others stay at their medians.
    """
    parts, ax = ContourModel(model), axes_or_new(ax, (9, 3))
    levels = np.percentile(parts.encode(_sample(parts, X)), PERCENTILES, axis=0)
    inks = [*colormaps["RdBu_r"]([0.05, 0.25]), GREY, *colormaps["RdBu_r"]([0.75, 0.95])]
    n_dimensions = levels.shape[1]
    for dimension in range(n_dimensions):
        codes = np.where(np.arange(n_dimensions) == dimension, levels, np.median(levels, axis=0))
        for contour, ink in zip(parts.decode(codes), inks, strict=True):
            ax.plot(dimension + 0.85 * (normalised_time(contour) - 0.5), contour, color=ink)
    ax.set_xticks(range(n_dimensions), [f"code{i}" for i in range(n_dimensions)])
    ax.tick_params(axis="x", length=0)
    ax.spines["bottom"].set_visible(False)
    ax.set_ylabel(parts.axis_label())
    return ax


def _sample(parts: ContourModel, X: Any) -> np.ndarray:
    contours = parts.contours(X)
    contours = contours[has_contour(contours)]
    return contours[sample_rows(len(contours), MAX_POINTS, np.random.RandomState(0))]
