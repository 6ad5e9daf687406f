"""Classify tones with an ordinary scikit-learn classifier, on speakers it has not heard.

python examples/tone_classification.py [FOLDER whose metadata.csv has audio, speaker and tone]
"""

import sys
from pathlib import Path

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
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
scores = cross_val_score(
    pipe, syllables, syllables["tone"], groups=syllables["speaker"], cv=LeaveOneGroupOut()
)
print(f"Accuracy: {scores.mean():.2f}")
