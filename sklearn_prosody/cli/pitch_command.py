"""The options of ``pitch``."""

from typing import Annotated

import typer
from typer import Option

from ..dsp.pitch.settings import (
    DEFAULT_FMAX,
    DEFAULT_FMIN,
    DEFAULT_HOP,
    DEFAULT_METHOD,
    PitchSettings,
)
from .options import (
    TRACKER_HELP,
    Annotations,
    Channel,
    ColumnsFrom,
    Encoding,
    Fmax,
    Fmin,
    MetadataFile,
    Output,
    Overwrite,
    Scheduler,
    SoundSource,
    Speaker,
    jobs_option,
    one_condition,
    shared,
)


def pitch(
    source: SoundSource,
    output: Output,
    file_format: Annotated[str, Option("--format", help="csv or pitchtier.")] = "csv",
    speaker: Speaker = None,
    metadata: MetadataFile = None,
    annotations: Annotations = None,
    columns_from: ColumnsFrom = None,
    where: Annotated[
        list[str] | None,
        Option(
            metavar="CONDITION",
            help="Keep only the recordings that meet it. If it names time, f0, strength, creak "
            "or a tier, keep only the frames that meet it.",
        ),
    ] = None,
    method: Annotated[str, Option("--tracker", "--method", help=TRACKER_HELP)] = DEFAULT_METHOD,
    fmin: Fmin = DEFAULT_FMIN,
    fmax: Fmax = DEFAULT_FMAX,
    hop: Annotated[float, Option(help="Seconds between frames.")] = DEFAULT_HOP,
    threshold: Annotated[
        float | None, Option(help="The strength above which a frame is voiced.")
    ] = None,
    channel: Channel = None,
    jobs: int = shared(jobs_option),
    scheduler: Scheduler = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Write each recording's pitch as a CSV or a Praat PitchTier. Run it again to resume.

    The CSV also has each frame's strength, and its probability of creak.
    """
    from .._utils.parallel import workers
    from ..workflows.messages import exit_status
    from ..workflows.pitch import PitchSource, run_pitch

    settings = PitchSettings(method, fmin, fmax, hop, threshold, channel)
    tiers, condition = columns_from or (), one_condition(where)
    chosen = PitchSource(source, speaker, metadata, annotations, tiers, condition, encoding)
    with workers(scheduler):
        problems = run_pitch(chosen, output, file_format, settings, jobs, overwrite)
    raise typer.Exit(exit_status(problems, output))
