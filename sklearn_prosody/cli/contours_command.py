"""The options of ``contours``."""

from typing import Annotated, Any

import typer
from typer import Option

from ..dsp.pitch.settings import PitchSettings
from .options import (
    Corrections,
    Landmarks,
    Output,
    Overwrite,
    Scale,
    Scheduler,
    column_names,
    corpus_options,
    jobs_option,
    pitch_options,
    pitch_step,
    shared,
)


def contours(
    output: Output,
    source: Any = shared(corpus_options),
    points: Annotated[int, Option(min=2, max=10_000, help="How many points in a contour.")] = 50,
    center: Annotated[
        str,
        Option(help="speaker, recording, contour or none; auto is speaker, if they are named."),
    ] = "auto",
    scale: Scale = "none",
    landmarks: Landmarks = None,
    gaps: Annotated[str, Option(help="longest (voiced run) or bridge.")] = "auto",
    reference: Annotated[str, Option(help="A speaker's usual pitch: mean or median.")] = "mean",
    track: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Another track to give at the same times, such as intensity."),
    ] = None,
    corrections: Corrections = None,
    file_format: Annotated[str, Option("--format", help="csv or parquet.")] = "csv",
    settings: PitchSettings = shared(pitch_options),
    jobs: int = shared(jobs_option),
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a long table for R, with a row for each point of each token's contour."""
    from .._utils.parallel import workers
    from .contour_choices import ContourChoices
    from .long_table import run_contours
    from .messages import exit_status

    choices = ContourChoices(
        points, center, scale, column_names(landmarks), gaps, reference, column_names(track) or []
    )
    step = pitch_step(settings, jobs)
    with workers(scheduler):
        problems = run_contours(source, output, step, choices, corrections, file_format, overwrite)
    raise typer.Exit(exit_status(problems, output))
