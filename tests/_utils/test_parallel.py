"""Sharing out work: order, backlog, spare cores and stopping early."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from joblib import parallel_config

from sklearn_prosody._utils import parallel


def test_workers_run_only_one_round_ahead(monkeypatch):
    monkeypatch.setattr(parallel, "ROUND_CHUNKS_PER_WORKER", 5)
    monkeypatch.setattr(parallel, "MAX_CHUNK", 1)
    started = []
    results = parallel.map_jobs(lambda item: started.append(item) or -item, range(45), 45, 2)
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
    assert list(parallel.map_jobs(job, range(n_items), n_items, 2)) == [is_shared] * n_items


@pytest.mark.filterwarnings("error")
def test_stopping_early_is_quiet():
    results = parallel.map_jobs(abs, range(200), 200, 2)
    assert next(results) == 0
    results.close()


def whereabouts(meeting):
    """It waits for a second worker, so it fails unless two run at once."""
    (meeting / str(place := (os.getpid(), threading.get_ident()))).touch()
    for _ in range(3000):
        if len(list(meeting.iterdir())) > 1:
            return place
        time.sleep(0.01)
    raise TimeoutError("No second worker came.")


@pytest.mark.parametrize(
    ("config", "load", "is_here"),
    [
        ({}, 1000, True),
        ({}, 1, False),
        ({"prefer": "threads"}, 1, True),
        ({"require": "sharedmem"}, 1, True),
        ({"backend": "threading"}, 1, True),
        ({"prefer": "processes"}, 1000, False),
        ({"backend": "loky"}, 1000, False),
    ],
)
def test_joblibs_configuration_is_followed(config, load, is_here, tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "MIN_LOAD_FOR_PROCESSES", load)
    job = type(whereabouts)(whereabouts.__code__, globals() | {"__name__": "__main__"})
    with parallel_config(n_jobs=2, **config):
        places = set(parallel.map_jobs(job, [tmp_path] * 4, 4, None))
    assert len(places) == 2
    assert {pid == os.getpid() for pid, _ in places} == {is_here}


# Each result is far larger than a pipe holds, so a worker spends most of its time on sending.
SENDING = """
import os
from joblib import parallel_config
from sklearn_prosody._utils.parallel import map_jobs

with parallel_config(prefer="processes"):
    for pid, _ in map_jobs(lambda n: (os.getpid(), bytes(1 << 18)), range(10**6), 10**6, 2):
        print(pid, flush=True)
"""


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("victim", ["worker", "caller"])
def test_a_kill_while_results_are_sent_ends_every_process(victim, tmp_path):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", SENDING], env=env, **options) as caller:
        worker = int(caller.stdout.readline())
        caller.send_signal(signal.SIGSTOP)  # so that whatever is being sent stays half sent
        time.sleep(0.2)
        os.kill(worker if victim == "worker" else caller.pid, signal.SIGKILL)
        caller.send_signal(signal.SIGCONT)
        try:  # the output ends only when every process has let go of it
            errors = caller.communicate(timeout=60)[1]
        finally:
            caller.kill()
    assert ("TerminatedWorkerError" in errors) == (victim == "worker")
