"""How the commands ``contours`` and ``compare`` make their contours."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from .._utils.checks import check_option
from ..corpus.corpus import Corpus
from ..dsp.measures import TRACK_NAMES
from ..editing.prepared import PreparedSegments
from ..editing.source import CorpusSource
from ..segments.spans import GAPS
from ..segments.speakers import STATISTICS
from ..segments.table import scaled_rows
from ..segments.tracks import PITCH
from ..templates.recipe import CENTERS, choose_gaps
from ..transformers.contours import SyllableContours
from ..transformers.pitch import SwipePitch
from .loading import load_segments
from .messages import names_speakers, require_speaker_option


@dataclass(frozen=True)
class ContourChoices:
    points: int
    center: str
    scale: str
    landmarks: list[str] | None
    gaps: str
    reference: str
    tracks: list[str]

    def __post_init__(self) -> None:
        check_option("--center", self.center, ("auto", *CENTERS))
        check_option("--scale", self.scale, ("speaker", "none"))
        check_option("--gaps", self.gaps, ("auto", *GAPS))
        check_option("--reference", self.reference, STATISTICS)
        for name in self.tracks:
            check_option("--track", name, TRACK_NAMES)

    def corpus(self, source: CorpusSource, output: Path) -> Corpus | None:
        """None for a table of F0."""
        if not source.holds_contours():
            return source.corpus(output)
        if self.tracks:
            raise ValueError(f"{source.path} is a table of F0, so --track does not apply. Drop it.")
        return None

    def load(
        self,
        source: CorpusSource,
        corpus: Corpus | None,
        pitch: SwipePitch,
        corrections: Path | None,
        *,
        centres_tracks: bool,
    ) -> PreparedSegments:
        return load_segments(
            source,
            corpus,
            pitch,
            corrections=corrections,
            has_templates=False,
            reference=self.reference,
            tracks=self.tracks if centres_tracks else (),
            measures=self.tracks,
            gaps=self.gaps,
            landmarks=self.landmarks,
        )

    def step(self, table: pd.DataFrame, gaps: str) -> SyllableContours:
        if "speaker" in (self.center, self.scale):
            require_speaker_option(table, "To centre on or scale by the speaker, say who speaks.")
        center = self.center
        if center == "auto":
            center = "speaker" if names_speakers(table) and not scaled_rows(table).any() else "none"
        return SyllableContours(
            self.points,
            center=None if center == "none" else center,
            gaps=choose_gaps(table[table[PITCH].notna()]) if gaps == "auto" else gaps,
            scale="typical" if self.scale == "speaker" else None,
            landmarks=self.landmarks,
            reference=self.reference,
        )
