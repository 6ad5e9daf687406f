"""Torch twins of the NumPy layers, and the base of every training objective."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import Layer

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "linear": lambda x: x,
    "relu": torch.relu,
    "silu": functional.silu,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
}


class Stack(nn.Module):
    """Trainable copies of some layers."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        super().__init__()
        # A plain list: looking parameters up through a Module costs more than a small layer.
        self.layers = []
        for i, (weights, biases, name) in enumerate(layers):
            weight, bias = nn.Parameter(torch.tensor(weights)), nn.Parameter(torch.tensor(biases))
            self.register_parameter(f"weight{i}", weight)
            self.register_parameter(f"bias{i}", bias)
            self.layers.append((weight, bias, name))

    def __call__(self, x: Tensor, between: Callable[[Tensor], Tensor] | None = None) -> Tensor:
        """Run the layers, passing the output of each but the last through ``between``."""
        for i, (weight, bias, name) in enumerate(self.layers):
            if i and between is not None:
                x = between(x)
            x = _ACTIVATIONS[name](torch.addmm(bias, x, weight))
        return x

    def export(self) -> list[Layer]:
        return [
            (w.numpy(force=True).copy(), b.numpy(force=True).copy(), n) for w, b, n in self.layers
        ]


class Objective(nn.Module):
    """A network whose ``forward`` takes a batch and returns the loss.

    To be captured as a CUDA graph, ``forward`` must not branch on the values of tensors.
    """

    generator: torch.Generator  # set by the training loop, so that global seeds are left alone

    def uniform_like(self, x: Tensor) -> Tensor:
        return torch.rand(x.shape, generator=self.generator, dtype=x.dtype, device=x.device)

    def normal_like(self, x: Tensor) -> Tensor:
        return torch.randn(x.shape, generator=self.generator, dtype=x.dtype, device=x.device)

    def add_noise(self, x: Tensor, deviation: float) -> Tensor:
        return x.add(self.normal_like(x), alpha=deviation) if deviation and self.training else x

    def mask(self, x: Tensor, share: float) -> Tensor:
        return x * (self.uniform_like(x) >= share) if share and self.training else x

    def drop(self, x: Tensor, share: float) -> Tensor:
        return self.mask(x, share) / (1 - share) if share and self.training else x
