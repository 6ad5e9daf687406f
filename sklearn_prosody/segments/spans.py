"""Which stretch of each segment its contour covers, if it has one."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import has_contour
from .._utils.checks import check_number, check_option
from .._utils.types import Floats
from ..dsp.grid import TIME_TOLERANCE, check_inside, lie_outside
from ..dsp.sampling import fill_spans
from ..io.audio.opening import audio_name
from .table import UNTIMED, has_times, rows_with, segment_lengths, segment_times
from .tracks import RowTracks, row_tracks, with_pitch

GAPS = ("longest", "bridge")
DEFAULT_MIN_VOICED = 0.025  # seconds


def contour_spans(
    table: pd.DataFrame, tracks: RowTracks, whole: bool, gaps: str, min_voiced: float
) -> Floats:
    """Times of the first and last frame of each row's contour; NaN where it has none."""
    check_option("gaps", gaps, GAPS)
    check_number("min_voiced", min_voiced, 0, unit="seconds")
    spans = np.column_stack(segment_times(table, whole))
    if not whole:
        check_rows_inside(table, tracks, *spans.T)
    for track, rows in tracks:
        min_frames = max(1.0, (min_voiced + TIME_TOLERANCE) / (track.hop or np.inf))
        fill_spans(spans, rows, track.times, track.values, gaps == "bridge", min_frames)
    return spans


def check_rows_inside(table: pd.DataFrame, tracks: RowTracks, starts: Floats, ends: Floats) -> None:
    durations = np.empty(len(table))
    for track, rows in tracks:
        durations[rows] = track.recording_duration
    if (outside := ~np.isinf(durations) & lie_outside(starts, ends, durations)).any():
        row = outside.argmax()
        audio = table["audio"].iloc[row] if "audio" in table else None
        name = audio_name(audio, f"the recording of row {row}")
        check_inside(starts[[row]], ends[[row]], durations[row], name)


def segment_durations(table: pd.DataFrame, tracks: RowTracks, whole: bool) -> Floats:
    """In seconds; NaN where the rows have no times."""
    if not whole:
        return segment_lengths(table)
    durations = np.empty(len(table))
    for track, rows in tracks:
        durations[rows] = track.duration
    return np.where(rows_with(table, "origin", UNTIMED), np.nan, durations)


def drop_unvoiced(
    table: Any,
    *,
    min_voiced: float = DEFAULT_MIN_VOICED,
    gaps: str = "longest",
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Keep the rows that have a contour, for estimators that cannot take rows of NaN.

    Parameters
    ----------
    table : DataFrame
        A segment table. Pitch is tracked, with default settings, if it is not there yet.
    min_voiced, gaps
        As in :class:`SyllableContours`.
    n_jobs : int, optional
        Recordings read at once; -1 for all cores. Follows ``joblib.parallel_config``.

    Returns
    -------
    DataFrame
        The rows with a contour, with their index and a ``pitch`` column.

    See Also
    --------
    SyllableContours : Gives a row of NaN for each row that this drops.
    select_segments : Keeps the rows that meet any condition.

    Examples
    --------
    The second of these two segments is unvoiced.

    >>> from sklearn_prosody import PitchTrack
    >>> times = np.arange(200) * 0.005
    >>> track = PitchTrack(times, np.where(times < 0.5, 120.0, np.nan))
    >>> table = pd.DataFrame({"pitch": track, "start": [0.0, 0.6], "end": [0.4, 0.9]})
    >>> drop_unvoiced(table).index.tolist()
    [0]
    """
    table = with_pitch(table, n_jobs)
    spans = contour_spans(table, row_tracks(table), not has_times(table), gaps, min_voiced)
    return table[has_contour(spans)].copy()
