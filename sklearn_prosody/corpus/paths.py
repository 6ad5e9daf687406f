"""Finding and comparing paths as their users mean them."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from .._utils.notices import listing
from .._utils.types import FilePath
from ..io.annotations.pitch_files import CHANNEL_IN_NAME, PITCH_SUFFIXES
from ..io.audio.opening import AUDIO_SUFFIXES, audio_key, is_path
from ..io.files import file_status, suffix_of


def absolute(path: FilePath) -> str:
    """Keep links as they are: the annotation lies beside the link, not beside its target."""
    return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111


def fold(name: str) -> str:
    """Compare names as macOS and Windows do."""
    return unicodedata.normalize("NFC", name).lower()


def walk(root: Path) -> Iterator[str]:
    """Files that are not hidden, in sorted order, through links but never twice."""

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
            if not name.startswith("."):
                yield f"{folder.rstrip(os.sep)}{os.sep}{name}"


def resolve(cell: str, table_path: Path) -> str:
    """A table's path is relative to the table, with slashes of either kind."""
    return absolute(table_path.parent / cell.replace("\\", "/"))


def as_on_disk(paths: Iterable[str]) -> list[str]:
    """Spell each path as the file system does, where it differs only in case or Unicode form."""

    @cache
    def entries(folder: Path) -> dict[str, list[str]]:
        found = defaultdict(list)
        for entry in folder.iterdir() if folder.is_dir() else ():
            found[fold(entry.name)].append(entry.name)
        return found

    @cache
    def respelled(path: Path) -> Path:
        if path == path.parent or file_status(path):
            return path
        folder = respelled(path.parent)
        names = entries(folder).get(fold(path.name), [])
        return folder / (names[0] if len(names) == 1 else path.name)

    return [path if file_status(path) else str(respelled(Path(path))) for path in paths]


def without_audio_suffix(path: str) -> str:
    """Strip all of them: converters turn ``SA1.WAV`` into ``SA1.WAV.wav``."""
    while suffix_of(path) in AUDIO_SUFFIXES:
        path = path[: path.rfind(".")]
    return path


def recording_stem(path: str) -> str:
    """What a recording's path, and any other name for it, have in common."""
    return fold(without_audio_suffix(path))


def companion_stem(path: str) -> str:
    """The folded stem of the recording that an annotation or a pitch file is named for."""
    stem = path[: path.rfind(".")]
    is_pitch = suffix_of(path) in PITCH_SUFFIXES
    return recording_stem(CHANNEL_IN_NAME.sub("", stem) if is_pitch else stem)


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


def shared_depth(paths: Iterable[list[str]]) -> int:
    """How many folders these paths, each split into its parts, have in common."""
    levels = zip(*{tuple(parts[:-1]) for parts in paths}, strict=False)
    return len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))


def recording_names(
    audio: Sequence[Any], channels: Sequence[int | None] | None = None
) -> list[str]:
    """Name each recording by its path in the corpus's own tree of folders, without its suffix.

    A recording in memory gets its number. Where several channels of a file are used, each has its
    own name.
    """
    if channels and len(set(channels)) > 1:
        uses = Counter(keys := list(map(audio_key, audio)))
        return [
            name + f".channel{channel}" * (uses[key] > 1 and channel is not None)
            for name, key, channel in zip(
                names_without_channels(audio), keys, channels, strict=True
            )
        ]
    paths = [
        absolute(each).replace(os.sep, "/").split("/") if is_path(each) else None for each in audio
    ]
    depth = shared_depth(filter(None, paths))
    full = [
        str(number) if parts is None else "/".join(parts[depth:])
        for number, parts in enumerate(paths)
    ]
    stems = [os.path.splitext(name)[0] for name in full]  # noqa: PTH122  (a Path costs far more)
    counts, names, seen = Counter(map(fold, stems)), [], Counter[str]()
    for stem, whole in zip(stems, full, strict=True):
        # a.wav and a.flac keep their suffixes; A.wav and a.wav are one name on some disks.
        name = stem if counts[fold(stem)] == 1 else whole
        seen[key := fold(name)] += 1
        names.append(f"{name}~{seen[key]}" if seen[key] > 1 else name)
    return names


def names_without_channels(audio: Sequence[Any]) -> list[str]:
    """Name recordings that may be listed once for each channel. All channels get the same name."""
    distinct = {audio_key(each): each for each in audio}
    names = dict(zip(distinct, recording_names(list(distinct.values())), strict=True))
    return [names[audio_key(each)] for each in audio]
