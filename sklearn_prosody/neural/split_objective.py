"""The loss of Liu, Ghosh and Scherer (2018), its baselines' terms, and the one that removes the
nuisance.

The target and each nuisance come as a column of *places*. A class's place is its number, and a
missing value's is -1. A number has a place between two whole ones, and belongs to both in part.
So classes and numbers take one path.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .._utils.types import Floats
from ..transformers.variables import memberships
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
    """A batch is the scaled input, and the places: the target's, then each nuisance's.

    ``n_features`` is the input's width before it was narrowed.
    """

    def __init__(
        self,
        parts: dict[str, list[Layer]],
        spec: NetworkSpec,
        places: Floats,
        sizes: list[int],
        output_range: Floats | None,
        teacher: Layer | None,
        n_features: int,
    ) -> None:
        super().__init__()
        self.parts = nn.ModuleDict({name: Stack(layers) for name, layers in parts.items()})
        self.spec, self.sizes, self.n_features = spec, sizes, n_features
        self.redundancy = REDUNDANCY_SHARE if teacher is None else TAUGHT_REDUNDANCY_SHARE
        self.independence = spec.independence * (1 if teacher is None else TAUGHT_INDEPENDENCE)
        expected, scales = expected_nuisance(places, sizes)
        buffers = {
            "teacher": None if teacher is None else np.vstack(teacher[:2]),
            "output_range": output_range,
            "expected": expected,
            "scales": scales,
            "strata": np.arange(len(expected)) - 1,
            "numbers": np.concatenate([[], *map(np.arange, sizes)]),
        }
        for name, values in buffers.items():
            self.register_buffer(name, None if values is None else torch.tensor(np.float32(values)))
        columns = np.repeat(np.arange(len(sizes)) + 1, sizes)
        self.register_buffer("columns", torch.tensor(columns, dtype=torch.int64))
        self.middle = float(places[:, 0].clip(0).sum() / max(np.sum(places[:, 0] >= 0), 1))

    def forward(self, x: Tensor, places: Tensor) -> Tensor:
        spec, parts = self.spec, self.parts
        has_target = bool(spec.target_weight and parts["target_head"].layers)
        has_penalty = bool(self.sizes and spec.independence and len(x) > 1)
        noisy = self.add_noise(self._vary(x, places), spec.noise)
        # One pass through the encoder serves all kinds of row.
        rows = {"noisy": noisy}
        if has_penalty and noisy is not x:  # noise would hide a leak that is plain when it is gone
            rows["clean"] = x
        if self.teacher is not None and self.training:  # blends are too many to learn by heart
            rows["blends"] = noisy.lerp(x.roll(2, 0), self.uniform_like(x[:, :1]))
        code = parts["encoder"](torch.cat(list(rows.values())))
        targets = dict(zip(rows, code[:, : spec.n_target].split(len(x)), strict=True))
        target, nuisance = targets["noisy"], code[: len(x), spec.n_target :]
        terms: list[tuple[float, Tensor]] = []
        if spec.is_variational:
            nuisance, log_variance = nuisance.tensor_split([-spec.n_target], dim=1)
            divergence = (target.square() + log_variance.exp() - log_variance - 1).sum(1).mean() / 2
            terms.append((KL_WEIGHT, divergence))
            target = target + self.normal_like(target) * (log_variance / 2).exp() * self.training
        if spec.has_two_encoders:
            nuisance = parts["second_encoder"](noisy)
        given, strata = places.index_select(1, self.columns), places[:, 0]
        members = _memberships(given, self.numbers)
        if parts["decoder"].layers:
            decoded = [target, nuisance, members] if spec.informed_decoder else [target, nuisance]
            output = parts["decoder"](torch.cat(decoded, dim=1))
            terms.append((spec.reconstruction_weight, self._reconstruction(output, x)))
        if has_target:
            outputs = parts["target_head"](target)
            terms.append((spec.target_weight, self._miss(outputs, strata)))
            if "blends" in rows:
                disagreement = self._disagreement(targets["blends"], rows["blends"])
                terms.append((TEACHER_SHARE * spec.target_weight, disagreement))
            if not spec.is_number:
                strata = torch.where(strata < 0, outputs.argmax(dim=1), strata)
        if spec.orthogonality and spec.n_nuisance:
            terms.append((spec.orthogonality, squared_cosine(target, nuisance)))
        if spec.nuisance_weight and parts["nuisance_head"].layers:
            guesses = parts["nuisance_head"](nuisance).split(self.sizes, dim=1)
            for logits, truth in zip(guesses, members.split(self.sizes, dim=1), strict=True):
                mean = truth / -truth.sum().clamp(min=1)
                terms.append((spec.nuisance_weight, (logits.log_softmax(1) * mean).sum()))
        known = (given >= 0) * self.scales
        if has_penalty:
            kinds = _memberships(strata[:, None], self.strata)
            clean = _standardised(targets.get("clean", target))
            leak = dependence(clean, (members - kinds @ self.expected) * known, kinds)
            terms += [
                (self.independence, leak),
                (self.independence * self.redundancy, redundancy(clean)),
            ]
        if self.sizes and spec.mmd and len(x) > 1:
            terms.append((spec.mmd, mean_discrepancy(target, (members - members.mean(0)) * known)))
        loss = x.new_zeros(())
        for weight, term in terms:
            loss = loss.add(term, alpha=weight)
        return loss

    def _miss(self, outputs: Tensor, places: Tensor) -> Tensor:
        """The mean over the rows that have a label."""
        is_labelled = places >= 0
        if self.spec.is_number:
            total = ((outputs[:, 0] + self.middle - places).square() * is_labelled).sum()
        else:
            smoothing = self.spec.label_smoothing
            total = functional.cross_entropy(
                outputs, places.long(), ignore_index=-1, reduction="sum", label_smoothing=smoothing
            )
        return total / is_labelled.sum().clamp(min=1)

    def _disagreement(self, target: Tensor, blends: Tensor) -> Tensor:
        taught = torch.addmm(self.teacher[-1], blends, self.teacher[:-1])
        outputs, smoothing = self.parts["target_head"](target), self.spec.label_smoothing
        if self.spec.is_number:
            return functional.mse_loss(outputs, taught - self.middle)
        chances = (TEACHER_SHARPNESS * taught).softmax(1)
        return functional.cross_entropy(outputs, chances, label_smoothing=smoothing)

    def _vary(self, x: Tensor, places: Tensor) -> Tensor:
        """Add to each row the way in which another differs from the rows of its own kind."""
        if not (self.spec.variation and self.training and self.parts["target_head"].layers):
            return x
        kinds = places.round().T.contiguous()
        alike = 1 - (kinds[:, :, None] - kinds[:, None]).abs().sum(0).sign()
        quirks = (x - (alike @ x) / alike.sum(1, keepdim=True)).roll(1, 0)
        amounts = self.normal_like(x[:, :1]) * (places[:, :1] >= 0).roll(1, 0)
        return torch.addcmul(x, quirks, amounts, value=self.spec.variation)

    def _reconstruction(self, output: Tensor, x: Tensor) -> Tensor:
        if self.output_range is None:
            return functional.mse_loss(output, x, reduction="sum") / (len(x) * self.n_features)
        unit = (x - self.output_range[0]) / self.output_range[1]
        return functional.binary_cross_entropy_with_logits(output, unit) * x.shape[1]

    def export(self) -> dict[str, list[Layer]]:
        parts = {name: stack.export() for name, stack in self.parts.items()}
        if self.spec.is_variational:  # keep the means alone
            weights, biases, name = parts["encoder"][-1]
            kept = slice(-self.spec.n_target)
            parts["encoder"][-1] = (weights[:, kept].copy(), biases[kept], name)
        return parts


def _memberships(places: Tensor, whole_numbers: Tensor) -> Tensor:
    return (1 - (places - whole_numbers).abs()).clamp(min=0)


def squared_cosine(target: Tensor, nuisance: Tensor) -> Tensor:
    """Equation 1, squared: the cosine itself is least at -1, which is not orthogonal."""
    shared = min(target.shape[1], nuisance.shape[1])  # as if the shorter were padded with zeros
    product = (target[:, :shared] * nuisance[:, :shared]).sum(1)
    return (product.square() / (target.square().sum(1) * nuisance.square().sum(1) + 1e-12)).mean()


def expected_nuisance(places: Floats, sizes: list[int]) -> tuple[Floats, Floats]:
    """The share of each nuisance class at each whole place of the target, from -1; and a scale
    that makes the nuisances count alike."""
    kinds = memberships(places[:, 0] + 1)
    shares, scales = [np.zeros((kinds.shape[1], 0))], [np.zeros(0)]
    for column, size in zip(places[:, 1:].T, sizes, strict=True):
        counts, is_known = np.zeros((size + 1, kinds.shape[1])), column >= 0
        below, late = np.divmod(column[is_known, None], 1)
        for step, share in enumerate((1 - late, late)):
            np.add.at(counts, below[:, 0].astype(int) + step, share * kinds[is_known])
        counts = counts[:size].T
        overall = counts.sum(axis=0) / counts.sum()
        counts += PRIOR_ROWS * overall
        shares.append(counts / counts.sum(axis=1, keepdims=True))
        squares = np.sum(overall**2)
        scales.append(np.full(size, (squares - 2 * np.sum(overall**3) + squares**2) ** -0.25))
    return np.hstack(shares), np.concatenate(scales)


def _standardised(points: Tensor) -> Tensor:
    """By the batch, so that shrinking hides nothing."""
    return functional.batch_norm(points, None, None, training=True, eps=1e-8)


def redundancy(standard: Tensor) -> Tensor:
    """The mean squared correlation between standardised units.

    Without it, all units learn to share one large, idle direction. That swamps the distances
    between rows, and so hides a leak from :func:`dependence` instead of removing it.
    """
    n_rows, n_units = standard.shape
    return (standard.T @ standard).square().mean() / n_rows**2 - 1 / n_units


def _squared_distances(standard: Tensor, floor: float = 0) -> Tensor:
    """Between rows, as a mean over the units."""
    norms = standard.square().mean(1) + floor / 2
    return torch.addmm(norms[:, None] + norms, standard, standard.T, alpha=-2 / standard.shape[1])


def dependence(standard: Tensor, surprise: Tensor, kinds: Tensor) -> Tensor:
    """The energy distance between nuisance groups: how much nearer rows of one group lie.

    ``kinds`` marks each row's target class. ``surprise`` is its nuisance less what that leads one
    to expect, so the term is 0 on average when the points tell no more about the nuisance than the
    target does. Distances are on a log scale: plain ones miss groups that lie in thin layers side
    by side.
    """
    alike = (surprise @ surprise.T).fill_diagonal_(0)
    pairs = (kinds @ kinds.T).fill_diagonal_(0)
    count, n_all = pairs.sum().clamp(min=1), len(alike) * (len(alike) - 1)
    within = (alike - (alike * pairs).sum() / count).mul_(pairs).div_(count)
    weights = within.add_(alike - alike.sum() / n_all, alpha=OVERALL_SHARE / n_all)
    weights.fill_diagonal_(0)
    return _squared_distances(standard, NEAR**2).log().ravel() @ weights.ravel() / -2


def mean_discrepancy(points: Tensor, centred_members: Tensor) -> Tensor:
    """The squared MMD between nuisance groups, under a sum of Gaussian kernels."""
    squares = _squared_distances(_standardised(points))
    kernel = sum(torch.exp(-squares / (2 * width**2)) for width in MMD_WIDTHS)
    return (kernel * (centred_members @ centred_members.T)).mean()
