"""The report's cards: a template or a segment, drawn and with its sound."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from .._utils.checks import plain_text
from .._utils.types import Floats
from ..dsp.track import FROM_HZ, TO_HZ
from ..plotting.style import all_renamed, colour, own_name, renamed, told_apart
from ..segments.channels import row_channels
from ..segments.table import UNTIMED
from .clips import MAX_SECONDS, ClipEncoder
from .template_run import TemplateRun

MAX_CARDS, N_EXAMPLES, N_DOUBTFUL, MAX_NAME = 36, 4, 9, 100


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
    usual = 0 if run.recipe.center == "none" else FROM_HZ["semitone"](labelled["f0"].median())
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
                "line": _points(template, low, high),
                "inner": _outline(band[1], band[2], low, high),
                "outer": _outline(band[0], band[3], low, high),
                "ticks": [(f"{tick:g}", _height(tick, low, high)) for tick in _ticks(low, high)],
                "hum": None if run.is_scaled else clips.hum(hz, seconds),
                "examples": [],
            }
        )
    closest = [_closest(labelled.iloc[rows]) for rows in members]
    # In rounds, so that every template gets sound before any gets more.
    for turn in range(N_EXAMPLES):
        for card, rows in zip(cards, closest, strict=True):
            if turn < len(rows):
                card["examples"].append(_example(run, rows[turn], clips, (low, high)))
    name_apart([item for card in cards for item in card["examples"]])
    return cards


def _closest(members: pd.DataFrame) -> list[int]:
    """The nearest rows, of different speakers or recordings while there are any."""
    # A scrap of a few frames may match well, and gives the ear nothing.
    is_poor = members["doubtful"] | (
        members["voiced_duration"] < members["voiced_duration"].median()
    )
    ranked = members.assign(is_poor=is_poor).sort_values(["is_poor", "distance"])
    owner = next((name for name in ("speaker", "audio", "recording") if name in ranked), "template")
    turns = ranked.groupby(owner, dropna=False).cumcount()
    return turns.sort_values(kind="stable").index[:N_EXAMPLES].tolist()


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
            | {"doubt": row["doubt"], "span": np.ptp(contour), "behind": _points(template, *limits)}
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


def example(
    row: pd.Series,
    position: int,
    contour: Floats,
    limits: tuple[float, float],
    clips: ClipEncoder,
    channel: int,
) -> dict[str, Any]:
    """For the macro ``example`` in ``parts.html``, once ``name_apart`` has seen all on the page."""
    row = row.dropna()
    # The start and end of an untimed contour are no place in its recording.
    is_timed = row.get("origin") != UNTIMED
    audio = row.get("audio")
    # This name has the folders that tell it from another recording's.
    name = row.get("recording", audio if isinstance(audio, str) else f"row {position + 1}")
    return {
        "name": plain_text(name),
        "times": f"{row['start']:.2f}–{row['end']:.2f} s" if is_timed else None,
        "label": plain_text(row["label"]) if "label" in row else None,
        "speaker": renamed(row["speaker"], MAX_NAME) if "speaker" in row else None,
        "line": _points(contour, *limits),
        "sound": clips.excerpt(audio, row["start"], row["end"], channel) if is_timed else None,
        "is_cut": is_timed and row["end"] - row["start"] > MAX_SECONDS,
    }


def name_apart(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    for item, name in zip(
        items, told_apart((item["name"] for item in items), MAX_NAME), strict=True
    ):
        item["name"] = name
    return items


def _height(value: Any, low: float, high: float) -> Any:
    return np.round(100 * (high - value) / (high - low or 1), 1)


def _points(contour: Floats, low: float, high: float, backwards: bool = False) -> str:
    """SVG coordinates in a box of 200 by 100."""
    pairs = np.c_[np.linspace(0, 200, len(contour)).round(1), _height(contour, low, high)]
    return " ".join(f"{x:g},{y:g}" for x, y in pairs[:: -1 if backwards else 1])


def _outline(lower: Floats, upper: Floats, low: float, high: float) -> str:
    return f"{_points(lower, low, high)} {_points(upper, low, high, backwards=True)}"


def _ticks(low: float, high: float) -> list[float]:
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [tick for tick in ticks if low <= tick <= high]
