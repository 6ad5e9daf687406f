"""Tables of F0 that was measured elsewhere, as segment tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import object_array
from .._utils.checks import check_option
from .._utils.types import FilePath, Floats, Ints
from ..dsp.track import TO_HZ, PitchTrack
from ..io.cells import to_numbers
from ..io.tables import read_table
from ..segments.table import add_columns, require_column
from .f0_columns import (
    F0_NAMES,
    ID_NAMES,
    POINT_NAMES,
    RECORDING_NAMES,
    TIME_NAMES,
    contour_numbers,
    default_clock,
    default_f0_columns,
    find_columns,
    has_series,
    wide_positions,
)
from .f0_units import guess_f0_unit, guess_time_unit, place_in_seconds
from .metadata import Metadata
from .paths import absolute, resolve
from .speaker_paths import speakers_from_paths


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
    table = read_table(path, keys, known, has_series)
    if table.empty:
        raise ValueError(f"{path} has a header and no rows.")
    f0_columns = find_columns(table, named, path) or default_f0_columns(table, path)
    owners: Ints
    if len(f0_columns) > 1:
        rows, owners = table.drop(columns=f0_columns), np.arange(len(table)).repeat(len(f0_columns))
        values = np.column_stack([to_numbers(table[name], path) for name in f0_columns]).ravel()
        _check_no_total(values.reshape(len(table), -1), table.index[-1], path)
        times, time_unit = np.tile(wide_positions(f0_columns), len(table)), "point"
    else:
        [clock] = find_columns(table, [time] if time else [], path) or [default_clock(table, path)]
        owners = contour_numbers(table, [by] if isinstance(by, str) else by, path)
        times, values = (to_numbers(table[name], path).to_numpy() for name in (clock, *f0_columns))
        order = np.lexsort((times, owners))
        _check_times(times[order], owners[order], table.index[order], clock, path)
        times, values, owners = times[order], values[order], owners[order]
        time_unit = time_unit or guess_time_unit(clock, times, owners, path)
        rows = _constant_columns(table.drop(columns=[clock, *f0_columns]).iloc[order], owners)
    unit = unit or guess_f0_unit(values, f0_columns[0], path)
    segments = _segment_table(
        rows.reset_index(drop=True), owners, times, values, unit, time_unit, path
    )
    if speaker is not None:
        mend = "speaker= reads speakers from file names, so name their column 'filename'."
        names = require_column(segments, "audio" if "audio" in segments else "recording", mend)
        segments = add_columns(segments, {"speaker": speakers_from_paths(names, speaker)})
    return segments if metadata is None else Metadata(metadata).join(segments)


def _check_no_total(values: Floats, last_row: int, path: FilePath) -> None:
    if len(values) > 2 and np.allclose(values[-1], np.nansum(values[:-1], axis=0), rtol=1e-3):
        raise ValueError(f"{path}, row {last_row}, is the total of the rows above. Remove it.")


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
    starts, ends, times = place_in_seconds(rows, owners, firsts, times, time_unit, path)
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
