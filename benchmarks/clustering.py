"""The SOM and the silhouette beside their peers: clustering.py [maps] [large] [silhouette]"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from common import data_folder, paper_sized_contours, show, timed
from fastersom import SOM
from minisom import MiniSom
from scipy.spatial.distance import cdist
from sklearn import metrics

import sklearn_prosody as sp

SIDES, MIN_ROWS_PER_UNIT, N_ROUNDS = (4, 7, 10, 15), 3, 5
# Each set's source and unit; a table's own times are kept. The method was tuned on the first two.
RECORDED = {
    "librispeech_mfa": ("librispeech_mfa", "syllable"),
    "emodb": ("emodb/syllables.csv", "syllable"),
    "mandarin_tones": ("mandarin_tones/metadata.csv", "file"),
    "cantonese_tones": ("cantonese_tones/metadata.csv", "file"),
    "english_tunes": ("english_tunes/words.csv", "syllable"),
}
F0_TABLES = {
    "kaland_contours": "kaland_contours/pmy_scripted_noun_phrases.csv",
    "gubian_diphthong_hiatus": "gubian_diphthong_hiatus/contours.csv",
}


def contour_sets() -> dict[str, np.ndarray]:
    tables = {name: sp.read_corpus(data_folder(p), unit=u) for name, (p, u) in RECORDED.items()}
    tables |= {name: sp.read_contours(data_folder(path)) for name, path in F0_TABLES.items()}
    step = sp.SyllableContours(gaps="bridge")
    return {k: step.fit_transform(sp.drop_unvoiced(t, gaps="bridge")) for k, t in tables.items()}


def our_map(X: np.ndarray, side: int) -> np.ndarray:
    return sp.SOMClusterer((side, side), random_state=0).fit(X).cluster_centers_


def fastersom_map(X: np.ndarray, side: int) -> np.ndarray:
    return np.asarray(SOM(side, side, random_state=0).fit(X).weights_)


def minisom_map(X: np.ndarray, side: int) -> np.ndarray:
    som = MiniSom(side, side, X.shape[1], random_seed=0)
    som.pca_weights_init(X)
    som.train(X, 2, use_epochs=True)
    return som.get_weights()


MAPS: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "here": our_map,
    "fastersom": fastersom_map,
    "MiniSom": minisom_map,
}


def map_errors(X: np.ndarray, weights: np.ndarray, side: int) -> tuple[float, float]:
    """The quantisation and the topographic error. Units touch if they share a side or a corner."""
    distances = cdist(X, np.reshape(weights, (side**2, -1)))
    rows, columns = np.divmod(distances.argpartition(1, axis=1)[:, :2], side)
    apart = np.maximum(np.ptp(rows, axis=1), np.ptp(columns, axis=1)) > 1
    return distances.min(axis=1).mean(), apart.mean()


def compare_maps(train: np.ndarray, test: np.ndarray, side: int) -> dict[str, float]:
    errors = {name: map_errors(test, fit(train, side), side) for name, fit in MAPS.items()}
    row = {f"TE, {name}": both[1] for name, both in errors.items()}
    return row | {f"QE, {name}": both[0] for name, both in errors.items()}


def compare_speeds(X: np.ndarray, side: int) -> dict[str, float]:
    """The two take turns, so that a busy machine slows both alike."""
    calls = lambda: our_map(X, side), lambda: fastersom_map(X, side)
    ours, theirs = np.min([[timed(call)[1] for call in calls] for _ in range(N_ROUNDS)], axis=0)
    return {"ms": 1000 * ours, "× fastersom": theirs / ours}


def mixed_in_pairs(X: np.ndarray, n_rows: int = 74_284) -> np.ndarray:
    first, second = X[np.random.default_rng(0).integers(len(X), size=(2, n_rows))]
    return first + 0.2 * second


def show_ratios(title: str, results: list[dict[str, float]]) -> None:
    table, rows = pd.DataFrame(results), []
    for error in "TE", "QE":
        ours, best = table[f"{error}, here"], table.filter(regex=f"{error}, [fM]").min(axis=1)
        row = {"Error": error, "Maps": len(table), "At or below both": (ours <= best).sum()}
        ratios = ours / best
        rows.append(row | {"Median ratio to the better": ratios.median(), "Worst": ratios.max()})
    show(title, rows, 3)


def show_maps(sets: dict[str, np.ndarray]) -> None:
    rows = [
        {"Set": name, "Rows": len(X)} | compare_maps(X, X, 10) | compare_speeds(X, 10)
        for name, X in sets.items()
    ]
    show("Maps of 10 × 10: topographic error (TE) and quantisation error (QE)", rows, 3)
    fitted, unseen = [], []
    for contours in sets.values():
        for X in contours, sp.DCTStylizer().fit_transform(contours):
            test, train = np.split(np.random.default_rng(0).permutation(X), [len(X) // 3])
            for side in (s for s in SIDES if len(X) >= MIN_ROWS_PER_UNIT * s**2):
                fitted.append(compare_maps(X, X, side))
                unseen.append(compare_maps(train, test, side))
    show_ratios("Contours and their DCT codes, on maps of 4 to 15 units a side", fitted)
    show_ratios("The same, on a third of the rows that was left out of fitting", unseen)


def show_large_maps(sets: dict[str, np.ndarray]) -> None:
    large = {name: mixed_in_pairs(sets[name]) for name in list(sets)[::2]}
    rows = [{"Set": k} | compare_maps(X, X, 10) | compare_speeds(X, 10) for k, X in large.items()]
    show("Maps of 10 × 10, on each set's contours mixed in pairs to 74,284 rows", rows, 3)


def silhouette_table(X: np.ndarray) -> list[dict[str, object]]:
    labels = sp.TemplateClusterer(9, random_state=0).fit_predict(X)
    sp.silhouette_score(X[:99], labels[:99])
    results = {
        "sklearn_prosody": timed(lambda: sp.silhouette_score(X, labels)),
        "scikit-learn": timed(lambda: metrics.silhouette_score(X, labels)),
    }
    return [{"Library": k, "Seconds": s, "Silhouette": v} for k, (v, s) in results.items()]


if __name__ == "__main__":
    torch.set_num_threads(1)
    parts = sys.argv[1:] or ["maps", "large", "silhouette"]
    sets = contour_sets() if {"maps", "large"} & set(parts) else {}
    if "maps" in parts:
        show_maps(sets)
    if "large" in parts:
        show_large_maps(sets)
    if "silhouette" in parts:
        show("Exact silhouette, k = 9", silhouette_table(paper_sized_contours()), 8)
