"""A corpus whose recordings are listed at once, and opened only when asked."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import object_array
from .._utils.types import FilePath, Ints
from .._utils.wording import listing
from ..dsp.measures import MEASURES
from ..io.annotations.pitch_files import PITCH_SUFFIXES
from ..io.annotations.tiers import Tier
from ..io.audio.opening import audio_key, audio_name, is_path
from ..io.files import suffix_of
from ..io.text import decoding, noting_doubts, warn_of_encoding
from ..segments.table import (
    add_columns,
    has_times,
    recording_numbers,
    recordings_to_read,
    segment_times,
    time_column,
)
from ..transformers.pitch import SwipePitch
from .companions import Companions, unused_files
from .joined_columns import filled_fields, join_columns, with_found_columns
from .metadata import Metadata, with_speakers
from .paths import recording_names
from .problems import Failure, attempt, warned_of
from .recording_list import list_recordings
from .recording_reader import (
    SEGMENT_COLUMNS,
    Recording,
    RecordingContents,
    RecordingReader,
    tier_column,
)
from .units.hierarchy import PLACE_COLUMNS
from .units.segmentation import Segmentation

LEADING_COLUMNS = ("audio", "start", "end", "label", "speaker")
MAX_REVERSED_SHARE = 0.1


class Corpus:
    def __init__(
        self,
        source: Any,
        options: Segmentation,
        metadata: Any = None,
        speaker: str | None = None,
        annotations: FilePath | None = None,
        encoding: str | None = None,
        output: Path | None = None,
    ) -> None:
        """What lies in the folder ``output`` is not reported as unused."""
        self.encoding = encoding
        with decoding(encoding):
            rows, others, problems = list_recordings(source)
            paths = dict.fromkeys(filter(is_path, rows["audio"].tolist()))
            companions = Companions(paths, others, annotations)
            # Metadata about speakers who are named only by tiers has to wait for those.
            self._late_metadata = None if metadata is None else Metadata(metadata)
        # A table or a list may well select from what is annotated; a folder is the whole corpus.
        is_whole = is_path(source) and Path(source).is_dir()
        files = dict.fromkeys(others + companions.in_tree * is_whole)
        unused = unused_files((f for f in files if f not in companions.used), paths, output)
        unused += companions.strangers * is_whole
        self.problems = warned_of([*problems, *companions.problems, *unused])
        self.shared_files = companions.shared_files
        self._has_ctm = any(suffix_of(file) == ".ctm" for file in companions.used)
        if has_times(rows) and not _uses_own_times(options, companions):
            rows = _one_row_each(rows)
        self.has_own_times = has_times(rows)
        if self.has_own_times:
            starts, ends = segment_times(rows := _without_reversed_times(rows))
            rows = rows.assign(start=starts, end=ends)
        if (facts := self._late_metadata) and (facts.key in rows or speaker is not None):
            rows, self._late_metadata = facts.join_with_speakers(rows, speaker), None
        else:
            rows = with_speakers(rows, speaker)
        self.rows = rows
        audio, channels, self.places = zip(*recordings_to_read(rows), strict=True)
        self.names = recording_names(audio, channels)
        uses = Counter(map(audio_key, audio))
        self.recordings = [
            Recording(
                each,
                companions.files[each] if is_path(each) else [],
                (starts[own], ends[own]) if self.has_own_times else None,
                channel,
                companions.shared_tiers.get(each, ()) if is_path(each) else (),
                uses[audio_key(each)] > 1,
            )
            for each, channel, own in zip(audio, channels, self.places, strict=True)
        ]
        with noting_doubts(encoding):  # they are told when the recordings are read
            self.options = options if self.has_own_times else options.settled(self._some_tiers())
        # How many words and phrases come before each recording; known once those are assembled.
        self._first_ids = np.zeros((len(audio) + 1, 2), np.int64)

    def _some_tiers(self) -> Iterator[list[Tier]]:
        """The tiers of the recordings, in an order that soon reaches every part of the corpus."""
        for number in np.random.RandomState(0).permutation(len(self.recordings)):
            # Only the labels matter here, and a bad file is told of when it is read.
            if not isinstance(tiers := attempt(self.recordings[number].tiers, 16_000), Failure):
                yield tiers

    def possible_columns(self) -> list[str]:
        """Those that the segment table may come to have, as known before anything is read."""
        late = [] if self._late_metadata is None else list(self._late_metadata.table)
        tiers = map(tier_column, self.options.columns_from)
        return [*self.rows, *late, *tiers, "recording", *SEGMENT_COLUMNS, *PLACE_COLUMNS]

    def reader(
        self,
        pitch: SwipePitch,
        measures: Iterable[str] = MEASURES,
        *,
        must_track: bool = False,
        keep_tiers: bool = False,
    ) -> RecordingReader:
        """The job that opens one of the ``recordings``."""
        return RecordingReader(
            self.options,
            pitch.settings,
            sample_rate=pitch.sample_rate,
            measures=tuple(measures),
            must_track=must_track,
            keep_tiers=keep_tiers,
            name_words="word" not in self.rows,
            encoding=self.encoding,
        )

    def assemble(
        self,
        numbers: range,
        results: Sequence[RecordingContents | Failure],
        fields: Collection[str] | None = None,
        keep_unread: bool = True,
    ) -> pd.DataFrame:
        """The segment table of these recordings; ``fields`` fixes its columns across calls.

        Words and phrases are numbered through the corpus, so batches must first come in order.
        """
        places = [
            self.places[number][: None if keep_unread or not isinstance(each, Failure) else 0]
            for number, each in zip(numbers, results, strict=True)
        ]
        contents = [
            RecordingContents(len(rows) * self.has_own_times, {})
            if isinstance(each, Failure)
            else each
            for each, rows in zip(results, places, strict=True)
        ]
        sizes = [each.n_segments for each in contents]
        rows = np.concatenate(places if self.has_own_times else list(map(np.repeat, places, sizes)))
        table = self.rows.iloc[rows].reset_index(drop=True)
        fields = {*(filled_fields(results) if fields is None else fields)}
        if self.has_own_times:
            table = add_columns(table, {"origin": "table"})
        else:
            fields |= {"start", "end", "origin"}
        tiers = [tier_column(name) for name in self.options.columns_from]
        names = [name for name in (*SEGMENT_COLUMNS, *PLACE_COLUMNS) if name in fields]
        found = join_columns(contents, [*names, *tiers], self._first_ids[numbers.start :])
        owners = np.repeat(numbers, sizes)
        speakers = found.pop("speaker", None)
        found["recording"] = np.array(self.names[numbers.start : numbers.stop], object).repeat(
            sizes
        )
        table = with_found_columns(table, found)
        if speakers is not None:
            people = self._people(pd.Series(speakers), found["recording"])
            table["speaker"] = _join_speakers(table, people, owners)
        is_tracked = (
            keep_unread if isinstance(r, Failure) else r.track is not None for r in results
        )
        if any(is_tracked):
            tracks = object_array([each.track for each in contents])
            table = add_columns(table, {"pitch": tracks.repeat(sizes)})
        if self._late_metadata is not None and ("speaker" in table or len(table)):
            table = self._late_metadata.join(table, report=len(numbers) == len(self.recordings))
        first = [name for name in LEADING_COLUMNS if name in table]
        table = table[[*first, *table.columns.difference(first, sort=False)]]
        return table.iloc[rows.argsort(kind="stable")].reset_index(drop=True)

    def _people(self, speakers: pd.Series, recordings: np.ndarray) -> pd.Series:
        """whisperX's speakers, and the channels of a CTM, are numbered afresh in each recording."""
        pattern = r"SPEAKER_\d+|unknown" + "|[A-Z0-9]" * self._has_ctm
        local = [name for name in speakers.dropna().unique() if re.fullmatch(pattern, name)]
        if not local or len(self.recordings) == 1:
            return speakers
        return speakers.mask(speakers.isin(local), recordings + "/" + speakers.fillna(""))

    def check_metadata(self, speakers: list[Any]) -> None:
        """Once all of several batches' speakers are known, say who found no partner."""
        if self._late_metadata is not None:
            self._late_metadata.join(pd.DataFrame({"speaker": speakers}))


