"""How often the verdict of choose_recipe is right, on simulated contours."""

import warnings
from collections.abc import Iterator

import pandas as pd
from common import show

import sklearn_prosody as sp
from sklearn_prosody.datasets import CONTINUA, TONE_SYSTEMS, make_contours

# Neither the method nor its calibration was chosen on these.
SEEDS = range(500, 510)
# Contours, and speakers.
SIZES = ((60, 4), (300, 4), (300, 1), (300, 30), (1000, 4))


def verdicts() -> Iterator[dict[str, object]]:
    for n_rows, n_speakers in SIZES:
        for kind in CONTINUA + TONE_SYSTEMS:
            for seed in SEEDS:
                table = make_contours(kind, n_rows, n_speakers, random_state=seed)
                recipe = sp.choose_recipe(table)
                said = recipe.structure
                if said == "categories" and kind in TONE_SYSTEMS:
                    said = "right count" if recipe.k == table["tone"].nunique() else "wrong count"
                yield {"rows": n_rows, "speakers": n_speakers, "kind": kind, "said": said}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    found = pd.DataFrame(verdicts())
    for title, kinds in ("Continua", CONTINUA), ("Tone systems", TONE_SYSTEMS):
        rows = found[found["kind"].isin(kinds)]
        for by in [rows["rows"], rows["speakers"]], [rows["kind"]]:
            shares = 100 * pd.crosstab(by, rows["said"], normalize="index")
            show(f"{title}, %", shares.reset_index(), 1)
