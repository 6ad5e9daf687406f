"""Listing a source's recordings, the files that go with each, and who speaks in it."""

import os
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from numbers import Number
from pathlib import Path
from typing import Any

import pandas as pd

from .._utils.arrays import object_array
from .._utils.checks import listing
from .._utils.types import FilePath
from ..io.audio import AUDIO_SUFFIXES, audio_key, audio_name, is_one_recording, is_path
from ..io.tables import TABLE_SUFFIXES, read_table
from ..segments.table import has_times, require_column
from .paths import absolute, fold, match_by_tail, resolve, walk, without_audio_suffix


def list_recordings(source: Any) -> pd.DataFrame:
    """A table with one row per recording, unless it has times. Paths in ``audio`` are absolute."""
    if isinstance(source, pd.DataFrame):
        audio = require_column(source, "audio", "It holds each row's path, or its samples.")
        if audio.isna().any():
            raise ValueError(f"Row {source.index[audio.isna()][0]} has no audio. Fill it in.")
        rows = source.assign(audio=_column([absolute(a) if is_path(a) else a for a in audio]))
    elif is_path(source) and Path(source).suffix.lower() in TABLE_SUFFIXES:
        rows = _read_recording_table(Path(absolute(source)))
    else:
        sources = (
            [source] if is_one_recording(source) or not isinstance(source, Iterable) else source
        )
        distinct = {audio_key(audio): audio for each in sources for audio in _expand(each)}
        rows = pd.DataFrame({"audio": _column(list(distinct.values()))})
    if rows.empty:
        raise ValueError(
            f"Found no recordings in {source if is_path(source) else 'the source'}. Recordings "
            "end in .wav, .flac, .mp3, .ogg, .aiff, .sph or the like, and are not hidden."
        )
    if not has_times(rows):
        _check_distinct(rows["audio"], source if is_path(source) else "The table")
    return rows.reset_index(drop=True)


def _column(audio: list[Any]) -> Any:
    return audio if all(map(is_path, audio)) else object_array(audio)


def _expand(source: Any) -> Iterator[Any]:
    if source is None or isinstance(source, Number):
        raise ValueError(
            "read_corpus takes a folder, a CSV, a table, or a list of paths or of "
            f"(samples, sample_rate) pairs; got {type(source).__name__}."
        )
    if not is_path(source):
        yield source
        return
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


def _check_distinct(audio: pd.Series, source: FilePath) -> None:
    if len(twice := audio[audio.map(audio_key).duplicated()]):
        raise ValueError(
            f"{source} lists {audio_name(twice.iloc[0], 'a recording')} twice. Remove one row, "
            "or add the columns 'start' and 'end' (seconds) if the rows are segments."
        )
    paths = filter(is_path, audio)
    twins = [stem for stem, n in Counter(map(without_audio_suffix, paths)).items() if n > 1]
    if twins:
        warnings.warn(
            f"{listing(twins, 3)}: each is there in two formats, and both are read. If they are "
            "copies, pass a list of the files of one format.",
            stacklevel=2,
        )


def find_companions(
    paths: Iterable[str], suffixes: Collection[str], tree: FilePath | None = None
) -> dict[str, list[str]]:
    """For each recording, the files of the same stem beside it, or in a parallel ``tree``."""
    paths = list(paths)
    if tree is None:
        folders = {path.rpartition(os.sep)[0] or os.sep for path in paths}
        files = [f.path for folder in filter(os.path.isdir, folders) for f in os.scandir(folder)]
        files = sorted(f for f in files if f[f.rfind(".") :].lower() in suffixes)
    elif Path(tree).is_dir():
        files = list(walk(Path(absolute(tree)), suffixes))
    else:
        raise FileNotFoundError(f"There is no folder of annotations {tree}. Check the path.")
    by_stem = defaultdict(list)
    for file in files:
        by_stem[fold(without_audio_suffix(file[: file.rfind(".")]))].append(file)
    stems = [fold(without_audio_suffix(path)) for path in paths]
    if tree is not None:
        pairs = match_by_tail(list(by_stem), stems)
        by_stem = defaultdict(list, {stem: by_stem[owner] for stem, owner in pairs.items()})
    return {path: by_stem[stem] for path, stem in zip(paths, stems, strict=True)}


def speakers_from_paths(paths: pd.Series, rule: str) -> pd.Series:
    """Apply ``"folder"`` or a regular expression, whose first group, if any, is the speaker."""
    if not all(map(is_path, paths)):
        raise ValueError("speaker= reads paths, and this audio has none. Add a 'speaker' column.")
    try:
        pattern = re.compile(r"([^/]*)/[^/]*$" if rule == "folder" else rule)
    except (re.error, TypeError) as error:
        raise ValueError(
            f"speaker must be 'folder' or a regular expression; {rule!r} is neither ({error})."
        ) from error

    def speaker_of(path: str) -> str:
        # The name first, then ever more of the path, so that folders above the corpus never win.
        parts = path.replace(os.sep, "/").split("/")
        for first in reversed(range(len(parts))):
            match = pattern.search("/".join(parts[first:]))
            if match and (
                name := match.groupdict().get("speaker") or match[min(1, pattern.groups)]
            ):
                return name
        raise ValueError(
            f"speaker={rule!r} does not match {path}. Use 'folder', or a regular expression "
            r"such as '^(\d\d)' for the first two digits of the file's name."
        )

    return paths.map({path: speaker_of(path) for path in paths.unique()})
