"""Holding the numerical libraries to one thread, and leaving them as they were found."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


def held_by_first(
    limit: Callable[[], AbstractContextManager[Any]],
) -> Callable[[], AbstractContextManager[None]]:
    """Wrap a change to a global setting so that one thread alone makes it, and undoes it."""
    lock = threading.Lock()

    @contextmanager
    def hold() -> Iterator[None]:
        with ExitStack() as stack:
            if lock.acquire(blocking=False):
                stack.callback(lock.release)
                stack.enter_context(limit())
            yield

    return hold


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (its BLAS, which numba calls, must be loaded to be found)

    return ThreadpoolController()


# Small matrix products are faster on one thread, and then round alike for any n_jobs.
one_blas_thread = held_by_first(lambda: _thread_pools().limit(limits=1, user_api="blas"))


@cache
def _openmp_pools() -> ThreadpoolController:
    import sklearn.cluster  # noqa: F401  (its OpenMP must be loaded to be found)

    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Limit BLAS and scikit-learn's own loops. On a few thousand rows, more threads are slower."""
    stack = ExitStack()
    stack.enter_context(one_blas_thread())
    stack.enter_context(_openmp_pools().limit(limits=1, user_api="openmp"))
    return stack
