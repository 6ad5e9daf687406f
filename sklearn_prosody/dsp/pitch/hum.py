"""Hum in a long pause, where no speech nearby shows it to be only the background."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import binary_closing, binary_opening

from ..._utils.types import Floats, Mask
from ..grid import runs_of

# Pitch is judged in windows of this many blocks of this many frames: 3 s in all.
N_BLOCKS, BLOCK_FRAMES = 12, 25
# It is constant if the blocks' medians differ by under 2 cents, plus what noise explains. That is
# the usual step between frames, and more once the steps are large. No living voice is that still.
DRIFT, LARGE_STEP, MAX_SPREAD = 2 / 1200, 10 / 1200, 0.06  # octaves
# A constant sound is hum if it lies this many bels under the loudest voice.
FAINT = 1.5
# So is a machine's sound at a pitch of the mains that keeps within this many bels for 5 s.
MAINS_HZ, MAINS_DRIFT, MAINS_BELS, MAINS_FRAMES = np.array([50, 60, 100, 120]), 0.01, 0.6, 500


def find_hum(octaves: Floats, bels: Floats, is_pitched: Mask, machine_odds: Floats) -> Mask:
    """Mark the frames of constant pitch that are faint, or that sound like the mains.

    Any other constant sound is what was recorded, as a test tone or a synthetic vowel is.
    """
    is_constant, is_mains = np.zeros((2, len(octaves)), bool)
    if not (stretches := _constant_stretches(octaves, machine_odds)):
        return is_mains
    for frames in stretches:
        is_constant[frames], tone = True, np.median(octaves[frames])
        if (
            frames.stop - frames.start >= MAINS_FRAMES
            and np.abs(np.log2(MAINS_HZ) - tone).min() < MAINS_DRIFT
            and np.ptp(np.quantile(bels[frames], [0.25, 0.75])) < MAINS_BELS
            and np.median(machine_odds[frames]) > 0
        ):
            is_mains[frames] = np.abs(octaves[frames] - tone) < 2 * MAX_SPREAD
    loudest_voice = bels.max(where=is_pitched & ~is_constant, initial=-np.inf)
    return is_mains | (is_constant & (bels < loudest_voice - FAINT))


def _constant_stretches(octaves: Floats, machine_odds: Floats) -> list[slice]:
    n_frames = len(octaves) // BLOCK_FRAMES * BLOCK_FRAMES
    if n_frames < N_BLOCKS * BLOCK_FRAMES:
        return []
    blocks = octaves[:n_frames].reshape(-1, BLOCK_FRAMES)
    pitches = _medians(blocks)
    is_machine = _medians(machine_odds[:n_frames].reshape(blocks.shape)) > 0
    is_level = np.abs(pitches[1:] - pitches[:-1]) < MAX_SPREAD
    if max(np.count_nonzero(is_level), np.count_nonzero(is_machine)) < N_BLOCKS - 4:
        return []  # the quick way out, for most sentences
    # The highest and the lowest block of a window are left out, as noise may lead the path astray.
    medians = np.sort(sliding_window_view(pitches, N_BLOCKS))
    spreads, window = medians[:, -2] - medians[:, 1], np.full(N_BLOCKS, 1 / N_BLOCKS)
    steps = np.convolve(_medians(np.abs(blocks[:, 1:] - blocks[:, :-1])), window, "valid")
    is_still = spreads < np.minimum(DRIFT + steps * (1 + steps / LARGE_STEP), MAX_SPREAD)
    is_still |= np.convolve(is_machine, window, "valid") > 0.9
    if not is_still.any():
        return []
    # One window may be still by chance, and one that noise spoils should not cut a stretch in two.
    is_covered = np.convolve(binary_opening(is_still, np.ones(3)), window) > 0
    is_covered |= binary_closing(is_covered, np.ones(N_BLOCKS // 2))
    # A stretch takes in the last few frames too, which fill no block.
    return [
        slice(first, stop if stop < n_frames else len(octaves))
        for first, stop in runs_of(is_covered) * BLOCK_FRAMES
    ]


def _medians(blocks: Floats) -> Floats:
    """Several times as fast as NumPy's median, on a sentence."""
    return np.sort(blocks)[:, blocks.shape[1] // 2]
