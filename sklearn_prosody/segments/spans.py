"""Which stretch of each segment its contour covers, if it has one."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.checks import check_number, check_option
from .._utils.types import Floats
from ..dsp.grid import TIME_TOLERANCE, check_inside, lie_outside
from ..dsp.sampling import fill_spans
from ..features.matrix import has_contour
from ..features.swipe_pitch import with_pitch
from ..io.audio import audio_name
from .table import (
    has_times,
    segment_times,
    tracks,
)

GAPS = ("longest", "bridge")


def contour_spans(table: pd.DataFrame, whole: bool, gaps: str, min_voiced: float) -> Floats:
    """Times of the first and last frame of each row's contour; NaN where it has none."""
    check_option("gaps", gaps, GAPS)
    check_number("min_voiced", min_voiced, 0, unit="seconds")
    starts, ends = segment_times(table, whole)
    spans, durations = np.column_stack([starts, ends]), np.full(len(table), np.inf)
    for track, rows in tracks(table):
        min_frames = max(1.0, (min_voiced + TIME_TOLERANCE) / (track.hop or np.inf))
        fill_spans(spans, rows, track.times, track.f0, gaps == "bridge", min_frames)
        if track.settings is not None:  # only our own tracks are sure to cover their recording
            durations[rows] = track.duration
    outside = ~np.isinf(durations) & lie_outside(starts, ends, durations)
    if not whole and outside.any():
        row = outside.argmax()
        audio = table["audio"].iloc[row] if "audio" in table else None
        name = audio_name(audio, f"the recording of row {row}")
        check_inside(starts[[row]], ends[[row]], durations[row], name)
    return spans


def drop_unvoiced(table: Any, *, min_voiced: float = 0.025, gaps: str = "longest") -> pd.DataFrame:
    """Keep the rows that have a contour, for estimators that cannot take rows of NaN.

    Parameters
    ----------
    table : DataFrame
        A segment table. Pitch is tracked, with default settings, if it is not there yet.
    min_voiced, gaps
        As in :class:`SyllableContours`.

    Returns
    -------
    DataFrame
        The rows with a contour, with their index and a ``pitch`` column.
    """
    table = with_pitch(table)
    spans = contour_spans(table, not has_times(table), gaps, min_voiced)
    return table[has_contour(spans)].copy()
