"""SWIPE strength for speech in noise: of the sound above its noise floor, and of its envelope."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..._utils.compiling import compiled_fast
from ..._utils.types import Floats, Mask
from ..spectra import complex_spectra, hann, magnitudes_of
from .swipe import SwipeVariant, add_strength, make_scales

RATE = 8_000
FRAME_RATE = 100
FRAME = RATE // FRAME_RATE
ENVELOPE_RATE = RATE // 2
# Hz up to which harmonics are matched, in the sound and in its envelope.
SOUND_TOP, ENVELOPE_TOP = 3_000, 1_300
PERIODS, PER_OCTAVE, NON_PRIME_WEIGHT = 5, 32, 0.75
# The path may run this far above fmax, so that a voice just over it is not read as fmax.
PATH_HEADROOM = 1.19
# The floor is each bin's lowest mean over two cells, within this many cells either way.
CELL_FRAMES, FLOOR_REACH = 10, 20
# With fewer cells than this, the minimum is likely to be the voice itself, and is played down.
TRUSTED_CELLS = 6
# That minimum lies well under the noise's mean; subtract twice it, but leave a fifth.
FLOOR_FACTOR, KEPT_SHARE = 2.0, 0.2

LOWEST = np.float32(-1e30)


class Spectra(NamedTuple):
    """Magnitudes for every ``stride``-th frame, and the noise floor for every cell."""

    magnitudes: Floats
    floor: Floats
    stride: int


class BinScale(NamedTuple):
    """A SWIPE scale with its move to the ERB axis folded into the kernels."""

    size: int
    weights: Floats
    kernels: Floats
    first_candidate: int


@lru_cache(maxsize=16)
def bin_scales(variant: SwipeVariant, extra_size: int | None) -> tuple[BinScale, ...]:
    """A window of ``extra_size`` is added if need be, to give its spectra and no strength."""
    scales = []
    for scale in make_scales(variant):
        bands = np.arange(len(scale.bins))
        to_bands = np.zeros((int(scale.bins[-1]) + 2, len(bands)), np.float32)
        to_bands[scale.bins, bands] = 1 - scale.fractions
        to_bands[scale.bins + 1, bands] = scale.fractions
        weights = to_bands.sum(axis=1)
        kernels = to_bands @ scale.kernels / np.sqrt(weights.clip(1e-12))[:, None]
        scales.append(BinScale(len(scale.window), weights, kernels, scale.first_candidate))
    if extra_size and all(scale.size != extra_size for scale in scales):
        scales.append(BinScale(extra_size, np.ones(1, np.float32), np.zeros((1, 1), np.float32), 0))
    return tuple(scales)


@lru_cache(maxsize=16)
def make_variant(rate: int, top: float, fmin: float, fmax: float, looks_far: bool) -> SwipeVariant:
    top = min(max(top, 2 * fmax), 0.49 * rate)
    highest = max(PATH_HEADROOM * fmax, 0.7 * top * looks_far)
    return SwipeVariant(
        rate, fmin, fmax, top, PERIODS, PER_OCTAVE, 0.025, NON_PRIME_WEIGHT, highest
    )


def analyse(
    samples: Floats,
    first: int,
    n_frames: int,
    live_cells: Mask,
    variant: SwipeVariant,
    extra_size: int | None = None,
) -> tuple[Floats, dict[int, Spectra]]:
    """Return the strength of each candidate in each frame, and the spectra at each window size.

    Frame 0 is centred on sample ``first``. ``live_cells`` marks the cells that hold no digital
    silence, which says nothing about the noise.
    """
    step, spectra = round(variant.sample_rate) // FRAME_RATE, {}
    total = np.zeros((n_frames, len(variant.candidates)), np.float32)
    for size, weights, kernels, first_candidate in bin_scales(variant, extra_size):
        stride = 2 if size >= 4 * step else 1
        count = (n_frames - 1) // stride + 2
        parts = complex_spectra(samples, hann(size), first, stride * step, count)
        found = _add_above_floor(
            total, first_candidate, parts, stride, live_cells, weights, kernels
        )
        spectra[size] = Spectra(found[0], found[1], stride)
    return total, spectra


@compiled_fast
def _noise_floor(magnitudes: Floats, rows_per_cell: int, live: Mask) -> Floats:
    n_cells, n_bins = len(live), magnitudes.shape[1]
    # Negative, so that the greatest is the lowest.
    sums = np.zeros((n_cells, n_bins), np.float32)
    for row in range(min(len(magnitudes), n_cells * rows_per_cell)):
        target, source = sums[row // rows_per_cell], magnitudes[row]
        for k in range(n_bins):
            target[k] -= source[k]
    for cell in range(n_cells):
        pair, following = sums[cell], sums[min(cell + 1, n_cells - 1)]
        is_heard = cell + 1 < n_cells and live[cell] and live[cell + 1]
        for k in range(n_bins):
            pair[k] = pair[k] + following[k] if is_heard else LOWEST
    floor = running_max(sums, np.int64(FLOOR_REACH), FLOOR_REACH - 1)
    for cell in range(n_cells):
        count = 0
        for other in range(max(0, cell - FLOOR_REACH), min(n_cells - 1, cell + FLOOR_REACH)):
            count += live[other] and live[other + 1]
        trust = min(1, count / TRUSTED_CELLS)
        gain = np.float32(-trust * trust / (2 * rows_per_cell))
        for k in range(n_bins):
            floor[cell, k] *= gain
    return floor


@compiled_fast
def _add_above_floor(
    total: Floats,
    first_column: int,
    spectra: Floats,
    stride: int,
    live: Mask,
    weights: Floats,
    kernels: Floats,
) -> tuple[Floats, Floats]:
    """Add one scale's strength to ``total``; return its magnitudes and their floor."""
    magnitudes = magnitudes_of(spectra)
    floor = _noise_floor(magnitudes, CELL_FRAMES // stride, live)
    clean = np.empty((len(magnitudes), len(weights)), np.float32)
    factor, kept = np.float32(FLOOR_FACTOR), np.float32(KEPT_SHARE)
    for row in range(len(magnitudes)):
        source, noise = magnitudes[row], floor[min(row * stride // CELL_FRAMES, len(floor) - 1)]
        for k in range(len(weights)):
            above, least = source[k] - factor * noise[k], kept * source[k]
            clean[row, k] = weights[k] * (above if above > least else least)
    positions = np.empty(len(total))
    for frame in range(len(total)):
        positions[frame] = frame / stride
    add_strength(total, first_column, clean, kernels, positions)
    return magnitudes, floor


@compiled_fast
def running_max(values: Floats, before: int, after: int) -> Floats:
    """For each row, each column's maximum from ``before`` rows earlier to ``after`` rows later."""
    (n_rows, n_columns), width = values.shape, before + after + 1
    maxima = np.empty((n_rows, n_columns), np.float32)
    top, zero = np.empty((1, n_columns), np.float32), np.int64(0)
    # With the rows cut into blocks of that width, a window is the end of one and the start of
    # the next.
    for start in range(0, n_rows, width):
        stop, cut = min(start + width, n_rows), start + after + 1
        for k in range(n_columns):
            top[0, k] = LOWEST
        for row in range(min(cut, n_rows) - 1, start - before - 1, -1):
            if row >= 0:
                _raise(top, zero, values, row)
            if row + before < stop:
                for k in range(n_columns):
                    maxima[row + before, k] = top[0, k]
        for k in range(n_columns):
            top[0, k] = LOWEST
        for row in range(start + 1, stop):
            if row + after < n_rows:
                _raise(top, zero, values, row + after)
            _raise(maxima, row, top, zero)
    return maxima


@compiled_fast
def _raise(target: Floats, i: int, source: Floats, j: int) -> None:
    for k in range(target.shape[1]):
        target[i, k] = source[j, k] if source[j, k] > target[i, k] else target[i, k]
