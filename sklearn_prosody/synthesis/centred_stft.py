"""A streamed short-time Fourier transform, on the frames that librosa would give."""

from collections.abc import Callable

import numpy as np

from .._utils.types import Floats
from ..dsp.sound import Analysis, Sound
from ..dsp.spectra import bin_magnitudes

FRAMES_PER_CHUNK = 512


def stft_analysis(
    sound: Sound, rate: int, hop: int, window: Floats, reduce: Callable[[Floats], Floats]
) -> Analysis:
    """Keep what ``reduce`` makes of the power spectra, chunk by chunk."""
    # In librosa.resample's own arithmetic, which can round up a whole number.
    n_frames = int(np.ceil(sound.n_samples * (rate / sound.sample_rate))) // hop + 1
    step, margin = FRAMES_PER_CHUNK * hop, len(window) + hop
    scaled = (window / sound.full_scale).astype(np.float32)

    def measure(start: int, chunk: Floats) -> Floats:
        is_last = start + step >= sound.length_at(rate)
        count = n_frames - start // hop if is_last else FRAMES_PER_CHUNK
        return reduce(bin_magnitudes(chunk, scaled, margin, hop, count) ** 2)

    return Analysis(rate, step, margin, measure, np.concatenate)
