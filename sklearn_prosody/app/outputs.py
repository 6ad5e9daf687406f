"""An output folder whose files appear together at the end, and never in place of an input."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..io.files import file_identity, files_in

STAGING = ".staging"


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
