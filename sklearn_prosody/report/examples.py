"""Single segments on a page, each with a small drawing of its contour and with its sound."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .._utils.types import Floats, Ints
from .._utils.wording import plain_text
from ..plotting.shown_names import renamed, told_apart
from ..segments.table import UNTIMED
from .clips import MAX_SECONDS, ClipEncoder

N_EXAMPLES, MAX_NAME = 4, 100


def best_examples(distances: Any, durations: pd.Series, doubtful: Any, owners: Any) -> Ints:
    """The positions of the nearest tokens, each of another owner while there are any."""
    # A scrap of a few frames may match well, and gives the ear nothing.
    order = np.lexsort([distances, doubtful | (durations < durations.dropna().median())])
    turns = pd.Series(order).groupby(np.asarray(owners)[order], dropna=False).cumcount()
    return order[np.argsort(turns.to_numpy(), kind="stable")[:N_EXAMPLES]]


def in_rounds(cards: list[dict[str, Any]], rows: list[Ints]) -> Iterator[tuple[list[Any], int]]:
    """Each card's examples, with its next row, so that all get sound before any gets more."""
    for turn in range(N_EXAMPLES):
        for card, own in zip(cards, rows, strict=True):
            if turn < len(own):
                yield card["examples"], int(own[turn])


def missing_sound(examples: list[dict[str, Any]]) -> Iterator[str]:
    """Sentences on the examples that cannot be heard, or not to their end."""
    if n_silent := sum(item["sound"] is None for item in examples):
        yield (
            f"Of those, {n_silent:,} have no sound, because the recording is not at hand or the "
            "page has no more room."
        )
    if n_cut := sum(bool(item["sound"] and item["is_cut"]) for item in examples):
        yield f"Of those, {n_cut:,} play only their first {MAX_SECONDS:g} seconds."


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
        "line": svg_points(contour, *limits),
        "sound": clips.excerpt(audio, row["start"], row["end"], channel) if is_timed else None,
        "is_cut": is_timed and row["end"] - row["start"] > MAX_SECONDS,
    }


def name_apart(items: list[dict[str, Any]]) -> list[dict[str, Any]]:
    for item, name in zip(
        items, told_apart((item["name"] for item in items), MAX_NAME), strict=True
    ):
        item["name"] = name
    return items


def svg_height(value: Any, low: float, high: float) -> Any:
    return np.round(100 * (high - value) / (high - low or 1), 1)


def svg_points(contour: Floats, low: float, high: float, backwards: bool = False) -> str:
    """SVG coordinates in a box of 200 by 100."""
    pairs = np.c_[np.linspace(0, 200, len(contour)).round(1), svg_height(contour, low, high)]
    return " ".join(f"{x:g},{y:g}" for x, y in pairs[:: -1 if backwards else 1])
