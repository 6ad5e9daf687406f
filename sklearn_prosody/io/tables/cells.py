"""A table's cells as numbers or as text."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from ..._utils.notices import listing, notify, plain_text
from ..._utils.types import FilePath, Floats

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "--undefined--", "?", "-"})
# What R, Excel and Python write for a missing value. Among texts, it may be a real label.
NO_VALUE = frozenset({"NA", "#N/A", "NaN"})
# What a spreadsheet takes for a formula. An apostrophe in front makes it text.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_SIGNS = str.maketrans(",\N{FULLWIDTH FULL STOP}\N{MINUS SIGN}", "..-")
_THOUSANDS = re.compile(r"[1-9]\d?,\d{3}")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d+)?([eE][-+]?\d{1,3})?")


def spare_few(path: FilePath, rows: Any, total: int, fault: str, mend: str) -> None:
    """Warn that these rows are left out; if they are most of ``total``, the table is at fault."""
    if not len(rows):
        return
    if 2 * len(rows) > total:
        raise ValueError(f"{path}, row {rows[0]}, {fault}. {mend}")
    others = f" So it is with {_row_list(rows[1:])}." if len(rows) > 1 else ""
    notify(f"{path}, row {rows[0]}, {fault}, and is left out.{others} {mend}", str(path))


def _row_list(rows: Any) -> str:
    return f"row{'s' * (len(rows) > 1)} {listing(rows)}"


def to_numbers(column: pd.Series, path: FilePath, exact: bool = False) -> pd.Series:
    """Read a column that must hold numbers, with NaN where they are missing."""
    return to_number_grid(column.to_frame(), path, exact).iloc[:, 0]


def to_number_grid(table: pd.DataFrame, path: FilePath, exact: bool = False) -> pd.DataFrame:
    """The same for several columns. A few bad cells are NaN, with a warning.

    Many bad cells are an error. With ``exact``, so is a single one.
    """
    numbers = np.empty(table.shape)
    for i, (_, column) in enumerate(table.items()):
        numbers[:, i] = parse_numbers(column)
    # No measurement is so small or so large, and sums and ratios of such numbers overflow.
    numbers[np.abs(numbers) < 1e-100] = 0
    rows, columns = np.nonzero(is_bad := np.abs(numbers) > 1e100)
    if len(rows):
        cell = str(table.iloc[rows[0], columns[0]])
        fault = (
            f"{path}, row {table.index[rows[0]]}: {table.columns[columns[0]]} is {cell[:60]!r}, "
            "which is not a number"
        )
        mend = "Write a plain number such as 1.25, with no unit and no thousands separator."
        if exact or len(rows) >= (np.isfinite(numbers) & ~is_bad).sum():
            raise ValueError(f"{fault}. {mend}")
        later = table.index[np.unique(rows)[1:]]
        others = f" So it is with {_row_list(later)}." if len(later) else ""
        notify(f"{fault}, and is taken as missing.{others} {mend}")
        numbers[is_bad] = np.nan
    return pd.DataFrame(numbers, table.index, table.columns)


def parse_numbers(column: pd.Series) -> Floats:
    """Infinite where a cell is neither a number nor missing."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan)
    codes, distinct = pd.factorize(column)
    cells = [str(cell).strip() for cell in distinct.tolist()]
    numbers = np.array([*map(_number, cells), np.nan])
    # Beside 950 or 0.5, and with no sure decimal comma, 1,200 may well be over a thousand.
    with_comma = [i for i, cell in enumerate(cells) if "," in cell]
    if with_comma and all(_THOUSANDS.fullmatch(cells[i]) for i in with_comma):
        others = np.delete(numbers, with_comma)
        if (others >= 100).any() or any("." in cell for cell in cells):
            numbers[with_comma] = np.inf
    return numbers[codes]


def _number(cell: str) -> float:
    if cell.lower() in MISSING:
        return math.nan
    try:
        number = float(cell.lstrip("'").translate(_SIGNS))
    except ValueError:
        return math.inf
    return number if math.isfinite(number) else math.inf


def is_number(cell: str) -> bool:
    return math.isfinite(_number(cell))


def numbers_if_lossless(column: pd.Series, delimiter: str) -> pd.Series:
    cells = [cell for cell in column.unique() if cell and cell not in NO_VALUE]
    # Between commas, "1,200" and "1,2" may be a thousand or a list.
    if not cells or not all(_PLAIN_NUMBER.fullmatch(c) and delimiter not in c for c in cells):
        return to_text(column)
    numbers = {cell: float(cell.replace(",", ".")) for cell in cells}
    if len(set(numbers.values())) < len(cells):
        return to_text(column)
    is_whole = column.isin(cells).all() and all(cell.lstrip("-").isdigit() for cell in cells)
    return column.map(numbers).astype(int if is_whole else float)


def cell_text(cell: Any) -> str:
    """Text as it is, and a number as a person would write it."""
    return cell if isinstance(cell, str) else plain_text(cell)


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def escape(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def to_text(column: pd.Series) -> pd.Series:
    texts = {cell: unescape(cell) for cell in column.unique() if cell}
    if column.name != "audio":  # on Linux, two such spellings are two files
        # An accent may be a character of its own. Text that comes both ways is made one.
        composed = {cell: normalize("NFC", text) for cell, text in texts.items()}
        counts = Counter(composed.values())
        texts |= {cell: text for cell, text in composed.items() if counts[text] > 1}
    return column.map(texts)


def namesakes(names: Iterable[Any]) -> list[str]:
    """The texts that differ from another only in capitals, outer spaces or a final full stop."""
    spellings = defaultdict(list)
    for name in (name for name in names if isinstance(name, str)):
        spellings[normalize("NFKC", name).casefold().strip().rstrip(".")].append(name)
    return [name for alike in spellings.values() if len(alike) > 1 for name in alike]


def warn_of_namesakes(speakers: pd.Series, path: FilePath) -> None:
    """A slip of the hand makes one speaker two. Only the user knows whether it is one."""
    if alike := namesakes(speakers.unique()):
        notify(
            f"{path}: {listing(alike, 6)} look alike, and count as different speakers. Spell "
            "each speaker in one way."
        )
