"""The voicing decision: a small convolutional network over each frame's evidence.

``tools/train_voicing.py`` trains it on synthetic sound alone.
"""

from functools import cache
from importlib.resources import files

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from .._types import Floats
from .evidence import (
    BAND_FLOORS,
    BANDS,
    F0,
    IS_LIVE,
    LOW_LEVEL,
    PEAK_FLOORS,
    PEAKS,
    PERIODICITY,
    VALLEYS,
)

# Each layer looks at a frame and at those this far on either side.
DILATIONS = (1, 1, 2, 4, 8)
# Frames either way within which the loudest is sought: the syllable, the phrase, the scene.
PEAK_REACHES = (15, 100, 800)
CONTEXT = max(PEAK_REACHES) + sum(DILATIONS)
# In bels. Differences beyond it tell nothing more.
DYNAMIC_RANGE = 6.0


def voicing_inputs(evidence: Floats) -> Floats:
    """Turn levels into differences of levels, so that gain does not matter."""
    bands = evidence[:, BANDS]
    level = np.maximum(np.maximum(bands[:, 0], bands[:, 1]), np.maximum(bands[:, 2], bands[:, 3]))
    near, middle, far = (maximum_filter1d(level, 2 * r + 1)[:, None] for r in PEAK_REACHES)
    peaks = evidence[:, PEAKS]
    differences = [
        bands - near,
        peaks - near,
        evidence[:, LOW_LEVEL] - near,
        near - middle,
        middle - far,
        bands - evidence[:, BAND_FLOORS],
        peaks - evidence[:, VALLEYS],
        peaks - evidence[:, PEAK_FLOORS],
    ]
    octaves = np.log2(evidence[:, F0, None] / 200)
    moves = np.zeros_like(octaves)
    moves[1:] = np.sqrt(np.abs(octaves[1:] - octaves[:-1]))
    is_live = evidence[:, IS_LIVE, None]
    # How much sound there is to learn a noise floor from: in one syllable, it is the voice itself.
    extent = uniform_filter1d(is_live, 2 * PEAK_REACHES[1] + 1, axis=0, mode="constant")
    levels = np.concatenate(differences, axis=1).clip(-DYNAMIC_RANGE, DYNAMIC_RANGE) / 2
    columns = [2 * evidence[:, PERIODICITY], levels, 2 * extent, octaves, moves]
    # Digital silence is all zeros, as is what lies beyond the ends.
    return np.concatenate([*columns, is_live], axis=1) * is_live


@cache
def _weights() -> dict[str, Floats]:
    with files(__package__).joinpath("voicing.npz").open("rb") as file:
        return dict(np.load(file))


def voicing_logits(evidence: Floats) -> Floats:
    """The log odds that each frame is voiced, and at the pitch of the path."""
    weights, reach = _weights(), sum(DILATIONS)
    inputs = voicing_inputs(evidence)
    hidden: Floats = np.zeros((len(inputs) + 2 * reach, inputs.shape[1]), np.float32)
    hidden[reach:-reach] = inputs
    for layer, dilation in enumerate(DILATIONS):
        length = len(hidden) - 2 * dilation
        taps = [hidden[i * dilation : i * dilation + length] for i in range(3)]
        units = np.concatenate(taps, axis=1) @ weights[f"weight{layer}"]
        units += weights[f"bias{layer}"]
        hidden = np.maximum(units, 0, out=units) + (taps[1] if layer else 0)
    logits = hidden @ weights["output_weight"] + weights["output_bias"]
    return np.where(evidence[:, IS_LIVE] > 0, logits, -10)
