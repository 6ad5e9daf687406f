"""Reading one recording: its segments, and its pitch where that is wanted or already there."""

import math
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._utils.types import Floats
from ..dsp.grid import END_TOLERANCE, check_inside
from ..dsp.measures import MEASURES
from ..dsp.nuclei import band_level_analysis, detect_syllables
from ..dsp.pitch.settings import PitchSettings
from ..dsp.pitch.tracker import track_sound
from ..dsp.sound import Sound
from ..dsp.track import PitchTrack
from ..io.annotations.pitch_files import PITCH_SUFFIXES, load_pitch
from ..io.annotations.reading import ANNOTATION_SUFFIXES, load_tiers
from ..io.annotations.tiers import NotAnAnnotationError, Tier
from ..io.audio.opening import audio_name, audio_stamp, is_path, open_audio
from ..io.text import NotTextError, noting_doubts
from .paths import channel_in_name
from .speaker_channels import in_own_channel
from .tier_columns import column_from_tier, tier_of
from .units.hierarchy import PLACE_COLUMNS, Hierarchy
from .units.segmentation import Segment, Segmentation

SEGMENT_COLUMNS = ("start", "end", "origin", "label", "word", "nucleus", "stress", "speaker")
# Transcripts and notes beside a recording have these suffixes too.
_MAY_BE_OTHER = (".txt", ".lab", ".mlf", ".json", ".words", ".phones", ".tones")


class Recording(NamedTuple):
    audio: Any
    companions: list[str]  # annotations and pitch files
    times: tuple[Floats, Floats] | None  # those of the user's table
    channel: int | None = None  # that of the table's rows
    shared_tiers: Sequence[Tier] = ()  # its part of a file that annotates many recordings
    is_split: bool = False  # whether another channel of its file is read too

    def files(self, suffixes: tuple[str, ...]) -> list[str]:
        """The companions with these suffixes, in the suffixes' order."""
        return [
            path for suffix in suffixes for path in self.companions if path.lower().endswith(suffix)
        ]

    def tiers(self, sample_rate: float, duration: float = math.nan) -> list[Tier]:
        """Of two files' tiers with one name, the preferred format's is kept."""
        tiers: list[Tier] = []
        audio = os.fspath(self.audio) if is_path(self.audio) else None
        for path in self.files(ANNOTATION_SUFFIXES):
            taken = {tier.name for tier in tiers}
            may_be_other = path.lower().endswith(_MAY_BE_OTHER)
            with suppress(*(NotAnAnnotationError, NotTextError) if may_be_other else ()):
                own = load_tiers(path, sample_rate, audio)
                if offset := _offset(_span(own), duration):
                    own = [tier.earlier_by(offset) for tier in own]
                tiers += [tier for tier in own if tier.name not in taken]
        taken = {tier.name for tier in tiers}
        return tiers + [tier for tier in self.shared_tiers if tier.name not in taken]


def _span(tiers: Sequence[Tier]) -> tuple[float, float]:
    starts, ends = zip(*[tier.span for tier in tiers if tier.span] or [(0.0, 0.0)], strict=True)
    return min(starts), max(ends)


def _offset(span: tuple[float, float], duration: float) -> float:
    """Praat keeps the times of a part cut from a longer sound, but a sound file starts at 0."""
    start, end = span
    misfit = abs(end - start - duration)
    return start if misfit <= END_TOLERANCE and misfit < abs(end - duration) else 0.0


@dataclass(frozen=True)
class RecordingContents:
    """``columns`` has a value for each segment, and only the columns in which some are known."""

    n_segments: int
    columns: dict[str, list[Any]]
    n_words: int = 0
    n_phrases: int = 0
    track: PitchTrack | None = None
    duration: float = math.nan
    unused_tiers: Sequence[str] = ()  # those of a recording whose syllables were detected
    tiers: Sequence[Tier] = ()
    encoding_doubts: Sequence[str] = ()


