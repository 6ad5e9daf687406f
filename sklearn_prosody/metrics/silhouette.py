"""The exact silhouette (Rousseeuw 1987), in memory that grows only with the rows."""

import math
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import has_contour
from .._utils.compiling import compiled, compiled_fast
from .._utils.parallel import one_thread
from .._utils.types import Floats, Ints, Mask
from ..transformers.inputs import check_matrix, contour_weights
from ..transformers.variables import as_codes

# A tile of this many rows by as many columns stays in the processor's cache.
TILE = 256
# Two rows are equal if their squared distance is under this share of their squared norms.
# So small a difference is only the rounding of float32.
ROUNDING = np.float32(5e-7)


def silhouette_score(X: Any, labels: Any, *, sample_weight: Any = None) -> float:
    """Mean silhouette of the rows under Euclidean distance, as scikit-learn's but faster.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        Rows of NaN are left out.
    labels : array-like of shape (n_rows,)
        The cluster of each row.
    sample_weight : array-like of shape (n_rows,), optional
        How much each row's silhouette counts in the mean.

    Returns
    -------
    float
        From -1 to 1. A row alone in its cluster counts as 0.

    See Also
    --------
    silhouette_scorer : The same for a fitted model, as ``GridSearchCV`` needs it.

    References
    ----------
    P. J. Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and validation of
    cluster analysis. *Journal of Computational and Applied Mathematics* 20.

    Examples
    --------
    >>> round(silhouette_score([[0.0], [1.0], [10.0], [11.0], [np.nan]], [0, 0, 1, 1, -1]), 3)
    0.9
    """
    X, usable = check_matrix(X)
    codes, names = pd.factorize(as_codes("labels", labels, len(X))[usable])
    if len(names) < 2:
        raise ValueError(f"A silhouette needs at least 2 clusters of contours; got {len(names)}.")
    sizes = np.bincount(codes)
    order, weights = codes.argsort(kind="stable"), contour_weights(sample_weight, usable)
    X = X[usable][order]
    X -= X.mean(axis=0)
    X /= np.abs(X).max() or 1
    with one_thread("blas"):
        own, nearest = _mean_distances(X, np.r_[0, sizes.cumsum()])
    larger = np.maximum(own, nearest)
    counted = (sizes.repeat(sizes) > 1) & (larger > 0)
    each = np.divide(nearest - own, larger, out=np.zeros(len(X)), where=counted)
    return float(np.average(each, weights=None if weights is None else weights[order]))


def silhouette_or_worst(X: Floats, labels: Ints) -> float:
    """Score one cluster as -1, so that it ranks last and does not stop a search."""
    usable = has_contour(X)
    require_rows_to_score(usable)
    return silhouette_score(X, labels) if len(np.unique(labels[usable])) > 1 else -1.0


def require_rows_to_score(usable: Mask) -> None:
    if not usable.any():
        raise ValueError("No row has a contour, so there is nothing to score.")


@compiled
def _mean_distances(X: Floats, bounds: Ints) -> tuple[Floats, Floats]:
    """Each row's mean distance to its own cluster and to the nearest other; X is sorted."""
    n_rows, n_columns = X.shape
    own, nearest = np.zeros(n_rows), np.full(n_rows, np.inf)
    shifted, norms = np.empty((n_rows, n_columns), np.float32), np.empty(n_rows, np.float32)
    sums = np.zeros(n_rows)
    for a in range(len(bounds) - 1):
        first, stop = bounds[a], bounds[a + 1]
        _shift(X[first:], stop - first, shifted[first:], norms[first:])
        for b in range(a, len(bounds) - 1):
            low, high = bounds[b], bounds[b + 1]
            for i in range(first, stop, TILE):
                i_end = min(i + TILE, stop)
                for j in range(i if a == b else low, high, TILE):
                    j_end = min(j + TILE, high)
                    products = np.dot(shifted[i:i_end], shifted[j:j_end].T)
                    row_sums, column_sums = _sum_tile(products, norms[i:i_end], norms[j:j_end])
                    for row in range(i, i_end):
                        sums[row] += row_sums[row - i]
                    for row in range(j, j_end if j != i else j):  # a diagonal tile counts once
                        sums[row] += column_sums[row - j]
            for row in range(first, stop):
                if a == b:
                    own[row] = sums[row] / max(stop - first - 1, 1)
                else:
                    nearest[row] = min(nearest[row], sums[row] / (high - low))
                sums[row] = 0
            for row in range(low, high if a != b else low):
                nearest[row] = min(nearest[row], sums[row] / (stop - first))
                sums[row] = 0
    return own, nearest


@compiled_fast
def _shift(X: Floats, size: int, shifted: Floats, norms: Floats) -> None:
    """Measure from the mean of the first rows, so that float32 resolves a tight cluster."""
    mean = np.zeros(X.shape[1])
    for row in range(size):
        for column in range(X.shape[1]):
            mean[column] += X[row, column] / size
    for row in range(len(X)):
        total = 0.0
        for column in range(X.shape[1]):
            shifted[row, column] = X[row, column] - mean[column]
            total += float(shifted[row, column]) ** 2
        norms[row] = total


@compiled_fast
def _sum_tile(products: Floats, row_norms: Floats, column_norms: Floats) -> tuple[Floats, Floats]:
    row_sums = np.zeros(len(row_norms), np.float32)
    column_sums = np.zeros(len(column_norms), np.float32)
    for i in range(len(row_norms)):
        total, norm, line = np.float32(0), row_norms[i], products[i]
        for j in range(len(column_norms)):
            both = norm + column_norms[j]
            square = both - np.float32(2) * line[j]
            distance = math.sqrt(square if square > ROUNDING * both else np.float32(0))
            total += distance
            column_sums[j] += distance
        row_sums[i] = total
    return row_sums, column_sums
