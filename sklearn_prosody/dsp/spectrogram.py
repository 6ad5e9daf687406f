"""Short spectra at chosen times."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from .._types import Floats
from .grid import nearest_samples
from .sound import BLOCK_SAMPLES, Sound
from .spectra import hann

RATE = 16_000


def power_spectra(sound: Sound, times: Floats, n_fft: int) -> Floats:
    """Power of a Hann window at each time; one that would leave the recording moves inside it."""
    last = max(sound.length_at(RATE) - n_fft, 0)
    starts = (nearest_samples(times, RATE) - n_fft // 2).clip(0, last)
    power = np.empty((len(starts), n_fft // 2 + 1), np.float32)

    def fill(first: int, chunk: Floats) -> None:
        inside = (starts >= first) & (starts < first + BLOCK_SAMPLES)
        frames = sliding_window_view(chunk, n_fft)[starts[inside] - first + n_fft]
        power[inside] = np.abs(rfft(frames * hann(n_fft))) ** 2

    sound.map_chunks(fill, RATE, BLOCK_SAMPLES, n_fft)
    return power
