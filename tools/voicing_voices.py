"""Voices of every kind that the voicing network must know, with the truth about each."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import soxr
from numba import njit
from scipy import signal
from scipy.ndimage import gaussian_filter1d
from voicing_sounds import Random, between, drift, shaped

from sklearn_prosody.datasets.language import CONSONANTS, SILENCE, Gesture, Voice
from sklearn_prosody.datasets.source_filter import SAMPLE_RATE, STEP, articulate, control_track
from sklearn_prosody.dsp.pitch.salience import RATE

PER_MS = RATE // 1000
VOICED_ABOVE = 0.07
SOURCES = "voicing", "aspiration", "frication"
# The columns of the truth. In creak, the pitch is that of the voice's own octave. The last is how
# probable it is that a frame with a pitch is voiced.
PITCH, CREAK, MACHINE, VOICED = range(4)


class Clip(NamedTuple):
    """Samples at 8 kHz, and the truth for each millisecond: 0 for none, NaN for not known."""

    samples: np.ndarray
    truth: np.ndarray


class Creak(NamedTuple):
    """How strong each kind of creak is in each millisecond, from 0 to 1."""

    doubling: np.ndarray  # every other pulse is weak and early
    roughness: np.ndarray  # each pulse has its own length and height
    fry: np.ndarray  # pulses are far apart, and irregular


def draw_voice(random: Random) -> Voice:
    ranges = (48, 100), (90, 300), (250, 560), (500, 1200)
    f0 = between(random, *ranges[random.choice(4, p=[0.28, 0.54, 0.1, 0.08])])
    return Voice(
        f0=f0,
        formant_scale=np.clip(f0 / 115, 0.9, 4) ** 0.2 * random.uniform(0.9, 1.12),
        open_quotient=random.uniform(0.25, 0.92),
        tilt=between(random, 300, 6000),
        breath=between(random, 0.004, 0.2),
        jitter=between(random, 0.003, 0.03) * min(1, 130 / f0) ** 0.5,
        shimmer=between(random, 0.02, 0.2),
    )


def draw_vowel(random: Random) -> Gesture:
    first = random.uniform(260, 800)
    second = random.uniform(first + 280, 2600 - first)
    formants = (first, second, max(second + 300, random.uniform(1900, 2900)))
    return Gesture(between(random, 0.035, 0.22), formants, between(random, 0.35, 1.2))


def draw_consonant(random: Random) -> list[Gesture]:
    parts = list(CONSONANTS.values())[random.randint(len(CONSONANTS))]
    voicing, noise = between(random, 0.6, 2.2), between(random, 0.25, 2.5)
    return [
        part._replace(
            seconds=part.seconds * between(random, 0.5, 1.6),
            voicing=min(part.voicing * voicing, 1),
            aspiration=part.aspiration * noise,
            frication=part.frication * noise,
            frication_hz=part.frication_hz * random.uniform(0.6, 1.2),
        )
        for part in parts
    ]


def draw_gestures(random: Random, seconds: float) -> list[Gesture]:
    def pause() -> list[Gesture]:
        quiet = SILENCE._replace(seconds=between(random, 0.04, 0.7))
        breath = draw_vowel(random)._replace(voicing=0, aspiration=between(random, 0.003, 0.08))
        return [quiet, breath._replace(seconds=0.25), quiet] if random.rand() < 0.3 else [quiet]

    tempo = between(random, 0.7, 1.4) if random.rand() < 0.85 else between(random, 0.25, 0.7)
    gestures = pause()
    while sum(g.seconds for g in gestures) < seconds * tempo or not any(
        g.voicing for g in gestures
    ):
        for _ in range(random.choice([0, 1, 2], p=[0.15, 0.6, 0.25])):
            gestures += draw_consonant(random)
        gestures.append(draw_vowel(random))
        if random.rand() < 0.15:
            gestures[-1] = gestures[-1]._replace(
                seconds=gestures[-1].seconds * between(random, 1, 2.5)
            )
            gestures += (draw_consonant(random) if random.rand() < 0.5 else []) + pause()
    return [g._replace(seconds=max(g.seconds / tempo, 0.004)) for g in gestures + pause()]


@njit(cache=True)
def glottis(
    f0: np.ndarray, creak: Creak, voice: tuple[float, ...], fry_hz: float, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pulses made one by one, each from four normal draws; and when the glottis is open."""
    open_quotient, jitter, shimmer = voice
    pulses, is_open = np.zeros(len(f0) * STEP), np.zeros(len(f0) * STEP, np.bool_)
    closed, cycle = 0.0, 0
    while closed < len(pulses):
        ms, (early, loud, wide, mood), sign = int(closed / STEP), draws[cycle], cycle % 2 * 2 - 1
        doubling, roughness, fry = creak.doubling[ms], creak.roughness[ms], creak.fry[ms]
        usual = SAMPLE_RATE / f0[ms]
        period = usual * max(f0[ms] / fry_hz, 1.0) ** fry
        spread = jitter * (1 + (usual / 220) ** 4) + 0.1 * roughness + 0.17 * fry
        period *= np.exp(min(spread, 0.25) * early) * (1 - 0.14 * sign * doubling * draws[0, 0])
        height = np.exp((shimmer + 0.3 * max(roughness, fry)) * loud - 0.4 * fry * abs(mood))
        height *= 1 - doubling * (sign > 0)
        # In a low or creaky voice the folds open no longer, but stay shut longer.
        width = open_quotient * min(usual, period, 170) * (1 - 0.5 * max(roughness, fry, doubling))
        width = min(width * np.exp(spread * wide), 0.98 * period)
        closed, cycle = closed + period, cycle + 1
        for i in range(max(int(closed - width) + 1, 0), min(int(closed) + 2, len(pulses))):
            x, past = (i - closed) / width + 1, min(max(i - closed, -1.0), 1.0)
            # The step at closure is rounded off, or it would alias.
            value = (2 * x - 3 * x * x if x < 1 else 0) - np.sign(past) * (1 - abs(past)) ** 2 / 2
            pulses[i] += height * value
            is_open[i] = x < 1
    return pulses, is_open


