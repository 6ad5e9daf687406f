"""From a pitch track and segment times to contours of a fixed length."""

import numpy as np

from .._jit import compiled
from .._types import Floats, Ints
from .grid import TIME_TOLERANCE, frames_within
from .track import PitchTrack
from .units import FROM_HZ


def voiced_spans(
    track: PitchTrack, starts: Floats, ends: Floats, bridge: bool, min_voiced: float
) -> Floats:
    """Times of the first and last frame of each segment's contour; NaN where it has none.

    The contour is the longest voiced run or, with ``bridge``, all from the first voiced frame
    to the last. It needs two frames, and more than ``min_voiced`` seconds of voicing.
    """
    low, high = frames_within(track.times, starts, ends)
    min_frames = max(1.0, (min_voiced + TIME_TOLERANCE) / (track.hop or np.inf))
    return _voiced_spans(track.times, track.f0, low, high, bridge, min_frames)


@compiled
def _voiced_spans(
    times: Floats, f0: Floats, low: Ints, high: Ints, bridge: bool, min_frames: float
) -> Floats:
    spans = np.empty((len(low), 2))
    for row in range(len(low)):
        spans[row, 0] = spans[row, 1] = np.nan
        longest, run, first = min_frames, 0, 0
        for frame in range(low[row], high[row]):
            if np.isnan(f0[frame]):
                run = run if bridge else 0
                continue
            first = first if run else frame
            run += 1
            if run > longest:
                longest = run
                spans[row, 0], spans[row, 1] = times[first], times[frame]
    return spans


def sampling_times(knots: Floats, positions: Floats, n_points: int) -> Floats:
    """Spread ``n_points`` times over each row, so that its ``knots`` fall at ``positions``.

    ``positions`` rise from 0 to 1, and time runs evenly between two knots.
    """
    grid = np.linspace(0, 1, n_points)
    index = np.interp(grid, positions, np.arange(len(positions)))
    left = np.minimum(index.astype(int), len(positions) - 2)
    return knots[:, left] + (index - left) * (knots[:, left + 1] - knots[:, left])


def pitch_at(track: PitchTrack, times: Floats, unit: str) -> Floats:
    """Interpolate the voiced frames linearly, in ``unit``; NaN times give NaN."""
    voiced = ~np.isnan(track.f0)
    if voiced.sum() < 2:
        return np.full(times.shape, np.nan)
    return np.interp(times, track.times[voiced], FROM_HZ[unit](track.f0[voiced]))


def voiced_within(track: PitchTrack, starts: Floats, ends: Floats) -> Floats:
    """The f0 of each voiced frame that lies in any of the segments."""
    low, high = frames_within(track.times, starts, ends)
    size = len(track.f0) + 1
    depth = np.cumsum(np.bincount(low, minlength=size) - np.bincount(high, minlength=size))
    return track.f0[(depth[:-1] > 0) & ~np.isnan(track.f0)]
