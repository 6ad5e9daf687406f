"""Whether rows get the same cluster when their speaker or recording is left out of the fit."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.validation import has_fit_parameter

from ..._utils.arrays import sample_rows
from ..._utils.threads import one_thread
from ..._utils.types import Floats, Ints
from ...segments.table import recording_numbers

MIN_SPEAKERS, N_SPLITS, STABILITY_ROWS = 3, 4, 3_000


def clustering_stability(
    clusterer: Any, codes: Floats, labels: Ints, table: pd.DataFrame, seeds: Any = None
) -> tuple[float, str] | None:
    """How far ``labels`` come back for rows that are left out of the fit, and what was left out.

    Seeds are never left out, as they are what defines their classes.
    """
    n_clusters, random = labels.max() + 1, np.random.RandomState(0)
    if not 2 <= n_clusters <= min(len(codes), STABILITY_ROWS) / 4:
        return None
    left_out, groups = stability_groups(table)
    is_seed = np.zeros(len(codes), bool) if seeds is None else seeds >= 0
    is_taken = is_seed.copy()
    is_taken[sample_rows(len(codes), STABILITY_ROWS, random)] = True
    agreements = []
    for part in rows_to_leave_out(groups, N_SPLITS, random):
        out, rest = is_taken & part & ~is_seed, is_taken & (~part | is_seed)
        if out.any() and rest.sum() >= n_clusters:
            model, params = clone(clusterer), {}
            if "speaker" in table and has_fit_parameter(model, "speakers"):
                params["speakers"] = table["speaker"].to_numpy()[rest]
            y = None if seeds is None else np.where(is_seed, seeds, np.nan)[rest]
            with one_thread():
                found = model.fit(codes[rest], y, **params).predict(codes[out])
            agreements.append(adjusted_rand_score(labels[out], found))
    return (float(np.mean(agreements)), left_out) if agreements else None


def stability_groups(table: pd.DataFrame) -> tuple[str, Ints]:
    """What to leave out together: speakers if there are enough, else recordings, else rows."""
    if "speaker" in table and table["speaker"].nunique() >= MIN_SPEAKERS:
        return "speakers", pd.factorize(table["speaker"])[0]
    numbers = recording_numbers(table)
    return ("recordings", numbers) if numbers.max(initial=0) else ("rows", np.arange(len(table)))


def rows_to_leave_out(
    groups: np.ndarray, n_splits: int, random: np.random.RandomState
) -> list[np.ndarray]:
    """Deal the groups into parts at random, and mark the rows of each part."""
    codes, names = pd.factorize(groups, use_na_sentinel=False)
    n_parts = min(n_splits, len(names))
    hands = random.permutation(len(names))[codes]
    return [hands % n_parts == part for part in range(n_parts)]
