"""Sound for the pages: excerpts of recordings and hummed templates, within a budget of bytes."""

import base64
import io
from typing import Any

import numpy as np
import soundfile

from .._utils.types import Floats
from ..io.audio.opening import read_excerpt
from ..segments.table import UNSET

RATE = 16_000
BUDGET_BYTES = 6_000_000
MAX_SECONDS, MARGIN, FADE = 3.0, 0.03, 0.01
HUM_SECONDS = (0.35, 2.0)  # a template with no duration gets the shortest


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


class ClipEncoder:
    """Gives data URIs until the budget is spent, and None from then on."""

    def __init__(self, channel: int | None) -> None:
        self.channel, self.bytes_left = channel, BUDGET_BYTES

    def excerpt(self, audio: Any, start: float, end: float, channel: int = UNSET) -> str | None:
        first, last = start - MARGIN, min(end + MARGIN, start + MAX_SECONDS)
        samples = _read(audio, first, last, self.channel if channel == UNSET else channel)
        return None if samples is None else self._pack(samples)

    def hum(self, hz: Floats, seconds: float) -> str | None:
        length = round(np.clip(seconds, *HUM_SECONDS) * RATE)
        f0 = np.interp(np.linspace(0, len(hz) - 1, length), range(len(hz)), hz.clip(40, 1200))
        phase = 2 * np.pi * np.cumsum(f0) / RATE
        numbers = np.arange(1, 7)[:, None]
        return self._pack((np.sin(numbers * phase) / numbers**1.5).sum(axis=0))

    def _pack(self, samples: Floats) -> str | None:
        ramp = np.arange(len(samples)) / (FADE * RATE)
        samples = samples * np.minimum(ramp, ramp[::-1]).clip(max=1)
        file = io.BytesIO()
        soundfile.write(file, 0.6 * samples / (np.abs(samples).max() or 1), RATE, format="WAV")
        uri = "data:audio/wav;base64," + base64.b64encode(file.getvalue()).decode()
        if len(uri) > self.bytes_left:
            return None
        self.bytes_left -= len(uri)
        return uri
