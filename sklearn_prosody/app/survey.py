"""Reading a corpus of any size, and handing out its batches once their speakers are known.

A speaker's reference is taken over the whole source, so a batch waits, on disk, until its
speakers' last recordings have been tracked.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from ..corpus.corpus import Corpus, filled_fields
from ..corpus.recording import Found
from ..features.pitch import SwipePitch
from ..features.speakers import tally_speakers, with_references
from ..features.tally import PitchTally
from .checkpoints import Checkpoint
from .problems import Problem, problems_of, require_some_read

# The newest batches are also kept in memory, as most wait for no more than the next one.
KEPT_BATCHES = 2


class Survey:
    def __init__(self, corpus: Corpus, checkpoints: list[Checkpoint], needs_speakers: bool) -> None:
        self.corpus, self.checkpoints, self.needs_speakers = corpus, checkpoints, needs_speakers
        self.problems: list[Problem] = []
        # Whether a late batch brought a column that those handed out before it lack.
        self.must_repeat = False
        self._fields: set[str] = set()
        self._tallies: dict[Hashable, PitchTally] = defaultdict(PitchTally)
        self._references: dict[Hashable, tuple[float, float]] = {}
        self._last_seen = _last_recordings(corpus)

    def read(self, pitch: SwipePitch) -> Iterator[pd.DataFrame]:
        """Track all recordings, and yield each batch's table in turn, as soon as it can be."""
        awaited: list[int] = []  # for each batch, the last recording of any of its speakers
        kept: dict[int, pd.DataFrame] = {}
        n_done = 0
        for number, (checkpoint, results) in enumerate(self._results(pitch)):
            if new_fields := filled_fields(results) - self._fields:
                self._fields |= new_fields
                self.must_repeat |= n_done > 0
                kept.clear()
            kept[number] = self.corpus.assemble(checkpoint.numbers, results, self._fields)
            kept.pop(number - KEPT_BATCHES, None)
            awaited.append(self._tally(kept[number], checkpoint.numbers.stop))
            while (
                n_done <= number
                and awaited[n_done] < checkpoint.numbers.stop
                and not self.must_repeat
            ):
                yield self._table(n_done, kept.pop(n_done, None))
                n_done += 1
        require_some_read(self.problems, len(self.corpus.recordings))

    def repeat(self) -> Iterator[pd.DataFrame]:
        """Every batch's table again, after :meth:`read`."""
        return map(self._table, range(len(self.checkpoints)))

    @cached_property
    def row_order(self) -> np.ndarray | None:
        """What sorts the batches' rows as the source has them, if it jumps between recordings."""
        places = self.corpus.places
        batches = [np.concatenate([places[n] for n in c.numbers]) for c in self.checkpoints]
        order = np.concatenate(list(map(np.sort, batches))).argsort()
        return None if (np.diff(order) == 1).all() else order

    def _results(self, pitch: SwipePitch) -> Iterator[tuple[Checkpoint, list[Found]]]:
        corpus, missing = self.corpus, [c for c in self.checkpoints if not c.is_saved()]
        todo = [number for checkpoint in missing for number in checkpoint.numbers]
        if n_tracked := len(corpus.recordings) - len(todo):
            print(f"Resuming: {n_tracked:,} recordings are already tracked.")
        fresh = corpus.read(pitch, todo, must_track=True)
        for checkpoint in self.checkpoints:
            if missing and checkpoint is missing[0]:
                results = list(islice(fresh, len(checkpoint.numbers)))
                missing.pop(0).save(results)
            else:
                results = checkpoint.load()
            corpus.warn_of_unused_tiers(results)
            recordings = (corpus.recordings[number] for number in checkpoint.numbers)
            self.problems += problems_of(recordings, results)
            yield checkpoint, results
        list(fresh)  # lets the workers and the progress bar finish

    def _tally(self, table: pd.DataFrame, n_read: int) -> int:
        """Count a batch's pitch, and return the number of the last recording that it awaits."""
        if "speaker" not in table:
            if self.needs_speakers and len(table) and "speaker_f0" not in table:
                raise ValueError(
                    "This model centres pitch on the speaker, so it must know who speaks. Add "
                    "--speaker folder, --speaker with a regular expression, or --metadata."
                )
            return 0
        found = tally_speakers(table.dropna(subset=["pitch", "speaker"]))
        for speaker, tally in found.items():
            self._tallies[speaker].absorb(tally)
        # A speaker who is named by a tier may turn up in any recording.
        final = len(self.corpus.recordings) - 1
        last_seen = {} if "speaker" in self._fields else self._last_seen
        for speaker in [s for s in self._tallies if last_seen.get(s, final) < n_read]:
            self._references[speaker] = self._tallies.pop(speaker).reference()
        speakers = table["speaker"].dropna().astype(str).unique()
        return max((last_seen.get(speaker, final) for speaker in speakers), default=0)

    def _table(self, number: int, table: pd.DataFrame | None = None) -> pd.DataFrame:
        if table is None:
            checkpoint = self.checkpoints[number]
            table = self.corpus.assemble(checkpoint.numbers, checkpoint.load(), self._fields)
        if "speaker" in table and "speaker_f0" not in table:
            return with_references(table, self._references)
        return table


def _last_recordings(corpus: Corpus) -> dict[Hashable, int]:
    if "speaker" not in corpus.rows:
        return {}
    speakers = corpus.rows["speaker"].astype(str).to_numpy(object)
    return {name: number for number, rows in enumerate(corpus.places) for name in speakers[rows]}
