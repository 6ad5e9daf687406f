"""Tables of F0 that was measured elsewhere, as segment tables."""

import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._checks import check_option, listing
from .._types import FilePath, Floats, Ints
from ..dsp.contours import TO_HZ
from ..dsp.track import PitchTrack
from ..features.table import add_columns, object_array, require_column
from ..io.tables import header_names, read_table, to_numbers
from .files import absolute, resolve, speakers_from_paths
from .metadata import Metadata

F0_NAMES = ("f0", "pitch", "f0_hz", "f0 (hz)", "f0(hz)", "pitch_hz", "hz", "frequency", "f0_st")
TIME_NAMES = ("time", "times", "t", "time_s", "time_ms", "time (s)", "time (ms)", "step")
POINT_NAMES = ("stepnumber", "point", "timepoint", "normtime", "frame", "sample", "index")
RECORDING_NAMES = ("audio", "recording", "filename", "file", "file_name")
TOKEN_NAMES = ("id", "token", "contour", "trial", "start")
# Unlike tokens, these may come twice in one recording.
LABEL_NAMES = ("label", "interval_label", "item", "word", "syllable", "segment", "phrase", "vowel")
ID_NAMES = (*RECORDING_NAMES, "speaker", *TOKEN_NAMES, *LABEL_NAMES)
# What may stand before or after the numbers of a wide table's columns, besides "f0" or "pitch".
_NEUTRAL = re.compile(r"[\W_]*(|t|x|v|p|hz|st|time|point|timepoint|step|sample|frame)[\W_]*")
# No voice's median lies below this many Hz, and no scaled pitch's above it.
LOWEST_HZ = 35
MAX_SECONDS = 30  # longer than any contour
_NUMBERED = re.compile(r"(\D*|f0\D*)(\d+(?:\.\d+)?)(\D*)", re.IGNORECASE)
_INSIDE = 1e-6  # seconds: keeps a point that is on its segment's end within the segment


def read_contours(
    path: FilePath,
    *,
    f0: str | Sequence[str] | None = None,
    time: str | None = None,
    by: str | Sequence[str] | None = None,
    unit: str | None = None,
    time_unit: str | None = None,
    speaker: str | None = None,
    metadata: Any = None,
) -> pd.DataFrame:
    """Read a table of F0 measurements as a segment table with a ``pitch`` column.

    A long table has a row per measurement. A wide one has a row per contour, and numbered
    columns such as ``f0_1`` to ``f0_20``. Columns with usual names are found without help.
    Empty cells, ``NA``, ``--undefined--`` and 0 Hz mean no pitch.

    Parameters
    ----------
    path : path-like
    f0 : str or list of str, optional
        The column of a long table, or the columns of a wide one in order.
    time : str, optional
        The column that places each measurement of a long table, from the start of the recording
        or of the segment.
    by : str or list of str, optional
        The columns that together tell the contours of a long table apart. If None, all of
        ``audio``, ``filename``, ``id``, ``token``, ``speaker``, ``start``, ``label`` and the like.
    unit : {"hz", "semitone"}, optional
        If None, values too low for Hz, such as z-scores, are taken as semitones, with a warning.
        ``SyllableContours(center=None)`` then gives them back as they were.
    time_unit : {"s", "ms", "point"}, optional
        If None, times that are more than 1 apart are milliseconds. Points are spread evenly from
        ``start`` to ``end`` or, without those, over one second.
    speaker, metadata
        As in :func:`read_corpus`; ``speaker`` is applied to the column of file names.

    Returns
    -------
    DataFrame
        One row per contour: ``start`` and ``end`` in seconds, ``pitch``, ``f0_unit``, and every
        column that is constant within contours. The column of file names is copied to
        ``recording``.
    """
    check_option("unit", unit, (None, "hz", "semitone"))
    check_option("time_unit", time_unit, (None, "s", "ms", "point"))
    named = [f0] if isinstance(f0, str) else list(f0 or ())
    known = (*F0_NAMES, *TIME_NAMES, *POINT_NAMES, *ID_NAMES)
    keys = [name.lower() for name in named] or F0_NAMES
    table = read_table(path, keys, known, _has_series)
    if table.empty:
        raise ValueError(f"{path} has a header and no rows.")
    f0_columns = _find(table, named, path) or _default_f0_columns(table, path)
    owners: Ints
    if len(f0_columns) > 1:
        rows, owners = table.drop(columns=f0_columns), np.arange(len(table)).repeat(len(f0_columns))
        values = np.column_stack([to_numbers(table[name], path) for name in f0_columns]).ravel()
        _check_no_total(values.reshape(len(table), -1), table.index[-1], path)
        times, time_unit = np.tile(_wide_positions(f0_columns), len(table)), "point"
    else:
        [clock] = _find(table, [time] if time else [], path) or [_default_clock(table, path)]
        owners = _contour_numbers(table, [by] if isinstance(by, str) else by, path)
        times, values = (to_numbers(table[name], path).to_numpy() for name in (clock, *f0_columns))
        order = np.lexsort((times, owners))
        _check_times(times[order], owners[order], table.index[order], clock, path)
        times, values, owners = times[order], values[order], owners[order]
        time_unit = time_unit or _guess_time_unit(clock, times, owners, path)
        rows = _constant_columns(table.drop(columns=[clock, *f0_columns]).iloc[order], owners)
    unit = unit or _guess_unit(values, f0_columns[0], path)
    segments = _segment_table(
        rows.reset_index(drop=True), owners, times, values, unit, time_unit, path
    )
    if speaker is not None:
        mend = "speaker= reads speakers from file names, so name their column 'filename'."
        names = require_column(segments, "audio" if "audio" in segments else "recording", mend)
        segments = add_columns(segments, {"speaker": speakers_from_paths(names, speaker)})
    return segments if metadata is None else Metadata(metadata).join(segments)


