"""What ``compare`` is asked, and which columns of a table then hold its labels."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from ..._utils.arrays import is_blank
from ..._utils.wording import listing
from ...segments.tracks import PITCH
from .design import SPEAKER

RECORDING, CROSSED = "recording", " / "


@dataclass(frozen=True)
class Labels:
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
