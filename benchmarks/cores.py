"""What a second core gives SwipePitch, by the clock, with the start of its workers."""

import tempfile
import time
from pathlib import Path

from common import data_folder, show
from corpora import many_files, one_file
from joblib.externals.loky import get_reusable_executor

import sklearn_prosody as sp


def clock(files: list[Path], n_jobs: int) -> float:
    get_reusable_executor().shutdown()
    start = time.perf_counter()
    sp.SwipePitch(n_jobs=n_jobs).transform(files)
    return time.perf_counter() - start


def main(work: Path) -> None:
    sources = {
        "20 min in 1,590 syllables": data_folder("mandarin_tones").glob("audio/*/*"),
        "10 min in 225 sentences": data_folder("emodb").glob("audio/*"),
        "14 min in 70 passages": data_folder("librispeech_mfa").glob("*/*.flac"),
        "1 h in 1,120 sentences": many_files(work / "hour", 0.96).glob("*/*.wav"),
        "10 h in 11,200 sentences": many_files(work / "ten", 9.6).glob("*/*.wav"),
        "1 h in one file": [one_file(work / "long.wav", 1, 44100)],
    }
    rows = []
    for title, files in ((title, sorted(found)) for title, found in sources.items()):
        clock(files[:2], 1)  # loads the compiled loops
        one, two = (min(clock(files, n_jobs) for _ in range(3)) for n_jobs in (1, 2))
        rows.append({"Audio": title, "One core": one, "Two cores": two, "Gain": one / two})
    show("SwipePitch", rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
