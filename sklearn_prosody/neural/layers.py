"""Dense layers as NumPy arrays: all that a fitted network needs."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from scipy.special import expit

from .._utils.arrays import by_blocks
from .._utils.checks import check_integer
from .._utils.types import Floats

# Weights of shape (inputs, outputs), biases, and the name of the activation.
Layer: TypeAlias = tuple[Floats, Floats, str]

MAX_WIDTH, MAX_DEPTH = 16_384, 32


ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "silu": lambda x: x * expit(x),
    "sigmoid": expit,
    "tanh": np.tanh,
}


def check_sizes(name: str, sizes: Any) -> list[int]:
    listed = list(sizes) if isinstance(sizes, Sequence | np.ndarray) else [sizes]
    check_integer(f"The length of {name}", len(listed), 0, MAX_DEPTH)
    for size in listed:
        check_integer(f"Each of {name}", size, 1, MAX_WIDTH)
    return listed


def new_layers(
    sizes: Sequence[int], activation: str, last_activation: str, random: np.random.RandomState
) -> list[Layer]:
    """Layers from each size to the next, with the uniform start of Glorot and Bengio (2010)."""
    layers = []
    for i, (n_in, n_out) in enumerate(pairwise(sizes), 2):
        name = last_activation if i == len(sizes) else activation
        bound = (4 if name == "sigmoid" else 1) * np.sqrt(6 / (n_in + n_out))
        weights = random.uniform(-bound, bound, (n_in, n_out)).astype(np.float32)
        layers.append((weights, np.zeros(n_out, np.float32), name))
    return layers


def forward(layers: Sequence[Layer], X: Floats, mean: Any = 0.0, scale: Any = 1.0) -> Floats:
    """Run the layers on ``(X - mean) / scale``.

    It is done in float64, so that a row's result does not depend on its neighbours.
    """
    wide = [(weights.astype(float), biases, name) for weights, biases, name in layers]

    def run(block: Floats) -> Floats:
        block = (block - mean) / scale
        for weights, biases, name in wide:
            block = block @ weights
            block += biases
            block = ACTIVATIONS[name](block)
        return block

    return by_blocks(run, X)
