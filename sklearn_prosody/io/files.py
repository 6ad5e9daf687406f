"""Files on disk: writing them whole or not at all, and telling when they change."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from .._utils.types import FilePath


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Lend a hidden name to write to, which takes the place of ``path`` if all goes well."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid4().hex[:12]}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: FilePath, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


def suffix_of(path: str) -> str:
    return path[path.rfind(".") :].lower()


def file_status(path: FilePath) -> os.stat_result | None:
    try:
        return os.stat(path)  # noqa: PTH116  (a Path costs more than the look)
    except OSError:
        return None


def file_stamp(path: FilePath) -> list[int]:
    """Its size and time, which change when it does; zeros if it is not there."""
    status = file_status(path)
    return [status.st_size, status.st_mtime_ns] if status else [0, 0]


def file_identity(path: FilePath) -> tuple[int, int] | None:
    status = file_status(path)
    return status and (status.st_dev, status.st_ino)


def files_in(folder: Path) -> set[Path]:
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}
