"""The ``report.html`` of a comparison, and its figures."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...metrics.model_parts import contour_axis_label
from ...plotting.condition_curves import MAX_BANDS, plot_conditions
from ...plotting.layout import (
    TIME,
    place_legend,
    say_if_partial,
    set_height,
    split_into_panels,
    time_axis,
)
from ...plotting.style import (
    GREY,
    GRID,
    all_renamed,
    band_style,
    colour,
    line_style,
    normalised_time,
)
from ...stats.conditions.comparison import Comparison
from ...stats.conditions.design import ALPHA, point_times, speaker_curves
from ..examples import Examples, best_examples
from ..prose import describe_table, shown_of, value_unit
from ..rendering import MAX_PANELS, PageFigure, Report, figure_files
from . import prose

FIGURES = figure_files(("means", "bands", "differences", "speakers", "components", "scores"))
# These limit what illustrates a result, and never the results: examples, and speakers' own curves.
MAX_CARDS, MAX_SPEAKERS, MAX_DOTS = 12, 24, 60
# So many conditions can share one pair of axes, and so many have lines that can be told apart.
MAX_TOGETHER, MAX_LINES = 12, 40
# Pairs that do not differ fill the figure of differences up to so many panels.
USUAL_PAIRS = 21
SIZE = 8, 3.9  # inches
# No browser opens a table with more findings.
MAX_ROWS = 20_000


def write_comparison(found: Comparison, report: Report) -> None:
    features, examples = found.feature_differences, report.examples(found.tokens, found.contours)
    with report.style:
        names, cards = prose.condition_names(found), _cards(found, examples)
        stretches = found.stretches.nsmallest(MAX_ROWS, "p").sort_index()
        untested = found.pairs[found.pairs["p"].isna()].astype(object)
        report.write(
            "comparison/page.html",
            examples,
            found=found,
            prose=prose,
            corpus=describe_table(found.table),
            names=names,
            counts=found.counts.to_dict("records"),
            untested=[f"{names[a]} − {names[b]}" for a, b in untested[["a", "b"]].to_numpy()],
            value_unit=value_unit(found.step),
            figures=comparison_figures(found, report),
            stretches=prose.stretch_rows(found, stretches),
            components=_findings(found.component_differences, "component", names),
            features=None if features is None else _findings(features, "feature", names),
            cards=cards,
            not_shown=list(_not_shown(found, examples)),
        )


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
    design, names = found.design, list(prose.condition_names(found).values())
    means = found.means["mean"].to_numpy().reshape(len(design.levels), -1)
    means = pd.DataFrame(means).ffill(axis=1).bfill(axis=1).to_numpy()  # across voiceless parts
    numbers, closest = found.counts.nlargest(MAX_CARDS, "tokens").sort_index().index, []
    cards: list[dict[str, Any]] = []
    for number in numbers:
        rows, speakers = (
            each[design.conditions == number] for each in (design.rows, design.speakers)
        )
        distances = np.square(found.contours[rows] - means[number]).sum(axis=1)
        durations, doubtful = (found.tokens[name].iloc[rows] for name in ("duration", "doubtful"))
        closest.append(rows[best_examples(distances, durations, doubtful, speakers)])
        cards.append({"name": names[number], "colour": colour(number)})
        if found.step.is_in_semitones:
            seconds = durations.dropna().median()
            cards[-1]["hum"] = examples.hum(means[number], bool(found.step.center), seconds)
    curves = np.r_[means[numbers], found.contours[np.concatenate(closest)]]
    examples.fill(cards, closest, (curves.min(), curves.max()))
    return cards


def _not_shown(found: Comparison, examples: Examples) -> Iterator[str]:
    """What the page leaves out of the analysis, so as to stay small."""
    design, unit = found.design, found.unit
    n_levels, n_speakers = len(design.levels), len(design.speaker_names)
    yield from examples.finish(len(design.rows), "tokens", "tokens")
    yield from shown_of(MAX_CARDS, n_levels, "conditions with examples", "means")
    what = "pairs in its figure of differences, namely those with the smallest p"
    yield from shown_of(len(_drawn_pairs(found)), len(found.pairs), what, "differences")
    yield from shown_of(MAX_ROWS, len(found.stretches), "stretches in its table", "stretches")
    if n_levels > MAX_LINES:
        yield f"With over {MAX_LINES} conditions, the {unit}s' means and the scores are not drawn."
        return
    what = f"{unit}s in its figures, taken evenly from the sorted names"
    yield from shown_of(MAX_SPEAKERS, n_speakers, what, "speaker_means")
    if n_speakers > MAX_DOTS:
        yield f"The figure of scores has dots for at most {MAX_DOTS} {unit}s of a condition."


def comparison_figures(found: Comparison, report: Report) -> dict[str, PageFigure]:
    label, levels = contour_axis_label(found.step), found.design.levels.tolist()
    means = _listed(found.means, levels)
    curves: dict[str, Any] = {
        "means": partial(_bands, means, levels, label),
        "differences": partial(_differences, found),
        "components": partial(_components, found, label),
    }
    if len(levels) <= MAX_TOGETHER:
        curves |= {"bands": curves["means"]} if len(levels) > MAX_BANDS else {}
        curves["means"] = lambda ax: plot_conditions(means, ylabel=label, ax=ax)
    if len(found.design.speaker_names) > 1 and len(levels) <= MAX_LINES:
        curves["speakers"] = partial(_speakers, found, levels, label)
    figures = {name: report.figure(name, draw, SIZE, found.step) for name, draw in curves.items()}
    if len(levels) <= MAX_LINES:
        figures["scores"] = report.figure("scores", partial(_scores, found, levels), SIZE)
    return figures


def _listed(table: pd.DataFrame, levels: list[Any]) -> pd.DataFrame:
    return table.assign(condition=pd.Categorical(table["condition"], levels))


def _drawn_pairs(found: Comparison) -> pd.Index:
    """Each that differs, each condition's surest, and then the next surest."""
    pairs = found.pairs.sort_values(["p", "p_uncorrected"], kind="stable")
    is_new = ~pd.Series(pairs[["a", "b"]].to_numpy().ravel()).duplicated().to_numpy()
    is_due = is_new.reshape(-1, 2).any(axis=1) | (pairs["p"] < ALPHA).to_numpy()
    order = pairs.index[np.argsort(~is_due, kind="stable")]
    return order[: np.clip(is_due.sum(), USUAL_PAIRS, MAX_PANELS)]


