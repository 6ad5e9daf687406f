"""What is heard in one recording: its frames, syllables, vowels and pauses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._utils.parallel import remark, withdraw_remarks
from .._utils.types import Floats
from ..corpus.recording_reader import Recording
from ..corpus.speaker_channels import in_own_channel
from ..corpus.units.hierarchy import Hierarchy
from ..corpus.units.segmentation import Segment, Segmentation
from ..corpus.units.tier_names import find_tiers
from ..dsp.grid import TIME_TOLERANCE, check_inside, frame_times, runs_of
from ..dsp.measures import intensity_analysis
from ..dsp.nuclei import band_level_analysis, detect_syllables
from ..dsp.pitch.settings import DEFAULT_FMAX, PitchSettings
from ..dsp.pitch.tracker import MIN_SECONDS_ABOVE_RANGE, track_sound
from ..dsp.sound import Sound
from ..dsp.summaries import places_within
from ..dsp.track import PitchTrack, nearest_values
from ..dsp.voice import SUMMARY_HOP, Frames, keeping, measure_voice
from ..io.audio.opening import open_audio
from ..io.text import noting_doubts
from .stages import Stages, in_step

HOP = 0.01
VOICE_FRAMES = slice(None, None, round(SUMMARY_HOP / HOP))
# With no phones, a vowel is the voiced part of a syllable that is within this many dB of its peak.
VOWEL_DEPTH = 6.0
# If this share of the voice lies above the default range, pitch is sought up to so many Hz.
SCREAM_SHARE, SCREAM_FMAX = 0.03, 1200
# Seconds. A longer recording is finished at once, so that only one of them is in memory.
MAX_WAITING = 30


class Units(NamedTuple):
    """Starts and ends in seconds, each of shape (n, 2), in order of time."""

    syllables: Floats
    vowels: Floats
    stretches: Floats  # of speech, with a pause between each two


@dataclass(frozen=True)
class Speech:
    name: str
    duration: float
    frames: Frames  # HOP apart
    voice: Frames  # voice quality and the spectrum, at the VOICE_FRAMES of those
    units: dict[str | None, Units]  # of each speaker whom the annotation names, and of everyone
    trouble: str | None  # why the annotation could not be used

    def whose(self, speaker: str | None) -> str | None:
        """The key of their units. A table may put another name first, as in "day1/Ann"."""
        names = (n for n in self.units if n and speaker and f"/{speaker}".endswith(f"/{n}"))
        return next(names, None)


class _Marked(NamedTuple):
    """What an annotation gives, by speaker."""

    syllables: Sequence[Segment] = ()
    vowels: Sequence[Segment] = ()
    stretches: Sequence[Segment] = ()


@dataclass(frozen=True)
class Listener:
    """The job of a worker. ``voice`` names the measures of ``dsp/voice.py`` that are wanted."""

    settings: PitchSettings
    options: Segmentation
    voice: tuple[str, ...]
    sample_rate: float | None = None
    encoding: str | None = None

    def __call__(self, recording: Recording, track: PitchTrack | None) -> Speech:
        return in_step([self.stages(recording, track)])[0]

    def stages(self, recording: Recording, track: PitchTrack | None) -> Stages[Speech]:
        settings = self.settings
        if recording.channel is not None:
            settings = replace(settings, channel=recording.channel)
        sound = open_audio(recording.audio, self.sample_rate, settings.channel)
        sound.read()  # a short file is decoded now and kept, which is faster than amid the pitch
        marked, trouble = self._read_annotation(recording, sound)
        wait = [None] * (sound.duration <= MAX_WAITING)
        yield from wait
        analyses = [intensity_analysis(sound, HOP)]
        analyses += [] if marked.syllables else [band_level_analysis()]
        analyses += keeping(sound) if self.voice else []
        if track is None:
            track, results = track_sound(sound, settings, (), analyses)
        else:
            results = sound.analyse(*analyses)
        track = _with_screams(track, sound)
        yield from wait
        times = frame_times(sound.duration, HOP)
        f0, creak = nearest_values(track, times, track.f0, track.creak)
        frames = {"f0": f0, "creak": creak, "intensity": results.pop(0)}
        found = (
            None if marked.syllables else detect_syllables(results.pop(0), track, sound.duration)
        )
        yield from wait
        voice = {}
        if self.voice:
            voice = measure_voice(sound, times[VOICE_FRAMES], f0[VOICE_FRAMES], self.voice, results)
        yield from wait
        speakers = {segment.speaker for segment in marked.stretches}
        units = {
            speaker: self._units(marked, speaker, found, times, frames)
            for speaker in ({None} | speakers if len(speakers) > 1 else [None])
        }
        yield from wait
        return Speech(sound.name, sound.duration, frames, voice, units, trouble)

    def _read_annotation(self, recording: Recording, sound: Sound) -> tuple[_Marked, str | None]:
        if not (recording.companions or recording.shared_tiers):
            return _Marked(), None
        try:
            with noting_doubts(self.encoding):  # no label is shown, so none can be garbled
                tiers = recording.tiers(sound.sample_rate, sound.duration)
            hierarchy = Hierarchy(tiers, self.options)
            stretches = [
                Segment(start, end, "tier", speaker=speaker)
                for speaker, talk in hierarchy.talks.items()
                for start, end, *_ in talk.stretches
            ]
            starts, ends = _spans(stretches, None).T
            check_inside(starts, ends, sound.duration, sound.name)
            options = self.options
            has_phones = find_tiers(options.interval_tiers(tiers), options.phone_tiers)
            vowels = replace(options, unit="vowel").from_tiers(tiers) if has_phones else None
            marked = _Marked(options.from_tiers(tiers) or (), vowels or (), stretches)
        except ValueError as error:
            return _Marked(), f"{sound.name}: {error}"
        own = {segment.speaker for segment in in_own_channel(stretches, hierarchy, sound) or ()}
        return _Marked(*([s for s in kind if s.speaker in own] for kind in marked)), None

    def _units(
        self,
        marked: _Marked,
        speaker: str | None,
        found: Floats | None,
        times: Floats,
        frames: Frames,
    ) -> Units:
        syllables = _spans(marked.syllables, speaker) if found is None else found[:, :2]
        if marked.stretches:
            stretches = _spans(marked.stretches, speaker)
        else:
            stretches = np.concatenate([syllables, _voice_runs(frames) * HOP])
        stretches = _joined(stretches, self.options.min_pause)
        if found is not None and marked.stretches:
            syllables = syllables[stretches.ravel().searchsorted(found[:, 2]) % 2 == 1]
        if marked.vowels:
            return Units(syllables, _spans(marked.vowels, speaker), stretches)
        return Units(syllables, _loud_cores(syllables, times, frames), stretches)


def _with_screams(track: PitchTrack, sound: Sound) -> PitchTrack:
    """Frightened speech can lie above the default range, and would then have no pitch at all."""
    settings = track.settings
    if not track.above_range or settings is None or settings.fmax != DEFAULT_FMAX:
        return track
    if track.above_range < SCREAM_SHARE * track.hop * np.count_nonzero(track.f0 > 0):
        return track
    fmax = min(SCREAM_FMAX, sound.sample_rate / 4)
    track = track_sound(sound, replace(settings, fmax=fmax))[0]
    withdraw_remarks(sound.name)
    if track.above_range >= MIN_SECONDS_ABOVE_RANGE:
        remark(
            sound.name,
            f"the pitch rises above {fmax:g} Hz, and is left unvoiced there. To measure it, put "
            "SwipePitch with a higher fmax before ProsodyFeatures, or give the command --fmax.",
        )
    return track


def _voice_runs(frames: Frames) -> np.ndarray:
    """The runs of voiced frames, with any creak that they begin with or end in."""
    is_voiced = frames["f0"] > 0
    runs = runs_of(is_voiced | (frames["creak"] > 0.5))
    before, through = is_voiced.nonzero()[0].searchsorted(runs).T
    return runs[through > before]


def _spans(segments: Sequence[Segment], speaker: str | None) -> Floats:
    own = sorted(s[:2] for s in segments if s.has_times and speaker in (None, s.speaker))
    return np.array(own, float).reshape(-1, 2)


def _joined(spans: Floats, min_gap: float) -> Floats:
    """Join the spans that overlap, or lie less than ``min_gap`` apart."""
    starts, ends = np.sort(spans, axis=0).T
    is_gap = np.ones(len(spans) + 1, bool)
    is_gap[1:-1] = starts[1:] - ends[:-1] >= min_gap - TIME_TOLERANCE
    return np.array([starts[is_gap[:-1]], ends[is_gap[1:]]]).T


def _loud_cores(syllables: Floats, times: Floats, frames: Frames) -> Floats:
    """What stands in for each syllable's vowel."""
    if not len(syllables):
        return syllables
    places = places_within(times, syllables)
    level = np.concatenate([np.where(frames["f0"] > 0, frames["intensity"], np.nan), [np.nan]])
    peaks = np.fmax.reduceat(level, places.ravel())[::2]
    owners = places[:, 0].searchsorted(np.arange(len(times)), "right") - 1
    is_core = (level[:-1] > peaks[owners] - VOWEL_DEPTH) & (owners >= 0)
    core = np.flatnonzero(is_core & (np.arange(len(times)) < places[owners, 1]))
    counts, sums = np.bincount(owners[core]), np.bincount(owners[core], times[core])
    counts, sums = counts[counts > 0], sums[counts > 0]
    return (sums / counts)[:, None] + counts[:, None] * [-HOP / 2, HOP / 2]
