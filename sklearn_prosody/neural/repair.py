"""The denoising autoencoder's first stage, which takes a tracker's jumps out of contours.

A small network judges each large step between two points by the steps around it. It learns from
the user's own contours, into which jumps are planted, so it needs to know no unit.
"""

from typing import TypedDict

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d

from .._utils.types import Floats, Mask
from .layers import Layer, forward, new_layers
from .plan import TrainingPlan

# A step is large if it is above this quantile of the steps at its place. So a step that many
# contours share, such as the seam between two joined tracks, is not taken for a fault.
LARGE = 0.9
# A contour with a step of so many large ones has a jump already, and is no example of a sound one.
SURELY_FAULTY = 12
# With fewer points, or with large steps of so many deviations, the rows are no smooth contours.
MIN_POINTS, MAX_ROUGHNESS = 8, 1.5
# Steps either way that the network sees, and its hidden layers.
REACH, HIDDEN = 7, (32, 32)
N_EXAMPLES, N_STEPS, BATCH, RATE = 12_000, 300, 512, 0.01
# The shares of the examples that get a jump, and that get a fast glide which is to be left alone.
JUMP_SHARE, GLIDE_SHARE = 0.3, 0.15
# Their least, usual and greatest size, in deviations of a usual contour. Octaves and fifths of
# both flat and lively speech lie in between.
SIZES = 2, 8, 40
# As shares of the contour: the longest jump, the widest that resampling spreads its edge, the
# longest gap beside it, and a glide's length.
LONGEST_JUMP, WIDEST_EDGE, LONGEST_GAP, GLIDE_LENGTHS = 0.45, 0.1, 0.15, (0.15, 0.4)
GAP_SHARE = 0.25
# In log odds. A contour is repaired if it surely has a fault; then its doubtful steps go too.
SURE, DOUBTFUL = 3, -0.5


class Repair(TypedDict):
    gate: list[Layer]  # from the steps around a step to the log odds that it is a fault
    large_steps: Floats
    is_centred: bool  # each contour on its own mean


def fit_repair(X: Floats, device: str, random: np.random.RandomState) -> Repair | None:
    """None if the rows are too short or too rough for a jump to stand out."""
    from .denoising_objective import GateLoss
    from .training import train

    if X.shape[1] < MIN_POINTS:
        return None
    sound = X[random.randint(len(X), size=N_EXAMPLES)]
    deviation, sizes = np.median(sound.std(axis=1)), abs(np.diff(sound))
    large_steps = np.quantile(sizes, LARGE, axis=0)
    if not 0 < np.median(large_steps) < MAX_ROUGHNESS * deviation:
        return None
    large_steps = large_steps.clip(np.median(large_steps) / 2)
    sound = sound[(sizes < SURELY_FAULTY * large_steps).all(axis=1)]
    faults, glides = deviation * np.diff(_planted_moves(len(sound), X.shape[1], random))
    steps = np.diff(sound) + faults + glides
    is_large, windows = _surroundings(steps / large_steps)
    shares = (faults[is_large] / steps[is_large]).clip(0, 1)
    objective = GateLoss(new_layers([2 * REACH + 1, *HIDDEN, 1], "relu", "linear", random))
    plan = TrainingPlan(N_STEPS, batch_size=BATCH, learning_rate=RATE, device=device)
    train(objective, [windows.astype(np.float32), shares.astype(np.float32)], plan, random)
    is_centred = bool(np.ptp(X.mean(axis=1)) < 1e-3 * deviation)
    return {"gate": objective.stack.export(), "large_steps": large_steps, "is_centred": is_centred}


def _planted_moves(n_rows: int, n_points: int, random: np.random.RandomState) -> Floats:
    """For each contour, a stretch that is moved up or down, and a smooth glide. Most are zero."""
    places, each = np.linspace(0, 1, n_points), (n_rows, 1)

    def rise(middle: Floats, width: Floats) -> Floats:
        return ((places - middle) / width + 0.5).clip(0, 1)

    length = random.uniform(1 / n_points, LONGEST_JUMP, each)
    start = random.uniform(-LONGEST_JUMP, 1, each).clip(-length / 2, 1 - length / 2)
    # Resampling spreads even a sudden jump over a few steps, and a gap is drawn as a line.
    widths = random.uniform(0, WIDEST_EDGE, (2, *each)) * random.random(each) + 1e-6
    widths += random.uniform(0, LONGEST_GAP, (2, *each)) * (random.random((2, *each)) < GAP_SHARE)
    jumps = rise(start, widths[0]) - rise(start + length, widths[1])
    width = random.uniform(*GLIDE_LENGTHS, each).clip(4 / n_points)
    glides = np.sin(np.pi / 2 * rise(random.random(each), width)) ** 2
    least, usual, greatest = np.log(SIZES)
    sizes = np.exp(random.triangular(least, usual, greatest, each)) * random.choice([-1, 1], each)
    kind = random.random(each)
    return sizes * [jumps * (kind < JUMP_SHARE), glides * (kind > 1 - GLIDE_SHARE)]


def _surroundings(steps: Floats) -> tuple[Mask, Floats]:
    """Mark the steps over 1, and give the steps around each, turned so that it rises."""
    is_large = abs(steps) > 1
    padded = np.pad(steps, ((0, 0), (REACH, REACH)))
    windows = sliding_window_view(padded, 2 * REACH + 1, axis=1)[is_large]
    return is_large, np.arcsinh(windows * np.sign(windows[:, [REACH]]))


def repaired(X: Floats, repair: Repair | None) -> Floats:
    """The contours, with each faulty step made like those beside it. Others stay as they are."""
    if repair is None:
        return X
    steps = np.diff(X)
    is_large, windows = _surroundings(steps / repair["large_steps"])
    odds = np.full(steps.shape, -np.inf)
    odds[is_large] = forward(repair["gate"], windows)[:, 0]
    if not len(rows := np.flatnonzero((odds > SURE).any(axis=1))):
        return X
    steps, is_sound = steps[rows], odds[rows] < DOUBTFUL
    sums, weights = gaussian_filter1d([steps * is_sound, 1.0 * is_sound], 1)
    # Far from any sound step, the contour is drawn level.
    moves = np.where(is_sound, 0, steps - sums / (weights + 0.1))
    moves = np.pad(moves.cumsum(axis=1), ((0, 0), (1, 0)))
    # Most of a contour is taken to be right, and keeps its height.
    usual = np.mean if repair["is_centred"] else np.median
    X = X.copy()
    X[rows] -= moves - usual(moves, axis=1, keepdims=True)
    return X
