"""The ``report.html`` of a comparison, and its figures."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..._utils.notices import Notice
from ...metrics.model_parts import contour_axis_label
from ...plotting.condition_curves import MAX_BANDS, plot_conditions
from ...plotting.layout import TIME, place_legend, set_height, split_into_panels, time_axis
from ...plotting.style import (
    GREY,
    GRID,
    FigureStyle,
    all_renamed,
    band_style,
    colour,
    line_style,
    normalised_time,
    warn_of_unused_names,
)
from ...stats.conditions.comparison import Comparison
from ...stats.conditions.design import ALPHA, point_times, speaker_curves
from ..examples import Examples, best_examples
from ..prose import describe_table, shown_of
from ..rendering import PageFigure, figure_files, publish_figure, write_report_page
from . import prose

MAX_ROWS = 30

FIGURES = figure_files(("means", "bands", "differences", "speakers", "components", "scores"))
# What keeps the page small and readable for any corpus.
MAX_CONDITIONS, MAX_PAIRS, MAX_SPEAKERS, MAX_DOTS = 12, 21, 24, 60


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


def shown_conditions(found: Comparison) -> list[Any]:
    """Those with the most tokens, in their own order."""
    return found.counts.nlargest(MAX_CONDITIONS, "tokens").sort_index()["condition"].tolist()


def comparison_figures(
    found: Comparison, folder: Path, style: FigureStyle
) -> dict[str, PageFigure]:
    label, levels = contour_axis_label(found.step), shown_conditions(found)
    means, unit = _of_conditions(found.means, levels), prose.value_unit(found)
    differences = _surest_pairs(found.differences)
    plots: dict[str, Any] = {
        "means": lambda ax: plot_conditions(means, ylabel=label, ax=ax),
        "differences": lambda ax: plot_conditions(
            differences, ylabel=f"Difference in {unit}", ax=ax
        ),
        "components": partial(_components, found, label),
        "scores": partial(_scores, found, levels),
    }
    if len(levels) > MAX_BANDS:
        plots["bands"] = partial(_bands, means, levels, label)
    if len(found.design.speaker_names) > 1:
        curves = _of_conditions(found.speaker_curves, levels)
        names = curves["speaker"].unique()
        # Evenly through the list, as speakers' names often sort by their group.
        shown = names[np.linspace(0, len(names) - 1, min(len(names), MAX_SPEAKERS)).astype(int)]
        curves = curves[curves["speaker"].isin(shown)]
        plots["speakers"] = lambda ax: plot_conditions(curves, ylabel=label, ax=ax)
    return {
        name: publish_figure(name, draw, (8, 3.9), folder, style) for name, draw in plots.items()
    }


def _of_conditions(table: pd.DataFrame, levels: list[Any]) -> pd.DataFrame:
    rows = table[table["condition"].isin(levels)]
    return rows.assign(condition=pd.Categorical(rows["condition"], levels))


def _surest_pairs(differences: pd.DataFrame) -> pd.DataFrame:
    pairs = differences.groupby(["a", "b"], sort=False).ngroup()
    lowest = differences["p_uncorrected"].groupby(pairs).min().fillna(1)
    return differences[pairs.isin(lowest.nsmallest(MAX_PAIRS).index)]


def _bands(means: pd.DataFrame, levels: list[Any], label: str, ax: Axes) -> None:
    time = point_times(means).unique()
    for k, panel in enumerate(split_into_panels(ax, levels, TIME, label)):
        own = means[means["condition"] == levels[k]]
        panel.plot(time, means["mean"].to_numpy().reshape(len(levels), -1).T, color=GRID, lw=0.8)
        panel.fill_between(time, own["low"], own["high"], **band_style(k))
        panel.plot(time, own["mean"], lw=1.8, **line_style(k))
        time_axis(panel)


def _titles(found: Comparison) -> list[str]:
    parts = found.components
    return [f"{name} ({share:.0%})" for name, share in zip(parts.names, parts.shares, strict=True)]


def _components(found: Comparison, label: str, ax: Axes) -> None:
    parts = found.components
    time, panels = normalised_time(parts.mean), split_into_panels(ax, _titles(found), TIME, label)
    for panel, curve in zip(panels, parts.curves, strict=True):
        panel.plot(time, parts.mean + curve, label="score +1", **line_style(0))
        panel.plot(time, parts.mean, color=GREY, lw=0.8, label="mean")
        panel.plot(time, parts.mean - curve, label="score −1", **line_style(1))
        time_axis(panel)
    place_legend(ax)


def _scores(found: Comparison, levels: list[Any], ax: Axes) -> None:
    means = _of_conditions(found.component_means, levels)
    own = _of_conditions(speaker_curves(found.design_of(found.components.scores)), levels)
    own = own.groupby(["condition", "point"], observed=True).head(MAX_DOTS)
    panels = split_into_panels(ax, _titles(found), "Score, in standard deviations")
    for number, panel in enumerate(panels):
        panel.axvline(0, color=GRID, lw=0.8, zorder=0)
        if len(found.design.speaker_names) > 1:
            dots = own[own["point"] == number]
            panel.plot(dots["mean"], dots["condition"].cat.codes + 0.22, ".", color=GREY, ms=3)
        for k, row in enumerate(means[means["point"] == number].itertuples()):
            panel.plot([row.low, row.high], [k, k], color=colour(k), lw=1.6)
            panel.plot(row.mean, k, "o", color=colour(k), ms=4.5)
    ax.set_yticks(range(len(levels)), all_renamed(levels, 16))
    ax.set_ylim(len(levels) - 0.4, -0.5)
    height = ax.figure.bbox.height / ax.figure.dpi
    set_height(ax, height * max(1, (len(levels) + 2) / 9))
