"""The segment table of a corpus of any size, batch by batch, with its speakers' references.

A reference is taken over the whole source, so a batch waits, on disk, until its speakers' last
recordings have been read.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._utils.parallel import progress_bar
from ..corpus.corpus import Corpus, warn_of_contents
from ..corpus.joined_columns import filled_fields
from ..segments.speakers import SpeakerReferences, speaker_names
from .runner import Batch, Runner

# The newest batches are also kept in memory, as most wait for no more than the next one.
KEPT_BATCHES = 2


class SegmentStream:
    """``runner`` reads the corpus's recordings; ``make_finders`` gives fresh ones for each pass.

    ``extend`` may add to each batch's table, from its recordings' numbers and their results.
    """

    def __init__(
        self,
        corpus: Corpus,
        runner: Runner,
        make_finders: Callable[[], list[SpeakerReferences]],
        extend: Callable[[pd.DataFrame, range, list[Any]], pd.DataFrame] | None = None,
    ) -> None:
        self.corpus, self.runner, self.make_finders = corpus, runner, make_finders
        self.extend = extend
        self._fields: set[str] = set()
        self._is_complete = True

    def passes(self) -> Iterator[Iterator[pd.DataFrame]]:
        """The tables of all batches, in the source's order; then all again, if that is needed.

        A second pass takes the place of the first. It comes when a column first appears in a late
        batch, or when tiers name the speakers, who may then speak in any recording.
        """
        yield self._while_reading()
        if not self._is_complete:
            yield self._after_reading()

    @cached_property
    def row_order(self) -> np.ndarray | None:
        """What sorts the batches' rows as the source has them, if it jumps between recordings."""
        places = self.corpus.places
        batches = [np.concatenate([places[n] for n in b.numbers]) for b in self.runner.batches]
        order = np.concatenate(list(map(np.sort, batches))).argsort()
        return None if (np.diff(order) == 1).all() else order

    def in_order(self, tables: Iterable[pd.DataFrame]) -> Iterable[pd.DataFrame]:
        """Where ``row_order`` is needed, the source is a table, and itself in memory."""
        return tables if self.row_order is None else [pd.concat(tables).iloc[self.row_order]]

    def _while_reading(self) -> Iterator[pd.DataFrame]:
        finders, last_recordings, n_yielded = self.make_finders(), self._last_recordings(), 0
        waiting: deque[tuple[int, int]] = deque()  # a batch, and the last recording that it awaits
        kept: dict[int, pd.DataFrame] = {}
        for number, (batch, results) in enumerate(self.runner.run()):
            warn_of_contents(results)
            if new_fields := filled_fields(results) - self._fields:
                self._fields |= new_fields
                self._is_complete &= not n_yielded and "speaker" not in new_fields
                kept.clear()
            if not self._is_complete:
                continue
            table = self._assemble(batch, results)
            for finder in finders:
                finder.add(table)
                finder.settle(
                    [n for n in finder.waiting if last_recordings[n] < batch.numbers.stop]
                )
            kept.pop(number - KEPT_BATCHES, None)
            if len(table):
                kept[number] = table
                waiting.append(
                    (number, max(map(last_recordings.__getitem__, _speakers(table)), default=0))
                )
            while waiting and waiting[0][1] < batch.numbers.stop:
                ready = waiting.popleft()[0]
                table = kept.pop(ready) if ready in kept else self._load(self.runner.batches[ready])
                yield _with_settled_references(table, finders)
                n_yielded += 1
        self._is_complete &= n_yielded > 0

    def _after_reading(self) -> Iterator[pd.DataFrame]:
        finders, batches = self.make_finders(), self.runner.batches
        speakers: dict[str, Any] = {}
        for batch in batches:
            speakers |= dict.fromkeys(_speakers(table := self._load(batch)))
            for finder in finders:
                finder.add(table)
        for finder in finders:
            finder.settle()
        self.corpus.check_metadata(list(speakers))
        for batch in progress_bar("Second pass", len(batches), "batch", batches):
            yield _with_settled_references(self._load(batch), finders)

    def _last_recordings(self) -> dict[str, int]:
        if "speaker" not in self.corpus.rows:
            return {}
        names = speaker_names(self.corpus.rows)
        return {name: n for n, rows in enumerate(self.corpus.places) for name in names[rows]}

    def _load(self, batch: Batch) -> pd.DataFrame:
        return self._assemble(batch, self.runner.load(batch))

    def _assemble(self, batch: Batch, results: list[Any]) -> pd.DataFrame:
        table = self.corpus.assemble(batch.numbers, results, self._fields)
        return self.extend(table, batch.numbers, results) if self.extend else table


def _speakers(table: pd.DataFrame) -> list[str]:
    return (
        [n for n in pd.unique(speaker_names(table)) if n is not None] if "speaker" in table else []
    )


def _with_settled_references(table: pd.DataFrame, finders: list[SpeakerReferences]) -> pd.DataFrame:
    for finder in finders:
        table = finder.fill(table)
    return table
