"""Recordings that a command had to leave out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from ..corpus.recording import Recording, RecordingContents


class Problem(NamedTuple):
    """A row of ``problems.csv``. A recording with no segments is listed, but is no failure."""

    audio: str
    cause: str
    is_failure: bool


def problems_of(
    recordings: Iterable[Recording], results: Iterable[RecordingContents]
) -> Iterator[Problem]:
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
