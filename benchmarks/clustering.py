"""The SOM and the silhouette beside their peers, on 74,284 contours of 50 points."""

import numpy as np
import torch
from common import paper_sized_contours, show, timed
from fastersom import SOM
from minisom import MiniSom
from scipy.spatial.distance import cdist
from sklearn import metrics

import sklearn_prosody as sp

SIDE = 10


def mini_som(X: np.ndarray) -> np.ndarray:
    som = MiniSom(SIDE, SIDE, X.shape[1], random_seed=0)
    som.pca_weights_init(X)
    som.train(X, 2, use_epochs=True)
    return som.get_weights()


def map_errors(X: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    """One measure for all three maps: units touch if they share a side or a corner."""
    distances = cdist(X, np.reshape(weights, (SIDE**2, -1)))
    first, second = np.divmod(distances.argpartition(1, axis=1)[:, :2].T, SIDE)
    apart = np.maximum(np.abs(first[0] - first[1]), np.abs(second[0] - second[1])) > 1
    return {"Quantisation error": distances.min(axis=1).mean(), "Topographic error": apart.mean()}


def som_table(X: np.ndarray) -> list[dict[str, object]]:
    torch.set_num_threads(1)
    maps = {
        "SOMClusterer": lambda: (
            sp.SOMClusterer((SIDE, SIDE), random_state=0).fit(X).cluster_centers_
        ),
        "fastersom": lambda: np.asarray(SOM(SIDE, SIDE, random_state=0).fit(X).weights_),
        "MiniSom, 2 epochs": lambda: mini_som(X),
    }
    results = {name: timed(fit, 3) for name, fit in maps.items()}
    return [
        {"Map": k, "Seconds": s} | map_errors(X, weights) for k, (weights, s) in results.items()
    ]


def silhouette_table(X: np.ndarray) -> list[dict[str, object]]:
    labels = sp.TemplateClusterer(9, random_state=0).fit_predict(X)
    sp.silhouette_score(X[:99], labels[:99])
    results = {
        "sklearn_prosody": timed(lambda: sp.silhouette_score(X, labels)),
        "scikit-learn": timed(lambda: metrics.silhouette_score(X, labels)),
    }
    return [{"Library": k, "Seconds": s, "Silhouette": v} for k, (v, s) in results.items()]


if __name__ == "__main__":
    contours = paper_sized_contours()
    show("Self-organising map, 10 × 10", som_table(contours), 3)
    show("Exact silhouette, k = 9", silhouette_table(contours), 8)
