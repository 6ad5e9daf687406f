"""Which condition, speaker and item each token has, and the tests that follow from that."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit
from sklearn.utils import check_array

from ..._utils.arrays import has_contour, key_numbers
from ..._utils.checks import check_number
from ..._utils.notices import listing, plain_text
from ..._utils.types import Floats, Ints, Mask
from ...dsp.components import principal_axes
from ...io.tables.cells import NO_VALUE, namesakes
from ...transformers.inputs import CONTOUR_STEPS, refuse_segments
from .contrasts import WITHIN, Estimate, SpeakerMeans
from .simultaneous import UNRELATED, corrected_p, critical_t, skew_allowance

SPEAKER, ITEM, TOKEN = "speaker", "item", "token"
MAX_PAIRS = 5000
# A standard error under this share of the values is rounding, and proves nothing.
ROUNDING = 1e-11

ALPHA = 0.05
N_COMPONENTS = 3


@dataclass(frozen=True)
class Curves:
    """Estimates with a row for each condition or pair, and a column for each point."""

    value: Floats
    error: Floats
    df: Floats
    skewness: Floats
    deviation: Floats
    angles: Floats
    design: np.ndarray
    n_units: Ints  # has a last axis, for the two sides

    @property
    def n_tested(self) -> int:
        return max(1, int((~np.isnan(self.error)).any(axis=1).sum()))

    def band(self, alpha: float) -> tuple[Floats, Floats]:
        """The error below and above each estimate, and the t that a curve passes with ``alpha``."""
        critical = critical_t(alpha, self.df, self.angles)
        return self.error * skew_allowance(self.skewness, critical, self.df), critical

    def as_curves(self) -> "Curves":
        """One point tells little of the skew, so take that of the whole curve."""
        return replace(self, skewness=self.skewness.mean(axis=1, keepdims=True))

    def as_measures(self, floor: Floats) -> "Curves":
        """A count may come out the same in a few speakers by chance, which proves nothing."""
        error = np.where(self.error > floor, self.error, np.nan)
        return replace(self, error=error, angles=np.full_like(self.angles, UNRELATED))


class ConditionDesign:
    """The tokens that can be used, and what counts as independent among them."""

    def __init__(self, contours: Any, condition: Any, speaker: Any, item: Any = None) -> None:
        refuse_segments(contours, "This", CONTOUR_STEPS)
        matrix = contours
        if np.ndim(contours) == 1:  # one number for each token
            matrix = np.asarray(contours)[:, None]
        self.X = X = check_array(
            matrix, dtype=np.float64, order="C", ensure_all_finite=False, ensure_min_samples=0
        )
        self._is_whole, has_values = has_contour(X), np.ones(len(X), bool)
        has_values[~self._is_whole] = ~np.isnan(X[~self._is_whole]).all(axis=1)
        self._size = np.fmax(*(abs(f.reduce(X, initial=0)) for f in (np.fmax, np.fmin)))
        if np.isinf(self._size).any():
            raise ValueError(
                f"Row {np.isinf(X).any(axis=1).argmax()} of contours has infinity, as the "
                "logarithm of 0 Hz does. Give NaN for what was not measured."
            )
        given = {"condition": condition, SPEAKER: np.zeros(len(X)) if speaker is None else speaker}
        given |= {} if item is None else {ITEM: item}
        _require_same_order({"contours": contours, **given})
        labels = {name: _numbered(name, values, len(X)) for name, values in given.items()}
        self.n_unlabelled = {
            name: count
            for name, (numbers, _) in labels.items()
            if (count := int((has_values & (numbers < 0)).sum()))
        }
        self.is_used: Mask = has_values & np.all([n >= 0 for n, _ in labels.values()], axis=0)
        self.rows = np.flatnonzero(self.is_used)
        found = {name: _present(n[self.rows], levels) for name, (n, levels) in labels.items()}
        self.conditions, self.levels = found["condition"]
        self.empty_levels = labels["condition"][1].difference(self.levels, sort=False)
        self.speakers, self.speaker_names = found[SPEAKER]
        items, names = found.get(ITEM, (None, ()))
        self.n_items = len(names)
        self.items = items if self.n_items > 1 else None
        self.unit = SPEAKER if len(self.speaker_names) != 1 else ITEM if self.n_items > 1 else TOKEN

    def pairs(self, reference: Any = None) -> list[tuple[int, int]]:
        n = len(self.levels)
        if n < 2:
            raise ValueError(
                "A comparison needs two conditions that have contours, and there "
                + (f"is only {listing(self.levels)}." if n else "are none.")
            )
        if (n - 1 if reference is not None else n * (n - 1) // 2) > MAX_PAIRS:
            raise ValueError(
                f"There are {n:,} conditions ({listing(self.levels, 3)}), which is too many to "
                "compare. Group them, or select some."
            )
        if reference is None:
            return list(combinations(range(n), 2))
        names = [plain_text(level) for level in self.levels]
        if plain_text(reference) not in names and reference not in self.levels.tolist():
            raise ValueError(
                f"The reference {reference!r} is not among the conditions that have contours: "
                f"{listing(self.levels)}."
            )
        is_level = reference in self.levels.tolist()
        b = (
            self.levels.tolist().index(reference)
            if is_level
            else names.index(plain_text(reference))
        )
        return [(a, b) for a in range(n) if a != b]

    def means(self, confidence: float = 0.95, simultaneous: bool = False) -> pd.DataFrame:
        """The result of ``mean_contours``."""
        check_number("confidence", confidence, 0.5, 0.999999)
        found = self._curves(len(self.levels), lambda means, k: means.mean(k))
        below = above = -stdtrit(found.df, (1 - confidence) / 2) * found.error
        if simultaneous:
            errors, critical = found.as_curves().band(1 - confidence)
            below, above = errors * critical
        columns = {"mean": found.value, "low": found.value - below, "high": found.value + above}
        columns |= {"n": found.n_units[..., 0]}
        return self._tidy({"condition": range(len(self.levels))}, columns)

    def differences(
        self, reference: Any = None, confidence: float = 0.95, *, is_curve: bool = True
    ) -> pd.DataFrame:
        """The result of ``compare_contours``. Columns that are no curve are separate measures."""
        check_number("confidence", confidence, 0.5, 0.999999)
        pairs = self.pairs(reference)
        found = self._curves(len(pairs), lambda means, k: means.difference(*pairs[k]), is_curve)
        floor = ROUNDING * self._size + np.finfo(float).tiny ** 0.5
        found = replace(found, error=np.maximum(found.error, floor))
        found = found.as_curves() if is_curve else found.as_measures(floor)
        (below, above), critical = found.band((1 - confidence) / found.n_tested)
        t = found.value / found.error
        p = corrected_p(found.value / np.where(t > 0, below, above), found.df, found.angles)
        columns = {
            "difference": found.value,
            "low": found.value - critical * below,
            "high": found.value + critical * above,
            "effect_size": found.value / np.where(found.deviation > floor, found.deviation, np.nan),
            "p": (found.n_tested * p).clip(max=1),
            "t": t,
            "df": found.df,
            "p_uncorrected": 2 * stdtr(found.df, -np.abs(t)),
            "design": found.design,
            "n_a": found.n_units[..., 0],
            "n_b": found.n_units[..., 1],
        }
        return self._tidy(dict(zip("ab", zip(*pairs, strict=True), strict=True)), columns)

    def cautions(self, differences: pd.DataFrame | None = None) -> Iterator[str]:
        """What was left out, and what the result does not hold for."""
        for name, count in self.n_unlabelled.items():
            yield f"Contours that have no {name} were left out: {count:,}."
        if len(self.empty_levels):
            yield f"No token of {listing(self.empty_levels, 5)} could be used."
        if alike := namesakes(self.levels):
            yield (
                f"{listing(alike, 6)} look alike, and count as different conditions. If they are "
                "not different, spell each in one way."
            )
        if marks := [level for level in self.levels if level in NO_VALUE]:
            yield (
                f"{listing(marks)} was counted as a condition. If it means that the label is "
                "missing, empty those cells or leave those rows out."
            )
        if self.unit != SPEAKER:
            yield (
                f"There is one speaker, so {self.unit}s are the unit, and the result holds for "
                "that speaker only."
            )
        if self.n_items == 1:
            yield "There is one item, so the result holds for that item only."
        if differences is None:
            return
        pairs = differences.groupby(["a", "b"], sort=False, observed=True)
        summary = {"p": "count", "n_a": "max", "n_b": "max", "design": "first"}
        pairs = pairs.agg(summary).reset_index()
        names = pairs["a"].astype(str) + " - " + pairs["b"].astype(str)
        if (untested := pairs["p"] == 0).any():
            needs = f"two {self.unit}s" + " and two items" * (self._crossed_items is not None)
            yield (
                f"There is no test of {listing(names[untested], 3)}, as each condition needs "
                f"{needs} to show how much they vary."
            )
        if self.unit == TOKEN:
            return
        is_present = np.zeros((len(self.levels), self._units.max() + 1), bool)
        is_present[self.conditions, self._units] = True
        units = is_present.sum(axis=1)
        totals = sum(units[self.levels.get_indexer(pairs[side])] for side in "ab")
        is_paired = ~untested & (pairs["design"] == WITHIN)
        if (is_short := is_paired & (pairs["n_a"] + pairs["n_b"] < totals)).any():
            yield (
                f"Some {self.unit}s have only one of the two conditions in "
                f"{listing(names[is_short], 3)}. Only those with both were compared there."
            )

    @property
    def _units(self) -> Ints:
        if self.unit == SPEAKER:
            return self.speakers
        return np.arange(len(self.rows)) if self.items is None else self.items

    @property
    def _crossed_items(self) -> Ints | None:
        return self.items if self.unit == SPEAKER else None

    def blocks(self, units: Ints, items: Ints | None) -> Iterator[tuple[Ints, SpeakerMeans]]:
        """Each set of columns that the same tokens have, with the means of these units."""
        partial = np.flatnonzero(~self._is_whole[self.rows])
        missing = np.isnan(self.X[self.rows[partial]]).T
        patterns = key_numbers(missing, np.ndarray.tobytes)
        for pattern in range(patterns.max() + 1):
            columns, kept = np.flatnonzero(patterns == pattern), np.ones(len(self.rows), bool)
            kept[partial] = ~missing[columns[0]]
            X = self.X.take(columns, axis=1) if patterns.any() else self.X
            labels = self.conditions[kept], units[kept], None if items is None else items[kept]
            if kept.any():
                yield columns, SpeakerMeans(X, self.rows[kept], *labels)

    def _curves(
        self,
        n_curves: int,
        estimate: Callable[[SpeakerMeans, int], Estimate],
        is_curve: bool = True,
    ) -> Curves:
        shape = n_curves, self.X.shape[1]
        value, error, df, deviation = np.full((4, *shape), np.nan)
        skewness = np.zeros(shape)
        angles = np.full((n_curves, shape[1] - 1), UNRELATED)
        design, n_units = np.full(shape, "", object), np.zeros((*shape, 2), int)
        for columns, means in self.blocks(self._units, self._crossed_items):
            has_next, is_whole = np.diff(columns) == 1, is_curve and len(columns) == shape[1]
            for curve in range(n_curves):
                found, at = estimate(means, curve), (curve, columns)
                value[at], error[at], df[at] = found.value, found.variance**0.5, found.df(is_whole)
                deviation[at], design[at], n_units[at] = (
                    found.deviation,
                    found.design,
                    found.n_speakers,
                )
                skewness[at] = found.skewness
                angles[curve, columns[:-1][has_next]] = found.safe_angles[has_next]
        return Curves(value, error, df, skewness, deviation, angles, design, n_units)

    def _tidy(self, levels: dict[str, Any], columns: dict[str, np.ndarray]) -> pd.DataFrame:
        n_curves, n_points = next(iter(columns.values())).shape
        table = {
            name: self.levels.take(np.array(numbers, int).repeat(n_points))
            for name, numbers in levels.items()
        }
        table["point"] = np.tile(np.arange(n_points), n_curves)
        table |= {name: values.ravel() for name, values in columns.items()}
        return pd.DataFrame(table).assign(unit=self.unit)


def _require_same_order(given: dict[str, Any]) -> None:
    """Rows are paired by position, so one table that was sorted would get the wrong labels."""
    named = [(n, v.index) for n, v in given.items() if isinstance(v, pd.Series | pd.DataFrame)]
    for (first, a), (second, b) in pairwise(named):
        if len(a) == len(b) and not a.equals(b) and a.isin(b).all():
            raise ValueError(
                f"The rows of {first} and of {second} are in different orders, going by their "
                "index. Take both from the same table. If their positions do agree, pass arrays."
            )


def _numbered(name: str, values: Any, n_rows: int) -> tuple[Ints, pd.Index]:
    """Each row's number, or -1 where it is blank; and the levels, sorted or in their own order."""
    if not isinstance(values, pd.Series | pd.Categorical | pd.Index | list | tuple):
        values = np.asarray(values)
        values = values[:, 0] if values.shape[1:] == (1,) else values
    if getattr(values, "ndim", 1) != 1 or len(values) != n_rows:
        raise ValueError(
            f"{name} must have a label for each of the {n_rows:,} contours, as table[{name!r}] "
            f"would; got shape {np.shape(values)}."
        )
    # A Series would first convert an array of strings, which takes longer than numbering them.
    cells = values if isinstance(values, np.ndarray) else pd.Series(values)
    numbers, levels = pd.factorize(cells, sort=True)
    levels = pd.Index(pd.Series(levels).tolist(), tupleize_cols=False)
    is_named = ~levels.isin([""])
    return np.r_[np.where(is_named, is_named.cumsum() - 1, -1), -1][numbers], levels[is_named]


