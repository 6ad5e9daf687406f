"""SWIPE′ as published: in each frame, the strongest candidate, if it passes a threshold."""

import numpy as np

from .._jit import compiled_fast
from .._types import Floats, Ints
from .grid import frame_count
from .settings import PitchSettings
from .sound import Sound
from .spectra import bin_magnitudes
from .swipe import (
    Design,
    add_strength,
    interpolate_bands,
    make_scales,
    refine_peak,
)

# The value that Obin and Belião (2018) use.
DEFAULT_THRESHOLD = 0.25
# A power of two, so that every chunk starts on the grid of every window size.
CHUNK_SAMPLES = 1 << 17


def track_classic(sound: Sound, settings: PitchSettings) -> tuple[Floats, Floats]:
    """Return f0 and strength for each frame."""
    rate = sound.sample_rate
    design = Design(rate, settings.fmin, settings.fmax, top=rate / 2)
    scales = make_scales(design)
    n_candidates = len(design.candidates)
    margin = 2 * len(scales[0].window)

    def peaks_in(start: int, chunk: Floats) -> Floats:
        length = len(chunk) - 2 * margin
        first, stop = (frame_count(n / rate, settings.hop) for n in (start, start + length))
        centres = np.maximum(np.arange(first, stop) * settings.hop * rate - start, 0)
        total = np.zeros((len(centres), n_candidates), np.float32)
        for scale in scales:
            step = len(scale.window) // 2
            spectra = bin_magnitudes(chunk, scale.window, margin, step, length // step + 2)
            bands = interpolate_bands(spectra, scale.bins, scale.fractions)
            add_strength(total, scale.first_candidate, bands, scale.kernels, centres / step)
        return _peaks(total, total.argmax(axis=1))

    peaks = sound.map_chunks(peaks_in, rate, max(CHUNK_SAMPLES, margin), margin)
    position, strength = np.concatenate(peaks).T
    threshold = DEFAULT_THRESHOLD if settings.threshold is None else settings.threshold
    f0 = settings.fmin * 2 ** (position / design.per_octave)
    return np.where(strength > threshold, f0, np.nan), strength


@compiled_fast
def _peaks(strength: Floats, best: Ints) -> Floats:
    peaks = np.empty((len(best), 2))
    for frame in range(len(best)):
        peaks[frame, 0], peaks[frame, 1] = refine_peak(strength[frame], best[frame])
    return peaks
