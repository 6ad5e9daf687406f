"""Taking away the sound below any voice, such as an offset, wind or a passing lorry.

It is found at a low rate and subtracted, which is quick and leaves the voice's waveform as it is.
"""

import numpy as np

from .._utils.compiling import compiled_fast
from .._utils.types import Floats
from .sound import Analysis

# Hz. What lies 10 Hz under it goes, and what lies 10 Hz over it stays.
RUMBLE_HZ = 45
# The rate of the cells in which rumble is found, and how many the filter reaches either way.
CELL_RATE, REACH = 1000, 80
# So many cells with no change are digital silence, and not the gap between two pulses.
MIN_SILENCE = 25
_TAPS = np.sinc(2 * RUMBLE_HZ / CELL_RATE * np.arange(-REACH, REACH))
_TAPS = (_TAPS * np.kaiser(2 * REACH + 1, 5)[:-1]).astype(np.float32)


def above_rumble(analysis: Analysis) -> Analysis:
    """The same analysis, of the sound without its rumble."""
    size = round(analysis.rate / CELL_RATE)
    extra = (REACH + MIN_SILENCE) * size

    def measure(start: int, chunk: Floats) -> object:
        return analysis.measure(start, _subtract_low(chunk, size, _TAPS)[extra:-extra])

    return analysis._replace(margin=analysis.margin + extra, measure=measure)


@compiled_fast
def _subtract_low(samples: Floats, size: int, taps: Floats) -> Floats:
    """Digital silence becomes zeros, and has no effect on the sound beside it."""
    n_cells, last = len(samples) // size, -MIN_SILENCE - 1
    live = np.zeros(n_cells, np.float32)
    for cell in range(n_cells):
        for i in range(cell * size + 1, (cell + 1) * size):
            if samples[i] != samples[i - 1]:
                for filled in range(last if cell - last <= MIN_SILENCE else cell, cell + 1):
                    live[filled] = 1
                last = cell
                break
    # A cell is shared between its two corners, as a triangle lets less of the voice alias.
    ramps = np.empty((2, size), np.float32)
    for i in range(size):
        ramps[0, i], ramps[1, i] = 1 - i / size, i / size
    cells = samples[: n_cells * size].reshape(n_cells, size)
    shares = np.dot(ramps, cells.T)
    sums, weights = np.zeros((2, n_cells + 2 * REACH + 1), np.float32)
    for side in range(2):
        own, counts, weight = sums[REACH + side :], weights[REACH + side :], ramps[side].sum()
        for cell in range(n_cells):
            own[cell] += live[cell] * shares[side, cell]
            counts[cell] += live[cell] * weight
    low = np.empty(n_cells + 1, np.float32)
    for corner in range(np.uint32(n_cells + 1)):
        total = heard = np.float32(0)
        for k in range(np.uint32(2 * REACH)):
            total += taps[k] * sums[corner + k]
            heard += taps[k] * weights[corner + k]
        low[corner] = total / max(heard, np.float32(3 * size))
    for cell in range(n_cells):
        shares[0, cell], shares[1, cell] = low[cell], low[cell + 1]
    clean = np.zeros(len(samples), np.float32)
    np.dot(shares.T, ramps, clean[: n_cells * size].reshape(n_cells, size))
    for i in range(n_cells * size):
        clean[i] = samples[i] - clean[i]
    for dead in np.flatnonzero(live == 0):
        clean[dead * size : (dead + 1) * size] = 0
    return clean
