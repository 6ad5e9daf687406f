"""A table's cells as numbers or as text."""

import re
from typing import Any

import numpy as np
import pandas as pd

from .._utils.types import FilePath

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "--undefined--", "?", "-"})
# What a spreadsheet takes for a formula. An apostrophe in front makes it text.
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d+)?([eE][-+]?\d{1,3})?")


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


def numbers_if_lossless(column: pd.Series, delimiter: str) -> pd.Series:
    cells = [cell for cell in column.unique() if cell]
    # Between commas, "1,200" and "1,2" may be a thousand or a list.
    if not cells or not all(_PLAIN_NUMBER.fullmatch(c) and delimiter not in c for c in cells):
        return to_text(column)
    numbers = {cell: float(cell.replace(",", ".")) for cell in cells}
    if len(set(numbers.values())) < len(cells):
        return to_text(column)
    is_whole = (column != "").all() and all(cell.lstrip("-").isdigit() for cell in cells)
    return column.map(numbers).astype(int if is_whole else float)


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def escape(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def to_text(column: pd.Series) -> pd.Series:
    return column.map({cell: unescape(cell) for cell in column.unique() if cell})
