"""Tables of F0 that was measured elsewhere, as segment tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.arrays import object_array
from ..._utils.checks import check_option
from ..._utils.notices import listing, notify
from ..._utils.types import FilePath, Floats
from ...dsp.track import TO_HZ, PitchTrack
from ...io.audio.opening import is_path
from ...io.files import decoding
from ...io.tables.cells import spare_few, to_number_grid, to_numbers
from ...io.tables.reading import read_with_units, take_table
from ...segments.table import UNTIMED, add_columns
from ..metadata import Metadata, with_speakers
from ..paths import absolute, resolve
from .columns import (
    BOUND_NAMES,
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
from .frames import (
    INSIDE,
    Measurements,
    fill_holes,
    guess_bounds_unit,
    guess_f0_unit,
    guess_time_unit,
    in_order,
    place_times,
    point_range,
    with_bounds,
)


def read_contours(
    path: Any,
    *,
    f0: str | Sequence[str] | None = None,
    time: str | None = None,
    by: str | Sequence[str] | None = None,
    unit: str | None = None,
    time_unit: str | None = None,
    speaker: str | None = None,
    metadata: Any = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table of F0 measurements as a segment table with a ``pitch`` column.

    A long table has a row per measurement. A wide one has a row per contour, and numbered
    columns such as ``f0_1`` to ``f0_20``. Columns with usual names are found without help.
    Empty cells, ``NA``, ``--undefined--`` and 0 Hz mean no pitch, and so do the rows that an
    evenly spaced long table leaves out. A bad row or contour is left out, with a warning.

    Parameters
    ----------
    path : path-like or table
        A delimited text file, an ``.xlsx`` file, or a pandas, polars or pyarrow table.
    f0 : str or list of str, optional
        The column of a long table, or the columns of a wide one in order.
    time : str, optional
        The column that places each measurement of a long table, from the start of the recording
        or of the segment.
    by : str or list of str, optional
        The columns that together tell the contours of a long table apart. If None, all of
        ``audio``, ``filename``, ``id``, ``token``, ``speaker``, ``start``, ``label`` and the like.
    unit : {"hz", "semitone"}, optional
        The unit of the F0 values.
        If None, values too low for Hz, such as z-scores, are taken as semitones, with a warning.
        ``SyllableContours(center=None)`` then gives them back as they were. Values that may be
        either Hz or semitones from 1 Hz are refused, unless the column's name gives the unit.
    time_unit : {"s", "ms", "point"}, optional
        The unit of the times.
        If None, times that are more than 1 apart are milliseconds. Points are spread evenly from
        ``start`` to ``end`` or, without those, from 0 to 1. For a wide table, it is the unit of
        ``start`` and ``end``.
    speaker, metadata, encoding
        As in :func:`read_corpus`; a pattern in ``speaker`` is applied to the file names.

    Returns
    -------
    DataFrame
        One row per contour: ``start`` and ``end`` in seconds, the track in ``pitch``, the unit
        of the table's F0 in ``f0_unit``, and every
        column that is constant within contours. The column of file names is copied to
        ``recording``. ``origin`` is ``"untimed"`` if the table gives no times, and else
        ``"table"``.

    See Also
    --------
    read_corpus : Start from recordings instead.
    read_pitch : Read one of Praat's pitch files.
    SyllableContours : Turn the table into contours of equal length.

    Examples
    --------
    >>> wide = pd.DataFrame({"tone": ["rise", "fall"], "f0_1": [180, 240], "f0_2": [190, 220]})
    >>> table = read_contours(wide.assign(f0_3=[210, 190], f0_4=[240, 170]))
    >>> table["tone"].tolist()
    ['rise', 'fall']
    >>> table["pitch"][0].f0.tolist()
    [180.0, 190.0, 210.0, 240.0]
    """
    check_option("unit", unit, (None, "hz", "semitone"))
    check_option("time_unit", time_unit, (None, "s", "ms", "point"))
    with decoding(encoding):
        named = [f0] if isinstance(f0, str) else [str(n) for n in (() if f0 is None else f0)]
        known = (*F0_NAMES, *TIME_NAMES, *POINT_NAMES, *ID_NAMES, *BOUND_NAMES)
        if is_path(path):
            name, keys = path, [name.lower() for name in named] or F0_NAMES
            table, units = read_with_units(path, keys, known, has_series)
        else:
            name = "The table of F0"
            table, units = take_table(path, known, name)
        if table.empty:
            raise ValueError(f"{name} has a header and no rows.")
        columns = find_columns(table, named, name) or default_f0_columns(table, name)
        if len(columns) > 1:
            rows, frames = _wide(table, columns, units, time_unit, name)
        else:
            [clock] = find_columns(table, [time] if time else [], name) or [
                default_clock(table, name)
            ]
            by = [by] if isinstance(by, str) else by
            rows, frames = _long(table, columns[0], clock, by, units, time_unit, name)
        stated = next((units[column] for column in columns if column in units), "")
        unit = unit or guess_f0_unit(frames.values, frames.owners, columns[0], stated, name)
        segments = _segment_table(rows, frames, unit, name)
        if "audio" in segments:
            beside = Path(absolute(path if is_path(path) else "table"))
            segments["audio"] = [resolve(str(c), beside) for c in segments["audio"].fillna("")]
        if metadata is None:
            return with_speakers(segments, speaker)
        return Metadata(metadata).join_with_speakers(segments, speaker)


