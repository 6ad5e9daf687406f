"""Annotations with one interval a line: TIMIT, HTK, HTS, xlabel, Audacity, CTM and MLF."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ..._utils.notices import listing, notify
from ..._utils.types import FilePath
from ..files import decode, read_text
from .tiers import SPEAKER_SEPARATOR, Interval, NotAnAnnotationError, Tier

TIMIT_SAMPLE_RATE = 16_000
TIMIT_TIERS = {".phn": "phones", ".wrd": "words", ".syl": "syllables"}
XLABEL_TIERS = {".phones": "phones", ".words": "words", ".tones": "tones", ".esps": ""}
HTK_UNITS_PER_SECOND = 10_000_000
NUMBER = r"[-+]?(?:\d++(?:[.,]\d*+)?|\.\d++)(?:[eE][-+]?\d++)?"
# In HTK, the names of higher levels may follow the label, and a score may follow each name.
_NAME = re.compile(rf'("[^"]*+"|\S++)(?:\s++{NUMBER}(?!\S))?')
_TWO_TIMES = re.compile(rf"\s*+({NUMBER})\s++({NUMBER})(?:\s(.*))?")
_XLABEL = re.compile(rf"\s*+({NUMBER})(?:\s++\S++(.*)|\s*)")
# A full-context label has its phone between "-" and "+".
_FULL_CONTEXT = re.compile(r"[^-]++-([^+]++)\+[^=]++=.*")
# So has a triphone, as in "hh-ah+l". At the edge of a word, it lacks a side.
_TRIPHONE = re.compile(r"(?:[^-+\s]++-)?([^-+\s]++)(?:\+[^-+\s]++)?")
# One state of a phone: "s2" or "ah[2]" or "ah_s2".
_STATE = re.compile(r"(?:s|(.+)\[|(.+)_s)(\d{1,2})\]?")

SHARED_SUFFIXES = (".ctm", ".mlf")
_CTM = re.compile(rf"\s*+\S++\s++(\S++)\s++({NUMBER})\s++({NUMBER})\s++(\S++).*")
_AUDIO_SUFFIX = re.compile(r"\.(wav|flac|mp3|ogg|opus|sph|m4a)$", re.IGNORECASE)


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
        return [Tier(name, _htk_levels(lines, path)[0])]
    header, body = texts[: texts.index("#")], lines[texts.index("#") + 1 :]
    intervals = _read_xlabel(body, are_points=suffix == ".tones")
    if suffix in XLABEL_TIERS:
        # Further fields, such as Buckeye's pronunciations, follow the label.
        marks = [text.split()[1] for text in header if re.match(r"separator\s+\S", text)]
        mark = marks[0] if marks else ";"
        intervals = [i._replace(label=i.label.partition(mark)[0].strip()) for i in intervals]
    return [Tier(name, intervals, is_point=suffix == ".tones")]


def _htk_levels(lines: list[Line], path: FilePath) -> tuple[list[Interval], list[Interval]]:
    """The lowest level, which is phones or words; and any words that stand beside its labels."""
    # Of alternatives, the first is the best.
    lines = list(takewhile(lambda line: line.text.strip() != "///", lines))
    if not any(_TWO_TIMES.fullmatch(line.text) for line in lines[:2]):
        raise _only_text(path)
    is_htk = _has_whole_times(lines)
    # Under 10 ms in all is no HTK file: a transcript that opens with two numbers, or other units.
    if is_htk and max(float(n.text.split()[:2][-1]) for n in lines) < HTK_UNITS_PER_SECOND / 100:
        if len(lines) == 1:
            raise _only_text(path)
        raise lines[0].error("times in HTK's units of 100 ns, or seconds with a decimal point")
    spans = _spans(lines, HTK_UNITS_PER_SECOND if is_htk else 1)
    levels = [
        [_unescaped(name, path) for name in (_NAME.findall(label) if is_htk else [label]) or [""]]
        for *_, label in spans
    ]
    phones, words = _joined_states(spans, levels), list[Interval]()
    labels = [names[0] for _, names in phones]
    has_context = any(re.fullmatch(r"[^-\s]++-[^+\s]++\+\S++", label) for label in labels)
    for number, (span, names) in enumerate(phones):
        found = _FULL_CONTEXT.fullmatch(names[0]) or _TRIPHONE.fullmatch(names[0])
        labels[number] = found[1] if found and has_context else names[0]
        if names[1:]:  # an aligner writes each word beside its first phone
            words.append(span._replace(label=names[-1]))
        elif words and labels[number] not in ("sp", "sil") and span.end > words[-1].end:
            words[-1] = words[-1]._replace(end=span.end)
    return [span._replace(label=n) for (span, _), n in zip(phones, labels, strict=True)], words


def _joined_states(
    spans: list[Interval], levels: list[list[str]]
) -> list[tuple[Interval, list[str]]]:
    """If each line is a state of a phone, the phones. Each has its names from the lowest level."""
    states = [_STATE.fullmatch(names[0]) for names in levels]
    if not all(states) or not (states[0] and (states[0][1] or states[0][2] or levels[0][1:])):
        return list(zip(spans, levels, strict=True))
    phones: list[tuple[Interval, list[str]]] = []
    last = "", math.inf
    for span, (_, *above), state in zip(spans, levels, filter(None, states), strict=True):
        name, number = state[1] or state[2] or "", int(state[3])
        if above or name != last[0] or (name and number <= last[1]):
            # The phone is named beside its first state, or else only in the states' own names.
            phones.append((span, above if not name or above[:1] == [name] else [name, *above]))
        phones[-1] = phones[-1][0]._replace(end=max(span.end, phones[-1][0].end)), phones[-1][1]
        last = name, number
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


def load_shared(path: FilePath) -> dict[str, list[Tier]]:
    """The tiers of each recording, by its name in the file, with no ``*/`` and no suffix.

    A recording with a bad line is left out, with a warning. So is one with no times, unless no
    recording has any: such a file is a transcript, and gives nothing.
    """
    # Words and phones come in two files, which only their names tell apart.
    stem = Path(path).stem.lower()
    named = [
        n for n in ("phones", "words") if re.search(rf"(?<![a-z]){n[:-1]}(s(?![a-z])|$)", stem)
    ]
    tiers, errors = {}, {}
    for recording, lines in _lines_by_recording(path).items():
        try:
            tiers[recording] = _tiers(path, lines, named[0] if len(named) == 1 else "")
        except ValueError as error:
            errors[recording] = error
    broken = [error for error in errors.values() if not isinstance(error, NotAnAnnotationError)]
    if broken and not tiers:
        raise broken[0]
    if errors and tiers:
        notify(
            f"The annotation of {listing(errors, 3)} is left out. {next(iter(errors.values()))}",
            str(path),
        )
    return tiers


def read_shared(path: FilePath, recording: str | None = None) -> list[Tier]:
    """The tiers of the one recording, or of that named; else tiers named after each recording."""
    entries = _lines_by_recording(path)
    own = [name for name in entries if recording and Path(name).name == Path(recording).stem]
    if len(own := own or list(entries)) == 1:
        return _tiers(path, entries[own[0]], "")
    return [
        replace(
            tier, name=f"{name} {tier.name}".removesuffix(SPEAKER_SEPARATOR).strip(), content=""
        )
        for name, lines in entries.items()
        for tier in _tiers(path, lines, "")
    ]


def _is_ctm(path: FilePath) -> bool:
    return Path(path).suffix.lower() == ".ctm"


def _lines_by_recording(path: FilePath) -> dict[str, list[Line]]:
    entries: dict[str, list[Line]] = defaultdict(list)
    name = None
    for line in read_lines(path):
        text = line.text.strip()
        if _is_ctm(path):
            if not text.startswith(";;"):
                entries[_AUDIO_SUFFIX.sub("", text.split()[0])].append(line)
        elif text in (".", "#!MLF!#"):
            name = None
        elif name is not None and not re.fullmatch(r'"[^"]*\.(lab|rec)"', text):
            entries[name].append(line)
        elif re.fullmatch(r'"[^"]++"|[^\s"]++', text):
            pattern = _unescaped(text, path).replace("\\", "/").removeprefix("*").lstrip("/")
            name = re.sub(r"\.[^./]*$", "", "/" * text.startswith('"/') + pattern)
            if name in entries:
                raise line.error("each recording's name only once")
            entries[name] = []
        else:
            raise line.error('a recording\'s name, such as "*/a.lab", and its labels below it')
    return entries


def _tiers(path: FilePath, lines: list[Line], name: str) -> list[Tier]:
    return _ctm_tiers(lines, name) if _is_ctm(path) else _mlf_tiers(path, lines, name)


def _ctm_tiers(lines: list[Line], name: str) -> list[Tier]:
    """Each channel is a speaker. What does not look like phones is words."""
    channels = defaultdict(list)
    for line in lines:
        expected = "a recording, a channel, a start, a duration and a label"
        channel, start, duration, label = line.fields(_CTM, expected)
        end = round(to_number(start) + to_number(duration), 9)
        channels[channel].append(line.interval(round(to_number(start), 9), end, label))
    return [
        Tier(
            f"{channel}{SPEAKER_SEPARATOR}" * (len(channels) > 1) + name,
            intervals,
            content=name or "words",
        )
        for channel, intervals in channels.items()
    ]


def _mlf_tiers(path: FilePath, lines: list[Line], name: str) -> list[Tier]:
    spans, words = _htk_levels(lines, path)
    if words and not any(len(span.label.split()) > 1 for span in spans):
        return [Tier("phones", spans), Tier("words", words)]
    return [Tier(name, spans, content=name or "words")]


def _unescaped(text: str, path: FilePath) -> str:
    """HTK may quote a name, escapes an apostrophe, and writes a byte beyond ASCII in octal."""

    def characters(match: re.Match[str]) -> str:
        return decode(bytes(int(code, 8) for code in match[0].split("\\")[1:]), path)

    text = text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text
    return re.sub(r"(?:\\[23][0-7]{2})++", characters, text).replace("\\'", "'")
