"""A regression at each point, and each speaker's and each item's part in the error of its results.

The fit gives each speaker and each item a level of their own, as a mixed model does. A result is
then a weighted sum of the tokens. Its variance is not read off that model. It is summed from
*scores*, which are one speaker's or one item's weighted residuals, so it holds however the effects
differ among them. In balanced data this gives the paired t test, Welch's test, and the quasi F.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from ..._utils.arrays import pair_numbers
from ..._utils.types import Floats, Ints

# The variance of the levels, as a multiple of that of the noise, is found in so many rounds,
# within these bounds, from about so many points.
N_ROUNDS, LEAST_RATIO, GREATEST_RATIO, N_SAMPLED = 3, 1e-3, 1e3, 5
# Two items give one degree of freedom, which shows nothing. Three uneven ones give nearly two.
LEAST_ITEM_DF = 1.5
TINY, SMALLEST = 1e-9, 1e-300


class Result(NamedTuple):
    """``scores`` and ``dfs`` are of the speakers, then of the items, as far as there are enough."""

    value: Floats
    scores: list[Floats]
    dfs: list[Floats]
    noise: Floats | float = 0.0  # the variance that is in the scores of both


class Cells(NamedTuple):
    """For one result, sums over the rows of each speaker's each item."""

    errors: Floats  # of weighted residuals
    net: Floats  # of weights
    sizes: Floats  # of weights without their signs
    squares: Floats  # the variance of the errors, if there were only noise
    pulls: Floats  # on the fit


