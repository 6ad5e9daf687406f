"""A real scheduler and two worker processes on loopback, one of which is killed."""

import importlib.util
import os
import signal

import joblib
import numpy as np
import pytest
from helpers import command, need

import sklearn_prosody as sp


@pytest.fixture
def client():
    need(importlib.util.find_spec("distributed"), "distributed")
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def die_on_first_recording(mark):
    """Runs on one worker."""
    from sklearn_prosody.segments import recording

    def killed(*arguments, **options):
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)

    recording.open_audio = killed


def test_label_and_swipe_pitch_survive_a_dead_worker(
    client, fitted, corpus_folder, tmp_path, monkeypatch
):
    files = sorted(corpus_folder.glob("*/*.wav"))
    expected = sp.SwipePitch().transform(files)["pitch"]
    # From here on this process cannot open audio: the workers must.
    monkeypatch.setattr("soundfile.SoundFile", None)
    monkeypatch.setattr("sklearn_prosody.workflows.run.describe_audio", lambda paths: "")
    with joblib.parallel_config(backend="dask"):
        found = sp.SwipePitch(n_jobs=-1).transform(files)["pitch"]
    for ours, theirs in zip(expected, found, strict=True):
        np.testing.assert_array_equal(ours.f0, theirs.f0)

    victim = next(iter(client.nthreads()))
    client.run(die_on_first_recording, tmp_path / "killed", workers=[victim])
    options = ("--speaker", "folder", "--scheduler", client.scheduler.address, "-o", tmp_path)
    assert command("label", fitted / "model.npz", corpus_folder, *options) == 0
    assert (tmp_path / "killed").exists()
    assert (tmp_path / "segments.csv").read_bytes() == (fitted / "segments.csv").read_bytes()
