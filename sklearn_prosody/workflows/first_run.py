"""Compiling the fast loops: ahead of time, or on a second core while a first run goes on."""

from pathlib import Path

import numpy as np
from joblib import cpu_count

import sklearn_prosody as sp

from .._utils.forking import start_optional
from ..dsp.pitch.decision import JudgedFrames, decide
from ..dsp.pitch.evidence import N_COLUMNS, best_path
from ..dsp.pitch.settings import DEFAULT_FMAX, PitchSettings
from ..dsp.pitch.voicing import judge_frames


def compile_in_background() -> None:
    """If nothing is compiled yet, a second process compiles what the run will need last."""
    cache = best_path.stats.cache_path
    if cache and not any(Path(cache).glob("viterbi.*.nbi")) and cpu_count() > 1:
        start_optional(_compile_later_loops)


def compile_all() -> None:
    _compile_later_loops()
    syllables = sp.SwipePitch().transform(sp.datasets.make_corpus(1, 1))
    recording = syllables["audio"].iloc[0]
    sp.track_pitch(*recording, method="classic")
    sp.track_voice(*recording)
    sp.ProsodyFeatures().transform([recording])
    sp.compare_prosody(recording, recording)
    sp.score_prominence(syllables)


def _compile_later_loops() -> None:
    """Those that come after the tracker's evidence, in the order in which a run reaches them."""
    levels = np.ones(10, np.float32)
    judged = judge_frames(np.ones((len(levels), N_COLUMNS), np.float32), DEFAULT_FMAX)
    decide(JudgedFrames(levels.astype(float), levels, *judged), np.zeros(1), PitchSettings())
    table = sp.datasets.make_contours(random_state=0)
    contours = sp.SyllableContours(center="speaker").fit_transform(table)
    sp.describe_segments(table)
    for points in contours, contours.astype(np.float32):
        sp.silhouette_score(points, sp.TemplateClusterer(2, random_state=0).fit_predict(points))
        sp.SOMClusterer(random_state=0).fit(points)
