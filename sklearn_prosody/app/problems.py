"""Recordings that a command had to leave out."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ..corpus.recording import Found, Recording

MAX_SHOWN = 5


class Problem(NamedTuple):
    """A row of ``problems.csv``. A recording with no segments is listed, but is no failure."""

    audio: str
    cause: str
    is_failure: bool


def problems_of(recordings: Iterable[Recording], results: Iterable[Found]) -> Iterator[Problem]:
    for recording, found in zip(recordings, results, strict=True):
        if found.error is not None:
            yield Problem(recording.audio, str(found.error), True)
        elif recording.gave_nothing(found):
            yield Problem(recording.audio, "No segments were found in it.", False)


def problem_table(problems: list[Problem]) -> pd.DataFrame:
    return pd.DataFrame(problems, columns=Problem._fields)


def require_some_read(problems: list[Problem], n_recordings: int) -> None:
    failures = [problem for problem in problems if problem.is_failure]
    if len(failures) == n_recordings:
        more = f"\nNone of the {n_recordings} recordings could be read." if n_recordings > 1 else ""
        raise ValueError(failures[0].cause + more)


def exit_status(problems: list[Problem], output: Path) -> int:
    """Tell of the recordings that failed; 1 if there are any."""
    failures = [problem for problem in problems if problem.is_failure]
    if n_empty := len(problems) - len(failures):
        print(f"Recordings with no segments: {n_empty}. See {output / 'problems.csv'}.")
    for problem in failures[:MAX_SHOWN]:
        print(f"Left out: {problem.cause}", file=sys.stderr)
    if failures:
        print(
            f"Recordings left out: {len(failures)}. See {output / 'problems.csv'}.", file=sys.stderr
        )
    return int(bool(failures))
