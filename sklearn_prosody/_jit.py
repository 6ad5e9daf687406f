"""Compiled loops: cached on disk, and free of the GIL."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit


def _compile(function: Callable[..., Any], fastmath: bool) -> Any:
    try:
        return njit(function, cache=True, nogil=True, fastmath=fastmath)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return njit(function, nogil=True, fastmath=fastmath)


compiled = partial(_compile, fastmath=False)
# May reorder sums, and assumes that no value is NaN or infinite.
compiled_fast = partial(_compile, fastmath=True)
