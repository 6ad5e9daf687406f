"""The options of ``annotate``."""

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

ScoredUnit = Annotated[
    str | None,
    Option(help="What to score: syllable (the default), vowel, rhyme, phone, word or phrase."),
]


def annotate(
    output: Output,
    source: Any = shared(corpus_options, source=SoundSource, unit=ScoredUnit),
    file_format: TableFormat = "csv",
    textgrids: Annotated[bool, Option(help="Also write a TextGrid for each recording.")] = True,
    settings: Any = shared(pitch_options),
    jobs: int = shared(jobs_option),
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Score prominence and phrase boundaries, as a table and tiers. Run it again to resume.

    It scores syllables, which need no annotation. For words, add --unit word.
    """
    from .._utils.parallel import workers
    from ..workflows.annotate import run_annotate
    from ..workflows.messages import exit_status

    with workers(scheduler):
        problems = run_annotate(source, output, file_format, textgrids, settings, jobs, overwrite)
    raise typer.Exit(exit_status(problems, output))
