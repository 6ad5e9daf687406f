"""The ``label`` command: a saved model over a corpus of any size."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.checks import check_option
from .._utils.threads import one_blas_thread
from .._utils.wording import count_of_each
from ..corpus.problems import Problem
from ..corpus.recording_reader import RecordingContents
from ..dsp.measures import MEASURES
from ..editing.corrections import Corrections, count_corrections
from ..editing.selection import Selection
from ..editing.source import CorpusSource
from ..io.tables.writing import table_writer
from ..metrics.model_parts import ContourModel
from ..persistence import load_model
from ..segments.speakers import SPEAKER_RULES, SpeakerReferences
from ..segments.steps import find_steps
from ..segments.table import segment_lengths
from ..segments.tracks import PITCH
from ..templates.labelling import (
    label_tracked,
    reference_finders,
    tokenise,
    tokenizer_of,
    with_references,
)
from ..transformers.pitch import SwipePitch
from .messages import describe_corpus, describe_corrections, require_speaker_option
from .output import PROBLEMS, output_folder
from .runner import Runner
from .streaming import SegmentStream

WORK_FOLDER = ".label-work"
MAX_DURATION_RATIO = 2


def run_label(
    model_path: Path,
    source: CorpusSource,
    output: Path,
    file_format: str,
    n_jobs: int,
    channel: int | None,
    speakers: str | None,
    overwrite: bool,
    corrections: Path | None = None,
) -> list[Problem]:
    write = table_writer(file_format)
    check_option("--speakers", speakers or "auto", SPEAKER_RULES)
    model, name, corpus = load_model(model_path), f"segments.{file_format}", None
    parts = _parts_of(model)
    steps, pitch = parts.steps, next(find_steps(model, SwipePitch), SwipePitch())
    for step in steps if speakers else ():
        step.set_params(speakers=speakers)
    for step in [pitch, *find_steps(model, SwipePitch)] if channel is not None else ():
        step.set_params(channel=channel)
    if not source.holds_contours():
        source = _segmented_as_in_fit(source, parts.main_step)
        for step in steps:
            source = source.with_landmarks(getattr(step, "landmarks", None))
        corpus = source.corpus(output)
    if (output / "templates.csv").exists() and (output / "report.html").exists():
        raise ValueError(
            f"{output} holds a report, whose tables would be lost. Give -o another folder."
        )
    names, inputs = [name, PROBLEMS.name], chain([model_path], source.inputs(corpus, corrections))
    fixes = None if corrections is None else Corrections(corrections, source.encoding)
    labeller, runner, problems = _Labeller(parts, source.selection(), fixes), None, []
    with output_folder(output, "label", names, inputs, overwrite) as folder:
        with folder.staged() as staging, one_blas_thread():
            if corpus is None:
                table = with_references(source.contour_table(), parts.make_finders())
                write(labeller.rows([table], iter), staging / name)
            else:
                print(describe_corpus(corpus))
                measures = [name for name in MEASURES if any(s.track_name == name for s in steps)]
                runner = Runner(
                    corpus.reader(pitch, measures, must_track=True),
                    corpus.recordings,
                    output / WORK_FOLDER,
                    n_jobs=n_jobs,
                    title="Reading recordings",
                    kinds=[RecordingContents],
                )
                stream = SegmentStream(corpus, runner, parts.make_finders)
                for tables in stream.passes():
                    write(labeller.rows(tables, stream.in_order), staging / name)
                problems = runner.problems + corpus.problems
            labeller.finish()
            folder.write_problems(problems, staging)
        if runner:
            runner.discard()
    labeller.summarise(output / name)
    return problems


class _ModelParts(NamedTuple):
    """What the command needs of a model, whether it gives templates or tokens."""

    steps: list[Any]  # those that measure the segments
    main_step: Any
    make_finders: Callable[[], list[SpeakerReferences]]
    label: Callable[[pd.DataFrame], pd.DataFrame]


def _parts_of(model: Any) -> _ModelParts:
    if step := tokenizer_of(model):
        return _ModelParts([step], step, lambda: [step.reference_finder()], partial(tokenise, step))
    parts = ContourModel(model)
    steps, finders = parts.require_contour_steps(), partial(reference_finders, parts)
    return _ModelParts(steps, parts.part()[0], finders, partial(label_tracked, model))


def _segmented_as_in_fit(source: CorpusSource, step: Any) -> CorpusSource:
    """With neither --unit nor --tier, take those of the run that made the model."""
    is_whole = step.segments == "whole"
    fitted = {"unit": "file"} if is_whole else step.segmentation_
    if fitted is None or fitted == source.segmentation().kind():
        return source
    wanted = " ".join(f"--{name} {value}" for name, value in fitted.items())
    if source.unit is None and source.tier is None:
        print(f"Using {wanted}, as in the model's own corpus.")
        return replace(source, unit=fitted.get("unit"), tier=fitted.get("tier"))
    if is_whole:
        raise ValueError("This model takes each recording as one segment. Use --unit file.")
    warnings.warn(f"The model was fitted with {wanted}.", stacklevel=2)
    return source


def _median_duration(table: pd.DataFrame) -> list[float]:
    """As a list of one, or an empty list if no row has a duration."""
    lengths = segment_lengths(table) if len(table) else np.empty(0)
    return [float(np.nanmedian(lengths))] if np.isfinite(lengths).any() else []


class _Labeller:
    """Labels tables, and keeps count of what it saw."""

    def __init__(self, parts: _ModelParts, selection: Selection, fixes: Corrections | None) -> None:
        self.selection, self.fixes = selection, fixes
        self.label, self.step = parts.label, parts.main_step
        self.needs_speakers = any(step.needs_speakers for step in parts.steps)

    def rows(
        self, tables: Iterable[pd.DataFrame], in_order: Callable[[Any], Any]
    ) -> Iterator[pd.DataFrame]:
        self.statuses: Counter[str] = Counter()
        self.corrections: Counter[str] = Counter()
        # Each batch's median duration, before and after selecting.
        self.durations: list[float] = []
        self.selected_durations: list[float] = []
        return self._count(self.selection.filter(in_order(self._label(tables))))

    def finish(self) -> None:
        if self.fixes:
            self.fixes.finish()
            print(describe_corrections(self.corrections))
        self.selection.finish()

    def _label(self, tables: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for table in tables:
            if self.needs_speakers and len(table):
                require_speaker_option(
                    table, "This model centres on the speaker, so it must know who speaks."
                )
            labelled = self.label(self.fixes.apply(table) if self.fixes else table)
            self.durations += _median_duration(table)
            yield labelled

    def _count(self, tables: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for table in tables:
            self.statuses.update(table["status"].value_counts().to_dict())
            self.corrections.update(count_corrections(table) if self.fixes else {})
            self.selected_durations += _median_duration(table)
            yield table.drop(columns=PITCH, errors="ignore")

    def summarise(self, path: Path) -> None:
        typical = self.step.typical_duration_
        found = np.array(
            [np.median(d or np.nan) for d in (self.selected_durations, self.durations)]
        )
        # The model may have been fitted to a selection like this one, or to a whole corpus.
        if ((found < typical / MAX_DURATION_RATIO) | (found > typical * MAX_DURATION_RATIO)).all():
            warnings.warn(
                f"The model was fitted to segments of typically {typical:.2f} s, and these last "
                f"{found[0]:.2f} s. Are they the same kind of unit? See --unit and --tier.",
                stacklevel=2,
            )
        counts = count_of_each(self.statuses)
        print(f"Labelled {self.statuses.total():,} segments ({counts or 'none found'}) in {path}")
