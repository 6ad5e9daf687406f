"""Running a job over a corpus of any size, in batches that an interrupted run keeps."""

import hashlib
import json
import math
import shutil
import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import is_dataclass
from itertools import islice, starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._utils.notices import Notice, tell
from ..corpus.corpus import require_some_read
from ..corpus.recording_reader import RecordingContents
from ..dsp.pitch.settings import PitchSettings
from ..dsp.track import PitchTrack
from ..io.annotations.tiers import Interval, Tier
from ..io.files import file_stamp, replacing
from ..segments.mapping import attempts
from ..segments.recording import Recording
from .run import Run

MAX_RECORDINGS, MAX_AUDIO_BYTES = 250, 1 << 26
# No column that a job makes has this name.
KIND = "\0kind"


class Batch(NamedTuple):
    """Its file's name is a hash of all that went into it, so what has changed is done again."""

    numbers: range
    path: Path


class Runner:
    """Calls ``job`` on each recording, and keeps its results and notices in the run's folder.

    The ``repr`` of the job must show every option that changes its results. A recording that
    cannot be read gives None.
    """

    def __init__(
        self,
        run: Run,
        job: Callable[[Recording], RecordingContents],
        recordings: Sequence[Recording],
    ) -> None:
        self.job, self.recordings, self.folder, self.n_jobs = job, recordings, run.work, run.n_jobs
        self.batches, run.can_resume = list(self._plan()), True

    def run(self, title: str) -> Generator[tuple[Batch, list[Any]], None, None]:
        """Yield each batch in turn with its results, while the workers go on with the next."""
        missing = {batch for batch in self.batches if not zipfile.is_zipfile(batch.path)}
        todo = [self.recordings[n] for b in self.batches if b in missing for n in b.numbers]
        if n_done := len(self.recordings) - len(todo):
            print(f"Resuming: {n_done:,} recordings are already done.")
        notices, is_read = [], False
        with closing(attempts(self.job, todo, (), self.n_jobs, title)) as fresh:
            for batch in self.batches:
                if batch in missing:
                    outcomes = [each[:2] for each in islice(fresh, len(batch.numbers))]
                    _save(outcomes, batch.path)
                else:
                    outcomes = _load(batch.path)
                notices += [Notice(*each) for _, own in outcomes for each in own]
                is_read |= any(results := [value for value, _ in outcomes])
                yield batch, results
            list(fresh)  # lets the workers and the progress bar finish
        if not is_read:
            shutil.rmtree(self.folder, ignore_errors=True)
        require_some_read(notices, len(self.recordings))
        tell(notices)

    def load(self, batch: Batch) -> list[Any]:
        return [value for value, _ in _load(batch.path)]

    def _plan(self) -> Iterator[Batch]:
        first, size, stamps = 0, 0, []
        for number, recording in enumerate(self.recordings, 1):
            stamps.append(recording.stamp())
            size += file_stamp(recording.audio)[0]
            is_full = len(stamps) == MAX_RECORDINGS or size > MAX_AUDIO_BYTES
            if is_full or number == len(self.recordings):
                name = hashlib.blake2b(
                    repr((self.job, stamps)).encode(), digest_size=16
                ).hexdigest()
                yield Batch(range(first, number), self.folder / f"{name}.npz")
                first, size, stamps = number, 0, []


def _save(results: list[Any], path: Path) -> None:
    """As JSON and arrays, so that reading it back runs no code."""
    # Many small arrays are slow to store, so those of one type go end to end.
    arrays: dict[str, list[np.ndarray]] = defaultdict(list)
    sizes: Counter[str] = Counter()

    def encode(value: Any) -> dict[str, Any]:
        if isinstance(value, np.ndarray):
            name = value.dtype.name
            arrays[name].append(value.ravel())
            sizes[name] += value.size
            return {KIND: "array", "type": name, "stop": sizes[name], "shape": value.shape}
        if isinstance(value, PitchTrack):
            return {KIND: "track"} | _track_fields(value)
        if is_dataclass(value):
            return {KIND: type(value).__name__} | vars(value)
        raise TypeError(f"A {type(value).__name__} cannot be kept in a checkpoint.")

    text = np.frombuffer(
        json.dumps(results, default=encode, check_circular=False).encode(), np.uint8
    )
    joined: dict[str, Any] = {name: np.concatenate(parts) for name, parts in arrays.items()}
    with replacing(path) as partial:
        np.savez(partial, results=text, **joined)


def _load(path: Path) -> list[Any]:
    with np.load(path) as file:
        arrays = dict(file)

    def array(type: str, stop: int, shape: list[int]) -> np.ndarray:
        return arrays[type][stop - math.prod(shape) : stop].reshape(shape)

    def tier(intervals: list[Any], **rest: Any) -> Tier:
        return Tier(intervals=list(starmap(Interval, intervals)), **rest)

    makers: dict[str, Any] = {kind.__name__: kind for kind in (RecordingContents, PitchSettings)}
    makers |= {"array": array, "track": _track, "Tier": tier}
    return json.loads(
        arrays["results"].tobytes(),
        object_hook=lambda node: makers[node.pop(KIND)](**node) if KIND in node else node,
    )


def _track_fields(track: PitchTrack) -> dict[str, Any]:
    names = "strength", "creak", "above_range", "settings", "measures"
    shared = {name: getattr(track, name) for name in names}
    if track.settings is None:
        return shared | {"times": track.times, "f0": track.f0}
    # Our own pitch is whole hundredths of a hertz, on a grid that need not be stored.
    return shared | {"times": None, "f0": np.rint(np.fmax(track.f0, 0) * 100).astype(np.uint32)}


def _track(times: Any, f0: Any, **rest: Any) -> PitchTrack:
    if times is None:
        times, f0 = np.arange(len(f0)) * rest["settings"].hop, f0 / 100
    return PitchTrack(times, f0, **rest)
