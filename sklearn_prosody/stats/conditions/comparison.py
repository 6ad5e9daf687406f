"""What ``compare`` finds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._utils.arrays import group_rows, has_contour
from ..._utils.types import Floats, Ints
from ...dsp.components import principal_axes
from ...editing.corrections import CORRECTED_TEMPLATE
from ...editing.source import PreparedSegments
from ...editing.statuses import UNLABELLED, described_columns, row_statuses, usable_rows
from ...segments.table import PITCH, add_columns
from ...transformers.contours import SyllableContours
from ...transformers.inputs import fill_rows
from .design import ITEM, SPEAKER
from .pairs import ConditionDesign
from .question import RECORDING, Labels, Question
from .terms import INTERCEPT
from .tidy import PANEL

N_COMPONENTS, MAX_PANELS = 3, 48


@dataclass(frozen=True, eq=False)
class Measures:
    """One number a token for each measure. ``about`` has its ``unit`` and ``definition``."""

    values: Floats = field(default_factory=lambda: np.empty((0, 0)))
    about: pd.DataFrame = field(default_factory=pd.DataFrame)
    are_of_sound: bool = False


class Findings(NamedTuple):
    """One column of labels by itself gives no effects, and a number gives no differences."""

    means: pd.DataFrame
    effects: pd.DataFrame | None
    differences: pd.DataFrame | None

    @property
    def tests(self) -> list[pd.DataFrame]:
        return [table for table in (self.effects, self.differences) if table is not None]

    def each(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> "Findings":
        means, effects, differences = (None if table is None else change(table) for table in self)
        return Findings(means, effects, differences)


class Comparison:
    def __init__(
        self, loaded: PreparedSegments, question: Question, labels: Labels, step: SyllableContours
    ) -> None:
        self.loaded, self.question, self.step, self.table = loaded, question, step, loaded.table
        self.labels, self.condition = labels, labels.condition
        self.speaker_column, self.item_column = labels.speaker_column, labels.item_column
        if not (usable := usable_rows([step], self.table)).any():
            raise ValueError(
                "No segment can be used: each lacks its times, a landmark, or a speaker with a "
                "second of voiced speech to centre on. For the last, give --center none."
            )
        self.contours = fill_rows(step.fit_transform(rows := self.table[usable]), usable)
        measured = self.contours
        if step.landmarks or step.window:  # the line across a part with no voice is no evidence
            measured = measured.copy()
            measured[usable] = np.where(step.voiceless_points(rows), np.nan, measured[usable])
        self.design = self.design_of(measured)
        self.pairs = self._pairs()
        self.of_contours = self._findings(self.design)
        self.measures = Measures()

    def design_of(self, values: Floats) -> ConditionDesign:
        speaker, item = (
            None if name is None else self.table[name]
            for name in (self.speaker_column, self.item_column)
        )
        others = [*self.labels.by, *self.labels.covariates, *filter(None, [self.labels.panel])]
        return ConditionDesign(values, self.condition, speaker, item, others)

    @property
    def unit(self) -> str:
        """What the tests take to be independent."""
        column = {SPEAKER: self.speaker_column, ITEM: self.item_column}.get(self.design.unit)
        return RECORDING if column == RECORDING else self.design.unit

    def panels(self, design: ConditionDesign) -> dict[Any, ConditionDesign]:
        if self.labels.panel is None:
            return {None: design}
        if len((panel := design.variables[self.labels.panel]).levels) > MAX_PANELS:
            raise ValueError(
                f"{panel.name} has {len(panel.levels):,} values, and at most {MAX_PANELS} panels "
                "can be drawn. Group them, or select some with --where."
            )
        parts = zip(panel.levels, group_rows(panel.values), strict=True)
        return {self.labels.panel_title(level): design.within(rows) for level, rows in parts}

    @cached_property
    def speaker_curves(self) -> pd.DataFrame:
        return self.design.speaker_curves()

    @cached_property
    def components(self) -> "Components":
        return Components.of(self.contours, self.design.rows)

    @cached_property
    def of_components(self) -> Findings:
        return self._of_measures(self.components.scores, "component", self.components.names)

    @cached_property
    def of_features(self) -> Findings | None:
        """Only the tokens that have a contour were measured, so all tests are of the same ones."""
        if not self.measures.values.size:
            return None
        about = self.measures.about.rename(columns={"unit": "feature_unit"})
        found = self._of_measures(
            fill_rows(self.measures.values, self.design.is_used), "feature", about.index
        )
        return found.each(lambda table: table.join(about, on="feature"))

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

    def _pairs(self) -> list[tuple[Any, Any]]:
        """A reference that is a label of one column is compared within each label of the other."""
        references = self.question.references(self.labels.by)
        if self.labels.numbers and len(self.design.levels) > 1:
            return []
        if not references or len(self.design.levels) < 2:
            return self.design.pairs()
        parts = self.labels.parts.loc[self.design.levels.tolist()]
        names = dict(zip(parts.itertuples(index=False), parts.index, strict=True))
        partners = (names.get(own) for own in parts.assign(**references).itertuples(index=False))
        pairs = [(a, b) for a, b in zip(parts.index, partners, strict=True) if b not in (a, None)]
        return pairs or self.design.pairs(self.question.reference)  # which says what is wrong

    def _findings(self, design: ConditionDesign) -> Findings:
        labels, panels = self.labels, self.panels(design)
        covariates = [(each,) for each in labels.covariates]
        at = dict(labels.by)
        for each in labels.covariates:  # the same value in every panel, so that they compare
            if not each.is_factor:
                at[each] = np.full_like(each.values, design.variables[each].values.mean())
        means, effects, differences = {}, {}, {}
        for name, own in panels.items():
            is_fitted = labels.numbers or covariates
            means[name] = own.fitted_means(labels.terms, at) if is_fitted else own.means()
            if labels.numbers or labels.terms[1:]:
                found = own.effects(labels.terms, n_panels=len(panels))
                effects[name] = found[found["term"] != INTERCEPT]
            if pairs := [pair for pair in self.pairs if {*pair} <= {*own.levels}]:
                differences[name] = own.differences(pairs, 0.95, len(panels), covariates)
        if design is self.design and not any(map(len, [*effects.values(), *differences.values()])):
            raise ValueError(
                "No panel has two conditions to compare. Give --panels another column."
            )
        return Findings(*map(_stacked, (means, effects, differences)))

    def _of_measures(self, values: Floats, kind: str, names: Any) -> Findings:
        """Each point is a separate measure, and gets that measure's name."""
        design = self.design_of(values)
        design.is_curve, names = False, np.asarray(names)
        return self._findings(design).each(
            lambda table: table.assign(point=names[table["point"]]).rename(columns={"point": kind})
        )


def _stacked(tables: dict[Any, pd.DataFrame]) -> Any:
    if not tables:
        return None
    if None in tables:
        return tables[None].reset_index(drop=True)
    return pd.concat(tables, names=[PANEL]).reset_index(PANEL).reset_index(drop=True)


@dataclass(frozen=True)
class Components:
    """The principal components of contours. They are found without the conditions."""

    mean: Floats
    curves: Floats  # what a score of 1 adds to the mean
    shares: Floats  # of the variance
    scores: Floats  # in standard deviations, and NaN for a token that was not used

    @classmethod
    def of(cls, contours: Floats, rows: Ints) -> "Components":
        mean, axes, variances = principal_axes(contours[rows])
        n = max(1, min(N_COMPONENTS, int((variances > 1e-9 * variances[0]).sum())))
        deviations = np.sqrt(variances[:n]).clip(1e-12)
        scores = np.full((len(contours), n), np.nan)
        scores[rows] = (contours[rows] - mean) @ axes[:n].T / deviations
        shares = variances[:n] / (variances.sum() or 1)
        return cls(mean, axes[:n] * deviations[:, None], shares, scores)

    @property
    def names(self) -> list[str]:
        return [f"PC{number + 1}" for number in range(len(self.shares))]
