"""Vowels with planted voice quality."""

import numpy as np
from scipy.signal import lfilter

FORMANTS = ((650, 90), (1150, 110), (2500, 160))


def harmonic_vowel(f0=140.0, h1_h2=6.0, h2_h4=8.0, slope=-9.0, hnr=None, rate=16000, seconds=0.6):
    """Harmonics of known level. From the fourth on, they fall by ``slope`` dB an octave."""
    time, numbers = np.arange(round(seconds * rate)) / rate, np.arange(1, int(3500 / f0))
    octaves, fourth = np.log2(numbers), -h1_h2 - h2_h4
    levels = np.interp(octaves, [0, 1, 2, 12], [0, -h1_h2, fourth, fourth + 10 * slope])
    samples = 0.1 * 10 ** (levels / 20) @ np.cos(2 * np.pi * f0 * numbers[:, None] * time)
    if hnr is not None:
        samples += np.random.default_rng(0).normal(0, samples.std() * 10 ** (-hnr / 20), len(time))
    return samples


def pulsed_vowel(f0=120.0, jitter=0.0, shimmer=0.0, rate=16000, seconds=1.5):
    """Ringing pulses, and the local jitter and shimmer in % that they truly have."""
    random, time = np.random.default_rng(0), np.arange(round(seconds * rate)) / rate
    periods, heights = 1 + random.normal(0, [[jitter], [shimmer]], (2, int(seconds * f0))) / 100
    samples = np.zeros(len(time))
    for onset, height in zip(np.cumsum(periods / f0), heights, strict=True):
        own = slice(*time.searchsorted([onset, onset + 0.03]))
        since = time[own] - onset
        for hz, width in FORMANTS:
            decay = np.exp(-np.pi * 2 * width * since) - np.exp(-8000 * since)
            samples[own] += height * decay * np.sin(2 * np.pi * hz * since) * 100 / hz
    return samples, *(100 * abs(np.diff(x)).mean() / x.mean() for x in (periods, heights))


def vowel_of_periods(periods, strengths, rate=16000):
    """A vowel with a pulse at the end of each period, between two silences."""
    pulses = np.zeros(round(sum(periods) * rate) + 1)
    pulses[np.rint(np.cumsum(periods) * rate).astype(int)] = strengths
    samples = lfilter([1], [1, -0.9], np.pad(pulses, 4000))
    for hz, width in (650, 90), (1200, 110), (2600, 160):
        radius = np.exp(-np.pi * width / rate)
        samples = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hz / rate), radius**2], samples)
    return samples / samples.std() + 0.005 * np.random.RandomState(0).standard_normal(len(samples))
