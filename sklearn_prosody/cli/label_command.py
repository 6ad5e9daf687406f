"""The options of ``label``."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from .options import (
    Corrections,
    Output,
    Overwrite,
    Scheduler,
    TableFormat,
    corpus_options,
    jobs_option,
    shared,
)


def label(
    model: Annotated[
        Path, Argument(help="A model.npz that the command templates, or save_model, has written.")
    ],
    output: Output,
    source: Any = shared(corpus_options),
    speakers: Annotated[
        str | None,
        Option(
            metavar="known|new|auto",
            help="Say whether speakers who have the same names as the model's speakers are "
            "those people (known) or other people (new).",
        ),
    ] = None,
    corrections: Corrections = None,
    file_format: TableFormat = "csv",
    channel: Annotated[
        int | None, Option(help="The channel to use, counted from 0. By default it is the model's.")
    ] = None,
    jobs: int = shared(jobs_option),
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Label a corpus of any size with a saved model. Run it again to resume.

    Unless you give --unit or --tier, the segments are of the kind that the model was fitted to.
    """
    from .._utils.parallel import workers
    from ..workflows.label import run_label
    from ..workflows.messages import exit_status

    with workers(scheduler):
        problems = run_label(
            model, source, output, file_format, jobs, channel, speakers, overwrite, corrections
        )
    raise typer.Exit(exit_status(problems, output))
