"""What each frame is: a small convolutional network over the frames' evidence.

``tools/train_voicing.py`` trains it on real speech, and on synthetic voices, tones and hum.
"""

import math
from typing import Any

import numpy as np

from ..._utils.compiling import compiled_fast
from ..._utils.types import Floats, Ints
from ..network import load_network
from .evidence import (
    BAND_FLOORS,
    BANDS,
    F0,
    IS_LIVE,
    LOW_LEVEL,
    N_COLUMNS,
    PEAK_FLOORS,
    PEAKS,
    PERIODICITY,
    STRENGTH,
    VALLEYS,
)
from .salience import running_max

# Its outputs, as log odds. The frame is voiced at the path's pitch; or an octave above it; it is
# creaky; it sounds like a machine.
ON_PATH, OCTAVE_UP, CREAKY, MACHINE = range(4)
# Frames either way that make up the syllable, the word, the phrase and the scene.
SYLLABLE, WORD, PHRASE, SCENE = 15, 50, 200, 480
# Frames over which a quick change is measured, and a slow one.
QUICK, SLOW = 3, 30
# Frames in which a sound that is cut off dies away.
CUT_OFF = 3
MAINS_OCTAVES = np.log2(np.array([50, 60, 100, 120]) / 200)
SILENT_LOGIT = -10.0
# In bels. Differences beyond it tell nothing more.
DYNAMIC_RANGE = 6.0
# Three more columns, after the evidence's own: the loudest level within each reach.
_NEAR, _MIDDLE, _FAR = range(N_COLUMNS, N_COLUMNS + 3)
_COLUMNS = np.arange(_FAR + 1)
# Each input of level is one column less another, so that gain does not matter.
_DIFFERENCES: list[tuple[Any, Any]] = [
    (BANDS, _NEAR),
    (PEAKS, _NEAR),
    (LOW_LEVEL, _NEAR),
    ([_NEAR, _MIDDLE], [_MIDDLE, _FAR]),
    (BANDS, BAND_FLOORS),
    (PEAKS, VALLEYS),
    (PEAKS, PEAK_FLOORS),
]
_PAIRS = np.hstack([np.broadcast_arrays(_COLUMNS[a], _COLUMNS[b]) for a, b in _DIFFERENCES])
_VOICE_BANDS, _HIGH_BAND = slice(BANDS.start, BANDS.start + 6), BANDS.start + 5
_FIRST_PERIODICITY, _N_PERIODICITIES = PERIODICITY.start, len(_COLUMNS[PERIODICITY])
_N_MEASURES = _N_PERIODICITIES + _PAIRS.shape[1]
# Columns of the running sums. The weight is followed by the rises and falls of two bands.
_LIVE, _PITCH, _WEIGHT, _STEP, _DRIFT, _SWELL, _N_SUMS = 0, 1, 2, 7, 8, 9, 10
# The sums whose means the network gets, each with its reach.
_MEANS = np.array(
    [(i, PHRASE) for i in range(_WEIGHT, _N_SUMS)] + [(i, WORD) for i in range(_STEP, _N_SUMS)]
)
_N_CONTEXTS = 7 + len(_MEANS)


def voicing_inputs(evidence: Floats) -> Floats:
    """The network's input for each frame. Digital silence is all zeros, and has no effect."""
    inputs = np.zeros((len(evidence), _N_MEASURES + _N_CONTEXTS), np.float32)
    level = evidence[:, _VOICE_BANDS].T.copy().max(axis=0)[:, None]  # rows are slow to reduce
    loudest = [running_max(level, reach, reach) for reach in (SYLLABLE, 2 * WORD, SCENE)]
    _fill_measures(inputs, np.hstack([evidence, *loudest]), _PAIRS)
    pitch = np.log2(evidence[:, F0] / 200)
    _fill_contexts(inputs, pitch, _running_sums(evidence, pitch, level[:, 0]), _MEANS)
    return inputs


