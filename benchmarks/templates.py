"""What the default recipe finds in tones and in running speech."""

from itertools import combinations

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


def counts_found() -> list[dict[str, object]]:
    """The choice of k, for every group of the Mandarin speakers, and for every three tones."""
    table = sp.read_corpus(data_folder("mandarin_tones") / "metadata.csv", unit="file")
    table, rows = sp.SwipePitch(n_jobs=-1).transform(table), []
    for column, sizes in ("speaker", (1, 2, 3)), ("tone", (2, 3)):
        for size in sizes:
            groups = combinations(sorted(set(table[column])), size)
            parts = [table[table[column].isin(group)] for group in groups]
            found = [sp.choose_recipe(part).k for part in parts]
            truth = parts[0]["tone"].nunique()
            rows.append({"Subsets": f"{size} of the {column}s", "Tones": truth, "k": found})
    return rows


if __name__ == "__main__":
    show("Templates with all settings at their defaults", [summary(name) for name in CORPORA])
    show("The number of tones in parts of mandarin_tones", counts_found())
