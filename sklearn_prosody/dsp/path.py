"""The pitch path: a Viterbi search through the strengths, then a close look at the waveform."""

import math

import numpy as np

from .._jit import compiled_fast
from .._types import Floats, Ints
from .salience import FRAME, PER_OCTAVE, RATE
from .swipe import peak_offset

# The strength, summed over 10 ms frames, that a move of an octave must gain: little in steps
# that a voice can make (up to 12 octaves a second), and much in a leap.
GLIDE_COST, JUMP_COST, MAX_GLIDE_STEPS = 0.6, 1.7, 4
# Samples. A period shorter than this is measured over several, which divides the error.
MIN_LAG = 36
# The waveform may move the pitch by this share, in full where it repeats at least this well.
MAX_CORRECTION, SURE_CORRELATION, UNSURE_CORRELATION = 0.06, 0.8, 0.5


@compiled_fast
def best_path(strength: Floats) -> Ints:
    """The candidate of each frame that maximises total strength less the cost of moving."""
    n_frames, n_candidates = strength.shape
    step_cost, glide_cost = np.float32(JUMP_COST / PER_OCTAVE), np.float32(GLIDE_COST / PER_OCTAVE)
    ramp = np.empty(n_candidates, np.float32)
    for c in range(n_candidates):
        ramp[c] = c * step_cost
    scores = np.zeros((n_frames + 1, n_candidates), np.float32)
    for frame in range(n_frames):
        before, after, gain = scores[frame], scores[frame + 1], strength[frame]
        # With a linear cost, the best origin of every candidate takes one sweep each way.
        top = reach = np.float32(-1e30)
        for c in range(n_candidates):
            reach = max(reach, before[c] + ramp[c])
            top = max(top, before[c])
            after[c] = reach - ramp[c]
        reach = np.float32(-1e30)
        for c in range(n_candidates - 1, -1, -1):
            reach = max(reach, before[c] - ramp[c])
            after[c] = max(after[c], reach + ramp[c])
        for steps in range(1, MAX_GLIDE_STEPS + 1):
            cost = np.float32(steps) * glide_cost
            higher_before, higher_after = before[steps:], after[steps:]
            for c in range(len(higher_before)):
                after[c] = max(after[c], higher_before[c] - cost)
            for c in range(len(higher_before)):
                higher_after[c] = max(higher_after[c], before[c] - cost)
        for c in range(n_candidates):
            # Negative strength is only noise, and must not push the path about in a pause.
            after[c] += max(gain[c], np.float32(0)) - top
    path = np.empty(n_frames, np.int64)
    best = 0
    for frame in range(n_frames - 1, -1, -1):
        row, following, top = scores[frame + 1], best, np.float32(-1e30)
        for c in range(n_candidates):
            steps = abs(c - following) if frame + 1 < n_frames else 0
            cost = glide_cost if steps <= MAX_GLIDE_STEPS else step_cost
            score = row[c] - np.float32(steps) * cost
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
    return float(cross) / math.sqrt(float(early_power) * float(late_power) + 1e-70)


@compiled_fast
def refine_pitch(samples: Floats, first: int, f0: Floats) -> tuple[Floats, Floats]:
    """Move each pitch to the nearest peak of the correlation; also return that peak's height."""
    refined, heights = f0.copy(), np.zeros(len(f0))
    for frame in range(len(f0)):
        centre, period = first + frame * FRAME, RATE / f0[frame]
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
        heights[frame] = peak
        if peak >= max(before, after):
            trust = (peak - UNSURE_CORRELATION) / (SURE_CORRELATION - UNSURE_CORRELATION)
            correction = expected / (lag + peak_offset(before, peak, after)) - 1
            refined[frame] *= 1 + min(max(trust, 0.0), 1.0) * correction
    return refined, heights
