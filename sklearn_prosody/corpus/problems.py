"""Recordings that a command had to leave out."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from .._utils.types import Item, Result
from .recording import Recording, RecordingContents


@dataclass(frozen=True)
class Failure:
    """It takes the place of a bad file's result, so that the other files go on."""

    cause: str


def attempt(job: Callable[[Item], Result], item: Item) -> Result | Failure:
    try:
        return job(item)
    except (ValueError, OSError) as error:
        return Failure(str(error))


class Problem(NamedTuple):
    """A row of ``problems.csv``. A recording with no segments is listed, but is no failure."""

    audio: str
    cause: str
    is_failure: bool


def problems_of(recordings: Iterable[Recording], results: Iterable[Any]) -> Iterator[Problem]:
    for recording, result in zip(recordings, results, strict=True):
        if isinstance(result, Failure):
            yield Problem(recording.audio, result.cause, True)
        elif isinstance(result, RecordingContents) and not result.n_segments:
            yield Problem(recording.audio, "No segments were found in it.", False)


def problem_table(problems: list[Problem]) -> pd.DataFrame:
    return pd.DataFrame(problems, columns=Problem._fields)


def require_some_read(problems: list[Problem], n_recordings: int) -> None:
    failures = [problem for problem in problems if problem.is_failure]
    if len(failures) == n_recordings:
        more = f"\nNone of the {n_recordings} recordings could be read." if n_recordings > 1 else ""
        raise ValueError(failures[0].cause + more)
