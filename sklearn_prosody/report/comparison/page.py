"""The ``report.html`` of a comparison, and its figures."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from pandas.api.types import is_numeric_dtype

from ...metrics.model_parts import contour_axis_label
from ...plotting.condition_curves import MAX_BANDS, plot_conditions, result_titles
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
    renamed,
)
from ...stats.conditions.comparison import Comparison, Findings
from ...stats.conditions.tidy import ALPHA, OPEN, PANEL, find_stretches, point_times, summarised
from ..examples import MAX_NAME, Examples, best_examples
from ..prose import describe_table, shown_of, value_unit
from ..rendering import MAX_PANELS, PageFigure, Report, figure_files
from . import methods, prose

FIGURES = figure_files("means bands effects differences speakers components scores".split())
# These limit what illustrates a result, and never the results: examples, and speakers' own curves.
MAX_CARDS, MAX_SPEAKERS, MAX_DOTS = 12, 24, 60
# So many conditions can share one pair of axes, and so many have lines that can be told apart.
MAX_TOGETHER, MAX_LINES = 12, 40
# Pairs that do not differ fill the figure of differences up to so many panels.
USUAL_PAIRS = 24
SIZE = 8, 3.9  # inches
# No browser opens a table with more findings.
MAX_ROWS = 20_000


def write_comparison(found: Comparison, report: Report) -> None:
    examples, (_, effects, differences) = (
        report.examples(found.tokens, found.contours),
        found.of_contours,
    )
    with report.style:
        cards = _cards(found, examples)
        report.write(
            "comparison/page.html",
            examples,
            found=found,
            prose=prose,
            paragraph=methods.methods(found),
            script=methods.script(found),
            corpus=describe_table(found.table),
            names=prose.condition_names(found),
            counts=found.counts.to_dict("records"),
            value_unit=value_unit(found.step),
            figures=comparison_figures(found, report),
            effects=None if effects is None else _along_the_contour(found, effects),
            pairs=None if differences is None else _along_the_contour(found, differences),
            components=_measures(found.of_components, "component"),
            features=found.of_features and _measures(found.of_features, "feature"),
            cards=cards,
            not_shown=list(_not_shown(found, examples)),
        )


def _along_the_contour(found: Comparison, results: pd.DataFrame) -> dict[str, Any]:
    each, stretches = summarised(results), find_stretches(results)
    return {
        "stretches": prose.stretch_rows(found, stretches.nsmallest(MAX_ROWS, "p").sort_index()),
        "untested": {
            "for lack of tokens" if note == OPEN else f"for lack of {found.unit}s": result_titles(
                own, MAX_NAME
            )
            for note, own in each[each["p"].isna()].groupby("note")
        },
        "n_tested": each["p"].count(),
    }


def _measures(findings: Findings, kind: str) -> dict[str, Any]:
    tests = pd.concat([table[[kind, "p"]] for table in findings.tests])
    return {
        "n_tested": tests.dropna()[kind].nunique(),
        "n_differing": tests.loc[tests["p"] < ALPHA, kind].nunique(),
        "tables": [_differing(table, kind) for table in findings.tests],
    }


def _differing(tests: pd.DataFrame, kind: str) -> dict[str, Any]:
    """The measures that differ, the surest first, each with its surest results."""
    differing = tests[tests["p"] < ALPHA].sort_values("p", kind="stable")
    # In rounds, so that every measure is named before any gets a second row.
    turns = differing.groupby(kind).cumcount().sort_values(kind="stable")
    shown = differing[differing.index.isin(turns.index[:MAX_ROWS])]
    groups = dict(list(shown.groupby(kind, sort=False)))
    order = sorted(groups) if kind == "component" else groups
    return {
        "of_pairs": "a" in tests,
        "n_hidden": len(differing) - len(shown),
        "rows": [
            cells | {"name": name, "is_first": place == 0}
            for name in order
            for place, cells in enumerate(prose.result_rows(groups[name]))
        ],
    }


def _cards(found: Comparison, examples: Examples) -> list[dict[str, Any]]:
    design, names = found.design, list(prose.condition_names(found).values())
    means = found.of_contours.means.groupby(["condition", "point"])["mean"].mean().unstack()
    means = (
        means.reindex(design.levels).ffill(axis=1).bfill(axis=1).fillna(0).to_numpy()
    )  # no voice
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
    for results in found.of_contours.tests:
        each, (noun, name, stretches) = summarised(results), _names(results)
        what = f"{noun} in its figure of {name}, namely those with the smallest p"
        yield from shown_of(len(_drawn(each)), len(each), what, name)
        yield from shown_of(
            MAX_ROWS, len(find_stretches(results)), "stretches in its table", stretches
        )
    if n_levels > MAX_LINES:
        yield f"With over {MAX_LINES} conditions, the {unit}s' means and the scores are not drawn."
        return
    what = f"{unit}s in its figures, taken evenly from the sorted names"
    yield from shown_of(MAX_SPEAKERS, n_speakers, what, "speaker_means")
    if n_speakers > MAX_DOTS:
        yield f"The figure of scores has dots for at most {MAX_DOTS} {unit}s of a condition."


def comparison_figures(found: Comparison, report: Report) -> dict[str, PageFigure]:
    label, levels = contour_axis_label(found.step), found.design.levels.tolist()
    means = _listed(found.of_contours.means, levels)
    bands = partial(_bands, means, levels, label)
    curves: dict[str, Any] = {"means": bands, "components": partial(_components, found, label)}
    curves |= {_names(each)[1]: partial(_results, found, each) for each in found.of_contours.tests}
    if (lines := _in_panels(found, means)) is not None:
        curves["means"] = lambda ax: plot_conditions(lines, ylabel=label, ax=ax)
        if len(lines["condition"].cat.categories) > MAX_BANDS and not found.labels.panel:
            curves["bands"] = bands
    if len(found.design.speaker_names) > 1 and len(levels) <= MAX_LINES:
        curves["speakers"] = partial(_speakers, found, levels, label)
    figures = {name: report.figure(name, draw, SIZE, found.step) for name, draw in curves.items()}
    if len(levels) <= MAX_LINES:
        figures["scores"] = report.figure("scores", partial(_scores, found, levels), SIZE)
    return figures


def _listed(table: pd.DataFrame, levels: list[Any]) -> pd.DataFrame:
    return table.assign(condition=pd.Categorical(table["condition"], levels))


def _in_panels(found: Comparison, means: pd.DataFrame) -> pd.DataFrame | None:
    """Of two columns, the first gives the panels and the second the lines. None for many."""
    if PANEL in means:
        return means
    # A bare number would not say what it is.
    parts = found.labels.parts.apply(
        lambda own: renamed(own.name) + " " + own.map(renamed) if is_numeric_dtype(own) else own
    )
    if parts.shape[1] == 2 and parts.nunique().max() <= MAX_TOGETHER:
        first, second = (parts.loc[means["condition"], name].to_numpy() for name in parts)
        return _listed(means.assign(panel=first, condition=second), list(dict.fromkeys(second)))
    return means if len(found.design.levels) <= MAX_TOGETHER else None


def _names(results: pd.DataFrame) -> tuple[str, str, str]:
    """What each is called, and the names of their table and of their stretches'."""
    if "term" in results:
        return "coefficients", "effects", "effect_stretches"
    return "pairs", "differences", "stretches"