def has_contours(path: FilePath) -> bool:
    """Whether a table holds F0 measurements, rather than listing recordings to be tracked."""
    names = header_names(path, ["audio", *F0_NAMES], _has_series)
    # A table of segments may well have a mean f0 and an index.
    is_long = bool(names & set(F0_NAMES) and names & {*TIME_NAMES, *POINT_NAMES[:4]})
    return is_long or "audio" not in names


def _has_series(names: Sequence[str]) -> bool:
    return bool(_numbered_columns(names))


def _find(table: pd.DataFrame, names: Sequence[str], path: FilePath) -> list[str]:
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
    # A row of measurements is numbers too, but its numbers do not rise evenly.
    found = {
        (before, after): [name for _, name in sorted(s)]
        for (before, after), s in series.items()
        if len(s) >= 4
        and (
            before
            or (
                np.ptp(np.diff([number for number, _ in s])) < 0.02 < s[1][0] - s[0][0]
                and s[0][0] <= 10
            )
        )
    }
    of_pitch = [s for (before, after), s in found.items() if re.search("f0|pitch", before + after)]
    return of_pitch or [
        s for affixes, s in found.items() if all(_NEUTRAL.fullmatch(a.lower()) for a in affixes)
    ]


def _default_f0_columns(table: pd.DataFrame, path: FilePath) -> list[str]:
    single, series = [n for n in F0_NAMES if n in table], _numbered_columns(table.columns)
    if single and (not series or set(table) & {*TIME_NAMES, *POINT_NAMES}):
        return single[:1]
    if len(series) != 1:
        raise ValueError(
            f"{path} has more than one series of numbered columns: {listing(s[0] for s in series)}"
            " and so on. List those of F0 in f0=, or remove the others."
        )
    return series[0]


def _wide_positions(names: list[str]) -> Floats:
    matches = [_NUMBERED.fullmatch(name) for name in names]
    numbers = np.array([float(match[2]) if match else np.nan for match in matches])
    return numbers if (np.diff(numbers) > 0).all() else np.arange(float(len(names)))


def _check_no_total(values: Floats, last_row: int, path: FilePath) -> None:
    if len(values) > 2 and np.allclose(values[-1], np.nansum(values[:-1], axis=0), rtol=1e-3):
        raise ValueError(f"{path}, row {last_row}, is the total of the rows above. Remove it.")


