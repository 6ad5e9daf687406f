"""The ``report.html`` of the templates, and its figures."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ..._utils.arrays import sample_rows
from ..._utils.notices import first_few, listing
from ..._utils.types import Floats
from ...cluster.som import SOMClusterer
from ...cluster.template_clusterer import LINKAGES
from ...metrics.scorers import shape_r2
from ...plotting import (
    plot_code_dimensions,
    plot_codes,
    plot_dendrogram,
    plot_som,
    plot_tone_chart,
    plot_valleys,
    save_figure,
)
from ...plotting.codes import MAX_CODES
from ...plotting.layout import place_legend, say_if_partial, split_into_panels
from ...plotting.style import (
    all_renamed,
    colour,
    legend_line,
    marker,
    renamed,
    shortened,
    told_apart,
)
from ...plotting.template_curves import draw_panels, draw_templates, legend_names
from ...segments.table import PITCH
from ...templates.run import NOT_GROUPINGS, TemplateRun
from ...transformers.describe import doubt_time
from ..examples import MAX_NAME, Examples, best_examples, svg_height, svg_points
from ..prose import DOUBTS, describe_table, shown_of
from ..rendering import MAX_PANELS, PageFigure, Report, figure_files
from . import prose
from .prose import template_names

# What keeps the page small and readable for any corpus.
MAX_COLUMNS, MAX_ROWS, MAX_NAMED, MAX_CARDS, N_DOUBTFUL = 9, 40, 40, 36, 9
# So many templates fit across a sheet of paper.
MAX_ACROSS = 7

NAMES = ("templates", "panels", "valleys", "tones", "dendrogram", "codes", "dimensions", "som")
FIGURES = figure_files(NAMES)
MAX_LEGEND, MAX_PLOTTED = 12, 20_000


def write_report(run: TemplateRun, report: Report, panels: str | None) -> None:
    labelled, ok = run.labelled, run.labelled[run.is_ok]
    examples, voices = report.examples(labelled, run.contours), run.recipe.test.voices
    with report.style:
        report.write(
            "templates/page.html",
            examples,
            corpus=describe_table(run.table),
            run=run,
            prose=prose,
            n_ok=len(ok),
            shape_r2=shape_r2(run.contours, labelled["template"].to_numpy()),
            stability=run.stability,
            figures=write_figures(run, report, panels),
            panels=panels,
            voices=all_renamed((voice.speaker or "All contours" for voice in voices), MAX_NAME),
            has_bands=len(run.templates) <= MAX_LEGEND,
            doubtful=_doubtful(run, examples),  # first, so that the budget of sound has room
            cards=_cards(run, examples),
            not_shown=list(_not_shown(run, examples, panels)),
            uncounted=_uncounted(run),
            breakdowns=_breakdowns(run),
            doubts=ok["doubt"][ok["doubtful"]].value_counts().to_dict(),
            meanings=DOUBTS,
        )


def _breakdowns(run: TemplateRun) -> list[dict[str, Any]]:
    """Each template's count for the speakers, and for the levels of the user's columns."""
    shown, names, tables = _shown_templates(run)["template"].to_numpy(), _shown_names(run), []
    for name in run.groupings[:MAX_COLUMNS]:
        cells = run.counts[run.counts["column"] == name]
        totals = cells.groupby("condition", sort=False)["count"].sum()
        kept = totals[totals.index.isin(totals.nlargest(MAX_ROWS).index)]
        cells = cells[cells["condition"].isin(kept.index)].fillna(0)
        by_place = {(cell.condition, cell.template): cell for cell in cells.itertuples()}
        levels = list(zip(kept.index, all_renamed(kept.index, MAX_NAME), kept, strict=True))
        parts = [
            {
                "templates": [(k, colour(k), names[k]) for k in part],
                "rows": [
                    (text, total, [by_place.get((level, k)) for k in part])
                    for level, text, total in levels
                ],
            }
            for part in np.array_split(shown, -(-len(shown) // MAX_ACROSS))
        ]
        tables.append(
            {
                "name": renamed(name, 60),
                "dependence": run.dependence(name),
                "hidden": len(totals) - len(kept),
                "parts": parts,
            }
        )
    return tables


def _uncounted(run: TemplateRun) -> dict[str, str]:
    """The user's columns that have no table on the page, by the reason."""
    ok = run.labelled[run.is_ok]
    own = ok.columns[: ok.columns.get_loc("status")].difference(
        [*NOT_GROUPINGS, *run.groupings], sort=False
    )
    sizes = ok[own].nunique()
    names = {
        "many": [f"{shortened(name, 60)} ({n:,} values)" for name, n in sizes[sizes > 1].items()],
        "one": told_apart(map(str, own[sizes <= 1]), 60),
        "further": told_apart(map(str, run.groupings[MAX_COLUMNS:]), 60),
    }
    return {reason: first_few(each, MAX_NAMED) for reason, each in names.items() if each}


