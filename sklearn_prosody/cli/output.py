"""The output folder: files appear together at the end, and replace no input or changed file."""

import hashlib
import os
import shutil
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..corpus.problems import Problem
from ..io.files import file_identity, files_in

STAGING = ".staging"
MAX_SHOWN = 5


def refuse_to_overwrite(
    output: Path, names: Iterable[str | Path], inputs: Iterable[str | Path]
) -> None:
    """Check before the work, so that the refusal does not come after hours."""
    if output.exists() and not output.is_dir():
        raise ValueError(f"{output} is a file. Give -o a folder.")
    targets = {file_identity(output / name): name for name in names}
    targets.pop(None, None)
    for source in inputs if targets else ():
        if name := targets.get(file_identity(source)):
            raise ValueError(
                f"{output / name} is an input, and would be overwritten. Give -o another folder."
            )


@contextmanager
def staged(output: Path) -> Iterator[Path]:
    """Lend a hidden folder, whose files move into ``output`` only if all were written."""
    staging = output / STAGING
    shutil.rmtree(staging, ignore_errors=True)  # left by a run that was killed
    staging.mkdir(parents=True)
    try:
        yield staging
        names = files_in(staging)
        for folder in {name.parent for name in names}:
            (output / folder).mkdir(parents=True, exist_ok=True)
        # The deepest first, so that the main table is the last to appear.
        for name in sorted(names, key=lambda name: (-len(name.parts), name.stem == "segments")):
            (staging / name).replace(output / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


# A line for each file that was written: its digest, a space, and its name.
RECORD = ".written"


@contextmanager
def replacing_earlier_run(
    output: Path, names: Iterable[str | Path], inputs: Iterable[str | Path]
) -> Iterator[Path]:
    """As ``staged``, but the last run's files all go, and none that has been changed is lost."""
    earlier = _recorded_files(output)
    changed = {name for name, digest in earlier.items() if _digest(output / name) != digest}
    if at_risk := changed & set(map(Path, names)):
        raise ValueError(
            f"{output / min(at_risk)} was changed after it was written, and would be overwritten. "
            "Move or remove it, or give -o another folder."
        )
    with staged(output) as folder:
        yield folder
        written = files_in(folder)
        lines = (f"{_digest(folder / name)} {name.as_posix()}\n" for name in sorted(written))
        (folder / RECORD).write_bytes(os.fsencode("".join(lines)))
    stale = earlier.keys() - written
    read = set(map(file_identity, inputs)) if stale else set()
    for name in stale:
        if name in changed or file_identity(output / name) in read:
            warnings.warn(f"{output / name} is of an earlier run, and was kept.", stacklevel=2)
        else:
            (output / name).unlink(missing_ok=True)
            with suppress(OSError):  # only folders that are now empty go
                os.removedirs((output / name).parent)


def _recorded_files(output: Path) -> dict[Path, str]:
    """The digest of each recorded file that is still in the folder."""
    if not (output / RECORD).is_file():
        return {}
    lines = (
        line.partition(" ") for line in os.fsdecode((output / RECORD).read_bytes()).split("\n")
    )
    present = files_in(output)
    return {Path(name): digest for digest, _, name in lines if Path(name) in present}


def _digest(path: Path) -> str:
    return hashlib.blake2b(path.read_bytes(), digest_size=16).hexdigest()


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
