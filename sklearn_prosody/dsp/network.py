"""A small network over frames: layers of dilated convolutions, trained by a script in ``tools``."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from .._utils.compiling import compiled_fast
from .._utils.types import Floats, Ints

# The hidden units of so many steps fit in the processor's cache.
BLOCK_STEPS = 1000


class FrameNetwork(NamedTuple):
    """It takes ``stride`` frames as one step, and gives the outputs of each.

    Each layer looks at a step, and at those that lie its dilation away on either side.
    """

    dilations: Ints
    weights: Floats  # one under another, the matrix of each tap of each layer
    biases: Floats
    output_weights: Floats
    output_biases: Floats
    stride: int

    def run(self, inputs: Floats) -> Floats:
        """From float32 ``(n_frames, n_inputs)`` to ``(n_frames, n_outputs)``; beyond lie zeros."""
        reach, stride = int(self.dilations.sum()), int(self.stride)
        n_frames, n_steps = len(inputs), -(-len(inputs) // stride)
        padded = np.zeros((n_steps + 2 * reach, stride * inputs.shape[1]), np.float32)
        padded[reach:].reshape(-1, inputs.shape[1])[:n_frames] = inputs
        outputs = np.empty((n_steps, len(self.output_biases)), np.float32)
        for first in range(0, n_steps, BLOCK_STEPS):
            block = padded[first : first + BLOCK_STEPS + 2 * reach]
            hidden = _hidden_layers(block, self.dilations, self.weights, self.biases)
            outputs[first : first + BLOCK_STEPS] = hidden @ self.output_weights
        return (outputs + self.output_biases).reshape(n_steps * stride, -1)[:n_frames]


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
