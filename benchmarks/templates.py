"""What the default recipe finds in tones and in running speech."""

import numpy as np
from common import data_folder, show
from sklearn.metrics import adjusted_rand_score

import sklearn_prosody as sp

CORPORA = {
    "mandarin_tones": ("metadata.csv", {"unit": "file"}),
    "emodb": ("syllables.csv", {"speaker": r"^(\d\d)"}),
    "timit_sample": ("", {"speaker": "folder"}),
    "librispeech_mfa": ("", {"speaker": "folder"}),
}


def summary(name: str) -> dict[str, object]:
    source, options = CORPORA[name]
    table = sp.SwipePitch(n_jobs=-1).transform(
        sp.read_corpus(data_folder(name) / source, **options)
    )
    recipe = sp.choose_recipe(table)
    model = recipe.pipeline().fit(table)
    labels = model.predict(table)
    shares = np.bincount(labels[labels >= 0]) / (labels >= 0).sum()
    return {
        "Set": name,
        "Verdict": recipe.structure,
        "Excess": recipe.comparison["excess"].max(),
        "k": recipe.k,
        "Shares": f"{shares.min():.0%} to {shares.max():.0%}",
        "Shape R²": sp.shape_r2(model[:2].transform(table), labels),
        "ARI with the tones": adjusted_rand_score(table["tone"], labels)
        if "tone" in table
        else None,
    }


if __name__ == "__main__":
    show("Templates with all settings at their defaults", [summary(name) for name in CORPORA])
