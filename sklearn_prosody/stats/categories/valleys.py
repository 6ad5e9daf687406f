"""Peaks in the density of one cloud of contours, and how sure the valleys between them are."""

from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ..._utils.types import Floats, Ints
from ...cluster.t_mixture import FittedMixture, first_labels, fit_aligned_mixture, fit_mixture
from ...dsp.components import axes_needed, principal_axes
from ...dsp.sampling import without_ends

# The test uses the principal components that hold this share of the variance, within these limits.
KEPT_VARIANCE, MIN_AXES, MAX_AXES = 0.98, 3, 5
# Peaks are proposed by a mixture of distributions, each of which is called a part. It grows until
# PATIENCE further parts have not improved it.
MAX_PARTS, ROWS_PER_PART, N_STARTS, PATIENCE = 12, 5, 2, 3
# Kernels are measured in the standard deviations of the two parts that they compare, with this
# share of the total variance added in every direction.
BANDWIDTHS, KERNEL_RIDGE = np.array([0.5, 0.7, 1.0, 1.4, 2.0]), 0.05
# Paths between two parts are tried through this many of the closest pairs of their points.
N_CROSSINGS, STEPS_PER_LEG = 5, 5
# A valley counts only for how far it lies below this share of the lower peak, so that with many
# rows a mere dent does not.
MAX_HEIGHT = 0.8
PROFILE_STEPS = 61


class Valley(NamedTuple):
    """The lowest point on the densest path between two groups of parts."""

    evidence: float  # in standard errors
    pair: tuple[int, int]  # the parts between which it runs
    peaks: tuple[int, int]  # the highest part on the side of each
    lower_peak: float
    bandwidth: int


@dataclass(frozen=True)
class _Passage:
    """The density between two parts, at each bandwidth, as sums of kernels and of their squares."""

    whitener: Floats
    at_means: Floats  # (2, bandwidths, parts)
    at_saddle: Floats  # (2, bandwidths)
    crossings: Floats  # (bandwidths, axes)


