"""Cluster centres: finding them by k-means, and assigning rows to them."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.cluster import KMeans

from .._types import Floats, Ints

# Restarts on this many rows find the same basin as on all, which one last run then refines.
RESTART_ROWS = 5_000
N_RESTARTS = 10
_BLOCK_VALUES = 1 << 18


def sample_rows(n_rows: int, limit: int, random: np.random.RandomState) -> Ints:
    """All positions, or a sorted sample of ``limit`` of them."""
    return np.arange(n_rows) if n_rows <= limit else np.sort(random.permutation(n_rows)[:limit])


def fit_kmeans(
    X: Floats, n_clusters: int, random: np.random.RandomState, weights: Floats | None = None
) -> Floats:
    """Return the centres of the best of several runs."""
    rows = sample_rows(len(X), max(RESTART_ROWS, 20 * n_clusters), random)
    model = KMeans(n_clusters, n_init=N_RESTARTS, random_state=random)
    model.fit(X[rows], sample_weight=None if weights is None else weights[rows])
    if len(rows) < len(X):
        model = KMeans(n_clusters, init=model.cluster_centers_).fit(X, sample_weight=weights)
    return model.cluster_centers_


def nearest_centre(X: Floats, centres: Floats) -> Ints:
    origin = centres.mean(axis=0)  # far from zero, the products below would lose their digits
    centres = centres - origin
    half_norms = np.einsum("ij,ij->i", centres, centres) / 2
    labels = np.empty(len(X), np.int64)
    size = max(1, _BLOCK_VALUES // len(centres))
    for start in range(0, len(X), size):
        closeness = (X[start : start + size] - origin) @ centres.T
        closeness -= half_norms
        labels[start : start + size] = closeness.argmax(axis=1)
    return labels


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
