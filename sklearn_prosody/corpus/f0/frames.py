"""The measurements of a table of F0: their units, the bad ones, and their places in seconds."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..._utils.notices import notify
from ..._utils.types import FilePath, Floats, Ints, Mask
from ...dsp.grid import END_TOLERANCE
from ...io.tables.cells import spare_few
from .columns import POINT_NAMES

INSIDE = 1e-6  # seconds: keeps a point that is on its segment's end within the segment
# Times are rounded, so a step may be this much longer than the usual one, and be no hole.
LONGEST_STEP = 1.6
MAX_ADDED_FRAMES = 10_000_000

# No voice's median lies below this many Hz, and no scaled pitch's above it.
LOWEST_HZ = 35
# In semitones from 1 Hz, voices have medians from 57 to 320 Hz, and stay within 32 to 650 Hz.
SEMITONE_MEDIANS, SEMITONE_RANGE = (70, 100), (60, 112)
WIDEST_SEMITONES = 24  # no table's usual contour spans two octaves
# A usual length of segments up to the first is surely in seconds, and up to the second likely.
SURE_SECONDS, LIKELY_SECONDS = 30, 60
LIKELY_MILLISECONDS = 100
_NAME_THE_BOUNDS = "Call the columns 'start_s' and 'end_s', or 'start_ms' and 'end_ms'."


class Measurements(NamedTuple):
    """One entry for each measurement, in order of contour and then of time."""

    owners: Ints
    times: Floats
    values: Floats
    rows: Ints  # in the table, for messages

    def take(self, which: Mask | Ints) -> "Measurements":
        return Measurements(
            self.owners[which], self.times[which], self.values[which], self.rows[which]
        )

    @property
    def firsts(self) -> Ints:
        return np.flatnonzero(np.diff(self.owners, prepend=-1))

    @property
    def lasts(self) -> Ints:
        return np.flatnonzero(np.diff(self.owners, append=-1))

    def spread(self, per_contour: np.ndarray) -> np.ndarray:
        return per_contour.repeat(self.lasts - self.firsts + 1)

    def share(self, is_so: Mask) -> Floats:
        """For each measurement, the share of its contour of which this holds."""
        sizes = self.lasts - self.firsts + 1
        return self.spread(np.add.reduceat(is_so.astype(int), self.firsts) / sizes)


def in_order(frames: Measurements, clock: str, path: FilePath) -> Measurements:
    """Sort a long table's rows, and leave out those that have no place in a contour."""
    is_untimed = np.isnan(frames.times)
    spare_few(path, frames.rows[is_untimed], len(is_untimed), f"has no {clock}", "Fill it in.")
    frames = frames.take(~is_untimed)
    frames = _without_repeats(frames.take(np.lexsort((frames.times, frames.owners))), clock, path)
    is_alone = frames.spread(frames.firsts == frames.lasts)
    spare_few(
        path,
        frames.rows[is_alone],
        len(frames.firsts),
        "is a contour of one measurement",
        "Remove it, mend its label, or name the columns that tell contours apart in by=.",
    )
    return frames.take(~is_alone)


def _without_repeats(frames: Measurements, clock: str, path: FilePath) -> Measurements:
    is_repeat = np.r_[False, (np.diff(frames.times) == 0) & (np.diff(frames.owners) == 0)]
    is_copy = is_repeat & np.isclose(frames.values, np.roll(frames.values, 1), equal_nan=True)
    # Where many times come twice with other values, two contours have one name.
    is_mixed = frames.share(is_repeat & ~is_copy) > 0.25
    mend = "Name the columns that tell contours apart in by=, or add an 'id'."
    if is_mixed.mean() > 0.5 or is_repeat.mean() >= 0.4:
        second = is_repeat.argmax()
        raise ValueError(
            f"{path}: rows {frames.rows[second - 1]} and {frames.rows[second]} seem to be one "
            f"contour at one {clock}. {mend}"
        )
    starts = frames.firsts[is_mixed[frames.firsts]]
    total = 2 * len(is_repeat)
    spare_few(path, frames.rows[starts], total, "begins two contours that have one name", mend)
    spare_few(path, frames.rows[is_repeat & ~is_mixed], total, f"repeats a {clock}", "Remove it.")
    return frames.take(~is_repeat & ~is_mixed)


def with_bounds(frames: Measurements, table: pd.DataFrame, path: FilePath) -> Measurements:
    """Leave out the contours that have no proper start and end."""
    is_good = (table["start"] < table["end"]).to_numpy()[frames.owners]
    spare_few(
        path,
        frames.rows[frames.firsts[~is_good[frames.firsts]]],
        len(frames.firsts),
        "begins a contour with no start, or no end after its start",
        "Give every contour a start, and an end that is after it.",
    )
    return frames.take(is_good)


