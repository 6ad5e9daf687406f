"""Finding the files that go with each recording, and accounting for those that go with none."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from .._utils.notices import Notice, collecting, listing, tell
from .._utils.types import FilePath
from ..io.annotations.line_formats import SHARED_SUFFIXES, load_shared
from ..io.annotations.pitch_files import PITCH_SUFFIXES
from ..io.annotations.reading import ANNOTATION_SUFFIXES
from ..io.annotations.tiers import Tier
from ..io.audio.opening import AUDIO_SUFFIXES, is_path
from ..io.files import suffix_of
from ..segments.recording import Recording
from .paths import (
    absolute,
    companion_stem,
    match_by_tail,
    recording_stem,
    walk,
)
from .tier_tables import is_table_file, rows_by_recording, table_tiers
from .units.segmentation import Segmentation

SUFFIXES = (*ANNOTATION_SUFFIXES, *PITCH_SUFFIXES)

# Most corpora hold some, and nobody takes them to have been read.
DOCUMENT_SUFFIXES = frozenset(
    ".csv .tsv .xls .xlsx .ods .parquet .txt .json .md .rst .html .pdf .doc .docx .odt .png .jpg "
    ".jpeg .svg .py .r .praat .sh .yaml .yml .toml .ini .log .db .pfsx .npz .srt .vtt".split()
)
DOCUMENT_NAMES = ("readme", "license", "licence", "copying", "notice")


class Companions:
    """Files of a recording's stem, beside it or in a parallel ``tree``, and files for many.

    ``tree`` may also be a table of tiers.
    ``others`` are the files of the source that are no recordings. ``in_tree`` has all of the tree's
    files, and ``strangers`` tells of the names in a shared file that fit no recording. With
    ``tree=False``, nothing is sought.
    """

    def __init__(self, paths: Iterable[str], others: Sequence[str], tree: Any) -> None:
        self._stems = {path: recording_stem(path) for path in paths}
        self._problems: list[Notice] = []
        self.files: dict[str, list[str]]
        folders = filter(
            os.path.isdir, set(map(os.path.dirname, self._stems)) if tree is not False else ()
        )
        beside = sorted(file.path for folder in folders for file in os.scandir(folder))
        if tree is False:
            self.files, candidates = {path: [] for path in self._stems}, []
        elif tree is None:
            self.files, candidates = self._beside(beside, SUFFIXES), [*others, *beside]
        else:
            candidates = [] if is_table_file(tree) else _files_under(tree)
            # A pitch file beside the audio may hold corrections, and so comes first.
            own, far = self._beside(beside, PITCH_SUFFIXES), self._in_tree(candidates)
            self.files = {path: own[path] + far[path] for path in self._stems}
        self.in_tree = [] if tree is None else candidates
        self.strangers: list[Notice] = []
        self.used = {file for files in self.files.values() for file in files}
        self.shared_files: list[str] = []
        self.shared_tiers: dict[str, list[Tier]] = defaultdict(list)
        for file in dict.fromkeys(candidates):
            is_shared = suffix_of(file) in SHARED_SUFFIXES and file not in self.used
            if is_shared and not Path(file).name.startswith("."):
                self._share(file)
        if is_table_file(tree):
            self._share_table(os.fspath(tree))
        if tree not in (None, False):
            self._require_annotations(tree, far)
        tell(self._problems)

    def attach(self, recordings: Iterable[Recording], encoding: str | None) -> None:
        """Give each recording its files."""
        for each in recordings:
            each.encoding = encoding
            if is_path(each.audio):
                path = each.audio if each.audio in self.files else absolute(each.audio)
                each.companions, each.shared_tiers = self.files[path], self.shared_tiers[path]

    def _beside(self, files: list[str], suffixes: Collection[str]) -> dict[str, list[str]]:
        by_stem = _by_stem(files, suffixes)
        return {path: by_stem[stem] for path, stem in self._stems.items()}

    def _in_tree(self, files: list[str]) -> dict[str, list[str]]:
        by_stem = _by_stem(files, SUFFIXES)
        owners = match_by_tail(list(by_stem), self._stems.values())
        return {path: by_stem[owners.get(stem, "")] for path, stem in self._stems.items()}

    def _share(self, file: str) -> None:
        try:
            found = load_shared(file)
        except (ValueError, OSError) as error:
            self._problems.append(Notice(file, str(error), is_failure=True))
            self.used.add(file)
            return
        parts = {recording_stem(name): tiers for name, tiers in found.items()}
        if owners := match_by_tail(parts, self._stems.values()):
            self.used.add(file)
            self.shared_files.append(file)
            if rest := sorted(parts.keys() - owners.values()):
                cause = f"No recording has these of its names: {listing(rest, 5)}."
                self.strangers.append(Notice(file, cause))
            for path, stem in self._stems.items():
                self.shared_tiers[path] += parts.get(owners.get(stem, ""), [])

    def _share_table(self, file: str) -> None:
        parts = rows_by_recording(file)
        self.used.add(file)
        self.shared_files.append(file)
        for path in self._stems:
            if (rows := parts.pop(absolute(path), None)) is not None:
                self.shared_tiers[path] = table_tiers(rows, file)
        if parts:
            cause = f"No recording has these of its names: {listing(parts, 5)}."
            self.strangers.append(Notice(file, cause))

    def _require_annotations(self, tree: FilePath, in_tree: dict[str, list[str]]) -> None:
        rest = [path for path, files in in_tree.items() if not (files or self.shared_tiers[path])]
        if len(rest) == len(in_tree):
            raise ValueError(
                self._problems[0].cause
                if self._problems
                else f"Nothing in {tree} annotates {listing(rest, 2) or 'audio in memory'}. An "
                "annotation has its recording's name, with a suffix such as .TextGrid, and its "
                "folder too where recordings share a name. In a table, the column audio has its "
                "path. Check those, or leave out annotations."
            )
        self._problems += [Notice(path, f"It has no annotation in {tree}.") for path in rest]


def settled_alphabet(options: Segmentation, recordings: Sequence[Recording]) -> Segmentation:
    """The options with the alphabet of the phones, which one recording alone may leave open."""

    def some_tiers() -> Iterator[list[Tier]]:
        # In an order that soon reaches every part of the corpus.
        for number in np.random.RandomState(0).permutation(len(annotated)):
            with suppress(ValueError, OSError):
                yield annotated[number].read_tiers(None)

    annotated = [each for each in recordings if each.companions or each.shared_tiers]
    with collecting():  # what is wrong with an annotation is told when it is read
        return options.settled(some_tiers()) if annotated else options


def _files_under(tree: FilePath) -> list[str]:
    if not Path(tree).is_dir():
        raise FileNotFoundError(f"There is no folder of annotations {tree}. Check the path.")
    return list(walk(Path(absolute(tree))))


def _by_stem(files: list[str], suffixes: Collection[str]) -> dict[str, list[str]]:
    by_stem = defaultdict(list)
    for file in files:
        if suffix_of(file) in suffixes:
            by_stem[companion_stem(file)].append(file)
    return by_stem


def unused_files(
    files: Iterable[str], recordings: Collection[str], output: Path | None = None
) -> list[Notice]:
    """Say why each of these is not read; but not of documents, nor of what ``output`` holds."""
    files = [file for file in files if not _is_document(file)]
    stems = {recording_stem(path) for path in recordings} if files else set()
    if output and files:
        inside = absolute(output) + os.sep
        if not any(path.startswith(inside) for path in recordings):
            files = [file for file in files if not file.startswith(inside)]
    problems = []
    for file in files:
        if (suffix := suffix_of(file)) in AUDIO_SUFFIXES:
            cause = "This video is not read, as a sound file beside it has the same name."
        elif suffix not in SUFFIXES:
            cause = "It is of a kind that is not read. If it is sound, convert it to WAV or FLAC."
        elif companion_stem(file) in stems:
            continue  # the user has asked for other annotations, or for none
        else:
            cause = "It fits no recording. Check its name or, for a parallel tree, annotations."
        problems.append(Notice(file, cause))
    return problems


def _is_document(file: str) -> bool:
    suffix = suffix_of(file)
    is_named = file.rpartition(os.sep)[2].lower().startswith(DOCUMENT_NAMES)
    return suffix in DOCUMENT_SUFFIXES or (is_named and suffix not in (*AUDIO_SUFFIXES, *SUFFIXES))
