"""Which columns of a table of F0 hold the pitch, the time and the contour's name."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..._utils.notices import listing
from ..._utils.types import FilePath, Floats, Ints
from ...io.tables.reading import header_names

F0_NAMES = (
    *("f0", "pitch", "f0_hz", "f0 (hz)", "f0(hz)", "pitch_hz", "pitch (hz)", "hz", "frequency"),
    *("f0_st", "f0 (st)", "pitch_st", "pitch (st)"),
)
BOUND_NAMES = ("start_s", "end_s", "start_ms", "end_ms")
TIME_NAMES = ("time", "times", "t", "time_s", "time_ms", "time (s)", "time (ms)", "step")
POINT_NAMES = ("stepnumber", "point", "timepoint", "normtime", "frame", "sample", "index")
RECORDING_NAMES = ("audio", "recording", "filename", "file", "file_name")
TOKEN_NAMES = ("id", "token", "contour", "trial", "start")
# Unlike tokens, these may come twice in one recording.
LABEL_NAMES = ("label", "interval_label", "item", "word", "syllable", "segment", "phrase", "vowel")
ID_NAMES = (*RECORDING_NAMES, "speaker", *TOKEN_NAMES, *LABEL_NAMES)
# What may stand before or after the numbers of a wide table's columns, besides "f0" or "pitch".
_NEUTRAL = re.compile(r"[\W_]*(|t|x|v|p|hz|st|time|point|timepoint|step|sample|frame)[\W_]*")
_NUMBERED = re.compile(r"(\D*|f0\D*)(\d+(?:\.\d+)?)(\D*)", re.IGNORECASE)


def has_contours(path: FilePath) -> bool:
    """Whether a table holds F0 measurements, rather than listing recordings to be tracked."""
    names = header_names(path, ["audio", *F0_NAMES], has_series)
    # A table of segments may well have a mean f0 and an index.
    is_long = bool(names & set(F0_NAMES) and names & {*TIME_NAMES, *POINT_NAMES[:4]})
    return is_long or "audio" not in names


def has_series(names: Sequence[str]) -> bool:
    return bool(_numbered_columns(names))


def find_columns(table: pd.DataFrame, names: Sequence[str], path: FilePath) -> list[str]:
    columns = {column.lower(): column for column in table}
    if absent := [name for name in names if name.lower() not in columns]:
        raise ValueError(f"{path} has no column {listing(absent)}, only {listing(table.columns)}.")
    return [name if name in table else columns[name.lower()] for name in names]


def _numbered_columns(names: Sequence[str]) -> list[list[str]]:
    """Series such as f0_1, f0_2, f0_3, f0_4: more than the three formants that tables have."""
    series = defaultdict(list)
    for name in names:
        if len(name) < 40 and (match := _NUMBERED.fullmatch(name.strip())):
            series[match[1].lower(), match[3]].append((float(match[2]), name))
    found = {
        (before, after): [name for _, name in sorted(members)]
        for (before, after), members in series.items()
        if len(members) >= 4 and (before or _count_evenly([number for number, _ in members]))
    }
    of_pitch = [s for (before, after), s in found.items() if re.search("f0|pitch", before + after)]
    return of_pitch or [
        s for affixes, s in found.items() if all(_NEUTRAL.fullmatch(a.lower()) for a in affixes)
    ]


def _count_evenly(numbers: list[float]) -> bool:
    """Tell a header of bare numbers from a row of measurements."""
    return bool(numbers[0] <= 10 and np.ptp(np.diff(numbers)) < 0.02 < numbers[1] - numbers[0])


def default_f0_columns(table: pd.DataFrame, path: FilePath) -> list[str]:
    single, series = [n for n in F0_NAMES if n in table], _numbered_columns(table.columns)
    if single and (not series or set(table) & {*TIME_NAMES, *POINT_NAMES}):
        return single[:1]
    if not series:
        raise ValueError(
            f"{path} has no column 'f0' or 'pitch', only {listing(table.columns)}. Rename the "
            "column of F0, or name it in f0=."
        )
    if len(series) != 1:
        raise ValueError(
            f"{path} has more than one series of numbered columns: {listing(s[0] for s in series)}"
            " and so on. List those of F0 in f0=, or remove the others."
        )
    return series[0]


def wide_positions(names: list[str]) -> Floats:
    matches = [_NUMBERED.fullmatch(name) for name in names]
    numbers = np.array([float(match[2]) if match else np.nan for match in matches])
    return numbers if (np.diff(numbers) > 0).all() else np.arange(float(len(names)))


def default_clock(table: pd.DataFrame, path: FilePath) -> str:
    for name in (*TIME_NAMES, *POINT_NAMES):
        if name in table:
            return name
    raise ValueError(
        f"{path} has no column of times among {listing(table.columns)}. Call it 'time', or name "
        "it in time=."
    )


def contour_numbers(table: pd.DataFrame, by: Sequence[str] | None, path: FilePath) -> Ints:
    names = (
        [name for name in ID_NAMES if name in table]
        if by is None
        else find_columns(table, by, path)
    )
    if not names:
        return np.zeros(len(table), int)
    if by is None and set(names) & set(TOKEN_NAMES):  # a token may hold several words
        names = [name for name in names if name not in LABEL_NAMES[3:]]
    numbers = table.groupby(names, sort=False, dropna=False).ngroup().to_numpy()
    runs = np.cumsum(np.diff(numbers, prepend=numbers[0]) != 0)
    only_labels = by is None and set(names) & set(LABEL_NAMES) and not set(names) & set(TOKEN_NAMES)
    return runs if only_labels and np.median(np.bincount(runs)) > 1 else numbers
