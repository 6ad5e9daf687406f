"""
Classify tones
==============

Train an ordinary scikit-learn classifier on pitch contours, and test it on each speaker in turn.
The figure shows each tone's mean contour, and which tones are taken for which.

::

    python examples/tone_classification.py [FOLDER whose metadata.csv has audio, speaker and tone]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_prosody as sp

if sys.argv[1:]:
    syllables = sp.read_corpus(Path(sys.argv[1]) / "metadata.csv", unit="file")
else:
    syllables = sp.datasets.make_corpus().rename(columns={"planted": "tone"})
# scikit-learn's classifiers take no rows of NaN.
syllables = sp.drop_unvoiced(sp.add_speaker_f0(syllables), gaps="bridge")

contours = sp.SyllableContours(center="speaker", gaps="bridge")
pipe = make_pipeline(contours, sp.DCTStylizer(), StandardScaler(), LogisticRegression())
tone, speaker = syllables["tone"], syllables["speaker"]
predicted = cross_val_predict(pipe, syllables, tone, groups=speaker, cv=LeaveOneGroupOut())
print(f"Accuracy: {(predicted == tone).mean():.2f}")

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
means = sp.mean_contours(contours.fit_transform(syllables), tone, speaker=speaker)
sp.plotting.plot_conditions(means, ylabel="Semitones from the speaker's mean", ax=left)
ConfusionMatrixDisplay.from_predictions(tone, predicted, cmap="Blues", colorbar=False, ax=right)
figure.savefig("tones.png", dpi=150)
