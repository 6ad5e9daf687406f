"""Voice quality and the spectrum, frame by frame. They need the pitch, so they come after it.

The loops over cycles take samples, and for each frame its centre and its period, both in samples.
The samples must reach ``REACH + 1`` periods and ``HNR_WINDOW`` samples beyond every centre.
"""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from scipy.fft import rfft

from .._utils.compiling import compiled_fast
from .._utils.parallel import map_on_spare_cores
from .._utils.types import Floats, Ints
from .grid import nearest_samples
from .rumble import above_rumble
from .sound import Analysis, Sound
from .spectra import bels, frames_at, hann

REACH = 2
# Samples at 16 kHz: 1/75 s, as in Praat's cross-correlation method.
HNR_WINDOW = 213
# A stretch of voice is sought again this share of a period either side of where the pitch track
# puts it. A single cycle strays further.
SEARCH, CYCLE_SEARCH = 0.1, 0.25
# A cycle is known by the part around its peak, as its ends belong to the cycles beside it. That
# part begins this share of a period before the peak, and lasts for this share.
LEAD, SPAN = 0.25, 0.75
# Two cycles less alike than this are not compared; nor, as in Praat, if one is so much stronger.
MIN_LIKENESS, MAX_AMPLITUDE_RATIO = 0.5, 1.6
# In noise, a match can slip by one swing of a formant. So a period that differs from the last by
# this share counts only if the cycles are this much alike.
SLIP, SURE_LIKENESS = 0.08, 0.85
TAPS, STEPS = 12, 32
# Loops run over whole multiples of so many samples, and mask the rest. Left to itself, the compiler
# takes the rest one by one, which for a single cycle is most of the time.
LANES = 32
_at = np.uint32  # an index that cannot be negative lets a loop run on vectors

Frames: TypeAlias = dict[str, Floats]
RATE, CHUNK_SECONDS = 16_000, 5
# 40 ms, which holds three periods of a 75 Hz voice.
WINDOW = 640
# Seconds. With frames further apart, a summary would depend on where they happen to fall.
SUMMARY_HOP = 0.01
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
# No voice's spectrum falls to this share of its power from one band to the next but one, and stays.
CLIFF = 10**-3.5
MIN_HNR, MAX_HNR = -10, 60  # dB; single precision can show no more
# 8.7 minutes, or 32 MB. A longer recording is decoded again, so that memory stays bounded.
MAX_KEPT_SAMPLES = 1 << 23
CYCLE_MEASURES, HARMONIC_MEASURES = ("hnr", "jitter", "shimmer"), ("h1_h2", "h2_h4")
SPECTRAL_MEASURES = ("cpp", "tilt", "bands")


def keeping(sound: Sound) -> list[Analysis]:
    """What keeps the samples from the pass that tracks the pitch, unless they are too many."""
    if (length := sound.length_at(RATE)) > MAX_KEPT_SAMPLES:
        return []
    return [above_rumble(Analysis(RATE, length, MARGIN, lambda _, x: x, lambda chunks: chunks[0]))]


def measure_voice(
    sound: Sound, times: Floats, f0: Floats, names: Collection[str], kept: Sequence[Floats] = ()
) -> Frames:
    """These measures, and those that come with them, at ``times``. ``kept`` is from ``keeping``.

    ``bands`` has a row for each frame, with the power in each band. Jitter and shimmer are
    ratios, over the ``SUMMARY_HOP`` around the frame. The others are in dB.
    """
    centres = nearest_samples(times, RATE).clip(0, sound.length_at(RATE) - 1)
    periods = np.where((f0 >= LOWEST_PITCH) & (f0 <= HIGHEST_PITCH), RATE / f0, np.nan)
    step, wanted = CHUNK_SECONDS * RATE, set(names)

    def voice_in(start: int, chunk: Floats) -> Frames:
        own = slice(*centres.searchsorted([start, start + step]))
        return _measure(chunk, centres[own] + (MARGIN - start), periods[own], wanted)

    def join(chunks: list[Frames]) -> Frames:
        frames = {
            name: np.concatenate([each.pop(name) for each in chunks]) for name in [*chunks[0]]
        }
        if "bands" in frames:
            n_held = _count_held(frames["bands"], sound.sample_rate)
            frames["bands"][:, n_held:] = np.nan
            frames["tilt"] += 0 if n_held >= TILT_BANDS[1] else np.nan
        return frames

    if not kept:
        return sound.analyse(above_rumble(Analysis(RATE, step, MARGIN, voice_in, join)))[0]
    starts = range(0, sound.length_at(RATE), step)
    calls = ((start, kept[0][start : start + step + 2 * MARGIN]) for start in starts)
    return join(map_on_spare_cores(voice_in, calls, len(starts)))


