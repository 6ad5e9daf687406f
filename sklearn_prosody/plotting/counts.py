"""The choice of the number of clusters."""

import pandas as pd
from matplotlib.axes import Axes

from .style import GREY, axes_or_new, colour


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
