"""Syllables found in the sound alone, beside findsylls, against marked syllables."""

from collections.abc import Callable
from typing import Any

import conditions
import numpy as np
import pandas as pd
import soundfile
from common import data_folder, show, timed

import sklearn_prosody as sp

ONSET_TOLERANCE = 0.05
# How many syllables each recording of a set has.
KNOWN_COUNTS = {"ravdess": 7, "mandarin_tones": 1, "cantonese_tones": 1, "hillenbrand": 1}
CONDITIONS = {
    "Pink noise, 10 dB": conditions.pink(10),
    "Pink noise, 0 dB": conditions.pink(0),
    "Telephone": conditions.telephone,
    "Room": conditions.reverberation,
    "Hum": conditions.hum(100),
}
Finder = Callable[[Any], np.ndarray]


def references() -> dict[str, pd.DataFrame]:
    return {
        "emodb": sp.read_corpus(data_folder("emodb") / "syllables.csv"),
        "timit_sample": sp.read_corpus(data_folder("timit_sample")),
        "librispeech_mfa": sp.read_corpus(data_folder("librispeech_mfa")),
        "thai_sentences": sp.read_corpus(data_folder("thai_sentences") / "syllables.csv"),
    }


def ours(audio: Any) -> np.ndarray:
    return sp.find_syllables([audio])[["start", "end"]].to_numpy()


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


def evaluate(finder: Finder, reference: pd.DataFrame) -> dict[str, float]:
    marked = {path: rows[["start", "end"]].to_numpy() for path, rows in reference.groupby("audio")}
    finder(reference["audio"][0])
    found, seconds = timed(lambda: [finder(path) for path in marked])
    totals = np.sum([hits(*pair) for pair in zip(marked.values(), found, strict=True)], axis=0)
    syllable_f1, onset_f1 = 200 * totals / (len(reference) + sum(map(len, found)))
    return {"Syllable F1": syllable_f1, "Onset F1": onset_f1, "Seconds": seconds}


def degraded(condition: conditions.Condition) -> Finder:
    random = np.random.RandomState(0)
    return lambda path: ours(condition(*soundfile.read(path), random))


def counts(finder: Finder, name: str) -> dict[str, float]:
    """The share of recordings, in %, that get their number of syllables, and fewer, and more."""
    folder = data_folder(name)
    paths = pd.read_csv(folder / "metadata.csv")["audio"]
    excess = np.array([len(finder(str(folder / path))) for path in paths]) - KNOWN_COUNTS[name]
    shares = {"Right": excess == 0, "Too few": excess < 0, "Too many": excess > 0}
    return {title: 100 * share.mean() for title, share in shares.items()}


def phrase_breaks(name: str) -> dict[str, object]:
    """Pauses between phrases in the sound alone, against those in the annotation."""
    marked = sp.read_corpus(data_folder(name), unit="phrase")
    totals = np.zeros(4)
    for path, rows in marked.groupby("audio"):
        found = sp.read_corpus(soundfile.read(path), unit="phrase")
        theirs, ours = (np.c_[each["end"][:-1], each["start"][1:]] for each in (rows, found))
        meet = (theirs[:, :1] < ours[:, 1]) & (ours[:, 0] < theirs[:, 1:])
        totals += len(theirs), meet.any(axis=1).sum(), len(ours), meet.any(axis=0).sum()
    return {"Set": name} | dict(zip(("Marked", "Found", "Claimed", "Real"), totals, strict=True))


if __name__ == "__main__":
    finders = {"find_syllables": ours, "findsylls": findsylls}
    marked = references()
    rows = [
        {"Set": name, "Finder": title} | evaluate(finder, reference)
        for name, reference in marked.items()
        for title, finder in finders.items()
    ]
    show("Syllables from the sound alone", rows, 1)
    rows = [
        {"Set": name, "Finder": title} | counts(finder, name)
        for name in KNOWN_COUNTS
        for title, finder in finders.items()
    ]
    show("Recordings that get the right number of syllables, %", rows, 1)
    rows = [
        {"Condition": name} | evaluate(degraded(condition), marked["timit_sample"])
        for name, condition in CONDITIONS.items()
    ]
    show("timit_sample in bad conditions", pd.DataFrame(rows).drop(columns="Seconds"), 1)
    show("Phrase breaks", map(phrase_breaks, ("librispeech_mfa", "timit_sample")), 0)
