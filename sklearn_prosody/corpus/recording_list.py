"""Listing a source's recordings."""

from collections import Counter
from collections.abc import Iterable, Iterator
from numbers import Number
from pathlib import Path
from typing import Any

import pandas as pd

from .._utils.arrays import object_array
from .._utils.notices import listing, notify
from .._utils.types import FilePath
from ..io.audio.opening import AUDIO_SUFFIXES, audio_key, audio_name, is_one_recording, is_path
from ..io.files import suffix_of
from ..io.tables.reading import TABLE_SUFFIXES, read_table
from ..segments.table import has_times, recording_numbers, require_column, to_pandas
from .paths import absolute, as_on_disk, recording_stem, resolve, walk, without_audio_suffix

VIDEO_SUFFIXES = frozenset(".mp4 .m4v .mov .mkv .wmv .avi .ogv".split())
SOUND_SUFFIXES = AUDIO_SUFFIXES - VIDEO_SUFFIXES


def list_recordings(source: Any) -> tuple[pd.DataFrame, list[str]]:
    """A row for each recording, unless the rows have times; and the folders' other files."""
    others: list[str] = []
    name = source if is_path(source) else "The table"
    if (table := to_pandas(source)) is not None:
        rows = _with_found_audio(table, None)
    elif is_path(source) and Path(source).suffix.lower() in TABLE_SUFFIXES:
        path = Path(absolute(source))
        rows = _with_found_audio(read_table(path, ["audio"]), path)
    else:
        sources = (
            [source] if is_one_recording(source) or not isinstance(source, Iterable) else source
        )
        distinct = {audio_key(audio): audio for each in sources for audio in _expand(each, others)}
        rows = pd.DataFrame({"audio": _column(list(distinct.values()))})
    if rows.empty:
        unread = f" These are of other kinds: {listing(others, 3)}." if others else ""
        raise ValueError(
            f"Found no recordings in {source if is_path(source) else 'the source'}. Recordings "
            f"end in .wav, .flac, .mp3, .m4a, .ogg, .sph or the like, and are not hidden.{unread}"
        )
    if not has_times(rows):
        _check_distinct(rows, name)
    return rows.reset_index(drop=True), others


def _column(audio: list[Any]) -> Any:
    return audio if all(map(is_path, audio)) else object_array(audio)


def _expand(source: Any, others: list[str]) -> Iterator[Any]:
    """Yield the recordings, and add a folder's other files to ``others``."""
    if source is None or isinstance(source, Number):
        raise ValueError(
            "read_corpus takes a folder, a CSV, a table, or a list of paths or of "
            f"(samples, sample_rate) pairs; got {type(source).__name__}."
        )
    if not is_path(source):
        yield source
        return
    path = Path(*as_on_disk([absolute(source)]))
    if not path.exists():
        raise FileNotFoundError(
            f"There is no file or folder {source}. Give a folder of recordings, audio files, or "
            "a CSV with an 'audio' column."
        )
    if not path.is_dir():
        yield str(path)
        return
    files = list(walk(path))
    sounds = {recording_stem(file) for file in files if suffix_of(file) in SOUND_SUFFIXES}
    for file in files:
        # ELAN's users keep a video beside the sound that was taken from it.
        suffix = suffix_of(file)
        if suffix in SOUND_SUFFIXES or (
            suffix in VIDEO_SUFFIXES and recording_stem(file) not in sounds
        ):
            yield file
        else:
            others.append(file)


def _with_found_audio(rows: pd.DataFrame, file: Path | None) -> pd.DataFrame:
    audio = require_column(rows, "audio", "It holds each row's path, or its samples.")
    name = str(file or "the table")
    if len(audio) and audio.isna().all():
        raise ValueError(f"No row of {name} has audio. Fill in that column.")
    for row in rows.index[audio.isna()]:
        cause = f"Row {row} of {name} has no audio, and is left out. Fill it in."
        notify(cause, name, is_failure=True)
    rows = rows[audio.notna()]
    cells = list(dict.fromkeys(filter(is_path, rows["audio"])))
    given = (resolve(cell, file) if file else absolute(cell) for cell in cells)
    paths = dict(zip(cells, as_on_disk(given), strict=True))
    found = [paths[each] if is_path(each) else each for each in rows["audio"].tolist()]
    return rows.assign(audio=_column(found))


def _check_distinct(rows: pd.DataFrame, source: FilePath) -> None:
    audio = rows["audio"]
    if len(twice := audio[pd.Index(recording_numbers(rows)).duplicated()]):
        raise ValueError(
            f"{source} lists {audio_name(twice.iloc[0], 'a recording')} twice. Remove one row, "
            "or add the columns 'start' and 'end' (seconds) if the rows are segments."
        )
    paths = dict.fromkeys(filter(is_path, audio))
    twins = [stem for stem, n in Counter(map(without_audio_suffix, paths)).items() if n > 1]
    if twins:
        notify(
            f"{listing(twins, 3)}: each is there in two formats, and both are read. If they are "
            "copies, move one format away, or list the files to read in a table."
        )
