"""Any annotation file, by its suffix; and the JSON of the Montreal Forced Aligner and Whisper."""

import json
import math
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.checks import check_number
from ..._utils.notices import listing, notify
from ..._utils.types import FilePath
from ..audio.opening import audio_key
from ..files import decoding, read_text
from ..tables.dataframes import as_pandas
from .elan import read_eaf
from .line_formats import (
    SHARED_SUFFIXES,
    TIMIT_TIERS,
    XLABEL_TIERS,
    read_audacity,
    read_lab,
    read_shared,
    read_timit,
)
from .praat import read_textgrid, write_textgrid
from .tiers import SPEAKER_SEPARATOR, Interval, NotAnAnnotationError, Tier, append_lanes

UNKNOWN_SPEAKER = "unknown"
# Text with a space between words; or, in a script that has none, too long to be a word.
_IS_PHRASE = re.compile(r"\w\W*\s\W*\w|[\u0e00-\u0eff]{16}|[\u3040-\u9fff]{6}")

# In order of preference, where two files of one recording have a tier of the same name.
ANNOTATION_SUFFIXES = (
    *(".textgrid", ".eaf", ".lab", *SHARED_SUFFIXES, ".txt"),
    *(*TIMIT_TIERS, *XLABEL_TIERS, ".json"),
)


def read_json(path: FilePath) -> list[Tier]:
    text = read_text(path)
    try:
        document = json.loads(text, parse_int=float)
    except (ValueError, RecursionError) as error:
        # A broken annotation must not pass for a note of some other kind.
        is_annotation = re.search(
            r'"(tiers|segments|word_segments|transcription|chunks)"\s*:', text
        )
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise (ValueError if is_annotation else NotAnAnnotationError)(
            f"{path} is not whole JSON ({cause}). Export it again."
        ) from None
    document = document if isinstance(document, dict) else {}
    if tiers := _aligner_tiers(document, path) or _whisper_tiers(_as_whisper(document)):
        return tiers
    if re.search(r'(?i)"(start|begin|offset|timestamp)\w*"\s*:\s*["[{]?\s*\d', text):
        notify("It holds times in a layout that is not read. Convert it to a TextGrid.", str(path))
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


def _as_whisper(document: dict[str, Any]) -> dict[str, Any]:
    """whisper.cpp and transformers each give one list, of segments or of words or their pieces."""
    pieces: list[dict[str, Any]] = []
    for each in _records(document, "transcription") + _records(document, "chunks"):
        match each:
            case {"text": str(text), "offsets": {"from": float(start), "to": float(end)}}:
                pieces.append({"text": text, "start": start / 1000, "end": end / 1000})
            case {"text": str(text), "timestamp": [start, end]}:
                pieces.append({"text": text, "start": start, "end": end})
    pieces = [piece for piece in pieces if piece["text"].strip()]
    if not pieces or any(_IS_PHRASE.search(piece["text"].strip()) for piece in pieces):
        return {"segments": pieces} | document
    words, has_spaces = pieces[:1], any(piece["text"].startswith(" ") for piece in pieces)
    for piece in pieces[1:]:
        if has_spaces and not piece["text"].startswith(" "):
            words[-1] |= {"text": words[-1]["text"] + piece["text"], "end": piece["end"]}
        else:
            words.append(piece)
    return {"words": words} | document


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
        Tier(prefix * has_speakers + name, intervals, is_recognised=True)
        for (name, speaker), intervals in found.items()
        for prefix in [f"{speaker or UNKNOWN_SPEAKER}{SPEAKER_SEPARATOR}"]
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


_READERS = {
    ".textgrid": read_textgrid,
    ".lab": read_lab,
    ".txt": read_audacity,
    ".json": read_json,
    **dict.fromkeys(XLABEL_TIERS, read_lab),
}


def load_tiers(
    path: FilePath, sample_rate: float | None = None, recording: str | None = None
) -> list[Tier]:
    """``recording`` is the audio's path, for the formats that may speak of several."""
    suffix = Path(path).suffix.lower()
    if suffix in _READERS:
        return _READERS[suffix](path)
    if suffix == ".eaf":
        return read_eaf(path, recording)
    if suffix in SHARED_SUFFIXES:
        return read_shared(path, recording)
    if suffix in TIMIT_TIERS:
        return read_timit(path, sample_rate)
    raise ValueError(
        f"{path} is not a known kind of annotation file. Those end in "
        f"{listing(ANNOTATION_SUFFIXES)}, in any case."
    )


