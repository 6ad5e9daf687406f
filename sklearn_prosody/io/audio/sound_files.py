"""Reading a sound file with libsndfile, unless it is one that libsndfile cannot read rightly."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import soundfile

from ..._utils.types import Floats
from ...dsp.sound import BLOCK_SAMPLES, Sound
from ..files import suffix_of
from .compressed import COMPRESSED_SUFFIXES, CompressedFile, cut_short, open_bytes
from .containers import UNKNOWN_LENGTH, split_parts

# How libsndfile logs a chunk of samples that is longer than the rest of the file.
_SHORT_CHUNK = re.compile(
    r"^\s*(?:data|riff|SSND|Data Size)\s*: (\d+) \(should be (\d+)\)", re.MULTILINE
)
_UNRECOGNISED, _NO_COUNT = 1, 2**63 - 1  # libsndfile's error code, and its length for a piped FLAC


def open_file(source: str | bytes, name: str, channel: int | None) -> Sound:
    """``source`` is a path, or the contents of a file."""
    return _open_plain(source, name, channel) or CompressedFile(source, name).sound(channel)


def open_excerpt(path: str, start: float, end: float, channel: int | None) -> Sound:
    sound = _open_plain(path, path, channel)
    if sound is None:
        return CompressedFile(path, path).excerpt(start, end, channel)
    first, stop = (min(max(round(t * sound.sample_rate), 0), sound.n_samples) for t in (start, end))
    samples = soundfile.read(path, start=first, stop=stop, dtype="float32", always_2d=True)[0]
    return replace(sound, read=lambda: [samples], n_samples=len(samples))


def _open_plain(source: str | bytes, name: str, channel: int | None) -> Sound | None:
    """None if the file is one for FFmpeg."""

    def connect() -> soundfile.SoundFile:
        return soundfile.SoundFile(io.BytesIO(source) if isinstance(source, bytes) else source)

    suffix = suffix_of(name)
    # soundfile takes any file named .raw for bare samples, and asks for their rate.
    if suffix in COMPRESSED_SUFFIXES or suffix == ".raw":
        return None
    try:
        with connect() as file:
            length, n_channels, rate = file.frames, file.channels, file.samplerate
            log, kind, codec = file.extra_info, file.format, file.subtype
    except soundfile.LibsndfileError as error:
        if error.code == _UNRECOGNISED or _is_ogg(source):
            return None
        raise ValueError(
            f"{name} cannot be read as audio: {error.error_string} Convert it to WAV or FLAC."
        ) from error
    # libsndfile stops at a length that it has guessed, or at the end of the first joined file.
    if codec.startswith(("MPEG", "OPUS")) or length == _NO_COUNT:
        return None
    if kind == "OGG":
        with open_bytes(source) as raw:
            if len(split_parts(raw)) > 1:
                return None
    for claimed, held in _SHORT_CHUNK.findall(log):
        if int(held) + 1 < int(claimed) < UNKNOWN_LENGTH:
            raise cut_short(
                name, f"its header promises {claimed} bytes of sound, and it holds {held}"
            )
    if "lacks an end-of-stream bit" in log and "Junk after the last page" in log:
        raise cut_short(name, "it ends in the middle of an Ogg page")
    if kind == "NIST":  # libsndfile goes by the file's size, and says nothing
        with open_bytes(source) as raw:
            count = re.search(rb"sample_count -i (\d+)", raw.read(1024))
        if count and int(count[1]) > length * n_channels:
            raise cut_short(
                name, f"its header promises {int(count[1])} samples, and it holds {length}"
            )

    def read() -> Iterator[Floats]:
        done = 0
        try:
            with connect() as file:
                while size := min(BLOCK_SAMPLES, length - done):
                    if not len(block := file.read(size, "float32", always_2d=True)):
                        break
                    done += len(block)
                    yield block
        except soundfile.LibsndfileError as error:
            raise cut_short(name, error.error_string.rstrip(".")) from error
        if done < length:
            raise cut_short(name, f"its header promises {length} samples, and it holds {done}")

    # A short file is decoded once, however many passes are made over it.
    blocks = cache(lambda: list(read())) if length <= BLOCK_SAMPLES else read
    return Sound(blocks, length, n_channels, rate, channel, name)


def _is_ogg(source: str | bytes) -> bool:
    """It may hold a codec that libsndfile lacks, such as Speex or FLAC."""
    with open_bytes(source) as raw:
        return raw.read(4) == b"OggS"
