"""A close look at the waveform: how well it repeats, and at exactly what period."""

import math

import numpy as np

from ..._utils.compiling import compiled_fast
from ..._utils.types import Floats
from .salience import FRAME, RATE
from .swipe import peak_offset

# Samples. A period shorter than this is measured over several, which divides the error.
MIN_LAG = 36
# The waveform may move the pitch by this share, in full where it repeats at least this well.
MAX_CORRECTION, SURE_CORRELATION, UNSURE_CORRELATION = 0.06, 0.8, 0.5


@compiled_fast
def correlation(samples: Floats, centre: int, lag: int, length: int) -> float:
    """How alike two tapered stretches are that lie ``lag`` apart around ``centre``."""
    start = centre - (length + lag) // 2
    early, late = samples[start : start + length], samples[start + lag : start + lag + length]
    cross = early_power = late_power = np.float32(0)
    middle, slope = np.float32((length - 1) / 2), np.float32(2 / length)
    for i in range(len(late)):
        place = (np.float32(np.int32(i)) - middle) * slope
        weight = np.float32(1) - place * place
        cross += weight * early[i] * late[i]
        early_power += weight * early[i] * early[i]
        late_power += weight * late[i] * late[i]
    # Beside digital silence one power can underflow while the product does not.
    return float(cross) / math.sqrt((float(early_power) + 1e-35) * (float(late_power) + 1e-35))


@compiled_fast
def refine_pitch(samples: Floats, centre: int, f0: float) -> tuple[float, float]:
    """Move a pitch to the nearest peak of the correlation; also return that peak's height."""
    period = RATE / f0
    expected = period * math.ceil(MIN_LAG / period)
    lag, length = round(expected), int(max(2.5 * period, 1.5 * FRAME))
    before = correlation(samples, centre, lag - 1, length)
    peak = correlation(samples, centre, lag, length)
    after = correlation(samples, centre, lag + 1, length)
    while max(before, after) > peak and abs(lag - expected) < MAX_CORRECTION * expected:
        if after > before:
            lag += 1
            before, peak, after = peak, after, correlation(samples, centre, lag + 1, length)
        else:
            lag -= 1
            before, peak, after = correlation(samples, centre, lag - 1, length), before, peak
    if peak < max(before, after):
        return f0, peak
    trust = (peak - UNSURE_CORRELATION) / (SURE_CORRELATION - UNSURE_CORRELATION)
    correction = expected / (lag + peak_offset(before, peak, after)) - 1
    return f0 * (1 + min(max(trust, 0.0), 1.0) * correction), peak
