"""A stretch of sound's pitch path, and for each 10 ms frame the evidence that it is voiced."""

import math
from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d

from .._jit import compiled_fast
from .._types import Floats, Ints, Mask
from .path import best_path, correlation, refine_pitch
from .salience import (
    CELL_FRAMES,
    ENVELOPE_RATE,
    ENVELOPE_TOP,
    FLOOR_REACH,
    FRAME,
    PER_OCTAVE,
    PERIODS,
    RATE,
    SOUND_TOP,
    Analyser,
    bin_scales,
    make_design,
    split_bands,
)
from .swipe import refine_peaks

# Samples around the frames that the longest window, at the lowest fmin, can reach.
PADDING = 18 * FRAME
# Power this far below its surroundings is digital silence, or the rounding of a constant.
SILENCE = 1e-9
ENVELOPE_SHARE, MAX_DISAGREEMENT = 0.6, 0.02
N_HARMONICS = 4
LEVEL_WINDOW = 128
BAND_EDGES = np.array([1, 5, 10, 16, 27, 42, 56])  # its bins: 60 to 3,500 Hz
N_BANDS = len(BAND_EDGES) - 1

# The columns of the evidence. Those from LEVELS on are logarithms of power, which gain shifts.
F0, IS_LIVE, PERIODICITY = 0, 1, slice(2, 9)
_edges = np.cumsum([9, 1, N_BANDS, N_BANDS, N_HARMONICS, N_HARMONICS, N_HARMONICS]).tolist()
LEVELS, N_COLUMNS = _edges[0], _edges[-1]
LOW_LEVEL, BANDS, BAND_FLOORS, PEAKS, VALLEYS, PEAK_FLOORS = (slice(*p) for p in pairwise(_edges))


