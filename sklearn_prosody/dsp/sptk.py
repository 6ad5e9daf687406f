"""SWIPE′ through pysptk, the implementation that many studies used."""

import warnings

import numpy as np

from .._checks import import_extra
from .._types import Floats
from .classic import DEFAULT_THRESHOLD
from .grid import frame_times
from .settings import PitchSettings
from .sound import Sound


def track_pysptk(sound: Sound, settings: PitchSettings) -> tuple[Floats, None]:
    """Return f0 for each frame; pysptk gives no strength."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "pkg_resources")
        pysptk = import_extra("pysptk", "pysptk")
    if settings.fmax < 2 * settings.fmin:
        raise ValueError(f"method='pysptk' needs fmax of at least 2 * fmin, {2 * settings.fmin:g}.")
    rate = round(sound.sample_rate)
    samples = sound.samples(rate).astype(float)
    samples *= 32767 / max(np.abs(samples).max(), 1e-30)
    # pysptk reads past the end of a clip that is shorter than its longest window.
    samples = np.pad(samples, (0, max(0, round(32 * rate / settings.fmin) - len(samples))))
    hop = max(1, round(settings.hop * rate))
    threshold = DEFAULT_THRESHOLD if settings.threshold is None else settings.threshold
    f0 = pysptk.swipe(samples, rate, hop, settings.fmin, settings.fmax, threshold, otype="f0")
    # Its hop is a whole number of samples, so its frames drift away from ours.
    nearest = np.round(frame_times(sound.duration, settings.hop) * rate / hop).astype(int)
    return f0[nearest.clip(max=len(f0) - 1)], None
