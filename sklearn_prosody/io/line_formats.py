"""Annotation formats with one interval a line: TIMIT, HTK, xlabel, CTM and Audacity."""

import math
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from .._utils.types import FilePath
from .text import read_text
from .tiers import Interval, Tier

TIMIT_SAMPLE_RATE = 16_000
TIMIT_TIERS = {".phn": "phones", ".wrd": "words", ".syl": "syllables"}
HTK_UNITS_PER_SECOND = 10_000_000
_NUMBER = r"[-+]?(?:\d++(?:[.,]\d*+)?|\.\d++)(?:[eE][-+]?\d++)?"
_TWO_TIMES = re.compile(rf"\s*+({_NUMBER})\s++({_NUMBER})(?:\s(.*))?")
_XLABEL = re.compile(rf"\s*+({_NUMBER})\s++\S++(.*)")
_CTM = re.compile(rf"\s*+(\S++)\s++(\S++)\s++({_NUMBER})\s++({_NUMBER})\s++(\S++).*")


class NotAnAnnotationError(ValueError):
    """A file with an annotation's suffix that holds only text, as aligners' transcripts do."""


class Line(NamedTuple):
    path: FilePath
    number: int
    text: str

    def fields(self, pattern: re.Pattern[str], expected: str) -> tuple[str, ...]:
        if match := pattern.fullmatch(self.text):
            return match.groups("")
        raise self.error(expected)

    def interval(self, start: float, end: float, label: str) -> Interval:
        if not (math.isfinite(end - start) and start <= end):
            raise self.error("an end that is not before the start")
        return Interval(start, end, label.strip())

    def error(self, expected: str) -> ValueError:
        return ValueError(
            f"{self.path}, line {self.number}: expected {expected}; got {self.text[:60]!r}. Mend "
            "or remove the line."
        )


def _lines(path: FilePath) -> list[Line]:
    numbered = enumerate(read_text(path).split("\n"), 1)
    return [Line(path, number, text) for number, text in numbered if text.strip()]


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _spans(lines: list[Line], per_second: float) -> list[Interval]:
    intervals = []
    for line in lines:
        start, end, label = line.fields(_TWO_TIMES, "a start, an end and a label")
        intervals.append(
            line.interval(_number(start) / per_second, _number(end) / per_second, label)
        )
    return intervals


def _has_whole_times(lines: list[Line]) -> bool:
    return all("".join(line.text.split(None, 2)[:2]).isdecimal() for line in lines)


def read_timit(path: FilePath, sample_rate: float | None = None) -> list[Tier]:
    """Times are sample numbers; where they have decimals, seconds."""
    lines = _lines(path)
    per_second = (sample_rate or TIMIT_SAMPLE_RATE) if _has_whole_times(lines) else 1
    return [Tier(TIMIT_TIERS[Path(path).suffix.lower()], _spans(lines, per_second))]


def read_lab(path: FilePath) -> list[Tier]:
    """xlabel if there is a header that ends in ``#``; else HTK, or the like in seconds."""
    lines = _lines(path)
    texts = [line.text.strip() for line in lines]
    if "#" in texts:
        return [Tier("", _read_xlabel(lines[texts.index("#") + 1 :]))]
    if not any(_TWO_TIMES.fullmatch(line.text) for line in lines[:2]):
        raise _only_text(path)
    if not _has_whole_times(lines):
        return [Tier("", _spans(lines, 1))]
    # Under 10 ms in all is no HTK file: a transcript that opens with two numbers, or other units.
    if max(float(line.text.split()[:2][-1]) for line in lines) < HTK_UNITS_PER_SECOND / 100:
        if len(lines) == 1:
            raise _only_text(path)
        raise lines[0].error("times in HTK's units of 100 ns, or seconds with a decimal point")
    spans = _spans(lines, HTK_UNITS_PER_SECOND)
    # A score, or the labels of higher levels, may follow the label.
    return [Tier("", [span._replace(label=[*span.label.split(), ""][0]) for span in spans])]


def _read_xlabel(lines: list[Line]) -> list[Interval]:
    """Each time marks an interval's end."""
    intervals: list[Interval] = []
    for line in lines:
        end, label = line.fields(_XLABEL, "a time, a colour and a label")
        intervals.append(
            line.interval(intervals[-1].end if intervals else 0.0, _number(end), label)
        )
    return intervals


def read_audacity(path: FilePath) -> list[Tier]:
    # A line that opens with a backslash gives the frequencies of the label above it.
    lines = [line for line in _lines(path) if not line.text.startswith("\\")]
    if not any("\t" in line.text and _TWO_TIMES.fullmatch(line.text) for line in lines[:2]):
        raise _only_text(path)
    return [Tier("", _spans(lines, 1))]


def read_ctm(path: FilePath) -> list[Tier]:
    """One nameless tier; or, of several recordings or channels, a tier for each."""
    tiers = defaultdict(list)
    for line in _lines(path):
        if not line.text.lstrip().startswith(";;"):
            expected = "a recording, a channel, a start, a duration and a label"
            recording, channel, start, duration, label = line.fields(_CTM, expected)
            end = round(_number(start) + _number(duration), 9)
            tiers[recording, channel].append(line.interval(round(_number(start), 9), end, label))
    return [Tier(" ".join(key) if len(tiers) > 1 else "", spans) for key, spans in tiers.items()]


def _only_text(path: FilePath) -> NotAnAnnotationError:
    return NotAnAnnotationError(
        f"{path} has no times: it is a transcript, not an annotation. Align it first, or give the "
        "aligner's output."
    )
