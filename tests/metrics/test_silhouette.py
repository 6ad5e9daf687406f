import numpy as np
import pytest
from sklearn import metrics

import sklearn_prosody as sp


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "n_clusters", "spread"),
    [(1500, 50, 3, 1), (900, 1, 4, 1), (600, 5, 200, 1), (800, 8, 2, 1e-4), (5, 2, 3, 1)],
)
@pytest.mark.parametrize("offset", [0, 1e6])
def test_equals_scikit_learn(n_rows, n_columns, n_clusters, spread, offset):
    random = np.random.default_rng(0)
    labels = random.integers(n_clusters, size=n_rows)
    X = random.normal(size=(n_clusters, n_columns))[labels] + random.normal(
        0, spread, (n_rows, n_columns)
    )
    assert sp.silhouette_score(X + offset, labels) == pytest.approx(
        metrics.silhouette_score(X, labels), abs=1e-5
    )


def test_duplicate_rows_and_text_labels():
    random = np.random.default_rng(0)
    X = random.normal(size=(6, 50))[random.integers(6, size=700)]
    labels = np.where(X[:, 0] > 0, "high", "low")
    assert sp.silhouette_score(X, labels) == pytest.approx(
        metrics.silhouette_score(X, labels), abs=1e-5
    )
    assert sp.silhouette_score(np.ones((4, 2)), [0, 0, 1, 1]) == 0


def test_errors():
    with pytest.raises(ValueError, match="at least 2 clusters"):
        sp.silhouette_score(np.eye(3), [0, 0, 0])
    with pytest.raises(ValueError, match="one per row"):
        sp.silhouette_score(np.eye(3), [0, 1])
