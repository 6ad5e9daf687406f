"""The pitch path: a Viterbi search through the strengths."""

import numpy as np

from ..._utils.compiling import compiled_fast
from ..._utils.types import Floats, Ints
from .running_max import LOWEST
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
