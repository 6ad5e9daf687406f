"""What a contour leaves out: its duration, its level, its speaker's pitch, and any doubt."""

import math
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import as_floats
from .._utils.compiling import compiled
from .._utils.types import Floats, Ints
from ..dsp.grid import first_frame_from
from ..io.dataframes import from_frame
from ..segments.spans import contour_spans, segment_durations
from ..segments.speakers import (
    MEDIAN_COLUMN,
    Reference,
    SpeakerReferences,
    recording_centres,
    reference_columns,
    require_speakers,
    speaker_names,
    speaker_values,
    warn_of_no_reference,
)
from ..segments.steps import find_steps
from ..segments.table import (
    UNTIMED,
    has_times,
    rows_with,
    scaled_rows,
    segment_times,
    warn_of_no_times,
)
from ..segments.tracking import PITCH, RowTracks, row_tracks, with_pitch
from .contours import SyllableContours

# Faster than a voice can move: more than this many semitones from one frame to the next, and
# more than this many a second.
JUMP_SEMITONES, JUMP_SPEED = 2.0, 200.0
# Creak lies about an octave under the speaker's usual pitch.
CREAK_SEMITONES = -10.0
MIN_COVERAGE = 0.6


def describe_segments(
    table: Any, *, gaps: str = "longest", min_voiced: float = 0.025, reference: str = "mean"
) -> pd.DataFrame:
    """Measure each segment's duration and pitch level, and say whether its contour is doubtful.

    Parameters
    ----------
    table : DataFrame
        A segment table. Pitch is tracked, with default settings, if it is not there yet.
    gaps, min_voiced, reference
        As in :class:`SyllableContours`.

    Returns
    -------
    DataFrame
        With the table's index, and these columns (NaN where there is no contour):

        - ``duration``: of the segment, in seconds. A whole recording has silence around it, so
          there it runs from the first voiced frame to the last.
        - ``voiced_duration``: of the stretch that the contour covers. Both durations are NaN for
          contours that came with no times.
        - ``f0``: the contour's mean pitch in Hz, averaged in semitones. It is NaN where F0 came
          already scaled.
        - ``level``: that pitch in semitones from the speaker's reference. That is ``speaker_f0``
          if the table has it, else the centre of that speaker's rows or, with no speakers, of the
          recording. It is NaN for a speaker with under a second of voiced speech.
        - ``coverage``: the share of the segment's voiced frames that the contour spans.
        - ``doubtful``: whether there is a ``doubt``.
        - ``doubt``: ``"jump"`` (the pitch leaps faster than a voice can), ``"creak"`` (it sinks
          10 semitones under that reference), ``"partial"`` (coverage under 0.6), or ``""``.
    """
    table = SpeakerReferences(reference).resolve(with_pitch(table))
    warn_of_no_times(table)
    return describe_tracked(table, not has_times(table), gaps, min_voiced, reference)


def describe_tracked(
    table: pd.DataFrame, whole: bool, gaps: str, min_voiced: float, reference: str
) -> pd.DataFrame:
    """The same, for a table that has its tracks and, if it names speakers, their references."""
    tracks = row_tracks(table)
    bounds = np.column_stack(segment_times(table, whole))
    spans = contour_spans(table, tracks, whole, gaps, min_voiced)
    measures = np.empty((len(table), 4))
    for track, rows in tracks:
        _measure(measures, rows, track.times, track.values, bounds, spans)
    mean, lowest, coverage, jumps = measures.T
    if "speaker_f0" in table:
        usual = 12 * np.log2(as_floats(table["speaker_f0"]))
    else:
        usual = 12 * np.log2(recording_centres(table, tracks, reference, is_pitch=True))
    doubts = [jumps > 0, lowest - usual < CREAK_SEMITONES, coverage < MIN_COVERAGE]
    doubt = np.select(doubts, ["jump", "creak", "partial"], "")
    durations = segment_durations(table, tracks, whole)
    is_file = whole | rows_with(table, "origin", "file")
    if is_file.any():
        voiced = (
            spans if gaps == "bridge" else contour_spans(table, tracks, whole, "bridge", min_voiced)
        )
        durations = np.where(is_file, _lengths(voiced, tracks), durations)
    is_untimed = rows_with(table, "origin", UNTIMED)
    columns = {
        "duration": np.where(is_untimed, np.nan, durations),
        "voiced_duration": np.where(is_untimed, np.nan, _lengths(spans, tracks)),
        "f0": np.where(scaled_rows(table), np.nan, 2 ** (mean / 12)),
        "level": mean - usual,
    }
    columns |= {"coverage": coverage, "doubtful": doubt != "", "doubt": doubt}
    return pd.DataFrame(columns, index=table.index)


