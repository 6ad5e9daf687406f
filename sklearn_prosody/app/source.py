"""The options that the commands share: where the corpus is, and who does the work."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from joblib import parallel_config

from .._checks import import_extra
from ..corpus.contours import has_contours, read_contours
from ..corpus.corpus import Corpus
from ..corpus.recording import Found, Recording
from ..corpus.segmentation import Segmentation
from ..io.tables import TABLE_SUFFIXES

MAX_SHOWN = 5


@dataclass(frozen=True)
class Source:
    """The arguments of ``read_corpus``."""

    path: Path
    unit: str = "syllable"
    tier: str | None = None
    metadata: Path | None = None
    speaker: str | None = None
    vowels: str | None = None
    phone_tier: str | None = None
    annotations: Path | None = None

    def holds_contours(self) -> bool:
        return self.path.suffix.lower() in TABLE_SUFFIXES and has_contours(self.path)

    def corpus(self) -> Corpus:
        options = Segmentation(self.unit, self.tier, self.vowels, self.phone_tier)
        return Corpus(self.path, options, self.metadata, self.speaker, self.annotations)

    def contour_table(self) -> pd.DataFrame:
        if unused := self.options().keys() - {"speaker", "metadata"}:
            raise ValueError(
                f"{self.path} is a table of F0, so --{unused.pop()} does not apply. Drop it."
            )
        return read_contours(self.path, speaker=self.speaker, metadata=self.metadata)

    def options(self) -> dict[str, str]:
        """Those that differ from their default."""
        values = {
            field.name: (getattr(self, field.name), field.default) for field in fields(self)[1:]
        }
        return {name: str(value) for name, (value, default) in values.items() if value != default}

    def inputs(self, corpus: Corpus | None) -> Iterator[Path | str]:
        yield from filter(None, (self.path, self.metadata))
        for recording in corpus.recordings if corpus else ():
            yield from (recording.audio, *recording.companions)


class Problem(NamedTuple):
    """A row of ``problems.csv``. A recording with no segments is listed, but is no failure."""

    audio: str
    cause: str
    is_failure: bool


def problems_of(recordings: Iterable[Recording], results: Iterable[Found]) -> Iterator[Problem]:
    for recording, found in zip(recordings, results, strict=True):
        if found.error is not None:
            yield Problem(recording.audio, str(found.error), True)
        elif recording.times is None and not found.segments:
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
    for problem in failures[:MAX_SHOWN]:
        print(f"Left out: {problem.cause}", file=sys.stderr)
    if failures:
        print(
            f"Recordings left out: {len(failures)}. See {output / 'problems.csv'}.", file=sys.stderr
        )
    return int(bool(failures))


@contextmanager
def workers(scheduler: str | None) -> Iterator[None]:
    """Send jobs to a Dask cluster, if one is named."""
    with ExitStack() as stack:
        if scheduler is not None:
            stack.enter_context(import_extra("distributed", "dask").Client(scheduler))
            stack.enter_context(parallel_config(backend="dask"))
        yield