def _default_clock(table: pd.DataFrame, path: FilePath) -> str:
    for name in (*TIME_NAMES, *POINT_NAMES):
        if name in table:
            return name
    raise ValueError(
        f"{path} has no column of times among {listing(table.columns)}. Call it 'time', or name "
        "it in time=."
    )


def _contour_numbers(table: pd.DataFrame, by: Sequence[str] | None, path: FilePath) -> Ints:
    names = [name for name in ID_NAMES if name in table] if by is None else _find(table, by, path)
    if not names:
        return np.zeros(len(table), int)
    if by is None and set(names) & set(TOKEN_NAMES):  # a token may hold several words
        names = [name for name in names if name not in LABEL_NAMES[3:]]
    numbers = table.groupby(names, sort=False, dropna=False).ngroup().to_numpy()
    runs = np.cumsum(np.diff(numbers, prepend=numbers[0]) != 0)
    only_labels = by is None and set(names) & set(LABEL_NAMES) and not set(names) & set(TOKEN_NAMES)
    return runs if only_labels and np.median(np.bincount(runs)) > 1 else numbers


def _check_times(times: Floats, owners: Ints, rows: pd.Index, clock: str, path: FilePath) -> None:
    if np.isnan(times).any():
        raise ValueError(f"{path}, row {rows[np.isnan(times)][0]}, has no {clock}. Fill it in.")
    sizes = np.bincount(owners)
    if sizes.min() == 1:
        raise ValueError(
            f"{path}, row {rows[sizes[owners] == 1][0]}, is a contour of one measurement. "
            "Remove it, mend its label, or name the columns that tell contours apart in by=."
        )
    repeats = np.flatnonzero((np.diff(times) == 0) & (np.diff(owners) == 0))
    if len(repeats):
        raise ValueError(
            f"{path}: rows {rows[repeats[0]]} and {rows[repeats[0] + 1]} seem to be one contour at "
            f"one {clock}. Name the columns that tell contours apart in by=, or add an 'id'."
        )


def _constant_columns(table: pd.DataFrame, owners: Ints) -> pd.DataFrame:
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    codes = {name: pd.factorize(table[name])[0] for name in table}
    return table[[n for n, c in codes.items() if (c == c[firsts][owners]).all()]].iloc[firsts]


def _guess_time_unit(clock: str, times: Floats, owners: Ints, path: FilePath) -> str:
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


def _guess_unit(values: Floats, name: str, path: FilePath) -> str:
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


def _segment_table(
    rows: pd.DataFrame,
    owners: Ints,
    times: Floats,
    values: Floats,
    unit: str,
    time_unit: str,
    path: FilePath,
) -> pd.DataFrame:
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    if unit == "semitone" and np.nanmax(np.abs(values), initial=0) > 1000:
        raise ValueError(
            f"{path}: F0 values reach {np.nanmax(np.abs(values)):g}, too far for semitones."
        )
    starts, ends, times = _place(rows, owners, firsts, times, time_unit, path)
    pieces = zip(
        np.split(times, firsts[1:]), np.split(TO_HZ[unit](values), firsts[1:]), strict=True
    )
    rows = rows.assign(start=starts, end=ends)
    if "label" not in rows:
        rows = rows.rename(columns={"interval_label": "label"})
    if "audio" in rows:
        rows["audio"] = [resolve(cell, Path(absolute(path))) for cell in rows["audio"].fillna("")]
    elif source := next((name for name in RECORDING_NAMES if name in rows), None):
        rows["recording"] = rows[source].astype(str)
    tracks = object_array([PitchTrack(*piece) for piece in pieces])
    return add_columns(rows, {"origin": "table", "f0_unit": unit, "pitch": tracks})


def _place(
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
        if ((first + shift > starts - 0.05) & (last + shift < ends + 0.05)).all():
            times = times + shift[owners]
            return starts, ends, times - _INSIDE * (np.abs(times - ends[owners]) < _INSIDE / 2)
    raise ValueError(
        f"{path}: the times do not lie between start and end, whether counted from the recording's "
        "start or the segment's. If they are normalised, set time_unit='point'."
    )
