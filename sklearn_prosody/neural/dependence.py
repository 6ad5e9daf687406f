"""Measures of how much a batch's features depend on the nuisance."""

import numpy as np
import torch
from torch import Tensor

from .._utils.types import Floats, Ints

# The pairs of all classes count this much beside the pairs within a class.
OVERALL_SHARE = 0.5
# In standard deviations. Rows nearer than this are as good as in one place.
NEAR = 0.1
# Rows' worth of belief that a target class has the overall mix of the nuisance.
PRIOR_ROWS = 5
MMD_WIDTHS = (0.5, 1.0, 2.0)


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