@dataclass(frozen=True)
class RecordingReader:
    """The job of a worker. It decodes a recording at most once, for all that is wanted of it."""

    options: Segmentation
    settings: PitchSettings
    sample_rate: float | None = None
    measures: tuple[str, ...] = tuple(MEASURES)
    must_track: bool = False
    keep_tiers: bool = False
    # Where the user has a column of this name, only syllables built from phones take its place.
    name_words: bool = True
    encoding: str | None = None

    def __call__(self, recording: Recording) -> RecordingContents:
        reader = self
        if recording.channel is not None:
            reader = replace(self, settings=replace(self.settings, channel=recording.channel))
        with noting_doubts(self.encoding) as doubts:
            return replace(reader._read(recording), encoding_doubts=doubts)

    def _read(self, recording: Recording) -> RecordingContents:
        options = self.options
        sound = open_audio(recording.audio, self.sample_rate, self.settings.channel)
        tiers = self._tiers(recording, sound)
        with _naming_the_annotation(recording):
            segments = self._given_segments(recording, tiers, sound)
        hierarchy = Hierarchy(() if options.unit == "file" else tiers, options)
        if segments is None and options.unit == "phrase" and hierarchy.talks:
            segments = _in_order(hierarchy.phrase_segments("pauses"))
        if segments:
            _check_times(segments, recording, sound, tiers)
        n_marked, segments = len(segments or ()), in_own_channel(segments, hierarchy, sound)
        is_split = recording.is_split or len(segments or ()) < n_marked
        track: Any = _given_track(recording, sound, is_split)
        if self.must_track or segments is None:
            track, levels = track_and_levels(
                recording.audio, sound, track, self.settings, self.measures, segments is None
            )
        unused = []
        if segments is None:
            segments = detected_segments(levels, track, sound.duration)
            if any(hierarchy.talks):  # the tiers name speakers
                who = (hierarchy.speaker_at(each.nucleus, options.min_pause) for each in segments)
                named = [s._replace(speaker=name) for s, name in zip(segments, who, strict=True)]
                segments = in_own_channel(named, hierarchy, sound) or []
            hierarchy = Hierarchy(tiers, options, segments)
            segments = (
                hierarchy.phrase_segments("detected") if options.unit == "phrase" else segments
            )
            unused = [tier.name for tier in tiers if tier.labelled()]
            unused = [name for name in unused if name not in map(tier_of, options.columns_from)]
        with _naming_the_annotation(recording):
            columns = self._columns(segments, hierarchy, tiers, recording.times is not None)
        return RecordingContents(
            len(segments),
            columns,
            hierarchy.n_words,
            hierarchy.n_phrases,
            track,
            sound.duration,
            unused,
            tiers if self.keep_tiers else (),
        )

    def _tiers(self, recording: Recording, sound: Sound) -> list[Tier]:
        gives_segments = recording.times is None and self.options.unit != "file"
        if gives_segments or self.options.columns_from:
            tiers = recording.tiers(sound.sample_rate, sound.duration)
            if not tiers and (self.options.columns_from or self.options.needs_annotation):
                raise FileNotFoundError(
                    f"{sound.name} has no annotation, which this unit, tier or columns_from needs. "
                    "Put a TextGrid of the same name beside it, give the annotations' folder, or "
                    "give as the source a CSV with the segments' audio, start and end."
                )
            return tiers
        if self.keep_tiers or recording.times is not None:
            with suppress(ValueError):  # these segments do not need it, so it may be broken
                return recording.tiers(sound.sample_rate, sound.duration)
        return []

    def _given_segments(
        self, recording: Recording, tiers: list[Tier], sound: Sound
    ) -> list[Segment] | None:
        if recording.times is not None:
            times = np.column_stack(recording.times).tolist()
            return [Segment(start, end, "table") for start, end in times]
        if self.options.unit == "file":
            return [Segment(0.0, sound.duration, "file")]
        segments = self.options.from_tiers(tiers)
        return segments and _in_order(segments)

    def _columns(
        self, segments: list[Segment], hierarchy: Hierarchy, tiers: list[Tier], has_own_times: bool
    ) -> dict[str, list[Any]]:
        columns = hierarchy.place(segments) if hierarchy.talks else {}
        words = columns.pop("word", None)
        if not has_own_times:
            columns |= segment_columns(segments)
        is_built = any(segment.syllable is not None for segment in segments)
        if self.options.unit == "phrase":
            columns.pop("word_id", None)
        elif words and self.name_words and not is_built:
            columns["word"] = words
        if self.options.unit == "word" and not has_own_times and segments:
            # Of two words that overlap, each is its own.
            columns["word_id"] = hierarchy.word_numbers(segments)
            columns |= {"word": columns["label"]} if self.name_words else {}
        # A value that equals itself is not NaN.
        known = {n: c for n, c in columns.items() if any(v is not None and v == v for v in c)}
        if "phrase_final" in known:
            known |= {name: columns[name] for name in ("phrase_id", "pause_before", "pause_after")}
        for name in self.options.columns_from:
            known[tier_column(name)] = column_from_tier(tiers, name, segments)
        return known


