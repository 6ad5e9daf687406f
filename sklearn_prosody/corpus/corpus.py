"""A corpus whose recordings are listed at once, and opened only when asked."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import object_array
from .._utils.checks import listing
from .._utils.parallel import map_jobs
from .._utils.types import FilePath
from ..features.swipe_pitch import SwipePitch
from ..io.annotations import ANNOTATION_SUFFIXES
from ..io.pitch_files import PITCH_SUFFIXES
from ..segments.table import add_columns, has_times, recordings, segment_times
from .listing import find_companions, list_recordings, speakers_from_paths
from .metadata import Metadata
from .recording import Recording, RecordingContents, read_recording
from .segmentation import Segment, Segmentation

LEADING_COLUMNS = ("audio", "start", "end", "label", "speaker")


class Corpus:
    def __init__(
        self,
        source: Any,
        options: Segmentation,
        metadata: Any = None,
        speaker: str | None = None,
        annotations: FilePath | None = None,
    ) -> None:
        self.options = options
        rows = list_recordings(source)
        suffixes = (*ANNOTATION_SUFFIXES, *PITCH_SUFFIXES)
        companions = find_companions(rows["audio"].unique(), suffixes, annotations)
        if has_times(rows) and not _uses_own_times(options, companions):
            rows = _one_row_each(rows)
        self.has_own_times = has_times(rows)
        if self.has_own_times:
            starts, ends = segment_times(rows)
            rows = rows.assign(start=starts, end=ends)
        if speaker is not None:
            rows = add_columns(rows, {"speaker": speakers_from_paths(rows["audio"], speaker)})
        # Metadata about speakers who are named only by tiers has to wait for those.
        self._late_metadata = None if metadata is None else Metadata(metadata)
        if self._late_metadata is not None and self._late_metadata.key in rows:
            rows, self._late_metadata = self._late_metadata.join(rows), None
        self.rows = rows
        paths, self.places = zip(*recordings(rows), strict=True)
        self.recordings = [
            Recording(
                path, companions[path], (starts[own], ends[own]) if self.has_own_times else None
            )
            for path, own in zip(paths, self.places, strict=True)
        ]

    def read(
        self,
        pitch: SwipePitch,
        numbers: Iterable[int] | None = None,
        *,
        must_track: bool = False,
        keep_tiers: bool = False,
    ) -> Iterator[RecordingContents]:
        """Open these recordings, or all, on the workers of ``pitch``; results come in order."""
        jobs = self.recordings if numbers is None else [self.recordings[i] for i in numbers]
        job = partial(read_recording, self.options, pitch.settings, must_track, keep_tiers)
        return map_jobs(job, jobs, pitch.n_jobs, "Reading recordings" if pitch.verbose else None)

    def assemble(
        self,
        numbers: Sequence[int],
        results: Sequence[RecordingContents],
        fields: Collection[str] | None = None,
    ) -> pd.DataFrame:
        """The segment table of these recordings; ``fields`` fixes its columns across calls."""
        places = [self.places[number] for number in numbers]
        if not self.has_own_times:
            places = [rows.repeat(len(f.segments)) for rows, f in zip(places, results, strict=True)]
        rows = np.concatenate(places)
        table = self.rows.iloc[rows].reset_index(drop=True)
        if self.has_own_times:
            table = add_columns(table, {"origin": "table"})
        else:
            table = _with_segments(
                table, results, filled_fields(results) if fields is None else fields
            )
        if any(found.track is not None or found.error is not None for found in results):
            tracks = object_array([found.track for found in results])
            table = add_columns(table, {"pitch": tracks.repeat([len(own) for own in places])})
        if self._late_metadata is not None and ("speaker" in table or len(table)):
            table = self._late_metadata.join(table, report=len(numbers) == len(self.recordings))
        first = [name for name in LEADING_COLUMNS if name in table]
        table = table[[*first, *table.columns.difference(first, sort=False)]]
        return table.iloc[rows.argsort(kind="stable")].reset_index(drop=True)

    def check_metadata(self, speakers: list[Any]) -> None:
        """Once all of several batches' speakers are known, say who found no partner."""
        if self._late_metadata is not None:
            self._late_metadata.join(pd.DataFrame({"speaker": speakers}))

    @staticmethod
    def warn_of_unused_tiers(results: Iterable[RecordingContents]) -> None:
        if names := dict.fromkeys(name for found in results for name in found.unused_tiers):
            warnings.warn(
                f"Syllables were detected in the sound, as no tier of {listing(names)} is known to "
                "hold syllables or phones. To use one, name it in tier or phone_tier.",
                stacklevel=3,
            )


def filled_fields(results: Iterable[RecordingContents]) -> set[str]:
    """The fields that some segment has a value for."""
    columns = zip(*(segment for found in results for segment in found.segments), strict=True)
    named = zip(Segment._fields, columns, strict=False)
    return {"start", "end", "origin"} | {
        name for name, values in named if pd.notna(np.array(values, object)).any()
    }


def _with_segments(
    table: pd.DataFrame, results: Sequence[RecordingContents], fields: Collection[str]
) -> pd.DataFrame:
    found = pd.DataFrame(
        [s for result in results for s in result.segments], columns=Segment._fields
    )
    found = found.astype(dict.fromkeys(("start", "end", "nucleus", "stress"), float))
    speakers = found.pop("speaker")
    table = add_columns(table, {name: found[name] for name in found if name in fields})
    if "speaker" in fields:
        given = table.get("speaker", speakers)
        # The user's word wins; but two people in one recording must stay two.
        is_shared = speakers.groupby(table["audio"]).transform("nunique") > 1
        combined = given.astype(str) + "/" + speakers.astype(str)
        named = given.mask(is_shared & (given != speakers), combined)
        table["speaker"] = named.where(given.notna(), speakers)
    return table


def _uses_own_times(options: Segmentation, companions: dict[str, list[str]]) -> bool:
    if options.unit == "file" or options.tier is not None:
        return False
    if not options.needs_annotation:
        return True
    files = (path.lower() for paths in companions.values() for path in paths)
    if not all(path.endswith((".txt", *PITCH_SUFFIXES)) for path in files):
        return False
    warnings.warn(
        f"With no phone tiers, the table's own times are taken as the {options.unit}s.",
        stacklevel=4,
    )
    return True


def _one_row_each(rows: pd.DataFrame) -> pd.DataFrame:
    """Reduce a table of segments to its recordings, and the columns that describe those."""
    rows = rows.drop(columns=["start", "end"], errors="ignore")
    is_constant = rows.groupby("audio").nunique(dropna=False).max() <= 1
    kept = [name for name in rows if is_constant.get(name, True)]
    return rows[kept].drop_duplicates("audio").reset_index(drop=True)
