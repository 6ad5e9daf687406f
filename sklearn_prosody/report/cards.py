"""The report's cards: a template or a segment, drawn and with its sound."""

from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from .._utils.types import Floats
from ..dsp.track import FROM_HZ, TO_HZ
from ..plotting.style import colour
from ..segments.channels import row_channels
from ..segments.table import UNTIMED
from .clips import ClipEncoder
from .template_run import TemplateRun

MAX_CARDS, N_EXAMPLES, N_DOUBTFUL = 36, 4, 9


def shown_templates(run: TemplateRun) -> pd.DataFrame:
    """The largest, in their own order."""
    return run.templates.nlargest(MAX_CARDS, "count").sort_index().query("count > 0")


def template_cards(run: TemplateRun, clips: ClipEncoder) -> list[dict[str, Any]]:
    labelled, templates, shown = run.labelled, run.parts.templates(), shown_templates(run)
    members = [np.flatnonzero(labelled["template"] == k) for k in shown["template"]]
    bands = [np.percentile(run.contours[rows], [10, 25, 75, 90], axis=0) for rows in members]
    low, high = float(np.min(bands)), float(np.max(bands))
    usual = 0 if run.recipe.center == "none" else FROM_HZ["semitone"](labelled["f0"].median())
    cards = []
    for row, band in zip(shown.itertuples(), bands, strict=True):
        template = templates[row.template]
        hz = TO_HZ["semitone"](template + usual)
        seconds = None if np.isnan(row.duration) else row.duration
        cards.append(
            {
                "row": row,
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
    return [_example(run, row, clips, None) for row in chosen]


def _example(
    run: TemplateRun, position: int, clips: ClipEncoder, limits: tuple[float, float] | None
) -> dict[str, Any]:
    row, contour = run.labelled.iloc[position].dropna(), run.contours[position]
    # The start and end of an untimed contour are no place in its recording.
    is_timed, channel = row["origin"] != UNTIMED, int(row_channels(run.table)[position])
    sound = None
    if is_timed:
        sound = clips.excerpt(row.get("audio"), row["start"], row["end"], channel)
    source = row.get("audio", row.get("recording"))
    return {
        "name": f"row {position + 1}" if source is None else PurePath(source).name,
        "start": row["start"] if is_timed else None,
        "label": row.get("label"),
        "speaker": row.get("speaker"),
        "doubt": row["doubt"],
        "span": np.ptp(contour),
        "line": _points(contour, *(limits or (contour.min() - 1, contour.max() + 1))),
        "sound": sound,
    }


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
