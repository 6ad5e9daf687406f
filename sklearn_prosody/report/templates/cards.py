"""The cards of the templates' report: each template drawn, hummed and with its examples."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from ..._utils.types import Floats, Ints
from ..._utils.wording import plain_text
from ...dsp.pitch_units import FROM_HZ, TO_HZ
from ...plotting.shown_names import all_renamed, own_name
from ...plotting.style import colour
from ...segments.table import row_channels
from ...templates.run import TemplateRun
from ..clips import ClipEncoder
from ..examples import best_examples, example, in_rounds, name_apart, svg_height, svg_points

MAX_CARDS, N_DOUBTFUL = 36, 9


def template_names(run: TemplateRun) -> list[str]:
    """A seed that is only a number gets its column's name, or it would pass for the template's."""
    names = [plain_text(name) for name in run.templates["name"]]
    return [
        f"{run.recipe.seeds} {name}" if name.isdecimal() and own_name(name) is None else name
        for name in names
    ]


def shown_names(run: TemplateRun) -> list[str]:
    return all_renamed(template_names(run), 60)


def shown_templates(run: TemplateRun) -> pd.DataFrame:
    """The largest, in their own order."""
    return run.templates.nlargest(MAX_CARDS, "count").sort_index().query("count > 0")


def template_cards(run: TemplateRun, clips: ClipEncoder) -> list[dict[str, Any]]:
    labelled, templates, shown = run.labelled, run.parts.templates(), shown_templates(run)
    members = [np.flatnonzero(labelled["template"] == k) for k in shown["template"]]
    bands = [np.percentile(run.contours[rows], [10, 25, 75, 90], axis=0) for rows in members]
    low, high = float(np.min(bands)), float(np.max(bands))
    usual = (
        0 if run.recipe.center == "none" else FROM_HZ["semitone"](labelled["f0"].dropna().median())
    )
    names, cards = shown_names(run), []
    for row, band in zip(shown.itertuples(), bands, strict=True):
        template = templates[row.template]
        hz = TO_HZ["semitone"](template + usual)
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
                "hum": None if run.is_scaled else clips.hum(hz, seconds),
                "examples": [],
            }
        )
    closest: list[Ints] = [rows[_closest(labelled.iloc[rows])] for rows in members]
    for examples, row in in_rounds(cards, closest):
        examples.append(_example(run, row, clips, (low, high)))
    name_apart([item for card in cards for item in card["examples"]])
    return cards


def _closest(members: pd.DataFrame) -> Ints:
    owner = next((n for n in ("speaker", "audio", "recording") if n in members), "template")
    columns = "distance", "voiced_duration", "doubtful", owner
    return best_examples(*(members[name] for name in columns))


def doubtful_examples(run: TemplateRun, clips: ClipEncoder) -> list[dict[str, Any]]:
    rows = run.labelled[run.is_ok & run.labelled["doubtful"]]
    rows = rows.sort_values("distance", ascending=False)
    chosen = rows.groupby("doubt").cumcount().sort_values(kind="stable").index[:N_DOUBTFUL]
    items, templates, names = [], run.parts.templates(), shown_names(run)
    for position in chosen:
        row = run.labelled.iloc[position]
        both = contour, template = run.contours[position], templates[row["template"]]
        limits = np.min(both) - 0.5, np.max(both) + 0.5
        items.append(
            _example(run, position, clips, limits)
            | {
                "doubt": row["doubt"],
                "span": np.ptp(contour),
                "behind": svg_points(template, *limits),
            }
            | {"template": f"template {row['template']}, {names[row['template']]}"}
        )
    return name_apart(items)


def _example(
    run: TemplateRun, position: int, clips: ClipEncoder, limits: tuple[float, float]
) -> dict[str, Any]:
    channel = int(row_channels(run.table.iloc[[position]])[0])
    return example(
        run.labelled.iloc[position], position, run.contours[position], limits, clips, channel
    )


def _outline(lower: Floats, upper: Floats, low: float, high: float) -> str:
    return f"{svg_points(lower, low, high)} {svg_points(upper, low, high, backwards=True)}"


def _ticks(low: float, high: float) -> list[float]:
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [tick for tick in ticks if low <= tick <= high]