def _wide(
    table: pd.DataFrame,
    columns: list[str],
    units: dict[str, str],
    time_unit: str | None,
    path: FilePath,
) -> tuple[pd.DataFrame, Measurements]:
    values = to_number_grid(table[columns], path).to_numpy()
    rows = table.drop(columns=columns)
    if len(values) > 2 and _is_total(values):
        # By chance, one of three rows may be the sum of the others.
        is_sure = len(values) > 3 or any("total" in str(cell).lower() for cell in rows.iloc[-1])
        fault = "is the total of the rows above"
        spare_few(path, rows.index[-1:], len(rows) * is_sure, fault, "Remove it.")
        rows, values = rows.iloc[:-1], values[:-1]
    owners, points = np.arange(len(rows)).repeat(len(columns)), wide_positions(columns)
    shares = np.tile((points - points[0]) / np.ptp(points), len(rows))
    frames = Measurements(owners, shares, values.ravel(), rows.index.to_numpy()[owners])
    return _spread_over_bounds(rows, frames, units.get("start", time_unit), path)


def _is_total(values: Floats) -> bool:
    is_sum = np.allclose(values[-1], np.nansum(values[:-1], axis=0), rtol=1e-3)
    return bool(is_sum and values[-1].any())


def _long(
    table: pd.DataFrame,
    column: str,
    clock: str,
    by: Sequence[str] | None,
    units: dict[str, str],
    time_unit: str | None,
    path: FilePath,
) -> tuple[pd.DataFrame, Measurements]:
    times, values = (to_numbers(table[n], path).to_numpy() for n in (clock, column))
    frames = Measurements(contour_numbers(table, by, path), times, values, table.index.to_numpy())
    frames = in_order(frames, clock, path)
    frames = frames._replace(owners=frames.spread(np.arange(len(frames.firsts))))
    others = table.drop(columns=[clock, column]).loc[frames.rows]
    rows = _constant_columns(others, frames, path)
    time_unit = time_unit or guess_time_unit(
        clock, units.get(clock, ""), frames.times, frames.owners, path
    )
    if time_unit == "point":
        first, last = point_range(frames, clock)
        frames = fill_holes(frames, first, last, margin=0.5)
        shares = (frames.times - first[frames.owners]) / (last - first)[frames.owners]
        return _spread_over_bounds(rows, frames._replace(times=shares), units.get("start"), path)
    if time_unit == "ms":
        frames = frames._replace(times=frames.times / 1000)
    if _has_bounds(rows):
        starts, ends = rows["start"].to_numpy(), rows["end"].to_numpy()
        frames = with_bounds(frames, rows, path)
        frames, per_second = place_times(frames, starts, ends, "start" not in units, path)
        rows = rows.assign(start=starts / per_second, end=ends / per_second)
    else:
        first, last = frames.times[frames.firsts], frames.times[frames.lasts]
        rows = add_columns(rows, {"start": first, "end": last + INSIDE})
    kept = rows.iloc[frames.owners[frames.firsts]]
    frames = fill_holes(frames, kept["start"].to_numpy(), kept["end"].to_numpy())
    return add_columns(rows, {"origin": "table"}), frames


