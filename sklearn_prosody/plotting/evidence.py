"""The evidence behind templates: valleys in the density, and the tree of a linkage."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.cluster.hierarchy import dendrogram

from .._utils.checks import check_integer
from ..metrics.model_parts import ContourModel
from ..stats.categories import CategoryTest
from ..stats.valleys import MAX_HEIGHT
from ..templates.naming import name_templates
from .layout import axes_or_new, place_legend
from .style import GREY, colour, normalised_time, shortened


def plot_valleys(test: CategoryTest, *, ax: Axes | None = None) -> Axes:
    """Draw how the density of contours runs from one peak to the next, along the densest path.

    Between categories it falls almost to nothing, and in a continuum it stays up. Each speaker who
    was tested has a colour. A dashed line is their best valley, where that is not a sure one. Only
    the depth below the grey line counts, and above 1 the scale is logarithmic.

    Parameters
    ----------
    test : CategoryTest
        The result of :func:`check_categories`, or a recipe's ``test``.
    ax : matplotlib Axes, optional
    """
    ax = axes_or_new(ax)
    for number, voice in enumerate(test.voices):
        found = f"{voice.n_peaks} peaks" if voice.n_peaks > 1 else "no sure valley"
        name: str | None = f"{shortened(voice.speaker or 'All contours')}: {found}"
        for density in voice.valleys:
            style = "-" if voice.n_peaks > 1 else "--"
            ax.plot(normalised_time(density), density, style, color=colour(number), label=name)
            name = None
    ax.axhline(MAX_HEIGHT, color=GREY, linewidth=0.8, zorder=0)
    ax.set_xticks([0, 1], ["Lower peak", "Higher peak"])
    # One peak may be many times as high as the other.
    ax.set_yscale("symlog", linthresh=1, linscale=1.5)
    top = max([2.0, *(density.max() for voice in test.voices for density in voice.valleys)])
    ticks = [tick for tick in (0, 0.5, 1, 3, 10, 30, 100, 300) if tick < 1.1 * top]
    ax.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.set(ylabel="Density over the lower peak's\n(log scale above 1)", ylim=(0, 1.1 * top))
    if ax.get_legend_handles_labels()[0]:
        place_legend(ax)
    return ax


def plot_dendrogram(model: Any, *, max_leaves: int = 40, ax: Axes | None = None) -> Axes:
    """Draw the tree of a hierarchical clustering, with each template's branch in its colour.

    Parameters
    ----------
    model : estimator
        A fitted :class:`TemplateClusterer` with the method ``"ward"``, ``"complete"`` or
        ``"average"``, or a Pipeline or search that ends in one.
    max_leaves : int, default=40
        Below this many branches, the tree is not drawn. Each leaf shows its number of contours.
    ax : matplotlib Axes, optional
    """
    clusterer = ContourModel(model).last
    if (tree := getattr(clusterer, "linkage_", None)) is None:
        raise ValueError(
            "plot_dendrogram needs a tree. Fit a TemplateClusterer with method='ward', 'complete' "
            "or 'average'."
        )
    check_integer("max_leaves", max_leaves, 2)
    labels = clusterer.prototype_labels_.tolist()
    for first, second in tree[:, :2].astype(int):
        labels.append(labels[first] if labels[first] == labels[second] else -1)
    sizes, ax = np.r_[np.ones(len(tree) + 1), tree[:, 3]], axes_or_new(ax, (8, 4))
    drawn = dendrogram(
        tree,
        max_leaves,
        "lastp",
        link_color_func=lambda node: GREY if labels[node] < 0 else colour(labels[node]),
        leaf_label_func=lambda node: f"{sizes[node]:.0f}",
        leaf_rotation=90,
        leaf_font_size=8,
        ax=ax,
    )
    for text, node in zip(ax.get_xticklabels(), drawn["leaves"], strict=True):
        text.set_color(GREY if labels[node] < 0 else colour(labels[node]))
    if 1 < (k := clusterer.n_clusters) <= len(tree):
        ax.axhline(
            tree[-k : len(tree) - k + 2, 2].mean(), color="black", linestyle="--", linewidth=0.8
        )
    shown = sorted({labels[node] for node in drawn["leaves"]} - {-1})
    for label, name in zip(shown, np.take(name_templates(model), shown), strict=True):
        ax.plot([], [], color=colour(label), label=f"{label} {shortened(name)}")
    if shown:
        place_legend(ax)
    ax.set(xlabel="Contours in each branch", ylabel=f"Distance, by {clusterer.method} linkage")
    return ax
