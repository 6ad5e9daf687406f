"""A corpus whose recordings are listed at once, and opened only when asked."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import object_array
from .._utils.notices import Notice, notify, tell
from .._utils.types import Ints
from ..dsp.measures import MEASURES
from ..dsp.pitch.settings import PitchSettings
from ..io.annotations.pitch_files import PITCH_SUFFIXES
from ..io.audio.opening import audio_key, audio_name, is_path
from ..io.files import decoding, suffix_of
from ..segments.recording import attempts, recordings_of, reusable_pitch
from ..segments.table import (
    PITCH,
    add_columns,
    has_times,
    recording_numbers,
    segment_times,
    time_column,
)
from ..segments.tracks import holds_tracks
from .companions import Companions, settled_alphabet, unused_files
from .metadata import Metadata, with_speakers
from .paths import recording_names
from .recording_list import list_recordings
from .recording_reader import (
    SEGMENT_COLUMNS,
    RecordingContents,
    RecordingReader,
    filled_fields,
    join_columns,
    tier_column,
)
from .units.alphabets import look_like_phones
from .units.hierarchy import PLACE_COLUMNS
from .units.phones import is_pause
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
        annotations: Any = None,
        encoding: str | None = None,
        output: Path | None = None,
        settings: PitchSettings | None = None,
        sample_rate: float | None = None,
    ) -> None:
        """What lies in the folder ``output`` is not reported as unused.

        With ``annotations=False``, none are sought.
        """
        with decoding(encoding):
            rows, others = list_recordings(source)
            paths = dict.fromkeys(filter(is_path, rows["audio"].tolist()))
            companions = Companions(paths, others, annotations)
            # Metadata about speakers who are named only by tiers has to wait for those.
            self._late_metadata = None if metadata is None else Metadata(metadata)
        # A table or a list may well select from what is annotated; a folder is the whole corpus.
        is_whole = is_path(source) and Path(source).is_dir()
        files = dict.fromkeys(others + companions.in_tree * is_whole)
        unused = unused_files((f for f in files if f not in companions.used), paths, output)
        tell(unused + companions.strangers * is_whole)
        self.shared_files = companions.shared_files
        self._has_ctm = any(suffix_of(file) == ".ctm" for file in companions.used)
        if has_times(rows) and not _uses_own_times(options, companions):
            rows = _one_row_each(rows)
        self.has_own_times = has_times(rows)
        if self.has_own_times:
            rows = _without_consonants(rows, options)
            starts, ends = segment_times(rows := _without_reversed_times(rows), points=True)
            rows = rows.assign(start=starts, end=ends)
        if (facts := self._late_metadata) and (facts.key in rows or speaker is not None):
            rows, self._late_metadata = facts.join_with_speakers(rows, speaker), None
        else:
            rows = with_speakers(rows, speaker)
        # Where the segments are yet to be found, the table's tracks serve to find them.
        is_tracked = not self.has_own_times and holds_tracks(rows, PITCH)
        tracks = reusable_pitch(rows, settings) if is_tracked else None
        self.rows = rows.drop(columns=PITCH) if is_tracked else rows
        self.recordings = recordings_of(rows, settings, sample_rate, tracks=tracks)
        companions.attach(self.recordings, encoding)
        audio = [each.audio for each in self.recordings]
        self.names = recording_names(audio, [each.channel for each in self.recordings])
        uses = Counter(map(audio_key, audio))
        for each in self.recordings:
            each.is_split = uses[audio_key(each.audio)] > 1
            each.times = np.c_[starts[each.rows], ends[each.rows]] if self.has_own_times else None
        self.options = options
        # How many words and phrases come before each recording; known once those are assembled.
        self._first_ids = np.zeros((len(audio) + 1, 2), np.int64)

    @cached_property
    def numbers(self) -> dict[tuple[Any, int | None], int]:
        """Each file's place among the recordings, by its path and the channel of its rows."""
        return {(each.audio, each.channel): n for n, each in enumerate(self.recordings)}

    def possible_columns(self) -> list[str]:
        """Those that the segment table may come to have, as known before anything is read."""
        late = [] if self._late_metadata is None else list(self._late_metadata.table)
        tiers = map(tier_column, self.options.columns_from)
        return [*self.rows, *late, *tiers, "recording", *SEGMENT_COLUMNS, *PLACE_COLUMNS]

    def reader(self, measures: Iterable[str] = MEASURES, **wanted: bool) -> RecordingReader:
        """The job that opens one of the ``recordings``. Its alphabet is settled now."""
        if not self.has_own_times:
            self.options = settled_alphabet(self.options, self.recordings)
        name_words = "word" not in self.rows
        return RecordingReader(self.options, tuple(measures), name_words=name_words, **wanted)

    def read(
        self, reader: RecordingReader, n_jobs: int | None, progress: str | None = None
    ) -> list[Any]:
        """Each recording's contents, or None where it could not be read."""
        results, notices, first_error = [], [], None
        for value, own, error in attempts(reader, self.recordings, (), n_jobs, progress):
            results.append(value)
            notices += own
            first_error = first_error or error
        if isinstance(first_error, OSError) and not any(results):
            raise first_error
        require_some_read(notices, len(results))
        tell(notices)
        return results

    def assemble(
        self,
        numbers: range,
        results: Sequence[RecordingContents | None],
        fields: Collection[str] | None = None,
        keep_unread: bool = True,
        features: Sequence[str] = (),
    ) -> pd.DataFrame:
        """The segment table of these recordings; ``fields`` fixes its columns across calls.

        Words and phrases are numbered through the corpus, so batches must first come in order.
        The index has each segment's row in the source, and ``features`` names those of the results.
        """
        places = [
            self.recordings[number].rows[: None if keep_unread or each else 0]
            for number, each in zip(numbers, results, strict=True)
        ]
        contents = [
            each or RecordingContents(len(rows) * self.has_own_times, {})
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
        theirs = {"recording", *PLACE_COLUMNS} & set(table)  # the user's own ids and pauses stay
        table = add_columns(table, {name: found[name] for name in found if name not in theirs})
        if speakers is not None:
            people = self._people(pd.Series(speakers), found["recording"])
            table["speaker"] = _join_speakers(table, people, owners)
        if keep_unread or any(each.track for each in contents):
            tracks = object_array([each.track for each in contents])
            table = add_columns(table, {"pitch": tracks.repeat(sizes)})
        if self._late_metadata is not None and ("speaker" in table or len(table)):
            table = self._late_metadata.join(table, report=len(numbers) == len(self.recordings))
        first = [name for name in LEADING_COLUMNS if name in table]
        table = table[[*first, *table.columns.difference(first, sort=False)]]
        if features:
            unknown = (np.full((size, len(features)), np.nan) for size in sizes)
            parts = [
                u if c.features is None else c.features
                for c, u in zip(contents, unknown, strict=True)
            ]
            table = add_columns(table, dict(zip(features, np.concatenate(parts).T, strict=True)))
        return table.set_axis(rows).sort_index(kind="stable")

    def _people(self, speakers: pd.Series, recordings: np.ndarray) -> pd.Series:
        """whisperX's speakers, and the channels of a CTM, are numbered afresh in each recording."""
        pattern = r"SPEAKER_\d+|unknown" + "|[A-Z0-9]" * self._has_ctm
        local = [name for name in speakers.dropna().unique() if re.fullmatch(pattern, name)]
        if not local or len(self.recordings) == 1:
            return speakers
        return speakers.mask(speakers.isin(local), recordings + "/" + speakers.fillna(""))

    def with_late_metadata(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Join what describes the speakers of tiers, and say who found no partner."""
        return rows if self._late_metadata is None else self._late_metadata.join(rows)


def require_some_read(notices: Sequence[Notice], n_recordings: int) -> None:
    failures = [notice for notice in notices if notice.is_failure]
    if len(failures) == n_recordings:
        more = f"\nNone of the {n_recordings} recordings could be read." if n_recordings > 1 else ""
        raise ValueError(failures[0].cause + more)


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
    notify(f"With no annotations, the table's own times are taken as the {options.unit}s.")
    return True


def _without_consonants(rows: pd.DataFrame, options: Segmentation) -> pd.DataFrame:
    """A table of phones is not one of vowels or of rhymes."""
    name = next((name for name in ("phone", "label") if name in rows), None)
    if options.unit not in ("vowel", "rhyme") or name is None:
        return rows
    if not look_like_phones((labels := rows[name].fillna("").astype(str).str.strip()).tolist()):
        return rows
    if options.unit == "rhyme":
        raise ValueError("The table's rows are phones, and not rhymes. List the rhymes' own times.")
    try:
        wanted = options.vowels_among(Counter(labels[~labels.map(is_pause)]))[1]
    except ValueError as error:
        raise ValueError(f"In the table, {error}") from None
    is_vowel = labels.isin(wanted).to_numpy()
    notify(f"The table holds phones, and only its {is_vowel.sum():,} vowels are read.")
    return rows[is_vowel].reset_index(drop=True)


def _without_reversed_times(rows: pd.DataFrame) -> pd.DataFrame:
    """Empty the times of a few rows that end before they start. Many mean swapped columns."""
    starts, ends = (time_column(rows, name, may_be_empty=True) for name in ("start", "end"))
    if not 0 < (is_reversed := ends < starts).sum() <= MAX_REVERSED_SHARE * len(rows):
        return rows
    first = is_reversed.argmax()
    name = audio_name(rows["audio"].iloc[first], "memory")
    notify(
        f"Rows that end before they start are kept with no times: {is_reversed.sum():,}, such as "
        f"{starts[first]:g} to {ends[first]:g} in {name}."
    )
    return rows.assign(start=np.where(is_reversed, np.nan, starts))


def _one_row_each(rows: pd.DataFrame) -> pd.DataFrame:
    """Reduce a table of segments to its recordings, and the columns that describe those."""
    numbers = recording_numbers(rows)
    rows = rows.drop(columns=["start", "end"], errors="ignore")
    is_constant = rows.drop(columns="audio").groupby(numbers).nunique(dropna=False).max() <= 1
    kept = [name for name in rows if is_constant.get(name, True) and name not in PLACE_COLUMNS]
    return rows[kept].iloc[np.unique(numbers, return_index=True)[1]].reset_index(drop=True)
