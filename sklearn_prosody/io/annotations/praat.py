"""Praat's object files as a stream of values, and its TextGrids.

The long, short, chronological and binary forms are read. The long one is written, in UTF-8.
"""

import math
import re
import struct
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from ..._utils.types import FilePath
from ..files import decode, read_bytes, write_text
from .tiers import Interval, Tier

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


def read_textgrid(path: FilePath) -> list[Tier]:
    values = open_praat(path, "TextGrid")
    values.number(), values.number()  # each tier has its own time domain
    if isinstance(values, TextValues) and values.is_chronological:
        return _read_chronological(values)
    tiers = []
    for _ in range(values.count() if values.exists() else 0):
        tier = _read_tier_head(values)
        tier.intervals.extend(_read_interval(values, tier) for _ in range(values.count()))
        tiers.append(tier)
    if isinstance(values, TextValues) and not values.at_end():
        raise damaged(path, "it holds more tiers or intervals than its sizes say")
    return tiers


def _read_chronological(values: TextValues) -> list[Tier]:
    tiers = [_read_tier_head(values) for _ in range(values.count())]
    while not values.at_end():
        number = values.count()
        if not 1 <= number <= len(tiers):
            raise damaged(values.path, f"it refers to tier {number} of {len(tiers)}")
        tiers[number - 1].intervals.append(_read_interval(values, tiers[number - 1]))
    return tiers


def _read_tier_head(values: Values) -> Tier:
    kind = values.text(size=1)
    if kind not in ("IntervalTier", "TextTier"):
        raise damaged(values.path, f"it has a tier of the unknown class {kind[:40]!r}")
    return Tier(values.text(), [], kind == "TextTier", (values.number(), values.number()))


def _read_interval(values: Values, tier: Tier) -> Interval:
    start = values.number()
    end = start if tier.is_point else values.number()
    if end < start:
        raise damaged(values.path, f"on tier {tier.name!r} an interval runs from {start} to {end}")
    return Interval(start, end, values.text())


def write_textgrid(
    path: FilePath, tiers: Sequence[Tier], duration: float, start: float = 0.0
) -> None:
    """Write tiers whose intervals do not overlap, with empty intervals in their gaps."""
    times = [time for tier in tiers for i in tier.intervals for time in i[:2]]
    times += [start, duration, *(time for tier in tiers for time in tier.span or ())]
    span = (min(times), max(times))
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *_span_lines(span, "")]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, tier in enumerate(tiers, 1):
        lines += [f"    item [{number}]:", *_tier_lines(tier, tier.span or span)]
    write_text(path, "\n".join(lines) + "\n")


def _tier_lines(tier: Tier, span: tuple[float, float]) -> Iterator[str]:
    kind, item = ("TextTier", "points") if tier.is_point else ("IntervalTier", "intervals")
    intervals = tier.intervals if tier.is_point else list(_without_gaps(tier.intervals, span))
    indent, deeper = " " * 8, " " * 12
    yield f'{indent}class = "{kind}"\n{indent}name = {_quote(tier.name)}'
    yield from _span_lines(span, indent)
    yield f"{indent}{item}: size = {len(intervals)}"
    for number, (start, end, label) in enumerate(intervals, 1):
        yield f"{indent}{item} [{number}]:"
        if tier.is_point:
            yield f"{deeper}number = {float(start)}\n{deeper}mark = {_quote(label)}"
        else:
            yield from _span_lines((start, end), deeper)
            yield f"{deeper}text = {_quote(label)}"


def _without_gaps(intervals: list[Interval], span: tuple[float, float]) -> Iterator[Interval]:
    reached = span[0]
    for interval in intervals:
        if interval.start > reached:
            yield Interval(reached, interval.start, "")
        yield interval
        reached = interval.end
    if reached < span[1]:
        yield Interval(reached, span[1], "")


def _span_lines(span: tuple[float, float], indent: str) -> list[str]:
    return [f"{indent}xmin = {float(span[0])}", f"{indent}xmax = {float(span[1])}"]


def _quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
