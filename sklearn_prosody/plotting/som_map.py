"""A self-organising map, with each unit's template in its place."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from ..cluster.som import SOMClusterer
from ..metrics.model_parts import ContourModel
from .layout import (
    axes_or_new,
    set_height,
    width_in_ems,
)
from .style import colour, normalised_time


def plot_som(model: Any, *, track: str | int | None = None, ax: Axes | None = None) -> Axes:
    """Draw a self-organising map, with each unit's template and its number of rows.

    A cell is darker where its neighbours differ more from it (the U-matrix).

    Parameters
    ----------
    model : estimator
        A fitted :class:`SOMClusterer`, or a Pipeline that ends in one.
    track : str or int, optional
        As in :func:`plot_templates`.
    ax : matplotlib Axes, optional
        Where to draw. If None, a new figure is made.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on. Neighbouring units lie 1 apart, as in the map's ``positions_``.

    See Also
    --------
    plot_templates : The same templates on one pair of axes.

    References
    ----------
    Kohonen, T. (2001). *Self-Organizing Maps*, 3rd edition. Springer.

    Examples
    --------
    >>> import sklearn_prosody as sp
    >>> X = np.random.default_rng(0).normal(size=(60, 10)).cumsum(axis=1)
    >>> len(plot_som(sp.SOMClusterer((2, 3)).fit(X)).lines)
    6
    """
    parts = ContourModel(model)
    som, templates = parts.last, parts.templates()[:, parts.part(track)[1]]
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
    font = rcParams["font.size"] * min(1, width_in_ems(ax) / 6 / max(som.map_shape))
    for (x, y), height, size in zip(som.positions_, heights, sizes, strict=True):
        ax.plot(
            x + 0.76 * (normalised_time(height) - 0.5), y - 0.04 - height, color=colour(0), lw=1.8
        )
        ax.text(x, y + 0.38, str(size), ha="center", va="center", size=font, color="#333333")
    ax.set_aspect("equal")
    ax.autoscale_view()
    set_height(ax, ax.figure.figure.get_figwidth() * ax.get_data_ratio())
    ax.invert_yaxis()
    ax.set_axis_off()
    return ax
