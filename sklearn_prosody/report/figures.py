"""The report's figures: images for the page, and PDFs for a paper."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .._utils.arrays import sample_rows
from .._utils.types import Floats
from ..cluster.clusterer import LINKAGES
from ..cluster.som import SOMClusterer
from ..plotting import (
    plot_code_dimensions,
    plot_codes,
    plot_dendrogram,
    plot_som,
    plot_tone_chart,
    plot_valleys,
)
from ..plotting.clusters import draw_template, finish_templates
from ..plotting.codes import MAX_CODES
from ..plotting.lettering import save_figure
from ..plotting.style import FigureStyle, shortened
from .embedding import PageFigure, figure_files, publish_figure
from .template_run import TemplateRun

NAMES = ("templates", "valleys", "tones", "dendrogram", "codes", "dimensions", "som")
FIGURES = figure_files(NAMES)
MAX_CHARTS, CHARTS_PER_ROW = 40, 4
MAX_LEGEND, MAX_PLOTTED = 12, 20_000
Plot = tuple[tuple[float, float], Callable[[Axes], Any]]  # its size, and how to draw it


def write_figures(
    run: TemplateRun, folder: Path, style: FigureStyle | None
) -> dict[str, PageFigure]:
    figures = {
        name: publish_figure(name, draw, size, folder, style)
        for name, (size, draw) in _plots(run).items()
    }
    save_figure(figures["templates"].figure, folder / "templates.png", dpi=180)
    return figures


def _plots(run: TemplateRun) -> dict[str, Plot]:
    rows = np.flatnonzero(run.is_ok)
    rows = rows[sample_rows(len(rows), MAX_PLOTTED, np.random.RandomState(0))]
    contours, labels = run.contours[rows], run.labelled["template"].to_numpy()[rows]
    model = run.model
    plots: dict[str, Plot] = {"templates": ((8, 3.9), partial(_overview, run, contours, labels))}
    if any(voice.valleys for voice in run.recipe.test.voices):
        plots["valleys"] = (8, 3.4), lambda ax: plot_valleys(run.recipe.test, ax=ax)
    if run.tones is not None:
        speakers = run.tones["speaker"].unique()[:MAX_CHARTS]
        shape = -(-len(speakers) // CHARTS_PER_ROW), min(len(speakers), CHARTS_PER_ROW)
        plots["tones"] = (
            (2.3 * shape[1], 2.3 * shape[0]),
            partial(_tone_charts, run.tones, speakers, shape),
        )
    if run.recipe.method in LINKAGES:
        plots["dendrogram"] = (8, 3.6), lambda ax: plot_dendrogram(model, ax=ax)
    if isinstance(run.parts.last, SOMClusterer):
        plots["som"] = (6, 5), lambda ax: plot_som(model, ax=ax)
    elif run.output.has_code:
        table = run.table.iloc[rows[sample_rows(len(rows), MAX_CODES, np.random.RandomState(0))]]
        plots["codes"] = (4.2, 3.4), lambda ax: plot_codes(model, table, ax=ax)
        plots["dimensions"] = (6.4, 3.4), partial(_dimensions, run, table)
    return plots


def _tone_charts(tones: pd.DataFrame, speakers: Any, shape: tuple[int, int], ax: Axes) -> None:
    figure: Any = ax.figure
    ax.remove()
    for number, speaker in enumerate(speakers, 1):
        plot_tone_chart(tones, speaker, ax=figure.add_subplot(*shape, number))


def _dimensions(run: TemplateRun, table: pd.DataFrame, ax: Axes) -> None:
    plot_code_dimensions(run.model, table, ax=ax).set_ylabel(run.axis_label())


def _overview(run: TemplateRun, contours: Floats, labels: np.ndarray, ax: Axes) -> None:
    is_few = len(run.templates) <= MAX_LEGEND
    for row, template in zip(run.templates.itertuples(), run.parts.templates(), strict=True):
        members = contours[labels == row.template] if is_few else None
        name = f"{row.template}  {shortened(row.name)} ({row.share:.0%})"
        draw_template(ax, template, members, row.template, name)
    finish_templates(ax, run.axis_label(), is_few)
