"""Source-filter synthesis: glottal pulses and noise through moving formants."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .._utils.compiling import compiled
from .._utils.types import Floats
from .language import Gesture, Voice

SAMPLE_RATE = 16_000
CONTROL_RATE = 1_000
STEP = SAMPLE_RATE // CONTROL_RATE
# Milliseconds: the tongue moves more slowly than the sources switch.
TRACT_SMOOTHING, SOURCE_SMOOTHING = 12, 4
UPPER_FORMANTS = (3400.0, 4400.0, 5400.0)
BANDWIDTHS = np.array([70.0, 100, 150, 220, 300, 400])
VOICED_ABOVE = 0.06


def control_track(gestures: Sequence[Gesture], field: str, smoothing: float) -> Floats:
    """One of the gestures' settings, for each millisecond."""
    edges = np.round(np.cumsum([0, *(g.seconds for g in gestures)]) * CONTROL_RATE).astype(int)
    values = np.array([getattr(gesture, field) for gesture in gestures], dtype=float)
    return gaussian_filter1d(
        values.repeat(np.diff(edges), axis=0), smoothing, axis=0, mode="nearest"
    )


def render(
    gestures: Sequence[Gesture],
    voicing: Floats,
    f0: Floats,
    voice: Voice,
    random: np.random.RandomState,
) -> Floats:
    """Make the sound, from ``voicing`` and ``f0`` for each millisecond."""
    pulses, is_open = _glottal_pulses(per_sample(f0), voice, random)
    return articulate(gestures, voicing, pulses, is_open, voice, random)


def per_sample(track: Floats) -> Floats:
    return np.interp(np.arange(len(track) * STEP) / STEP, np.arange(len(track)), track)


def articulate(
    gestures: Sequence[Gesture],
    voicing: Floats,
    pulses: Floats,
    is_open: np.ndarray,
    voice: Voice,
    random: np.random.RandomState,
) -> Floats:
    """Pass glottal pulses, and the gestures' noise, through the moving tract."""

    def source(field: str) -> Floats:
        return per_sample(control_track(gestures, field, SOURCE_SMOOTHING))

    pulses, voiced = _low_pass(pulses, voice.tilt), per_sample(voicing)
    breath = voice.breath * voiced * np.where(is_open, 1.0, 0.4) + 0.4 * source("aspiration")
    # Weak voicing closes the glottis gently, and keeps little but its lowest harmonics.
    sharpness = np.sqrt(voiced.clip(0, 1))
    pulses = sharpness * pulses + (1 - sharpness) * _low_pass(pulses, 250)
    excitation = voiced * pulses + breath * random.standard_normal(len(pulses))
    formants = control_track(gestures, "formants", TRACT_SMOOTHING)
    formants = np.column_stack([formants, np.tile(UPPER_FORMANTS, (len(formants), 1))])
    damping = control_track(gestures, "damping", SOURCE_SMOOTHING)[:, None]
    widths = BANDWIDTHS * np.where(np.arange(6) > 0, damping, 1) * (0.5 + voice.open_quotient)
    tract = _resonate(excitation, (formants * voice.formant_scale).clip(max=7200), widths, STEP)
    centre = control_track(gestures, "frication_hz", 1)[:, None]
    hiss = _resonate(np.diff(random.standard_normal(len(tract) + 1)), centre, centre / 2.5, STEP)
    level = np.sqrt(np.sum(tract**2) / max(np.sum(voiced**2), 1)) or 1.0
    return tract / level + source("frication") * hiss / hiss.std()


def _glottal_pulses(
    f0: Floats, voice: Voice, random: np.random.RandomState
) -> tuple[Floats, np.ndarray]:
    """The derivative of a cubic flow pulse (Klatt and Klatt 1990), and when the glottis is open."""
    cycle = np.cumsum(f0 / SAMPLE_RATE).astype(int)
    jitter = voice.jitter * random.standard_normal(cycle[-1] + 1)[cycle]
    speed = f0 / SAMPLE_RATE * np.exp(jitter)
    phase, cycle = np.modf(np.cumsum(speed))
    x = phase / voice.open_quotient
    pulses = np.where(x < 1, 2 * x - 3 * x**2, 0)
    # Round off the step at closure over the samples on either side, or it would alias.
    distance = ((phase - voice.open_quotient) / speed).clip(-1, 1)
    pulses += np.where(distance < 0, 1, -1) * (1 - np.abs(distance)) ** 2 / 2
    pulses *= np.exp(voice.shimmer * random.standard_normal(int(cycle[-1]) + 1))[cycle.astype(int)]
    return pulses, x < 1


def _low_pass(signal: Floats, corner: float) -> Floats:
    decay = np.exp(-2 * np.pi * corner / SAMPLE_RATE * np.arange(64))
    return np.convolve(signal, decay / decay.sum())[: len(signal)]


@compiled
def _resonate(signal: Floats, frequencies: Floats, bandwidths: Floats, step: int) -> Floats:
    """A cascade of two-pole filters with unit gain at 0 Hz, retuned every ``step`` samples."""
    output = signal.copy()
    for formant in range(frequencies.shape[1]):
        last = before_last = 0.0
        for frame in range(len(frequencies)):
            radius = math.exp(-math.pi * bandwidths[frame, formant] / SAMPLE_RATE)
            b = 2 * radius * math.cos(2 * math.pi * frequencies[frame, formant] / SAMPLE_RATE)
            c = -radius * radius
            for i in range(frame * step, (frame + 1) * step):
                output[i] = (1 - b - c) * output[i] + b * last + c * before_last
                before_last, last = last, output[i]
    return output


def pink_noise(n_samples: int, sample_rate: float, random: np.random.RandomState) -> Floats:
    """Noise of unit RMS whose power falls 3 dB an octave, and is flat below 50 Hz."""
    spectrum = np.fft.rfft(random.standard_normal(n_samples))
    spectrum /= np.sqrt(np.fft.rfftfreq(n_samples, 1 / sample_rate).clip(50))
    noise = np.fft.irfft(spectrum, n_samples)
    return noise / np.sqrt(np.mean(noise**2))
