"""The regression's simplest cases: the mean of each condition, and the differences of pairs."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.arrays import group_rows, pair_numbers
from ..._utils.notices import listing
from ..._utils.types import Floats, Ints
from .curves import Curves
from .design import Design, as_factor
from .terms import Term, Variable, design_matrix

WITHIN, BETWEEN, MIXED = "within", "between", "mixed"
CONDITION, MAX_PAIRS = "condition", 5000


class ConditionDesign(Design):
    def __init__(
        self,
        contours: Any,
        condition: Any,
        speaker: Any,
        item: Any = None,
        others: Iterable[Variable] = (),
    ) -> None:
        self.given = as_factor(CONDITION, condition, len(contours))
        super().__init__(contours, [self.given, *others], speaker, item)

    @property
    def conditions(self) -> Ints:
        return self.variables[self.given].values

    @property
    def levels(self) -> pd.Index:
        return self.variables[self.given].levels

    def pairs(self, reference: Any = None) -> list[tuple[Any, Any]]:
        levels = self.levels.tolist()
        if (n := len(levels)) < 2:
            raise ValueError(
                "A comparison needs two conditions that have contours, and there "
                + (f"is only {listing(levels)}." if n else "are none.")
            )
        if (n - 1 if reference is not None else n * (n - 1) // 2) > MAX_PAIRS:
            raise ValueError(
                f"There are {n:,} conditions ({listing(levels, 3)}), which is too many to "
                "compare. Group them, or select some."
            )
        if reference is None:
            return list(combinations(levels, 2))
        if (b := self.variables[self.given].place_of(reference)) is None:
            raise ValueError(
                f"The reference {reference!r} is not among the conditions that have contours: "
                f"{listing(levels)}."
            )
        return [(level, levels[b]) for a, level in enumerate(levels) if a != b]

    def means(self, confidence: float = 0.95, simultaneous: bool = False) -> pd.DataFrame:
        """The result of ``mean_contours``: each condition's regression on a constant alone."""
        if not len(self.rows):
            return pd.DataFrame(
                columns=[CONDITION, "point", "mean", "low", "high", "n", "unit", "note"]
            )
        parts = [self.within(rows) for rows in group_rows(self.conditions)]
        curves = [each.curves(np.ones((len(each.rows), 1)), [], np.ones((1, 1))) for each in parts]
        return self._means(Curves.joined(curves), confidence, simultaneous)

    def fitted_means(self, terms: list[Term], at: dict[Variable, np.ndarray]) -> pd.DataFrame:
        """What a regression gives each condition.

        ``at`` has each token's values of some variables. The others are averaged over.
        """
        X, grid, terms = self._model(terms, at)
        return self._means(self.curves(X, terms, grid), 0.95, simultaneous=False)

    def differences(
        self,
        pairs: list[tuple[Any, Any]],
        confidence: float = 0.95,
        n_panels: int = 1,
        covariates: Iterable[Term] = (),
    ) -> pd.DataFrame:
        """The result of ``compare_contours``."""
        X, grid, terms = self._model([(self.given,), *covariates], {})
        a, b = (
            self.levels.get_indexer(pd.Index(side, tupleize_cols=False))
            for side in zip(*pairs, strict=True)
        )
        found = self.curves(X, terms, grid[a] - grid[b])
        tests = found.tests(confidence, n_panels * found.is_tested.sum())
        own = self.unit_means(self.units[0])
        described = zip(
            *(_describe(*own[i], *own[k]) for i, k in zip(a, b, strict=True)), strict=True
        )
        deviation, design, n_a, n_b = map(np.array, described)
        columns = {"difference": found.value, "low": tests["low"], "high": tests["high"]}
        columns["effect_size"] = found.value / np.where(deviation > self.floor, deviation, np.nan)
        names = pd.DataFrame({"a": self.levels[a], "b": self.levels[b]})
        return self.tidy(names, columns | tests | {"design": design, "n_a": n_a, "n_b": n_b}, found)

    def unit_means(self, units: Ints) -> list[tuple[Ints, Floats]]:
        """For each condition, the units that have it, and their means."""
        cells = pair_numbers(self.conditions, units)
        owners = np.empty((2, cells.max() + 1), int)
        owners[:, cells] = self.conditions, units
        sums = self.averaging(cells, self.weights(cells))
        if self._is_whole[self.rows].all():
            means = sums @ self.X
        else:
            weights = sums @ ~np.isnan(self.X)
            means = sums @ np.nan_to_num(self.X) / np.where(weights > 0, weights, np.nan)
        return [(owners[1, own], means[own]) for own in group_rows(owners[0])]

    def speaker_curves(self) -> pd.DataFrame:
        """A row for each ``speaker``, ``condition`` and ``point``, with that speaker's ``mean``."""
        parts = {
            k: pd.DataFrame(means, who)
            for k, (who, means) in enumerate(self.unit_means(self.speakers))
        }
        means = pd.concat(parts).swaplevel().sort_index().stack(future_stack=True).dropna()
        curves = means.rename_axis(["speaker", CONDITION, "point"]).reset_index(name="mean")
        names = {"speaker": self.speaker_names, CONDITION: self.levels}
        return curves.assign(**{name: levels.take(curves[name]) for name, levels in names.items()})

    def _model(
        self, terms: list[Term], at: dict[Variable, np.ndarray]
    ) -> tuple[Floats, Floats, list[Term]]:
        """The regression's columns, and their values in each condition with a usual covariate."""
        firsts, terms = np.unique(self.conditions, return_index=True)[1], self.own(terms)
        values = {each: each.values[firsts] for term in terms for each in term}
        values |= {self.variables[each]: own[self.rows[firsts]] for each, own in at.items()}
        (X, names), grid = design_matrix(terms), design_matrix(terms, values)[0]
        fixed = {self.variables[each] for each in (self.given, *at)}
        adjusted = [term[0].name for term in terms if not term[1:] and term[0] not in fixed]
        return X, grid * ~names["term"].isin(adjusted).to_numpy(), terms

    def _means(self, found: Curves, confidence: float, simultaneous: bool) -> pd.DataFrame:
        band = found.tests(confidence, 1) if simultaneous else found.intervals(confidence)
        counts = [(~np.isnan(means)).sum(axis=0) for _, means in self.unit_means(self.units[0])]
        columns = {
            "mean": found.value,
            "low": band["low"],
            "high": band["high"],
            "n": np.array(counts),
        }
        return self.tidy(pd.DataFrame({CONDITION: self.levels}), columns, found)


def _describe(units_a: Ints, a: Floats, units_b: Ints, b: Floats) -> tuple[Any, ...]:
    """At each point: the effect size's deviation, the kind of design, and each side's units."""
    _, in_a, in_b = np.intersect1d(units_a, units_b, assume_unique=True, return_indices=True)
    (n_a, of_a), (n_b, of_b), (n_both, of_both) = map(_count_and_squares, (a, b, a[in_a] - b[in_b]))
    is_within = (n_both > 0) & (np.minimum(n_a, n_b) - n_both < np.minimum(n_both, 2))
    df = np.where(is_within, n_both - 1, n_a + n_b - 2)
    deviation = np.sqrt(np.where(is_within, of_both, of_a + of_b) / np.where(df > 0, df, np.nan))
    design = np.select([n_a * n_b == 0, is_within, n_both == 0], ["", WITHIN, BETWEEN], MIXED)
    return deviation, design, n_a, n_b


def _count_and_squares(values: Floats) -> tuple[Ints, Floats]:
    counts = (~np.isnan(values)).sum(axis=0)
    return counts, np.nansum(np.square(values - np.nansum(values, axis=0) / counts.clip(1)), axis=0)
