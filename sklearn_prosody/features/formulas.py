"""What a feature is, and the few kinds of formula that features are made of."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from .._utils.types import Floats
from ..dsp.summaries import Statistics

Formula: TypeAlias = Callable[[Statistics], Floats]


class Feature(NamedTuple):
    name: str
    unit: str
    formula: Formula
    definition: str
    source: str = ""  # a key of ``SOURCES``; empty for a plain statistic


def of(series: str, statistic: str = "mean") -> Formula:
    return lambda s: s[series, statistic]


def percent(series: str) -> Formula:
    return lambda s: 100 * s[series, "mean"]


def gap(series: str, upper: str, lower: str) -> Formula:
    return lambda s: s[series, upper] - s[series, lower]


def above(series: str, other: str) -> Formula:
    return lambda s: s[series, "mean"] - s[other, "mean"]


def variation(series: str) -> Formula:
    return lambda s: 100 * s[series, "sd"] / s[series, "mean"]


def change(series: str) -> Formula:
    """How far the regression line rises from the first value to the last."""
    return lambda s: s[series, "slope"] * (s[series, "last_time"] - s[series, "first_time"])


def position(series: str, time: str = "peak_time") -> Formula:
    return lambda s: 100 * (s[series, time] - s.starts) / s.durations


def modulation(series: str) -> Formula:
    return lambda s: 20 * np.log10(s[series, "sd"] / s["loudness", "mean"])


def speaking_time(s: Statistics) -> Floats:
    return s.durations - s["pause", "sum"]


def pitch_level_correlation(s: Statistics) -> Floats:
    n, spreads = s["pitch", "count"], s["pitch", "sd"] * s["voiced_level", "sd"]
    covariance = s["pitch_times_level", "mean"] - s["pitch", "mean"] * s["voiced_level", "mean"]
    return np.where(spreads > 0, (covariance * n / (n - 1) / spreads).clip(-1, 1), np.nan)
