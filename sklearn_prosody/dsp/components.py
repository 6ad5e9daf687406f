"""Principal components of contours."""

import numpy as np

from .._utils.arrays import BLOCK_ROWS
from .._utils.types import Floats


def row_shares(n_rows: int, weights: Floats | None) -> Floats:
    return np.full(n_rows, 1 / n_rows) if weights is None else weights / weights.sum()


def principal_axes(X: Floats, weights: Floats | None = None) -> tuple[Floats, Floats, Floats]:
    """Return the mean, the axes (one a row, by falling variance) and their variances."""
    shares = row_shares(len(X), weights)
    mean, covariance = shares @ X, np.zeros((X.shape[1], X.shape[1]))
    for start in range(0, len(X), BLOCK_ROWS):
        centred = X[start : start + BLOCK_ROWS] - mean
        if weights is None:
            covariance += centred.T @ centred / len(X)
        else:
            covariance += (centred.T * shares[start : start + BLOCK_ROWS]) @ centred
    variances, columns = np.linalg.eigh(covariance)
    axes = columns.T[::-1]
    return mean, axes * axis_signs(axes)[:, None], variances[::-1].clip(0)


def axes_needed(variances: Floats, share: float) -> int:
    """Count the leading axes that together hold this share of the variance."""
    return int(variances.cumsum().searchsorted(share * variances.sum())) + 1


def axis_signs(axes: Floats) -> Floats:
    """An axis has no sign of its own. Choose the one with which it raises a contour's end."""
    return np.where(axes @ np.linspace(1, 2, axes.shape[1]) ** 4 < 0, -1.0, 1.0)


def gaussian_like(X: Floats, n_rows: int, random: np.random.RandomState) -> Floats:
    """Draw one Gaussian cloud with the mean and the covariance of ``X``."""
    mean, axes, variances = principal_axes(X)
    return random.standard_normal((n_rows, X.shape[1])) * variances**0.5 @ axes + mean
