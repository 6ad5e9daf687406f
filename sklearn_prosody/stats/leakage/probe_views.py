"""What each kind of probe can see in a row, as columns made without the nuisance."""

import numpy as np
from scipy.stats import rankdata
from sklearn.utils.extmath import randomized_svd

from ..._utils.types import Floats

# Pairs are formed among at most this many columns, or else among as many principal components.
PAIRED_COLUMNS = 64
HIDDEN_UNITS = 256


def probe_view(probe: str, Z: Floats, random: np.random.RandomState) -> Floats:
    """A linear probe sees the columns, a network also their products, and trees their splits."""
    Z = standardised(Z).astype(np.float32)
    if probe == "linear":
        return Z
    few = Z if Z.shape[1] <= PAIRED_COLUMNS else components(Z, PAIRED_COLUMNS // 2, random)
    if probe == "mlp":
        weights = random.normal(0, few.shape[1] ** -0.5, (few.shape[1], HIDDEN_UNITS))
        hidden = np.tanh(2 * few @ weights + random.normal(size=HIDDEN_UNITS))
        return np.hstack([Z, Z**2, _products(few), hidden], dtype=np.float32)
    ranks = _centred_ranks(Z)
    splits = [ranks > 0, ranks > 0.25, ranks < -0.25, np.abs(ranks) > 0.25]
    return np.hstack([*splits, _products(np.sign(_centred_ranks(few)))], dtype=np.float32)


def standardised(X: Floats) -> Floats:
    """Columns of mean 0 and deviation 1, or of zeros where only rounding varies."""
    centred = X - X.mean(axis=0, dtype=float)
    spread = centred.std(axis=0)
    return centred / np.where(spread > 1e-9 * np.abs(X).max(axis=0), spread, np.inf)


def components(X: Floats, most: int, random: np.random.RandomState) -> Floats:
    """The leading principal components of centred columns, each of deviation 1."""
    scores, sizes, _ = randomized_svd(X, min(most, *X.shape), n_iter=3, random_state=random)
    return scores * (sizes > 1e-5 * sizes[0]) * len(X) ** 0.5


def _centred_ranks(X: Floats) -> Floats:
    return ((rankdata(X, axis=0) - 0.5) / len(X) - 0.5).astype(np.float32)


def _products(X: Floats) -> Floats:
    first, second = np.triu_indices(X.shape[1], 1)
    return X[:, first] * X[:, second]
