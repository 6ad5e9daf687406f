"""Running one job for each recording, with a progress bar."""

import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import starmap
from typing import Any

from joblib import Parallel, cpu_count, delayed, effective_n_jobs, parallel_config
from joblib.parallel import get_active_backend
from tqdm import tqdm

from .checks import import_extra
from .forking import can_fork, map_forked
from .threads import one_blas_thread
from .types import Item, Result
from .wording import first_few

# Threads start at once, but each item holds the GIL for a while, and the more threads the longer
# they wait. Where the items times the workers reach this, processes repay their second of start.
MIN_LOAD_FOR_PROCESSES = 5_000
BATCHES_PER_WORKER, MAX_BATCH = 16, 16
# Workers do not wait for their results to be taken, so only so many are asked for at a time.
ROUND_ITEMS_PER_WORKER = 2_000
# The multiprocessing backend gives no result before the last of a round, so its rounds are short.
LISTED_ITEMS_PER_WORKER = 256
# Forked workers repay their start from this many items on, and run this far ahead of the results.
MIN_ITEMS_TO_FORK, FORKED_ITEMS_PER_WORKER = 50, 500
MAX_NAMED = 5

_cores_per_item = ContextVar("cores_per_item", default=1)
_remarks: ContextVar[list[tuple[str, str]] | None] = ContextVar("remarks", default=None)


def map_jobs(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    n_jobs: int | None,
    progress: str | None = None,
) -> Iterator[Result]:
    """Yield ``function(item)`` in order; ``progress`` titles a bar, or hides it when None."""
    n_workers = effective_n_jobs(n_jobs)
    job = partial(_run_item, max(1, n_workers // max(len(items), 1)), function)
    batch = min(MAX_BATCH, len(items) // (BATCHES_PER_WORKER * n_workers) + 1)
    if n_workers > 1 and len(items) >= MIN_ITEMS_TO_FORK and can_fork() and _backend_is_free():
        pairs = map_forked(job, items, n_workers, batch, FORKED_ITEMS_PER_WORKER * n_workers)
    else:
        pairs = _map_with_joblib(job, items, n_jobs, batch)
    results = _passing_on_remarks(pairs)
    with one_blas_thread():
        yield from progress_bar(progress, len(items), "file", results) if progress else results


def remark(subject: str, finding: str) -> None:
    """Warn. Inside :func:`map_jobs`, on any worker, the items with one finding share a warning."""
    if (held := _remarks.get()) is None:
        warnings.warn(f"{subject}: {finding}", stacklevel=3)
    else:
        held.append((subject, finding))


def withdraw_remarks(subject: str) -> None:
    """Take back what this item of :func:`map_jobs` has remarked, as it has since been mended."""
    if held := _remarks.get():
        held[:] = [each for each in held if each[0] != subject]


def _passing_on_remarks(pairs: Iterable[tuple[Result, list[tuple[str, str]]]]) -> Iterator[Result]:
    subjects = defaultdict(list)
    for result, remarks in pairs:
        for subject, finding in remarks:
            subjects[finding].append(subject)
        yield result
    for finding, names in subjects.items():
        remark(first_few(names, MAX_NAMED), finding)


def _backend_is_free() -> bool:
    """Whether the user has left the choice between threads and processes to us."""
    kinds = {type(get_active_backend(prefer=each)[0]) for each in ("threads", "processes")}
    return len(kinds) > 1


def _map_with_joblib(
    job: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None, batch: int
) -> Iterator[Result]:
    n_workers = effective_n_jobs(n_jobs)
    prefer = "threads" if len(items) * n_workers < MIN_LOAD_FOR_PROCESSES else "processes"
    streams = get_active_backend(prefer=prefer)[0].supports_return_generator
    parallel = Parallel(
        n_jobs, prefer=prefer, batch_size=batch, return_as="generator" if streams else "list"
    )
    size = n_workers * (ROUND_ITEMS_PER_WORKER if streams else LISTED_ITEMS_PER_WORKER)
    for start in range(0, len(items), size):
        results = parallel(map(delayed(job), items[start : start + size]))
        if isinstance(results, list):
            yield from results
            continue
        try:
            for result in results:  # noqa: UP028  (yield from would close it, and warn)
                yield result
        finally:
            with warnings.catch_warnings(action="ignore"):  # of work cancelled by an error
                results.close()


def _run_item(
    n_cores: int, function: Callable[[Item], Result], item: Item
) -> tuple[Result, list[tuple[str, str]]]:
    remarks: list[tuple[str, str]] = []
    tokens = _cores_per_item.set(n_cores), _remarks.set(remarks)
    try:
        return function(item), remarks
    finally:
        _cores_per_item.reset(tokens[0])
        _remarks.reset(tokens[1])


def map_on_spare_cores(
    function: Callable[..., Result], calls: Iterable[Any], count: int
) -> list[Result]:
    """Share out the parts of one item, if :func:`map_jobs` has more cores than items."""
    n_threads = min(_cores_per_item.get(), count)
    if n_threads <= 1:
        return list(starmap(function, calls))
    parallel = Parallel(min(n_threads, cpu_count()), backend="threading")
    return parallel(starmap(delayed(function), calls))


@contextmanager
def workers(scheduler: str | None) -> Iterator[None]:
    """Send jobs to a Dask cluster, if one is named."""
    with ExitStack() as stack:
        if scheduler is not None:
            stack.enter_context(import_extra("distributed", "dask").Client(scheduler))
            stack.enter_context(parallel_config(backend="dask"))
        yield


def progress_bar(
    title: str | None, total: int, unit: str, items: Iterable[Any] | None = None
) -> tqdm:
    """Hidden if ``title`` is None. Into a log, it writes seldom."""
    interval = 0.1 if title is None or sys.stderr.isatty() else 30
    return tqdm(
        items, title, total, disable=title is None, unit=unit, mininterval=interval, maxinterval=30
    )
