"""Single segments on a page: a small drawing of each, and its sound within a budget of bytes."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import soundfile

from .._utils.notices import plain_text
from .._utils.types import Floats, Ints
from ..dsp.track import FROM_HZ, TO_HZ
from ..io.audio.opening import read_excerpt
from ..plotting.style import renamed, told_apart
from ..segments.table import UNSET, UNTIMED, row_channels

N_EXAMPLES, MAX_NAME = 4, 100

RATE = 16_000
BUDGET_BYTES = 6_000_000
MAX_SECONDS, DOUBT_SECONDS, MARGIN, FADE = 3.0, 10.0, 0.03, 0.01
HUM_SECONDS = (0.35, 2.0)  # a template with no duration gets the shortest


def best_examples(distances: Any, durations: pd.Series, doubtful: Any, owners: Any) -> Ints:
    """The positions of the nearest tokens, each of another owner while there are any."""
    # A scrap of a few frames may match well, and gives the ear nothing.
    order = np.lexsort([distances, doubtful | (durations < durations.dropna().median())])
    turns = pd.Series(order).groupby(np.asarray(owners)[order], dropna=False).cumcount()
    return order[np.argsort(turns.to_numpy(), kind="stable")[:N_EXAMPLES]]


@dataclass
class Examples:
    """The tokens on a page, with sound until its budget is spent."""

    tokens: pd.DataFrame  # their measures
    contours: Floats
    channel: int | None
    has_sound: bool
    bytes_left: int = BUDGET_BYTES
    shown: list[dict[str, Any]] = field(default_factory=list)

    def fill(
        self, cards: list[dict[str, Any]], rows: Sequence[Ints], limits: tuple[float, float]
    ) -> None:
        """Give each card its rows, in rounds, so that all get sound before any gets more."""
        for turn in range(N_EXAMPLES):
            for card, own in zip(cards, rows, strict=True):
                card.setdefault("examples", []).extend(self.one(n, limits) for n in own[turn:][:1])

    def hum(self, semitones: Floats, is_centred: bool, seconds: float) -> str | None:
        """A centred contour is hummed at the tokens' usual pitch."""
        usual = FROM_HZ["semitone"](self.tokens["f0"].dropna().median()) if is_centred else 0
        hz = TO_HZ["semitone"](semitones + usual).clip(40, 1200)
        length = round(np.clip(np.nan_to_num(seconds), *HUM_SECONDS) * RATE)
        f0 = np.interp(np.linspace(0, len(hz) - 1, length), range(len(hz)), hz)
        phase, numbers = 2 * np.pi * np.cumsum(f0) / RATE, np.arange(1, 7)[:, None]
        return self._packed((np.sin(numbers * phase) / numbers**1.5).sum(axis=0))

    def one(
        self, position: int, limits: tuple[float, float], doubt_at: float | None = None
    ) -> dict[str, Any]:
        """For the macro ``example`` in ``parts.html``. The clip holds the time ``doubt_at``."""
        row = self.tokens.iloc[position].dropna()
        start, end = row["start"], row["end"]
        first, last = start, min(end, start + MAX_SECONDS)
        if doubt_at is not None:
            first, last = clip_around(doubt_at, start, end, DOUBT_SECONDS)
        own = int(row_channels(self.tokens.iloc[[position]])[0])
        clip = first - MARGIN, last + MARGIN, self.channel if own == UNSET else own
        # The start and end of an untimed contour are no place in its recording.
        is_timed, audio = row.get("origin") != UNTIMED, row.get("audio")
        # This name has the folders that tell it from another recording's.
        name = row.get("recording", audio if isinstance(audio, str) else f"row {position + 1}")
        item = {
            "name": plain_text(name),
            "times": f"{start:.2f}–{end:.2f} s" if is_timed else None,
            "label": plain_text(row["label"]) if "label" in row else None,
            "speaker": renamed(row["speaker"], MAX_NAME) if "speaker" in row else None,
            "line": svg_points(self.contours[position], *limits),
            "sound": is_timed and self._packed(_read(audio, *clip)),
            "is_cut": doubt_at is None and last < end,
        }
        if item["sound"] and (first, last) != (start, end):
            item["played"] = f"; plays {first:.1f}–{last:.1f} s"
        self.shown.append(item)
        return item

    def finish(self, total: int, noun: str, table: str) -> list[str]:
        """Shorten the names so that they stay apart, and say what the examples leave out."""
        names = told_apart((item["name"] for item in self.shown), MAX_NAME)
        for item, name in zip(self.shown, names, strict=True):
            item["name"] = name
        said = [
            f"The examples are {len(self.shown):,} of the {total:,} {noun}. All are in {table}.csv."
        ]
        if not self.has_sound:
            said.append("Their sound was left out, as --no-sound asks.")
        elif n_silent := sum(not item["sound"] for item in self.shown):
            said.append(
                f"Of those, {n_silent:,} have no sound, because the recording is not at hand or "
                "the page has no more room."
            )
        if n_cut := sum(bool(item["sound"] and item["is_cut"]) for item in self.shown):
            said.append(f"Of those, {n_cut:,} play only their first {MAX_SECONDS:g} seconds.")
        return said

    def _packed(self, samples: Floats | None) -> str | None:
        """A data URI, if there is room for it."""
        if samples is None or not self.has_sound:
            return None
        ramp = np.arange(len(samples)) / (FADE * RATE)
        samples = samples * np.minimum(ramp, ramp[::-1]).clip(max=1)
        file = io.BytesIO()
        soundfile.write(file, 0.6 * samples / (np.abs(samples).max() or 1), RATE, format="WAV")
        uri = "data:audio/wav;base64," + base64.b64encode(file.getvalue()).decode()
        if len(uri) > self.bytes_left:
            return None
        self.bytes_left -= len(uri)
        return uri


def clip_around(time: float, start: float, end: float, seconds: float) -> tuple[float, float]:
    """At most so many seconds from between ``start`` and ``end``, with ``time`` in the middle."""
    first = max(start, min(time - seconds / 2, end - seconds))
    return first, min(end, first + seconds)


def svg_height(value: Any, low: float, high: float) -> Any:
    return np.round(100 * (high - value) / (high - low or 1), 1)


def svg_points(contour: Floats, low: float, high: float, backwards: bool = False) -> str:
    """SVG coordinates in a box of 200 by 100."""
    pairs = np.c_[np.linspace(0, 200, len(contour)).round(1), svg_height(contour, low, high)]
    return " ".join(f"{x:g},{y:g}" for x, y in pairs[:: -1 if backwards else 1])


def _read(audio: Any, start: float, end: float, channel: int | None) -> Floats | None:
    if not isinstance(audio, str):
        return None
    try:
        samples = read_excerpt(audio, start, end, channel).samples(RATE)
    except (ValueError, OSError):  # a table of F0 may name recordings that are not here
        return None
    return samples if len(samples) else None


def compact_excerpt(
    audio: Any, start: float, end: float, channel: int | None
) -> tuple[str, float] | None:
    """Base64 of bare mu-law, which takes a byte a sample; and how many seconds that is."""
    if (samples := _read(audio, start, end, channel)) is None:
        return None
    file, loud = io.BytesIO(), 0.9 * samples / (np.abs(samples).max() or 1)
    soundfile.write(file, loud, RATE, format="RAW", subtype="ULAW")
    return base64.b64encode(file.getvalue()).decode(), len(samples) / RATE
