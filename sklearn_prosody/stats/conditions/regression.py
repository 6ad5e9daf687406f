"""A regression at each point, and each speaker's and each item's part in the error of its results.

The fit gives each speaker and each item a level of their own, as a mixed model does. A result is
then a weighted sum of the tokens. Its variance is not read off that model. It is summed from
*scores*, which are one speaker's or one item's weighted residuals, so it holds however the effects
differ among them. In balanced data this gives the paired t test, Welch's test, and the quasi F.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ..._utils.arrays import pair_numbers
from ..._utils.types import Floats, Ints

# The variance of the levels, as a multiple of that of the noise, is found in so many rounds,
# within these bounds, from about so many points.
N_ROUNDS, LEAST_RATIO, GREATEST_RATIO, N_SAMPLED = 3, 1e-3, 1e3, 5
# Two items give one degree of freedom, which shows nothing. Three uneven ones give nearly two.
LEAST_ITEM_DF = 1.5
TINY = 1e-9


class Result(NamedTuple):
    """``scores`` and ``dfs`` are of the speakers, then of the items, as far as there are enough."""

    value: Floats
    scores: list[Floats]
    dfs: list[Floats]
    noise: Floats | float = 0.0  # the variance that is in the scores of both


class Regression:
    """Of each column of ``Y`` on ``X``.

    ``units`` has each row's speaker and its item, and ``counts`` says how many there are of each.
    An item of -1 is none. Without ``has_levels``, a result is a plain weighted mean.
    """

    def __init__(
        self, Y: Floats, X: Floats, weights: Floats, units: Ints, counts: Ints, has_levels: bool
    ) -> None:
        self.Y, self.roots = Y, weights**0.5
        self.scale = np.sqrt(weights @ X**2).clip(TINY)
        sizes, axes = np.linalg.eigh((X.T * weights) @ X / np.outer(self.scale, self.scale))
        self.axes, self.sizes = axes[:, sizes > TINY], sizes[sizes > TINY] ** 0.5
        self.X = X = X @ (self.axes / self.sizes / self.scale[:, None])  # orthonormal
        self.cells = pair_numbers(units[0], units[1] + 1)  # a cell is one speaker's one item
        owners = np.empty((2, self.cells.max() + 1), int)
        owners[:, self.cells] = units
        self.by_cell = summing(self.cells, owners.shape[1])
        self.by_unit = [summing(*each) for each in zip(owners, counts, strict=True)]
        self.lone = [self._lone_axes(*each) for each in zip(units, self.by_unit, strict=True)]
        self.members = sparse.vstack(self.by_unit, format="csr")
        self.kinds = np.repeat([0, 1], counts)
        self.shrinkage, self.levels = np.zeros(sum(counts)), np.zeros((sum(counts), Y.shape[1]))
        taken = np.zeros((sum(counts), X.shape[1]))  # what the levels take over from each column
        if has_levels and len(X) > counts[0]:
            self.shrinkage, self.levels, taken = self._fit_levels(weights)
        free = X - (self.members.T @ taken)[self.cells]
        self.basis, triangle = np.linalg.qr(free * self.roots[:, None])
        self.to_basis = np.linalg.solve((free.T * weights) @ X, triangle.T).T
        self.coefficients = self.to_basis.T @ ((self.basis.T * self.roots) @ Y)
        self.levels -= taken @ self.coefficients
        self.basis_sums = self.members @ (self._cell_sums(self.roots) @ self.basis)

    def result(self, contrast: Floats) -> Result:
        """For a weighted sum of the coefficients. It is NaN if the data leave that sum open."""
        scaled = contrast / self.scale
        inside = scaled @ self.axes
        if not np.isclose(inside @ inside, scaled @ scaled, rtol=TINY, atol=0):
            return Result(np.full(self.Y.shape[1], np.nan), [], [])
        inside /= self.sizes
        value = inside @ self.coefficients
        has_others = [
            np.linalg.norm(lone @ inside) < 1e-6 * np.linalg.norm(inside) for lone in self.lone
        ]
        if not has_others[0]:
            return Result(value, [], [])
        parts = self.basis @ (self.to_basis @ inside)  # each row's weight, over its root
        weighing = self._cell_sums(parts * self.roots)
        errors = weighing @ self.Y
        errors -= (weighing @ self.X) @ self.coefficients
        cells = Cells(
            errors,
            weighing.sum(axis=1),
            abs(weighing).sum(axis=1),
            self.by_cell @ parts**2,
            self._cell_sums(parts) @ self.basis,
        )
        speakers, speaker_df, _ = self._scores(cells, 0)
        if has_others[1] and (self.by_unit[1] @ cells.squares).sum() > TINY * cells.squares.sum():
            items, item_df, most = self._scores(cells, 1)
            if most > LEAST_ITEM_DF:
                return Result(value, [speakers, items], [speaker_df, item_df], self._noise(cells))
        return Result(value, [speakers], [speaker_df])

    def _cell_sums(self, weights: Floats) -> sparse.csr_array:
        plain = self.by_cell
        return sparse.csr_array((weights[plain.indices], plain.indices, plain.indptr), plain.shape)

    def _lone_axes(self, units: Ints, by_unit: sparse.csr_array) -> Floats:
        """The directions of the coefficients that rest on one speaker alone, or on one item."""
        X, found = self.X * self.roots[:, None], [self.X[:0]]
        leverages = by_unit @ (self.by_cell @ np.einsum("ij,ij->i", X, X))
        for unit in np.flatnonzero(leverages > 1 - TINY):
            shares, axes = np.linalg.eigh(X[units == unit].T @ X[units == unit])
            found.append(axes.T[shares > 1 - TINY])
        return np.vstack(found)

    def _fit_levels(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """By Henderson's equations, with Schall's (1991) estimate of the variances."""
        members, weighing = self.members, self._cell_sums(weights)
        overlaps = sparse.csc_array((members * weighing.sum(axis=1)) @ members.T)
        X_sums, Y_sums = members @ (weighing @ self.X), members @ (weighing @ self.Y)
        sampled = slice(None, None, 1 + self.Y.shape[1] // N_SAMPLED)
        y, y_sums = self.Y[:, sampled].copy(), Y_sums[:, sampled]
        products, squares = (self.X.T * weights) @ y, weights @ y**2
        ratios = np.full(2, GREATEST_RATIO)
        for _ in range(N_ROUNDS):
            penalties = 1 / ratios[self.kinds]
            system = sparse.csc_array(overlaps + sparse.diags_array(penalties))
            solve, shrinkage = splu(system, "MMD_AT_PLUS_A").solve, 1 / system.diagonal()
            taken = solve(X_sums)
            kept = np.eye(len(products)) - X_sums.T @ taken
            slopes = np.linalg.solve(kept, products - taken.T @ y_sums)
            levels = solve(y_sums) - taken @ slopes
            explained = (slopes * products).sum(axis=0) + (levels * y_sums).sum(axis=0)
            dfs = np.bincount(self.kinds, overlaps.diagonal() * shrinkage, 2)
            noise = (squares - explained - penalties @ levels**2) / max(len(y) - dfs.sum(), 1)
            found = summing(self.kinds, 2) @ levels**2 / noise.clip(1e-14 * squares + 1e-300)
            ratios = (np.median(found, axis=1) / dfs.clip(TINY)).clip(LEAST_RATIO, GREATEST_RATIO)
        return shrinkage, solve(Y_sums), taken

    def _scores(self, cells: "Cells", kind: int) -> tuple[Floats, Floats, float]:
        """Of the speakers or the items; their degrees of freedom, and the most that those can be.

        The levels of the other kind are taken out. Else a speaker who lacks a high sentence would
        seem to differ.
        """
        own, others = self.by_unit[kind], self.kinds != kind
        across = (own * cells.net) @ self.by_unit[1 - kind].T
        scores = own @ cells.errors - across @ self.levels[others]
        squares, pulls = (own @ cells.squares).clip(1e-300), own @ cells.pulls
        # A residual is too small by its own share in the fit, and in the levels that were removed.
        kept = (1 - np.einsum("ij,ij->i", pulls, pulls) / squares).clip(TINY)
        shrinkage, sums = self.shrinkage[others], self.basis_sums[others]
        beside = pulls @ (sums.T * shrinkage @ sums) - 2 * across @ (sums * shrinkage[:, None])
        in_levels = (across**2 @ shrinkage + np.einsum("ij,ij->i", beside, pulls)) / squares
        sizes = own @ cells.sizes
        sides = own @ cells.net / sizes.clip(1e-300)
        scores /= (kept**0.5 * (1 - in_levels * (1 - abs(sides))).clip(0.1))[:, None]
        pulls *= (sizes / np.sqrt(squares * kept))[:, None]
        most = _design_df(sizes**2, pulls)
        # As in Welch's test, units on the two sides of a difference may vary by different amounts.
        sides = sides.round()
        groups = [sides == side for side in np.unique(sides[sizes > TINY * sizes.max()])]
        dfs = np.array([[_design_df(sizes[each] ** 2, pulls[each])] for each in groups])
        shares = as_shares(np.array(groups) @ scores**2)
        df = np.minimum(
            *(
                1 / (each**2 / dfs).sum(axis=0)
                for each in (shares, shares.mean(axis=1, keepdims=True))
            )
        )
        return scores, df.clip(max=most), most

    def _noise(self, cells: "Cells") -> Floats:
        """The variance of what is left in the cells, beyond their speakers' and items' parts."""
        rest = cells.errors - cells.net[:, None] * (self.members.T @ self.levels)
        spreading = (
            sparse.vstack(
                [own / (own @ cells.squares).clip(1e-300)[:, None] for own in self.by_unit],
                format="csr",
            )
            * cells.squares
        )
        kept = np.prod([1 - spreading[self.kinds == kind].sum(axis=0) for kind in (0, 1)], axis=0)
        rest -= spreading.T @ (self.members @ rest)
        return (self.by_unit[1].sum(axis=0) * (kept > 0.01) / kept.clip(0.01)) @ rest**2


class Cells(NamedTuple):
    """For one result, sums over the tokens of each speaker's each item."""

    errors: Floats  # weighted residuals
    net: Floats  # weights
    sizes: Floats  # weights without their signs
    squares: Floats  # their variance, if there were only noise
    pulls: Floats  # on the fit


def _design_df(variances: Floats, pulls: Floats) -> float:
    """Bell and McCaffrey's (2002): one fewer than the units, where light ones count little."""
    own = np.einsum("ij,ij->i", pulls, pulls)
    squares = variances @ variances + np.square(pulls.T @ pulls).sum() - own @ own
    return max(1.0, float(variances.sum() ** 2 / max(squares, 1e-300)))


def as_shares(parts: Floats) -> Floats:
    totals = parts.sum(axis=0)
    return np.divide(parts, totals, np.ones_like(parts) / len(parts), where=totals > 0)


def summing(groups: Ints, n_groups: int) -> sparse.csr_array:
    """The matrix that sums the rows of each group. A row of group -1 is in none."""
    rows = np.flatnonzero(groups >= 0)
    return sparse.csr_array((np.ones(len(rows)), (groups[rows], rows)), (n_groups, len(groups)))