def place_times(
    frames: Measurements, starts: Floats, ends: Floats, may_be_ms: bool, path: FilePath
) -> tuple[Measurements, int]:
    """Count times from the recording's start, and find how many of the bounds' unit make 1 s."""
    begins, stops = starts[frames.owners], ends[frames.owners]
    is_long = np.median((stops - begins)[frames.firsts]) > SURE_SECONDS
    readings = []
    # Times that fit bounds in ms would fill a thousandth of the same bounds in seconds.
    for per_second in (1000, 1) if may_be_ms and is_long else (1,):
        low, high = begins / per_second, stops / per_second
        for times in frames.times, frames.times + low:
            fits = (times > low - END_TOLERANCE) & (times < high + END_TOLERANCE)
            times = times - INSIDE * (np.abs(times - high) < INSIDE / 2)
            readings.append((fits, times, per_second))
    # A bad row or two must not decide the unit.
    in_ms = [r for r in readings if r[2] == 1000 and r[0].mean() > 0.75]
    fits, times, per_second = max(in_ms or readings, key=lambda reading: reading[0].sum())
    fits = fits & (frames.share(fits) > 0.5)
    if fits.mean() < 0.5:
        raise ValueError(
            f"{path}: the times do not lie between start and end, whether counted from the "
            "recording's start or the segment's. If they are normalised, call the column 'point', "
            "or set time_unit='point'."
        )
    fault = "has a time outside its start and end, or is in a contour that mostly has"
    spare_few(path, frames.rows[~fits], len(fits), fault, "Mend the times.")
    return frames._replace(times=times).take(fits), per_second


def point_range(frames: Measurements, clock: str) -> tuple[Floats, Floats]:
    """Each contour's first and last point, counting those that were left out as unvoiced."""
    first, last = frames.times[frames.firsts], frames.times[frames.lasts]
    if clock in ("frame", "sample", "index"):
        return first, last  # these count on, however long a contour is
    at_first, at_last = (first == first.min()).sum(), (last == last.max()).sum()
    enough = max(2, len(first) / 2)
    steps = np.diff(frames.times)[np.diff(frames.owners) == 0]
    has_holes = (steps > LONGEST_STEP * steps.min()).any() and not (steps % steps.min()).any()
    if at_last >= enough or (has_holes and at_first >= enough):
        return np.full(len(first), first.min()), np.full(len(last), last.max())
    return first, last


def frame_steps(frames: Measurements) -> Floats:
    """Each contour's time from frame to frame; infinite if the table's times keep no step."""
    is_inner = np.diff(frames.owners) == 0
    steps = pd.Series(np.diff(frames.times)[is_inner])
    owners, contours = frames.owners[1:][is_inner], frames.owners[frames.firsts]
    usual = steps.groupby(owners).transform("quantile", 0.25, interpolation="lower")
    is_usual = (steps > usual / 1.3) & (steps < usual * 1.3)
    # Targets set by hand are far apart, and a line between them is what they mean.
    is_even = ((steps - usual).abs() < 0.02 * usual) | (is_usual & (usual < 0.025))
    if len(steps) == 0 or is_even.sum() <= len(contours) or is_even.mean() < 0.5:
        return np.full(len(contours), np.inf)
    own = steps[is_usual].groupby(owners[is_usual]).mean().reindex(contours)
    common = own.median()
    if ((own - common).abs() < 0.1 * common).mean() >= 0.8:  # one tracker made them all
        multiples = steps / common
        is_on_grid = ((multiples - multiples.round()).abs() < 0.02).groupby(owners).all()
        own[is_on_grid.reindex(contours, fill_value=False) & (own > common)] = common
    return own.fillna(np.inf).to_numpy()