def read_tiers(
    path: FilePath, *, sample_rate: float | None = None, encoding: str | None = None
) -> pd.DataFrame:
    """Read an annotation file as a table.

    Parameters
    ----------
    path : path-like
        A Praat TextGrid in any form; an ELAN ``.eaf``; an HTK, HTS or xlabel ``.lab``; an xlabel
        ``.phones``, ``.words``, ``.tones`` or ``.esps``; a ``.ctm`` or ``.mlf``; the ``.json`` of
        the Montreal Forced Aligner or of Whisper; an Audacity ``.txt``; or a TIMIT ``.phn``,
        ``.wrd`` or ``.syl``.
    sample_rate : float, optional
        The sample rate in Hz, for TIMIT files, whose times are sample numbers. If None, it is
        16,000.
    encoding : str, optional
        The encoding of a file that is not Unicode, such as ``"gbk"`` or ``"cp1251"``. If None,
        such a file is read as Windows-1252, with a warning.

    Returns
    -------
    DataFrame
        Columns ``tier``, ``start``, ``end`` (seconds) and ``label``, in the file's order.
        Empty intervals are included, and a point has ``start == end``. Formats with no tiers
        give one named ``""``. A word that Whisper gave no times has NaN.

    See Also
    --------
    write_tiers : Write such a table as a TextGrid.
    read_corpus : Read the segments of many recordings.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "a.wrd")
    ...     _ = path.write_text("0 8000 she\\n8000 12000 had\\n")
    ...     read_tiers(path)
        tier  start   end label
    0  words    0.0  0.50   she
    1  words    0.5  0.75   had
    """
    with decoding(encoding):
        tiers = load_tiers(path, sample_rate)
    rows = [(tier.name, *interval) for tier in tiers for interval in tier.intervals]
    types = {"tier": str, "start": float, "end": float, "label": str}
    table = pd.DataFrame(rows, columns=list(types))
    return table if rows else table.astype(types)


def write_tiers(table: pd.DataFrame, path: FilePath, *, duration: float | None = None) -> None:
    """Write a table as a Praat TextGrid. It is the inverse of :func:`read_tiers`.

    Parameters
    ----------
    table : DataFrame
        The rows of one recording, with ``start`` and ``end`` in seconds, ``label``, and the name
        of each row's ``tier``. With no such column, there is one tier named ``"labels"``. A row
        with ``start == end`` is a point. Gaps become empty intervals. Rows that overlap, and
        points among intervals, go on further tiers, such as ``"words 2"``, with a warning.
    path : path-like
        The file to write, in Praat's long form and UTF-8.
    duration : float, optional
        The length of the recording in seconds, so that the TextGrid is as long as its sound. If
        None, it ends with the last row.

    See Also
    --------
    read_tiers : Read an annotation file as such a table.
    write_pitch_tier : Write a pitch track for Praat.

    Examples
    --------
    >>> import tempfile
    >>> words = pd.DataFrame({"tier": "words", "start": [0.5], "end": [0.9], "label": ["yes"]})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_tiers(words, f"{folder}/a.TextGrid", duration=1)
    ...     read_tiers(f"{folder}/a.TextGrid")["label"].tolist()
    ['', 'yes', '']
    """
    table = as_pandas(table, "table")
    if Path(path).suffix.lower() in set(ANNOTATION_SUFFIXES) - {".textgrid"}:
        raise ValueError(f"write_tiers writes a TextGrid, so {path} must end in .TextGrid.")
    if missing := [name for name in ("start", "end", "label") if name not in table]:
        raise ValueError(f"write_tiers needs the column {listing(missing)}. Add it, or rename one.")
    if "audio" in table and len(set(map(audio_key, table["audio"]))) > 1:
        raise ValueError(
            "A TextGrid holds one recording, and these rows are of several. Write each group of "
            'table.groupby("audio") to a file of its own.'
        )
    if duration is not None:
        check_number("duration", duration, 0, unit="seconds")
    times = table[["start", "end"]].apply(pd.to_numeric, errors="coerce").to_numpy(float)
    if (bad := ~(np.isfinite(times).all(axis=1) & (times[:, 0] <= times[:, 1]))).any():
        raise ValueError(
            f"Row {table.index[bad][0]} needs a start, and an end at or after it, in seconds."
        )
    labels = _texts(table["label"])
    names = _texts(table["tier"]) if "tier" in table else ["labels"] * len(table)
    by_name: dict[str, list[Interval]] = defaultdict(list)
    for name, (start, end), label in zip(names, times.tolist(), labels, strict=True):
        by_name[name].append(Interval(start, end, label))
    tiers: list[Tier] = []
    for name, intervals in by_name.items():
        append_lanes(tiers, Tier(name, intervals), reserved=by_name.keys() - {name})
    if further := [tier.name for tier in tiers if tier.name not in by_name]:
        notify(f"A tier cannot hold overlaps, so some rows are on {listing(further)}.")
    # A table with empty intervals is a whole TextGrid, which may begin after 0.
    has_blanks = ((np.array(labels, object) == "") & (times[:, 0] < times[:, 1])).any()
    start = times.min() if has_blanks else 0.0
    end = max(duration or 0.0, times.max(initial=start))
    if not tiers or end <= start:
        raise ValueError("A TextGrid needs at least one row, and a duration above 0.")
    write_textgrid(path, tiers, end, start)


def _texts(column: pd.Series) -> list[str]:
    return [
        "" if is_empty else str(cell) for cell, is_empty in zip(column, column.isna(), strict=True)
    ]
