"""A command says the same things however it was run, and ends cleanly when it is stopped."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import soundfile
from helpers import command, read_csv, sawtooth
from joblib import parallel_config

from sklearn_prosody.workflows import annotate, runner


@pytest.fixture(scope="module")
def corpus(corpus_folder, tmp_path_factory):
    """The first recording rises above the range of pitch."""
    folder = shutil.copytree(corpus_folder, tmp_path_factory.mktemp("high") / "corpus")
    samples, rate = soundfile.read(path := folder / "s01" / "s01_01.wav")
    soundfile.write(path, np.r_[samples, sawtooth(800, 0.5, rate)], rate)
    return folder


def warnings_in(text):
    return [line for line in text.splitlines() if line.startswith("Warning")]


def test_a_resumed_run_and_any_workers_say_what_a_clean_run_does(
    corpus, tmp_path, monkeypatch, capsys
):
    def run(name, jobs):
        assert command("annotate", corpus, "-o", tmp_path / name, "-j", jobs) == 0
        said = capsys.readouterr()
        assert ("Resuming" in said.out) == (name == "resumed")
        return warnings_in(said.err), (tmp_path / name / "problems.csv").read_text("utf-8")

    monkeypatch.setattr(runner, "MAX_RECORDINGS", 5)
    clean = run("clean", 1)
    assert "s01_01.wav: The pitch rises above" in clean[0][0]
    assert "The pitch rises above" in clean[1]
    with mock.patch.object(annotate, "write_textgrids", side_effect=KeyboardInterrupt):
        assert command("annotate", corpus, "-o", tmp_path / "resumed") == 130
    capsys.readouterr()
    assert run("resumed", 2) == clean
    with parallel_config("loky"):
        assert run("processes", 2) == clean


@pytest.mark.parametrize(
    "arguments", [("templates", "--k", 2, "--encoder", "dct"), ("compare", "--by", "phrase_final")]
)
def test_the_report_and_the_problems_have_the_notices(arguments, corpus, tmp_path, no_figures):
    assert command(*arguments, corpus, "--speaker", "folder", "-o", tmp_path, "-j", 2) == 0
    [problem] = read_csv(tmp_path / "problems.csv").itertuples()
    assert (Path(problem.audio).name, problem.is_failure) == ("s01_01.wav", False)
    assert "rises above fmax=600" in problem.cause
    page = (tmp_path / "report.html").read_text("utf-8")
    assert f">s01/s01_01.wav: {problem.cause}" in page


# The first batch is on disk when the signal comes.
STOPPED = """
import multiprocessing, os, signal, sys
from joblib import parallel_config
from sklearn_prosody.cli.app import main
from sklearn_prosody.workflows import runner

def save_and_stop(*arguments, save=runner._save, victim=sys.argv.pop()):
    save(*arguments)
    runner._save = save
    if victim == "worker":
        os.kill(multiprocessing.active_children()[0].pid, signal.SIGKILL)
    else:
        os.killpg(0, signal.SIGINT)

runner.MAX_RECORDINGS, runner._save = 2, save_and_stop
with parallel_config(prefer="processes"):
    main()
"""


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize(("victim", "status"), [("worker", 1), ("everyone", 130)])
def test_a_stopped_run_ends_with_one_line_and_resumes(
    victim, status, corpus_folder, tmp_path, monkeypatch, capsys
):
    for copy in range(10):
        shutil.copytree(corpus_folder, tmp_path / "corpus" / str(copy))
    arguments = "pitch", tmp_path / "corpus", "-o", tmp_path / "out", "-j", "2"
    options = {"capture_output": True, "text": True, "start_new_session": True, "timeout": 120}
    done = subprocess.run([sys.executable, "-c", STOPPED, *arguments, victim], **options)
    [line] = [each for each in done.stderr.splitlines() if each and "Tracking pitch" not in each]
    assert done.returncode == status
    assert line.endswith("Run the same command again to resume it.")
    monkeypatch.setattr(runner, "MAX_RECORDINGS", 2)
    assert command(*arguments) == 0
    assert "Resuming" in capsys.readouterr().out
    assert len(list(tmp_path.glob("out/**/*.f0.csv"))) == 120
