"""The segment table: one row per segment, with ``audio``, ``start`` and ``end``."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._utils.arrays import group_rows, key_numbers, object_array
from .._utils.checks import listing
from .._utils.types import Floats, Ints
from ..io.audio import audio_key, is_path

# The key in a table's attrs under which read_corpus notes its unit or tier.
SEGMENTATION = "segmentation"


def is_segment_table(X: Any) -> bool:
    return not {"audio", "pitch"}.isdisjoint(getattr(X, "columns", ()))


def as_table(X: Any) -> pd.DataFrame:
    """Return a DataFrame as it is, and a list of recordings as a table with no times."""
    if isinstance(X, pd.DataFrame):
        return X
    if is_path(X):
        raise ValueError(f"X is one path. Pass read_corpus({str(X)!r}), or a list of recordings.")
    if isinstance(X, Mapping) or not isinstance(X, Iterable):
        raise ValueError(
            "X must be a DataFrame with the columns audio, start and end, or a list of "
            f"recordings; got {type(X).__name__}."
        )
    index = X.index if isinstance(X, pd.Series) else None
    return pd.DataFrame({"audio": object_array(list(X))}, index=index)


def require_column(table: pd.DataFrame, name: str, mend: str) -> pd.Series:
    if name not in table:
        raise ValueError(f"X has no column {name!r}, only {listing(table.columns)}. {mend}")
    if isinstance(table[name], pd.DataFrame):
        raise ValueError(f"X has two columns named {name!r}. Drop one.")
    return table[name]


def recordings(table: pd.DataFrame) -> list[tuple[Any, Ints]]:
    """Each recording, with the positions of its rows."""
    audio = require_column(table, "audio", "read_corpus builds such a table.").to_numpy(object)
    return [(audio[rows[0]], rows) for rows in group_rows(key_numbers(audio, audio_key))]


def recording_numbers(table: pd.DataFrame) -> Ints:
    """Number each row's recording. Contours measured elsewhere are many tracks of one recording."""
    if "audio" in table:
        return key_numbers(table["audio"].to_numpy(object), audio_key)
    if "recording" in table:
        return pd.factorize(table["recording"], use_na_sentinel=False)[0]
    cells = require_column(table, "pitch", "Add 'audio' or 'recording', to tell recordings apart.")
    return key_numbers(cells.to_numpy(object), id)


def is_scaled(table: pd.DataFrame) -> bool:
    """Whether its F0 came already scaled, and so has no known unit."""
    return "f0_unit" in table and bool((table["f0_unit"] == "semitone").any())


def has_times(table: pd.DataFrame) -> bool:
    return "start" in table or "end" in table


def as_floats(column: pd.Series) -> Floats:
    """NaN for any cell that is not a number."""
    return pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)


def time_column(table: pd.DataFrame, name: str) -> Floats:
    column = require_column(table, name, "It must hold times in seconds.")
    times = as_floats(column)
    if column.dtype.kind in "mM" or not np.isfinite(times).all():
        row = np.argmin(np.isfinite(times))
        raise ValueError(
            f"{name} must be a number of seconds in every row; row {table.index[row]} has "
            f"{column.iloc[row]}."
        )
    return times


def segment_times(
    table: pd.DataFrame, whole: bool = False, step: str = "SyllableContours"
) -> tuple[Floats, Floats]:
    """Starts and ends; with ``whole``, times that take in each recording."""
    if whole:
        return np.full(len(table), -np.inf), np.full(len(table), np.inf)
    if not has_times(table):
        raise ValueError(
            "X has recordings but no start and end times, and a Pipeline keeps one row per "
            "input row. Either find the segments first:\n"
            '    X = sklearn_prosody.read_corpus(files)  # or unit="vowel" or "file", as in fit\n'
            "or, if each recording is one segment, say so in this step:\n"
            f'    {step}(segments="whole")'
        )
    starts, ends = time_column(table, "start"), time_column(table, "end")
    if (ends < starts).any():
        row = np.argmax(ends < starts)
        raise ValueError(
            f"Row {table.index[row]} ends ({ends[row]:g}) before it starts ({starts[row]:g}). "
            "Are start and end swapped, or is end a duration?"
        )
    return starts, ends


def add_columns(table: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """Append columns; one of the user's that has the same name is kept as ``<name>_input``."""
    renamed = {}
    for name in columns.keys() & set(table.columns):
        renamed[name] = f"{name}_input"
        while renamed[name] in table:
            renamed[name] += "_input"
    added = pd.DataFrame(dict(columns), index=table.index)
    return pd.concat([table.rename(columns=renamed), added], axis=1)
