"""Cluster centres: finding them by k-means, and assigning rows to them."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from sklearn.cluster import KMeans

from .._utils.arrays import BLOCK_ROWS, sample_rows
from .._utils.compiling import compiled
from .._utils.types import Floats, Ints
from ..dsp.components import principal_axes

# Restarts need only a few rows to find the best solution. One last run on more rows refines it.
RESTART_ROWS, FINAL_ROWS = 5_000, 100_000
N_RESTARTS = 10
# At scikit-learn's usual tolerance, a run on a continuum stops well short of its optimum.
TOLERANCE = 1e-6
# A search tree saves time from this many rows on, if so few axes hold so much of the variance.
TREE_ROWS, TREE_AXES, TREE_VARIANCE = 1_000, 6, 0.97
_BLOCK_VALUES = 1 << 15


def fit_kmeans(
    X: Floats,
    n_clusters: int,
    random: np.random.RandomState,
    weights: Floats | None = None,
    n_init: int = N_RESTARTS,
) -> Floats:
    """Return the centres of the best of several runs."""
    model = KMeans(n_clusters, n_init=n_init, tol=TOLERANCE, random_state=random)
    for limit in max(RESTART_ROWS, 20 * n_clusters), max(FINAL_ROWS, 200 * n_clusters):
        # The same rows for every seed, so that enough starts agree on the result.
        rows = sample_rows(len(X), limit, np.random.RandomState(0))
        centres = model.fit(
            X[rows], sample_weight=None if weights is None else weights[rows]
        ).cluster_centers_
        if len(rows) == len(X):
            break
        model = KMeans(n_clusters, init=centres)
    return centres


def nearest_centre(X: Floats, centres: Floats) -> Ints:
    """The number of each row's nearest centre."""
    return two_nearest(X, centres, measure=False)[0][:, 0].copy()


def nearest_of_many(X: Floats, centres: Floats) -> Ints:
    """Each row's nearest of thousands of centres, by a search tree where that is quicker."""
    if len(X) >= TREE_ROWS:
        _, axes, variances = principal_axes(centres)
        if variances[:TREE_AXES].sum() >= TREE_VARIANCE * variances.sum():
            return KDTree(centres @ axes.T, leafsize=32).query(X @ axes.T)[1]
    return nearest_centre(X, centres)


def two_nearest(X: Floats, centres: Floats, measure: bool = True) -> tuple[Ints, Floats]:
    """Each row's nearest and second nearest centre; if asked, its distance to the nearest."""
    origin = centres.mean(axis=0)  # far from zero, the products below would lose their digits
    arms = centres - origin
    thresholds = np.einsum("ij,ij->i", arms, arms) / 2 + arms @ origin
    nearest, distances = np.empty((len(X), 2), np.int64), np.empty(len(X) * measure)
    size = min(BLOCK_ROWS, max(64, _BLOCK_VALUES // len(centres)))
    for start in range(0, len(X), size):
        part = slice(start, start + size)
        _best_two(arms @ X[part].T, thresholds, nearest[part])
        if measure:
            errors = X[part] - centres[nearest[part, 0]]
            distances[part] = np.sqrt(np.einsum("ij,ij->i", errors, errors))
    return nearest, distances


@compiled
def _best_two(products: Floats, thresholds: Floats, nearest: Ints) -> None:
    """Fill ``nearest``. ``products`` has a column for each row, so the comparisons vectorise."""
    n_rows = products.shape[1]
    best = np.full(n_rows, -np.inf, products.dtype)
    second = np.full(n_rows, -np.inf, products.dtype)
    winner, runner_up = np.zeros(n_rows, products.dtype), np.zeros(n_rows, products.dtype)
    for centre in range(len(products)):
        line, threshold, name = products[centre], thresholds[centre], np.float32(centre)
        for i in range(n_rows):
            value, top, top_name = line[i] - threshold, best[i], winner[i]
            lost, lost_name = (top, top_name) if value > top else (value, name)
            best[i], winner[i] = (value, name) if value > top else (top, top_name)
            runner_up[i] = lost_name if lost > second[i] else runner_up[i]
            second[i] = lost if lost > second[i] else second[i]
    for i in range(n_rows):
        nearest[i, 0], nearest[i, 1] = winner[i], runner_up[i]


def cluster_sums(
    X: Floats, labels: Ints, n_clusters: int, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """The weighted sum of each cluster's rows, and its total weight."""
    weights = np.ones(len(X)) if weights is None else weights
    members = csr_array((weights, labels, np.arange(len(X) + 1)), shape=(len(X), n_clusters))
    return members.T @ X, members.sum(axis=0)


def order_by_size(labels: Ints, n_clusters: int, weights: Floats | None = None) -> Ints:
    """The old labels, largest cluster first."""
    return np.argsort(-np.bincount(labels, weights, n_clusters), kind="stable")


def split_largest(X: Floats, labels: Ints, n_clusters: int) -> Ints:
    """Halve the clusters of greatest scatter until there are so many, or no rows differ."""
    labels = np.unique(labels, return_inverse=True)[1]
    for new in range(labels.max() + 1, n_clusters):
        scatters = [X[labels == k].var(axis=0).sum() * (labels == k).sum() for k in range(new)]
        rows = np.flatnonzero(labels == np.argmax(scatters))
        mean, axes, _ = principal_axes(X[rows])
        is_beyond = (X[rows] - mean) @ axes[0] > 0
        if is_beyond.all() or not is_beyond.any():
            break
        labels[rows[is_beyond]] = new
    return labels
