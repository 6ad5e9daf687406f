"""A tracked corpus in memory, with the user's corrections and selection applied."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._utils.types import Ints, Mask
from ..corpus.problems import Problem
from .corrections import CORRECTED, Corrections, count_corrections, excluded_rows
from .selection import Selection
from .source import CorpusSource


@dataclass(frozen=True, eq=False)
class PreparedSegments:
    source: CorpusSource
    pitch: Any  # the SwipePitch that tracked it
    as_read: pd.DataFrame  # every row, with the speakers' references
    corrected: pd.DataFrame  # the same rows
    is_selected: Mask
    problems: list[Problem]
    contents: list[Any]  # what was read of each recording
    corrections: Corrections | None
    referenced: list[str]  # the tracks whose references were taken here
    reference: str
    gaps: str  # "auto", unless it was given, or the selection had to settle it

    @cached_property
    def places(self) -> Ints:
        """The positions of the rows to work on: those that are selected, and not excluded."""
        return np.flatnonzero(self.is_selected & ~excluded_rows(self.corrected))

    @cached_property
    def table(self) -> pd.DataFrame:
        """Those rows, corrected."""
        return self.corrected.iloc[self.places].reset_index(drop=True)

    def uncorrected(self) -> pd.DataFrame:
        """The rows that a run with no corrections would work on."""
        selection = Selection(self.source.where, self.gaps, self.reference)
        is_same = not self.corrections or CORRECTED in selection.names
        rows = self.is_selected if is_same else selection.mask(self.as_read)
        return self.as_read[rows].reset_index(drop=True)

    @cached_property
    def counts(self) -> Counter[str]:
        """Of the corrections among the selected rows."""
        return (
            count_corrections(self.corrected[self.is_selected]) if self.corrections else Counter()
        )
