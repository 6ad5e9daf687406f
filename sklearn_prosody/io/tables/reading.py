"""Reading tables as people and spreadsheets save them."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..._utils.notices import listing, notify
from ..._utils.types import FilePath
from ..files import read_text
from .cells import (
    MISSING,
    is_number,
    numbers_if_lossless,
    spare_few,
    to_numbers,
    to_text,
    unescape,
    warn_of_namesakes,
)
from .dataframes import as_pandas
from .delimited import DELIMITERS, first_rows, read_grid
from .workbooks import check_computed, read_workbook

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".table", ".xlsx")
HEADER_SEARCH_ROWS = 30
# Columns with a meaning here are found in any case, with any spaces around.
TEXT_COLUMNS = frozenset({"audio", "speaker", "label", "word"})
NUMBER_COLUMNS = frozenset({"start", "end", "nucleus", "speaker_f0", "speaker_range"})
TIME_COLUMNS = ("start", "end", "nucleus")
IsHeader = Callable[[list[str]], bool]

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


class TableWithUnits(NamedTuple):
    rows: pd.DataFrame
    units: dict[str, str]  # of the columns that state one


def read_table(
    path: FilePath,
    keys: Collection[str],
    known: Collection[str] = (),
    is_header: IsHeader = lambda row: False,
    exact: bool = False,
) -> pd.DataFrame:
    """Read a table whose header names one of ``keys``, or else passes ``is_header``.

    The names in ``keys`` and ``known`` are put in lower case.
    The index holds each row's number in the file. A column becomes numbers only where that
    loses nothing, so that ``03`` and ``3`` stay apart. With ``exact``, only the
    ``NUMBER_COLUMNS`` become numbers, and a bad cell in one of them is an error.
    """
    return read_with_units(path, keys, known, is_header, exact).rows


def read_with_units(
    path: FilePath,
    keys: Collection[str],
    known: Collection[str],
    is_header: IsHeader,
    exact: bool = False,
) -> TableWithUnits:
    """As ``read_table``. It also gives the units that the table states."""
    known = {*keys, *known, *TEXT_COLUMNS, *NUMBER_COLUMNS}
    if _is_workbook(path):
        grid, unread = _find_sheet(path, keys, is_header)
        delimiter = ","
        if unread:
            notify(
                f"{path}: these sheets may hold tables too, and are not read: {listing(unread)}. "
                "To read one, save it as a file of its own."
            )
    else:
        text = read_text(path)
        delimiter, header_row, _ = _find_header(text, keys, is_header, path)
        grid = read_grid(text, delimiter, header_row, path)
    table, units = _named(_body(grid, path), known, path)
    if (stated := units_row(table, keys)) is not None:
        table, units = table.iloc[1:], stated | units
    if "audio" in table and len(table) > 1 and _is_total(table.iloc[-1]):
        spare_few(path, table.index[-1:], len(table), "is a total", "Remove it.")
        table = table.iloc[:-1]
    if "nucleus" in table and table["nucleus"].str.match(r"(?!(?i:na|nan|n/a)$)[^\W\d]").any():
        table = table.rename(columns={"nucleus": "nucleus_input"})  # a vowel, not its time
    columns = {}
    for name, column in table.items():
        if name in NUMBER_COLUMNS:
            columns[name] = to_numbers(column, path, exact)
        elif exact or name in TEXT_COLUMNS:
            columns[name] = to_text(column)
        else:
            columns[name] = numbers_if_lossless(column, delimiter)
    if "speaker" in columns:
        warn_of_namesakes(columns["speaker"], path)
    return _in_seconds(pd.DataFrame(columns), units, path)


def take_table(
    source: Any, known: Collection[str], name: str, exact: bool = False
) -> TableWithUnits:
    """As ``read_with_units``, for a table in memory. Its rows are numbered from 0."""
    table = as_pandas(source, name)
    has_own_index = any(level is not None and level not in table for level in table.index.names)
    table = table.reset_index(drop=not has_own_index)
    table, units = _named(table, {*known, *TEXT_COLUMNS, *NUMBER_COLUMNS}, name)
    bounds = {n: to_numbers(table[n], name, exact) for n in ("start", "end") if n in table}
    return _in_seconds(table.assign(**bounds), units, name)


def header_names(path: FilePath, keys: Collection[str], is_header: IsHeader) -> set[str]:
    """The names in a table's header, in lower case."""
    if _is_workbook(path):
        header = _find_sheet(path, keys, is_header)[0].iloc[0].tolist()
    else:
        *_, header = _find_header(read_text(path), keys, is_header, path)
    return {cell.strip().lower() for cell in header}


def _is_workbook(path: FilePath) -> bool:
    return Path(path).suffix.lower() == ".xlsx"


def _headers(
    rows: list[list[str]], keys: Collection[str], is_header: IsHeader
) -> list[tuple[int, int]]:
    """The number of each row that may be the header, after how many names it has, negated."""
    return [
        (-sum(bool(cell.strip()) for cell in row), number)
        for number, row in enumerate(rows)
        if any(cell.strip().lower() in keys for cell in row) or is_header(row)
    ]


