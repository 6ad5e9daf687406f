"""One synthetic recording, with all that is true of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import soxr
from scipy.ndimage import gaussian_filter1d
from sklearn.utils import check_random_state

from .._utils.checks import check_integer, check_number, check_option
from .._utils.types import Floats, Seed
from ..dsp.grid import frame_times, nearest_samples
from ..dsp.pitch.settings import DEFAULT_HOP
from ..dsp.sound import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from ..dsp.track import PitchTrack
from ..io.tiers import Interval, Tier
from .language import PHONES, SILENCE, TEMPLATES, VOWELS, Gesture, draw_word
from .source_filter import (
    CONTROL_RATE,
    SAMPLE_RATE,
    SOURCE_SMOOTHING,
    VOICED_ABOVE,
    control_track,
    pink_noise,
    render,
)
from .voices import Voice

DECLINATION = 2.0  # semitones over an utterance
PITCH_SMOOTHING = 8  # milliseconds
PAUSE_CHANCE = 0.15
# A planted boundary: how much longer the rhyme before it is, and the semitones that pitch regains.
FINAL_LENGTHENING, RESET = 1.4, 2.0


@dataclass(frozen=True, eq=False)
class Utterance:
    """A synthetic recording.

    Attributes
    ----------
    samples : ndarray of float32
    sample_rate : int
    pitch : PitchTrack
        The true pitch, without its jitter, every 5 ms.
    tiers : dict of str to Tier
        ``words``, ``syllables``, ``phones``, and ``planted``: each syllable's template. With
        planted boundaries, also ``phrases``.
    """

    samples: Floats
    sample_rate: int
    pitch: PitchTrack
    tiers: dict[str, Tier]


def make_utterance(
    voice: Voice | None = None,
    n_syllables: int = 10,
    *,
    templates: Sequence[str] = tuple(TEMPLATES),
    excursion: float = 5.0,
    tempo: float = 1.0,
    boundaries: float = 0.0,
    snr: float | None = 35.0,
    sample_rate: int = SAMPLE_RATE,
    random_state: Seed = None,
) -> Utterance:
    """Synthesise a phrase of made-up words, with a pitch template planted on each syllable.

    Parameters
    ----------
    voice : Voice, optional
        A man's modal voice if None.
    n_syllables : int, default=10
    templates : sequence of str, default=("rise", "fall", "peak", "dip")
        The shapes to draw from.
    excursion : float, default=5
        Their typical span in semitones. They ride on a fall of 2 semitones over the phrase.
    tempo : float, default=1
        About 3.5 syllables a second at 1.
    boundaries : float, default=0
        The chance that a word ends a phrase. Its last rhyme is then 40% longer, and the next
        phrase starts 2 semitones higher. Above 0, there are no pauses between words.
    snr : float or None, default=35
        Level of the whole recording over that of added pink noise, in dB.
    sample_rate : int, default=16000
    random_state : int, RandomState or None, default=None

    Examples
    --------
    >>> len(make_utterance(n_syllables=4, random_state=0).tiers["syllables"].intervals)
    4
    """
    check_integer("n_syllables", n_syllables, 1, 100_000)
    check_number("tempo", tempo, 0.1, 4)
    check_number("boundaries", boundaries, 0, 1)
    for name in templates:
        check_option("Each of templates", name, TEMPLATES)
    voice, random = voice or Voice(), check_random_state(random_state)
    gestures, tiers = _draw_script(n_syllables, tempo, boundaries, random)
    voicing = control_track(gestures, "voicing", SOURCE_SMOOTHING)
    planted = [
        s._replace(label=str(random.choice(templates))) for s in tiers["syllables"].intervals
    ]
    tiers["planted"] = Tier("planted", planted)
    melody = _melody(planted, voicing, excursion, random)
    if boundaries:
        melody += _resets(tiers["phrases"].intervals, len(melody))
    f0 = voice.f0 * 2 ** (melody / 12)
    return _record(gestures, voicing, f0, tiers, voice, snr, sample_rate, random)


def make_vowel(
    f0: Any = 150.0,
    duration: float = 1.0,
    vowel: str = "AA",
    voice: Voice | None = None,
    *,
    snr: float | None = 35.0,
    sample_rate: int = SAMPLE_RATE,
    random_state: Seed = None,
) -> Utterance:
    """Synthesise one vowel that fills the recording.

    ``f0`` is one pitch in Hz, or several, spread evenly from start to end and joined by straight
    lines in semitones. The other parameters are those of :func:`make_utterance`.
    """
    check_option("vowel", vowel, VOWELS)
    check_number("duration", duration, 0.01, unit="seconds")
    gestures = [VOWELS[vowel][0]._replace(seconds=duration)]
    voicing = control_track(gestures, "voicing", SOURCE_SMOOTHING)
    knots = np.log(np.atleast_1d(f0))
    curve = np.exp(
        np.interp(np.linspace(0, len(knots) - 1, len(voicing)), range(len(knots)), knots)
    )
    tiers = {"phones": Tier("phones", [Interval(0.0, duration, vowel)])}
    random = check_random_state(random_state)
    return _record(gestures, voicing, curve, tiers, voice or Voice(), snr, sample_rate, random)


def _draw_script(
    n_syllables: int, tempo: float, boundaries: float, random: np.random.RandomState
) -> tuple[list[Gesture], dict[str, Tier]]:
    gestures: list[Gesture] = []
    tiers = {name: Tier(name, []) for name in ("words", "syllables", "phones")}
    if boundaries:
        tiers["phrases"] = Tier("phrases", [])
    now = 0.0

    def say(parts: list[Gesture], loudness: float = 1.0, lengthening: float = 1.0) -> None:
        nonlocal now
        stretch = lengthening * random.uniform(0.75, 1.3) / tempo
        for part in parts:
            seconds = max(round(part.seconds * stretch, 3), 0.004)
            formants = tuple(part.formants * random.normal(1, 0.03, 3))
            voicing = part.voicing * loudness
            gestures.append(part._replace(seconds=seconds, formants=formants, voicing=voicing))
            now = round(now + seconds, 3)

    def mark(tier: str, start: float, label: str) -> None:
        tiers[tier].intervals.append(Interval(start, now, label))

    say([SILENCE])
    phrase_start = now
    while n_syllables:
        word, word_start = draw_word(min(n_syllables, random.randint(1, 4)), random), now
        n_syllables -= len(word)
        ends_phrase = boundaries > 0 and (not n_syllables or random.rand() < boundaries)
        for syllable in word:
            syllable_start, loudness, lengthening = now, random.uniform(0.65, 1.0), 1.0
            for phone in syllable:
                if ends_phrase and syllable is word[-1] and phone in VOWELS:
                    lengthening = FINAL_LENGTHENING
                phone_start = now
                say(PHONES[phone], loudness, lengthening)
                mark("phones", phone_start, phone)
            mark("syllables", syllable_start, " ".join(syllable))
        mark("words", word_start, "".join(p for syllable in word for p in syllable).lower())
        if ends_phrase:
            mark("phrases", phrase_start, "phrase")
            phrase_start = now
        if not n_syllables or (not boundaries and random.rand() < PAUSE_CHANCE):
            say([SILENCE])
    return gestures, tiers


def _melody(
    planted: list[Interval], voicing: Floats, excursion: float, random: np.random.RandomState
) -> Floats:
    """Semitones for each millisecond: a template over the voiced part of each syllable."""
    times, heights = [], []
    for start, end, name in planted:
        first = round(start * CONTROL_RATE)
        voiced = first + np.flatnonzero(voicing[first : round(end * CONTROL_RATE)] > 0.25)
        voiced = max(np.split(voiced, np.flatnonzero(np.diff(voiced) > 1) + 1), key=len)
        shape = TEMPLATES[name](np.linspace(0, 1, len(voiced)))
        times.append(voiced)
        heights.append(excursion * (random.uniform(0.8, 1.2) * shape + random.normal(0, 0.06)))
    melody = np.interp(np.arange(len(voicing)), np.concatenate(times), np.concatenate(heights))
    wobble = gaussian_filter1d(random.standard_normal(len(melody)), 15)
    declination = np.linspace(DECLINATION / 2, -DECLINATION / 2, len(melody))
    return gaussian_filter1d(melody, PITCH_SMOOTHING) + 0.5 * wobble + declination


def _resets(phrases: list[Interval], length: int) -> Floats:
    """Semitones for each millisecond: each phrase falls by as much as the next one regains."""
    edges = np.array([phrase[:2] for phrase in phrases]) * CONTROL_RATE - [0, 1]
    falls = np.interp(np.arange(length), edges.ravel(), [RESET / 2, -RESET / 2] * len(phrases))
    return gaussian_filter1d(falls, PITCH_SMOOTHING)


def _record(
    gestures: list[Gesture],
    voicing: Floats,
    f0: Floats,
    tiers: dict[str, Tier],
    voice: Voice,
    snr: float | None,
    sample_rate: int,
    random: np.random.RandomState,
) -> Utterance:
    check_integer("sample_rate", sample_rate, MIN_SAMPLE_RATE, MAX_SAMPLE_RATE)
    samples = soxr.resample(render(gestures, voicing, f0, voice, random), SAMPLE_RATE, sample_rate)
    if snr is not None:
        samples += samples.std() * 10 ** (-snr / 20) * pink_noise(len(samples), sample_rate, random)
    samples *= 0.5 / np.abs(samples).max()
    times = frame_times(len(samples) / sample_rate, DEFAULT_HOP)
    at = nearest_samples(times, CONTROL_RATE).clip(max=len(f0) - 1)
    truth = PitchTrack(times, np.where(voicing[at] > VOICED_ABOVE, f0[at], np.nan))
    return Utterance(samples.astype(np.float32), sample_rate, truth, tiers)
