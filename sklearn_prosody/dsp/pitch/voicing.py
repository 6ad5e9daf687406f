"""The voicing decision: a small convolutional network over each frame's evidence.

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

# Each layer looks at a frame and at those this far on either side.
DILATIONS = (1, 1, 2, 4, 8)
# Frames either way within which the loudest is sought: the syllable, the phrase, the scene.
PEAK_REACHES = (15, 100, 800)
REACH = sum(DILATIONS)
CONTEXT = max(PEAK_REACHES) + REACH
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


@compiled_fast
def voicing_inputs(evidence: Floats) -> Floats:
    """The network's input for each frame. Digital silence is all zeros."""
    n_frames = len(evidence)
    level, live_before = np.empty((n_frames, 1), np.float32), np.empty(n_frames + 1)
    live_before[0] = 0
    for frame in range(n_frames):
        live_before[frame + 1] = live_before[frame] + evidence[frame, IS_LIVE]
        level[frame, 0] = LOWEST
        for band in _VOICE_BANDS:
            level[frame, 0] = max(level[frame, 0], evidence[frame, band])
    loudest = np.empty((n_frames, len(PEAK_REACHES)), np.float32)
    for i, reach in enumerate(PEAK_REACHES):
        maxima = running_max(level, reach, reach)
        for frame in range(n_frames):
            loudest[frame, i] = maxima[frame, 0]

    inputs = np.zeros((n_frames, _N_MEASURES + 4), np.float32)
    row, phrase, octaves = np.empty(len(_COLUMNS), np.float32), PEAK_REACHES[1], 0.0
    for frame in range(n_frames):
        previous, octaves = octaves, math.log2(evidence[frame, F0] / 200)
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
        # How much sound there is to learn a noise floor from: in one syllable, it is the voice.
        heard = live_before[min(frame + phrase + 1, n_frames)] - live_before[max(frame - phrase, 0)]
        inputs[frame, -4], inputs[frame, -3] = 2 * heard / (2 * phrase + 1), octaves
        inputs[frame, -2], inputs[frame, -1] = math.sqrt(abs(octaves - previous)) * (frame > 0), 1
    return inputs


def voicing_logits(evidence: Floats) -> Floats:
    """The log odds that each frame is voiced, and at the pitch of the path."""
    inputs = voicing_inputs(evidence)
    logits = load_network(__package__, "voicing.npz").run(inputs)[:, 0]
    return np.where(inputs[:, -1], logits, np.float32(SILENT_LOGIT))
