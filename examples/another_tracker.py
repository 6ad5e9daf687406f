"""Take the pitch from Praat, and see how far the templates agree with the default tracker's.

python examples/another_tracker.py [FOLDER]    (needs the extra praat)
"""

import sys

import parselmouth
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

import sklearn_prosody as sp


def praat_track(path: str) -> sp.PitchTrack:
    pitch = parselmouth.Sound(path).to_pitch(0.005, 60, 600)
    return sp.PitchTrack(pitch.xs(), pitch.selected_array["frequency"])


syllables = sp.read_corpus(sys.argv[1] if sys.argv[1:] else sp.datasets.write_corpus("synthetic"))
tracks = {path: praat_track(path) for path in syllables["audio"].unique()}
from_praat = syllables.assign(pitch=syllables["audio"].map(tracks))

# SwipePitch keeps tracks that were made elsewhere.
pipe = make_pipeline(
    sp.SwipePitch(), sp.SyllableContours(), sp.TemplateClusterer(4, balance=True, random_state=0)
)
labels = pipe.fit_predict(from_praat)
print(f"Agreement: {adjusted_rand_score(labels, pipe.predict(syllables)):.2f}")
