"""One synthetic recording, with all that is true of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import soxr
from scipy.ndimage import gaussian_filter1d
from sklearn.utils import check_random_state

from .._utils.checks import check_integer, check_number, check_option
from .._utils.notices import listing
from .._utils.types import Floats, Seed
from ..dsp.grid import frame_times, nearest_samples
from ..dsp.pitch.settings import DEFAULT_HOP
from ..dsp.sound import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from ..dsp.track import PitchTrack
from ..io.annotations.tiers import Interval, Tier
from .language import PHONES, SILENCE, TEMPLATES, VOWELS, Gesture, Voice, draw_word
from .source_filter import (
    CONTROL_RATE,
    SAMPLE_RATE,
    SOURCE_SMOOTHING,
    VOICED_ABOVE,
    control_track,
    pink_noise,
    render,
)

DECLINATION = 2.0  # semitones over an utterance
PITCH_SMOOTHING = 8  # milliseconds
PAUSE_CHANCE = 0.15
F0_RANGE = 1, SAMPLE_RATE / 2
# A planted boundary: how much longer the rhyme before it is, and the semitones that pitch regains.
FINAL_LENGTHENING, RESET = 1.4, 2.0


@dataclass(frozen=True, eq=False)
class Utterance:
    """A synthetic recording, with all that is true of it.

    Attributes
    ----------
    samples : ndarray of float32
        The sound, with a peak of 0.5. Pass ``(samples, sample_rate)`` wherever a recording goes.
    sample_rate : int
        In Hz.
    pitch : PitchTrack
        The true pitch in Hz, without its jitter, every 5 ms.
    tiers : dict of str to Tier
        The annotation. Each tier has a list ``intervals``, whose items have ``start`` and ``end``
        in seconds, and a ``label``. The tiers are ``words``, ``syllables``, ``phones``, and
        ``planted``, which names each syllable's pitch shape. With planted boundaries there is also
        ``phrases``. A vowel of :func:`make_vowel` has only ``phones``.

    See Also
    --------
    make_utterance, make_vowel : Make one.

    Examples
    --------
    >>> make_vowel(duration=0.5).tiers["phones"].intervals
    [Interval(start=0.0, end=0.5, label='AA')]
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
        Who speaks. If None, it is a man with an ordinary voice.
    n_syllables : int, default=10
        A word has one to three of them.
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
        How far the level of the whole recording lies above that of added pink noise, in dB.
        With None, there is no noise.
    sample_rate : int, default=16000
        In Hz. The speech itself has nothing above 8,000 Hz.
    random_state : int, RandomState or None, default=None
        The same number gives the same words and the same melody.

    Returns
    -------
    Utterance
        The sound, its true pitch in Hz, and its tiers in seconds.

    See Also
    --------
    make_corpus : Many utterances by several speakers, as a table.
    make_vowel : One vowel with a pitch of your choice.

    Examples
    --------
    >>> len(make_utterance(n_syllables=4, random_state=0).tiers["syllables"].intervals)
    4
    """
    check_integer("n_syllables", n_syllables, 1, 100_000)
    check_number("tempo", tempo, 0.1, 4)
    check_number("boundaries", boundaries, 0, 1)
    check_names("templates", templates, TEMPLATES)
    voice, random = voice or Voice(), check_random_state(random_state)
    check_number("The voice's f0", voice.f0, *F0_RANGE, "Hz")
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

    Parameters
    ----------
    f0 : float or sequence of float, default=150
        The pitch in Hz. Several values are spread evenly from the start to the end, and joined by
        lines that are straight in semitones.
    duration : float, default=1
        In seconds.
    vowel : {"IY", "IH", "EH", "AE", "AA", "AO", "UW", "AH", "AX"}, default="AA"
        Its name in ARPAbet. "AA" is the vowel of "father".
    voice : Voice, optional
        Who speaks. The voice's own ``f0`` is not used.
    snr, sample_rate, random_state
        As in :func:`make_utterance`.

    Returns
    -------
    Utterance
        The sound, and its true pitch in Hz.

    See Also
    --------
    make_utterance : A phrase of made-up words.

    Examples
    --------
    A rise of an octave passes 141 Hz halfway:

    >>> round(make_vowel([100, 200]).pitch.f0[100])
    141
    """
    check_option("vowel", vowel, VOWELS)
    check_number("duration", duration, 0.01, unit="seconds")
    for hz in np.atleast_1d(f0).tolist() or [None]:
        check_number("f0", hz, *F0_RANGE, "Hz")
    gestures = [VOWELS[vowel][0]._replace(seconds=duration)]
    voicing = control_track(gestures, "voicing", SOURCE_SMOOTHING)
    knots = np.log(np.atleast_1d(f0))
    curve = np.exp(
        np.interp(np.linspace(0, len(knots) - 1, len(voicing)), range(len(knots)), knots)
    )
    tiers = {"phones": Tier("phones", [Interval(0.0, duration, vowel)])}
    random = check_random_state(random_state)
    return _record(gestures, voicing, curve, tiers, voice or Voice(), snr, sample_rate, random)


def check_names(parameter: str, names: Sequence[str], options: Collection[str]) -> None:
    if isinstance(names, str) or not len(names):
        raise ValueError(
            f"{parameter} must be a list of one or more of {listing(options)}; got {names!r}."
        )
    for name in names:
        check_option(f"Each of {parameter}", name, options)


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
        voiced = first + np.flatnonzero(voicing[first : round(end * CONTROL_RATE)] > VOICED_ABOVE)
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