def draw_creak(random: Random, semitones: np.ndarray, voicing: np.ndarray) -> Creak:
    """Creak comes where the pitch is low for the voice, and where voicing starts or stops."""
    n = len(voicing)
    liking = random.choice([-9, 0, 1], p=[0.35, 0.3, 0.35])
    urge = drift(random, n, between(random, 40, 150)) - 0.6 * semitones / (semitones.std() + 1)
    urge += random.uniform(0, 2.5) * gaussian_filter1d((voicing < VOICED_ABOVE) * 1.0, 50)
    is_creaky = urge + liking > 1.7
    episode = np.cumsum(np.diff(is_creaky, prepend=False))
    kinds = random.choice(3, episode[-1] + 1, p=[0.4, 0.2, 0.4])[episode]
    depths = random.uniform([0.35, 0.6, 0.7], 1, (episode[-1] + 1, 3))[episode]
    onset = between(random, 2, 15)
    return Creak(
        *(gaussian_filter1d(is_creaky * (kinds == k) * depths[:, k], onset) for k in range(3))
    )


def phrase_ends(random: Random, gestures: list[Gesture], voicing: np.ndarray) -> np.ndarray:
    """A curve that climbs from 0 to 1 towards the last voicing before most pauses."""
    is_silent = sum(control_track(gestures, name, 1) for name in SOURCES) < 1e-3
    ends, time = np.zeros(len(voicing)), np.arange(len(voicing))
    for pause in np.flatnonzero(np.diff(is_silent * 1) > 0):
        voiced = np.flatnonzero(voicing[: pause + 40] > VOICED_ABOVE)
        if len(voiced) and random.rand() < 0.75:
            ramp = 1 - (voiced[-1] - time) / between(random, 80, 400)
            ends = np.maximum(ends, ramp.clip(0, 1) * (time < voiced[-1] + 30))
    return gaussian_filter1d(ends, 5)


def phonate(
    random: Random,
    gestures: list[Gesture],
    voicing: np.ndarray,
    f0: np.ndarray,
    voice: Voice,
    creak: Creak,
) -> Clip:
    draws = random.standard_normal((2 * len(f0) + 9, 4))
    draws[0, 0] = random.uniform(-0.5, 1)
    fry_hz = between(random, 32, 60) * np.clip(voice.f0 / 100, 1, 3) ** 0.6
    quality = voice.open_quotient, voice.jitter, voice.shimmer
    pulses, is_open = glottis(f0, creak, quality, fry_hz, draws)
    samples = articulate(gestures, voicing, pulses, is_open, voice, random)
    is_voiced, degree = voicing > VOICED_ABOVE, np.max(creak, axis=0)
    # A voice that sinks this low is heard as creak or not, as the listener pleases.
    creaky = np.select([degree > 0.3, (degree > 0.1) | (f0 < 70)], [1, np.nan], 0)
    creaky[(degree > 0.1) & (voicing < 0.25)] = np.nan
    # As on a laryngograph, voicing lasts from the first full period to the last.
    time, period = np.arange(len(f0)), 1000 / f0
    before, after = (np.interp(time + shift * period, time, is_voiced) for shift in (-0.75, 0.4))
    is_timed = is_voiced * before * after > 0.5
    truth = np.c_[f0 * is_timed, np.where(is_voiced, creaky, 0), 0 * f0, is_timed]
    return Clip(soxr.resample(samples, SAMPLE_RATE, RATE), truth)


