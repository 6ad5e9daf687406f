"""What happens to speech on its way to a recording."""

from collections.abc import Callable

import numpy as np
import soxr
from scipy import signal

from sklearn_prosody.datasets.source_filter import pink_noise

Clip = tuple[np.ndarray, int]
Condition = Callable[[np.ndarray, int, np.random.RandomState], Clip]


def mixed(samples: np.ndarray, noise: np.ndarray, snr: float) -> np.ndarray:
    """Scale the noise by the whole file's RMS."""
    return samples + noise * np.sqrt(np.mean(samples**2) / np.mean(noise**2)) * 10 ** (-snr / 20)


def clean(samples: np.ndarray, rate: int, random: np.random.RandomState) -> Clip:
    return samples, rate


def pink(snr: float) -> Condition:
    return lambda x, rate, random: (mixed(x, pink_noise(len(x), rate, random), snr), rate)


def telephone(samples: np.ndarray, rate: int, random: np.random.RandomState) -> Clip:
    band = signal.butter(6, (300, 3400), "bandpass", fs=8000, output="sos")
    return signal.sosfiltfilt(band, soxr.resample(samples, rate, 8000)), 8000


def buzz(hz: float, length: int, rate: int, random: np.random.RandomState) -> np.ndarray:
    """Ten harmonics that fall 6 dB an octave, with an RMS of 1."""
    phase = 2 * np.pi * hz * np.arange(length) / rate
    samples = sum(np.sin(k * phase + random.uniform(0, 2 * np.pi)) / k for k in range(1, 11))
    return samples / np.std(samples)


def hum(hz: float) -> Condition:
    """A buzz 20 dB below the speech."""
    return lambda x, rate, random: (mixed(x, buzz(hz, len(x), rate, random), 20), rate)


def rumble(low: float, high: float, snr: float) -> Condition:
    """Noise between two frequencies."""

    def add(samples: np.ndarray, rate: int, random: np.random.RandomState) -> Clip:
        band = signal.butter(4, (low, high), "bandpass", fs=rate, output="sos")
        noise = signal.sosfilt(band, random.standard_normal(len(samples) + rate))[rate:]
        return mixed(samples, noise, snr), rate

    return add


def babble(talkers: list[Clip], snr: float) -> Condition:
    """Eight other voices at once."""

    def add(samples: np.ndarray, rate: int, random: np.random.RandomState) -> Clip:
        voices = [soxr.resample(*talkers[i], rate) for i in random.choice(len(talkers), 8)]
        loops = [
            np.resize(np.roll(v, random.randint(len(v))) / v.std(), len(samples)) for v in voices
        ]
        return mixed(samples, np.sum(loops, axis=0), snr), rate

    return add


def reverberation(samples: np.ndarray, rate: int, random: np.random.RandomState) -> Clip:
    """A room that dies away in 0.4 s, with the direct sound 6 dB above it."""
    time = np.arange(round(0.4 * rate)) / rate
    room = random.standard_normal(len(time)) * 10 ** (-3 * time / 0.4) * (time > 0.003)
    return samples + signal.fftconvolve(samples, room / np.linalg.norm(room) / 2)[
        : len(samples)
    ], rate
