"""The saved models of tests/models, and their inputs.

When the format version rises, run this file once to add that version's folder.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from helpers import sawtooth, tracked
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

import sklearn_prosody as sp
from sklearn_prosody.persistence import FORMAT_VERSION

# Closed forms, so that no change to a tracker or the synthesiser moves them.
STARTS = np.arange(40) * 0.15
TRACKED = tracked(
    150 * 2 ** (np.sin(np.arange(1200) ** 1.2 / 40) / 4),
    np.c_[STARTS, STARTS + 0.15].tolist(),
    speaker="a",
    mark=STARTS + 0.06,
)
TONES = pd.DataFrame(
    {"audio": [(sawtooth(f0, 0.3), 16000) for f0 in range(100, 300, 10)], "start": 0, "end": 0.3}
)
SMALL = {"hidden_layer_sizes": (8,), "max_steps": 100, "random_state": 0}


def contours(*steps, **options):
    return make_pipeline(sp.SwipePitch(), sp.SyllableContours(20, **options), *steps)


def windows(step):
    return make_pipeline(sp.SpectrogramWindows(2, n_mels=8), step)


MODELS = {
    "autoencoder": contours(sp.StackedDenoisingAutoencoder(3, 3, **SMALL), center="speaker"),
    "mixture": contours(
        sp.DCTStylizer(), sp.TemplateClusterer(3, "gmm", random_state=0), landmarks="mark"
    ),
    "balanced": contours(sp.PCAStylizer(), sp.TemplateClusterer(3, balance=True, random_state=0)),
    "ward": contours(sp.PolynomialStylizer(), sp.TemplateClusterer(3, "ward")),
    "som": contours(sp.SplineStylizer(), sp.SOMClusterer((2, 2))),
    "kmeans": contours(StandardScaler(), PCA(3), KMeans(3, random_state=0)),
    "tones": sp.TemplatePipeline(
        contours(
            sp.DCTStylizer(3),
            sp.TemplateClusterer(3, "tmm", random_state=0),
            center="speaker",
            scale="speaker",
        ).steps
    ),
    "seeded": contours(sp.PCAStylizer(), sp.SeededTemplates()),
    "joined": make_pipeline(
        sp.SwipePitch(),
        make_union(sp.SyllableContours(20), sp.SyllableContours(5, center="speaker")),
        sp.TemplateClusterer(3, "average"),
    ),
    "orthogonal": windows(sp.OrthogonalAutoencoder(3, **SMALL)),
    "regressor": windows(sp.OrthogonalAutoencoderRegressor(3, **SMALL)),
    "baseline": windows(sp.PaperBaseline("dsn", **SMALL)),
}
INPUTS = {
    name: TRACKED if "swipepitch" in model.named_steps else TONES for name, model in MODELS.items()
}


def results(model, X):
    parts = [model.predict(X), model[:-1].transform(X)]
    # Version 1's TemplateClusterer had no transform to record.
    if hasattr(model, "transform") and not isinstance(model[-1], sp.TemplateClusterer):
        parts.append(model.transform(X))
    if hasattr(model[-1], "reconstruct"):
        parts.append(model[-1].reconstruct(model[0].transform(X)))
    else:
        parts.append(sp.get_templates(model))
    return np.concatenate([np.ravel(part) for part in parts])


if __name__ == "__main__":
    folder = Path(__file__).parent / "models" / f"v{FORMAT_VERSION}"
    folder.mkdir(parents=True)
    for name, model in MODELS.items():
        nuisance = (
            {f"{model.steps[-1][0]}__nuisance": np.arange(20) % 2} if INPUTS[name] is TONES else {}
        )
        model.fit(INPUTS[name], np.arange(len(INPUTS[name])) // 10, **nuisance)
        sp.save_model(model, folder / f"{name}.npz")
    np.savez(folder / "expected.npz", **{n: results(m, INPUTS[n]) for n, m in MODELS.items()})
