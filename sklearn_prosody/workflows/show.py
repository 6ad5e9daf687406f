"""The ``show`` command: one recording as a figure."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ..editing.source import CorpusSource
from ..io.annotations.tiers import Tier
from ..io.audio.opening import open_audio
from ..io.text import decoding
from ..plotting import FigureStyle, plot_recording, save_figure
from ..plotting.layout import drawn
from ..plotting.lettering import format_of
from ..plotting.recording_figure import SIZE
from ..plotting.recording_inputs import (
    chosen_tiers,
    find_companions,
    found_tiers,
    is_table_file,
    stretch_of,
    table_rows,
    tiers_of,
)
from ..plotting.shown_names import warn_of_unused_names
from ..transformers.pitch import SwipePitch
from .loading import load_segments
from .output import output_folder

DPI = 300


def run_show(
    source: CorpusSource,
    output: Path,
    pitch: SwipePitch,
    annotations: Sequence[Path | None],
    tier_names: list[str] | None,
    style: FigureStyle,
    overwrite: bool,
    look: dict[str, Any],
) -> None:
    """``look`` holds options of ``plot_recording``. Segments come from the first annotation."""
    format_of(output)
    if source.path.is_dir():
        raise ValueError(f"{source.path} is a folder, and show draws one recording. Name the file.")
    sound = open_audio(source.path, channel=pitch.channel)
    stretch_of(sound, look["start"], look["end"])
    found = {each: find_companions(source.path, each) for each in annotations or [None]}
    tiers = []
    if "tiers" not in look["hide"]:
        names = tier_names and list(dict.fromkeys(tier_names + (source.columns_from or [])))
        with decoding(source.encoding):
            tiers = [
                tier
                for each, recording in found.items()
                for tier in found_tiers(recording, each, sound)
            ]
        tiers = chosen_tiers(tiers, names or None)
    inputs = [path for each in found.values() for path in (each.audio, *each.companions)]
    with output_folder(output.parent, "show", [output.name], inputs, overwrite) as folder:
        if source.where and not source.unit and is_table_file(source.annotations):
            with decoding(source.encoding):
                rows = table_rows(source.annotations, source.path)
            read = replace(source, tier=None, annotations=None)
            segments = load_segments(read, read.corpus(output.parent, rows), pitch)
        else:
            segments = load_segments(read := _as_read(source), read.corpus(output.parent), pitch)
            if read.tier is None and read.unit != "file":
                tiers += _numbered(segments.corrected, read.unit or "syllable")
        draw = partial(
            plot_recording,
            source.path,
            tiers=tiers,
            pitch=segments.corrected["pitch"].iloc[0],
            highlight=segments.table if source.where else None,
            channel=pitch.channel,
            **look,
        )
        figure = drawn(lambda ax: draw(ax=ax), SIZE, style)
        with folder.staged() as staging, style:
            save_figure(figure, staging / output.name, dpi=DPI)
    warn_of_unused_names(style)
    print(f"Open {output}")


def _as_read(source: CorpusSource) -> CorpusSource:
    """Where no segments are asked for, only the pitch is wanted of the corpus."""
    is_one_file = source.annotations is not None and source.annotations.is_file()
    if source.unit is None and source.where is None:
        tree = None if is_one_file else source.annotations
        return replace(source, unit="file", annotations=tree, columns_from=None)
    if is_table_file(source.annotations):
        raise ValueError(f"The rows of {source.annotations} are the segments, so drop --unit.")
    if is_one_file:
        raise ValueError(
            "--unit and --where find an annotation by its recording's name. Give --annotations "
            f"the folder that holds {source.annotations}, not the file."
        )
    return source


def _numbered(segments: pd.DataFrame, unit: str) -> list[Tier]:
    """Segments that were detected in the sound have no label, and get their number."""
    numbers = pd.Series(range(1, len(segments) + 1), segments.index)
    return tiers_of(segments.assign(tier=unit, label=segments.get("label", numbers)))
