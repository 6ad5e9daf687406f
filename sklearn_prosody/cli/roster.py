"""The speakers of a corpus that is read batch by batch, and their pitch references."""

from collections import defaultdict
from collections.abc import Hashable

import pandas as pd

from ..corpus.corpus import Corpus
from ..segments.speakers import PitchTally, tally_known_speakers


class Roster:
    """It takes the speakers to be those that the corpus lists, each with their last recording."""

    def __init__(self, corpus: Corpus) -> None:
        self.references: dict[Hashable, tuple[float, float]] = {}
        self._tallies: dict[Hashable, PitchTally] = defaultdict(PitchTally)
        self._last_seen: dict[Hashable, int] = {}
        if "speaker" in corpus.rows:
            names = corpus.rows["speaker"].astype(str).to_numpy(object)
            self._last_seen = {s: n for n, rows in enumerate(corpus.places) for s in names[rows]}

    def add(self, table: pd.DataFrame) -> None:
        if "speaker" in table:
            for name, tally in tally_known_speakers(table).items():
                self._tallies[name].absorb(tally)

    def last_recording(self, table: pd.DataFrame) -> int:
        """The number of the last recording of any of this table's speakers."""
        names = table["speaker"].dropna().astype(str).unique() if "speaker" in table else ()
        return max((self._last_seen[name] for name in names), default=0)

    def close(self, n_read: int | None = None) -> None:
        """Settle those who do not speak after so many recordings, or all; it frees their memory."""
        for name in list(self._tallies):
            if n_read is None or self._last_seen[name] < n_read:
                self.references[name] = self._tallies.pop(name).reference()