def warn_of_contents(results: Iterable[RecordingContents | Failure]) -> None:
    read = [each for each in results if isinstance(each, RecordingContents)]
    warn_of_encoding([doubt for each in read for doubt in each.encoding_doubts])
    if names := dict.fromkeys(name for each in read for name in each.unused_tiers):
        warnings.warn(
            f"Syllables were detected in the sound, as no tier of {listing(names)} is known to "
            "hold syllables or phones. To use one, name it in tier or phone_tier.",
            stacklevel=3,
        )


def _join_speakers(table: pd.DataFrame, speakers: pd.Series, recordings: Ints) -> pd.Series:
    """The user's word wins over the tiers'; but two people in one recording must stay two."""
    given = table.get("speaker", speakers)
    is_shared = speakers.groupby(recordings).transform("nunique") > 1
    combined = given.astype(str) + "/" + speakers.astype(str)
    return given.mask(is_shared & (given != speakers), combined).where(given.notna(), speakers)


def _uses_own_times(options: Segmentation, companions: Companions) -> bool:
    if options.unit in ("file", "phrase") or options.tier is not None:
        return False
    if not options.needs_annotation:
        return True
    files = map(str.lower, companions.used)
    if not all(path.endswith((".txt", ".json", *PITCH_SUFFIXES)) for path in files):
        return False
    warnings.warn(
        f"With no annotations, the table's own times are taken as the {options.unit}s.",
        stacklevel=4,
    )
    return True


def _without_reversed_times(rows: pd.DataFrame) -> pd.DataFrame:
    """Empty the times of a few rows that end before they start. Many mean swapped columns."""
    starts, ends = (time_column(rows, name, may_be_empty=True) for name in ("start", "end"))
    if not 0 < (is_reversed := ends < starts).sum() <= MAX_REVERSED_SHARE * len(rows):
        return rows
    first = is_reversed.argmax()
    name = audio_name(rows["audio"].iloc[first], "memory")
    warnings.warn(
        f"Rows that end before they start are kept with no times: {is_reversed.sum():,}, such as "
        f"{starts[first]:g} to {ends[first]:g} in {name}.",
        stacklevel=4,
    )
    return rows.assign(start=np.where(is_reversed, np.nan, starts))


def _one_row_each(rows: pd.DataFrame) -> pd.DataFrame:
    """Reduce a table of segments to its recordings, and the columns that describe those."""
    numbers = recording_numbers(rows)
    rows = rows.drop(columns=["start", "end"], errors="ignore")
    is_constant = rows.drop(columns="audio").groupby(numbers).nunique(dropna=False).max() <= 1
    kept = [name for name in rows if is_constant.get(name, True) and name not in PLACE_COLUMNS]
    return rows[kept].iloc[np.unique(numbers, return_index=True)[1]].reset_index(drop=True)