class Landscape:
    """A mixture proposes peaks. Those with the least valley between them merge, until one is left.

    Where ``speakers`` are given, their height and range are aligned first.
    """

    def __init__(
        self, contours: Floats, speakers: Ints | None, random: np.random.RandomState
    ) -> None:
        middles = without_ends(contours)
        _, axes, variances = principal_axes(middles)
        n_axes = axes_needed(variances, KEPT_VARIANCE)
        axes = axes[: np.clip(n_axes, MIN_AXES, MAX_AXES)]
        # The contours as points, and the way that one moves when it rises by one unit.
        self.unaligned, self.up = middles @ axes.T, axes.sum(axis=1)
        fit = _best_mixture(self.unaligned, speakers, self.up, random)
        self.points, self.mixture, self.parts = fit.points, fit.mixture, fit.labels
        used = np.unique(self.parts).tolist()
        self._passages = {pair: self._passage(*pair) for pair in combinations(used, 2)}
        # For each number of groups: their parts, and the least sure valley between two of them.
        self._groups: dict[int, list[list[int]]] = {1: [used]}
        self._valleys: dict[int, Valley] = {}
        groups = [[part] for part in used]
        while len(groups) > 1:
            pairs = list(combinations(groups, 2))
            valley, (first, second) = min((self._valley(*pair), pair) for pair in pairs)
            self._groups[len(groups)], self._valleys[len(groups)] = groups, valley
            groups = [first + second, *(g for g in groups if g is not first and g is not second)]

    def evidence(self, n_groups: int) -> float:
        """The evidence for at least this many groups: their weakest valley, in standard errors."""
        return max((v.evidence for n, v in self._valleys.items() if n >= n_groups), default=0.0)

    def count(self, needed: float) -> int:
        """The most groups that have valleys of this evidence between all of them."""
        return max((n for n, v in self._valleys.items() if v.evidence > needed), default=1)

    def labels(self, n_groups: int) -> Ints:
        owners = np.zeros(len(self.mixture.means), int)
        for number, parts in enumerate(self._groups[n_groups]):
            owners[parts] = number
        return owners[self.parts]

    def profiles(self, n_groups: int) -> list[Floats]:
        """For each valley that parts so many groups, the density along the way across it.

        It is a share of the lower peak's, and runs from the lower side to the higher.
        """
        profiles = []
        for valley in (self._valleys[n] for n in range(2, n_groups + 1) if n in self._valleys):
            passage = self._passages[valley.pair]
            parts = [valley.peaks[0], *valley.pair, valley.peaks[1]]
            corners = self.mixture.means[parts] @ passage.whitener
            corners = np.insert(corners, 2, passage.crossings[valley.bandwidth], axis=0)
            along = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
            steps = np.linspace(0, along[-1], PROFILE_STEPS)
            path = np.column_stack([np.interp(steps, along, axis) for axis in corners.T])
            density = _densities(path, self.points @ passage.whitener)[0, valley.bandwidth]
            profiles.append(
                density[:: 1 if density[0] < density[-1] else -1] / (valley.lower_peak or 1)
            )
        return profiles

    def _passage(self, first: int, second: int) -> _Passage:
        covariance = self.mixture.covariances[[first, second]].mean(axis=0)
        covariance += KERNEL_RIDGE * covariance.trace() * np.eye(len(covariance))
        whitener = np.linalg.inv(np.linalg.cholesky(covariance)).T
        points, means = self.points @ whitener, self.mixture.means @ whitener
        these, those = points[self.parts == first], points[self.parts == second]
        gaps = cdist(these, those)
        nearest = gaps.min(axis=1).argsort()[:N_CROSSINGS]
        # A curved continuum is not crossed by the straight line alone.
        closest = (these[nearest] + those[gaps[nearest].argmin(axis=1)]) / 2
        crossings = np.r_[closest, means[None, [first, second]].mean(axis=1)]
        steps = np.linspace(0, 1, STEPS_PER_LEG + 1)[1:, None, None]
        paths = np.concatenate(
            [means[part] + steps * (crossings - means[part]) for part in (first, second)]
        )
        along = _densities(paths.reshape(-1, len(covariance)), points)
        along = along.reshape(2, len(BANDWIDTHS), *paths.shape[:2])
        lowest = np.take_along_axis(along, along[:1].argmin(axis=2, keepdims=True), axis=2)[:, :, 0]
        highest = lowest[0].argmax(axis=1)
        at_saddle = lowest[:, np.arange(len(BANDWIDTHS)), highest]
        return _Passage(whitener, _densities(means, points), at_saddle, crossings[highest])

    def _valley(self, these: list[int], those: list[int]) -> Valley:
        valleys, each = [], np.arange(len(BANDWIDTHS))
        for ends in product(these, those):
            passage = self._passages[pair := (min(ends), max(ends))]
            peaks = np.array(
                [np.take(g, passage.at_means[0][:, g].argmax(axis=1)) for g in (these, those)]
            )
            heights, squares = passage.at_means[:, each, peaks]
            saddle, its_squares = passage.at_saddle
            # The sum of the squared kernels is the variance of their sum.
            errors = np.sqrt(MAX_HEIGHT**2 * squares + its_squares + 1e-9)
            evidence = ((MAX_HEIGHT * heights - saddle) / errors).min(axis=0)
            best = int(evidence.argmax())
            first, second = peaks[:: 1 if ends == pair else -1, best].tolist()
            lower = heights[:, best].min()
            valleys.append(Valley(float(evidence[best]), pair, (first, second), lower, best))
        return min(valleys)


def _densities(places: Floats, points: Floats) -> Floats:
    """At each bandwidth and place, the sum of the points' kernels, and of their squares."""
    kernels = np.exp(cdist(places, points, "sqeuclidean") / (-2 * BANDWIDTHS[:, None, None] ** 2))
    return np.array([kernels.sum(axis=2), np.einsum("bpn,bpn->bp", kernels, kernels)])


def _best_mixture(
    points: Floats, speakers: Ints | None, up: Floats, random: np.random.RandomState
) -> FittedMixture:
    """Choose the best mixture of two parts or more, by the Bayesian information criterion."""
    penalty = (points.shape[1] + 1) / 2 * np.log(len(points))
    fits = {1: fit_mixture(points, np.zeros(len(points), int))}

    def merit(n_parts: int) -> float:
        return fits[n_parts].log_likelihood - penalty * n_parts

    for n_parts in range(2, max(2, min(MAX_PARTS, len(points) // ROWS_PER_PART)) + 1):
        starts = (first_labels(points, n_parts, random) for _ in range(N_STARTS))
        tries = (
            fit_mixture(points, labels)
            if speakers is None
            else fit_aligned_mixture(points, labels, speakers, up)
            for labels in starts
        )
        fits[n_parts] = max(tries, key=lambda fit: fit.log_likelihood)
        if n_parts - max(fits, key=merit) >= PATIENCE:
            break
    return fits[max(fits.keys() - {1}, key=merit)]
