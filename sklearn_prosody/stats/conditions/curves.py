"""From the scores of a regression to standard errors, bands and p values along a curve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri, stdtr, stdtrit

from ..._utils.checks import check_number
from ..._utils.types import Floats, Ints
from .regression import Regression
from .simultaneous import UNRELATED, corrected_p, critical_t, skew_allowance

# The upper confidence limit at which a variance is taken, to say how much it counts.
CONFIDENCE = 0.9
# With fewer degrees of freedom, the errors tell too little of how smooth a curve is.
SMOOTHNESS_DF = 3


@dataclass(frozen=True)
class Curves:
    """Results, with a row for each and a column for each point."""

    value: Floats
    error: Floats
    df: Floats
    skewness: Floats
    n_sources: Ints  # 0 with no test, 1 across speakers, and 2 across items as well
    angles: Floats

    @classmethod
    def of(
        cls, fits: Sequence[tuple[Ints, Regression]], contrasts: Floats, n_points: int
    ) -> "Curves":
        """Each fit is of some of the points."""
        rows = [_curve(fits, contrast, n_points) for contrast in contrasts]
        return cls(*map(np.array, zip(*rows, strict=True)))

    @classmethod
    def joined(cls, parts: list["Curves"]) -> "Curves":
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))

    def as_curves(self, floor: Floats) -> "Curves":
        """One point tells little of the skew, so take that of the whole curve."""
        skewness = self.skewness.mean(axis=1, keepdims=True)
        return replace(self, error=np.maximum(self.error, floor), skewness=skewness)

    def as_measures(self, floor: Floats) -> "Curves":
        """A count may come out the same in a few speakers by chance, which proves nothing."""
        error = np.where(self.error > floor, self.error, np.nan)
        return replace(self, error=error, angles=np.full_like(self.angles, UNRELATED))

    @property
    def is_tested(self) -> np.ndarray:
        return np.isfinite(self.error).sum(axis=1, keepdims=True) > 0

    def intervals(self, confidence: float) -> dict[str, Floats]:
        """Bands that hold for each point by itself."""
        reach = -stdtrit(self.df, _alpha(confidence) / 2) * self.error
        return {"low": self.value - reach, "high": self.value + reach}

    def tests(self, confidence: float, n_tests: np.ndarray | int) -> dict[str, Floats]:
        """Bands and p values that hold for all points of ``n_tests`` curves at once."""
        critical = critical_t(_alpha(confidence) / np.maximum(n_tests, 1), self.df, self.angles)
        below, above = self.error * skew_allowance(self.skewness, critical, self.df)
        t = self.value / self.error
        p = corrected_p(self.value / np.where(t > 0, below, above), self.df, self.angles)
        columns = {"low": self.value - critical * below, "high": self.value + critical * above}
        columns |= {"p": (n_tests * p).clip(max=1), "t": t, "df": self.df}
        return columns | {"p_uncorrected": 2 * stdtr(self.df, -np.abs(t))}


def _alpha(confidence: float) -> float:
    check_number("confidence", confidence, 0.5, 0.999999)
    return 1 - confidence


def _curve(
    fits: Sequence[tuple[Ints, Regression]], contrast: Floats, n_points: int
) -> tuple[Floats, ...]:
    value, noise, n_sources = np.full(n_points, np.nan), np.zeros(n_points), np.zeros(n_points, int)
    counts = np.bincount(fits[0][1].kinds, minlength=2)
    scores, dfs = np.zeros((counts.sum(), n_points)), np.ones((2, n_points))
    parts = np.split(scores, counts[:1])
    for points, fit in fits:
        result = fit.result(contrast)
        value[points], noise[points], n_sources[points] = (
            result.value,
            result.noise,
            len(result.dfs),
        )
        for kind, (own, df) in enumerate(zip(result.scores, result.dfs, strict=True)):
            parts[kind][:, points], dfs[kind, points] = own, df
    variances = np.array([np.einsum("ij,ij->j", part, part) for part in parts])
    total = variances.sum(axis=0).clip(1e-150)
    with_next = np.einsum("ij,ij->j", scores[:, 1:], scores[:, :-1])
    angles = np.arccos((with_next / np.sqrt(total[1:] * total[:-1])).clip(-1, 1))
    skewness = np.einsum("ij,ij,ij->j", scores, scores, scores) / total**1.5
    if not (is_tested := n_sources > 0).any():
        return value, value * np.nan, value * np.nan, skewness, n_sources, angles
    # A variance from few units is often far too small at some point, and there t and the degrees
    # of freedom are both too large. So they may not exceed those of the whole curve's variances.
    n_independent = 1 + angles[is_tested[1:] & is_tested[:-1]].clip(max=np.pi / 2).sum() / (
        np.pi / 2
    )
    shares = np.vstack([variances, noise]) / total
    pooled = shares[:, is_tested].mean(axis=1, keepdims=True)
    df = np.minimum(_df(shares, dfs, 1), _df(pooled, dfs, n_independent))
    if n_sources.max() == 1 and (usual := np.median(df[is_tested])) < SMOOTHNESS_DF:
        # Two speakers' errors are mirror images, so every curve would look perfectly smooth.
        angles = (angles + 1e-6) * (SMOOTHNESS_DF - 1) / max(usual - 1, 1e-9)
    error = np.sqrt(np.maximum(variances, noise).sum(axis=0) - noise)
    return value, *np.where(is_tested, [error, df], np.nan), skewness, n_sources, angles


def _df(shares: Floats, dfs: Floats, n_independent: float) -> Floats:
    """Satterthwaite's, from the shares of the speakers, the items and the noise that both hold.

    Neither of the first two can come out under the noise, so that part of them counts half.
    """
    noise, evidence = shares[2], dfs * n_independent
    upper = np.maximum(shares[:2] * evidence / chdtri(evidence, CONFIDENCE), noise)
    doubt = ((upper - noise / 2) * upper / dfs).sum(axis=0) + noise**2 / dfs.prod(axis=0)
    return ((upper.sum(axis=0) - noise) ** 2 / doubt.clip(1e-300)).clip(dfs.min(axis=0))
