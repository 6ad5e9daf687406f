"""The ``annotate`` command: prominence and boundaries for a corpus of any size."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._utils.wording import count_of_each
from ..corpus.corpus import Corpus
from ..corpus.problems import Problem
from ..corpus.recording_reader import RecordingContents
from ..dsp.pitch.settings import PitchSettings
from ..editing.source import CorpusSource
from ..features.prominence import WEIGHTS, score_tracked
from ..io.annotations.tiers import Interval, Tier
from ..io.tables.writing import table_writer
from ..segments.speakers import SpeakerReferences, reference_columns
from ..segments.table import add_columns, lacks_times, recordings_to_read
from ..segments.tracks import PITCH
from ..templates.labelling import NO_TIMES, OK, UNREADABLE, UNVOICED
from ..transformers.pitch import SwipePitch
from .messages import describe_corpus
from .output import PROBLEMS, output_folder
from .runner import Runner
from .streaming import SegmentStream
from .textgrids import textgrid_names, write_textgrids

WORK_FOLDER, GRID_FOLDER = ".annotate-work", "annotated"
DECIMALS = 3


def run_annotate(
    source: CorpusSource,
    output: Path,
    file_format: str,
    with_textgrids: bool,
    settings: PitchSettings,
    n_jobs: int,
    overwrite: bool,
) -> list[Problem]:
    write = table_writer(file_format)
    if source.holds_contours():
        raise ValueError(
            f"{source.path} is a table of F0, and prominence also needs the sound. Give a folder "
            "of recordings, or a CSV with audio, start and end."
        )
    if source.unit == "file":
        raise ValueError(
            "A segment is prominent only beside its neighbours, so --unit file cannot be scored. "
            "Drop it, or use --unit word."
        )
    corpus, selection = source.corpus(output), source.selection()
    name = f"prominence.{file_format}"
    grids = textgrid_names(corpus, GRID_FOLDER) if with_textgrids else []
    names, inputs = [Path(name), PROBLEMS, *grids], source.inputs(corpus)
    with output_folder(output, "annotate", names, inputs, overwrite) as folder:
        print(describe_corpus(corpus))
        pitch = SwipePitch.from_settings(settings)
        runner = Runner(
            corpus.reader(pitch, ["intensity"], must_track=True, keep_tiers=with_textgrids),
            corpus.recordings,
            output / WORK_FOLDER,
            n_jobs=n_jobs,
            title="Reading recordings",
            kinds=[RecordingContents, Tier],
        )
        # Only a condition, as on a segment's level, can need the speakers' references.
        stream = SegmentStream(corpus, runner, lambda: [SpeakerReferences()] * bool(source.where))
        with folder.staged() as staging:
            for tables in stream.passes():
                writer = _Writer(corpus, runner, staging if with_textgrids else None)
                rows = writer.finished(selection.filter(_scored(tables)))
                write(_in_order(rows, stream.row_order), staging / name)
            selection.finish()
            folder.write_problems(problems := runner.problems + corpus.problems, staging)
        folder.remove_earlier_files()
        runner.discard()
    counts = count_of_each(writer.statuses)
    print(f"Scored {writer.statuses.total():,} segments ({counts or 'none'}) in {output / name}")
    if with_textgrids:
        print(f"The tiers 'prominence' and 'boundary' are in {output / GRID_FOLDER}")
    return problems


def _scored(tables: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """The index counts the rows of all batches."""
    n_rows = 0
    for table in tables:
        table.index = pd.RangeIndex(n_rows, n_rows := n_rows + len(table))
        table = table if PITCH in table else table.assign(pitch=None)
        is_read = table[PITCH].notna().to_numpy()
        scores = score_tracked(table[is_read]).reindex(table.index).round(DECIMALS) + 0
        cases = [scores["prominence"].notna(), ~is_read, lacks_times(table)]
        status = np.select(cases, [OK, UNREADABLE, NO_TIMES], UNVOICED)
        yield add_columns(table, {"status": status, **dict(scores.items())})


def _in_order(tables: Iterable[pd.DataFrame], order: np.ndarray | None) -> Iterable[pd.DataFrame]:
    """The stream's own ordering needs all rows, and ``--where`` has already dropped some."""
    if order is None:
        return tables
    whole = pd.concat(tables)  # the source is then a table, and itself in memory
    return [whole.iloc[order.argsort()[whole.index].argsort()]]


class _Writer:
    """Writes each batch's TextGrids as its rows pass, and counts those."""

    def __init__(self, corpus: Corpus, runner: Runner, folder: Path | None) -> None:
        self.corpus, self.runner, self.folder = corpus, runner, folder
        self.statuses: Counter[str] = Counter()
        self._batches = {
            (corpus.recordings[number].audio, corpus.recordings[number].channel): batch
            for batch in runner.batches
            for number in batch.numbers
        }

    def finished(self, tables: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        added = [name for name in reference_columns() if name not in self.corpus.rows]
        for table in tables:
            self.statuses.update(table["status"].value_counts().to_dict())
            if self.folder and len(table):
                self._write_textgrids(table, self.folder)
            yield table.drop(columns=[PITCH, *added], errors="ignore")

    def _write_textgrids(self, table: pd.DataFrame, folder: Path) -> None:
        batch = self._batches[recordings_to_read(table, np.arange(1))[0][:2]]
        results = dict(zip(batch.numbers, map(_revived, self.runner.load(batch)), strict=True))
        # A table's segments are on no tier, so their words go above the scores.
        texts = table.filter(["label", "word"] * self.corpus.has_own_times).iloc[:, :1]
        labels = {name: cells.fillna("").astype(str) for name, cells in texts.items()} | {
            name: [f"{score:z.1f}" if score == score else "" for score in table[name].tolist()]
            for name in WEIGHTS
        }
        write_textgrids(self.corpus, results, table, labels, folder, GRID_FOLDER)


def _revived(result: Any) -> Any:
    """A checkpoint keeps each interval as a plain list."""
    if not isinstance(result, RecordingContents):
        return result
    tiers = [replace(t, intervals=[Interval(*each) for each in t.intervals]) for t in result.tiers]
    return replace(result, tiers=tiers)
