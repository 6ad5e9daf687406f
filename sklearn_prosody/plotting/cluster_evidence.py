"""The evidence behind templates: valleys in the density, the tree, and the scores of each count."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.cluster.hierarchy import dendrogram

from .._utils.checks import check_integer
from ..metrics.model_parts import ContourModel
from ..stats.categories.valleys import MAX_HEIGHT
from ..stats.categories.verdict import CategoryTest
from ..templates.naming import name_templates
from .layout import axes_or_new, label_axes, place_legend, width_in_ems
from .style import GREY, all_renamed, colour, legend_line, line_style, normalised_time
from .template_curves import legend_names


def plot_valleys(test: CategoryTest, *, ax: Axes | None = None) -> Axes:
    """Draw how densely the contours lie on the way from one common shape to the next.

    Between categories the density falls far below the grey line, and in a continuum it stays up.
    Each speaker who was tested has their own kind of line. A thin line is the deepest valley of a
    speaker who has no sure one. Above 1, the scale is logarithmic.

    Parameters
    ----------
    test : CategoryTest
        The result of :func:`check_categories`, or a recipe's ``test``.
    ax : matplotlib Axes, optional
        Where to draw. If None, a new figure is made.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on. The x axis runs from the lower peak at 0 to the higher at 1. On
        the y axis, the density at the lower peak is 1.

    See Also
    --------
    sklearn_prosody.check_categories : The test that this draws.

    Examples
    --------
    >>> import sklearn_prosody as sp
    >>> ax = plot_valleys(sp.check_categories(sp.datasets.make_contours("4 contours")))
    >>> [text.get_text() for text in ax.get_xticklabels()]
    ['Lower peak', 'Higher peak']
    """
    ax = axes_or_new(ax)
    names, entries = all_renamed((voice.speaker or "All contours" for voice in test.voices), 20), []
    for number, (voice, name) in enumerate(zip(test.voices, names, strict=True)):
        found, weight = (
            (f"{voice.n_peaks} peaks", 1.8) if voice.n_peaks > 1 else ("no sure valley", 0.9)
        )
        for density in voice.valleys:
            ax.plot(normalised_time(density), density, linewidth=weight, **line_style(number))
        if len(voice.valleys):
            entries.append((ax.lines[-1], f"{name}: {found}"))
    ax.axhline(MAX_HEIGHT, color=GREY, linewidth=0.8, zorder=0)
    ax.set_xticks([0, 1], ["Lower peak", "Higher peak"])
    # One peak may be many times as high as the other.
    ax.set_yscale("symlog", linthresh=1, linscale=1.5)
    top = max([2.0, *(density.max() for voice in test.voices for density in voice.valleys)])
    ticks = [tick for tick in (0, 0.5, 1, 3, 10, 30, 100, 300) if tick < 1.1 * top]
    ax.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.set_ylim(0, 1.1 * top)
    place_legend(label_axes(ax, y="Density over the lower peak's\n(log scale above 1)"), entries)
    return ax


def plot_dendrogram(model: Any, *, max_leaves: int = 40, ax: Axes | None = None) -> Axes:
    """Draw the tree of a hierarchical clustering, with each template's branch in its own line.

    Parameters
    ----------
    model : estimator
        A fitted :class:`TemplateClusterer` with the method ``"ward"``, ``"complete"`` or
        ``"average"``, or a Pipeline or search that ends in one.
    max_leaves : int, default=40
        The tree is drawn from the top until it has this many branches, or fewer on narrow axes.
        Each of those is labelled with its number of contours.
    ax : matplotlib Axes, optional
        Where to draw. If None, a new figure is made.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on. The y axis is the distance at which two branches join, in the
        unit of what was clustered.

    See Also
    --------
    plot_templates : The contour of each branch.

    References
    ----------
    Kaland, C. (2023). Contour clustering: A field-data-driven approach for documenting and
    analysing prototypical f0 contours. *Journal of the International Phonetic Association*, 53,
    159-188.

    Examples
    --------
    >>> import sklearn_prosody as sp
    >>> X = [[0, 1, 2], [0, 2, 4], [1, 2, 3], [4, 2, 0], [3, 2, 1]]
    >>> ax = plot_dendrogram(sp.TemplateClusterer(2, method="ward").fit(X))
    >>> [text.get_text() for text in ax.get_legend().texts]
    ['0 rise', '1 fall']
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
    if 1 < (k := clusterer.n_clusters) <= len(tree):
        ax.axhline(tree[-k : len(tree) - k + 2, 2].mean(), color="black", linewidth=0.6)
    n_leaves = min(max_leaves, max(int(width_in_ems(ax) - 8), clusterer.n_clusters, 2))
    # SciPy hands back each link's "colour" as it was given, which tells whose branch it is.
    drawn = dendrogram(
        tree, n_leaves, "lastp", link_color_func=lambda node: str(labels[node]), no_plot=True
    )
    for x, y, owner in zip(
        drawn["icoord"], drawn["dcoord"], map(int, drawn["color_list"]), strict=True
    ):
        look = (
            {"color": GREY}
            if owner < 0
            else line_style(owner) | {"markevery": [1], "markersize": 3.5}
        )
        ax.plot(x, y, linewidth=1.3, **look)
    counts = [f"{sizes[node]:.0f}" for node in drawn["leaves"]]
    ax.set_xticks(5 + 10 * np.arange(len(counts)), counts, rotation=90, size="small")
    ax.tick_params(axis="x", length=0)
    ax.set(xlim=(0, 10 * len(counts)), ylim=(0, 1.05 * tree[:, 2].max() or 1))
    for text, node in zip(ax.get_xticklabels(), drawn["leaves"], strict=True):
        text.set_color(GREY if labels[node] < 0 else colour(labels[node]))
    shown = sorted({labels[node] for node in drawn["leaves"]} - {-1})
    names = legend_names(name_templates(model))
    label_axes(ax, "Contours in each branch", f"Distance, by {clusterer.method} linkage")
    place_legend(ax, [(legend_line(k), names[k]) for k in shown])
    return ax


def plot_cluster_counts(
    comparison: pd.DataFrame, chosen: int | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw the silhouette and the stability for each number of templates.

    The silhouette says how well the groups are separated. The stability says how well they recur
    when a part of the data is left out.

    Parameters
    ----------
    comparison : DataFrame
        The result of :func:`compare_cluster_counts`.
    chosen : int, optional
        A number of templates to mark with a line.
    ax : matplotlib Axes, optional
        Where to draw. If None, a new figure is made.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on. Both scores have no unit, and are 1 at best.

    See Also
    --------
    plot_valleys : The evidence that there are categories at all.

    References
    ----------
    Rousseeuw, P. J. (1987). Silhouettes: A graphical aid to the interpretation and validation of
    cluster analysis. *Journal of Computational and Applied Mathematics*, 20, 53-65.

    Examples
    --------
    >>> import sklearn_prosody as sp
    >>> X = np.random.default_rng(0).normal(size=(60, 10)).cumsum(axis=1)
    >>> plot_cluster_counts(sp.compare_cluster_counts(X, [2, 3])).get_xticks()
    array([2, 3])
    """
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
    ax.set(xticks=k, ylim=(min(0, found.min()), 1.03))
    place_legend(label_axes(ax, "Number of templates"))
    return ax
