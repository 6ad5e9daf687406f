"""Templates: with the spread of their contours, as tones, on a map, and by their number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from .._utils.checks import listing, plain_text
from ..cluster.som import SOMClusterer
from ..metrics.model_parts import ContourModel
from .layout import axes_or_new, label_axes, place_legend
from .style import GREY, band_style, colour, line_style, normalised_time, shortened


def plot_templates(
    model: Any,
    X: Any = None,
    *,
    names: Sequence[str] | None = None,
    track: str | int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a model's templates.

    Parameters
    ----------
    model : estimator
        A fitted clusterer, Pipeline or search.
    X : DataFrame or array-like, optional
        Input of the model. With it, a band holds the middle half of each template's contours,
        and the legend gives their share.
    names : sequence of str, optional
        For the legend.
    track : str or int, optional
        Which contour to draw, if the model joins several: its track, such as ``"intensity"``, or
        its number from 0. If None, the pitch.
    ax : matplotlib Axes, optional
    """
    parts = ContourModel(model)
    ax = axes_or_new(ax)
    found, points = None if X is None else parts.apply(X), parts.part(track)[1]
    for k, template in enumerate(parts.templates()[:, points]):
        name = str(k) if names is None else f"{k} {names[k]}"
        members = None
        if found is not None and found.usable.any():
            members = found.contours[found.labels == k, points]
            name += f" ({len(members) / found.usable.sum():.0%})"
        draw_template(ax, template, members, k, name)
    return finish_templates(ax, parts.axis_label(track), True)


def plot_tone_chart(tones: pd.DataFrame, speaker: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw one speaker's tones on the five Chao levels, each with its number.

    Parameters
    ----------
    tones : DataFrame
        The result of :func:`describe_tones`.
    speaker : str, optional
        Whose tones; the first speaker's if None.
    ax : matplotlib Axes, optional
    """
    speaker = tones["speaker"].iloc[0] if speaker is None else plain_text(speaker)
    if not len(own := tones[tones["speaker"] == speaker]):
        raise ValueError(
            f"There is no speaker {speaker!r}, only {listing(tones['speaker'].unique())}."
        )
    ax, levels = axes_or_new(ax, (3.4, 3.2)), own.filter(regex=r"^point\d+$").to_numpy()
    # The numbers stand at the tones' ends, moved apart where those meet.
    order = levels[:, -1].argsort()
    places, room = levels[order, -1].clip(0.3, 5.7), 0.4 * np.arange(len(own))
    places = (np.maximum.accumulate(places - room) + room)[order.argsort()]
    for template, chao, tone, place in zip(
        own["template"], own["chao"], levels, places, strict=True
    ):
        draw_template(ax, tone, None, template)
        ax.text(1.03, place, chao, color=colour(template), va="center")
    limits = min(0, levels.min() - 0.1), max(6, levels.max() + 0.1)
    ax.set(xlim=(0, 1), ylim=limits, xticks=[], yticks=range(1, 6))
    ax.grid(axis="y", color="#e1e4e8")
    ax.set_title(shortened(speaker), parse_math=False, fontsize="medium")
    return ax


def finish_templates(ax: Axes, axis_label: str, legend: bool) -> Axes:
    label_axes(axes_or_new(ax), "Normalised time", axis_label).set_xlim(0, 1)
    if legend:
        place_legend(ax)
    return ax


def draw_template(ax: Axes, template: Any, members: Any, k: int, name: str | None = None) -> None:
    time = normalised_time(template)
    if members is not None and len(members):
        low, high = np.percentile(members, [25, 75], axis=0)
        ax.fill_between(time, low, high, **band_style(k))
    ax.plot(time, template, linewidth=1.8, label=name, **line_style(k))


def plot_som(model: Any, *, track: str | int | None = None, ax: Axes | None = None) -> Axes:
    """Draw each unit's template in its place, with its number of rows.

    A cell is darker where its neighbours differ more from it (the U-matrix). ``model`` is a
    fitted :class:`SOMClusterer`, or a Pipeline that ends in one. ``track`` is as in
    :func:`plot_templates`.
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


def plot_cluster_counts(
    comparison: pd.DataFrame, chosen: int | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw the table of :func:`compare_cluster_counts`, with a line at the ``chosen`` count."""
    ax = axes_or_new(ax)
    k, found, null = (comparison[name] for name in ("k", "silhouette", "null_silhouette"))
    ax.fill_between(
        k, null, found, where=found > null, interpolate=True, color=colour(0), alpha=0.12, lw=0
    )
    ax.plot(k, found, "o-", color=colour(0), label="Silhouette")
    ax.plot(k, null, "o--", color=GREY, markerfacecolor="white", label="Same, with no clusters")
    if comparison["stability"].notna().any():
        name = f"Stability, {comparison['left_out'].iloc[0]} left out"
        ax.plot(k, comparison["stability"], "s:", color=colour(2), label=name)
    if chosen is not None:
        ax.axvline(chosen, color="black", linewidth=0.8, zorder=0)
    ax.set(xlabel="Number of templates", xticks=k, ylim=(min(0, found.min()), 1.03))
    ax.legend(
        frameon=False,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=3,
        fontsize="small",
        columnspacing=1,
    )
    return ax
