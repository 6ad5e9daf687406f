"""Text files in the encodings that Praat, ELAN, aligners and spreadsheets write."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from stat import S_ISREG

import chardet

from .._utils.notices import gathering, notify
from .._utils.types import FilePath
from .files import file_status

UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
DEFAULT_LEGACY = "cp1252"
MAX_TEXT_BYTES = 1 << 30

# The user's encoding, so that no parser has to pass it along.
_encoding: ContextVar[str | None] = ContextVar("encoding", default=None)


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
