"""Delimited text as a grid of cells, with its quoting settled once for the file."""

import csv
import io
import re
from itertools import islice
from typing import Any

import pandas as pd

from ..._utils.notices import notify
from ..._utils.types import FilePath

DELIMITERS = (",", ";", "\t", "|")
# Text seldom holds these, so many programs write them between cells and never quote.
SELDOM_QUOTED = ("\t", "|")
MAX_CELLS = 10_000_000
_QUOTED = re.compile(r' *".*"')


def first_rows(text: str, delimiter: str, count: int) -> list[list[str]]:
    """The rows in which to look for a header. pandas cannot read them: their widths differ."""
    return list(islice(_reader(text[:100_000], delimiter), count))


def read_grid(text: str, delimiter: str, header_row: int, path: FilePath) -> pd.DataFrame:
    """Every row from the header on, as text, under its number in the file."""
    above = _reader(text[:100_000], delimiter)
    list(islice(above, header_row))
    text = text.split("\n", above.line_num)[-1].rstrip("\n")
    lines = text.split("\n")
    widths = _quoted_widths(lines, delimiter, path, above.line_num) if '"' in text else None
    quoting = csv.QUOTE_MINIMAL if widths else csv.QUOTE_NONE
    widths = widths or [line.count(delimiter) + 1 for line in lines]
    if len(widths) * max(widths) > MAX_CELLS + len(text):
        raise ValueError(
            f"{path} has {len(widths):,} rows of up to {max(widths):,} cells, nearly all of them "
            "empty. Remove the empty rows and columns."
        )
    try:
        grid = pd.read_csv(
            io.BytesIO(text.encode(errors="replace")),
            sep=delimiter,
            names=range(max(widths)),
            quoting=quoting,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise ValueError(f"{path} is not a table ({error}). Save it again as CSV.") from error
    return grid.set_axis(grid.index + header_row + 1)


def _reader(text: str, delimiter: str, strict: bool = False) -> Any:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _quoted_widths(
    lines: list[str], delimiter: str, path: FilePath, offset: int
) -> list[int] | None:
    """How many cells each row has if quotes enclose cells; None if they are part of the text."""
    may_be_text = delimiter in SELDOM_QUOTED and not _has_quoted_cell(lines[0], delimiter)
    reader = _reader("\n".join(lines), delimiter, strict=True)
    widths, usual, long_rows, first = [], set(), [], 0
    try:
        for row in reader:
            widths.append(len(row))
            if reader.line_num == first + 1 or not first:
                usual.add(len(row))
            elif any("\n" in cell and delimiter in cell for cell in row):
                long_rows.append((first, reader.line_num))
            first = reader.line_num
    except csv.Error as error:
        if may_be_text:
            return None
        raise _stray_quote(path, offset + first + 1) from error
    for first, end in long_rows:
        counts = [line.count(delimiter) for line in lines[first:end] if line.strip()]
        like_rows = [count > 0 and count + 1 in usual for count in counts]
        if may_be_text and sum(like_rows) >= 2:
            return None
        if all(like_rows) and not _has_quoted_cell(lines[0], delimiter):
            # Prose may hold one or two commas just where rows would, but hardly more.
            are_rows = sum(counts[1:]) >= 3
            if are_rows and any(_has_quoted_cell(line, delimiter) for line in lines):
                raise _stray_quote(path, offset + first + 1)
            notify(
                f"{path}, lines {offset + first + 1} to {offset + end}, may be rows with stray "
                f"quotes or one cell with line breaks, and are read as "
                f"{'rows' if are_rows else 'one cell'}. If that is wrong, use tabs or .xlsx."
            )
            if are_rows:
                return None
    is_one_row_a_line = len(widths) == len(lines)
    return None if may_be_text and is_one_row_a_line and _is_speech(lines, delimiter) else widths


def _has_quoted_cell(line: str, delimiter: str) -> bool:
    return bool(re.search(f'(^|[{delimiter}]) *"[^"]*"($|["{delimiter}])', line))


def _is_speech(lines: list[str], delimiter: str) -> bool:
    """Whether no program put these quotes: one quotes whole columns, or cells that need it."""
    quoted, bare = set(), set()
    for line in lines[1:]:
        for column, cell in enumerate(line.split(delimiter)):
            if _QUOTED.fullmatch(cell):
                if '""' in cell:
                    return False
                # Excel also quotes whatever holds a comma or a semicolon.
                quoted.add((column, "," in cell or ";" in cell))
            elif cell.lstrip(" ").startswith('"'):  # it runs on past a delimiter
                return False
            elif cell.strip() not in ("", "NA"):
                bare.add(column)
    needless = {column for column, is_needed in quoted if not is_needed}
    return bool(needless) and needless <= bare


def _stray_quote(path: FilePath, line: int) -> ValueError:
    return ValueError(
        f"{path}, line {line}, has a stray or unclosed quote. Put quotes around that whole cell "
        "and double those within it, or save the table as .xlsx."
    )
