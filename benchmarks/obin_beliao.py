"""Table 1, Figure 3 and the correlation analysis of Obin and Belião (2018), run again.

    python benchmarks/obin_beliao.py [FOLDER ...]

With no folder it runs on timit_sample and librispeech_mfa; a full TIMIT goes in as it is.
Figures go to the folder out.
"""

import sys
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import data_folder, show
from matplotlib.figure import Figure
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

import sklearn_prosody as sp

K = 9  # the paper does not say
MASKINGS, DECAYS = (0, 0.1, 0.25, 0.5), (0, 1e-4, 1e-3)
VARIANTS = {"SAE": (0, 0), "SDA": (0.25, 0), "SDA + sparsity": (0.25, 1e-4)}
SDA = sp.StackedDenoisingAutoencoder


def paper_contours(folder: Path) -> np.ndarray:
    pitch = sp.SwipePitch(method="classic", fmin=75, fmax=350, threshold=0.25, n_jobs=-1)
    return sp.SyllableContours(unit="hz").fit_transform(
        sp.drop_unvoiced(pitch.transform(sp.read_corpus(folder)))
    )


def scores(model: Any, X: np.ndarray) -> dict[str, float]:
    code = sp.silhouette_scorer(model, X, space="code")
    labels = model.predict(X)
    return {
        "RMSE, Hz": -sp.neg_rmse_scorer(model, X),
        "SI, contours": 100 * sp.silhouette_scorer(model, X),
        "SI, code": 100 * code,
        "Largest cluster %": 100 * np.bincount(labels).max() / len(labels),
    }


def correlations(grid: pd.DataFrame) -> list[dict[str, str]]:
    """Pearson's r with each factor, and the multiple correlation with both, with its F test."""
    rows, factors, n = [], grid[["masking", "decay"]], len(grid)
    for name in ("RMSE, Hz", "SI, contours", "SI, code"):
        found = {factor: stats.pearsonr(column, grid[name]) for factor, column in factors.items()}
        design = np.c_[np.ones(n), factors]
        r = np.corrcoef(design @ np.linalg.lstsq(design, grid[name])[0], grid[name])[0, 1]
        found["both"] = r, stats.f.sf(r**2 / 2 / ((1 - r**2) / (n - 3)), 2, n - 3)
        rows.append({"Score": name} | {k: f"{r:.2f} (p = {p:.2f})" for k, (r, p) in found.items()})
    return rows


def draw_figure_3(networks: dict[tuple[float, float], Any], path: Path) -> None:
    panels = {"SAE": (0, 0), "SDA": (0.25, 0), "SDA, strong sparsity": (0.25, 1e-3)}
    figure = Figure((10, 3), layout="constrained")
    for ax, (title, key) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        sp.plotting.plot_templates(networks[key], ax=ax).set(title=title, ylabel="Hz")
        ax.get_legend().remove()
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=90)


def rerun(folder: Path) -> None:
    X, kmeans = paper_contours(folder), {"n_clusters": K, "n_init": 10, "random_state": 0}
    networks = {
        (masking, decay): SDA.from_paper(
            "sae", n_clusters=K, masking=masking, weight_decay=decay, random_state=0
        ).fit(X)
        for masking, decay in product(MASKINGS, DECAYS)
    }
    models = {
        "k-means": KMeans(**kmeans).fit(X),
        "SOM": sp.SOMClusterer((3, 3), random_state=0).fit(X),
        "5-DCT + k-means": make_pipeline(sp.DCTStylizer(include_mean=False), KMeans(**kmeans)).fit(
            X
        ),
        "DCT + 5-PCA + k-means": make_pipeline(sp.DCTStylizer(50), PCA(5), KMeans(**kmeans)).fit(X),
        **{name: networks[key] for name, key in VARIANTS.items()},
        "Default autoencoder": SDA(n_clusters=K, random_state=0).fit(X),
    }
    show(
        f"Table 1 on {folder.name}: {len(X):,} contours",
        [{"Model": k} | scores(m, X) for k, m in models.items()],
    )
    grid = [{"masking": m, "decay": d} | scores(model, X) for (m, d), model in networks.items()]
    show("Correlations over the paper's grid", correlations(pd.DataFrame(grid)))
    draw_figure_3(networks, Path("out") / f"obin-{folder.name}.png")


if __name__ == "__main__":
    for source in sys.argv[1:] or map(data_folder, ["timit_sample", "librispeech_mfa"]):
        rerun(Path(source))
