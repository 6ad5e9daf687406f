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

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Source = Annotated[
    Path, Argument(help="A folder, a recording, a CSV with an audio column, or a table of F0.")
]
Output = Annotated[Path, Option("--output", "-o", help="The folder to write to.")]
Unit = Annotated[
    str | None, Option(help="syllable (the default), vowel, rhyme, phone, word, phrase or file.")
]
TierName = Annotated[str | None, Option(help="Use this tier's labelled intervals as the segments.")]
MetadataFile = Annotated[Path | None, Option(help="A CSV with a row per recording or speaker.")]
Speaker = Annotated[
    str | None,
    Option(help="'folder'; 'folder:2' for the one above; or a regular expression on the path."),
]
Vowels = Annotated[
    str | None, Option(help="An alphabet, such as pinyin; or the vowels of another, as in 'a E @'.")
]
PhoneTier = Annotated[str | None, Option(help="The phone tier, if its name is unusual.")]
Annotations = Annotated[Path | None, Option(help="A parallel folder tree of annotations.")]
ColumnsFrom = Annotated[
    list[str] | None,
    Option(metavar="TIER", help="A tier whose labels become a column. Repeat it for more."),
]
MinPause = Annotated[
    float | None,
    Option(help="The shortest pause that ends a phrase, in seconds; 0.15 if not given."),
]
Tracker = Annotated[str, Option(help="robust, classic or pysptk.")]
Fmin = Annotated[float, Option(help="The lowest pitch, in Hz.")]
Fmax = Annotated[float, Option(help="The highest pitch, in Hz.")]
Channel = Annotated[int | None, Option(help="The channel to use, from 0; else their mean.")]
Jobs = Annotated[
    int, Option("--jobs", "-j", help="Recordings to work on at once; -1 for all cores.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler whose workers can read the audio.")
]
Encoding = Annotated[
    str | None, Option(help="That of text files that are not Unicode, such as gbk; else cp1252.")
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace files that were changed, or that no run wrote.")
]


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
def demo(
    output: Output = Path("prosody-demo"), jobs: Jobs = -1, overwrite: Overwrite = False
) -> None:
    """Synthesise a corpus with four planted templates, and find them again."""
    from .demo import run_demo

    run_demo(output, _tracker(jobs), overwrite)


