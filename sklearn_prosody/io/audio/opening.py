"""Opening what a table's ``audio`` column holds."""

import io
import os
import zlib
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from ...dsp.sound import Sound, as_rate, as_samples
from ..files import file_stamp
from .compressed import COMPRESSED_SUFFIXES
from .sound_files import open_excerpt, open_file

AUDIO_SUFFIXES = COMPRESSED_SUFFIXES | frozenset(
    ".wav .wave .flac .ogg .oga .aif .aiff .aifc .sph .nist .au .snd .caf .w64 .rf64 .voc .sf "
    ".ircam .avr .paf .svx .pvf".split()
)
_FILE_CONTENTS = bytes | bytearray | memoryview | io.IOBase
_FORMS = (
    "audio must be a path, a (samples, sample_rate) pair, a dict with 'array' and "
    "'sampling_rate' or with 'bytes' or 'path', the bytes of a file, or an array"
)


def is_path(audio: Any) -> bool:
    return isinstance(audio, str | os.PathLike)


def audio_name(audio: Any, otherwise: str) -> str:
    return os.fspath(audio) if is_path(audio) else otherwise


def audio_key(audio: Any) -> Hashable:
    """Tell the recordings of one table apart without opening them."""
    if is_path(audio):
        return os.fspath(audio)
    if isinstance(audio, Mapping):
        held = next((audio[k] for k in ("array", "bytes") if audio.get(k) is not None), None)
        if held is None:
            return audio_key(audio.get("path"))
        return id(held), as_rate(audio.get("sampling_rate"))
    return (id(audio[0]), as_rate(audio[1])) if _is_pair(audio) else id(audio)


def is_one_recording(audio: Any) -> bool:
    """Tell it from a list of recordings."""
    if is_path(audio) or isinstance(audio, Mapping | _FILE_CONTENTS) or _is_decoder(audio):
        return True
    return _is_pair(audio) and isinstance(audio[1], Real)


def open_audio(audio: Any, sample_rate: float | None = None, channel: int | None = None) -> Sound:
    """Open a path, a file's bytes, a (samples, rate) pair, Hugging Face audio, or a bare array."""
    held, rate = _unwrap(audio)
    if isinstance(held, str):
        return open_file(_existing(held), held, channel)
    if isinstance(held, bytes):
        path = audio.get("path") if isinstance(audio, Mapping) else getattr(audio, "name", None)
        return open_file(held, audio_name(path, "") or "The audio", channel)
    if held is None or np.isscalar(held):
        raise ValueError(f"{_FORMS}; got {'None' if held is None else type(held).__name__}.")
    rate = sample_rate if rate is None else rate
    if rate is None:
        raise ValueError(
            "A bare array has no sample rate. Give (samples, sample_rate) pairs, or set the "
            "step's sample_rate."
        )
    return Sound.from_array(held, rate, channel)


def read_excerpt(path: str, start: float, end: float, channel: int | None) -> Sound:
    """Seek to a stretch of a file, so that a long one is not decoded from its beginning."""
    return open_excerpt(_existing(os.fspath(path)), start, end, channel)


def audio_stamp(audio: Any) -> tuple[Any, ...]:
    """What changes when the recording does: a file's path, size and time, or else a checksum."""
    held, rate = _unwrap(audio)
    if isinstance(held, str):
        return held, *file_stamp(held)
    if isinstance(held, bytes):
        return (zlib.crc32(held),)
    array = np.ascontiguousarray(as_samples(held))
    return zlib.crc32(array.data) if array.dtype.kind in "iuf" else None, array.shape, rate


def has_changed(audio: Any, stamp: tuple[Any, ...]) -> bool:
    """A file that is gone has not, so that a tracked table can travel without its sound."""
    now = audio_stamp(audio)
    return now != stamp and now != (stamp[0], 0, 0)


def _is_pair(audio: Any) -> bool:
    return isinstance(audio, tuple | list) and len(audio) == 2 and not np.isscalar(audio[0])


def _is_decoder(audio: Any) -> bool:
    """The audio of Hugging Face's ``datasets`` 4 takes keys, but is no container."""
    if isinstance(audio, np.generic):
        return False
    return hasattr(audio, "__getitem__") and not hasattr(audio, "__len__")


def _unwrap(audio: Any) -> tuple[Any, Any]:
    """A path as str, a file's contents as bytes, or else samples; and the rate, if it is given."""
    if is_path(audio):
        return os.fspath(audio), None
    if isinstance(audio, Mapping):
        if audio.get("array") is not None:
            return audio["array"], as_rate(audio.get("sampling_rate"))
        return _unwrap(audio.get("path") if audio.get("bytes") is None else audio["bytes"])
    if isinstance(audio, io.IOBase):
        return _contents(audio), None
    if isinstance(audio, bytes | bytearray | memoryview):
        return bytes(audio), None
    if _is_pair(audio):
        if isinstance(audio[0], _FILE_CONTENTS):
            raise ValueError("A file holds its own sample rate. Give it alone, not in a pair.")
        return audio[0], as_rate(audio[1])
    if _is_decoder(audio):
        try:
            return audio["array"], as_rate(audio["sampling_rate"])
        except (LookupError, TypeError):
            raise ValueError(f"{_FORMS}; got {type(audio).__name__}.") from None
    return audio, None


def _contents(file: Any) -> bytes:
    """All of an open file, wherever it stands: one that was just written stands at its end."""
    if file.closed or isinstance(file, io.TextIOBase) or not (file.readable() and file.seekable()):
        raise ValueError(
            "A file object must be open for reading in binary mode ('rb'), and able to seek. "
            "Give its path or its bytes instead."
        )
    if isinstance(file, io.BytesIO):
        return file.getvalue()
    at = file.tell()
    file.seek(0)
    contents = file.read()
    file.seek(at)
    return contents


def _existing(path: str) -> str:
    if not os.path.isfile(path):  # noqa: PTH113  (a Path costs more than the look)
        # Text that is too long for a path may be the recording itself, in base64.
        shown = path if len(path) <= 1024 else f"at a path of {len(path):,} characters"
        raise FileNotFoundError(
            f"There is no recording {shown}. Check the path; read_corpus(folder) lists a "
            "folder's recordings."
        )
    return path