def _present(numbers: Ints, levels: pd.Index) -> tuple[Ints, pd.Index]:
    is_present = np.bincount(numbers, minlength=len(levels)) > 0
    return (is_present.cumsum() - 1)[numbers], levels[is_present]


def point_times(table: pd.DataFrame) -> pd.Series:
    """Each row's ``point`` as a share of the contour."""
    return table["point"] / max(table["point"].max(), 1)


def find_stretches(differences: pd.DataFrame, alpha: float = ALPHA) -> pd.DataFrame:
    """A row for each run of points, ``first`` to ``last``, at which a pair differs one way.

    Its p is the smallest in it. Its other columns are those of the point where the difference is
    largest.
    """
    found = differences[differences["p"] < alpha].reset_index(drop=True)
    keys = found[["a", "b"]].assign(sign=found["difference"] > 0, gap=found["point"] - found.index)
    runs = found.assign(size=found["difference"].abs()).groupby(
        keys.ne(keys.shift()).any(axis=1).cumsum()
    )
    peaks = found.loc[runs["size"].idxmax()].reset_index(drop=True)
    peaks["p"] = runs["p"].min().to_numpy()
    peaks.insert(2, "first", runs["point"].min().to_numpy())
    peaks.insert(3, "last", runs["point"].max().to_numpy())
    return peaks


