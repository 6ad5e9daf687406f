"""A tracked corpus in memory, with the user's corrections and selection applied."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._utils.checks import counted
from .._utils.types import Ints, Mask
from ..segments.tracking import PITCH
from .correction_file import EXCLUDE, RELABEL
from .corrections import CORRECTED, Corrections, count_corrections, excluded_rows
from .problems import Problem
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

    def methods(self) -> list[str]:
        """Sentences on the selection and the corrections."""
        sentences, counts = [], self.counts
        if self.source.where is not None:
            sentences.append(
                f"Of the corpus's {len(self.as_read):,} segments, {self.is_selected.sum():,} met "
                f"the condition “{self.source.where}” and were selected."
            )
        if self.corrections:
            in_part = any(np.isfinite(item.stretch).any() for item in self.corrections.items)
            sentences.append(
                f"On review of {counted(counts['checked'], 'segment')}, we excluded "
                f"{counts[EXCLUDE]:,}, relabelled {counts[RELABEL]:,}, and shifted the F0 of "
                f"{counts['octave']:,} by an octave{', wholly or in part' * in_part}."
            )
        if sentences and self.referenced:
            sentences.append(
                "Each speaker's usual pitch was measured beforehand, from all their segments."
            )
        return sentences

    def reading_script(self) -> list[str]:
        """Lines of Python that give ``as_read`` as ``segments``, less any unreadable recording."""
        source = self.source
        options = "".join(f", {name}={value!r}" for name, value in source.options().items())
        lines = ["import sklearn_prosody as sp", ""]
        if "f0_unit" in self.as_read and source.holds_contours():
            lines.append(f"segments = sp.read_contours({str(source.path)!r}{options})")
        else:
            lines.append(f"pitch = sp.{self.pitch!r}")
            lines.append(f"segments = sp.read_corpus({str(source.path)!r}{options}, pitch=pitch)")
            lines.append("segments = pitch.transform(segments)")
        for track in self.referenced if source.where is not None or self.corrections else ():
            given = _arguments(reference=self.reference, track=track)
            lines.append(f"segments = sp.add_speaker_f0(segments{given})")
        return lines

    def choosing_script(self, name: str = "segments", correct: bool = True) -> list[str]:
        """Lines that make ``table`` of ``segments``, under this name."""
        lines, origin = [], "segments"
        if correct and self.corrections:
            given = _arguments(encoding=self.source.encoding)
            lines.append(
                f"{name} = sp.apply_corrections(segments, {self.corrections.name!r}{given})"
            )
            origin = name
        if self.source.where is not None:
            given = _arguments(gaps=self.gaps, reference=self.reference)
            lines.append(f"{name} = sp.select_segments({origin}, {self.source.where!r}{given})")
        return lines

    def script(self) -> list[str]:
        """Lines of Python that give ``table`` as ``segments``."""
        return self.reading_script() + self.choosing_script()


def _arguments(**given: str | None) -> str:
    defaults = (None, "auto", "longest", "mean", PITCH)
    return "".join(f", {name}={value!r}" for name, value in given.items() if value not in defaults)
