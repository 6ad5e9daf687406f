"""Shorter accounts of a comparison: its stretches, each speaker's curves, and components."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..._utils.types import Floats
from ...dsp.components import principal_axes
from .design import ConditionDesign

ALPHA = 0.05
N_COMPONENTS = 3


def point_times(table: pd.DataFrame) -> pd.Series:
    """Each row's ``point`` as a share of the contour."""
    return table["point"] / max(table["point"].max(), 1)


def find_stretches(differences: pd.DataFrame, alpha: float = ALPHA) -> pd.DataFrame:
    """A row for each run of points, ``first`` to ``last``, at which a pair differs one way.

    Its other columns are those of the point in it where the difference is largest.
    """
    found = differences[differences["p"] < alpha].reset_index(drop=True)
    keys = found[["a", "b"]].assign(sign=found["difference"] > 0, gap=found["point"] - found.index)
    runs = found.assign(size=found["difference"].abs()).groupby(
        keys.ne(keys.shift()).any(axis=1).cumsum()
    )
    peaks = found.loc[runs["size"].idxmax()].reset_index(drop=True)
    peaks.insert(2, "first", runs["point"].min().to_numpy())
    peaks.insert(3, "last", runs["point"].max().to_numpy())
    return peaks


def speaker_curves(design: ConditionDesign) -> pd.DataFrame:
    """A row for each ``speaker``, ``condition`` and ``point``, with that speaker's ``mean``."""
    means = design.speaker_means()
    order, n_points = np.lexsort([means.conditions, means.speakers]), design.X.shape[1]
    return pd.DataFrame(
        {
            "speaker": design.speaker_names.take(means.speakers[order].repeat(n_points)),
            "condition": design.levels.take(means.conditions[order].repeat(n_points)),
            "point": np.tile(np.arange(n_points), len(order)),
            "mean": means.values[order].ravel(),
        }
    )


@dataclass(frozen=True)
class Components:
    """The principal components of contours. They are found without the conditions."""

    mean: Floats
    curves: Floats  # what a score of 1 adds to the mean
    shares: Floats  # of the variance
    scores: Floats  # in standard deviations, and NaN for a token that was not used

    @classmethod
    def of(cls, design: ConditionDesign) -> "Components":
        mean, axes, variances = principal_axes(design.X[design.rows])
        n = max(1, min(N_COMPONENTS, int((variances > 1e-9 * variances[0]).sum())))
        deviations = np.sqrt(variances[:n]).clip(1e-12)
        scores = np.full((len(design.X), n), np.nan)
        scores[design.rows] = (design.X[design.rows] - mean) @ axes[:n].T / deviations
        shares = variances[:n] / (variances.sum() or 1)
        return cls(mean, axes[:n] * deviations[:, None], shares, scores)

    @property
    def names(self) -> list[str]:
        return [f"PC{number + 1}" for number in range(len(self.shares))]
