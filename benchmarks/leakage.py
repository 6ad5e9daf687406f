"""How often the audit cries leak, on clean features and planted leaks; and what is left of sex.

python benchmarks/leakage.py [clean] [planted] [left]

The verdict does not depend on the probes' held-out scores, so the rates are taken from the
audit's test alone, which allows many more calls.
"""

import sys
import warnings
from typing import Any

import numpy as np
import pandas as pd
from common import data_folder, show
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import sklearn_prosody as sp
from sklearn_prosody.stats.leakage.audit import LEVEL, corrected_tests
from sklearn_prosody.stats.leakage.cases import make_cases
from sklearn_prosody.stats.leakage.probes import PROBES

FIRST_SEED, N_ROWS, N_FEATURES = 10_000, 20, 12
CLEAN = {
    "sex": "Two classes",
    "uneven": "A quarter of the speakers, with a fifth of the rows each",
    "within": "Two sessions of each speaker, each with an offset",
    "sites": "Four classes",
    "two": "Two nuisances",
    "target": "A target in the features that agrees with the nuisance in 80% of rows",
    "diagnosis": "Likewise, with one target for each speaker",
    "age": "A skewed number for each speaker",
    "noise level": "A number that also varies within speakers",
    "score": "A number, and in the features a score that correlates with it at 0.7",
}
PLANTED = {
    "linear": "One column shifted by 3",
    "spread": "Every column shifted by 1",
    "xor": "The sign of the product of two columns",
    "variance": "One column's noise three times as wide",
    "slope": "One column that follows a number, by 1.5 for each of its deviations",
}


def simulate(kind: str, n_speakers: int, seed: int, n_features: int = N_FEATURES) -> dict[str, Any]:
    """Features are an offset for each speaker plus noise, both of deviation 1."""
    random = np.random.default_rng([seed, n_speakers])
    is_few = (np.arange(n_speakers) % 4 == 0) & (kind == "uneven")
    speaker = np.arange(n_speakers).repeat(np.where(is_few, N_ROWS // 5, N_ROWS))
    noise = random.normal(size=(len(speaker), n_features))
    Z, y = random.normal(size=(n_speakers, n_features))[speaker] + noise, None
    nuisance: Any = speaker % 2
    if kind == "uneven":
        nuisance = is_few[speaker]
    elif kind == "within":
        nuisance = np.arange(len(speaker)) % 2
        Z += random.normal(size=(2 * n_speakers, n_features))[2 * speaker + nuisance]
    elif kind == "sites":
        nuisance = speaker % 4
    elif kind == "two":
        nuisance = pd.DataFrame({"sex": nuisance, "site": speaker // 2 % 2})
    elif kind in ("target", "diagnosis"):
        flips = random.random(len(speaker)) < 0.2
        y = nuisance ^ (flips if kind == "target" else flips[speaker])
        Z[:, :2] += 5 * y[:, None]
    elif kind in ("age", "noise level", "score", "slope"):
        nuisance = random.exponential(size=n_speakers)[speaker]
        nuisance += (kind == "noise level") * random.normal(size=len(speaker))
        Z[:, 0] += (kind == "slope") * 1.5 * nuisance
        if kind == "score":
            y = nuisance + random.normal(size=len(speaker))
            Z[:, :2] += 5 * y[:, None]
    elif kind == "linear":
        Z[:, 0] += 3 * nuisance
    elif kind == "spread":
        Z += nuisance[:, None]
    elif kind == "xor":
        Z[:, 1] = np.abs(Z[:, 1]) * np.sign(Z[:, 0]) * (2 * nuisance - 1)
    elif kind == "variance":
        Z[:, 0] += 2 * noise[:, 0] * nuisance
    return {"Z": Z, "nuisance": nuisance, "y": y, "groups": speaker}


def share_of_leaks(kind: str, n_speakers: int, n_calls: int, n_train: int = 0) -> float:
    found = []
    for seed in range(FIRST_SEED, FIRST_SEED + n_calls):
        inputs = simulate(kind, n_speakers, seed)
        if n_train:
            others = simulate(kind, n_train, seed + n_calls)
            inputs["train"] = others["Z"], others["nuisance"]
        tests = corrected_tests(make_cases(**inputs), PROBES, np.random.RandomState(0))
        found.append(any(p < LEVEL for test in tests for p in test.by_probe.values()))
    return 100 * float(np.mean(found))


def false_alarms() -> None:
    rows = [
        {"Nuisance": title}
        | {n: share_of_leaks(kind, n, 200 if kind == "sex" else 50) for n in (8, 12, 40, 100)}
        for kind, title in CLEAN.items()
    ]
    rows.append({"Nuisance": "With 20 in train"} | {8: share_of_leaks("sex", 8, 50, 20)})
    show("False alarms, % of calls, by speakers", rows, 1)


def planted_leaks() -> None:
    rows = [
        {"Leak": title}
        | {n: share_of_leaks(kind, n, 20) for n in (8, 12, 20, 40)}
        | {"8, and 20 in train": share_of_leaks(kind, 8, 20, 20)}
        for kind, title in PLANTED.items()
    ]
    show("Planted leaks found, % of calls, by speakers", rows, 0)


def pooled_auc(Z: np.ndarray, table: pd.DataFrame, whiten: bool = False) -> float:
    """Sex read by an RBF SVM from what the vowel's mean leaves, with each speaker's rows pooled."""
    rest = Z - pd.DataFrame(Z).groupby(table["vowel"].to_numpy()).transform("mean").to_numpy()
    scores = cross_val_predict(
        make_pipeline(PCA(whiten=True) if whiten else StandardScaler(), SVC()),
        rest,
        table["sex"],
        groups=table["speaker"],
        cv=StratifiedGroupKFold(5),
        method="decision_function",
    )
    pooled = table.assign(score=scores).groupby(["speaker", "sex"])["score"].mean().reset_index()
    return roc_auc_score(pooled["sex"], pooled["score"])


def sex_left() -> None:
    table, rows = sp.read_corpus(data_folder("hillenbrand") / "metadata.csv"), []
    for n_mels, n_splits in (39, 16), (None, 8):
        X = sp.SpectrogramWindows(n_mels=n_mels).transform(table)
        for seed in range(FIRST_SEED, FIRST_SEED + n_splits):
            halves = StratifiedGroupKFold(2, shuffle=True, random_state=seed)
            train, test = next(halves.split(X, table["group"], table["speaker"]))
            seen, new = table.iloc[train], table.iloc[test]
            model = sp.OrthogonalAutoencoder(random_state=seed)
            Z = model.fit(X[train], seen["vowel"], nuisance=seen["sex"]).transform(X[test])
            rows.append(
                {
                    "Input": f"n_mels={n_mels}",
                    "Vowels right": model.score(X[test], new["vowel"]),
                    "Features": pooled_auc(Z, new),
                    "Whitened": pooled_auc(Z, new, whiten=True),
                    "Probabilities": pooled_auc(model.predict_proba(X[test]), new),
                }
            )
    by_input = pd.DataFrame(rows).groupby("Input")
    show("Sex left for new speakers", by_input.mean().reset_index(), 3)
    show("Standard errors", by_input.sem().reset_index(), 3)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The audit of .* is inconclusive")
    parts = {"clean": false_alarms, "planted": planted_leaks, "left": sex_left}
    for name in sys.argv[1:] or parts:
        parts[name]()
