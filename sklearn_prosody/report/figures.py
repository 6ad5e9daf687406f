"""The report's figures: images for the page, and PDFs for a paper."""

import base64
import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._utils.arrays import sample_rows
from .._utils.types import Floats
from ..cluster.som import SOMClusterer
from ..plotting import plot_cluster_counts, plot_code_dimensions, plot_codes, plot_som
from ..plotting.clusters import BESIDE, draw_template, finish_templates
from ..plotting.codes import MAX_CODES
from ..plotting.style import colour
from .template_run import TemplateRun

FIGURES = tuple(
    f"figures/{name}.pdf" for name in ("templates", "counts", "codes", "dimensions", "som")
)
MAX_LEGEND, MAX_PLOTTED = 12, 20_000
Plot = tuple[tuple[float, float], Callable[[Axes], Any]]  # its size, and how to draw it


def write_figures(run: TemplateRun, folder: Path) -> dict[str, str]:
    """Save each as PDF, and return each as a data URI."""
    (folder / "figures").mkdir()
    images = {}
    for name, (size, draw) in _plots(run).items():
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


def _plots(run: TemplateRun) -> dict[str, Plot]:
    rows = np.flatnonzero(run.is_ok)
    rows = rows[sample_rows(len(rows), MAX_PLOTTED, np.random.RandomState(0))]
    contours, labels = run.contours[rows], run.labelled["template"].to_numpy()[rows]
    model, comparison, k = run.model, run.recipe.comparison, run.recipe.k
    plots: dict[str, Plot] = {"templates": ((8, 3.9), partial(_overview, run, contours, labels))}
    if comparison is not None:
        chosen = k if k in comparison["k"].to_numpy() else None
        plots["counts"] = (5.6, 3.4), lambda ax: plot_cluster_counts(comparison, chosen, ax=ax)
    if isinstance(run.parts.last, SOMClusterer):
        plots["som"] = (6, 5), lambda ax: plot_som(model, ax=ax)
    elif run.output.has_code:
        table = run.table.iloc[rows[sample_rows(len(rows), MAX_CODES, np.random.RandomState(0))]]
        plots["codes"] = (4.2, 3.4), lambda ax: plot_codes(model, table, ax=ax)
        plots["dimensions"] = (6.4, 3.4), partial(_dimensions, run, table)
    return plots


def _dimensions(run: TemplateRun, table: pd.DataFrame, ax: Axes) -> None:
    plot_code_dimensions(run.model, table, ax=ax).set_ylabel(run.axis_label())


def _overview(run: TemplateRun, contours: Floats, labels: np.ndarray, ax: Axes) -> None:
    is_few = len(run.templates) <= MAX_LEGEND
    for row, template in zip(run.templates.itertuples(), run.parts.templates(), strict=True):
        members = contours[labels == row.template] if is_few else None
        name = f"{row.template}  {row.name} ({row.share:.0%})"
        draw_template(ax, template, members, colour(row.template), name)
    finish_templates(ax, run.axis_label(), BESIDE if is_few else None)
