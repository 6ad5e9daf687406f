"""Filters that gather FFT bins into bands."""

import numpy as np

from .._types import Floats
from .spectrogram import RATE


def blur_filters(deviation: float, n_fft: int) -> Floats:
    """A Gaussian of ``deviation`` Hz around each bin, as a matrix of bins by bins."""
    hz = np.fft.rfftfreq(n_fft, 1 / RATE)
    distances = (hz[:, None] - hz) / max(deviation, 1e-3)
    filters = np.exp(-(distances**2) / 2) * (np.abs(distances) < 5)
    return filters / filters.sum(axis=0)


def mel_filters(n_mels: int, n_fft: int, fmin: float, fmax: float) -> Floats:
    """Triangles evenly spaced in mel, each of area 1, as a matrix of bins by bands."""
    edges = 700 * (np.geomspace(1 + fmin / 700, 1 + fmax / 700, n_mels + 2) - 1)
    hz = np.fft.rfftfreq(n_fft, 1 / RATE)[:, None]
    # A triangle narrower than the bins could miss them all.
    rise, fall = (width.clip(RATE / n_fft) for width in (np.diff(edges)[:-1], np.diff(edges)[1:]))
    filters = np.minimum(1 + (hz - edges[1:-1]) / rise, 1 - (hz - edges[1:-1]) / fall).clip(0)
    return filters / filters.sum(axis=0)