@app.command()
def templates(
    source: Source,
    output: Output,
    unit: Unit = None,
    tier: TierName = None,
    metadata: MetadataFile = None,
    speaker: Speaker = None,
    k: Annotated[str, Option("--k", "-k", metavar="N|auto", help="How many templates.")] = "auto",
    encoder: Annotated[str, Option(help="sda, dct, pca, som or none.")] = "auto",
    center: Annotated[str, Option(help="speaker, recording, contour or none.")] = "auto",
    scale: Annotated[str, Option(help="speaker, to even out their ranges; or none.")] = "auto",
    method: Annotated[str, Option(help="kmeans, gmm, tmm, ward, complete or average.")] = "auto",
    seeds: Annotated[
        str | None,
        Option(metavar="COLUMN", help="A column in which a few rows have a label, such as a tone."),
    ] = None,
    gaps: Annotated[str, Option(help="longest (voiced run) or bridge.")] = "auto",
    reference: Annotated[str, Option(help="A speaker's usual pitch: mean or median.")] = "mean",
    vowels: Vowels = None,
    phone_tier: PhoneTier = None,
    annotations: Annotations = None,
    columns_from: ColumnsFrom = None,
    min_pause: MinPause = None,
    tracker: Tracker = DEFAULT_METHOD,
    fmin: Fmin = DEFAULT_FMIN,
    fmax: Fmax = DEFAULT_FMAX,
    channel: Channel = None,
    seed: Annotated[int, Option(min=0, max=2**31, help="Seeds all that is random.")] = 0,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Find the pitch shapes that recur, and write a report, tables, TextGrids and a model."""
    from .._utils.parallel import workers
    from ..corpus.source import CorpusSource
    from .messages import exit_status
    from .templates import run_templates

    where = CorpusSource(
        source,
        unit,
        tier,
        metadata,
        speaker,
        vowels,
        phone_tier,
        annotations,
        columns_from or None,
        min_pause,
        encoding,
    )
    step = _tracker(jobs, method=tracker, fmin=fmin, fmax=fmax, channel=channel)
    choices: dict[str, Any] = {"encoder": encoder, "center": center, "method": method, "gaps": gaps}
    choices |= {"scale": scale, "reference": reference, "seeds": seeds}
    with workers(scheduler):
        run = run_templates(
            where, output, step, seed, overwrite, k=int(k) if k.isdecimal() else k, **choices
        )
    raise typer.Exit(exit_status(run.problems, output))


@app.command()
def label(
    model: Annotated[Path, Argument(help="A model.npz from templates, or from save_model.")],
    source: Source,
    output: Output,
    unit: Unit = None,
    tier: TierName = None,
    metadata: MetadataFile = None,
    speaker: Speaker = None,
    speakers: Annotated[
        str | None,
        Option(
            metavar="known|new|auto",
            help="Whether speakers with the names of the model's are those people, or new ones.",
        ),
    ] = None,
    file_format: Annotated[str, Option("--format", help="csv or parquet.")] = "csv",
    vowels: Vowels = None,
    phone_tier: PhoneTier = None,
    annotations: Annotations = None,
    columns_from: ColumnsFrom = None,
    min_pause: MinPause = None,
    channel: Annotated[
        int | None, Option(help="The channel to use, from 0; else the model's.")
    ] = None,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Label a corpus of any size with a saved model. Run it again to resume.

    With neither --unit nor --tier, segments are of the kind that the model was fitted to.
    """
    from .._utils.parallel import workers
    from ..corpus.source import CorpusSource
    from .label import run_label
    from .messages import exit_status

    where = CorpusSource(
        source,
        unit,
        tier,
        metadata,
        speaker,
        vowels,
        phone_tier,
        annotations,
        columns_from or None,
        min_pause,
        encoding,
    )
    with workers(scheduler):
        problems = run_label(
            model, where, output, file_format, _checked_jobs(jobs), channel, speakers, overwrite
        )
    raise typer.Exit(exit_status(problems, output))


@app.command()
def pitch(
    source: Annotated[Path, Argument(help="A folder, a recording, or a CSV with an audio column.")],
    output: Output,
    file_format: Annotated[str, Option("--format", help="csv or pitchtier.")] = "csv",
    method: Tracker = DEFAULT_METHOD,
    fmin: Fmin = DEFAULT_FMIN,
    fmax: Fmax = DEFAULT_FMAX,
    hop: Annotated[float, Option(help="Seconds between frames.")] = DEFAULT_HOP,
    threshold: Annotated[
        float | None, Option(help="The strength above which a frame is voiced.")
    ] = None,
    channel: Channel = None,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
    encoding: Encoding = None,
    overwrite: Overwrite = False,
) -> None:
    """Write each recording's pitch as a CSV or a Praat PitchTier. Run it again to resume."""
    from .._utils.parallel import workers
    from .messages import exit_status
    from .pitch import run_pitch

    settings = PitchSettings(method, fmin, fmax, hop, threshold, channel)
    with workers(scheduler):
        problems = run_pitch(
            source, output, file_format, settings, _checked_jobs(jobs), encoding, overwrite
        )
    raise typer.Exit(exit_status(problems, output))


def _checked_jobs(jobs: int) -> int:
    if jobs == 0:
        raise ValueError("--jobs must be 1 or more, or -1 for all cores; got 0.")
    return jobs


def _tracker(jobs: int, **settings: Any) -> Any:
    from ..features.swipe_pitch import SwipePitch

    return SwipePitch(n_jobs=_checked_jobs(jobs), verbose=True, **settings).fit([])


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
