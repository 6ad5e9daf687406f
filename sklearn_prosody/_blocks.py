"""Working through many rows in blocks, whose temporaries stay in the processor's cache."""

from collections.abc import Callable

import numpy as np

BLOCK_ROWS = 1024


def by_blocks(function: Callable[[np.ndarray], np.ndarray], X: np.ndarray) -> np.ndarray:
    """``function(X)``, for a function that treats each row on its own."""
    first = function(X[:BLOCK_ROWS])
    if len(X) <= BLOCK_ROWS:
        return first
    output = np.empty((len(X), *first.shape[1:]), first.dtype)
    output[:BLOCK_ROWS] = first
    for start in range(BLOCK_ROWS, len(X), BLOCK_ROWS):
        output[start : start + BLOCK_ROWS] = function(X[start : start + BLOCK_ROWS])
    return output
