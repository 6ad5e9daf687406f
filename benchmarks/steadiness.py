"""How far the measures move when a recording changes in a way that nobody hears."""

import conditions
import numpy as np
import pandas as pd
import soundfile
import soxr
from common import data_folder, show
from conditions import Clip

import sklearn_prosody as sp

CHANGES: dict[str, conditions.Condition] = {
    "Zeros up to 30 s": lambda x, rate, _: (np.pad(x, (0, 30 * rate - len(x))), rate),
    "A second of zeros first": lambda x, rate, _: (np.pad(x, (rate, 0)), rate),
    "3 ms later": lambda x, rate, _: (np.pad(x, (3 * rate // 1000, 0)), rate),
    "7 ms later": lambda x, rate, _: (np.pad(x, (7 * rate // 1000, 0)), rate),
    "Noise from 2 to 15 Hz, as loud as the speech": conditions.rumble(2, 15, 0),
    "Resampled to 48 kHz": lambda x, rate, _: (soxr.resample(x, rate, 48_000), 48_000),
}


def measure(clips: list[Clip]) -> pd.DataFrame:
    return sp.ProsodyFeatures().set_output(transform="pandas").transform(clips)


def movement(before: pd.DataFrame, after: pd.DataFrame) -> dict[str, object]:
    """A feature moves by the median size of its changes, in deviations between sentences."""
    changes = after - before
    moves = changes.abs().median() / before.std()
    has_moved = (changes["f0_range"].abs() > 0.5) | (changes["voiced_share"].abs() > 2)
    return {
        "Pitch range or voicing moved, % of files": 100 * has_moved.mean(),
        "Median move": moves.median(),
        "Largest": moves.max(),
        "Features over 0.25": " ".join(moves.index[moves > 0.25]),
        "NaN in only one, %": 100 * (before.isna() != after.isna()).to_numpy().mean(),
    }


if __name__ == "__main__":
    clips = [soundfile.read(path) for path in sorted(data_folder("emodb").glob("audio/*"))]
    random, plain = np.random.RandomState(0), measure(clips)
    rows = [
        {"Change": title} | movement(plain, measure([change(*clip, random) for clip in clips]))
        for title, change in CHANGES.items()
    ]
    narrow = [(soxr.resample(x, rate, 8000), 8000) for x, rate in clips]
    widened = [(soxr.resample(x, rate, 16_000), 16_000) for x, rate in narrow]
    rows.append({"Change": "From 8 to 16 kHz"} | movement(measure(narrow), measure(widened)))
    show("emodb's sentences, changed", rows, 3)
