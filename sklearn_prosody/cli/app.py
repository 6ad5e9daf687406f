"""The command line. Each command imports its file when it runs, so that --help is quick."""

import atexit
import gc
import io
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from .. import __version__
from ..dsp.pitch.settings import (
    DEFAULT_FMAX,
    DEFAULT_FMIN,
    DEFAULT_HOP,
    DEFAULT_METHOD,
    PitchSettings,
)
from .options import (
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
    Speaker,
    Tracker,
    jobs_option,
    one_condition,
    pitch_step,
    shared,
    spell_out,
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Pitch contours, codes and templates from speech."""


@app.command()
@spell_out
def demo(
    output: Output = Path("prosody-demo"),
    jobs: int = shared(jobs_option),
    overwrite: Overwrite = False,
) -> None:
    """Synthesise a corpus with four planted templates, and find them again."""
    from .demo import run_demo

    run_demo(output, pitch_step(PitchSettings(), jobs), overwrite)


@app.command()
@spell_out
def pitch(
    source: Annotated[Path, Argument(help="A folder, a recording, or a CSV with an audio column.")],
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
            help="Keep only some recordings; or some frames, if it names time, f0 or a tier.",
        ),
    ] = None,
    method: Tracker = DEFAULT_METHOD,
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
    """Write each recording's pitch as a CSV or a Praat PitchTier. Run it again to resume."""
    from .._utils.parallel import workers
    from .messages import exit_status
    from .pitch import PitchSource, run_pitch

    settings = PitchSettings(method, fmin, fmax, hop, threshold, channel)
    tiers, condition = columns_from or (), one_condition(where)
    chosen = PitchSource(source, speaker, metadata, annotations, tiers, condition, encoding)
    with workers(scheduler):
        problems = run_pitch(chosen, output, file_format, settings, jobs, overwrite)
    raise typer.Exit(exit_status(problems, output))


for _file in sorted(Path(__file__).parent.glob("*_command.py")):  # TEMPORARY
    import importlib

    _module = importlib.import_module(f"{__package__}.{_file.stem}")
    app.command()(spell_out(getattr(_module, _file.stem.removesuffix("_command"))))


def main() -> None:
    """Run the command line, with errors and warnings as plain lines."""

    def show(message: Warning | str, *where: Any, **more: Any) -> None:
        print(f"Warning: {message}", file=sys.stderr)

    # The libraries bring half a million objects that last to the end, and at its usual pace the
    # collector spends a tenth of a short run on going through them.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack the letters of a path
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = show
        try:
            app()
        except (ValueError, OSError, ImportError, FloatingPointError) as error:
            sys.exit(f"Error: {error}")
