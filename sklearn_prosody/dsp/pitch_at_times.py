"""A pitch track's height and voicing at times that need not be its own frames."""

import numpy as np

from .._utils.types import Floats, Mask
from .track import FROM_HZ, Track


def bridged_semitones(track: Track, times: Floats) -> Floats:
    """The pitch at any time: on lines across the gaps, and level beyond the ends. NaN with none."""
    if not (voiced := ~np.isnan(track.values)).any():
        return np.full(np.shape(times), np.nan)
    return np.interp(times, track.times[voiced], FROM_HZ["semitone"](track.values[voiced]))


def voiced_at(track: Track, times: Floats) -> Mask:
    """Whether the nearest frame is voiced. The last one reaches a hop further, to the very end."""
    if not len(track.times):
        return np.zeros(len(times), bool)
    is_voiced = np.interp(times, track.times, track.values > 0, left=0) >= 0.5
    return is_voiced & (times <= track.times[-1] + track.hop)
