"""SWIPE pitch strength (Camacho 2007): how well a spectrum matches each candidate's harmonics.

Each window size serves the candidates for which it spans about the right number of periods.
All that does not depend on the sound is computed once, in a :class:`Scale`.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ..._utils.compiling import compiled_fast
from ..._utils.types import Floats, Ints
from ..spectra import hann
from ..track import erb_to_hz, hz_to_erb


@dataclass(frozen=True)
class SwipeVariant:
    """The choices that set one SWIPE variant apart from another."""

    sample_rate: float
    fmin: float
    fmax: float
    top: float  # Hz, where the ERB axis ends
    periods: float = 8
    per_octave: int = 96
    erb_step: float = 0.1
    non_prime_weight: float = 0.0
    # Hz. If it is given, only the pitches in this range get windows of their own.
    served: tuple[float, float] | None = None

    @cached_property
    def candidates(self) -> Floats:
        return self.fmin * 2 ** (np.arange(self.count_up_to(self.fmax)) / self.per_octave)

    def count_up_to(self, hz: float) -> int:
        return math.floor(math.log2(hz / self.fmin) * self.per_octave) + 1


@dataclass(frozen=True)
class Scale:
    """One window size, with its way from FFT bins to candidates."""

    window: Floats
    bins: Ints  # for each ERB band, the FFT bin below it
    fractions: Floats  # and how far it lies towards the next
    kernels: Floats  # (bands, candidates served), times this window's weight for each
    first_candidate: int


@lru_cache(maxsize=16)
def make_scales(variant: SwipeVariant) -> tuple[Scale, ...]:
    """Build the scales, longest window first."""
    candidates = variant.candidates
    low, high = hz_to_erb(np.array([variant.fmin / 4, variant.top]))
    bands = erb_to_hz(np.arange(low, high, variant.erb_step))
    kernels = _harmonic_kernels(bands, candidates, variant.non_prime_weight)
    ideal = np.log2(variant.periods * variant.sample_rate / candidates)
    ends = np.array(variant.served or candidates[[0, -1]])
    longest, shortest = map(round, np.log2(variant.periods * variant.sample_rate / ends))
    scales = []
    for exponent in range(longest, shortest - 1, -1):
        # Candidates beyond the outermost windows keep their full weight.
        weights = 1 - np.abs(ideal.clip(shortest, longest) - exponent)
        served = np.flatnonzero(weights > 0)
        size = 2**exponent
        fractions, bins = np.modf(bands * size / variant.sample_rate)
        scales.append(
            Scale(
                window=hann(size),
                bins=bins.astype(np.uint32),
                fractions=fractions.astype(np.float32),
                kernels=np.ascontiguousarray((kernels * weights)[:, served], np.float32),
                first_candidate=int(served[0]),
            )
        )
    return tuple(scales)


def _harmonic_kernels(bands: Floats, candidates: Floats, non_prime_weight: float) -> Floats:
    """A cosine lobe on each harmonic, and half a negative one on either side."""
    ratio = bands[:, None] / candidates
    number = np.arange(int(ratio.max()) + 2)
    is_prime = np.array([all(n % d for d in range(2, math.isqrt(n) + 1)) for n in number])
    weight = np.where(is_prime, 1.0, non_prime_weight)
    weight[0] = 0

    def weight_of(harmonic: Floats) -> Floats:
        return weight[harmonic.astype(int)] * (harmonic <= (bands[-1] / candidates - 0.75).clip(1))

    nearest, below = np.round(ratio), np.floor(ratio)
    on_peak = np.abs(ratio - nearest) < 0.25
    height = np.where(on_peak, weight_of(nearest), (weight_of(below) + weight_of(below + 1)) / 2)
    kernels = height * np.cos(2 * np.pi * ratio) / np.sqrt(bands)[:, None]
    # A candidate above the last band has no harmonic to match.
    return kernels / np.where(
        candidates < bands[-1], np.linalg.norm(kernels.clip(0), axis=0), np.inf
    )


@compiled_fast
def interpolate_bands(magnitudes: Floats, bins: Ints, fractions: Floats) -> Floats:
    """Move spectra from FFT bins to the ERB axis.

    Camacho interpolates with a spline. Straight lines find the pitch as well, and are what
    pysptk in effect draws, so that a threshold means the same here as there.
    """
    bands = np.empty((len(magnitudes), len(bins)), np.float32)
    for i in range(len(magnitudes)):
        row = magnitudes[i]
        for band in range(len(bins)):
            below, above = row[bins[band]], row[bins[band] + np.uint32(1)]
            bands[i, band] = below + fractions[band] * (above - below)
    return bands


@compiled_fast
def add_strength(
    total: Floats, first_column: int, magnitudes: Floats, kernels: Floats, positions: Floats
) -> None:
    """Add to each frame of ``total`` the kernels' strength at its position among the spectra.

    ``magnitudes`` is overwritten.
    """
    for i in range(len(magnitudes)):
        level = np.float32(1e-30)
        for band in range(magnitudes.shape[1]):
            level += magnitudes[i, band]
        gain = np.float32(1) / level
        for band in range(magnitudes.shape[1]):
            magnitudes[i, band] = math.sqrt(magnitudes[i, band] * gain)
    rows = np.dot(magnitudes, kernels)
    for frame in range(len(positions)):
        row = int(positions[frame])
        late = np.float32(positions[frame] - row)
        before, after, target = rows[row], rows[row + 1], total[frame, first_column:]
        for j in range(len(before)):
            target[j] += before[j] + late * (after[j] - before[j])


@compiled_fast
def peak_offset(before: float, peak: float, after: float) -> float:
    """Where the parabola through three values peaks, in steps from the middle one."""
    curvature = before - 2 * peak + after
    return min(0.5, max(-0.5, 0.5 * (before - after) / curvature)) if curvature < 0 else 0.0


@compiled_fast
def refine_peak(strength: Floats, i: int) -> tuple[float, float]:
    """Position and height, between candidates, of a frame's peak at candidate ``i``."""
    if i == 0 or i == len(strength) - 1:
        return float(i), float(strength[i])
    before, peak, after = (
        np.float64(strength[i - 1]),
        np.float64(strength[i]),
        np.float64(strength[i + 1]),
    )
    offset = peak_offset(before, peak, after)
    return i + offset, peak + 0.25 * offset * (after - before)
