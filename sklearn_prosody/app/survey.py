"""The two passes of ``label`` over a corpus."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from .._progress import progress_bar
from ..corpus.corpus import Corpus, filled_fields
from ..features.pitch import SwipePitch
from ..features.speakers import tally_speakers, with_references
from ..features.tally import PitchTally
from .checkpoints import Checkpoint
from .problems import Problem, problems_of, require_some_read
from .results import label_tracked


class Survey:
    """What must be known of the whole corpus before any row is labelled."""

    def __init__(self, corpus: Corpus, checkpoints: list[Checkpoint]) -> None:
        self.corpus, self.checkpoints = corpus, checkpoints
        self.fields: set[str] = set()
        self.problems: list[Problem] = []
        self.references: dict[Hashable, tuple[float, float]] = {}

    def read(self, pitch: SwipePitch, needs_speakers: bool) -> None:
        corpus, is_saved = self.corpus, [checkpoint.is_saved() for checkpoint in self.checkpoints]
        todo = [
            n
            for c, saved in zip(self.checkpoints, is_saved, strict=True)
            if not saved
            for n in c.numbers
        ]
        if any(is_saved):
            print(
                f"Resuming: {len(corpus.recordings) - len(todo):,} recordings are already tracked."
            )
        fresh = corpus.read(pitch, todo, must_track=True)
        tallies: dict[Hashable, PitchTally] = defaultdict(PitchTally)
        last_seen = self._last_recordings()
        for checkpoint, saved in zip(self.checkpoints, is_saved, strict=True):
            results = checkpoint.load() if saved else list(islice(fresh, len(checkpoint.numbers)))
            if not saved:
                checkpoint.save(results)
            corpus.warn_of_unused_tiers(results)
            self.fields |= filled_fields(results)
            self.problems += problems_of(
                (corpus.recordings[n] for n in checkpoint.numbers), results
            )
            table = corpus.assemble(checkpoint.numbers, results, self.fields)
            if "speaker" in table:
                for speaker, tally in tally_speakers(
                    table.dropna(subset=["pitch", "speaker"])
                ).items():
                    values, counts = tally.counts()
                    tallies[speaker].add(values, tally.seconds, counts)
                    tallies[speaker].counts()
            elif needs_speakers and len(table) and "speaker_f0" not in table:
                raise ValueError(
                    "This model centres pitch on the speaker, so it must know who speaks. Add "
                    "--speaker folder, --speaker with a regular expression, or --metadata."
                )
            # A speaker who will not come again needs no more memory.
            if "speaker" not in self.fields:
                for speaker in [s for s in tallies if last_seen[s] < checkpoint.numbers.stop]:
                    self.references[speaker] = tallies.pop(speaker).reference()
        list(fresh)  # lets the workers and the progress bar finish
        self.references |= {speaker: tally.reference() for speaker, tally in tallies.items()}
        require_some_read(self.problems, len(corpus.recordings))

    def label(self, model: Any) -> Iterator[pd.DataFrame]:
        """The rows in the order of the source."""
        places = self.corpus.places
        batches = [
            np.sort(np.concatenate([places[n] for n in c.numbers])) for c in self.checkpoints
        ]
        order = np.concatenate(batches).argsort()
        if (np.diff(order) == 1).all():
            return self._label_batches(model)
        # The source is a table that jumps between recordings, and is itself in memory.
        return iter([pd.concat(self._label_batches(model)).iloc[order]])

    def _label_batches(self, model: Any) -> Iterator[pd.DataFrame]:
        for checkpoint in progress_bar(
            "Labelling", len(self.checkpoints), "batch", self.checkpoints
        ):
            table = self.corpus.assemble(checkpoint.numbers, checkpoint.load(), self.fields)
            if "speaker" in table and "speaker_f0" not in table:
                table = with_references(table, self.references)
            yield label_tracked(model, table)

    def _last_recordings(self) -> dict[Hashable, int]:
        if "speaker" not in self.corpus.rows:
            return {}
        speakers = self.corpus.rows["speaker"].astype(str).to_numpy(object)
        return {s: number for number, rows in enumerate(self.corpus.places) for s in speakers[rows]}