@compiled_fast
def _fill_measures(inputs: Floats, columns: Floats, pairs: Ints) -> None:
    for frame in range(len(inputs)):
        if not columns[frame, IS_LIVE]:
            continue
        for i in range(_N_PERIODICITIES):
            inputs[frame, i] = 2 * columns[frame, _FIRST_PERIODICITY + i]
        for i in range(pairs.shape[1]):
            bels = np.float64(columns[frame, pairs[0, i]] - columns[frame, pairs[1, i]])
            inputs[frame, _N_PERIODICITIES + i] = min(max(bels, -DYNAMIC_RANGE), DYNAMIC_RANGE) / 2


@compiled_fast
def _running_sums(evidence: Floats, pitch: Floats, level: Floats) -> Floats:
    """From these, a mean over any stretch of frames is one subtraction."""
    sums, live = np.zeros((len(evidence) + 1, _N_SUMS)), evidence[:, IS_LIVE]
    for frame in range(len(evidence)):
        last, near, far = (
            _earlier(live, frame, 1),
            _earlier(live, frame, QUICK),
            _earlier(live, frame, SLOW),
        )
        weight = max(np.float64(evidence[frame, STRENGTH]), 0.0) ** 4
        # An echo blurs the harmonics, and slows each fall of the level but no rise.
        low = np.float64(level[frame] - level[near]) ** 3
        high = np.float64(evidence[frame, _HIGH_BAND] - evidence[near, _HIGH_BAND]) ** 3
        if not live[min(frame + CUT_OFF, len(live) - 1)]:  # an edit's fall says nothing of the room
            low = high = np.float64(0)
        changes = max(low, 0.0), max(-low, 0.0), max(high, 0.0), max(-high, 0.0)
        # Each is bounded, so that a machine stays still although noise leads the path astray.
        step = min(30.0 * abs(pitch[frame] - pitch[last]), 1.0)
        drift = min(30.0 * abs(pitch[frame] - pitch[far]), 1.0)
        swell = min(np.float64(abs(level[frame] - level[far])), 1.0)
        terms = (1.0, weight * pitch[frame], weight, *changes, step, drift, swell)
        for i in range(_N_SUMS):
            sums[frame + 1, i] = sums[frame, i] + live[frame] * terms[i]
    return sums


@compiled_fast
def _earlier(live: Floats, frame: int, lag: int) -> int:
    return frame - lag if frame >= lag and live[frame - lag] else frame


@compiled_fast
def _fill_contexts(inputs: Floats, pitch: Floats, sums: Floats, means: Ints) -> None:
    """What the seconds around a frame say of the voice, the room, and how steady the sound is."""
    for frame in range(len(inputs)):
        if not _around(sums, frame, 0, _LIVE):
            continue
        out, weight = inputs[frame, _N_MEASURES:], _around(sums, frame, PHRASE, _WEIGHT)
        out[0], out[1] = 1, pitch[frame]
        out[2] = (
            2 * (weight * pitch[frame] - _around(sums, frame, PHRASE, _PITCH)) / (weight + 0.01)
        )
        out[3] = _around(sums, frame, 0, _STEP)
        # How long the sound lasts: one syllable gives no noise floor, and hum goes on for ever.
        out[4] = _around(sums, frame, PHRASE, _LIVE) / PHRASE
        out[5] = min(_around(sums, frame, SCENE, _LIVE), SCENE) / WORD / 2 - 3
        for mains in MAINS_OCTAVES:
            out[6] = max(out[6], 2 - 50 * abs(pitch[frame] - mains))
        for i in range(len(means)):
            column, reach = means[i, 0], means[i, 1]
            mean = _around(sums, frame, reach, column) / _around(sums, frame, reach, _LIVE)
            out[7 + i] = 3 * math.sqrt(math.sqrt(max(np.float32(mean), np.float32(0)))) - 2


@compiled_fast
def _around(sums: Floats, frame: int, reach: int, column: int) -> float:
    return sums[min(frame + reach + 1, len(sums) - 1), column] - sums[max(frame - reach, 0), column]


def judge_frames(evidence: Floats) -> Floats:
    """Each frame's log odds from the network."""
    logits = load_network(__package__, "voicing.npz").run(voicing_inputs(evidence))
    logits[evidence[:, IS_LIVE] == 0] = SILENT_LOGIT
    return logits
