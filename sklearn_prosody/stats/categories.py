"""Whether a corpus's contours fall into categories, and into how many."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_mutual_info_score

from .._utils.arrays import has_contour, sample_rows
from .._utils.threads import one_thread
from ..cluster.clusterer import TemplateClusterer
from ..features.contours import SyllableContours
from ..features.stylizers import PCAStylizer
from ..features.targets import as_codes
from .cluster_counts import compare_cluster_counts, stability_groups

SAMPLE_SIZE, N_COMPONENTS, MAX_COUNT, ROWS_PER_CLUSTER = 2_000, 10, 10, 10
# Contours fall into categories if, for some k with no tiny cluster, their silhouette exceeds
# that of Gaussian data by this much. Running speech stays under 0.1; tones reach 0.13 to 0.4.
MIN_EXCESS, MIN_SHARE = 0.125, 0.03
# Shapes alone have long tails, which lift running speech higher.
MIN_SHAPE_EXCESS = 0.16
# A cluster that only some speakers use is their way with a category, not a category of its own.
SPEAKER_PENALTY = 2.0
# Of counts that score within this share of the best, the smallest is taken.
TOLERANCE = 0.1
# The silhouette likes to merge two near categories, such as a low dip and a low rise, and to
# halve a wide one. So of the counts up to two more that keep this much of the excess, the largest
# is taken whose mixture has parts that hardly overlap, and hardly go with the speaker.
MORE_COUNTS, KEPT_EXCESS, MAX_OVERLAP, MAX_DEPENDENCE = 2, 0.7, 0.045, 0.05


class CategoryEvidence:
    """A sample of the contours under one centring, and how well it can be divided."""

    def __init__(self, table: pd.DataFrame, step: SyllableContours, seed: int) -> None:
        table = table.iloc[sample_rows(len(table), 2 * SAMPLE_SIZE, np.random.RandomState(seed))]
        contours = np.asarray(step.fit_transform(table))
        usable = has_contour(contours)
        if not usable.any():
            raise ValueError(
                f"None of the {len(table)} segments has a pitch contour. Check that the recordings "
                "hold voiced speech, the pitch range, and the times of the segments."
            )
        self.table, self.seed, self.center = table[usable], seed, step.center
        self.points = np.asarray(PCAStylizer(N_COMPONENTS).fit_transform(contours[usable]))
        most = min(MAX_COUNT, len(self.points) // ROWS_PER_CLUSTER)
        self.counts = range(2, most + 1) if most >= 4 else range(0)

    @property
    def kind(self) -> str:
        if not self.counts:
            return "unknown"
        is_distinct = plausible_excess(self._distinctness).max() >= min_excess(self.center)
        return "categories" if is_distinct else "continuum"

    def comparison(self) -> pd.DataFrame | None:
        """The table of :func:`compare_cluster_counts`, for k-means."""
        if not self.counts:
            return None
        stability = self._compare(n_null=0)["stability"]
        return self._distinctness.assign(stability=stability)

    def best_count(self) -> int:
        excess = plausible_excess(self._distinctness)
        most_distinct = distinct_counts(self._distinctness)[0]
        near = excess.index[excess >= KEPT_EXCESS * excess[most_distinct]]
        counts = reversed(near[near <= most_distinct + MORE_COUNTS].tolist())
        return next(filter(self._mixture_is_clean, counts), most_distinct)

    @cached_property
    def _distinctness(self) -> pd.DataFrame:
        return self._compare(n_null=2, n_splits=0)

    def _mixture_is_clean(self, k: int) -> bool:
        with one_thread():
            mixture = TemplateClusterer(k, "gmm", random_state=self.seed).fit(self.points)
        labels, chances = mixture.labels_, mixture.predict_proba(self.points)
        if np.bincount(labels, minlength=k).min() < MIN_SHARE * len(labels):
            return False
        # The share of each part that lies where another is the likelier.
        overlaps = 1 - np.bincount(labels, chances.max(axis=1)) / chances.sum(axis=0)
        speakers = as_codes("speaker", self.table.get("speaker", 0 * labels), len(labels))
        dependence = adjusted_mutual_info_score(speakers, labels)
        return overlaps.max() <= MAX_OVERLAP and dependence <= MAX_DEPENDENCE

    def _compare(self, **options: Any) -> pd.DataFrame:
        left_out, groups = stability_groups(self.table)
        options |= {"groups": groups, "speakers": self.table.get("speaker")}
        options |= {"sample_size": SAMPLE_SIZE, "random_state": self.seed}
        return compare_cluster_counts(self.points, self.counts, **options).assign(left_out=left_out)


def distinct_counts(comparison: pd.DataFrame) -> list[int]:
    """The counts that score about as well as the best, smallest first."""
    excess = plausible_excess(comparison)
    dependence = comparison.set_index("k")["speaker_dependence"].clip(lower=0)
    merit = (excess - SPEAKER_PENALTY * dependence)[excess >= excess.max() / 2]
    return merit.index[merit >= merit.max() - TOLERANCE * abs(merit.max())].tolist()


def min_excess(center: str | None) -> float:
    return MIN_SHAPE_EXCESS if center == "contour" else MIN_EXCESS


def plausible_excess(comparison: pd.DataFrame) -> pd.Series:
    """By k. A few outliers in a cluster of their own raise the silhouette, and mean nothing."""
    rows = comparison.set_index("k")
    return rows["excess"].where(rows["smallest"] >= MIN_SHARE, 0)
