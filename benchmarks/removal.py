"""The orthogonal autoencoders on new speakers: with few labels, on real voices, and for a score.

python benchmarks/removal.py [labels] [voices] [scores]
"""

import sys
from typing import Any

import numpy as np
import pandas as pd
from common import data_folder, show
from liu_ghosh_scherer import PAPER_STEPS, TASKS, load, with_few_labels
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import sklearn_prosody as sp

# Splits of the speakers that played no part in choosing the defaults.
SEEDS = 101, 102, 103
OAE = sp.OrthogonalAutoencoder


def logistic() -> Any:
    return make_pipeline(
        StandardScaler(), LogisticRegression(class_weight="balanced", max_iter=1000)
    )


def means(rows: list[dict[str, Any]], key: str) -> pd.DataFrame:
    return pd.DataFrame(rows).groupby(key, sort=False).mean().reset_index()


def few_labels() -> None:
    rows = []
    for name in TASKS:
        for seed in SEEDS:
            task = load(name, seed)
            X = task.inputs["mel"]
            for fold, (train, test) in enumerate(task.splits):
                y = with_few_labels(task.y[train], 0.05, seed + fold)
                known, sex = ~np.isnan(y), task.sex[train]
                models = {
                    "Logistic regression": logistic().fit(X[train][known], y[known]),
                    "Default": OAE(random_state=seed).fit(X[train], y, nuisance=sex),
                    "teacher=None": OAE(teacher=None, random_state=seed).fit(
                        X[train], y, nuisance=sex
                    ),
                }
                rows.append(
                    {"Set": name, "Labels": known.sum()}
                    | {
                        title: 100 * balanced_accuracy_score(task.y[test], model.predict(X[test]))
                        for title, model in models.items()
                    }
                )
    show("Balanced accuracy with 5% of the labels", means(rows, "Set"), 1)


def sex_within_classes(Z: np.ndarray, y: np.ndarray, sex: np.ndarray) -> float:
    """The AUC of an RBF SVM that is cross-validated on these rows, each of its own speaker."""
    rest = Z - pd.DataFrame(Z).groupby(y).transform("mean").to_numpy()
    probe, folds = make_pipeline(StandardScaler(), SVC()), StratifiedKFold(5)
    scores = cross_val_predict(probe, rest, sex, cv=folds, method="decision_function")
    return float(np.mean([roc_auc_score(sex[y == k], scores[y == k]) for k in set(y)]))


def voices() -> None:
    rows = []
    for seed in SEEDS:
        task = load("saarbruecken", seed)
        X, y, sex = task.inputs["default"], task.y, task.sex
        for train, test in task.splits:
            models = {
                "The paper's model": OAE.from_paper("voice_quality", max_steps=PAPER_STEPS),
                "Default": OAE(),
            }
            plain = logistic().fit(X[train], y[train])
            found = {"Logistic regression": (plain.predict(X[test]), X[test])}
            for title, model in models.items():
                model.set_params(random_state=seed).fit(X[train], y[train], nuisance=sex[train])
                found[title] = model.predict(X[test]), model.transform(X[test])
            rows += [
                {
                    "Model": title,
                    "Balanced accuracy": balanced_accuracy_score(y[test], guesses),
                    "AUC of sex": sex_within_classes(Z, y[test], sex[test]),
                }
                for title, (guesses, Z) in found.items()
            ]
    show("Healthy against disordered vowels of saarbruecken", means(rows, "Model"), 3)


def age_left(Z: np.ndarray, table: pd.DataFrame) -> float:
    age = (table["age"] - table["age"].mean()) / table["age"].std()
    probe = make_pipeline(StandardScaler(), SVR())
    guesses = cross_val_predict(probe, Z, age, groups=table["speaker"], cv=GroupKFold(5))
    return np.corrcoef(guesses, age)[0, 1]


def scores() -> None:
    table = sp.read_corpus(data_folder("speechocean") / "metadata.csv", unit="file")
    X, rows = SimpleImputer().fit_transform(sp.ProsodyFeatures().transform(table)), []
    y, age = table["fluency"].to_numpy(), table["age"].to_numpy(float)
    for seed in SEEDS:
        folds = GroupKFold(3, shuffle=True, random_state=seed)
        for train, test in folds.split(X, groups=table["speaker"]):
            ridge = make_pipeline(StandardScaler(), RidgeCV(np.geomspace(0.1, 1e4, 21)))
            model = sp.OrthogonalAutoencoderRegressor(random_state=seed)
            ridge.fit(X[train], y[train])
            model.fit(X[train], y[train], nuisance=age[train])
            found = {
                "Ridge regression": (ridge.predict(X[test]), X[test]),
                "Default": (model.predict(X[test]), model.transform(X[test])),
            }
            rows += [
                {
                    "Model": title,
                    "Fluency, r": np.corrcoef(guesses, y[test])[0, 1],
                    "Age left, r": age_left(Z, table.iloc[test]),
                }
                for title, (guesses, Z) in found.items()
            ]
    show("Fluency in speechocean", means(rows, "Model"), 3)


if __name__ == "__main__":
    parts = {"labels": few_labels, "voices": voices, "scores": scores}
    for part in sys.argv[1:] or parts:
        parts[part]()
