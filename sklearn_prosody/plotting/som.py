"""A self-organising map as a grid of contours."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from ..cluster.som import SOMClusterer
from ..metrics.model import ContourModel
from .style import axes_or_new, colour, normalised_time


def plot_som(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each unit's template in its place, with its number of rows.

    A cell is darker where its neighbours differ more from it (the U-matrix). ``model`` is a
    fitted :class:`SOMClusterer`, or a Pipeline that ends in one.
    """
    parts = ContourModel(model)
    som, templates = parts.last, parts.templates()
    if not isinstance(som, SOMClusterer):
        raise ValueError(
            f"plot_som needs a model that ends in SOMClusterer, not {type(som).__name__}."
        )
    ax = axes_or_new(ax, (6, 6))
    sides, radius = (6, 3**-0.5) if som.topology == "hexagonal" else (4, 2**-0.5)
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    outline = radius * np.c_[np.cos(angles), np.sin(angles)]
    cells = PolyCollection(
        list(som.positions_[:, None] + outline), cmap="Greys", edgecolors="white"
    )
    cells.set_array(som.u_matrix_.ravel())
    cells.set_clim(0, 3 * som.u_matrix_.max() or 1)
    ax.add_collection(cells)
    heights = (
        0.55 * (templates - (templates.max() + templates.min()) / 2) / (np.ptp(templates) or 1)
    )
    sizes = np.bincount(som.labels_[som.labels_ >= 0], minlength=len(templates))
    font = min(9, 60 / max(som.map_shape))
    for (x, y), height, size in zip(som.positions_, heights, sizes, strict=True):
        ax.plot(
            x + 0.76 * (normalised_time(height) - 0.5), y - 0.04 - height, color=colour(0), lw=1.8
        )
        ax.text(x, y + 0.38, str(size), ha="center", va="center", size=font, color="#333333")
    ax.set_aspect("equal")
    ax.autoscale_view()
    ax.invert_yaxis()
    ax.set_axis_off()
    return ax
