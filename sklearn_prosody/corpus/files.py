"""Listing the recordings of a folder, a list or a table."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from .._checks import listing
from .._types import FilePath
from ..features.table import has_times
from ..io.audio import AUDIO_SUFFIXES, is_path
from ..io.tables import TABLE_SUFFIXES, read_table
from .paths import absolute, resolve, walk, without_audio_suffix


def list_recordings(source: Any) -> pd.DataFrame:
    """A table with absolute paths in ``audio``: one row per recording, unless it has times."""
    if isinstance(source, pd.DataFrame):
        if "audio" not in source or not all(map(is_path, source["audio"])):
            raise ValueError("A table given to read_corpus needs paths in a column 'audio'.")
        rows = source.assign(audio=[absolute(path) for path in source["audio"]])
    elif is_path(source) and Path(source).suffix.lower() in TABLE_SUFFIXES:
        rows = _read_recording_table(Path(absolute(source)))
    else:
        sources = [source] if is_path(source) or not isinstance(source, Iterable) else list(source)
        rows = pd.DataFrame({"audio": list(dict.fromkeys(f for s in sources for f in _expand(s)))})
    if rows.empty:
        raise ValueError(
            f"Found no recordings in {source if is_path(source) else 'the source'}. Recordings "
            "end in .wav, .flac, .mp3, .ogg, .aiff, .sph or the like, and are not hidden."
        )
    if not has_times(rows):
        _check_distinct(rows["audio"], source if is_path(source) else "The table")
    return rows.reset_index(drop=True)


def _expand(source: Any) -> Iterator[str]:
    if not is_path(source):
        raise ValueError(
            f"read_corpus takes a folder, paths or a CSV; got {type(source).__name__}. For "
            "samples in memory, use find_syllables."
        )
    path = Path(absolute(source))
    if not path.exists():
        raise FileNotFoundError(
            f"There is no file or folder {source}. Give a folder of recordings, audio files, or "
            "a CSV with an 'audio' column."
        )
    yield from walk(path, AUDIO_SUFFIXES) if path.is_dir() else [str(path)]


def _read_recording_table(path: Path) -> pd.DataFrame:
    rows = read_table(path, ["audio"])
    for name in [n for n in ("audio", "start", "end") if n in rows]:
        if rows[name].isna().any():
            row = rows.index[rows[name].isna()][0]
            raise ValueError(f"{path}, row {row}, has no {name}. Fill it in, or remove the row.")
    rows["audio"] = rows["audio"].map(
        {cell: resolve(cell, path) for cell in rows["audio"].unique()}
    )
    return rows


def _check_distinct(paths: pd.Series, source: FilePath) -> None:
    if paths.duplicated().any():
        raise ValueError(
            f"{source} lists {paths[paths.duplicated()].iloc[0]} twice. Remove one row, or add "
            "the columns 'start' and 'end' (seconds) if the rows are segments."
        )
    twins = [stem for stem, n in Counter(map(without_audio_suffix, paths)).items() if n > 1]
    if twins:
        warnings.warn(
            f"{listing(twins, 3)}: each is there in two formats, and both are read. If they are "
            "copies, pass a list of the files of one format.",
            stacklevel=2,
        )
