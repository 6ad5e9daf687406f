"""The ``label`` workflow: a saved model over a corpus of any size.

Each speaker's reference is taken over the whole source, so the first pass only reads and
tracks, into checkpoints. The second labels them one by one.
"""

import shutil
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._checks import check_option, import_extra
from .._parallel import progress_bar
from ..corpus.corpus import Corpus, filled_fields
from ..features.pitch import SwipePitch
from ..features.speakers import PitchTally, tally_speakers, with_references
from ..io.tables import write_parquet, write_table, write_tables
from ..metrics.model import ContourModel
from ..persistence import load_model
from .checkpoints import Checkpoint, plan_checkpoints
from .outputs import refuse_to_overwrite, staged
from .results import label_tracked, with_speaker_f0
from .source import Problem, Source, problem_table, problems_of, require_some_read

WORK_FOLDER = ".label-work"
MAX_DURATION_RATIO = 2


def run_label(
    model_path: Path,
    source: Source,
    output: Path,
    file_format: str,
    n_jobs: int,
    channel: int | None,
) -> list[Problem]:
    check_option("format", file_format, ("csv", "parquet"))
    if file_format == "parquet":
        import_extra("pyarrow", "parquet")
    model, name = load_model(model_path), f"segments.{file_format}"
    parts = ContourModel(model)
    needs_speakers = "speaker" in (parts.contour_step.center, parts.contour_step.scale)
    pitch = next((clone(step) for step in parts.head if isinstance(step, SwipePitch)), SwipePitch())
    pitch.set_params(
        n_jobs=n_jobs, verbose=True, channel=pitch.channel if channel is None else channel
    )
    corpus = None if source.holds_contours() else source.corpus()
    if parts.contour_step.segments == "whole" and corpus is not None and source.unit != "file":
        raise ValueError(f"{model_path} takes each recording as one segment. Add --unit file.")
    refuse_to_overwrite(output, [name, "problems.csv"], [model_path, *source.inputs(corpus)])
    with staged(output) as folder:
        problems: list[Problem] = []
        if corpus is None:
            tables = iter([label_tracked(model, with_speaker_f0(source.contour_table()))])
        else:
            survey = Survey(
                corpus, list(plan_checkpoints(corpus, pitch.settings, output / WORK_FOLDER))
            )
            survey.read(pitch, needs_speakers)
            problems, tables = survey.problems, survey.label(model)
        tables = _warn_of_unlike_segments(tables, parts.contour_step.typical_duration_)
        n_rows = (write_tables if file_format == "csv" else write_parquet)(tables, folder / name)
        write_table(problem_table(problems), folder / "problems.csv")
    shutil.rmtree(output / WORK_FOLDER, ignore_errors=True)
    print(f"Labelled {n_rows:,} segments in {output / name}")
    return problems


def _warn_of_unlike_segments(
    tables: Iterator[pd.DataFrame], typical: float
) -> Iterator[pd.DataFrame]:
    durations = []
    for table in tables:
        durations += [table["duration"].median()] * bool(table["duration"].notna().any())
        yield table
    if (
        durations
        and not typical / MAX_DURATION_RATIO < np.median(durations) < typical * MAX_DURATION_RATIO
    ):
        warnings.warn(
            f"The model was fitted to segments of typically {typical:.2f} s, and these last "
            f"{np.median(durations):.2f} s. Give it the --unit or --tier that it was fitted with.",
            stacklevel=2,
        )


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
