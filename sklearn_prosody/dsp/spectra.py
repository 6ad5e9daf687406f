"""Magnitude spectra of windowed frames."""

import math
from functools import lru_cache

import numpy as np
from scipy.fft import rfft

from .._utils.compiling import compiled_fast
from .._utils.types import Floats, Ints


@lru_cache(maxsize=32)
def hann(size: int) -> Floats:
    return (np.sin(np.pi * np.arange(size) / size) ** 2).astype(np.float32)


def bin_magnitudes(samples: Floats, window: Floats, first: int, step: int, count: int) -> Floats:
    """Magnitude spectra of ``count`` windows, centred at ``first + i * step``."""
    return magnitudes_of(complex_spectra(samples, window, first, step, count))


def complex_spectra(samples: Floats, window: Floats, first: int, step: int, count: int) -> Floats:
    """The same spectra, each bin as its real and then its imaginary part."""
    frames = frames_at(samples, window, np.arange(first, first + count * step, step))
    return rfft(frames, overwrite_x=True).view(np.float32)


@compiled_fast
def frames_at(samples: Floats, window: Floats, centres: Ints) -> Floats:
    """The samples around each centre, under the window."""
    size = len(window)
    frames = np.empty((len(centres), size), np.float32)
    for i in range(len(centres)):
        start = centres[i] - size // 2
        part = samples[start : start + size]
        for j in range(len(part)):
            frames[i, j] = part[j] * window[j]
    return frames


@compiled_fast
def magnitudes_of(spectra: Floats) -> Floats:
    """NumPy's abs guards its range, and is slower."""
    magnitudes = np.empty((len(spectra), spectra.shape[1] // 2), np.float32)
    parts, flat = spectra.flat, magnitudes.flat
    for k in range(magnitudes.size):
        flat[k] = math.sqrt(parts[2 * k] * parts[2 * k] + parts[2 * k + 1] * parts[2 * k + 1])
    return magnitudes
