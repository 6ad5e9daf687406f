"""Plots with matplotlib. Each takes ``ax``, draws on a new figure if it is None, and returns it."""

from .templates import plot_templates

__all__ = ["plot_templates"]
