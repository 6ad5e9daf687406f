"""Print ``CALIBRATION`` of stats/categories.py: how sure a valley looks where there is none.

python tools/calibrate_valleys.py    (about ten minutes on one core)
"""

import numpy as np
import pandas as pd

import sklearn_prosody as sp
from sklearn_prosody.stats.categories.verdict import (
    CALIBRATION,
    cleaned_landscape,
    trusted_contours,
)

N_SEEDS, FALSE_ALARMS = 30, 0.005
# The tests and the benchmark use other seeds.
FIRST_SEED = 10_000


def surest_valley(kind: str, n_rows: int, seed: int) -> float:
    """Try with and without height, as the command does. Odd seeds pool four speakers."""
    table = sp.datasets.make_contours(kind, n_rows, (1, 4)[seed % 2], random_state=seed)
    random, evidence = np.random.RandomState(seed), []
    for center in "speaker", "contour":
        X, names = trusted_contours(table, sp.SyllableContours(center=center), random)
        has_height = center == "speaker"
        speakers = pd.factorize(names)[0] if has_height and seed % 2 else None
        evidence.append(cleaned_landscape(X, speakers, has_height, random)[0].evidence(2))
    return max(evidence)


if __name__ == "__main__":
    seeds = range(FIRST_SEED, FIRST_SEED + N_SEEDS)
    for n_rows in CALIBRATION:
        found = pd.DataFrame(
            {kind: [surest_valley(kind, n_rows, s) for s in seeds] for kind in sp.datasets.CONTINUA}
        )
        needed = np.quantile(found, 1 - FALSE_ALARMS)
        worst = (found > needed).mean().nlargest(1).to_dict()
        print(f"{n_rows}: {needed:.2f}, at which the worst kind is {worst}", flush=True)
