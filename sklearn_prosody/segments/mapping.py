"""Calling a job on each recording, on any workers, with the same results and the same notices."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from .._utils.notices import Notice, collecting, gathering, notify, tell
from .._utils.parallel import map_jobs, progress_bar
from .._utils.types import Result
from .recording import Recording


class Outcome(NamedTuple):
    """What a job gave for one recording. After an error, its last notice is that failure."""

    value: Any
    notices: list[Notice]
    error: Exception | None = None


def map_recordings(
    job: Callable[..., Result],
    recordings: Sequence[Recording],
    *more: Iterable[Any],
    n_jobs: int | None = None,
    progress: str | None = None,
) -> list[Result]:
    """Call ``job`` as ``map`` would. Tell its notices, and raise the first recording's error.

    ``progress`` titles a bar.
    """
    values = []
    with gathering(), closing(attempts(job, recordings, more, n_jobs, progress)) as outcomes:
        for value, notices, error in outcomes:
            tell([notice for notice in notices if not notice.is_failure])
            if error is not None:
                raise error
            values.append(value)
    return values


def attempts(
    job: Callable[..., Any],
    recordings: Sequence[Recording],
    more: Sequence[Iterable[Any]],
    n_jobs: int | None,
    progress: str | None,
) -> Generator[Outcome, None, None]:
    """Yield each outcome in turn, so that a bad recording costs only itself."""
    calls = (
        [each.for_job() if isinstance(each, Recording) else each for each in arguments]
        for arguments in zip(recordings, *more, strict=True)
    )
    with closing(map_jobs(partial(_attempt, job), calls, len(recordings), n_jobs)) as outcomes:
        yield from (
            progress_bar(progress, len(recordings), "file", outcomes) if progress else outcomes
        )


def _attempt(job: Callable[..., Any], arguments: list[Any]) -> Outcome:
    with collecting() as notices:
        try:
            return Outcome(job(*arguments), notices)
        except (ValueError, OSError) as error:
            notify(str(error), arguments[0].name, is_failure=True)
            return Outcome(None, notices, error)
        finally:
            arguments.clear()  # the sound is let go now, and not with the rest of its chunk


def remembering(job: Callable[[Recording], Result], memory: Any) -> Callable[[Recording], Result]:
    """The job, with its results and notices kept in a ``joblib.Memory``, if there is one."""
    if memory is None:
        return job
    return partial(_recall, memory.cache(_with_notices, ignore=["recording"]), job)


def _recall(cached: Any, job: Callable[[Recording], Result], recording: Recording) -> Result:
    # The stamp of samples in memory is too short to tell a large corpus's recordings apart.
    value, notices = cached(job, recording.stamp(), recording.audio, recording)
    tell([notice._replace(audio=notice.audio or recording.name) for notice in notices])
    return value


def _with_notices(
    job: Any, stamp: Any, audio: Any, recording: Recording
) -> tuple[Any, list[Notice]]:
    """The notices are kept without the recording's name, as it may next be in another row."""
    with collecting() as notices:
        value = job(recording)
    return value, [n._replace(audio="") if n.audio == recording.name else n for n in notices]
