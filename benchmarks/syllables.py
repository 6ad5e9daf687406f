"""Syllables found in the sound alone, beside findsylls, against marked syllables."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import soundfile
from common import data_folder, show, timed

import sklearn_prosody as sp

ONSET_TOLERANCE = 0.05


def references() -> dict[str, pd.DataFrame]:
    return {
        "emodb": sp.read_corpus(data_folder("emodb") / "syllables.csv"),
        "timit_sample": sp.read_corpus(data_folder("timit_sample")),
        "librispeech_mfa": sp.read_corpus(data_folder("librispeech_mfa")),
    }


def ours(path: str) -> np.ndarray:
    return sp.find_syllables([path])[["start", "end"]].to_numpy()


def findsylls(path: str) -> np.ndarray:
    from findsylls import segment_audio

    found = segment_audio(
        path, segmentation_kwargs={"envelope_method": "sbs"}, return_envelope=False
    )
    return np.reshape(found[0], (-1, 3))[:, [0, 2]]


def hits(marked: np.ndarray, found: np.ndarray) -> tuple[int, int]:
    """Marked syllables that hold a found midpoint, and starts matched one to one."""
    middles = found.mean(axis=1)
    syllables = ((middles >= marked[:, :1]) & (middles < marked[:, 1:])).any(axis=1).sum()
    onsets = i = j = 0
    while i < len(marked) and j < len(found):
        gap = found[j, 0] - marked[i, 0]
        onsets += abs(gap) <= ONSET_TOLERANCE
        i, j = i + (gap >= -ONSET_TOLERANCE), j + (gap <= ONSET_TOLERANCE)
    return syllables, onsets


def evaluate(finder: Callable[[str], np.ndarray], reference: pd.DataFrame) -> dict[str, float]:
    marked = {path: rows[["start", "end"]].to_numpy() for path, rows in reference.groupby("audio")}
    finder(reference["audio"][0])
    found, seconds = timed(lambda: [finder(path) for path in marked])
    totals = np.sum([hits(*pair) for pair in zip(marked.values(), found, strict=True)], axis=0)
    syllable_f1, onset_f1 = 200 * totals / (len(reference) + sum(map(len, found)))
    return {"Syllable F1": syllable_f1, "Onset F1": onset_f1, "Seconds": seconds}


def phrase_breaks(name: str) -> dict[str, object]:
    """Pauses between phrases in the sound alone, against those in the annotation."""
    marked = sp.read_corpus(data_folder(name), unit="phrase")
    counts = np.zeros(4)
    for path, rows in marked.groupby("audio"):
        found = sp.read_corpus(soundfile.read(path), unit="phrase")
        theirs, ours = (np.c_[each["end"][:-1], each["start"][1:]] for each in (rows, found))
        meet = (theirs[:, :1] < ours[:, 1]) & (ours[:, 0] < theirs[:, 1:])
        counts += len(theirs), meet.any(axis=1).sum(), len(ours), meet.any(axis=0).sum()
    return {"Set": name} | dict(zip(("Marked", "Found", "Claimed", "Real"), counts, strict=True))


if __name__ == "__main__":
    finders = {"find_syllables": ours, "findsylls": findsylls}
    rows = [
        {"Set": name, "Finder": title} | evaluate(finder, reference)
        for name, reference in references().items()
        for title, finder in finders.items()
    ]
    show("Syllables from the sound alone", rows, 1)
    show("Phrase breaks", map(phrase_breaks, ("librispeech_mfa", "timit_sample")), 0)
