"""The commands from start to exit, by the clock and on all cores, beside the paper's recipe."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from common import data_folder, import_pysptk, show
from corpora import many_files, one_file
from joblib import Parallel, delayed
from sklearn.cluster import KMeans
from stock_skorch import TIMED_SHARE, paper_recipe

import sklearn_prosody as sp

COMMAND = [sys.executable, "-m", "sklearn_prosody"]


def run(title: str, *arguments: object) -> dict[str, object]:
    start = time.perf_counter()
    # A new process, by way of a small one: a child inherits its parent's peak of memory.
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-c", launcher, *map(str, arguments)],
        capture_output=True,
        text=True,
        check=True,
    )
    return {
        "Run": title,
        "Seconds": time.perf_counter() - start,
        "Peak MB": int(done.stdout.split()[-1]) // 1024,
    }


def sptk_track(path: str) -> sp.PitchTrack:
    samples, rate = soundfile.read(path)
    f0 = import_pysptk().swipe(samples * 32768, rate, rate // 200, 75, 350, 0.25)
    return sp.PitchTrack(np.arange(len(f0)) * 0.005, f0)


def paper_seconds(folder: Path) -> list[dict[str, object]]:
    """Reading and contours are given to the recipe for nothing."""
    table = sp.read_corpus(folder)
    paths, start = table["audio"].unique(), time.perf_counter()
    tracks = dict(
        zip(paths, Parallel(-1)(delayed(sptk_track)(path) for path in paths), strict=True)
    )
    tracking = time.perf_counter() - start
    X = sp.SyllableContours(unit="hz").fit_transform(
        sp.drop_unvoiced(table.assign(pitch=table["audio"].map(tracks)))
    )
    start = time.perf_counter()
    codes = paper_recipe(X, TIMED_SHARE)
    training, start = (time.perf_counter() - start) / TIMED_SHARE, time.perf_counter()
    KMeans(6).fit(codes)
    return [
        {"Run": "The paper's recipe, 5 h: pysptk", "Seconds": tracking},
        {
            "Run": "The paper's recipe, 5 h: all",
            "Seconds": tracking + training + time.perf_counter() - start,
        },
    ]


def main(work: Path) -> None:
    hour, five, ten = (many_files(work / f"{n}h", n) for n in (0.96, 5, 9.6))
    short, long = (
        data_folder("timit_sample") / "dr4-falr0" / "sa1.wav",
        one_file(work / "long.wav", 1, 48000),
    )
    model, out, by_folder = (
        work / "fit" / "model.npz",
        ("-o", work / "out"),
        ("--speaker", "folder"),
    )
    run("warm-up", *COMMAND, "demo", "-o", work / "demo")
    rows = [
        run("import sklearn.cluster", sys.executable, "-c", "import sklearn.cluster"),
        run("--help", *COMMAND, "--help"),
        run("demo", *COMMAND, "demo", "-o", work / "demo"),
        run("templates, 1 h", *COMMAND, "templates", hour, *by_folder, "-o", work / "one"),
        run("templates, 5 h", *COMMAND, "templates", five, *by_folder, "-o", model.parent),
        run("label, one sentence", *COMMAND, "label", model, short, *by_folder, *out),
        run("label, 1 h", *COMMAND, "label", model, hour, *by_folder, *out),
        run("label, 10 h", *COMMAND, "label", model, ten, *by_folder, *out),
        run("label, 10 h, one core", *COMMAND, "label", model, ten, *by_folder, *out, "--jobs", 1),
        run("pitch, one sentence", *COMMAND, "pitch", short, *out),
        run("pitch, 1 h", *COMMAND, "pitch", hour, *out),
        run("pitch, 10 h", *COMMAND, "pitch", ten, *out),
        run("pitch, 10 h, one core", *COMMAND, "pitch", ten, *out, "--jobs", 1),
        run("pitch, one file of 1 h at 48 kHz", *COMMAND, "pitch", long, *out),
    ]
    show(f"Commands, on {os.cpu_count()} cores", rows, 1)
    if "--no-peer" not in sys.argv:
        show("The peer", paper_seconds(five), 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
