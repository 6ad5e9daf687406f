"""What is heard in one recording: its frames, syllables, vowels and pauses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._utils.notices import collecting, notify, tell
from .._utils.types import Floats
from ..corpus.speaker_channels import in_own_channel
from ..corpus.units.hierarchy import Hierarchy
from ..corpus.units.segmentation import Segment, Segmentation
from ..corpus.units.tier_names import find_tiers
from ..dsp.grid import TIME_TOLERANCE, check_inside, frame_times, runs_of
from ..dsp.measures import intensity_analysis
from ..dsp.nuclei import band_level_analysis, detect_syllables
from ..dsp.pitch.settings import DEFAULT_FMAX
from ..dsp.pitch.tracker import track_sound
from ..dsp.summaries import places_within
from ..dsp.track import PitchTrack, nearest_values
from ..dsp.voice import SUMMARY_HOP, Frames, keeping, measure_voice
from ..segments.recording import Recording

HOP = 0.01
VOICE_FRAMES = slice(None, None, round(SUMMARY_HOP / HOP))
# With no phones, a vowel is the voiced part of a syllable that is within this many dB of its peak.
VOWEL_DEPTH = 6.0
# If this share of the voice lies above the default range, pitch is sought up to so many Hz.
SCREAM_SHARE, SCREAM_FMAX = 0.03, 1200


class Units(NamedTuple):
    """Starts and ends in seconds, each of shape (n, 2), in order of time."""

    syllables: Floats
    vowels: Floats
    stretches: Floats  # of speech, with a pause between each two


@dataclass(frozen=True)
class Speech:
    duration: float
    frames: Frames  # HOP apart
    voice: Frames  # voice quality and the spectrum, at the VOICE_FRAMES of those
    units: dict[str | None, Units]  # of each speaker whom the annotation names, and of everyone
    detected: Floats | None  # the syllables that every other call would detect, if any were sought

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

    options: Segmentation
    voice: tuple[str, ...]

    def __call__(self, recording: Recording, must_detect: bool = False) -> Speech:
        sound, marked = recording.sound, self._read_annotation(recording)
        detects, is_ours = must_detect or not marked.syllables, recording.track is None
        analyses = [band_level_analysis()] * detects + (keeping(sound) if self.voice else [])
        with collecting() as notices:
            track, (intensity, *results) = recording.listen(
                intensity_analysis(sound, HOP), *analyses
            )
        levels = results.pop(0) if detects else None
        found = detected = (
            None if levels is None else detect_syllables(levels, track, sound.duration)
        )
        if is_ours and _is_scream(track):
            fmax = min(SCREAM_FMAX, sound.sample_rate / 4)
            track = track_sound(sound, replace(recording.settings, fmax=fmax))[0]
            found = None if levels is None else detect_syllables(levels, track, sound.duration)
        else:
            tell(notices)
        times = frame_times(sound.duration, HOP)
        f0, creak = nearest_values(track, times, track.f0, track.creak)
        frames, voice = {"f0": f0, "creak": creak, "intensity": intensity}, {}
        if self.voice:
            voice = measure_voice(sound, times[VOICE_FRAMES], f0[VOICE_FRAMES], self.voice, results)
        speakers = {segment.speaker for segment in marked.stretches}
        units = {
            speaker: self._units(
                marked, speaker, None if marked.syllables else found, times, frames
            )
            for speaker in ({None} | speakers if len(speakers) > 1 else [None])
        }
        return Speech(sound.duration, frames, voice, units, detected)

    def _read_annotation(self, recording: Recording) -> _Marked:
        if not (recording.companions or recording.shared_tiers):
            return _Marked()
        sound = recording.sound
        try:
            tiers = recording.tiers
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
            cause = "is measured from the sound alone, as its annotation could not be used"
            notify(f"{recording.name} {cause}: {error}", recording.name, kind=cause)
            return _Marked()
        own = {segment.speaker for segment in in_own_channel(stretches, hierarchy, sound) or ()}
        return _Marked(*([s for s in kind if s.speaker in own] for kind in marked))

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


def _is_scream(track: PitchTrack) -> bool:
    """Frightened speech can lie above the default range, and would then have no pitch at all."""
    voiced = track.hop * np.count_nonzero(track.f0 > 0)
    is_default = track.settings is not None and track.settings.fmax == DEFAULT_FMAX
    return is_default and bool(0 < track.above_range >= SCREAM_SHARE * voiced)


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
