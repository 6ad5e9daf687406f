"""Running one job per recording."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config

from ._checks import import_extra
from ._progress import progress_bar
from ._threads import one_blas_thread

Item = TypeVar("Item")
Result = TypeVar("Result")

# Threads start at once, and on long recordings seldom hold the GIL. On short ones they do, so
# where there are enough to repay a second of starting up, processes are used.
MIN_ITEMS_FOR_PROCESSES = 400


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


@contextmanager
def workers(scheduler: str | None) -> Iterator[None]:
    """Send jobs to a Dask cluster, if one is named."""
    with ExitStack() as stack:
        if scheduler is not None:
            stack.enter_context(import_extra("distributed", "dask").Client(scheduler))
            stack.enter_context(parallel_config(backend="dask"))
        yield
