"""Syllables from the sound alone: voiced peaks of loudness, with dips between them."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d

from .._utils.compiling import compiled
from .._utils.types import Floats, Ints, Mask
from .grid import frame_count
from .sound import Analysis
from .spectra import bin_magnitudes, hann
from .track import PitchTrack

RATE, WINDOW, HOP, CHUNK_SECONDS = 16_000, 400, 0.01, 20
# Hz: voicing, F1, F2, F3, hiss; then where a vowel's end shows best, and all but rumble.
BANDS = ((80, 400), (400, 900), (900, 1800), (1800, 3600), (3600, 8000), (250, 1200), (200, 8000))
# How the first four bands count towards a peak's height, and towards the depth of a dip.
HEIGHT_WEIGHTS, DIP_WEIGHTS = np.array([0.33, 0.39, 0.17, 0.11]), np.array([0.08, 0.23, 0.23, 0.46])
# All levels are in dB, and all lengths in frames of 10 ms.
UNVOICED_PENALTY, PEAK_RANGE, SOUND_RANGE, NOISE_MARGIN = 3, 25, 35, 6
# A creaky or whispered vowel: F1 this far above the hiss, and this near the loudest F1 nearby.
VOWEL_TILT, VOWEL_RANGE = 10, 15
# Two peaks are two syllables if the dip is this deep; deeper, if they are very close; and up to
# 3.5 times as deep if they are far apart, as a slow vowel wavers more.
MIN_DIP, CLOSE_FRAMES, FAR_FRAMES = 2.0, 6, 15
MIN_PAUSE, MAX_UNVOICED_EDGE, MAX_ONSET_LEAD = 12, 30, 8


def detect_syllables(band_levels: Floats, track: PitchTrack, duration: float) -> Floats:
    """Return the start, end and nucleus of each syllable, in seconds."""
    levels = gaussian_filter1d(band_levels, 1, axis=0)
    voiced = np.zeros(len(levels), bool)
    if len(track.times):
        voiced = np.interp(np.arange(len(levels)) * HOP, track.times, track.f0 > 0, 0, 0) >= 0.5
    first_formant, hiss = levels[:, 1], np.maximum(levels[:, 3], levels[:, 4])
    is_vowel = first_formant > np.maximum(hiss + VOWEL_TILT, _loudest(first_formant) - VOWEL_RANGE)
    sonorant = voiced | (is_vowel & _loudest(voiced))
    bands = levels[:, :4] - UNVOICED_PENALTY * gaussian_filter1d(~sonorant * 1.0, 1)[:, None]
    height = bands @ HEIGHT_WEIGHTS
    slope = np.diff(height, prepend=-np.inf, append=-np.inf)
    is_peak = (slope[:-1] > 0) & (slope[1:] <= 0) & (height > _loudest(height) - PEAK_RANGE)
    peaks = _merge_shallow(np.flatnonzero(is_peak & sonorant), height, bands)

    overall = np.ascontiguousarray(levels[:, 6])
    top, noise = maximum_filter1d(overall, 61), minimum_filter1d(overall, 301)
    audible = overall > np.maximum(top - SOUND_RANGE, np.minimum(noise, top - 12) + NOISE_MARGIN)
    edges = _edges(peaks, np.ascontiguousarray(levels[:, 5]), audible, voiced)
    return np.round(np.c_[edges, peaks] * HOP, 6).clip(0, duration)


def _loudest(values: np.ndarray) -> np.ndarray:
    """The maximum within half a second either way."""
    return maximum_filter1d(values, 101)


def band_level_analysis() -> Analysis:
    """The level of each band in each frame, for :func:`detect_syllables`."""
    frequencies = np.fft.rfftfreq(WINDOW, 1 / RATE)[:, None]
    low, high = np.transpose(BANDS)
    members = (frequencies > low - RATE / WINDOW) & (frequencies <= high - RATE / WINDOW)

    def power_in(start: int, chunk: Floats) -> Floats:
        count = frame_count((len(chunk) - 2 * WINDOW) / RATE, HOP)
        spectra = bin_magnitudes(chunk, hann(WINDOW), WINDOW, round(HOP * RATE), count)
        return np.square(spectra, out=spectra) @ members.astype(np.float32)

    def levels(chunks: list[Floats]) -> Floats:
        power = np.concatenate(chunks)
        return 10 * np.log10(power + 1e-10 * power.max() + 1e-30, dtype=float)

    return Analysis(RATE, CHUNK_SECONDS * RATE, WINDOW, power_in, levels)


def _merge_shallow(peaks: Ints, height: Floats, bands: Floats) -> Ints:
    """Drop the lower of two peaks with too little dip between them, shallowest first."""
    while len(peaks) > 1:
        left, right, distance = peaks[:-1], peaks[1:], np.diff(peaks)
        lower = np.minimum(bands[left], bands[right])
        dip = (lower - np.minimum(np.minimum.reduceat(bands, peaks)[:-1], lower)) @ DIP_WEIGHTS
        dip *= (distance / CLOSE_FRAMES).clip(max=1) ** 4 / (
            1 + (distance - FAR_FRAMES).clip(0, 25) / 10
        )
        step = np.diff(dip, prepend=np.inf, append=np.inf)
        merged = np.flatnonzero((dip < MIN_DIP) & (step[:-1] < 0) & (step[1:] >= 0))
        if not len(merged):
            break
        peaks = np.delete(peaks, merged + (height[left[merged]] >= height[right[merged]]))
    return peaks


@compiled
def _edges(peaks: Ints, level: Floats, audible: Mask, voiced: Mask) -> Ints:
    edges = np.empty((len(peaks), 2), np.int64)
    for i in range(len(peaks)):
        before = peaks[i - 1] if i else -1
        after = peaks[i + 1] if i + 1 < len(peaks) else len(level)
        edges[i, 0] = _reach(peaks[i], before, audible, voiced)
        edges[i, 1] = _reach(peaks[i], after, audible, voiced) + 1
        if i and edges[i, 0] - edges[i - 1, 1] < MIN_PAUSE:
            edges[i - 1, 1] = edges[i, 0] = _boundary(level, before, peaks[i])
    return edges


@compiled
def _reach(frame: int, stop: int, audible: Mask, voiced: Mask) -> int:
    """Walk towards ``stop`` while there is sound, but not far without voice."""
    step, unvoiced = (1 if stop > frame else -1), 0
    while frame + step != stop and unvoiced < MAX_UNVOICED_EDGE:
        if not (audible[frame + step] or voiced[frame + step]):
            break
        frame += step
        unvoiced = 0 if voiced[frame] else unvoiced + 1
    return frame


@compiled
def _boundary(level: Floats, left: int, right: int) -> int:
    """Consonants go with the next vowel: cut where the valley begins, unless it is long."""
    bottom = level[left]
    for frame in range(left, right + 1):
        bottom = min(bottom, level[frame])
    rim = bottom + 0.1 * (min(level[left], level[right]) - bottom)
    first, last = left, right
    while level[first] > rim:
        first += 1
    while level[last] > rim:
        last -= 1
    return max(first, last - MAX_ONSET_LEAD, left + 1)
