"""The pitch path: a Viterbi search through the strengths."""

import numpy as np

from ..._utils.compiling import compiled_fast
from ..._utils.types import Floats, Ints
from .salience import PER_OCTAVE

# The strength, summed over 10 ms frames, that a move of an octave must gain: little in steps
# that a voice can make (up to 12 octaves a second), and much in a leap.
GLIDE_COST, JUMP_COST, MAX_GLIDE_STEPS = 0.6, 1.7, 4
# In a pause, moving early or late costs the same. This settles it, where rounding otherwise would.
TIE_BREAK = 1e-4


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
