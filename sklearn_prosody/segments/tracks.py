"""The tracks of a segment table: making those that it lacks, and finding each row's.

Workers import this file, and start sooner because it does without scikit-learn.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from .. import __version__
from .._utils.arrays import group_rows, key_numbers, pair_numbers
from .._utils.parallel import map_jobs
from .._utils.threads import one_blas_thread
from .._utils.types import Floats, Ints
from .._utils.wording import listing
from ..dsp.grid import check_inside
from ..dsp.measures import CREAK, MEASURES, TRACK_NAMES, VOICE_MEASURES
from ..dsp.pitch.settings import PitchSettings
from ..dsp.pitch.tracker import track_sound
from ..dsp.track import PitchTrack, Track
from ..dsp.voice import Frames, measure_voice
from ..io.audio.opening import audio_stamp, has_changed, is_path, open_audio
from ..io.files import file_stamp
from .table import (
    UNSET,
    as_table,
    open_channel,
    recording_numbers,
    recordings_to_read,
    require_column,
    row_channels,
    using_channel,
)

PITCH = "pitch"
# Each track, with the positions of the rows that lie on it.
RowTracks: TypeAlias = list[tuple[Track, Ints]]
# From the settings, the sample rate of a bare array, and a recording.
Tracker: TypeAlias = Callable[[PitchSettings, float | None, Any], PitchTrack]


def track_audio(
    settings: PitchSettings, sample_rate: float | None, audio: Any, cache_key: Any = None
) -> PitchTrack:
    """Read a recording once, for its pitch and every other measure. Only a cache reads the key."""
    stamp = audio_stamp(audio)
    sound = open_audio(audio, sample_rate, settings.channel)
    return track_sound(sound, settings, MEASURES, (), stamp)[0]


def track_cached(
    cached: Any, settings: PitchSettings, sample_rate: float | None, audio: Any
) -> PitchTrack:
    """Call a cached ``track_audio`` with all that makes an earlier result stale."""
    key: tuple[Any, ...] = (__version__, *MEASURES)
    path: Any = audio.get("path") if isinstance(audio, dict) else audio
    if is_path(path):
        key += (str(Path(path).resolve()), *file_stamp(path))
    return cached(settings, sample_rate, audio, key)


def reusable_pitch(table: pd.DataFrame, settings: PitchSettings | None) -> np.ndarray:
    """Each row's pitch track, or None where it has none, or one of other settings or other audio.

    With no ``settings``, any will do but another channel than the row's. A track that was made
    elsewhere is always kept.
    """
    cells = np.full(len(table), None)
    if PITCH not in table:
        return cells
    given = table[PITCH].to_numpy(object)
    audio = table["audio"].to_numpy(object) if "audio" in table else cells.copy()
    pairs = key_numbers(given, id)
    if "audio" in table:
        pairs = pair_numbers(pairs, recording_numbers(table))
    has_audio, channels = pd.notna(audio), row_channels(table).tolist()
    for rows in group_rows(pairs):
        row, track = rows[0], _as_track(given[rows[0]], PITCH)
        if isinstance(track, PitchTrack) and track.settings is not None:
            wanted = settings or track.settings
            if channels[row] != UNSET and has_audio[row]:
                wanted = replace(wanted, channel=channels[row])
            if wanted is not track.settings and wanted != track.settings:
                continue
            if track.source and has_audio[row] and has_changed(audio[row], track.source):
                continue
        cells[rows] = track
    return cells


def complete_pitch(
    table: pd.DataFrame,
    cells: np.ndarray,
    settings: PitchSettings,
    *,
    tracker: Tracker = track_audio,
    sample_rate: float | None = None,
    n_jobs: int | None = None,
    progress: str | None = None,
) -> pd.DataFrame:
    """Return the table with ``cells`` as its pitch, after tracking for the empty ones."""
    if len(untracked := np.flatnonzero(pd.isna(cells))):
        todo = recordings_to_read(table, untracked)
        job = partial(_track_channel, tracker, settings, sample_rate)
        made = map_jobs(job, [each[:2] for each in todo], n_jobs, progress)
        for track, (*_, rows) in zip(made, todo, strict=True):
            cells[rows] = track
    return table.assign(pitch=cells)


def _track_channel(
    tracker: Tracker,
    settings: PitchSettings,
    sample_rate: float | None,
    job: tuple[Any, int | None],
) -> PitchTrack:
    audio, of_row = job
    with using_channel(of_row, settings.channel) as channel:
        return tracker(replace(settings, channel=channel), sample_rate, audio)


def with_pitch(X: Any) -> pd.DataFrame:
    """Keep a table's tracks, whatever their settings; track the other rows as those were."""
    table = as_table(X)
    return complete_pitch(table, reusable_pitch(table, None), pitch_settings(table))


def pitch_settings(table: pd.DataFrame) -> PitchSettings:
    """The settings of the first track that this library made, or else the default ones.

    A channel that a row chose is that row's alone, and no setting for others.
    """
    if PITCH not in table:
        return PitchSettings()
    cells = table[PITCH].to_numpy(object)
    own = _first_settings(cells[row_channels(table) == UNSET])
    return own or replace(_first_settings(cells) or PitchSettings(), channel=None)


