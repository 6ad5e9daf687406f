"""A stretch of sound's pitch path, and for each 10 ms frame the evidence that it is voiced."""

import math
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ..._utils.compiling import compiled_fast
from ..._utils.types import Floats, Ints, Mask
from ..spectra import bels, bin_magnitudes, hann
from .salience import (
    CELL_FRAMES,
    ENVELOPE_RATE,
    ENVELOPE_TOP,
    FLOOR_REACH,
    FRAME,
    LOWEST,
    PER_OCTAVE,
    RATE,
    SOUND_TOP,
    STRIDE,
    analyse,
    make_variant,
    noise_floor,
    running_max,
)
from .swipe import SwipeVariant, peak_offset, refine_peak

# Samples around the frames that the longest window, at the lowest fmin, can reach.
PADDING = 20 * FRAME
# Samples by which the vocal tract's ringing and our filters lag behind the vocal folds.
DELAY = 8
# Power this far below its surroundings is digital silence, or the rounding of a constant.
SILENCE = 1e-9
# The envelope's share of the strength at three pitches. It is greatest where a deep voice's first
# formant could pass for a pitch. A voice higher than that has too few harmonics to beat.
ENVELOPE_HZ, ENVELOPE_SHARES = (100, 400, 650), (0.5, 0.82, 0.5)
# A pitch outside the range that was asked for counts for this share of its strength.
OUTSIDE_SHARE = 0.8
N_HARMONICS = 7
LEVEL_WINDOW = 128
PULSE_REACH = 64  # samples of the envelope: 16 ms, so that even slow creak has a pulse in reach
BAND_EDGES = np.array([1, 3, 5, 8, 12, 18, 27, 42, 56])  # its bins: 60 to 3,500 Hz
N_BANDS = len(BAND_EDGES) - 1
# The columns of the evidence. Those from LEVELS on are logarithms of power, which gain shifts.
F0, IS_LIVE, PERIODICITY = 0, 1, slice(2, 15)
_edges = np.cumsum([15, 1, N_BANDS, N_BANDS, N_HARMONICS, N_HARMONICS, N_HARMONICS]).tolist()
STRENGTH, REPETITION, LEVELS, N_COLUMNS = 3, 6, _edges[0], _edges[-1]
LOW_LEVEL, BANDS, BAND_FLOORS, PEAKS, VALLEYS, PEAK_FLOORS = (slice(*p) for p in pairwise(_edges))

# The strength, summed over the spectra, that a move of an octave must gain: little in steps
# that a voice can make (up to 12 octaves a second), and much in a leap.
GLIDE_COST, JUMP_COST, MAX_GLIDE_STEPS = 0.5, 1.4, 8
# Between two spectra whose pitches differ by more than this share, the path has leapt.
MAX_STEP = 0.45
# In a pause, moving early or late costs the same. This settles it, where rounding otherwise would.
TIE_BREAK = 1e-4

# Samples. A period shorter than this is measured over several, which divides the error.
MIN_LAG = 36
# The waveform may move the pitch by this share, and does so in full if it repeats exactly.
MAX_CORRECTION = 0.12


