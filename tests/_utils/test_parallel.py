"""Sharing out work: order, backlog, spare cores and stopping early."""

import subprocess
import sys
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


FORKING = """
import os, sys, time, warnings
from joblib import parallel_config
from sklearn_prosody._utils.parallel import map_jobs, remark

def job(item):
    if item in (7, 9):
        remark(str(item), "odd")
    if item == "bad":
        raise ValueError("a bad item")
    return item, os.getpid()
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@on_linux
def test_a_plain_script_forks_unless_a_backend_is_chosen():
    script = """
with warnings.catch_warnings(record=True) as told:
    items, pids = zip(*map_jobs(job, range(3000), 2))
print(items == tuple(range(3000)), len(set(pids)) > 1, told[-1].message)
try:
    list(map_jobs(job, [0] * 80 + ["bad"], 2))
except ValueError as error:
    print(error)
with parallel_config("threading"):
    print({pid for _, pid in map_jobs(job, [0] * 80, 2)} == {os.getpid()})
"""
    printed = subprocess.check_output([sys.executable, "-c", FORKING + script], text=True)
    assert printed.splitlines() == ["True True 7, 9: odd", "a bad item", "True"]


@on_linux
def test_forked_workers_end_when_their_parent_is_killed():
    script = """
results = map_jobs(job, [0] * 80, 2)
next(results)
print(next(results)[1] != os.getpid(), flush=True)
os.kill(os.getpid(), 9)
"""
    # The output ends only when every worker has let go of it.
    done = subprocess.run([sys.executable, "-c", FORKING + script], capture_output=True, timeout=60)
    assert done.stdout.strip() == b"True"


@on_linux
def test_work_done_meanwhile_is_waited_for_and_its_error_is_raised(tmp_path):
    script = """
from pathlib import Path
from sklearn_prosody._utils.forking import meanwhile
note = Path(sys.argv[1])
with meanwhile(lambda: note.write_text(str(os.getpid())), 2):
    pass
print(note.read_text() != str(os.getpid()))
with meanwhile(lambda: job("bad"), 2):
    pass
"""
    command = [sys.executable, "-c", FORKING + script, tmp_path / "note"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.strip() == "True"
    assert done.stderr.endswith("ValueError: a bad item\n")
