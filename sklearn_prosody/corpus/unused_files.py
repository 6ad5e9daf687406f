"""Accounting for the files of a source that are not read."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from ..io.audio.opening import AUDIO_SUFFIXES
from ..io.files import suffix_of
from .companions import SUFFIXES
from .paths import absolute, companion_stem, recording_stem
from .problems import Problem

# Most corpora hold some, and nobody takes them to have been read.
DOCUMENT_SUFFIXES = frozenset(
    ".csv .tsv .xls .xlsx .ods .parquet .txt .json .md .rst .html .pdf .doc .docx .odt .png .jpg "
    ".jpeg .svg .py .r .praat .sh .yaml .yml .toml .ini .log .db .pfsx .npz .srt .vtt".split()
)
DOCUMENT_NAMES = ("readme", "license", "licence", "copying", "notice")


def unused_files(
    files: Iterable[str], recordings: Collection[str], output: Path | None = None
) -> list[Problem]:
    """Say why each of these is not read; but not of documents, nor of what ``output`` holds."""
    files = [file for file in files if not _is_document(file)]
    stems = {recording_stem(path) for path in recordings} if files else set()
    if output and files:
        inside = absolute(output) + os.sep
        if not any(path.startswith(inside) for path in recordings):
            files = [file for file in files if not file.startswith(inside)]
    problems = []
    for file in files:
        if (suffix := suffix_of(file)) in AUDIO_SUFFIXES:
            cause = "This video is not read, as a sound file beside it has the same name."
        elif suffix not in SUFFIXES:
            cause = "It is of a kind that is not read. If it is sound, convert it to WAV or FLAC."
        elif companion_stem(file) in stems:
            continue  # the user has asked for other annotations, or for none
        else:
            cause = "It fits no recording. Check its name or, for a parallel tree, annotations."
        problems.append(Problem(file, cause, False))
    return problems


def _is_document(file: str) -> bool:
    suffix = suffix_of(file)
    is_named = file.rpartition(os.sep)[2].lower().startswith(DOCUMENT_NAMES)
    return suffix in DOCUMENT_SUFFIXES or (is_named and suffix not in (*AUDIO_SUFFIXES, *SUFFIXES))
