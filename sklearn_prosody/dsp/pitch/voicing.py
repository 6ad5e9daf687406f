"""What each frame is: a small convolutional network over the frames' evidence.

``tools/train_voicing.py`` trains it on synthetic sound alone.
"""

import math
from typing import Any

import numpy as np

from ..._utils.compiling import compiled_fast
from ..._utils.types import Floats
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
    VALLEYS,
)
from .running_max import LOWEST, running_max

# Its outputs, as log odds. The frame is voiced at the path's pitch; or an octave above it; it is
# creaky; it is voiced too high for the path; it is as steady as only a machine is.
ON_PATH, OCTAVE_UP, CREAKY, TOO_HIGH, STEADY = range(5)
# Each layer looks at a frame and at those this far on either side.
DILATIONS = (1, 1, 2, 4, 8)
# Frames either way within which the loudest is sought: the syllable, the phrase, the scene.
PEAK_REACHES = (15, 100, 800)
# Frames either way over which the voice's usual pitch is taken, and its steadiness.
REGISTER_REACH, STEADY_REACH = 200, 50
CONTEXT = max(PEAK_REACHES) + sum(DILATIONS)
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
_PERIODICITIES, _VOICE_BANDS = _COLUMNS[PERIODICITY], _COLUMNS[BANDS][:4]
_N_MEASURES = len(_PERIODICITIES) + _PAIRS.shape[1]
_STRENGTH = _PERIODICITIES[1]


@compiled_fast
def voicing_inputs(evidence: Floats) -> Floats:
    """The network's input for each frame. Digital silence is all zeros."""
    n_frames = len(evidence)
    level, octaves = np.empty((n_frames, 1), np.float32), np.empty(n_frames)
    sums = np.zeros((n_frames + 1, 8))
    for frame in range(n_frames):
        level[frame, 0] = LOWEST
        for band in _VOICE_BANDS:
            level[frame, 0] = max(level[frame, 0], evidence[frame, band])
        pitch = octaves[frame] = math.log2(evidence[frame, F0] / 200)
        before, bels = max(frame - 1, 0), np.float64(level[frame, 0])
        weight = np.float64(max(evidence[frame, _STRENGTH], np.float32(0))) ** 4
        step, live = abs(pitch - octaves[before]), np.float64(evidence[frame, IS_LIVE])
        terms = live, weight, weight * pitch, step, pitch, pitch * pitch, bels, bels * bels
        for i in range(len(terms)):
            sums[frame + 1, i] = sums[frame, i] + terms[i]
    loudest = np.empty((n_frames, len(PEAK_REACHES)), np.float32)
    for i, reach in enumerate(PEAK_REACHES):
        maxima = running_max(level, reach, reach)
        for frame in range(n_frames):
            loudest[frame, i] = maxima[frame, 0]

    inputs = np.zeros((n_frames, _N_MEASURES + 8), np.float32)
    row = np.empty(len(_COLUMNS), np.float32)
    for frame in range(n_frames):
        if not evidence[frame, IS_LIVE]:
            continue
        for i in range(N_COLUMNS):
            row[i] = evidence[frame, i]
        for i in range(len(PEAK_REACHES)):
            row[_NEAR + i] = loudest[frame, i]
        for i in range(len(_PERIODICITIES)):
            inputs[frame, i] = 2 * row[_PERIODICITIES[i]]
        for i in range(_PAIRS.shape[1]):
            bels = min(max(row[_PAIRS[0, i]] - row[_PAIRS[1, i]], -DYNAMIC_RANGE), DYNAMIC_RANGE)
            inputs[frame, len(_PERIODICITIES) + i] = bels / 2
        out, pitch = inputs[frame, _N_MEASURES:], octaves[frame]
        early, late = max(frame - REGISTER_REACH, 0), min(frame + REGISTER_REACH + 1, n_frames)
        # How much sound there is to learn a noise floor from: in one syllable, it is the voice.
        out[0], out[1] = (sums[late, 0] - sums[early, 0]) / REGISTER_REACH, pitch
        weight = sums[late, 1] - sums[early, 1]
        out[2] = 2 * (weight * pitch - sums[late, 2] + sums[early, 2]) / (weight + 0.01)
        out[3] = math.sqrt(abs(pitch - octaves[max(frame - 1, 0)])) * 2
        early, late = max(frame - STEADY_REACH, 0), min(frame + STEADY_REACH + 1, n_frames)
        out[4] = math.log10((sums[late, 3] - sums[early, 3]) / (late - early) + 1e-4) + 2
        for i in range(2):  # the variance of the pitch, and that of the level
            mean = (sums[late, 4 + 2 * i] - sums[early, 4 + 2 * i]) / (late - early)
            square = (sums[late, 5 + 2 * i] - sums[early, 5 + 2 * i]) / (late - early)
            out[5 + i] = math.log10(max(square - mean * mean, 0) + 1e-7) / 2 + 1
        out[7] = 1
    return inputs


def voicing_logits(evidence: Floats) -> Floats:
    """The network's outputs for each frame."""
    inputs = voicing_inputs(evidence)
    logits = load_network(__package__, "voicing.npz").run(inputs)
    logits[inputs[:, -1] == 0] = SILENT_LOGIT
    return logits
