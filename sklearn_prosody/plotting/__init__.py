"""Plots with matplotlib. Each takes ``ax``, draws on a new figure if it is None, and returns it."""

from .codes import plot_code_dimensions, plot_codes
from .counts import plot_cluster_counts
from .som import plot_som
from .templates import plot_templates

__all__ = [
    "plot_cluster_counts",
    "plot_code_dimensions",
    "plot_codes",
    "plot_som",
    "plot_templates",
]
