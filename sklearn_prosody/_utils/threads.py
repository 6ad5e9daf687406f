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
def _blas_libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  (its BLAS, which numba calls, must be loaded to be found)

    return ThreadpoolController().select(user_api="blas").lib_controllers


@held_by_first
@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Small matrix products are faster on one thread, and then round alike for any n_jobs.

    threadpoolctl's own limit first describes each library, which costs a sentence 5% of its time.
    """
    before = [(library, library.get_num_threads()) for library in _blas_libraries()]
    try:
        for library, _ in before:
            library.set_num_threads(1)
        yield
    finally:
        for library, n_threads in before:
            library.set_num_threads(n_threads)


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
