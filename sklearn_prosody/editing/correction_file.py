"""A table of corrections, such as ``review.html`` saves, and how it names each token.

A token is found again also after the corpus has been moved or sorted.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from .._utils.notices import listing, plain_text
from .._utils.types import Ints
from ..corpus.paths import shared_depth
from ..io.audio.opening import is_path
from ..io.files import decoding
from ..io.tables.cells import cell_text, to_numbers
from ..io.tables.reading import read_table, take_table
from ..segments.table import PITCH, has_times, segment_times

KEY_COLUMNS = ("audio", "recording", "contour", "channel", "start", "end", "speaker", "label")
# These only decide between tokens that the others leave open, so mending one loses no correction.
TIE_BREAKERS = ("recording", "speaker", "label")
# Seconds. A spreadsheet may round the times.
SAME_TIME = 0.001

KEEP, RELABEL, EXCLUDE = "keep", "relabel", "exclude"
OCTAVES = {"octave up": 1, "octave down": -1}
ACTIONS = (KEEP, RELABEL, *OCTAVES, EXCLUDE)
TEMPLATE = "template"
# Much else is worked out from these, so they are mended in the corpus itself.
FIXED_COLUMNS = ("audio", "recording", "channel", "start", "end", "speaker", PITCH)
COLUMNS = (*KEY_COLUMNS, "action", "column", "value", "from", "to")


@dataclass(frozen=True)
class Correction:
    place: str  # in the file, for messages
    key: dict[str, Any]
    action: str
    column: str
    value: str
    stretch: tuple[float, float]


def read_corrections(source: Any, name: str, encoding: str | None) -> list[Correction]:
    if is_path(source) and not Path(source).is_file():
        raise FileNotFoundError(f"There is no file of corrections at {source}.")
    # A time that was taken as missing would turn one token's correction on its whole recording.
    with decoding(encoding):
        rows = (
            read_table(source, ["action"], COLUMNS, exact=True)
            if is_path(source)
            else take_table(source, COLUMNS, name, exact=True).rows
        )
    if "recording" not in rows:  # as a table of F0 calls it
        rows = rows.rename(columns={"filename": "recording"})
    if "action" not in rows or not {"audio", "recording", "contour"} & set(rows):
        raise ValueError(
            f"{name} needs the columns action, and audio or recording; it has {listing(rows)}."
        )
    rows = rows.assign(
        **{n: to_numbers(rows[n], name, exact=True) for n in ("from", "to") if n in rows}
    )
    items = []
    for number, cells in zip(rows.index, rows.to_dict("records"), strict=True):
        given = {n: cell for n, cell in cells.items() if pd.notna(cell) and cell != ""}
        place = f"{name}, row {number},"
        action = " ".join(str(given.get("action", "")).lower().replace("_", " ").split())
        column, value = (cell_text(given.get(each, "")) for each in ("column", "value"))
        stretch = given.get("from", -np.inf), given.get("to", np.inf)
        key = {
            n: given[n] if n in ("start", "end") else cell_text(given[n])
            for n in KEY_COLUMNS
            if n in given
        }
        item = Correction(place, key, action, column or TEMPLATE, value, stretch)
        items.append(_checked(item))
    return items


def _checked(item: Correction) -> Correction:
    if item.action not in ACTIONS:
        what = f"the action {item.action!r}" if item.action else "no action"
        fault = f"has {what}. Write one of {listing(ACTIONS)}."
    elif not {"audio", "recording", "contour"} & item.key.keys():
        fault = "names no recording. Fill in its audio or recording."
    elif item.action == RELABEL and item.column == TEMPLATE and not item.value:
        fault = "relabels a token, and has no value. Give the template's name or number."
    elif item.action == RELABEL and item.column in FIXED_COLUMNS:
        fault = f"would change {item.column}. Mend that in the corpus itself."
    elif item.stretch[0] > item.stretch[1]:
        fault = "has a later time in the column 'from' than in the column 'to'. Swap them."
    else:
        return item
    raise ValueError(f"{item.place} {fault}")


def token_keys(table: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """The ``KEY_COLUMNS`` of some rows, as far as the table has them."""
    keys = table.filter(KEY_COLUMNS).drop(columns="contour", errors="ignore").iloc[rows]
    if "audio" in table:
        shared = shared_depth(map(_steps, table["audio"].dropna().unique()))
        keys = keys.assign(audio=["/".join(_steps(path)[shared:]) for path in keys["audio"]])
    if "f0_unit" in table:  # in a table of F0, nothing but its values need tell a contour apart
        keys = keys.assign(contour=list(map(_contour_name, table[PITCH].iloc[rows])))
    return keys[[name for name in KEY_COLUMNS if name in keys]]


class TokenFinder:
    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self.times = dict(
            zip(("start", "end"), segment_times(table, not has_times(table)), strict=True)
        )
        self._indexes: dict[str, dict[str, list[tuple[list[str], Ints]]]] = {}

    def rows(self, key: dict[str, Any], place: str) -> Ints | None:
        """The positions of the token or, with no times, of all the recording's.

        It is None if the recording is not in the table.
        """
        name = self._naming_column(key)
        groups = self._recordings(name, key[name]) if name else []
        if "contour" in key and PITCH in self.table:
            same = self._contours.get(key["contour"], np.empty(0, int))
            groups = [np.intersect1d(rows, same) for rows in groups] if name else [same]
        if not groups:
            return None
        rows = np.concatenate(groups)
        if "channel" in key and "channel" in self.table:
            rows = rows[self._agree(rows, "channel", key)]
        for bound in self.times.keys() & key.keys() if has_times(self.table) else ():
            rows = rows[np.abs(self.times[bound][rows] - key[bound]) <= SAME_TIME]
        for column in (column for column in TIE_BREAKERS if column in key and column in self.table):
            if (agrees := self._agree(rows, column, key)).any() or "start" not in key:
                rows = rows[agrees]
        if sum(np.isin(group, rows).any() for group in groups) > 1:
            raise ValueError(f"{place} fits several recordings. Add its folder to {key[name]!r}.")
        return rows

    def nearest(self, key: dict[str, Any]) -> str:
        """A sentence on the token of that recording whose start is closest, if there is one."""
        if "start" not in key or not (name := self._naming_column(key)):
            return ""
        rows = np.concatenate(self._recordings(name, key[name]))
        starts, ends = self.times["start"][rows], self.times["end"][rows]
        if not np.isfinite(starts + ends).any():
            return ""
        row = np.nanargmin(np.abs(starts - key["start"]))
        return f" The nearest one runs from {starts[row]:.3f} to {ends[row]:.3f} s."

    def _naming_column(self, key: dict[str, Any]) -> str:
        return next((n for n in ("audio", "recording") if n in key and n in self.table), "")

    def _agree(self, rows: Ints, column: str, key: dict[str, Any]) -> np.ndarray:
        cells = self.table[column].iloc[rows].tolist()
        return np.array([plain_text(cell) == plain_text(key[column]) for cell in cells], bool)

    def _recordings(self, column: str, name: str) -> list[Ints]:
        """Those whose path ends in this one; or the one that it names exactly."""
        if column not in self._indexes:
            index = self._indexes.setdefault(column, defaultdict(list))
            cells = [c if column != "audio" or is_path(c) else "" for c in self.table[column]]
            for path, rows in _positions(list(map(plain_text, cells))).items():
                index[_steps(path)[-1]].append((_steps(path), rows))
        wanted = _steps(name)
        alike = self._indexes[column].get(wanted[-1], [])
        found = [(steps, rows) for steps, rows in alike if steps[-len(wanted) :] == wanted]
        # A path from the top of the corpus is the shortest that ends so.
        least = min((len(steps) for steps, _ in found), default=0)
        return [rows for steps, rows in found if len(steps) == least]

    @cached_property
    def _contours(self) -> dict[str, Ints]:
        return _positions(list(map(_contour_name, self.table[PITCH])))


def _positions(names: list[str]) -> dict[str, Ints]:
    return pd.Series(names, dtype=object).groupby(np.array(names, object)).indices


def _steps(path: Any) -> list[str]:
    return normalize("NFC", str(path)).replace("\\", "/").removeprefix("./").split("/")


def _contour_name(track: Any) -> str:
    """The letter keeps a spreadsheet from taking it for a number."""
    return f"c{getattr(track, 'fingerprint', '')}"
