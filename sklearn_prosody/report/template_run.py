"""A finished ``templates`` run."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from .._utils.types import Floats
from ..corpus.problems import Problem
from ..corpus.source import CorpusSource
from ..features.matrix import fill_rows
from ..features.swipe_pitch import SwipePitch
from ..metrics.model_parts import ContourModel, ModelOutput
from ..segments.table import is_scaled
from ..stats.categories import SAMPLE_SIZE
from ..stats.cluster_counts import (
    association,
    clustering_stability,
)
from ..templates.labelling import OK
from ..templates.recipe import Recipe


@dataclass(frozen=True, eq=False)
class TemplateRun:
    source: CorpusSource
    table: pd.DataFrame  # with tracks
    recipe: Recipe
    model: Pipeline
    pitch: SwipePitch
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
    def output(self) -> ModelOutput:
        """For the rows that have a contour."""
        return self.parts.apply(self.table[self.is_ok], is_tracked=True)

    @cached_property
    def contours(self) -> Floats:
        return fill_rows(self.output.contours, self.is_ok)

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
        clusterer, rows = self.recipe.clusterer(self.seed), self.table[self.is_ok]
        return clustering_stability(clusterer, self.output.codes, rows, SAMPLE_SIZE)

    def dependence(self, column: str) -> float:
        rows = self.labelled[[column, "template"]][self.is_ok]
        return association(rows[column], rows["template"], self.recipe.k)

    @cached_property
    def speaker_dependence(self) -> float:
        return self.dependence("speaker") if "speaker" in self.labelled else 0.0