def fill_holes(
    frames: Measurements, lows: Floats, highs: Floats, margin: float = LONGEST_STEP
) -> Measurements:
    """Put unvoiced frames where rows were left out, from each contour's low to its high.

    A ``margin`` of this many steps at either end is no hole: many scripts measure from one step
    after the start to one step before the end.
    """
    firsts, lasts, times = frames.firsts, frames.lasts, frames.times
    own = frame_steps(frames)
    steps = frames.spread(own)
    gaps = np.append(np.diff(times), 0)
    gaps[lasts] = 0
    holes = np.flatnonzero(gaps > LONGEST_STEP * steps)
    inner = np.round(gaps[holes] / steps[holes]) - 1
    room = np.r_[times[firsts] - lows, highs - times[lasts]] / np.tile(own, 2)
    outer = np.where(room > margin, np.floor(room + 1e-6), 0)
    anchors, counts = np.r_[holes, firsts, lasts], np.r_[inner, outer]
    strides = np.r_[gaps[holes] / (inner + 1), -own, own]
    if counts.sum() > MAX_ADDED_FRAMES:
        counts = counts.clip(max=max(1, MAX_ADDED_FRAMES // len(counts)))
    sources = np.arange(len(counts)).repeat(counts.astype(int))
    places = np.arange(len(sources)) - (np.cumsum(counts) - counts)[sources] + 1
    filled = frames.take(np.r_[np.arange(len(times)), anchors[sources]])
    filled.times[len(times) :] += places * strides[sources]
    filled.values[len(times) :] = np.nan
    return filled.take(np.lexsort((filled.times, filled.owners)))


def guess_time_unit(clock: str, stated: str, times: Floats, owners: Ints, path: FilePath) -> str:
    if named := re.search(r"[_(](m?s)\)?$", clock.lower()):
        return named[1]
    if stated in ("s", "ms", "point"):
        return stated
    if clock in POINT_NAMES:
        return "point"
    if stated:
        raise ValueError(f"{path}: the row of units gives {clock} in {stated!r}. Use s, ms or %.")
    step = np.median(np.diff(times)[np.diff(owners) == 0])
    spans = pd.Series(times).groupby(owners).agg(["min", "max"]).to_numpy()
    is_percent = (spans == [0, 100]).all(axis=1).mean() > 0.5 and np.ptp(spans) == 100
    if (clock == "step" and step == 1) or (is_percent and "ms" not in clock):
        return "point"
    if step == 1 and "ms" not in clock:
        raise ValueError(
            f"{path}: {clock} rises in steps of 1, which may be points or ms. Call "
            "the column 'point', 'time_ms' or 'time_s', or set time_unit."
        )
    is_long = np.median(np.diff(spans)) > LIKELY_SECONDS
    doubt = f"{path}: {clock} rises in steps of {step:g}, which may be seconds or ms."
    mend = "Call the column 'time_s' or 'time_ms', or set time_unit."
    if 0.1 <= step < 1 and is_long:
        raise ValueError(f"{doubt} {mend}")
    if step >= 1 and not is_long:
        notify(f"{doubt} It is taken as ms. {mend}")
    return "ms" if step >= 1 else "s"


def guess_bounds_unit(starts: Floats, ends: Floats, path: FilePath) -> str:
    """The unit of ``start`` and ``end`` where no other times show it."""
    usual = np.median(ends - starts)
    if usual <= SURE_SECONDS:
        return "s"
    # Whole recordings all start at 0, and may well last minutes.
    is_ms = usual >= LIKELY_MILLISECONDS and np.ptp(starts) > 0 and not (ends % 1).any()
    doubt = f"{path}: a segment usually lasts {usual:g}, which may be seconds or milliseconds."
    if usual > LIKELY_SECONDS and not is_ms:
        raise ValueError(f"{doubt} {_NAME_THE_BOUNDS}")
    taken = "milliseconds" if is_ms else "seconds"
    notify(f"{doubt} It is taken as {taken}. {_NAME_THE_BOUNDS}")
    return "ms" if is_ms else "s"


def guess_f0_unit(values: Floats, owners: Ints, name: str, stated: str, path: FilePath) -> str:
    if not (values > 0).any() and len(set(values[values <= 0])) < 3:
        raise ValueError(f"{path} holds no pitch: every F0 value is missing or 0.")
    if stated in ("khz", "erb", "mel", "bark"):
        raise ValueError(f"{path}: the row of units gives F0 in {stated!r}. Use Hz or semitones.")
    is_semitones = stated == "semitone" or bool(re.search(r"(\b|_)st(\b|_|\d)", name.lower()))
    if not is_semitones and (values > 0).any() and np.median(values[values > 0]) >= LOWEST_HZ:
        if stated != "hz" and "hz" not in name.lower():
            _check_not_semitones(values[values > 0], owners[values > 0], path)
        return "hz"
    if (values == 0).sum() > max(1, 0.02 * len(values)):
        raise ValueError(
            f"{path}: F0 is not in Hz, so 0 may be a value or mean no pitch. Leave the cells with "
            "no pitch empty, or set unit='semitone' to keep the zeros as values."
        )
    if is_semitones:
        return "semitone"
    notify(
        f"{path}: the F0 values are too low for Hz, so they are taken as already scaled, and "
        "treated as semitones."
    )
    return "semitone"


def _check_not_semitones(values: Floats, owners: Ints, path: FilePath) -> None:
    low, middle, high = np.percentile(values, [2, 50, 98])
    by_contour = pd.Series(values).groupby(owners)
    if (
        SEMITONE_MEDIANS[0] <= middle < SEMITONE_MEDIANS[1]
        and SEMITONE_RANGE[0] <= low <= high <= SEMITONE_RANGE[1]
        and (by_contour.max() - by_contour.min()).median() <= WIDEST_SEMITONES
    ):
        raise ValueError(
            f"{path}: F0 lies between {low:.0f} and {high:.0f}, which may be a low voice in Hz, or "
            "semitones from 1 Hz. Put the unit in the column's name, as 'f0_hz' or 'f0_st' (in a "
            "wide table, 'f0_hz_1' or 'f0_st_1' and so on), or set unit='hz' or unit='semitone'."
        )
