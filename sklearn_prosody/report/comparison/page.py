"""The ``report.html`` of a comparison: one page that works offline."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...dsp.pitch_units import FROM_HZ, TO_HZ
from ...plotting.shown_names import warn_of_unused_names
from ...plotting.style import FigureStyle, colour
from ...segments.table import row_channels
from ...stats.conditions.design import ALPHA
from ..clips import ClipEncoder
from ..examples import best_examples, example, in_rounds, missing_sound, name_apart
from ..rendering import write_page
from ..run_facts import run_facts
from ..templates.prose import corpus
from . import prose as prose
from .figures import (
    MAX_CONDITIONS,
    MAX_DOTS,
    MAX_PAIRS,
    MAX_SPEAKERS,
    comparison_figures,
    shown_conditions,
)
from .found import Comparison

MAX_ROWS = 30


def write_comparison(found: Comparison, folder: Path, style: FigureStyle) -> None:
    features = found.feature_differences
    with style:
        names, cards = prose.condition_names(found), _cards(found)
        stretches = found.stretches.nsmallest(MAX_ROWS, "p").sort_index()
        write_page(
            "comparison/page.html",
            folder / "report.html",
            found=found,
            prose=prose,
            corpus=corpus(found.table),
            names=names,
            counts=found.counts.nlargest(MAX_ROWS, "tokens").sort_index().to_dict("records"),
            figures=comparison_figures(found, folder, style),
            stretches=prose.stretch_rows(found, stretches),
            components=_findings(found.component_differences, "component", names),
            features=None if features is None else _findings(features, "feature", names),
            cards=cards,
            not_shown=list(_not_shown(found, cards)),
            **run_facts(found.loaded, found.tokens["status"]),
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


def _cards(found: Comparison) -> list[dict[str, Any]]:
    design, clips = found.design, ClipEncoder(found.loaded.pitch.channel)
    levels, names = shown_conditions(found), prose.condition_names(found)
    means = found.means["mean"].to_numpy().reshape(len(design.levels), -1)
    numbers = design.levels.get_indexer(levels)
    closest = [_closest(found, number, means[number]) for number in numbers]
    curves = np.r_[means[numbers], found.contours[np.concatenate(closest)]]
    limits = float(curves.min()), float(curves.max())
    cards: list[dict[str, Any]] = [
        {"name": names[level], "colour": colour(k), "examples": []}
        | {"hum": _hum(found, number, means[number], clips)}
        for k, (level, number) in enumerate(zip(levels, numbers, strict=True))
    ]
    for examples, row in in_rounds(cards, closest):
        channel = int(row_channels(found.table.iloc[[row]])[0])
        examples.append(
            example(found.table.iloc[row], row, found.contours[row], limits, clips, channel)
        )
    name_apart([item for card in cards for item in card["examples"]])
    return cards


def _closest(found: Comparison, condition: int, mean: np.ndarray) -> np.ndarray:
    is_own = found.design.conditions == condition
    rows = found.design.rows[is_own]
    tokens = found.tokens.iloc[rows]
    distances = np.square(found.contours[rows] - mean).sum(axis=1)
    speakers = found.design.speakers[is_own]
    return rows[best_examples(distances, tokens["duration"], tokens["doubtful"], speakers)]


def _hum(found: Comparison, condition: int, mean: np.ndarray, clips: ClipEncoder) -> str | None:
    if not found.step.is_in_semitones:
        return None
    tokens, design = found.tokens, found.design
    usual = FROM_HZ["semitone"](tokens["f0"].median()) if found.step.center else 0
    seconds = tokens["duration"].iloc[design.rows[design.conditions == condition]].dropna().median()
    return clips.hum(TO_HZ["semitone"](mean + usual), None if pd.isna(seconds) else seconds)


def _not_shown(found: Comparison, cards: list[dict[str, Any]]) -> Iterator[str]:
    """What the page leaves out of the analysis, so as to stay small."""
    design, examples = found.design, [item for card in cards for item in card["examples"]]
    n_tokens = len(design.rows)
    yield f"The examples are {len(examples):,} of the {n_tokens:,} tokens. All are in tokens.csv."
    yield from missing_sound(examples)
    n_pairs, n_speakers = len(found.differences) // found.step.n_points, len(design.speaker_names)
    limits = (
        (
            MAX_CONDITIONS,
            len(design.levels),
            "conditions, namely those with the most tokens",
            "means",
        ),
        (MAX_PAIRS, n_pairs, "pairs, namely those with the smallest p", "differences"),
        (
            MAX_SPEAKERS,
            n_speakers,
            f"{found.unit}s, taken evenly from the sorted names",
            "speaker_means",
        ),
    )
    for most, total, what, table in limits:
        if total > most:
            yield f"The figures show {most} of the {total:,} {what}. All are in {table}.csv."
    if n_speakers > MAX_DOTS:
        yield f"The figure of scores has dots for at most {MAX_DOTS} {found.unit}s of a condition."
    for total, what in (len(design.levels), "conditions"), (len(found.stretches), "stretches"):
        if total > MAX_ROWS:
            yield f"The table of {what} shows {MAX_ROWS} of its {total:,} rows."
