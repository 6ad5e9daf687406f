"""Who speaks in each recording, and the table of facts about recordings or speakers."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from unicodedata import normalize

import pandas as pd

from .._utils.notices import listing, notify
from ..io.audio.opening import is_path
from ..io.tables.cells import cell_text, spare_few
from ..io.tables.dataframes import as_pandas
from ..io.tables.reading import read_table
from ..segments.table import add_columns, require_column
from .f0.columns import RECORDING_NAMES
from .paths import absolute, fold, match_by_tail, recording_stem, resolve


class Metadata:
    """A table with one row per recording (column ``audio``) or else per speaker (``speaker``)."""

    def __init__(self, source: Any) -> None:
        self.path = Path(absolute(source)) if is_path(source) else None
        self.name = str(source) if self.path else "The metadata"
        keys = ["audio", "speaker", *RECORDING_NAMES]
        table = read_table(self.path, keys) if self.path else as_pandas(source, "metadata")
        is_of_speakers = "audio" not in table and "speaker" in table and table["speaker"].is_unique
        files = () if is_of_speakers else RECORDING_NAMES
        self.heading = next((name for name in files if name in table), "speaker")
        self.key = "speaker" if self.heading == "speaker" else "audio"
        table = table.rename(columns={self.heading: self.key})
        if self.key not in table or table.empty:
            raise ValueError(f"{self.name} needs rows, each with an 'audio' or a 'speaker'.")
        is_blank = table[self.key].isna().to_numpy()
        spare_few(
            self.name, table.index[is_blank], len(table), f"has no {self.heading}", "Fill it in."
        )
        self.table = table[~is_blank]
        self.cells = list(map(cell_text, self.table[self.key].tolist()))
        if len(set(self.cells)) < len(self.cells):
            repeated = self.table[self.key][self.table[self.key].duplicated()]
            raise ValueError(
                f"{self.name} lists {self.heading} {listing(repeated.unique(), 3)} twice. Keep one "
                "row each; a table of segments with start and end goes in as the source."
            )

    def join_with_speakers(self, rows: pd.DataFrame, rule: str | None) -> pd.DataFrame:
        """The speakers come first, as rows may be matched by them, unless they are in here."""
        if self.key == "audio" and names_column(rule, self.table):
            return with_speakers(self.join(rows), rule)
        return self.join(with_speakers(rows, rule))

    def join(self, rows: pd.DataFrame, report: bool = True) -> pd.DataFrame:
        """Add the metadata's columns; with ``report``, say what found no partner."""
        # A table of F0 has the names of its recordings, and no paths.
        column = "recording" if self.key == "audio" and "audio" not in rows else self.key
        if column == "recording" and column not in rows:
            raise ValueError(
                f"{self.name} describes recordings, and the table of F0 names none. Call its "
                "column of file names 'filename'."
            )
        if column not in rows:
            raise ValueError(
                f"{self.name} describes speakers, and the corpus has none. Say who speaks with "
                'speaker="folder" or a regular expression, or give the metadata an audio column.'
            )
        if self.key == "audio" and not all(map(is_path, rows[column])):
            raise ValueError(
                f"{self.name} goes by paths, and some audio is in memory. Put its columns in the "
                "table instead."
            )
        keys = list(map(cell_text, rows[column].tolist()))
        distinct = list(dict.fromkeys(keys))
        if column == "speaker":
            places = self._match_speakers(distinct)
        else:
            places = self._match_recordings(distinct, are_files=column == "audio")
        if report:
            self._report({key: places.get(key) for key in distinct})
        facts = self.table.drop(columns=self.key).reset_index(drop=True)
        if not all(key in places for key in distinct):  # or the gaps would turn 3 into 3.0
            facts = facts.astype(dict.fromkeys(facts.select_dtypes(int), "Int64"))
        facts = facts.reindex([places.get(key, -1) for key in keys]).set_axis(rows.index)
        is_new = [name not in rows or not rows[name].equals(facts[name]) for name in facts]
        # Where names clash, the corpus's own column keeps the name.
        joined = add_columns(facts.loc[:, is_new], dict(rows.items()))
        return joined[[*rows.columns, *joined.columns.difference(rows.columns, sort=False)]]

    def _match_speakers(self, speakers: list[str]) -> dict[str, int]:
        """As written, else as a file system would, since speakers are often named by folders."""
        places = {cell: i for i, cell in enumerate(self.cells)}
        spare = _by_fold(places.keys() - set(speakers))
        for folded, names in _by_fold(set(speakers) - places.keys()).items():
            # Where case tells speakers apart, nothing says which of them a row means.
            if len(spare[folded]) == 1 and len({normalize("NFC", name) for name in names}) == 1:
                places |= dict.fromkeys(names, places[spare[folded][0]])
        return places

    def _match_recordings(self, paths: list[str], are_files: bool) -> dict[str, int]:
        """By the path relative to the table, else by as much of a path as the table gives."""
        known = set(paths)
        resolved = [
            resolve(cell, self.path) if self.path else absolute(cell) for cell in self.cells
        ]
        twins = _by_fold(known)
        resolved = [p if p in known else _as_listed(p, twins[fold(p)]) for p in resolved]
        exact = {path: i for i, path in enumerate(resolved) if path in known}
        loose = [
            i
            for i, path in enumerate(resolved)
            if path not in known and not (are_files and Path(path).is_file())
        ]
        names = {recording_stem(self.cells[i]): i for i in loose}
        stems = {path: recording_stem(path) for path in paths}
        try:
            pairs = match_by_tail(names, stems.values())
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None
        near = {path: names[pairs[stem]] for path, stem in stems.items() if stem in pairs}
        twice = [resolved[i] for i in range(len(resolved)) if exact.get(resolved[i], i) != i]
        twice += [self.cells[i] for i in loose if names[recording_stem(self.cells[i])] != i]
        twice += [
            p for p in near if p in exact and "/" not in self.cells[near[p]].replace("\\", "/")
        ]
        if twice:
            raise ValueError(f"{self.name} lists {listing(twice, 3)} twice. Keep one row each.")
        return near | exact

    def _report(self, places: dict[str, int | None]) -> None:
        used = set(places.values())
        undescribed = [key for key, place in places.items() if place is None]
        unused = [cell for i, cell in enumerate(self.cells) if i not in used]
        if places and len(undescribed) == len(places):
            raise ValueError(
                f"{self.name} matches nothing: its {self.heading} column has {listing(unused, 3)}, "
                f"and the corpus has {listing(undescribed, 3)}. Make them agree."
            )
        if unused:
            notify(f"{self.name}: no recording matches {listing(unused, 3)}.")
        if undescribed:
            notify(f"{self.name} has no row for {listing(undescribed, 3)}.")


