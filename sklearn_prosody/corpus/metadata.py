"""Joining a table of facts about recordings or speakers to a corpus."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from .._utils.checks import listing
from ..io.audio import is_path
from ..io.tables import read_table
from ..segments.table import add_columns
from .paths import absolute, fold, match_by_tail, resolve, without_audio_suffix


class Metadata:
    """A table with one row per recording (column ``audio``) or else per speaker (``speaker``)."""

    def __init__(self, source: Any) -> None:
        is_table = isinstance(source, pd.DataFrame)
        self.path = None if is_table else Path(absolute(source))
        self.name = "The metadata" if is_table else str(source)
        self.table = source if self.path is None else read_table(self.path, ["audio", "speaker"])
        self.key = "audio" if "audio" in self.table else "speaker"
        if self.key not in self.table or self.table.empty or self.table[self.key].isna().any():
            raise ValueError(f"{self.name} needs rows, each with an 'audio' or a 'speaker'.")
        self.cells = self.table[self.key].astype(str).tolist()
        if len(set(self.cells)) < len(self.cells):
            repeated = self.table[self.key][self.table[self.key].duplicated()]
            raise ValueError(
                f"{self.name} lists {self.key} {listing(repeated.unique(), 3)} twice. Keep one "
                "row each; a table of segments with start and end goes in as the source."
            )

    def join(self, rows: pd.DataFrame, report: bool = True) -> pd.DataFrame:
        """Add the metadata's columns; with ``report``, say what found no partner."""
        if self.key not in rows:
            raise ValueError(
                f"{self.name} describes speakers, and the corpus has none. Say who speaks with "
                'speaker="folder" or a regular expression, or give the metadata an audio column.'
            )
        if self.key == "audio" and not all(map(is_path, rows["audio"])):
            raise ValueError(
                f"{self.name} goes by paths, and some audio is in memory. Put its columns in the "
                "table instead."
            )
        keys = rows[self.key].astype(str)
        distinct = keys.unique().tolist()
        places = {cell: i for i, cell in enumerate(self.cells)}
        if self.key == "audio":
            places = self._match_recordings(distinct)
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

    def _match_recordings(self, paths: list[str]) -> dict[str, int]:
        """By the path relative to the table, else by as much of a path as the table gives."""
        known = set(paths)
        resolved = [
            resolve(cell, self.path) if self.path else absolute(cell) for cell in self.cells
        ]
        exact = {path: i for i, path in enumerate(resolved) if path in known}
        loose = [
            i for i, path in enumerate(resolved) if path not in known and not Path(path).is_file()
        ]
        names = {fold(without_audio_suffix(self.cells[i])): i for i in loose}
        stems = {path: fold(without_audio_suffix(path)) for path in paths}
        try:
            pairs = match_by_tail(names, stems.values())
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None
        near = {path: names[pairs[stem]] for path, stem in stems.items() if stem in pairs}
        twice = [resolved[i] for i in range(len(resolved)) if exact.get(resolved[i], i) != i]
        twice += [
            self.cells[i] for i in loose if names[fold(without_audio_suffix(self.cells[i]))] != i
        ]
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
                f"{self.name} matches nothing: its {self.key} column has {listing(unused, 3)}, "
                f"and the corpus has {listing(undescribed, 3)}. Make them agree."
            )
        if unused:
            warnings.warn(f"{self.name}: no recording matches {listing(unused, 3)}.", stacklevel=2)
        if undescribed:
            warnings.warn(f"{self.name} has no row for {listing(undescribed, 3)}.", stacklevel=2)
