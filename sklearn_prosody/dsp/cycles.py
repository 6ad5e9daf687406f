"""How each cycle of a voice compares with its neighbours, and how strong its harmonics are.

The loops take samples, and for each frame its centre and its period, both in samples. The samples
must reach ``REACH + 1`` periods and ``HNR_WINDOW`` samples beyond every centre.
"""

import math

import numpy as np

from .._utils.compiling import compiled_fast
from .._utils.types import Floats, Ints

REACH = 2
# Samples at 16 kHz: 1/75 s, as in Praat's cross-correlation method.
HNR_WINDOW = 213
# A cycle is sought this share of a period either side of where the pitch track puts it.
SEARCH = 0.1
# Two cycles less alike than this are not compared; nor, as in Praat, if one is so much stronger.
MIN_LIKENESS, MAX_AMPLITUDE_RATIO = 0.5, 1.6
# In noise, a match can slip by one swing of a formant. So a period that differs from the last by
# this share counts only if the cycles are this much alike.
SLIP, SURE_LIKENESS = 0.08, 0.9
TAPS, STEPS = 12, 32


def _delay_filters() -> Floats:
    """Windowed sinc filters that read the signal a step of 1 / STEPS between two samples."""
    places = np.arange(TAPS) - (TAPS // 2 - 1) - np.arange(STEPS)[:, None] / STEPS
    filters = np.sinc(places) * np.cos(np.pi * places / TAPS) ** 2
    return (filters / filters.sum(axis=1, keepdims=True)).astype(np.float32)


DELAYS = _delay_filters()
# Loops run over whole multiples of so many samples, and mask the rest. Left to itself, the compiler
# takes the rest one by one, which for a single cycle is most of the time.
LANES = 32
_at = np.uint32  # an index that cannot be negative lets a loop run on vectors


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
        found[0, frame] = _match(samples, first, length, period, delays, work)[1]
        offset = _mean(samples, centres[frame] - size, 2 * size)
        for cycle in range(n_cycles):
            first = centres[frame] + int((cycle - n_cycles / 2) * period)
            peak = _peak(samples, first, size, offset)
            for side in range(2):
                lag = period if side else -period
                lags[side], likeness[side] = _match(
                    samples, peak - size // 2, size, lag, delays, work
                )
            step = 2 * abs(lags[1] + lags[0]) / (lags[1] - lags[0])
            if min(likeness[0], likeness[1]) < (SURE_LIKENESS if step > SLIP else MIN_LIKENESS):
                continue
            found[1, frame] += step
            n_timed += 1
            for side in range(3):
                amplitudes[side] = _amplitude(samples, peak + lags[side], 0.2 * period, offset)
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
def _mean(samples: Floats, first: int, size: int) -> np.float32:
    total = np.float32(0)
    for i in range(_padded(size)):
        total += samples[_at(first) + i] * _mask(i, size)
    return total / np.float32(size)


@compiled_fast
def _peak(samples: Floats, first: int, size: int, mean: np.float32) -> int:
    """The sample that lies furthest from the mean."""
    peak, height = np.int64(first), np.float32(0)
    for i in range(_at(first), _at(first + size)):
        if abs(samples[i] - mean) > height:
            peak, height = np.int64(i), abs(samples[i] - mean)
    return int(peak)


@compiled_fast
def _amplitude(samples: Floats, centre: float, reach: float, mean: np.float32) -> float:
    """The root mean square under a bell."""
    count = square = np.float32(0)
    first = math.ceil(centre - reach)
    offset, step = np.float32((first - centre) / reach), np.float32(1 / reach)
    for i in range(_padded(int(centre + reach) + 1 - first)):
        place, value = offset + np.float32(np.int32(i)) * step, samples[_at(first) + i] - mean
        weight = max(np.float32(1) - place * place, np.float32(0)) ** 2
        weight *= weight
        count, square = count + weight, square + weight * value * value
    return math.sqrt(square / count)


@compiled_fast
def _match(
    samples: Floats, first: int, length: int, lag: float, delays: Floats, work: Floats
) -> tuple[float, float]:
    """The lag near ``lag`` at which these samples recur, and how well they correlate there."""
    zero, size, own, other = np.float32(0), _padded(length), work[0], work[1]
    reach = int(SEARCH * abs(lag)) + 2
    low, mean = first + round(lag) - reach, _mean(samples, first, length)
    power = energy = zero
    for i in range(size):
        own[i] = (samples[_at(first) + i] - mean) * _mask(i, length)
        power += own[i] * own[i]
        energy += (samples[_at(low) + i] - mean) ** 2 * _mask(i, length)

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
        energy += (samples[_at(start + length)] - mean) ** 2 - (samples[_at(start)] - mean) ** 2
    if best <= 0:
        return lag, 0.0 if power > 0 else -1.0

    # A parabola is too rough for a clean voice. So read the other cycle between its samples, and
    # let its slope take up what is left of the shift.
    steps = round(place * STEPS)
    start, weights = steps // STEPS - TAPS // 2, delays[steps % STEPS]
    for i in range(_padded(length + 2)):
        value = -mean
        for tap in range(TAPS):
            value += weights[tap] * samples[_at(start + tap) + i]
        other[i] = value
    total = xy = xd = yy = yd = dd = zero
    for i in range(size):
        x, y = own[i], other[i + _at(1)] * _mask(i, length)
        d = (other[i + _at(2)] - other[i]) * _mask(i, length)
        xy, xd, yy, yd, dd = xy + x * y, xd + x * d, yy + y * y, yd + y * d, dd + d * d
        total += y
    spread = np.float64(yy) - total * total / length
    determinant = spread * dd - np.float64(yd) * yd
    if determinant <= 0 or xy <= 0:
        return lag, 0.0
    gain = (np.float64(xy) * dd - np.float64(xd) * yd) / determinant
    lean = (xd - gain * yd) / dd
    shift = min(max(2 * lean / gain, -0.5), 0.5)
    return steps / STEPS - first + shift, math.sqrt(max(gain * xy + lean * xd, 0) / power)