def speaker_curves(design: ConditionDesign) -> pd.DataFrame:
    """A row for each ``speaker``, ``condition`` and ``point``, with that speaker's ``mean``."""
    parts = [
        pd.DataFrame(
            {
                "speaker": means.speakers.repeat(len(columns)),
                "condition": means.conditions.repeat(len(columns)),
                "point": np.tile(columns, len(means.values)),
                "mean": means.values.ravel(),
            }
        )
        for columns, means in design.blocks(design.speakers, design.items)
    ]
    curves = pd.concat(parts).sort_values(["speaker", "condition", "point"], ignore_index=True)
    names = {"speaker": design.speaker_names, "condition": design.levels}
    return curves.assign(**{name: levels.take(curves[name]) for name, levels in names.items()})


@dataclass(frozen=True)
class Components:
    """The principal components of contours. They are found without the conditions."""

    mean: Floats
    curves: Floats  # what a score of 1 adds to the mean
    shares: Floats  # of the variance
    scores: Floats  # in standard deviations, and NaN for a token that was not used

    @classmethod
    def of(cls, contours: Floats, rows: Ints) -> "Components":
        mean, axes, variances = principal_axes(contours[rows])
        n = max(1, min(N_COMPONENTS, int((variances > 1e-9 * variances[0]).sum())))
        deviations = np.sqrt(variances[:n]).clip(1e-12)
        scores = np.full((len(contours), n), np.nan)
        scores[rows] = (contours[rows] - mean) @ axes[:n].T / deviations
        shares = variances[:n] / (variances.sum() or 1)
        return cls(mean, axes[:n] * deviations[:, None], shares, scores)

    @property
    def names(self) -> list[str]:
        return [f"PC{number + 1}" for number in range(len(self.shares))]
