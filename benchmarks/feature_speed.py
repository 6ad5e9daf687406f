"""The speed of ProsodyFeatures beside openSMILE's, from files, and its memory on a long one.

python benchmarks/feature_speed.py [MINUTES of the long file, 60 if not given]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import opensmile
import soundfile
from common import data_folder, show, timed

import sklearn_prosody as sp

# A fresh process, so that its peak is that of this job alone.
MEMORY = """
import pathlib, re, sys, sklearn_prosody as sp
sp.ProsodyFeatures().transform(sys.argv[1:])
print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


def compare(title: str, paths: list[Path]) -> dict[str, object]:
    smile = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02, opensmile.FeatureLevel.Functionals)
    seconds = sum(soundfile.info(path).duration for path in paths)
    step = sp.ProsodyFeatures()
    # Ours runs before and after, so that a change in the machine's load falls on both.
    before = timed(lambda: step.transform(paths))[1]
    theirs = timed(lambda: [smile.process_file(path) for path in paths])[1]
    ours = (before + timed(lambda: step.transform(paths))[1]) / 2
    return {
        "Input": title,
        "Ours, × real time": seconds / ours,
        "openSMILE, × real time": seconds / theirs,
        "Ratio": theirs / ours,
    }


if __name__ == "__main__":
    minutes = float(sys.argv[1]) if sys.argv[1:] else 60
    sentences = sorted((data_folder("emodb") / "audio").glob("*.flac"))
    speech = np.concatenate([soundfile.read(path, dtype="int16")[0] for path in sentences])
    sp.ProsodyFeatures().transform(sentences[:1])  # loads the compiled loops
    with tempfile.TemporaryDirectory() as folder:
        long = Path(folder) / "long.flac"
        soundfile.write(long, np.resize(speech, int(minutes * 60 * 16_000)), 16_000)
        results = [compare("emodb's sentences", sentences), compare(f"{minutes:g} minutes", [long])]
        show("ProsodyFeatures, pitch included, beside eGeMAPS", results, 1)
        if sys.platform == "linux":
            kilobytes = subprocess.check_output([sys.executable, "-c", MEMORY, long])
            print(f"\nPeak memory on the long file: {int(kilobytes) / 1024:.0f} MB")
