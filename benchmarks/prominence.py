"""Prominence and boundaries against people's labels, and against planted truth."""

import warnings
from itertools import permutations
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import soundfile
from common import data_folder, show, timed
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

import sklearn_prosody as sp
from sklearn_prosody.features.prominence import WEIGHTS

CUES = list(WEIGHTS["prominence"])
# The stressed syllables of EmoDB's nouns, adjectives and final verbs, as its labels spell them.
# The list is model-labelled, from the ten sentences' text.
GERMAN_STRESSES = (
    "la lap eis mitt ab heu a abend sa schwar blatt pier holz stun stunden weit tü tisch hoch run "
    "woch hau ag ak sucht weg karl trin platz hin"
)


def scored(table: pd.DataFrame) -> pd.DataFrame:
    table = sp.SwipePitch().transform(table).drop(columns="prominence", errors="ignore")
    return table.join(sp.score_prominence(table)).assign(duration=table["end"] - table["start"])


def areas(task: str, truth: Any, rows: pd.DataFrame, score: str = "prominence") -> dict[str, Any]:
    found = {name: roc_auc_score(truth, rows[name]) for name in (score, "duration")}
    return {"task": task, "rows": len(rows), "AUC": found[score], "duration": found["duration"]}


def verb_less_last(words: pd.DataFrame) -> pd.DataFrame:
    sentences = words.groupby("audio")[["prominence", "duration", "main_prominence", *CUES]]
    verb, last = (sentences.nth(n).reset_index(drop=True) for n in (1, -1))
    return (verb - last).assign(is_accented=verb["main_prominence"] == 1)


def other_weights(dutch: pd.DataFrame, tunes: pd.DataFrame) -> list[dict[str, Any]]:
    """How much the figures owe to weights that were chosen on these two sets."""
    equal = {name: (1.0, unit) for name, (_, unit) in WEIGHTS["prominence"].items()}
    with mock.patch.dict(WEIGHTS, prominence=equal):
        words, sentences = (
            t.assign(prominence=sp.score_prominence(t)["prominence"]) for t in (dutch, tunes)
        )
    sets = {"accents": words, "focus": verb_less_last(sentences)}
    found = [areas(f"Equal weights: {n}", t["is_accented"], t) for n, t in sets.items()]
    for (source, train), (target, test) in permutations(sets.items()):
        model = LogisticRegression().fit(train[CUES], train["is_accented"])
        test = test.assign(prominence=model.decision_function(test[CUES]))
        found.append(areas(f"Weights learned on {source}: {target}", test["is_accented"], test))
    return found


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
    cues = words.loc[:, "length":"loudness_reset"].fillna({"pause": 1}).fillna(0)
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
    given["phrase_final"] = given["final_boundary"].notna()
    dutch = scored(given).assign(
        is_accented=given["accent"].notna(), is_boundary=given["phrase_final"]
    )
    tunes = scored(sp.read_corpus(data_folder("english_tunes") / "words.csv"))
    focus = verb_less_last(tunes)
    english = scored(sp.read_corpus(data_folder("librispeech_mfa")))
    thai = scored(sp.read_corpus(data_folder("thai_sentences") / "syllables.csv"))
    german = scored(sp.read_corpus(data_folder("emodb") / "syllables.csv"))
    is_stressed = german["label"].str.lower().isin(GERMAN_STRESSES.split())
    rows = [
        areas("Accented words, todi_dutch", dutch["is_accented"], dutch),
        accents_from_sound(dutch),
        trained(dutch),
        areas("Focus on the verb, english_tunes", focus["is_accented"], focus),
        areas("Syllables with main stress, librispeech_mfa", english["stress"] == 1, english),
        areas("Stressed syllables, thai_sentences", thai["stress"] > 0, thai),
        areas("Stressed syllables of content words, emodb", is_stressed, german),
        *other_weights(dutch, tunes),
    ]
    show("Prominence", rows, 3)
    bands = dutch.groupby(pd.cut(dutch["prominence"], [-np.inf, -1, 1, 3, np.inf]), observed=True)
    show("Accents by score", bands["is_accented"].agg(words="size", share="mean").reset_index())
    books, timit = (
        sp.read_corpus(data_folder(name), unit="word")
        for name in ("librispeech_mfa", "timit_sample")
    )
    cut = {"librispeech_mfa": books, "todi_dutch": given, "timit_sample": timit}
    rows = [
        boundaries("Planted with no pause, words", scored(planted("words"))),
        boundaries("Planted with no pause, syllables", scored(planted("syllables"))),
        boundaries("todi_dutch", dutch),
        *(boundaries(f"{n} with its pauses cut out", scored(without_pauses(cut[n]))) for n in cut),
    ]
    show("Boundaries inside recordings", rows, 3)
    tunes = tunes[["audio", "start", "end"]]
    show("Speed", [speed("librispeech_mfa", books), speed("english_tunes", tunes)])


if __name__ == "__main__":
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        main()
