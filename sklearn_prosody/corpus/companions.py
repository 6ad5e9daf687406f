"""Finding the annotations and pitch files that go with each recording."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from .._types import FilePath
from .paths import absolute, fold, match_by_tail, walk, without_audio_suffix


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
