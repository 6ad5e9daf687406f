"""SWIPE′ as published, which takes each frame's strongest candidate: our own, and pysptk's."""

import warnings

import numpy as np

from ..._utils.checks import import_extra
from ..._utils.compiling import compiled_fast
from ..._utils.types import Floats, Ints
from ..grid import frame_count, frame_times
from ..sound import Analysis, Sound
from ..spectra import bin_magnitudes
from .settings import PitchSettings
from .swipe import (
    SwipeVariant,
    add_strength,
    interpolate_bands,
    make_scales,
    refine_peak,
)

# The value that Obin and Belião (2018) use.
DEFAULT_THRESHOLD = 0.25
# A power of two, so that every chunk starts on the grid of every window size.
CHUNK_SAMPLES = 1 << 17


def classic_analysis(sound: Sound, settings: PitchSettings) -> Analysis:
    """It gives f0 and strength for each frame."""
    rate = sound.sample_rate
    variant = SwipeVariant(rate, settings.fmin, settings.fmax, top=rate / 2)
    scales = make_scales(variant)
    n_candidates = len(variant.candidates)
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

    def decide(peaks: list[Floats]) -> tuple[Floats, Floats]:
        position, strength = np.concatenate(peaks).T
        f0 = settings.fmin * 2 ** (position / variant.per_octave)
        return np.where(strength > _threshold(settings), f0, np.nan), strength

    return Analysis(rate, max(CHUNK_SAMPLES, margin), margin, peaks_in, decide)


def _threshold(settings: PitchSettings) -> float:
    return DEFAULT_THRESHOLD if settings.threshold is None else settings.threshold


@compiled_fast
def _peaks(strength: Floats, best: Ints) -> Floats:
    peaks = np.empty((len(best), 2))
    for frame in range(len(best)):
        peaks[frame, 0], peaks[frame, 1] = refine_peak(strength[frame], best[frame])
    return peaks


def pysptk_analysis(sound: Sound, settings: PitchSettings) -> Analysis:
    """It gives f0 for each frame, and None for the strength. The whole sound is one chunk."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "pkg_resources")
        pysptk = import_extra("pysptk", "pysptk")
    if settings.fmax < 2 * settings.fmin:
        raise ValueError(f"method='pysptk' needs fmax of at least 2 * fmin, {2 * settings.fmin:g}.")
    rate = round(sound.sample_rate)
    hop = max(1, round(settings.hop * rate))

    def f0_in(start: int, chunk: Floats) -> Floats:
        samples = chunk.astype(float)
        samples *= 32767 / max(np.abs(samples).max(), 1e-30)
        # pysptk reads past the end of a clip that is shorter than its longest window.
        samples = np.pad(samples, (0, max(0, round(32 * rate / settings.fmin) - len(samples))))
        f0 = pysptk.swipe(
            samples, rate, hop, settings.fmin, settings.fmax, _threshold(settings), "f0"
        )
        # Its hop is a whole number of samples, so its frames drift away from ours.
        nearest = np.round(frame_times(sound.duration, settings.hop) * rate / hop).astype(int)
        return f0[nearest.clip(max=len(f0) - 1)]

    return Analysis(rate, sound.length_at(rate), 0, f0_in, lambda chunks: (chunks[0], None))
