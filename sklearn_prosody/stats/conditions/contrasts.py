"""A mean or a difference over speakers, and how much it would vary with other speakers and items.

Each speaker and each item has a *score*: their part in the estimate's error. The squares of the
scores sum to its variance. In balanced data that gives the paired t test, Welch's test and, with
items, Clark's (1973) min F'.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import chdtri

from ..._utils.arrays import group_rows, pair_numbers
from ..._utils.types import Floats, Ints, Mask
from .simultaneous import UNRELATED

WITHIN, BETWEEN, MIXED = "within", "between", "mixed"
# The upper confidence limits at which variances are taken: along a curve, and at a lone point.
POOLED_CONFIDENCE, LONE_CONFIDENCE = 0.9, 0.99
# An item's own level is taken out of its speakers' scores if so many said it, and the reverse.
MIN_TO_ADJUST = 3
# With fewer degrees of freedom, the errors tell too little of how smooth a curve is.
SMOOTHNESS_DF = 3


@dataclass(frozen=True)
class Spread:
    """One independent source of error."""

    variance: Floats
    with_next: Floats  # the covariance of each point with the next
    third_moment: Floats
    df: float

    def times(self, weight: float) -> "Spread":
        second, third = weight**2, weight**3
        return Spread(
            self.variance * second, self.with_next * second, self.third_moment * third, self.df
        )


@dataclass(frozen=True)
class Scores:
    """Of the speakers, or of the items, behind one mean."""

    units: Ints  # sorted
    weights: Floats
    values: Floats

    @property
    def df(self) -> float:
        """One fewer than the units, of which those with small weights count for little."""
        return max(1.0, float(np.sum(self.weights**2) ** 2 / np.sum(self.weights**4)) - 1)

    @cached_property
    def spread(self) -> Spread:
        values = self.values
        with_next = np.einsum("ij,ij->j", values[:, 1:], values[:, :-1])
        third_moment = np.einsum("ij,ij,ij->j", values, values, values)
        return Spread(np.einsum("ij,ij->j", values, values), with_next, third_moment, self.df)


@dataclass(frozen=True)
class Mean:
    """One condition's mean over some of its speakers. It has no scores if they are too few."""

    value: Floats
    speakers: Scores | None
    items: Scores | None
    n_speakers: int
    sum_of_squares: Floats  # of the speakers' own means about it


@dataclass(frozen=True)
class Estimate:
    value: Floats
    spreads: list[Spread]  # none, if the error cannot be measured
    deviation: Floats  # between speakers, which is the unit of the effect size
    design: str
    n_speakers: tuple[int, int]

    @cached_property
    def variance(self) -> Floats:
        variances = [each.variance for each in self.spreads]
        return np.sum(variances, axis=0) if variances else np.full_like(self.value, np.nan)

    def df(self, is_curve: bool) -> Floats:
        """Satterthwaite's degrees of freedom, guarded against variances that are small by chance.

        A variance from few units is often far too small at some point, and there t and the degrees
        of freedom are both too large: 3 speakers against 17 would differ in a quarter of all
        studies. So they may not exceed those of the whole curve's variances, at an upper limit.
        """
        if not self.spreads:
            return self.variance
        dfs = np.array([[each.df] for each in self.spreads])
        parts = np.array([each.variance for each in self.spreads])
        if is_curve:
            n_independent = 1 + self.angles.clip(max=np.pi / 2).sum() / (np.pi / 2)
            # As shares too, or a stretch that varies much would speak for all the others.
            pooled = np.c_[parts.mean(axis=1), _shares(parts).mean(axis=1)]
            upper = _upper_limit(pooled, dfs * n_independent, POOLED_CONFIDENCE)
            limit = _satterthwaite(upper, dfs).min()
        else:
            limit = _satterthwaite(_upper_limit(parts, dfs, LONE_CONFIDENCE), dfs)
        return np.minimum(_satterthwaite(parts, dfs), limit)

    @property
    def skewness(self) -> Floats:
        third = np.sum([each.third_moment for each in self.spreads], axis=0)
        cube = self.variance**1.5
        return np.divide(third, cube, np.zeros_like(cube), where=cube > 0)

    @cached_property
    def angles(self) -> Floats:
        scales = np.sqrt(self.variance[1:] * self.variance[:-1])
        known = scales > 0
        angles = np.full(len(scales), UNRELATED)
        if known.any():
            covariances = np.sum([each.with_next[known] for each in self.spreads], axis=0)
            angles[known] = np.arccos((covariances / scales[known]).clip(-1, 1))
        return angles

    @property
    def safe_angles(self) -> Floats:
        """The angles, widened where they rest on only two or three units.

        Two speakers' errors are mirror images, so every curve would look perfectly smooth, and a
        third of such studies would find a difference. Three still often make it look too smooth.
        """
        if len(self.spreads) != 1:  # with several, the guard in df() is enough
            return self.angles
        if (df := round(self.spreads[0].df, 6)) == 1:
            return np.full_like(self.angles, UNRELATED)
        return self.angles * max(1, (SMOOTHNESS_DF - 1) / (df - 1))


