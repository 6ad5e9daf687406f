"""The options that say where a corpus is, and how to read it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..corpus.corpus import Corpus
from ..corpus.f0.columns import has_contours
from ..corpus.f0.tables import read_contours
from ..corpus.tier_columns import is_tier_time
from ..corpus.units.segmentation import DEFAULT_MIN_PAUSE, Segmentation
from ..io.tables.reading import TABLE_SUFFIXES
from ..io.text import noting_doubts
from .selection import Selection


@dataclass(frozen=True)
class CorpusSource:
    """The arguments of ``read_corpus``, and the condition that selects among its rows."""

    path: Path
    unit: str | None = None
    tier: str | None = None
    metadata: Path | None = None
    speaker: str | None = None
    vowels: str | None = None
    phone_tier: str | None = None
    annotations: Path | None = None
    columns_from: list[str] | None = None
    min_pause: float | None = None
    encoding: str | None = None
    where: str | None = None

    def __post_init__(self) -> None:
        self.selection()  # a faulty condition is refused before any work

    def selection(self) -> Selection:
        return Selection(self.where)

    def with_landmarks(self, landmarks: str | Sequence[str] | None) -> "CorpusSource":
        """Also read those of these columns that are times on a tier."""
        names = [landmarks] if isinstance(landmarks, str) else landmarks or ()
        wanted = dict.fromkeys([*(self.columns_from or ()), *filter(is_tier_time, names)])
        return replace(self, columns_from=list(wanted) or None)

    def title(self) -> str:
        path = self.path.resolve()
        return f"{path.parent.name}/{path.name}" if path.is_file() else path.name

    def holds_contours(self) -> bool:
        with noting_doubts(self.encoding):  # they are told when the table is read
            return self.path.suffix.lower() in TABLE_SUFFIXES and has_contours(self.path)

    def corpus(self, output: Path, rows: pd.DataFrame | None = None) -> Corpus:
        """With ``rows``, these are read in place of the path."""
        return Corpus(
            self.path if rows is None else rows,
            self.segmentation(),
            metadata=self.metadata,
            speaker=self.speaker,
            annotations=self.annotations,
            encoding=self.encoding,
            output=output,
        )

    def segmentation(self) -> Segmentation:
        return Segmentation(
            unit=self.unit or "syllable",
            tier=self.tier,
            vowels=self.vowels,
            phone_tier=self.phone_tier,
            columns_from=self.columns_from or (),
            min_pause=DEFAULT_MIN_PAUSE if self.min_pause is None else self.min_pause,
        )

    def contour_table(self) -> pd.DataFrame:
        if unused := self.options().keys() - {"speaker", "metadata", "encoding"}:
            option = unused.pop().replace("_", "-")
            raise ValueError(
                f"{self.path} is a table of F0, so --{option} does not apply. Drop it."
            )
        return read_contours(self.path, **self.options())

    def options(self) -> dict[str, Any]:
        """Those of ``read_corpus`` that were given, and are not the default."""
        given = {
            "unit": None if self.unit == "syllable" else self.unit,
            "tier": self.tier,
            "metadata": self.metadata and str(self.metadata),
            "speaker": self.speaker,
            "vowels": self.vowels,
            "phone_tier": self.phone_tier,
            "annotations": self.annotations and str(self.annotations),
            "columns_from": self.columns_from,
            "min_pause": self.min_pause,
            "encoding": self.encoding,
        }
        return {name: value for name, value in given.items() if value is not None}

    def inputs(self, corpus: Corpus | None, *others: Path | None) -> Iterator[Path | str]:
        yield from filter(None, (self.path, self.metadata, *others))
        yield from corpus.shared_files if corpus else ()
        for recording in corpus.recordings if corpus else ():
            yield from (recording.audio, *recording.companions)
