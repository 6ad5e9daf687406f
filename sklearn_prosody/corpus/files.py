"""Finding the recordings of a corpus, their speakers, and the files that go with each."""

import os
import re
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from .._checks import listing
from .._types import FilePath
from ..features.table import has_times
from ..io.audio import AUDIO_SUFFIXES, is_path
from ..io.tables import TABLE_SUFFIXES, read_table


def absolute(path: FilePath) -> str:
    """Keep links as they are: the annotation lies beside the link, not beside its target."""
    return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111


def fold(name: str) -> str:
    """Compare names as macOS and Windows do."""
    return unicodedata.normalize("NFC", name).lower()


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


def walk(root: Path, suffixes: Collection[str]) -> Iterator[str]:
    """Files with these suffixes, in sorted order, through links but never twice."""

    def refuse(error: OSError) -> None:
        raise error

    visited = set()
    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(n for n in subfolders if not n.startswith((".", "__MACOSX")))
        for name in sorted(names):
            if not name.startswith(".") and name[name.rfind(".") :].lower() in suffixes:
                yield f"{folder.rstrip(os.sep)}{os.sep}{name}"


def resolve(cell: str, table_path: Path) -> str:
    """A table's path is relative to the table, with slashes of either kind."""
    return absolute(table_path.parent / cell.replace("\\", "/"))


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


def without_audio_suffix(path: str) -> str:
    """Strip all of them: converters turn ``SA1.WAV`` into ``SA1.WAV.wav``."""
    while path[path.rfind(".") :].lower() in AUDIO_SUFFIXES:
        path = path[: path.rfind(".")]
    return path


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


def speakers_from_paths(paths: pd.Series, rule: str) -> pd.Series:
    """Apply ``"folder"`` or a regular expression, whose first group, if any, is the speaker."""
    try:
        pattern = re.compile(r"([^/]*)/[^/]*$" if rule == "folder" else rule)
    except (re.error, TypeError) as error:
        raise ValueError(
            f"speaker must be 'folder' or a regular expression; {rule!r} is neither ({error})."
        ) from error

    def speaker_of(path: str) -> str:
        # The name first, then ever more of the path, so that folders above the corpus never win.
        parts = Path(path).as_posix().split("/")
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


def find_companions(
    paths: Iterable[str], suffixes: Collection[str], tree: FilePath | None = None
) -> dict[str, list[str]]:
    """For each recording, the files of the same stem beside it, or in a parallel ``tree``."""
    paths = list(paths)
    if tree is None:
        folders = [Path(folder) for folder in {p.rpartition(os.sep)[0] or os.sep for p in paths}]
        files = [str(f) for folder in folders if folder.is_dir() for f in folder.iterdir()]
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


def match_by_tail(names: Iterable[str], stems: Iterable[str]) -> dict[str, str]:
    """Map each recording's stem to the name that shares the longest end of a path with it alone."""

    def tails(path: str) -> list[str]:
        parts = path.replace("\\", "/").split("/")
        return ["/".join(parts[first:]) for first in range(len(parts))]

    owners = defaultdict(list)
    for stem in dict.fromkeys(stems):
        for tail in tails(stem):
            owners[tail].append(stem)
    best: dict[str, tuple[int, list[str]]] = {}
    for name in names:
        tail = next((tail for tail in tails(name) if tail in owners), "")
        if not tail:
            continue
        if len(owners[tail]) > 1 and tail == tails(name)[0]:
            raise ValueError(
                f"{name!r} fits more than one recording: {listing(owners[tail], 2)}. Give its "
                "folder too."
            )
        stem = owners[tail][0]
        if len(owners[tail]) == 1 and len(tail) >= best.get(stem, (0, []))[0]:
            rivals = best[stem][1] if stem in best and best[stem][0] == len(tail) else []
            best[stem] = (len(tail), [*rivals, name])
    for stem, (_, rivals) in best.items():
        if len(rivals) > 1:
            raise ValueError(f"{listing(rivals, 2)} both fit the recording {stem}. Remove one.")
    return {stem: rivals[0] for stem, (_, rivals) in best.items()}