class SpeakerMeans:
    """Each speaker's mean in each condition, in which each of their items counts once.

    The labels are numbers from 0, for the ``rows`` of ``X`` that are used. ``X`` is never copied.
    """

    def __init__(
        self, X: Floats, rows: Ints, conditions: Ints, speakers: Ints, items: Ints | None
    ) -> None:
        self._X, self._rows, self._items = X, rows, items
        self._cells = cells = pair_numbers(conditions, speakers)
        if items is None:
            self._weights = 1 / np.bincount(cells)[cells]
        else:
            repeats = pair_numbers(cells, items)
            self._weights = 1 / np.bincount(repeats)[repeats]
            self._weights /= np.bincount(cells, self._weights)[cells]
            # What only one speaker says is already a part of that speaker's score.
            self._is_shared = np.bincount(items[_firsts(pair_numbers(items, speakers))]) > 1
        self.values = self._sums(cells, self._weights, rows)
        firsts = _firsts(cells)
        self.conditions, self.speakers = conditions[firsts], speakers[firsts]
        self._tokens = dict(enumerate(group_rows(conditions)))
        self._cells_of = {
            condition: own[self.speakers[own].argsort()]
            for condition, own in enumerate(group_rows(self.conditions))
        }
        self._means: dict[bytes, Mean] = {}

    def mean(self, condition: int) -> Estimate:
        if not len(cells := self._cells_in(condition)):
            return self._nothing()
        mean = self._mean(cells)
        scores = [each for each in (mean.speakers, mean.items) if each]
        spreads = [each.spread for each in scores] if mean.speakers else []
        return Estimate(mean.value, spreads, _pooled_deviation([mean]), "", (len(cells), 0))

    def difference(self, a: int, b: int) -> Estimate:
        """``a - b``: within the speakers who have both, and between those who have one."""
        in_a, in_b = self._cells_in(a), self._cells_in(b)
        if not len(in_a) or not len(in_b):
            return self._nothing()
        has_b = np.isin(self.speakers[in_a], self.speakers[in_b])
        has_a = np.isin(self.speakers[in_b], self.speakers[in_a])
        if has_b.sum() < 2:
            design = BETWEEN if not has_b.any() else WITHIN if has_a.all() & has_b.all() else MIXED
            return _combined([(self._mean(in_a), self._mean(in_b))], design)
        paired = self._mean(in_a[has_b]), self._mean(in_b[has_a])
        if min((~has_b).sum(), (~has_a).sum()) < 2:
            differences = self.values[in_a[has_b]] - self.values[in_b[has_a]]
            return _combined([paired], WITHIN, differences.std(axis=0, ddof=1))
        return _combined([paired, (self._mean(in_a[~has_b]), self._mean(in_b[~has_a]))], MIXED)

    def _cells_in(self, condition: int) -> Ints:
        return self._cells_of.get(condition, np.empty(0, int))

    def _nothing(self) -> Estimate:
        blank = np.full(self._X.shape[1], np.nan)
        return Estimate(blank, [], blank, "", (0, 0))

    def _sums(self, groups: Ints, weights: Floats, rows: Ints) -> Floats:
        shape = groups.max(initial=-1) + 1, len(self._X)
        return sparse.coo_array((weights, (groups, rows)), shape).tocsr() @ self._X

    def _mean(self, cells: Ints) -> Mean:
        if (key := cells.tobytes()) not in self._means:  # most pairs use all of a condition
            self._means[key] = self._new_mean(cells)
        return self._means[key]

    def _new_mean(self, cells: Ints) -> Mean:
        n, residuals = len(cells), self.values[cells]
        value = residuals.mean(axis=0)
        residuals -= value
        squares = np.einsum("ij,ij->j", residuals, residuals)
        if n < 2:
            return Mean(value, None, None, n, squares)
        if self._items is not None:
            return Mean(value, *self._crossed_scores(cells, value, residuals), n, squares)
        residuals /= np.sqrt(n * (n - 1))
        return Mean(
            value, Scores(self.speakers[cells], np.ones(n) / n, residuals), None, n, squares
        )

    def _crossed_scores(
        self, cells: Ints, value: Floats, by_speaker: Floats
    ) -> tuple[Scores | None, Scores | None]:
        assert self._items is not None
        places = np.full(len(self.values), -1)
        places[cells] = np.arange(len(cells))
        tokens = self._tokens[self.conditions[cells[0]]]
        tokens = tokens[places[self._cells[tokens]] >= 0]
        if (self._items[tokens] == self._items[tokens[0]]).all():
            return None, None
        own = np.full(len(cells), 1 / len(cells))
        tokens = tokens[self._is_shared[self._items[tokens]]]
        items, columns = np.unique(self._items[tokens], return_inverse=True)
        weights = self._weights[tokens] / len(cells)
        table = sparse.csr_array(
            (weights, (places[self._cells[tokens]], columns)), (len(cells), len(items))
        )
        shares = table.sum(axis=0)
        by_item = self._sums(columns, weights / shares[columns], self._rows[tokens]) - value
        speakers = _adjusted_scores(table, own, by_speaker, shares, by_item)
        return Scores(self.speakers[cells], own, speakers), (
            Scores(items, shares, _adjusted_scores(table.T, shares, by_item, own, by_speaker))
            if len(items)
            else None
        )


