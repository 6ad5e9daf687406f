"""
Use another pitch tracker
=========================

Take the pitch from Praat, and see how many syllables get the same template as with the default
tracker. This needs the extra ``praat``.

::

    python examples/another_tracker.py [FOLDER]
"""

import sys

import matplotlib.pyplot as plt
import parselmouth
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
syllables = pipe[0].transform(syllables)
print(f"Agreement: {(labels == pipe.predict(syllables)).mean():.2f} of the syllables")

praat, default = from_praat["pitch"][0], syllables["pitch"][0]
figure, ax = plt.subplots(figsize=(8, 3.5), layout="constrained")
ax.plot(praat.times, praat.f0, color="orange", linewidth=5, label="Praat")
ax.plot(default.times, default.f0, color="black", label="The default tracker")
ax.set(xlabel="Time in seconds", ylabel="Pitch in Hz", title="The first recording")
ax.legend()
figure.savefig("trackers.png", dpi=150)
