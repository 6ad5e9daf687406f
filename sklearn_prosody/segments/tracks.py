"""The tracks of a segment table: making those that it lacks, and finding each row's."""

from functools import partial
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from .._utils.arrays import group_rows, key_numbers
from .._utils.types import Floats, Ints
from .._utils.wording import listing
from ..dsp.grid import check_inside
from ..dsp.measures import CREAK, MEASURES, TRACK_NAMES, VOICE_MEASURES
from ..dsp.pitch.settings import PitchSettings
from ..dsp.track import PitchTrack, Track
from ..dsp.voice import Frames, keeping, measure_voice
from .mapping import map_recordings, remembering
from .recording import Recording, as_track, recordings_of, reusable_pitch
from .table import (
    PITCH,
    as_table,
    require_column,
)

# Each track, with the positions of the rows that lie on it.
RowTracks: TypeAlias = list[tuple[Track, Ints]]
# What was measured on a pitch track's frames, with its recording's stamp. It lasts as long as
# the track, so that several contours, and the folds of a search, read the sound only once.
_voices: WeakKeyDictionary[Track, tuple[Any, Frames]] = WeakKeyDictionary()


def with_pitch(
    X: Any,
    n_jobs: int | None = None,
    settings: PitchSettings | None = None,
    sample_rate: float | None = None,
    progress: str | None = None,
    memory: Any = None,
) -> pd.DataFrame:
    """Return the table with a track in each row.

    With no ``settings``, its tracks are kept whatever theirs, and other rows are tracked alike.
    """
    table = as_table(X)
    cells = reusable_pitch(table, settings)
    if len(untracked := np.flatnonzero(pd.isna(cells))):
        todo = recordings_of(table, settings, sample_rate, untracked)
        made = map_recordings(remembering(_track, memory), todo, n_jobs=n_jobs, progress=progress)
        for recording, track in zip(todo, made, strict=True):
            cells[recording.rows] = track
    return table.assign(pitch=cells)


def _track(recording: Recording) -> PitchTrack:
    return recording.listen(measures=MEASURES)[0]


def row_tracks(table: pd.DataFrame, name: str = PITCH, n_jobs: int | None = None) -> RowTracks:
    """The tracks of the column ``name``, or else those of the built-in measure of that name."""
    if name in TRACK_NAMES and not holds_tracks(table, name):
        return (_measured_tracks if name in MEASURES else _voice_tracks)(table, name, n_jobs)
    mend = "Put SwipePitch() before this step, or fill it with your own PitchTrack objects."
    if name != PITCH:
        mend = f"track must be {listing([PITCH, *TRACK_NAMES])}, or a column of Track objects."
    cells, found = require_column(table, name, mend).to_numpy(object), []
    for rows in group_rows(key_numbers(cells, id)):
        track = as_track(cells[rows[0]], name)
        if track is None:
            raise ValueError(f"{name!r} is empty in row {table.index[rows[0]]}. {mend}")
        found.append((track, rows))
    return found


def holds_tracks(table: pd.DataFrame, name: str) -> bool:
    """A column named "intensity" may well hold plain numbers."""
    return any(isinstance(cell, Track | tuple) for cell in table.get(name, ()))


def _measured_tracks(table: pd.DataFrame, name: str, n_jobs: int | None) -> RowTracks:
    """Those that came with the pitch, where they did. Other recordings are read now."""
    cells, found = reusable_pitch(table, None), []
    is_missing = np.ones(len(table), bool)
    for rows in group_rows(key_numbers(cells, id)):
        if name in getattr(pitch := cells[rows[0]], "measures", ()):
            found.append((Track.on_grid(pitch.measures[name], pitch.hop), rows))
            is_missing[rows] = False
    if is_missing.any():
        require_column(table, "audio", f"The {name} is measured in the recordings, so list them.")
        todo = recordings_of(table, rows=np.flatnonzero(is_missing))
        made = map_recordings(partial(_measure, name), todo, n_jobs=n_jobs)
        found += [(track, each.rows) for each, track in zip(todo, made, strict=True)]
    return found


def _measure(name: str, recording: Recording) -> Track:
    sound, hop = recording.sound, recording.settings.hop
    return Track.on_grid(sound.analyse(MEASURES[name].analysis(sound, hop))[0], hop)


def _voice_tracks(table: pd.DataFrame, name: str, n_jobs: int | None) -> RowTracks:
    """A measure that needs the pitch, on its frames."""
    if name == CREAK:
        tracks: list[Any] = row_tracks(with_pitch(table, n_jobs) if "audio" in table else table)
        return [(_on_frames(pitch, pitch.creak), rows) for pitch, rows in tracks]
    require_column(table, "audio", f"The {name} is measured in the recordings, so list them.")
    recordings: list[Any] = recordings_of(table, tracks=reusable_pitch(table, None))
    todo = [r for r in recordings if not r.track or _voices.get(r.track, [None])[0] != r.stamp()]
    for each, (track, voice) in zip(todo, map_recordings(_voice, todo, n_jobs=n_jobs), strict=True):
        each.track = each.track or track
        _voices[each.track] = each.stamp(), voice
    return [(_on_frames(r.track, _voices[r.track][1][name]), r.rows) for r in recordings]


def _voice(recording: Recording) -> tuple[PitchTrack, Frames]:
    sound = recording.sound
    pitch, kept = recording.listen(*keeping(sound))
    check_inside(pitch.times[:1], pitch.times[-1:], sound.duration, sound.name)
    voice = measure_voice(sound, pitch.times, pitch.f0, VOICE_MEASURES, kept)
    return pitch, {name: voice[name] for name in VOICE_MEASURES}


def _on_frames(pitch: PitchTrack, values: Floats) -> Track:
    """Rounded, a speaker's values can be tallied exactly in bounded memory."""
    values = values.astype(float).round(2)
    return Track.on_grid(values, pitch.hop) if pitch.settings else Track(pitch.times, values)
