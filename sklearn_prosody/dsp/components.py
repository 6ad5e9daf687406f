"""Principal components of contours."""

import numpy as np

from .._types import Floats


def principal_axes(X: Floats, weights: Floats | None = None) -> tuple[Floats, Floats, Floats]:
    """Return the mean, the axes (one a row, by falling variance) and their variances."""
    mean = np.average(X, axis=0, weights=weights)
    centred = X - mean
    weighted = centred / len(X) if weights is None else centred * (weights / weights.sum())[:, None]
    variances, columns = np.linalg.eigh(centred.T @ weighted)
    axes = columns.T[::-1]
    return mean, axes * axis_signs(axes)[:, None], variances[::-1].clip(0)


def axis_signs(axes: Floats) -> Floats:
    """An axis has no sign of its own. Choose one, so that more of it mostly ends higher."""
    return np.where(axes @ np.linspace(1, 2, axes.shape[1]) ** 4 < 0, -1.0, 1.0)
