"""Networks as NumPy arrays: their layers, and the parts of one that splits its code in two."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class NetworkSpec:
    """The sizes of a network, and the weight of each term of its loss."""

    hidden: tuple[int, ...]
    n_target: int
    n_nuisance: int
    activation: str = "relu"
    label_smoothing: float = 0.0
    reconstruction: str = "bce"
    reconstruction_weight: float = 1.0
    orthogonality: float = 0.0
    nuisance_weight: float = 0.0
    target_weight: float = 0.0
    independence: float = 0.0
    noise: float = 0.0
    variation: float = 0.0
    informed_decoder: bool = False
    mmd: float = 0.0
    is_variational: bool = False
    has_two_encoders: bool = False
    teacher: str | None = None
    is_number: bool = False  # the target


def new_parts(
    spec: NetworkSpec,
    n_features: int,
    n_outputs: int,
    n_nuisances: int,
    random: np.random.RandomState,
) -> dict[str, list[Layer]]:
    def layers(*sizes: int) -> list[Layer]:
        return new_layers(sizes, spec.activation, "linear", random) if all(sizes) else []

    n_target, n_nuisance, hidden = spec.n_target, spec.n_nuisance, spec.hidden
    # A variational encoder also gives the log variance of each unit of the target space.
    n_first = n_target * (1 + spec.is_variational) + n_nuisance * (not spec.has_two_encoders)
    n_decoded = n_target + n_nuisance + n_nuisances * spec.informed_decoder
    is_network = spec.reconstruction != "none"
    return {
        "encoder": layers(n_features, *hidden, n_first * is_network),
        "second_encoder": layers(n_features, *hidden, n_nuisance * spec.has_two_encoders),
        "decoder": layers(n_decoded * is_network, *hidden[::-1], n_features),
        "target_head": layers(n_target, n_outputs),
        "nuisance_head": layers(n_nuisance, n_nuisances),
    }
