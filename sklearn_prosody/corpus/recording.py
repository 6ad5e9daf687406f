"""Reading one recording: its segments, and its pitch where that is wanted or already there."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from .._utils.types import Floats
from ..dsp.grid import check_inside
from ..dsp.nuclei import detect_syllables
from ..dsp.pitch.settings import PitchSettings
from ..dsp.pitch.tracker import track_sound
from ..dsp.sound import Sound
from ..dsp.track import PitchTrack
from ..io.annotations import ANNOTATION_SUFFIXES, load_tiers
from ..io.audio import open_audio
from ..io.line_formats import NotAnAnnotationError
from ..io.pitch_files import PITCH_SUFFIXES, read_pitch
from ..io.text import NotTextError
from ..io.tiers import Tier
from .segmentation import Segment, Segmentation


class Recording(NamedTuple):
    audio: str
    companions: list[str]  # annotations and pitch files
    times: tuple[Floats, Floats] | None  # those of the user's table

    def files(self, suffixes: tuple[str, ...]) -> list[str]:
        """The companions with these suffixes, in the suffixes' order."""
        return [
            path for suffix in suffixes for path in self.companions if path.lower().endswith(suffix)
        ]

    def gave_nothing(self, found: "RecordingContents") -> bool:
        return self.times is None and not found.segments

    def tiers(self, sample_rate: float) -> list[Tier]:
        """Of two files' tiers with one name, the preferred format's is kept."""
        tiers: list[Tier] = []
        for path in self.files(ANNOTATION_SUFFIXES):
            taken = {tier.name for tier in tiers}
            may_be_transcript = path.lower().endswith((".txt", ".lab"))
            with suppress(*(NotAnAnnotationError, NotTextError) if may_be_transcript else ()):
                tiers += [tier for tier in load_tiers(path, sample_rate) if tier.name not in taken]
        return tiers


class RecordingContents(NamedTuple):
    segments: list[Segment]
    track: PitchTrack | None = None
    error: Exception | None = None
    unused_tiers: tuple[str, ...] = ()  # those of a recording whose syllables were detected
    tiers: Sequence[Tier] = ()
    duration: float = math.nan


def read_recording(
    options: Segmentation,
    settings: PitchSettings,
    must_track: bool,
    keep_tiers: bool,
    recording: Recording,
) -> RecordingContents:
    """A bad file is returned as an error, so that the caller may go on without it."""
    try:
        sound = open_audio(recording.audio, channel=settings.channel)
        tiers: list[Tier] | None = None
        segments: list[Segment] | None = []
        if recording.times is not None:
            check_inside(*recording.times, sound.duration, recording.audio)
        elif options.unit == "file":
            segments = [Segment(0.0, sound.duration, "file")]
        else:
            tiers = recording.tiers(sound.sample_rate)
            segments = _annotated_segments(options, tiers, recording, sound)
        track, unused = _given_track(recording, sound), []
        if track is None and (must_track or segments is None):
            track = track_sound(sound, settings)
        if track is not None and segments is None:
            times = detect_syllables(sound, track).tolist()
            segments = [Segment(start, end, "detected", nucleus=at) for start, end, at in times]
            unused = [tier.name for tier in tiers or () if tier.labelled()]
        if keep_tiers and tiers is None:
            # These segments never needed the annotation, so it may be broken.
            with suppress(ValueError):
                tiers = recording.tiers(sound.sample_rate)
        kept = tiers if keep_tiers and tiers else ()
        return RecordingContents(segments or [], track, None, tuple(unused), kept, sound.duration)
    except (ValueError, OSError) as error:
        return RecordingContents([], error=error)


def _given_track(recording: Recording, sound: Sound) -> PitchTrack | None:
    for path in recording.files(PITCH_SUFFIXES):
        track = read_pitch(path)
        check_inside(
            track.times[:1], track.times[-1:], sound.duration, f"{sound.name} (pitch in {path})"
        )
        return track
    return None


def _annotated_segments(
    options: Segmentation, tiers: list[Tier], recording: Recording, sound: Sound
) -> list[Segment] | None:
    if not tiers and options.needs_annotation:
        raise FileNotFoundError(
            f"{recording.audio} has no annotation, which this unit or tier needs. Put a TextGrid "
            "of the same name beside it, give the annotations' folder, or give as the source a CSV "
            "with the segments' audio, start and end."
        )
    name = " and ".join(recording.files(ANNOTATION_SUFFIXES))
    try:
        segments = options.from_tiers(tiers)
    except ValueError as error:
        raise ValueError(f"In {name}, {error}") from None
    if segments:
        segments.sort(key=lambda segment: segment.start)
        starts, ends = np.array([segment[:2] for segment in segments]).T
        check_inside(starts, ends, sound.duration, f"{recording.audio} (annotated in {name})")
    return segments
