"""Hertz, semitones and the ERB scale."""

from collections.abc import Callable

import numpy as np

from .._utils.types import Floats


def hz_to_erb(hz: Floats) -> Floats:
    """ERB-rate scale of Glasberg and Moore (1990)."""
    return 21.4 * np.log10(1 + hz / 229)


def erb_to_hz(erb: Floats) -> Floats:
    return (10 ** (erb / 21.4) - 1) * 229


SEMITONE_ZERO_HZ = 100.0
FROM_HZ: dict[str, Callable[[Floats], Floats]] = {
    "hz": lambda hz: hz,
    "semitone": lambda hz: 12 * np.log2(hz / SEMITONE_ZERO_HZ),
    "erb": hz_to_erb,
}
TO_HZ: dict[str, Callable[[Floats], Floats]] = {
    "hz": lambda hz: hz,
    "semitone": lambda semitones: SEMITONE_ZERO_HZ * 2 ** (semitones / 12),
    "erb": erb_to_hz,
}
