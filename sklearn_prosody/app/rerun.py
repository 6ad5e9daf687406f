"""Running into the folder of an earlier run, whose files are told from the user's by a record."""

import hashlib
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..io.files import file_identity, files_in
from .outputs import staged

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
