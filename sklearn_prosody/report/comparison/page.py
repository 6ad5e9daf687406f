"""The ``report.html`` of a comparison: one page that works offline."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.notices import Notice
from ...plotting.shown_names import warn_of_unused_names
from ...plotting.style import FigureStyle, colour
from ...stats.conditions.comparison import Comparison
from ...stats.conditions.design import ALPHA
from ..examples import Examples, best_examples
from ..prose import describe_table, shown_of
from ..rendering import write_report_page
from . import prose as prose
from .figures import (
    MAX_CONDITIONS,
    MAX_DOTS,
    MAX_PAIRS,
    MAX_SPEAKERS,
    comparison_figures,
    shown_conditions,
)

MAX_ROWS = 30


def write_comparison(
    found: Comparison, folder: Path, style: FigureStyle, notices: Sequence[Notice]
) -> None:
    features = found.feature_differences
    examples = Examples(found.tokens, found.contours, found.loaded.source.settings.channel)
    with style:
        names, cards = prose.condition_names(found), _cards(found, examples)
        stretches = found.stretches.nsmallest(MAX_ROWS, "p").sort_index()
        write_report_page(
            "comparison/page.html",
            folder,
            found.loaded,
            found.tokens["status"],
            notices,
            found=found,
            prose=prose,
            corpus=describe_table(found.table),
            names=names,
            counts=found.counts.nlargest(MAX_ROWS, "tokens").sort_index().to_dict("records"),
            figures=comparison_figures(found, folder, style),
            stretches=prose.stretch_rows(found, stretches),
            components=_findings(found.component_differences, "component", names),
            features=None if features is None else _findings(features, "feature", names),
            cards=cards,
            not_shown=list(_not_shown(found, examples)),
        )
    warn_of_unused_names(style)


def _findings(tests: pd.DataFrame, kind: str, names: dict[Any, str]) -> dict[str, Any]:
    """The measures that differ, the surest first, each with its surest pairs."""
    differing = tests[tests["p"] < ALPHA].sort_values("p", kind="stable")
    # In rounds, so that every measure is named before any gets a second row.
    turns = differing.groupby(kind).cumcount().sort_values(kind="stable")
    shown = differing[differing.index.isin(turns.index[:MAX_ROWS])]
    groups = dict(list(shown.groupby(kind, sort=False)))
    order = sorted(groups) if kind == "component" else groups
    return {
        "n_tested": tests.loc[tests["p"].notna(), kind].nunique(),
        "n_differing": differing[kind].nunique(),
        "n_hidden": len(differing) - len(shown),
        "rows": [
            prose.result_cells(row, names) | {"name": name, "row": row, "is_first": place == 0}
            for name in order
            for place, row in enumerate(groups[name].itertuples())
        ],
    }


def _cards(found: Comparison, examples: Examples) -> list[dict[str, Any]]:
    design, levels, names = found.design, shown_conditions(found), prose.condition_names(found)
    means = found.means["mean"].to_numpy().reshape(len(design.levels), -1)
    numbers, closest = design.levels.get_indexer(levels), []
    cards: list[dict[str, Any]] = []
    for k, (level, number) in enumerate(zip(levels, numbers, strict=True)):
        rows, speakers = (
            each[design.conditions == number] for each in (design.rows, design.speakers)
        )
        distances = np.square(found.contours[rows] - means[number]).sum(axis=1)
        durations, doubtful = (found.tokens[name].iloc[rows] for name in ("duration", "doubtful"))
        closest.append(rows[best_examples(distances, durations, doubtful, speakers)])
        cards.append({"name": names[level], "colour": colour(k)})
        if found.step.is_in_semitones:
            seconds = durations.dropna().median()
            cards[-1]["hum"] = examples.hum(means[number], bool(found.step.center), seconds)
    curves = np.r_[means[numbers], found.contours[np.concatenate(closest)]]
    examples.fill(cards, closest, (curves.min(), curves.max()))
    return cards


def _not_shown(found: Comparison, examples: Examples) -> Iterator[str]:
    """What the page leaves out of the analysis, so as to stay small."""
    design, unit = found.design, found.unit
    n_pairs, n_speakers = len(found.differences) // found.step.n_points, len(design.speaker_names)
    yield from examples.finish(len(design.rows), "tokens", "tokens")
    what = "conditions in its figures, namely those with the most tokens"
    yield from shown_of(MAX_CONDITIONS, len(design.levels), what, "means")
    what = "pairs in its figures, namely those with the smallest p"
    yield from shown_of(MAX_PAIRS, n_pairs, what, "differences")
    what = f"{unit}s in its figures, taken evenly from the sorted names"
    yield from shown_of(MAX_SPEAKERS, n_speakers, what, "speaker_means")
    if n_speakers > MAX_DOTS:
        yield f"The figure of scores has dots for at most {MAX_DOTS} {unit}s of a condition."
    yield from shown_of(MAX_ROWS, len(design.levels), "conditions in its table of counts", "means")
    yield from shown_of(MAX_ROWS, len(found.stretches), "stretches in its table", "stretches")
