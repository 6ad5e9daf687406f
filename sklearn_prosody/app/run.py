"""A finished ``templates`` run, and what can be said of it in words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.pipeline import Pipeline

from .._types import Floats
from ..cluster.counts import compare_cluster_counts, stability_groups
from ..cluster.templates import TemplateClusterer
from ..features.base import fill_rows
from ..features.table import recording_numbers
from ..metrics.model import ContourModel
from .recipe import SAMPLE_SIZE, Recipe
from .results import OK
from .source import Problem, Source

ORIGINS = {
    "table": "from the table",
    "tier": "from a tier",
    "phones": "built from phones",
    "detected": "detected in the sound",
    "file": "whole recordings",
}
CENTERS = {
    "speaker": "relative to the speaker's median",
    "recording": "relative to the recording's median",
    "contour": "centred on their own mean",
    "none": "relative to 100 Hz",
}
ENCODERS = {
    "sda": "a stacked denoising autoencoder (after Obin and Belião 2018)",
    "dct": "the discrete cosine transform",
    "pca": "principal component analysis",
}
METHODS = {"kmeans": "k-means", "gmm": "a Gaussian mixture", "ward": "Ward's method"}
TRACKERS = {
    "robust": "a noise-robust variant of SWIPE′ (Camacho 2007)",
    "classic": "SWIPE′ (Camacho 2007)",
    "pysptk": "pysptk's SWIPE′ (Camacho 2007)",
}
# The share of the templates' entropy that knowing the speaker may remove before we say so.
MAX_SPEAKER_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Run:
    source: Source
    table: pd.DataFrame  # with tracks
    recipe: Recipe
    model: Pipeline
    labelled: pd.DataFrame
    templates: pd.DataFrame
    problems: list[Problem]
    seed: int

    @cached_property
    def parts(self) -> ContourModel:
        return ContourModel(self.model)

    @cached_property
    def is_ok(self) -> np.ndarray:
        return (self.labelled["status"] == OK).to_numpy()

    @cached_property
    def contours(self) -> Floats:
        return fill_rows(self.model[1].transform(self.table[self.is_ok]), self.is_ok)

    @cached_property
    def is_scaled(self) -> bool:
        """Whether F0 came already scaled, and so has no known unit."""
        return "f0_unit" in self.table and bool((self.table["f0_unit"] == "semitone").any())

    def axis_label(self) -> str:
        label = self.parts.axis_label()
        return (
            label.replace("Semitones", "Scaled F0").replace(" re 100 Hz", "")
            if self.is_scaled
            else label
        )

    def stability(self) -> tuple[float, str] | None:
        """Of the run's own clusterer on its codes, and what was left out to find it."""
        clusterer, k = self.recipe.clusterer(self.seed), self.recipe.k
        if (
            not isinstance(clusterer, TemplateClusterer)
            or not 2 <= k <= min(self.is_ok.sum(), SAMPLE_SIZE) / 4
        ):
            return None
        left_out, groups = stability_groups(self.table[self.is_ok])
        codes = self.parts.encode(self.contours[self.is_ok])
        found = compare_cluster_counts(
            codes, [k], clusterer=clusterer, groups=groups, sample_size=SAMPLE_SIZE, n_null=0
        )
        return float(found["stability"][0]), left_out

    def dependence(self, column: str) -> float:
        """The adjusted mutual information between a column and the templates."""
        rows = self.labelled[self.is_ok]
        values = pd.factorize(rows[column])[0]
        if len(set(values)) < 2 or self.recipe.k < 2:
            return 0.0
        mean = "min" if len(set(values)) >= self.recipe.k else "arithmetic"
        return max(
            0.0, float(adjusted_mutual_info_score(values, rows["template"], average_method=mean))
        )

    def speaker_warning(self) -> str | None:
        if "speaker" not in self.labelled or self.speaker_dependence <= MAX_SPEAKER_SHARE:
            return None
        return (
            f"These templates mostly separate speakers (adjusted mutual information "
            f"{self.speaker_dependence:.2f}), so they may say more about voices than about prosody."
        )

    @cached_property
    def speaker_dependence(self) -> float:
        return self.dependence("speaker")

    def describe_segments(self) -> str:
        origins = self.labelled["origin"].value_counts()
        kinds = [
            ORIGINS[o] if len(origins) == 1 else f"{n:,} {ORIGINS[o]}" for o, n in origins.items()
        ]
        text = f"{len(self.labelled):,} segments ({', '.join(kinds)})"
        if "audio" in self.table or "recording" in self.table:
            text += f" in {_count(recording_numbers(self.table).max() + 1, 'recording')}"
        return text + (
            f" by {_count(self.table['speaker'].nunique(), 'speaker')}"
            if "speaker" in self.table
            else ""
        )

    def settings(self) -> str:
        recipe = self.recipe
        method = "" if recipe.encoder == "som" else f" --method {recipe.method}"
        shape = f"--center {recipe.center} --gaps {recipe.gaps}"
        return f"--k {recipe.k} --encoder {recipe.encoder}{method} {shape}"

    def methods(self) -> str:
        recipe, pitch = self.recipe, self.model[0]
        is_ours = [track.settings is not None for track in set(self.table["pitch"].dropna())]
        sentences = [f"We analysed {self.describe_segments()}."]
        if any(is_ours):
            sentences.append(
                f"F0 was tracked every {pitch.hop * 1000:g} ms between {pitch.fmin:g} and "
                f"{pitch.fmax:g} Hz with {TRACKERS[pitch.method]}."
            )
        if not all(is_ours):
            sentences.append(f"F0 was measured beforehand{' for some recordings' * any(is_ours)}.")
        stretch = (
            "longest voiced stretch"
            if recipe.gaps == "longest"
            else "F0, bridged across unvoiced gaps,"
        )
        sentences.append(
            f"Each segment's {stretch} was resampled to {self.model[1].n_points} points"
            f"{' in semitones' * (not self.is_scaled)}; {self.is_ok.sum():,} segments had more "
            f"than 25 ms of voicing. Contours were {CENTERS[recipe.center]}."
        )
        if recipe.encoder in ENCODERS:
            sentences.append(f"They were reduced to five numbers by {ENCODERS[recipe.encoder]}.")
        method = "a self-organising map" if recipe.encoder == "som" else METHODS[recipe.method]
        balance = ", after outliers were pulled in" * getattr(self.model[-1], "balance", False)
        return " ".join(
            [*sentences, f"They were grouped into {recipe.k} templates by {method}{balance}."]
        )

    def python(self) -> str:
        """A script that gives the same labels."""
        source, recipe, pitch = self.source, self.recipe, self.model[0]
        options = "".join(f", {name}={value!r}" for name, value in source.options().items())
        lines = ["import sklearn_prosody as sp", "", f"pitch = sp.{pitch!r}"]
        if "f0_unit" in self.table and source.holds_contours():
            lines.append(f"segments = sp.read_contours({str(source.path)!r}{options})")
        else:
            if any(problem.is_failure for problem in self.problems):
                lines.append("# First mend or remove the recordings that could not be read.")
            lines.append(f"segments = sp.read_corpus({str(source.path)!r}{options}, pitch=pitch)")
            lines.append("segments = pitch.transform(segments)")
        choices = {
            "k": recipe.k,
            "encoder": recipe.encoder,
            "center": recipe.center,
            "gaps": recipe.gaps,
        }
        choices |= {"random_state": self.seed} | (
            {} if recipe.encoder == "som" else {"method": recipe.method}
        )
        lines.append(
            "model = sp.make_template_pipeline(\n    segments, "
            + ", ".join(f"{k}={v!r}" for k, v in choices.items())
            + "\n)"
        )
        fitted = "segments"
        if recipe.center == "speaker" and (short := self.table["speaker_f0"].isna()).any():
            lines.append(f"too_short = {sorted(set(self.table['speaker'][short].dropna()))!r}")
            fitted = 'segments[segments["speaker"].notna() & ~segments["speaker"].isin(too_short)]'
        return "\n".join(
            [*lines, f"model.fit({fitted})", "labelled = sp.label_segments(model, segments)"]
        )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (int(number) != 1)}"
