"""What each frame is: a small convolutional network over the frames' evidence.

``tools/train_voicing.py`` trains it on synthetic sound alone.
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
    VALLEYS,
)
from .salience import running_max

# Its outputs, as log odds. The frame is voiced at the path's pitch; or an octave above it; it is
# creaky; it is voiced too high for the path; it is as steady as only a machine is.
ON_PATH, OCTAVE_UP, CREAKY, TOO_HIGH, STEADY = range(5)
# Each layer looks at a frame and at those this far on either side.
DILATIONS = (1, 1, 2, 4, 8)
# Frames either way within which the loudest is sought: the syllable, the phrase, the scene.
PEAK_REACHES = (15, 100, 800)
# Frames either way over which the voice's usual pitch is taken, and its steadiness.
REGISTER_REACH, STEADY_REACH = 200, 50
# Frames over which a rise or a fall of the level is measured.
CHANGE_FRAMES = 3
CONTEXT = max(PEAK_REACHES) + sum(DILATIONS)
SILENT_LOGIT = -10.0
# Hz. The network has heard few voices above this. There a frame is also voiced if the waveform
# repeats this well after a period, and this much better than after half of one, unlike a rumble.
HIGHEST_LEARNED, MIN_REPEATS, MIN_CONTRAST = 650, 0.65, 0.2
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
_VOICE_BANDS, _HIGH_BAND = slice(BANDS.start, BANDS.start + 4), BANDS.start + 3
_FIRST_PERIODICITY, _N_PERIODICITIES = PERIODICITY.start, len(_COLUMNS[PERIODICITY])
_STRENGTH = _FIRST_PERIODICITY + 1
_N_MEASURES, _N_CONTEXTS = _N_PERIODICITIES + _PAIRS.shape[1], 13
# Columns of the running sums. The pitch is followed by its square, the level and its square; the
# weight by the rises and falls of two bands.
_LIVE, _WEIGHTED_PITCH, _STEP, _PITCH, _WEIGHT, _N_SUMS = 0, 1, 2, 3, 7, 12


def voicing_inputs(evidence: Floats) -> Floats:
    """The network's input for each frame. Digital silence is all zeros."""
    inputs = np.zeros((len(evidence), _N_MEASURES + _N_CONTEXTS), np.float32)
    level = evidence[:, _VOICE_BANDS].T.copy().max(axis=0)[:, None]  # rows are slow to reduce
    loudest = np.hstack([running_max(level, reach, reach) for reach in PEAK_REACHES])
    _fill_measures(inputs, np.hstack([evidence, loudest]), _PAIRS)
    sums = np.zeros((len(evidence) + 1, _N_SUMS))
    _sum_up(sums, evidence, level)
    _fill_contexts(inputs, evidence, sums)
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
def _sum_up(sums: Floats, evidence: Floats, level: Floats) -> None:
    """Running sums, from which a mean over any stretch of frames is one subtraction."""
    for frame in range(len(evidence)):
        pitch, bels = math.log2(evidence[frame, F0] / 200), np.float64(level[frame, 0])
        step = abs(pitch - math.log2(evidence[max(frame - 1, 0), F0] / 200))
        weight = max(np.float64(evidence[frame, _STRENGTH]), 0.0) ** 4
        earlier, live = max(frame - CHANGE_FRAMES, 0), np.float64(evidence[frame, IS_LIVE])
        both = live * evidence[earlier, IS_LIVE]
        low = (both * (bels - level[earlier, 0])) ** 3
        high = (both * (evidence[frame, _HIGH_BAND] - evidence[earlier, _HIGH_BAND])) ** 3
        changes = weight, max(low, 0.0), max(-low, 0.0), max(high, 0.0), max(-high, 0.0)
        terms = (live, weight * pitch, step, pitch, pitch * pitch, bels, bels * bels, *changes)
        for i in range(_N_SUMS):
            sums[frame + 1, i] = sums[frame, i] + terms[i]


@compiled_fast
def _fill_contexts(inputs: Floats, evidence: Floats, sums: Floats) -> None:
    """What the seconds around a frame say of the voice, the room, and how steady the sound is."""
    n_frames = len(inputs)
    for frame in range(n_frames):
        if not evidence[frame, IS_LIVE]:
            continue
        out, pitch = inputs[frame, _N_MEASURES:], sums[frame + 1, _PITCH] - sums[frame, _PITCH]
        early, late = max(frame - REGISTER_REACH, 0), min(frame + REGISTER_REACH + 1, n_frames)
        n_live = sums[late, _LIVE] - sums[early, _LIVE]
        # How much sound there is to learn a noise floor from: in one syllable, it is the voice.
        out[0], out[1] = n_live / REGISTER_REACH, pitch
        weight = sums[late, _WEIGHT] - sums[early, _WEIGHT]
        usual = sums[late, _WEIGHTED_PITCH] - sums[early, _WEIGHTED_PITCH]
        out[2] = 2 * (weight * pitch - usual) / (weight + 0.01)
        out[3] = 2 * math.sqrt(max(sums[frame + 1, _STEP] - sums[frame, _STEP], 0.0))
        # An echo blurs the harmonics, and slows each fall of the level but no rise.
        for i in range(_N_SUMS - _WEIGHT):
            mean = (sums[late, _WEIGHT + i] - sums[early, _WEIGHT + i]) / n_live
            out[4 + i] = math.log10(np.float32(mean + 1e-3)) + 1
        early, late = max(frame - STEADY_REACH, 0), min(frame + STEADY_REACH + 1, n_frames)
        out[9] = math.log10((sums[late, _STEP] - sums[early, _STEP]) / (late - early) + 1e-4) + 2
        for i in range(2):  # the variance of the pitch, and that of the level
            mean = (sums[late, _PITCH + 2 * i] - sums[early, _PITCH + 2 * i]) / (late - early)
            square = sums[late, _PITCH + 2 * i + 1] - sums[early, _PITCH + 2 * i + 1]
            out[10 + i] = math.log10(max(square / (late - early) - mean**2, 0.0) + 1e-7) / 2 + 1
        out[12] = 1


def judge_frames(evidence: Floats, fmax: float) -> tuple[Floats, Floats]:
    """Each frame's log odds from the network, and its octaves from the usual pitch nearby."""
    inputs = voicing_inputs(evidence)
    logits = load_network(__package__, "voicing.npz").run(inputs)
    if fmax > HIGHEST_LEARNED:
        repeats, halfway = evidence[:, _FIRST_PERIODICITY + 6], evidence[:, _FIRST_PERIODICITY + 8]
        odds = 20 * np.minimum(repeats - MIN_REPEATS, repeats - halfway - MIN_CONTRAST)
        is_high = evidence[:, F0] > HIGHEST_LEARNED
        np.maximum(logits[:, ON_PATH], odds, out=logits[:, ON_PATH], where=is_high)
    logits[inputs[:, -1] == 0] = SILENT_LOGIT
    return logits, inputs[:, _N_MEASURES + 2] / 2