class Regression:
    """Of each column of ``Y`` on ``X``.

    ``units`` has each row's speaker and its item, and ``counts`` says how many there are of each.
    An item of -1 is none. Without ``has_levels``, a result is a plain weighted mean.
    """

    def __init__(
        self, Y: Floats, X: Floats, weights: Floats, units: Ints, counts: Ints, has_levels: bool
    ) -> None:
        self.Y, self.roots, self.kinds = Y, weights**0.5, np.repeat([0, 1], counts)
        self.scale = np.sqrt(weights @ X**2).clip(TINY)
        sizes, axes = np.linalg.eigh((X.T * weights) @ X / np.outer(self.scale, self.scale))
        self.axes, self.sizes = axes[:, sizes > TINY], sizes[sizes > TINY] ** 0.5
        self.X = X = X @ (self.axes / self.sizes / self.scale[:, None])  # orthonormal
        self.cells = pair_numbers(units[0], units[1] + 1)
        owners = np.empty((2, self.cells.max() + 1), int)
        owners[:, self.cells] = units
        self.by_unit = [summing(*each) for each in zip(owners, counts, strict=True)]
        self.members = sparse.vstack(self.by_unit, format="csc")
        self.lone = [self._lone_axes(each) for each in units]
        self.shrinkage: Floats = np.zeros(sum(counts))
        self.levels: Floats = np.zeros((sum(counts), Y.shape[1]))
        taken: Floats = np.zeros((sum(counts), X.shape[1]))  # by the levels, from each column
        if has_levels and np.bincount(units[0]).max() > 1:
            self.shrinkage, self.levels, taken = self._fit_levels(weights)
        free = X - (self.members.T @ taken)[self.cells]
        self.basis, triangle = np.linalg.qr(free * self.roots[:, None])
        self.to_basis = np.linalg.solve((free.T * weights) @ X, triangle.T).T
        self.coefficients = self.to_basis.T @ ((self.basis.T * self.roots) @ Y)
        self.levels -= taken @ self.coefficients
        self.basis_sums = self.members @ (self._cell_sums(self.roots) @ self.basis)
        self.residuals = Y - X @ self.coefficients

    def result(self, contrast: Floats) -> Result:
        """For a weighted sum of the coefficients. It is NaN if the data leave that sum open."""
        scaled = contrast / self.scale
        inside = scaled @ self.axes
        if not np.isclose(inside @ inside, scaled @ scaled, rtol=TINY, atol=0):
            return Result(np.full(self.Y.shape[1], np.nan), [], [])
        inside /= self.sizes
        value, size = inside @ self.coefficients, np.linalg.norm(inside)
        has_speakers, has_items = (np.linalg.norm(x @ inside) < 1e-6 * size for x in self.lone)
        if not has_speakers:
            return Result(value, [], [])
        parts = self.basis @ (self.to_basis @ inside)  # each row's weight, over its root
        weights = parts * self.roots
        net, sizes, squares = (self._cell_sums() @ np.c_[weights, abs(weights), parts**2]).T
        errors, pulls = (
            self._cell_sums(weights) @ self.residuals,
            self._cell_sums(parts) @ self.basis,
        )
        cells = Cells(errors, net, sizes, squares, pulls)
        speakers, speaker_df, _ = self._scores(cells, 0)
        if has_items and (self.by_unit[1] @ squares).sum() > TINY * squares.sum():
            items, item_df, most = self._scores(cells, 1)
            if most > LEAST_ITEM_DF:
                return Result(value, [speakers, items], [speaker_df, item_df], self._noise(cells))
        return Result(value, [speakers], [speaker_df])

    def _cell_sums(self, weights: Floats | None = None) -> sparse.csc_array:
        return summing(self.cells, self.members.shape[1], weights)

    def _lone_axes(self, units: Ints) -> Floats:
        """The directions of the coefficients that rest on one speaker alone, or on one item."""
        X, found = self.X * self.roots[:, None], [self.X[:0]]
        leverages = np.bincount(units + 1, np.einsum("ij,ij->i", X, X))[1:]
        for unit in np.flatnonzero(leverages > 1 - TINY):
            shares, axes = np.linalg.eigh(X[units == unit].T @ X[units == unit])
            found.append(axes.T[shares > 1 - TINY])
        return np.vstack(found)

    def _fit_levels(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """By Henderson's equations, with Schall's (1991) estimate of the variances."""
        weighing, of_cells = self._cell_sums(weights), np.bincount(self.cells, weights)
        totals, overlaps = self.members @ of_cells, (self.by_unit[0] * of_cells) @ self.by_unit[1].T
        X_sums, Y_sums = (self.members @ (weighing @ each) for each in (self.X, self.Y))
        sampled = slice(None, None, 1 + self.Y.shape[1] // N_SAMPLED)
        y, y_sums = self.Y[:, sampled].copy(), Y_sums[:, sampled]
        products, squares = (self.X.T * weights) @ y, weights @ y**2
        ratios = np.full(2, GREATEST_RATIO)
        for _ in range(N_ROUNDS):
            penalties = 1 / ratios[self.kinds]
            solve = _solver(totals + penalties, overlaps)
            taken = solve(X_sums)
            kept = np.eye(len(products)) - X_sums.T @ taken
            slopes = np.linalg.solve(kept, products - taken.T @ y_sums)
            levels = solve(y_sums) - taken @ slopes
            explained = (slopes * products).sum(axis=0) + (levels * y_sums).sum(axis=0)
            dfs = np.bincount(self.kinds, totals / (totals + penalties), 2)
            noise = (squares - explained - penalties @ levels**2) / max(len(y) - dfs.sum(), 1)
            found = summing(self.kinds, 2) @ levels**2 / noise.clip(1e-14 * squares + SMALLEST)
            ratios = (np.median(found, axis=1) / dfs.clip(TINY)).clip(LEAST_RATIO, GREATEST_RATIO)
        return 1 / (totals + penalties), solve(Y_sums), taken

    def _scores(self, cells: Cells, kind: int) -> tuple[Floats, Floats, float]:
        """Of the speakers or the items; their degrees of freedom, and the most that those can be.

        The levels of the other kind are taken out. Else a speaker who lacks a high sentence would
        seem to differ.
        """
        own, others = self.by_unit[kind], self.kinds != kind
        scores, net, sizes, squares, pulls = (own @ each for each in cells)
        sides, squares = net / sizes.clip(SMALLEST), squares.clip(SMALLEST)
        across = (own * cells.net) @ self.by_unit[1 - kind].T
        scores -= across @ self.levels[others]
        # A residual is too small by its own share in the fit, and in the levels that were removed.
        kept = (1 - np.einsum("ij,ij->i", pulls, pulls) / squares).clip(TINY)
        shrinkage, sums = self.shrinkage[others], self.basis_sums[others]
        beside = pulls @ (sums.T * shrinkage @ sums) - 2 * across @ (sums * shrinkage[:, None])
        in_levels = (across.power(2) @ shrinkage + np.einsum("ij,ij->i", beside, pulls)) / squares
        scores /= (kept**0.5 * (1 - in_levels * (1 - abs(sides))).clip(0.1))[:, None]
        pulls *= (sizes / np.sqrt(squares * kept))[:, None]
        most = _design_df(sizes**2, pulls)
        # As in Welch's test, units on the two sides of a difference may vary by different amounts.
        groups = sides.round() == np.unique(sides[sizes > TINY * sizes.max()].round())[:, None]
        dfs = np.array([[_design_df(sizes[each] ** 2, pulls[each])] for each in groups])
        parts = (groups @ scores**2).clip(SMALLEST)
        shares = parts / parts.sum(axis=0)
        pooled = shares.mean(axis=1, keepdims=True)
        df = 1 / np.maximum((shares**2 / dfs).sum(axis=0), (pooled**2 / dfs).sum())
        return scores, df.clip(max=most), most

    def _noise(self, cells: Cells) -> Floats:
        """The variance of what is left in the cells, beyond their speakers' and items' parts."""
        totals = (self.members @ cells.squares).clip(SMALLEST)
        rest = cells.errors - (self.members * cells.net).T @ self.levels
        rest -= (self.members * cells.squares).T @ (self.members @ rest / totals[:, None])
        shares = (own.T @ (1 / totals[self.kinds == k]) for k, own in enumerate(self.by_unit))
        of_speaker, of_item = (share * cells.squares for share in shares)
        kept = (1 - of_speaker) * (1 - of_item)
        return np.einsum("i,ij,ij->j", (of_item > 0) * (kept > 0.01) / kept.clip(0.01), rest, rest)


def summing(groups: Ints, n_groups: int, weights: Floats | None = None) -> sparse.csc_array:
    """The matrix that sums the rows of each group. A row of group -1 is in none."""
    is_in, weights = groups >= 0, np.ones(len(groups)) if weights is None else weights
    columns = weights[is_in], groups[is_in], np.r_[0, is_in.cumsum()]
    return sparse.csc_array(columns, (n_groups, len(groups)))


def _solver(diagonal: Floats, overlaps: sparse.sparray) -> Callable[[Floats], Floats]:
    """For the levels' equations. Those of the more numerous kind are eliminated first."""
    few, many = np.split(np.arange(len(diagonal)), overlaps.shape[:1])
    if len(few) > len(many):
        few, many, overlaps = many, few, overlaps.T
    shares = overlaps * (1 / diagonal[many])
    factors = cho_factor(np.diag(diagonal[few]) - (shares @ overlaps.T).toarray())

    def solve(sums: Floats) -> Floats:
        levels = sums / diagonal[:, None]
        if len(few):
            levels[few] = cho_solve(factors, sums[few] - shares @ sums[many])
            levels[many] -= shares.T @ levels[few]
        return levels

    return solve


def _design_df(variances: Floats, pulls: Floats) -> float:
    """Bell and McCaffrey's (2002): one fewer than the units, where light ones count little."""
    own = np.einsum("ij,ij->i", pulls, pulls)
    squares = variances @ variances + np.square(pulls.T @ pulls).sum() - own @ own
    return max(1.0, float(variances.sum() ** 2 / max(squares, SMALLEST)))
