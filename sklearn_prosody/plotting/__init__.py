"""Plots with matplotlib. Each takes ``ax``, draws on a new figure if it is None, and returns it."""

from .clusters import plot_cluster_counts, plot_som, plot_templates
from .codes import plot_code_dimensions, plot_codes

__all__ = [
    "plot_cluster_counts",
    "plot_code_dimensions",
    "plot_codes",
    "plot_som",
    "plot_templates",
]
