"""The options of ``contours``."""

from typing import Annotated, Any

import typer
from typer import Option

from ..dsp.pitch.settings import PitchSettings
from .options import (
    Center,
    Corrections,
    Gaps,
    Landmarks,
    Output,
    Overwrite,
    Reference,
    Scale,
    Scheduler,
    TableFormat,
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
    points: Annotated[int, Option(min=2, max=10_000, help="How many points a contour has.")] = 50,
    center: Center = "auto",
    scale: Scale = "none",
    landmarks: Landmarks = None,
    gaps: Gaps = "auto",
    reference: Reference = "mean",
    track: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Another measure to write at the same points, such as intensity. Repeat it "
            "for more.",
        ),
    ] = None,
    corrections: Corrections = None,
    file_format: TableFormat = "csv",
    settings: PitchSettings = shared(pitch_options),
    jobs: int = shared(jobs_option),
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a long table for R, with a row for each point of each token's contour.

    By default, semitones count from the speaker's usual pitch, or from 100 Hz if no speakers are
    named.
    """
    from .._utils.parallel import workers
    from ..workflows.contour_choices import ContourChoices
    from ..workflows.contours import run_contours
    from ..workflows.messages import exit_status

    choices = ContourChoices(
        points, center, scale, column_names(landmarks), gaps, reference, column_names(track) or []
    )
    step = pitch_step(settings, jobs)
    with workers(scheduler):
        problems = run_contours(source, output, step, choices, corrections, file_format, overwrite)
    raise typer.Exit(exit_status(problems, output))
