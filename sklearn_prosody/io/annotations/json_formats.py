"""The JSON of the Montreal Forced Aligner, and of Whisper and its relatives."""

import json
import math
import re
from collections import defaultdict
from typing import Any

from ..._utils.types import FilePath
from ..text import read_text
from .tiers import SPEAKER_SEPARATOR, Interval, NotAnAnnotationError, Tier

UNKNOWN_SPEAKER = "unknown"


def read_json(path: FilePath) -> list[Tier]:
    text = read_text(path)
    try:
        document = json.loads(text, parse_int=float)
    except (ValueError, RecursionError) as error:
        # A broken annotation must not pass for a note of some other kind.
        is_annotation = re.search(r'"(tiers|segments|word_segments)"\s*:', text)
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise (ValueError if is_annotation else NotAnAnnotationError)(
            f"{path} is not whole JSON ({cause}). Export it again."
        ) from None
    document = document if isinstance(document, dict) else {}
    if tiers := _aligner_tiers(document, path) or _whisper_tiers(document):
        return tiers
    raise NotAnAnnotationError(
        f"{path} is not an annotation: it has neither the 'tiers' of the Montreal Forced Aligner "
        "nor the timed 'segments' or 'words' of Whisper. Give the output of one of those."
    )


def _aligner_tiers(document: dict[str, Any], path: FilePath) -> list[Tier]:
    if not isinstance(given := document.get("tiers"), dict):
        return []
    tiers = []
    for name, tier in given.items():
        if not (isinstance(tier, dict) and isinstance(entries := tier.get("entries"), list)):
            continue
        if not all(isinstance(entry, list) and len(entry) in (2, 3) for entry in entries):
            raise ValueError(
                f"{path}: each entry of the tier {name[:40]!r} must be a start, an end and a "
                "label. Export it again."
            )
        intervals = [_interval(entry[0], entry[-2], entry[-1]) for entry in entries]
        is_point = bool(entries) and all(len(entry) == 2 for entry in entries)
        tiers.append(Tier(_text(name), intervals, is_point))
    return tiers


def _whisper_tiers(document: dict[str, Any]) -> list[Tier]:
    """Whisper's segments are called utterances, since a tier of "segments" holds phones."""
    segments = [each for each in _records(document, "segments") if {"text", "words"} & set(each)]
    words = [(word, each) for each in segments for word in _records(each, "words")]
    loose = _records(document, "word_segments") or _records(document, "words")
    words = words or [(word, {}) for word in loose if {"word", "text"} & set(word)]
    rows = [("words", word, segment) for word, segment in words]
    rows += [("utterances", segment, segment) for segment in segments]
    found = defaultdict(list)
    for name, row, segment in rows:
        speaker = _text(row.get("speaker") or segment.get("speaker"))
        label = row.get("word", row.get("text"))
        found[name, speaker].append(_interval(row.get("start"), row.get("end"), label))
    if not any("start" in row for _, row, _ in rows):
        return []
    has_speakers = any(speaker for _, speaker in found)
    return [
        Tier(f"{speaker or UNKNOWN_SPEAKER}{SPEAKER_SEPARATOR}" * has_speakers + name, intervals)
        for (name, speaker), intervals in found.items()
    ]


def _records(parent: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = parent.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _interval(start: Any, end: Any, label: Any) -> Interval:
    """whisperX gives numerals no times, and one such word must not cost the file."""
    are_numbers = isinstance(start, float) and isinstance(end, float)
    if not (are_numbers and math.isfinite(end - start) and start <= end):
        start = end = math.nan
    return Interval(start, end, _text(label))


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    # JSON can hold half of a surrogate pair, which no file could be written with.
    return value.strip().encode(errors="replace").decode() if isinstance(value, str) else ""
