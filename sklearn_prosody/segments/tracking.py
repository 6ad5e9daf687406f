"""The tracks of a segment table: making those that it lacks, and finding each row's.

Workers import this file, and start sooner because it does without scikit-learn.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .. import __version__
from .._utils.arrays import group_rows, key_numbers
from .._utils.checks import listing
from .._utils.parallel import map_jobs
from .._utils.types import Ints
from ..dsp.measures import MEASURES
from ..dsp.pitch.settings import PitchSettings
from ..dsp.pitch.tracker import track_sound
from ..dsp.track import PitchTrack, Track
from ..io.audio import audio_key, audio_stamp, has_changed, is_path, open_audio
from ..io.files import file_stamp
from .table import as_table, recordings, require_column

PITCH = "pitch"
# Each track, with the positions of the rows that lie on it.
RowTracks: TypeAlias = list[tuple[Track, Ints]]


def track_audio(
    settings: PitchSettings, sample_rate: float | None, audio: Any, cache_key: Any = None
) -> PitchTrack:
    """Read a recording once, for its pitch and every other measure."""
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

    With no ``settings``, any will do. A track that was made elsewhere is always kept.
    """
    cells = np.full(len(table), None)
    if PITCH not in table:
        return cells
    given = table[PITCH].to_numpy(object)
    audio = table["audio"].to_numpy(object) if "audio" in table else cells.copy()
    pairs = key_numbers(given, id) * len(table) + key_numbers(audio, audio_key)
    has_audio = pd.notna(audio)
    for rows in group_rows(pd.factorize(pairs)[0]):
        row, track = rows[0], _as_track(given[rows[0]], PITCH)
        if isinstance(track, PitchTrack) and track.settings is not None:
            if settings not in (None, track.settings):
                continue
            if track.source and has_audio[row] and has_changed(audio[row], track.source):
                continue
        cells[rows] = track
    return cells


def complete_pitch(
    table: pd.DataFrame,
    cells: np.ndarray,
    job: Callable[[Any], PitchTrack],
    n_jobs: int | None = None,
    progress: str | None = None,
) -> pd.DataFrame:
    """Return the table with ``cells`` as its pitch, after running ``job`` for the empty ones."""
    if len(untracked := np.flatnonzero(pd.isna(cells))):
        todo = recordings(table.iloc[untracked])
        made = map_jobs(job, [audio for audio, _ in todo], n_jobs, progress)
        for track, (_, rows) in zip(made, todo, strict=True):
            cells[untracked[rows]] = track
    return table.assign(pitch=cells)


def with_pitch(X: Any) -> pd.DataFrame:
    """Keep a table's tracks, whatever their settings; track the other rows as those were."""
    table = as_table(X)
    cells = reusable_pitch(table, None)
    return complete_pitch(table, cells, partial(track_audio, pitch_settings(table), None))


def pitch_settings(table: pd.DataFrame) -> PitchSettings:
    """The settings of the first track that this library made, or else the default ones."""
    made = (getattr(cell, "settings", None) for cell in table.get(PITCH, ()))
    return next(filter(None, made), PitchSettings())


def row_tracks(table: pd.DataFrame, name: str = PITCH) -> RowTracks:
    """The tracks of the column ``name``, or else those of the built-in measure of that name."""
    if name in MEASURES and not holds_tracks(table, name):
        return _measured_tracks(table, name)
    mend = "Put SwipePitch() before this step, or fill it with your own PitchTrack objects."
    if name != PITCH:
        mend = f"track must be {listing([PITCH, *MEASURES])}, or a column of Track objects."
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
        for audio, rows in recordings(table.iloc[missing]):
            sound = open_audio(audio, channel=settings.channel)
            [values] = sound.analyse(MEASURES[name].analysis(sound, settings.hop))
            found.append((Track.on_grid(values, settings.hop), missing[rows]))
    return found
