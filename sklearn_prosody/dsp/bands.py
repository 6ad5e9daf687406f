"""The three signals that the robust tracker listens to."""

import math

import numpy as np

from .._jit import compiled_fast
from .._types import Floats
from .salience import RATE


def _pole(hz: float) -> float:
    return math.exp(-2 * math.pi * hz / RATE)


_RUMBLE, _BAND_LOW, _BAND_HIGH, _SMOOTH = _pole(40), _pole(200), _pole(1500), _pole(1000)


@compiled_fast
def split_bands(samples: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the sound without rumble, its low band, and its envelope at half the rate.

    The envelope of the middle band beats at the fundamental even where a telephone removed it.
    """
    sound, low = np.empty(len(samples), np.float32), np.empty(len(samples), np.float32)
    rectified = np.empty(len(samples), np.float32)
    rumble = smooth = smoother = under = band = 0.0
    for i in range(len(samples)):
        x = samples[i] + 1e-25  # keeps the filters out of slow denormal numbers in silence
        rumble = _RUMBLE * rumble + (1 - _RUMBLE) * x
        x -= rumble
        smooth = _SMOOTH * smooth + (1 - _SMOOTH) * x
        smoother = _SMOOTH * smoother + (1 - _SMOOTH) * smooth
        under = _BAND_LOW * under + (1 - _BAND_LOW) * x
        band = _BAND_HIGH * band + (1 - _BAND_HIGH) * (x - under)
        sound[i], low[i], rectified[i] = x, smoother, abs(band)
    envelope = np.zeros(len(samples) // 2, np.float32)
    for i in range(1, len(envelope)):
        envelope[i] = rectified[2 * i - 1] + np.float32(2) * rectified[2 * i] + rectified[2 * i + 1]
    return sound, low, envelope
