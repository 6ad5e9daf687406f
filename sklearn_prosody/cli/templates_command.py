"""The options of ``templates``."""

from typing import Annotated, Any

import typer
from typer import Option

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


def templates(
    output: Output,
    source: Any = shared(corpus_options),
    k: Annotated[
        str, Option("--k", "-k", metavar="N|auto", help="How many templates to find.")
    ] = "auto",
    encoder: Annotated[
        str,
        Option(
            help="How to reduce each contour before clustering: sda (an autoencoder), dct "
            "(cosines), pca (principal components), som (a self-organising map) or none."
        ),
    ] = "auto",
    center: Center = "auto",
    scale: Scale = "auto",
    landmarks: Landmarks = None,
    method: Annotated[
        str,
        Option(
            help="How to cluster: kmeans, gmm (a Gaussian mixture), tmm (a mixture of t "
            "distributions), or a tree with ward, complete or average linkage."
        ),
    ] = "auto",
    seeds: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="A column in which a few rows have a label, such as a tone. Each label "
            "becomes a template.",
        ),
    ] = None,
    gaps: Gaps = "auto",
    reference: Reference = "mean",
    corrections: Corrections = None,
    refit: Annotated[
        bool,
        Option(
            "--refit",
            help="Fit the model to the corrected tokens. Other tokens may then change their "
            "template too.",
        ),
    ] = False,
    panels: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Also draw the templates in a panel for each of its values."),
    ] = None,
    review_by: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="A column of your own labels. review.html lists the tokens whose template "
            "disagrees with it.",
        ),
    ] = None,
    style: Any = shared(figure_options),
    settings: PitchSettings = shared(pitch_options),
    seed: Annotated[int, Option(min=0, max=2**31, help="The seed for all random choices.")] = 0,
    jobs: int = shared(jobs_option),
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Find the pitch shapes that recur, and write a report, tables, TextGrids and a model.

    Options that are left at 'auto' are chosen to suit the corpus, and the run prints its choices.
    """
    from .._utils.parallel import workers
    from ..workflows.messages import exit_status
    from ..workflows.templates import run_templates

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
