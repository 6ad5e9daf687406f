"""What ``compare`` is asked, and what that makes of a table's columns."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._utils.arrays import is_blank
from ..._utils.notices import listing, plain_text
from ...segments.table import PITCH
from ...transformers.variables import MAX_PLAIN_CODES
from .design import SPEAKER
from .terms import Term, Variable, are_plainly_labels, refuse_stray_text

RECORDING, DURATION, CROSSED = "recording", "duration", " / "
AS_LABEL, AS_NUMBER = ":label", ":number"
# A number is drawn at these quantiles of its tokens.
DRAWN_AT = 0.1, 0.5, 0.9


class Labels(NamedTuple):
    condition: pd.Series
    by: dict[Variable, np.ndarray]  # with each token's label, or the nearest value that is drawn
    parts: pd.DataFrame  # for each condition, its name in each of those
    covariates: list[Variable]
    panel: Variable | None
    speaker_column: str | None  # None, if there is one speaker
    item_column: str | None

    @property
    def terms(self) -> list[Term]:
        crossed = [term for n in range(len(self.by)) for term in combinations(self.by, n + 1)]
        return [*crossed, *((each,) for each in self.covariates)]

    def panel_title(self, level: object) -> str:
        """A bare number would not say what it is."""
        return (
            f"{self.panel.name} {level}"
            if self.panel and not isinstance(level, str)
            else str(level)
        )

    @property
    def numbers(self) -> list[str]:
        return [each.name for each in self.by if not each.is_factor]


@dataclass(frozen=True)
class Question:
    by: list[str]
    item: str | None = None
    reference: str | None = None
    one_speaker: bool = False
    covariates: list[str] = field(default_factory=list)
    panels: str | None = None

    def columns(self) -> list[tuple[str, str]]:
        """Each option, with the name of its column."""
        asked = [("--by", n) for n in self.by] + [("--covariate", n) for n in self.covariates]
        asked += [("--panels", self.panels or ""), ("--item", self.item or "")]
        return [(option, _column_name(text)) for option, text in asked if text]

    def lacks_duration(self, table: pd.DataFrame) -> bool:
        return DURATION not in table and DURATION in (name for _, name in self.columns())

    def require_columns(self, columns: Collection[str]) -> None:
        names = [name for option, name in self.columns() if option != "--item"]
        for option, name in self.columns():
            if name not in {*columns, DURATION} - {PITCH}:
                own = [each for each in dict.fromkeys(columns) if each != PITCH]
                raise ValueError(
                    f"{option} names {name!r}, which is no column of labels. There are "
                    f"{listing(own, 30)}. --metadata adds the columns of a table, and "
                    "--columns-from those of a tier."
                )
            if names.count(name) > 1:
                raise ValueError(f"The column {name!r} is named twice. Give it to one option.")

    def labels(self, table: pd.DataFrame) -> Labels:
        self.require_columns(table.columns)
        by = [_variable(table, text, self._references) for text in self.by]
        drawn = [each if each.is_factor else _nearest_drawn(each) for each in by]
        places = pd.DataFrame({each.name: own.values for each, own in zip(by, drawn, strict=True)})
        cells = places[places >= 0].groupby(list(places))
        rows = cells.size().index.to_frame().to_numpy(int).T
        parts = pd.DataFrame(
            {own.name: own.levels[row] for own, row in zip(drawn, rows, strict=True)}
        )
        names = reduce(
            lambda a, b: a.astype(str) + CROSSED + b.astype(str), (parts[n] for n in parts)
        )
        condition = pd.Series(
            pd.Categorical.from_codes(cells.ngroup().fillna(-1).astype(int), names), table.index
        )
        speaker, item = self._speaker_column(table, condition), self.item
        is_alone = speaker is None or table[speaker].nunique() == 1
        if item is None and is_alone and _share_recordings(table, condition):
            item = RECORDING
        by = self._with_references(by)
        return Labels(
            condition,
            {each: each.values if each.is_factor else _drawn_values(each) for each in by},
            parts.set_axis(names),
            [_variable(table, text) for text in self.covariates],
            _variable(table, _column_name(self.panels) + AS_LABEL) if self.panels else None,
            speaker,
            item,
        )

    @property
    def _references(self) -> list[str]:
        if self.reference is None:
            return []
        return self.reference.split(CROSSED, len(self.by) - 1)

    def references(self, by: Collection[Variable]) -> dict[str, object]:
        """The reference is a label of each column, or of just one."""
        given, factors = self._references, [each for each in by if each.is_factor]
        if len(given) < len(factors):
            factors = (
                [each for each in factors if each.place_of(given[0]) is not None] if given else []
            )
        places = [each.place_of(label) for each, label in zip(factors, given, strict=False)]
        if len(given) != len(factors) or None in places:
            labels = [f"{each.name} has {listing(each.levels)}" for each in by if each.is_factor]
            raise ValueError(
                f"The reference {self.reference!r} must be a label that just one column of --by "
                f"has, or a label of each, in their order and with {CROSSED!r} between them. Here "
                f"{'; '.join(labels) or 'each is a number, so drop --reference'}."
            )
        return {each.name: each.levels.tolist()[k] for each, k in zip(factors, places, strict=True)}

    def _with_references(self, by: list[Variable]) -> list[Variable]:
        first = self.references(by)
        return [each.starting_with(first[each.name]) if each.name in first else each for each in by]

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


def _column_name(text: str) -> str:
    return text.removesuffix(AS_LABEL).removesuffix(AS_NUMBER)


def _variable(table: pd.DataFrame, text: str, references: Collection[str] = ()) -> Variable:
    """Numbers are labels if they plainly are, or if one of them is the reference."""
    column = table[name := _column_name(text)]
    column = column.mask(is_blank(column)).convert_dtypes()
    factor, is_numeric = (
        Variable.factor(name, column),
        pd.api.types.is_any_real_numeric_dtype(column),
    )
    if text.endswith(AS_NUMBER):
        if not is_numeric:
            raise ValueError(
                f"{name} is no column of numbers: it has {listing(factor.levels[::-1], 3)}."
            )
    elif text.endswith(AS_LABEL) or name == SPEAKER:
        return factor
    elif not is_numeric:
        refuse_stray_text(factor, f"{name}{AS_LABEL}")
        return factor
    elif are_plainly_labels(column) or any(
        factor.place_of(each) is not None for each in references
    ):
        return factor
    elif pd.api.types.is_integer_dtype(column):
        values = factor.levels
        if len(values) <= MAX_PLAIN_CODES or (values[0] in (0, 1) and values[-1] <= len(values)):
            raise ValueError(
                f"{name} has the whole numbers {listing(values, 6)}. Are they labels, as tones "
                f"are, or is this a number, as an age is? Write {name}{AS_LABEL} or "
                f"{name}{AS_NUMBER}."
            )
    return Variable.number(name, column.to_frame())


def _drawn_values(number: Variable) -> np.ndarray:
    """For each token, the nearest of a low, a middle and a high value that some token has."""
    values = number.values[number.is_known]
    drawn = np.unique(np.quantile(values, DRAWN_AT, method="nearest")) if len(values) else [np.nan]
    if len(drawn) == 1 and len(values):  # nearly all tokens have one value
        drawn = np.unique([values.min(), *drawn, values.max()])
    return np.take(drawn, abs(number.values - drawn).argmin(axis=1))[:, None] + 0 * number.values


def _nearest_drawn(number: Variable) -> Variable:
    values = Variable.factor(number.name, _drawn_values(number)[:, 0])
    digits = next(
        n for n in range(3, 18) if len({f"{v:.{n}g}" for v in values.levels}) == len(values.levels)
    )
    names = [plain_text(v if v % 1 == 0 else float(f"{v:.{digits}g}")) for v in values.levels]
    return Variable(number.name, values.values, pd.Index([f"{number.name} {n}" for n in names]))