def _by_fold(names: Iterable[str]) -> defaultdict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[fold(name)].append(name)
    return groups


def _as_listed(path: str, twins: list[str]) -> str:
    """The corpus's spelling of a path, unless the table's spelling names another file."""
    if len(twins) != 1:
        return path
    mine, theirs = Path(path), Path(twins[0])
    return path if mine.is_file() and not (theirs.is_file() and mine.samefile(theirs)) else twins[0]


def names_column(rule: str | None, table: pd.DataFrame) -> bool:
    return isinstance(rule, str) and rule != "folder" and rule in table


def with_speakers(rows: pd.DataFrame, rule: str | None) -> pd.DataFrame:
    """Add the column ``speaker``, from the column that ``rule`` names or else from the paths."""
    if rule is None:
        return rows
    if names_column(rule, rows):
        names = rows[rule].map(cell_text, na_action="ignore")
        return rows if rule == "speaker" else add_columns(rows, {"speaker": names})
    mend = "speaker= reads speakers from file names, so name their column 'filename'."
    paths = require_column(rows, "audio" if "audio" in rows else "recording", mend)
    return add_columns(rows, {"speaker": speakers_from_paths(paths, rule)})


def speakers_from_paths(paths: pd.Series, rule: str) -> pd.Series:
    """Apply ``"folder"``, ``"folder:2"``, or a regular expression whose group is the speaker."""
    if not all(map(is_path, paths)):
        raise ValueError("speaker= reads paths, and this audio has none. Add a 'speaker' column.")
    if rule == "folder":
        _refuse_namesakes(paths)
    try:
        level = re.fullmatch(r"folder(?::([1-9]\d?))?", rule)
        pattern = re.compile(rf"([^/]*)(?:/[^/]*){{{level[1] or 1}}}$" if level else rule)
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
            f"speaker={rule!r} does not match {path}. Use 'folder', a column's name, or a "
            r"regular expression such as '^(\d\d)' for the first two digits of the file's name."
        )

    return paths.map({path: speaker_of(path) for path in paths.unique()})


def _refuse_namesakes(paths: pd.Series) -> None:
    folders: dict[str, str] = {}
    for folder in dict.fromkeys(map(os.path.dirname, paths.unique())):
        name = folder.rpartition(os.sep)[2]
        if folders.setdefault(name, folder) != folder:
            raise ValueError(
                f"speaker='folder' would make one speaker of {listing([folders[name], folder])}. "
                "If the folder above names the speaker, use 'folder:2'. If these are one person, "
                "use 'folder:1'."
            )
