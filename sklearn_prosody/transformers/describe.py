"""What a contour leaves out: its duration, its level, its speaker's pitch, and any doubt."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.arrays import as_floats
from .._utils.compiling import compiled
from .._utils.types import Floats, Ints
from ..dsp.grid import first_frame_from
from ..dsp.track import Track
from ..segments.speakers import SpeakerReferences, recording_centres
from ..segments.table import (
    UNTIMED,
    has_times,
    rows_with,
    scaled_rows,
    segment_times,
    warn_of_no_times,
)
from ..segments.tracks import (
    DEFAULT_MIN_VOICED,
    RowTracks,
    contour_spans,
    row_tracks,
    segment_durations,
    with_pitch,
)

# Faster than a voice can move: more than this many semitones from one frame to the next, and
# more than this many a second.
JUMP_SEMITONES, JUMP_SPEED = 4.0, 200.0
# A fault counts if it spoils this share of the contour. A long sentence always has some small one.
MIN_SPOILED = 0.05
MIN_COVERAGE = 0.6
# Semitones. A leap this large is much nearer to an octave than to staying level.
LEAP = 8.0
# A stretch at either end is a stray sound if it holds under this share of the voiced frames, and
# lies far from the rest: a leap away, this share of the contour away, or some of each.
STRAY_SHARE, FAR_GAP = 0.2, 0.5
# Voiced frames within this many seconds of a contour belong to the same melody.
NEIGHBOUR_REACH = 0.15
# Semitones that a contour may lie outside its speaker's range. An unknown range is taken as wide.
RANGE_MARGIN, WIDE_RANGE = 3.0, 14.0


def describe_segments(
    table: Any,
    *,
    gaps: str = "longest",
    min_voiced: float = DEFAULT_MIN_VOICED,
    reference: str = "mean",
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Measure each segment's duration and pitch level, and say whether its contour is doubtful.

    Parameters
    ----------
    table : DataFrame
        A segment table. Pitch is tracked, with default settings, if it is not there yet.
    gaps, min_voiced, reference
        As in :class:`SyllableContours`.
    n_jobs : int, optional
        Recordings read at once; -1 for all cores. Follows ``joblib.parallel_config``.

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
    table = SpeakerReferences(reference).resolve(with_pitch(table, n_jobs))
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


class Signs(NamedTuple):
    """What was found in each row's contour. Each field has one value for each row."""

    mean: Floats  # semitones from 1 Hz
    coverage: Floats
    creak: Floats
    jumped: Floats  # the share of the contour that lies beyond a jump
    strayed: Floats  # the share that a stray sound and the gap before it take up
    over_before: Floats  # semitones by which its first frame is above the voice before it
    over_after: Floats  # semitones by which its last frame is above the voice after it


def inspect_contours(tracks: RowTracks, bounds: Floats, spans: Floats) -> Signs:
    """``bounds`` are the segments' times, and ``spans`` those of their first and last frames."""
    signs = np.full((len(Signs._fields), len(bounds)), np.nan)
    for track, rows in tracks:
        creak = getattr(track, "creak", np.full(len(track.times), np.nan, np.float32))
        _inspect(signs, rows, track.times, 12 * np.log2(track.values), creak, bounds, spans)
    return Signs(*signs)


def find_doubts(signs: Signs, level: Floats, speaker_range: Floats | float) -> np.ndarray:
    """Each row's doubt, or ``""``. The level and the range are in semitones."""
    reach = np.nan_to_num(speaker_range, nan=WIDE_RANGE) / 2 + RANGE_MARGIN
    is_far = np.abs(level) > np.maximum(reach, LEAP)
    leaps = np.sign(level) * np.array([signs.over_before, signs.over_after])
    stands_out = (leaps > LEAP).all(axis=0) & (np.abs(level) > LEAP / 2)
    doubts = {
        "jump": signs.jumped > MIN_SPOILED,
        "octave": is_far | stands_out,
        "bridge": signs.strayed > MIN_SPOILED,
        "partial": signs.coverage < MIN_COVERAGE,
    }
    return np.select(list(doubts.values()), list(doubts), "")