def _has_bounds(rows: pd.DataFrame) -> bool:
    return "start" in rows and "end" in rows and bool(rows[["start", "end"]].notna().any(axis=None))


def _constant_columns(table: pd.DataFrame, frames: Measurements, path: FilePath) -> pd.DataFrame:
    """Each contour's value in the columns that hold one; a slip in a row loses no column."""
    columns, allowed = {}, max(len(table) >= 5, len(table) // 1000)
    for name, column in table.items():
        codes, places = pd.factorize(column)[0], frames.firsts
        if ((np.diff(codes) != 0) & (np.diff(frames.owners) == 0)).sum() > 2 * allowed:
            continue
        for owner in np.unique(frames.owners[codes != codes[places][frames.owners]]):
            own = codes[frames.owners == owner]
            places[owner] += np.argmax(own + 1 == np.bincount(own + 1).argmax())
        slips = table.index[codes != codes[places][frames.owners]]
        if len(slips) > allowed:
            continue
        if len(slips):
            notify(
                f"{path}, row {listing(slips)}: {name} differs from the rest of the contour, "
                "whose value is taken. Mend it."
            )
        columns[name] = column.iloc[places].reset_index(drop=True)
    return pd.DataFrame(columns, pd.RangeIndex(len(frames.firsts)))


def _spread_over_bounds(
    rows: pd.DataFrame, frames: Measurements, unit: str | None, path: FilePath
) -> tuple[pd.DataFrame, Measurements]:
    """Turn times that run from 0 to 1 into seconds."""
    if _has_bounds(rows):
        frames = with_bounds(frames, rows, path)
        starts, ends, kept = rows["start"].to_numpy(), rows["end"].to_numpy(), frames.owners
        if unit not in ("s", "ms"):
            unit = guess_bounds_unit(starts[kept], ends[kept], path)
        if unit == "ms":
            rows = rows.assign(start=starts / 1000, end=ends / 1000)
        rows = add_columns(rows, {"origin": "table"})
    else:
        rows = add_columns(rows, {"start": 0.0, "end": 1.0, "origin": UNTIMED})
    starts, ends = (rows[name].to_numpy()[frames.owners] for name in ("start", "end"))
    return rows, frames._replace(times=starts + frames.times * (ends - starts - INSIDE))


def _segment_table(
    rows: pd.DataFrame, frames: Measurements, unit: str, path: FilePath
) -> pd.DataFrame:
    if unit == "semitone" and (reach := np.nanmax(np.abs(frames.values), initial=0)) > 1000:
        raise ValueError(f"{path}: F0 values reach {reach:g}, too far for semitones.")
    is_rising = np.r_[True, (np.diff(frames.times) > 0) | (np.diff(frames.owners) != 0)]
    is_good = frames.share(is_rising & np.isfinite(frames.times)) == 1
    spare_few(
        path,
        frames.rows[frames.firsts[~is_good[frames.firsts]]],
        len(frames.firsts),
        "begins a contour whose times cannot be told apart",
        "Mend its times.",
    )
    frames = frames.take(is_good)
    cuts, rows = frames.firsts[1:], rows.iloc[frames.owners[frames.firsts]].reset_index(drop=True)
    pieces = np.split(frames.times, cuts), np.split(TO_HZ[unit](frames.values), cuts)
    origins = rows.pop("origin")
    if "label" not in rows:
        rows = rows.rename(columns={"interval_label": "label"})
    if "audio" not in rows and (source := next((n for n in RECORDING_NAMES if n in rows), None)):
        rows["recording"] = rows[source].astype(str)
    tracks = object_array(list(map(PitchTrack, *pieces)))
    return add_columns(rows, {"origin": origins, "f0_unit": unit, "pitch": tracks})
