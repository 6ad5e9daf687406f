"""What the default recipe finds in tones and in running speech, with no labels and with a few."""

from collections.abc import Iterator
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from common import data_folder, show
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import sklearn_prosody as sp

CORPORA = {
    "mandarin_tones": ("metadata.csv", {"unit": "file"}),
    "cantonese_tones": ("metadata.csv", {"unit": "file"}),
    "thai_sentences": ("syllables.csv", {"speaker": "folder"}),
    "emodb": ("syllables.csv", {"speaker": r"^(\d\d)"}),
    "timit_sample": ("", {"speaker": "folder"}),
    "librispeech_mfa": ("", {"speaker": "folder"}),
}
N_SEEDS, SEEDS_PER_TONE, DRAWS = 4, 3, range(100, 110)


@cache
def load(name: str) -> pd.DataFrame:
    source, options = CORPORA[name]
    return sp.SwipePitch(n_jobs=-1).transform(sp.read_corpus(data_folder(name) / source, **options))


def tone_sets() -> dict[str, pd.DataFrame]:
    sets = {name: load(name) for name in list(CORPORA)[:3]}
    return sets | {
        "Mandarin tones 1 and 3": sets["mandarin_tones"].query("tone in (1, 3)"),
        "Cantonese jyutnet": sets["cantonese_tones"].query("speaker == 'jyutnet'"),
    }


def tones(name: str, table: pd.DataFrame) -> dict[str, object]:
    recipe = sp.choose_recipe(table)
    agreement = adjusted_rand_score(table["tone"], recipe.pipeline().fit_predict(table))
    return {"Set": name, "Verdict": recipe.structure, "k": recipe.k, "ARI": agreement}


def seeded(name: str, table: pd.DataFrame) -> dict[str, object]:
    """Of the rows that are no seeds; one with no contour counts as wrong."""
    voiced, scores = sp.drop_unvoiced(table), []
    for draw in DRAWS:
        seeds = voiced.groupby("tone")["tone"].sample(SEEDS_PER_TONE, random_state=draw)
        rows, others = table.assign(seed=seeds), ~table.index.isin(seeds.index)
        model = sp.make_template_pipeline(rows, seeds="seed").fit(rows, rows["seed"])
        contours, is_right = (
            model["syllablecontours"].transform(rows),
            model.predict(rows) == rows["tone"],
        )
        unnamed = sp.SeededTemplates().fit(contours, rows["seed"]).predict(contours) == rows["tone"]
        is_sure = model.predict_proba(rows).max(axis=1) > 0.9
        scores.append(
            [
                each.mean()
                for each in (is_right[others], unnamed[others], is_sure, is_right[is_sure])
            ]
        )
    names = ("Right", "With no speakers given", "Confidence over 0.9", "Of those, right")
    return {"Set": name, "Worst draw": 100 * min(scores)[0]} | dict(
        zip(names, 100 * np.mean(scores, axis=0), strict=True)
    )


def running_speech(name: str) -> dict[str, object]:
    table = load(name)
    models = [sp.make_template_pipeline(table, random_state=n).fit(table) for n in range(N_SEEDS)]
    contours = models[0]["syllablecontours"].transform(table)
    labels = [model.predict(table)[~np.isnan(contours[:, 0])] for model in models]
    contours = contours[~np.isnan(contours[:, 0])]
    return {
        "Set": name,
        "Verdict": sp.choose_recipe(table).structure,
        "Shape R²": sp.shape_r2(contours, labels[0]),
        "Smallest": np.bincount(labels[0]).min() / len(contours),
        "Nearest their own": np.mean(
            cdist(contours, sp.get_templates(models[0])).argmin(1) == labels[0]
        ),
        "Least ARI between seeds": min(
            adjusted_rand_score(*pair) for pair in combinations(labels, 2)
        ),
    }


def counts_found() -> Iterator[dict[str, object]]:
    """The verdict for every group of the Mandarin speakers, and for every two or three tones."""
    table = load("mandarin_tones")
    for column, sizes in ("speaker", (1, 2, 3)), ("tone", (2, 3)):
        for size in sizes:
            groups = combinations(sorted(set(table[column])), size)
            parts = [table[table[column].isin(group)] for group in groups]
            found = [
                r.k if r.structure == "categories" else r.structure
                for r in map(sp.choose_recipe, parts)
            ]
            yield {
                "Parts": f"{size} of the {column}s",
                "Tones": parts[0]["tone"].nunique(),
                "Found": found,
            }


if __name__ == "__main__":
    sets = tone_sets()
    show("Tones, with no labels", [tones(*pair) for pair in sets.items()], 3)
    show("The number of tones in parts of mandarin_tones", counts_found())
    show("Running speech", [running_speech(name) for name in list(CORPORA)[3:]], 3)
    del sets["Mandarin tones 1 and 3"]
    show("From three labels a tone, %", [seeded(*pair) for pair in sets.items()], 1)