def speech(random: Random, seconds: float) -> Clip:
    voice, gestures = draw_voice(random), draw_gestures(random, seconds)
    steps = control_track(gestures, "voicing", 0.1)
    # Voicing starts at once and dies away.
    decay = np.exp(-1 / between(random, 3, 18))
    fading = signal.lfilter([1 - decay], [1, -decay], steps)
    voicing = gaussian_filter1d(np.maximum(steps, fading), between(random, 2, 9))
    n = len(voicing)
    liveliness = 1 if random.rand() < 0.85 else between(random, 0.05, 0.5)  # as in level tones
    semitones = liveliness * between(random, 1, 5) * drift(random, n, between(random, 45, 200))
    semitones += liveliness * between(random, 0.1, 1.1) * drift(random, n, 18)
    # A phrase ends on a rise or a fall, and the voice fades and softens while it goes on.
    ending = phrase_ends(random, gestures, voicing)
    semitones += liveliness * random.uniform(-7, random.choice([6, 6, 18])) * ending
    creak = draw_creak(random, semitones, voicing)
    # The folds run fast or slow as they start and stop.
    edges = gaussian_filter1d((voicing < VOICED_ABOVE) * 1.0, 14)
    semitones += edges * (random.uniform(-1, 3) + 3 * drift(random, n, 80))
    f0 = (
        np.logaddexp(
            voice.f0 * 2 ** (semitones / 12) / 6, min(0.8 * voice.f0, between(random, 52, 66)) / 6
        )
        * 6
    )
    samples, truth = phonate(random, gestures, voicing, f0.clip(max=1500), voice, creak)
    soft = signal.lfilter(
        *signal.butter(1, between(random, 1, 4) * min(voice.f0, 600), fs=RATE), samples
    )
    samples += (soft - samples) * ending.repeat(PER_MS)
    if random.rand() < 0.2:  # breath that hits the microphone
        airflow = sum(control_track(gestures, name, 8) for name in ("aspiration", "frication"))
        puffs = shaped(random, random.standard_normal(len(samples)), random.uniform(-14, -4), 6)
        samples += puffs / puffs.std() * airflow.repeat(PER_MS) * between(random, 0.3, 5)
    decibels = random.uniform(1, 5) * drift(random, n, 150) + random.uniform(0, 0.8) * semitones
    decibels -= random.uniform(0, 24) * ending
    return Clip(samples * 10 ** (decibels / 20).repeat(PER_MS), truth)


def held_vowel(random: Random) -> Clip:
    """An ordinary vowel, held for so long that it sets the noise floor."""
    voice, n = draw_voice(random), round(between(random, 2000, 10_000))
    semitones = random.choice([0, 0, 0.1, 0.3]) * drift(random, n, between(random, 100, 400))
    hz = random.choice([100, 120, max(voice.f0, 70)], p=[0.2, 0.2, 0.6])  # also where hum lies
    f0, vowel = hz * 2 ** (semitones / 12), draw_vowel(random)
    voice = replace(voice, f0=hz, jitter=between(random, 0.002, 0.015))
    still = Creak(*np.zeros((3, n)))
    return phonate(random, [vowel._replace(seconds=n / 1000)], np.ones(n), f0, voice, still)


def held_note(random: Random, seconds: float) -> Clip:
    """A sustained vowel or a test tone, which may step to another pitch."""
    voice, n, is_vowel = draw_voice(random), round(seconds * 1000), random.rand() < 0.55
    wobble = random.choice([0, 0, 0.05, 0.1, 0.5, 3])
    step = (np.arange(n) > random.randint(n)) * random.uniform(-9, 9) * (random.rand() < 0.3)
    semitones = wobble * drift(random, n, between(random, 40, 400)) + step
    hz = between(random, *[(46, 600), (46, 600), (500, 1900)][random.randint(3)])
    if seconds < 4 and random.rand() < 0.1:  # too short for hum
        hz = random.choice([50, 60, 100, 120])
    f0 = (hz * 2 ** (semitones / 12)).clip(46, 1900)
    if is_vowel:
        vowel, still = [draw_vowel(random)._replace(seconds=n / 1000)], Creak(*np.zeros((3, n)))
        creak = draw_creak(random, semitones, np.ones(n)) if random.rand() < 0.4 else still
        voice = replace(voice, f0=f0[0], jitter=voice.jitter / 2)
        samples, truth = phonate(random, vowel, np.ones(n), f0.clip(max=1200), voice, creak)
    else:
        phase, slope = 2 * np.pi * np.cumsum(f0.repeat(PER_MS)) / RATE, random.uniform(0, 2)
        top = random.choice([1, 3, 8, 60, 60])
        lowest = 1 if top < 8 or f0.max() > 600 or random.rand() < 0.8 else random.randint(2, 4)
        numbers = range(lowest, min(top, int(3900 / f0.max())) + 1)
        samples = sum(np.sin(k * phase) / k**slope for k in numbers)
        truth = np.c_[f0, 0 * f0, np.full(n, np.nan if wobble or seconds < 1 else 1), 1 + 0 * f0]
    swell = random.choice([500, 4000])  # samples: as syllables do, or slowly
    loudness = 10 ** (random.choice([0, 0, 2, 5]) * drift(random, len(samples), swell) / 20)
    if not is_vowel and loudness.std():
        truth[:, MACHINE] = 0 if loudness.std() > 0.2 else np.nan
    for _ in range(random.choice([0, 0, 1, 2])):
        start, stop = np.sort(random.randint(n, size=2))
        stop = min(stop, start + n // 3)
        loudness[start * PER_MS : stop * PER_MS], truth[start:stop] = 0, 0
    return Clip(samples * loudness, truth)
