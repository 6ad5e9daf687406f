"""Looking at a corpus, and choosing the Pipeline that suits it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline, make_pipeline

from .._checks import check_integer, check_option
from .._types import Floats
from ..cluster.counts import compare_cluster_counts, stability_groups
from ..cluster.som import SOMClusterer
from ..cluster.templates import METHODS, TemplateClusterer
from ..features.contours import SyllableContours
from ..features.describe import describe_segments
from ..features.matrix import has_contour, sample_rows
from ..features.pitch import SwipePitch, with_pitch
from ..features.spans import GAPS
from ..features.speakers import has_reference, with_speaker_f0
from ..features.stylizers import DCTStylizer, PCAStylizer
from ..features.table import has_times, recording_numbers
from ..neural.denoising import StackedDenoisingAutoencoder

ENCODERS = ("sda", "dct", "pca", "som", "none")
CENTERS = ("speaker", "recording", "contour", "none")
MAX_TEMPLATES = 1_000
# Contours fall into categories if, for some k with no tiny cluster, their silhouette exceeds
# that of Gaussian data by this much. Running speech stays under 0.08; tones reach 0.15 to 0.4.
MIN_EXCESS, MIN_SHARE = 0.125, 0.03
# Shapes alone have long tails, which lift running speech to 0.1.
MIN_SHAPE_EXCESS = 0.16
# A cluster that only some speakers use is their way with a category, not a category of its own.
SPEAKER_PENALTY = 2.0
# Of counts that score within this share of the best, the smallest is taken.
TOLERANCE = 0.1
CONTINUUM_TEMPLATES = 6
SAMPLE_SIZE, LOOK_COMPONENTS, MAX_COUNT, ROWS_PER_CLUSTER = 2_000, 10, 10, 10
# A recording's median stands in for its speaker's if it usually has this many segments.
SEGMENTS_PER_RECORDING = 10
# Gaps are bridged if more than this share of contours would lose a fifth of their voicing.
MAX_BROKEN_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Recipe:
    """What :func:`choose_recipe` found, and chose.

    Attributes
    ----------
    structure : {"categories", "continuum", "unknown"}
        Whether the contours fall into distinct groups; unknown for under 40 contours.
    k, encoder, center, method, gaps
        The settings, as given or chosen.
    comparison : DataFrame or None
        The table of :func:`compare_cluster_counts`, for k-means on contours with that centre.
    """

    structure: str
    k: int
    encoder: str
    center: str
    method: str
    gaps: str
    is_k_chosen: bool
    is_whole: bool
    comparison: pd.DataFrame | None

    def choices(self) -> dict[str, Any]:
        """The arguments of :func:`choose_recipe` that give these settings."""
        method = {} if self.encoder == "som" else {"method": self.method}
        shape = {"center": self.center, "gaps": self.gaps}
        return {"k": self.k, "encoder": self.encoder, **method, **shape}

    def contours(self) -> SyllableContours:
        return _contour_step(self.center, self.gaps, self.is_whole)

    def clusterer(self, random_state: int = 0) -> Any:
        if self.encoder == "som":
            rows = max(n for n in range(1, math.isqrt(self.k) + 1) if self.k % n == 0)
            return SOMClusterer((rows, self.k // rows), random_state=random_state)
        balance = (
            self.structure != "categories" and self.center == "contour" and self.method != "gmm"
        )
        return TemplateClusterer(self.k, self.method, balance=balance, random_state=random_state)

    def pipeline(self, pitch: SwipePitch | None = None, random_state: int = 0) -> Pipeline:
        """Return an ordinary Pipeline, not yet fitted."""
        encoders = {
            "sda": StackedDenoisingAutoencoder(n_clusters=1, random_state=random_state),
            "dct": DCTStylizer(include_mean=self.center != "contour"),
            "pca": PCAStylizer(),
        }
        middle = [encoders[self.encoder]] if self.encoder in encoders else []
        return make_pipeline(
            pitch or SwipePitch(), self.contours(), *middle, self.clusterer(random_state)
        )

    def verdict(self) -> str:
        """Say whether the templates are categories, and how their number was chosen."""
        if self.comparison is None:
            return "There are too few contours to tell whether they fall into categories."
        best = _plausible(self.comparison)["excess"].max()
        if self.structure == "categories":
            choice = f" {self.k} is the number that is most distinct without dividing speakers."
            return (
                f"The contours fall into categories: their silhouette is up to {best:.2f} above "
                f"that of data with no clusters.{choice if self.is_k_chosen else ''}"
            )
        choice = (
            f" Their number, {self.k}, is a convention and not a finding."
            if self.is_k_chosen
            else ""
        )
        return (
            f"The contours form a continuum, not categories: their silhouette is at most "
            f"{max(0, best):.2f} above that of data with no clusters. The templates divide that "
            f"continuum into typical shapes.{choice}"
        )


def choose_recipe(
    segments: Any,
    k: int | str = "auto",
    *,
    encoder: str = "sda",
    center: str = "auto",
    method: str = "auto",
    gaps: str = "auto",
    random_state: int = 0,
) -> Recipe:
    """Find out whether a corpus's contours form categories, and choose settings to match.

    Categories, such as tones, are sought first in contours centred on the speaker, so that level
    counts, and are clustered by a Gaussian mixture. Where there are none, the contours are a
    continuum, and get balanced k-means templates of shape alone.

    Parameters
    ----------
    segments : DataFrame
        A segment table. Pitch is tracked, with default settings, if it is not there yet.
    k : int or "auto", default="auto"
    encoder : {"sda", "dct", "pca", "som", "none"}, default="sda"
        The five-number code that is clustered; or a self-organising map; or the contours.
    center : {"auto", "speaker", "recording", "contour", "none"}, default="auto"
    method : {"auto", "kmeans", "gmm", "ward"}, default="auto"
    gaps : {"auto", "longest", "bridge"}, default="auto"
        ``"auto"`` bridges in whole recordings, and where segments often have several voiced runs.
    random_state : int, default=0
    """
    check_choices(k, encoder, center, method, gaps)
    table = with_speaker_f0(with_pitch(segments))
    if gaps == "auto":
        gaps = _choose_gaps(table)
    for candidate in _centers_to_try(table) if center == "auto" else [center]:
        look = _Look(table, candidate, gaps, random_state)
        if look.has_categories():
            break
    center, comparison = candidate, look.with_stability()
    structure = "categories" if look.has_categories() else "continuum" if look.counts else "unknown"
    count = min(CONTINUUM_TEMPLATES, max(1, len(look.points) // 5)) if k == "auto" else int(k)
    if k == "auto" and comparison is not None and structure == "categories":
        count = _best_count(comparison)
    if method == "auto":
        method = "gmm" if structure == "categories" else "kmeans"
    return Recipe(
        structure,
        count,
        encoder,
        center,
        method,
        gaps,
        k == "auto",
        not has_times(table),
        comparison,
    )


def make_template_pipeline(segments: Any, k: int | str = "auto", **choices: Any) -> Pipeline:
    """Return the Pipeline that ``sklearn-prosody templates`` would fit to this table.

    It is not yet fitted, and its first step has the settings of the table's tracks. ``choices``
    are those of :func:`choose_recipe`.
    """
    table = with_pitch(segments)
    settings = next((s for cell in table["pitch"] if (s := getattr(cell, "settings", None))), None)
    pitch = SwipePitch(**vars(settings)) if settings else None
    return choose_recipe(table, k, **choices).pipeline(pitch, choices.get("random_state", 0))


def check_choices(k: int | str, encoder: str, center: str, method: str, gaps: str) -> None:
    if k != "auto":
        check_integer("k, unless it is 'auto',", k, 1, MAX_TEMPLATES)
    check_option("encoder", encoder, ENCODERS)
    check_option("center", center, ("auto", *CENTERS))
    check_option("method", method, ("auto", *METHODS))
    check_option("gaps", gaps, ("auto", *GAPS))
    if encoder == "som" and method != "auto":
        raise ValueError("encoder='som' does its own clustering. Leave out method.")


def _contour_step(center: str, gaps: str, is_whole: bool) -> SyllableContours:
    segments = "whole" if is_whole else "given"
    return SyllableContours(
        center=None if center == "none" else center, segments=segments, gaps=gaps
    )


def _choose_gaps(table: pd.DataFrame) -> str:
    if not has_times(table) or (table.get("origin", pd.Series([""])) == "file").all():
        return "bridge"
    coverage = describe_segments(table[:: len(table) // SAMPLE_SIZE + 1])["coverage"].dropna()
    return "bridge" if (coverage < 0.8).mean() > MAX_BROKEN_SHARE else "longest"


def _centers_to_try(table: pd.DataFrame) -> list[str]:
    if "speaker_f0" in table:
        return ["speaker", "contour"] if has_reference(table).mean() > 0.9 else ["contour"]
    sizes = np.bincount(recording_numbers(table))
    return (
        ["recording", "contour"]
        if len(sizes) and np.median(sizes) >= SEGMENTS_PER_RECORDING
        else ["contour"]
    )


class _Look:
    """A sample of the contours under one centring, and how well k-means divides it."""

    def __init__(self, table: pd.DataFrame, center: str, gaps: str, seed: int) -> None:
        if center == "speaker" and "speaker_f0" in table:
            table = table[has_reference(table)]
        table = table.iloc[sample_rows(len(table), 2 * SAMPLE_SIZE, np.random.RandomState(seed))]
        contours = _contour_step(center, gaps, not has_times(table)).fit_transform(table)
        usable = has_contour(contours)
        if not usable.any():
            raise ValueError(
                f"None of the {len(table)} segments has a pitch contour. Check that the recordings "
                "hold voiced speech, the pitch range, and the times of the segments."
            )
        self.table, self.seed = table[usable], seed
        self.min_excess = MIN_SHAPE_EXCESS if center == "contour" else MIN_EXCESS
        self.points: Floats = PCAStylizer(LOOK_COMPONENTS).fit_transform(contours[usable])
        most = min(MAX_COUNT, len(self.points) // ROWS_PER_CLUSTER)
        self.counts = range(2, most + 1) if most >= 4 else range(0)
        self._quick = self._compare(n_null=2, n_splits=0) if self.counts else None

    def with_stability(self) -> pd.DataFrame | None:
        if self._quick is None:
            return None
        return self._quick.assign(stability=self._compare(n_null=0, n_splits=4)["stability"])

    def _compare(self, **effort: Any) -> pd.DataFrame:
        left_out, groups = stability_groups(self.table)
        options = {
            "groups": groups,
            "speakers": self.table.get("speaker"),
            "sample_size": SAMPLE_SIZE,
        }
        found = compare_cluster_counts(
            self.points, self.counts, random_state=self.seed, **options, **effort
        )
        return found.assign(left_out=left_out)

    def has_categories(self) -> bool:
        return (
            self._quick is not None and _plausible(self._quick)["excess"].max() >= self.min_excess
        )


def _plausible(comparison: pd.DataFrame) -> pd.DataFrame:
    """A few outliers in a cluster of their own raise the silhouette, and mean nothing."""
    return comparison.assign(
        excess=comparison["excess"].where(comparison["smallest"] >= MIN_SHARE, 0)
    )


def _best_count(comparison: pd.DataFrame) -> int:
    rows = _plausible(comparison)
    rows = rows[rows["excess"] >= rows["excess"].max() / 2]
    merit = rows["excess"] - SPEAKER_PENALTY * rows["speaker_dependence"].clip(lower=0)
    return int(rows["k"][merit >= merit.max() - TOLERANCE * abs(merit.max())].min())