def _not_shown(run: TemplateRun, examples: Examples, panels: str | None) -> Iterator[str]:
    """What the page leaves out of the analysis, so as to stay small."""
    n_ok, k = run.is_ok.sum(), len(run.templates)
    yield from examples.finish(n_ok, "contours", "segments")
    what = "templates with examples and in its tables, namely the largest"
    yield from shown_of(MAX_CARDS, k, what, "templates.csv and counts")
    if k > MAX_LEGEND:
        yield f"With more than {MAX_LEGEND} templates, the figures have no bands and no legend."
    elif n_ok > MAX_PLOTTED:
        yield f"The bands of the first figure come from {MAX_PLOTTED:,} contours, drawn at random."
    if n_ok > MAX_CODES and run.output.has_code:
        yield f"The figures of the code come from {MAX_CODES:,} contours, drawn at random."
    if run.tones is not None:
        yield from shown_of(MAX_PANELS, run.tones["speaker"].nunique(), "tone charts", "tones")
    if panels and (n := run.table[panels][run.is_ok].nunique(dropna=False)) > MAX_PANELS:
        yield f"Only the {MAX_PANELS} commonest of the {n:,} values of {panels} have a panel."


def _shown_names(run: TemplateRun) -> list[str]:
    return all_renamed(template_names(run), 60)


def _shown_templates(run: TemplateRun) -> pd.DataFrame:
    """The largest, in their own order."""
    return run.templates.nlargest(MAX_CARDS, "count").sort_index().query("count > 0")


def _cards(run: TemplateRun, examples: Examples) -> list[dict[str, Any]]:
    labelled, templates, shown = (
        run.labelled,
        run.parts.templates(),
        run.templates.query("count > 0"),
    )
    members = [np.flatnonzero(labelled["template"] == k) for k in shown["template"]]
    bands = [np.percentile(run.contours[rows], [10, 25, 75, 90], axis=0) for rows in members]
    low, high = float(np.min(bands)), float(np.max(bands))
    is_centred = run.recipe.center != "none"
    names, cards, largest = _shown_names(run), [], set(_shown_templates(run)["template"])
    for row, band in zip(shown.itertuples(), bands, strict=True):
        template = templates[row.template]
        is_heard = not run.is_scaled and row.template in largest
        seconds = None if np.isnan(row.duration) else row.duration
        cards.append(
            {
                "row": row,
                "name": names[row.template],
                "seconds": seconds,
                "colour": colour(row.template),
                "line": svg_points(template, low, high),
                "inner": _outline(band[1], band[2], low, high),
                "outer": _outline(band[0], band[3], low, high),
                "ticks": [(f"{tick:g}", svg_height(tick, low, high)) for tick in _ticks(low, high)],
                "hum": is_heard and examples.hum(template, is_centred, row.duration),
            }
        )
    owner = next((n for n in ("speaker", "audio", "recording") if n in labelled), "template")
    columns = [labelled[name] for name in ("distance", "voiced_duration", "doubtful", owner)]
    closest = [rows[best_examples(*(each.iloc[rows] for each in columns))] for rows in members]
    sizes = [None if k in largest else 0 for k in shown["template"]]
    examples.fill(cards, [rows[:n] for rows, n in zip(closest, sizes, strict=True)], (low, high))
    return cards


