"""Codebooks for contours whose points have weights: learning them, and coding with them.

A contour is coded as a sum, of one entry from each stage's codebook.
"""

import numpy as np
from sklearn.cluster import kmeans_plusplus

from .._utils.arrays import sample_rows
from .._utils.types import Floats, Ints
from ..cluster.centres import cluster_sums

# Rows to learn from, for each entry. A corpus with fewer is filled up with varied copies.
MIN_ROWS_PER_ENTRY, MAX_ROWS_PER_ENTRY, MAX_ROWS = 80, 200, 50_000
# How the copies vary, as other speakers would: semitones of level, the logarithm of the range, and
# the share that is turned upside down.
LEVEL_SPREAD, RANGE_SPREAD, INVERTED_SHARE = 1.0, 0.3, 0.2
N_ROUNDS = 15
# The nearest entry of one stage does not always lead to the nearest sum, so several are followed.
BEAM = 6
_BLOCK_VALUES = 1 << 17


def fit_codebooks(
    contours: Floats, weights: Floats, n_entries: int, n_stages: int, random: np.random.RandomState
) -> Floats:
    """K-means on what the earlier stages leave. Each stage's entries run from low to high."""
    rows = sample_rows(len(contours), max(MAX_ROWS, MAX_ROWS_PER_ENTRY * n_entries), random)
    copied = np.resize(rows, max(0, MIN_ROWS_PER_ENTRY * n_entries * n_stages - len(rows)))
    gains = np.exp(random.normal(0, RANGE_SPREAD, (len(copied), 1)))
    gains[random.rand(len(copied)) < INVERTED_SHARE] *= -1
    copies = contours[copied] * gains + random.normal(0, LEVEL_SPREAD, gains.shape)
    left, weights = np.vstack([contours[rows], copies]), weights[np.r_[rows, copied]]
    codebooks = []
    for _ in range(n_stages):
        entries = _weighted_kmeans(left, weights, n_entries, random)
        codebooks.append(entries[entries.mean(axis=1).argsort()])
        left = left - codebooks[-1][_nearest(left, weights, codebooks[-1])]
    return np.array(codebooks)


def _weighted_kmeans(
    contours: Floats, weights: Floats, n_entries: int, random: np.random.RandomState
) -> Floats:
    entries, _ = kmeans_plusplus(
        contours, n_entries, sample_weight=weights.sum(axis=1), random_state=random
    )
    terms = np.hstack([contours * weights, weights])
    for _ in range(N_ROUNDS):
        labels = _nearest(contours, weights, entries)
        sums, totals = np.hsplit(cluster_sums(terms, labels, n_entries)[0], 2)
        np.divide(sums, totals, out=entries, where=totals > 0)
    return entries


def _nearest(contours: Floats, weights: Floats, entries: Floats) -> Ints:
    return encode(contours, weights, entries[None])[:, 0]


def encode(contours: Floats, weights: Floats, codebooks: Floats) -> Ints:
    """For each row, the entries whose sum has the least weighted squared error that is found."""
    n_stages, n_entries, _ = codebooks.shape
    size = max(16, _BLOCK_VALUES // (n_entries * (BEAM if n_stages > 1 else 1)))
    # The error, less the contour's own square, is a product of these and the weighted contour.
    factors = np.concatenate([codebooks**2, -2 * codebooks], axis=2).transpose(0, 2, 1).copy()
    tokens = np.empty((len(contours), n_stages), np.int64)
    for start in range(0, len(contours), size):
        block = slice(start, start + size)
        tokens[block] = _search(contours[block, None], weights[block, None], codebooks, factors)
    return tokens


def _search(left: Floats, weights: Floats, codebooks: Floats, factors: Floats) -> Ints:
    """``left`` is what each path leaves of each row, of shape (rows, paths, points)."""
    rows, (n_stages, n_entries, n_points) = np.arange(len(left))[:, None], codebooks.shape
    paths = np.empty((len(left), 1, 0), np.int64)
    for stage in range(n_stages):
        terms = np.concatenate(np.broadcast_arrays(weights, weights * left), axis=2)
        errors = terms.reshape(-1, 2 * n_points) @ factors[stage]
        if stage:
            errors += (weights * left**2).sum(axis=2).reshape(-1, 1)
        errors = errors.reshape(len(left), -1)
        if stage == n_stages - 1:
            best = errors.argmin(axis=1)[:, None]
        else:
            best = errors.argpartition(min(BEAM, errors.shape[1] - 1), axis=1)[:, :BEAM]
        path, entry = np.divmod(best, n_entries)
        left = left[rows, path] - codebooks[stage][entry]
        paths = np.concatenate([paths[rows, path], entry[..., None]], axis=2)
    return paths[:, 0]
