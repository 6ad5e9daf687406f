"""The options of ``compare``."""

from typing import Annotated, Any

import typer
from typer import Option

from .._utils.checks import check_option
from ..dsp.pitch.settings import PitchSettings
from .figure_options import figure_options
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


def compare(
    output: Output,
    by: Annotated[
        list[str],
        Option(metavar="COLUMN", help="The column of conditions. Repeat it to cross two."),
    ],
    source: Any = shared(corpus_options),
    item: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The sentence or word, so that results hold for others."),
    ] = None,
    reference: Annotated[
        str | None,
        Option(metavar="CONDITION", help="Compare each with this one, and not all pairs."),
    ] = None,
    one_speaker: Annotated[
        bool, Option("--one-speaker", help="One person says all, so no speakers need be named.")
    ] = False,
    track: Annotated[
        str, Option(help="pitch, intensity, or a voice measure such as cpp.")
    ] = "pitch",
    points: Annotated[int, Option(min=2, max=200, help="Points in each contour.")] = 50,
    center: Annotated[str, Option(help="speaker, recording, contour or none.")] = "auto",
    scale: Scale = "none",
    landmarks: Landmarks = None,
    gaps: Annotated[str, Option(help="longest (voiced run) or bridge.")] = "auto",
    speaker_reference: Annotated[
        str, Option(help="A speaker's usual pitch: mean or median.")
    ] = "mean",
    features: Annotated[
        bool, Option(help="Also compare the measures of pitch, timing, intensity and voice.")
    ] = True,
    corrections: Corrections = None,
    style: Any = shared(figure_options),
    settings: PitchSettings = shared(pitch_options),
    jobs: int = shared(jobs_option),
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Test whether conditions differ, and where in the contour; write a report and tables."""
    from .._utils.parallel import workers
    from ..report.comparison_question import Question
    from .compare import run_compare
    from .contour_choices import ContourChoices
    from .messages import exit_status

    check_option("--speaker-reference", speaker_reference, ("mean", "median"))
    question = Question(list(dict.fromkeys(by)), item, reference, one_speaker)
    tracks = [] if track in ("pitch", "f0") else [track]
    choices = ContourChoices(
        points, center, scale, column_names(landmarks), gaps, speaker_reference, tracks
    )
    with workers(scheduler):
        found = run_compare(
            source,
            output,
            question,
            choices,
            pitch_step(settings, jobs),
            features=features,
            corrections=corrections,
            style=style,
            overwrite=overwrite,
        )
    raise typer.Exit(exit_status(found.loaded.problems, output))