def _doubtful(run: TemplateRun, examples: Examples) -> list[dict[str, Any]]:
    rows = run.labelled[run.is_ok & run.labelled["doubtful"]]
    rows = rows.sort_values("distance", ascending=False)
    chosen = rows.groupby("doubt").cumcount().sort_values(kind="stable").index[:N_DOUBTFUL]
    items, templates, names = [], run.parts.templates(), _shown_names(run)
    for position in chosen:
        row = run.labelled.iloc[position]
        both = contour, template = run.contours[position], templates[row["template"]]
        limits = np.min(both) - 0.5, np.max(both) + 0.5
        time = doubt_time(run.table[PITCH].iloc[position], row["start"], row["end"], row["doubt"])
        items.append(item := examples.one(position, limits, time))
        item |= {
            "doubt": row["doubt"],
            "span": np.ptp(contour),
            "behind": svg_points(template, *limits),
        }
        item["template"] = f"template {row['template']}, {names[row['template']]}"
    return items


def _outline(lower: Floats, upper: Floats, low: float, high: float) -> str:
    return f"{svg_points(lower, low, high)} {svg_points(upper, low, high, backwards=True)}"


def _ticks(low: float, high: float) -> list[float]:
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [tick for tick in ticks if low <= tick <= high]


def check_panels(column: str | None, table: pd.DataFrame) -> None:
    if column is not None and column not in table.columns.drop("pitch", errors="ignore"):
        mend = " Say who speaks with --speaker." * (column == "speaker")
        raise ValueError(
            f"--panels names {column!r}, but the columns are {listing(table.columns, 30)}.{mend}"
        )


def write_figures(run: TemplateRun, report: Report, panels: str | None) -> dict[str, PageFigure]:
    rows = np.flatnonzero(run.is_ok)
    rows = rows[sample_rows(len(rows), MAX_PLOTTED, np.random.RandomState(0))]
    model, step = run.model, run.parts.part()[0]
    plots: dict[str, Any] = {"templates": (partial(_overview, run, rows), (7.6, 3.7), step)}
    if panels is not None:
        plots["panels"] = partial(_panels, run, run.table[panels][run.is_ok]), (8, 4), step
    if any(voice.valleys for voice in run.recipe.test.voices):
        plots["valleys"] = lambda ax: plot_valleys(run.recipe.test, ax=ax), (7.6, 3.2)
    if run.tones is not None:
        speakers = run.tones["speaker"].unique()
        plots["tones"] = partial(_tone_charts, run, speakers), (min(8, 1 + 2.2 * len(speakers)), 3)
    if run.recipe.method in LINKAGES:
        plots["dendrogram"] = lambda ax: plot_dendrogram(model, ax=ax), (7.6, 3.4)
    if isinstance(run.parts.last, SOMClusterer):
        plots["som"] = lambda ax: plot_som(model, ax=ax), (5.6, 4.7)
    elif run.output.has_code:
        table = run.table.iloc[rows[sample_rows(len(rows), MAX_CODES, np.random.RandomState(0))]]
        plots["codes"] = partial(_codes, run, table), (3.6, 3.1)
        plots["dimensions"] = lambda ax: plot_code_dimensions(model, table, ax=ax), (5.2, 3.2)
    figures = {name: report.figure(name, *plot) for name, plot in plots.items()}
    save_figure(figures["templates"].figure, report.folder / "templates.png", dpi=200)
    return figures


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
    say_if_partial(ax, MAX_PANELS, groups.nunique(dropna=False), "values, the commonest")


def _tone_charts(run: TemplateRun, speakers: Any, ax: Axes) -> None:
    limits: list[float] = []
    panels = split_into_panels(ax, speakers[:MAX_PANELS], y="Chao level")
    for speaker, panel in zip(speakers, panels, strict=False):
        title = panel.get_title()  # of all the names together, so that they stay different
        limits += plot_tone_chart(run.tones, speaker, ax=panel).get_ylim()
        panel.title.set_text(title)
    ax.set_ylim(min(limits), max(limits))
    say_if_partial(ax, len(panels), len(speakers), "speakers")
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
