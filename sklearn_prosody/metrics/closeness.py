"""How near contours lie to their codes or templates."""

import numpy as np
import pandas as pd

from .._types import Floats, Ints


def row_rmse(contours: Floats, approximations: Floats) -> Floats:
    return np.sqrt(np.mean((contours - approximations) ** 2, axis=1))


def mean_rmse(contours: Floats, approximations: Floats) -> float:
    return float(np.nanmean(row_rmse(contours, approximations)))


def shape_r2(contours: Floats, labels: Ints) -> float:
    """The share of the variance of contour shapes that their clusters' means explain.

    Parameters
    ----------
    contours : ndarray of shape (n_rows, n_points)
        Each is centred on its own mean first, so that pitch level does not count.
    labels : ndarray of shape (n_rows,)
        The cluster of each row; -1 leaves the row out.
    """
    contours, labels = np.asarray(contours), np.asarray(labels)
    shapes, labels = contours[labels >= 0].astype(float, copy=False), labels[labels >= 0]
    shapes -= shapes.mean(axis=1, keepdims=True)
    shapes -= shapes.mean(axis=0)
    clusters = pd.DataFrame(shapes, copy=False).groupby(labels)
    between, total = clusters.size() @ (clusters.mean() ** 2).sum(axis=1), np.vdot(shapes, shapes)
    return float(between / total) if total else 1.0
