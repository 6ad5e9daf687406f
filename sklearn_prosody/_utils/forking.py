"""Workers that are copies of this process. They start at once, and do not share the GIL."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from operator import call
from typing import Any

from tqdm import TMonitor

from .threads import one_thread
from .types import Item, Result

_inherited: dict[str, Any] = {}


def can_fork() -> bool:
    """A copy has only the thread that made it, so no other thread may hold anything it needs."""
    threads = [thread for thread in threading.enumerate() if not isinstance(thread, TMonitor)]
    is_alone = len(threads) == 1 and "torch" not in sys.modules  # torch has threads of its own
    return sys.platform == "linux" and is_alone and multiprocessing.parent_process() is None


def map_forked(
    job: Callable[[Item], Result], items: Sequence[Item], n_workers: int, batch: int, ahead: int
) -> Iterator[Result]:
    """Yield each item's result in order, while the workers go on with up to ``ahead`` more."""
    yield job(items[0])  # what this loads or compiles, the copies need not
    pool = _pool(job, items, n_workers)
    try:
        current: Iterator[Result] = iter(())
        for start in range(1, len(items), ahead // 2):
            numbers = range(len(items))[start : start + ahead // 2]
            following = pool.map(_do_item, numbers, chunksize=batch)
            yield from current
            current = following
        yield from current
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def meanwhile(work: Callable[[], None], n_cores: int) -> Iterator[None]:
    """Do ``work``, which writes files, in a copy while the block runs here; or else after it."""
    if n_cores == 1 or not can_fork():
        yield
        work()
        return
    # OpenMP's threads are not copied, and a copy that asked for them would wait for ever.
    with one_thread(), _pool(call, [work], 1) as pool:
        done = pool.submit(_do_item, 0)
        yield
        done.result()


def start_optional(work: Callable[[], None]) -> None:
    """Begin ``work`` in a copy that ends with this process. If no copy can be made, leave it."""

    def run() -> None:
        _follow_parent()
        work()

    if can_fork():
        multiprocessing.get_context("fork").Process(target=run, daemon=True).start()


def _pool(job: Callable[[Item], Result], items: Sequence[Item], size: int) -> ProcessPoolExecutor:
    context = multiprocessing.get_context("fork")
    return ProcessPoolExecutor(size, context, _start_worker, (job, items))


def _start_worker(job: Callable[[Item], Result], items: Sequence[Item]) -> None:
    _inherited.update(job=job, items=items)
    _follow_parent()


def _follow_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent alone reports a Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker that outlived a killed run would keep the lock on its output folder."""
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)


def _do_item(number: int) -> Any:
    return _inherited["job"](_inherited["items"][number])
