"""A finished ``templates`` run."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.pipeline import Pipeline

from .._utils.types import Floats
from ..cluster.clusterer import TemplateClusterer
from ..corpus.problems import Problem
from ..corpus.source import CorpusSource
from ..features.matrix import fill_rows
from ..metrics.model_parts import ContourModel
from ..segments.table import is_scaled
from ..stats.categories import SAMPLE_SIZE
from ..stats.cluster_counts import compare_cluster_counts, stability_groups
from ..templates.labelling import OK
from ..templates.recipe import Recipe


@dataclass(frozen=True, eq=False)
class TemplateRun:
    source: CorpusSource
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
        return is_scaled(self.table)

    def axis_label(self) -> str:
        label = self.parts.axis_label()
        if not self.is_scaled:
            return label
        return label.replace("Semitones", "Scaled F0").replace(" re 100 Hz", "")

    @cached_property
    def stability(self) -> tuple[float, str] | None:
        """Of the run's own clusterer on its codes, and what was left out to find it."""
        clusterer, k = self.recipe.clusterer(self.seed), self.recipe.k
        most = min(self.is_ok.sum(), SAMPLE_SIZE) / 4
        if not isinstance(clusterer, TemplateClusterer) or not 2 <= k <= most:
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
        information = adjusted_mutual_info_score(values, rows["template"], average_method=mean)
        return max(0.0, float(information))

    @cached_property
    def speaker_dependence(self) -> float:
        return self.dependence("speaker") if "speaker" in self.labelled else 0.0