def _count_held(bands: Floats, sample_rate: float) -> int:
    """The bands that a recording holds. One that was resampled upwards ends in a cliff."""
    density = bands.sum(axis=0) / np.diff(BAND_EDGES)
    above = np.maximum.accumulate(density[::-1])[::-1]
    # The band between the two holds the cliff itself.
    is_cliff = (above[2:] < CLIFF * density[:-2]) & (BAND_EDGES[1:-2] >= CEPSTRUM_TOP)
    # A resampler dulls the top tenth of what a sample rate can hold.
    top = BAND_EDGES[1:-2].min(where=is_cliff, initial=int(0.46 * sample_rate))
    return int(np.count_nonzero(BAND_EDGES[1:] <= top))


def _measure(samples: Floats, centres: Ints, periods: Floats, wanted: set[str]) -> Frames:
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
    slope, height = (bels(abs(cepstra[:, ::2]) + 1e-3) @ line).T
    is_seen = (places >= 0) & (places < len(QUEFRENCIES))
    return np.where(is_seen, 20 * (peaks - height - slope * seconds), np.nan)


def _delay_filters() -> Floats:
    """Windowed sinc filters that read the signal a step of 1 / STEPS between two samples."""
    places = np.arange(TAPS) - (TAPS // 2 - 1) - np.arange(STEPS)[:, None] / STEPS
    filters = np.sinc(places) * np.cos(np.pi * places / TAPS) ** 2
    return (filters / filters.sum(axis=1, keepdims=True)).astype(np.float32)


DELAYS = _delay_filters()


@compiled_fast
def harmonic_powers(samples: Floats, centres: Ints, periods: Floats) -> Floats:
    """The power at 1, 2 and 4 times the pitch, under a Hann window of four periods."""
    powers, one = np.empty((3, len(centres)), np.float32), np.float32(1)
    for frame in range(len(centres)):
        half, step = int(REACH * periods[frame]), np.float32(math.pi / 4 / periods[frame])
        first = _at(centres[frame] - half)
        re1 = im1 = re2 = im2 = re4 = im4 = np.float32(0)
        for i in range(_at(2 * half + 1)):
            # Series, and then doubling the angle, run on vectors. The library's sine does not.
            angle = np.float32(np.int32(i - half)) * step
            square, cos, sin = angle * angle, one, one
            for n in range(10, 0, -2):
                cos = one - cos * square * np.float32(1 / (n * (n - 1)))
                sin = one - sin * square * np.float32(1 / (n * (n + 1)))
            value, sin = samples[first + i] * cos * cos, sin * angle
            for _ in range(3):
                cos, sin = cos * cos - sin * sin, (cos + cos) * sin
            re1, im1 = re1 + value * cos, im1 + value * sin
            cos, sin = cos * cos - sin * sin, (cos + cos) * sin
            re2, im2 = re2 + value * cos, im2 + value * sin
            cos, sin = cos * cos - sin * sin, (cos + cos) * sin
            re4, im4 = re4 + value * cos, im4 + value * sin
        powers[0, frame] = re1 * re1 + im1 * im1
        powers[1, frame] = re2 * re2 + im2 * im2
        powers[2, frame] = re4 * re4 + im4 * im4
    return powers


@compiled_fast
def compare_cycles(
    samples: Floats, centres: Ints, periods: Floats, delays: Floats, span: int
) -> Floats:
    """Each frame's correlation over one period, its jitter and its shimmer; -1 where unknown.

    Jitter and shimmer compare each cycle in ``span`` samples with those before and after it.
    """
    found = np.zeros((3, len(centres)))
    work = np.zeros((2, HNR_WINDOW + int(periods.max()) + 2 * LANES), np.float32)
    lags, likeness, amplitudes = np.zeros(3), np.empty(3), np.empty(3)
    for frame in range(len(centres)):
        period, n_timed, n_weighed = periods[frame], 0, 0
        size, n_cycles = int(period + 0.5), max(round(span / period), int(span > 0))
        length = max(HNR_WINDOW, size)
        first = centres[frame] - (length + size) // 2
        found[0, frame] = _match(samples, first, length, period, SEARCH, delays, work)[1]
        for cycle in range(n_cycles):
            first = centres[frame] + int((cycle - n_cycles / 2) * period)
            peak = _peak(samples, first, size)
            for side in range(2):
                lag = period if side else -period
                lags[side], likeness[side] = _match(
                    samples,
                    peak - int(LEAD * size),
                    int(SPAN * size),
                    lag,
                    CYCLE_SEARCH,
                    delays,
                    work,
                )
            step = 2 * abs(lags[1] + lags[0]) / (lags[1] - lags[0])
            if min(likeness[0], likeness[1]) < (SURE_LIKENESS if step > SLIP else MIN_LIKENESS):
                continue
            found[1, frame] += step
            n_timed += 1
            for side in range(3):
                amplitudes[side] = _amplitude(samples, peak + lags[side], 0.2 * period)
            before, after, own = amplitudes[0], amplitudes[1], amplitudes[2]
            if max(before, after, own) < MAX_AMPLITUDE_RATIO * min(before, after, own):
                found[2, frame] += abs(own - before) / (own + before)
                found[2, frame] += abs(own - after) / (own + after)
                n_weighed += 1
        found[1, frame] = found[1, frame] / n_timed if n_timed else -1
        found[2, frame] = found[2, frame] / n_weighed if n_weighed else -1
    return found


@compiled_fast
def _padded(size: int) -> np.uint32:
    return _at((size + LANES - 1) & -LANES)


@compiled_fast
def _mask(i: np.uint32, size: int) -> np.float32:
    return np.float32(np.int32(i) < np.int32(size))


@compiled_fast
def _peak(samples: Floats, first: int, size: int) -> int:
    """The sample that lies furthest from zero."""
    peak, height = np.int64(first), np.float32(0)
    for i in range(_at(first), _at(first + size)):
        if abs(samples[i]) > height:
            peak, height = np.int64(i), abs(samples[i])
    return int(peak)


@compiled_fast
def _amplitude(samples: Floats, centre: float, reach: float) -> float:
    """The root mean square under a bell."""
    count = square = np.float32(0)
    first = math.ceil(centre - reach)
    offset, step = np.float32((first - centre) / reach), np.float32(1 / reach)
    for i in range(_padded(int(centre + reach) + 1 - first)):
        place, value = offset + np.float32(np.int32(i)) * step, samples[_at(first) + i]
        weight = max(np.float32(1) - place * place, np.float32(0)) ** 2
        weight *= weight
        count, square = count + weight, square + weight * value * value
    return math.sqrt(square / count)


@compiled_fast
def _match(
    samples: Floats,
    first: int,
    length: int,
    lag: float,
    search: float,
    delays: Floats,
    work: Floats,
) -> tuple[float, float]:
    """The lag near ``lag`` at which these samples recur, and how well they correlate there."""
    zero, size, own, other = np.float32(0), _padded(length), work[0], work[1]
    reach = int(search * abs(lag)) + 2
    low = first + round(lag) - reach
    power = energy = zero
    for i in range(size):
        own[i] = samples[_at(first) + i] * _mask(i, length)
        power += own[i] * own[i]
        energy += samples[_at(low) + i] ** 2 * _mask(i, length)

    best = before = last = np.float32(0)
    place = 0.0
    for start in range(low, low + 2 * reach + 1):
        product = zero
        for i in range(size):
            product += own[i] * samples[_at(start) + i]
        score = product / np.sqrt(max(energy, np.float32(1e-30)))
        if start > low + 1 and before < last >= score:  # a parabola through the three
            shift = np.float32(0.5) * (score - before) / (last + last - before - score)
            top = np.float32(last + np.float32(0.25) * (score - before) * shift)
            if top > best:
                best, place = top, start - 1 + np.float64(shift)
        before, last = last, score
        energy += samples[_at(start + length)] ** 2 - samples[_at(start)] ** 2
    if best <= 0:
        return lag, 0.0 if power > 0 else -1.0

    # A parabola is too rough for a clean voice. So read the other cycle between its samples, and
    # let its slope take up what is left of the shift.
    steps = round(place * STEPS)
    start, weights = steps // STEPS - TAPS // 2, delays[steps % STEPS]
    for i in range(_padded(length + 2)):
        value = zero
        for tap in range(TAPS):
            value += weights[tap] * samples[_at(start + tap) + i]
        other[i] = value
    xy = xd = yy = yd = dd = zero
    for i in range(size):
        x, y = own[i], other[i + _at(1)] * _mask(i, length)
        d = (other[i + _at(2)] - other[i]) * _mask(i, length)
        xy, xd, yy, yd, dd = xy + x * y, xd + x * d, yy + y * y, yd + y * d, dd + d * d
    determinant = np.float64(yy) * dd - np.float64(yd) * yd
    if determinant <= 0 or xy <= 0:
        return lag, 0.0
    gain = (np.float64(xy) * dd - np.float64(xd) * yd) / determinant
    lean = (xd - gain * yd) / dd
    shift = min(max(2 * lean / gain, -0.5), 0.5)
    return steps / STEPS - first + shift, math.sqrt(max(gain * xy + lean * xd, 0) / power)
