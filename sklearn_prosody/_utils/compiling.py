"""Compiled loops: cached on disk, and free of the GIL."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit

# Checks of division by zero and wrappers for C take time to compile, and are not needed.
# Unless it is inlined, a loop that another calls may round differently when read from the cache.
_compile = partial(njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True, forceinline=True)


def compiled(function: Callable[..., Any], fastmath: bool = False) -> Any:
    try:
        return _compile(function, cache=True, fastmath=fastmath)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return _compile(function, fastmath=fastmath)


# May reorder sums, and assumes that no value is NaN or infinite.
compiled_fast = partial(compiled, fastmath=True)
