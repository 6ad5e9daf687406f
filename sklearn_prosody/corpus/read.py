"""From a folder, files or a CSV to the segment table."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._checks import check_option
from .._parallel import map_jobs
from .._types import FilePath, Floats
from ..dsp.nuclei import detect_syllables
from ..dsp.pitch import track_sound
from ..dsp.sound import Sound
from ..dsp.track import PitchSettings, PitchTrack
from ..features.pitch import SwipePitch
from ..features.table import (
    add_columns,
    check_inside,
    has_times,
    object_array,
    recordings,
    segment_times,
)
from ..io.annotations import ANNOTATION_SUFFIXES, load_tiers
from ..io.audio import open_audio
from ..io.tier import Tier
from .files import find_companions, list_recordings, speakers_from_paths
from .metadata import Metadata
from .phones import MONOPHTHONGS
from .units import (
    PHONE_TIERS,
    SYLLABLE_TIERS,
    Segment,
    find_tiers,
    phone_segments,
    require_tiers,
    tier_segments,
)

UNITS = ("syllable", "vowel", "rhyme", "file")


def read_corpus(
    source: Any,
    *,
    unit: str = "syllable",
    tier: str | None = None,
    metadata: Any = None,
    speaker: str | None = None,
    vowels: str | Collection[str] | None = None,
    phone_tier: str | None = None,
    annotations: FilePath | None = None,
    pitch: SwipePitch | None = None,
) -> pd.DataFrame:
    """Read a corpus as a table with one row per segment.

    Parameters
    ----------
    source : path-like, list of path-like or DataFrame
        A folder, searched recursively; audio files; or a table with an ``audio`` column of
        paths, which in a CSV are relative to it. Annotations are found beside the audio, by stem.
    unit : {"syllable", "vowel", "rhyme", "file"}, default="syllable"
        Syllables are the table's own ``start`` and ``end``, else a syllable tier, else built
        from a phone tier, else detected in the sound. Vowels and rhymes are the table's own
        times, else taken from the phone tier. ``"file"`` gives whole recordings.
    tier : str, optional
        Take this tier's labelled intervals instead.
    metadata : path-like or DataFrame, optional
        Columns to add, with one row per recording (column ``audio``) or per ``speaker``.
    speaker : str, optional
        ``"folder"``, or a regular expression whose first group is the speaker; it is tried on
        the file's name, then on ever more of its path. Without it, a ``speaker`` column or tier
        names such as ``Ann - phones`` are used. Speakers are never guessed.
    vowels : list of str or "monophthongs", optional
        The labels that count as vowels: needed for alphabets other than ARPAbet, TIMIT and IPA,
        and a filter for ``unit="vowel"``. ``"monophthongs"`` is :data:`MONOPHTHONGS`.
    phone_tier : str, optional
        The phone tier's name, if it is not a usual one.
    annotations : path-like, optional
        A folder tree that mirrors the recordings', if the annotations are not beside them.
    pitch : SwipePitch, optional
        The settings, ``n_jobs`` and progress bar with which to detect syllables.

    Returns
    -------
    DataFrame
        ``audio`` (absolute path), ``start`` and ``end`` (seconds), and ``origin``: ``"table"``,
        ``"tier"``, ``"phones"``, ``"detected"`` or ``"file"``. Where they are known, also
        ``label``, ``word``, ``nucleus``, ``stress``, ``speaker`` and the user's columns. Tracks
        made to detect syllables are kept in ``pitch``.
    """
    options = Segmentation(unit, tier, vowels, phone_tier)
    corpus = Corpus(source, options, metadata, speaker, annotations)
    return corpus.segments(pitch or SwipePitch())[0]


@dataclass(frozen=True)
class Segmentation:
    """The options of :func:`read_corpus` that say what a segment is."""

    unit: str = "syllable"
    tier: str | None = None
    vowels: str | Collection[str] | None = None
    phone_tier: str | None = None

    def __post_init__(self) -> None:
        check_option("unit", self.unit, UNITS)
        if self.tier is not None and self.unit != "syllable":
            raise ValueError(
                f"tier={self.tier!r} and unit={self.unit!r} each say what a segment is. Drop one, "
                "or name the tier that holds the phones with phone_tier."
            )
        if isinstance(self.vowels, str):
            named = MONOPHTHONGS if self.vowels == "monophthongs" else tuple(self.vowels.split())
            object.__setattr__(self, "vowels", named)

    def from_tiers(self, tiers: list[Tier]) -> list[Segment] | None:
        """The annotated segments; None if syllables are wanted and no tier gives them."""
        if self.tier is not None:
            return tier_segments(require_tiers(tiers, [self.tier], "Name one of these."), False)
        spans = [tier for tier in tiers if not tier.is_point and tier.intervals]
        phone_names = PHONE_TIERS if self.phone_tier is None else [self.phone_tier]
        if self.unit == "syllable" and self.phone_tier is None:
            if segments := tier_segments(find_tiers(spans, SYLLABLE_TIERS), skip_pauses=True):
                return segments
            if not any(tier.labelled() for tier in find_tiers(spans, phone_names).values()):
                return None
        found = require_tiers(spans, phone_names, "Name the one with the phones in phone_tier.")
        return list(phone_segments(found, spans, self.unit, self.vowels))


class Recording(NamedTuple):
    audio: str
    annotations: list[str]
    times: tuple[Floats, Floats] | None  # those of the user's table


class Found(NamedTuple):
    segments: list[Segment]
    track: PitchTrack | None = None
    error: Exception | None = None


class Corpus:
    """The recordings of a source, listed at once and opened only when asked."""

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
        if has_times(rows) and (options.unit == "file" or options.tier is not None):
            rows = _one_row_each(rows)
        self.has_own_times = has_times(rows)
        if self.has_own_times:
            starts, ends = segment_times(rows)
            rows = rows.assign(start=starts, end=ends)
        if speaker is not None:
            rows = add_columns(rows, {"speaker": speakers_from_paths(rows["audio"], speaker)})
        self.metadata = None if metadata is None else Metadata(metadata)
        # Metadata about speakers who are named only by tiers has to wait for those.
        if self.metadata is not None and self.metadata.key in rows:
            rows, self.metadata = self.metadata.join(rows), None
        self.rows = rows
        self.recordings = recordings(rows)
        paths = [audio for audio, _ in self.recordings]
        self.annotations = find_companions(paths, ANNOTATION_SUFFIXES, annotations)

    def segments(
        self,
        pitch: SwipePitch,
        part: slice = slice(None),
        *,
        track_all: bool = False,
        keep_going: bool = False,
    ) -> tuple[pd.DataFrame, dict[str, str]]:
        """The segments of some recordings, and with ``keep_going`` why any could not be read."""
        chosen = self.recordings[part]
        times = segment_times(self.rows) if self.has_own_times else None
        jobs = [
            Recording(audio, self.annotations[audio], times and (times[0][rows], times[1][rows]))
            for audio, rows in chosen
        ]
        read = partial(_try_recording, self.options, pitch.settings, track_all)
        results, failures = [], {}
        progress = "Reading recordings" if pitch.verbose else None
        for found, job in zip(map_jobs(read, jobs, pitch.n_jobs, progress), jobs, strict=True):
            if found.error is not None:
                if not keep_going:
                    raise found.error
                failures[job.audio] = str(found.error)
            results.append(found)
        table = self._assemble([rows for _, rows in chosen], results)
        if self.metadata is not None and len(table):
            table = self.metadata.join(table, report=part == slice(None))
        return table, failures

    def _assemble(self, places: list[np.ndarray], results: list[Found]) -> pd.DataFrame:
        if not self.has_own_times:
            places = [rows.repeat(len(f.segments)) for rows, f in zip(places, results, strict=True)]
        rows = np.concatenate(places)
        tracks = object_array([found.track for found in results]).repeat(list(map(len, places)))
        table = self.rows.iloc[rows].reset_index(drop=True)
        if self.has_own_times:
            table = add_columns(table, {"origin": "table"})
        else:
            found = pd.DataFrame([s for f in results for s in f.segments], columns=Segment._fields)
            speakers = found.pop("speaker")
            found = found.astype({"start": float, "end": float})
            known = [n for n in found if n in ("start", "end", "origin") or found[n].notna().any()]
            table = add_columns(table, dict(found[known].items()))
            if speakers.notna().any():
                table["speaker"] = speakers.where(speakers.notna(), table.get("speaker"))
        if any(found.track is not None for found in results):
            table = add_columns(table, {"pitch": tracks})
        first = [name for name in ("audio", "start", "end", "label", "speaker") if name in table]
        table = table[[*first, *table.columns.difference(first, sort=False)]]
        return table.iloc[rows.argsort(kind="stable")].reset_index(drop=True)


def _one_row_each(rows: pd.DataFrame) -> pd.DataFrame:
    """Reduce a table of segments to its recordings, and the columns that describe those."""
    rows = rows.drop(columns=["start", "end"], errors="ignore")
    is_constant = rows.groupby("audio").nunique(dropna=False).max() <= 1
    kept = [name for name in rows if is_constant.get(name, True)]
    return rows[kept].drop_duplicates("audio").reset_index(drop=True)


def _try_recording(
    options: Segmentation, settings: PitchSettings, track_all: bool, recording: Recording
) -> Found:
    try:
        sound = open_audio(recording.audio, channel=settings.channel)
        if recording.times is not None:
            check_inside(*recording.times, sound.duration, recording.audio)
            segments: list[Segment] | None = []
        else:
            segments = _annotated_segments(options, recording, sound)
        track = track_sound(sound, settings) if track_all or segments is None else None
        if segments is None and track is not None:
            found = detect_syllables(sound, track).tolist()
            segments = [Segment(start, end, "detected", nucleus=at) for start, end, at in found]
        return Found(segments or [], track)
    except (ValueError, OSError) as error:
        return Found([], error=error)


def _annotated_segments(
    options: Segmentation, recording: Recording, sound: Sound
) -> list[Segment] | None:
    if options.unit == "file":
        return [Segment(0.0, sound.duration, "file")]
    tiers = recording_tiers(recording.annotations, sound.sample_rate)
    if not tiers and options != Segmentation(vowels=options.vowels):
        raise FileNotFoundError(
            f"{recording.audio} has no annotation, which this unit or tier needs. Put a TextGrid "
            "of the same name beside it, or give the annotations' folder."
        )
    name = " and ".join(recording.annotations)
    try:
        segments = options.from_tiers(tiers)
    except ValueError as error:
        raise ValueError(f"In {name}, {error}") from None
    if segments:
        segments.sort(key=lambda segment: segment.start)
        starts, ends = np.array([segment[:2] for segment in segments]).T
        check_inside(starts, ends, sound.duration, f"{recording.audio} (annotated in {name})")
    return segments


def recording_tiers(paths: list[str], sample_rate: float) -> list[Tier]:
    """The tiers of a recording's files. Of two with one name, the preferred format's is kept."""
    tiers: list[Tier] = []
    for path in sorted(paths, key=lambda p: ANNOTATION_SUFFIXES.index(Path(p).suffix.lower())):
        taken = {tier.name for tier in tiers}
        tiers += [tier for tier in load_tiers(path, sample_rate) if tier.name not in taken]
    return tiers
