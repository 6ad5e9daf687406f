"""Plots with matplotlib. Each takes ``ax``, draws on a new figure if it is None, and returns it."""

from .clusters import plot_cluster_counts, plot_som, plot_templates, plot_tone_chart
from .codes import plot_code_dimensions, plot_codes
from .conditions import plot_conditions
from .evidence import plot_dendrogram, plot_valleys
from .lettering import save_figure
from .recording import plot_recording
from .style import FigureStyle

__all__ = [
    "FigureStyle",
    "plot_cluster_counts",
    "plot_code_dimensions",
    "plot_codes",
    "plot_conditions",
    "plot_dendrogram",
    "plot_recording",
    "plot_som",
    "plot_templates",
    "plot_tone_chart",
    "plot_valleys",
    "save_figure",
]
