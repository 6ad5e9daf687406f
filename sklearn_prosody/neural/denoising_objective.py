"""The losses of a denoising autoencoder: of one layer or the whole stack, and of its gate."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from .layers import Layer
from .modules import Objective, Stack

# In scaled units. Below this error the RMSE turns into its square, which has a gradient at 0.
RMSE_FLOOR = 1e-3


@dataclass(frozen=True)
class DenoisingTerms:
    loss: str
    masking: float
    noise: float
    dropout: float
    weight_decay: float
    sparsity: float
    sparsity_target: float
    variation: float = 0


class DenoisingLoss(Objective):
    """Equations 4 and 6 of Obin and Belião (2018), halved and averaged over the batch."""

    def __init__(
        self, encoder: Sequence[Layer], decoder: Sequence[Layer], terms: DenoisingTerms
    ) -> None:
        super().__init__()
        self.stack = Stack([*encoder, *decoder])
        self.terms, self.depth = terms, len(encoder)

    def forward(self, x: Tensor, weights: Tensor | None = None) -> Tensor:
        terms, stack = self.terms, self.stack
        hidden: list[Tensor] = []

        def between(units: Tensor) -> Tensor:
            hidden.append(units)
            is_code = len(hidden) == self.depth > 1  # its few units are too precious to drop
            return units if is_code else self.drop(units, terms.dropout)

        if terms.variation and self.training:
            x = torch.addcmul(x, x, self.normal_like(x[:, :1]), value=terms.variation)
        corrupted = self.add_noise(self.mask(x, terms.masking), terms.noise)
        squares = (stack(corrupted, between) - x).square()
        if terms.loss == "rmse":
            errors = (squares.mean(dim=1) + RMSE_FLOOR**2).sqrt()
        else:
            errors = squares.sum(dim=1) / 2
        loss = errors.mean() if weights is None else (errors * weights).mean()
        if terms.weight_decay:
            loss = loss + terms.weight_decay / 2 * sum(w.square().sum() for w, _, _ in stack.layers)
        if terms.sparsity:
            gaps = (
                units.abs().mean(dim=0) - terms.sparsity_target for units in hidden[: self.depth]
            )
            loss = loss + terms.sparsity / 2 * sum(gap.abs().sum() for gap in gaps)
        return loss

    def export(self) -> tuple[list[Layer], list[Layer]]:
        layers = self.stack.export()
        return layers[: self.depth], layers[self.depth :]


class GateLoss(Objective):
    """A batch is the surroundings of some steps, and the share of each step that is a fault."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        super().__init__()
        self.stack = Stack(layers)

    def forward(self, windows: Tensor, shares: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(self.stack(windows)[:, 0], shares)