def segment_columns(segments: Sequence[Segment]) -> dict[str, list[Any]]:
    return dict(zip(SEGMENT_COLUMNS, map(list, zip(*segments, strict=True)), strict=False))


def tier_column(name: str) -> str:
    """A tier's column has its name, unless the library uses that."""
    taken = ("", "audio", "pitch", "recording", *SEGMENT_COLUMNS, *PLACE_COLUMNS)
    return f"{name}_tier" if name in taken else name


def detected_segments(band_levels: Floats, track: PitchTrack, duration: float) -> list[Segment]:
    times = detect_syllables(band_levels, track, duration).tolist()
    return [Segment(start, end, "detected", nucleus=at) for start, end, at in times]


def track_and_levels(
    audio: Any,
    sound: Sound,
    track: PitchTrack | None,
    settings: PitchSettings,
    measures: Collection[str],
    with_levels: bool = True,
) -> tuple[PitchTrack, Any]:
    """In one pass, the pitch if ``track`` is None, and the levels that show the syllables."""
    others = [band_level_analysis()] if with_levels else []
    if track is None:
        track, levels = track_sound(sound, settings, measures, others, audio_stamp(audio))
    else:
        levels = sound.analyse(*others) if others else []
    return track, next(iter(levels), None)


def _check_times(
    segments: list[Segment], recording: Recording, sound: Sound, tiers: Sequence[Tier]
) -> None:
    files = " and ".join(recording.files(ANNOTATION_SUFFIXES)) if recording.times is None else ""
    if files and abs(start := _span(tiers)[0]) > END_TOLERANCE:
        files += f", whose times begin at {start:g} s; if the sound does, shift them to 0 in Praat"
    starts, ends = np.array([segment[:2] for segment in segments]).T
    name = f"{sound.name} (annotated in {files})" if files else sound.name
    check_inside(starts, ends, sound.duration, name)


def _in_order(segments: list[Segment]) -> list[Segment]:
    """By their starts. One with no times stays behind the one that it followed."""
    starts: list[float] = []
    for segment in segments:
        starts.append(segment.start if segment.has_times else starts[-1] if starts else -math.inf)
    return [segments[i] for i in sorted(range(len(segments)), key=starts.__getitem__)]


@contextmanager
def _naming_the_annotation(recording: Recording) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        files = " and ".join(recording.files(ANNOTATION_SUFFIXES))
        place = files or f"the annotation of {audio_name(recording.audio, 'a recording')}"
        raise ValueError(f"In {place}, {error}") from None


def _given_track(recording: Recording, sound: Sound, is_split: bool) -> PitchTrack | None:
    """Where each channel is a voice, a pitch file must say which one it is of."""
    channels = {path: channel_in_name(path) for path in recording.files(PITCH_SUFFIXES)}
    own = [path for path, channel in channels.items() if channel == sound.channel]
    plain = [path for path, channel in channels.items() if channel is None]
    if not own and channels and sound.channel is None:
        raise ValueError(
            f"{min(channels)} is the pitch of one channel. Choose it, with --channel or a "
            "'channel' column."
        )
    if not own and plain and is_split:
        raise ValueError(
            f"The channels of {sound.name} are different voices, and {plain[0]} does not say which "
            "it is of. Put that in its name, as in 'a.channel0.PitchTier', or remove it."
        )
    for path in own or plain:
        track, span = load_pitch(path)
        if offset := _offset(span, sound.duration):
            track = PitchTrack(track.times - offset, track.f0)
        check_inside(
            track.times[:1], track.times[-1:], sound.duration, f"{sound.name} (pitch in {path})"
        )
        return track
    return None
