"""Plots with matplotlib. Each takes ``ax``, draws on a new figure if it is None, and returns it."""

from .cluster_evidence import plot_cluster_counts, plot_dendrogram, plot_valleys
from .codes import plot_code_dimensions, plot_codes, plot_som
from .condition_curves import plot_conditions
from .lettering import save_figure
from .recording_figure import plot_recording
from .style import FigureStyle
from .template_curves import plot_templates, plot_tone_chart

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
