"""The units of a table of F0, each settled once for the table."""

import re
import warnings

import numpy as np
import pandas as pd

from ..._utils.types import FilePath, Floats, Ints
from .columns import POINT_NAMES

# No voice's median lies below this many Hz, and no scaled pitch's above it.
LOWEST_HZ = 35
# In semitones from 1 Hz, voices have medians from 57 to 320 Hz, and stay within 32 to 650 Hz.
SEMITONE_MEDIANS, SEMITONE_RANGE = (70, 100), (60, 112)
WIDEST_SEMITONES = 24  # no table's usual contour spans two octaves
# A usual length of segments up to the first is surely in seconds, and up to the second likely.
SURE_SECONDS, LIKELY_SECONDS = 30, 60
LIKELY_MILLISECONDS = 100
_NAME_THE_BOUNDS = "Call the columns 'start_s' and 'end_s', or 'start_ms' and 'end_ms'."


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
        warnings.warn(f"{doubt} It is taken as ms. {mend}", stacklevel=2)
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
    warnings.warn(f"{doubt} It is taken as {taken}. {_NAME_THE_BOUNDS}", stacklevel=2)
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
    warnings.warn(
        f"{path}: the F0 values are too low for Hz, so they are taken as already scaled, and "
        "treated as semitones.",
        stacklevel=3,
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
