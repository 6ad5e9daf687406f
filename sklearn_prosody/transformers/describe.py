"""What a contour leaves out: its duration, its level, its speaker's pitch, and any doubt."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import as_floats
from .._utils.types import Floats
from ..segments.spans import DEFAULT_MIN_VOICED, contour_spans, segment_durations
from ..segments.speakers import SpeakerReferences, recording_centres
from ..segments.table import (
    UNTIMED,
    has_times,
    rows_with,
    scaled_rows,
    segment_times,
    warn_of_no_times,
)
from ..segments.tracks import RowTracks, row_tracks, with_pitch
from .doubts import find_doubts, inspect_contours


def describe_segments(
    table: Any,
    *,
    gaps: str = "longest",
    min_voiced: float = DEFAULT_MIN_VOICED,
    reference: str = "mean",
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
        - ``creak``: the share of the segment's voice that is creaky. It is NaN for pitch that was
          tracked elsewhere.
        - ``doubtful``: whether the contour looks like an error of the pitch tracker.
        - ``doubt``: which kind of error, or ``""``. With ``"octave"``, the whole contour seems to
          be an octave off. With ``"jump"``, a part of it leaps faster than a voice can. With
          ``"bridge"``, it runs across a gap to a short sound that does not seem to belong to it.
          With ``"partial"``, its coverage is under 0.6.

    See Also
    --------
    label_segments : Gives these columns together with each segment's template.
    ProsodyFeatures : Gives about a hundred measures of each segment.

    Examples
    --------
    The second of these two segments leaps by a fifth from one frame to the next.

    >>> from sklearn_prosody import PitchTrack
    >>> track = PitchTrack(np.arange(200) * 0.005, np.repeat([200, 200, 200, 300], 50))
    >>> table = pd.DataFrame({"pitch": track, "start": [0.0, 0.5], "end": [0.5, 1.0]})
    >>> describe_segments(table)["doubt"].tolist()
    ['', 'jump']
    """
    table = SpeakerReferences(reference).resolve(with_pitch(table))
    warn_of_no_times(table)
    return describe_tracked(table, not has_times(table), gaps, min_voiced, reference)


def describe_tracked(
    table: pd.DataFrame, whole: bool, gaps: str, min_voiced: float, reference: str
) -> pd.DataFrame:
    """Do the work of ``describe_segments``, once the table has its tracks and references."""
    tracks = row_tracks(table)
    bounds = np.column_stack(segment_times(table, whole))
    spans = contour_spans(table, tracks, whole, gaps, min_voiced)
    signs = inspect_contours(tracks, bounds, spans)
    if "speaker_f0" in table:
        usual = as_floats(table["speaker_f0"])
    else:
        usual = recording_centres(table, tracks, reference, is_pitch=True)
    level = signs.mean - 12 * np.log2(usual)
    ranges = as_floats(table["speaker_range"]) if "speaker_range" in table else np.nan
    doubt = find_doubts(signs, level, ranges)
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
        "f0": np.where(scaled_rows(table), np.nan, 2 ** (signs.mean / 12)),
        "level": level,
        "coverage": signs.coverage,
        "creak": signs.creak,
        "doubtful": doubt != "",
        "doubt": doubt,
    }
    return pd.DataFrame(columns, index=table.index)


def _lengths(spans: Floats, tracks: RowTracks) -> Floats:
    """From the start of the first frame to the end of the last."""
    lengths = spans[:, 1] - spans[:, 0]
    for track, rows in tracks:
        lengths[rows] += track.hop
    return lengths
