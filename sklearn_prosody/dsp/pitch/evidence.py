"""A stretch of sound's pitch path, and for each 10 ms frame the evidence that it is voiced."""

import math
from itertools import pairwise

import numpy as np

from ..._utils.compiling import compiled_fast
from ..._utils.types import Floats, Ints, Mask
from .salience import (
    CELL_FRAMES,
    ENVELOPE_RATE,
    ENVELOPE_TOP,
    FLOOR_REACH,
    FRAME,
    LOWEST,
    PER_OCTAVE,
    PERIODS,
    RATE,
    SOUND_TOP,
    analyse,
    make_variant,
    running_max,
)
from .swipe import make_scales, peak_offset, refine_peak

# Samples around the frames that the longest window, at the lowest fmin, can reach.
PADDING = 18 * FRAME
# Power this far below its surroundings is digital silence, or the rounding of a constant.
SILENCE = 1e-9
ENVELOPE_SHARE, MAX_DISAGREEMENT = 0.6, 0.02
N_HARMONICS = 7
LEVEL_WINDOW = 128
PULSE_REACH = 64  # samples of the envelope: 16 ms, so that even slow creak has a pulse in reach
BAND_EDGES = np.array([1, 5, 10, 16, 27, 42, 56])  # its bins: 60 to 3,500 Hz
N_BANDS = len(BAND_EDGES) - 1
# The columns of the evidence. Those from LEVELS on are logarithms of power, which gain shifts.
F0, IS_LIVE, PERIODICITY = 0, 1, slice(2, 15)
_edges = np.cumsum([15, 1, N_BANDS, N_BANDS, N_HARMONICS, N_HARMONICS, N_HARMONICS]).tolist()
LEVELS, N_COLUMNS = _edges[0], _edges[-1]
LOW_LEVEL, BANDS, BAND_FLOORS, PEAKS, VALLEYS, PEAK_FLOORS = (slice(*p) for p in pairwise(_edges))

# The strength, summed over 10 ms frames, that a move of an octave must gain: little in steps
# that a voice can make (up to 12 octaves a second), and much in a leap.
GLIDE_COST, JUMP_COST, MAX_GLIDE_STEPS = 0.6, 1.7, 4
# In a pause, moving early or late costs the same. This settles it, where rounding otherwise would.
TIE_BREAK = 1e-4

# Samples. A period shorter than this is measured over several, which divides the error.
MIN_LAG = 36
# The waveform may move the pitch by this share, in full where it repeats at least this well.
MAX_CORRECTION, SURE_CORRELATION, UNSURE_CORRELATION = 0.06, 0.8, 0.5


