"""The loss of a denoising autoencoder, for one layer or for the whole stack."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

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