def doubt_time(track: Track, start: float, end: float, doubt: Any) -> float:
    """Where to listen for a segment's doubt: at its sharpest jump, or else at its widest gap."""
    is_own = (track.times >= start) & (track.times < end) & ~np.isnan(track.values)
    times, steps = track.times[is_own], np.abs(np.diff(12 * np.log2(track.values[is_own])))
    if doubt not in ("jump", "bridge", "partial") or not len(steps):
        return start
    if doubt == "jump":
        return times[np.argmax(steps / np.maximum(JUMP_SEMITONES, JUMP_SPEED * np.diff(times)))]
    gap = np.argmax(np.diff(times) / (end - start) / FAR_GAP + steps / LEAP)
    return times[gap + (gap > len(times) / 2)]  # on the side with less voice


@compiled
def _inspect(
    signs: Floats,
    rows: Ints,
    times: Floats,
    pitch: Floats,
    creak: Floats,
    bounds: Floats,
    spans: Floats,
) -> None:
    for row in rows:
        if np.isnan(spans[row, 0]):
            continue
        first, last = first_frame_from(times, spans[row, 0]), first_frame_from(times, spans[row, 1])
        low, high = first_frame_from(times, bounds[row, 0]), first_frame_from(times, bounds[row, 1])
        n_voiced = n_inside = n_creaky = n_heard = 0
        total = 0.0
        for frame in range(low, high):
            is_voiced, is_creaky = not np.isnan(pitch[frame]), creak[frame] > 0.5
            n_voiced, n_creaky = n_voiced + is_voiced, n_creaky + is_creaky
            n_heard += is_voiced or is_creaky
            if is_voiced and first <= frame <= last:
                n_inside, total = n_inside + 1, total + pitch[frame]
        signs[0, row], signs[1, row] = total / n_inside, n_inside / n_voiced
        signs[2, row] = np.nan if np.isnan(creak[first]) else n_creaky / n_heard
        signs[3, row] = _frames_beyond_jumps(times, pitch, first, last) / n_inside
        signs[4, row] = 0
        for side in range(2):
            edge, other, inwards = (last, first, -1) if side else (first, last, 1)
            signs[4, row] += _stray_share(pitch, creak, edge, other, inwards, n_inside)
            frame = edge - inwards
            while 0 <= frame < len(times) and abs(times[frame] - times[edge]) < NEIGHBOUR_REACH:
                if not np.isnan(pitch[frame]):
                    signs[5 + side, row] = pitch[edge] - pitch[frame]
                    break
                frame -= inwards


@compiled
def _frames_beyond_jumps(times: Floats, pitch: Floats, first: int, last: int) -> int:
    """Jumps cut each voiced stretch into pieces. Count the frames of all but its longest piece."""
    count = longest = piece = 0
    previous = first
    for frame in range(first, last + 1):
        if np.isnan(pitch[frame]):
            continue
        reachable = JUMP_SPEED * (times[frame] - times[previous])
        if abs(pitch[frame] - pitch[previous]) > max(JUMP_SEMITONES, reachable):
            piece = 0
        elif frame > previous + 1:
            count, longest, piece = count - longest, 0, 0
        count, piece, previous = count + 1, piece + 1, frame
        longest = max(longest, piece)
    return count - longest


@compiled
def _stray_share(
    pitch: Floats, creak: Floats, edge: int, other: int, inwards: int, n_voiced: int
) -> float:
    """The share of a contour that a stray sound at ``edge`` takes up, with the gap beside it."""
    inner, n_frames = edge, abs(other - edge) + 1
    while inner != other and not np.isnan(pitch[inner + inwards]):
        inner += inwards
    if abs(inner - edge) + 1 >= STRAY_SHARE * n_voiced:
        return 0.0
    beyond, n_silent = inner + inwards, 0
    while np.isnan(pitch[beyond]):
        n_silent += not creak[beyond] > 0.5  # a voice goes on through creak
        beyond += inwards
    distance = n_silent / n_frames / FAR_GAP + abs(pitch[beyond] - pitch[inner]) / LEAP
    return abs(beyond - edge) / n_frames if distance > 1 else 0.0
