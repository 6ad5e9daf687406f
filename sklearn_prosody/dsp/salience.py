"""SWIPE strength for speech in noise: of the sound above its noise floor, and of its envelope."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .._jit import compiled_fast
from .._types import Floats, Mask
from .spectra import bin_magnitudes, hann
from .swipe import Design, add_interpolated, make_scales, match_kernels

RATE = 8_000
FRAME_RATE = 100
FRAME = RATE // FRAME_RATE
ENVELOPE_RATE = RATE // 2
# Hz up to which harmonics are matched, in the sound and in its envelope.
SOUND_TOP, ENVELOPE_TOP = 3_000, 1_300
PERIODS, PER_OCTAVE, NON_PRIME_WEIGHT = 5, 32, 0.75
# The floor is each bin's lowest mean over two cells, within this many cells either way.
CELL_FRAMES, FLOOR_REACH = 10, 20
# With fewer cells than this, the minimum is likely to be the voice itself, and is played down.
TRUSTED_CELLS = 6
# That minimum lies well under the noise's mean; subtract twice it, but leave a fifth.
FLOOR_FACTOR, KEPT_SHARE = 2.0, 0.2


class Spectra(NamedTuple):
    """Magnitudes for every ``stride``-th frame, and the noise floor for every cell."""

    magnitudes: Floats
    floor: Floats
    stride: int


@dataclass(frozen=True)
class BinScale:
    """A SWIPE scale with its move to the ERB axis folded into the kernels."""

    size: int
    bin_weights: Floats
    kernels: Floats
    first_candidate: int


@lru_cache(maxsize=16)
def bin_scales(design: Design) -> tuple[BinScale, ...]:
    scales = []
    for scale in make_scales(design):
        bands = np.arange(len(scale.bins))
        to_bands = np.zeros((int(scale.bins[-1]) + 2, len(bands)), np.float32)
        to_bands[scale.bins, bands] = 1 - scale.fractions
        to_bands[scale.bins + 1, bands] = scale.fractions
        weights = to_bands.sum(axis=1)
        kernels = to_bands @ scale.kernels / np.sqrt(weights.clip(1e-12))[:, None]
        scales.append(BinScale(len(scale.window), weights, kernels, scale.first_candidate))
    return tuple(scales)


@lru_cache(maxsize=16)
def make_design(rate: int, top: float, fmin: float, fmax: float) -> Design:
    top = min(max(top, 2 * fmax), 0.49 * rate)
    return Design(rate, fmin, fmax, top, PERIODS, PER_OCTAVE, 0.025, NON_PRIME_WEIGHT)


class Analyser:
    """The spectra of one signal at each window size, each computed once.

    Frame 0 is centred on sample ``first``. ``live_cells`` marks the cells that hold no digital
    silence, which says nothing about the noise.
    """

    def __init__(
        self, samples: Floats, rate: int, first: int, n_frames: int, live_cells: Mask
    ) -> None:
        self.samples, self.rate, self.first = samples, rate, first
        self.n_frames, self.live_cells = n_frames, live_cells
        self._spectra: dict[int, Spectra] = {}

    def spectra(self, size: int) -> Spectra:
        if size not in self._spectra:
            step = self.rate // FRAME_RATE
            stride = 2 if size >= 4 * step else 1
            count = (self.n_frames - 1) // stride + 2
            magnitudes = bin_magnitudes(self.samples, hann(size), self.first, stride * step, count)
            floor = _noise_floor(magnitudes, CELL_FRAMES // stride, self.live_cells)
            self._spectra[size] = Spectra(magnitudes, floor, stride)
        return self._spectra[size]

    def strength(self, design: Design) -> Floats:
        """The strength of each candidate in each frame."""
        total = np.zeros((self.n_frames, len(design.candidates)), np.float32)
        frames = np.arange(float(self.n_frames))
        for scale in bin_scales(design):
            magnitudes, floor, stride = self.spectra(scale.size)
            clean = _above_floor(magnitudes, floor, CELL_FRAMES // stride, scale.bin_weights)
            rows = match_kernels(clean, scale.kernels)
            add_interpolated(total, scale.first_candidate, rows, frames / stride)
        return total


@compiled_fast
def _noise_floor(magnitudes: Floats, rows_per_cell: int, live: Mask) -> Floats:
    n_cells, n_bins = len(live), magnitudes.shape[1]
    sums = np.zeros((n_cells, n_bins), np.float32)
    for row in range(min(len(magnitudes), n_cells * rows_per_cell)):
        target, source = sums[row // rows_per_cell], magnitudes[row]
        for k in range(n_bins):
            target[k] += source[k]
    for cell in range(n_cells - 1):
        pair, following = sums[cell], sums[cell + 1]
        for k in range(n_bins):
            pair[k] = (pair[k] + following[k]) * np.float32(0.5 / rows_per_cell)
    floor = np.empty((n_cells, n_bins), np.float32)
    for cell in range(n_cells):
        count = 0
        for k in range(n_bins):
            floor[cell, k] = 1e30
        for other in range(max(0, cell - FLOOR_REACH), min(n_cells - 1, cell + FLOOR_REACH)):
            if live[other] and live[other + 1]:
                for k in range(n_bins):
                    floor[cell, k] = min(floor[cell, k], sums[other, k])
                count += 1
        trust = np.float32(min(1, count / TRUSTED_CELLS) ** 2)
        for k in range(n_bins):
            floor[cell, k] *= trust
    return floor


@compiled_fast
def _above_floor(magnitudes: Floats, floor: Floats, rows_per_cell: int, weights: Floats) -> Floats:
    clean = np.empty((len(magnitudes), len(weights)), np.float32)
    factor, kept = np.float32(FLOOR_FACTOR), np.float32(KEPT_SHARE)
    for row in range(len(magnitudes)):
        source, noise = magnitudes[row], floor[min(row // rows_per_cell, len(floor) - 1)]
        for k in range(len(weights)):
            above, least = source[k] - factor * noise[k], kept * source[k]
            clean[row, k] = weights[k] * (above if above > least else least)
    return clean


def _pole(hz: float) -> float:
    return math.exp(-2 * math.pi * hz / RATE)


_RUMBLE, _BAND_LOW, _BAND_HIGH, _SMOOTH = _pole(40), _pole(200), _pole(1500), _pole(1000)


@compiled_fast
def split_bands(samples: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the sound without rumble, its low band, and its envelope at half the rate.

    The envelope of the middle band beats at the fundamental even where a telephone removed it.
    """
    sound, low = np.empty(len(samples), np.float32), np.empty(len(samples), np.float32)
    rectified = np.empty(len(samples), np.float32)
    rumble = smooth = smoother = under = band = 0.0
    for i in range(len(samples)):
        x = samples[i] + 1e-25  # keeps the filters out of slow denormal numbers in silence
        rumble = _RUMBLE * rumble + (1 - _RUMBLE) * x
        x -= rumble
        smooth = _SMOOTH * smooth + (1 - _SMOOTH) * x
        smoother = _SMOOTH * smoother + (1 - _SMOOTH) * smooth
        under = _BAND_LOW * under + (1 - _BAND_LOW) * x
        band = _BAND_HIGH * band + (1 - _BAND_HIGH) * (x - under)
        sound[i], low[i], rectified[i] = x, smoother, abs(band)
    envelope = np.zeros(len(samples) // 2, np.float32)
    for i in range(1, len(envelope)):
        envelope[i] = rectified[2 * i - 1] + np.float32(2) * rectified[2 * i] + rectified[2 * i + 1]
    return sound, low, envelope
