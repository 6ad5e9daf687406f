"""The ``report.html`` of the templates: one page that works offline."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from ..._utils.notices import Notice
from ..._utils.types import Floats
from ..._utils.wording import first_few
from ...metrics.scorers import shape_r2
from ...plotting.codes import MAX_CODES
from ...plotting.shown_names import (
    all_renamed,
    renamed,
    shortened,
    told_apart,
    warn_of_unused_names,
)
from ...plotting.style import FigureStyle, colour
from ...templates.run import NOT_GROUPINGS, TemplateRun
from ..examples import Examples, best_examples, svg_height, svg_points
from ..prose import describe_table, shown_of
from ..rendering import PageFigure, write_report_page
from . import prose
from .figures import MAX_LEGEND, MAX_PANELS, MAX_PLOTTED, write_figures
from .prose import template_names

# What keeps the page small and readable for any corpus.
MAX_COLUMNS, MAX_ROWS, MAX_NAMED, MAX_CARDS, N_DOUBTFUL = 9, 40, 40, 36, 9
# So many templates fit across a sheet of paper.
MAX_ACROSS = 7


def write_report(
    run: TemplateRun,
    folder: Path,
    style: FigureStyle,
    notices: Sequence[Notice],
    panels: str | None,
) -> None:
    with style:
        _write(run, folder, write_figures(run, folder, style, panels), notices, panels)
    warn_of_unused_names(style)


def _write(
    run: TemplateRun,
    folder: Path,
    figures: dict[str, PageFigure],
    notices: Sequence[Notice],
    panels: str | None,
) -> None:
    labelled, ok = run.labelled, run.labelled[run.is_ok]
    examples = Examples(labelled, run.contours, run.loaded.source.settings.channel)
    cards, doubtful = _cards(run, examples), _doubtful(run, examples)
    write_report_page(
        "templates/page.html",
        folder,
        run.loaded,
        labelled["status"],
        notices,
        corpus=describe_table(run.table),
        run=run,
        prose=prose,
        n_ok=len(ok),
        shape_r2=shape_r2(run.contours, labelled["template"].to_numpy()),
        stability=run.stability,
        figures=figures,
        panels=panels,
        voices=all_renamed(
            (voice.speaker or "All contours" for voice in run.recipe.test.voices), 40
        ),
        has_bands=len(run.templates) <= MAX_LEGEND,
        not_shown=list(_not_shown(run, examples, panels)),
        uncounted=_uncounted(run),
        cards=cards,
        breakdowns=_breakdowns(run),
        doubts=ok["doubt"][ok["doubtful"]].value_counts().to_dict(),
        doubtful=doubtful,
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
        levels = list(zip(kept.index, all_renamed(kept.index, 40), kept, strict=True))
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
    what = "templates on cards and in its tables, namely the largest"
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
    labelled, templates, shown = run.labelled, run.parts.templates(), _shown_templates(run)
    members = [np.flatnonzero(labelled["template"] == k) for k in shown["template"]]
    bands = [np.percentile(run.contours[rows], [10, 25, 75, 90], axis=0) for rows in members]
    low, high = float(np.min(bands)), float(np.max(bands))
    is_centred = run.recipe.center != "none"
    names, cards = _shown_names(run), []
    for row, band in zip(shown.itertuples(), bands, strict=True):
        template = templates[row.template]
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
                "hum": not run.is_scaled and examples.hum(template, is_centred, row.duration),
            }
        )
    owner = next((n for n in ("speaker", "audio", "recording") if n in labelled), "template")
    columns = [labelled[name] for name in ("distance", "voiced_duration", "doubtful", owner)]
    closest = [rows[best_examples(*(each.iloc[rows] for each in columns))] for rows in members]
    examples.fill(cards, closest, (low, high))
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
        items.append(item := examples.one(position, limits))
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
