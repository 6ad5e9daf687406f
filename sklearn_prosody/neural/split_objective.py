"""The loss of Liu, Ghosh and Scherer (2018), its baselines' terms, and the one that removes the
nuisance."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .._types import Floats, Ints
from .dependence import dependence, expected_nuisance, mean_discrepancy, redundancy
from .design import Design
from .layers import Layer
from .modules import Objective, Stack

REDUNDANCY_SHARE = 0.05
# At 1, beside cross-entropy on spectra, the posterior collapses and the baseline learns nothing.
KL_WEIGHT = 0.02


class Split(Objective):
    """A batch is the scaled input, and class numbers: the target's, then each nuisance's."""

    def __init__(
        self,
        parts: dict[str, list[Layer]],
        design: Design,
        codes: Ints,
        sizes: list[int],
        output_range: Floats | None,
    ) -> None:
        super().__init__()
        self.parts = nn.ModuleDict({name: Stack(layers) for name, layers in parts.items()})
        self.design, self.sizes = design, sizes
        self.register_buffer(
            "output_range", None if output_range is None else torch.tensor(output_range)
        )
        expected, scales = expected_nuisance(codes, sizes)
        self.register_buffer("expected", torch.tensor(expected, dtype=torch.float32))
        self.register_buffer("scales", torch.tensor(scales, dtype=torch.float32))
        self.register_buffer(
            "columns", torch.tensor(np.repeat(np.arange(len(sizes)) + 1, sizes).astype(np.int64))
        )
        self.register_buffer(
            "numbers", torch.tensor(np.concatenate([[], *map(np.arange, sizes)]).astype(np.int64))
        )

    def forward(self, x: Tensor, codes: Tensor) -> Tensor:
        design, parts = self.design, self.parts
        noisy = self.add_noise(self._vary(x, codes), design.noise)
        code = parts["encoder"](noisy)
        target, nuisance = code[:, : design.n_target], code[:, design.n_target :]
        loss = x.new_zeros(())
        if design.is_variational:
            nuisance, log_variance = nuisance.tensor_split([-design.n_target], dim=1)
            divergence = (target.square() + log_variance.exp() - log_variance - 1).sum(1).mean() / 2
            loss = loss + KL_WEIGHT * divergence
            target = target + self.normal_like(target) * (log_variance / 2).exp() * self.training
        if design.has_two_encoders:
            nuisance = parts["second_encoder"](noisy)
        given = codes.index_select(1, self.columns)
        members = (given == self.numbers).float()
        if parts["decoder"].layers:
            decoded = [target, nuisance, members] if design.informed_decoder else [target, nuisance]
            output = parts["decoder"](torch.cat(decoded, dim=1))
            loss = loss + design.reconstruction_weight * self._reconstruction(output, x)
        classes = codes[:, 0]
        if design.target_weight and parts["target_head"].layers:
            logits = parts["target_head"](target)
            loss = loss + design.target_weight * cross_entropy(
                logits, classes, design.label_smoothing
            )
            classes = torch.where(classes < 0, logits.argmax(dim=1), classes)
        if design.orthogonality and design.n_nuisance:
            loss = loss + design.orthogonality * squared_cosine(target, nuisance)
        if design.nuisance_weight and parts["nuisance_head"].layers:
            guesses = parts["nuisance_head"](nuisance).split(self.sizes, dim=1)
            for i, logits in enumerate(guesses, 1):
                loss = loss + design.nuisance_weight * cross_entropy(logits, codes[:, i])
        if self.sizes and (design.independence or design.mmd) and len(x) > 1:
            known = (given >= 0) * self.scales
            if design.independence:
                surprise = (members - self.expected[classes]) * known
                # On the clean input: noise would hide a leak that is plain when it is gone.
                clean = target if noisy is x else parts["encoder"](x)[:, : design.n_target]
                leak = dependence(clean, surprise, classes) + REDUNDANCY_SHARE * redundancy(clean)
                loss = loss + design.independence * leak
            if design.mmd:
                loss = loss + design.mmd * mean_discrepancy(
                    target, (members - members.mean(0)) * known
                )
        return loss

    def _vary(self, x: Tensor, codes: Tensor) -> Tensor:
        """Add to each row the way in which another differs from the rows of its own kind."""
        if not (self.design.variation and self.training and self.parts["target_head"].layers):
            return x
        alike = (codes[:, None] == codes).all(dim=2).float()
        quirks = (x - (alike / alike.sum(1, keepdim=True)) @ x).roll(1, 0)
        amounts = self.normal_like(x[:, :1]) * (codes[:, :1] >= 0).roll(1, 0)
        return torch.addcmul(x, quirks, amounts, value=self.design.variation)

    def _reconstruction(self, output: Tensor, x: Tensor) -> Tensor:
        if self.output_range is None:
            return functional.mse_loss(output, x)
        unit = (x - self.output_range[0]) / self.output_range[1]
        return functional.binary_cross_entropy_with_logits(output, unit) * x.shape[1]

    def export(self) -> dict[str, list[Layer]]:
        parts = {name: stack.export() for name, stack in self.parts.items()}
        if self.design.is_variational:  # keep the means alone
            weights, biases, name = parts["encoder"][-1]
            kept = slice(-self.design.n_target)
            parts["encoder"][-1] = (weights[:, kept].copy(), biases[kept], name)
        return parts


def cross_entropy(logits: Tensor, classes: Tensor, smoothing: float = 0) -> Tensor:
    """The mean over the rows that have a class."""
    total = functional.cross_entropy(
        logits, classes, ignore_index=-1, reduction="sum", label_smoothing=smoothing
    )
    return total / (classes >= 0).sum().clamp(min=1)


def squared_cosine(target: Tensor, nuisance: Tensor) -> Tensor:
    """Equation 1, squared: the cosine itself is least at -1, which is not orthogonal."""
    shared = min(target.shape[1], nuisance.shape[1])  # as if the shorter were padded with zeros
    product = (target[:, :shared] * nuisance[:, :shared]).sum(1)
    return (product.square() / (target.square().sum(1) * nuisance.square().sum(1) + 1e-12)).mean()
