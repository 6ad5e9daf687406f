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
from sklearn.decomposition import PCA
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline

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

figure, axes = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
spaces = {"The spectrogram": pipe[0].transform(vowels.iloc[test]), "The learned features": features}
for ax, (title, space) in zip(axes, spaces.items(), strict=True):
    points = PCA(2).fit_transform(space)
    for name in sex.unique():
        ax.scatter(*points[sex.iloc[test] == name].T, s=8, alpha=0.6, label=name)
    ax.set(title=title, xlabel="First principal component", ylabel="Second")
axes[0].legend()
figure.savefig("sex.png", dpi=150)
