"""Tables as people and spreadsheets save them, and tables that are safe to open in one."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from .._checks import import_extra, listing
from .._types import FilePath
from .output import replacing
from .text import read_text

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".table")
DELIMITERS = (",", ";", "\t", "|")
HEADER_SEARCH_ROWS = 30
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "--undefined--", "?", "-"})
# Columns with a meaning here are found in any case, with any spaces around.
TEXT_COLUMNS = frozenset({"audio", "speaker", "label", "word"})
NUMBER_COLUMNS = frozenset({"start", "end", "nucleus", "speaker_f0", "speaker_range"})
# What a spreadsheet takes for a formula. An apostrophe in front makes it text.
_FORMULA = r"'*\s*[=+\-@]"
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d+)?([eE][-+]?\d{1,3})?")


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
            table[name] = _to_text(table[name])
        else:
            table[name] = _numbers_if_lossless(table[name], delimiter)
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
    name = _unescape(cell.strip())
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


def to_numbers(column: pd.Series, path: FilePath) -> pd.Series:
    """Read a column that must hold numbers, with NaN where they are missing."""
    if column.dtype.kind in "iuf":
        return column.astype(float)
    codes, cells = pd.factorize(column.fillna(""))
    numbers = np.empty(len(cells))
    for i, cell in enumerate(cells):
        try:
            numbers[i] = _number(cell)
        except ValueError:
            raise ValueError(
                f"{path}, row {column.index[codes == i][0]}: {column.name} is {cell!r}, which "
                "is not a number. Write a plain number such as 1.25, with no unit."
            ) from None
    return pd.Series(numbers[codes], column.index, name=column.name)


def _number(cell: str) -> float:
    if cell.lower() in MISSING:
        return np.nan
    number = float(cell.lstrip("'").replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    if not np.isfinite(number):
        raise ValueError(cell)
    return number


def _numbers_if_lossless(column: pd.Series, delimiter: str) -> pd.Series:
    cells = [cell for cell in column.unique() if cell]
    # Between commas, "1,200" and "1,2" may be a thousand or a list.
    if not cells or not all(_PLAIN_NUMBER.fullmatch(c) and delimiter not in c for c in cells):
        return _to_text(column)
    numbers = {cell: float(cell.replace(",", ".")) for cell in cells}
    if len(set(numbers.values())) < len(cells):
        return _to_text(column)
    is_whole = (column != "").all() and all(cell.lstrip("-").isdigit() for cell in cells)
    return column.map(numbers).astype(int if is_whole else float)


def _unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and re.match(_FORMULA, cell) else cell


def _escape(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell


def _to_text(column: pd.Series) -> pd.Series:
    return column.map({cell: _unescape(cell) for cell in column.unique() if cell})


def table_text(table: pd.DataFrame, header: bool = True) -> str:
    """CSV in which no text can be taken for a formula."""
    safe = table.rename(columns=_escape)
    for name in safe.columns[[dtype.kind == "O" for dtype in safe.dtypes]]:
        escaped = {
            c: _escape(c) for c in safe[name].unique() if isinstance(c, str) and _escape(c) != c
        }
        if escaped:
            safe[name] = safe[name].astype(object).replace(escaped)
    return safe.to_csv(index=False, header=header, lineterminator="\n")


def write_table(table: pd.DataFrame, path: FilePath) -> None:
    write_tables([table], path)


def write_tables(tables: Iterable[pd.DataFrame], path: FilePath) -> int:
    """Write tables with the same columns as one CSV, and return the number of rows."""
    n_rows = 0
    # Without a byte order mark, Excel garbles phonetic symbols.
    options: dict[str, Any] = {"encoding": "utf-8-sig", "errors": "backslashreplace", "newline": ""}
    with replacing(path) as partial, partial.open("w", **options) as file:
        for number, table in enumerate(tables):
            file.write(table_text(table, header=number == 0))
            n_rows += len(table)
    return n_rows


def write_parquet(tables: Iterable[pd.DataFrame], path: FilePath) -> int:
    """As ``write_tables``, in Parquet."""
    arrow, parquet = (import_extra(name, "parquet") for name in ("pyarrow", "pyarrow.parquet"))
    n_rows, writer = 0, None
    with replacing(path) as partial, ExitStack() as stack:
        for table in tables:
            texts = {name: "string" for name, dtype in table.dtypes.items() if dtype.kind in "OU"}
            batch = arrow.Table.from_pandas(table.astype(texts), preserve_index=False)
            writer = writer or stack.enter_context(parquet.ParquetWriter(partial, batch.schema))
            writer.write_table(batch.cast(writer.schema))
            n_rows += len(table)
    return n_rows
