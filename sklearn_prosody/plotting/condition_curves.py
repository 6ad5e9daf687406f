"""Plots of the mean contours of conditions, and of their differences."""

import re
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..stats.conditions.contours import mean_contours
from ..stats.conditions.pairs import ConditionDesign
from ..stats.conditions.terms import INTERCEPT
from ..stats.conditions.tidy import PANEL, find_stretches, point_times, result_keys, result_value
from .layout import (
    MAX_PANELS,
    TIME,
    axes_or_new,
    in_milliseconds,
    label_axes,
    place_legend,
    split_into_panels,
    time_axis,
)
from .lettering import literal
from .style import GREY, all_renamed, band_style, colour, legend_line, line_style, renamed

# Beyond so many, bands hide each other and the lines.
MAX_BANDS = 4


def plot_conditions(
    data: Any,
    condition: Any = None,
    *,
    speaker: Any = None,
    item: Any = None,
    by_speaker: bool = False,
    bands: bool | None = None,
    ylabel: str | None = None,
    window: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the conditions' mean contours, the differences between them, or a regression's effects.

    Parameters
    ----------
    data : DataFrame or array-like of shape (n_tokens, n_points)
        One of three things:

        - The result of :func:`~sklearn_prosody.mean_contours`. Each condition gets a line. If you
          add a column ``panel``, each of its values gets a panel.
        - The result of :func:`~sklearn_prosody.compare_contours` or of
          :func:`~sklearn_prosody.regress_contours`. Each pair, or each coefficient but the
          intercept, gets a panel, in which a bar marks the stretches where ``p`` is under 0.05.
        - The contours themselves, with ``condition`` and ``speaker``. Their means are drawn.
    condition, speaker, item : array-like of shape (n_tokens,), optional
        The labels of contours, as in :func:`~sklearn_prosody.mean_contours`.
    by_speaker : bool, default=False
        Whether each speaker gets a panel with their own means. It needs the contours themselves,
        or a table of means with a column ``speaker``, which always gets such panels.
    bands : bool, optional
        Whether to draw the confidence bands. By default they are left out where more than four
        conditions share the axes.
    ylabel : str, optional
        What the values are, such as ``"Semitones"``.
    window : pair of float, optional
        The ``window`` of :class:`~sklearn_prosody.SyllableContours`, if the contours have one.
        The time axis is then labelled in milliseconds.
    ax : matplotlib Axes, optional
        Where to draw. Panels share its place. If None, a new figure is made.

    Returns
    -------
    matplotlib Axes
        The axes that were drawn on, or the first panel if there are several. Time runs from 0 to
        1, and the y axis is in the unit of the contours.

    See Also
    --------
    sklearn_prosody.compare_contours : Test where the conditions differ.
    FigureStyle : Set the width, the colours and the names.

    Examples
    --------
    >>> import sklearn_prosody as sp
    >>> contours = np.random.RandomState(0).normal(size=(24, 10)).cumsum(axis=1)
    >>> kind, who = np.tile(["question", "statement"], 12), np.repeat(range(6), 4)
    >>> ax = sp.plotting.plot_conditions(sp.mean_contours(contours, kind, speaker=who))
    >>> len(ax.lines)
    2
    >>> ax = sp.plotting.plot_conditions(sp.compare_contours(contours, kind, speaker=who))
    >>> ax.get_title()
    'question − statement'
    """
    columns = set(data.columns) if isinstance(data, pd.DataFrame) else set()
    if by_speaker and (speaker is None or condition is None) and "speaker" not in columns:
        raise ValueError("by_speaker needs the contours themselves, with condition and speaker.")
    is_effects = {"term", "coefficient", "point", "estimate"} <= columns
    if is_effects or {"a", "b", "point", "difference"} <= columns:
        data = data[data["term"] != INTERCEPT] if is_effects else data
        ylabel = ylabel or ("Effect" if is_effects else "Difference")
        return in_milliseconds(_draw_results(data, bands is not False, ylabel, ax), window)
    if not {"condition", "point", "mean"} <= columns:
        if condition is None:
            raise ValueError(
                "Give the result of mean_contours or of compare_contours, or else contours with "
                "their condition and speaker."
            )
        if by_speaker:
            data = ConditionDesign(data, condition, speaker, item).speaker_curves()
        else:
            data = mean_contours(data, condition, speaker=speaker, item=item)
    return in_milliseconds(_draw_means(data, bands, ylabel or "Mean", ax), window)


def _draw_means(means: pd.DataFrame, bands: bool | None, ylabel: str, ax: Axes | None) -> Axes:
    _require_rows(means)
    means = means.assign(time=point_times(means))
    # A categorical keeps each condition's line the same from one figure to the next.
    is_listed = isinstance(means["condition"].dtype, pd.CategoricalDtype)
    levels = list(means["condition"].cat.categories if is_listed else means["condition"].unique())
    names = all_renamed(levels)
    has_bands = {"low", "high"} <= set(means) and (
        len(levels) <= MAX_BANDS if bands is None else bands
    )
    key = next((name for name in ("speaker", PANEL) if name in means), None)
    if key and (n_panels := means[key].nunique()) > MAX_PANELS:
        raise ValueError(
            f"There are {n_panels:,} {key}s, and at most {MAX_PANELS} panels can be drawn. "
            "Pass the rows of some of them."
        )
    ax = axes_or_new(ax, (7, 3.9))
    if key:
        titles, parts = zip(*means.groupby(key, sort=False, observed=True), strict=True)
        panels = split_into_panels(ax, titles, TIME, ylabel)
    else:
        panels, parts = [label_axes(ax, TIME, ylabel)], (means,)
    for panel, part in zip(panels, parts, strict=True):
        for level, curve in part.groupby("condition", sort=False, observed=True):
            k = levels.index(level)
            if has_bands:
                panel.fill_between(curve["time"], curve["low"], curve["high"], **band_style(k))
            width = 2 if len(panels) == 1 else 1.4
            panel.plot(curve["time"], curve["mean"], lw=width, label=names[k], **line_style(k))
        time_axis(panel)
    drawn = set(means["condition"])
    place_legend(ax, [(legend_line(k), names[k]) for k, n in enumerate(levels) if n in drawn])
    return ax


def _draw_results(found: pd.DataFrame, has_bands: bool, ylabel: str, ax: Axes | None) -> Axes:
    _require_rows(found)
    found = found.assign(time=point_times(found), value=result_value(found))
    results = found.groupby(result_keys(found), sort=False, observed=True)
    titles = result_titles(firsts := results.head(1), 24)
    # A slope is per unit of its number, and so has a scale of its own.
    names = firsts.filter(["term", "coefficient"]).to_numpy() if "term" in found else ()
    has_one_scale = not any({*term.split(":")} & {*own.split(":")} for term, own in names)
    ax = axes_or_new(ax, (7, 3.6))
    panels = [label_axes(ax, TIME, ylabel)]
    if len(titles) > 1:
        label_axes(ax, "", "")
        panels = split_into_panels(ax, [""] * len(titles), TIME, ylabel, has_one_scale)
        if max(map(len, titles)) > 19:
            titles = [
                re.sub(r"(?<=:) | (?=×)" if re.search("[:×]", n) else " (?=−)", "\n", n)
                if len(n) > 14
                else n
                for n in titles
            ]
    half_step = 0.5 / max(found["point"].max(), 1)
    for panel, title, (_, curve) in zip(panels, titles, results, strict=True):
        is_tested = "p" not in curve or curve["p"].notna().any()
        literal(panel.set_title(title + "\n(not tested)" * (not is_tested), fontsize="medium"))
        panel.axhline(0, color=GREY, lw=0.8)
        if has_bands:
            panel.fill_between(curve["time"], curve["low"], curve["high"], **band_style(0))
        panel.plot(curve["time"], curve["value"], color=colour(0), lw=1.8)
        for stretch in find_stretches(curve).itertuples():
            span = curve["time"][curve["point"].between(stretch.first, stretch.last)]
            left, right = span.min() - half_step, span.max() + half_step
            panel.axvspan(left, right, 0, 0.035, color=colour(1), lw=0)
        time_axis(panel)
        if not has_one_scale:
            _limit_to_curves(panel, curve)
    if has_one_scale:
        _limit_to_curves(ax, found)
    return ax


def result_titles(results: pd.DataFrame, limit: int) -> list[str]:
    """For each row, its pair or its coefficient, with the user's own names for the labels."""
    if "a" in results:
        levels = list(dict.fromkeys(results[["a", "b"]].to_numpy(object).ravel()))
        names = dict(zip(levels, all_renamed(levels, limit), strict=True))
        titles = [f"{names[a]} − {names[b]}" for a, b in results[["a", "b"]].to_numpy(object)]
    else:
        titles = [
            _coefficient_title(term, own, limit)
            for term, own in results[["term", "coefficient"]].to_numpy()
        ]
    if PANEL not in results:
        return titles
    return [
        f"{renamed(n, limit)}: {title}" for n, title in zip(results[PANEL], titles, strict=True)
    ]


def _coefficient_title(term: str, coefficient: str, limit: int) -> str:
    if term == coefficient and ":" not in term:
        return f"{renamed(term, limit)}, per unit"
    names, parts = term.split(":"), coefficient.split(":")
    if len(names) == 1 or len(names) != len(parts):  # a label may hold a colon
        names, parts = [term], [coefficient]
    titles = []
    for name, part in zip(names, parts, strict=True):
        is_bracketed = len(parts) > 1 and part != name
        labels = (part[1:-1] if is_bracketed else part).split(" - ")
        title = " − ".join(renamed(label, limit) for label in labels)
        if all(re.fullmatch(r"[-.\d]+|True|False", label) for label in labels):
            title = f"{renamed(name, limit)} {title}"  # a bare number would not say what it is
        titles.append(f"({title})" if is_bracketed else title)
    return " × ".join(titles)


def _limit_to_curves(ax: Axes, found: pd.DataFrame) -> None:
    """With few speakers or tokens, some bands are so wide that they would flatten the curves."""
    bands = found.filter(["low", "high"]).abs().max(axis=1)
    keys = [found[name] for name in result_keys(found)]
    narrowest = bands.groupby(keys, observed=True).median().min()
    reach = np.fmax(2 * found["value"].abs().max(), 2 * narrowest)
    low, high = ax.get_ylim()
    if reach > 0:
        ax.set_ylim(max(low, -reach), min(high, reach))


def _require_rows(table: pd.DataFrame) -> None:
    if table.empty:
        raise ValueError("There is nothing to draw, as the table has no rows.")
