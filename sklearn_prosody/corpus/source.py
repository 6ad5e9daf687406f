"""The options that say where a corpus is, and how to read it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..corpus.corpus import Corpus
from ..corpus.segmentation import Segmentation
from ..io.tables import TABLE_SUFFIXES
from .f0_columns import has_contours
from .f0_tables import read_contours


@dataclass(frozen=True)
class CorpusSource:
    """The arguments of ``read_corpus``."""

    path: Path
    unit: str | None = None
    tier: str | None = None
    metadata: Path | None = None
    speaker: str | None = None
    vowels: str | None = None
    phone_tier: str | None = None
    annotations: Path | None = None

    def holds_contours(self) -> bool:
        return self.path.suffix.lower() in TABLE_SUFFIXES and has_contours(self.path)

    def corpus(self) -> Corpus:
        options = Segmentation(self.unit or "syllable", self.tier, self.vowels, self.phone_tier)
        return Corpus(self.path, options, self.metadata, self.speaker, self.annotations)

    def segmentation(self) -> dict[str, str]:
        """The one option that says what a segment is."""
        return {"unit": self.unit or "syllable"} if self.tier is None else {"tier": self.tier}

    def contour_table(self) -> pd.DataFrame:
        if unused := self.options().keys() - {"speaker", "metadata"}:
            raise ValueError(
                f"{self.path} is a table of F0, so --{unused.pop()} does not apply. Drop it."
            )
        return read_contours(self.path, speaker=self.speaker, metadata=self.metadata)

    def options(self) -> dict[str, str]:
        """Those that were given, and are not the default."""
        given = {name: str(value) for name, value in vars(self).items() if value is not None}
        return {k: v for k, v in given.items() if k != "path" and (k, v) != ("unit", "syllable")}

    def inputs(self, corpus: Corpus | None) -> Iterator[Path | str]:
        yield from filter(None, (self.path, self.metadata))
        for recording in corpus.recordings if corpus else ():
            yield from (recording.audio, *recording.companions)
