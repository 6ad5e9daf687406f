"""What every command stands on: its workers, its notices, its output folder and its last words."""

import math
import random
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from joblib import parallel_config

from .._utils.checks import import_extra
from .._utils.notices import Notice, count_of_each, counted, listening, listing, warn_of
from ..corpus.corpus import Corpus
from ..io.audio.compressed import COMPRESSED_SUFFIXES
from ..io.files import file_stamp, suffix_of
from ..segments.recording import Recording
from .output import PROBLEMS, OutputFolder, output_folder

MAX_SHOWN = 5
# Opening every recording would delay a large run, so the length of the rest is estimated from
# their size. A compressed file has to be decoded to be measured.
MAX_MEASURED, MAX_DECODED_BYTES = 100, 2_000_000
INTERRUPTED = 130  # the usual exit status after Ctrl-C
KILLED = "A worker was killed, perhaps for lack of memory, of which fewer --jobs need less."


class Run:
    """One run of a command. Inside ``running``, it claims its files, and writes them to staging."""

    def __init__(self, output: Path, n_jobs: int, scheduler: str | None, overwrite: bool) -> None:
        self.output, self.n_jobs, self.scheduler, self.overwrite = (
            output,
            n_jobs,
            scheduler,
            overwrite,
        )
        self.notices: list[Notice] = []
        self.can_resume = False
        self._claim = ExitStack()

    @contextmanager
    def running(self) -> Iterator[None]:
        """What was written moves into place when the block ends, and only if it ends well."""
        try:
            with ExitStack() as stack:
                stack.enter_context(listening(self._hear))
                if self.scheduler is not None:
                    stack.enter_context(import_extra("distributed", "dask").Client(self.scheduler))
                    stack.enter_context(parallel_config(backend="dask"))
                with self._claim:
                    yield
        except (KeyboardInterrupt, BrokenExecutor) as stop:
            is_ctrl_c = isinstance(stop, KeyboardInterrupt)
            cause = "The run was stopped." if is_ctrl_c else KILLED
            mend = "resume it" if self.can_resume else "start anew, as it cannot resume"
            print(f"{cause} Run the same command again to {mend}.", file=sys.stderr)
            raise SystemExit(INTERRUPTED if is_ctrl_c else 1) from None

    def claim(
        self,
        command: str,
        names: Iterable[str | Path],
        inputs: Iterable[str | Path],
        problems: Literal["always", "if any", "never"] = "always",
    ) -> Path:
        """Take the output folder for these files, and return the hidden folder to write them to.

        It ends any earlier claim. ``problems`` says when ``problems.csv`` is written.
        """
        self._claim.close()
        names = [*names, *[PROBLEMS] * (problems != "never")]
        self.work = self.output / f".{command}-work"
        self.folder = self._claim.enter_context(self._writing(command, names, inputs, problems))
        return self.folder.staging

    @contextmanager
    def _writing(
        self, command: str, names: list[Any], inputs: Iterable[Any], problems: str
    ) -> Iterator[OutputFolder]:
        with output_folder(self.output, command, names, inputs, self.overwrite) as folder:
            yield folder
            is_due = bool(self.problems) or (self.output / PROBLEMS).exists()
            if problems == "always" or (problems == "if any" and is_due):
                folder.write_problems(self.problems)
            folder.publish()
            shutil.rmtree(self.work, ignore_errors=True)

    @property
    def problems(self) -> list[Notice]:
        return [notice for notice in dict.fromkeys(self.notices) if notice.audio]

    def exit_status(self) -> int:
        """Tell of the files that failed; 1 if any did."""
        details = f" See {path}." if (path := self.output / PROBLEMS).exists() else ""
        failures = [notice for notice in self.problems if notice.is_failure]
        if others := {notice.audio for notice in self.problems if not notice.is_failure}:
            print(f"There were warnings about {counted(len(others), 'file')}.{details}")
        for notice in failures[:MAX_SHOWN]:
            print(f"Left out: {notice.cause}", file=sys.stderr)
        if failures:
            print(f"Files or rows left out: {len(failures)}.{details}", file=sys.stderr)
        return int(bool(failures))

    def _hear(self, notices: list[Notice]) -> None:
        self.notices += notices
        warn_of(notice for notice in notices if not notice.is_failure)


def sampled_seconds(recordings: Sequence[Recording]) -> dict[str, float]:
    """The length of some files, or NaN. Each stays open for its job, and so is opened once."""
    files, seconds, decoded_bytes = {each.audio: each for each in recordings}, {}, 0
    for path in random.Random(0).sample(list(files), min(len(files), MAX_MEASURED)):
        seconds[path] = math.nan
        with suppress(ValueError, OSError):  # the job tells of it
            seconds[path] = files[path].sound.duration
        decoded_bytes += file_stamp(path)[0] * (suffix_of(path) in COMPRESSED_SUFFIXES)
        if decoded_bytes > MAX_DECODED_BYTES:
            break
    return seconds


def describe_audio(recordings: Sequence[Recording]) -> str:
    sizes = {each.audio: file_stamp(each.audio)[0] for each in recordings}
    tried = sampled_seconds(recordings)
    read = {path: seconds for path, seconds in tried.items() if not math.isnan(seconds)}
    seconds = sum(read.values())
    if is_estimate := len(tried) < len(sizes):
        seconds *= sum(sizes.values()) / max(1, sum(map(sizes.__getitem__, read)))
    size, unit = (
        (3600, "hours") if seconds >= 3600 else (60, "minutes") if seconds >= 60 else (1, "seconds")
    )
    length = f"{seconds / size:,.1f} {unit}"
    return f"Found {counted(len(sizes), 'recording')}, {'about ' * is_estimate}{length} long."


def describe_corpus(corpus: Corpus) -> str:
    lines = [describe_audio(corpus.recordings)]
    if "speaker" in corpus.rows:
        names = corpus.rows["speaker"].dropna().unique().tolist()
        lines.append(f"Speakers: {len(names):,} ({listing(names, 10)}).")
    else:
        lines.append("Speakers: none were given. If the tiers name any, those are used.")
    files = {path for each in corpus.recordings for path in each.companions}
    kinds = Counter(Path(path).suffix for path in sorted(files.union(corpus.shared_files)))
    lines.append(f"Annotations and pitch files: {count_of_each(kinds) or 'none'}.")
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
