"""Which tokens can be used, what counts as independent among them, and the regression on them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from copy import copy
from functools import reduce
from itertools import pairwise, product
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from ..._utils.arrays import has_contour, key_numbers, pair_numbers
from ..._utils.notices import listing
from ..._utils.types import Floats, Ints, Mask
from ...io.tables.cells import NO_VALUE, namesakes
from ...transformers.inputs import CONTOUR_STEPS, refuse_segments
from .curves import Curves
from .regression import Regression, summing
from .terms import Term, Variable, design_matrix
from .tidy import OPEN, THESE_ITEMS, UNTESTED, result_names

SPEAKER, ITEM, TOKEN = "speaker", "item", "token"
# A standard error under this share of the values is rounding, and proves nothing.
ROUNDING = 1e-11


class Design:
    """``variables`` has each of those that were given, cut down to the ``rows`` that are used."""

    is_curve = True  # else the columns are separate measures

    def __init__(self, contours: Any, given: Iterable[Variable], speaker: Any, item: Any) -> None:
        refuse_segments(contours, "This", CONTOUR_STEPS)
        matrix = np.asarray(contours)[:, None] if np.ndim(contours) == 1 else contours
        self.X = X = check_array(
            matrix, dtype=np.float64, order="C", ensure_all_finite=False, ensure_min_samples=0
        )
        self._is_whole, has_values = has_contour(X), np.ones(len(X), bool)
        has_values[~self._is_whole] = ~np.isnan(X[~self._is_whole]).all(axis=1)
        size = np.fmax(*(abs(f.reduce(X, initial=0)) for f in (np.fmax, np.fmin)))
        if np.isinf(size).any():
            raise ValueError(
                f"Row {np.isinf(X).any(axis=1).argmax()} of contours has infinity, as the "
                "logarithm of 0 Hz does. Give NaN for what was not measured."
            )
        self.floor = ROUNDING * size + np.finfo(float).tiny ** 0.5
        who, what = (
            as_factor(name, np.zeros(len(X)) if labels is None else labels, len(X))
            for name, labels in ((SPEAKER, speaker), (ITEM, item))
        )
        self.is_used, self.n_unlabelled = has_values, Counter[str]()
        for each in (given := list(dict.fromkeys(given))) + [who, what]:
            self.n_unlabelled[each.name] += int((self.is_used & ~each.is_known).sum())
            self.is_used = self.is_used & each.is_known
        self.rows = np.flatnonzero(self.is_used)
        self.variables = {each: each.of_rows(self.rows) for each in given}
        who, what = who.of_rows(self.rows), what.of_rows(self.rows)
        self.speakers, self.speaker_names = who.values, who.levels
        self.n_items = 0 if item is None else len(what.levels)
        self.items = what.values if self.n_items else None
        self.unit = SPEAKER if len(who.levels) != 1 else ITEM if self.n_items > 1 else TOKEN
        units = {SPEAKER: who.values, ITEM: what.values}.get(self.unit, np.arange(len(self.rows)))
        # What only one speaker says is already a part of that speaker's score.
        pairs = pair_numbers(what.values, units)
        is_shared = np.bincount(what.values, 1 / np.bincount(pairs)[pairs]) > 1.5
        is_shared &= self.n_items > 0 and self.unit == SPEAKER
        shared = np.where(is_shared, is_shared.cumsum() - 1, -1)[what.values]
        self.units, self.has_shared_items = np.array([units, shared]), bool(is_shared.any())
        self._counts = self.units.max(axis=1, initial=-1) + 1

    def within(self, kept: Mask | Ints) -> Self:
        """Of some of the used rows. The unit stays, so one speaker's tokens never pass for many."""
        part = copy(self)
        part.rows, part.units = self.rows[kept], self.units[:, kept]
        part.speakers, part.items = (
            self.speakers[kept],
            None if self.items is None else self.items[kept],
        )
        part.variables = {given: own.of_rows(kept) for given, own in self.variables.items()}
        return part

    def own(self, terms: list[Term]) -> list[Term]:
        return [tuple(self.variables[each] for each in term) for term in terms]

    def weights(self, cells: Ints, kept: Any = slice(None)) -> Floats:
        """Each of the cells counts once, and within it, each item."""
        repeats = cells if self.items is None else pair_numbers(cells, self.items[kept])
        weights = 1 / np.bincount(repeats)[repeats]
        return weights / np.bincount(cells, weights)[cells]

    def curves(self, X: Floats, terms: list[Term], contrasts: Floats) -> Curves:
        """Weighted sums of the coefficients of ``X``, whose columns are those of ``terms``."""
        variables = dict.fromkeys(each for term in terms for each in term)
        cells = reduce(pair_numbers, (v.values for v in variables if v.is_factor), self.units[0])
        numbers = (pd.factorize(n)[0] for v in variables if not v.is_factor for n in v.values.T)
        alike = reduce(pair_numbers, [self.units[1] + 1, *numbers], cells)
        partial = np.flatnonzero(~self._is_whole[self.rows])
        missing, fits = np.isnan(self.X[self.rows[partial]]).T, []
        patterns = key_numbers(missing, np.ndarray.tobytes)
        for pattern in range(patterns.max() + 1):  # each set of points that the same tokens have
            points = np.flatnonzero(patterns == pattern)
            if len(kept := np.delete(np.arange(len(self.rows)), partial[missing[points[0]]])):
                # Tokens that are alike in all but their contours are fitted as their mean.
                weights, groups = self.weights(cells[kept], kept), pd.factorize(alike[kept])[0]
                ones = np.empty(groups.max() + 1, int)
                totals = np.bincount(groups, weights).astype(float)
                Y, ones[groups] = self.averaging(groups, weights, kept) @ self.X, kept
                Y, units = Y.take(points, axis=1), self.units[:, ones]
                fit = Regression(Y, X[ones], totals, units, self._counts, has_levels=bool(terms))
                fits.append((points, fit))
        found = Curves.of(fits, contrasts, self.X.shape[1])
        return found.as_curves(self.floor) if self.is_curve else found.as_measures(self.floor)

    def averaging(self, groups: Ints, weights: Floats, kept: Any = slice(None)) -> Any:
        """The matrix that takes each group's weighted mean of the contours."""
        places, shares = np.full(len(self.X), -1), np.zeros(len(self.X))
        places[self.rows[kept]] = groups
        shares[self.rows[kept]] = weights / np.bincount(groups, weights)[groups]
        return summing(places, groups.max() + 1, shares)

    def effects(
        self, terms: list[Term], confidence: float = 0.95, n_panels: int = 1
    ) -> pd.DataFrame:
        """The result of ``regress_contours``, corrected for one such table in each panel."""
        if not len(self.rows):
            raise ValueError("No token has both a contour and a value in every column.")
        X, names = design_matrix(terms := self.own(terms))
        found = self.curves(X, terms, np.eye(X.shape[1]))
        n_tests = pd.DataFrame(found.is_tested).groupby(names["term"]).transform("sum").to_numpy()
        columns = {"estimate": found.value} | found.tests(confidence, n_panels * n_tests)
        return self.tidy(names, columns | {"standard_error": found.error}, found)

    def tidy(self, names: pd.DataFrame, columns: dict[str, Any], found: Curves) -> pd.DataFrame:
        """A row for each of ``names`` and each point. Its ``note`` says what limits the result."""
        n_points = self.X.shape[1]
        table = names.take(np.arange(len(names)).repeat(n_points)).reset_index(drop=True)
        table["point"] = np.tile(np.arange(n_points), len(names))
        limits = (
            np.isnan(found.value),
            found.n_sources == 0,
            (found.n_sources == 1) & self.has_shared_items,
        )
        notes = np.select(limits, [OPEN, UNTESTED, THESE_ITEMS], "").ravel()
        values = {name: values.ravel() for name, values in columns.items()}
        return table.assign(**values, unit=self.unit, note=notes)

    def cautions(self, *results: pd.DataFrame) -> Iterator[str]:
        """What was left out, and what the results do not hold for."""
        for name, count in self.n_unlabelled.items():
            if count:
                yield f"Contours that have no {name} were left out: {count:,}."
        for given, own in self.variables.items():
            if len(empty := given.levels.difference(own.levels, sort=False)):
                yield f"No token of {listing(empty, 5)} could be used."
            if alike := namesakes(own.levels):
                yield (
                    f"{listing(alike, 6)} look alike, and count as different conditions. If they "
                    "are not different, spell each in one way."
                )
            if marks := [level for level in own.levels if level in NO_VALUE and own.is_factor]:
                yield (
                    f"{listing(marks)} was counted as a condition. If it means that the label is "
                    "missing, empty those cells or leave those rows out."
                )
        if self.unit != SPEAKER:
            yield (
                f"There is one speaker, so {self.unit}s are the unit, and the result holds for "
                "that speaker only."
            )
        for table in results:
            if table["note"].any():
                yield from self._limits(table)

    def _limits(self, results: pd.DataFrame) -> Iterator[str]:
        names, notes = result_names(results), results["note"]
        is_tested = notes.isin(["", THESE_ITEMS]).groupby(names).transform("any")
        if len(own := names[~is_tested & (notes == OPEN)].unique()):
            terms = results.get("term", pd.Series([], dtype=str)).unique()
            crossed = {name for term in terms if ":" in term for name in term.split(":")}
            factors = {
                v.name: v for v in self.variables.values() if v.is_factor and v.name in crossed
            }.values()
            present = {*zip(*(each.levels[each.values] for each in factors), strict=True)}
            absent = (
                n for n in product(*(each.levels.tolist() for each in factors)) if n not in present
            )
            cause = "one column follows from the others, or a label has no token there"
            if first := next(absent, None):
                labels = (f"{each.name} {n!r}" for each, n in zip(factors, first, strict=True))
                cause = f"no token has {' with '.join(labels)}"
            yield (
                f"There is no estimate of {listing(own, 3)}, as {cause}. To get the other "
                "estimates, leave that label or column out."
            )
        if len(own := names[~is_tested & (notes == UNTESTED)].unique()):
            yield (
                f"There is no test of {listing(own, 3)}, as each condition needs two {self.unit}s "
                "to show how much they vary."
            )
        if len(own := names[notes == THESE_ITEMS].unique()):
            which = f" {listing(own, 3)}, at some points or at all," * bool((notes == "").any())
            yield (
                f"There are too few items to test{which} across them. The test is across "
                f"{self.unit}s, and its result holds for these items only."
            )


def as_factor(name: str, labels: Any, n_rows: int) -> Variable:
    if not isinstance(labels, pd.Series | pd.Categorical | pd.Index | list | tuple):
        labels = np.asarray(labels)
        labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    if getattr(labels, "ndim", 1) != 1 or len(labels) != n_rows:
        raise ValueError(
            f"{name} must have a label for each of the {n_rows:,} contours, as table[{name!r}] "
            f"would; got shape {np.shape(labels)}."
        )
    return Variable.factor(name, labels)


def require_same_order(**given: Any) -> None:
    """Rows are paired by position, so one table that was sorted would get the wrong labels."""
    named = [(n, v.index) for n, v in given.items() if isinstance(v, pd.Series | pd.DataFrame)]
    for (first, a), (second, b) in pairwise(named):
        if len(a) == len(b) and not a.equals(b) and a.isin(b).all():
            raise ValueError(
                f"The rows of {first} and of {second} are in different orders, going by their "
                "index. Take both from the same table. If their positions do agree, pass arrays."
            )
