"""Annotation formats with one interval a line: TIMIT, HTK and HTS, xlabel and Audacity."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from ..._utils.types import FilePath
from ..text import read_text
from .tiers import Interval, NotAnAnnotationError, Tier

TIMIT_SAMPLE_RATE = 16_000
TIMIT_TIERS = {".phn": "phones", ".wrd": "words", ".syl": "syllables"}
XLABEL_TIERS = {".phones": "phones", ".words": "words", ".tones": "tones", ".esps": ""}
HTK_UNITS_PER_SECOND = 10_000_000
NUMBER = r"[-+]?(?:\d++(?:[.,]\d*+)?|\.\d++)(?:[eE][-+]?\d++)?"
_TWO_TIMES = re.compile(rf"\s*+({NUMBER})\s++({NUMBER})(?:\s(.*))?")
_XLABEL = re.compile(rf"\s*+({NUMBER})\s++\S++(.*)")
# A full-context label has its phone between "-" and "+", and may end in a state's number.
_FULL_CONTEXT = re.compile(r"[^-]++-([^+]++)\+[^=]++=.*?(?:\[(\d{1,3})\])?")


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


def read_lines(path: FilePath) -> list[Line]:
    numbered = enumerate(read_text(path).split("\n"), 1)
    return [Line(path, number, text) for number, text in numbered if text.strip()]


def to_number(text: str) -> float:
    return float(text.replace(",", "."))


def _spans(lines: list[Line], per_second: float) -> list[Interval]:
    intervals = []
    for line in lines:
        start, end, label = line.fields(_TWO_TIMES, "a start, an end and a label")
        intervals.append(
            line.interval(to_number(start) / per_second, to_number(end) / per_second, label)
        )
    return intervals


def _has_whole_times(lines: list[Line]) -> bool:
    return all("".join(line.text.split(None, 2)[:2]).isdecimal() for line in lines)


def read_timit(path: FilePath, sample_rate: float | None = None) -> list[Tier]:
    """Times are sample numbers; where they have decimals, seconds."""
    lines = read_lines(path)
    per_second = (sample_rate or TIMIT_SAMPLE_RATE) if _has_whole_times(lines) else 1
    return [Tier(TIMIT_TIERS[Path(path).suffix.lower()], _spans(lines, per_second))]


def read_lab(path: FilePath) -> list[Tier]:
    """xlabel if there is a header that ends in ``#``; else HTK, or the like in seconds."""
    lines = read_lines(path)
    texts = [line.text.strip() for line in lines]
    suffix = Path(path).suffix.lower()
    name = XLABEL_TIERS.get(suffix, "")
    if "#" not in texts:
        return [Tier(name, htk_intervals(lines, path))]
    header, body = texts[: texts.index("#")], lines[texts.index("#") + 1 :]
    intervals = _read_xlabel(body, are_points=suffix == ".tones")
    if suffix in XLABEL_TIERS:
        # Further fields, such as Buckeye's pronunciations, follow the label.
        marks = [text.split()[1] for text in header if re.match(r"separator\s+\S", text)]
        mark = marks[0] if marks else ";"
        intervals = [i._replace(label=i.label.partition(mark)[0].strip()) for i in intervals]
    return [Tier(name, intervals, is_point=suffix == ".tones")]


def htk_intervals(lines: list[Line], path: FilePath) -> list[Interval]:
    if not any(_TWO_TIMES.fullmatch(line.text) for line in lines[:2]):
        raise _only_text(path)
    if not _has_whole_times(lines):
        return _without_context(_spans(lines, 1))
    # Under 10 ms in all is no HTK file: a transcript that opens with two numbers, or other units.
    if max(float(line.text.split()[:2][-1]) for line in lines) < HTK_UNITS_PER_SECOND / 100:
        if len(lines) == 1:
            raise _only_text(path)
        raise lines[0].error("times in HTK's units of 100 ns, or seconds with a decimal point")
    spans = _spans(lines, HTK_UNITS_PER_SECOND)
    # A score, or the labels of higher levels, may follow the label.
    return _without_context([span._replace(label=[*span.label.split(), ""][0]) for span in spans])


def _without_context(spans: list[Interval]) -> list[Interval]:
    """The phones of HTS's full-context labels, each joined from its states if it has those."""
    phones: list[Interval] = []
    last_state = math.inf
    for span in spans:
        if not (match := _FULL_CONTEXT.fullmatch(span.label)):
            return spans
        state = int(match[2] or 0)
        if state > last_state and match[1] == phones[-1].label and span.end >= phones[-1].end:
            phones[-1] = phones[-1]._replace(end=span.end)
        else:
            phones.append(span._replace(label=match[1]))
        last_state = state
    return phones


def _read_xlabel(lines: list[Line], are_points: bool) -> list[Interval]:
    """Each time marks an interval's end, or a point."""
    intervals: list[Interval] = []
    for line in lines:
        end, label = line.fields(_XLABEL, "a time, a colour and a label")
        start = to_number(end) if are_points else intervals[-1].end if intervals else 0.0
        intervals.append(line.interval(start, to_number(end), label))
    return intervals


def read_audacity(path: FilePath) -> list[Tier]:
    # A line that opens with a backslash gives the frequencies of the label above it.
    lines = [line for line in read_lines(path) if not line.text.startswith("\\")]
    if not any("\t" in line.text and _TWO_TIMES.fullmatch(line.text) for line in lines[:2]):
        raise _only_text(path)
    return [Tier("", _spans(lines, 1))]


def _only_text(path: FilePath) -> NotAnAnnotationError:
    return NotAnAnnotationError(
        f"{path} has no times: it is a transcript, not an annotation. Align it first, or give the "
        "aligner's output."
    )
