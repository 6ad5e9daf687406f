"""The units of a table of F0, and its times in seconds."""

import re
import warnings

import numpy as np
import pandas as pd

from .._utils.types import FilePath, Floats, Ints
from ..dsp.grid import END_TOLERANCE
from .f0_columns import POINT_NAMES

# No voice's median lies below this many Hz, and no scaled pitch's above it.
LOWEST_HZ = 35
MAX_SECONDS = 30  # longer than any contour
_INSIDE = 1e-6  # seconds: keeps a point that is on its segment's end within the segment


def guess_time_unit(clock: str, times: Floats, owners: Ints, path: FilePath) -> str:
    step = np.median(np.diff(times)[np.diff(owners) == 0])
    spans = pd.Series(times).groupby(owners).agg(["min", "max"]).to_numpy()
    is_percent = (spans == [0, 100]).all() and "ms" not in clock
    if clock in POINT_NAMES or (clock == "step" and step == 1) or is_percent:
        return "point"
    if step == 1 and "ms" not in clock:
        raise ValueError(
            f"{path}: {clock} rises in steps of 1, which may be points or ms. Call "
            "the column 'point' or 'time_ms', or set time_unit."
        )
    is_too_slow = step >= 1 or (step >= 0.1 and np.median(np.diff(spans)) > MAX_SECONDS)
    return "ms" if is_too_slow or clock.endswith(("_ms", "(ms)")) else "s"


def guess_f0_unit(values: Floats, name: str, path: FilePath) -> str:
    if not (values > 0).any() and len(set(values[values <= 0])) < 3:
        raise ValueError(f"{path} holds no pitch: every F0 value is missing or 0.")
    is_semitones = bool(re.search(r"(\b|_)st(\b|_|\d)", name.lower()))
    if not is_semitones and (values > 0).any() and np.median(values[values > 0]) >= LOWEST_HZ:
        return "hz"
    if (values == 0).sum() > max(1, 0.02 * len(values)):
        raise ValueError(
            f"{path}: F0 is not in Hz, so 0 may be a value or mean no pitch. Leave the cells with "
            "no pitch empty, or set unit='semitone' to keep the zeros as values."
        )
    if is_semitones:
        return "semitone"
    warnings.warn(
        f"{path}: the F0 values are too low for Hz, so they are taken as already scaled, and "
        "treated as semitones.",
        stacklevel=3,
    )
    return "semitone"


def place_in_seconds(
    rows: pd.DataFrame, owners: Ints, firsts: Ints, times: Floats, time_unit: str, path: FilePath
) -> tuple[Floats, Floats, Floats]:
    """Each contour's start and end, and each measurement's time, all in seconds."""
    first, last = np.minimum.reduceat(times, firsts), np.maximum.reduceat(times, firsts)
    has_bounds = "start" in rows and "end" in rows
    starts, ends = np.zeros(len(rows)), np.ones(len(rows))
    if has_bounds:
        starts, ends = rows["start"].to_numpy(), rows["end"].to_numpy()
        if not (starts < ends).all():
            raise ValueError(f"{path}: every contour needs a start, and an end that is after it.")
        if np.median(ends - starts) > MAX_SECONDS:
            starts, ends = starts / 1000, ends / 1000
    if time_unit == "point":
        share = (times - first[owners]) / (last - first).clip(1e-9)[owners]
        return starts, ends, starts[owners] + share * (ends - starts - _INSIDE)[owners]
    if time_unit == "ms":
        times, first, last = times / 1000, first / 1000, last / 1000
    if not has_bounds:
        return first, last + _INSIDE, times
    for shift in np.zeros(len(rows)), starts:
        if ((first + shift > starts - END_TOLERANCE) & (last + shift < ends + END_TOLERANCE)).all():
            times = times + shift[owners]
            return starts, ends, times - _INSIDE * (np.abs(times - ends[owners]) < _INSIDE / 2)
    raise ValueError(
        f"{path}: the times do not lie between start and end, whether counted from the recording's "
        "start or the segment's. If they are normalised, set time_unit='point'."
    )