def _differences(found: Comparison, ax: Axes) -> None:
    drawn, rows = _drawn_pairs(found), found.differences
    label = f"Difference in {value_unit(found.step)}"
    plot_conditions(rows[(rows.index // found.step.n_points).isin(drawn)], ylabel=label, ax=ax)
    what = "pairs, those with the smallest p"
    if not (found.pairs["p"].drop(drawn) < ALPHA).any():
        what = "pairs; no other was found to differ"
    say_if_partial(ax, len(drawn), len(found.pairs), what)


def _speakers(found: Comparison, levels: list[Any], label: str, ax: Axes) -> None:
    curves, names = _listed(found.speaker_curves, levels), found.design.speaker_names
    # Evenly through the list, as speakers' names often sort by their group.
    shown = names[np.linspace(0, len(names) - 1, min(len(names), MAX_SPEAKERS)).astype(int)]
    plot_conditions(curves[curves["speaker"].isin(shown)], ylabel=label, ax=ax)
    say_if_partial(ax, len(shown), len(names), f"{found.unit}s")


def _bands(means: pd.DataFrame, levels: list[Any], label: str, ax: Axes) -> None:
    """A panel for each condition. Too many for that share panels, and have a legend in each."""
    time, names = point_times(means).unique(), all_renamed(levels)
    mean, low, high = (
        means[n].to_numpy().reshape(len(levels), -1) for n in ("mean", "low", "high")
    )
    groups = np.array_split(range(len(levels)), min(len(levels), MAX_PANELS))
    titles = levels if len(groups) == len(levels) else [""] * len(groups)
    for own, panel in zip(groups, split_into_panels(ax, titles, TIME, label), strict=True):
        panel.plot(time, mean.T if len(levels) <= MAX_LINES else mean[own].T, color=GRID, lw=0.8)
        for k in own:
            panel.fill_between(time, low[k], high[k], **band_style(k))
            panel.plot(time, mean[k], lw=1.8, label=f" {names[k]}", **line_style(k % MAX_LINES))
        if titles is not levels:
            panel.legend(fontsize="x-small", frameon=False, loc="upper left")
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
    means = _listed(found.component_means, levels)
    own = _listed(speaker_curves(found.design_of(found.components.scores)), levels)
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
    ax.set_yticks(range(len(levels)), all_renamed(levels, 24))
    ax.set_ylim(len(levels) - 0.4, -0.5)
    height = ax.figure.bbox.height / ax.figure.dpi
    set_height(ax, height * max(1, (len(levels) + 2) / 9))
