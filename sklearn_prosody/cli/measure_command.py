"""The options of ``measure``."""

from typing import Annotated, Any

import typer
from typer import Option

from .options import (
    Output,
    Overwrite,
    Scheduler,
    SoundSource,
    TableFormat,
    corpus_options,
    jobs_option,
    pitch_options,
    shared,
)


def measure(
    output: Output,
    source: Any = shared(corpus_options, source=SoundSource),
    groups: Annotated[
        str | None,
        Option(
            help="Which of pitch, intensity, timing, voice and spectrum to measure, with commas "
            "between them. By default, all are measured."
        ),
    ] = None,
    file_format: TableFormat = "csv",
    pitch: Any = shared(pitch_options),
    jobs: int = shared(jobs_option),
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Write about a hundred measures of prosody for each segment. Run it again to resume.

    To get one row for each recording, add --unit file.
    """
    from .._utils.parallel import workers
    from ..workflows.measure import run_measure
    from ..workflows.messages import exit_status

    with workers(scheduler):
        problems = run_measure(source, output, groups, file_format, pitch, jobs, overwrite)
    raise typer.Exit(exit_status(problems, output))
