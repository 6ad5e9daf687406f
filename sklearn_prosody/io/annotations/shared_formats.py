"""Files that may annotate many recordings: CTM, and HTK's master label files."""

import re
import warnings
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from ..._utils.types import FilePath
from ..._utils.wording import listing
from ..text import decode
from .line_formats import NUMBER, Line, htk_intervals, read_lines, to_number
from .tiers import SPEAKER_SEPARATOR, Interval, NotAnAnnotationError, Tier

SHARED_SUFFIXES = (".ctm", ".mlf")
_CTM = re.compile(rf"\s*+\S++\s++(\S++)\s++({NUMBER})\s++({NUMBER})\s++(\S++).*")
_AUDIO_SUFFIX = re.compile(r"\.(wav|flac|mp3|ogg|opus|sph|m4a)$", re.IGNORECASE)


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
        warnings.warn(
            f"The annotation of {listing(errors, 3)} is left out. {next(iter(errors.values()))}",
            stacklevel=2,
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
    # Of alternatives, the first is the best.
    lines = list(takewhile(lambda line: line.text.strip() != "///", lines))
    spans = [
        span._replace(label=_unescaped(span.label, path)) for span in htk_intervals(lines, path)
    ]
    words: list[Interval] = []
    with suppress(ValueError):  # HTS's states were joined, and name no words
        # An aligner writes each word beside its first phone, after any score.
        for span, line in list(zip(spans, lines, strict=True)):
            above = [field for field in line.text.split()[3:] if not re.fullmatch(NUMBER, field)]
            if above:
                words.append(span._replace(label=_unescaped(above[-1], path)))
            elif words and span.label not in ("sp", "sil") and span.end > words[-1].end:
                words[-1] = words[-1]._replace(end=span.end)
    if words and not any(len(span.label.split()) > 1 for span in spans):
        return [Tier("phones", spans), Tier("words", words)]
    return [Tier(name, spans, content=name or "words")]


def _unescaped(text: str, path: FilePath) -> str:
    """HTK may quote a name, and writes each byte beyond ASCII as three octal digits."""

    def characters(match: re.Match[str]) -> str:
        return decode(bytes(int(code, 8) for code in match[0].split("\\")[1:]), path)

    text = text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text
    return re.sub(r"(?:\\[23][0-7]{2})++", characters, text)
