"""Templates, with the spread of their contours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..metrics.model import ContourModel
from .style import axes_or_new, colour, normalised_time

BESIDE = {"frameon": False, "loc": "center left", "bbox_to_anchor": (1, 0.5)}
INSIDE = {"loc": "best", "fontsize": "small"}


def plot_templates(
    model: Any,
    X: Any = None,
    *,
    names: Sequence[str] | None = None,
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
    ax : matplotlib Axes, optional
    """
    parts = ContourModel(model)
    # Beside axes of the caller's own there may be others, and so no room.
    ax, legend = axes_or_new(ax), BESIDE if ax is None else INSIDE
    contours = None if X is None else parts.contours(X)
    labels = None if contours is None else parts.predict(contours)
    for k, template in enumerate(parts.templates()):
        name = str(k) if names is None else f"{k} {names[k]}"
        members = None
        if contours is not None and labels is not None:
            members = contours[labels == k]
            name += f" ({len(members) / (labels >= 0).sum():.0%})"
        draw_template(ax, template, members, colour(k), name)
    return finish_templates(ax, parts.axis_label(), legend)


def finish_templates(ax: Axes, axis_label: str, legend: dict[str, Any] | None) -> Axes:
    axes_or_new(ax).set(xlabel="Normalised time", ylabel=axis_label, xlim=(0, 1))
    if legend:
        ax.legend(**legend)
    return ax


def draw_template(ax: Axes, template: Any, members: Any, ink: str, name: str | None = None) -> None:
    time = normalised_time(template)
    if members is not None and len(members):
        low, high = np.percentile(members, [25, 75], axis=0)
        ax.fill_between(time, low, high, color=ink, alpha=0.16, linewidth=0)
    ax.plot(time, template, color=ink, linewidth=2.2, label=name, solid_capstyle="round")
