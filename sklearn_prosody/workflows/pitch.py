"""The ``pitch`` command: a file of F0 for each recording."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._utils.checks import check_option
from .._utils.notices import counted
from ..corpus.recording_reader import RecordingContents, naming_the_annotation
from ..corpus.tier_columns import frame_labels
from ..editing.selection import Selection
from ..editing.source import CorpusSource
from ..io.annotations.pitch_files import write_pitch_table, write_pitch_tier
from ..io.tables.writing import write_table
from ..segments.recording import Recording
from ..segments.table import recording_numbers
from .run import Run, describe_audio
from .runner import Runner

SUFFIXES = {"csv": ".f0.csv", "pitchtier": ".PitchTier"}
FRAME_COLUMNS = {"time": 4, "f0": 2, "strength": 3, "creak": 3}  # with their decimals


@dataclass(frozen=True)
class _PitchJob:
    """Its segments are the frames, with their labels on these tiers."""

    tiers: Sequence[str]

    def __call__(self, recording: Recording) -> RecordingContents:
        track, tiers = recording.listen()[0], recording.tiers if self.tiers else []
        with naming_the_annotation(recording):
            labels = {name: frame_labels(tiers, name, track.times) for name in self.tiers}
        return RecordingContents(len(track.times), labels, track=track)


def run_pitch(run: Run, source: CorpusSource, file_format: str) -> str:
    check_option("format", file_format := file_format.lower(), SUFFIXES)
    selection, tiers = source.selection(), source.columns_from or []
    if file_format == "pitchtier" and set(tiers) - set(selection.names):
        raise ValueError("A PitchTier has no columns. Drop --columns-from, or use --format csv.")
    corpus = (source if tiers else replace(source, annotations=False)).corpus(run.output)
    rows = corpus.with_late_metadata(corpus.rows)
    numbers = recording_numbers(rows)
    if "recording" not in rows:
        rows = rows.assign(recording=np.array(corpus.names)[numbers])
    _require_names(selection, rows, tiers)
    picks_frames = not {*FRAME_COLUMNS, *tiers}.isdisjoint(selection.names)
    chosen = np.unique(numbers if picks_frames else numbers[selection.mask(rows)]).tolist()
    if not picks_frames:
        selection.finish("recordings" if len(rows) == len(corpus.recordings) else "rows")
    files = [corpus.names[number] + SUFFIXES[file_format] for number in chosen]
    inputs = [*source.inputs(None), *(each.audio for each in corpus.recordings)]
    staging = run.claim("pitch", files, inputs, problems="if any")
    todo, n_written = [corpus.recordings[number] for number in chosen], 0
    print(describe_audio(todo))
    with closing(Runner(run, _PitchJob(tiers), todo).run("Tracking pitch")) as batches:
        for batch, results in batches:
            for i, frames in zip(batch.numbers, results, strict=True):
                if frames is not None:
                    facts = rows.iloc[todo[i].rows[:1]] if picks_frames else None
                    n_written += _write(frames, selection, facts, staging / files[i])
            run.folder.publish()
    if picks_frames:
        selection.finish("frames")
    return f"Wrote {counted(n_written, 'pitch file')} in {run.output}"


def _require_names(selection: Selection, rows: pd.DataFrame, tiers: Sequence[str]) -> None:
    """A condition on frames may also name what holds for the whole of each recording."""
    frames, columns = [*FRAME_COLUMNS, *tiers], list(rows)
    if not set(frames).isdisjoint(selection.names):
        counts = rows.drop(columns="audio").groupby(recording_numbers(rows)).nunique(dropna=False)
        columns = ["audio", *counts.columns[counts.max() <= 1]]
    try:
        selection.require([*columns, *frames])
    except ValueError as error:
        raise ValueError(
            f"{error} This command selects recordings or frames; for syllables, use contours."
        ) from None


def _write(frames: Any, selection: Selection, facts: pd.DataFrame | None, path: Path) -> bool:
    """With the recording's ``facts``, only the selected frames; and no file if there are none."""
    track, is_tier = frames.track, path.suffix == SUFFIXES["pitchtier"]
    if facts is None and not frames.columns:
        (write_pitch_tier if is_tier else write_pitch_table)(track, path)
        return True
    measured = track.times, track.f0, track.strength.astype(float), track.creak.astype(float)
    table = pd.DataFrame(dict(zip(FRAME_COLUMNS, measured, strict=True))).round(FRAME_COLUMNS)
    table = table.assign(**{f"{n}_tier" if n in table else n: c for n, c in frames.columns.items()})
    kept = np.ones(len(table), bool)
    if facts is not None:
        wanted = [name for name in selection.names if name not in table]
        whole = facts[wanted].iloc[np.zeros(len(table), int)].set_axis(table.index)
        if not (kept := selection.mask(table.join(whole))).any():
            return False
    if is_tier:
        write_pitch_tier(replace(track, f0=np.where(kept, track.f0, np.nan)), path)
    else:
        write_table(table[kept], path)
    return True
