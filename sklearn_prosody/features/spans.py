"""Which stretch of each segment its contour covers, if it has one."""

from typing import Any

import numpy as np
import pandas as pd

from .._checks import check_number, check_option
from .._types import Floats
from ..dsp.contours import voiced_spans
from ..dsp.grid import check_inside
from ..io.audio import audio_name
from .matrix import has_contour
from .pitch import with_pitch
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
    spans = np.empty((len(table), 2))
    audio = table["audio"].to_numpy(object) if "audio" in table else np.full(len(table), None)
    for track, rows in tracks(table):
        # Only our own tracks are sure to cover their recording.
        if track.settings is not None and not whole:
            name = audio_name(audio[rows[0]], f"the recording of row {rows[0]}")
            check_inside(starts[rows], ends[rows], len(track.times) * track.hop, name)
        spans[rows] = voiced_spans(track, starts[rows], ends[rows], gaps == "bridge", min_voiced)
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
