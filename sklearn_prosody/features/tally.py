"""Exact quantiles of pitch, from a stream of recordings."""

import numpy as np

from .._types import Floats
from ..dsp.grid import TIME_TOLERANCE

MIN_REFERENCE_SECONDS = 1.0
RANGE_QUANTILES = (0.05, 0.95)
_MERGE_EVERY = 256


class PitchTally:
    """How often each f0 value came: exact quantiles from a stream of recordings."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._parts: list[tuple[Floats, Floats]] = []

    def add(self, f0: Floats, seconds: float) -> None:
        self.seconds += seconds
        self._parts.append((f0, np.ones(len(f0))))
        if len(self._parts) > _MERGE_EVERY:
            self._counts()

    def absorb(self, other: "PitchTally") -> None:
        self.seconds += other.seconds
        self._parts += other._parts
        self._counts()

    def _counts(self) -> tuple[Floats, Floats]:
        """Merge the parts into the distinct values in order, and how often each came."""
        values, counts = map(np.concatenate, zip(*self._parts, strict=True))
        distinct, which = np.unique(values, return_inverse=True)
        self._parts = [(distinct, np.bincount(which, counts).astype(float))]
        return self._parts[0]

    @property
    def is_enough(self) -> bool:
        return self.seconds >= MIN_REFERENCE_SECONDS - TIME_TOLERANCE

    def reference(self) -> tuple[float, float]:
        """The summary; NaN if there is too little voiced speech to stand for a speaker."""
        return self.summary() if self.is_enough else (np.nan, np.nan)

    def summary(self) -> tuple[float, float]:
        """Median in Hz and range in semitones; NaN if there is no voiced speech."""
        if self.seconds <= 0:
            return np.nan, np.nan
        values, counts = self._counts()
        reached = counts.cumsum()
        ranks = np.array([0.5, *RANGE_QUANTILES]) * (reached[-1] - 1)
        below, above = (
            values[reached.searchsorted(f(ranks), "right")] for f in (np.floor, np.ceil)
        )
        median, low, high = below * (above / below) ** (ranks % 1)
        return float(median), round(float(12 * np.log2(high / low)), 6)
