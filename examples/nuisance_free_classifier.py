"""
Hide the speaker's sex
======================

Classify vowels from features that do not give away the speaker's sex, and audit them.

::

    python examples/nuisance_free_classifier.py [FOLDER with metadata.csv: audio, speaker and sex]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_prosody as sp

if sys.argv[1:]:
    vowels = sp.read_corpus(Path(sys.argv[1]) / "metadata.csv", unit="vowel", vowels="monophthongs")
else:
    vowels = sp.datasets.make_corpus(40, 3, groups=["male", "female"])
    vowels = vowels.rename(columns={"group": "sex"})
y, sex, speaker = vowels.get("vowel", vowels.get("label")), vowels["sex"], vowels["speaker"]
train, test = next(StratifiedGroupKFold(2).split(vowels, sex, speaker))

pipe = make_pipeline(sp.SpectrogramWindows(n_mels=39), sp.OrthogonalAutoencoder(random_state=0))
pipe.fit(
    vowels.iloc[train],
    y.iloc[train],
    orthogonalautoencoder__nuisance=sex.iloc[train],
    orthogonalautoencoder__groups=speaker.iloc[train],
)

print(f"Vowel accuracy: {pipe.score(vowels.iloc[test], y.iloc[test]):.2f}")
features = pipe.transform(vowels.iloc[test])
audit = sp.audit_leakage(features, sex.iloc[test], y=y.iloc[test], groups=speaker.iloc[test])
print(audit.round(2).to_string(index=False))

# Let a classifier learn sex from the training speakers, and draw its scores for the others.
figure, axes = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
steps = {"From the spectrogram": pipe[0], "From the learned features": pipe}
for ax, (title, step) in zip(axes, steps.items(), strict=True):
    space = step.transform(vowels)
    probe = make_pipeline(StandardScaler(), LogisticRegression(C=0.01))
    scores = probe.fit(space[train], sex.iloc[train]).decision_function(space[test])
    for name in probe.classes_:
        ax.hist(scores[sex.iloc[test] == name], bins=25, alpha=0.6, label=name)
    ax.set(title=title, xlabel="The classifier's score for sex", ylabel="Vowels")
axes[0].legend()
figure.savefig("sex.png", dpi=150)
