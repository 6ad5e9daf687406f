"""Synthetic sound of every kind that the voicing network must tell apart, with its true pitch."""

import numpy as np
import soxr
from scipy import signal
from scipy.ndimage import gaussian_filter1d

from sklearn_prosody.datasets.language import CONSONANTS, SILENCE, Gesture
from sklearn_prosody.datasets.source_filter import SAMPLE_RATE, control_track, render
from sklearn_prosody.datasets.voices import Voice
from sklearn_prosody.dsp.pitch.salience import RATE

Random = np.random.RandomState
# Samples at 8 kHz, and f0 for each millisecond, with 0 where unvoiced.
Clip = tuple[np.ndarray, np.ndarray]
PER_MS = RATE // 1000
VOICED_ABOVE = 0.07


def between(random: Random, low: float, high: float) -> float:
    """Uniform on a logarithmic scale."""
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def drift(random: Random, length: int, smoothing: float) -> np.ndarray:
    """A smooth random curve of unit deviation."""
    knots = gaussian_filter1d(
        random.standard_normal(int(3 * length / smoothing) + 8), 3, mode="wrap"
    )
    return np.interp(np.arange(length) * 3 / smoothing, np.arange(len(knots)), knots) * 3.3


def draw_voice(random: Random) -> Voice:
    f0 = between(random, 80, 300) if random.rand() < 0.85 else between(random, 62, 560)
    return Voice(
        f0=f0,
        formant_scale=(f0 / 115) ** 0.2 * random.uniform(0.9, 1.12),
        open_quotient=random.uniform(0.3, 0.92),
        tilt=between(random, 300, 6000),
        breath=between(random, 0.004, 0.12),
        jitter=between(random, 0.002, 0.02),
        shimmer=between(random, 0.02, 0.15),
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
            gestures += (draw_consonant(random) if random.rand() < 0.5 else []) + pause()
    return [g._replace(seconds=max(g.seconds / tempo, 0.004)) for g in gestures + pause()]


def speech(random: Random, seconds: float) -> Clip:
    voice, gestures = draw_voice(random), draw_gestures(random, seconds)
    steps = control_track(gestures, "voicing", 0.1)
    # Voicing starts at once and dies away.
    decay = np.exp(-1 / between(random, 3, 18))
    fading = signal.lfilter([1 - decay], [1, -decay], steps)
    voicing = gaussian_filter1d(np.maximum(steps, fading), between(random, 2, 9))
    n = len(voicing)
    liveliness = 1 if random.rand() < 0.85 else between(random, 0.05, 0.5)  # as in level tones
    semitones = liveliness * between(random, 1, 4.5) * drift(random, n, between(random, 50, 200))
    semitones += liveliness * between(random, 0.1, 0.9) * drift(random, n, 18)
    # The folds run fast or slow as they start and stop.
    edges = gaussian_filter1d((voicing < VOICED_ABOVE) * 1.0, 14)
    semitones += edges * (random.uniform(-1, 3) + 3 * drift(random, n, 80))
    f0 = (voice.f0 * 2 ** (semitones / 12)).clip(58, 620)
    loudness = 10 ** (random.uniform(1, 5) * drift(random, n, 150) / 20)
    creak = (drift(random, n, 80) - 0.7).clip(0, 0.85) * (random.rand() < 0.15)
    samples = soxr.resample(render(gestures, voicing, f0, voice, random, creak), SAMPLE_RATE, RATE)
    if random.rand() < 0.1:  # breath that hits the microphone
        airflow = sum(control_track(gestures, name, 8) for name in ("aspiration", "frication"))
        puffs = shaped(random, random.standard_normal(len(samples)), random.uniform(-14, -4), 6)
        samples += puffs / puffs.std() * airflow.repeat(PER_MS) * between(random, 0.3, 5)
    return samples * loudness.repeat(PER_MS), np.where(voicing > VOICED_ABOVE, f0, 0)


def held_note(random: Random, seconds: float) -> Clip:
    """A sustained vowel or a test tone, which may step to another pitch."""
    voice, n = draw_voice(random), round(seconds * 1000)
    wobble = random.choice([0, 0, 0.1, 0.5, 3]) * drift(random, n, between(random, 40, 400))
    step = (np.arange(n) > random.randint(n)) * random.uniform(-9, 9) * (random.rand() < 0.3)
    f0 = (between(random, 62, 590) * 2 ** ((wobble + step) / 12)).clip(61, 595)
    if random.rand() < 0.5:
        vowel = [draw_vowel(random)._replace(seconds=n / 1000)]
        samples = soxr.resample(render(vowel, np.ones(n), f0, voice, random), SAMPLE_RATE, RATE)
    else:
        phase, slope = 2 * np.pi * np.cumsum(f0.repeat(PER_MS)) / RATE, random.uniform(0, 2)
        top = random.choice([1, 3, 8, 60, 60])
        lowest = 1 if top < 8 or random.rand() < 0.8 else random.randint(2, 4)
        numbers = range(lowest, min(top, int(3900 / f0.max())) + 1)
        samples = sum(np.sin(k * phase) / k**slope for k in numbers)
    loudness = 10 ** (random.choice([0, 0, 2, 5]) * drift(random, len(samples), 4000) / 20)
    for _ in range(random.choice([0, 0, 1, 2])):
        start, stop = np.sort(random.randint(n, size=2))
        stop = min(stop, start + n // 3)
        loudness[start * PER_MS : stop * PER_MS], f0[start:stop] = 0, 0
    return samples * loudness, f0


def shaped(random: Random, samples: np.ndarray, slope: float, ripple: float) -> np.ndarray:
    """Tilt the spectrum by ``slope`` dB an octave, with hills and dales of ``ripple`` dB."""
    size = 1 << len(samples).bit_length()
    octaves = np.log2(np.fft.rfftfreq(size, 1 / RATE).clip(between(random, 25, 120)) / 25)
    gains = slope * octaves + np.interp(
        octaves, np.linspace(0, 7.4, 12), random.normal(0, ripple, 12)
    )
    return np.fft.irfft(np.fft.rfft(samples, size) * 10 ** (gains / 20))[: len(samples)]


def noise(random: Random, length: int) -> np.ndarray:
    white = random.standard_normal(length)
    samples = shaped(random, white, random.uniform(-7, 1), random.choice([0, 2, 6]))
    swell = random.choice([0, 0, 0, 2, 6]) * drift(random, length, between(random, 300, 8000))
    return samples * 10 ** (swell / 20)


def babble(random: Random, length: int, talkers: list[np.ndarray]) -> np.ndarray:
    chosen = [talkers[i] for i in random.randint(len(talkers), size=random.randint(6, 16))]
    return sum(np.resize(np.roll(x, random.randint(len(x))) / x.std(), length) for x in chosen)


def hum(random: Random, length: int) -> np.ndarray:
    hz = random.choice([50, 60, 100, 120, between(random, 50, 400)]) * random.uniform(0.997, 1.003)
    phase, slope = 2 * np.pi * hz * np.arange(length) / RATE, random.uniform(0, 2)
    numbers = np.arange(1, min(between(random, 1, 40), 3900 / hz) + 0.01, random.choice([1, 1, 2]))
    gains = numbers**-slope * 10 ** (random.normal(0, random.choice([0, 6]), len(numbers)) / 20)
    return sum(
        g * np.sin(k * phase + random.uniform(0, 7)) for k, g in zip(numbers, gains, strict=True)
    )


def knocks(random: Random, length: int) -> np.ndarray:
    """Clicks, pops and thumps: resonances that ring once."""
    samples = np.zeros(length + 800)
    time = np.arange(800) / RATE
    for start in random.randint(length, size=1 + length // 6000):
        hz = between(random, 30, 3000)
        ring = np.sin(2 * np.pi * hz * time) * np.exp(
            -time / min(between(random, 0.5, 3) / hz, 0.03)
        )
        samples[start : start + 800] += ring * between(random, 0.1, 1)
    return samples[:length]


def room(random: Random, samples: np.ndarray) -> np.ndarray:
    seconds = between(random, 0.08, 0.7)
    time = np.arange(round(seconds * RATE)) / RATE
    tail = random.standard_normal(len(time)) * 10 ** (-3 * time / seconds) * (time > 0.002)
    tail *= 10 ** (-random.uniform(3, 28) / 20) / np.linalg.norm(tail)
    return samples + signal.fftconvolve(samples, tail)[: len(samples)]


def scene(random: Random, talkers: list[np.ndarray]) -> list[Clip]:
    """Speech, a held note or nothing, through a random room, noise and channel."""
    kind = random.choice(["speech", "note", "nothing"], p=[0.86, 0.1, 0.04])
    samples, f0 = (speech if kind == "speech" else held_note)(random, between(random, 0.5, 5))
    samples, is_clip = samples / samples.std(), random.rand() < 0.2
    if kind == "speech":
        talkers.append(samples)
        if random.rand() < 0.2:
            other, other_f0 = speech(random, 2)
            other *= 10 ** (-random.uniform(0, 32) / 20) / other.std()
            first, second = [(samples, f0), (other, other_f0)][:: random.choice([1, -1])]
            samples, f0 = np.r_[first[0], second[0]], np.r_[first[1], second[1]]
            quietest = other.std()
        else:
            quietest = 1
    else:
        quietest = 1
    if kind == "nothing":
        samples, f0 = noise(random, len(samples)), 0 * f0
        samples /= samples.std()
    if random.rand() < 0.6:
        samples = shaped(random, samples, random.uniform(-3, 3), 3)
        samples /= samples.std()
    if random.rand() < 0.55:
        samples = room(random, samples)

    def add(extra: np.ndarray, low: float, high: float) -> np.ndarray:
        return samples + extra / extra.std() * quietest * 10 ** (-random.uniform(low, high) / 20)

    if random.rand() < 0.93:
        is_noisy = random.rand() < 0.5
        samples = add(noise(random, len(samples)), *((-4, 20) if is_noisy else (20, 60)))
    if kind == "speech" and not is_clip and random.rand() < 0.22:
        samples = add(hum(random, len(samples)), 10, 42)
    if kind == "speech" and random.rand() < 0.08 and len(talkers) > 20:
        samples = add(babble(random, len(samples), talkers), 7, 30)
    if random.rand() < 0.25:
        samples = add(knocks(random, len(samples)), 12, 45)
    if random.rand() < 0.35 and kind != "note":
        corner = between(random, 250, 380) if random.rand() < 0.7 else between(random, 60, 250)
        band = signal.butter(
            random.randint(2, 9),
            (corner, random.uniform(3000, 3900)),
            "bandpass",
            fs=RATE,
            output="sos",
        )
        samples = (signal.sosfiltfilt if random.rand() < 0.6 else signal.sosfilt)(band, samples)
        samples /= samples.std()
        samples = add(random.standard_normal(len(samples)), 30, 100)
    if random.rand() < 0.04:
        samples = samples.clip(*np.quantile(samples, [0.02, 0.98]))
    if not is_clip or not f0.any():
        return [(samples, f0)]
    # Cut tight, as the syllables of a word list are.
    starts = (random.choice(np.flatnonzero(f0), 5) - random.randint(100, size=5)).clip(0)
    spans = [(start, start + round(between(random, 120, 800))) for start in starts]
    return [(samples[start * PER_MS : stop * PER_MS], f0[start:stop]) for start, stop in spans]
