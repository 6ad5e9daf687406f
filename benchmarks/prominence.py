"""Prominence and boundaries against people's labels, and against planted truth."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import soundfile
from common import data_folder, show, timed
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

import sklearn_prosody as sp


def scored(table: pd.DataFrame) -> pd.DataFrame:
    scores = sp.score_prominence(table)
    table = table.drop(columns="prominence", errors="ignore")
    return table.join(scores).assign(duration=table["end"] - table["start"])


def areas(task: str, truth: Any, rows: pd.DataFrame, score: str = "prominence") -> dict[str, Any]:
    found = {name: roc_auc_score(truth, rows[name]) for name in (score, "duration")}
    return {"task": task, "rows": len(rows), "AUC": found[score], "duration": found["duration"]}


def focus() -> dict[str, Any]:
    words = scored(sp.read_corpus(data_folder("english_tunes") / "words.csv"))
    sentences = words.groupby("audio")[["prominence", "duration", "main_prominence"]]
    verb, last = (sentences.nth(n).reset_index(drop=True) for n in (1, -1))
    return areas("Focus on the verb, english_tunes", verb["main_prominence"], verb - last)


def accents_from_sound(words: pd.DataFrame) -> dict[str, Any]:
    """Each word gets the score of its strongest detected syllable; the times only evaluate."""
    syllables, best = scored(sp.find_syllables(words["audio"].unique())), []
    for word in words.itertuples():
        inside = syllables["nucleus"].between(word.start, word.end)
        best.append(
            syllables[inside & (syllables["audio"] == word.audio)][["prominence", "duration"]].max()
        )
    return areas(
        "The same, from the sound alone", words["is_accented"], pd.DataFrame(best).fillna(-99)
    )


def trained(words: pd.DataFrame) -> dict[str, Any]:
    cues = words.loc[:, "length":"loudness_reset"]
    options = {"groups": words["audio"], "cv": GroupKFold(5), "method": "decision_function"}
    scores = cross_val_predict(LogisticRegression(), cues, words["is_accented"], **options)
    task = "The same, by a logistic regression on the cues"
    return areas(task, words["is_accented"], words.assign(prominence=scores))


def planted(tier: str) -> pd.DataFrame:
    rows = []
    for seed in range(1000, 1060):
        voice = sp.datasets.make_voice(("male", "female", "child")[seed % 3], random_state=seed)
        spoken = sp.datasets.make_utterance(voice, 20, boundaries=0.25, random_state=seed)
        audio, ends = (spoken.samples, 16000), {p.end for p in spoken.tiers["phrases"].intervals}
        for start, end, _ in spoken.tiers[tier].intervals:
            rows.append((audio, seed, start, end, end in ends))
    return pd.DataFrame(rows, columns=["audio", "recording", "start", "end", "is_boundary"])


def without_pauses(words: pd.DataFrame) -> pd.DataFrame:
    """Real boundaries with no pause: the recordings are cut down to their words."""
    parts = []
    for path, own in words.groupby("audio"):
        samples, rate = soundfile.read(path, dtype="float32")
        pieces = [samples[round(w.start * rate) : round(w.end * rate)] for w in own.itertuples()]
        edges = np.cumsum([0, *map(len, pieces)]) / rate
        columns = {"start": edges[:-1], "end": edges[1:], "is_boundary": own["phrase_final"] == 1}
        audio = [(np.concatenate(pieces), rate)] * len(own)
        parts.append(pd.DataFrame(columns).assign(audio=audio, recording=path))
    return pd.concat(parts, ignore_index=True)


def boundaries(task: str, rows: pd.DataFrame) -> dict[str, Any]:
    inner = rows[rows["recording"].duplicated(keep="last")]
    return areas(task, inner["is_boundary"].astype(bool), inner, "boundary")


def speed(name: str, table: pd.DataFrame) -> dict[str, Any]:
    _, alone = timed(lambda: sp.SwipePitch().transform(table), 3)
    _, seconds = timed(lambda: sp.score_prominence(table), 3)
    return {
        "set": name,
        "pitch alone, s": alone,
        "with scores, s": seconds,
        "ratio": seconds / alone,
    }


def main() -> None:
    given = sp.read_corpus(data_folder("todi_dutch") / "words.csv")
    dutch = scored(given).assign(
        is_accented=given["accent"].notna(), is_boundary=given["final_boundary"].notna()
    )
    books = sp.read_corpus(data_folder("librispeech_mfa"), unit="word")
    english = scored(sp.read_corpus(data_folder("librispeech_mfa")))
    thai = scored(sp.read_corpus(data_folder("thai_sentences") / "syllables.csv"))
    rows = [
        areas("Accented words, todi_dutch", dutch["is_accented"], dutch),
        accents_from_sound(dutch),
        trained(dutch),
        focus(),
        areas("Syllables with main stress, librispeech_mfa", english["stress"] == 1, english),
        areas("Stressed syllables, thai_sentences", thai["stress"] > 0, thai),
    ]
    show("Prominence", rows, 3)
    bands = dutch.groupby(pd.cut(dutch["prominence"], [-np.inf, -1, 1, 3, np.inf]), observed=True)
    show("Accents by score", bands["is_accented"].agg(words="size", share="mean").reset_index())
    rows = [
        boundaries("Planted with no pause, words", scored(planted("words"))),
        boundaries("Planted with no pause, syllables", scored(planted("syllables"))),
        boundaries("librispeech_mfa with its pauses cut out", scored(without_pauses(books))),
        boundaries("todi_dutch", dutch),
    ]
    show("Boundaries inside recordings", rows, 3)
    tunes = sp.read_corpus(data_folder("english_tunes") / "words.csv")
    show("Speed", [speed("librispeech_mfa", books), speed("english_tunes", tunes)])


if __name__ == "__main__":
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        main()
