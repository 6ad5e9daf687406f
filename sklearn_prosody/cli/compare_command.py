"""The options of ``compare``."""

from typing import Annotated, Any

import typer
from typer import Option

from .._utils.checks import check_option
from ..dsp.pitch.settings import PitchSettings
from .figure_options import figure_options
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
        Option(metavar="COLUMN", help="The column of conditions. Repeat it to combine two."),
    ],
    source: Any = shared(corpus_options),
    item: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="The column of sentences or words, so that the result holds for other ones too.",
        ),
    ] = None,
    reference: Annotated[
        str | None,
        Option(metavar="CONDITION", help="Compare each condition with this one only."),
    ] = None,
    one_speaker: Annotated[
        bool, Option("--one-speaker", help="Say that one person speaks in all recordings.")
    ] = False,
    track: Annotated[
        str, Option(help="What to compare: pitch, intensity, or a measure such as cpp.")
    ] = "pitch",
    points: Annotated[int, Option(min=2, max=200, help="Points in each contour.")] = 50,
    center: Center = "auto",
    scale: Scale = "none",
    landmarks: Landmarks = None,
    gaps: Gaps = "auto",
    speaker_reference: Reference = "mean",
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
    """Test whether conditions differ, and where in the contour; write a report and tables.

    If each recording is short and has one condition, whole recordings are compared by default.
    """
    from .._utils.parallel import workers
    from ..stats.conditions.question import Question
    from ..workflows.compare import run_compare
    from ..workflows.contour_choices import ContourChoices
    from ..workflows.messages import exit_status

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
