"""Running one job per recording, with a progress bar."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

# Threads start at once, and on long recordings seldom hold the GIL. On short ones they do, so
# where there are enough to repay a second of starting up, processes are used.
MIN_ITEMS_FOR_PROCESSES = 400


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


def one_thread() -> AbstractContextManager[Any]:
    """Also for scikit-learn's own loops, which on a few thousand rows only wait for each other."""
    stack = ExitStack()
    stack.enter_context(one_blas_thread())
    stack.enter_context(ThreadpoolController().limit(limits=1, user_api="openmp"))
    return stack


def progress_bar(
    title: str | None, total: int, unit: str, items: Iterable[Any] | None = None
) -> tqdm:
    """Hidden if ``title`` is None. Into a log, it writes seldom."""
    interval = 0.1 if title is None or sys.stderr.isatty() else 30
    return tqdm(
        items, title, total, disable=title is None, unit=unit, mininterval=interval, maxinterval=30
    )


def map_jobs(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    n_jobs: int | None,
    progress: str | None = None,
) -> Iterator[Result]:
    """Yield ``function(item)`` in order; ``progress`` titles a bar, or hides it when None."""
    prefer = "threads" if len(items) < MIN_ITEMS_FOR_PROCESSES else "processes"
    parallel = Parallel(n_jobs=n_jobs, prefer=prefer, return_as="generator")
    with one_blas_thread():
        results = parallel(delayed(function)(item) for item in items)
        yield from progress_bar(progress, len(items), "file", results)