def gather_evidence(samples: Floats, fmin: float, fmax: float) -> Floats:
    """``samples`` are at 8 kHz, with ``PADDING`` more on either side of those to be framed."""
    n_frames = (len(samples) - 2 * PADDING - 1) // FRAME + 1
    sound, low, envelope = split_bands(samples)
    is_live, live_cells = _find_silence(samples, sound, n_frames)
    design = make_design(RATE, SOUND_TOP, fmin, fmax)
    analyser = Analyser(sound, RATE, PADDING, n_frames, live_cells)
    direct = analyser.strength(design)
    beats = Analyser(envelope, ENVELOPE_RATE, PADDING // 2, n_frames, live_cells)
    strength = beats.strength(make_design(ENVELOPE_RATE, ENVELOPE_TOP, fmin, fmax))
    strength -= direct
    strength *= ENVELOPE_SHARE
    strength += direct
    path = best_path(strength)
    coarse = fmin * 2 ** (refine_peaks(strength, path)[:, 0] / PER_OCTAVE)
    f0, repeats = refine_pitch(sound, PADDING, coarse)
    # The whole band is the more exact, unless one high harmonic rules it and leads it astray.
    safer = refine_pitch(low, PADDING, coarse)[0]
    f0 = np.where(np.abs(f0 / safer - 1) < MAX_DISAGREEMENT, f0, safer)

    evidence = np.empty((n_frames, N_COLUMNS), np.float32)
    evidence[:, F0], evidence[:, IS_LIVE] = f0.clip(fmin, fmax), is_live
    _periodicity(evidence[:, PERIODICITY], sound, low, direct, strength, path, f0, repeats)
    evidence[:, LOW_LEVEL.start] = _frame_power(low, n_frames)
    _bands(evidence[:, BANDS], evidence[:, BAND_FLOORS], *analyser.spectra(LEVEL_WINDOW)[:2])
    sizes = [scale.size for scale in bin_scales(design)]
    # The next window up from the matching one, so that the valleys are resolved.
    best_sizes = (2 ** np.ceil(np.log2(PERIODS * RATE / f0) - 0.2)).clip(sizes[-1], sizes[0])
    for size in sizes:
        frames = np.flatnonzero(best_sizes == size)
        _harmonics(evidence[:, PEAKS.start :], frames, f0, *analyser.spectra(size))
    evidence[:, LEVELS:] = np.log10(evidence[:, LEVELS:] + np.float32(1e-36))
    return evidence


def _find_silence(samples: Floats, sound: Floats, n_frames: int) -> tuple[Mask, Mask]:
    """Mark the frames that are not digital silence, and the cells that have only such frames."""
    nearby = maximum_filter1d(_frame_power(samples, n_frames), CELL_FRAMES * FLOOR_REACH + 1)
    least = SILENCE * nearby
    is_live = (_frame_power(sound, n_frames) > least) & (_frame_power(samples, n_frames) > least)
    cells = np.zeros((n_frames // CELL_FRAMES + 1) * CELL_FRAMES, bool)
    cells[:n_frames] = is_live
    return is_live, np.asarray(cells.reshape(-1, CELL_FRAMES).all(axis=1))


@compiled_fast
def _frame_power(samples: Floats, n_frames: int) -> Floats:
    power = np.empty(n_frames, np.float32)
    for frame in range(n_frames):
        start = PADDING + frame * FRAME - FRAME // 2
        part, total = samples[start : start + FRAME], np.float32(0)
        for i in range(len(part)):
            total += part[i] * part[i]
        power[frame] = total
    return power


@compiled_fast
def _periodicity(
    out: Floats,
    sound: Floats,
    low: Floats,
    direct: Floats,
    strength: Floats,
    path: Ints,
    f0: Floats,
    repeats: Floats,
) -> None:
    for frame in range(len(path)):
        centre, period = PADDING + frame * FRAME, RATE / f0[frame]
        lag, length = round(period), int(max(1.2 * period, 0.6 * FRAME))
        best = np.float32(0)
        for c in range(strength.shape[1]):
            best = max(best, strength[frame, c])
        out[frame, 0] = direct[frame, path[frame]]
        out[frame, 1] = strength[frame, path[frame]]
        out[frame, 2] = best
        out[frame, 3] = repeats[frame]
        # With the period before and the period after, which tell an onset from an offset.
        out[frame, 4] = correlation(low, centre - lag // 2, lag, length)
        out[frame, 5] = correlation(low, centre + lag // 2, lag, length)
        out[frame, 6] = correlation(sound, centre, lag, 2 * length)


@compiled_fast
def _bands(levels: Floats, floors: Floats, magnitudes: Floats, floor: Floats) -> None:
    for frame in range(len(levels)):
        row, noise = magnitudes[frame], floor[frame // CELL_FRAMES]
        for band in range(N_BANDS):
            power = noise_power = np.float32(0)
            for k in range(np.uint64(BAND_EDGES[band]), np.uint64(BAND_EDGES[band + 1])):
                power += row[k] * row[k]
                noise_power += noise[k] * noise[k]
            levels[frame, band], floors[frame, band] = power, noise_power


@compiled_fast
def _harmonics(
    out: Floats, frames: Ints, f0: Floats, magnitudes: Floats, floor: Floats, stride: int
) -> None:
    """The power on each of the first harmonics, in the valley above it, and of the floor there."""
    last = magnitudes.shape[1] - 1
    gain = (LEVEL_WINDOW / (2 * last)) ** 2
    for frame in frames:
        early, late = magnitudes[frame // stride], magnitudes[math.ceil(frame / stride)]
        spacing = f0[frame] * 2 * last / RATE
        for n in range(N_HARMONICS):
            peak = min(int((n + 1) * spacing + 0.5), last)
            valley = min(int((n + 1.5) * spacing + 0.5), last)
            out[frame, n] = gain * (early[peak] ** 2 + late[peak] ** 2) / 2
            out[frame, N_HARMONICS + n] = gain * (early[valley] ** 2 + late[valley] ** 2) / 2
            out[frame, 2 * N_HARMONICS + n] = gain * floor[frame // CELL_FRAMES, peak] ** 2
