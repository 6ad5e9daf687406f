"""Reading a corpus of any size, and handing out its batches once their speakers are known.

A speaker's reference is taken over the whole source, so a batch waits, on disk, until its
speakers' last recordings have been tracked.
"""

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from .._utils.parallel import progress_bar
from ..corpus.corpus import Corpus, filled_fields
from ..corpus.problems import Problem, problems_of, require_some_read
from ..corpus.recording import RecordingContents
from ..features.swipe_pitch import SwipePitch
from ..segments.speakers import with_speaker_f0
from .roster import Roster
from .runner import Checkpoint

# The newest batches are also kept in memory, as most wait for no more than the next one.
KEPT_BATCHES = 2


class Survey:
    def __init__(self, corpus: Corpus, checkpoints: list[Checkpoint], needs_speakers: bool) -> None:
        self.corpus, self.checkpoints, self.needs_speakers = corpus, checkpoints, needs_speakers
        self.problems: list[Problem] = []
        # Whether what :meth:`read` yielded is incomplete, and :meth:`repeat` must take its place.
        self.must_repeat = False
        self._fields: set[str] = set()

    def read(self, pitch: SwipePitch) -> Iterator[pd.DataFrame]:
        """Track all recordings, and yield each batch's table in turn, as soon as it can be."""
        roster, n_yielded = Roster(self.corpus), 0
        waiting: deque[tuple[int, int]] = deque()  # a batch, and the last recording that it awaits
        kept: dict[int, pd.DataFrame] = {}
        for number, (checkpoint, results) in enumerate(self._results(pitch)):
            if new_fields := filled_fields(results) - self._fields:
                self._fields |= new_fields
                # Rows that are out lack the new column; and a tier's speaker may turn up anywhere.
                self.must_repeat |= n_yielded > 0 or "speaker" in new_fields
                kept.clear()
            if self.must_repeat:
                continue
            table = self._assemble(checkpoint, results)
            roster.add(table)
            roster.close(checkpoint.numbers.stop)
            kept.pop(number - KEPT_BATCHES, None)
            if len(table):
                kept[number] = table
                waiting.append((number, roster.last_recording(table)))
            while waiting and waiting[0][1] < checkpoint.numbers.stop:
                ready = waiting.popleft()[0]
                table = kept.pop(ready) if ready in kept else self._load(self.checkpoints[ready])
                yield with_speaker_f0(table, roster.references)
                n_yielded += 1
        require_some_read(self.problems, len(self.corpus.recordings))
        self.must_repeat |= n_yielded == 0

    def repeat(self) -> Iterator[pd.DataFrame]:
        """Every batch's table, from what :meth:`read` left on disk."""
        roster = Roster(self.corpus)
        for checkpoint in self.checkpoints:
            roster.add(self._load(checkpoint))
        roster.close()
        self.corpus.check_metadata(list(roster.references))
        for checkpoint in progress_bar(
            "Labelling", len(self.checkpoints), "batch", self.checkpoints
        ):
            yield with_speaker_f0(self._load(checkpoint), roster.references)

    @cached_property
    def row_order(self) -> np.ndarray | None:
        """What sorts the batches' rows as the source has them, if it jumps between recordings."""
        places = self.corpus.places
        batches = [np.concatenate([places[n] for n in c.numbers]) for c in self.checkpoints]
        order = np.concatenate(list(map(np.sort, batches))).argsort()
        return None if (np.diff(order) == 1).all() else order

    def _results(self, pitch: SwipePitch) -> Iterator[tuple[Checkpoint, list[RecordingContents]]]:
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

    def _load(self, checkpoint: Checkpoint) -> pd.DataFrame:
        return self._assemble(checkpoint, checkpoint.load())

    def _assemble(self, checkpoint: Checkpoint, results: list[RecordingContents]) -> pd.DataFrame:
        table = self.corpus.assemble(checkpoint.numbers, results, self._fields)
        if self.needs_speakers and len(table) and not {"speaker", "speaker_f0"} & set(table):
            raise ValueError(
                "This model centres pitch on the speaker, so it must know who speaks. Add "
                "--speaker folder, --speaker with a regular expression, or --metadata."
            )
        return table
