"""What a ``compare`` run found."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.arrays import has_contour
from ..._utils.types import Floats
from ...editing.corrections import CORRECTED_TEMPLATE
from ...editing.prepared import PreparedSegments
from ...segments.table import add_columns
from ...segments.tracks import PITCH
from ...stats.conditions.design import (
    ITEM,
    SPEAKER,
    Components,
    ConditionDesign,
    find_stretches,
    speaker_curves,
)
from ...stats.conditions.question import RECORDING, Labels, Question
from ...templates.labelling import described_columns, row_statuses, usable_rows
from ...transformers.contours import SyllableContours
from ...transformers.matrix import fill_rows
from ..run_facts import UNLABELLED


@dataclass(frozen=True, eq=False)
class Measures:
    """One number a token for each measure. ``about`` has its ``unit`` and ``definition``."""

    values: Floats = field(default_factory=lambda: np.empty((0, 0)))
    about: pd.DataFrame = field(default_factory=pd.DataFrame)
    are_of_sound: bool = False


class Comparison:
    def __init__(
        self, loaded: PreparedSegments, question: Question, labels: Labels, step: SyllableContours
    ) -> None:
        self.loaded, self.question, self.step, self.table = loaded, question, step, loaded.table
        self.condition = labels.condition
        self.speaker_column, self.item_column = labels.speaker_column, labels.item_column
        if not (usable := usable_rows([step], self.table)).any():
            raise ValueError(
                "No segment can be used: each lacks its times, a landmark, or a speaker with a "
                "second of voiced speech to centre on. For the last, give --center none."
            )
        self.contours = fill_rows(step.fit_transform(self.table[usable]), usable)
        self.design = self.design_of(self.contours)
        self.differences = self.design.differences(question.reference)
        self.stretches = find_stretches(self.differences)
        self.means = self.design.means()
        self.measures = Measures()

    def design_of(self, values: Floats) -> ConditionDesign:
        speaker, item = (
            None if name is None else self.table[name]
            for name in (self.speaker_column, self.item_column)
        )
        return ConditionDesign(values, self.condition, speaker, item)

    @property
    def unit(self) -> str:
        """What the tests take to be independent."""
        column = {SPEAKER: self.speaker_column, ITEM: self.item_column}.get(self.design.unit)
        return RECORDING if column == RECORDING else self.design.unit

    @cached_property
    def speaker_curves(self) -> pd.DataFrame:
        return speaker_curves(self.design)

    @cached_property
    def components(self) -> Components:
        return Components.of(self.design)

    @cached_property
    def component_means(self) -> pd.DataFrame:
        return self.design_of(self.components.scores).means()

    @cached_property
    def component_differences(self) -> pd.DataFrame:
        return _named(self._compare(self.components.scores), "component", self.components.names)

    @cached_property
    def feature_means(self) -> pd.DataFrame | None:
        if not self.measures.values.size:
            return None
        return self._of_features(self.design_of(self._features).means())

    @cached_property
    def feature_differences(self) -> pd.DataFrame | None:
        if not self.measures.values.size:
            return None
        return self._of_features(self._compare(self._features))

    @cached_property
    def tokens(self) -> pd.DataFrame:
        """Every row, with whether it was used, its measures and its scores."""
        is_made, parts = has_contour(self.contours), self.components
        statuses = row_statuses([self.step], self.table, is_made)
        columns = {"status": np.where(is_made & ~self.design.is_used, UNLABELLED, statuses)}
        columns |= described_columns(self.step, self.table)
        columns |= dict(zip(parts.names, parts.scores.T.round(4), strict=True))
        own = self.table.drop(columns=[PITCH, CORRECTED_TEMPLATE], errors="ignore")
        return add_columns(own, columns)

    @cached_property
    def counts(self) -> pd.DataFrame:
        """For each condition: its tokens, and how many speakers and items they come from."""
        design = self.design
        used = pd.DataFrame(
            {
                "speakers": design.speakers,
                "items": 0 if design.items is None else design.items,
                "doubtful": self.tokens["doubtful"].to_numpy()[design.rows],
            }
        ).groupby(design.conditions)
        counts = used.agg({"speakers": "nunique", "items": "nunique", "doubtful": "sum"})
        counts["tokens"] = used.size()
        totals = self.condition.value_counts().to_dict()
        counts["left_out"] = [totals[level] for level in design.levels] - counts["tokens"]
        return counts.assign(condition=design.levels)

    @property
    def _features(self) -> Floats:
        """Only the tokens that have a contour were measured, so all tests are of the same ones."""
        return fill_rows(self.measures.values, self.design.is_used)

    def _of_features(self, table: pd.DataFrame) -> pd.DataFrame:
        about = self.measures.about.rename(columns={"unit": "feature_unit"})
        return _named(table, "feature", about.index).join(about, on="feature")

    def _compare(self, values: Floats) -> pd.DataFrame:
        return self.design_of(values).differences(self.question.reference, is_curve=False)


def _named(table: pd.DataFrame, kind: str, names: Any) -> pd.DataFrame:
    """Each point was a separate measure, and gets that measure's name."""
    return table.assign(point=np.asarray(names)[table["point"]]).rename(columns={"point": kind})