def _first_settings(cells: np.ndarray) -> PitchSettings | None:
    return next(filter(None, (getattr(cell, "settings", None) for cell in cells)), None)


def row_tracks(table: pd.DataFrame, name: str = PITCH) -> RowTracks:
    """The tracks of the column ``name``, or else those of the built-in measure of that name."""
    if name in TRACK_NAMES and not holds_tracks(table, name):
        return (_measured_tracks if name in MEASURES else _voice_tracks)(table, name)
    mend = "Put SwipePitch() before this step, or fill it with your own PitchTrack objects."
    if name != PITCH:
        mend = f"track must be {listing([PITCH, *TRACK_NAMES])}, or a column of Track objects."
    cells, found = require_column(table, name, mend).to_numpy(object), []
    for rows in group_rows(key_numbers(cells, id)):
        track = _as_track(cells[rows[0]], name)
        if track is None:
            raise ValueError(f"{name!r} is empty in row {table.index[rows[0]]}. {mend}")
        found.append((track, rows))
    return found


def holds_tracks(table: pd.DataFrame, name: str) -> bool:
    """A column named "intensity" may well hold plain numbers."""
    return any(isinstance(cell, Track | tuple) for cell in table.get(name, ()))


def _as_track(cell: Any, column: str) -> Track | None:
    kind = PitchTrack if column == PITCH else Track
    if isinstance(cell, kind):
        return cell
    if isinstance(cell, tuple | list) and len(cell) in ((2, 3) if column == PITCH else (2,)):
        return kind(*cell)
    if pd.isna(cell) is True:
        return None
    raise ValueError(
        f"The column {column!r} holds a {type(cell).__name__} where a {kind.__name__} or a "
        "(times, values) pair belongs. If that column means something else, rename it."
    )


def _measured_tracks(table: pd.DataFrame, name: str) -> RowTracks:
    """Those that came with the pitch, where they did. Other recordings are read now."""
    cells, found = reusable_pitch(table, None), []
    is_missing = np.ones(len(table), bool)
    for rows in group_rows(key_numbers(cells, id)):
        if name in getattr(pitch := cells[rows[0]], "measures", ()):
            found.append((Track.on_grid(pitch.measures[name], pitch.hop), rows))
            is_missing[rows] = False
    if len(missing := np.flatnonzero(is_missing)):
        require_column(table, "audio", f"The {name} is measured in the recordings, so list them.")
        settings = pitch_settings(table)
        for audio, of_row, rows in recordings_to_read(table, missing):
            sound = open_channel(audio, of_row, settings.channel)
            [values] = sound.analyse(MEASURES[name].analysis(sound, settings.hop))
            found.append((Track.on_grid(values, settings.hop), rows))
    return found


# What was measured on a pitch track's frames, and in which audio and channel. It lasts as long as
# the track, so that several contours, and the folds of a search, read the sound only once.
_voices: WeakKeyDictionary[Track, tuple[Any, Frames]] = WeakKeyDictionary()


def _voice_tracks(table: pd.DataFrame, name: str) -> RowTracks:
    """A measure that needs the pitch, on its frames."""
    if "audio" in table:
        table = with_pitch(table)
    elif name != CREAK:
        require_column(table, "audio", f"The {name} is measured in the recordings, so list them.")
    tracks: list[tuple[Any, Ints]] = row_tracks(table)
    if name == CREAK:
        return [(_on_frames(pitch, pitch.creak), rows) for pitch, rows in tracks]
    owners, found = np.empty(len(table), np.int64), []
    for number, (_, rows) in enumerate(tracks):
        owners[rows] = number
    for audio, channel, rows in recordings_to_read(table):
        for number in np.unique(owners[rows]):
            pitch = tracks[number][0]
            values = _voice_of(pitch, audio, channel)[name]
            found.append((_on_frames(pitch, values), rows[owners[rows] == number]))
    return found


def _voice_of(pitch: PitchTrack, audio: Any, of_row: int | None) -> Frames:
    source, voice = _voices.get(pitch, (None, {}))
    if source is None or source[1] != of_row or has_changed(audio, source[0]):
        sound = open_channel(audio, of_row, pitch.settings.channel if pitch.settings else None)
        check_inside(pitch.times[:1], pitch.times[-1:], sound.duration, sound.name)
        with one_blas_thread():
            voice = measure_voice(sound, pitch.times, pitch.f0, VOICE_MEASURES)
        voice = {name: voice[name] for name in VOICE_MEASURES}
        _voices[pitch] = (audio_stamp(audio), of_row), voice
    return voice


def _on_frames(pitch: PitchTrack, values: Floats) -> Track:
    """Rounded, a speaker's values can be tallied exactly in bounded memory."""
    values = values.astype(float).round(2)
    return Track.on_grid(values, pitch.hop) if pitch.settings else Track(pitch.times, values)
