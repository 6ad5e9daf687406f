"""What the bytes around compressed sound say: where joined files meet, and if one is cut short.

FFmpeg tells neither. It reads a truncated file as far as it goes, and a length that it gives may be
a guess from the bit rate.
"""

import io
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import BinaryIO

# Programs that write to a pipe cannot know the length, and claim about 2 or 4 GiB.
UNKNOWN_LENGTH = 0x7F000000
MAX_PARTS = 10_000

_ID3_TAG = re.compile(rb"ID3[\x02-\x04]\x00[\x00\x10\x20\x40\x80\xc0][\x00-\x7f]{4}")
# An MP3's silent first frame, which holds flags, and the counts of frames and bytes.
_XING_FRAME = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb].{4}\x00{7,32}(?:Xing|Info)", re.DOTALL)
_MPEG_FRAME = re.compile(rb"\xff[\xe2-\xe7\xf2-\xf7\xfa-\xff]")
_OGG_PAGE, _OGG_FIRST_PAGE = re.compile(rb"OggS\x00"), re.compile(rb"OggS\x00\x02")
_LARGEST_OGG_PAGE = 65_307
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


class FilePart:
    """A stretch of a file, as a file. It has no name, from which FFmpeg could reach others."""

    def __init__(self, file: BinaryIO, start: int, stop: int) -> None:
        self.file, self.start, self.size, self.at = file, start, stop - start, 0

    def peek(self, at: int, size: int) -> bytes:
        if at >= self.size:
            return b""
        self.file.seek(self.start + at)
        return self.file.read(min(size, self.size - at))

    def read(self, size: int = -1) -> bytes:
        data = self.peek(self.at, self.size if size < 0 else size)
        self.at += len(data)
        return data

    def seek(self, offset: int, whence: int = 0) -> int:
        at = offset + (0, self.at, self.size)[whence]
        if not 0 <= at < 1 << 62:
            return -1  # FFmpeg's sign of failure; an exception cannot pass through it
        self.at = at
        return at

    def tell(self) -> int:
        return self.at

    def seekable(self) -> bool:
        return True

    def find(self, pattern: re.Pattern[bytes], start: int = 0) -> Iterator[int]:
        step = 1 << 20
        for at in range(start, self.size, step):
            matches = pattern.finditer(self.peek(at, step + 64))
            yield from (at + match.start() for match in matches if match.start() < step)


def split_parts(file: BinaryIO) -> list[FilePart]:
    """The MP3 or Ogg files that were joined into this one. Each has its own delay and length."""
    whole = FilePart(file, 0, file.seek(0, io.SEEK_END))
    starts = [0]
    if is_mp3(whole):
        sound_start = _after_tags(whole, 0)
        for at in sorted(_some(whole.find(_ID3_TAG)) + _some(whole.find(_XING_FRAME))):
            # Neither what lies in or just after a file's tags, nor a tag at the end, starts a file.
            if at > sound_start and _MPEG_FRAME.match(whole.peek(end := _after_tags(whole, at), 2)):
                starts.append(at)
                sound_start = end
    elif whole.peek(0, 4) == b"OggS":
        # The first pages of the streams of one file, such as sound and picture, lie together.
        pages = pairwise(_some(whole.find(_OGG_FIRST_PAGE)))
        starts += [at for before, at in pages if _ogg_page_end(whole, before) != at]
    parts = [FilePart(file, start, stop) for start, stop in pairwise([*starts, whole.size])]
    return [_without_end_tags(part) if is_mp3(part) else part for part in parts]


def is_mp3(part: FilePart) -> bool:
    return bool(_MPEG_FRAME.match(part.peek(_after_tags(part, 0), 2)))


def promised_size(part: FilePart) -> int:
    """The least number of bytes that the headers say there are; 0 if they do not say."""
    head = part.peek(0, 4096)
    if head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide"):
        return _mp4_size(part)
    if head.startswith(b"\x1a\x45\xdf\xa3"):
        return _matroska_size(head)
    if head.startswith(b"\x30\x26\xb2\x75"):
        properties = head.partition(_ASF_PROPERTIES)[2]
        is_broadcast = int.from_bytes(properties[72:73]) & 1
        return 0 if is_broadcast else int.from_bytes(properties[24:32], "little")
    if head.startswith(b"RIFF"):
        size = int.from_bytes(head[4:8], "little")
        return size if size < UNKNOWN_LENGTH else 0
    if head.startswith(b"OggS"):
        pages = part.find(_OGG_PAGE, max(part.size - _LARGEST_OGG_PAGE, 0))
        return _ogg_page_end(part, max(pages, default=0))
    return 0


def mp3_promise(part: FilePart) -> tuple[int, int]:
    """The frames and the bytes of sound that an MP3's header counts; 0 for a missing count."""
    frame = part.peek(_after_tags(part, 0), 64)
    if xing := _XING_FRAME.match(frame):
        flags, n_frames, size = (int.from_bytes(frame[xing.end() + at :][:4]) for at in (0, 4, 8))
        return (n_frames, size if flags & 2 else 0) if flags & 1 else (0, 0)
    if frame[36:40] == b"VBRI":
        return int.from_bytes(frame[50:54]), int.from_bytes(frame[46:50])
    return 0, 0


def _some(places: Iterator[int]) -> list[int]:
    """Enough to tell that there are too many."""
    return [at for at, _ in zip(places, range(MAX_PARTS + 1), strict=False)]


def _after_tags(part: FilePart, at: int) -> int:
    for _ in range(8):
        if not _ID3_TAG.match(tag := part.peek(at, 10)):
            break
        has_footer = tag[5] == 0x10
        at += 10 + 10 * has_footer + (tag[6] << 21 | tag[7] << 14 | tag[8] << 7 | tag[9])
        padding = part.peek(at, 4096)
        at += len(padding) - len(padding.lstrip(b"\0"))
    return at


def _without_end_tags(part: FilePart) -> FilePart:
    """A picture in an APE tag has bytes that look like frames."""
    size = part.size
    if size >= 128 and part.peek(size - 128, 3) == b"TAG":
        size -= 128
    if size >= 32 and (footer := part.peek(size - 32, 32)).startswith(b"APETAGEX"):
        size -= int.from_bytes(footer[12:16], "little") + 32 * (footer[23] >> 7)
    return FilePart(part.file, part.start, part.start + size) if size > 0 else part


def _ogg_page_end(part: FilePart, at: int) -> int:
    n_segments = int.from_bytes(part.peek(at + 26, 1))
    return at + 27 + n_segments + sum(part.peek(at + 27, n_segments))


def _mp4_size(part: FilePart) -> int:
    at = promised = 0
    while len(box := part.peek(at, 16)) >= 8:
        size = int.from_bytes(box[:4])
        size = int.from_bytes(box[8:]) if size == 1 else size
        if size < 8:  # the box runs to the end of the file
            break
        at += size
        if box[4:8] in (b"mdat", b"moov", b"moof"):  # phones append other things
            promised = at
    return promised


def _matroska_size(head: bytes) -> int:
    at = head.find(b"\x18\x53\x80\x67") + 4
    width = 9 - int.from_bytes(head[at : at + 1]).bit_length()
    unknown = (1 << 7 * width) - 1
    size = int.from_bytes(head[at : at + width]) & unknown
    return 0 if at < 4 or size == unknown else at + width + size
