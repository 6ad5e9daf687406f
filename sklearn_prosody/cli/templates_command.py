"""The options of ``templates``."""

from typing import Annotated, Any

import typer
from typer import Option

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


def templates(
    output: Output,
    source: Any = shared(corpus_options),
    k: Annotated[str, Option("--k", "-k", metavar="N|auto", help="How many templates.")] = "auto",
    encoder: Annotated[str, Option(help="sda, dct, pca, som or none.")] = "auto",
    center: Annotated[str, Option(help="speaker, recording, contour or none.")] = "auto",
    scale: Scale = "auto",
    landmarks: Landmarks = None,
    method: Annotated[str, Option(help="kmeans, gmm, tmm, ward, complete or average.")] = "auto",
    seeds: Annotated[
        str | None,
        Option(metavar="COLUMN", help="A column in which a few rows have a label, such as a tone."),
    ] = None,
    gaps: Annotated[str, Option(help="longest (voiced run) or bridge.")] = "auto",
    reference: Annotated[str, Option(help="A speaker's usual pitch: mean or median.")] = "mean",
    corrections: Corrections = None,
    refit: Annotated[
        bool, Option("--refit", help="Fit to the corrected tokens, so others may change too.")
    ] = False,
    panels: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Also draw the templates in a panel for each of its values."),
    ] = None,
    review_by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Labels for review.html to check the templates against."),
    ] = None,
    style: Any = shared(figure_options),
    settings: PitchSettings = shared(pitch_options),
    seed: Annotated[int, Option(min=0, max=2**31, help="Seeds all that is random.")] = 0,
    jobs: int = shared(jobs_option),
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Find the pitch shapes that recur, and write a report, tables, TextGrids and a model."""
    from .._utils.parallel import workers
    from .messages import exit_status
    from .templates import run_templates

    step = pitch_step(settings, jobs)
    choices: dict[str, Any] = {"encoder": encoder, "center": center, "method": method, "gaps": gaps}
    choices |= {"scale": scale, "reference": reference, "seeds": seeds}
    choices |= {"k": int(k) if k.isdecimal() else k, "landmarks": column_names(landmarks)}
    with workers(scheduler):
        run = run_templates(
            source,
            output,
            step,
            seed,
            overwrite,
            corrections=corrections,
            refit=refit,
            style=style,
            review_by=review_by,
            panels=panels,
            **choices,
        )
    raise typer.Exit(exit_status(run.problems, output))
