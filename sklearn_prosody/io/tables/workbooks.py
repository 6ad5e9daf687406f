"""Excel workbooks as grids of cells, each the text that a CSV would hold."""

import io
import re
import warnings
import zipfile
from collections import Counter
from datetime import datetime
from typing import Any, NamedTuple
from xml.parsers import expat

import pandas as pd

from ..._utils.types import FilePath
from ..files import read_bytes
from .delimited import MAX_CELLS

MAX_UNPACKED_BYTES = 256 << 20
_ADDRESS = re.compile(r"([A-Za-z]{1,3})(\d{1,7})")


class Workbook(NamedTuple):
    sheets: dict[str, pd.DataFrame]
    # The row, column and address of each formula whose result was never saved.
    uncomputed: list[tuple[int, int, str]]


def read_workbook(path: FilePath) -> Workbook:
    data = io.BytesIO(read_bytes(path))
    try:
        uncomputed = _inspect(data)
        data.seek(0)
        with warnings.catch_warnings():  # that one is for pandas to heed, not for users
            warnings.filterwarnings("ignore", "The default load_merged_cells")
            sheets = pd.read_excel(
                data, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
            )
    except _TooLargeError as error:
        raise ValueError(f"{path} {error}. Save the table's sheet as CSV.") from None
    except (KeyboardInterrupt, SystemExit, ImportError):  # the last names what to upgrade
        raise
    except BaseException as error:  # a panic in calamine is no Exception
        raise ValueError(
            f"{path} is not a readable Excel workbook ({error}). Save it again as .xlsx with no "
            "password, or as CSV."
        ) from error
    grids = {name: sheet.map(_text).set_axis(sheet.index + 1) for name, sheet in sheets.items()}
    return Workbook({name: grid.astype(object) for name, grid in grids.items()}, uncomputed)


def check_computed(book: Workbook, grid: pd.DataFrame, path: FilePath) -> None:
    """Such a formula would pass for an empty cell, or for 0."""
    for row, column, address in book.uncomputed:
        if row in grid.index and column in grid and grid.loc[row, column] in ("", "0"):
            raise ValueError(
                f"{path}, cell {address}, holds a formula with no saved result. Open the file in "
                "a spreadsheet, and save it."
            )


def _text(cell: Any) -> str:
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell).replace("\r\n", "\n")


class _TooLargeError(Exception):
    pass


def _inspect(data: io.BytesIO) -> list[tuple[int, int, str]]:
    """Refuse what would exhaust memory, which calamine does not survive, and list bare formulas."""
    counter = _CellCounter()
    with zipfile.ZipFile(data) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise _TooLargeError(f"unpacks to over the limit of {MAX_UNPACKED_BYTES >> 20} MiB")
        for member in members:
            # Reading a member to its end checks that its stated size is true.
            content = archive.open(member).read(MAX_UNPACKED_BYTES)
            if member.filename.lower().endswith(".xml"):
                counter.count(content)
    if (
        sum(size * counter.uses[str(i)] for i, size in enumerate(counter.sizes))
        > MAX_UNPACKED_BYTES
    ):
        raise _TooLargeError(f"holds over the limit of {MAX_UNPACKED_BYTES >> 20} MiB of text")
    return counter.empty_formulas + counter.zero_formulas * counter.is_stale


class _CellCounter:
    """What a workbook's XML holds, counted without building it."""

    def __init__(self) -> None:
        self.n_cells = 0
        self.sizes: list[int] = []  # of the shared strings
        self.uses = Counter[str]()
        self.empty_formulas: list[tuple[int, int, str]] = []
        self.zero_formulas: list[tuple[int, int, str]] = []
        self.is_stale = False  # scripts that cannot compute ask the spreadsheet to

    def count(self, xml: bytes) -> None:
        self.row = self.column = self.height = self.width = 0
        self.cell: dict[str, str] = {}
        self.value, self.tag, self.is_formula, self.is_shared = "", "", False, False
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = self._data, self._refuse
        parser.Parse(xml, True)
        self.n_cells += self.height * self.width
        if self.n_cells > MAX_CELLS:
            raise _TooLargeError(f"spans over the limit of {MAX_CELLS:,} cells")

    def _refuse(self, *_: Any) -> None:
        raise ValueError("it declares XML entities")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self.tag = tag = name.rpartition(":")[2]
        if tag == "c":
            self.cell, self.value, self.is_formula = attributes, "", False
            self.column += 1
            if "r" in attributes:
                self.row, self.column = _place(attributes["r"])
        elif tag in ("v", "is", "f"):  # a cell with only a format takes no room
            self.is_formula |= tag == "f"
            self.height, self.width = max(self.height, self.row), max(self.width, self.column)
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif tag == "si":
            self.sizes.append(0)
            self.is_shared = True
        elif tag == "sst" and int(attributes.get("uniqueCount", 0)) > MAX_CELLS:
            raise _TooLargeError(f"spans over the limit of {MAX_CELLS:,} cells")
        elif tag == "calcPr":
            self.is_stale = attributes.get("fullCalcOnLoad") in ("1", "true")

    def _data(self, text: str) -> None:
        if self.is_shared:
            self.sizes[-1] += len(text)
        elif self.tag == "v":
            self.value = text.strip()

    def _end(self, name: str) -> None:
        self.tag = ""
        if name.rpartition(":")[2] != "c":
            return
        kind = self.cell.get("t")
        if kind == "s":
            self.uses[self.value.lstrip("+0") or "0"] += 1
        if self.is_formula and kind != "str" and self.value in ("", "0"):
            formulas = self.zero_formulas if self.value else self.empty_formulas
            formulas.append((self.row, self.column - 1, self.cell.get("r", "?")))


def _place(address: str) -> tuple[int, int]:
    if not (match := _ADDRESS.fullmatch(address)):
        raise ValueError(f"it has a cell at {address[:20]!r}")
    column = 0
    for letter in match[1].upper():
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(match[2]), column
