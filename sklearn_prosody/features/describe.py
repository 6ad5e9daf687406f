"""What a contour leaves out: its segment's duration and level, and how far to trust it."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.compiling import compiled
from .._utils.types import Floats, Ints
from ..dsp.grid import first_frame_from
from ..segments.spans import contour_spans
from ..segments.speakers import speaker_names, tally_pitch
from ..segments.table import has_times, recording_numbers, segment_durations, segment_times, tracks
from .swipe_pitch import with_pitch

# Faster than a voice can move: more than this many semitones from one frame to the next, and
# more than this many a second.
JUMP_SEMITONES, JUMP_SPEED = 2.0, 200.0
# Creak lies about an octave under the speaker's usual pitch.
CREAK_SEMITONES = -10.0
MIN_COVERAGE = 0.6


def describe_segments(
    table: Any, *, gaps: str = "longest", min_voiced: float = 0.025
) -> pd.DataFrame:
    """Measure each segment's duration and pitch level, and say whether its contour is doubtful.

    Parameters
    ----------
    table : DataFrame
        A segment table. Pitch is tracked, with default settings, if it is not there yet.
    gaps, min_voiced
        As in :class:`SyllableContours`.

    Returns
    -------
    DataFrame
        With the table's index, and these columns (NaN where there is no contour):

        - ``duration``: of the segment, in seconds.
        - ``f0``: the contour's mean pitch in Hz, averaged in semitones.
        - ``level``: that pitch in semitones from the speaker's median: ``speaker_f0`` if the
          table has it, else the median of the rows of that speaker or, with none, that recording.
        - ``coverage``: the share of the segment's voiced frames that the contour spans.
        - ``doubtful``: whether there is a ``doubt``.
        - ``doubt``: ``"jump"`` (the pitch leaps faster than a voice can), ``"creak"`` (it sinks
          10 semitones under that median), ``"partial"`` (coverage under 0.6), or ``""``.
    """
    table = with_pitch(table)
    whole = not has_times(table)
    bounds = np.column_stack(segment_times(table, whole))
    spans = contour_spans(table, whole, gaps, min_voiced)
    measures = np.empty((len(table), 4))
    for track, rows in tracks(table):
        _measure(measures, rows, track.times, track.f0, bounds, spans)
    mean, lowest, coverage, jumps = measures.T
    usual = 12 * np.log2(_usual_pitch(table, whole))
    doubts = [jumps > 0, lowest - usual < CREAK_SEMITONES, coverage < MIN_COVERAGE]
    doubt = np.select(doubts, ["jump", "creak", "partial"], "")
    columns = {
        "duration": segment_durations(table, whole),
        "f0": 2 ** (mean / 12),
        "level": mean - usual,
    }
    columns |= {"coverage": coverage, "doubtful": doubt != "", "doubt": doubt}
    return pd.DataFrame(columns, index=table.index)


def _usual_pitch(table: pd.DataFrame, whole: bool) -> Floats:
    if "speaker_f0" in table:
        return table["speaker_f0"].to_numpy(float)
    owners = speaker_names(table) if "speaker" in table else recording_numbers(table)
    medians = {who: t.summary()[0] for who, t in tally_pitch(table, owners, whole).items()}
    return np.array([medians[owner] for owner in owners], dtype=float)


@compiled
def _measure(
    measures: Floats, rows: Ints, times: Floats, f0: Floats, bounds: Floats, spans: Floats
) -> None:
    """Mean and lowest pitch in semitones re 1 Hz, coverage, and the number of jumps."""
    for row in rows:
        low, high = first_frame_from(times, bounds[row, 0]), first_frame_from(times, bounds[row, 1])
        voiced = inside = jumps = previous_frame = 0
        total, lowest, previous = 0.0, np.inf, 0.0
        for frame in range(low, high):
            if np.isnan(f0[frame]):
                continue
            voiced += 1
            if spans[row, 0] <= times[frame] <= spans[row, 1]:
                pitch = 12 * np.log2(f0[frame])
                limit = max(JUMP_SEMITONES, JUMP_SPEED * (times[frame] - times[previous_frame]))
                jumps += inside > 0 and abs(pitch - previous) > limit
                inside, total, lowest = inside + 1, total + pitch, min(lowest, pitch)
                previous, previous_frame = pitch, frame
        measures[row, 0] = total / inside if inside else np.nan
        measures[row, 1] = lowest
        measures[row, 2] = inside / voiced if inside else np.nan
        measures[row, 3] = jumps
