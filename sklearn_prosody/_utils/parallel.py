"""Running jobs side by side, on joblib as the user has configured it."""

import gc
import importlib
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, partial
from itertools import islice, starmap
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any

from joblib import Parallel, cpu_count, delayed, effective_n_jobs, parallel_config
from joblib.parallel import LokyBackend, get_active_backend
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from .types import Item, Result

# Threads start at once, but each item holds the GIL for a while, and the more threads the longer
# they wait. Where the items times the workers reach this, processes repay their start.
MIN_LOAD_FOR_PROCESSES = 1_000
CHUNKS_PER_WORKER, MAX_CHUNK = 16, 16
# Workers do not wait for their results to be taken, so only so many are asked for at a time.
ROUND_CHUNKS_PER_WORKER = 128

_cores_per_item = ContextVar("cores_per_item", default=1)
_thread_limits: dict[Any, Any] = defaultdict(threading.Lock)


def map_jobs(
    job: Callable[[Item], Result],
    items: Iterable[Item],
    count: int,
    n_jobs: int | None,
    weight: float = 1.0,
) -> Generator[Result, None, None]:
    """Yield ``job(item)`` for each of the ``count`` items, in order.

    A job that mostly runs compiled loops, free of the GIL, has a ``weight`` below 1.
    """
    # Asked for threads, joblib would forget the configured n_jobs; and our hint would hide theirs.
    with parallel_config() as config:
        chosen = {name: value for name, value in config.items() if isinstance(value, int | str)}
    n_workers = effective_n_jobs(chosen.get("n_jobs") if n_jobs is None else n_jobs)
    with ExitStack() as stack:
        stack.enter_context(one_thread("blas"))
        if n_workers == 1:
            yield from map(job, items)
            return
        hint = "threads" if weight * count * n_workers < MIN_LOAD_FOR_PROCESSES else None
        backend = get_active_backend(prefer=(prefer := chosen.get("prefer", hint)))[0]
        is_loky, streams = isinstance(backend, LokyBackend), backend.supports_return_generator
        spool = stack.enter_context(TemporaryDirectory()) if is_loky else None
        parallel = Parallel(
            n_workers,
            prefer=prefer,
            batch_size=1,
            return_as="generator" if streams else "list",
            **{"initializer": _follow_caller, "initargs": (os.getpid(),)} if is_loky else {},
        )
        size, rest = min(MAX_CHUNK, count // (CHUNKS_PER_WORKER * n_workers) + 1), iter(items)
        chunks = iter(lambda: list(islice(rest, size)), [])
        task = delayed(partial(_run_chunk, job, max(1, n_workers // max(count, 1)), spool))
        for _ in range(0, count, size * (ahead := n_workers * ROUND_CHUNKS_PER_WORKER)):
            sent = parallel(map(task, islice(chunks, ahead)))
            if streams:
                stack.callback(_cancel, sent)
            for results in sent:
                yield from _unspooled(Path(results)) if spool else results


def _run_chunk(
    job: Callable[[Item], Result], n_cores: int, spool: str | None, chunk: list[Item]
) -> list[Result] | str:
    token = _cores_per_item.set(n_cores)
    try:
        with one_thread("blas"):
            results = list(map(job, chunk))
    finally:
        _cores_per_item.reset(token)
    if spool is None:
        return results
    # loky waits for ever for the rest of a message whose sender was killed, so it gets only a name.
    with NamedTemporaryFile(dir=spool, delete=False) as file:
        pickle.dump(results, file)
    return file.name


def _unspooled(path: Path) -> list[Any]:
    results = pickle.loads(path.read_bytes())
    path.unlink()
    return results


def _cancel(results: Generator[Any, None, None]) -> None:
    with warnings.catch_warnings(action="ignore"):  # of the work that is left undone
        results.close()


def _follow_caller(caller: int) -> None:
    """In a new worker: leave Ctrl-C to the caller, and do not outlive a caller that is killed."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)  # or an eighth of its start goes to collecting among the imports
    # On Windows, a launcher may stand between the two.
    parent = caller if os.name == "posix" else os.getppid()
    threading.Thread(target=watch, args=[parent], daemon=True).start()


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
def held_by_first(key: Any, limit: Callable[[], AbstractContextManager[Any]]) -> Iterator[None]:
    """Change a global setting so that one thread alone makes the change, and undoes it."""
    with ExitStack() as stack:
        if (lock := _thread_limits[key]).acquire(blocking=False):
            stack.callback(lock.release)
            stack.enter_context(limit())
        yield


@contextmanager
def one_thread(*apis: str) -> Iterator[None]:
    """Limit "blas" or "openmp". On small arrays one thread is faster, and always rounds alike."""
    with ExitStack() as stack:
        for api in apis:
            stack.enter_context(held_by_first(api, partial(_pools(api).limit, limits=1)))
        yield


@cache
def _pools(api: str) -> ThreadpoolController:
    # A library is found only once it is loaded. numba calls SciPy's BLAS.
    importlib.import_module({"blas": "scipy.linalg", "openmp": "sklearn.cluster"}[api])
    return ThreadpoolController().select(user_api=api)


def progress_bar(
    title: str | None, total: int, unit: str, items: Iterable[Any] | None = None
) -> tqdm:
    """Hidden if ``title`` is None. Into a log, it writes seldom."""
    interval = 0.1 if title is None or sys.stderr.isatty() else 30
    return tqdm(
        items, title, total, disable=title is None, unit=unit, mininterval=interval, maxinterval=30
    )
