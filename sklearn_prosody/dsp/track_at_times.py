"""A track's values and voicing at times that need not be its own frames."""

import numpy as np

from .._utils.types import Floats, Mask
from .grid import TIME_TOLERANCE
from .pitch_units import FROM_HZ
from .track import Track


def bridged_semitones(track: Track, times: Floats) -> Floats:
    """The pitch, with lines across its gaps and level beyond its ends. NaN if nothing is voiced."""
    if not (voiced := ~np.isnan(track.values)).any():
        return np.full(np.shape(times), np.nan)
    return np.interp(times, track.times[voiced], FROM_HZ["semitone"](track.values[voiced]))


def voiced_at(track: Track, times: Floats) -> Mask:
    """Whether the nearest frame is voiced. The last one reaches a hop further, to the very end."""
    if not len(track.times):
        return np.zeros(len(times), bool)
    is_voiced = np.interp(times, track.times, track.values > 0, left=0) >= 0.5
    return is_voiced & (times <= track.times[-1] + track.hop)


def nearest_values(track: Track, times: Floats, *columns: Floats) -> list[Floats]:
    """Each column of a track at the frame nearest to each time; NaN where none is within a hop."""
    if not len(track.times):
        return [np.full(len(times), np.nan) for _ in columns]
    frames = (track.times[:-1] + track.times[1:]).searchsorted(2 * times)
    is_near = abs(track.times[frames] - times) <= track.hop + TIME_TOLERANCE
    return [np.where(is_near, column[frames], np.nan) for column in columns]


def interpolated_values(track: Track, times: Floats) -> Floats:
    """Values on the line between the frames on either side; NaN unless both were measured."""
    if not len(track.times):
        return np.full(times.shape, np.nan)
    nearest = track.times[np.searchsorted(track.times[:-1], times - TIME_TOLERANCE)]
    on_frames = np.where(np.abs(nearest - times) <= TIME_TOLERANCE, nearest, times)
    return np.interp(on_frames, track.times, track.values)
