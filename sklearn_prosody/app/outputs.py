"""An output folder whose files appear together at the end, and never in place of an input."""

import json
import os
import shutil
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..corpus.paths import fold
from ..io.files import file_stamp, file_status

STAGING, RECORD = ".staging", ".written.json"


def refuse_to_overwrite(
    output: Path, names: Iterable[str | Path], inputs: Iterable[str | Path]
) -> None:
    """Check before the work, so that the refusal does not come after hours."""
    if output.exists() and not output.is_dir():
        raise ValueError(f"{output} is a file. Give -o a folder.")
    targets = {_identity(output / name): name for name in names}
    targets.pop(None, None)
    for source in inputs if targets else ():
        if name := targets.get(_identity(source)):
            raise ValueError(
                f"{output / name} is an input, and would be overwritten. Give -o another folder."
            )


def _identity(path: str | Path) -> tuple[int, int] | None:
    status = file_status(path)
    return status and (status.st_dev, status.st_ino)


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


@contextmanager
def replacing_earlier_run(output: Path, inputs: Iterable[str | Path]) -> Iterator[Path]:
    """As :func:`staged`; and the last run's other files go, unless they were changed or read."""
    record = output / RECORD
    earlier = json.loads(record.read_bytes()) if record.exists() else {}
    with staged(output) as folder:
        yield folder
        written = _stamps(folder)
        (folder / RECORD).write_text(json.dumps(written))
    if earlier.keys() - written.keys():
        present, read = _stamps(output), set(map(_identity, inputs))
        for name in (earlier.keys() & present.keys()) - written.keys():
            if present[name] == earlier[name] and _identity(output / name) not in read:
                (output / name).unlink()
                with suppress(OSError):  # only folders that are now empty go
                    os.removedirs((output / name).parent)
            else:
                warnings.warn(f"{output / name} is of an earlier run, and was kept.", stacklevel=2)


def _stamps(folder: Path) -> dict[str, list[int]]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): file_stamp(path) for path in files}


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
