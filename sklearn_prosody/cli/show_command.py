"""The options of ``show``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..dsp.pitch.settings import PitchSettings
from .figure_options import figure_options
from .options import (
    ColumnsFrom,
    Encoding,
    MetadataFile,
    MinPause,
    Overwrite,
    PhoneTier,
    Scheduler,
    Speaker,
    Vowels,
    corpus_options,
    jobs_option,
    pitch_options,
    pitch_step,
    shared,
)


def show(
    recording: Annotated[Path, Argument(help="One sound file.")],
    output: Annotated[
        Path, Option("--output", "-o", help="The figure to write: .pdf, .svg, .png, .tif or .eps.")
    ],
    start: Annotated[
        float | None, Option("--from", metavar="SECONDS", help="Where to start.")
    ] = None,
    end: Annotated[float | None, Option("--to", metavar="SECONDS", help="Where to end.")] = None,
    tier: Annotated[
        list[str] | None, Option(help="A tier to draw. Repeat it for more. By default, all are.")
    ] = None,
    annotations: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH",
            help="An annotation file, a folder of them, or a CSV of segments. Repeat it for more.",
        ),
    ] = None,
    unit: Annotated[
        str | None, Option(help="Also draw these segments as a tier: syllable, vowel, word ...")
    ] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="CONDITION", help="Shade the segments that meet it, as in 'stress == 1'."),
    ] = None,
    columns_from: ColumnsFrom = None,
    hide: Annotated[
        list[str] | None,
        Option(help="A panel to leave out: waveform, spectrogram, pitch or tiers."),
    ] = None,
    pitch_unit: Annotated[
        str, Option(help="The unit of the pitch axis: hz, semitone or erb.")
    ] = "hz",
    pitch_range: Annotated[
        tuple[float, float] | None, Option(metavar="LOW HIGH", help="The ends of the pitch axis.")
    ] = None,
    max_hz: Annotated[float, Option(help="The top of the spectrogram, in Hz.")] = 5000,
    title: Annotated[str | None, Option(help="A title above the figure.")] = None,
    style: Any = shared(figure_options),
    settings: PitchSettings = shared(pitch_options),
    metadata: MetadataFile = None,
    speaker: Speaker = None,
    vowels: Vowels = None,
    phone_tier: PhoneTier = None,
    min_pause: MinPause = None,
    encoding: Encoding = None,
    jobs: int = shared(jobs_option),
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a recording's waveform, spectrogram, pitch and tiers."""
    from .._utils.parallel import workers
    from ..workflows.show import run_show

    # As in the other commands, one --tier gives the segments, unless --unit does.
    gives_segments = where and not unit and len(tier or ()) == 1
    source = corpus_options(
        recording,
        unit,
        tier if gives_segments else None,
        metadata,
        speaker,
        vowels,
        phone_tier,
        annotations[0] if annotations else None,
        columns_from,
        min_pause,
        encoding,
        where,
    )
    look: dict[str, Any] = {"unit": pitch_unit, "pitch_range": pitch_range, "max_hz": max_hz}
    look |= {"title": title, "start": start, "end": end, "hide": hide or ()}
    with workers(scheduler):
        step = pitch_step(settings, jobs)
        run_show(source, output, step, annotations or [], tier, style, overwrite, look)