def _lengths(spans: Floats, tracks: RowTracks) -> Floats:
    """From the start of the first frame to the end of the last."""
    lengths = spans[:, 1] - spans[:, 0]
    for track, rows in tracks:
        lengths[rows] += track.hop
    return lengths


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


def add_speaker_f0(
    table: Any, *, known: Any = None, reference: str = "mean", track: str = "pitch"
) -> pd.DataFrame:
    """Write each speaker's pitch reference into the table, so that it travels with every row.

    Any subset of the rows then gives the same speaker-centred contours as the whole.

    Parameters
    ----------
    table : DataFrame
        A segment table with a ``speaker`` column. Pitch is tracked if it is not there yet.
    known : estimator or DataFrame, optional
        A fitted model that centres on the speaker, or an earlier result of this function. Its
        speakers are taken to be the same people as those of their names here, and keep their
        references.
    reference : {"mean", "median"}, default="mean"
        Which centre of the speaker's voiced frames ``speaker_f0`` is. The mean is taken in
        semitones. With a model in ``known``, the model's choice is used.
    track : str, default="pitch"
        For another track, such as ``"intensity"``, the columns are ``speaker_intensity`` and
        ``speaker_intensity_range``.

    Returns
    -------
    DataFrame
        A copy with ``pitch``, ``speaker_f0`` (the centre, in Hz) and ``speaker_range`` (from the
        5th to the 95th percentile, in semitones). Beside a mean, ``speaker_median`` is added for
        models that centre on the median. A speaker with less than a second of voiced speech gets
        NaN, with a warning.

    See Also
    --------
    SyllableContours : With ``center="speaker"``, subtracts this reference from each contour.

    Examples
    --------
    >>> from sklearn_prosody import PitchTrack
    >>> times = np.arange(400) * 0.005
    >>> voices = [PitchTrack(times, np.full(400, hz)) for hz in (210.0, 120.0)]
    >>> table = pd.DataFrame({"pitch": voices, "speaker": ["ann", "bob"], "start": 0, "end": 2})
    >>> add_speaker_f0(table)["speaker_f0"].round().tolist()
    [210.0, 120.0]
    """
    track = PITCH if track == "f0" else track
    columns, is_pitch = reference_columns(track), track == PITCH
    table = with_pitch(table).drop(columns=columns + [MEDIAN_COLUMN] * is_pitch, errors="ignore")
    require_speakers(table)
    given: dict[str, Reference] = {}
    medians: dict[str, float] = {}
    earlier = from_frame(known)
    if earlier is not None and {"speaker", *columns} <= set(earlier):
        centres, ranges, medians = (speaker_values(earlier, c) for c in (*columns, MEDIAN_COLUMN))
        given = {name: (centre, ranges.get(name, math.nan)) for name, centre in centres.items()}
    elif known is not None:
        step = _step_that_knows_speakers(known if earlier is None else None, track)
        given, reference = step.speaker_references_, step.reference
    references = SpeakerReferences(reference, track, known=given, rule="known")
    table = references.resolve(table, row_tracks(table, track))
    if reference == "mean" and is_pitch:
        medians |= references.medians
        table[MEDIAN_COLUMN] = [medians.get(name, math.nan) for name in speaker_names(table)]
    warn_of_no_reference(table, table[columns[0]].isna().to_numpy(), track)
    return table


def _step_that_knows_speakers(model: Any, track: str) -> Any:
    for step in find_steps(model, SyllableContours):
        if getattr(step, "speaker_references_", None) and step.track_name == track:
            return step
    raise ValueError(
        "known holds no speaker's reference. Give a model fitted with center='speaker', or the "
        "result of add_speaker_f0 on a table of those speakers."
    )
