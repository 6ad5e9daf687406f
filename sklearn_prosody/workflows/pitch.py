"""The ``pitch`` command: a file of F0 for each recording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._utils.checks import check_option
from .._utils.wording import counted
from ..corpus.companions import Companions, unused_files
from ..corpus.metadata import Metadata, speakers_from_paths
from ..corpus.paths import recording_names
from ..corpus.problems import Problem, warned_of
from ..corpus.recording_list import list_recordings
from ..corpus.recording_reader import Recording
from ..corpus.tier_columns import frame_labels
from ..dsp.pitch.settings import PitchSettings
from ..dsp.pitch.tracker import track_sound
from ..dsp.track import PitchTrack
from ..editing.selection import Selection
from ..io.annotations.pitch_files import PITCH_SUFFIXES, write_pitch_table, write_pitch_tier
from ..io.tables.writing import write_table
from ..io.text import decoding
from ..segments.table import add_columns, open_channel, recording_numbers, recordings_to_read
from .messages import describe_audio
from .output import PROBLEMS, output_folder
from .runner import Runner

SUFFIXES = {"csv": ".f0.csv", "pitchtier": ".PitchTier"}
WORK_FOLDER = ".pitch-work"
FRAME_COLUMNS = {"time": 4, "f0": 2, "strength": 3, "creak": 3}  # with their decimals


@dataclass(frozen=True)
class PitchSource:
    """The recordings, and what the user says of which ones or which frames to write."""

    path: Path
    speaker: str | None = None
    metadata: Path | None = None
    annotations: Path | None = None
    columns_from: Sequence[str] = ()
    where: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class LabelledTrack:
    track: PitchTrack
    labels: dict[str, list[str | None]]  # of each frame, by tier


@dataclass(frozen=True)
class PitchJob:
    settings: PitchSettings
    tiers: Sequence[str] = ()
    encoding: str | None = None

    def __call__(self, recording: Recording) -> LabelledTrack:
        sound = open_channel(recording.audio, recording.channel, self.settings.channel)
        track = track_sound(sound, replace(self.settings, channel=sound.channel))[0]
        with decoding(self.encoding):
            tiers = recording.tiers(sound.sample_rate, sound.duration) if self.tiers else []
        try:
            labels = {name: frame_labels(tiers, name, track.times) for name in self.tiers}
        except ValueError as error:
            raise ValueError(f"In the annotation of {sound.name}, {error}") from None
        return LabelledTrack(track, labels)


def run_pitch(
    source: PitchSource,
    output: Path,
    file_format: str,
    settings: PitchSettings,
    n_jobs: int,
    overwrite: bool,
) -> list[Problem]:
    check_option("format", file_format := file_format.lower(), SUFFIXES)
    selection = Selection(source.where)
    if file_format == "pitchtier" and set(source.columns_from) - set(selection.names):
        raise ValueError("A PitchTier has no columns. Drop --columns-from, or use --format csv.")
    rows, recordings, problems, inputs = _listed(source, output)
    _require_names(selection, rows, source.columns_from)
    numbers = recording_numbers(rows)
    facts = rows.iloc[np.unique(numbers, return_index=True)[1]]
    names = recording_names(*zip(*((r.audio, r.channel) for r in recordings), strict=True))
    picks_frames = not {*FRAME_COLUMNS, *source.columns_from}.isdisjoint(selection.names)
    chosen = np.unique(numbers if picks_frames else numbers[selection.mask(rows)]).tolist()
    if not picks_frames:
        selection.finish("recordings" if len(rows) == len(recordings) else "rows")
    files = [names[number] + SUFFIXES[file_format] for number in chosen]
    job, n_written = PitchJob(settings, tuple(source.columns_from), source.encoding), 0
    with output_folder(output, "pitch", [*files, PROBLEMS.name], inputs, overwrite) as folder:
        todo = [recordings[number] for number in chosen]
        print(describe_audio([recording.audio for recording in todo]))
        work = output / WORK_FOLDER
        runner = Runner(
            job, todo, work, n_jobs=n_jobs, title="Tracking pitch", kinds=[LabelledTrack]
        )
        for batch, results in runner.run():
            with folder.staged() as staging:
                for i, result in zip(batch.numbers, results, strict=True):
                    if isinstance(result, LabelledTrack):
                        own = facts.iloc[[chosen[i]]] if picks_frames else None
                        n_written += _write(result, selection, own, staging / files[i])
        if (problems := runner.problems + problems) or (output / PROBLEMS).exists():
            with folder.staged() as staging:
                folder.write_problems(problems, staging)
        if picks_frames:
            selection.finish("frames")
        runner.discard()
    print(f"Wrote {counted(n_written, 'pitch file')} in {output}")
    return problems


def _listed(
    source: PitchSource, output: Path
) -> tuple[pd.DataFrame, list[Recording], list[Problem], list[Any]]:
    """The source's rows, its recordings, its problems, and the files that must not be replaced."""
    with decoding(source.encoding):
        rows, others, problems = list_recordings(source.path)
        if source.speaker is not None:
            rows = add_columns(
                rows, {"speaker": speakers_from_paths(rows["audio"], source.speaker)}
            )
        if source.metadata is not None:
            rows = Metadata(source.metadata).join(rows)
        paths, channels, _ = zip(*recordings_to_read(rows), strict=True)
        recordings = [Recording(p, [], None, c) for p, c in zip(paths, channels, strict=True)]
        if source.columns_from:
            found = Companions(paths, others, source.annotations)
            others, problems = [f for f in others if f not in found.used], problems + found.problems
            recordings = [
                each._replace(
                    companions=[
                        f for f in found.files[each.audio] if not f.lower().endswith(PITCH_SUFFIXES)
                    ],
                    shared_tiers=found.shared_tiers.get(each.audio, ()),
                )
                for each in recordings
            ]
    if source.where is not None and "recording" not in rows:
        rows["recording"] = np.array(recording_names(paths, channels))[recording_numbers(rows)]
    problems = warned_of(problems + unused_files(others, paths, output))
    return rows, recordings, problems, [source.path, *filter(None, [source.metadata]), *paths]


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


def _write(
    frames: LabelledTrack, selection: Selection, facts: pd.DataFrame | None, path: Path
) -> bool:
    """With the recording's ``facts``, only the selected frames; and no file if there are none."""
    track, is_tier = frames.track, path.suffix == SUFFIXES["pitchtier"]
    if facts is None and not frames.labels:
        (write_pitch_tier if is_tier else write_pitch_table)(track, path)
        return True
    measured = track.times, track.f0, track.strength.astype(float), track.creak.astype(float)
    table = pd.DataFrame(dict(zip(FRAME_COLUMNS, measured, strict=True))).round(FRAME_COLUMNS)
    table = table.assign(**{f"{n}_tier" if n in table else n: c for n, c in frames.labels.items()})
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
