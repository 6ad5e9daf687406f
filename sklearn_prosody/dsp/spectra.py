"""Magnitude spectra of windowed frames."""

import math
from functools import lru_cache

import numpy as np
from scipy.fft import rfft

from .._jit import compiled_fast
from .._types import Floats


@lru_cache(maxsize=32)
def hann(size: int) -> Floats:
    return (np.sin(np.pi * np.arange(size) / size) ** 2).astype(np.float32)


def bin_magnitudes(samples: Floats, window: Floats, first: int, step: int, count: int) -> Floats:
    """Magnitude spectra of ``count`` windows, centred at ``first + i * step``."""
    spectra = rfft(_windowed(samples, window, first, step, count), overwrite_x=True)
    return _magnitudes(spectra.reshape(-1).view(np.float32)).reshape(spectra.shape)


@compiled_fast
def _windowed(samples: Floats, window: Floats, first: int, step: int, count: int) -> Floats:
    size = len(window)
    frames = np.empty((count, size), np.float32)
    for i in range(count):
        start = first + i * step - size // 2
        part = samples[start : start + size]
        for j in range(len(part)):
            frames[i, j] = part[j] * window[j]
    return frames


@compiled_fast
def _magnitudes(parts: Floats) -> Floats:
    """``parts`` holds real and imaginary parts in turn. NumPy's abs guards range, and is slower."""
    magnitudes = np.empty(len(parts) // 2, np.float32)
    for k in range(len(magnitudes)):
        magnitudes[k] = math.sqrt(parts[2 * k] * parts[2 * k] + parts[2 * k + 1] * parts[2 * k + 1])
    return magnitudes
