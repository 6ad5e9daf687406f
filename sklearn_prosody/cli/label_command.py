"""The options of ``label``."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from .options import Corrections, Output, Overwrite, Scheduler, corpus_options, jobs_option, shared


def label(
    model: Annotated[Path, Argument(help="A model.npz from templates, or from save_model.")],
    output: Output,
    source: Any = shared(corpus_options),
    speakers: Annotated[
        str | None,
        Option(
            metavar="known|new|auto",
            help="Whether speakers with the names of the model's are those people, or new ones.",
        ),
    ] = None,
    corrections: Corrections = None,
    file_format: Annotated[str, Option("--format", help="csv or parquet.")] = "csv",
    channel: Annotated[
        int | None, Option(help="The channel to use, from 0; else the model's.")
    ] = None,
    jobs: int = shared(jobs_option),
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Label a corpus of any size with a saved model. Run it again to resume.

    With neither --unit nor --tier, segments are of the kind that the model was fitted to.
    """
    from .._utils.parallel import workers
    from .label import run_label
    from .messages import exit_status

    with workers(scheduler):
        problems = run_label(
            model, source, output, file_format, jobs, channel, speakers, overwrite, corrections
        )
    raise typer.Exit(exit_status(problems, output))
