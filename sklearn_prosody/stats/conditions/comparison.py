"""What ``compare`` is asked, and what it finds."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._utils.arrays import has_contour, is_blank
from ..._utils.notices import listing
from ..._utils.types import Floats
from ...editing.corrections import CORRECTED_TEMPLATE
from ...editing.source import PreparedSegments
from ...editing.statuses import UNLABELLED, described_columns, row_statuses, usable_rows
from ...segments.table import PITCH, add_columns
from ...transformers.contours import SyllableContours
from ...transformers.inputs import fill_rows
from .design import ITEM, SPEAKER, Components, ConditionDesign, find_stretches, speaker_curves

RECORDING, CROSSED = "recording", " / "


class Labels(NamedTuple):
    condition: pd.Series
    speaker_column: str | None  # None, if there is one speaker
    item_column: str | None


@dataclass(frozen=True)
class Question:
    by: list[str]
    item: str | None = None
    reference: str | None = None
    one_speaker: bool = False

    def require_columns(self, columns: Collection[str]) -> None:
        asked = [("--by", name) for name in self.by]
        for option, name in asked if self.item is None else [*asked, ("--item", self.item)]:
            if name not in columns or name == PITCH:
                own = [each for each in dict.fromkeys(columns) if each != PITCH]
                raise ValueError(
                    f"{option} names {name!r}, which is no column of labels. There are "
                    f"{listing(own, 30)}. --metadata adds the columns of a table, and "
                    "--columns-from those of a tier."
                )

    def labels(self, table: pd.DataFrame) -> Labels:
        self.require_columns(table.columns)
        condition, *others = (table[n].mask(is_blank(table[n])).convert_dtypes() for n in self.by)
        for other in others:
            condition = condition.astype("string") + CROSSED + other.astype("string")
        speaker, item = self._speaker_column(table, condition), self.item
        is_alone = speaker is None or table[speaker].nunique() == 1
        if item is None and is_alone and _share_recordings(table, condition):
            item = RECORDING
        return Labels(condition, speaker, item)

    def _speaker_column(self, table: pd.DataFrame, condition: pd.Series) -> str | None:
        """Tokens of unknown people must not pass for independent evidence."""
        if SPEAKER in table and not is_blank(table[SPEAKER]).all():
            if self.one_speaker and table[SPEAKER].nunique() > 1:
                raise ValueError(
                    f"The speakers are named ({listing(table[SPEAKER].dropna().unique(), 3)}), so "
                    "--one-speaker is not true. Drop it, or select one speaker with --where."
                )
            return SPEAKER
        if self.one_speaker:
            return None
        if RECORDING in table:
            n_conditions = condition.groupby(table[RECORDING]).nunique()
            if (n_conditions > 1).mean() > 0.5:
                return RECORDING if len(n_conditions) > 1 else None
        raise ValueError(
            "No speakers are named, and a test that ignores them finds differences that are not "
            "there. Say who speaks with --speaker, --metadata or a column 'speaker'. If one person "
            "says everything, add --one-speaker."
        )


def _share_recordings(table: pd.DataFrame, condition: pd.Series) -> bool:
    """One speaker's syllables are not independent where a whole recording has one condition."""
    if RECORDING not in table:
        return False
    found = condition.groupby(table[RECORDING])
    is_whole = found.nunique().max() == 1 and found.count().max() > 1
    return bool(is_whole and found.first().value_counts().nlargest(2).min() > 1)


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
        self.condition, self.speaker_column, self.item_column = labels
        if not (usable := usable_rows([step], self.table)).any():
            raise ValueError(
                "No segment can be used: each lacks its times, a landmark, or a speaker with a "
                "second of voiced speech to centre on. For the last, give --center none."
            )
        self.contours = fill_rows(step.fit_transform(rows := self.table[usable]), usable)
        measured = self.contours
        if step.landmarks:  # the level line across a part with no voice is no evidence
            measured = measured.copy()
            measured[usable] = np.where(step.voiceless_points(rows), np.nan, measured[usable])
        self.design = self.design_of(measured)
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
    def pairs(self) -> pd.DataFrame:
        """A row for each pair of conditions. Its ``p`` is its smallest, or NaN with no test."""
        columns = {"p": "min", "p_uncorrected": "min", "design": "last", "df": "median"}
        known = self.differences.assign(design=self.differences["design"].replace("", None))
        return known.groupby(["a", "b"], sort=False).agg(columns).reset_index()

    @cached_property
    def speaker_curves(self) -> pd.DataFrame:
        return speaker_curves(self.design)

    @cached_property
    def components(self) -> Components:
        return Components.of(self.contours, self.design.rows)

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
