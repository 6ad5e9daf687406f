"""Opening what a table's ``audio`` column holds."""

import io
import os
import re
import zlib
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from .._utils.types import Floats
from ..dsp.sound import BLOCK_SAMPLES, Sound
from .files import file_stamp

AUDIO_SUFFIXES = frozenset(
    ".wav .wave .flac .mp3 .ogg .oga .opus .aif .aiff .aifc .sph .nist .au .snd .caf .w64 "
    ".rf64 .voc .sf .ircam .avr .paf .svx .pvf".split()
)
# How libsndfile logs a chunk of samples that is longer than the rest of the file.
_SHORT_CHUNK = re.compile(
    r"^\s*(?:data|riff|SSND|Data Size)\s*: (\d+) \(should be (\d+)\)", re.MULTILINE
)
# Programs that write to a pipe cannot know the length, and claim about 2 or 4 GiB.
_UNKNOWN_LENGTH = 0x7F000000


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
        return audio.get("path") if held is None else (id(held), audio.get("sampling_rate"))
    return (id(audio[0]), audio[1]) if _is_pair(audio) else id(audio)


def is_one_recording(audio: Any) -> bool:
    """Tell it from a list of recordings."""
    if is_path(audio) or isinstance(audio, Mapping):
        return True
    return _is_pair(audio) and isinstance(audio[1], Real)


def _is_pair(audio: Any) -> bool:
    return isinstance(audio, tuple | list) and len(audio) == 2 and not np.isscalar(audio[0])


def open_audio(audio: Any, sample_rate: float | None = None, channel: int | None = None) -> Sound:
    """Open a path, a (samples, rate) pair, a Hugging Face dict, or a bare array."""
    if is_path(audio):
        if not os.path.isfile(audio):  # noqa: PTH113  (a Path costs more than the look)
            raise FileNotFoundError(
                f"There is no recording {audio}. Check the path; read_corpus(folder) lists a "
                "folder's recordings."
            )
        return _open_file(os.fspath(audio), os.fspath(audio), channel)
    if isinstance(audio, Mapping):
        if audio.get("array") is not None:
            return Sound.from_array(
                audio["array"], audio.get("sampling_rate", sample_rate), channel
            )
        if audio.get("bytes") is not None:
            return _open_file(audio["bytes"], audio.get("path") or "The audio", channel)
        return open_audio(audio.get("path"), sample_rate, channel)
    if _is_pair(audio):
        return Sound.from_array(audio[0], audio[1], channel)
    if audio is None or np.isscalar(audio):
        raise ValueError(
            "audio must be a path, a (samples, sample_rate) pair, a dict with 'array' and "
            f"'sampling_rate', or an array; got {audio!r}."
        )
    if sample_rate is None:
        raise ValueError(
            "A bare array has no sample rate. Give (samples, sample_rate) pairs, or set the "
            "step's sample_rate."
        )
    return Sound.from_array(audio, sample_rate, channel)


def read_excerpt(path: str, start: float, end: float, channel: int | None) -> Sound:
    """Seek to a stretch of a file, so that a long one is not decoded from its beginning."""
    sound = open_audio(path, channel=channel)
    first, stop = (min(max(round(t * sound.sample_rate), 0), sound.n_samples) for t in (start, end))
    samples = soundfile.read(path, start=first, stop=stop, dtype="float32", always_2d=True)[0]
    return replace(sound, read=lambda: [samples], n_samples=len(samples))


def _open_file(source: str | bytes, name: str, channel: int | None) -> Sound:
    def connect() -> soundfile.SoundFile:
        return soundfile.SoundFile(io.BytesIO(source) if isinstance(source, bytes) else source)

    def cut_short(how: str) -> ValueError:
        return ValueError(f"{name} is truncated or damaged: {how}. Copy or export it again.")

    try:
        with connect() as file:
            length, n_channels, rate = file.frames, file.channels, file.samplerate
            log, kind = file.extra_info, file.format
    except soundfile.LibsndfileError as error:
        raise ValueError(
            f"{name} cannot be read as audio: {error.error_string} Convert it to WAV or FLAC."
        ) from error
    for claimed, held in _SHORT_CHUNK.findall(log):
        if int(held) + 1 < int(claimed) < _UNKNOWN_LENGTH:
            raise cut_short(f"its header promises {claimed} bytes of sound, and it holds {held}")
    if "lacks an end-of-stream bit" in log and "Junk after the last page" in log:
        raise cut_short("it ends in the middle of an Ogg page")
    if kind == "NIST":  # libsndfile goes by the file's size, and says nothing
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as raw:
            count = re.search(rb"sample_count -i (\d+)", raw.read(1024))
        if count and int(count[1]) > length * n_channels:
            raise cut_short(f"its header promises {int(count[1])} samples, and it holds {length}")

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
            raise cut_short(error.error_string.rstrip(".")) from error
        # The length of an MP3 can be an estimate.
        if length - done > (max(0.02 * length, 4096) if kind == "MP3" else 0):
            raise cut_short(f"its header promises {length} samples, and it holds {done}")

    # A short file is decoded once, however many passes are made over it.
    blocks = cache(lambda: list(read())) if length <= BLOCK_SAMPLES else read
    return Sound(blocks, length, n_channels, rate, channel, name)


def audio_stamp(audio: Any) -> tuple[Any, ...]:
    """What changes when the recording does: a file's path, size and time, or else a checksum."""
    if is_path(audio):
        return os.fspath(audio), *file_stamp(audio)
    if isinstance(audio, Mapping):
        if audio.get("array") is not None:
            return audio_stamp((audio["array"], audio.get("sampling_rate")))
        if audio.get("bytes") is not None:
            return (zlib.crc32(audio["bytes"]),)
        return audio_stamp(audio.get("path"))
    samples, rate = audio if _is_pair(audio) else (audio, None)
    array = np.ascontiguousarray(samples)
    return zlib.crc32(array.data) if array.dtype.kind in "iuf" else None, array.shape, rate


def has_changed(audio: Any, stamp: tuple[Any, ...]) -> bool:
    """A file that is gone has not, so that a tracked table can travel without its sound."""
    now = audio_stamp(audio)
    return now != stamp and now != (stamp[0], 0, 0)
