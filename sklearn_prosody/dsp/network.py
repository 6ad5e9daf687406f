"""A small network over frames: layers of dilated convolutions, trained by a script in ``tools``."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from .._utils.compiling import compiled_fast
from .._utils.types import Floats, Ints

# The hidden units of so many frames fit in the processor's cache.
BLOCK_FRAMES = 1500


class FrameNetwork(NamedTuple):
    """Each layer looks at a frame, and at those that lie its dilation away on either side."""

    dilations: Ints
    weights: Floats  # one under another, the matrix of each tap of each layer
    biases: Floats
    output_weights: Floats
    output_biases: Floats

    def run(self, inputs: Floats) -> Floats:
        """From float32 ``(n_frames, n_inputs)`` to ``(n_frames, n_outputs)``; beyond lie zeros."""
        reach = int(self.dilations.sum())
        padded = np.zeros((len(inputs) + 2 * reach, inputs.shape[1]), np.float32)
        padded[reach:-reach] = inputs
        outputs = np.empty((len(inputs), len(self.output_biases)), np.float32)
        for first in range(0, len(inputs), BLOCK_FRAMES):
            block = padded[first : first + BLOCK_FRAMES + 2 * reach]
            hidden = _hidden_layers(block, self.dilations, self.weights, self.biases)
            outputs[first : first + BLOCK_FRAMES] = hidden @ self.output_weights
        return outputs + self.output_biases


@cache
def load_network(package: str, name: str) -> FrameNetwork:
    with files(package).joinpath(name).open("rb") as file, np.load(file) as saved:
        return FrameNetwork(**saved)


@compiled_fast
def _hidden_layers(hidden: Floats, dilations: Ints, weights: Floats, biases: Floats) -> Floats:
    for layer, gap in enumerate(dilations):
        length, width = len(hidden) - 2 * gap, hidden.shape[1]
        units = np.dot(hidden[:length], weights[:width])
        now = np.dot(hidden[gap : gap + length], weights[width : 2 * width])
        later = np.dot(hidden[2 * gap :], weights[2 * width : 3 * width])
        weights, bias = weights[3 * width :], biases[layer]
        for frame in range(length):
            row, second, third, skip = units[frame], now[frame], later[frame], hidden[frame + gap]
            for i in range(len(row)):
                unit = row[i] + second[i] + third[i] + bias[i]
                row[i] = unit if unit > 0 else np.float32(0)
            for i in range(width if layer else 0):
                row[i] += skip[i]
        hidden = units
    return hidden
