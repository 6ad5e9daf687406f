"""The loss of Liu, Ghosh and Scherer (2018), its baselines' terms, and the one that removes the
nuisance.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .._utils.types import Floats, Ints
from .layers import Layer, NetworkSpec
from .modules import Objective, Stack

# Beside the dependence. With a teacher it is less, as there are then few rows, and units that must
# be uncorrelated fill up with chance.
REDUNDANCY_SHARE, TAUGHT_REDUNDANCY_SHARE = 0.05, 0.005
# At 1, beside cross-entropy on spectra, the posterior collapses and the baseline learns nothing.
KL_WEIGHT = 0.02
# The weight of the teacher's labels beside the true ones, and what its log odds are multiplied by.
# Sharp labels draw the rows of a class together, which leaves less room for the nuisance.
TEACHER_SHARE, TEACHER_SHARPNESS = 8.0, 3.0
# The teacher adds to the weight of the target, so that of the dependence must grow too.
TAUGHT_INDEPENDENCE = 3.0

# The pairs of all classes count this much beside the pairs within a class.
OVERALL_SHARE = 0.5
# In standard deviations. Rows nearer than this are as good as in one place.
NEAR = 0.1
# Rows' worth of belief that a target class has the overall mix of the nuisance.
PRIOR_ROWS = 5
MMD_WIDTHS = (0.5, 1.0, 2.0)


class SplitLoss(Objective):
    """A batch is the scaled input, and class numbers: the target's, then each nuisance's."""

    def __init__(
        self,
        parts: dict[str, list[Layer]],
        spec: NetworkSpec,
        codes: Ints,
        sizes: list[int],
        output_range: Floats | None,
        teacher: Layer | None = None,
    ) -> None:
        super().__init__()
        self.parts = nn.ModuleDict({name: Stack(layers) for name, layers in parts.items()})
        self.spec, self.sizes = spec, sizes
        self.redundancy = REDUNDANCY_SHARE if teacher is None else TAUGHT_REDUNDANCY_SHARE
        self.independence = spec.independence * (1 if teacher is None else TAUGHT_INDEPENDENCE)
        self.register_buffer(
            "teacher", None if teacher is None else torch.tensor(np.vstack(teacher[:2]))
        )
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
        spec, parts = self.spec, self.parts
        noisy = self.add_noise(self._vary(x, codes), spec.noise)
        code = parts["encoder"](noisy)
        target, nuisance = code[:, : spec.n_target], code[:, spec.n_target :]
        loss = x.new_zeros(())
        if spec.is_variational:
            nuisance, log_variance = nuisance.tensor_split([-spec.n_target], dim=1)
            divergence = (target.square() + log_variance.exp() - log_variance - 1).sum(1).mean() / 2
            loss = loss + KL_WEIGHT * divergence
            target = target + self.normal_like(target) * (log_variance / 2).exp() * self.training
        if spec.has_two_encoders:
            nuisance = parts["second_encoder"](noisy)
        given = codes.index_select(1, self.columns)
        members = (given == self.numbers).float()
        if parts["decoder"].layers:
            decoded = [target, nuisance, members] if spec.informed_decoder else [target, nuisance]
            output = parts["decoder"](torch.cat(decoded, dim=1))
            loss = loss + spec.reconstruction_weight * self._reconstruction(output, x)
        classes = codes[:, 0]
        if spec.target_weight and parts["target_head"].layers:
            logits = parts["target_head"](target)
            loss = loss + spec.target_weight * cross_entropy(logits, classes, spec.label_smoothing)
            if self.teacher is not None and self.training:
                loss = loss + TEACHER_SHARE * spec.target_weight * self._disagreement(noisy, x)
            classes = torch.where(classes < 0, logits.argmax(dim=1), classes)
        if spec.orthogonality and spec.n_nuisance:
            loss = loss + spec.orthogonality * squared_cosine(target, nuisance)
        if spec.nuisance_weight and parts["nuisance_head"].layers:
            guesses = parts["nuisance_head"](nuisance).split(self.sizes, dim=1)
            for i, logits in enumerate(guesses, 1):
                loss = loss + spec.nuisance_weight * cross_entropy(logits, codes[:, i])
        if self.sizes and (spec.independence or spec.mmd) and len(x) > 1:
            known = (given >= 0) * self.scales
            if spec.independence:
                surprise = (members - self.expected[classes]) * known
                # On the clean input: noise would hide a leak that is plain when it is gone.
                clean = target if noisy is x else parts["encoder"](x)[:, : spec.n_target]
                leak = dependence(clean, surprise, classes) + self.redundancy * redundancy(clean)
                loss = loss + self.independence * leak
            if spec.mmd:
                loss = loss + spec.mmd * mean_discrepancy(
                    target, (members - members.mean(0)) * known
                )
        return loss

    def _disagreement(self, noisy: Tensor, x: Tensor) -> Tensor:
        """With the teacher, on blends of two rows. They are too many to learn by heart."""
        blends = noisy.lerp(x.roll(2, 0), self.uniform_like(x[:, :1]))
        taught = TEACHER_SHARPNESS * torch.addmm(self.teacher[-1], blends, self.teacher[:-1])
        logits = self.parts["target_head"](self.parts["encoder"](blends)[:, : self.spec.n_target])
        smoothing = self.spec.label_smoothing
        return functional.cross_entropy(logits, taught.softmax(1), label_smoothing=smoothing)

    def _vary(self, x: Tensor, codes: Tensor) -> Tensor:
        """Add to each row the way in which another differs from the rows of its own kind."""
        if not (self.spec.variation and self.training and self.parts["target_head"].layers):
            return x
        alike = (codes[:, None] == codes).all(dim=2).float()
        quirks = (x - (alike / alike.sum(1, keepdim=True)) @ x).roll(1, 0)
        amounts = self.normal_like(x[:, :1]) * (codes[:, :1] >= 0).roll(1, 0)
        return torch.addcmul(x, quirks, amounts, value=self.spec.variation)

    def _reconstruction(self, output: Tensor, x: Tensor) -> Tensor:
        if self.output_range is None:
            return functional.mse_loss(output, x)
        unit = (x - self.output_range[0]) / self.output_range[1]
        return functional.binary_cross_entropy_with_logits(output, unit) * x.shape[1]

    def export(self) -> dict[str, list[Layer]]:
        parts = {name: stack.export() for name, stack in self.parts.items()}
        if self.spec.is_variational:  # keep the means alone
            weights, biases, name = parts["encoder"][-1]
            kept = slice(-self.spec.n_target)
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


def expected_nuisance(codes: Ints, sizes: list[int]) -> tuple[Floats, Floats]:
    """The share of each nuisance class in each target class (unlabelled last), and a scale that
    makes the nuisances count alike."""
    shares, scales = [np.zeros((codes[:, 0].max() + 2, 0))], [np.zeros(0)]
    for column, size in zip(codes[:, 1:].T, sizes, strict=True):
        counts = np.zeros((len(shares[0]), size))
        np.add.at(counts, (codes[column >= 0, 0], column[column >= 0]), 1)
        overall = counts.sum(axis=0) / counts.sum()
        counts += PRIOR_ROWS * overall
        shares.append(counts / counts.sum(axis=1, keepdims=True))
        squares = np.sum(overall**2)
        scales.append(np.full(size, (squares - 2 * np.sum(overall**3) + squares**2) ** -0.25))
    return np.hstack(shares), np.concatenate(scales)


def _standardised(points: Tensor) -> Tensor:
    centred = points - points.mean(0)
    return centred * (centred.square().mean(0) + 1e-8).rsqrt()


def redundancy(points: Tensor) -> Tensor:
    """The mean squared correlation between units.

    Without it, all units learn to share one large, idle direction. That swamps the distances
    between rows, and so hides a leak from :func:`dependence` instead of removing it.
    """
    standard = _standardised(points)
    return ((standard.T @ standard / len(points)).square().mean()) - 1 / points.shape[1]


def _squared_distances(points: Tensor) -> Tensor:
    """Between rows, in units that the batch standardises, so that shrinking hides nothing."""
    standard = _standardised(points) / points.shape[1] ** 0.5
    norms = standard.square().sum(1)
    return torch.addmm(norms[:, None] + norms, standard, standard.T, alpha=-2).clamp(min=1e-4)


def dependence(points: Tensor, surprise: Tensor, classes: Tensor) -> Tensor:
    """The energy distance between nuisance groups: how much nearer rows of one group lie.

    ``surprise`` is each row's nuisance less what its target class leads one to expect, so the
    term is 0 on average when the points tell no more about the nuisance than the target does.
    Distances are on a log scale: plain ones miss groups that lie in thin layers side by side.
    """
    alike = (surprise @ surprise.T).fill_diagonal_(0)
    others = torch.ones_like(alike).fill_diagonal_(0)
    weights = torch.zeros_like(alike)
    for pairs, share in (
        ((classes[:, None] == classes) * others, 1),
        (others, OVERALL_SHARE),
    ):
        count = pairs.sum().clamp(min=1)
        weights += (alike - (alike * pairs).sum() / count) * pairs * (share / count)
    return -((_squared_distances(points) + NEAR**2).log() * weights).sum() / 2


def mean_discrepancy(points: Tensor, centred_members: Tensor) -> Tensor:
    """The squared MMD between nuisance groups, under a sum of Gaussian kernels."""
    squares = _squared_distances(points)
    kernel = sum(torch.exp(-squares / (2 * width**2)) for width in MMD_WIDTHS)
    return (kernel * (centred_members @ centred_members.T)).mean()