def _shares(parts: Floats) -> Floats:
    totals = parts.sum(axis=0)
    return np.divide(parts, totals, np.ones_like(parts) / len(parts), where=totals > 0)


def _satterthwaite(parts: Floats, dfs: Floats) -> Floats:
    return 1 / (_shares(parts) ** 2 / dfs).sum(axis=0)


def _upper_limit(variance: Floats, df: Floats | float, confidence: float) -> Floats:
    return variance * df / chdtri(df, confidence)


def _firsts(numbers: Ints) -> Ints:
    """Where each number from 0 comes first, for numbers in order of first appearance."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))


def _adjusted_scores(
    table: sparse.sparray, weights: Floats, residuals: Floats, across: Floats, others: Floats
) -> Floats:
    """The scores of the rows of a table of weights, free of which columns each row happens to have.

    Else a speaker who lacks a high sentence would seem to differ, and cost the test its power.
    ``weights`` and ``residuals`` are those of the rows; ``across`` and ``others``, of the columns.
    """
    squares = table.power(2)
    is_known: Mask = table.sum(axis=0) ** 2 >= (MIN_TO_ADJUST - 1e-9) * squares.sum(axis=0)
    scores = residuals * weights[:, None] - table[:, is_known] @ others[is_known]
    # A residual is too small by the share that its row has in what was subtracted from it.
    leverage = squares @ (is_known / across) / weights + weights - table @ is_known.astype(float)
    kept = 1 - 2 * leverage + np.maximum(leverage**2, weights @ weights)
    return scores / np.sqrt(kept)[:, None]


def _combined(
    parts: list[tuple[Mean, Mean]], design: str, deviation: Floats | None = None
) -> Estimate:
    """Weigh the differences in separate sets of speakers by how surely each is known."""
    means = [mean for part in parts for mean in part]
    counts = sum(a.n_speakers for a, _ in parts), sum(b.n_speakers for _, b in parts)
    deviation = _pooled_deviation(means) if deviation is None else deviation
    if not all(mean.speakers for mean in means):
        return Estimate(parts[0][0].value - parts[0][1].value, [], deviation, design, counts)
    own = [_spreads([(1.0, a.speakers)], [(1.0, b.speakers)]) for a, b in parts]
    weights, widening = _weights(own) if len(parts) > 1 else ([1.0], 1.0)
    weighted = list(zip(weights, parts, strict=True))
    spreads = [s.times(w * widening) for w, each in zip(weights, own, strict=True) for s in each]
    spreads += _spreads(*([(w, part[side].items) for w, part in weighted] for side in (0, 1)))
    value = np.sum([w * (a.value - b.value) for w, (a, b) in weighted], axis=0)
    return Estimate(value, spreads, deviation, design, counts)


def _weights(parts: list[list[Spread]]) -> tuple[list[float], float]:
    """One weight for each whole curve, and Meier's (1953) allowance for having estimated them."""
    variances = [
        np.sum([_upper_limit(s.variance, s.df, POOLED_CONFIDENCE) for s in part], axis=0)
        for part in parts
    ]
    first, second = _shares(np.array(variances)).mean(axis=1)
    doubt = sum(1 / min(s.df for s in part) for part in parts)
    return [second, first], np.sqrt(1 + 4 * first * second * doubt)


def _spreads(
    plus: list[tuple[float, Scores | None]], minus: list[tuple[float, Scores | None]]
) -> list[Spread]:
    """The sources of error in a weighted difference. A unit on both sides has one score."""
    terms = [(w, s) for w, s in plus if s] + [(-w, s) for w, s in minus if s]
    if not terms:
        return []
    units = np.concatenate([scores.units for _, scores in terms])
    is_present = np.bincount(units) > 0
    if is_present.sum() == len(units):
        return [scores.spread.times(weight) for weight, scores in terms]
    places = is_present.cumsum() - 1
    values = np.zeros((places[-1] + 1, terms[0][1].values.shape[1]))
    for weight, scores in terms:
        own = slice(None) if len(scores.units) == len(values) else places[scores.units]
        values[own] += weight * scores.values
    total = Scores(np.flatnonzero(is_present), np.ones(len(values)), values).spread
    return [replace(total, df=min(scores.df for _, scores in terms))]


def _pooled_deviation(means: list[Mean]) -> Floats:
    df = sum(mean.n_speakers - 1 for mean in means)
    return np.sqrt(np.sum([mean.sum_of_squares for mean in means], axis=0) / (df or np.nan))
