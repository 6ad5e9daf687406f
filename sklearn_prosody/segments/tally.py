"""The centre and the range of a track's values, exactly, from a stream of recordings."""

from typing import NamedTuple

import numpy as np

from .._utils.types import Floats
from ..dsp.pitch_units import FROM_HZ, TO_HZ

STATISTICS = ("mean", "median")
RANGE_QUANTILES = (0.05, 0.95)
_MERGE_EVERY = 256


class Summary(NamedTuple):
    """Pitch is measured in semitones, and its mean and median are then given in Hz."""

    mean: float = np.nan
    median: float = np.nan
    range: float = np.nan  # from the 5th to the 95th percentile

    def centre(self, statistic: str) -> float:
        return self.median if statistic == "median" else self.mean


class Tally:
    """How often each value came. The result does not depend on their order, or on batches."""

    def __init__(self, is_pitch: bool) -> None:
        self.is_pitch, self.seconds = is_pitch, 0.0
        self.root_seconds = 0.0  # the sum of the square roots of each recording's seconds
        self._values: list[Floats] = []
        self._distinct: Floats = np.empty(0)
        self._counts: np.ndarray = np.empty(0)

    def add(self, values: Floats, hop: float) -> None:
        self.seconds += len(values) * hop
        self.root_seconds += (len(values) * hop) ** 0.5
        self._values.append(values)
        if len(self._values) > _MERGE_EVERY:
            self.merge()

    def merge(self) -> None:
        """Count the values that were added, which frees their memory."""
        if not self._values:
            return
        distinct, counts = np.unique(np.concatenate(self._values), return_counts=True)
        if len(self._distinct):
            distinct, which = np.unique(np.r_[self._distinct, distinct], return_inverse=True)
            counts = np.bincount(which, np.r_[self._counts, counts])
        self._values, self._distinct, self._counts = [], distinct, counts

    def summary(self) -> Summary:
        self.merge()
        if not len(self._distinct):
            return Summary()
        values = FROM_HZ["semitone"](self._distinct) if self.is_pitch else self._distinct
        reached = self._counts.cumsum()
        ranks = np.array([0.5, *RANGE_QUANTILES]) * (reached[-1] - 1)
        below, above = (
            values[reached.searchsorted(f(ranks), "right")] for f in (np.floor, np.ceil)
        )
        median, low, high = below + (above - below) * (ranks % 1)
        centres = np.array([(values * self._counts).sum() / reached[-1], median])
        mean, median = (TO_HZ["semitone"](centres) if self.is_pitch else centres).round(10).tolist()
        return Summary(mean, median, round(float(high - low), 6))