def gather_evidence(samples: Floats, fmin: float, fmax: float) -> Floats:
    """``samples`` are at 8 kHz, with ``PADDING`` more on either side of those to be framed."""
    n_frames = (len(samples) - 2 * PADDING - 1) // FRAME + 1
    sound, low, envelope = split_bands(samples[DELAY:])
    evidence, n_rows = np.empty((n_frames, N_COLUMNS), np.float32), n_frames // STRIDE + 1
    live_cells = _start(evidence, samples, sound, low)
    variant = make_variant(RATE, SOUND_TOP, fmin, fmax)
    direct, spectra = analyse(sound, PADDING, n_rows, live_cells, variant)
    slow_variant = make_variant(ENVELOPE_RATE, ENVELOPE_TOP, fmin, fmax)
    strength = analyse(envelope, PADDING // 2, n_rows, live_cells, slow_variant)[0]
    of_sound, of_envelope = _blend(variant, fmin, fmax)
    strength = of_sound * direct + of_envelope * strength
    rows = _along_path(best_path(strength), strength, direct, variant.fmin)
    _harmonics(rows, *spectra[-2])  # of 64 ms, whatever the range
    _each_frame(evidence, rows, sound, low, envelope)
    levels = bin_magnitudes(sound, hann(LEVEL_WINDOW), PADDING, FRAME, n_frames)
    _bands(evidence, levels, noise_floor(levels, CELL_FRAMES, live_cells))
    evidence[:, LEVELS:] = bels(evidence[:, LEVELS:])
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


@lru_cache(maxsize=16)
def _blend(variant: SwipeVariant, fmin: float, fmax: float) -> Floats:
    """What each candidate's strength in the sound counts for, and that in the envelope."""
    share = np.interp(np.log(variant.candidates), np.log(ENVELOPE_HZ), ENVELOPE_SHARES)
    weights = np.full(len(share), OUTSIDE_SHARE)
    weights[variant.count_up_to(fmin) - 1 : variant.count_up_to(fmax) + 1] = 1
    return (weights * [1 - share, share]).astype(np.float32)


@compiled_fast
def _along_path(path: Ints, strength: Floats, direct: Floats, lowest: float) -> Floats:
    """A row of evidence for each spectrum, with its pitch and its strengths."""
    rows, last = np.zeros((len(path), N_COLUMNS), np.float32), strength.shape[1] - 1
    for i, c in enumerate(path):
        rows[i, F0] = lowest * 2 ** (refine_peak(strength[i], c)[0] / PER_OCTAVE)
        out = rows[i, PERIODICITY]
        out[0], out[1] = direct[i, c], strength[i, c]
        out[2], out[3] = direct[i, min(c + PER_OCTAVE, last)], strength[i, max(c - PER_OCTAVE, 0)]
    return rows


@compiled_fast
def _harmonics(rows: Floats, magnitudes: Floats, floor: Floats) -> None:
    """The power on each of the first harmonics, in the valley above it, and of the floor there.

    Each harmonic also draws the pitch to its own, as far as it stands out of the noise.
    """
    last = magnitudes.shape[1] - 1
    gain = (LEVEL_WINDOW / 2 / last) ** 2
    for i in range(len(rows)):
        row, noise, out = magnitudes[i], floor[i * STRIDE // CELL_FRAMES], rows[i, PEAKS.start :]
        spacing = rows[i, F0] * 2 * last / RATE
        pull, weights, under = 0.0, 3.0, row[min(int(spacing / 2 + 0.5), last)]
        for n in range(1, N_HARMONICS + 1):
            k = min(int(n * spacing + 0.5), last - 2)
            k += int(row[k + 1] > row[k]) - int(row[k - 1] > row[k])
            left, peak, right = row[k - 1], row[k] + 1e-18, row[k + 1]
            over = row[min(int((n + 0.5) * spacing + 0.5), last)]
            # Under a Hann window, three bins give a partial's frequency exactly.
            miss = k + 2 * (right - left) / (left + 2 * peak + right) - n * spacing
            clutter = (2 * noise[k] ** 2 + (under**2 + over**2) / 4) / peak**2
            weight = max(1 / (clutter + 0.04) - 2, 0) * (abs(miss) < 1)
            pull, weights, under = pull + weight * n * miss, weights + weight * n * n, over
            out[n - 1], out[N_HARMONICS + n - 1] = gain * peak**2, gain * over**2
            out[2 * N_HARMONICS + n - 1] = gain * noise[k] ** 2
        rows[i, F0] *= 1 + pull / weights / spacing


@compiled_fast
def _each_frame(
    evidence: Floats, rows: Floats, sound: Floats, low: Floats, envelope: Floats
) -> None:
    """Read each frame between its spectra, and add how well the waveform repeats there."""
    for frame in range(len(evidence)):
        early, late = rows[frame // STRIDE], rows[(frame + STRIDE - 1) // STRIDE]
        if abs(early[F0] - late[F0]) > MAX_STEP * min(early[F0], late[F0]):
            early = late = early if early[STRENGTH] > late[STRENGTH] else late
        centre, own = PADDING + frame * FRAME, evidence[frame]
        for i in range(PEAKS.start, N_COLUMNS):
            own[i] = np.float32(0.5) * (early[i] + late[i])
        out = own[PERIODICITY]
        for i in range(4):
            out[i] = np.float32(0.5) * (early[PERIODICITY.start + i] + late[PERIODICITY.start + i])
        guess = math.sqrt(early[F0] * late[F0])
        if early[STRENGTH] * late[STRENGTH] < 0:  # a spectrum with no strength has no pitch
            guess = early[F0] if early[STRENGTH] > 0 else late[F0]
        f0, own[REPETITION] = refine_pitch(sound, centre, guess)
        own[F0], lag, length = f0, round(RATE / f0), int(max(1.2 * RATE / f0, 0.6 * FRAME))
        # With the period before and the period after, which tell an onset from an offset.
        for side, shift in enumerate((-(lag // 2), lag // 2)):
            out[5 + side] = correlation(low, centre + shift, lag, length)
            out[7 + side] = correlation(sound, centre + shift, lag, length)
        # The octaves on either side, which show period doubling, and tell a voice from rumble.
        out[9] = correlation(sound, centre, round(2 * RATE / f0), 2 * length)
        out[10] = correlation(sound, centre, round(RATE / f0 / 2), length)
        out[11] = correlation(low, centre, round(RATE / f0 / 2), length)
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
def _bands(evidence: Floats, magnitudes: Floats, floor: Floats) -> None:
    for frame in range(len(evidence)):
        row, noise = magnitudes[frame], floor[frame // CELL_FRAMES]
        for band in range(N_BANDS):
            power = noise_power = np.float32(0)
            for k in range(np.uint64(BAND_EDGES[band]), np.uint64(BAND_EDGES[band + 1])):
                power += row[k] * row[k]
                noise_power += noise[k] * noise[k]
            evidence[frame, BANDS.start + band] = power
            evidence[frame, BAND_FLOORS.start + band] = noise_power


def _pole(hz: float) -> float:
    return math.exp(-2 * math.pi * hz / RATE)


_RUMBLE, _BAND_LOW, _BAND_HIGH, _SMOOTH = _pole(80), _pole(200), _pole(1500), _pole(500)
# A Butterworth filter of fourth order, as two loops of two integrators each.
_CUT, _DAMPINGS = 2 * math.pi * 50 / RATE, (1.848, 0.765)


@compiled_fast
def split_bands(samples: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the sound without rumble, its low band, and its envelope at half the rate.

    The envelope of the middle band beats at the fundamental even where a telephone removed it.
    """
    sound, low = np.empty(len(samples), np.float32), np.empty(len(samples), np.float32)
    rectified = np.empty(len(samples), np.float32)
    rumble = smooth = smoother = under = band = low1 = band1 = low2 = band2 = 0.0
    for i in range(len(samples)):
        x = (
            samples[i] + (i & 1) * 1e-15
        )  # keeps the filters out of slow denormal numbers in silence
        low1, low2 = low1 + _CUT * band1, low2 + _CUT * band2
        first = x - low1 - _DAMPINGS[0] * band1
        x = first - low2 - _DAMPINGS[1] * band2
        band1, band2 = band1 + _CUT * first, band2 + _CUT * x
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
    lag, length = round(expected), int(max(3 * period, 2 * FRAME))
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
    correction = expected / (lag + peak_offset(before, peak, after)) - 1
    return f0 * (1 + max(peak, 0) ** 2 * correction), peak
