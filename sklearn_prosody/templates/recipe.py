"""Looking at a corpus, and choosing the Pipeline that suits it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline, make_pipeline

from .._utils.checks import check_integer, check_option, listing
from ..cluster.clusterer import METHODS, TemplateClusterer
from ..cluster.som import SOMClusterer
from ..features.contours import SyllableContours
from ..features.describe import describe_segments
from ..features.stylizers import DCTStylizer, PCAStylizer
from ..features.swipe_pitch import SwipePitch
from ..neural.denoising import StackedDenoisingAutoencoder
from ..segments.spans import GAPS
from ..segments.speakers import SpeakerReferences
from ..segments.table import has_times, recording_numbers
from ..segments.tally import STATISTICS
from ..segments.tracking import pitch_settings, with_pitch
from ..stats.categories import (
    SAMPLE_SIZE,
    CategoryEvidence,
    distinct_counts,
    min_excess,
    plausible_excess,
)
from .labelling import usable_rows

ENCODERS = ("sda", "dct", "pca", "som", "none")
CENTERS = ("speaker", "recording", "contour", "none")
MAX_TEMPLATES = 1_000
CONTINUUM_TEMPLATES = 6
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
    k, encoder, center, method, gaps, reference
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
    reference: str
    is_k_chosen: bool
    is_whole: bool
    comparison: pd.DataFrame | None

    def choices(self) -> dict[str, Any]:
        """The arguments of :func:`choose_recipe` that give these settings."""
        method = {} if self.encoder == "som" else {"method": self.method}
        shape = {"center": self.center, "gaps": self.gaps}
        if self.reference != "mean":
            shape["reference"] = self.reference
        return {"k": self.k, "encoder": self.encoder, **method, **shape}

    def contours(self) -> SyllableContours:
        return _contour_step(self.center, self.gaps, self.reference, self.is_whole)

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
        excess, needed = plausible_excess(self.comparison), min_excess(self.center)
        bound = "at most" if self.structure == "continuum" else "up to"
        evidence = (
            f"their silhouette is {bound} {max(0, excess.max()):.2f} above that of data with no "
            f"clusters, and categories need {needed:g}."
        )
        if self.structure == "continuum":
            convention = f" Their number, {self.k}, is a convention and not a finding."
            return (
                f"The contours form a continuum, not categories: {evidence} The templates divide "
                f"that continuum into typical shapes.{convention * self.is_k_chosen}"
            )
        text = f"The contours fall into categories: {evidence}"
        if not self.is_k_chosen:
            return text
        text += f" Their likeliest number is {self.k}."
        if rivals := [k for k in distinct_counts(self.comparison) if k != self.k]:
            text += f" As distinct, and worth a look: k = {listing(rivals)}."
        return text


def choose_recipe(
    segments: Any,
    k: int | str = "auto",
    *,
    encoder: str = "sda",
    center: str = "auto",
    method: str = "auto",
    gaps: str = "auto",
    reference: str = "mean",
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
    reference : {"mean", "median"}, default="mean"
        Which centre of a speaker's or a recording's pitch to use.
    random_state : int, default=0
    """
    check_choices(k, encoder, center, method, gaps, reference)
    table = SpeakerReferences(reference).resolve(with_pitch(segments))
    if gaps == "auto":
        gaps = _choose_gaps(table)
    is_whole = not has_times(table)
    for centring in _centers_to_try(table) if center == "auto" else [center]:
        step = _contour_step(centring, gaps, reference, is_whole)
        structure = CategoryEvidence(table[usable_rows([step], table)], step, random_state)
        if structure.kind == "categories":
            break
    if k != "auto":
        count = int(k)
    elif structure.kind == "categories":
        count = structure.best_count()
    else:
        count = min(CONTINUUM_TEMPLATES, max(1, len(structure.points) // 5))
    if method == "auto":
        method = "gmm" if structure.kind == "categories" else "kmeans"
    settings = count, encoder, centring, method, gaps, reference
    return Recipe(structure.kind, *settings, k == "auto", is_whole, structure.comparison())


def make_template_pipeline(segments: Any, k: int | str = "auto", **choices: Any) -> Pipeline:
    """Return the Pipeline that ``sklearn-prosody templates`` would fit to this table.

    It is not yet fitted, and its first step has the settings of the table's tracks. ``choices``
    are those of :func:`choose_recipe`.
    """
    table = with_pitch(segments)
    pitch = SwipePitch.from_settings(pitch_settings(table))
    return choose_recipe(table, k, **choices).pipeline(pitch, choices.get("random_state", 0))


def check_choices(
    k: int | str = "auto",
    encoder: str = "sda",
    center: str = "auto",
    method: str = "auto",
    gaps: str = "auto",
    reference: str = "mean",
) -> None:
    if k != "auto":
        check_integer("k, unless it is 'auto',", k, 1, MAX_TEMPLATES)
    check_option("encoder", encoder, ENCODERS)
    check_option("center", center, ("auto", *CENTERS))
    check_option("method", method, ("auto", *METHODS))
    check_option("gaps", gaps, ("auto", *GAPS))
    check_option("reference", reference, STATISTICS)
    if encoder == "som" and method != "auto":
        raise ValueError("encoder='som' does its own clustering. Leave out method.")


def _contour_step(center: str, gaps: str, reference: str, is_whole: bool) -> SyllableContours:
    segments = "whole" if is_whole else "given"
    return SyllableContours(
        center=None if center == "none" else center,
        segments=segments,
        gaps=gaps,
        reference=reference,
    )


def _choose_gaps(table: pd.DataFrame) -> str:
    if not has_times(table) or (table.get("origin", pd.Series([""])) == "file").all():
        return "bridge"
    coverage = describe_segments(table[:: len(table) // SAMPLE_SIZE + 1])["coverage"].dropna()
    return "bridge" if (coverage < 0.8).mean() > MAX_BROKEN_SHARE else "longest"


def _centers_to_try(table: pd.DataFrame) -> list[str]:
    if "speaker_f0" in table:
        return ["speaker", "contour"] if table["speaker_f0"].notna().mean() > 0.9 else ["contour"]
    sizes = np.bincount(recording_numbers(table))
    are_long = len(sizes) and np.median(sizes) >= SEGMENTS_PER_RECORDING
    return ["recording", "contour"] if are_long else ["contour"]
