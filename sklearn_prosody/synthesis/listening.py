"""Reading each recording of a table once, for its pitch and for its spectra."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.types import Floats, Ints
from ..dsp.pitch.settings import PitchSettings
from ..dsp.pitch.tracker import track_sound
from ..dsp.sound import Analysis, Sound
from ..dsp.spectra import bin_magnitudes
from ..dsp.track import PitchTrack
from ..features.swipe_pitch import SwipePitch
from ..io.audio import open_audio
from ..segments.channels import using_channel
from ..segments.table import recordings_to_read
from ..segments.tracking import pitch_settings, reusable_pitch

FRAMES_PER_CHUNK = 512


@dataclass(frozen=True)
class Source:
    """One recording, with its pitch if the table has it. A worker can open it."""

    audio: Any
    channel: int | None
    track: PitchTrack | None
    settings: PitchSettings
    sample_rate: float | None

    def open(self) -> Sound:
        with using_channel(self.channel, self.settings.channel) as channel:
            return open_audio(self.audio, self.sample_rate, channel)

    def listen(self, sound: Sound, *analyses: Analysis) -> tuple[PitchTrack, list[Any]]:
        if self.track is not None:
            return self.track, sound.analyse(*analyses)
        return track_sound(sound, replace(self.settings, channel=sound.channel), (), analyses)


class Sources(NamedTuple):
    each: list[Source]
    rows: list[Ints]
    pitch: SwipePitch


def find_sources(table: pd.DataFrame, pitch: SwipePitch | None) -> Sources:
    """With no ``pitch``, the table's tracks are used as they are."""
    if pitch is not None and pitch.memory is not None:
        table = pitch.transform(table)
    groups, cells = recordings_to_read(table), reusable_pitch(table, pitch and pitch.settings)
    pitch = pitch or SwipePitch.from_settings(pitch_settings(table))
    each = [
        Source(audio, channel, cells[rows[0]], pitch.settings, pitch.sample_rate)
        for audio, channel, rows in groups
    ]
    return Sources(each, [rows for *_, rows in groups], pitch)


def spectral_analysis(
    sound: Sound, rate: int, hop: int, window: Floats, reduce: Callable[[Floats], Floats]
) -> Analysis:
    """``reduce`` of the power spectra of a centred STFT, on the frames that librosa would give."""
    # In librosa.resample's own arithmetic, which can round up a whole number.
    n_frames = int(np.ceil(sound.n_samples * (rate / sound.sample_rate))) // hop + 1
    step, margin = FRAMES_PER_CHUNK * hop, len(window) + hop
    scaled = (window / sound.full_scale).astype(np.float32)

    def measure(start: int, chunk: Floats) -> Floats:
        is_last = start + step >= sound.length_at(rate)
        count = n_frames - start // hop if is_last else FRAMES_PER_CHUNK
        return reduce(bin_magnitudes(chunk, scaled, margin, hop, count) ** 2)

    return Analysis(rate, step, margin, measure, np.concatenate)
