"""The ``label`` workflow: a saved model over a corpus of any size.

Each speaker's reference is taken over the whole source, so the first pass only reads and
tracks, into checkpoints. The second labels them one by one.
"""

import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._checks import check_option, import_extra
from ..features.pitch import SwipePitch
from ..features.speakers import with_speaker_f0
from ..io.table_output import write_parquet, write_table, write_tables
from ..metrics.model import ContourModel
from ..persistence import load_model
from .checkpoints import plan_checkpoints
from .outputs import refuse_to_overwrite, staged
from .problems import Problem, problem_table
from .results import label_tracked
from .source import Source
from .survey import Survey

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
