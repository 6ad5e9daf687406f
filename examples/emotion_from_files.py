"""Emotion from a list of files
============================

Classify whole recordings, and test on speakers who were left out of training. Then remove the
speaker's sex from the features, and audit them. With no table, the labels are three voice qualities
of synthetic speech.

python examples/emotion_from_files.py [TABLE with audio, speaker, sex and emotion]
"""

import sys

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import ConfusionMatrixDisplay, balanced_accuracy_score
from sklearn.model_selection import LeaveOneGroupOut, StratifiedGroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_prosody as sp

if sys.argv[1:]:
    rows = sp.read_corpus(sys.argv[1], unit="file")
else:
    syllables = sp.datasets.make_corpus(32, 4, groups=["male", "female"], n_syllables=5)
    rows = syllables.drop_duplicates("recording")[["audio", "speaker", "group", "quality"]]
    rows = rows.rename(columns={"group": "sex", "quality": "emotion"})
emotion, sex, speaker = (rows[name].to_numpy() for name in ("emotion", "sex", "speaker"))

# ProsodyFeatures learns nothing, so measuring all files at once gives nothing away.
features = sp.ProsodyFeatures().set_output(transform="pandas").fit_transform(rows)

classifier = LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000)
plain = make_pipeline(SimpleImputer(), StandardScaler(), classifier)
scaled = make_pipeline(sp.SpeakerScaler(), SimpleImputer(), classifier)
for title, model, X in [
    ("plain", plain, features),
    ("scaled within each speaker", scaled, features.assign(speaker=speaker)),
]:
    guesses = cross_val_predict(model, X, emotion, groups=speaker, cv=LeaveOneGroupOut())
    print(f"Recall, {title}: {balanced_accuracy_score(emotion, guesses):.2f}")
ConfusionMatrixDisplay.from_predictions(
    emotion, guesses, normalize="true", values_format=".0%", xticks_rotation=45, colorbar=False
).figure_.set_layout_engine("constrained")

# A verdict needs eight speakers whom the model has never heard.
folds = StratifiedGroupKFold(max(2, len(np.unique(speaker)) // 8))
train, test = next(folds.split(rows, sex, speaker))
seen, new = features.iloc[train], features.iloc[test]
remover = make_pipeline(SimpleImputer(), sp.OrthogonalAutoencoder(random_state=0))
remover.fit(seen, emotion[train], orthogonalautoencoder__nuisance=sex[train])
plain.fit(seen, emotion[train])

print(f"\nOn {len(np.unique(speaker[test]))} new speakers:")
for title, model, Z in [
    ("with sex left in", plain, plain[:-1].transform(new)),
    ("with sex removed", remover, remover.transform(new)),
]:
    audit = sp.audit_leakage(Z, sex[test], y=emotion[test], groups=speaker[test])
    recall = balanced_accuracy_score(emotion[test], model.predict(new))
    read = audit.loc[audit["level"] == "row", "balanced_accuracy"].max()
    verdict = audit.sort_values("p")["verdict"].iloc[0]
    print(f"Recall, {title}: {recall:.2f}. Sex is read right in {read:.0%}. Verdict: {verdict}.")
