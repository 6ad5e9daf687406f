"""From a pitch track and segment times to contours of a fixed length.

Each loop takes one track, the table's whole columns, and the ``rows`` that belong to that track:
cutting the columns up for every short recording would cost more than the work.
"""

import numpy as np

from .._utils.compiling import compiled
from .._utils.types import Floats, Ints
from .grid import first_frame_from


@compiled
def fill_spans(
    spans: Floats, rows: Ints, times: Floats, f0: Floats, bridge: bool, min_frames: float
) -> None:
    """Narrow each start and end to the first and last frame of its contour, or to NaN.

    The contour is the longest voiced run or, with ``bridge``, all from the first voiced frame
    to the last. It needs more than ``min_frames`` voiced frames.
    """
    for row in rows:
        low, high = first_frame_from(times, spans[row, 0]), first_frame_from(times, spans[row, 1])
        spans[row, 0] = spans[row, 1] = np.nan
        longest, run, first = min_frames, 0, 0
        for frame in range(low, high):
            if np.isnan(f0[frame]):
                run = run if bridge else 0
                continue
            first = first if run else frame
            run += 1
            if run > longest:
                longest = run
                spans[row, 0], spans[row, 1] = times[first], times[frame]


def sampling_times(knots: Floats, positions: Floats, n_points: int) -> Floats:
    """Spread ``n_points`` times over each row, so that its ``knots`` fall at ``positions``.

    ``positions`` rise from 0 to 1, and time runs evenly between two knots.
    """
    grid = np.linspace(0, 1, n_points)
    shares = [np.interp(grid, positions, knot) for knot in np.eye(len(positions))]
    return np.einsum("rk,kp->rp", knots, shares, order="C")


@compiled
def fill_pitch(points: Floats, rows: Ints, times: Floats, pitch: Floats) -> None:
    """Replace the times in ``points`` by the pitch there, on lines between voiced frames.

    A row's times rise from one voiced frame to another, or are NaN.
    """
    for row in rows:
        if np.isnan(points[row, 0]):
            continue
        before = after = first_frame_from(times, points[row, 0])
        last = first_frame_from(times, points[row, -1])
        for i in range(points.shape[1]):
            time = points[row, i]
            while after < last and (after == before or times[after] < time):
                before, after = after, after + 1
                while after < last and np.isnan(pitch[after]):
                    after += 1
            late = (time - times[before]) / (times[after] - times[before]) if after > before else 0
            points[row, i] = pitch[before] + late * (pitch[after] - pitch[before])


@compiled
def voiced_within(bounds: Floats, rows: Ints, times: Floats, f0: Floats) -> Floats:
    """The f0 of each voiced frame that lies between any start and its end."""
    is_taken, voiced, count = np.zeros(len(f0), np.bool_), np.empty(len(f0)), 0
    for row in rows:
        low, high = first_frame_from(times, bounds[row, 0]), first_frame_from(times, bounds[row, 1])
        for frame in range(low, high):
            if not is_taken[frame] and not np.isnan(f0[frame]):
                is_taken[frame], voiced[count] = True, f0[frame]
                count += 1
    return voiced[:count]
