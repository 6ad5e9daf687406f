"""From a track and segment times to contours of a fixed length.

Each loop takes one track, the table's whole columns, and the ``rows`` that belong to that track:
cutting the columns up for every short recording would cost more than the work.
"""

import numpy as np

from .._utils.compiling import compiled
from .._utils.types import Floats, Ints
from .grid import first_frame_from

# A contour's ends show the consonants beside it more than its tone: this share at each.
END_SHARE = 0.1


def without_ends(contours: Floats) -> Floats:
    cut = int(END_SHARE * contours.shape[1])
    return contours[:, cut : contours.shape[1] - cut]


@compiled
def fill_spans(
    spans: Floats, rows: Ints, times: Floats, values: Floats, bridge: bool, min_frames: float
) -> None:
    """Narrow each start and end to the first and last frame of its contour, or to NaN.

    The contour is the longest run of measured frames or, with ``bridge``, all from the first such
    frame to the last. It needs more than ``min_frames`` of them.
    """
    for row in rows:
        low, high = first_frame_from(times, spans[row, 0]), first_frame_from(times, spans[row, 1])
        spans[row, 0] = spans[row, 1] = np.nan
        longest, run, first = min_frames, 0, 0
        for frame in range(low, high):
            if np.isnan(values[frame]):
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
def fill_values(points: Floats, rows: Ints, times: Floats, values: Floats) -> None:
    """Replace the times in ``points`` by the values there, on lines between measured frames.

    A row's times rise from one measured frame to another, or are NaN.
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
                while after < last and np.isnan(values[after]):
                    after += 1
            late = (time - times[before]) / (times[after] - times[before]) if after > before else 0
            points[row, i] = values[before] + late * (values[after] - values[before])


def window_values(points: Floats, times: Floats, values: Floats) -> Floats:
    """As ``fill_values``, for rows that may start or end with no voice. They are level there."""
    if not len(measured := np.flatnonzero(~np.isnan(values))):
        return np.full(points.shape, np.nan)
    # From the frame at or before each row's start, to the one at or after its end.
    low, high = times.searchsorted(points[:, 0], "right") - 1, times.searchsorted(points[:, -1])
    inner = measured.searchsorted(low), measured.searchsorted(high, "right") - 1
    first, last = times[measured.take(inner, mode="clip")][..., None]
    return np.interp(points.clip(first, last), times[measured], values[measured])


@compiled
def values_within(bounds: Floats, rows: Ints, times: Floats, values: Floats) -> Floats:
    """The value of each measured frame that lies between any start and its end."""
    is_taken, taken, count = np.zeros(len(values), np.bool_), np.empty(len(values)), 0
    for row in rows:
        low, high = first_frame_from(times, bounds[row, 0]), first_frame_from(times, bounds[row, 1])
        for frame in range(low, high):
            if not is_taken[frame] and not np.isnan(values[frame]):
                is_taken[frame], taken[count] = True, values[frame]
                count += 1
    return taken[:count]
