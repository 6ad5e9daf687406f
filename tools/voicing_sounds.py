"""What happens to a voice on its way to a recording: rooms, noise, hum and channels, at 8 kHz."""

import numpy as np
import soxr
from scipy import signal
from scipy.ndimage import gaussian_filter1d

from sklearn_prosody.dsp.pitch.salience import RATE

Random = np.random.RandomState


def between(random: Random, low: float, high: float) -> float:
    """Uniform on a logarithmic scale."""
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def drift(random: Random, length: int, smoothing: float) -> np.ndarray:
    """A smooth random curve of unit deviation."""
    knots = gaussian_filter1d(
        random.standard_normal(int(3 * length / smoothing) + 8), 3, mode="wrap"
    )
    return np.interp(np.arange(length) * 3 / smoothing, np.arange(len(knots)), knots) * 3.3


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


def recorded_noise(random: Random, length: int, noises: list[np.ndarray]) -> np.ndarray:
    """``noises`` are at 16 kHz."""
    whole, rate = noises[random.randint(len(noises))], 2 * RATE * between(random, 0.6, 1.5)
    places = random.randint(len(whole)) + np.arange(round((length + 9) * rate / RATE))
    return soxr.resample(whole.take(places, mode="wrap").astype(float), rate, RATE)[:length]


def rumble(random: Random, length: int) -> np.ndarray:
    """Wind, traffic or a hand on the microphone."""
    band = between(random, 8, 30), between(random, 40, 300)
    low = signal.butter(random.randint(2, 7), band, "bandpass", fs=RATE, output="sos")
    swell = random.choice([0, 0, 5]) * drift(random, length, between(random, 300, 8000))
    return signal.sosfilt(low, random.standard_normal(length + RATE))[RATE:] * 10 ** (swell / 20)


def mains_hz(random: Random) -> float:
    return random.choice([50, 60, 100, 120]) * random.uniform(0.996, 1.004)


def hum(random: Random, length: int, hz: float) -> np.ndarray:
    wander = 1 + random.choice([0, 0.0005]) * drift(random, length, 2 * RATE)
    phase, slope = 2 * np.pi * hz * np.cumsum(wander) / RATE, random.uniform(0, 2)
    phase = (phase % (2 * np.pi)).astype(np.float32)  # whose sine is several times as quick
    numbers = np.arange(1, min(between(random, 1, 40), 3900 / hz) + 0.01, random.choice([1, 1, 2]))
    gains = numbers**-slope * 10 ** (random.normal(0, random.choice([0, 6]), len(numbers)) / 20)
    return np.float64(1) * sum(
        g * np.sin(k * phase + random.uniform(0, 7))
        for k, g in zip(numbers.tolist(), gains.tolist(), strict=True)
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
    seconds = between(random, 0.12, 0.8)
    time = np.arange(round(seconds * RATE)) / RATE
    tail = random.standard_normal(len(time)) * 10 ** (-3 * time / seconds) * (time > 0.002)
    tail *= 10 ** (-between(random, 3, 28) / 20) / np.linalg.norm(tail)
    return samples + signal.fftconvolve(samples, tail)[: len(samples)]
