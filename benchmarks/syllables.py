"""Syllables found in the sound alone, beside findsylls, against marked syllables."""

from collections.abc import Callable, Iterator
from pathlib import Path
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
    "Rumble": conditions.rumble(20, 200, 10),
}
Finder = Callable[[Any], np.ndarray]


def references() -> dict[str, pd.DataFrame]:
    tables = "emodb", "mboshi_sentences", "mandarin_sentences", "thai_sentences"
    found = {name: sp.read_corpus(data_folder(name) / "syllables.csv") for name in tables}
    return found | {n: sp.read_corpus(data_folder(n)) for n in ("timit_sample", "librispeech_mfa")}


def is_set_aside(name: str, table: pd.DataFrame) -> pd.Series:
    """Speakers, or else every second sentence, whose results played no part in the design."""
    paths = table["audio"].map(Path)
    if name == "emodb":
        return paths.map(lambda path: path.name.startswith(("12", "13")))
    folders = paths.map(lambda path: path.parent)
    owners = folders if folders.nunique() > 1 else paths
    return owners.isin(sorted(set(owners))[1::2])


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
    finder(reference["audio"].iloc[0])
    found, seconds = timed(lambda: [finder(path) for path in marked])
    totals = np.sum([hits(*pair) for pair in zip(marked.values(), found, strict=True)], axis=0)
    syllable_f1, onset_f1 = 200 * totals / (len(reference) + sum(map(len, found)))
    rates = [
        [len(spans) / max(np.sum(spans[:, 1] - spans[:, 0]), 0.01) for spans in each]
        for each in (marked.values(), found)
    ]
    scores = {"Syllable F1": syllable_f1, "Onset F1": onset_f1, "Seconds": seconds}
    return scores | {"Rate: 100 r": 100 * np.corrcoef(rates)[0, 1]}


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


def totals(title: str, folder: Path, sentences: pd.DataFrame) -> dict[str, object]:
    """For sentences of which only the number of syllables is known."""
    found = np.array([len(ours(str(folder / path))) for path in sentences["audio"]])
    known = sentences["syllables"].to_numpy()
    return {
        "Set": title,
        "Found, as % of the known": 100 * found.sum() / known.sum(),
        "Mean error of a sentence, %": 100 * np.mean(np.abs(found / known - 1)),
    }


def counted_sentences() -> Iterator[dict[str, object]]:
    griko, learners = data_folder("griko_sentences"), data_folder("speechocean")
    table = pd.read_csv(griko / "metadata.csv")
    yield totals("griko_sentences", griko, table)
    yield totals("griko_sentences, set aside", griko, table[is_set_aside("griko", table)])
    # The network learned from the other speakers.
    table = pd.read_csv(learners / "metadata.csv").query("speaker % 4 == 0")
    yield totals("speechocean", learners, table)
    yield totals("speechocean, set aside", learners, table.query("speaker % 8 == 4"))


def pauses(name: str, condition: conditions.Condition) -> dict[str, float]:
    """Pauses in the sound alone, against those in the annotation. They meet if they overlap."""
    folder, random, totals = data_folder(name), np.random.RandomState(0), np.zeros(4)
    if name == "griko_sentences":
        paths = pd.read_csv(folder / "metadata.csv")["audio"]
        marked = pd.read_csv(folder / "silences.csv").query("inside == 1 and end - start > 0.149")
    else:
        paths = sp.read_corpus(folder, unit="file")["audio"]
        marked = sp.find_pauses(paths.to_frame())
    for path in paths:
        found = sp.find_pauses([condition(*soundfile.read(folder / path), random)])
        own = marked[marked["audio"] == path]
        theirs, ours = (each[["start", "end"]].to_numpy() for each in (own, found))
        meet = (theirs[:, :1] < ours[:, 1]) & (ours[:, 0] < theirs[:, 1:])
        totals += len(theirs), meet.any(axis=1).sum(), len(ours), meet.any(axis=0).sum()
    return dict(zip(("Marked", "Found", "Claimed", "Real"), totals, strict=True))


if __name__ == "__main__":
    finders = {"find_syllables": ours, "findsylls": findsylls}
    marked = references()
    rows = [
        {"Set": name + part, "Finder": title} | evaluate(finder, rows)
        for name, whole in marked.items()
        for part, rows in (("", whole), (", set aside", whole[is_set_aside(name, whole)]))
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
    show("Syllables counted", counted_sentences(), 1)
    rows = [
        {"Set": name, "Condition": title} | pauses(name, condition)
        for name in ("librispeech_mfa", "timit_sample", "griko_sentences")
        for title, condition in (("Clean", conditions.clean), ("Rumble", CONDITIONS["Rumble"]))
    ]
    show("Pauses", rows, 0)