def gather_evidence(samples: Floats, fmin: float, fmax: float) -> Floats:
    """``samples`` are at 8 kHz, with ``PADDING`` more on either side of those to be framed."""
    n_frames = (len(samples) - 2 * PADDING - 1) // FRAME + 1
    sound, low, envelope = split_bands(samples)
    evidence = np.empty((n_frames, N_COLUMNS), np.float32)
    live_cells = _start(evidence, samples, sound, low)
    variant = make_variant(RATE, SOUND_TOP, fmin, fmax, True)
    direct, spectra = analyse(sound, PADDING, n_frames, live_cells, variant, LEVEL_WINDOW)
    slow_variant = make_variant(ENVELOPE_RATE, ENVELOPE_TOP, fmin, fmax, False)
    strength = analyse(envelope, PADDING // 2, n_frames, live_cells, slow_variant)[0]
    _blend(strength, direct)
    path = best_path(strength)
    _pitch_and_periodicity(evidence, sound, low, envelope, direct, strength, path, float(fmin))
    _bands(evidence[:, BANDS], evidence[:, BAND_FLOORS], *spectra[LEVEL_WINDOW][:2])
    scales = make_scales(variant)
    shortest, longest = len(scales[-1].window), len(scales[0].window)
    for scale in scales:
        _harmonics(evidence, shortest, longest, *spectra[len(scale.window)])
    np.log10(evidence[:, LEVELS:] + np.float32(1e-36), out=evidence[:, LEVELS:])
    return evidence


@compiled_fast
def _start(evidence: Floats, samples: Floats, sound: Floats, low: Floats) -> Mask:
    """Fill in the low level, and mark the frames that are not digital silence.

    Returns the cells that have only such frames.
    """
    raw = np.empty((len(evidence), 1), np.float32)
    for frame in range(len(evidence)):
        raw[frame, 0] = _frame_power(samples, frame)
    reach = CELL_FRAMES * FLOOR_REACH // 2
    nearby = running_max(raw, reach, reach)
    live_cells = np.empty(len(evidence) // CELL_FRAMES + 1, np.bool_)
    for cell in range(len(live_cells)):
        live_cells[cell] = cell + 1 < len(live_cells)
    for frame in range(len(evidence)):
        is_live = min(raw[frame, 0], _frame_power(sound, frame)) > SILENCE * nearby[frame, 0]
        evidence[frame, IS_LIVE], evidence[frame, LEVELS] = is_live, _frame_power(low, frame)
        live_cells[frame // CELL_FRAMES] &= is_live
    return live_cells


@compiled_fast
def _frame_power(samples: Floats, frame: int) -> np.float32:
    start = PADDING + frame * FRAME - FRAME // 2
    part, total = samples[start : start + FRAME], np.float32(0)
    for i in range(len(part)):
        total += part[i] * part[i]
    return total


@compiled_fast
def _blend(beats: Floats, direct: Floats) -> None:
    for frame in range(len(beats)):
        for c in range(beats.shape[1]):
            gain = np.float32(ENVELOPE_SHARE) * (beats[frame, c] - direct[frame, c])
            beats[frame, c] = direct[frame, c] + gain


@compiled_fast
def _pitch_and_periodicity(
    evidence: Floats,
    sound: Floats,
    low: Floats,
    envelope: Floats,
    direct: Floats,
    strength: Floats,
    path: Ints,
    fmin: float,
) -> None:
    for frame in range(len(path)):
        centre, row, out = PADDING + frame * FRAME, strength[frame], evidence[frame, PERIODICITY]
        coarse = fmin * 2 ** (refine_peak(row, path[frame])[0] / PER_OCTAVE)
        f0, repeats = refine_pitch(sound, centre, coarse)
        # The whole band is the more exact, unless one high harmonic rules it and leads it astray.
        safer = refine_pitch(low, centre, coarse)[0]
        f0 = f0 if abs(f0 / safer - 1) < MAX_DISAGREEMENT else safer
        evidence[frame, F0] = f0

        lag, length = round(RATE / f0), int(max(1.2 * RATE / f0, 0.6 * FRAME))
        best = np.float32(0)
        for c in range(len(row)):
            best = max(best, row[c])
        out[0], out[1], out[2] = direct[frame, path[frame]], row[path[frame]], best
        out[3] = repeats
        # With the period before and the period after, which tell an onset from an offset.
        out[4] = correlation(low, centre - lag // 2, lag, length)
        out[5] = correlation(low, centre + lag // 2, lag, length)
        out[6] = correlation(sound, centre, lag, 2 * length)
        # The octaves on either side, which show period doubling, and a voice above the range.
        out[7] = correlation(sound, centre, round(2 * RATE / f0), 2 * length)
        out[8] = correlation(sound, centre, round(RATE / f0 / 2), length)
        wide, above = direct[frame], np.float32(0)
        for c in range(len(row), len(wide)):
            above = max(above, wide[c])
        out[9], out[10] = above, wide[min(path[frame] + PER_OCTAVE, len(wide) - 1)]
        out[11] = row[path[frame] - PER_OCTAVE] if path[frame] >= PER_OCTAVE else 0
        out[12] = _peakiness(envelope[centre // 2 - PULSE_REACH : centre // 2 + PULSE_REACH])


@compiled_fast
def _peakiness(envelope: Floats) -> np.float32:
    """Near 0 for an even sound, and near 1 for single pulses that die away, as in creak."""
    total = square = np.float32(1e-30)
    for i in range(len(envelope)):
        total += envelope[i]
        square += envelope[i] * envelope[i]
    return 1 - total * total / (len(envelope) * square)


@compiled_fast
def _bands(levels: Floats, floors: Floats, magnitudes: Floats, floor: Floats) -> None:
    for frame in range(len(levels)):
        row, noise = magnitudes[frame], floor[frame // CELL_FRAMES]
        for band in range(N_BANDS):
            power = noise_power = np.float32(0)
            for k in range(np.uint64(BAND_EDGES[band]), np.uint64(BAND_EDGES[band + 1])):
                power += row[k] * row[k]
                noise_power += noise[k] * noise[k]
            levels[frame, band], floors[frame, band] = power, noise_power


@compiled_fast
def _harmonics(
    evidence: Floats, shortest: int, longest: int, magnitudes: Floats, floor: Floats, stride: int
) -> None:
    """The power on each of the first harmonics, in the valley above it, and of the floor there.

    A frame is read from the next window up from its pitch's own, so that valleys are resolved.
    """
    last = magnitudes.shape[1] - 1
    size = 2 * last
    gain, lowest = (LEVEL_WINDOW / size) ** 2, PERIODS * RATE / size / 2**0.2
    for frame in range(len(evidence)):
        f0, out = evidence[frame, F0], evidence[frame, PEAKS.start :]
        if (f0 < lowest and size < longest) or (f0 >= 2 * lowest and size > shortest):
            continue
        early, late = magnitudes[frame // stride], magnitudes[(frame + stride - 1) // stride]
        spacing = f0 * size / RATE
        for n in range(N_HARMONICS):
            peak = min(int((n + 1) * spacing + 0.5), last)
            valley = min(int((n + 1.5) * spacing + 0.5), last)
            out[n] = gain * (early[peak] ** 2 + late[peak] ** 2) / 2
            out[N_HARMONICS + n] = gain * (early[valley] ** 2 + late[valley] ** 2) / 2
            out[2 * N_HARMONICS + n] = gain * floor[frame // CELL_FRAMES, peak] ** 2


def _pole(hz: float) -> float:
    return math.exp(-2 * math.pi * hz / RATE)


_RUMBLE, _BAND_LOW, _BAND_HIGH, _SMOOTH = _pole(40), _pole(200), _pole(1500), _pole(1000)


@compiled_fast
def split_bands(samples: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the sound without rumble, its low band, and its envelope at half the rate.

    The envelope of the middle band beats at the fundamental even where a telephone removed it.
    """
    sound, low = np.empty(len(samples), np.float32), np.empty(len(samples), np.float32)
    rectified = np.empty(len(samples), np.float32)
    rumble = smooth = smoother = under = band = 0.0
    for i in range(len(samples)):
        x = samples[i] + 1e-25  # keeps the filters out of slow denormal numbers in silence
        rumble = _RUMBLE * rumble + (1 - _RUMBLE) * x
        x -= rumble
        smooth = _SMOOTH * smooth + (1 - _SMOOTH) * x
        smoother = _SMOOTH * smoother + (1 - _SMOOTH) * smooth
        under = _BAND_LOW * under + (1 - _BAND_LOW) * x
        band = _BAND_HIGH * band + (1 - _BAND_HIGH) * (x - under)
        sound[i], low[i], rectified[i] = x, smoother, abs(band)
    envelope = np.zeros(len(samples) // 2, np.float32)
    for i in range(1, len(envelope)):
        envelope[i] = rectified[2 * i - 1] + np.float32(2) * rectified[2 * i] + rectified[2 * i + 1]
    return sound, low, envelope


@compiled_fast
def best_path(strength: Floats) -> Ints:
    """The candidate of each frame that maximises total strength less the cost of moving."""
    n_frames, n_candidates = strength.shape
    step_cost, glide_cost = np.float32(JUMP_COST / PER_OCTAVE), np.float32(GLIDE_COST / PER_OCTAVE)
    ramp = np.empty(n_candidates, np.float32)
    for c in range(n_candidates):
        ramp[c] = c * step_cost
    # A row has room on either side, so that one loop serves every glide of every candidate.
    room = MAX_GLIDE_STEPS
    scores = np.empty((n_frames + 1, n_candidates + 2 * room), np.float32)
    tops = np.empty(n_frames + 1, np.float32)
    for frame in range(n_frames + 1):
        for c in range(room):
            scores[frame, c] = scores[frame, room + n_candidates + c] = LOWEST
    for c in range(n_candidates):
        scores[0, room + c] = 0
    tops[n_frames] = -LOWEST  # so that the search for the last candidate looks at them all
    for frame in range(n_frames):
        wide, before, top = scores[frame], scores[frame, room:], LOWEST
        after, gain = scores[frame + 1, room:], strength[frame]
        # With a linear cost, the best origin of every candidate takes one sweep each way.
        reach = LOWEST
        for c in range(n_candidates):
            reach = max(reach, before[c] + ramp[c])
            top = max(top, before[c])
            after[c] = reach - ramp[c]
        reach, tops[frame] = LOWEST, top
        for c in range(n_candidates - 1, -1, -1):
            reach = max(reach, before[np.uint64(c)] - ramp[np.uint64(c)])
            after[np.uint64(c)] = max(after[np.uint64(c)], reach + ramp[np.uint64(c)])
        for c in range(n_candidates):
            score = after[c]
            for steps in range(1, MAX_GLIDE_STEPS + 1):
                origin = max(wide[np.uint64(c + room - steps)], wide[np.uint64(c + room + steps)])
                score = max(score, origin - np.float32(steps) * glide_cost)
            # Negative strength is only noise, and must not push the path about in a pause.
            after[c] = score + (max(gain[c], np.float32(0)) - top)
    path = np.empty(n_frames, np.int64)
    best = 0
    for frame in range(n_frames - 1, -1, -1):
        row, following, top = scores[frame + 1, room:], best, LOWEST
        # A candidate further off than this costs more to reach than even the best one gains.
        far = room + 1 + int(min((tops[frame + 1] - row[following]) / step_cost, n_candidates))
        for c in range(max(following - far, 0), min(following + far + 1, n_candidates)):
            steps = abs(c - following) if frame + 1 < n_frames else 0
            cost = glide_cost if steps <= MAX_GLIDE_STEPS else step_cost
            score = row[c] - np.float32(steps) * (cost + np.float32(TIE_BREAK))
            if score > top:
                best, top = c, score
        path[frame] = best
    # The cost holds the path back on a slope; climb to the nearby peak.
    for frame in range(n_frames):
        row = strength[frame]
        for _ in range(2):
            c = path[frame]
            if c + 1 < n_candidates and row[c + 1] > row[c]:
                path[frame] = c + 1
            elif c > 0 and row[c - 1] > row[c]:
                path[frame] = c - 1
    return path


@compiled_fast
def correlation(samples: Floats, centre: int, lag: int, length: int) -> float:
    """How alike two tapered stretches are that lie ``lag`` apart around ``centre``."""
    start = centre - (length + lag) // 2
    early, late = samples[start : start + length], samples[start + lag : start + lag + length]
    cross = early_power = late_power = np.float32(0)
    middle, slope = np.float32((length - 1) / 2), np.float32(2 / length)
    for i in range(len(late)):
        place = (np.float32(np.int32(i)) - middle) * slope
        weight = np.float32(1) - place * place
        cross += weight * early[i] * late[i]
        early_power += weight * early[i] * early[i]
        late_power += weight * late[i] * late[i]
    # Beside digital silence one power can underflow while the product does not.
    return float(cross) / math.sqrt((float(early_power) + 1e-35) * (float(late_power) + 1e-35))


@compiled_fast
def refine_pitch(samples: Floats, centre: int, f0: float) -> tuple[float, float]:
    """Move a pitch to the nearest peak of the correlation; also return that peak's height."""
    period = RATE / f0
    expected = period * math.ceil(MIN_LAG / period)
    lag, length = round(expected), int(max(2.5 * period, 1.5 * FRAME))
    before = correlation(samples, centre, lag - 1, length)
    peak = correlation(samples, centre, lag, length)
    after = correlation(samples, centre, lag + 1, length)
    while max(before, after) > peak and abs(lag - expected) < MAX_CORRECTION * expected:
        if after > before:
            lag += 1
            before, peak, after = peak, after, correlation(samples, centre, lag + 1, length)
        else:
            lag -= 1
            before, peak, after = correlation(samples, centre, lag - 1, length), before, peak
    if peak < max(before, after):
        return f0, peak
    trust = (peak - UNSURE_CORRELATION) / (SURE_CORRELATION - UNSURE_CORRELATION)
    correction = expected / (lag + peak_offset(before, peak, after)) - 1
    return f0 * (1 + min(max(trust, 0.0), 1.0) * correction), peak
