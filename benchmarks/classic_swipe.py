"""Classic SWIPE′ beside pysptk's: 75-350 Hz, 16 kHz, threshold 0.25, frames below 250 Hz."""

import numpy as np
import soundfile
import soxr
from common import data_folder, import_pysptk, show, timed

import sklearn_prosody as sp

SETS = {
    "timit_sample": "*/*.wav",
    "librispeech_mfa": "*/*.flac",
    "emodb": "audio/*.flac",
    "fda_f0": "*.flac",
}


def compare(name: str) -> dict[str, object]:
    pysptk = import_pysptk()
    paths = sorted(data_folder(name).glob(SETS[name]))
    clips = [soxr.resample(*soundfile.read(path), 16000) for path in paths]
    options = {"method": "classic", "fmin": 75, "fmax": 350, "threshold": 0.25}
    ours, our_time = timed(lambda: [sp.track_pitch(x, 16000, **options).f0 for x in clips], 2)
    theirs, their_time = timed(
        lambda: [pysptk.swipe(x * 32768, 16000, 80, 75, 350, 0.25) for x in clips]
    )
    ours, theirs = np.concatenate(ours), np.concatenate(theirs)
    low = ~(ours >= 250) & (theirs < 250)
    both = low & (ours > 0) & (theirs > 0)
    return {
        "Set": name,
        "Same voicing %": 100 * np.mean(((ours > 0) == (theirs > 0))[low]),
        "Within 10 cents %": 100 * np.mean(np.abs(1200 * np.log2(ours[both] / theirs[both])) < 10),
        "× pysptk's speed": their_time / our_time,
    }


if __name__ == "__main__":
    show("Classic SWIPE′ beside pysptk", [compare(name) for name in SETS], 1)
