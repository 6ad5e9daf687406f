"""The figures of the templates' report."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..._utils.arrays import sample_rows
from ..._utils.wording import listing
from ...cluster.som import SOMClusterer
from ...cluster.template_clusterer import LINKAGES
from ...plotting import (
    FigureStyle,
    plot_code_dimensions,
    plot_codes,
    plot_dendrogram,
    plot_som,
    plot_tone_chart,
    plot_valleys,
    save_figure,
)
from ...plotting.codes import MAX_CODES
from ...plotting.layout import Draw, Size, label_axes, place_legend, split_into_panels
from ...plotting.shown_names import all_renamed
from ...plotting.style import colour, legend_line, marker
from ...plotting.template_curves import draw_panels, draw_templates, legend_names
from ...templates.run import TemplateRun
from ..rendering import PageFigure, figure_files, publish_figure
from .prose import template_names

NAMES = ("templates", "panels", "valleys", "tones", "dendrogram", "codes", "dimensions", "som")
FIGURES = figure_files(NAMES)
MAX_PANELS, MAX_LEGEND, MAX_PLOTTED = 24, 12, 20_000


def check_panels(column: str | None, table: pd.DataFrame) -> None:
    if column is not None and column not in table.columns.drop("pitch", errors="ignore"):
        mend = " Say who speaks with --speaker." * (column == "speaker")
        raise ValueError(
            f"--panels names {column!r}, but the columns are {listing(table.columns, 30)}.{mend}"
        )


def write_figures(
    run: TemplateRun, folder: Path, style: FigureStyle, panels: str | None
) -> dict[str, PageFigure]:
    figures = {
        name: publish_figure(name, draw, size, folder, style)
        for name, (size, draw) in _plots(run, panels).items()
    }
    save_figure(figures["templates"].figure, folder / "templates.png", dpi=200)
    return figures


def _plots(run: TemplateRun, panels: str | None) -> dict[str, tuple[Size, Draw]]:
    rows = np.flatnonzero(run.is_ok)
    rows = rows[sample_rows(len(rows), MAX_PLOTTED, np.random.RandomState(0))]
    model = run.model
    plots: dict[str, tuple[Size, Draw]] = {"templates": ((7.6, 3.7), partial(_overview, run, rows))}
    if panels is not None:
        plots["panels"] = (8, 4), partial(_panels, run, run.table[panels][run.is_ok])
    if any(voice.valleys for voice in run.recipe.test.voices):
        plots["valleys"] = (7.6, 3.2), lambda ax: plot_valleys(run.recipe.test, ax=ax)
    if run.tones is not None:
        speakers = run.tones["speaker"].unique()[:MAX_PANELS]
        plots["tones"] = (min(8, 1 + 2.2 * len(speakers)), 3), partial(_tone_charts, run, speakers)
    if run.recipe.method in LINKAGES:
        plots["dendrogram"] = (7.6, 3.4), lambda ax: plot_dendrogram(model, ax=ax)
    if isinstance(run.parts.last, SOMClusterer):
        plots["som"] = (5.6, 4.7), lambda ax: plot_som(model, ax=ax)
    elif run.output.has_code:
        table = run.table.iloc[rows[sample_rows(len(rows), MAX_CODES, np.random.RandomState(0))]]
        plots["codes"] = (3.6, 3.1), partial(_codes, run, table)
        plots["dimensions"] = (5.2, 3.2), partial(_dimensions, run, table)
    return plots


def _legend(run: TemplateRun, shares: Any = None) -> list[str] | None:
    return legend_names(template_names(run), shares) if len(run.templates) <= MAX_LEGEND else None


def _overview(run: TemplateRun, rows: np.ndarray, ax: Axes) -> None:
    contours, labels = run.contours[rows], run.labelled["template"].to_numpy()[rows]
    names = _legend(run, run.templates["share"].to_numpy())
    members = names and [contours[labels == k] for k in range(len(names))]
    draw_templates(ax, run.parts.templates(), names, run.parts.axis_label(), members)


def _panels(run: TemplateRun, groups: pd.Series, ax: Axes) -> None:
    is_shown = groups.isin(groups.value_counts(dropna=False).index[:MAX_PANELS]).to_numpy()
    rows = np.flatnonzero(run.is_ok)[is_shown]
    labels = run.labelled["template"].to_numpy()[rows]
    draw_panels(
        ax, run.contours[rows], labels, groups[is_shown], _legend(run), run.parts.axis_label()
    )


def _tone_charts(run: TemplateRun, speakers: Any, ax: Axes) -> None:
    limits: list[float] = []
    for speaker, panel in zip(
        speakers, split_into_panels(ax, speakers, y="Chao level"), strict=True
    ):
        title = panel.get_title()  # of all the names together, so that they stay different
        limits += plot_tone_chart(run.tones, speaker, ax=panel).get_ylim()
        panel.title.set_text(title)
    ax.set_ylim(min(limits), max(limits))
    names = _legend(run) or []
    place_legend(ax, [(legend_line(k), name) for k, name in enumerate(names)])


def _codes(run: TemplateRun, table: pd.DataFrame, ax: Axes) -> None:
    plot_codes(run.model, table, ax=ax)
    if len(run.templates) <= MAX_LEGEND:
        entries = [
            (Line2D([], [], color=colour(k), marker=marker(k), ls="", ms=4), f"{k}: {name}")
            for k, name in enumerate(all_renamed(template_names(run)))
        ]
        place_legend(ax, entries)


def _dimensions(run: TemplateRun, table: pd.DataFrame, ax: Axes) -> None:
    label_axes(plot_code_dimensions(run.model, table, ax=ax), y=run.parts.axis_label())
