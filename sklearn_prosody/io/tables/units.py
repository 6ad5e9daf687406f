"""Units that a table states, in a row under its header or beside a column's name."""

import re
from collections.abc import Collection

import pandas as pd

from .cells import MISSING, is_number

_SPELLINGS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec msecs millisecond milliseconds",
    "hz": "hz hertz",
    "semitone": "st semitone semitones",
    "point": "% percent point points",
}
UNITS = {spelling: unit for unit, words in _SPELLINGS.items() for spelling in words.split()}
_OTHER_UNITS = frozenset(
    "unit units min minutes samples frames khz db erb mel bark z years yrs months cm kg".split()
)
_BRACKETED = re.compile(r"[(\[](.*)[)\]]")
_BOUND = re.compile(r"(start|end|nucleus)\s*([(\[].*[)\]]|_m?s)")


def unit_named(cell: str) -> str:
    word = cell.lower().strip("()[]_. ").removeprefix("in ")
    return UNITS.get(word, word)


def split_unit(name: str, known: Collection[str]) -> tuple[str, str]:
    """``Start (ms)`` is ``start``, in ms. So is ``start_ms``, if the reader knows that name."""
    match = _BOUND.fullmatch(name.lower())
    if match and unit_named(match[2]) in ("s", "ms") and ("_" not in name or name in known):
        return match[1], unit_named(match[2])
    return name, ""


def units_row(table: pd.DataFrame, keys: Collection[str]) -> dict[str, str] | None:
    """Each column's unit if the first row holds units, and else None."""
    if len(table) < 2 or any(map(is_number, table.iloc[0])):
        return None
    cells = {name: cell for name, cell in table.iloc[0].items() if cell.lower() not in MISSING}
    # Above text, "s" is a phone and "ms" a speaker.
    above_numbers = [
        name
        for name in cells
        if name not in ("audio", "speaker", "label", "word")
        and table[name].iloc[1:1000].map(is_number).any()
        and table[name].iloc[1:1000].map(lambda c: is_number(c) or c.lower() in MISSING).mean()
        > 0.5
    ]
    units = {name: unit_named(cells[name]) for name in above_numbers}
    is_data = any(n in keys and not _BRACKETED.fullmatch(cell) for n, cell in cells.items())
    has_known_unit = any(unit in _SPELLINGS or unit in _OTHER_UNITS for unit in units.values())
    return units if has_known_unit or (not is_data and len(units) == len(cells)) else None
