"""Recall of ProsodyFeatures beside openSMILE's, with each speaker left out; and with sex removed.

python benchmarks/emotion.py [recall] [removal]

The features were designed while watching these sets, so other speakers may score a little less.
"""

import sys
import warnings
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import opensmile
import pandas as pd
from common import data_folder, show
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_prosody as sp

LABELS = {"emodb": "emotion", "ravdess": "emotion", "english_tunes": "intent"}
KINDS = ("ProsodyFeatures", "eGeMAPSv02", "ComParE_2016")


@cache
def rows_of(corpus: str) -> pd.DataFrame:
    return sp.read_corpus(data_folder(corpus) / "metadata.csv", unit="file")


@cache
def features_of(corpus: str, kind: str) -> np.ndarray:
    if kind == "ProsodyFeatures":
        return sp.ProsodyFeatures(annotations=False).transform(rows_of(corpus))
    smile = opensmile.Smile(opensmile.FeatureSet[kind], opensmile.FeatureLevel.Functionals)
    return np.vstack([smile.process_file(path) for path in rows_of(corpus)["audio"]])


def classifier() -> list[Any]:
    return [StandardScaler(), LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000)]


def recall(corpus: str, X: Any, *steps: Any) -> float:
    rows = rows_of(corpus)
    y, folds = rows[LABELS[corpus]], LeaveOneGroupOut()
    pipe = make_pipeline(*steps)
    guesses = cross_val_predict(pipe, X, y, groups=rows["speaker"], cv=folds)
    return balanced_accuracy_score(y, guesses)


def recalls() -> None:
    results = []
    for kind in KINDS:
        result = {"Features": kind, "Columns": features_of("emodb", kind).shape[1]}
        for corpus in LABELS:
            X = features_of(corpus, kind)
            # Every speaker is scaled by their own rows, in any fold, so it is done once.
            table = pd.DataFrame(X).assign(speaker=rows_of(corpus)["speaker"])
            for name, each in (
                (corpus, X),
                (f"{corpus}, scaled", sp.SpeakerScaler().fit_transform(table)),
            ):
                result[name] = recall(corpus, each, SimpleImputer(), *classifier())
        results.append(result)
    show("Unweighted average recall; scaled is with SpeakerScaler", results, 3)


def removal() -> None:
    for corpus, kind in product(("ravdess", "emodb"), KINDS[:2]):
        rows = rows_of(corpus)
        y, sex = rows["emotion"].to_numpy(), rows["sex"].to_numpy()
        X, guesses = features_of(corpus, kind), np.empty((2, len(y)), object)
        for train, test in LeaveOneGroupOut().split(X, groups=rows["speaker"]):
            remover = make_pipeline(SimpleImputer(), sp.OrthogonalAutoencoder(random_state=0))
            Z = remover.fit_transform(
                X[train], y[train], orthogonalautoencoder__nuisance=sex[train]
            )
            after = make_pipeline(*classifier()).fit(Z, y[train])
            guesses[:, test] = remover.predict(X[test]), after.predict(remover.transform(X[test]))
        result = {"Features": kind, "Plain": recall(corpus, X, SimpleImputer(), *classifier())}
        for name, each in zip(("Its own guess", "A classifier after it"), guesses, strict=True):
            result[name] = balanced_accuracy_score(y, each)
        show(f"Recall on {corpus}, with sex removed by OrthogonalAutoencoder", [result], 3)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Skipping features without any observed values")
    parts = {"recall": recalls, "removal": removal}
    for part in sys.argv[1:] or parts:
        parts[part]()
