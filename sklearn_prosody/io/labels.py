"""Annotation formats with one interval a line."""

import math
from collections.abc import Iterator
from pathlib import Path

from .._types import FilePath
from .text import read_text
from .tier import Interval, Tier

TIMIT_SAMPLE_RATE = 16_000
TIMIT_TIERS = {".phn": "phones", ".wrd": "words", ".syl": "syllables"}


def read_timit(path: FilePath, sample_rate: float | None = None) -> list[Tier]:
    """Lines of first sample, last sample and label."""
    rate = sample_rate or TIMIT_SAMPLE_RATE
    intervals = []
    for place, line in _lines(path):
        start, end, label = [*line.split(maxsplit=2), "", ""][:3]
        if not (start.isdecimal() and end.isdecimal()):
            raise _bad_line(place, line, "two sample numbers and a label")
        intervals.append(_interval(place, line, float(start) / rate, float(end) / rate, label))
    return [Tier(TIMIT_TIERS[Path(path).suffix.lower()], intervals)]


def _lines(path: FilePath) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place for a message."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield f"{path}, line {number}", line


def _interval(place: str, line: str, start: float, end: float, label: str) -> Interval:
    if not (math.isfinite(start) and math.isfinite(end) and start <= end):
        raise _bad_line(place, line, "an end that is not before the start")
    return Interval(start, end, label.strip())


def _bad_line(place: str, line: str, expected: str) -> ValueError:
    return ValueError(f"{place}: expected {expected}; got {line[:60]!r}. Mend or remove the line.")