def _drawn(results: pd.DataFrame) -> pd.Index:
    """Each that differs, each condition's or term's surest, and then the next surest."""
    results = results.sort_values(["p", "p_uncorrected"], kind="stable")
    names = results.filter(["a", "b", "term"]).to_numpy()
    is_new = ~pd.Series(names.ravel()).duplicated().to_numpy().reshape(names.shape)
    is_due = is_new.any(axis=1) | (results["p"] < ALPHA).to_numpy()
    order = results.index[np.argsort(~is_due, kind="stable")]
    return order[: np.clip(is_due.sum(), USUAL_PAIRS, MAX_PANELS)]


def _results(found: Comparison, results: pd.DataFrame, ax: Axes) -> None:
    drawn, noun = _drawn(each := summarised(results)), _names(results)[0]
    label = f"{'Effect' if 'term' in results else 'Difference'} in {value_unit(found.step)}"
    is_drawn = np.isin(np.arange(len(results)) // found.step.n_points, drawn)
    plot_conditions(results[is_drawn], ylabel=label, ax=ax)
    what = f"{noun}, those with the smallest p"
    if not (each["p"].drop(drawn) < ALPHA).any():
        what = f"{noun}; no other was found to differ"
    say_if_partial(ax, len(drawn), len(each), what)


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
    design = found.design_of(found.components.scores)
    means, own = _listed(design.means(), levels), _listed(design.speaker_curves(), levels)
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
