"""Signs that a contour is an error of the pitch tracker, and not just an unusual tone."""

from typing import NamedTuple

import numpy as np

from .._utils.compiling import compiled
from .._utils.types import Floats, Ints
from ..dsp.grid import first_frame_from
from ..segments.tracks import RowTracks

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