def _no_header(path: FilePath, keys: Collection[str], first: str) -> ValueError:
    wanted = " or ".join(map(repr, list(keys)[:2]))
    between = "" if _is_workbook(path) else ", with commas, semicolons or tabs between them"
    return ValueError(
        f"{path} has no column {wanted}; its first line is {first[:120]!r}. "
        f"Name the columns in a header row{between}."
    )


def _find_header(
    text: str, keys: Collection[str], is_header: IsHeader, path: FilePath
) -> tuple[str, int, list[str]]:
    heads = {delimiter: first_rows(text, delimiter, HEADER_SEARCH_ROWS) for delimiter in DELIMITERS}
    found = [
        (-len(rows[number]), n_names > -2, number, delimiter)
        for delimiter, rows in heads.items()
        for n_names, number in _headers(rows, keys, is_header)
    ]
    if not found:
        raise _no_header(path, keys, text[:100_000].strip().partition("\n")[0])
    # The widest row; of those, one that is more than a title; of those, the first.
    *_, number, delimiter = min(found)
    return delimiter, number, heads[delimiter][number]


def _find_sheet(
    path: FilePath, keys: Collection[str], is_header: IsHeader
) -> tuple[pd.DataFrame, list[str]]:
    """The table's sheet from its header on, and the other sheets that have such a header."""
    book, found, scores = read_workbook(path), {}, {}
    for name, grid in book.sheets.items():
        rows = grid.head(HEADER_SEARCH_ROWS).to_numpy().tolist()
        if headers := _headers(rows, keys, is_header):
            _, number = min((n_names > -2, number) for n_names, number in headers)
            found[name] = grid.iloc[number:]
            names = {cell.strip().lower() for cell in rows[number]}
            # A sheet that explains the columns names only one of them in a row.
            n_known = len(names & {*keys, *TEXT_COLUMNS, *NUMBER_COLUMNS})
            scores[name] = len(found[name]) > 1, n_known + 4 * is_header(rows[number])
    if not found:
        firsts = (",".join(grid.iloc[0]) for grid in book.sheets.values() if grid.size)
        raise _no_header(path, keys, next(firsts, ""))
    best = [name for name in found if scores[name] == max(scores.values())]
    if len(best) > 1:
        raise ValueError(
            f"{path} has a table on each of the sheets {listing(best)}. Put all the rows on one "
            "sheet, or save the one that you mean as a file of its own."
        )
    grid = found.pop(best[0])
    check_computed(book, grid, path)
    return grid, list(found)


def _body(grid: pd.DataFrame, path: FilePath) -> pd.DataFrame:
    """The rows that hold something, under the header's cells."""
    cells = grid.to_numpy(object, copy=True)
    cells.flat = [cell.strip() for cell in cells.ravel().tolist()]
    header, cells, numbers = cells[0], cells[1:], grid.index[1:]
    is_filled = cells != ""
    width = max((i + 1 for i, name in enumerate(header) if name), default=0)
    is_row = is_filled.any(axis=1) & (cells != header).any(axis=1)  # joined files repeat a header
    if _is_workbook(path):  # its cells cannot shift, so a note beside the table is a column
        width = len(header)
    is_wide = is_filled[:, width:].any(axis=1)
    spare_few(
        path,
        numbers[is_wide],
        is_row.sum() - 1,
        "has more cells than the header has names",
        "Put quotes around cells that hold the separator, such as numbers with decimal commas.",
    )
    kept = [i for i in range(width) if header[i] or is_filled[:, i].any()]
    is_row &= ~is_wide
    names = [header[i] or f"column_{i + 1}" for i in kept]
    return pd.DataFrame(cells[is_row][:, kept], numbers[is_row], names, dtype=object)


def _is_total(row: pd.Series) -> bool:
    name = row["audio"] or row.iloc[0]
    return name.lower().rstrip(":") in ("total", "totals", "grand total", "sum")


def _named(table: pd.DataFrame, known: Collection[str], path: FilePath) -> TableWithUnits:
    names = [unescape(str(name).strip()) for name in table]
    names = [name.lower() if name.lower() in known else name for name in names]
    splits = [split_unit(name, known) for name in names]
    counts = Counter(name for name, _ in splits)
    splits = [s if counts[s[0]] == 1 else (n, "") for n, s in zip(names, splits, strict=True)]
    names = [name for name, _ in splits]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{path} has two columns named {listing(repeated)}. Rename one.")
    return TableWithUnits(
        table.set_axis(names, axis=1), {name: unit for name, unit in splits if unit}
    )


def _in_seconds(table: pd.DataFrame, units: dict[str, str], path: FilePath) -> TableWithUnits:
    stated = {name: units[name] for name in TIME_COLUMNS if name in units and name in table}
    if len(set(stated.values())) == 1:  # a unit that is written once holds for start and end
        stated |= {name: next(iter(stated.values())) for name in ("start", "end") if name in table}
    for name, unit in stated.items():
        if unit not in ("s", "ms"):
            raise ValueError(
                f"{path}: the row of units gives {name} in {unit!r}. Give it in s or ms."
            )
        if unit == "ms":
            table[name] = to_numbers(table[name], path) / 1000
    return TableWithUnits(table, units | dict.fromkeys(stated, "s"))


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
