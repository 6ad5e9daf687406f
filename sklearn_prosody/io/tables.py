"""Reading tables as people and spreadsheets save them."""

import csv
import io
from collections.abc import Callable, Collection
from itertools import islice
from typing import Any

import pandas as pd

from .._utils.checks import listing
from .._utils.types import FilePath
from .cells import numbers_if_lossless, to_numbers, to_text, unescape
from .text import read_text

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".table")
DELIMITERS = (",", ";", "\t", "|")
HEADER_SEARCH_ROWS = 30
# Columns with a meaning here are found in any case, with any spaces around.
TEXT_COLUMNS = frozenset({"audio", "speaker", "label", "word"})
NUMBER_COLUMNS = frozenset({"start", "end", "nucleus", "speaker_f0", "speaker_range"})


def read_table(
    path: FilePath,
    keys: Collection[str],
    known: Collection[str] = (),
    is_header: Callable[[list[str]], bool] = lambda row: False,
) -> pd.DataFrame:
    """Read a table whose header names one of ``keys``, or else passes ``is_header``.

    The names in ``keys`` and ``known`` are put in lower case.
    The index holds each row's number in the file. A column becomes numbers only where that
    loses nothing, so that ``03`` and ``3`` stay apart.
    """
    text = read_text(path)
    delimiter, header_row = _find_header(text, keys, is_header, path)
    try:
        rows = list(_split(text, delimiter, strict=True))
    except csv.Error as error:
        raise ValueError(f"{path} has a stray or unclosed quote ({error}). Mend it.") from error
    known = {*keys, *known, *TEXT_COLUMNS, *NUMBER_COLUMNS}
    names = [_column_name(cell, known) for cell in rows[header_row]]
    table = _cells(rows, header_row, names, path)
    if "nucleus" in table and table["nucleus"].str.match(r"(?!(?i:na|nan|n/a)$)[^\W\d]").any():
        table = table.rename(columns={"nucleus": "nucleus_input"})  # a vowel, not its time
    for name in table:
        if name in NUMBER_COLUMNS:
            table[name] = to_numbers(table[name], path)
        elif name in TEXT_COLUMNS:
            table[name] = to_text(table[name])
        else:
            table[name] = numbers_if_lossless(table[name], delimiter)
    return table


def header_names(
    path: FilePath, keys: Collection[str], is_header: Callable[[list[str]], bool]
) -> set[str]:
    """The names in a table's header, in lower case."""
    text = read_text(path)
    delimiter, number = _find_header(text, keys, is_header, path)
    return {cell.strip().lower() for cell in next(islice(_split(text, delimiter), number, None))}


def _split(text: str, delimiter: str, strict: bool = False) -> Any:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _column_name(cell: str, known: Collection[str]) -> str:
    name = unescape(cell.strip())
    return name.lower() if name.lower() in known else name


def _find_header(
    text: str, keys: Collection[str], is_header: Callable[[list[str]], bool], path: FilePath
) -> tuple[str, int]:
    head = text[:100_000]
    found = [
        (-len(row), sum(map(bool, row)) < 2, number, delimiter)
        for delimiter in DELIMITERS
        for number, row in enumerate(islice(_split(head, delimiter), HEADER_SEARCH_ROWS))
        if any(cell.strip().lower() in keys for cell in row) or is_header(row)
    ]
    if not found:
        wanted = " or ".join(map(repr, list(keys)[:2]))
        first = head.strip().partition("\n")[0][:120]
        raise ValueError(
            f"{path} has no column {wanted}; its first line is {first!r}. "
            "Name the columns in a header row, with commas, semicolons or tabs between them."
        )
    # The widest row; of those, one that is more than a title; of those, the first.
    *_, number, delimiter = min(found)
    return delimiter, number


def _cells(
    rows: list[list[str]], header_row: int, names: list[str], path: FilePath
) -> pd.DataFrame:
    body = {}
    width = max(i for i, name in enumerate(names) if name) + 1
    for number, row in enumerate(rows[header_row + 1 :], header_row + 2):
        cells = [cell.strip() for cell in row]
        if any(cells[width:]):
            raise ValueError(
                f"{path}, row {number}, has more cells than the header has names. Put quotes "
                "around cells that hold the separator, such as numbers with decimal commas."
            )
        if any(cells) and row != rows[header_row]:  # joined files repeat their header
            body[number] = cells[:width] + [""] * (width - len(cells))
    names = [name or f"column_{i + 1}" for i, name in enumerate(names[:width])]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise ValueError(f"{path} has two columns named {listing(repeated)}. Rename one.")
    return pd.DataFrame(list(body.values()), index=list(body), columns=names, dtype=object)
