"""Running maxima, at a cost that does not grow with the window (van Herk 1992)."""

import numpy as np

from ..._utils.compiling import compiled_fast
from ..._utils.types import Floats

LOWEST = np.float32(-1e30)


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
