"""Files that could not be read, or were not used."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from .._utils.types import Item, Result
from .._utils.wording import listing
from .recording_reader import Recording, RecordingContents

MAX_NAMED = 10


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
    """A row of ``problems.csv``. A file that gives no segments is listed, but is no failure."""

    audio: str
    cause: str
    is_failure: bool


def problems_of(recordings: Iterable[Recording], results: Iterable[Any]) -> Iterator[Problem]:
    for recording, result in zip(recordings, results, strict=True):
        if isinstance(result, Failure):
            yield Problem(recording.audio, result.cause, True)
        elif isinstance(result, RecordingContents) and not result.n_segments:
            yield Problem(recording.audio, "No segments were found in it.", False)


def warned_of(problems: list[Problem]) -> list[Problem]:
    """Give one warning for each cause, and hand the problems back."""
    files = defaultdict(list)
    for problem in problems:
        files[problem.cause].append(problem.audio)
    for cause, names in files.items():
        named = cause if names[0] in cause else f"{listing(names, MAX_NAMED)}: {cause}"
        warnings.warn(named, stacklevel=3)
    return problems


def problem_table(problems: list[Problem]) -> pd.DataFrame:
    return pd.DataFrame(problems, columns=Problem._fields)


def require_some_read(problems: list[Problem], n_recordings: int) -> None:
    failures = [problem for problem in problems if problem.is_failure]
    if len(failures) == n_recordings:
        more = f"\nNone of the {n_recordings} recordings could be read." if n_recordings > 1 else ""
        raise ValueError(failures[0].cause + more)
