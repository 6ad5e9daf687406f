"""Running any job over a corpus of any size, in batches that an interrupted run keeps."""

import hashlib
import shutil
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from .. import __version__
from .._utils.parallel import map_jobs
from ..corpus.problems import Failure, Problem, attempt, problems_of, require_some_read
from ..corpus.recording_reader import Recording
from ..io.files import file_stamp
from .checkpoints import load_results, save_results

MAX_RECORDINGS, MAX_AUDIO_BYTES = 250, 1 << 26


class Batch(NamedTuple):
    """Its file's name is a hash of all that went into it, so what has changed is done again."""

    numbers: range
    path: Path


class Runner:
    """Calls ``job`` on each recording, on cores or on Dask, and keeps the results in ``folder``.

    The ``repr`` of the job must show every option that changes its results. Those are plain
    values, arrays, pitch tracks, or dataclasses of them that are named in ``kinds``. A recording
    that cannot be read gives a ``Failure``.
    """

    def __init__(
        self,
        job: Callable[[Recording], Any],
        recordings: Sequence[Recording],
        folder: Path,
        *,
        n_jobs: int,
        title: str,
        kinds: Sequence[type] = (),
    ) -> None:
        self.job, self.recordings, self.folder = job, recordings, folder
        self.n_jobs, self.title, self.kinds = n_jobs, title, (*kinds, Failure)
        self.batches = list(self._plan())
        self.problems: list[Problem] = []

    def run(self) -> Iterator[tuple[Batch, list[Any]]]:
        """Yield each batch in turn with its results, while the workers go on with the next."""
        missing = {batch for batch in self.batches if not zipfile.is_zipfile(batch.path)}
        todo = [self.recordings[n] for b in self.batches if b in missing for n in b.numbers]
        if n_done := len(self.recordings) - len(todo):
            print(f"Resuming: {n_done:,} recordings are already done.")
        fresh = map_jobs(partial(attempt, self.job), todo, self.n_jobs, self.title)
        for batch in self.batches:
            if batch in missing:
                results = list(islice(fresh, len(batch.numbers)))
                save_results(results, batch.path)
            else:
                results = self.load(batch)
            self.problems += problems_of((self.recordings[n] for n in batch.numbers), results)
            yield batch, results
        list(fresh)  # lets the workers and the progress bar finish
        if sum(problem.is_failure for problem in self.problems) == len(self.recordings):
            self.discard()
        require_some_read(self.problems, len(self.recordings))

    def load(self, batch: Batch) -> list[Any]:
        return load_results(batch.path, self.kinds)

    def discard(self) -> None:
        """Call it once the command's output is in place."""
        shutil.rmtree(self.folder, ignore_errors=True)

    def _plan(self) -> Iterator[Batch]:
        first, size, stamps = 0, 0, []
        for number, recording in enumerate(self.recordings, 1):
            files = [file_stamp(path) for path in (recording.audio, *recording.companions)]
            times = [each.tolist() for each in recording.times or ()]
            stamps.append((recording._replace(times=None), files, times))
            size += files[0][0]
            is_full = len(stamps) == MAX_RECORDINGS or size > MAX_AUDIO_BYTES
            if is_full or number == len(self.recordings):
                inputs = repr((__version__, self.job, stamps)).encode()
                name = hashlib.blake2b(inputs, digest_size=16).hexdigest()
                yield Batch(range(first, number), self.folder / f"{name}.npz")
                first, size, stamps = number, 0, []
