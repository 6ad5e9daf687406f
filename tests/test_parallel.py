"""Sharing out work: order, backlog, spare cores and stopping early."""

import threading
import time

import pytest

from sklearn_prosody._utils import parallel


def test_workers_run_only_one_round_ahead(monkeypatch):
    monkeypatch.setattr(parallel, "ROUND_ITEMS_PER_WORKER", 5)
    started = []
    results = parallel.map_jobs(lambda item: started.append(item) or -item, range(45), 2)
    assert next(results) == 0
    time.sleep(0.05)
    assert max(started) < 10
    assert list(results) == list(range(-1, -45, -1))


@pytest.mark.parametrize(("n_items", "is_shared"), [(1, True), (2, False)])
def test_only_spare_cores_take_parts_of_an_item(monkeypatch, n_items, is_shared):
    def job(item):
        threads = parallel.map_on_spare_cores(threading.get_ident, [()] * 4, 4)
        return threading.get_ident() not in threads

    monkeypatch.setattr(parallel, "cpu_count", lambda: 2)
    assert list(parallel.map_jobs(job, range(n_items), 2)) == [is_shared] * n_items


@pytest.mark.filterwarnings("error")
def test_stopping_early_is_quiet():
    results = parallel.map_jobs(abs, range(200), 2)
    assert next(results) == 0
    results.close()
