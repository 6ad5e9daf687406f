"""The ``label`` workflow: a saved model over a corpus of any size."""

import shutil
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._utils.checks import check_option, import_extra
from .._utils.threads import one_blas_thread
from ..corpus.problems import Problem, problem_table
from ..corpus.source import CorpusSource
from ..features.swipe_pitch import SwipePitch
from ..io.table_output import write_parquet, write_table, write_tables
from ..metrics.model_parts import ContourModel
from ..persistence import load_model
from ..segments.speakers import with_speaker_f0
from ..templates.labelling import label_tracked
from .output import refuse_to_overwrite, staged
from .runner import plan_checkpoints
from .streaming import Survey

WORK_FOLDER = ".label-work"
WRITERS = {"csv": write_tables, "parquet": write_parquet}
MAX_DURATION_RATIO = 2


def run_label(
    model_path: Path,
    source: CorpusSource,
    output: Path,
    file_format: str,
    n_jobs: int,
    channel: int | None,
) -> list[Problem]:
    check_option("format", file_format, WRITERS)
    if file_format == "parquet":
        import_extra("pyarrow", "parquet")
    model, name = load_model(model_path), f"segments.{file_format}"
    parts = ContourModel(model)
    step, corpus = parts.contour_step, None
    if not source.holds_contours():
        source = _segmented_as_in_fit(source, model)
        corpus = source.corpus()
    refuse_to_overwrite(output, [name, "problems.csv"], [model_path, *source.inputs(corpus)])
    if (output / "templates.csv").exists() and (output / "report.html").exists():
        raise ValueError(
            f"{output} holds a report, whose tables would be lost. Give -o another folder."
        )

    labeller, problems = _Labeller(model, file_format), []
    with staged(output) as folder, one_blas_thread():
        if corpus is None:
            labeller.write([with_speaker_f0(source.contour_table())], None, folder / name)
        else:
            pitch = next((clone(s) for s in parts.head if isinstance(s, SwipePitch)), SwipePitch())
            pitch.set_params(n_jobs=n_jobs, verbose=True)
            pitch.set_params(channel=pitch.channel if channel is None else channel)
            checkpoints = list(plan_checkpoints(corpus, pitch.settings, output / WORK_FOLDER))
            survey = Survey(corpus, checkpoints, step.needs_speakers)
            labeller.write(survey.read(pitch), survey.row_order, folder / name)
            if survey.must_repeat:
                labeller.write(survey.repeat(), survey.row_order, folder / name)
            problems = survey.problems
        write_table(problem_table(problems), folder / "problems.csv")
    shutil.rmtree(output / WORK_FOLDER, ignore_errors=True)
    labeller.summarise(output / name)
    return problems


def _segmented_as_in_fit(source: CorpusSource, model: Any) -> CorpusSource:
    """With neither --unit nor --tier, take those of the run that made the model."""
    is_whole = ContourModel(model).contour_step.segments == "whole"
    fitted = {"unit": "file"} if is_whole else getattr(model, "segmentation_", None)
    if fitted is None or fitted == source.segmentation():
        return source
    wanted = " ".join(f"--{name} {value}" for name, value in fitted.items())
    if source.unit is None and source.tier is None:
        print(f"Using {wanted}, as in the model's own corpus.")
        return replace(source, **fitted)
    if is_whole:
        raise ValueError("This model takes each recording as one segment. Use --unit file.")
    warnings.warn(f"The model was fitted with {wanted}.", stacklevel=2)
    return source


class _Labeller:
    """Labels and writes tables, and keeps count of what it saw."""

    def __init__(self, model: Any, file_format: str) -> None:
        self.model, self.file_format = model, file_format
        self.step = ContourModel(model).contour_step

    def write(self, tables: Iterable[pd.DataFrame], order: np.ndarray | None, path: Path) -> None:
        self.statuses: Counter[str] = Counter()
        self.durations: list[float] = []
        labelled: Iterable[pd.DataFrame] = self._label(tables)
        if order is not None:  # the source is then a table, and itself in memory
            labelled = [pd.concat(labelled).iloc[order]]
        WRITERS[self.file_format](labelled, path)

    def _label(self, tables: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for table in tables:
            labelled = label_tracked(self.model, table)
            self.statuses.update(labelled["status"].value_counts().to_dict())
            if labelled["duration"].notna().any():
                self.durations.append(labelled["duration"].median())
            yield labelled

    def summarise(self, path: Path) -> None:
        typical, found = self.step.typical_duration_, np.median(self.durations or np.nan)
        if found < typical / MAX_DURATION_RATIO or found > typical * MAX_DURATION_RATIO:
            warnings.warn(
                f"The model was fitted to segments of typically {typical:.2f} s, and these last "
                f"{found:.2f} s. Are they the same kind of unit? See --unit and --tier.",
                stacklevel=2,
            )
        counts = ", ".join(f"{count:,} {status}" for status, count in self.statuses.most_common())
        print(f"Labelled {self.statuses.total():,} segments ({counts or 'none found'}) in {path}")
