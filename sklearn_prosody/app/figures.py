"""The report's figures: images for the page, and PDFs for a paper."""

import base64
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._types import Floats
from ..cluster.som import SOMClusterer
from ..features.matrix import sample_rows
from ..plotting import plot_cluster_counts, plot_code_dimensions, plot_codes, plot_som
from ..plotting.style import colour
from ..plotting.templates import draw_template, finish_templates
from .run import Run

FIGURES = tuple(
    f"figures/{name}.pdf" for name in ("templates", "counts", "codes", "dimensions", "som")
)
MAX_LEGEND, MAX_PLOTTED = 12, 20_000


def write_figures(run: Run, folder: Path) -> dict[str, str]:
    """Save each as PDF, and return each as a data URI."""
    rows = np.flatnonzero(run.is_ok)
    rows = rows[sample_rows(len(rows), MAX_PLOTTED, np.random.RandomState(0))]
    contours, tail, comparison = run.contours[rows], run.model[2:], run.recipe.comparison
    plots: dict[str, tuple[tuple[float, float], Callable[[Axes], Any]]] = {
        "templates": (
            (8, 3.9),
            lambda ax: _overview(run, contours, run.labelled["template"].to_numpy()[rows], ax),
        )
    }
    if comparison is not None:
        plots["counts"] = (
            (5.6, 3.4),
            lambda ax: plot_cluster_counts(
                comparison,
                run.recipe.k if run.recipe.k in comparison["k"].to_numpy() else None,
                ax=ax,
            ),
        )
    if isinstance(run.model[-1], SOMClusterer):
        plots["som"] = (6, 5), lambda ax: plot_som(tail, ax=ax)
    elif len(tail) > 1:
        plots["codes"] = (4.2, 3.4), lambda ax: plot_codes(tail, contours, ax=ax)
        plots["dimensions"] = (
            (6.4, 3.4),
            lambda ax: plot_code_dimensions(tail, contours, ax=ax).set_ylabel(run.axis_label()),
        )
    (folder / "figures").mkdir()
    images = {}
    for name, (size, draw) in plots.items():
        figure, image = Figure(size, layout="constrained"), io.BytesIO()
        draw(figure.subplots())
        figure.savefig(image, format="png", dpi=180)
        figure.set_layout_engine("none")
        with rc_context({"pdf.fonttype": 42}):  # journals refuse the default, Type 3
            figure.savefig(folder / "figures" / f"{name}.pdf")
        images[name] = "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
        if name == "templates":
            (folder / "templates.png").write_bytes(image.getvalue())
    return images


def _overview(run: Run, contours: Floats, labels: np.ndarray, ax: Axes) -> None:
    is_few = len(run.templates) <= MAX_LEGEND
    for row, template in zip(run.templates.itertuples(), run.parts.templates(), strict=True):
        name = f"{row.template}  {row.name} ({row.share:.0%})"
        draw_template(
            ax,
            template,
            contours[labels == row.template] if is_few else None,
            colour(row.template),
            name,
        )
    finish_templates(ax, run.axis_label(), is_few)
