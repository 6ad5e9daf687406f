"""Files on disk: reading their text, writing them whole, and telling when they change."""

import codecs
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from stat import S_ISREG
from uuid import uuid4

import chardet

from .._utils.notices import gathering, notify
from .._utils.types import FilePath

UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
DEFAULT_LEGACY = "cp1252"
MAX_TEXT_BYTES = 1 << 30
# The user's encoding, so that no parser has to pass it along.
_encoding: ContextVar[str | None] = ContextVar("encoding", default=None)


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


class NotTextError(ValueError):
    pass


def read_bytes(path: FilePath) -> bytes:
    status = file_status(path)
    if status is None or not S_ISREG(status.st_mode):
        raise FileNotFoundError(f"There is no file {path}. Check the path.")
    if status.st_size > MAX_TEXT_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 30} GiB. Split it.")
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123  (a Path costs more than the read)
        return file.read()


@contextmanager
def decoding(encoding: str | None) -> Iterator[None]:
    """Read text that is not Unicode as ``encoding``. The doubtful files share one warning."""
    try:
        codecs.lookup(encoding or DEFAULT_LEGACY)
    except (LookupError, TypeError):
        raise ValueError(
            f"encoding must be a name such as 'gbk', 'shift-jis' or 'cp1251'; got {encoding!r}."
        ) from None
    token = _encoding.set(encoding)
    try:
        with gathering():
            yield
    finally:
        _encoding.reset(token)


def decode(data: bytes, path: FilePath) -> str:
    """Decode Unicode, or else the one legacy encoding, and end every line with a newline."""
    named = _encoding.get()
    legacy = named or DEFAULT_LEGACY
    found = chardet.detect(
        data,
        max_bytes=MAX_TEXT_BYTES,
        include_encodings=[*UNICODE, DEFAULT_LEGACY],
        compat_names=False,
    )["encoding"]
    # All that is asked of the detector is which form of Unicode this is, if any.
    is_legacy = found not in UNICODE
    text = data.decode(legacy if is_legacy else found, "replace") if found else "\0"
    if "\0" in text:
        raise NotTextError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    if is_legacy and (odd := re.search("\ufffd" if named else "[^\0-\x7f]", text)):
        before = re.split(r'[\s",;]', text[: odd.start()][-20:])[-1]
        label = before + re.split(r'[\t\r\n",;]', text[odd.start() :][:20])[0].strip()
        notify(
            f"{path} is not Unicode text. Read as {legacy}, it holds {label!r}. If that is wrong, "
            "name the encoding, as in encoding='gbk' or --encoding gbk.",
            str(path),
            kind="encoding",
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: FilePath) -> str:
    return decode(read_bytes(path), path)
