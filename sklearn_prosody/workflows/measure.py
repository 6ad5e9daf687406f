"""The ``measure`` command: the features of every segment of a corpus of any size."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..corpus.corpus import Corpus
from ..corpus.problems import Failure, Problem
from ..dsp.pitch.settings import PitchSettings
from ..editing.selection import MEASURED, Selection
from ..editing.source import CorpusSource
from ..features.annotated import settled_options, warn_of_troubles
from ..features.measurer import (
    FeatureReader,
    MeasuredContents,
    chosen_groups,
    features_of,
    voice_needs,
)
from ..features.speech import Listener
from ..io.tables.writing import table_writer
from ..segments.speakers import SpeakerReferences, reference_columns
from ..segments.table import add_columns
from ..segments.tracks import PITCH
from ..transformers.pitch import SwipePitch
from .messages import describe_corpus
from .output import PROBLEMS, output_folder
from .runner import Runner
from .streaming import SegmentStream

WORK_FOLDER = ".measure-work"
DECIMALS = 6


def run_measure(
    source: CorpusSource,
    output: Path,
    group_names: str | None,
    file_format: str,
    settings: PitchSettings,
    n_jobs: int,
    overwrite: bool,
) -> list[Problem]:
    groups = chosen_groups(group_names)
    write, name = table_writer(file_format), f"features.{file_format}"
    if source.holds_contours():
        raise ValueError(
            f"{source.path} is a table of F0, and measure needs the sound. Give the recordings."
        )
    corpus, selection = source.corpus(output), source.selection()
    joiner = _Joiner(corpus, [feature.name for feature in features_of(groups)])
    # Tracks are large, and are kept only for a condition that is about them.
    keep_track = bool({*MEASURED, *reference_columns()} & set(selection.names) - set(joiner.names))
    options = replace(corpus.options, unit="syllable", tier=None, columns_from=())
    options = settled_options(corpus.recordings, options, corpus.encoding)
    job = FeatureReader(
        corpus.reader(SwipePitch.from_settings(settings), (), must_track=keep_track),
        Listener(settings, options, voice_needs(groups), encoding=corpus.encoding),
        groups,
    )
    inputs = source.inputs(corpus)
    with output_folder(output, "measure", [name, PROBLEMS.name], inputs, overwrite) as folder:
        print(describe_corpus(corpus))
        runner = Runner(
            job,
            corpus.recordings,
            output / WORK_FOLDER,
            n_jobs=n_jobs,
            title="Measuring",
            kinds=[MeasuredContents],
        )
        stream = SegmentStream(corpus, runner, lambda: [SpeakerReferences()] * keep_track, joiner)
        with folder.staged() as staging:
            for tables in stream.passes():
                write(_selected(stream.in_order(tables), selection, joiner), staging / name)
            selection.finish()
            warn_of_troubles(each.cause for each in joiner.troubles.values())
            problems = runner.problems + corpus.problems + list(joiner.troubles.values())
            folder.write_problems(problems, staging)
        folder.remove_earlier_files()
        runner.discard()
    print(f"Wrote {len(joiner.names)} features of {joiner.n_written:,} segments to {output / name}")
    if source.unit is None and source.tier is None and not corpus.has_own_times:
        print("The segments are syllables. To get one row for each recording, add --unit file.")
    return problems


class _Joiner:
    """Puts the features beside a batch's segments."""

    def __init__(self, corpus: Corpus, names: list[str]) -> None:
        self.corpus, self.names, self.n_written = corpus, names, 0
        self.troubles: dict[int, Problem] = {}

    def __call__(self, table: pd.DataFrame, numbers: range, results: Sequence[Any]) -> pd.DataFrame:
        corpus, parts = self.corpus, []
        for number, each in zip(numbers, results, strict=True):
            if isinstance(each, Failure):  # the rows of a table are kept, with no values
                n_rows = len(corpus.places[number]) * corpus.has_own_times
                parts.append(np.full((n_rows, len(self.names)), np.nan))
                continue
            parts.append(each.features)
            if each.trouble:
                self.troubles[number] = Problem(
                    corpus.recordings[number].audio, each.trouble, False
                )
        values = np.concatenate(parts).round(DECIMALS)
        if corpus.has_own_times:
            values = values[np.concatenate([corpus.places[n] for n in numbers]).argsort()]
        columns: dict[str, Any] = dict(zip(self.names, values.T, strict=True))
        if not any(isinstance(each, Failure) or each.track is not None for each in results):
            columns[PITCH] = None  # so that a user's column of that name is renamed in every batch
        return add_columns(table, columns)


def _selected(
    tables: Iterable[pd.DataFrame], selection: Selection, joiner: _Joiner
) -> Iterator[pd.DataFrame]:
    joiner.n_written = 0
    for table in selection.filter(tables):
        joiner.n_written += len(table)
        yield table.drop(columns=PITCH, errors="ignore")
