"""The shape of a network with two spaces, and the weights of its loss."""

from dataclasses import dataclass

import numpy as np

from .layers import Layer, new_layers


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


def new_parts(
    spec: NetworkSpec,
    n_features: int,
    n_classes: int,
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
        "target_head": layers(n_target, n_classes),
        "nuisance_head": layers(n_nuisance, n_nuisances),
    }
