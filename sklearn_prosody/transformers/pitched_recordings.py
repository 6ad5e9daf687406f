"""The recordings of a table, each read once for its pitch and whatever else is wanted of it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd

from .._utils.types import Ints
from ..dsp.pitch.settings import PitchSettings
from ..dsp.pitch.tracker import track_sound
from ..dsp.sound import Analysis, Sound
from ..dsp.track import PitchTrack
from ..segments.table import open_channel, recordings_to_read
from ..segments.tracks import pitch_settings, reusable_pitch
from .pitch import SwipePitch


@dataclass(frozen=True)
class PitchedRecording:
    """One recording, with its pitch if the table has it. A worker can open it."""

    audio: Any
    channel: int | None
    track: PitchTrack | None
    settings: PitchSettings
    sample_rate: float | None

    def open(self) -> Sound:
        return open_channel(self.audio, self.channel, self.settings.channel, self.sample_rate)

    def listen(self, sound: Sound, *analyses: Analysis) -> tuple[PitchTrack, list[Any]]:
        """Return the pitch and the result of each analysis, from one pass over the sound."""
        if self.track is not None:
            return self.track, sound.analyse(*analyses)
        return track_sound(sound, replace(self.settings, channel=sound.channel), (), analyses)


class PitchedRecordings(NamedTuple):
    """The recordings, the positions of each one's rows, and the step that has the settings."""

    each: list[PitchedRecording]
    rows: list[Ints]
    pitch: SwipePitch


def pitched_recordings(table: pd.DataFrame, pitch: SwipePitch | None) -> PitchedRecordings:
    """With no ``pitch``, the table's tracks are used as they are."""
    if pitch is not None and pitch.memory is not None:
        table = pitch.transform(table)
    groups, cells = recordings_to_read(table), reusable_pitch(table, pitch and pitch.settings)
    pitch = pitch or SwipePitch.from_settings(pitch_settings(table))
    each = [
        PitchedRecording(audio, channel, cells[rows[0]], pitch.settings, pitch.sample_rate)
        for audio, channel, rows in groups
    ]
    return PitchedRecordings(each, [rows for *_, rows in groups], pitch)
