"""An output folder whose files appear together at the end, and never in place of an input."""

import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..corpus.paths import fold

STAGING = ".staging"


def refuse_to_overwrite(
    output: Path, names: Iterable[str | Path], inputs: Iterable[str | Path]
) -> None:
    """Check before the work, so that the refusal does not come after hours."""
    if output.exists() and not output.is_dir():
        raise ValueError(f"{output} is a file. Give -o a folder.")
    targets = {_identity(path): path for name in names if (path := output / name).exists()}
    for source in inputs if targets else ():
        if Path(source).exists() and (target := targets.get(_identity(Path(source)))):
            raise ValueError(
                f"{target} is an input, and would be overwritten. Give -o another folder."
            )


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


@contextmanager
def staged(output: Path) -> Iterator[Path]:
    """Lend a hidden folder, whose files move into ``output`` only if all were written."""
    staging = output / STAGING
    shutil.rmtree(staging, ignore_errors=True)  # left by a run that was killed
    staging.mkdir(parents=True)
    try:
        yield staging
        names = [path.relative_to(staging) for path in staging.rglob("*") if path.is_file()]
        for folder in {name.parent for name in names}:
            (output / folder).mkdir(parents=True, exist_ok=True)
        # The deepest first, so that the main table is the last to appear.
        for name in sorted(names, key=lambda name: (-len(name.parts), name.stem == "segments")):
            (staging / name).replace(output / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def mirrored_names(paths: Sequence[str], suffix: str) -> list[Path]:
    """A name for each recording's output, in the recordings' own tree of folders."""
    root = os.path.commonpath([Path(path).parent for path in paths])
    relative = [Path(path).relative_to(root) for path in paths]
    stems = Counter(fold(str(path.with_suffix(""))) for path in relative)
    names, seen = [], Counter[str]()
    for path in relative:
        # a.wav and a.flac keep their suffixes; A.wav and a.wav are one name on some disks.
        name = path.stem if stems[fold(str(path.with_suffix("")))] == 1 else path.name
        seen[key := fold(str(path.with_name(name)))] += 1
        names.append(path.with_name(f"{name}{f'~{seen[key]}' if seen[key] > 1 else ''}{suffix}"))
    return names
