"""What a run says of its corpus: first what it found, and last what it left out."""

import random
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from .._utils.wording import count_of_each, counted, listing
from ..corpus.problems import Failure, Problem, attempt
from ..io.audio.compressed import COMPRESSED_SUFFIXES
from ..io.audio.opening import open_audio
from ..io.files import file_stamp, suffix_of
from .output import PROBLEMS

if TYPE_CHECKING:  # it would bring scikit-learn, which the pitch command does without
    from ..corpus.corpus import Corpus

MAX_SHOWN = 5
# Opening every recording would delay a large run, so the length of the rest is estimated from
# their size. A compressed file has to be decoded to be measured.
MAX_MEASURED, MAX_DECODED_BYTES = 100, 2_000_000


def describe_audio(paths: Sequence[str]) -> str:
    sizes = {path: file_stamp(path)[0] for path in paths}
    seconds, n_tried, measured_bytes, decoded_bytes = 0.0, 0, 0, 0
    for path in random.Random(0).sample(list(sizes), min(len(sizes), MAX_MEASURED)):
        n_tried += 1
        if not isinstance(sound := attempt(open_audio, path), Failure):
            seconds, measured_bytes = seconds + sound.duration, measured_bytes + sizes[path]
        decoded_bytes += sizes[path] * (suffix_of(path) in COMPRESSED_SUFFIXES)
        if decoded_bytes > MAX_DECODED_BYTES:
            break
    if is_estimate := n_tried < len(sizes):
        seconds *= sum(sizes.values()) / max(1, measured_bytes)
    size, unit = (
        (3600, "hours") if seconds >= 3600 else (60, "minutes") if seconds >= 60 else (1, "seconds")
    )
    length = f"{seconds / size:,.1f} {unit}"
    return f"Found {counted(len(sizes), 'recording')}, {'about ' * is_estimate}{length} long."


def describe_corpus(corpus: "Corpus") -> str:
    lines = [describe_audio([recording.audio for recording in corpus.recordings])]
    if "speaker" in corpus.rows:
        names = corpus.rows["speaker"].dropna().unique().tolist()
        lines.append(f"Speakers: {len(names):,} ({listing(names, 10)}).")
    else:
        lines.append("Speakers: none were given. If the tiers name any, those are used.")
    files = {path for each in corpus.recordings for path in each.companions}
    files.update(corpus.shared_files)
    kinds = Counter(Path(path).suffix for path in sorted(files))
    counts = count_of_each(kinds)
    lines.append(f"Annotations and pitch files: {counts or 'none'}.")
    if corpus.options.alphabet:
        lines.append(f"The phones are read as {corpus.options.alphabet}.")
    return "\n".join(lines)


def names_speakers(table: pd.DataFrame) -> bool:
    return "speaker" in table or "speaker_f0" in table


def require_speaker_option(table: pd.DataFrame, why: str) -> None:
    if not names_speakers(table):
        raise ValueError(
            f"{why} Add --speaker folder, --speaker with a regular expression, or --metadata."
        )


def describe_corrections(counts: Counter[str]) -> str:
    return (
        f"The corrections cover {counted(counts['checked'], 'segment')}: {counts['exclude']:,} "
        f"excluded, {counts['relabel']:,} relabelled and {counts['octave']:,} shifted by an octave."
    )


def exit_status(problems: list[Problem], output: Path) -> int:
    """Tell of the files that failed or were not used; 1 if any failed."""
    details = output / PROBLEMS
    failures = [problem for problem in problems if problem.is_failure]
    if n_others := len(problems) - len(failures):
        print(f"{counted(n_others, 'file')} gave no segments or went unused. See {details}.")
    for problem in failures[:MAX_SHOWN]:
        print(f"Left out: {problem.cause}", file=sys.stderr)
    if failures:
        print(
            f"Files or rows left out: {len(failures)}. See {details}.",
            file=sys.stderr,
        )
    return int(bool(failures))
