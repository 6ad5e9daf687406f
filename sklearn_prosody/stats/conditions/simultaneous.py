"""p values and critical values that hold for a whole curve of t statistics at once.

A curve passes a threshold either at its first point, or between two neighbours. The sum of those
chances bounds the chance that it passes anywhere (Hunter 1976). For a short step, the chance of a
crossing is the Kac-Rice rate of a t field (Worsley 1994); for a long one it is at most that of a
point by itself, which gives Bonferroni's correction. So rough and smooth curves both fit.
"""

import numpy as np
from scipy.special import stdtr, stdtrit

from ..._utils.types import Floats

# The angle between the errors of two points that owe nothing to each other, as far as we know.
UNRELATED = np.inf
MAX_STEP_SIZES = 12
N_HALVINGS = 32
SINGLE_TEST = 0.05
# Edgeworth's series gives about 1, but a small sample shows less skew than its population has.
SKEW_WEIGHT = 1.75


def corrected_p(t: Floats, df: Floats, angles: Floats) -> Floats:
    """The chance of so large a ``|t|`` anywhere on a curve with no true difference.

    ``t`` and ``df`` have a row for each curve. ``angles`` has one column fewer, and holds the arc
    cosine of the correlation of each point's error with the next one's.
    """
    return _chance(np.abs(t), df, *_step_sizes(angles))


def critical_t(alpha: Floats | float, df: Floats, angles: Floats) -> Floats:
    """The ``|t|`` at which :func:`corrected_p` is ``alpha``."""
    steps = _step_sizes(angles)
    low, high = (-stdtrit(df, alpha / 2 / n_tests) for n_tests in (1, df.shape[1]))
    for _ in range(N_HALVINGS):
        middle = np.sqrt(low * high)
        is_enough = _chance(middle, df, *steps) <= alpha
        low, high = np.where(is_enough, low, middle), np.where(is_enough, middle, high)
    return high


def skew_allowance(skewness: Floats, critical: Floats, df: Floats) -> Floats:
    """How many times wider a band must be below its estimate, and how many times above it.

    A sample that lacks the few extreme speakers of a skewed population has both a mean that is off
    and a spread that is too small. In a single test the two tails nearly make up for each other.
    In the far tails that many tests reach, one outgrows the other.
    """
    depth = (1 - 2 * stdtr(df, -critical) / SINGLE_TEST).clip(0)
    return 1 + SKEW_WEIGHT * depth * np.stack([-skewness, skewness]).clip(0)


def _step_sizes(angles: Floats) -> tuple[Floats, Floats]:
    """Steps of like size are pooled, so that the work does not grow as the square of the points.

    The chance of a crossing is concave in the angle, so pooling can only raise it.
    """
    pools = np.array_split(np.sort(angles), min(MAX_STEP_SIZES, max(angles.shape[1], 1)), axis=1)
    counts = np.array([pool.shape[1] for pool in pools], float)
    return np.column_stack([pool.sum(axis=1) for pool in pools]) / counts.clip(1), counts


def _chance(t: Floats, df: Floats, angles: Floats, counts: Floats) -> Floats:
    tail = stdtr(df, -t)
    rate = ((1 + t**2 / df) ** ((1 - df) / 2) / (2 * np.pi)).clip(1e-300)
    return 2 * (tail + np.minimum(rate[..., None] * angles[:, None], tail[..., None]) @ counts)
