"""The ``report.html`` of the templates: one page that works offline."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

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
from ..clips import ClipEncoder
from ..embedding import PageFigure
from ..examples import missing_sound
from ..rendering import write_page
from ..run_facts import run_facts
from . import prose
from .cards import MAX_CARDS, doubtful_examples, shown_names, shown_templates, template_cards
from .figures import MAX_LEGEND, MAX_PANELS, MAX_PLOTTED, write_figures

# What keeps the page small and readable for any corpus.
MAX_COLUMNS, MAX_ROWS, MAX_NAMED = 9, 40, 40
# So many templates fit across a sheet of paper.
MAX_ACROSS = 7


def write_report(
    run: TemplateRun, folder: Path, style: FigureStyle | None = None, panels: str | None = None
) -> None:
    with style or FigureStyle() as style:
        _write(run, folder, write_figures(run, folder, style, panels), panels)
    warn_of_unused_names(style)


def _write(
    run: TemplateRun, folder: Path, figures: dict[str, PageFigure], panels: str | None
) -> None:
    clips = ClipEncoder(run.pitch.channel)
    labelled = run.labelled
    ok = labelled[run.is_ok]
    cards, doubtful = template_cards(run, clips), doubtful_examples(run, clips)
    examples = [item for card in cards for item in card["examples"]] + doubtful
    write_page(
        "templates/page.html",
        folder / "report.html",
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
        **run_facts(run.loaded, labelled["status"]),
    )


def _breakdowns(run: TemplateRun) -> list[dict[str, Any]]:
    """Each template's count for the speakers, and for the levels of the user's columns."""
    shown, names, tables = shown_templates(run)["template"].to_numpy(), shown_names(run), []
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


def _not_shown(
    run: TemplateRun, examples: list[dict[str, Any]], panels: str | None
) -> Iterator[str]:
    """What the page leaves out of the analysis, so as to stay small."""
    n_ok, k = run.is_ok.sum(), len(run.templates)
    yield f"The examples are {len(examples):,} of the {n_ok:,} contours. All are in segments.csv."
    yield from missing_sound(examples)
    if k > MAX_CARDS:
        yield (
            f"Only the {MAX_CARDS} largest of the {k:,} templates have a card and a column in the "
            "tables. All are in templates.csv and counts.csv."
        )
    if k > MAX_LEGEND:
        yield f"With more than {MAX_LEGEND} templates, the figures have no bands and no legend."
    elif n_ok > MAX_PLOTTED:
        yield f"The bands of the first figure come from {MAX_PLOTTED:,} contours, drawn at random."
    if n_ok > MAX_CODES and run.output.has_code:
        yield f"The figures of the code come from {MAX_CODES:,} contours, drawn at random."
    if run.tones is not None and (n := run.tones["speaker"].nunique()) > MAX_PANELS:
        yield f"Only {MAX_PANELS} of the {n:,} speakers have a tone chart. All are in tones.csv."
    if panels and (n := run.table[panels][run.is_ok].nunique(dropna=False)) > MAX_PANELS:
        yield f"Only the {MAX_PANELS} commonest of the {n:,} values of {panels} have a panel."
