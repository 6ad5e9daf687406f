"""Praat's object files as a stream of values, which is all that its long and short forms share."""

import math
import re
import struct
from typing import TypeAlias

from ..._utils.types import FilePath
from ..text import decode, read_bytes

BINARY_MARK = b"ooBinaryFile"
# As in Praat, a value is a quoted text, a <flag>, or a word that starts like a number. Other
# words are there for people, and so is the rest of a line after "!".
_VALUE = re.compile(
    r"""(?:[\s=]++|![^\n]*+|[^\s="<\d+.-][^\s=]*+)*+("(?:[^"]++|"")*+"(?!\S)|[^\s=]++|\Z)"""
)


def damaged(path: FilePath, why: str) -> ValueError:
    return ValueError(f"{path} is not a whole Praat file: {why}. Save it again from Praat.")


class TextValues:
    """The values of a text file in order. Sizes in bytes matter to the binary form alone."""

    def __init__(self, text: str, path: FilePath) -> None:
        self.path = path
        self._tokens = _VALUE.findall(text)[::-1]
        file_type = self.text()
        self.is_chronological = "chronological" in file_type
        self.object_class = "TextGrid" if self.is_chronological else self.text()

    def at_end(self) -> bool:
        return not self._tokens or not self._tokens[-1]

    def _next(self) -> str:
        if token := self._tokens and self._tokens.pop():
            return token
        raise damaged(self.path, "it ends too soon")

    def number(self) -> float:
        token = self._next()
        try:
            value = float(token.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise damaged(self.path, f"it has {token[:40]} where a number belongs")
        return value

    def count(self, size: int = 4) -> int:
        value = self.number()
        if value < 0 or not value.is_integer():
            raise damaged(self.path, f"it has {value:g} where a count belongs")
        return int(value)

    def text(self, size: int = 2) -> str:
        token = self._next()
        if len(token) < 2 or token[0] + token[-1] != '""' or '"' in token[1:-1].replace('""', ""):
            raise damaged(self.path, f"it has {token[:40]} where a text in quotes belongs")
        return token[1:-1].replace('""', '"')

    def exists(self) -> bool:
        return self._next() == "<exists>"


class BinaryValues:
    """The values of a binary file in order."""

    def __init__(self, data: bytes, path: FilePath) -> None:
        self.path = path
        self._data, self._at = data, len(BINARY_MARK)
        self.object_class = self.text(size=1)

    def _take(self, size: int) -> bytes:
        self._at += size
        if self._at > len(self._data):
            raise damaged(self.path, "it ends too soon")
        return self._data[self._at - size : self._at]

    def number(self) -> float:
        (value,) = struct.unpack(">d", self._take(8))
        if not math.isfinite(value):
            raise damaged(self.path, f"it has {value} where a number belongs")
        return value

    def count(self, size: int = 4) -> int:
        return int.from_bytes(self._take(size))

    def text(self, size: int = 2) -> str:
        length = self.count(size)
        if length != 256**size - 1:
            return self._take(length).decode("latin-1")
        # All ones announce UTF-16, whose length counts characters and not code units.
        units = bytearray()
        for _ in range(self.count(size)):
            units += self._take(2)
            if 0xD8 <= units[-2] <= 0xDB:
                units += self._take(2)
        return units.decode("utf-16-be", errors="replace")

    def exists(self) -> bool:
        return self.count(1) == 1


Values: TypeAlias = TextValues | BinaryValues


def _with_header(text: str, path: FilePath) -> str:
    """A PitchTier saved as a headerless spreadsheet is only rows of a time and a frequency."""
    if not re.match(r"\s*+[-+.\d]", text):
        return text
    rows = [row for row in text.split("\n") if row.strip()]
    if any(len(row.split()) != 2 for row in rows):
        raise damaged(path, "with no header, each row must be a time, a tab and a frequency")
    return f'"ooTextFile" "PitchTier" 0 0 {len(rows)}\n{text}'


def open_praat(path: FilePath, *classes: str) -> Values:
    """Open a file that holds an object of one of ``classes``."""
    data = read_bytes(path)
    values: Values
    if data.startswith(BINARY_MARK):
        values = BinaryValues(data, path)
    else:
        text = decode(data, path)
        values = TextValues(_with_header(text, path) if "PitchTier" in classes else text, path)
    values.object_class = values.object_class.partition(" ")[0]  # a version may follow
    if values.object_class not in classes:
        raise ValueError(
            f"{path} holds a Praat {values.object_class[:40]!r}, not a {' or '.join(classes)}."
        )
    return values
