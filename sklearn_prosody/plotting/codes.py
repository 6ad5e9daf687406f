"""The code space, what each of its dimensions means, and a self-organising map."""

from typing import Any

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.markers import MarkerStyle

from ..cluster.som import SOMClusterer
from ..metrics.model_parts import ContourModel
from ..neural.split import SplitAutoencoder
from .layout import axes_or_new, label_axes, place_legend, set_height, width_in_ems
from .lettering import literal
from .style import GREY, colour, current_style, marker, normalised_time, renamed

MAX_CODES = 4_000
PERCENTILES = (5, 25, 50, 75, 95)
DASHES, WEIGHTS = ("--", "--", ":", "-", "-"), (1.7, 0.9, 1.2, 0.9, 1.7)


def plot_codes(
    model: Any, X: Any, dimensions: tuple[int, int] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw each row as a dot, placed by two numbers of its code.

    A code is the few numbers that a model reduces a contour to. Each dot is marked by its cluster
    or its predicted class. At most 4,000 rows are drawn.

    Parameters
    ----------
    model : estimator
        A fitted stylizer or autoencoder, or a Pipeline that has one.
    X : DataFrame or array-like
        Input of the model.
    dimensions : (int, int), optional
        Which numbers of the code to show. If None, the first two that vary.
    ax : matplotlib Axes, optional
        Where to draw. If None, a new figure is made.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on, in the units of the code. The most extreme 0.5% of the rows on
        each side may lie outside them.

    See Also
    --------
    plot_code_dimensions : What each number of the code means.

    Examples
    --------
    >>> import sklearn_prosody as sp
    >>> X = np.random.default_rng(0).normal(size=(60, 10)).cumsum(axis=1)
    >>> plot_codes(sp.PCAStylizer(3).fit(X), X, (0, 2)).get_ylabel()
    'code2'
    """
    parts, ax = ContourModel(model), axes_or_new(ax)
    found = parts.apply(X).sample(MAX_CODES)
    is_split = isinstance(parts.last, SplitAutoencoder)
    codes = found.call_last("transform") if is_split else found.codes
    shown = _varying(codes)[:2] if dimensions is None else list(dimensions)
    if len(shown) != 2 or not all(0 <= dimension < codes.shape[1] for dimension in shown):
        raise ValueError(f"dimensions must be two numbers below {codes.shape[1]}; got {shown}.")
    x, y = codes[:, shown].T
    has_labels = (
        len(getattr(parts.last, "classes_", ())) if is_split else hasattr(parts.last, "predict")
    )
    if has_labels:
        names, numbers = np.unique(found.labels, return_inverse=True)
        kinds = range(len(names)) if is_split else names.tolist()
        inks = np.array([colour(k) for k in kinds])
        for k, name in enumerate(names):
            shape = "circle" if len(str(name)) <= 2 else "round,pad=0.15"
            box = {"boxstyle": shape, "facecolor": "white", "edgecolor": inks[k]}
            middle = np.median(x[numbers == k]), np.median(y[numbers == k])
            text = renamed(name) if is_split else str(name)
            literal(ax.text(*middle, text, ha="center", va="center", bbox=box, clip_on=True))
    # As an image, thousands of dots keep a PDF or an SVG small.
    dots = ax.scatter(
        x,
        y,
        s=7,
        c=inks[numbers] if has_labels else colour(0),
        alpha=0.55,
        linewidths=0,
        rasterized=True,
    )
    if has_labels:
        shapes = [MarkerStyle(marker(k)) for k in kinds]
        paths = [shape.get_path().transformed(shape.get_transform()) for shape in shapes]
        dots.set_paths([paths[number] for number in numbers])
    # A few outliers must not set the scale.
    for values, limit in (x, ax.set_xlim), (y, ax.set_ylim):
        low, high = np.percentile(values, [0.5, 99.5])
        if high > low:
            limit(low - 0.1 * (high - low), high + 0.1 * (high - low))
    return label_axes(ax, f"code{shown[0]}", f"code{shown[1]}")


def plot_code_dimensions(
    model: Any, X: Any, *, track: str | int | None = None, ax: Axes | None = None
) -> Axes:
    """Show what each number of the code does to the contour.

    In each panel one number runs from its 5th percentile in ``X`` (dashed, blue) to its 95th
    (solid, red), while the others stay at their medians.

    Parameters
    ----------
    model : estimator
        A fitted stylizer or autoencoder, or a Pipeline that has one.
    X : DataFrame or array-like
        Input of the model.
    track : str or int, optional
        As in :func:`plot_templates`.
    ax : matplotlib Axes, optional
        Where to draw. If None, a new figure is made.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on. The y axis is in the unit of the model's contours, which is
        usually semitones.

    See Also
    --------
    plot_codes : Where the rows lie in the code.

    Examples
    --------
    >>> import sklearn_prosody as sp
    >>> X = np.random.default_rng(0).normal(size=(60, 10)).cumsum(axis=1)
    >>> ax = plot_code_dimensions(sp.PCAStylizer(2).fit(X), X)
    >>> [text.get_text() for text in ax.get_xticklabels()]
    ['code0', 'code1']
    """
    parts, ax = ContourModel(model), axes_or_new(ax, (9, 3))
    levels = np.percentile(parts.apply(X).sample(MAX_CODES).codes, PERCENTILES, axis=0)
    inks = [*colormaps["RdBu_r"]([0.05, 0.25]), GREY, *colormaps["RdBu_r"]([0.75, 0.95])]
    inks = inks if current_style().colour else ["black", "black", GREY, "black", "black"]
    shown, middle = _varying(levels), np.median(levels, axis=0)
    points = parts.part(track)[1]
    curves = {
        i: parts.decode(np.where(np.arange(len(middle)) == i, levels, middle))[:, points]
        for i in shown
    }
    # Among joined contours, the numbers of another one do nothing to this one.
    shown = [i for i in shown if np.ptp(curves[i], axis=0).any()] or shown
    for panel, dimension in enumerate(shown):
        for contour, ink, dash, weight in zip(
            curves[dimension], inks, DASHES, WEIGHTS, strict=True
        ):
            time = panel + 0.85 * (normalised_time(contour) - 0.5)
            ax.plot(time, contour, dash, color=ink, linewidth=weight)
    is_tight = width_in_ems(ax) < 4 * len(shown) + 4
    ax.set_xticks(range(len(shown)), [renamed(f"code{i}") for i in shown], rotation=90 * is_tight)
    for text in ax.get_xticklabels():
        literal(text)
    ax.tick_params(axis="x", length=0)
    ax.spines["bottom"].set_visible(False)
    place_legend(
        label_axes(ax, y=parts.axis_label(track)),
        [(line, f"{share}%") for line, share in zip(ax.lines[-5:], PERCENTILES, strict=True)],
    )
    return ax


def _varying(codes: np.ndarray) -> list[int]:
    """The mean of a centred contour, for one, is always 0."""
    varying = np.flatnonzero(np.ptp(codes, axis=0)).tolist()
    return varying if len(varying) > 1 else list(range(codes.shape[1]))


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
