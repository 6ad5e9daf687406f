"""Voice quality and the spectrum, frame by frame. They need the pitch, so they come after it."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from scipy.fft import rfft

from .._utils.parallel import map_on_spare_cores
from .._utils.types import Floats, Ints
from .cycles import DELAYS, HNR_WINDOW, REACH, compare_cycles, harmonic_powers
from .grid import nearest_samples
from .sound import Analysis, Sound
from .spectra import frames_at, hann

Frames: TypeAlias = dict[str, Floats]

RATE, CHUNK_SECONDS = 16_000, 5
# 40 ms, which holds three periods of a 75 Hz voice.
WINDOW = 640
# Seconds. Windows that overlap by half leave out nothing, so a summary needs no more frames.
SUMMARY_HOP = WINDOW / RATE / 2
BIN_HZ = RATE // WINDOW
# Hz. Harmonics lie below the first, so that a telephone's sample rate gives the same cepstrum.
CEPSTRUM_TOP = 3600
FIRST_BIN, STOP_BIN = 2, CEPSTRUM_TOP // BIN_HZ  # an offset leaks into the first two
# Seconds: from 1 ms, below which lies the vocal tract, to half of the window. The step is half the
# usual one, so that the peak's height does not depend on where the period falls between two.
QUEFRENCY_STEP = 1 / (4 * CEPSTRUM_TOP)
QUEFRENCIES = np.arange(0.001, WINDOW / RATE / 2, QUEFRENCY_STEP)
NEAR_PERIOD = np.arange(-5, 6)[:, None]
LOWEST_PITCH, HIGHEST_PITCH = 20, 2000
MARGIN = (REACH + 1) * RATE // LOWEST_PITCH + HNR_WINDOW
# Critical bands (Zwicker 1961), moved a little so that wider bands can be made of them.
BAND_EDGES = np.array(
    [50, 150, 250, 375, 500, 625, 750, 875, 1000, 1200, 1450, 1700, 2000, 2350, 2700, 3100, 3600,
     4300, 5000, 5900, 7000]
)  # fmt: skip
TILT_BANDS = BAND_EDGES.searchsorted([1000, CEPSTRUM_TOP]).tolist()
MIN_HNR, MAX_HNR = -10, 60  # dB; single precision can show no more
# 8.7 minutes, or 32 MB. A longer recording is decoded again, so that memory stays bounded.
MAX_KEPT_SAMPLES = 1 << 23

CYCLE_MEASURES, HARMONIC_MEASURES = ("hnr", "jitter", "shimmer"), ("h1_h2", "h2_h4")
SPECTRAL_MEASURES = ("cpp", "tilt", "bands")


def keeping(sound: Sound) -> list[Analysis]:
    """What keeps the samples from the pass that tracks the pitch, unless they are too many."""
    if (length := sound.length_at(RATE)) > MAX_KEPT_SAMPLES:
        return []
    return [Analysis(RATE, length, MARGIN, lambda _, samples: samples, lambda chunks: chunks[0])]


def measure_voice(
    sound: Sound, times: Floats, f0: Floats, names: Collection[str], kept: Sequence[Floats] = ()
) -> Frames:
    """These measures, and those that come with them, at ``times``. ``kept`` is from ``keeping``.

    ``bands`` has a row for each frame, with the power in each band. Jitter and shimmer are
    ratios, over the ``SUMMARY_HOP`` around the frame. The others are in dB.
    """
    centres = nearest_samples(times, RATE).clip(0, sound.length_at(RATE) - 1)
    periods = np.where((f0 >= LOWEST_PITCH) & (f0 <= HIGHEST_PITCH), RATE / f0, np.nan)
    # A resampler dulls the top tenth of what a sample rate can hold.
    n_bands = int(np.count_nonzero(BAND_EDGES[1:] <= 0.46 * sound.sample_rate))
    step, wanted = CHUNK_SECONDS * RATE, set(names)

    def voice_in(start: int, chunk: Floats) -> Frames:
        own = slice(*centres.searchsorted([start, start + step]))
        return _measure(chunk, centres[own] + (MARGIN - start), periods[own], wanted, n_bands)

    def join(chunks: list[Frames]) -> Frames:
        if len(chunks) == 1:
            return chunks[0]
        return {name: np.concatenate([each.pop(name) for each in chunks]) for name in [*chunks[0]]}

    if not kept:
        return sound.analyse(Analysis(RATE, step, MARGIN, voice_in, join))[0]
    starts = range(0, sound.length_at(RATE), step)
    calls = ((start, kept[0][start : start + step + 2 * MARGIN]) for start in starts)
    return join(map_on_spare_cores(voice_in, calls, len(starts)))


def _measure(
    samples: Floats, centres: Ints, periods: Floats, wanted: set[str], n_bands: int
) -> Frames:
    voiced = np.flatnonzero(periods > 0)
    cycles, rows, frames = (samples, centres[voiced], periods[voiced]), [], {}
    names: list[str] = []
    with np.errstate(divide="ignore", invalid="ignore"):
        if not wanted.isdisjoint(CYCLE_MEASURES):
            span = round(SUMMARY_HOP * RATE) if "jitter" in wanted else 0
            found = compare_cycles(*cycles, DELAYS, span) if len(voiced) else np.empty((3, 0))
            found[found < 0] = np.nan
            found[0] = (10 * np.log10(found[0] / (1 - found[0]).clip(0))).clip(MIN_HNR, MAX_HNR)
            names += CYCLE_MEASURES
            rows += list(found)
        if not wanted.isdisjoint(HARMONIC_MEASURES):
            levels = 10 * np.log10(harmonic_powers(*cycles))
            names += HARMONIC_MEASURES
            rows += list(levels[:-1] - levels[1:])
        if not wanted.isdisjoint(SPECTRAL_MEASURES):
            spectra = rfft(frames_at(samples, hann(WINDOW), centres), overwrite_x=True)
            power = np.square(spectra.view(np.float32), out=spectra.view(np.float32))
            bands = power @ _band_members()
            bands[:, n_bands:] = np.nan
            low, high = TILT_BANDS
            own = bands[voiced]
            tilt = 10 * np.log10(own[:, low:high].sum(axis=1) / own[:, :low].sum(axis=1))
            names += ["tilt", "cpp"]
            rows += [
                tilt,
                _peak_prominence(power[voiced, 2 * FIRST_BIN : 2 * STOP_BIN], periods[voiced]),
            ]
            frames["bands"] = bands
    values = np.full((len(names), len(centres)), np.nan, np.float32)
    if names:
        values[:, voiced] = rows
        values[np.isinf(values)] = np.nan
    return frames | dict(zip(names, values, strict=True))


@lru_cache(maxsize=1)
def _band_members() -> Floats:
    """For the squared real and imaginary part of each bin, the band that it adds to."""
    frequencies = np.arange(WINDOW // 2 + 1).repeat(2)[:, None] * BIN_HZ
    return ((frequencies >= BAND_EDGES[:-1]) & (frequencies < BAND_EDGES[1:])).astype(np.float32)


@lru_cache(maxsize=1)
def _cepstrum_maps() -> tuple[Floats, Floats]:
    """From a log spectrum to its cepstrum; and from that to its line's slope and height."""
    cosines = np.cos(2 * np.pi * np.arange(FIRST_BIN, STOP_BIN)[:, None] * BIN_HZ * QUEFRENCIES)
    cosines -= cosines.mean(axis=0)  # so that gain adds nothing
    line = np.linalg.pinv(np.vander(QUEFRENCIES[::2], 2)).T
    return cosines.astype(np.float32), line.astype(np.float32)


def _peak_prominence(squares: Floats, periods: Floats) -> Floats:
    """How far the cepstrum's peak near the period stands above its regression line, in dB."""
    cosines, line = _cepstrum_maps()
    power = squares[:, ::2] + squares[:, 1::2]
    power += 1e-10 * power.sum(axis=1, keepdims=True)
    cepstra, seconds = np.log(power, out=power) @ cosines, periods / RATE
    places = np.rint((seconds - QUEFRENCIES[0]) / QUEFRENCY_STEP).astype(int)
    near = np.minimum(abs(places + NEAR_PERIOD), len(QUEFRENCIES) - 1)
    peaks = np.log10(abs(cepstra[np.arange(len(places)), near]).max(axis=0))
    slope, height = (np.log10(abs(cepstra[:, ::2]) + 1e-3) @ line).T
    is_seen = (places >= 0) & (places < len(QUEFRENCIES))
    return np.where(is_seen, 20 * (peaks - height - slope * seconds), np.nan)
